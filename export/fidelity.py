"""How far an integer model is from float."""

import numpy as np

from augpitn.compiler.interpreter import trace
from augpitn.core.arrays import Floats, Ints
from augpitn.core.context_config import INPUT_ONE
from augpitn.core.schema import Schema
from augpitn.core.targets import PER_MMHG
from augpitn.export.integer_model import Pipeline
from augpitn.scoring.metrics import rmse


class TargetError(Schema):
    name: str
    rmse_mmhg: float
    max_mmhg: float
    step_mmhg: float
    range_mmhg: tuple[float, float]
    """What the output can represent. Its ends are flagged as saturated."""


class LayerError(Schema):
    layer: str
    rms_steps: float
    """In steps of the layer's output. Rounding alone gives 0.29."""
    percent: float
    """The same, as a share of the layer's own RMS."""


def fine_inputs(rows: Floats) -> Ints:
    """The float model's inputs, as the context stage wrote them."""
    return np.round(rows * INPUT_ONE).astype(np.int16)


def target_errors(shipped: Pipeline, trial: Pipeline, rows: Floats) -> tuple[TargetError, ...]:
    """The shipped model's step and range, and the trial model's error on these rows."""
    model, (output,) = shipped.model, shipped.network.outputs
    errors = trial(fine_inputs(rows)).mmhg - model.to_mmhg(model.graph(rows))
    return tuple(
        TargetError(
            name=target.name,
            rmse_mmhg=np.sqrt(np.mean(error**2)),
            max_mmhg=np.abs(error).max(),
            step_mmhg=output.scale * target.scale_mmhg,
            range_mmhg=tuple(convert(np.array(output.limits)) / PER_MMHG),
        )
        for target, convert, error in zip(
            model.targets, shipped.output_conversions, errors.T, strict=True
        )
    )


def layer_errors(pipeline: Pipeline, rows: Floats) -> tuple[LayerError, ...]:
    """For a model that `quantize` made, whose layers are the float graph's."""
    exact = pipeline.model.graph.trace(rows)
    integers = trace(pipeline.network, pipeline.quantize_inputs(fine_inputs(rows))[0])
    errors = []
    for step in pipeline.network.steps:
        wanted = exact[step.output.name].reshape(len(rows), -1)
        error = rmse(step.output.dequantize(integers[step.output]), wanted)
        size = np.sqrt(np.mean(wanted**2)) or 1.0
        errors.append(
            LayerError(
                layer=str(step), rms_steps=error / step.output.scale, percent=100 * error / size
            )
        )
    return tuple(errors)
