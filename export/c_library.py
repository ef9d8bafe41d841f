"""The device library: front end, network, and the code that joins them into one model."""

import re
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from augpitn import compiler, frontend
from augpitn.compiler.arena import WORD, Buffer
from augpitn.compiler.c_library import Constant, Library, generate
from augpitn.compiler.c_text import render
from augpitn.core.beats import FEATURE_COUNT
from augpitn.core.errors import InputError
from augpitn.core.targets import Target
from augpitn.export.integer_model import PER_MMHG, Conversion, Pipeline, Rails, rails
from augpitn.frontend.detector import config_words, device_sources
from augpitn.toolchain.c_source import Sources, constants_header, read_sources

_HERE = Path(__file__).parent


def render_file(template: str, **values: Any) -> str:
    return render(template, _HERE / "templates", **values)


def model_library(pipeline: Pipeline, name: str, link: Sources) -> Library:
    """Everything from samples to pressure, with the device's end of the protocol."""
    runtime = {
        **read_sources(_HERE / "c"),
        **read_sources(Path(frontend.__file__).with_name("c")),
        **device_sources(),
        **constants_header("augpitn_constants", Target, Rails, per_mmhg=PER_MMHG),
        **link,
    }
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,23}", name):
        raise InputError(f"the name {name!r} must be up to 24 lower-case letters, digits and _")
    if {f"augpitn_{name}.c", f"augpitn_{name}.h"} & {
        *runtime,
        *read_sources(Path(compiler.__file__).with_name("c")),
    }:
        raise InputError(f"the library has its own augpitn_{name}: choose another name")
    network = pipeline.network
    buffers: dict[Hashable, Buffer] = {
        "values": Buffer(WORD * (FEATURE_COUNT + pipeline.model.context.window), -2, -2),
        "fine": Buffer(2 * sum(tensor.size for tensor in network.inputs), -2, -1),
    }
    library, arena = generate(network, name, buffers, list(_model_constants(pipeline)))
    sources = runtime | library.sources
    sources[f"augpitn_{name}.c"] += render_file(
        "model.c", name=name, pipeline=pipeline, arena=arena
    )
    sources[f"augpitn_{name}.h"] = render_file("model.h", name=name, pipeline=pipeline)
    return Library(sources, library.checksums)


def _model_constants(pipeline: Pipeline) -> Iterable[Constant]:
    def conversions(name: str, items: list[Conversion]) -> Constant:
        rows = [(c.from_zero, *c.rescale.for_c, c.to_zero) for c in items]
        return Constant(name, "augpitn_conversion", np.array(rows, "i4,u4,i4,i4"))

    model = pipeline.model
    yield conversions("input_conversions", pipeline.input_conversions)
    yield conversions("output_conversions", pipeline.output_conversions)
    yield Constant.plain("rails", np.array([*map(rails, pipeline.network.steps)], np.uint8))
    yield Constant.plain("context", np.array(model.context.words, np.int32))
    if model.sensor:
        yield Constant.plain("detector", config_words(model.sensor))
