"""Which files in a run folder are augpitn's own. It removes and overwrites no others.

Each stage after training has a folder, and lists there the files that it has written.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from glob import escape
from pathlib import Path

from augpitn.core.errors import InputError
from augpitn.core.files import remove_files, write_files

MANIFEST, ARRAYS, REPORT = "run.json", "arrays-????????????.npz", "report.html"
EXPORT, FIRMWARE, CHECKS = "export", "firmware", "checks"
VERDICT, STREAMED, SUBJECT = "validation.json", "validation.csv", "subject.json"
WRITTEN = ".written-by-augpitn"


def arrays_name(digest: str) -> str:
    """Each run's arrays have their own name, so that replacing the manifest replaces the run."""
    return f"arrays-{digest[:12]}.npz"


def replace_written(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Make these the files that augpitn has in `folder`, and leave the user's own alone."""
    earlier = _written(folder)
    for name in sorted(set(files) - earlier):
        if (folder / name).exists():
            raise InputError(f"{folder / name} was not written by augpitn: move it, and try again")
    write_files(folder, {WRITTEN: "".join(f"{name}\n" for name in sorted(files)), **files})
    remove_files(folder, map(escape, earlier - set(files)))


def remove_built(run: Path) -> None:
    """Remove what a new export outdates. The last validation stays, and names its export."""
    _remove(run, *(run / FIRMWARE).glob("*/"))
    remove_files(run, (REPORT, f"{CHECKS}/{SUBJECT}"))


def remove_derived(run: Path) -> None:
    """Remove all that augpitn has made from the run's model, as a new model outdates it."""
    remove_built(run)
    _remove(run, run / EXPORT, run / CHECKS)


def require_safe_output(output: Path, *inputs: Path) -> None:
    """Refuse to overwrite an input, or the model in any run."""
    if not output.is_file():
        return
    if any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is also an input: write to another file")
    for run in (folder for folder in output.resolve().parents if (folder / MANIFEST).is_file()):
        exported = (run / EXPORT / name for name in _written(run / EXPORT))
        owned = (run / MANIFEST, *run.glob(ARRAYS), *exported)
        if any(path.exists() and output.samefile(path) for path in owned):
            raise InputError(f"{output} is part of a run: write to another file")


def _remove(run: Path, *folders: Path) -> None:
    paths = [folder / name for folder in folders for name in (*_written(folder), WRITTEN)]
    remove_files(run, (escape(path.relative_to(run).as_posix()) for path in paths))


def _written(folder: Path) -> set[str]:
    try:
        names = (folder / WRITTEN).read_text("utf-8", "replace").splitlines()
    except OSError:
        names = _written_without_a_list(folder)
    return {name for name in names if name and not Path(name).anchor and ".." not in name}


def _written_without_a_list(folder: Path) -> list[str]:
    """What version 0.1 wrote. It kept no list, but its names can be told."""
    if folder.name == CHECKS:
        return [VERDICT, STREAMED]
    images = [f"firmware.{suffix}" for suffix in ("elf", "hex", "bin", "uf2")]
    if folder.parent.name == FIRMWARE:
        # A user's own firmware may have the same file names, but not this function.
        elf = folder / images[0]
        return images if elf.is_file() and b"\0report_fault\0" in elf.read_bytes() else []
    with suppress(OSError, ValueError, LookupError, TypeError):
        summary = json.loads((folder / "export.json").read_bytes())
        return [
            *("export.json", "model.tflite", "model_float.tflite", "model.onnx"),
            *("c/CMakeLists.txt", "c/zephyr/module.yml", "c/example/example.c"),
            *(f"c/{source}" for source in summary["sources"]),
            f"tflite_micro/augpitn_{summary['name']}_tflite.h",
        ]
    return []
