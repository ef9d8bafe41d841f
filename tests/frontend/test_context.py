"""The inputs of the paper's models. The stored format-1 run covers slopes and averages."""

from dataclasses import replace

import numpy as np
import pytest

from augpitn.core.beats import Beats
from augpitn.core.errors import InputError
from augpitn.core.flags import Flag
from augpitn.frontend import context
from augpitn.frontend.estimator import assess

INT32 = np.iinfo(np.int32)


def table(values, resolution=None):
    zeros = np.zeros(len(values), int)
    return Beats(zeros, np.asarray(values, float), {}, zeros, resolution=resolution)


@pytest.fixture
def beats():
    """Beats of 14 samples and three cycles, in a window of 16."""
    pulse = 10 * np.sin(np.arange(14) / 14 * 6 * np.pi + 1)
    values = np.r_[20, 30, 70, pulse] + np.random.default_rng(0).normal(size=(300, 17))
    return table(np.pad(values, ((0, 0), (0, 2))))


def inputs(beats, config):
    """Beats × columns × channels, where 1 is full scale."""
    return assess(beats, config, {})[0].reshape(len(beats), -1, config.timescales) / 32768


@pytest.mark.parametrize("unit", [1e-6, 1e3])
def test_inputs_are_standard_scores_in_any_unit(beats, unit):
    values = beats.values[:, :17].copy()
    spread = values.std(axis=0)
    spread[3:] = np.maximum(spread[3:], np.median(spread[3:]))
    expected = ((values - values.mean(axis=0)) / spread / context.REACH_SD).clip(-1, 1)

    scaled = table(beats.values * unit)
    config = context.fit(scaled)
    assert config.fold == (3, 5)
    assert inputs(scaled, config)[..., 0] == pytest.approx(np.c_[expected, [0] * 300], abs=1e-3)


@pytest.mark.parametrize("columns", [slice(0, 3), slice(3, None)])
@pytest.mark.parametrize("factor", [1e-3, -1, 3, 1e300])
def test_beats_in_other_units_are_unfamiliar(beats, columns, factor):
    values = beats.values.copy()
    values[:, columns] *= factor
    flags = assess(table(values), context.fit(beats), {})[1]["flags"]
    assert (flags & Flag.UNFAMILIAR).all()


def test_counts_keep_the_detectors_resolution_and_saturate(beats):
    config = context.fit(replace(beats, resolution=np.full(19, 0.5)))
    counts = context.to_counts(table([[1.5, 1e30, -1e30, -2]]), config)
    assert counts.tolist() == [[3, INT32.max, INT32.min, -4] + [0] * 15]


def test_a_longer_window_is_accepted_only_if_the_surplus_is_padding(beats):
    config = context.fit(beats)
    padded, longer = (table(np.c_[beats.values, [extra] * 300]) for extra in (0, 1))
    assert np.array_equal(context.to_counts(padded, config), context.to_counts(beats, config))
    with pytest.raises(InputError, match="17 samples, but the model was trained on 16"):
        context.to_counts(longer, config)
