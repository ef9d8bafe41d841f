"""What the serial link achieves on `sim-m4`, for docs/benchmarks.md and docs/measuring.md.

python benchmarks/link.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import augpitn
from augpitn.recordings.synthetic import simulate, write_recording

BAUD = 115_200
LINE_BYTES_PER_S = BAUD / 10
HOUR_S = 3600
# A command that reports its own peak memory. Linux gives a child's as at least its parent's.
MEASURED = (
    "import atexit, augpitn.cli, pathlib; "
    "atexit.register(lambda: print(pathlib.Path('/proc/self/status').read_text())); "
    "augpitn.cli.main()"
)


def command(*arguments):
    """Its time in seconds, and its peak memory in MB."""
    start = time.perf_counter()
    ran = subprocess.run(
        [sys.executable, "-c", MEASURED, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=True,
    )
    return time.perf_counter() - start, int(ran.stdout.split("VmHWM:")[1].split()[0]) / 1024


def streaming(run, samples):
    for latency_s, corrupt in ((0.002, 0), (0.002, 0.001), (0.016, 0)):
        faults = augpitn.Faults(baud=BAUD, latency_s=latency_s, corrupt=corrupt)
        with run.simulate(faults=faults) as board, run.connect(port=board.port) as device:
            start = time.perf_counter()
            device.push_samples(samples)
            share = samples.nbytes / (time.perf_counter() - start) / LINE_BYTES_PER_S
        print(
            f"{1000 * latency_s:g} ms each way, {corrupt:.1%} of bytes corrupted: {share:.0%} "
            "of the line"
        )


def loading(run):
    for fault in ({}, {"corrupt": 0.001}, {"lose_replies": 0.1}, {"reset_at": (5000,)}):
        faults = augpitn.Faults(baud=BAUD, latency_s=0.002, **fault)
        with augpitn.Firmware.of().simulate(faults=faults) as board:
            seconds, _ = command("load", run.folder, "--port", board.port)
        print(f"load, with {fault or 'no fault'}: {seconds:.1f} s for the whole command")


def an_hour(folder):
    subject = simulate(0, HOUR_S, trials=1)
    counts = np.rint((subject.bioz_ohm - 50) * 1e5).astype(int)
    pd.DataFrame({"time_s": subject.time_s, "bioz": counts}).to_csv(folder / "in.csv", index=False)
    with augpitn.Firmware.of().simulate(play=folder / "in.csv", speed=0) as board:
        for length_s in (HOUR_S // 12, HOUR_S):
            out = folder / f"{length_s}.csv"
            seconds, peak = command(
                "record", "--port", board.port, "--out", out, "--seconds", length_s
            )
            exact = np.array_equal(
                pd.read_csv(out).bioz, counts[: round(length_s * subject.rate_hz)]
            )
            print(
                f"record {length_s} s: {seconds:.0f} s, {peak:.0f} MB, every sample exact: {exact}"
            )


def main(folder):
    write_recording(folder / "raw.csv", duration_s=120)
    run = augpitn.Run.train(folder / "raw.csv", folder / "run")
    run.export()
    streaming(run, augpitn.Source(folder / "raw.csv").read(run.stored.model).segments[0])
    loading(run)
    an_hour(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
