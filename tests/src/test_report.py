from dataclasses import replace
from html.parser import HTMLParser

import augpitn
from augpitn.runs.store import save_run


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_has_every_stage_and_needs_no_other_file(raw_run, raw_file, copy_of):
    run = copy_of(raw_run)
    validation = run.validate(raw_file, sim="sim-m0")
    page = Page(run.report(board="microbit-v1"))
    assert len(page.links) == 5
    assert all(link.startswith("data:image/png") for link in page.links)
    for fact in (
        validation.identity,
        run.stored.digest,
        "emulated in Unicorn",
        "microbit-v1 has",
        "ridge",
        "holding the calibration",
        "90% interval",
        "effective β 50",
        "seed 0",
        "torch",
    ):
        assert fact in page.text
    assert f"{run.bench('microbit-v1').instructions:,}" in page.text


def test_names_stay_text_and_missing_stages_are_named(raw_run, tmp_path):
    name, stored = "<script>$\\frac$&amp;", raw_run.stored
    origin = stored.origin.model_copy(update={"files": ((name, "0"),), "notes": (name,)})
    model = replace(stored.model, sensor=stored.model.sensor.model_copy(update={"signal": name}))
    save_run(
        replace(
            stored,
            folder=tmp_path / "run",
            origin=origin,
            trained=replace(stored.trained, model=model),
        )
    )
    page = Page(augpitn.Run(tmp_path / "run").report())
    assert "script" not in page.tags
    assert page.text.count(name) == 4
    assert page.text.count("Not run yet") == 2


def test_a_beat_table_has_a_signal_to_draw_too(table_run, tmp_path):
    assert len(Page(table_run.report(tmp_path / "page.html")).links) == 2


def test_the_report_shows_the_last_attempt_and_whether_it_is_current(
    table_run, table_file, copy_of
):
    run = copy_of(table_run)
    passed = run.validate(table_file, sim="sim-m4")
    assert f"{passed.date:%Y-%m-%d}" in (text := Page(run.report()).text) and "Passed" in text
    run.export("int16x8")
    assert "earlier export" in (text := Page(run.report()).text) and "Passed" not in text
    failed = run.validate(table_file, port=str(run.folder / "no such port"))
    assert failed.error in (text := Page(run.report()).text)
    assert "Failed" in text and "Passed" not in text and "intact" not in text
