"""Instruments' own exports, written here from the synthetic subject."""

import numpy as np
import pandas as pd
import pytest

from augpitn.recordings import read_recording

LABCHART = (
    "Interval=\t0.008 s\nExcelDateTime=\t4.5e+004\t15/03/2023 00:00:00.000000\n"
    "TimeFormat=\tStartOfBlock\nDateFormat=\t\nChannelTitle=\tWrist\tFinger Pressure\n"
    "Range=\t2.000 V\t300.0 mmHg\nUnitName=\t*\tmmHg\n"
)
ACQKNOWLEDGE = "visit.acq\n8 msec/sample\n2 channels\nWrist\nOhms\nNIBP100D\nmmHg\n"


def rows(frame, separator="\t"):
    return frame.to_csv(sep=separator, header=False, index=False)


def minutes(time_s):
    return [f"'{int(t // 60)}:{t % 60:06.3f}'" for t in time_s]


EXPORTS = {
    "LabChart": lambda f: LABCHART + rows(f),
    "LabChart without times": lambda f: LABCHART + rows(f.drop(columns="time")),
    "LabChart with decimal commas": lambda f: (LABCHART + rows(f)).replace(".", ","),
    "LabChart with comments": lambda f: LABCHART + rows(f).replace("\n0.008", '\t#* "go\n0.008'),
    "LabChart with a blank line": lambda f: f"{LABCHART}\n{rows(f)}".replace(
        "\n0.008", " #1\n0.008"
    ),
    "LabChart without unit names": lambda f: LABCHART.split("UnitName")[0] + rows(f),
    "AcqKnowledge": lambda f: (
        f"{ACQKNOWLEDGE}CH1\tCH2\t\n7500\t7500\t\n{rows(f.drop(columns='time'))}"
    ),
    "AcqKnowledge with minutes and commas": lambda f: (
        f"{ACQKNOWLEDGE}min,CH1,CH2,\n,7500 samples,7500 samples,\n"
        + rows(f.assign(time=(f["time"] / 60).round(4)), ",")
    ),
    "AcqKnowledge with spaces": lambda f: (
        f"{ACQKNOWLEDGE}sec CH1 CH2 \n 7500 7500 \n{rows(f, ' ')}"
    ),
    "AcqKnowledge with spaces in its header only": lambda f: (
        f"{ACQKNOWLEDGE}ms CH0 CH1\n7500 7500\n{rows(f, ',')}"
    ),
    "Shimmer with only its headings": lambda f: (
        "S_0A_TimestampSync_Unix_CAL,S_0A_PPG_A13_CAL,BP,S_0A_PPG_IBI_CAL\n"
        + rows(f.assign(time=f["time"] * 1000, interval=f.index % 7), ",")
    ),
    "Shimmer": lambda f: (
        '"sep=\t"\nS_0A_Timestamp_Unix_CAL\tS_0A_PPG_A13_CAL\tS_0A_Line_CAL\t\nms\tmV\tmmHg\t\n'
        + rows(f.assign(time=f["time"] * 1000))
    ),
    "PhysioBank": lambda f: (
        "'Elapsed time','PLETH','ABP'\n'hh:mm:ss.mmm','NU','mmHg'\n"
        + rows(f.assign(time=minutes(f["time"])), ",")
    ),
    "PhysioBank without units": lambda f: (
        "'Elapsed time','PLETH','ABP'\n" + rows(f.assign(time=minutes(f["time"])), ",")
    ),
    "PhysioBank as text": lambda f: (
        "  Elapsed time\t PLETH\t   ABP\n  hh:mm:ss.mmm\t  (NU)\t(mmHg)\n"
        + rows(f.assign(time=minutes(f["time"]))).replace("'", "")
    ),
    "PhysioBank by sample": lambda f: (
        "'sample interval','PLETH','ABP'\n'0.008 sec','NU','mmHg'\n"
        + rows(f.assign(time=f.index), ",")
    ),
    "serial log": lambda f: (
        "Sensor ready\n"
        + "".join(f"ms={t * 1000:.0f} Z={z} BP={p}\n" for t, z, p in f.itertuples(index=False))
    ),
    "serial plotter": lambda f: "".join(
        f"00:00:{t:06.3f} -> z:{z}, bp:{p}\n" for t, z, p in f.itertuples(index=False)
    ),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_gives_the_beats_of_a_plain_file(export, frame, save, clean, assert_same_beats):
    recording = read_recording([save(EXPORTS[export](frame), "rec.txt")])
    assert_same_beats(recording.beats, clean.beats)
    assert not any("remark" in note for note in recording.notes)


def test_an_acqknowledge_channel_is_chosen_by_name_or_number(frame, save):
    path = save(EXPORTS["AcqKnowledge"](frame))
    for signal in ("CH1", "wrist"):
        assert read_recording([path], signal=signal).sensor.signal == "Wrist (Ohms)"


def test_a_slower_acqknowledge_channel_must_fill_every_row(frame, save, refusal):
    head, columns = f"{ACQKNOWLEDGE}CH1\tCH2\n3750\t7500\n", frame.drop(columns="time")
    assert len(read_recording([save(head + rows(columns))]).segments[0]) == 7500
    packed = columns.assign(bioz=frame["bioz"][::2].reset_index(drop=True))
    assert "differ in rate" in refusal(save(head + rows(packed)))


@pytest.mark.parametrize("export", ["LabChart", "LabChart without times"])
def test_each_labchart_block_is_a_trial(export, frame, save, refusal):
    block = EXPORTS[export](frame)
    beats = read_recording([save(block * 2)]).beats
    np.testing.assert_array_equal(beats.values[beats.trial == 0], beats.values[beats.trial == 1])
    assert "blocks differ" in refusal(save(block + block.replace("0.008 s", "0.004 s")))


LOG_LINES = [
    lambda n, ir: f"IR={ir}, BPM=71.20, Avg BPM=70" + " No finger?" * (n % 9 == 0),
    lambda n, ir: f"IR={ir} RED=40880" + " BPM=70" * (n % 8 == 0),
    lambda n, ir: f"IR={ir} RED=40880" + " BPM=70" * (n % 8 != 0),
    lambda n, ir: f"IR={ir} | SpO2={'--' if n > 3000 else 97}% | Temp=30.1C",
    lambda n, ir: f" R[40880] IR[{ir}] G[0]",
    lambda n, ir: "\0\0rst:0x1\n" * (n == 0) + f"I ({8 * n}) max30102: t={8 * n}ms ir: {ir}",
    lambda n, ir: f"[00:00:{n / 125:06.3f},000] <inf> app: IR={ir} RED=40880",
    lambda n, ir: f">IR:{ir}\n>RED:40880",
]


@pytest.mark.parametrize("line", LOG_LINES)
def test_a_serial_log_gives_every_sample(line, frame, save):
    counts = (frame["bioz"] * 1e5).round().astype(int)
    path = save("Place your finger.\n" + "\n".join(line(*row) for row in enumerate(counts)))
    (trial,) = read_recording([path], signal="IR", rate_hz=125).segments
    np.testing.assert_array_equal(trial, counts)


def test_bare_numbers_after_a_serial_monitors_stamp_are_columns(frame, save, clean):
    lines = (f"00:00:{t:06.3f} -> {z},{p}" for t, z, p in frame.itertuples(index=False))
    beats = read_recording([save("\n".join(lines))], signal="2").beats
    np.testing.assert_array_equal(beats.values, clean.beats.values)


def test_a_table_with_a_named_value_in_a_cell_is_no_serial_log(frame, save, clean):
    beats = read_recording([save(frame.assign(note="phase:1"))]).beats
    np.testing.assert_array_equal(beats.values, clean.beats.values)


def test_physiobanks_dates_are_kept(frame, save):
    stamps = [f"'[10:00:{t:06.3f} 03/05/2024]'" for t in frame["time"]]
    head = "'Time and date','PLETH','ABP'\n'hh:mm:ss.mmm dd/mm/yyyy','NU','mmHg'\n"
    recording = read_recording([save(head + rows(frame.assign(time=stamps), ","))])
    assert recording.origin == pd.Timestamp("2024-05-03 10:00")


def test_a_garbled_line_of_a_serial_log_is_skipped_and_named(frame, save):
    lines = EXPORTS["serial log"](frame).splitlines()
    lines[3000] = lines[3000][:12]
    assert (
        "rec.csv: skipped as a remark: line 3001" in read_recording([save("\n".join(lines))]).notes
    )


@pytest.mark.parametrize("text", [LABCHART, LABCHART[:30], ACQKNOWLEDGE[:35], "# OpenSignals\n# {"])
def test_a_header_that_is_cut_short_is_refused(text, save, refusal):
    assert "not a whole export" in refusal(save(text))


@pytest.mark.parametrize(
    "others", [["PULSE_BPM", "SPO2_PCT"], ["II", "RESP"], ["x", "z"], ["PPG_HR", "Pulse"]]
)
def test_an_optical_pulse_is_known_by_its_name(others, frame, save):
    noise = np.random.default_rng(0).normal(90, 1, (len(frame), 2))
    table = frame.rename(columns={"bioz": "PLETH"}).join(pd.DataFrame(noise, columns=others))
    assert read_recording([save(table)]).sensor.signal == "PLETH"
