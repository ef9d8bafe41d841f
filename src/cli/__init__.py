"""The command line: a thin layer over the API. Commands import it only when they run."""

import signal
import sys
from collections import Counter
from importlib import import_module
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from augpitn.cli.output import fail, print_failure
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


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The parser keeps only the last of a repeated option, and so drops the others."""
        given = Counter(self.make_parser(ctx).parse_args(list(args))[2])
        for option, times in given.items():
            if times > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                raise InputError(f"{option.opts[0]} is given {times} times: give it once")
        return super().parse_args(ctx, args)


# In the order of the work. Each is the function of its name in a module of its name.
for name in (
    *("demo", "record", "beats", "prior", "train", "predict", "evaluate", "export"),
    *("build", "flash", "sim", "load", "validate", "monitor", "bench"),
    *("report", "cohort", "reproduce", "datasets", "boards", "doctor"),
):
    app.command(cls=_Command)(getattr(import_module(f"augpitn.cli.commands.{name}"), name))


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
        # Typer has shown a usage error, and exits while it handles it.
        if format_message := getattr(stop.__context__, "format_message", None):
            print_failure(format_message())
        raise
    except AugpitnError as error:
        fail(error)
    except OSError as error:
        fail(InputError(str(error)))
