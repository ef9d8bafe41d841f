"""Opens a file of any supported format as a table."""

import gzip
import io
import json
import warnings
import zlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from augpitn.core.errors import InputError
from augpitn.recordings.arrays import table_of
from augpitn.recordings.delimited import read_delimited
from augpitn.recordings.folders import wfdb_header
from augpitn.recordings.pickles import read_pickled_frame
from augpitn.recordings.table import Column, Table, check_size

_GZIP, _PICKLE, _ZIP = b"\x1f\x8b", b"\x80", b"PK\x03\x04"
_UNSUPPORTED = {
    b"PAR1": "Parquet",
    b"ARROW1": "Feather",
    b"\x89HDF": "HDF5",
    b"MATLAB 7.3": "HDF5 (MATLAB 7.3; `save -v7` is read)",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook (.xlsx is read)",
    b"SQLite format": "an SQLite database",
    _ZIP: "a zip archive",
}
_EDF_RECORD_COUNT = slice(236, 244)


def read_table(path: Path, notes: list[str] | None = None) -> Table:
    """Read a file by its suffix, or as delimited text. What was left out is added to `notes`."""
    path = wfdb_header(path) or path
    try:
        table = _read(path)
    except FileNotFoundError as error:
        raise InputError(f"{error.filename or path} does not exist: check the path") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be read ({cause}): check the file") from None
    if all(column.is_blank for column in table.columns):
        raise InputError(f"{path} holds no numbers: check that the export finished")
    check_size(path, max(len(column.numbers) for column in table.columns))
    if notes is not None:
        notes += table.notes
    return table


def _read(path: Path) -> Table:
    suffix = Path(path.name.removesuffix(".gz")).suffix.lower()
    with _opened(path) as stream:
        magic = stream.peek(16)
        for signature, kind in _UNSUPPORTED.items():
            is_container = signature == _ZIP and suffix in (".npz", ".xlsx")
            if magic.startswith(signature) and not is_container:
                raise InputError(f"{path} is {kind}, which is not supported: save the table as CSV")
        if suffix in _LIBRARY_FORMATS:
            return _read_with_library(path, *_LIBRARY_FORMATS[suffix])
        if magic.startswith(_PICKLE):
            return table_of(path, dict(read_pickled_frame(path, stream).items()))
        return read_delimited(path, io.TextIOWrapper(stream, "utf-8-sig", "replace"))


def _opened(path: Path) -> gzip.GzipFile | io.BufferedReader:
    with path.open("rb") as file:
        return gzip.open(path) if file.read(len(_GZIP)) == _GZIP else path.open("rb")


def _read_with_library(path: Path, kind: str, read: Callable[[Path], Table]) -> Table:
    try:
        with warnings.catch_warnings(action="ignore"):
            return read(path)
    except (FileNotFoundError, InputError):
        raise
    except Exception as error:  # Each library has its own ways to fail on a damaged file.
        cause = " ".join(str(error).split())[:120]
        raise InputError(f"{path} cannot be read as {kind} ({cause}): export it again") from None


def _channel(name: str, unit: str, samples: Any, rate_hz: float) -> Column:
    return Column(f"{name} ({unit})" if unit else name, np.asarray(samples, float), rate_hz=rate_hz)


def _read_wfdb(path: Path) -> Table:
    import wfdb

    record = wfdb.read_record(path.absolute(), layout="expanded")
    signals = zip(
        record.metadata.signals,
        record.signals.values,
        record.signals.samples_per_frame,
        strict=True,
    )
    rate_hz = record.metadata.fs
    return Table(path, tuple(_channel(s.name, s.units, x, rate_hz * n) for s, x, n in signals))


def _read_edf(path: Path) -> Table:
    import edfio

    edf = edfio.read_bdf(path) if path.suffix.lower() == ".bdf" else edfio.read_edf(path)
    if edf.reserved.endswith("+D") and not edf.is_continuous:
        raise ValueError("it is discontinuous, and each part needs a file of its own")
    # edfio replaces the header's count by what fits in the file, trailing bytes included.
    with path.open("rb") as file:
        stated = int(file.read(_EDF_RECORD_COUNT.stop)[_EDF_RECORD_COUNT])
    records = stated if stated > 0 else edf.num_data_records
    channels = []
    for signal in edf.signals:
        has_scale = len({*signal.physical_range}) == len({*signal.digital_range}) == 2
        unit = signal.physical_dimension if has_scale else "uncalibrated"
        samples = signal.data[: records * signal.samples_per_data_record]
        channels.append(_channel(signal.label, unit, samples, signal.sampling_frequency))
    note = f"{path.name}: it is cut short after {edf.num_data_records} of its {records} records"
    return Table(path, tuple(channels), notes=(note,) * (edf.num_data_records < records))


def _read_numpy(path: Path) -> Table:
    with path.open("rb") as file:
        content = np.load(file, allow_pickle=False)
        return table_of(path, dict(content) if isinstance(content, Mapping) else content)


def _read_matlab(path: Path) -> Table:
    from scipy.io import loadmat

    variables = loadmat(path, simplify_cells=True)
    if "datastart" in variables:
        raise ValueError("LabChart has put its channels end to end; its text export is read")
    return table_of(path, variables)


def _read_workbook(path: Path) -> Table:
    """The longest sheet, as text, because people lay out a sheet as they do a CSV file."""
    sheets = pd.read_excel(path, sheet_name=None, header=None, engine="openpyxl")
    name = max(sheets, key=lambda name: len(sheets[name]))
    text = sheets[name].to_csv(sep="\t", header=False, index=False)
    table = read_delimited(path, io.StringIO(text, newline=None))
    note = f"{path.name}: read only its longest sheet, {name}"
    return replace(table, notes=table.notes + (note,) * (len(sheets) > 1))


def _read_json(path: Path) -> Table:
    with _opened(path) as file:
        if ".jsonl" in path.name.lower():
            return table_of(path, [json.loads(line) for line in file if line.strip()])
        return table_of(path, json.load(file))


_LIBRARY_FORMATS: dict[str, tuple[str, Callable[[Path], Table]]] = {
    ".hea": ("WFDB", _read_wfdb),
    ".edf": ("EDF", _read_edf),
    ".bdf": ("BDF", _read_edf),
    ".npy": ("NumPy", _read_numpy),
    ".npz": ("NumPy", _read_numpy),
    ".mat": ("MATLAB", _read_matlab),
    ".xlsx": ("Excel", _read_workbook),
    ".json": ("JSON", _read_json),
    ".jsonl": ("JSON Lines", _read_json),
}
