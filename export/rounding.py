"""Weights as int8, chosen for the error at the layer's output rather than in each weight."""

import numpy as np

from augpitn.core.arrays import Floats, Ints

_LIMIT = 127
_CLIP_RATIOS = np.array([1.0, 0.95, 0.9, 0.8])
_DAMPING = 0.003


def round_weights(
    weights: Floats, patches: Floats, least_scale: Floats, per_channel: bool = True
) -> tuple[Ints, Floats]:
    """Channels × elements of integers, and a scale for each channel or one for all.

    Each channel's range is searched: a few clip ratios are tried, and the one that does best on
    the patches wins. The patches' mean is left out, as bias correction takes care of it.
    """
    covariance = np.atleast_2d(np.cov(patches, rowvar=False, bias=True))
    covariance += np.eye(len(covariance)) * (_DAMPING * covariance.diagonal().mean() + 1e-12)
    peaks = np.abs(weights).max(axis=1)
    if not per_channel:
        peaks, least_scale = np.full_like(peaks, peaks.max()), least_scale.max()
    scales = np.maximum(_CLIP_RATIOS[:, None] * peaks / _LIMIT, least_scale).astype(np.float32)
    stacked = np.tile(weights, (len(_CLIP_RATIOS), 1))
    integers = _round_with_feedback(stacked / scales.reshape(-1, 1), covariance)
    error = integers * scales.reshape(-1, 1) - stacked
    errors = ((error @ covariance) * error).sum(axis=1).reshape(scales.shape)
    best = errors.argmin(axis=0) if per_channel else errors.sum(axis=1).argmin()
    channels = np.arange(len(weights))
    chosen = integers.reshape(*scales.shape, -1)[best, channels].astype(np.int8)
    return chosen, scales[best, channels if per_channel else channels[:1]]


def _round_with_feedback(weights: Floats, covariance: Floats) -> Floats:
    """Round one input's weights at a time, and let the inputs still to come make up the error.

    This is the rule of GPTQ (Frantar et al., 2022). The inputs that vary most go first.
    """
    order = np.argsort(-covariance.diagonal(), kind="stable")
    feedback = np.linalg.cholesky(np.linalg.inv(covariance[np.ix_(order, order)])).T
    pending = weights[:, order].astype(np.float64)
    for i in range(len(order)):
        rounded = np.clip(np.round(pending[:, i]), -_LIMIT, _LIMIT)
        pending[:, i + 1 :] -= np.outer(
            pending[:, i] - rounded, feedback[i, i + 1 :] / feedback[i, i]
        )
        pending[:, i] = rounded
    return pending[:, np.argsort(order)]
