"""The real driver, in a real image, against the emulated MAX30009."""

import math
import struct
import tracemalloc
from collections import deque
from contextlib import closing, contextmanager

import numpy as np
import pytest

from augpitn.boards.description import find_board
from augpitn.core.errors import InputError
from augpitn.device_sim.faults import Faults
from augpitn.device_sim.playback import Playback
from augpitn.device_sim.simulator import Simulator
from augpitn.device_sim.virtual_board import VirtualBoard
from augpitn.frontend.sensors.max30009 import Register
from augpitn.frontend.sensors.port import SensorStatus

from ports import Call, Ports, build_ports, ports_image

COUNTS = np.random.default_rng(0).integers(-(2**19), 2**19, 3000)
COUNTS[:4] = -(2**19), 2**19 - 1, -1, 0
PLAY = Playback.of(COUNTS, 250, math.inf)


@contextmanager
def board(play=PLAY, image=None, **faults):
    with closing(VirtualBoard(image or ports_image("sim-m0"), Faults(**faults), play)) as emulator:
        yield Ports(emulator.uart).booted(), emulator
        assert emulator.sensor.complaints == []


def record(ports, count, capacity=100):
    """As `augpitn record` would: NaN stands for a lost sample, or one with a lead off."""
    signal = []
    while len(signal) < count:
        block = ports.take(capacity)
        assert block.status == SensorStatus.OK
        signal += [np.nan] * block.lost
        signal += [np.nan] * len(block.samples) if block.lead_off else block.samples.tolist()
    return np.array(signal[:count], float)


def without(*gaps):
    signal = COUNTS.astype(float)
    for start, count in gaps:
        signal[start : start + count] = np.nan
    return signal


def with_settings(**settings):
    """Past the description's own checks, as a user's firmware could set them."""
    described = find_board("sim-m0")
    sensor = described.sensor.model_copy(update=settings)
    return build_ports(described.model_copy(update={"sensor": sensor}))


@pytest.mark.parametrize("name", ["sim-m0", "sim-rv32"])
def test_each_start_gives_the_recording_exactly_and_then_a_lead_off(name):
    with board(image=ports_image(name)) as (ports, _):
        for capacity in (37, 256):
            assert ports.start() == (SensorStatus.OK, 250)
            signal = record(ports, len(COUNTS) + 10, capacity)
            np.testing.assert_array_equal(signal, [*COUNTS, *[np.nan] * 10])


def test_the_stimulus_is_low_and_runs_only_between_start_and_stop():
    with board() as (ports, emulator):
        chip = emulator.sensor
        assert ports.take().status == SensorStatus.STOPPED
        assert not chip.driving
        ports.start()
        assert chip.driving and chip.current_ua == 32
        assert ports.call(Call.STOP) == 0
        assert not chip.driving
        assert ports.take().status == SensorStatus.STOPPED


def test_a_reset_of_the_processor_stops_the_stimulus():
    with board() as (ports, emulator):
        ports.start()
        emulator.reset()
        ports.booted()
        assert not emulator.sensor.driving


def test_the_registers_are_those_of_the_data_sheets_worked_example():
    """Its fifth, written out so that a wrong constant cannot cancel: 40 kHz at 156.25 Hz."""
    with board(image=with_settings(stimulus_hz=40_000, current_ua=640)) as (ports, emulator):
        assert ports.start(156.25) == (SensorStatus.OK, 156.25)
        registers = emulator.sensor.registers
        # The example has 625 × 32.768 kHz, and 640 × 32 kHz is the same 20.48 MHz.
        assert (registers[0x17] >> 6 << 8 | registers[0x18], registers[0x1A]) == (639, 0)
        assert registers[0x17] & 0x3F == 0b1_0001_1  # NDIV 1024, KDIV 2, PLL_EN
        assert registers[0x20] == 0b11_100_101  # DAC_OSR 256, ADC_OSR 128, BG_EN, I_EN
        assert registers[0x22] == 0b00_10_11_00  # VDRV_MAG 2, IDRV_RGE 3, a sine current


def test_every_rate_gets_clocks_that_the_data_sheet_allows():
    exact = [16, 31.25, 32, 50, 64, 100, 125, 128, 200, 250, 256, 360, 400, 500, 1000, 2000]
    others = [26.702, 26.703, 106.81, 106.812, *np.geomspace(16.1, 1999, 30).round(3)]
    with board() as (ports, emulator):
        for wanted in exact + others:
            status, rate_hz = ports.start(wanted)
            assert status == SensorStatus.OK
            assert rate_hz == (wanted if wanted in exact else pytest.approx(wanted, rel=0.0012))
            assert emulator.sensor.rate_hz == pytest.approx(rate_hz, abs=0.00051)
            assert 50_000 <= emulator.sensor.stimulus_hz < 100_000
        for wanted in (15.9, 2001, 4e6):
            assert ports.start(wanted)[0] == SensorStatus.BAD_RATE
            assert not emulator.sensor.driving


