"""The device library, assembled in this one place: front end, network, link, and their model."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from augpitn.compiler.arena import Buffer
from augpitn.compiler.c_text import render
from augpitn.compiler.layers import Network
from augpitn.compiler.loadable import LoadableNetwork, loadable_network
from augpitn.compiler.lowering import load_network
from augpitn.compiler.tflite_file import write_tflite
from augpitn.core.beats import FEATURE_COUNT
from augpitn.core.context_config import ContextConfig
from augpitn.core.defaults import DEFAULT_NAME
from augpitn.core.errors import InputError
from augpitn.core.student import untrained_student
from augpitn.core.targets import Target
from augpitn.export import device_constants, model_file
from augpitn.export.device_constants import CONVERSION, Rails, Showing
from augpitn.export.integer_model import Conversion, Pipeline, rails
from augpitn.export.link_constants import protocol_header
from augpitn.export.model_file import Field, ModelFile, Status
from augpitn.export.quantize import quantize
from augpitn.frontend import detector, estimator
from augpitn.frontend.sensors.port import sensor_sources
from augpitn.toolchain.c_source import constants_header, read_sources

_HERE = Path(__file__).parent
_SLOWEST_MILLIHZ = 1000 * detector.SLOWEST_TICK_HZ


@dataclass(frozen=True)
class Library:
    sources: dict[str, str]
    shape: str
    """A firmware takes the `model.bin` of any library with the same shape."""


def render_file(template: str, **values: Any) -> str:
    return render(template, _HERE / "templates", **values)


def network_link() -> dict[str, str]:
    """The part of the link that knows nothing of blood pressure."""
    return read_sources(_HERE / "link") | protocol_header()


def flash_port() -> dict[str, str]:
    return read_sources(_HERE / "c", "augpitn_flash.h")


def model_library(pipeline: Pipeline, name: str) -> tuple[Library, ModelFile]:
    """The library with the person compiled in, and the same person as a file."""
    context = pipeline.model.context
    made = loadable_network(pipeline.network)
    file = _model_file(pipeline, _shape(made, context), made.block)
    return _library(pipeline.network, context, name, pipeline, file), file


@cache
def empty_library() -> Library:
    """The shape of the default recipe in int8, with nobody in it."""
    graph, context = untrained_student(), ContextConfig(window=1, resolution=())
    inputs = np.random.default_rng(0).uniform(-1, 1, (256, context.input_size))
    return _library(load_network(write_tflite(quantize(graph, inputs, "int8"))), context)


def _library(
    network: Network,
    context: ContextConfig,
    name: str = DEFAULT_NAME,
    pipeline: Pipeline | None = None,
    file: ModelFile | None = None,
) -> Library:
    words = np.frombuffer(file.content if file else b"", "<u4")
    made = loadable_network(
        network,
        name,
        {"fine": Buffer(2 * context.input_size, -1, -1)},
        linked=f"COMPILED_IN({file[Field.NETWORK] if file else 0})",
        declaration=render_file("person.c", name=name, file=file, words=words),
    )
    runtime, shape = _runtime(), _shape(made, context)
    source, header = f"augpitn_{name}.c", f"augpitn_{name}.h"
    if {source, header} & set(runtime):
        raise InputError(f"the library has its own augpitn_{name}: choose another name")
    sources = runtime | made.sources
    sources[source] += render_file(
        "model.c",
        name=name,
        shape=shape,
        estimator_words=estimator.state_words(context),
        fine_offset=made.arena.offsets["fine"],
    )
    sources[header] = render_file("model.h", name=name, shape=shape, pipeline=pipeline)
    return Library(sources, shape)


def _runtime() -> dict[str, str]:
    """The files that are the same for every model."""
    constants = constants_header(
        "augpitn_constants",
        *(Target, Rails, Showing, Field, Status, CONVERSION),
        file_magic=model_file.MAGIC,
        file_version=model_file.VERSION,
        calibration_version=device_constants.CALIBRATION_VERSION,
        reading_seconds=device_constants.READING_SECONDS,
        age_never=device_constants.AGE_NEVER,
        age_unknown=device_constants.AGE_UNKNOWN,
        longest_wait_s=estimator.LONGEST_WAIT_S,
        slowest_millihz=_SLOWEST_MILLIHZ,
    )
    front_end = detector.device_sources() | estimator.device_sources() | sensor_sources()
    return read_sources(_HERE / "c") | constants | front_end | network_link()


def _shape(network: LoadableNetwork, context: ContextConfig) -> str:
    facts = network.digest, estimator.state_words(context)
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _model_file(pipeline: Pipeline, shape: str, block: bytes) -> ModelFile:
    model, sensor = pipeline.model, pipeline.model.sensor
    outputs = np.zeros(len(Target), CONVERSION.dtype)
    outputs[model.slots] = [_record(c, i) for i, c in enumerate(pipeline.output_conversions)]
    units_per_count = np.float32(sensor.units_per_count if sensor else 0)
    fields = {
        Field.TARGETS: sum(1 << slot for slot in model.slots),
        Field.RATE_MILLIHZ: round(1000 * sensor.rate_hz) if sensor else 0,
        Field.UNITS_PER_COUNT: int(units_per_count.view(np.uint32)),
        Field.VALUES: FEATURE_COUNT + model.context.window,
    }
    design = detector.config_words(sensor) if sensor else np.zeros(detector.CONFIG_WORDS, np.int32)
    sections = {
        Field.DETECTOR: design.tobytes(),
        Field.INPUTS: b"".join(_record(c).tobytes() for c in pipeline.input_conversions),
        Field.OUTPUTS: outputs.tobytes(),
        Field.RAILS: bytes(map(rails, pipeline.network.steps)),
        Field.ESTIMATOR: estimator.config_words(model.context, model.tuning).tobytes(),
        Field.NETWORK: block,
    }
    return ModelFile.of(shape, pipeline.identity, fields, sections)


def _record(conversion: Conversion, element: int = 0) -> np.ndarray:
    multiplier, shift = conversion.rescale.for_c
    members = conversion.from_zero, element, multiplier, shift, conversion.to_zero
    return np.array(members, CONVERSION.dtype)
