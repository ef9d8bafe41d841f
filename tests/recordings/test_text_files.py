"""Text files as people and their programs save them."""

import re

import numpy as np
import pandas as pd
import pytest

from augpitn.recordings import delimited, read_recording, table, write_beats
from augpitn.recordings.formats import read_table


def with_line(number, line):
    def insert(text):
        lines = text.splitlines()
        return "\n".join(
            [*lines[:number], line(lines) if callable(line) else line, *lines[number:]]
        )

    return insert


HABITS = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": lambda text: re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', text),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "capitals": str.upper,
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "title": with_line(0, "Session 4, left wrist\nRate,125\n"),
    "long preamble": lambda text: "# a setting\n" * 400 + text,
    "commented headings": lambda text: "# exported today\n% " + text,
    "comment among the rows": with_line(20, "# cuff inflated, 3 s"),
    "remark among the first rows": with_line(3, "subject sits down"),
    "blank row": with_line(20, ""),
    "row of separators": with_line(20, ",,"),
    "headings again": with_line(20, lambda lines: lines[0]),
    "totals": lambda text: text + "Total" + ",1.5" * text.split("\n")[0].count(",") + "\n",
}


@pytest.mark.parametrize("habit", HABITS)
def test_a_waveform_gives_the_same_beats_however_saved(
    habit, frame, save, clean, assert_same_beats
):
    path = save(HABITS[habit](frame.to_csv(index=False)))
    assert_same_beats(read_recording([path]).beats, clean.beats)


@pytest.mark.parametrize("habit", HABITS)
def test_a_beat_table_is_the_same_however_saved(habit, tmp_path, save, clean, assert_same_beats):
    write_beats(clean.beats, tmp_path / "beats.csv")
    path = save(HABITS[habit]((tmp_path / "beats.csv").read_text()))
    assert_same_beats(read_recording([path]).beats, clean.beats)


def dates(pattern):
    start = pd.Timestamp("2024-03-30 23:59:30")
    return lambda time: (start + pd.to_timedelta(time, unit="s").dt.round("ms")).dt.strftime(
        pattern
    )


@pytest.mark.parametrize(
    ("heading", "convert"),
    [
        ("Time [s]", lambda time: time),
        ("time_ms", lambda time: (time * 1000).round()),
        ("timestamp", lambda time: (time * 1000).round()),
        ("uptime_ms", lambda time: (time * 1000).round()),
        ("Timestamp (Unix ms)", lambda time: (time * 1000).round()),
        ("timer", lambda time: (time * 1000).round()),
        ("time (mins)", lambda time: time / 60),
        ("Date", dates("%d/%m/%Y %H:%M:%S.%f")),
        ("t (µs)", lambda time: (time * 1e6).round()),
        ("when", dates("%Y-%m-%dT%H:%M:%S.%f")),
        ("date", dates("%Y-%m-%d %H:%M:%S.%f+01:00")),
        ("Zeit", dates("%d.%m.%Y %H:%M:%S.%f")),
    ],
)
def test_time_may_be_written_in_any_form(heading, convert, frame, save, clean, assert_same_beats):
    frame["time"] = convert(frame["time"])
    path = save(frame.rename(columns={"time": heading}))
    assert_same_beats(read_recording([path]).beats, clean.beats)


def test_a_time_of_day_runs_on_past_midnight(frame, save, clean):
    frame["time"] = dates("%H:%M:%S.%f")(frame["time"])
    beats = read_recording([save(frame)]).beats
    np.testing.assert_allclose(beats.time_s, clean.beats.time_s + 86_370)


@pytest.mark.parametrize(
    ("columns", "options", "rate_hz"),
    [
        (["time", "bioz"], {"header": False}, None),
        (["time", "bioz"], {"header": False, "sep": " "}, None),
        (["bioz"], {"header": False}, 125),
        (["bioz"], {"decimal": ",", "sep": ";"}, 125),
        (["bioz"], {"index": True}, 125),
    ],
)
def test_bare_columns_are_read(columns, options, rate_hz, frame, save, clean, assert_same_beats):
    path = save(frame[columns].to_csv(**{"index": False} | options))
    assert_same_beats(read_recording([path], rate_hz=rate_hz).beats, clean.beats, labels=False)


def test_a_row_of_units_joins_the_headings(save):
    columns = read_table(save("time,z,p\nms,[mOhm],kPa\n0,1,2\n4,1,2\n")).columns
    assert [column.unit for column in columns] == ["ms", "mohm", "kpa"]


