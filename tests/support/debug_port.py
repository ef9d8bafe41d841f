"""An nRF52840 as a debug probe sees it, for real flashing tools to work on.

It follows Arm's debug interface (ADIv5), the ARMv7-M debug registers and Nordic's flash controller
as far as OpenOCD and pyOCD use them. The routines that those tools put in RAM run in Unicorn.
Firmware in flash is not executed: the core only counts as running.
"""

import struct
from collections import defaultdict

from unicorn import UC_ARCH_ARM, UC_HOOK_INTR, UC_MODE_MCLASS, UC_MODE_THUMB, Uc, arm_const

FLASH_BYTES, PAGE_BYTES = 0x10_0000, 0x1000
FICR, UICR, RAM, RAM_BYTES = 0x1000_0000, 0x1000_1000, 0x2000_0000, 0x4_0000
PERIPHERALS = 0x4000_0000
NVMC_READY, NVMC_CONFIG, NVMC_ERASEPAGE = 0x4001_E400, 0x4001_E504, 0x4001_E508
NVMC_ERASEALL = 0x4001_E50C
WRITE_ENABLED, ERASE_ENABLED = 1, 2

SYSTEM_CONTROL, ROM_TABLE = 0xE000_E000, 0xE00F_F000
CPUID, AIRCR, DFSR = 0xE000_ED00, 0xE000_ED0C, 0xE000_ED30
DHCSR, DCRSR, DCRDR, DEMCR = 0xE000_EDF0, 0xE000_EDF4, 0xE000_EDF8, 0xE000_EDFC
C_DEBUGEN, C_HALT, S_REGRDY, S_HALT, S_RESET_ST = 1, 2, 1 << 16, 1 << 17, 1 << 25
HALT_REQUEST, BREAKPOINT, VECTOR_CATCH = 1, 2, 8
SYSRESETREQ, VC_CORERESET, REGISTER_WRITE = 4, 1, 1 << 16

DP_IDR, DP_CTRL_STAT, DP_SELECT, DP_RDBUFF = 0x0, 0x4, 0x8, 0xC
POWER_UP_REQUESTS = 0x5000_0000
CSW, TAR, DRW, BANKED_DATA, AP_BASE, AP_IDR = 0x00, 0x04, 0x0C, 0x10, 0xF8, 0xFC
CSW_SIZE, CSW_INCREMENT, CSW_PACKED, CSW_DEVICE_ENABLED = 0x07, 0x10, 0x20, 0x40
CTRL_RESET, CTRL_ERASEALL, CTRL_APPROTECTSTATUS = 0x0, 0x4, 0xC

SP, PC, XPSR, MSP = 13, 15, 16, 17
CORE_REGISTERS = {
    **{number: getattr(arm_const, f"UC_ARM_REG_R{number}") for number in range(16)},
    MSP: arm_const.UC_ARM_REG_SP,
}
THUMB_STATE = 1 << 24
INSTRUCTIONS_PER_READ = 20_000


def _identification(base, component_class, part):
    """The registers by which a debugger recognises one of Arm's CoreSight components."""
    peripheral = (part & 0xFF, 0xB0 | part >> 8, 0x0B, 0x00)
    component = (0x0D, component_class << 4, 0x05, 0xB1)
    words = {base + 0xFE0 + 4 * i: byte for i, byte in enumerate(peripheral + component)}
    return words | {base + 0xFD0: 0x04}


CONSTANTS = {
    FICR + 0x010: PAGE_BYTES,
    FICR + 0x014: FLASH_BYTES // PAGE_BYTES,
    FICR + 0x100: 0x52840,
    FICR + 0x104: int.from_bytes(b"AAF0", "big"),
    FICR + 0x108: 0x2004,
    FICR + 0x10C: RAM_BYTES // 1024,
    FICR + 0x110: FLASH_BYTES // 1024,
    NVMC_READY: 1,
    CPUID: 0x410F_C241,
    ROM_TABLE: (SYSTEM_CONTROL - ROM_TABLE) % 2**32 | 3,
    **_identification(ROM_TABLE, 0x1, 0x4C4),
    **_identification(SYSTEM_CONTROL, 0xE, 0x00C),
}


