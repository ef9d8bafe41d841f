"""The families of kernels: everything that the generator needs to know about each kind of core."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

WEIGHT_OFFSET = 128
"""Some families store int8 weights this much too high, which makes their bytes unsigned."""


class Kernels(IntEnum):
    """The values of AUGPITN_KERNELS."""

    PLAIN = 0
    DSP = 1
    M0 = 2
    RV32 = 3
    HELIUM = 4


@dataclass(frozen=True)
class Family:
    kernels: Kernels
    step: int
    """Elements in one step of the inner product."""
    tiles: Mapping[tuple[int, int], float]
    """The instructions per multiply-add of each tile that it has, by pixels and channels."""
    depthwise_channels: int
    most_unrolled: int
    """Multiply-adds in one pass of the inner loop."""
    gather_cost: float
    """Instructions to put one step into a patch."""
    load_reach: int
    """Bytes past its pointer that the shortest load can read."""
    widens: bool = False
    """Whether int8 values become int16 in a patch."""
    quads: bool = False
    """Whether four int8 channels share three multiplies."""
    wide_bytes: int = 0
    """Of a weight that is stored unpacked, where the family gains by that."""

    def element_bytes(self, bits: int) -> int:
        return 2 if self.widens else bits // 8

    @property
    def macros(self) -> dict[str, int]:
        return {
            "STEP": self.step,
            "TILE_PIXELS": max(pixels for pixels, _ in self.tiles),
            "TILE_CHANNELS": max(channels for _, channels in self.tiles),
            "LOAD_REACH": self.load_reach,
        }


PLAIN = Family(Kernels.PLAIN, 1, {(1, 4): 3.3}, 4, most_unrolled=16, gather_cost=2, load_reach=255)
DSP = Family(
    Kernels.DSP,
    step=4,
    tiles={(2, 2): 0.75, (1, 4): 0.94},
    depthwise_channels=4,
    most_unrolled=288,
    gather_cost=5,
    load_reach=1016,
    widens=True,
    wide_bytes=2,
)
M0 = Family(
    Kernels.M0, 1, {(1, 4): 2.5}, 4, most_unrolled=96, gather_cost=4, load_reach=28, quads=True
)
RV32 = Family(
    Kernels.RV32,
    step=1,
    tiles={(4, 4): 2.0, (3, 4): 2.09, (2, 8): 2.13, (1, 16): 2.57},
    depthwise_channels=4,
    most_unrolled=216,
    gather_cost=3,
    load_reach=2040,
    quads=True,
    wide_bytes=3,
)
HELIUM = Family(
    Kernels.HELIUM,
    step=16,
    tiles={(2, 4): 0.11, (1, 8): 0.14},
    depthwise_channels=8,
    most_unrolled=2304,
    gather_cost=2,
    load_reach=127,
)


def families_for(bits: int) -> tuple[Family, ...]:
    """int16 activations take the DSP kernels on a core with Helium."""
    return (PLAIN, DSP, M0, RV32, HELIUM) if bits == 8 else (PLAIN, DSP, M0, RV32)
