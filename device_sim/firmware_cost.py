"""What the stages around the network cost, and what the whole firmware takes."""

import numpy as np

from augpitn.boards.build import STACK_BYTES, Toolchain, build_firmware
from augpitn.boards.description import Board
from augpitn.core.schema import Schema
from augpitn.device_sim.profiler import Profiler
from augpitn.export.folder import Export
from augpitn.frontend.context import to_counts
from augpitn.runs.store import StoredRun

_RESULT_BYTES = 32
_COUNTED_S = 20


class FirmwareCost(Schema):
    instructions_per_beat: int
    """`augpitn_push_beat`: context, network, the watch for saturation, and mmHg."""
    instructions_per_sample: float | None
    """`augpitn_push_sample` without that, averaged over the start of the training recording."""
    flash_bytes: int
    ram_bytes: int
    """Of the whole image: front end, model and protocol, with the stack that it reserves."""


def bench_firmware(
    run: StoredRun, export: Export, board: Board, toolchain: Toolchain = "zig"
) -> FirmwareCost:
    image = build_firmware(export.library, export.summary.name, board, toolchain)
    profiler, model = Profiler(image), image.symbols[f"augpitn_{export.summary.name}_model"]
    beats = run.excerpt.beats
    values = profiler.reserve(to_counts(beats[beats.usable], run.model.context)[0].tobytes())
    result = profiler.reserve(bytes(_RESULT_BYTES))
    per_beat = profiler.measure("augpitn_push_beat", model, values, 0, result)

    per_sample = None
    if sensor := run.model.sensor:
        samples = run.excerpt.samples[: round(_COUNTED_S * sensor.rate_hz)]
        profiler.stub("augpitn_push_beat")
        profiler.start_counting()
        for sample in np.asarray(samples).tolist():
            profiler.call("augpitn_push_sample", model, sample, result)
        per_sample = profiler.stop_counting().instructions / len(samples)
    return FirmwareCost(
        instructions_per_beat=per_beat.instructions,
        instructions_per_sample=per_sample,
        flash_bytes=len(image.binary),
        ram_bytes=image.static_ram_bytes + STACK_BYTES,
    )
