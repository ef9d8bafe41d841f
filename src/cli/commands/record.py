"""`augpitn record`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from augpitn.cli import device_options, options
from augpitn.cli.output import print_json
from augpitn.core.defaults import DEFAULT_BAUD


def record(
    out: Annotated[Path, Option(metavar="REC.csv", help="A new file for the samples.")],
    port: options.Port = None,
    seconds: device_options.Seconds = None,
    baud: device_options.Baud = DEFAULT_BAUD,
    json: options.Json = False,
) -> None:
    """Record from a board's sensor. Type each cuff reading, as 120/80, when it is taken."""
    from augpitn.cli.terminal import attended
    from augpitn.cli.text.screens import RecordScreen, print_recorded
    from augpitn.recorder import Recorder

    recorder = Recorder(port, out, baud)
    with attended(recorder, RecordScreen(recorder)) as on_update:
        recorded = recorder.run(seconds, on_update)
    if json:
        print_json(recorded)
    else:
        print_recorded(recorded)
