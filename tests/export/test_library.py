"""What `export` writes, used as an engineer would use it."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

import augpitn
from augpitn.compiler.runtimes import run_litert
from augpitn.compiler.tflite_file import read_tflite
from augpitn.core.errors import CheckError, InputError
from augpitn.core.files import write_files
from augpitn.frontend.context import to_counts
from augpitn.runs.store import save_run
from augpitn.toolchain.c_source import read_sources

from commands import contents
from programs import needs_tflite_micro, program, sanitized


def example_output(executable, numbers):
    text = " ".join(map(str, np.ravel(numbers)))
    printed = subprocess.run([executable], input=text, capture_output=True, text=True, check=True)
    return np.array(re.findall(r"[SD]BP (-?[\d.]+) mmHg", printed.stdout), float)


def sanitized_example(run):
    library = run.folder / "export/c"
    return sanitized(read_sources(library) | read_sources(library / "example"))


def test_the_example_turns_samples_into_the_pressures_that_predict_gives(raw_run, raw_file):
    recording = augpitn.Source(raw_file).read(raw_run.stored.model)
    table = raw_run.predict(raw_file, "int")[recording.beats.trial == recording.beats.trial[0]]
    printed = example_output(sanitized_example(raw_run), recording.segments[0])
    assert len(printed) > 30
    np.testing.assert_allclose(printed, table.sbp[table["flags"] == ""], atol=0.051)


def test_the_example_for_a_beat_table_takes_beats_and_survives_any_int32(table_run, table_file):
    beats = augpitn.Source(table_file).read().beats
    counts = to_counts(beats[beats.usable], table_run.stored.model.context)
    executable = sanitized_example(table_run)
    assert 40 < example_output(executable, counts).mean() < 110
    extremes = np.random.default_rng(0).choice([-(2**31), 2**31 - 1, 0, 1], counts.shape)
    assert len(example_output(executable, extremes)) == 0


def test_two_models_link_into_one_program_through_cmake(raw_run, table_run, copy_of, tmp_path):
    copy_of(raw_run, "a run").export(name="wrist")
    copy_of(table_run, "b run").export("int16x8", name="ring")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(two CXX C)\n"
        'add_subdirectory("a run/export/c" wrist)\nadd_subdirectory("b run/export/c" ring)\n'
        "add_executable(two two.cpp)\ntarget_link_libraries(two augpitn_wrist augpitn_ring)\n"
    )
    (tmp_path / "two.cpp").write_text(
        '#include "augpitn_link.h"\n#include "augpitn_ring.h"\n#include "augpitn_wrist.h"\n'
        "int main() { augpitn_gap(&augpitn_wrist_model); augpitn_gap(&augpitn_ring_model);\n"
        "return augpitn_wrist_model.network->bits + augpitn_ring_model.network->bits; }\n"
    )
    for arguments in (
        ["-B", "build", "-DCMAKE_C_FLAGS=-Wall -Wextra -Werror"],
        ["--build", "build"],
    ):
        subprocess.run(
            [program("cmake"), *arguments], cwd=tmp_path, check=True, capture_output=True
        )
    assert subprocess.run([tmp_path / "build/two"]).returncode == 8 + 16


@needs_tflite_micro
def test_the_array_for_tflite_micro_is_the_model_aligned_and_its_arena_suffices(
    table_run, tmp_path
):
    from tflite_micro.python.tflite_micro import runtime

    export = table_run.folder / "export"
    (tmp_path / "dump.cpp").write_text(
        '#include <cstdio>\n#include "augpitn_bp_tflite.h"\n'
        "struct { int n; void AddAdd() { n++; } void AddConv2D() { n++; }\n"
        "void AddFullyConnected() { n++; } void AddReshape() { n++; } } resolver;\n"
        "int main() { AUGPITN_BP_ADD_OPERATORS(resolver);\n"
        "fwrite(augpitn_bp_tflite, sizeof augpitn_bp_tflite, 1, stdout);\n"
        "return (uintptr_t)augpitn_bp_tflite % 16 || resolver.n != AUGPITN_BP_OPERATOR_COUNT; }\n"
    )
    subprocess.run(
        [program("g++"), "dump.cpp", "-I", export / "tflite_micro"], cwd=tmp_path, check=True
    )
    content = subprocess.run([tmp_path / "a.out"], capture_output=True, check=True).stdout
    assert content == (export / "model.tflite").read_bytes()
    header = (export / "tflite_micro/augpitn_bp_tflite.h").read_text()
    arena = int(re.search(r"ARENA_BYTES (\d+)", header)[1])
    runtime.Interpreter.from_bytes(content, arena_size=arena).invoke()


@pytest.mark.parametrize(("precision", "dtype"), [("int8", np.int8), ("int16x8", np.int16)])
def test_every_activation_is_an_integer_and_litert_runs_the_file(
    table_run, copy_of, precision, dtype
):
    run = copy_of(table_run)
    summary = run.export(precision)
    content = (run.folder / "export/model.tflite").read_bytes()
    graph, model = read_tflite(content), run.stored.model
    assert {tensor.dtype for tensor in (*graph.inputs, *(op.output for op in graph.operators))} == {
        np.dtype(dtype)
    }
    rows = run.stored.trained.golden_inputs
    inputs = [
        np.clip(np.round(x / t.scale), *t.limits)
        for t, x in zip(graph.inputs, model.graph.split(rows).values(), strict=True)
    ]
    mmhg = model.to_mmhg(graph.outputs[0].dequantize(run_litert(content, inputs)))
    assert (
        np.abs(mmhg - model.to_mmhg(model.graph(rows))).max()
        < 6 * summary.targets[0].step_mmhg + 0.1
    )


def test_the_onnx_file_takes_channels_first_images_in_any_batch(table_run):
    trained = table_run.stored.trained
    tensors = trained.model.graph.split(trained.golden_inputs[:5].astype(np.float32))
    tensors["waveform"] = tensors["waveform"].transpose(0, 3, 1, 2)
    session = onnxruntime.InferenceSession(table_run.folder / "export/model.onnx")
    np.testing.assert_allclose(
        session.run(None, tensors)[0][:, :1], trained.golden_outputs[:5, :1], atol=1e-4
    )


def test_exporting_again_gives_the_same_bytes(table_run, copy_of):
    run = copy_of(table_run)
    run.export()
    assert contents(run.folder / "export") == contents(table_run.folder / "export")


def test_exporting_again_removes_only_what_was_written(table_run, copy_of):
    run = copy_of(table_run)
    run.build("sim-m4")
    mine = ("export/c/augpitn_port.c", "firmware/app/firmware.bin")
    write_files(run.folder, dict.fromkeys(mine, "not C"))
    run.build("sim-m0")
    run.export(name="other")
    left = set(contents(run.folder))
    assert set(mine) < left and not any("sim-m" in name or "augpitn_bp" in name for name in left)


def test_a_graph_that_misses_the_golden_outputs_is_not_exported(table_run, tmp_path):
    trained = table_run.stored.trained
    wrong = replace(trained, golden_outputs=trained.golden_outputs + 0.1)
    save_run(replace(table_run.stored, folder=tmp_path / "run", trained=wrong))
    with pytest.raises(CheckError, match="from what training gave"):
        augpitn.Run(tmp_path / "run").export()
    assert not (tmp_path / "run/export").exists()


@pytest.mark.parametrize("name", ["a b", "x*/", "Wrist", "", "conv", "link", "frame"])
def test_a_name_that_would_break_the_c_is_refused(table_run, copy_of, name):
    with pytest.raises(InputError, match="name"):
        copy_of(table_run).export(name=name)
