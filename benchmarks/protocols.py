"""The ways in which the accuracy benchmarks hide labels from a model. Each gives cases."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

import augpitn
from augpitn.core.arrays import Floats, Mask
from augpitn.core.beats import Beats
from augpitn.core.cuff import CuffReadings
from augpitn.core.model import Model
from augpitn.core.prior import Prior
from augpitn.core.targets import TARGETS
from augpitn.recordings import datasets
from augpitn.scoring.observations import CUFF_S, observation_numbers
from augpitn.train.label_selection import keep_labels, one_per_mmhg, published_rows, scored_rows
from augpitn.train.study import Study, summarise

FOLDS = 5
CUFF_ERROR_MMHG = 3
RECALIBRATE_EVERY_S = 600


@dataclass(frozen=True)
class Case:
    seen: Beats
    """All that the model is given."""
    worn: Beats
    """What it is then run on. These beats' labels are the ones that are scored."""
    prior: Prior | None = None
    readings: CuffReadings | None = None
    """Handed to the model as it runs."""
    possible: int = 0
    """How many observations there would be to score, had every beat been found and clean."""


@cache
def demo(name: str) -> Beats:
    return augpitn.Source(datasets.fetch(name)).read().beats


def demo_cases(name: str, protocol: str, seed: int) -> list[Case]:
    """One run of a protocol of docs/accuracy.md. Its cases are scored together."""
    beats = demo(name)
    if protocol == "later half":
        later = np.arange(len(beats)) >= len(beats) // 2
        return [Case(beats[~later], keep_labels(beats, later))]
    beats = keep_labels(beats, scored_rows(beats))
    if protocol in ("unseen trial", "all labels"):
        fold = beats.trial if protocol == "unseen trial" else beats.trial % FOLDS
        cases = [Case(_without(beats, fold == n), beats[fold == n]) for n in np.unique(fold)]
        if protocol == "all labels":
            return cases
        return [replace(c, seen=one_per_mmhg(c.seen, 100 * seed + n)) for n, c in enumerate(cases)]
    ten = np.random.default_rng(seed).choice(np.flatnonzero(scored_rows(beats)), 10, replace=False)
    seen = {
        "published split": keep_labels(beats, published_rows(beats, *beats.pressure_mmhg)),
        "random splits": one_per_mmhg(beats, seed),
        "ten labels": keep_labels(beats, ten),
    }[protocol]
    return [Case(seen, keep_labels(beats, np.isnan(*seen.pressure_mmhg.values())))]


def _without(beats: Beats, held: Mask) -> Beats:
    return replace(beats, trial=np.cumsum(beats.starts_trial | held))[~held]


@dataclass(frozen=True)
class Person:
    """From `people`, with a pressure waveform, or from `bioz_cuff`, with cuff readings."""

    path: Path
    whole: Beats
    """As `augpitn prior` reads it."""
    first: Beats
    """The first half, read as a file of its own, so that the detector knows nothing later."""
    model: Model
    """Holds the detector that was designed from it."""
    later: Beats
    """The whole recording through that detector, labelled in the second half only."""
    possible: int


def is_kept_out(number: int) -> bool:
    """Whether a person is one of those to whom no script fits a constant."""
    return number % 3 == 0


def source_of(path: Path) -> augpitn.Source:
    reference = path.with_name(f"{path.stem}_reference.csv")
    return augpitn.Source(path, reference=reference if reference.exists() else None)


def _person(path: Path) -> Person:
    source, arrays = source_of(path), dict(np.load(path))
    whole = source.read().beats
    if source.reference:
        times_s = np.loadtxt(source.references[0], delimiter=",", skiprows=1)[:, 0]
        half = len(times_s) // 2
        cut_s, possible = times_s[half - 1 : half + 1].mean(), len(times_s) - half
        samples = np.searchsorted(arrays["time"], cut_s)
    else:
        samples = len(arrays["pulse"]) // 2
        cut_s = samples / arrays["fs"]
        possible = np.count_nonzero(whole.time_s >= cut_s)
    with tempfile.TemporaryDirectory() as folder:
        first = Path(folder, "first.npz")
        np.savez(first, **{key: x[:samples] if x.ndim else x for key, x in arrays.items()})
        recording = replace(source, files=first).read()
    model = Model((), None, None, recording.sensor)
    later = source.read(model).beats
    later = keep_labels(later, later.time_s >= cut_s)
    return Person(path, whole, recording.beats, model, later, possible)


