"""One channel of a file as trials of unbroken samples."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

import numpy as np

from augpitn.core.arrays import Floats, Ints
from augpitn.core.errors import InputError
from augpitn.frontend.survey import Survey, survey
from augpitn.recordings.clock import RATE_TOLERANCE, TIME_KEY, Clock, read_clock, time_column
from augpitn.recordings.pressure import WAVEFORM_KEY, target_columns
from augpitn.recordings.table import TRIAL_KEY, Column, Table, names, runs, split_name

# The likeliest names of a pulse come first. The MAX30001's kit logs both counts and ohms.
_PULSE_KEYS = (
    r"biozdata",
    r".*(bioz|impedance).*|z",
    r"(?!.*(ibi|tohr|hr$|quality)).*(pleth|ppg|bvp).*",
    r"pulse(wave|waveform)?",
)
_NO_PULSE_KEY = r"(ecg|ekg|resp).*"
_DERIVATIVE_NAME = r"(?i)dz[\W_]*dt|deriv|[\W_]der\b|(ohms?|Ω) ?/ ?s"
_BOOKKEEPING_KEY = r"(trial|subject|session)(id)?|nseq|seq|index|sample(num|number|index|no)"
# A hole this short is far below the pass band's time scale, so a straight line fills it.
_LONGEST_BRIDGE_S = 0.02
_SHORTEST_TRIAL_S = 1.0


@dataclass(frozen=True)
class Trial:
    samples: Floats
    first_row: int
    filled: Ints
    """The samples that stand for missing rows."""
    rows_per_sample: float = 1.0
    """Differs from one after resampling."""

    def rows(self, samples: Ints) -> Floats:
        """Where samples are in the file."""
        position = samples * self.rows_per_sample
        return np.asarray(self.first_row + (position - np.searchsorted(self.filled, position)))


@dataclass(frozen=True)
class Waveform:
    table: Table
    column: Column
    clock: Clock
    trials: tuple[Trial, ...]
    rate_hz: float
    """Of the trials, which differs from the clock's after resampling."""

    @property
    def samples(self) -> list[Floats]:
        return [part.samples for part in self.trials]

    @cached_property
    def survey(self) -> Survey:
        return survey(self.samples, self.rate_hz)

    @property
    def is_derivative(self) -> bool:
        """By its heading, so that every file of one instrument is read alike."""
        if re.search(_DERIVATIVE_NAME, self.column.name):
            return True
        # Impedance cardiographs give Z or dZ/dt under this name, and only Z has a baseline.
        return "icg" in self.column.key and self.survey.level < self.survey.swing

    def rows(self, trial: Ints, sample: Ints) -> Floats:
        """Where samples of several trials, which come in order, are in the file."""
        bounds = np.searchsorted(trial, np.arange(len(self.trials) + 1))
        parts = zip(self.trials, pairwise(bounds), strict=True)
        return np.concatenate([[], *(part.rows(sample[a:b]) for part, (a, b) in parts)])


def choose_signal(table: Table, wanted: str | None, remembered: str | None = None) -> Column:
    """The column that the user names, or that the run knows, or the only one that can be meant."""
    time = time_column(table)
    numeric = [c for c in table.columns if c is not time and not np.isnan(c.numbers).all()]
    if wanted is not None:
        if found := _named(table, wanted):
            return found
        raise InputError(
            f"{table.path} has no column {wanted!r}: pass --signal with one of {names(numeric)}"
        )
    known = _named(table, remembered) if remembered else None
    candidates = _possible_pulses(table, numeric)
    is_known_by_name = remembered and not remembered.isdigit()
    # A remembered number only settles a choice among columns that have no headings either.
    if known and (is_known_by_name or (len(candidates) > 1 and not known.is_named)):
        return known
    if not candidates:
        raise InputError(
            f"{table.path} has no column of samples (it has {names(table.columns)}): "
            "give a waveform or a beat table, or name the column with --signal"
        )
    only, *rivals = candidates
    if rivals:
        raise InputError(
            f"{table.path} has several columns that may be the pulse ({names(candidates)}): "
            "choose one with --signal"
        )
    if is_known_by_name and only.is_named:
        raise InputError(
            f"{table.path} has no column {remembered!r}, which the run was trained on: "
            f"pass --signal '{only.name}' if that is the same sensor"
        )
    if re.fullmatch(_NO_PULSE_KEY, only.key):
        raise InputError(
            f"{table.path} has only {only.name}, which is not the name of a pulse: "
            f"pass --signal '{only.name}' if it is one"
        )
    return only


