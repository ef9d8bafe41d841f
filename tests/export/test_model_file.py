"""`model.bin` and the saved calibration, as the device's own C takes or refuses them."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import augpitn
from augpitn.export.folder import open_export
from augpitn.export.library import empty_library
from augpitn.export.model_file import VERSION, Field, ModelFile, Status
from augpitn.firmware_bridge.protocol import words
from augpitn.frontend.context import to_counts
from augpitn.frontend.estimator_layout import Cuff

from host_model import Call, HostModel, nobody

STORED = Path(__file__).with_name("stored_version_1")
CUFF = [140_000, 90_000, 0]
EXTREMES = [0, 1, -1, 2, 3, 30, 31, 32, 64, 65, 255, 256, 259, 260, 65_535, 2**31 - 1, -(2**31)]


def file_of(run):
    return open_export(run.stored).model_file


def changed(file, field, value):
    content = np.frombuffer(file.content, "<u4").copy()
    content[field] = value
    return ModelFile(content.tobytes()).sealed().content


def good_beats(run):
    beats = run.stored.excerpt.beats
    return [(Call.BEAT, row) for row in to_counts(beats[beats.usable], run.stored.model.context)]


def test_every_run_of_the_default_recipe_has_one_shape_and_fits_8_kb(raw_run, table_run):
    for run in (raw_run, table_run):
        assert file_of(run).shape == empty_library().shape
        assert len((run.folder / "export/model.bin").read_bytes()) <= 8000


def test_a_loaded_model_gives_what_predict_gives(raw_run, raw_file):
    recording = augpitn.Source(raw_file).read(raw_run.stored.model)
    table = raw_run.predict(raw_file, "int")[recording.beats.trial == 0]
    samples = Call.SAMPLES, recording.segments[0]
    before, status, after = nobody()(samples, (Call.LOAD, file_of(raw_run).content), samples)
    assert (before[0], status, after[0]) == (0, [Status.OK], len(table))
    columns = [f"{name}{end}" for end in ("", "_low", "_high") for name in ("sbp", "dbp", "map")]
    assert after[1:10] == list((1000 * table[columns].iloc[-1]).round())


def test_each_kind_of_bad_file_is_refused_with_its_reason_and_changes_nothing(raw_run):
    file, beat = file_of(raw_run), good_beats(raw_run)[0]
    content = file.content
    cases = [
        *((content[:length], Status.TRUNCATED) for length in (0, 7, 8, 40, len(content) - 1)),
        (b"\xff" * len(content), Status.NOT_A_MODEL),
        ((raw_run.folder / "export/model.tflite").read_bytes(), Status.NOT_A_MODEL),
        (changed(file, Field.VERSION, VERSION + 1), Status.NEWER),
        (content[:-1] + bytes([content[-1] ^ 1]), Status.CORRUPT),
        (changed(file, Field.SHAPE_LOW, 1), Status.WRONG_SHAPE),
        (changed(file, Field.NETWORK, file[Field.NETWORK] + 1), Status.UNSAFE),
        (changed(file, Field.VALUES, 300), Status.UNSAFE),
        (changed(file, file[Field.DETECTOR], 0), Status.UNSAFE),
    ]
    loads = [(Call.LOAD, bad) for bad, _ in cases]
    _, *statuses, askew, after = nobody()(
        (Call.LOAD, content), *loads, (Call.LOAD_ASKEW, b"\0" + content), beat
    )
    assert statuses == [[status] for _, status in cases]
    assert askew == [Status.MISALIGNED]
    assert after == nobody()((Call.LOAD, content + b"\xff" * 9), beat)[1] and after[0] > 0


def test_any_flipped_bit_is_noticed(raw_run):
    content = file_of(raw_run).content
    places = [*range(4 * len(Field)), *range(4 * len(Field), len(content), 41)]
    flipped = [content[:i] + bytes([content[i] ^ 1 << i % 8]) + content[i + 1 :] for i in places]
    assert [Status.OK] not in nobody()(*((Call.LOAD, bad) for bad in flipped))


def fuzzed(file, rng):
    """With a right checksum. Each section is as likely to be hit, however small it is."""
    content = np.frombuffer(file.content, "<i4").copy()
    edges = [Field.TARGETS, *(file[Field(i)] for i in range(Field.DETECTOR, Field.END + 1))]
    for _ in range(rng.choice([1, 1, 2, 6])):
        section = rng.integers(len(edges) - 1)
        start = rng.integers(edges[section], edges[section + 1])
        part = content[start : min(start + rng.choice([1, 1, 1, 4, 60]), edges[section + 1])]
        part[:] = (
            rng.choice(EXTREMES, len(part)),
            rng.integers(-(2**31), 2**31, len(part)),
            part ^ (1 << rng.integers(32)),
            part + rng.integers(-2, 3),
        )[rng.integers(4)]
    return ModelFile(content.tobytes()).sealed().content


@pytest.mark.parametrize("kind", ["default", "format 1 in int16x8"])
def test_no_model_with_a_right_checksum_causes_a_fault(raw_run, kind, tmp_path):
    run, model, rng = raw_run, nobody(), np.random.default_rng(0)
    if kind != "default":
        older = Path(__file__).parents[1] / "core/run_format_1"
        run = augpitn.Run(shutil.copytree(older, tmp_path / "run"))
        run.export("int16x8")
        model = HostModel(open_export(run.stored).library)
    file, beats = file_of(run), good_beats(run)
    use = [
        (Call.SAMPLES, words(run.stored.excerpt.samples[:1000])),
        (Call.SAMPLES, words(rng.choice(EXTREMES, 200))),
        *beats[:3],
        (Call.CALIBRATE, CUFF),
        (Call.BEAT, rng.choice(EXTREMES, 50)),
        (Call.READING,),
    ]
    answers = model(*(c for _ in range(600) for c in ((Call.LOAD, fuzzed(file, rng)), *use)))
    statuses = Counter(status for (status,) in answers[:: 1 + len(use)])
    assert set(statuses) == {Status.OK, Status.UNSAFE} and min(statuses.values()) > 100


def test_a_saved_calibration_comes_back_only_whole_and_to_its_own_model(raw_run, table_run):
    load, beats = (Call.LOAD, file_of(raw_run).content), good_beats(raw_run)
    *_, outcome, saved = nobody()(load, *beats, (Call.CALIBRATE, CUFF), (Call.SAVE,))
    assert outcome == [Cuff.ACCEPTED]
    _, status, *_, last = nobody()(load, (Call.RESTORE, saved), *beats)
    assert status == [Status.OK]
    assert abs(last[0] - CUFF[0]) < abs(nobody()(load, *beats)[-1][0] - CUFF[0]) / 2

    bad = [[2, *saved[1:]], [-1] * 8, [*saved[:5], saved[5] ^ 1, *saved[6:]]]
    other = (Call.LOAD, file_of(table_run).content)
    assert nobody()(
        load, *((Call.RESTORE, each) for each in bad), other, (Call.RESTORE, saved)
    ) == [
        [status]
        for status in (0, Status.NEWER, Status.CORRUPT, Status.CORRUPT, 0, Status.SOMEONE_ELSES)
    ]


def test_the_stored_model_and_calibration_of_version_1_mean_the_same():
    """They are of the synthetic subject. Later versions add theirs beside them."""
    known = json.loads((STORED / "results.json").read_text())
    load, beat = (Call.LOAD, (STORED / "model.bin").read_bytes()), (Call.BEAT, known["beat"])
    restore = Call.RESTORE, (STORED / "calibration.bin").read_bytes()
    assert nobody()(load, beat, restore, beat) == [[0], known["before"], [0], known["after"]]
    assert known["before"] != known["after"]
