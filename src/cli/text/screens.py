"""The screens of `record` and `monitor`, and what each says at its end."""

import shlex
import time
from collections.abc import Sequence

import numpy as np
from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from augpitn.core.arrays import Floats
from augpitn.core.flags import POOR_QUALITY, flag_names
from augpitn.core.targets import PER_MMHG
from augpitn.export.device_constants import Showing
from augpitn.export.link_constants import Report
from augpitn.frontend.detector import COUNTS_PER_BPM
from augpitn.live import Live
from augpitn.monitoring import TREND_S, Monitor, Monitored
from augpitn.recorder import Recorded, Recorder
from augpitn.signal_quality import SignalQuality, assess

_BLOCKS = " ▁▂▃▄▅▆▇█"
_PULSE_SHOWN_S = 4
_WIDEST = 100
_LEAD_OFF = "an electrode is off"


class RecordScreen:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._assessed_at = recorder, 0.0
        # This loads the detector now, so that no samples wait for the compiler later.
        self._quality = assess(np.arange(1000) % 50, 100.0)

    def draw(self, width: int) -> RenderableType:
        recorder, (verdict, style) = self._recorder, self._verdict()
        facts = _facts(
            ("Signal", Text(verdict, style)),
            ("Recorded", f"{recorder.samples:,} samples at {recorder.rate_hz:g} Hz"),
            ("Gaps", _gaps(recorder)),
            ("Cuff readings", str(recorder.cuff_readings)),
        )
        pulse = _pulse(recorder, min(width, _WIDEST) - 4, 5, self._quality.polarity)
        return _panel(Group(pulse, Text(), facts), f"Recording {recorder.out}", recorder, width)

    def line(self) -> str:
        return f"{_clock(self._recorder.time_s)}  {self._verdict()[0]}"

    def _verdict(self) -> tuple[str, str]:
        recorder = self._recorder
        if time.monotonic() - self._assessed_at > 1:
            self._quality = assess(np.array(recorder.pulse.copy()), recorder.rate_hz)
            self._assessed_at = time.monotonic()
        return (_LEAD_OFF, "bold red") if recorder.lead_off else _quality_text(self._quality)


class MonitorScreen:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def draw(self, width: int) -> RenderableType:
        monitor, reading, inner = self._monitor, self._monitor.reading, min(width, _WIDEST) - 4
        facts = _facts(
            ("Last beat", self._last_beat()),
            ("Clean beats", f"{reading.clean_beats if reading else 0} in the last 30 s"),
            ("Calibration", self._calibration()),
            ("Gaps", _gaps(monitor)),
        )
        body = Group(self._headline(), Text(), *self._trend(inner), Text(), facts)
        return _panel(body, f"Model {monitor.identity} on {monitor.port}", monitor, width)

    def line(self) -> str:
        return f"{_clock(self._monitor.time_s)}  {self._headline().plain}"

    def _headline(self) -> Text:
        monitor, reading = self._monitor, self._monitor.reading
        if monitor.lead_off:
            return Text(f"No pulse: {_LEAD_OFF}", "bold red")
        if reading is None or reading.showing == Showing.NO_PULSE:
            return Text("No pulse", "bold red")
        if reading.showing != Showing.PRESSURE:
            return Text("Too few clean beats for a reading", "bold yellow")
        text = Text()
        for target in monitor.targets:
            median, low, high = reading.mmhg[:, target]
            text.append(f"{target.name} ").append(f"{median:.0f}", "bold green")
            text.append(f" ({low:.0f} to {high:.0f})   ")
        return text.append("mmHg, 90% intervals", "dim")

    def _last_beat(self) -> Text:
        monitor, beat = self._monitor, self._monitor.beat
        if beat is None:
            return Text("none yet")
        flags = int(beat.report[Report.FLAGS])
        text = Text(f"at {_clock(beat.time_s)}, ")
        if not flags & POOR_QUALITY:
            mmhg = "/".join(
                f"{beat.report[Report.SBP + t] / PER_MMHG:.0f}" for t in monitor.targets
            )
            text.append(f"{mmhg} mmHg, {beat.report[Report.FEATURE_3] / COUNTS_PER_BPM:.0f} bpm, ")
        return text.append(flag_names(flags) or "clean", "yellow" if flags else "green")

    def _calibration(self) -> str:
        reading = self._monitor.reading
        if reading is None or not reading.is_calibrated:
            return "none since the model was loaded"
        if reading.calibration_age_s is None:
            return "from before the board's last reset"
        return f"{_clock(reading.calibration_age_s)} old"

    def _trend(self, width: int) -> list[Text]:
        readings, lines = list(self._monitor.trend.copy())[-max(width - 16, 1) :], []
        for target in self._monitor.targets:
            mmhg = np.array(
                [r.mmhg[0, target] if r.showing == Showing.PRESSURE else np.nan for r in readings]
            )
            if np.isfinite(mmhg).any():
                low, high = np.nanmin(mmhg), np.nanmax(mmhg)
                # A span of at least 10 mmHg keeps a steady pressure looking steady.
                (bars,) = _bars((mmhg - low) / max(high - low, 10), 1)
                label = f"{target.name} {low:3.0f} to {high:3.0f}  "
                lines.append(Text.assemble((label, "dim"), (bars, "cyan")))
        return [*lines, Text(f"The trend has a bar for every {TREND_S} s.", "dim")]


