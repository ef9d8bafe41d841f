"""The integer model from beat to pressure: the host's twin of `augpitn.c`."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from augpitn.compiler.fixed_point import Rescale
from augpitn.compiler.interpreter import trace
from augpitn.compiler.layers import Layer, MaxPool, Network, Transpose
from augpitn.compiler.lowering import load_network
from augpitn.core.arrays import Floats, Ints, Mask
from augpitn.core.context_config import INPUT_ONE
from augpitn.core.errors import InputError
from augpitn.core.flags import Flag
from augpitn.core.graph import batches
from augpitn.core.model import Model
from augpitn.core.targets import PER_MMHG, Target
from augpitn.export.device_constants import Rails
from augpitn.frontend.estimator import config_words


@dataclass(frozen=True)
class Conversion:
    """An `augpitn_conversion`."""

    from_zero: int
    rescale: Rescale
    to_zero: int

    def __call__(self, values: Ints) -> Ints:
        return self.rescale(values.astype(np.int64) - self.from_zero) + self.to_zero


@dataclass(frozen=True)
class Inference:
    """One row for each beat."""

    outputs: Ints
    """The network's output tensor."""
    pressures: Ints
    """For each of the model's targets, in thousandths of a mmHg."""
    saturated: Mask

    @property
    def mmhg(self) -> Floats:
        return self.pressures / PER_MMHG

    @property
    def flags(self) -> Ints:
        return np.asarray(self.saturated * int(Flag.SATURATED))


@dataclass(frozen=True)
class Pipeline:
    model: Model
    tflite: bytes
    identity: str
    """A digest of everything that shapes a result: weights, scaling, estimator and filter."""

    @classmethod
    def of(cls, model: Model, tflite: bytes) -> "Pipeline":
        parts = (*model.targets, model.context, model.sensor)
        settings = "".join(part.model_dump_json() for part in parts if part)
        tuning = config_words(model.context, model.tuning).tobytes()
        digest = hashlib.sha256(tflite + settings.encode() + tuning)
        return cls(model, tflite, digest.hexdigest()[:16])

    @cached_property
    def network(self) -> Network:
        network = load_network(self.tflite)
        sizes = [[tensor.size for tensor in side] for side in (network.inputs, network.outputs)]
        graph = self.model.graph
        inputs = [int(np.prod(shape)) for shape in graph.inputs.values()]
        if sizes != [inputs, [graph(np.zeros((1, sum(inputs)))).size]]:
            raise InputError("the .tflite has other inputs or outputs than the trained model")
        return network

    @property
    def target_slots(self) -> list[Target]:
        return [Target[target.name.upper()] for target in self.model.targets]

    @property
    def input_conversions(self) -> list[Conversion]:
        return [
            Conversion(0, Rescale.by(1 / (INPUT_ONE * tensor.scale)), tensor.zero_point)
            for tensor in self.network.inputs
        ]

    @property
    def output_conversions(self) -> list[Conversion]:
        (output,) = self.network.outputs
        return [
            Conversion(
                output.zero_point,
                Rescale.by(output.scale * target.scale_mmhg * PER_MMHG),
                round(target.offset_mmhg * PER_MMHG),
            )
            for target in self.model.targets
        ]

    def quantize_inputs(self, fine: Ints) -> tuple[list[Ints], Mask]:
        """The input tensors, and the beats for which one is out of range."""
        tensors, saturated = [], np.zeros(len(fine), bool)
        parts = np.split(fine, np.cumsum([tensor.size for tensor in self.network.inputs])[:-1], 1)
        for tensor, convert, part in zip(
            self.network.inputs, self.input_conversions, parts, strict=True
        ):
            values = convert(part)
            tensors.append(np.clip(values, *tensor.limits).astype(tensor.dtype))
            saturated |= (np.abs(values - tensors[-1]) > 1).any(axis=1)
        return tensors, saturated

    def __call__(self, fine: Ints) -> Inference:
        """Run on the int16 rows that the estimator writes."""
        outputs, saturated = map(np.concatenate, zip(*map(self._run, batches(fine)), strict=True))
        pressures = [convert(outputs[:, i]) for i, convert in enumerate(self.output_conversions)]
        return Inference(outputs, np.stack(pressures, axis=1), saturated)

    def pressures(self, fine: Ints) -> tuple[Ints, Mask]:
        """The same, as the estimator takes a network."""
        inference = self(fine)
        return inference.pressures, inference.saturated

    def _run(self, fine: Ints) -> tuple[Ints, Mask]:
        inputs, saturated = self.quantize_inputs(fine)
        values = trace(self.network, inputs)
        for step in self.network.steps:
            low, high = step.output.limits
            watched = {Rails.NONE: [], Rails.HIGH: [high], Rails.BOTH: [low, high]}[rails(step)]
            saturated |= np.isin(values[step.output], watched).any(axis=1)
        return values[self.network.outputs[0]], saturated


def rails(step: Layer) -> Rails:
    """A ReLU's floor is no saturation, and neither is a value that was only copied."""
    if isinstance(step, Transpose | MaxPool):
        return Rails.NONE
    return Rails.BOTH if step.clamp[0] < step.output.zero_point else Rails.HIGH
