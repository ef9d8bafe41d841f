"""Fits the estimator's constants to a wearer's beats."""

from math import ceil, log2

import numpy as np

from augpitn.core.arrays import Floats
from augpitn.core.beats import FEATURE_COUNT, Beats
from augpitn.core.context_config import INPUT_ONE, POINTS, SCALARS, TERMS, ContextConfig
from augpitn.core.model import Tuning
from augpitn.core.targets import TARGETS
from augpitn.frontend import estimator_layout as layout
from augpitn.frontend.context import REACH_SD, beat_lengths, to_counts
from augpitn.frontend.detector import WAVEFORM_RATE_HZ
from augpitn.frontend.estimator import assess, describe
from augpitn.frontend.estimator_layout import Term

UNITS = np.r_[0.43, 0.22, 0.1, 0.43, [0.08] * 2 * POINTS]
"""A typical change in each feature's term, and in a level of the waveform."""
USUAL_SPREAD = np.r_[UNITS[:SCALARS], [0.022] * POINTS, [0.035] * POINTS]
"""Each term's SD over an hour in which pressure changes, for a wearer who has no prior."""
# The novelty test takes no term to be steadier than this.
_FLOOR = np.r_[USUAL_SPREAD[:SCALARS], [0.0032] * 2 * POINTS]
# Nine training beats in ten are within this share of the familiar distance.
_OWN_SHARE = 0.75
# A step must be this much clearer than any in training, within these multiples of the scatter.
_STEP_MARGIN, _CLARITIES = 1.2, (3.5, 12.0)
# A reading changes the gain only if the pulse's size is off by more than this, in octaves.
_LEAST_SIZE_SCATTER = 0.1
# How the pulse's size follows pressure is shrunk towards zero unless the labels vary by more.
_SIZE_SLOPE_MMHG = 5.0
_SCALE_OF_ONE = (INPUT_ONE << layout.SCALE_BITS) / (1 << layout.TERM_BITS)
_LONGEST_BEAT_S = 2.1
_MOST_DIRECTION_BEATS = 20_000


def fit_terms(beats: Beats, context: ContextConfig) -> Tuning:
    """What it takes to turn these beats into terms."""
    counts = to_counts(beats[beats.usable], context).astype(float)
    features, waveform = np.hsplit(counts, [FEATURE_COUNT])
    lowest = features.min(axis=0)
    lift = np.where(lowest > 0, 0, 2 * np.ptp(features, axis=0) - lowest + 1)

    # The third feature is a heart rate, in any unit, if it is in proportion to 1 / length.
    rate, samples = features[:, Term.HEART_RATE], beat_lengths(waveform)
    pace = np.median(samples * rate)
    in_bpm = 60 * WAVEFORM_RATE_HZ / context.resolution[Term.HEART_RATE]
    if beats.resolution is not None or abs(pace / in_bpm - 1) < 0.1:
        pace = in_bpm
    elif lowest[Term.HEART_RATE] <= 0 or np.median(np.abs(pace / rate - samples)) > 1:
        pace = np.inf
    shift = max(ceil(log2(pace * layout.PER_SAMPLE)) - 30, 0) if np.isfinite(pace) else 31
    # A table of longer beats than any heart's at the detector's rate was sampled faster.
    seconds = np.median(samples) / WAVEFORM_RATE_HZ
    stride = layout.PER_SAMPLE * (seconds if seconds > _LONGEST_BEAT_S else 1)
    return {
        "lift": lift,
        "pace": pace * layout.PER_SAMPLE / 2**shift,
        "pace_shift": shift,
        "stride": stride,
    }


