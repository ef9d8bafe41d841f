"""A MAX30009 as its SPI bus shows it. Only the in-phase channel converts."""

import math
from collections import defaultdict
from collections.abc import Callable

from augpitn.core.arrays import Ints
from augpitn.device_sim.faults import Faults
from augpitn.device_sim.playback import Playback
from augpitn.device_sim.sensor_fifo import SensorFifo
from augpitn.frontend.sensors import max30009 as chip
from augpitn.frontend.sensors.max30009 import Bits, Register

_RESET_VALUES: dict[int, int] = {
    Register.FIFO_1: 0x7F,
    Register.FIFO_2: 0x0A,
    Register.PLL_1: 0x40,
    Register.PLL_2: 0xBB,
    Register.BIOZ_6: 0x80,
    Register.PART_ID: chip.IDENTITY,
}
_READ_ONLY = {*range(Register.FIFO_DATA + 1), Register.PART_ID}
_LOCK_MS = 5
_INVALID_DATA = b"\xff"


class Max30009:
    def __init__(self, play: Playback | None = None, faults: Faults = Faults()) -> None:
        self.play, self._faults = play, faults
        self.watch: Callable[[int, Ints], None] = lambda first, counts: None
        """Called with the samples that leave the FIFO, and the number of the first."""
        self.complaints: list[str] = []
        """What the firmware has done that the data sheet forbids."""
        self._fifo: SensorFifo | None = None
        self._idle_ms = 0.0
        self._bandgap_since = self._pll_since = math.inf
        self._interrupt = False
        self.power_on()

    def power_on(self) -> None:
        """Also what a dip in its supply does."""
        self._reset()
        self.registers[Register.STATUS_1] = Bits.PWR_RDY

    @property
    def driving(self) -> bool:
        """Whether the stimulus is on."""
        enabled = self.registers[Register.BIOZ_1] & (Bits.I_EN | Bits.Q_EN)
        return bool(enabled) and not self.registers[Register.SYSTEM] & Bits.SHDN

    @property
    def current_ua(self) -> float:
        return chip.CURRENTS_UA[self._current_step]

    @property
    def stimulus_hz(self) -> float:
        divider = 1 << min(self._field(Register.PLL_1, 1, 4), 13)
        return self._pll_hz / divider / (32 << self._field(Register.BIOZ_1, 6, 2))

    @property
    def rate_hz(self) -> float:
        return self._adc_hz / (8 << self._field(Register.BIOZ_1, 3, 3))

    def read_clock_ms(self) -> int:
        """Time by the samples. Without them, a millisecond passes for each look at the clock."""
        self._idle_ms += self._fifo is None
        return int(self._now_ms)

    def exchange(self, sent: bytes) -> bytes:
        """One transfer, from the fall of the chip select to its rise."""
        if self._faults.no_sensor or len(sent) < 3:
            return bytes(len(sent))
        address, command, value = sent[:3]
        reply = b""
        if not command & Bits.READ:
            self._write(address, value)
        elif address == Register.FIFO_DATA:
            reply = self._read_fifo((len(sent) - 2) // 3).ljust(len(sent) - 2, _INVALID_DATA)
        elif not self._output_is_cut:
            reply = bytes([self._read(address)])
        return (bytes(2) + reply).ljust(len(sent), b"\0")

    def seconds_to_interrupt(self) -> float:
        """0 once for each time that the INT pin has been asserted, and otherwise a guess."""
        self._convert()
        if self._interrupt:
            self._interrupt = False
            return 0.0
        if self._fifo is None or self.registers[Register.STATUS_1] & Bits.A_FULL:
            return math.inf
        return max((self._watermark - len(self._fifo.held)) / self._fifo.samples_per_s, 0.002)

    @property
    def _output_is_cut(self) -> bool:
        """It still listens, so a test can see that the firmware turns the stimulus off."""
        fifo = self._fifo
        return fifo is not None and fifo.converted - len(fifo.held) == self._faults.sensor_gone_at

    @property
    def _now_ms(self) -> float:
        fifo = self._fifo
        return self._idle_ms + (1000 * fifo.converted / fifo.rate_hz if fifo else 0)

    @property
    def _watermark(self) -> int:
        return chip.FIFO_DEPTH - self.registers[Register.FIFO_1]

    @property
    def _current_step(self) -> int:
        return 4 * self._field(Register.BIOZ_3, 2, 2) + self._field(Register.BIOZ_3, 4, 2)

    @property
    def _pll_hz(self) -> int:
        mdiv = self._field(Register.PLL_1, 6, 2) << 8 | self.registers[Register.PLL_2]
        return (mdiv + 1) * (32768 if self.registers[Register.PLL_4] & Bits.CLK_FREQ_SEL else 32000)

    @property
    def _adc_hz(self) -> float:
        return self._pll_hz / (1024 if self.registers[Register.PLL_1] & Bits.NDIV else 512)

    @property
    def _locked(self) -> bool:
        # The lowest and the highest multiples of the two reference clocks that the maker lists.
        in_range = 427 * 32768 <= self._pll_hz <= 875 * 32000
        return in_range and self._now_ms >= self._pll_since + _LOCK_MS and not self._faults.no_lock

    def _field(self, register: Register, lowest_bit: int, width: int) -> int:
        return self.registers[register] >> lowest_bit & (1 << width) - 1

    def _reset(self) -> None:
        self.registers = defaultdict(int, _RESET_VALUES)
        self._follow_enables()

    def _read(self, address: int) -> int:
        if address == Register.FIFO_COUNTER_1:
            self._convert()
        fifo, value = self._fifo, self.registers[address]
        if address == Register.STATUS_1:
            self.registers[address] = 0
            if self._pll_since < math.inf:
                value |= Bits.FREQ_LOCK | Bits.PHASE_LOCK if self._locked else Bits.FREQ_UNLOCK
        elif fifo and address == Register.STATUS_2:
            watched = self.registers[Register.LEADS] & Bits.EN_DRV_OOR
            value, fifo.saw_lead_off = Bits.DRV_OOR if fifo.saw_lead_off and watched else 0, False
        elif fifo and address == Register.FIFO_COUNTER_1:
            value = len(fifo.held) >> 8 << 7 | min(fifo.lost, Bits.OVF_COUNTER)
        elif fifo and address == Register.FIFO_COUNTER_2:
            value = len(fifo.held) & 0xFF
        return value

    def _read_fifo(self, count: int) -> bytes:
        if (fifo := self._fifo) is None:
            return b""
        first = fifo.converted - len(fifo.held)
        counts = fifo.read(count)
        self.watch(first, counts)
        words = counts & (1 << chip.SAMPLE_BITS) - 1 | chip.IN_PHASE_TAG << chip.SAMPLE_BITS
        return words.astype(">u4").view("u1").reshape(-1, 4)[:, 1:].tobytes()

    def _write(self, address: int, value: int) -> None:
        if address == Register.SYSTEM and value & Bits.RESET:
            self._require(self._pll_since == math.inf, "a soft reset with the PLL enabled")
            self._require(self._bandgap_since + 1 <= self._now_ms, "a soft reset with no bandgap")
            self._reset()
        elif address not in _READ_ONLY:
            self.registers[address] = value
            if address == Register.SYSTEM and value & Bits.SHDN:
                self.registers[Register.STATUS_1] = 0
            self._limit_current()
            self._follow_enables()

    def _limit_current(self) -> None:
        """The chip overwrites a current that is too high for the frequency."""
        while self.stimulus_hz < chip.lowest_safe_hz(self.current_ua):
            range_, magnitude = divmod(self._current_step - 1, 4)
            others = self.registers[Register.BIOZ_3] & 0xC3
            self.registers[Register.BIOZ_3] = others | magnitude << 4 | range_ << 2

    def _follow_enables(self) -> None:
        now, registers = self._now_ms, self.registers
        awake = not registers[Register.SYSTEM] & Bits.SHDN
        bandgap = awake and registers[Register.BIOZ_1] & Bits.BG_EN
        pll = awake and registers[Register.PLL_1] & Bits.PLL_EN
        self._bandgap_since = min(self._bandgap_since, now) if bandgap else math.inf
        self._pll_since = min(self._pll_since, now) if pll else math.inf
        if not self.driving:
            self._idle_ms, self._fifo = now, None
        elif self._fifo is None:
            self._check_start()
            connected = registers[Register.MUX_1] & Bits.MUX_EN
            self._fifo = SensorFifo(self.play if connected else None, self._faults, self.rate_hz)

    def _check_start(self) -> None:
        settled = self._now_ms >= self._bandgap_since + chip.BANDGAP_SETTLING_MS
        cycles = self.stimulus_hz / self.rate_hz
        self._require(settled, "a start before the bandgap has settled")
        self._require(self._locked, "a start without the PLL's lock")
        self._require(16_000 <= self._adc_hz <= 36_375, "an ADC clock out of range")
        self._require(cycles >= 0.5, "a sample of less than half the stimulus's cycle")

    def _require(self, condition: bool, complaint: str) -> None:
        if not condition:
            self.complaints.append(complaint)

    def _convert(self) -> None:
        fifo = self._fifo
        if fifo and fifo.convert() and len(fifo.held) >= self._watermark:
            enabled = self.registers[Register.INTERRUPT_ENABLE_1]
            self._interrupt |= bool(enabled & ~self.registers[Register.STATUS_1] & Bits.A_FULL)
            self.registers[Register.STATUS_1] |= Bits.A_FULL
