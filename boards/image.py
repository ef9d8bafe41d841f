"""A linked firmware image, and the files that flashing tools take."""

import io
import struct
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection
from intelhex import IntelHex

from augpitn.boards.description import Chip
from augpitn.core.errors import InputError

_BOOT_BYTES = 256
_UF2_PAYLOAD = 256
_UF2_MAGIC = (0x0A324655, 0x9E5D5157, 0x0AB16F30)
_UF2_HAS_FAMILY = 0x2000


@dataclass(frozen=True)
class Image:
    elf: bytes
    chip: Chip

    @classmethod
    def read(cls, path: Path, chip: Chip) -> "Image":
        try:
            image = cls(path.read_bytes(), chip)
            spans = [(address, address + len(data)) for address, data in image._segments]
        except (OSError, ELFError) as error:
            raise InputError(f"cannot read the ELF file {path}: {error}") from error
        low, high = chip.flash_origin, chip.flash_origin + chip.flash_bytes
        if (
            image._file["e_machine"] != chip.core.elf_machine
            or not spans
            or not all(low <= start and end <= high for start, end in spans)
        ):
            raise InputError(f"{path} does not lie in this board's flash: build it for the board")
        return image

    @cached_property
    def _file(self) -> ELFFile:
        return ELFFile(io.BytesIO(self.elf))

    @cached_property
    def _segments(self) -> list[tuple[int, bytes]]:
        loaded = self._file.iter_segments("PT_LOAD")
        return [(segment["p_paddr"], segment.data()) for segment in loaded if segment["p_filesz"]]

    @cached_property
    def symbols(self) -> dict[str, int]:
        tables = (s for s in self._file.iter_sections() if isinstance(s, SymbolTableSection))
        return {s.name: s["st_value"] for table in tables for s in table.iter_symbols()}

    @cached_property
    def binary(self) -> bytes:
        """The contents of flash, from its start to the end of the code."""
        flash = bytearray()
        for address, data in sorted(self._segments):
            flash = flash.ljust(address - self.chip.flash_origin, b"\xff") + data
        return bytes(flash)

    @property
    def flash_bytes(self) -> int:
        """What the code and its constants take, apart from the slots."""
        return len(self.binary)

    @property
    def storage(self) -> range:
        """The addresses of both slots. An image from before there were slots has none."""
        return range(self.symbols.get("slots_start", 0), self.symbols.get("slots_end", 0))

    @property
    def spans(self) -> list[tuple[int, bytes]]:
        """What flashing writes, and where. It erases the slots, which may hold the last wearer."""
        origin = self.chip.flash_origin
        return [(origin, self.binary.ljust(self.storage.stop - origin, b"\xff"))]

    @property
    def static_ram_bytes(self) -> int:
        return self.symbols["bss_end"] - self.chip.ram_origin

    def sealed(self) -> "Image":
        """With the CRC-32/MPEG-2 that the RP2040's boot ROM checks before it runs anything."""
        boot = self.binary[: _BOOT_BYTES - 4]
        # That CRC is zlib's with every bit in the other order, and no final inversion.
        reflected = zlib.crc32(bytes(_reverse(byte, 8) for byte in boot)) ^ 0xFFFFFFFF
        crc = struct.pack("<I", _reverse(reflected, 32))
        end = self.elf.index(boot) + len(boot)
        return Image(self.elf[:end] + crc + self.elf[end + len(crc) :], self.chip)

    def files(self) -> dict[str, bytes]:
        """The image in each format that its chip's tools take, by suffix."""
        [(_, flash)] = self.spans
        text, hex_file = io.StringIO(), IntelHex()
        hex_file.frombytes(flash, self.chip.flash_origin)
        hex_file.write_hex_file(text)
        files = {"elf": self.elf, "hex": text.getvalue().encode(), "bin": flash}
        return files | ({"uf2": self._uf2(flash)} if self.chip.uf2_family else {})

    def _uf2(self, flash: bytes) -> bytes:
        offsets = range(0, len(flash), _UF2_PAYLOAD)
        return b"".join(
            struct.pack(
                "<8I476sI",
                *_UF2_MAGIC[:2],
                _UF2_HAS_FAMILY,
                self.chip.flash_origin + offset,
                _UF2_PAYLOAD,
                number,
                len(offsets),
                self.chip.uf2_family,
                flash[offset : offset + _UF2_PAYLOAD],
                _UF2_MAGIC[2],
            )
            for number, offset in enumerate(offsets)
        )


def _reverse(value: int, bits: int) -> int:
    return int(f"{value:0{bits}b}"[::-1], 2)
