"""Instructions, flash and RAM of the benchmark models, for docs/benchmarks.md.

python benchmarks/kernels.py            print the tables
python benchmarks/kernels.py --check    fail if anything has grown past kernels.json
python benchmarks/kernels.py --record   rewrite kernels.json

The MLPerf Tiny models are read from $AUGPITN_DATA/mlperf, and are left out without it.
"""

import json
import os
import shutil
import sys
import time
from pathlib import Path

import augpitn
from augpitn.boards.build import GCC
from augpitn.compiler.runtimes import has_tflite_micro, tflite_micro_arena_bytes

HERE = Path(__file__).parent
RECORD = HERE / "kernels.json"
FIGURES = ("instructions", "flash_bytes", "ram_bytes")
BOARDS = ("sim-m4", "mps3-an547", "sim-rv32", "sim-m0", "sim-m33")
MLPERF = ("kws", "vww", "resnet", "ad01")
TOO_BIG = {(model, "sim-m0") for model in ("vww", "resnet", "ad01")}
# CMSIS-NN's instructions on the first four boards. docs/benchmarks.md says how they were counted.
CMSIS_NN = {
    "kws": (7_092_316, 1_669_924, 15_756_037, 24_873_756),
    "vww": (22_264_482, 5_945_704, 46_928_497, 74_460_890),
    "resnet": (28_378_389, 4_399_979, 63_605_801, 97_548_445),
    "ad01": (570_434, 60_118, 1_466_482, 1_759_039),
    "student": (78_770, 23_793, 120_904, 199_470),
    "mlp": (13_359, 2_261, None, 36_716),
    "tiny2d": (178_028, 44_347, None, 512_883),
    "sel_cnn": (626_786, 91_781, None, 2_094_731),
}


def find_models():
    own = sorted(HERE.glob("models/*.tflite"))
    if "AUGPITN_DATA" not in os.environ:
        print("The MLPerf Tiny models are left out: AUGPITN_DATA is not set.")
        return own
    return [
        *(Path(os.environ["AUGPITN_DATA"], "mlperf", f"{name}.tflite") for name in MLPERF),
        *own,
    ]


def measure(models, boards, toolchain="zig"):
    costs, slowest_s = {}, 0
    for board in boards:
        for model in (model for model in models if (model.stem, board) not in TOO_BIG):
            start = time.perf_counter()
            costs[model.stem, board] = cost = augpitn.bench_tflite(model, board, toolchain)
            slowest_s = max(slowest_s, time.perf_counter() - start)
            if cost.mismatches:
                sys.exit(f"{model.stem} is not bit-exact on {board}")
    print(
        f"With {toolchain}, the slowest model took {slowest_s:.1f} s to compile, check and count."
    )
    return costs


def check(figures):
    recorded = json.loads(RECORD.read_text())
    grown = [
        f"{name}: {figure} {recorded[name][figure]:,} -> {value:,}"
        for name, measured in figures.items()
        for figure, value in measured.items()
        if value > recorded[name][figure]
    ]
    print(*grown or [f"{len(figures)} builds are within {RECORD.name}"], sep="\n")
    sys.exit(bool(grown))


def print_tables(models, costs):
    def row(*cells):
        print("|", " | ".join(cells), "|")

    print("\nInstructions, and times fewer than CMSIS-NN")
    row("Model", *BOARDS)
    for name in (model.stem for model in models):
        cells = dict.fromkeys(BOARDS, "too big")
        peers = dict(zip(BOARDS, CMSIS_NN.get(name, ()), strict=False))
        for board in (board for board in BOARDS if (name, board) in costs):
            count, peer = costs[name, board].instructions, peers.get(board)
            cells[board] = f"{count:,}" + (f" ({peer / count:.2f})" if peer else "")
        row(f"`{name}`", *cells.values())

    print("\nBytes: the least and the most over the boards")
    row("Model", "Flash", "Its .tflite", "RAM", "TFLite Micro's arena")
    for model in models:
        own = [cost for (name, _), cost in costs.items() if name == model.stem]
        flash, ram = (sorted(getattr(cost, figure) for cost in own) for figure in FIGURES[1:])
        arena = f"{tflite_micro_arena_bytes(model.read_bytes()):,}" if has_tflite_micro() else ""
        size = f"{model.stat().st_size:,}"
        row(
            f"`{model.stem}`", f"{flash[0]:,}–{flash[-1]:,}", size, f"{ram[0]:,}–{ram[-1]:,}", arena
        )

    with_gcc = measure(models, ["sim-m4"], "gcc") if shutil.which(GCC) else {}
    row("On sim-m4", "Cycles, estimated", "Instructions with gcc")
    for key in ((model.stem, "sim-m4") for model in models):
        gcc = f"{with_gcc[key].instructions:,}" if with_gcc else ""
        row(f"`{key[0]}`", f"{costs[key].estimated_cycles:,}", gcc)


def main():
    models = find_models()
    costs = measure(models, BOARDS)
    figures = {
        f"{model} on {board}": cost.model_dump(include=set(FIGURES))
        for (model, board), cost in costs.items()
    }
    if "--record" in sys.argv:
        kept = json.loads(RECORD.read_text())
        RECORD.write_text(json.dumps(kept | figures, indent=1) + "\n")
    elif "--check" in sys.argv:
        check(figures)
    else:
        print_tables(models, costs)


if __name__ == "__main__":
    main()
