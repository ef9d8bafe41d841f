"""The slots of a virtual board: NOR flash that outlives a reset, and whose power can fail."""

import numpy as np

from augpitn.boards.image import Image
from augpitn.device_sim.faults import Faults

_ERASED = 0xFFFF_FFFF


class PowerCut(Exception):
    """The power failed during an operation, which is left partly done."""


class NorFlash:
    """An erase sets every bit of a block, and a write can only clear bits."""

    def __init__(self, image: Image, faults: Faults) -> None:
        self.addresses = image.storage
        self.operations = 0
        """Erases and writes so far."""
        self.cut_at, self.cut_done = faults.power_cut_at, faults.power_cut_done
        """As in `Faults`. A test may move them while the board runs."""
        self._regions = image.chip.flash_blocks
        self._words = np.full(len(self.addresses) // 4, _ERASED, "<u4")
        self._random = np.random.default_rng(abs(faults.seed))

    @property
    def content(self) -> bytes:
        return self._words.tobytes()

    @content.setter
    def content(self, content: bytes) -> None:
        self._words[:] = np.frombuffer(content.ljust(len(self.addresses), b"\xff"), "<u4")

    def erase(self, address: int) -> None:
        size = next((region.step for region in self._regions if address in region), 0)
        block = self._at(address, size)
        # A block's cells are erased all at once, and any of them may finish first.
        self._change(block, np.full_like(block, _ERASED), self._random.permutation(len(block)))

    def program(self, address: int, data: bytes) -> None:
        words = self._at(address, len(data))
        if len(words):
            self._change(words, words & np.frombuffer(data, "<u4"), np.arange(len(words)))

    def _at(self, address: int, count: int) -> np.ndarray:
        """No words, unless these are whole words of the slots: the rest is write-protected."""
        offset = address - self.addresses.start
        allowed = 0 <= offset <= len(self.addresses) - count and (offset | count) % 4 == 0
        return self._words[offset // 4 :][: count // 4 if allowed else 0]

    def _change(self, words: np.ndarray, result: np.ndarray, order: np.ndarray) -> None:
        self.operations += 1
        if self.operations - 1 != self.cut_at:
            words[:] = result
            return
        finished = int(self.cut_done * len(words))
        words[order[:finished]] = result[order[:finished]]
        if self.cut_done > 0:
            torn = order[finished : finished + 1]
            some_bits = self._random.integers(1 << 32, dtype=np.uint32)
            words[torn] ^= (words[torn] ^ result[torn]) & some_bits
        raise PowerCut
