"""Anyone's `.tflite`: its C library, and the proof that a device runs it exactly."""

from functools import partial
from pathlib import Path

from augpitn.compiler.c_library import compile_tflite
from augpitn.core.defaults import DEFAULT_BAUD, DEFAULT_NAME
from augpitn.core.progress import Progress, quiet
from augpitn.core.schema import Schema
from augpitn.endpoint import Endpoint
from augpitn.export.library import network_link
from augpitn.firmware import Firmware
from augpitn.firmware_bridge.network_device import NetworkDevice
from augpitn.firmware_bridge.network_parity import NetworkValidation, check_network
from augpitn.firmware_bridge.wire import Trace
from augpitn.runs.layout import replace_written
from augpitn.source import StrPath


class NetworkExport(Schema):
    out: Path
    identity: str
    name: str
    operators: tuple[str, ...]
    macs: int
    files: tuple[str, ...]


def export_tflite(path: StrPath, out: StrPath, name: str = DEFAULT_NAME) -> NetworkExport:
    """Write the model's C library to `out`, with the device's end of `validate` in `out/link`."""
    model = compile_tflite(Path(path), name)
    files = {**model.files, **{f"link/{file}": text for file, text in network_link().items()}}
    replace_written(Path(out), files)
    return NetworkExport(
        out=Path(out),
        identity=model.identity,
        name=name,
        operators=tuple(sorted({layer.kind for layer in model.original.layers})),
        macs=model.network.macs,
        files=tuple(sorted(files)),
    )


def validate_tflite(
    path: StrPath,
    *,
    sim: str | Path | None = None,
    port: str | None = None,
    baud: int = DEFAULT_BAUD,
    trace: Trace | None = None,
    progress: Progress = quiet,
) -> NetworkValidation:
    """Compare every layer with the integer reference, on random and extreme inputs.

    A failed check or a failed link raises nothing: see `passed` and `error`.
    """
    endpoint, model = Endpoint.of(sim, port, baud, trace), compile_tflite(Path(path), DEFAULT_NAME)
    connect = partial(NetworkDevice, network=model.network)
    connection = endpoint.open(connect, Firmware.of_network(model))
    return check_network(connection, str(endpoint), model, progress)
