"""A live screen that takes typed cuff readings, or lines of a log where there is no terminal."""

import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Protocol

from rich import live as rich_live
from rich.console import Console, Group, RenderableType
from rich.text import Text

from augpitn.cli.output import note
from augpitn.core.errors import InputError
from augpitn.live import Live

_LOG_EVERY_S = 30
_NUMBER = r"(\d+(?:\.\d+)?)"
_CUFF = re.compile(rf"{_NUMBER}[\s/]+{_NUMBER}(?:[\s/(]+{_NUMBER}\)?)?\s*(?:mmhg)?", re.I)


class Screen(Protocol):
    def draw(self, width: int) -> RenderableType: ...

    def line(self) -> str:
        """The same, for a log."""


class _Keyboard:
    def __init__(self, live: Live) -> None:
        self._live, self.typed = live, ""
        self.is_open = True

    def close(self) -> None:
        self.is_open = False

    def listen(self) -> None:
        # Unbuffered, since Python cannot exit while a thread holds the lock of `sys.stdin`.
        with suppress(OSError):
            while keys := os.read(0, 256):
                for key in keys.decode("ascii", "ignore"):
                    self._press(key)
        self._press("\n")

    def _press(self, key: str) -> None:
        if key in "\r\n":
            line, self.typed = self.typed.strip(), ""
            if line:
                self._enter(line)
        elif key in "\b\x7f":
            self.typed = self.typed[:-1]
        elif key.isprintable():
            self.typed = self.typed[-60:] + key

    def _enter(self, line: str) -> None:
        try:
            if not (match := _CUFF.fullmatch(line)):
                raise InputError("type systolic and diastolic, as 120/80")
            self._live.add_cuff(*(float(number) for number in match.groups() if number))
        except InputError as error:
            self._live.notes.append(f"{line!r} was not taken: {error}.")


@contextmanager
def attended(live: Live, screen: Screen) -> Iterator[Callable[[Live], None]]:
    """Show `live` while it runs, and let Ctrl-C end it in good order. Gives its `on_update`."""
    console, keyboard = Console(stderr=True, highlight=False), _Keyboard(live)
    due_s = float(_LOG_EVERY_S)

    def draw() -> RenderableType:
        prompt = Text.assemble(("Cuff reading: ", "bold"), keyboard.typed, (" ", "reverse"))
        hint = Text("Type it as 120/80 and press Enter. Ctrl-C stops.", "dim")
        return Group(screen.draw(console.width), *([prompt, hint] if keyboard.is_open else []))

    def on_update(_: Live) -> None:
        nonlocal due_s
        while live.notes:
            console.print(Text(live.notes.pop(0)), soft_wrap=True)
        if not console.is_terminal and live.time_s >= due_s:
            due_s = (live.time_s // _LOG_EVERY_S + 1) * _LOG_EVERY_S
            note(screen.line())

    with ExitStack() as stack:
        stack.callback(on_update, live)
        stack.callback(
            signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, lambda *_: live.stop())
        )
        if console.is_terminal:
            # Rich draws in a thread of its own, so a slow terminal does not hold up the samples.
            stack.enter_context(
                rich_live.Live(console=console, get_renderable=draw, refresh_per_second=5)
            )
            stack.callback(keyboard.close)
        if not _in_background():
            if console.is_terminal:
                stack.enter_context(_keys_as_pressed())
            threading.Thread(target=keyboard.listen, daemon=True).start()
        yield on_update


def _in_background() -> bool:
    """A job in the background would be stopped for touching its terminal's input."""
    with suppress(OSError):
        return sys.platform != "win32" and os.tcgetpgrp(0) != os.getpgrp()
    return False


@contextmanager
def _keys_as_pressed() -> Iterator[None]:
    """The screen shows what is typed, so the terminal must not echo it or wait for Enter."""
    if sys.platform == "win32" or not os.isatty(0):
        yield
        return
    import termios
    import tty

    before = termios.tcgetattr(0)
    tty.setcbreak(0)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, before)
