"""Putting a person on a board that already has the firmware."""

from pathlib import Path

from augpitn.core.defaults import DEFAULT_BAUD
from augpitn.core.progress import Progress, quiet
from augpitn.endpoint import Endpoint
from augpitn.export.folder import open_export
from augpitn.firmware_bridge.connection import Connection
from augpitn.firmware_bridge.loading import Loaded, load_model
from augpitn.runs.store import open_run


def load_run(
    folder: Path, port: str | None, baud: int = DEFAULT_BAUD, progress: Progress = quiet
) -> Loaded:
    """This module imports no table or emulator library, so that `load` starts quickly."""
    file = open_export(open_run(folder)).model_file
    with Endpoint.of(None, port, baud).open(Connection) as connection:
        return load_model(connection, file, progress)
