import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from augpitn.core.beats import Beats
from augpitn.core.errors import InputError
from augpitn.core.flags import Flag
from augpitn.frontend import context
from augpitn.recordings import read_recording
from augpitn.toolchain.c_source import flags_header, read_sources
from augpitn.toolchain.driver import compile_c, zig

SHIFTS = (1, 3, 5)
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
    return context.model_inputs(beats, config)[0].reshape(len(beats), -1, config.timescales) / 32768


@pytest.mark.parametrize("slopes", [False, True])
@pytest.mark.parametrize("unit", [1e-6, 1e3])
def test_inputs_are_standard_scores_in_any_unit(beats, unit, slopes):
    values = beats.values[:, :17].copy()
    if slopes:
        values[:, 4:] = np.diff(values[:, 3:])
    spread = values.std(axis=0)
    spread[3:] = np.maximum(spread[3:], np.median(spread[3:]))
    expected = ((values - values.mean(axis=0)) / spread / context.REACH_SD).clip(-1, 1)

    scaled = table(beats.values * unit)
    config = context.fit(scaled, slopes=slopes)
    assert config.fold == (3, 5)
    assert inputs(scaled, config)[..., 0] == pytest.approx(np.c_[expected, [0] * 300], abs=1e-3)


def test_averages_start_as_a_mean_and_then_forget_at_their_own_rates(beats):
    got = inputs(beats, context.fit(beats, SHIFTS))
    average = np.zeros_like(got[0, :, 1:])
    for count, beat in enumerate(got, 1):
        average += (beat[:, :1] - average) / 2.0 ** np.minimum(SHIFTS, int(np.log2(count)))
        assert np.abs(beat[:, 1:] - average).max() < 1e-4


def test_a_trial_knows_nothing_of_earlier_trials_or_later_beats(beats):
    config = context.fit(beats, SHIFTS)
    whole = inputs(replace(beats, trial=np.arange(300) // 100), config)
    assert np.array_equal(whole[100:150], inputs(beats[100:150], config))


def test_a_poor_beat_keeps_its_flag_and_stays_out_of_the_averages(beats):
    config, poor = context.fit(beats, SHIFTS), np.arange(300) % 7 == 0
    flagged = replace(beats, flags=poor * int(Flag.MOTION))
    assert np.array_equal(inputs(flagged, config)[~poor], inputs(beats[~poor], config))
    assert np.array_equal(context.model_inputs(flagged, config)[1], flagged.flags)


@pytest.mark.parametrize("columns", [slice(0, 3), slice(3, None)])
@pytest.mark.parametrize("factor", [1e-3, -1, 3, 1e300])
def test_beats_in_other_units_are_unfamiliar(beats, columns, factor):
    values = beats.values.copy()
    values[:, columns] *= factor
    flags = context.model_inputs(table(values), context.fit(beats, SHIFTS, slopes=True))[1]
    assert (flags == Flag.UNFAMILIAR).all()


@pytest.mark.parametrize("name", ["pitn_demo", "sel_demo"])
def test_a_new_trial_is_seldom_unfamiliar_and_a_faint_one_always(data, name):
    beats = read_recording([data / f"beats/{name}.csv"]).beats
    flags = []
    for trial in np.unique(beats.trial):
        config = context.fit(beats[beats.trial != trial], SHIFTS, slopes=True, whole=0.9)
        flags.extend(context.model_inputs(beats[beats.trial == trial], config)[1])
    assert np.count_nonzero(flags) < 0.04 * len(beats)
    faint = table(np.c_[beats.features, beats.waveform / 1000])
    assert context.model_inputs(faint, config)[1].all()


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


@pytest.mark.parametrize("size", [1e-3, 1e4, 6e8])
def test_no_int32_value_causes_undefined_behaviour(size):
    rng = np.random.default_rng(0)
    trained = (size * rng.normal(size=(50, 12))).clip(INT32.min, INT32.max)
    config = context.fit(table(trained, np.ones(12)), SHIFTS, slopes=True)
    rails = np.repeat([[INT32.max] * 12, [INT32.min] * 12], 400, axis=0)
    edges = rng.choice([INT32.min, -1, 0, 1, INT32.max], (500, 12))
    counts = np.r_[rails, edges, rng.integers(INT32.min, INT32.max, (500, 12))].astype(np.int32)

    sources = read_sources(Path(context.__file__).parent / "c", "augpitn_context.[ch]")
    sources |= read_sources(Path(__file__).parent, "context_fuzz.c") | flags_header()
    flags = (
        *("-fsanitize=undefined", "-fsanitize-trap=undefined", "-DCOLUMNS=12"),
        f"-DWORDS={','.join(map(str, config.words))}",
        f"-DSTATE_WORDS={config.state_words}",
        f"-DINPUTS={config.input_size}",
    )
    program = compile_c(zig(), sources, flags, "context_fuzz")
    result = subprocess.run([program], input=counts.tobytes(), capture_output=True, check=True)
    assert result.stdout == context.model_inputs(table(counts), config)[0].tobytes()
