"""Recordings of several files: WFDB records, and PhysioNet's `bp-graphene-bioimpedance`."""

import filecmp
import re
from collections.abc import Sequence
from pathlib import Path

from augpitn.core.errors import InputError

_SIGNAL_SUFFIX, _PRESSURE_SUFFIX = "_bioz.csv", "_finapresBP.csv"


def distinct_files(paths: Sequence[Path], notes: list[str]) -> list[Path]:
    """The files of a recording. One that is named again, or copied, would count its beats twice."""
    kept: dict[Path, list[Path]] = {}
    for file in (file for path in paths for file in files_in(Path(path))):
        parts = files_read(file)
        if first := next((other for other in kept if _are_equal(kept[other], parts)), None):
            notes.append(f"{file.name}: left out, as it repeats {first}")
        else:
            kept[file] = parts
    return list(kept)


def _are_equal(ours: list[Path], theirs: list[Path]) -> bool:
    return len(ours) == len(theirs) and all(
        one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)
        for one, other in zip(ours, theirs, strict=True)
    )


def files_in(path: Path) -> list[Path]:
    """The trials of one subject under a folder, in order. A file stands for itself."""
    if not path.is_dir():
        return [path]
    files = sorted(path.rglob(f"*{_SIGNAL_SUFFIX}"), key=_natural_order)
    if not files:
        raise InputError(f"{path} is a folder with no *{_SIGNAL_SUFFIX} in it: name the files")
    found = (re.search(r"subject\d+", str(file.relative_to(path))) for file in files)
    subjects = sorted({match[0] for match in found if match})
    if len(subjects) > 1:
        raise InputError(
            f"{path} holds several people ({', '.join(subjects)}) and a model is for one: "
            "name that person's folders"
        )
    return files


def files_read(path: Path) -> list[Path]:
    """Every file that reading this name opens."""
    if header := wfdb_header(path):
        # Each of a header's lines but the first starts with the name of a signal's file.
        named = re.findall(r"^[\w.-]+", header.read_text("utf-8", "replace"), re.MULTILINE)
        return [
            header,
            *filter(Path.is_file, map(header.parent.joinpath, dict.fromkeys(named[1:]))),
        ]
    return [file for trial in files_in(path) for file in (trial, companion(trial)) if file]


def wfdb_header(path: Path) -> Path | None:
    """From the name of a record, of its header or of its signal file."""
    if path.exists() and path.suffix.lower() not in (".hea", ".dat", ".mat"):
        return None
    return next(filter(Path.is_file, (Path(f"{path}.hea"), path.with_suffix(".hea"))), None)


def companion(path: Path) -> Path | None:
    """The pressure waveform that was recorded with a trial."""
    pressure = path.with_name(path.name.removesuffix(_SIGNAL_SUFFIX) + _PRESSURE_SUFFIX)
    return pressure if path.name.endswith(_SIGNAL_SUFFIX) and pressure.is_file() else None


def _natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), str(path))
