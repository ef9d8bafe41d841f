"""Which files in a run folder are augpitn's own. It removes and overwrites no others."""

from pathlib import Path

from augpitn.core.errors import InputError

MANIFEST = "run.json"
EXPORT, FIRMWARE, CHECKS, REPORT = "export", "firmware", "checks", "report.html"
VERDICT, STREAMED, SUBJECT = "validation.json", "validation.csv", "subject.json"

# Patterns, for what is made by `train`, by `export`, and from an export.
ARRAYS = "arrays-????????????.npz"
EXPORTED = tuple(
    f"{EXPORT}/{pattern}"
    for pattern in (
        *("export.json", "model.tflite", "model_float.tflite", "model.onnx"),
        *("c/augpitn*.[ch]", "c/CMakeLists.txt", "c/zephyr/module.yml", "c/example/example.c"),
        "tflite_micro/augpitn_*_tflite.h",
    )
)
DOWNSTREAM = (
    *(f"{FIRMWARE}/*/firmware.{suffix}" for suffix in ("elf", "hex", "bin", "uf2")),
    *(f"{CHECKS}/{name}" for name in (VERDICT, STREAMED, SUBJECT)),
    REPORT,
)


def arrays_name(digest: str) -> str:
    """Each run's arrays have their own name, so that replacing the manifest replaces the run."""
    return f"arrays-{digest[:12]}.npz"


def require_safe_output(output: Path, *inputs: Path) -> None:
    """Refuse to overwrite an input, or the model in any run."""
    if not output.is_file():
        return
    if any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is also an input: write to another file")
    runs = [folder for folder in output.resolve().parents if (folder / MANIFEST).is_file()]
    owned = (
        path
        for run in runs
        for pattern in (MANIFEST, ARRAYS, *EXPORTED)
        for path in run.glob(pattern)
    )
    if any(output.samefile(path) for path in owned):
        raise InputError(f"{output} is part of a run: write to another file")
