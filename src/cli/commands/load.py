"""`augpitn load`."""

from augpitn.cli import device_options, options
from augpitn.cli.output import print_json, progress_bar
from augpitn.core.defaults import DEFAULT_BAUD


def load(
    run: options.RunFolder,
    port: options.Port = None,
    baud: device_options.Baud = DEFAULT_BAUD,
    json: options.Json = False,
) -> None:
    """Send a person's model to a board that has the firmware."""
    from augpitn.cli.text.loading import print_loaded
    from augpitn.run_loader import load_run

    with progress_bar() as progress:
        loaded = load_run(run, port, baud, progress)
    if json:
        print_json(loaded)
    else:
        print_loaded(loaded)
