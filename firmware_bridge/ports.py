"""Finding a board's serial port by its USB identity."""

from collections.abc import Collection

from serial.tools import list_ports

from augpitn.core.errors import DeviceError


def usb_ports(identities: Collection[str]) -> list[str]:
    """A port for each board whose `vendor:product` is one of these.

    A probe may offer several ports, as the nRF52840 DK's does. Its first is the board's UART.
    """
    found = [p for p in list_ports.comports() if p.vid and f"{p.vid:04x}:{p.pid:04x}" in identities]
    first: dict[tuple[object, ...], str] = {}
    for port in sorted(found, key=lambda p: (p.location or "", p)):
        first.setdefault((port.vid, port.pid, port.serial_number or port.device), port.device)
    return sorted(first.values())


def only_usb_port(identities: Collection[str]) -> str | None:
    """The one match, if any. Among several there is no telling, so the user must choose."""
    ports = usb_ports(identities)
    if len(ports) > 1:
        raise DeviceError(
            f"several boards are connected: choose with --port from {', '.join(ports)}"
        )
    return ports[0] if ports else None
