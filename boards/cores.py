"""The processor cores, each with what the compilers and the emulators need to know of it."""

from dataclasses import dataclass
from typing import Literal

Architecture = Literal["arm", "riscv"]


@dataclass(frozen=True)
class Timing:
    """Where a core's cycles depart from one per instruction, by its Technical Reference Manual."""

    taken_branch_cycles: int
    """What refilling the pipeline adds."""
    call_cycles: int
    pipelines_memory: bool
    """Whether an access overlaps a load before it, and stores are buffered."""


@dataclass(frozen=True)
class Core:
    architecture: Architecture
    zig_cpu: str
    gcc_flags: tuple[str, ...] | None
    """For `arm-none-eabi-gcc`, if it can compile for this core."""
    unicorn_model: str | None
    """The name of Unicorn's constant. A core without one is measured in QEMU."""
    timing: Timing | None = None
    """There is none where the maker publishes no table of cycles that is this simple."""

    @property
    def zig_flags(self) -> tuple[str, ...]:
        target = {"arm": "thumb-freestanding-eabi", "riscv": "riscv32-freestanding-none"}
        return "-target", target[self.architecture], f"-mcpu={self.zig_cpu}"

    @property
    def elf_machine(self) -> str:
        return f"EM_{self.architecture.upper()}"


CORES = {
    "cortex-m0": Core(
        architecture="arm",
        zig_cpu="cortex_m0",
        gcc_flags=("-mcpu=cortex-m0",),
        unicorn_model="UC_CPU_ARM_CORTEX_M0",
        timing=Timing(taken_branch_cycles=2, call_cycles=2, pipelines_memory=False),
    ),
    "cortex-m0plus": Core(
        architecture="arm",
        zig_cpu="cortex_m0plus",
        gcc_flags=("-mcpu=cortex-m0plus",),
        unicorn_model="UC_CPU_ARM_CORTEX_M0",
        timing=Timing(taken_branch_cycles=1, call_cycles=2, pipelines_memory=False),
    ),
    "cortex-m4": Core(
        architecture="arm",
        zig_cpu="cortex_m4",
        gcc_flags=("-mcpu=cortex-m4",),
        unicorn_model="UC_CPU_ARM_CORTEX_M4",
        # A taken branch adds 1 to 3.
        timing=Timing(taken_branch_cycles=2, call_cycles=1, pipelines_memory=True),
    ),
    "cortex-m33": Core(
        architecture="arm",
        zig_cpu="cortex_m33+dsp",
        gcc_flags=("-mcpu=cortex-m33",),
        unicorn_model="UC_CPU_ARM_CORTEX_M33",
    ),
    "cortex-m55": Core(
        architecture="arm",
        zig_cpu="cortex_m55+mve",
        # Helium shares the floating-point registers, which GCC's default ABI never touches.
        gcc_flags=("-mcpu=cortex-m55", "-mfloat-abi=softfp"),
        unicorn_model=None,
    ),
    "rv32imc": Core(
        architecture="riscv",
        zig_cpu="generic_rv32+m+c+zicsr+relax",
        gcc_flags=None,
        unicorn_model="UC_CPU_RISCV32_SIFIVE_E31",
    ),
}
