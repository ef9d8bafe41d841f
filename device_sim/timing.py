"""Cycles by instruction, from the instruction summaries in Arm's Technical Reference Manuals.

They give an estimate: memory has no wait states, and the multiplier is the single-cycle one.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from augpitn.boards.cores import Timing

_DIVIDE_CYCLES = 7  # 2 to 12


@dataclass(frozen=True)
class Cost:
    instructions: int
    cycles: int | None
    """An estimate, for the cores that have a `Timing`."""


def block_cycles(instructions: Iterable[tuple[str, str]], timing: Timing) -> int:
    """Cycles for one pass through straight-line code, given as mnemonics and operands."""
    cycles, after_load = 0, False
    for name, operands in instructions:
        single = name.startswith(("ldr", "str")) and not name.startswith(("ldrd", "strd"))
        if "{" in operands:
            cycles += 1 + len(operands.partition("{")[2].split(","))
        elif single:
            cycles += 1 if timing.pipelines_memory and (after_load or name[0] == "s") else 2
        elif name.startswith(("ldrd", "strd")):
            cycles += 3
        elif name.startswith(("sdiv", "udiv")):
            cycles += _DIVIDE_CYCLES
        else:
            cycles += timing.call_cycles if name == "bl" else 1
        after_load = single and name.startswith("ldr")
    return cycles
