"""From a recording to a stored run."""

import platform
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

from augpitn.core.progress import Progress
from augpitn.core.recipe import Recipe
from augpitn.recordings import Recording
from augpitn.runs.store import Excerpt, Origin, StoredRun, require_writable, save_run
from augpitn.source import Source

_EXCERPT_BEATS, _EXCERPT_S = 30, 30
_PACKAGES = ("augpitn", "numpy", "scipy", "torch")


def train_run(source: Source, out: Path, recipe: Recipe, progress: Progress) -> StoredRun:
    require_writable(out)
    recording = source.read()
    recording.require_pulse()
    # Importing torch takes seconds, which bad input should not have to wait for.
    from augpitn.train import train

    trained = train(recording.beats, recipe, progress)
    trained = replace(trained, model=replace(trained.model, sensor=recording.sensor))
    origin = Origin(
        files=source.digests(),
        beats=len(recording.beats),
        flagged_beats=int(np.count_nonzero(~recording.beats.usable)),
        notes=recording.notes,
        versions={"python": platform.python_version()}
        | {name: version(name) for name in _PACKAGES},
    )
    return save_run(StoredRun(out, trained, origin, _excerpt(recording)))


def _excerpt(recording: Recording) -> Excerpt:
    beats = recording.beats
    first = int(beats.usable.argmax())
    kept = beats[first : first + _EXCERPT_BEATS]
    samples = np.empty(0, np.int32)
    if recording.sensor:
        longest = max(recording.segments, key=len)
        samples = longest[: round(_EXCERPT_S * recording.sensor.rate_hz)].astype(np.int32)
    return Excerpt(kept.values, kept.flags, samples)
