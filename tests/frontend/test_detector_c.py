"""The detector's C, as C."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from augpitn.frontend.detector import (
    CONFIG_WORDS,
    config_words,
    detect,
    device_sources,
    host_sources,
)
from augpitn.frontend.detector_design import design
from augpitn.recordings.synthetic import simulate
from augpitn.toolchain.c_source import read_sources
from augpitn.toolchain.driver import Compiler, compile_c

INT32 = np.iinfo(np.int32)


def sanitized(main):
    if not (gcc := shutil.which("gcc")):
        pytest.skip("the sanitizers need gcc")
    sources = host_sources() | read_sources(Path(__file__).parent, main)
    flags = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    return compile_c(Compiler((gcc,), "sanitized"), sources, flags, "detector")


def test_the_design_names_the_fields_of_the_c_struct_in_order():
    header = device_sources()["augpitn_detector.h"]
    struct = header[: header.index("} augpitn_detector_config")]
    declared = [(n, int(size or 1)) for n, size in re.findall(r"int32_t (\w+)\[?(\d*)", struct)]
    designed = design([np.zeros(1000, np.int32)], 250).detector
    assert [(name, np.size(value)) for name, value in designed.items()] == declared
    assert sum(size for _, size in declared) == CONFIG_WORDS


def hard_samples(rate_hz, counts_per_ohm):
    """A sensor for a pulse, and that pulse around everything that an ADC can give."""
    rng = np.random.default_rng(0)
    pulse = simulate(duration_s=30, rate_hz=rate_hz).bioz_ohm * counts_per_ohm
    sensor = design([pulse.astype(np.int32)], rate_hz)
    count = 10 * rate_hz
    sweep = np.sin(np.linspace(1, 16, count) ** 2) * np.ptp(pulse)
    parts = [
        pulse,
        rng.integers(INT32.min, INT32.max, count, endpoint=True),
        rng.choice([INT32.min, INT32.max], count),
        rng.choice([INT32.min, INT32.max], 40).repeat(rate_hz // 4),
        *(size * sweep for size in (0.001, 1, 3, 6)),
        *(size * np.sign(sweep) * np.ptp(pulse) for size in (0.5, 1, 2, 4)),
        *(size * rng.standard_normal(count) * np.ptp(pulse) for size in (0.01, 1, 4)),
        pulse,
    ]
    return sensor, np.concatenate(parts).clip(INT32.min, INT32.max).astype(np.int32)


@pytest.mark.parametrize("counts_per_ohm", [1e2, 4e7])
@pytest.mark.parametrize("rate_hz", [32, 68, 250, 2000])
def test_any_int32_is_defined_behaviour_and_two_compilers_agree(rate_hz, counts_per_ohm):
    sensor, samples = hard_samples(rate_hz, counts_per_ohm)
    message = config_words(sensor).tobytes() + samples.tobytes()
    result = subprocess.run([sanitized("detector_main.c")], input=message, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    beats = detect([samples], sensor)
    assert len(beats.foot) > 60
    rows = np.column_stack([beats.foot, beats.flags, beats.values])
    np.testing.assert_array_equal(np.frombuffer(result.stdout, np.int32), rows.ravel())


@pytest.mark.parametrize("rate_hz", [32, 125])
def test_any_accepted_config_is_safe_and_blocks_of_any_size_give_the_same_beats(rate_hz):
    sensor, samples = hard_samples(rate_hz, 1e5)
    message = config_words(sensor).tobytes() + samples.tobytes()
    command = [sanitized("detector_fuzz.c"), "1000"]
    result = subprocess.run(command, input=message, capture_output=True, timeout=300)
    assert result.returncode == 0, result.stderr.decode()
    accepted, beats = map(int, result.stdout.split())
    assert 400 < accepted < 900
    assert beats > 10_000
