"""What the sensor port's functions return, and the port's part of the device library."""

from enum import IntEnum
from pathlib import Path

from augpitn.frontend.sensors.max30009 import registers_header
from augpitn.toolchain.c_source import constants_header, read_sources


class SensorStatus(IntEnum):
    """How a call to a sensor ended."""

    OK = 0
    MISSING = 1
    NO_LOCK = 2
    UNSAFE = 3
    BAD_RATE = 4
    BUS = 5
    STOPPED = 6
    FAULT = 7

    @property
    def explanation(self) -> str:
        """The cause and the next step, for an error message."""
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    SensorStatus.OK: "the sensor is working",
    SensorStatus.MISSING: "the sensor does not answer with its identity: check its power and wires",
    SensorStatus.NO_LOCK: "the sensor's clock is not locked: check its supply, and start again",
    SensorStatus.UNSAFE: (
        "the sensor's settings are outside its maker's limits: "
        "lower its current, or raise its frequency"
    ),
    SensorStatus.BAD_RATE: "the sensor has no such rate: record with it, and train on that",
    SensorStatus.BUS: "a transfer to the sensor failed: check its wires",
    SensorStatus.STOPPED: "the sensor has not been started",
    SensorStatus.FAULT: "the sensor lost its settings or gave bad data: check its power and wires",
}


def sensor_sources() -> dict[str, str]:
    """The port, its drivers, and the headers that give them Python's constants."""
    statuses = {f"sensor_{status.name}": status.value for status in SensorStatus}
    return {
        **read_sources(Path(__file__).with_name("c")),
        **constants_header("augpitn_sensor_status", **statuses),
        **registers_header(),
    }
