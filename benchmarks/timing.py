"""Time and peak memory of the main commands and API calls, on small and ten times larger inputs.

    python benchmarks/timing.py

The inputs are 5 and 50 minutes of the synthetic subject at 250 Hz, and studies of 3 and 30 such
short recordings. Each figure is from a new process. A command's time includes its start-up, and
a call's does not. The build cache is warm, except for each new model's first `build`.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZES = (1, 10)
RUN = "augpitn.Run('run')"
# Each step as a command and as a call.
STEPS = {
    "--help": None,
    "beats raw.csv --out beats.csv": "augpitn.Source('raw.csv').write_beats('beats.csv')",
    "prior study --out study.prior": "augpitn.make_prior('study', 'study.prior')",
    "train raw.csv --out run": "augpitn.Run.train('raw.csv', 'run')",
    "export run": f"{RUN}.export()",
    "predict run raw.csv --out out.csv --engine int": f"{RUN}.predict('raw.csv', 'int')",
    "evaluate run raw.csv": f"{RUN}.evaluate('raw.csv')",
    "build run --board sim-m4": f"{RUN}.build('sim-m4')",
    "validate run raw.csv --sim sim-m4": f"{RUN}.validate('raw.csv', sim='sim-m4')",
    "report run": f"{RUN}.report()",
}
CALL = (
    "import time, augpitn; augpitn.Run; "
    "start = time.perf_counter(); {}; print(time.perf_counter() - start)"
)


def run(arguments, folder):
    """Seconds and peak MB."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, stdout=output, stderr=subprocess.DEVNULL
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if process.returncode:
            return "failed"
        output.seek(0)
        if arguments[0] == "-c":
            seconds = float(output.read().split()[-1])
    return f"{seconds:.2f} s, {usage.ru_maxrss // 1024} MB"


def prepare(folder, size):
    """In a process of its own, since a child's peak memory starts from its parent's."""
    (folder / "study").mkdir(parents=True)
    files = [("raw.csv", size, 300 * size), *((f"study/s{i}.csv", i, 300) for i in range(3 * size))]
    script = "from pathlib import Path; from augpitn.recordings.synthetic import write_recording\n"
    script += "\n".join(f"write_recording(Path({n!r}), {seed}, {s})" for n, seed, s in files)
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)
    return folder


def main(scratch):
    folders = [prepare(scratch / str(size), size) for size in SIZES]
    print("| Step | Command, small | Command, 10× | Call, small | Call, 10× |")
    for command, call in STEPS.items():
        sized = folders if command.split()[1:] else folders[:1]
        cells = [run(["-m", "augpitn", *command.split()], folder) for folder in sized]
        cells += [run(["-c", CALL.format(call)], folder) for folder in sized if call]
        print(f"| `{command}` |", *(f"{cell} |" for cell in (*cells, "", "", "")[:4]), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