@cache
def people(folder: str) -> list[Person]:
    paths = sorted(Path(os.environ["AUGPITN_DATA"], folder).glob("*.npz"))
    return [_person(path) for path in paths]


@cache
def priors(folder: str) -> list[Prior]:
    """For each fold, a prior from the people of the other folds."""
    sums = [summarise(person.whole) for person in people(folder)]
    others = ([s for i, s in enumerate(sums) if i % FOLDS != fold] for fold in range(FOLDS))
    return [Study.of((i % 10, s) for i, s in enumerate(rest)).prior() for rest in others]


def wearer_cases(folder: str, protocol: str, with_prior: bool, seed: int = 0) -> Iterator[Case]:
    """A case for each person, fitted to the first half and scored on the second."""
    everybody = people(folder)
    for number, person in enumerate(everybody):
        seen, worn, readings = person.first, person.later, None
        noise, half_s = np.random.default_rng([seed, number]), seen.time_s[-1]
        if seen.reading is not None:
            seen = keep_labels(seen, observation_numbers(seen) == 0) if protocol == "one" else seen
        elif protocol in ("one", "five", "recalibrated"):
            count = 1 if protocol == "one" else 5
            seen = _cuffed(seen, (np.arange(count) + 0.5) / count * half_s, noise)
        if protocol == "recalibrated":
            readings = _recalibrations(person.whole, half_s, noise)
        prior = priors(folder)[number % FOLDS] if with_prior else None
        if protocol == "stranger":
            other = everybody[(number + 1) % len(everybody)]
            try:
                worn = source_of(other.path).read(person.model).beats
            except augpitn.AugpitnError:  # Refused, as the signal of another sensor.
                worn = other.later[:0]
            worn, person = keep_labels(worn, worn.time_s >= other.first.time_s[-1]), other
        yield Case(seen, worn, prior, readings, person.possible)


def varied_case(folder: str, number: int, seed: int) -> Case:
    """One of many cases of a person: cut anywhere near the middle, with a few readings."""
    noise, beats = np.random.default_rng([seed, number]), people(folder)[number].whole
    cut = round(noise.uniform(0.35, 0.6) * len(beats))
    cut_s, prior = beats.time_s[cut], priors(folder)[number % FOLDS]
    if beats.reading is not None:
        cut = np.searchsorted(beats.trial, beats.trial[cut])
        return Case(beats[:cut], keep_labels(beats, np.arange(len(beats)) >= cut), prior)
    count = noise.integers(3, 8)
    seen = _cuffed(beats[:cut], (np.arange(count) + noise.uniform(0.2, 0.8)) / count * cut_s, noise)
    return Case(
        seen, keep_labels(beats, beats.time_s >= cut_s), prior, _recalibrations(beats, cut_s, noise)
    )


def _recalibrations(beats: Beats, start_s: float, noise: np.random.Generator) -> CuffReadings:
    times_s = np.arange(start_s, beats.time_s[-1], RECALIBRATE_EVERY_S)
    return CuffReadings(times_s, _cuff(beats, times_s - CUFF_S / 2, noise))


def _cuff(beats: Beats, times_s: Floats, noise: np.random.Generator) -> Floats:
    """Made-up readings: the mean of the 24 nearest labelled beats, with a cuff's error."""
    labels = np.column_stack([beats.pressure_mmhg[name] for name in TARGETS])
    known = np.isfinite(labels).all(axis=1)
    nearest = np.argsort(np.abs(beats.time_s[known] - times_s[:, None]), axis=1)[:, :24]
    errors = noise.normal(0, CUFF_ERROR_MMHG, (len(times_s), len(TARGETS)))
    return (labels[known][nearest].mean(axis=1) + errors).round()


def _cuffed(beats: Beats, times_s: Floats, noise: np.random.Generator) -> Beats:
    """The beats, labelled only by made-up readings at these times."""
    nearest = np.abs(beats.time_s[:, None] - times_s).argmin(axis=1)
    reached = np.abs(beats.time_s - times_s[nearest]) <= CUFF_S / 2
    labels = np.where(reached, _cuff(beats, times_s, noise)[nearest].T, np.nan)
    pressures = dict(zip(TARGETS, labels, strict=True))
    return replace(beats, pressure_mmhg=pressures, reading=np.where(reached, nearest, -1))
