"""What the stages around the network cost, and what the whole firmware takes."""

import numpy as np

from augpitn.boards.build import SLOT_BYTES, STACK_BYTES, Toolchain, build_firmware
from augpitn.boards.description import Board
from augpitn.core.arrays import Ints
from augpitn.core.errors import DeviceError
from augpitn.core.schema import Schema
from augpitn.device_sim.profiler import Profiler
from augpitn.export.folder import Export
from augpitn.export.model_file import Status
from augpitn.frontend.context import to_counts
from augpitn.runs.store import StoredRun

BLOCK_SAMPLES = 32
_COUNTED_S = 20
_COUNTED_BEATS = 3
# The estimator does all its work only once it has this many beats behind it.
_EARLIER_BEATS = 24


class FirmwareCost(Schema):
    instructions_per_beat: int
    """`augpitn_push_beat`: estimator, network, the watch for saturation, and the intervals."""
    instructions_per_sample: float | None
    """`augpitn_push_samples` without that, in blocks, over the start of the training recording."""
    flash_bytes: int
    ram_bytes: int
    """Of the whole image, with the stack that it reserves but without its two slots."""
    model_bytes: int
    """Of `model.bin`, which is in a slot."""


def bench_firmware(
    run: StoredRun, export: Export, board: Board, toolchain: Toolchain = "zig"
) -> FirmwareCost:
    """For the firmware that holds nobody, once the run has been loaded into it."""
    name = export.summary.name
    library, file = export.library, export.model_file.content
    nobody = f"#define AUGPITN_{name.upper()}_NOBODY\n" + library[f"augpitn_{name}.c"]
    image = build_firmware(
        library | {f"augpitn_{name}.c": nobody},
        *(name, board, toolchain),
        slot_bytes=max(SLOT_BYTES, export.model_file.slot_bytes),
        macros={"loading": 1},
    )
    profiler, model = Profiler(image), image.symbols[f"augpitn_{name}_model"]
    profiler.write(image.storage.start, file)
    if status := Status(profiler.call("augpitn_load", model, image.storage.start, len(file))):
        raise DeviceError(f"the firmware refused its own model: {status.explanation}")
    # The firmware's link has a result in it, so that much memory is enough for one.
    result = image.symbols["link"]
    beats = run.excerpt.beats
    counts = to_counts(beats[beats.usable] if beats.usable.any() else beats, run.model.context)
    values, costs = profiler.reserve(counts[0].tobytes()), []
    for number in range(_EARLIER_BEATS + _COUNTED_BEATS):
        profiler.write(values, counts[number % len(counts)].tobytes())
        if number < _EARLIER_BEATS:
            profiler.call("augpitn_push_beat", model, values, 0, result)
        else:
            costs.append(profiler.measure("augpitn_push_beat", model, values, 0, result))

    per_sample = None
    if sensor := run.model.sensor:
        samples = run.excerpt.samples[: round(_COUNTED_S * sensor.rate_hz)]
        per_sample = _count_samples(profiler, model, samples, result) / len(samples)
    return FirmwareCost(
        instructions_per_beat=max(cost.instructions for cost in costs),
        instructions_per_sample=per_sample,
        flash_bytes=image.flash_bytes,
        ram_bytes=image.static_ram_bytes + STACK_BYTES,
        model_bytes=len(file),
    )


def _count_samples(profiler: Profiler, model: int, samples: Ints, result: int) -> int:
    block, cursor = profiler.reserve(bytes(4 * BLOCK_SAMPLES)), profiler.reserve(bytes(4))
    profiler.stub("augpitn_push_beat")
    profiler.start_counting()
    for start in range(0, len(samples), BLOCK_SAMPLES):
        content = np.asarray(samples[start : start + BLOCK_SAMPLES], "<i4").tobytes()
        profiler.write(block, content)
        profiler.write(cursor, block.to_bytes(4, "little"))
        while profiler.call("augpitn_push_samples", model, cursor, block + len(content), result):
            pass
    return int(profiler.stop_counting().instructions)