def _possible_pulses(table: Table, numeric: list[Column]) -> list[Column]:
    """Those with the likeliest name, or else all that vary and are no time, count or pressure."""
    others = table.matching(f"{WAVEFORM_KEY}|{TIME_KEY}|{_BOOKKEEPING_KEY}")
    others += target_columns(table).values()
    others += [c for c in numeric if c.unit in ("mmhg", "kpa") or c.colons or c.origin is not None]
    left = [column for column in numeric if column not in others]
    moving = [c for c in left if not c.is_ramp and np.nanmin(c.numbers) < np.nanmax(c.numbers)]
    # Beside x and y, z is an accelerometer's axis and not an impedance.
    axes = table.matching("[xyz]") if table.matching("[xy]") else []
    by_name = ([c for c in left if re.fullmatch(k, c.key) and c not in axes] for k in _PULSE_KEYS)
    return next(filter(None, by_name), moving or left)


def read_waveform(table: Table, column: Column, rate_hz: float | None) -> Waveform:
    clock = read_clock(table, column, rate_hz)
    trials = tuple(_trials(table, table.numbers(column), clock))
    return Waveform(table, column, clock, trials, clock.rate_hz)


def resampled(waveform: Waveform, rate_hz: float) -> Waveform:
    """The same waveform with its trials at another rate. Its clock still counts the rows."""
    ratio = Fraction(rate_hz / waveform.clock.rate_hz).limit_denominator(1000)
    if abs(ratio - 1) < RATE_TOLERANCE:
        return waveform
    trials = tuple(
        replace(part, samples=_resample(part.samples, ratio), rows_per_sample=float(1 / ratio))
        for part in waveform.trials
    )
    return replace(waveform, trials=trials, rate_hz=rate_hz)


def _resample(samples: Floats, ratio: Fraction) -> Floats:
    from scipy.signal import resample_poly

    # The filter's ripple, times a large baseline, would be as large as the pulse.
    level, (up, down) = np.median(samples), ratio.as_integer_ratio()
    result = level + resample_poly(samples - level, up, down, window=("kaiser", 10), padtype="edge")
    # Where the signal is clipped it must stay exactly flat, or the detector would not notice.
    source = np.clip(np.arange(len(result)) * down // up, 1, len(samples) - 2)
    is_held = (samples[source - 1] == samples[source]) & (samples[source] == samples[source + 1])
    return np.where(is_held, samples[source], result)


def _named(table: Table, name: str) -> Column | None:
    """By its heading, then by its heading without case or unit, then by its number."""
    key, unit = split_name(name)
    same_key = [column for column in table.columns if column.key == key]
    for found in (
        [column for column in table.columns if column.name == name.strip()],
        [column for column in same_key if column.unit == unit],
        same_key,
        [column for column in table.columns if column.name.startswith(f"{name} (")],
        [column for column in table.columns if key and column.alias.lower() == key],
        [column for number, column in enumerate(table.columns, 1) if str(number) == name],
    ):
        if len(found) > 1:
            raise InputError(
                f"{table.path} has several columns called {name!r} ({names(found)}): "
                "pass --signal with the column's number"
            )
        if found:
            return found[0]
    return None


def _trials(table: Table, samples: Floats, clock: Clock) -> Iterator[Trial]:
    """Cut at jumps in time, at changes of trial, and at holes too long to bridge."""
    longest_bridge = max(1, round(_LONGEST_BRIDGE_S * clock.rate_hz))
    missing = np.isnan(samples)
    holes = runs(missing)
    long_holes = holes[np.diff(holes)[:, 0] > longest_bridge]
    cuts: list[Ints] = [np.array([0, len(samples)]), long_holes.ravel()]
    skips, skipped = np.empty(0, int), np.empty(0, int)
    if clock.time_s is not None:
        steps = np.diff(clock.time_s)
        skips = np.flatnonzero((steps > clock.jitter_s) | (steps < -clock.jitter_s / 2)) + 1
        skipped = np.rint(steps[skips - 1] * clock.rate_hz).astype(int) - 1
        is_jump = (skipped < 0) | (skipped > longest_bridge)
        cuts.append(skips[is_jump])
        skips, skipped = skips[~is_jump], skipped[~is_jump]
    for column in table.matching(TRIAL_KEY):
        cuts.append(np.flatnonzero(np.diff(column.groups())) + 1)

    for start, stop in pairwise(np.unique(np.concatenate(cuts)).tolist()):
        if stop - start < _SHORTEST_TRIAL_S * clock.rate_hz or missing[start:stop].all():
            continue
        inside = (start < skips) & (skips < stop)
        yield _bridged(
            samples[start:stop], start, np.repeat(skips[inside] - start, skipped[inside])
        )


def _bridged(samples: Floats, first_row: int, absent_before: Ints) -> Trial:
    if len(absent_before) or np.isnan(samples).any():
        samples = np.insert(samples, absent_before, np.nan)
        holes = np.flatnonzero(np.isnan(samples))
        rims = np.setdiff1d(np.clip([holes - 1, holes + 1], 0, len(samples) - 1), holes)
        samples[holes] = np.interp(holes, rims, samples[rims])
    return Trial(samples, first_row, filled=absent_before + np.arange(len(absent_before)))
