"""A trained model: everything that shapes a pressure, and nothing else."""

from dataclasses import dataclass

import numpy as np

from augpitn.core.arrays import Floats, Ints
from augpitn.core.context_config import INPUT_ONE, ContextConfig
from augpitn.core.graph import Graph, batches
from augpitn.core.schema import Schema
from augpitn.core.sensor import Sensor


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

    def predict_mmhg(self, fine_inputs: Ints) -> Floats:
        """The float model, on the int16 rows that the context stage writes."""
        parts = [self.graph(rows / INPUT_ONE) for rows in batches(fine_inputs)]
        return self.to_mmhg(np.concatenate(parts))

    def to_mmhg(self, outputs: Floats) -> Floats:
        scale = np.array([target.scale_mmhg for target in self.targets])
        return np.asarray(outputs * scale + [target.offset_mmhg for target in self.targets])
