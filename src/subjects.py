"""Telling the subjects of a study apart, from the names in its folder."""

import re
from collections import defaultdict
from pathlib import Path

from augpitn.core.errors import InputError
from augpitn.source import Source

_NOT_RECORDINGS = re.compile(
    r"\..*|readme.*|licen[cs]e.*|records|sha256sums.*|.*\.(md|pdf|html|prior)", re.I
)
# `ann.csv`, `ann_reference.csv` and `ann/` are all Ann's, as are `ann_day1/` and `ann_day2/`.
_NOT_THE_NAME = re.compile(r"(?<=.)(_day\d+|_reference.*)$", re.I)


def find_subjects(folder: Path, ignored: Path) -> dict[str, list[Path]]:
    """Each subject's files and folders, by name."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder: name the one that holds the subjects")
    subjects = defaultdict(list)
    for entry in _entries(folder):
        if entry.resolve() != ignored.resolve():
            subjects[_NOT_THE_NAME.sub("", entry.name if entry.is_dir() else entry.stem)].append(
                entry
            )
    if not subjects:
        raise InputError(f"{folder} holds no subjects: put a file or a folder there for each")
    return dict(subjects)


def source_of(entries: list[Path], signal: str | None, rate_hz: float | None) -> Source:
    """A folder in the graphene layout is read whole, and any other file by file."""
    paths = []
    for entry in entries:
        plain = entry.is_dir() and not any(entry.rglob("*_bioz.csv"))
        paths += _entries(entry) if plain else [entry]
    references = [path for path in paths if re.search(r"(^|_)reference", path.name, re.I)]
    files = [path for path in paths if path not in references]
    return Source(
        files, signal, rate_hz, references[0] if len(references) == 1 else references or None
    )


def _entries(folder: Path) -> list[Path]:
    """A WFDB record counts once, by its header."""
    return [
        path
        for path in sorted(folder.iterdir())
        if not _NOT_RECORDINGS.fullmatch(path.name)
        and (path.suffix == ".hea" or not path.with_suffix(".hea").exists())
    ]
