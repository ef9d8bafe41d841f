"""The estimator around a network whose answer is known: it reads pressure off the pulse's size."""

import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from augpitn.core.context_config import INPUT_ONE, SCALARS, TERMS
from augpitn.core.cuff import CuffReadings
from augpitn.core.errors import InputError
from augpitn.core.flags import Flag
from augpitn.core.model import Model, Output
from augpitn.core.student import untrained_student
from augpitn.frontend import context, estimator
from augpitn.frontend.estimator import assess, describe, estimate
from augpitn.frontend.estimator_fit import averaged_terms, fit_tuning, term_reach
from augpitn.frontend.estimator_layout import CALIBRATION, Cuff, Term
from augpitn.toolchain.c_source import read_sources

from programs import sanitized
from wearers import SAMPLES, wearer, with_gain

SIZE_PER_MMHG = -0.02
WIDTHS = {"base_width": [80, 40, 40], "novel_width": [80, 40, 40], "change_share": 128}


@pytest.fixture(scope="module")
def beats():
    beats = wearer(count=900, size_per_mmhg=SIZE_PER_MMHG, swing=8)
    sbp, dbp = beats.pressure_mmhg.values()
    return replace(beats, pressure_mmhg={"sbp": sbp, "dbp": dbp, "map": (sbp + 2 * dbp) / 3})


@pytest.fixture(scope="module")
def model(beats):
    form = context.term_context(beats)
    targets = tuple(
        Output(name=name, offset_mmhg=column.mean(), scale_mmhg=1)
        for name, column in beats.pressure_mmhg.items()
    )
    return Model(targets, form, untrained_student(), tuning={**fit_tuning(beats, form), **WIDTHS})


def run(beats, model, *readings):
    """Each reading is a time, then systolic, diastolic and mean pressure."""

    def network(inputs):
        octaves = inputs[:, 4 * Term.HEIGHT] / INPUT_ONE * term_reach(model.tuning)[Term.HEIGHT]
        change = np.outer(octaves * np.log(2) / SIZE_PER_MMHG, [1, 1 / 2, 2 / 3])
        return np.rint(model.to_mmhg(change) * 1000), np.zeros(len(inputs), bool)

    table = np.array(readings, float).reshape(-1, 4)
    return estimate(beats, model, network, CuffReadings(table[:, 0], table[:, 1:]))


def true_reading(beats, beat, more=0):
    sbp, dbp = (beats.pressure_mmhg[name][beat - 12 : beat].mean() for name in ("sbp", "dbp"))
    return beats.time_s[beat] - 0.1, sbp + more, dbp + more / 2, np.nan


def error(estimates, beats):
    return estimates.mmhg()[:, 0] - beats.pressure_mmhg["sbp"]


def test_terms_are_logarithms_and_slopes_of_the_beat_divided_by_its_height(beats, model):
    terms, waveform = describe(beats, model.context, model.tuning), beats.waveform[:, :SAMPLES]
    height = np.ptp(waveform, axis=1)
    logs = terms[:, :SCALARS] - np.log2(np.c_[beats.features, height])
    assert np.ptp(logs, axis=0).max() < 0.003
    levels = (waveform - waveform[:, :1]) / height[:, None]
    by_time = waveform[:, :16] / height[:, None]
    assert terms[:, SCALARS:20].cumsum(axis=1) == pytest.approx(by_time, abs=1e-3)
    length = np.minimum(60 * 31.25 / beats.features[:, 2], SAMPLES)
    for beat in (0, 50):
        wanted = np.interp(np.arange(1, 17) / 17 * length[beat], range(SAMPLES), levels[beat])
        assert terms[beat, 20:].cumsum() == pytest.approx(wanted, abs=0.02)


