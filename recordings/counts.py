"""A recording's numbers as the ADC counts that a device would be given."""

import math

import numpy as np

from augpitn.core.arrays import Floats, Ints
from augpitn.core.errors import InputError
from augpitn.core.sensor import Sensor
from augpitn.frontend.detector import resolution, setting
from augpitn.frontend.survey import survey
from augpitn.recordings.waveform import Waveform

_INT32 = np.iinfo(np.int32)
_PULSE_COUNTS = 10_000
_FEWEST_PULSE_COUNTS = 8
_BASELINE_HEADROOM = 4
_MOST_SIZE_RATIO = 20
_PREFIXES = {"k": 1e3, "": 1.0, "m": 1e-3, "u": 1e-6}
_UNITS = {
    prefix + spelling: (base, factor)
    for prefix, factor in _PREFIXES.items()
    for spelling, base in (("ohm", "ohm"), ("ohms", "ohm"), ("v", "v"))
}
# Less skew than this does not show which way up a pulse is.
_CLEAR_ASYMMETRY = 0.3


def default_units_per_count(waveform: Waveform) -> float:
    """One for whole numbers. Otherwise a power of ten that keeps the pulse's resolution."""
    if not (trials := waveform.samples):
        return 1.0
    level = max(float(np.median(np.abs(part[:: len(part) // 10_000 + 1]))) for part in trials)
    heads = np.concatenate([part[:10_000] for part in trials])
    # Bridged holes are not whole, and they are few.
    if np.mean(heads == np.rint(heads)) > 0.95 and level <= _INT32.max:
        return 1.0
    swing = waveform.survey.swing or level or 1.0
    finest = math.ceil(math.log10(max(level, swing) * _BASELINE_HEADROOM / _INT32.max))
    return float(f"1e{max(math.floor(math.log10(swing / _PULSE_COUNTS)), finest)}")


def to_counts(samples: Floats, units_per_count: float) -> Ints:
    """Values beyond an int32 clip, as they would in an ADC, and the detector flags them."""
    counts = samples / units_per_count
    return np.clip(np.rint(counts, out=counts), _INT32.min, _INT32.max, out=counts).astype(np.int32)


def check_range(waveform: Waveform, units_per_count: float) -> None:
    """Refuse a size of count that would overflow the baseline or round away the pulse."""
    where = f"{waveform.table.path}: at {units_per_count:g} units per count, {waveform.column.name}"
    if any(
        np.median(np.abs(part[::50])) / units_per_count > _INT32.max for part in waveform.samples
    ):
        raise InputError(f"{where} overflows 32 bits: check its units and --units-per-count")
    found = waveform.survey
    if found.is_periodic and found.step < units_per_count > found.swing / _FEWEST_PULSE_COUNTS:
        raise InputError(
            f"{where} has a pulse of only {found.swing / units_per_count:.2g} counts: "
            "check its units and --units-per-count"
        )


def conversion(waveform: Waveform, unit: str) -> float:
    """The factor from the waveform's unit to another, where both headings name one."""
    theirs = waveform.column.unit
    if theirs not in _UNITS or unit not in _UNITS:
        return 1.0
    if _UNITS[theirs][0] != _UNITS[unit][0]:
        raise InputError(
            f"{waveform.table.path}: {waveform.column.name} is in other units than {unit}: "
            "convert it, or train on this sensor"
        )
    return _UNITS[theirs][1] / _UNITS[unit][1]


def check_alike(waveforms: list[Waveform]) -> None:
    """Refuse files whose pulses differ too much in size to be in one unit."""
    sizes = {w.table.path: w.survey.swing for w in waveforms if w.survey.is_periodic}
    if sizes and (ratio := max(sizes.values()) / min(sizes.values())) > _MOST_SIZE_RATIO:
        smallest, *_, largest = sorted(sizes, key=lambda path: sizes[path])
        raise InputError(
            f"the pulse in {largest} is {ratio:.0f} times that in {smallest}: "
            "convert both to one unit"
        )


def check_same_sensor(waveform: Waveform, sensor: Sensor) -> None:
    """Refuse a pulse that is plainly of another size, or the other way up, than in training."""
    found = survey(waveform.samples, sensor.rate_hz, bool(setting(sensor, "integrate")))
    if not found.is_periodic:
        return
    where = f"{waveform.table.path}: the pulse in {waveform.column.name}"
    limits = [setting(sensor, "min_amplitude"), setting(sensor, "max_amplitude")]
    smallest, largest = np.array(limits) * resolution(sensor)[0]
    if not smallest <= found.swing <= 1.5 * largest:
        raise InputError(
            f"{where} is about {found.swing:.3g} high, and the run expects {smallest:.3g} to "
            f"{largest:.3g}: convert it to the training recording's units, or train on it"
        )
    if found.asymmetry * np.sign(setting(sensor, "gain")) < -_CLEAR_ASYMMETRY:
        raise InputError(
            f"{where} has the opposite polarity to the training recording's: "
            "negate it, or train on it"
        )
