"""The commands and examples in the manual work as they are shown."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from augpitn.boards.description import find_board, known_boards
from augpitn.cli import app
from augpitn.recordings import write_beats
from augpitn.toolchain.driver import STRICT_C99

from commands import cli
from programs import program
from wearers import wearer

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These need a board, a server, another environment or minutes, and have tests of their own.
ONLY_PARSED = re.compile(r"\bflash\b|/dev/|--dask|onnx2tf|reproduce(?!.*--quick)")


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [text for language, text in found if language in languages]


def commands(page):
    lines = (line for block in blocks(page, "", "sh") for line in block.splitlines())
    return [
        shlex.split(line, comments=True)
        for line in lines
        if line.startswith(("augpitn ", "pytest -"))
    ]


@pytest.fixture
def folder(raw_run, raw_file, tmp_path):
    """Holds what the manual takes for granted."""
    shutil.copytree(raw_run.folder, tmp_path / "run")
    shutil.copy(raw_file, tmp_path / "rec.csv")
    (tmp_path / "study").mkdir()
    for seed in range(4):
        write_beats(wearer(seed, count=100), tmp_path / f"study/s{seed}.csv")
    return tmp_path


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page)], ids=lambda page: page.name
)
def test_the_commands_run(page, folder, request):
    (folder / "test_board.py").write_text(
        "\n".join(b for b in blocks(page, "python") if "def test_" in b)
    )
    for name, *arguments in commands(page):
        if "reproduce" in arguments:
            request.getfixturevalue("data")
        if "gcc" in arguments:
            program("arm-none-eabi-gcc")
        if ONLY_PARSED.search(" ".join(arguments)):
            if name == "augpitn":
                typer.main.get_command(app).commands[arguments[0]].make_context(name, arguments[1:])
        elif name == "augpitn":
            cli(*arguments, cwd=folder)
        else:
            ran = subprocess.run(
                [sys.executable, "-m", name, *arguments], cwd=folder, capture_output=True, text=True
            )
            assert "1 passed" in ran.stdout


@pytest.mark.parametrize(
    "example", [b for page in PAGES for b in blocks(page, "python")], ids=lambda b: b[:24]
)
def test_the_python_examples_run(example, folder):
    subprocess.run([sys.executable, "-c", example], cwd=folder, check=True)


@pytest.mark.parametrize("example", [b for page in PAGES for b in blocks(page, "c")])
def test_the_c_examples_compile(example, raw_run):
    command = [
        program("gcc"),
        *STRICT_C99,
        "-fsyntax-only",
        "-I",
        raw_run.folder / "export/c",
        "-xc",
        "-",
    ]
    subprocess.run(command, input="void show(int mmhg);\n" + example, text=True, check=True)


def test_the_board_example_loads_and_every_board_is_described(tmp_path):
    page = ROOT / "docs/boards.md"
    (tmp_path / "mine.toml").write_text(*blocks(page, "toml"))
    assert find_board(tmp_path / "mine.toml").uart.number == 1
    for board in known_boards():
        (row,) = re.findall(rf"^\| `{board.name}` .*", page.read_text("utf-8"), re.M)
        assert board.tx in row and board.rx in row
        assert ("Only built" in row) == (board.tested == "only built")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
            ]
