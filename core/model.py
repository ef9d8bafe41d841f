"""A trained model: everything that shapes a pressure, and nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from augpitn.core.arrays import Floats, Ints
from augpitn.core.context_config import INPUT_ONE, ContextConfig
from augpitn.core.graph import Graph, batches
from augpitn.core.schema import Schema
from augpitn.core.sensor import Sensor
from augpitn.core.targets import TARGETS

Tuning = Mapping[str, ArrayLike]
"""Members of `augpitn_estimator_config`, by name. Any that is left out is zero."""


class Output(Schema):
    """One output of the graph, and how it becomes a pressure."""

    name: str
    offset_mmhg: float
    scale_mmhg: float


@dataclass(frozen=True)
class Model:
    targets: tuple[Output, ...]
    context: ContextConfig
    graph: Graph
    sensor: Sensor | None = None
    """Absent when the model was trained on a beat table."""
    tuning: Tuning = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [target.name for target in self.targets]

    @property
    def slots(self) -> list[int]:
        """Where each of the model's targets is in a device's result."""
        return [TARGETS.index(name) for name in self.names]

    def predict_mmhg(self, fine_inputs: Ints) -> Floats:
        """The float model, on the int16 rows that the context stage writes."""
        parts = [self.graph(rows / INPUT_ONE) for rows in batches(fine_inputs)]
        return self.to_mmhg(np.concatenate(parts))

    def to_mmhg(self, outputs: Floats) -> Floats:
        """The default network always has three outputs. Those after the targets' are zero."""
        scale = np.array([target.scale_mmhg for target in self.targets])
        return np.asarray(
            outputs[:, : len(scale)] * scale + [target.offset_mmhg for target in self.targets]
        )
