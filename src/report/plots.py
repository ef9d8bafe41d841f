"""The report's plots, as PNG data URIs. They hold no text from the user's files."""

import base64
import io
from collections.abc import Sequence
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from augpitn.core.flags import flag_names
from augpitn.core.sensor import Sensor
from augpitn.core.trained import HeldOut
from augpitn.frontend.detector import WAVEFORM_RATE_HZ, detect
from augpitn.runs.store import Excerpt
from augpitn.scoring.accuracy import HOLD, MODEL, Standing, Verdict
from augpitn.scoring.metrics import score

_BLUE, _ORANGE, _RED, _GREY = "#1f6fb2", "#e08a1e", "#c0392b", "#7a7a7a"
_PALE = "#cfe2f3"
_WIDTH_IN, _DPI = 10, 130
# More points than this only overprint one another.
_MOST_POINTS, _FEW_POINTS = 4000, 60
# A pause this many times the usual one between points is a gap.
_GAP_STEPS = 10


def signal(excerpt: Excerpt, sensor: Sensor | None) -> str:
    """Raw samples with the detector's beats, or a table's beats laid end to end."""
    if sensor:
        found = detect([excerpt.samples], sensor)
        trace, rate_hz = excerpt.samples * sensor.units_per_count, sensor.rate_hz
        feet, flags = found.foot, found.flags
    else:
        beats = [np.trim_zeros(row, "b") for row in excerpt.beats.waveform]
        trace, rate_hz = np.concatenate(beats), WAVEFORM_RATE_HZ
        feet, flags = np.cumsum([0, *map(len, beats[:-1])]), excerpt.flags
    figure, (axes,) = _figure(rows=1, columns=1, height_in=2.6)
    time_s, feet = np.arange(len(trace)) / rate_hz, np.minimum(feet, len(trace) - 1)
    axes.plot(time_s, trace, color=_GREY, linewidth=0.8)
    for i, kind in enumerate(np.unique(flags)):
        at = feet[flags == kind]
        marker, color = ("xs^vD"[i % 5], _RED) if kind else ("o", _BLUE)
        label = flag_names(kind) or "clean beat"
        axes.plot(time_s[at], trace[at], marker, color=color, markersize=5, label=label)
    axes.set(xlabel="time (s)", ylabel="signal (the file's units)")
    axes.ticklabel_format(axis="y", useOffset=False)
    _legend(axes)
    return _png(figure)


def accuracy(name: str, held_out: HeldOut, column: int) -> str:
    """The estimate and its interval over time, above correlation and Bland–Altman plots."""
    reference, label = held_out.reference_mmhg[:, column], name.upper()
    predicted, hold = (held_out.predicted_mmhg[key][:, column] for key in (MODEL, HOLD))
    figures, shown = score(reference, predicted), np.flatnonzero(np.isfinite(reference + predicted))
    shown, are_few = _thinned(shown), len(shown) < _FEW_POINTS
    reference, predicted = reference[shown], predicted[shown]
    figure = Figure(figsize=(_WIDTH_IN, 5.6), layout="constrained")
    top, left, right = map(_plain, figure.subplot_mosaic("tt;lr").values())
    dots: dict[str, Any] = {"s": 30 if are_few else 7, "alpha": 0.6, "linewidths": 0}

    time = shown if held_out.time_s is None else held_out.time_s[shown]
    # Lines and bands stop at a gap, where nothing was estimated.
    pauses = np.diff(time, prepend=time[0])
    drawn = np.where((pauses > _GAP_STEPS * np.median(pauses)) & (not are_few), np.nan, 1)
    if held_out.interval_mmhg is not None:
        # Between cuff readings nothing was scored, so each has a bar of its own.
        draw = partial(top.vlines, linewidth=7) if are_few else partial(top.fill_between, lw=0)
        ends = held_out.interval_mmhg[:, shown, column] * drawn
        draw(time, *ends, color=_PALE, label="90% interval")
    top.plot(time, hold[shown], "--", color=_ORANGE, linewidth=1.2, label="hold the calibration")
    top.scatter(time, reference, color=_GREY, label="reference", zorder=3, **dots)
    style = "D" if are_few else "-"
    top.plot(time, predicted * drawn, style, color=_BLUE, lw=1, zorder=4, label="model")
    top.set(xlabel="beat" if held_out.time_s is None else "time (s)", ylabel=f"{label} (mmHg)")

    left.scatter(reference, predicted, color=_BLUE, **dots)
    left.axline((reference.mean(),) * 2, slope=1, color=_GREY, linewidth=0.8)
    left.set(xlabel=f"reference {label} (mmHg)", ylabel="model (mmHg)")
    right.scatter((reference + predicted) / 2, predicted - reference, color=_BLUE, **dots)
    right.axhline(figures.bias_mmhg, color=_GREY, linewidth=0.8, label="bias")
    for limit, text in zip(figures.limits_of_agreement_mmhg, ("bias ± 1.96 SD", None), strict=True):
        right.axhline(limit, color=_RED, linewidth=0.8, linestyle="--", label=text)
    right.set(xlabel=f"mean of the two {label} (mmHg)", ylabel="model − reference (mmHg)")
    _legend(top)
    _legend(right)
    return _png(figure)


