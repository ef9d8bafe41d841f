"""A core with flash and RAM, in Unicorn. What differs between architectures ends here."""

import struct
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import capstone
import unicorn
from unicorn import arm_const as arm
from unicorn import riscv_const as riscv

from augpitn.boards.image import Image
from augpitn.core.errors import DeviceError

# Real RAM does not start as zeros, and what is still this afterwards was never used.
POISON = b"\xa5"
_NEVER = 0xFFFF_FFFF


class Machine(ABC):
    """It has only its own core's instructions, and only its chip's memory."""

    _UNICORN: ClassVar[tuple[int, int]]
    _CONSTANTS: ClassVar[Any]
    _CAPSTONE: ClassVar[tuple[int, int]]
    _ARGUMENTS: ClassVar[tuple[int, ...]]
    _SP: ClassVar[int]
    _LINK: ClassVar[int]
    _PC: ClassVar[int]
    _CODE_BIT: ClassVar[int]
    """What is set in the address of a function."""
    RETURN: ClassVar[bytes]
    """The instruction that returns from one."""

    def __init__(self, image: Image) -> None:
        self.chip = chip = image.chip
        self.core = core = unicorn.Uc(*self._UNICORN)
        core.ctl_set_cpu_model(getattr(self._CONSTANTS, str(chip.core.unicorn_model)))
        readable = unicorn.UC_PROT_READ
        core.mem_map(chip.flash_origin, chip.flash_bytes, readable | unicorn.UC_PROT_EXEC)
        core.mem_write(chip.flash_origin, image.binary)
        core.mem_map(chip.ram_origin, chip.ram_bytes, readable | unicorn.UC_PROT_WRITE)
        core.mem_write(chip.ram_origin, POISON * chip.ram_bytes)
        self._decoder = capstone.Cs(*self._CAPSTONE)

    def read(self, address: int, count: int) -> bytes:
        return bytes(self.core.mem_read(address, count))

    def write(self, address: int, content: bytes) -> None:
        self.core.mem_write(address, content)

    @property
    def pc(self) -> int:
        return int(self.core.reg_read(self._PC))

    def run(self, address: int, until: int = _NEVER) -> None:
        """It also returns at a WFI or when it is stopped. A fault raises `unicorn.UcError`."""
        self.core.emu_start(address | self._CODE_BIT, until)

    def call(self, address: int, arguments: Sequence[int], stack_top: int) -> int:
        back = self.chip.flash_origin + self.chip.flash_bytes - 4
        for register, value in zip(self._ARGUMENTS, arguments, strict=False):
            self.core.reg_write(register, value)
        self.core.reg_write(self._SP, stack_top)
        self.core.reg_write(self._LINK, back | self._CODE_BIT)
        self.run(address, back)
        return int(self.core.reg_read(self._ARGUMENTS[0]))

    def decode(self, address: int, count: int) -> list[tuple[str, str]]:
        """The mnemonic and the operands of each instruction in these bytes."""
        found = list(self._decoder.disasm_lite(self.read(address, count), address))
        if (decoded := sum(size for _, size, _, _ in found)) != count:
            raise DeviceError(f"cannot count the unknown instruction at {address + decoded:#010x}")
        return [(mnemonic, operands) for _, _, mnemonic, operands in found]

    @abstractmethod
    def enter_reset(self) -> int:
        """Do what the core does at a reset, and return the address of its first instruction."""

    @abstractmethod
    def enter_fault(self) -> int:
        """The same for a fault, which Unicorn only reports."""


class ArmMachine(Machine):
    # UC_MODE_MCLASS would override the model with a Cortex-M33.
    _UNICORN = unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB
    _CONSTANTS = arm
    _CAPSTONE = (
        capstone.CS_ARCH_ARM,
        capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS | capstone.CS_MODE_V8,
    )
    _ARGUMENTS = arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R1, arm.UC_ARM_REG_R2, arm.UC_ARM_REG_R3
    _SP, _LINK, _PC = arm.UC_ARM_REG_SP, arm.UC_ARM_REG_LR, arm.UC_ARM_REG_PC
    _CODE_BIT = 1
    RETURN = b"\x70\x47"

    def enter_reset(self) -> int:
        stack_top, handler = struct.unpack("<2I", self.read(self.chip.flash_origin, 8))
        self.core.reg_write(self._SP, stack_top)
        return int(handler)

    def enter_fault(self) -> int:
        stacked = (*self._ARGUMENTS, arm.UC_ARM_REG_R12, self._LINK, self._PC, arm.UC_ARM_REG_XPSR)
        frame = struct.pack("<8I", *(self.core.reg_read(register) for register in stacked))
        stack = self.core.reg_read(self._SP) - len(frame)
        self.write(stack, frame)
        self.core.reg_write(self._SP, stack)
        hard_fault_vector = self.chip.flash_origin + 12
        return int.from_bytes(self.read(hard_fault_vector, 4), "little")


class RiscvMachine(Machine):
    _UNICORN = unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32
    _CONSTANTS = riscv
    _CAPSTONE = capstone.CS_ARCH_RISCV, capstone.CS_MODE_RISCV32 | capstone.CS_MODE_RISCVC
    _ARGUMENTS = tuple(range(riscv.UC_RISCV_REG_A0, riscv.UC_RISCV_REG_A3 + 1))
    _SP, _LINK, _PC = riscv.UC_RISCV_REG_SP, riscv.UC_RISCV_REG_RA, riscv.UC_RISCV_REG_PC
    _CODE_BIT = 0
    RETURN = b"\x82\x80"

    def enter_reset(self) -> int:
        return self.chip.flash_origin

    def enter_fault(self) -> int:
        self.core.reg_write(riscv.UC_RISCV_REG_MEPC, self.pc)
        return int(self.core.reg_read(riscv.UC_RISCV_REG_MTVEC))


MACHINES: dict[str, type[ArmMachine | RiscvMachine]] = {"arm": ArmMachine, "riscv": RiscvMachine}


def power_on(image: Image) -> Machine:
    return MACHINES[image.chip.core.architecture](image)
