"""From a recording to a stored run."""

import platform
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

from augpitn.core.beats import Beats
from augpitn.core.errors import InputError
from augpitn.core.model import Model
from augpitn.core.prior import Prior
from augpitn.core.progress import Progress
from augpitn.core.recipe import Recipe
from augpitn.frontend.estimator_fit import term_centre
from augpitn.recordings import Recording
from augpitn.runs.store import Calibration, Excerpt, Origin, StoredRun, require_writable, save_run
from augpitn.scoring.observations import independent_readings
from augpitn.source import Source
from augpitn.train.label_selection import trainable

_EXCERPT_BEATS, _EXCERPT_S = 30, 30
_PACKAGES = ("augpitn", "numpy", "scipy", "torch")
_WHOLE_RECORDING = (
    " Both models share a beat detector that was designed from the whole recording's signal, and "
    "the reference was aligned with the pulse over the whole recording too."
)


def train_run(
    source: Source, out: Path, recipe: Recipe, progress: Progress, prior: Prior | None = None
) -> StoredRun:
    if prior and recipe.model != "default":
        raise InputError(f"{recipe.model} takes no prior: drop --prior, or --model")
    require_writable(out)
    recording = source.read()
    recording.require_pulse()
    beats = trainable(recording.beats, recipe.targets, prior)
    # Importing torch takes seconds, which bad input should not have to wait for.
    from augpitn.train.procedure import train

    trained = train(beats, recipe, progress, prior)
    held_out = trained.held_out
    if recording.sensor and len(held_out.reference_mmhg):
        held_out = replace(held_out, method=held_out.method + _WHOLE_RECORDING)
    model = replace(trained.model, sensor=recording.sensor)
    origin = Origin(
        files=source.digests(),
        beats=len(beats),
        flagged_beats=int(np.count_nonzero(~beats.usable)),
        notes=(*recording.notes, *(_prior_notes(prior, model, recipe, recording) if prior else ())),
        versions={"python": platform.python_version()}
        | {name: version(name) for name in _PACKAGES},
        summary=recording.summary,
        calibration={name: _calibration(beats, name) for name in model.names},
        prior_sha256=prior.digest if prior else None,
    )
    trained = replace(trained, model=model, held_out=held_out)
    return save_run(StoredRun(out, trained, origin, _excerpt(recording)))


def _calibration(beats: Beats, target: str) -> Calibration:
    mmhg = independent_readings(beats, target)[1]
    return Calibration(readings=len(mmhg), range_mmhg=(mmhg.min(), mmhg.max()))


def _prior_notes(prior: Prior, model: Model, recipe: Recipe, recording: Recording) -> list[str]:
    lacking = [] if recipe.targets else set(recording.beats.pressure_mmhg) - set(prior.targets)
    notes = [f"the prior has no {name}, so the model gives none" for name in sorted(lacking)]
    if not prior.resembles(term_centre(model.tuning)):
        notes.append(
            "this pulse is shaped unlike those of the prior's people, so intervals are widened: "
            "check that both are from one kind of sensor and site"
        )
    return notes


def _excerpt(recording: Recording) -> Excerpt:
    beats = recording.beats
    first = int(beats.usable.argmax())
    kept = beats[first : first + _EXCERPT_BEATS]
    samples = np.empty(0, np.int32)
    if recording.sensor:
        longest = max(recording.segments, key=len)
        samples = longest[: round(_EXCERPT_S * recording.sensor.rate_hz)].astype(np.int32)
    return Excerpt(kept.values, kept.flags, samples)