def fit_tuning(beats: Beats, context: ContextConfig, spread: Floats = USUAL_SPREAD) -> Tuning:
    """All but the interval. `spread` is how far each term may be expected to drift later on."""
    tuning = dict(fit_terms(beats, context))
    terms = describe(beats, context, tuning)
    centre = terms[beats.usable].mean(axis=0)
    reach = REACH_SD * np.hypot(terms[beats.usable].std(axis=0), spread)
    tuning |= {
        "centre": centre * 2**layout.TERM_BITS,
        "scale": _SCALE_OF_ONE / reach,
    }
    rounded = _rounded({**tuning, **_size_constants(beats, terms[:, Term.HEIGHT])})
    return _rounded({**rounded, **_novelty_constants(beats, context, rounded)})


def term_reach(tuning: Tuning) -> Floats:
    """What an input of 1.0 is worth in each term."""
    return _SCALE_OF_ONE / np.asarray(tuning["scale"], np.float64)


def term_centre(tuning: Tuning) -> Floats:
    return np.asarray(tuning["centre"], np.float64) / (1 << layout.TERM_BITS)


def averaged_terms(beats: Beats, context: ContextConfig, tuning: Tuning) -> Floats:
    """Beats × terms × timescales, less their centres, whatever the model's own inputs are."""
    plain = ContextConfig(window=context.window, resolution=context.resolution)
    inputs = assess(beats, plain, tuning)[0].reshape(len(beats), TERMS, -1)
    return np.asarray(inputs * (term_reach(tuning)[:, None] / INPUT_ONE).astype(np.float32))


def by_target(values: dict[str, float]) -> Floats:
    return np.array([values.get(name, 0.0) for name in TARGETS])


def _novelty_constants(beats: Beats, context: ContextConfig, tuning: Tuning) -> Tuning:
    middle = averaged_terms(beats, context, tuning)[beats.usable, :, 2]
    covariance = np.cov(middle[:: len(middle) // _MOST_DIRECTION_BEATS + 1], rowvar=False)

    def constants(floor: Floats) -> Tuning:
        variances, vectors = np.linalg.eigh(covariance / floor / floor[:, None])
        variances, vectors = (
            variances[-layout.DIRECTIONS :].clip(0),
            vectors[:, -layout.DIRECTIONS :],
        )
        directions = vectors * np.sqrt(variances / (variances + 1)) * 2**layout.TERM_BITS
        rarity = layout.PER_SCORE * 2**layout.RARITY_BITS * term_reach(tuning) / INPUT_ONE / floor
        return {"rarity": rarity, "directions": directions.T}

    found = assess(beats, context, {**tuning, **constants(_FLOOR)})[1][beats.usable]
    # A noisy pulse fills more directions than are kept, so its floor is raised.
    own = np.quantile(found["distance"], 0.9) / layout.PER_SCORE
    clearest = np.clip(
        _STEP_MARGIN * found["step_clarity"].max(), *np.multiply(_CLARITIES, layout.PER_SCORE)
    )
    return {
        **constants(_FLOOR * max(own / _OWN_SHARE / layout.FAMILIAR, 1)),
        "clearest_step": clearest,
    }


def _size_constants(beats: Beats, height: Floats) -> Tuning:
    """The mean of each pressure, and a straight line from it to the pulse's height."""
    usual, slopes, scatters = {}, {}, []
    for name, column in beats.pressure_mmhg.items():
        known = beats.usable & np.isfinite(column)
        usual[name] = float(column[known].mean())
        change, size = column[known] - usual[name], height[known] - height[beats.usable].mean()
        slopes[name] = np.mean(change * size) / (change.var() + _SIZE_SLOPE_MMHG**2)
        scatters.append(np.std(size - slopes[name] * change))
    per_coarse = layout.coarse_term(1) * layout.PER_SHARE / layout.COARSE_PER_MMHG
    return {
        "usual": by_target(usual) * layout.COARSE_PER_MMHG,
        "size_per_pressure": by_target(slopes) * per_coarse,
        "size_scatter": layout.coarse_term(max(min(scatters, default=0), _LEAST_SIZE_SCATTER)),
    }


def _rounded(tuning: Tuning) -> Tuning:
    record = layout.CONFIG.record(tuning)
    return {name: record[name].copy() for name in tuning}
