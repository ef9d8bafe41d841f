"""The real OpenOCD and pyOCD, attached to a simulated chip, with GDB servers on loopback."""

import re
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress

from pyocd.core.exceptions import TransferError
from pyocd.core.session import Session
from pyocd.gdbserver.gdbserver import GDBServer
from pyocd.probe.debug_probe import DebugProbe

from debug_port import RAM, DebugPort
from programs import program


class Probe(DebugProbe):
    """A probe for pyOCD, wired straight to the chip's debug port, or with None to nothing."""

    vendor_name, product_name = "Simulated", "probe"
    unique_id, is_open = "", False
    wire_protocol = DebugProbe.Protocol.SWD
    supported_wire_protocols = (DebugProbe.Protocol.DEFAULT, DebugProbe.Protocol.SWD)
    capabilities = frozenset({DebugProbe.Capability.BANKED_DP_REGISTERS})

    def __init__(self, chip, unique_id="9904AB"):
        super().__init__()
        self._port, self.unique_id = DebugPort(chip), unique_id

    def open(self):
        self.is_open = True

    def close(self):
        self.is_open = False

    def _needs_no_wire(self, *_):
        pass

    connect = disconnect = set_clock = flush = _needs_no_wire

    def read_dp(self, address, now=True):
        if self._port.chip is None:
            raise TransferError("No ACK received")
        return _result(self._port.read_dp(address), now)

    def write_dp(self, address, value):
        self._port.write_dp(address, value)

    def read_ap(self, address, now=True):
        return _result(self._port.read_ap(address), now)

    def write_ap(self, address, value):
        self._port.write_ap(address, value)

    def read_ap_multiple(self, address, count=1, now=True):
        return _result([self._port.read_ap(address) for _ in range(count)], now)

    def write_ap_multiple(self, address, values):
        for value in values:
            self._port.write_ap(address, value)


def _result(value, now):
    return value if now else lambda: value


@contextmanager
def pyocd_server(chip, knows_the_flash=True):
    """Yields its address. pyOCD's generic target takes all memory for RAM."""
    options = {
        "target_override": "nrf52840" if knows_the_flash else "cortex_m",
        "gdbserver_port": 0,
        "serve_local_only": True,
        "stdio_mode": "off",
        "hide_programming_progress": True,
        "no_config": True,
    }
    with Session(Probe(chip), options=options) as session:
        server = GDBServer(session, core=0)
        server.start()
        try:
            yield f"127.0.0.1:{server.port}"
        finally:
            server.stop()


class JtagPort:
    """The debug port behind JTAG's state machine, which is all that OpenOCD can drive over TCP."""

    DPACC, APACC, IDCODE, ABORT = 0xA, 0xB, 0xE, 0x8
    ACKNOWLEDGED = 0b010
    # Each state's successors, with TMS low and high. The data and instruction paths are alike.
    NEXT = {  # noqa: RUF012
        "reset": ("idle", "reset"),
        "idle": ("idle", "select"),
        "select": ("capture", "select instruction"),
        "select instruction": ("capture", "reset"),
        "capture": ("shift", "exit 1"),
        "shift": ("shift", "exit 1"),
        "exit 1": ("pause", "update"),
        "pause": ("pause", "exit 2"),
        "exit 2": ("shift", "update"),
        "update": ("idle", "select"),
    }

    def __init__(self, chip):
        self._port, self._state, self._instruction = DebugPort(chip), "reset", self.IDCODE
        self._scans_instruction, self._bits, self._length, self._result = False, 0, 1, 0

    def serve(self, listener):
        """OpenOCD's `remote_bitbang`: a digit sets TCK, TMS and TDI, and `R` asks for TDO."""
        with suppress(OSError), listener.accept()[0] as wire:
            wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while requests := wire.recv(1 << 16):
                answers = bytearray()
                # OpenOCD lowers the clock before each rise, and only the rise does anything.
                for request in requests.translate(None, b"0123"):
                    if request == ord("R"):
                        answers.append(ord("0") + self._bits % 2)
                    elif ord("4") <= request <= ord("7"):
                        self._clock(tms=request >> 1 & 1, tdi=request & 1)
                wire.sendall(answers)

    def _clock(self, tms, tdi):
        state = self._state
        self._state = self.NEXT[state][tms]
        if state == "shift":
            self._bits = (self._bits | tdi << self._length) >> 1
        elif state == "capture":
            self._bits, self._length = self._captured()
        elif self._state == "capture":
            self._scans_instruction = state == "select instruction"
        elif self._state == "update":
            self._update()
        elif self._state == "reset":
            self._instruction = self.IDCODE

    def _captured(self):
        if self._scans_instruction:
            return 0b0001, 4
        if self._instruction in (self.DPACC, self.APACC, self.ABORT):
            return self._result << 3 | self.ACKNOWLEDGED, 35
        return (0x4BA0_0477, 32) if self._instruction == self.IDCODE else (0, 1)

    def _update(self):
        if self._scans_instruction:
            self._instruction = self._bits
        elif self._instruction in (self.DPACC, self.APACC):
            port, on_dp = self._port, self._instruction == self.DPACC
            reading, address, value = self._bits & 1, self._bits << 1 & 0xC, self._bits >> 3
            if reading:
                self._result = (port.read_dp if on_dp else port.read_ap)(address)
            else:
                (port.write_dp if on_dp else port.write_ap)(address, value)


@contextmanager
def openocd_server(chip, knows_the_flash=True):
    """Yields its address. The chip is declared as in OpenOCD's own nrf52.cfg, but on JTAG."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=JtagPort(chip).serve, args=(listener,), daemon=True).start()
        commands = [
            "bindto 127.0.0.1",
            "gdb_port 0",
            "tcl_port disabled",
            "telnet_port disabled",
            "adapter driver remote_bitbang",
            "remote_bitbang host 127.0.0.1",
            f"remote_bitbang port {listener.getsockname()[1]}",
            "jtag newtap nrf52 cpu -irlen 4",
            "dap create nrf52.dap -chain-position nrf52.cpu",
            "target create nrf52.cpu cortex_m -dap nrf52.dap",
            f"nrf52.cpu configure -work-area-phys {RAM} -work-area-size 0x4000",
            "cortex_m reset_config sysresetreq",
        ]
        if knows_the_flash:
            commands.append("flash bank nrf52.flash nrf5 0 0 1 1 nrf52.cpu")
            commands.append("flash bank nrf52.uicr nrf5 0x10001000 0 1 1 nrf52.cpu")
        arguments = [program("openocd"), "--command", "\n".join(commands)]
        with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as openocd:
            try:
                yield f"127.0.0.1:{_gdb_port(openocd.stderr)}"
            finally:
                openocd.kill()


def _gdb_port(log):
    lines = []
    for line in log:
        lines.append(line)
        if listening := re.search(r"Listening on port (\d+) for gdb", line):
            return listening[1]
    raise AssertionError("OpenOCD did not start:\n" + "".join(lines))