def test_the_driver_refuses_a_current_that_is_too_high_for_its_frequency():
    with board(image=with_settings(stimulus_hz=16_383, current_ua=1280)) as (ports, emulator):
        assert ports.start()[0] == SensorStatus.UNSAFE
        assert not emulator.sensor.driving


@pytest.mark.parametrize("lost", [1, 126, 127, 128, 700])
def test_an_overflow_is_a_gap_of_the_right_length(lost):
    with board(overflow_at=(300, 1500), overflow_samples=lost) as (ports, _):
        ports.start()
        np.testing.assert_array_equal(record(ports, 3000), without((300, lost), (1500, lost)))


def test_firmware_that_falls_behind_real_time_overflows_the_fifo_by_itself():
    with board(Playback.of(COUNTS, 1000, loop=True)) as (ports, emulator):
        ports.start()
        while emulator.sensor.read_clock_ms() < 800:
            ports.call(Call.SLEEP, 50)
        block = ports.take()
    assert block.lost > 127
    # The driver's clock has whole milliseconds, which here are whole samples.
    assert block.samples.tolist() == COUNTS.take(block.lost + np.arange(256), mode="wrap").tolist()


def test_samples_from_while_a_lead_was_off_are_flagged_however_late_they_are_taken():
    with board(lead_off_at=500, lead_off_samples=200) as (ports, _):
        ports.start()
        np.testing.assert_array_equal(record(ports, 3000, capacity=30), without((500, 200)))


@pytest.mark.parametrize(
    ("fault", "status"), [("no_sensor", SensorStatus.MISSING), ("no_lock", SensorStatus.NO_LOCK)]
)
def test_a_chip_that_cannot_start_is_named_and_left_off(fault, status):
    with board(**{fault: True}) as (ports, emulator):
        assert ports.start()[0] == status
        assert not emulator.sensor.driving


@pytest.mark.parametrize(
    ("upset", "status"),
    [
        (lambda chip: None, SensorStatus.MISSING),
        (lambda chip: chip.power_on(), SensorStatus.FAULT),
        (lambda chip: chip.registers.update({Register.PLL_1: 1}), SensorStatus.NO_LOCK),
    ],
    ids=["a loose wire", "a dip in the supply", "a lost lock"],
)
def test_a_fault_while_measuring_ends_the_stimulus(upset, status):
    gone_at = 100 if status == SensorStatus.MISSING else None
    with board(sensor_gone_at=gone_at) as (ports, emulator):
        ports.start()
        np.testing.assert_array_equal(record(ports, 100), COUNTS[:100])
        upset(emulator.sensor)
        block = ports.take()
        assert (block.status, len(block.samples)) == (status, 0)
        assert not emulator.sensor.driving
        assert ports.take().status == SensorStatus.STOPPED


def test_the_sensors_interrupt_ends_a_sleep():
    with board() as (ports, _):
        # In one write, or the wait for the second request would take the interrupt.
        ports.send(Call.START, data=struct.pack("<3I", Call.SLEEP, 30_000, 0))
        status, _, slept_ms = ports.words(3)
    assert status == SensorStatus.OK and slept_ms < 30_000


def test_full_speed_loses_nothing_and_keeps_nothing():
    with board(Playback.of(COUNTS, 125, math.inf, loop=True)) as (ports, emulator):
        given = deque(maxlen=8)
        emulator.sensor.watch = lambda first, counts: given.append(counts)
        ports.start()
        tracemalloc.start()
        for first in range(0, 60_000, 256):
            block = ports.take()
            assert not (block.lost or block.lead_off)
            assert np.array_equal(block.samples, COUNTS.take(first + np.arange(256), mode="wrap"))
            assert np.array_equal(block.samples, np.concatenate(given))
        kept, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert kept < 100_000


def test_a_recording_is_resampled_to_the_rate_that_is_asked_for():
    with board(Playback.of(10 * np.arange(1000), 100, math.inf)) as (ports, _):
        ports.start(250)
        assert record(ports, 500).tolist() == list(range(0, 2000, 4))


def test_counts_too_big_for_the_converter_lose_their_baseline_and_then_their_resolution():
    pulse = np.sin(np.arange(1000) / 10)
    fine = Playback.of(50 + 0.1 * pulse, 125, units_per_count=1e-6)
    coarse = Playback.of(50 + 3 * pulse, 125, units_per_count=1e-6)
    assert (fine.units_per_count, coarse.units_per_count) == pytest.approx((1e-6, 1e-5))
    np.testing.assert_allclose(fine.counts - fine.counts[0], 1e5 * pulse, atol=1)
    np.testing.assert_allclose(coarse.counts - coarse.counts[0], 3e5 * pulse, atol=1)


def test_what_cannot_be_played_is_refused():
    with pytest.raises(InputError, match="--speed must be above 0"):
        Playback.of(COUNTS, 125, speed=0)
    with pytest.raises(InputError, match="no samples"):
        Playback.of([np.nan], 125)
    with pytest.raises(InputError, match="runs in QEMU, with no sensor"):
        Simulator(find_board("microbit-v1"), ports_image("microbit-v1"), play=PLAY)