def test_a_change_of_gain_moves_only_the_two_terms_of_size(beats, model):
    same, louder = (describe(b, model.context, model.tuning) for b in (beats, with_gain(beats, 3)))
    moved = np.isin(np.arange(TERMS), [Term.AMPLITUDE, Term.HEIGHT]) * np.log2(3)
    assert np.abs(louder - same - moved).max() < 0.003


def test_a_feature_that_is_not_positive_still_varies_in_its_term(beats):
    scores = replace(beats, values=beats.values - np.r_[beats.features.mean(axis=0), [0] * 32])
    form = context.term_context(scores)
    terms = describe(scores, form, fit_tuning(scores, form))
    assert np.corrcoef(terms[:, 0], scores.features[:, 0])[0, 1] > 0.99


def test_averages_start_as_a_mean_and_then_forget_at_their_own_rates(beats, model):
    got = averaged_terms(beats[:200], model.context, model.tuning)
    average = np.zeros_like(got[0, :, 1:])
    for count, beat in enumerate(got, 1):
        average += (beat[:, :1] - average) / 2.0 ** np.minimum((1, 3, 5), int(np.log2(count)))
        assert np.abs(beat[:, 1:] - average).max() < 2e-4


def test_a_trial_knows_nothing_of_earlier_trials_or_later_beats(beats, model):
    whole = assess(replace(beats, trial=np.arange(900) // 100), model.context, model.tuning)[0]
    assert np.array_equal(whole[100:150], assess(beats[100:150], model.context, model.tuning)[0])


def test_a_poor_beat_has_no_pressure_and_leaves_the_others_as_they_were(beats, model):
    poor = np.arange(900) % 7 == 0
    found = run(replace(beats, flags=poor * int(Flag.MOTION)), model)
    assert (found.flags[poor] == Flag.MOTION).all()
    assert not any(found.records[poor][member].any() for member in ("pressure", "low", "high"))
    assert np.array_equal(found.mmhg()[~poor], run(beats[~poor], model).mmhg())


def test_a_reading_sets_the_offset_of_later_beats_only_and_outlives_a_gap(beats, model):
    beats = replace(beats, trial=np.arange(900) // 600)
    plain = run(beats, model)
    found = run(beats, model, true_reading(beats, 300), true_reading(beats, 301, more=20))
    assert np.array_equal(found.records[:300], plain.records[:300])
    # The two readings come together, so they are averaged.
    assert (found.mmhg() - plain.mmhg())[301:] == pytest.approx(
        np.tile([10, 5, 20 / 3], (599, 1)), abs=2.5
    )


def test_the_interval_narrows_at_a_reading_and_widens_again(beats, model):
    found = run(beats, model, true_reading(beats, 100))
    width = (found.mmhg("high") - found.mmhg("low"))[:, 0]
    before, just_after, late = (width[at : at + 90].mean() for at in (10, 100, 800))
    assert just_after < 0.75 * min(before, late)
    assert (found.mmhg("low") < found.mmhg()).all() and (found.mmhg() < found.mmhg("high")).all()


@pytest.mark.parametrize("gain", [0.5, 0.7, 1.3])
def test_a_reading_corrects_the_gain_of_a_sensor_that_was_put_on_again(beats, model, gain):
    found = run(with_gain(beats, gain), model, true_reading(beats, 100))
    assert np.abs(error(found, beats)[:100]).min() > 10
    assert np.abs(error(found, beats)[100:]).mean() < 2
    own = run(beats, model).inputs[100:, 4 * Term.HEIGHT]
    assert np.abs(found.inputs[100:, 4 * Term.HEIGHT] - own).max() < 0.04 * INPUT_ONE


@pytest.mark.parametrize("gain", [0.7, 1.3])
def test_a_step_in_size_is_flagged_through_a_gap_until_the_next_reading(beats, model, gain):
    worn = replace(with_gain(beats, gain, start=200), trial=np.arange(900) // 400)
    found = run(worn, model, true_reading(beats, 600))
    assert np.flatnonzero(found.flags & Flag.STEPPED).tolist() == list(range(211, 600))
    assert np.abs(error(found, beats)[600:]).mean() < 2


def test_a_change_of_size_that_takes_time_is_no_step(beats, model):
    for beat in range(200, 230):
        beats = with_gain(beats, 0.985, start=beat)
    assert not (run(beats, model).flags & Flag.STEPPED).any()


@pytest.mark.parametrize(
    ("reading", "fate"),
    [
        ((-5, 120, 80, np.nan), Cuff.NO_BEATS),
        ((900, 120, 80, np.nan), Cuff.NO_BEATS),
        ((50, 80, 120, np.nan), Cuff.IMPLAUSIBLE),
        ((50, 120, 80, 130), Cuff.IMPLAUSIBLE),
        ((50, 999, 80, np.nan), Cuff.IMPLAUSIBLE),
        ((50, np.nan, np.nan, np.nan), Cuff.OTHER_PRESSURE),
    ],
)
def test_a_reading_that_is_refused_changes_nothing(beats, model, reading, fate):
    found = run(beats, model, reading)
    assert found.cuffs == (fate,)
    assert np.array_equal(found.records, run(beats, model).records)


def test_readings_need_beats_that_have_times(beats, model):
    with pytest.raises(InputError, match="no time"):
        run(replace(beats, time_s=None), model, (50, 120, 80, np.nan))


def test_another_wearer_is_unfamiliar_and_gets_a_wider_interval(beats, model):
    own, other = (
        run(with_gain(each, beats.features[:, 0].mean() / each.features[:, 0].mean()), model)
        for each in (wearer(1, swing=8), wearer(1, swing=8, hump=0.7))
    )
    assert not own.flags[1:].any()
    assert (other.flags == Flag.UNFAMILIAR).all()
    widths = [np.mean(each.mmhg("high") - each.mmhg("low")) for each in (own, other)]
    assert widths[1] > 1.5 * widths[0]


def test_a_pulse_may_drift_to_where_it_would_not_be_recognised_after_a_gap(beats, model):
    share = np.linspace(0, 1, 900).clip(max=0.5)[:, None] * 0.7
    other = wearer(count=900, size_per_mmhg=SIZE_PER_MMHG, swing=8, hump=0.7)
    drifted = replace(beats, values=(1 - share) * beats.values + share * other.values)
    assert not run(drifted, model).flags.any()
    assert run(replace(drifted, trial=np.arange(900) // 700), model).flags[700:].all()


def test_no_config_state_or_beat_causes_undefined_behaviour(beats, model):
    rng, limits, cases = np.random.default_rng(0), np.iinfo(np.int32), []

    def spoiled(words, share):
        edges = rng.choice([limits.min, -1, 0, 1, 0x7FFF7FFF, limits.max], len(words))
        wild = np.where(
            rng.random(len(words)) < 0.5, edges, rng.integers(-(2**31), 2**31, len(words))
        )
        return np.where(rng.random(len(words)) < share, wild, words).astype(np.int32)

    for form in [model.context, context.fit(beats)] * 300:
        config, state = estimator.config_words(form, model.tuning), estimator.state_words(form)
        counts = context.to_counts(beats[:40], form)
        rows = np.c_[counts, np.tile([120_000, 80_000, 0] * 2, (40, 1))].ravel()
        memory = np.zeros(state + CALIBRATION.dtype.itemsize // 4)
        cases.append(np.int32([len(config), counts.shape[1], form.input_size, state]))
        cases += [spoiled(part, rng.choice([0, 0.02, 0.3])) for part in (config, memory, rows)]
    sources = estimator.device_sources() | read_sources(Path(__file__).parent, "estimator_fuzz.c")
    ran = subprocess.run(
        [sanitized(sources)], input=np.hstack(cases).tobytes(), capture_output=True
    )
    assert (ran.returncode, ran.stderr) == (0, b"")
    assert 300 < int(ran.stdout) < 600
