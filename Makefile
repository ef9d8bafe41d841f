PYTHON ?= python3
BIN := .venv/bin
FOLDERS := core toolchain scoring runs frontend recordings compiler export train firmware_bridge boards device_sim
PIP_INSTALL := pip install --constraint constraints.txt

.PHONY: demo test lint test-onnx2tf test-wheel

demo: .venv/installed
	$(BIN)/augpitn demo

test: .venv/installed
	$(BIN)/pytest --numprocesses auto --dist worksteal

# mypy and import-linter read the package as it is installed, with the folders inside it.
lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $$(find $(FOLDERS) tests -name '*.[ch]')
	tree=$$(mktemp -d) && trap 'rm -rf "$$tree"' EXIT && \
	cp -R src "$$tree/augpitn" && cp -R $(FOLDERS) "$$tree/augpitn" && \
	MYPYPATH="$$tree" $(BIN)/mypy -p augpitn && \
	PYTHONPATH="$$tree" $(BIN)/lint-imports --no-cache

# onnx2tf pins NumPy 1, so the integer reference is checked under that here as well.
test-onnx2tf: .venv-onnx2tf/installed
	.venv-onnx2tf/bin/pytest -m onnx2tf tests/export
	.venv-onnx2tf/bin/pytest tests/compiler tests/export -k bit_for_bit

test-wheel: .venv/installed
	.ci/check-wheel

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/$(PIP_INSTALL) --editable ".[dev,dask]"
	touch $@

.venv-onnx2tf/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-onnx2tf
	.venv-onnx2tf/bin/$(PIP_INSTALL) --editable ".[onnx2tf]" hypothesis pytest tflite-runtime
	touch $@