def print_recorded(recorded: Recorded) -> None:
    print(
        f"Wrote {recorded.samples:,} samples at {recorded.rate_hz:g} Hz to {recorded.out}, over "
        f"{_clock(recorded.seconds)}. Gaps: {_gaps(recorded)}."
    )
    if recorded.reference:
        files = shlex.join(map(str, (recorded.out, "--reference", recorded.reference)))
        print(f"Cuff readings: {recorded.cuff_readings}. Next: augpitn train {files} --out RUN")


def print_monitored(monitored: Monitored) -> None:
    print(
        f"Model {monitored.identity} gave {monitored.beats:,} beats over "
        f"{_clock(monitored.seconds)}; {monitored.flagged_beats:,} are flagged. "
        f"Gaps: {_gaps(monitored)}." + (f" They are in {monitored.out}." if monitored.out else "")
    )


def _quality_text(quality: SignalQuality) -> tuple[str, str]:
    if quality.clean_share is None:
        return "listening", "dim"
    if quality.heart_rate_bpm is None:
        return "no pulse: check the electrodes, and keep still", "bold red"
    word, style = ("good", "green") if quality.clean_share >= 0.8 else ("poor", "yellow")
    return f"{word}: {quality.heart_rate_bpm:.0f} bpm, {quality.clean_share:.0%} clean beats", style


def _panel(body: RenderableType, title: str, live: Live, width: int) -> Panel:
    heading = Text(f"{_clock(live.time_s)}  {title}")
    return Panel(body, title=heading, title_align="left", width=min(width, _WIDEST))


def _facts(*rows: tuple[str, str | Text]) -> Table:
    table = Table.grid(padding=(0, 2))
    for name, value in rows:
        table.add_row(Text(name, "dim"), Text(value) if isinstance(value, str) else value)
    return table


def _gaps(counted: Live | Recorded | Monitored) -> str:
    return f"{counted.gaps}, of {counted.lost_samples:,} samples in all" if counted.gaps else "none"


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes}:{second:02}"


def _pulse(live: Live, width: int, height: int, polarity: int) -> Text:
    shown = round(_PULSE_SHOWN_S * live.rate_hz)
    samples = polarity * np.array(live.pulse.copy(), float)[-shown:]
    columns = width * len(samples) // max(shown, 1)
    if not 2 <= columns <= len(samples):
        return Text("\n" * (height - 1))
    means = np.array([part.mean() for part in np.array_split(samples, columns)])
    means -= np.polyval(np.polyfit(np.arange(columns), means, 1), np.arange(columns))
    return Text("\n".join(_bars((means - means.min()) / max(np.ptp(means), 1), height)), "cyan")


def _bars(shares: Floats, height: int) -> Sequence[str]:
    """Rows of a bar chart, from the top. NaN is blank, and any number is at least a sliver."""
    eighths = np.nan_to_num(1 + shares * (8 * height - 1)).round().astype(int)
    levels = (np.clip(eighths - 8 * row, 0, 8) for row in reversed(range(height)))
    return ["".join(_BLOCKS[level] for level in row) for row in levels]
