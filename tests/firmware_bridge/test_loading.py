"""One firmware for every wearer: loading, the two slots, and cuts in the power."""

import json
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from augpitn import Faults
from augpitn.boards.description import find_board, known_boards
from augpitn.core.errors import DeviceError, InputError
from augpitn.device_sim.qemu import PROGRAM
from augpitn.export.folder import open_export
from augpitn.export.link_constants import Message, Report
from augpitn.export.model_file import Field, ModelFile
from augpitn.firmware import Firmware
from augpitn.firmware_bridge.connection import Connection
from augpitn.firmware_bridge.device import beat_messages, reports
from augpitn.firmware_bridge.loading import load_model
from augpitn.firmware_bridge.protocol import message, words
from augpitn.firmware_bridge.wire import Wire
from augpitn.frontend.context import to_counts

from commands import cli, cli_json, refusal
from programs import program


class Rebooted(Exception):
    pass


class Wearer(Connection):
    """Uses the model as the wearer's own firmware does, and gives up at a reset."""

    def __init__(self, port, run):
        beats = run.stored.excerpt.beats
        counts = to_counts(beats[beats.usable], run.stored.model.context)[:3]
        self._beats = message(Message.GAP) + beat_messages(counts, [0] * len(counts))
        super().__init__(Wire(port))

    def require(self, greeting):
        if self.replays:
            raise Rebooted

    def sbp(self):
        return reports(self.transact(self._beats))[-1, Report.SBP]

    def calibrate(self, sbp_mmhg):
        self.sbp()
        return self.transact(message(Message.CUFF, words([1000 * sbp_mmhg, 0, 0]))) == words([0, 1])

    def close(self):
        super().close()
        self._wire.close()


@pytest.fixture
def board():
    with Firmware.of().simulate() as board:
        yield board


@contextmanager
def connected(port):
    with closing(Wire(port)) as wire, closing(Connection(wire)) as connection:
        yield connection


def file_of(run):
    return open_export(run.stored).model_file


def state_after_reset(board, run):
    board.emulator.reset()
    return state(board, run)


def state(board, run):
    """Whom the device holds, and the pressure that it gives if that is `run`."""
    with closing(Wearer(board.port, run)) as wearer:
        held = wearer.greeting.identity, wearer.greeting.checksum
        return *held, wearer.sbp() if held[0] == file_of(run).identity else None


def states_after_each_cut(board, run, act):
    """Cut the power at every erase and write of `act`, which is given a `Wearer`."""
    flash, start = board.emulator.flash, board.emulator.flash.content
    first = flash.operations
    with closing(Wearer(board.port, run)) as wearer:
        act(wearer)
    operations, whole, states = flash.operations - first, state_after_reset(board, run), []
    cuts = [(i, 0.5) for i in range(operations)]
    cuts += [(i, done) for i in range(operations)[-5:] for done in (0, 0.97, 1)]
    for number, done in sorted(cuts):
        flash.content = start
        board.emulator.reset()
        with closing(Wearer(board.port, run)) as wearer, pytest.raises(Rebooted):
            flash.cut_at, flash.cut_done = flash.operations + number, done
            act(wearer)
        states.append(state(board, run))
    return states, whole, operations


def test_the_commands_put_one_person_after_another_on_one_firmware(
    board, raw_run, table_run, raw_file, table_file, copy_of
):
    first, second = copy_of(raw_run, "first"), copy_of(table_run, "second")
    assert "holds no model" in first.validate(raw_file, port=board.port).error
    loaded = cli_json("load", first.folder, "--port", board.port)
    assert (loaded["identity"], loaded["replaced"]) == (file_of(first).identity, None)
    assert first.validate(raw_file, port=board.port).passed
    assert second.load(board.port).replaced == loaded["identity"]
    board.emulator.reset()
    assert second.validate(table_file, port=board.port).passed
    assert "holds another model" in first.validate(raw_file, port=board.port).error
    assert file_of(first).content[-64:] not in board.emulator.flash.content


@pytest.mark.parametrize(
    "faults",
    [
        Faults(baud=115_200, latency_s=0.002, corrupt=0.001, boot_text="hello\r\n"),
        Faults(lose_replies=0.1, seed=3),
        Faults(boot_s=0.3, reset_at=(3000, 9000)),
        Faults(power_cut_at=40),
    ],
    ids=["slow and corrupt", "lost replies", "resets", "power cut"],
)
def test_a_load_gets_through_a_bad_link(raw_run, faults):
    with Firmware.of().simulate(faults=faults) as board:
        assert raw_run.load(board.port).identity == file_of(raw_run).identity


def test_a_cut_at_any_point_of_a_load_leaves_the_old_model_or_the_new(board, raw_run, table_run):
    raw_run.load(board.port)
    with closing(Wearer(board.port, raw_run)) as wearer:
        assert wearer.calibrate(150)
    old, file = state_after_reset(board, raw_run), file_of(table_run)
    states, new, operations = states_after_each_cut(board, raw_run, lambda w: load_model(w, file))
    assert new == (file.identity, file.checksum, None) and operations > 100
    assert states == [old] * states.count(old) + [new] * states.count(new)
    assert set(states) == {old, new}


