"""The command line: a thin layer over the API. Commands import it only when they run."""

import signal
import sys
from importlib import import_module
from importlib.metadata import version
from pkgutil import iter_modules
from typing import Annotated

import typer

from augpitn.cli import commands
from augpitn.cli.output import fail
from augpitn.core.errors import AugpitnError, InputError

app = typer.Typer(
    help="Personal cuffless blood-pressure models, from wearable bioimpedance to a "
    "microcontroller.",
    epilog="Exit status: 0 passed, 1 a check failed, 2 bad input, 3 device, link or toolchain "
    "trouble.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in iter_modules(commands.__path__):
    app.command()(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"augpitn {version('augpitn')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Ending by an exception lets emulators be closed and half-written files removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="augpitn")
    except SystemExit as stop:
        if stop.code == InputError.exit_status and "--json" in sys.argv:
            fail(InputError("the command line is not right: see above"))
        raise
    except AugpitnError as error:
        fail(error)
    except OSError as error:
        fail(InputError(str(error)))
