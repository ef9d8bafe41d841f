import itertools
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import augpitn
from augpitn.core.errors import InputError
from augpitn.core.files import write_files
from augpitn.export.folder import open_export
from augpitn.frontend.context import to_counts
from augpitn.frontend.detector import detect
from augpitn.frontend.estimator import estimate
from augpitn.runs.store import open_run, save_run

from commands import contents


def retrained(stored, folder):
    recipe = replace(stored.trained.recipe, seed=99)
    return replace(stored, folder=folder, trained=replace(stored.trained, recipe=recipe))


def test_a_run_opens_as_it_was_saved(raw_run, tmp_path):
    save_run(replace(raw_run.stored, folder=tmp_path / "new/run"))
    again, original = open_run(tmp_path / "new/run"), raw_run.stored
    assert (again.digest, again.model.sensor, again.origin) == (
        original.digest,
        original.model.sensor,
        original.origin,
    )
    np.testing.assert_allclose(
        again.model.graph(again.trained.golden_inputs), original.trained.golden_outputs, atol=1e-4
    )


@pytest.mark.parametrize("file", ["run.json", "arrays-*.npz"])
@pytest.mark.parametrize("damage", ["deleted", "cut", "changed"])
def test_any_damage_is_refused_in_one_line(table_run, copy_of, file, damage):
    (path,) = copy_of(table_run).folder.glob(file)
    content = path.read_bytes()
    path.unlink()
    if damage != "deleted":
        path.write_bytes(content[:200] if damage == "cut" else content.replace(b"1", b"2"))
    with pytest.raises(InputError, match=r"^[^\n]*(damaged|not a run|newer)[^\n]*$"):
        open_run(path.parent)


def test_a_newer_format_is_refused_and_not_overwritten(table_run, copy_of):
    manifest = copy_of(table_run).folder / "run.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"augpitn_run_format": 3}))
    with pytest.raises(InputError, match=r"format 3, newer than .* upgrade augpitn"):
        open_run(manifest.parent)
    with pytest.raises(InputError, match="not a run that can be replaced"):
        save_run(retrained(table_run.stored, manifest.parent))


@pytest.mark.parametrize("name", ["thesis.tex", "run.json"])
def test_a_folder_that_is_no_run_is_never_written_to(table_run, tmp_path, name):
    (tmp_path / name).write_text('{"mine": true}')
    before = contents(tmp_path)
    with pytest.raises(InputError, match="choose another --out"):
        save_run(retrained(table_run.stored, tmp_path))
    assert contents(tmp_path) == before


def test_replacing_a_run_drops_its_stale_export_and_keeps_the_users_files(table_run, copy_of):
    folder = copy_of(table_run).folder
    augpitn.Run(folder).build("sim-m4")
    mine = {"notes.txt", "firmware/main.c", "checks/mine.csv", "export/c/app.c"}
    write_files(folder, dict.fromkeys(mine, "mine"))
    augpitn.Run(folder).export(name="other")
    assert not (folder / "export/c/augpitn_bp.c").exists()
    saved = save_run(retrained(table_run.stored, folder))
    assert set(contents(folder)) == {"run.json", f"arrays-{saved.digest[:12]}.npz", *mine}


def fail_once(monkeypatch, method, after, error):
    real, calls = getattr(Path, method), itertools.count()

    def failing(*arguments):
        if next(calls) == after:
            raise error
        return real(*arguments)

    monkeypatch.setattr(Path, method, failing)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(28, "No space left")])
@pytest.mark.parametrize("after", [0, 1])
def test_a_save_that_fails_while_writing_changes_nothing(
    table_run, copy_of, monkeypatch, after, error
):
    run = copy_of(table_run)
    before = contents(run.folder)
    for attempt in (
        lambda: save_run(retrained(run.stored, run.folder)),
        lambda: run.export("int16x8"),
    ):
        fail_once(monkeypatch, "write_bytes", after, error)
        with pytest.raises((KeyboardInterrupt, InputError)):
            attempt()
        monkeypatch.undo()
        assert contents(run.folder) == before


def test_an_export_interrupted_while_its_files_move_in_is_whole(
    table_run, table_file, copy_of, monkeypatch
):
    run = copy_of(table_run)
    fail_once(monkeypatch, "replace", 5, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        run.export("int16x8")
    assert run.validate(table_file, sim="sim-m4").passed


def test_an_export_of_another_model_or_a_changed_tflite_is_refused(
    table_run, raw_run, table_file, copy_of
):
    run = copy_of(table_run)
    shutil.copy(raw_run.folder / "export/model.tflite", run.folder / "export")
    with pytest.raises(InputError, match="damaged or was replaced"):
        run.predict(table_file, "int")
    shutil.copytree(raw_run.folder / "export", run.folder / "export", dirs_exist_ok=True)
    with pytest.raises(InputError, match="from another model"):
        run.predict(table_file, "int")


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_run_opens_whole_and_means_the_same(tmp_path, version):
    """The fixtures are from the synthetic subject. A later format adds its own beside them."""
    kept = Path(__file__).with_name(f"run_format_{version}")
    run = augpitn.Run(shutil.copytree(kept, tmp_path / "run"))
    stored = run.stored
    beats, golden = stored.excerpt.beats, stored.trained.golden_outputs
    wanted = stored.model.to_mmhg(golden[: beats.usable.sum()])
    for network, tolerance in ((None, 0.01), (open_export(stored).pipeline.pressures, 1)):
        estimates = estimate(beats, stored.model, network)
        np.testing.assert_allclose(estimates.mmhg()[beats.usable], wanted, atol=tolerance)
        assert (estimates.mmhg("high") - estimates.mmhg("low"))[beats.usable].min() > 10
    found = detect([stored.excerpt.samples], stored.model.sensor)
    first_clean = found.values[found.flags == 0][:5]
    np.testing.assert_array_equal(
        first_clean, to_counts(beats[beats.usable], stored.model.context)[:5]
    )
    assert run.accuracy.scores["sbp"]["model"].beats > 10
    assert run.accuracy.scores["sbp"]["model"].within_aami is None
    run.export()
    assert run.report().exists()