class Chip:
    """Its flash starts full of `old_flash`. With `protected`, erasing and writing do nothing."""

    def __init__(self, locked=False, protected=False):
        self.old_flash = bytes(range(251)).ljust(PAGE_BYTES, b"\x5a") * (FLASH_BYTES // PAGE_BYTES)
        self.flash, self.uicr = bytearray(self.old_flash), bytearray(b"\xff" * PAGE_BYTES)
        self.locked, self.protected = locked, protected
        self.halted, self.booted_from = False, None
        self._registers, self._was_reset = defaultdict(int), False
        self._core = Uc(UC_ARCH_ARM, UC_MODE_THUMB | UC_MODE_MCLASS)
        self._core.mem_map(RAM, RAM_BYTES)
        for base, size in ((0, FLASH_BYTES), (FICR, 0x2000), (PERIPHERALS, 0x4_0000)):
            self._core.mmio_map(base, size, self._core_reads, base, self._core_writes, base)
        self._core.hook_add(UC_HOOK_INTR, self._breakpoint)

    def reset(self):
        stack, entry = struct.unpack_from("<2I", self.flash)
        self._core.reg_write(CORE_REGISTERS[SP], stack)
        self._core.reg_write(CORE_REGISTERS[PC], entry % FLASH_BYTES | 1)
        self.booted_from, self._was_reset, self.halted = bytes(self.flash), True, False
        self._registers[NVMC_CONFIG] = 0
        if self._registers[DHCSR] & C_DEBUGEN and self._registers[DEMCR] & VC_CORERESET:
            self._halt(VECTOR_CATCH)

    def erase_all(self):
        self.flash[:], self.uicr[:] = b"\xff" * FLASH_BYTES, b"\xff" * PAGE_BYTES
        self.locked = False

    def run(self):
        """Give the core some time, if it is in a debugger's routine."""
        if not self.halted and (pc := self._core.reg_read(CORE_REGISTERS[PC])) >= RAM:
            self._core.emu_start(pc | 1, 0, count=INSTRUCTIONS_PER_READ)

    def read(self, address):
        """The aligned word."""
        if cells := self._cells(address):
            return struct.unpack_from("<I", *cells)[0]
        if RAM <= address < RAM + RAM_BYTES:
            return int.from_bytes(self._core.mem_read(address, 4), "little")
        if address == DHCSR:
            status = S_REGRDY | self.halted * (S_HALT | C_HALT) | self._was_reset * S_RESET_ST
            self._was_reset = False
            return self._registers[DHCSR] | status
        return CONSTANTS.get(address, self._registers[address])

    def write(self, address, data):
        if cells := self._cells(address):
            memory, start = cells
            if self._flash_allows(WRITE_ENABLED):
                for at, byte in enumerate(data, start):
                    memory[at] &= byte
        elif RAM <= address < RAM + RAM_BYTES:
            self._core.mem_write(address, data)
        else:
            self._write_register(address, int.from_bytes(data, "little"))

    def _cells(self, address):
        if address < FLASH_BYTES:
            return self.flash, address
        return (self.uicr, address - UICR) if UICR <= address < UICR + PAGE_BYTES else None

    def _flash_allows(self, mode):
        return self._registers[NVMC_CONFIG] == mode and not self.protected

    def _write_register(self, address, value):
        if address == NVMC_ERASEPAGE and self._flash_allows(ERASE_ENABLED):
            self.flash[value : value + PAGE_BYTES] = b"\xff" * PAGE_BYTES
        elif address == NVMC_ERASEALL and value and self._flash_allows(ERASE_ENABLED):
            self.erase_all()
        elif address == AIRCR:
            if value & SYSRESETREQ:
                self.reset()
        elif address == DFSR:
            self._registers[DFSR] &= ~value
        elif address == DHCSR:
            self._control(value)
        elif address == DCRSR:
            self._transfer_core_register(value & 0x7F, value & REGISTER_WRITE)
        else:
            self._registers[address] = value

    def _control(self, value):
        self._registers[DHCSR] = value & 0xF & ~C_HALT
        if value & C_DEBUGEN and value & C_HALT:
            self._halt(0 if self.halted else HALT_REQUEST)
        elif self.halted:
            self.halted = False
            self._core.ctl_remove_cache(RAM, RAM + RAM_BYTES)

    def _transfer_core_register(self, number, writing):
        if number not in CORE_REGISTERS:
            self._registers[DCRDR] = THUMB_STATE if number == XPSR else 0
        elif writing:
            self._core.reg_write(CORE_REGISTERS[number], self._registers[DCRDR] | (number == PC))
        else:
            self._registers[DCRDR] = self._core.reg_read(CORE_REGISTERS[number])

    def _halt(self, reason):
        self.halted = True
        self._registers[DFSR] |= reason

    def _breakpoint(self, core, _exception, _):
        core.emu_stop()
        self._halt(BREAKPOINT)

    def _core_reads(self, _core, offset, size, base):
        return self.read(base + offset & ~3) >> 8 * (offset % 4) & (1 << 8 * size) - 1

    def _core_writes(self, _core, offset, size, value, base):
        self.write(base + offset, (value % (1 << 8 * size)).to_bytes(size, "little"))


class DebugPort:
    """Access port 0 reaches the chip's memory, and Nordic's port 1 opens a locked chip."""

    def __init__(self, chip):
        self.chip = chip
        self._power = self._select = self._csw = self._tar = 0

    def read_dp(self, address):
        # Each request for power is granted in the bit above it.
        status = self._power | self._power << 1
        return {DP_IDR: 0x2BA0_1477, DP_CTRL_STAT: status, DP_SELECT: self._select}.get(address, 0)

    def write_dp(self, address, value):
        if address == DP_CTRL_STAT:
            self._power = value & POWER_UP_REQUESTS
        elif address == DP_SELECT:
            self._select = value

    def read_ap(self, address):
        port, register = self._selected(address)
        if port == 1:
            status = {AP_IDR: 0x0288_0000, CTRL_APPROTECTSTATUS: int(not self.chip.locked)}
            return status.get(register, 0)
        if port != 0:
            return 0
        if (target := self._target(register)) is not None:
            self.chip.run()
            return self.chip.read(target & ~3)
        registers = {AP_IDR: 0x2477_0011, CSW: self._csw, TAR: self._tar}
        if not self.chip.locked:
            registers |= {CSW: self._csw | CSW_DEVICE_ENABLED, AP_BASE: ROM_TABLE | 3}
        return registers.get(register, 0)

    def write_ap(self, address, value):
        port, register = self._selected(address)
        if (port, register, value) == (1, CTRL_ERASEALL, 1):
            self.chip.erase_all()
        elif (port, register, value) == (1, CTRL_RESET, 1):
            self.chip.reset()
        elif (port, register) == (0, CSW):
            self._csw = value & ~(CSW_PACKED | CSW_DEVICE_ENABLED)
        elif (port, register) == (0, TAR):
            self._tar = value
        elif port == 0 and (target := self._target(register)) is not None:
            lanes = value.to_bytes(4, "little")[target % 4 :]
            self.chip.write(target, lanes[: 1 << (self._csw & CSW_SIZE)])

    def _selected(self, address):
        return self._select >> 24, self._select & 0xF0 | address & 0x0C

    def _target(self, register):
        """The address in the chip's memory that this register stands for, if any."""
        if self.chip.locked:
            return None
        if register & 0xF0 == BANKED_DATA:
            return self._tar & ~0xF | register & 0xC
        if register != DRW:
            return None
        target = self._tar
        if self._csw & CSW_INCREMENT:
            self._tar += 1 << (self._csw & CSW_SIZE)
        return target
