"""Counting instructions in Unicorn, by basic block, since its hook on each one misses some."""

import ctypes
from array import array
from collections.abc import Sequence

import numpy as np
import unicorn
from unicorn.unicorn_py3.unicorn import uclib

from augpitn.boards.image import Image
from augpitn.core.errors import DeviceError
from augpitn.device_sim.machine import power_on
from augpitn.device_sim.timing import Cost, block_cycles

# The engine, the block's address and its size. Leaving out the user's data saves converting it.
_BlockHook = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint32)
_SIZE_BITS = 16


class UnicornMeter:
    def __init__(self, image: Image) -> None:
        self._machine = power_on(image)
        self.read = self._machine.read
        self._blocks = array("Q")
        note = self._blocks.append
        self._callback = _BlockHook(lambda _, address, size: note(address << _SIZE_BITS | size))
        self._hook = ctypes.c_size_t()

    def write(self, address: int, content: bytes) -> None:
        self._machine.write(address, content)
        self._machine.core.ctl_remove_cache(address, address + len(content) + 1)

    def call(self, address: int, arguments: Sequence[int], stack_top: int) -> int:
        try:
            return self._machine.call(address, arguments, stack_top)
        except unicorn.UcError as error:
            raise DeviceError(f"faulted at {self._machine.pc:#010x}: {error}") from error

    def start_counting(self) -> None:
        # `hook_add` wraps a callback in two more Python calls, which take most of the time.
        core, everywhere = self._machine.core, (ctypes.c_uint64(1), ctypes.c_uint64(0))
        del self._blocks[:]
        kind, hook = unicorn.UC_HOOK_BLOCK, ctypes.byref(self._hook)
        uclib.uc_hook_add(core._uch, hook, kind, self._callback, None, *everywhere)
        core.ctl_flush_tb()

    def stop_counting(self) -> Cost:
        machine, timing = self._machine, self._machine.chip.core.timing
        uclib.uc_hook_del(machine.core._uch, self._hook)
        machine.core.ctl_flush_tb()
        trace = np.array(self._blocks, np.int64)
        instructions = cycles = 0
        blocks, counts = np.unique(trace, return_counts=True)
        for block, passes in zip(blocks.tolist(), counts.tolist(), strict=True):
            decoded = machine.decode(*divmod(block, 1 << _SIZE_BITS))
            instructions += passes * len(decoded)
            cycles += passes * block_cycles(decoded, timing) if timing else 0
        if not timing:
            return Cost(instructions, None)
        starts, sizes = np.divmod(trace, 1 << _SIZE_BITS)
        taken = int(np.count_nonzero((starts + sizes)[:-1] != starts[1:]))
        return Cost(instructions, cycles + taken * timing.taken_branch_cycles)
