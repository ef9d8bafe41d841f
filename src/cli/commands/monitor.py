"""`augpitn monitor`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from augpitn.cli import device_options, options
from augpitn.cli.output import print_json
from augpitn.core.defaults import DEFAULT_BAUD


def monitor(
    port: options.Port = None,
    seconds: device_options.Seconds = None,
    out: Annotated[
        Path | None, Option(metavar="BEATS.csv", help="A new file, for one row per beat.")
    ] = None,
    baud: device_options.Baud = DEFAULT_BAUD,
    json: options.Json = False,
) -> None:
    """Watch a board measure pressure. Type a cuff reading, as 120/80, to calibrate it."""
    from augpitn.cli.terminal import attended
    from augpitn.cli.text.screens import MonitorScreen, print_monitored
    from augpitn.monitoring import Monitor

    watched = Monitor(port, out, baud)
    with attended(watched, MonitorScreen(watched)) as on_update:
        monitored = watched.run(seconds, on_update)
    if json:
        print_json(monitored)
    else:
        print_monitored(monitored)