def subjects(name: str, rows: Sequence[tuple[float, float, Standing]]) -> str:
    """From each subject's RMSE when holding the calibration, RMSE with the model, and standing."""
    figure, (left, right) = _figure(rows=1, columns=2, height_in=3.6)
    for verdict, color in zip(get_args(Verdict), (_BLUE, _RED, _ORANGE), strict=True):
        points = [(*row, s.half_width_mmhg, s.coverage) for *row, s in rows if s.verdict == verdict]
        if points:
            hold, own, half_width, coverage = np.array(points, float).T
            left.scatter(hold, own, s=22, color=color, label=verdict)
            right.scatter(half_width, 100 * coverage, s=22, color=color)
    left.axline((0, 0), slope=1, color=_GREY, linewidth=0.8)
    left.set(xlabel="RMSE of holding the calibration (mmHg)", ylabel=f"{name.upper()} RMSE (mmHg)")
    right.axhline(90, color=_GREY, linewidth=0.8)
    right.set(
        xlabel="mean half-width (mmHg)", ylabel="references in the interval (%)", ylim=(0, 104)
    )
    _legend(left)
    return _png(figure)


def stream(table: pd.DataFrame, names: list[str]) -> str:
    """Reference, float and device pressure by beat, and below them the device's error."""
    table = table.iloc[_thinned(np.arange(len(table)))]
    flagged = table["flags"].notna()
    figure, rows = _figure(rows=len(names) + 1, columns=1, height_in=1.8 * len(names) + 1.8)
    for name, axes in zip(names, rows, strict=False):
        device, exact = table[f"{name}_device"], table[f"{name}_float"]
        if f"{name}_low" in table:
            ends = table[f"{name}_low"], table[f"{name}_high"]
            axes.fill_between(table.beat, *ends, color=_PALE, linewidth=0, label="90% interval")
        axes.plot(
            table.beat,
            table[f"{name}_reference"],
            ".",
            color=_GREY,
            markersize=3,
            label="reference",
        )
        axes.plot(table.beat, exact.mask(flagged), color=_ORANGE, linewidth=2.2, label="float")
        axes.plot(table.beat, device.mask(flagged), color=_BLUE, linewidth=0.8, label="device")
        axes.plot(
            table.beat[flagged], device[flagged], "x", color=_RED, markersize=4, label="flagged"
        )
        axes.set(ylabel=f"{name.upper()} (mmHg)")
        axes.tick_params(labelbottom=False)
        axes.sharex(rows[-1])
        rows[-1].scatter(table.beat, device - exact, s=3, c=np.where(flagged, _RED, _BLUE))
    rows[-1].set(xlabel="beat, in time order", ylabel="device − float\n(mmHg)")
    _legend(rows[0])
    return _png(figure)


def _thinned(rows: np.ndarray) -> np.ndarray:
    return rows[:: len(rows) // _MOST_POINTS + 1]


def _figure(rows: int, columns: int, height_in: float) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(_WIDTH_IN, height_in), layout="constrained")
    return figure, [*map(_plain, figure.subplots(rows, columns, squeeze=False).flat)]


def _plain(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _legend(axes: Axes) -> None:
    if axes.get_legend_handles_labels()[0]:
        axes.legend(
            loc="lower right", bbox_to_anchor=(1, 1), ncols=5, frameon=False, borderaxespad=0
        )


def _png(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=_DPI, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