@pytest.mark.parametrize("log", ["has room", "is full"])
def test_a_cut_while_a_calibration_is_saved_leaves_the_old_one_or_the_new(board, raw_run, log):
    raw_run.load(board.port)
    flash = board.emulator.flash
    free_pages = (len(flash.content) // 2 - len(file_of(raw_run).content)) // 64 - 1
    with closing(Wearer(board.port, raw_run)) as wearer:
        assert all(wearer.calibrate(150) for _ in range(free_pages if log == "is full" else 1))
    old = state_after_reset(board, raw_run)
    states, new, operations = states_after_each_cut(board, raw_run, lambda w: w.calibrate(100))
    assert operations > 100 if log == "is full" else operations == 1
    assert old[:2] == new[:2] and old[2] - new[2] > 20_000
    assert set(states) == {old, new}


@pytest.mark.parametrize("compiled_in", [False, True])
def test_a_calibration_outlives_a_reset_and_validate_but_not_a_load(
    raw_run, raw_file, copy_of, compiled_in
):
    run = copy_of(raw_run)
    with (run.firmware() if compiled_in else Firmware.of()).simulate() as board:
        if not compiled_in:
            run.load(board.port)
        with closing(Wearer(board.port, run)) as wearer:
            plain = wearer.sbp()
            assert wearer.calibrate(170)
            calibrated = wearer.sbp()
        assert calibrated - plain > 20_000
        assert run.validate(raw_file, port=board.port).passed
        with closing(Wearer(board.port, run)) as wearer:
            assert wearer.sbp() == calibrated
        assert state_after_reset(board, run)[2] == calibrated
        run.load(board.port)
        assert state_after_reset(board, run)[2] == plain


def test_a_model_that_is_refused_leaves_the_last_one(board, raw_run, table_run, copy_of):
    raw_run.load(board.port)
    old, file = state_after_reset(board, raw_run), file_of(table_run)
    newer = file.content[:4] + words([file[Field.VERSION] + 1]) + file.content[8:]
    for content, reason in (
        (file.content[:-400], "cut short"),
        (file.content[:-4] + b"oops", "checksum is wrong"),
        (newer, "newer"),
        (file.content * 3, "too big"),
    ):
        with connected(board.port) as connection, pytest.raises(DeviceError, match=reason):
            load_model(connection, ModelFile(content))
    wide = copy_of(table_run)
    wide.export("int16x8")
    assert "another shape" in refusal("load", wide.folder, "--port", board.port, status=3)
    (wide.folder / "export/model.bin").write_bytes(file.content)
    with pytest.raises(InputError, match="damaged or was replaced"):
        wide.load(board.port)
    assert state_after_reset(board, raw_run) == old


def test_a_model_that_rots_in_flash_is_not_replaced_by_someone_elses(raw_run, table_run):
    with raw_run.simulate() as board:
        table_run.load(board.port)
        flash, last = board.emulator.flash, file_of(table_run).content[-64:]
        flash.content = flash.content.replace(last, bytes(64))
        assert state_after_reset(board, raw_run)[0] is None


def test_a_slot_that_version_1_stored_gives_its_model_and_calibration(board):
    stored = Path(__file__).parents[1] / "export/stored_version_1"
    known, flash = json.loads((stored / "results.json").read_text()), board.emulator.flash
    model, log = ((stored / name).read_bytes() for name in ("model.bin", "slot_end.bin"))
    flash.content = model.ljust(len(flash.content) // 2 - len(log), b"\xff") + log
    board.emulator.reset()
    with connected(board.port) as connection:
        (report,) = reports(connection.transact(beat_messages([known["beat"]], [0])))
    assert report[Report.SBP] == known["after"][0]


def test_loading_can_be_compiled_out(raw_run):
    closed = raw_run.firmware(loading=False)
    assert "augpitn_store_finish" not in closed.image(find_board("sim-m4")).symbols
    assert "augpitn_link_load" in raw_run.firmware().image(find_board("sim-m4")).symbols
    with closed.simulate() as board:
        with pytest.raises(DeviceError, match="built without loading"):
            raw_run.load(board.port)
        with connected(board.port) as connection, pytest.raises(DeviceError, match="refused"):
            connection.transact(message(Message.LOAD, file_of(raw_run).content))


def test_a_microbit_v1_takes_a_model_through_its_flash_controller(table_run, table_file, copy_of):
    program(PROGRAM)
    with Firmware.of().simulate("microbit-v1") as board:
        table_run.load(board.port)
        assert copy_of(table_run).validate(table_file, port=board.port).passed


@pytest.mark.parametrize("name", ["sim-m4", *(b.name for b in known_boards() if b.usb)])
def test_the_firmware_fits_24_kb_of_flash_and_4_5_kb_of_ram(name, tmp_path):
    built = Firmware.of().build(name, out=tmp_path)
    assert built.flash_bytes <= 24 * 1024 and built.ram_bytes <= 4.5 * 1024


def test_build_needs_no_run(tmp_path):
    cli("build", "--board", "sim-m4", cwd=tmp_path)
    assert (tmp_path / "firmware/sim-m4/firmware.elf").exists()


def test_a_loaded_beat_takes_at_most_30000_instructions(raw_run):
    assert raw_run.bench().firmware.instructions_per_beat <= 30_000