def test_rows_of_registers_above_the_headings_are_skipped(frame, save, clean):
    log = pd.DataFrame(
        {
            "timestamp": (1.7e12 + frame["time"] * 1000).round().astype(int),
            "sampleNum": frame.index,
            "BIOZI": frame["bioz"],
            "BIOZQ": frame["abp"],
        }
    )
    registers = "reg17,reg18,reg19,reg20,reg21\n64,3,12,0,7\n" * 2
    path = save(registers + log.to_csv(index=False) + "stop time,1700000060000\nmissed packets,0\n")
    beats = read_recording([path], signal="biozi").beats
    np.testing.assert_array_equal(beats.values, clean.beats.values)


@pytest.mark.parametrize(
    ("text", "value"),
    [('a,b\n"1,234.5",1.5\n', 1234.5), ("a;b\n1.234,5;1,5\n", 1234.5), ("a;b\n1,234;1\n", 1.234)],
)
def test_thousands_are_told_from_decimals(text, value, save):
    assert read_table(save(text)).columns[0].numbers[0] == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows of numbers"),
        ("time,bioz\n", "no rows of numbers"),
        ("time\tbioz\n1\t1,234\n2\t1,567\n", "decimals or thousands"),
        ("# note\ntime,bioz\n0,1\n\n0.01,oops\n0.02,3\n", "line 5: bioz is 'oops'"),
        ("time,bioz\n0,1\n,2\n0.02,3\n", "line 3: time is blank"),
        ("time,bioz\n" + "0,1\n" * 300 + "0,1,7\n", "line 302: more cells"),
        ("time,bioz\n" + "0,1\n" * 300 + "0,1,7,7,7,7\n", "line 302: more cells"),
        ("time,bioz\n01/02/2024 10:00:00.0,1\n01/02/2024 10:00:00.1,2\n", "ISO 8601"),
        ("t\0i\0m\0e\0", "UTF-8"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(text, cause, save, refusal):
    assert cause in refusal(save(text))


def test_a_missing_file_is_named(tmp_path, refusal):
    assert "absent.csv does not exist" in refusal(tmp_path / "absent.csv")


def test_a_file_over_the_size_limit_is_refused(frame, save, refusal, monkeypatch):
    assert table.MAX_ROWS > 24 * 3600 * 250
    monkeypatch.setattr(table, "MAX_ROWS", 1000)
    assert "more than 1,000 samples" in refusal(save(frame))


@pytest.mark.parametrize(
    "headings",
    [
        "time (s) bioz (ohm) abp (mmHg)",
        "time s bioz ohm abp mmHg",
        "time  left wrist  line [mmHg]",
        "Time (s) Left wrist (ohm) Arterial pressure (mmHg)",
        '"time (s)" "left wrist" "abp (mmHg)"',
    ],
)
def test_headings_with_spaces_name_their_own_columns(
    headings, frame, save, clean, assert_same_beats
):
    path = save(f"{headings}\n{frame.to_csv(sep=' ', header=False, index=False)}")
    assert_same_beats(read_recording([path]).beats, clean.beats)


def test_more_words_than_columns_are_refused(frame, save, refusal):
    body = frame.to_csv(sep=" ", header=False, index=False)
    assert "a word each" in refusal(save(f"time left wrist abp\n{body}"))


@pytest.mark.parametrize("separator", ["\t", ",", " ", ", "])
def test_samples_may_be_on_one_row(separator, frame, save, clean, assert_same_beats):
    path = save(separator.join(map(str, frame["bioz"])) + "\n")
    assert_same_beats(read_recording([path], rate_hz=125).beats, clean.beats, labels=False)


def test_samples_on_one_row_may_have_decimal_commas(frame, save):
    (column,) = read_table(save(";".join(map(str, frame["bioz"])).replace(".", ","))).columns
    np.testing.assert_allclose(column.numbers, frame["bioz"])


def test_each_channel_may_have_a_row(frame, save, clean, assert_same_beats):
    assert_same_beats(read_recording([save(frame.T.to_csv(header=False))]).beats, clean.beats)


def test_a_row_that_is_dropped_is_named(frame, save):
    path = save(with_line(20, "subject sits down")(frame.to_csv(index=False)))
    assert "rec.csv: skipped as a remark: line 21" in read_recording([path]).notes


@pytest.mark.parametrize("rows_before", [0, 5000])
def test_a_line_of_great_length_is_refused(rows_before, frame, save, refusal, monkeypatch):
    monkeypatch.setattr(delimited, "_LONGEST_LINE", 10_000)
    assert "great length" in refusal(save(frame[:rows_before].to_csv() + "1," * 400_000))


def test_a_time_in_an_unknown_unit_is_refused(frame, save, refusal):
    assert "unit of time (ticks)" in refusal(save(frame.rename(columns={"time": "time (ticks)"})))


def test_a_date_may_stand_beside_the_time_of_day(frame, save, clean, assert_same_beats):
    split = frame.assign(
        time=dates("%H:%M:%S.%f")(frame["time"]), date=dates("%d.%m.%Y")(frame["time"])
    )
    assert_same_beats(read_recording([save(split)]).beats, clean.beats)
