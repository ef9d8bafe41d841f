"""What a model must beat to be worth its weights. Each counts a cuff reading once."""

import numpy as np

from augpitn.core.arrays import Floats
from augpitn.core.beats import Beats
from augpitn.scoring.observations import observation_numbers, per_observation
from augpitn.train.label_selection import label_matrix

RIDGE_PENALTY = 1.0


def mean_baseline(seen: Beats, unseen: Beats) -> Floats:
    """Holding the calibration: the mean of the labels, for every beat."""
    labels = per_observation(observation_numbers(seen), label_matrix(seen))
    return np.tile(np.nanmean(labels, axis=0), (len(unseen), 1))


def ridge_baseline(seen: Beats, unseen: Beats) -> Floats:
    """Ridge regression on the three standardised features."""
    scale = seen.features[seen.usable].std(axis=0)
    scale[scale == 0] = 1
    numbers = observation_numbers(seen)
    features = per_observation(numbers, seen.features)
    predicted = []
    for column in per_observation(numbers, label_matrix(seen)).T:
        known = np.isfinite(column)
        centre, mean = features[known].mean(axis=0), column[known].mean()
        x = (features[known] - centre) / scale
        gram = x.T @ x + RIDGE_PENALTY * np.eye(len(scale))
        weights = np.linalg.solve(gram, x.T @ (column[known] - mean))
        predicted.append((unseen.features - centre) / scale @ weights + mean)
    return np.stack(predicted, axis=1)
