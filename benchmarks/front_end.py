"""Measures the front end for docs/front-end.md.

    AUGPITN_DATA=path/to/data python benchmarks/front_end.py [--day]

NeuroKit2 is compared if it is installed. `--day` also times `augpitn beats` on 24 hours of the
synthetic subject, which needs 600 MB of temporary space.
"""

import argparse
import importlib.util
import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import find_peaks

from augpitn.core.arrays import Floats
from augpitn.frontend.detector import detect, resolution
from augpitn.frontend.detector_design import design
from augpitn.recordings import read_recording
from augpitn.recordings.formats import read_table
from augpitn.recordings.synthetic import simulate

RATE_HZ = 250
SCORED_S = 280
MATCH_S = 0.15


def neurokit_peaks_s(pleth: Floats) -> Floats:
    import neurokit2

    peaks = neurokit2.ppg_findpeaks(neurokit2.ppg_clean(pleth, RATE_HZ), RATE_HZ)["PPG_Peaks"]
    return np.asarray(peaks) / RATE_HZ


def f1(found_s: Floats, arterial_s: Floats) -> float:
    """At the constant delay that suits the detector best, since each marks its own point."""
    arterial_s, scores = arterial_s[arterial_s < SCORED_S], []
    for delay_s in np.arange(-0.3, 1.1, 0.01):
        shifted = found_s[(delay_s <= found_s) & (found_s < SCORED_S + delay_s)] - delay_s
        distance = np.abs(shifted[:, None] - arterial_s)
        hits = np.unique(distance.argmin(axis=1)[distance.min(axis=1) <= MATCH_S])
        scores.append(2 * len(hits) / (len(shifted) + len(arterial_s)))
    return max(scores)


def cpu_ms(work: Callable[[], object]) -> float:
    return 1000 * min(timeit.repeat(work, timer=time.process_time, number=10, repeat=5)) / 10


def real_records(folder: Path) -> None:
    for name in ("v720s", "v292s", "v154s"):
        channels = {column.key: column.numbers for column in read_table(folder / name).columns}
        arterial_s = find_peaks(channels["abp"], distance=0.3 * RATE_HZ, prominence=15)[0] / RATE_HZ
        recording = read_recording([folder / name], signal="PLETH")
        beats = recording.beats
        assert beats.time_s is not None and recording.sensor is not None
        print(
            f"{name}: F1 {f1(beats.time_s, arterial_s):.4f}, {beats.usable.mean():.1%} clean, "
            f"{cpu_ms(partial(detect, recording.segments, recording.sensor)):.2f} ms"
        )
        if importlib.util.find_spec("neurokit2"):
            peer = partial(neurokit_peaks_s, channels["pleth"])
            print(f"  NeuroKit2: F1 {f1(peer(), arterial_s):.4f}, {cpu_ms(peer):.2f} ms")


def later_halves(folder: Path) -> None:
    """The share of each person's second half that is clean, by a design from the first."""
    clean, found = 0, 0
    for path in sorted(folder.glob("*.npz")):
        recording = read_recording([path], labelled=False)
        assert recording.sensor is not None
        samples = recording.segments
        halves = np.array_split(samples[0], 2) if len(samples) == 1 else samples
        middle = len(halves) // 2
        flags = detect(halves[middle:], design(halves[:middle], recording.sensor.rate_hz)).flags
        clean, found = clean + int((flags == 0).sum()), found + len(flags)
    print(f"{folder.name}, second halves: {clean / max(found, 1):.1%} of {found:,} beats clean")


def synthetic_features() -> None:
    for heart_rate_bpm in (30, 68, 120, 185):
        subject = simulate(duration_s=300, trials=1, heart_rate_bpm=heart_rate_bpm)
        trials = [np.rint(subject.bioz_ohm * 1e6).astype(np.int32)]
        sensor = design(trials, RATE_HZ, units_per_count=1e-6)
        beats, truth = detect(trials, sensor), subject.truth
        clean = beats.flags == 0
        same = np.abs(beats.foot[clean, None] / RATE_HZ - truth.foot_s).argmin(axis=1)
        true = np.array([truth.amplitude_ohm, truth.reflection_hz, truth.heart_rate_bpm])[:, same]
        measured = (beats.values * resolution(sensor))[clean, :3].T
        scores = [
            f"r {np.corrcoef(ours, theirs)[0, 1]:.3f} ratio {np.median(ours / theirs):.2f}"
            for ours, theirs in zip(measured, true, strict=True)
        ]
        print(f"synthetic, {heart_rate_bpm} bpm: {clean.mean():.1%} clean;", "; ".join(scores))


def one_day() -> None:
    subject = simulate(duration_s=600, trials=1)
    rows = np.column_stack([subject.time_s, subject.bioz_ohm, subject.pressure_mmhg])
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "day.csv").open("w") as file:
            file.write("time,bioz,abp\n")
            for start_s in range(0, 86_400, 600):
                np.savetxt(file, rows + np.array([start_s, 0, 0]), "%.3f,%.5f,%.1f")
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [sys.executable, "-m", "augpitn", "beats", "day.csv", "--out", "beats.csv"]
        subprocess.run(command, cwd=folder, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"24 hours at 250 Hz: {cpu_s:.1f} s of CPU, {after.ru_maxrss * 1024 / 1e9:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--day", action="store_true", help="also time a day's recording")
    arguments = parser.parse_args()
    synthetic_features()
    if "AUGPITN_DATA" in os.environ:
        real_records(Path(os.environ["AUGPITN_DATA"], "waveforms"))
        for name in ("people", "bioz_cuff"):
            later_halves(Path(os.environ["AUGPITN_DATA"], name))
    if arguments.day:
        one_day()
