import signal
import subprocess
import time
from contextlib import closing
from dataclasses import replace

import psutil
import pytest

from augpitn import Faults
from augpitn.boards.build import link
from augpitn.boards.description import find_board
from augpitn.core.errors import DeviceError, InputError
from augpitn.device_sim.profiler import Profiler
from augpitn.device_sim.qemu import PROGRAM
from augpitn.device_sim.timing import Cost
from augpitn.device_sim.virtual_board import VirtualBoard

from commands import AUGPITN, cli_json
from ports import Call, Ports, ports_image
from programs import program


def linked(name, source):
    if name == "mps3-an547":
        program(PROGRAM)
    return link({"probe.c": source}, find_board(name).chip)


def assembled(name, body):
    return linked(name, f'__attribute__((naked)) void reset(void) {{ __asm__("{body}"); }}\n')


@pytest.mark.parametrize(("name", "load_cycles"), [("sim-m0", 4), ("sim-m4", 3)])
def test_a_known_loop_is_counted_exactly(name, load_cycles):
    loop = "1: ldr r1, [sp]; ldr r2, [sp]; subs r0, #1; bne 1b; bx lr"
    profiler = Profiler(assembled(name, loop))
    profiler.reserve(bytes(8))
    cost = profiler.measure("reset", 1000)
    assert cost.instructions == 4 * 1000 + 1
    assert cost.cycles == 1000 * (load_cycles + 2) + 999 * 2 + 1


@pytest.mark.parametrize(
    ("name", "loop"),
    [
        ("sim-m33", "1: smlad r1, r1, r1, r1; subs r0, #1; bne 1b; bx lr"),
        ("mps3-an547", "1: vmladava.s8 r2, q0, q1; subs r0, #1; bne 1b; bx lr"),
        ("sim-rv32", "1: mul a1, a1, a2; addi a0, a0, -1; bnez a0, 1b; ret"),
    ],
)
def test_cores_without_a_table_of_cycles_count_their_own_instructions_exactly(name, loop):
    profiler = Profiler(assembled(name, loop))
    for passes in (1, 2, 3, 4, 5, 999_983):
        assert profiler.measure("reset", passes) == Cost(3 * passes + 1, None)


@pytest.mark.parametrize("name", ["sim-m4", "sim-rv32", "mps3-an547"])
def test_a_profiled_image_has_its_initial_data_and_its_faults_are_reported(name):
    source = """
        int given = 7, zero;
        int reset(const int *more) { return given++ + zero++ + *more; }
    """
    profiler = Profiler(linked(name, source))
    more = profiler.reserve((100).to_bytes(4, "little"))
    assert [profiler.call("reset", more) for _ in range(2)] == [107, 109]
    with pytest.raises(DeviceError, match="reset faulted at 0x"):
        profiler.call("reset", 0xF000_0000)


def test_a_fault_on_risc_v_reaches_the_firmwares_handler():
    with closing(VirtualBoard(ports_image("sim-rv32"))) as board:
        ports = Ports(board.uart).booted()
        board.upset("fault")
        assert ports.call(Call.SLEEP) & 0xFFFF_FFFF == 0xDEAD_0000


def test_instructions_that_an_it_block_skips_are_counted():
    body = "cmp r0, #0; ite eq; moveq r1, #1; movne r1, #2; bx lr"
    assert Profiler(assembled("sim-m4", body)).measure("reset", 0).instructions == 5


def test_the_m0_has_no_dsp_instructions_and_no_unaligned_access():
    m0 = find_board("sim-m0").chip
    with pytest.raises(DeviceError, match="faulted"):
        Profiler(replace(assembled("sim-m4", "smlad r0, r0, r0, r0; bx lr"), chip=m0)).call("reset")
    with pytest.raises(DeviceError, match="faulted"):
        Profiler(assembled("sim-m0", "ldr r0, [r0]; bx lr")).call("reset", m0.ram_origin + 1)
    Profiler(assembled("sim-m4", "ldr r0, [r0]; bx lr")).call("reset", m0.ram_origin + 1)


def test_an_image_for_another_board_is_refused(table_run, tmp_path):
    (tmp_path / "pico.elf").write_bytes(table_run.firmware().image(find_board("rpi-pico")).elf)
    with pytest.raises(InputError, match="does not lie in this board's flash"):
        table_run.simulate("sim-m4", tmp_path / "pico.elf")
    with pytest.raises(InputError, match="cannot read the ELF"):
        table_run.simulate("sim-m4", table_run.folder / "run.json")


def test_faults_are_parsed_or_refused_by_name():
    assert Faults.parse(["corrupt=0.01", "reset_at=5,9"]) == Faults(corrupt=0.01, reset_at=(5, 9))
    with pytest.raises(InputError, match="--fault gremlins"):
        Faults.parse(["gremlins=3"])


@pytest.mark.parametrize("options", [[], ["--tcp"]])
def test_sim_serves_one_validate_after_another(table_run, table_file, copy_of, options):
    run = copy_of(table_run).folder
    with subprocess.Popen(
        [*AUGPITN, "sim", run, "--board", "sim-m0", *options], stdout=subprocess.PIPE, text=True
    ) as sim:
        try:
            port = sim.stdout.readline().strip()
            assert all(
                cli_json("validate", run, table_file, "--port", port)["passed"] for _ in range(2)
            )
        finally:
            sim.terminate()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_qemu_does_not_outlive_its_command(table_run, how):
    program(PROGRAM)
    command = [*AUGPITN, "sim", table_run.folder, "--board", "microbit-v1"]
    # A shell's background jobs ignore SIGINT, and their children inherit that.
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as sim:
        sim.stdout.readline()
        (qemu,) = psutil.Process(sim.pid).children()
        sim.send_signal(how)
        assert b"Traceback" not in sim.stderr.read()
    for _ in range(100):
        try:
            if qemu.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.1)
    qemu.kill()
    pytest.fail("QEMU is still running")
