"""From a case of `protocols` to a device's estimates: by the int8 student, or by its teacher."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from protocols import Case

from augpitn.compiler.tflite_file import write_tflite
from augpitn.core.context_config import INPUT_ONE
from augpitn.core.model import Model
from augpitn.core.recipe import Recipe
from augpitn.core.student import untrained_student
from augpitn.core.targets import PER_MMHG
from augpitn.export.integer_model import Pipeline
from augpitn.export.quantize import calibration_rows, quantize
from augpitn.frontend.estimator import Estimates, Network, estimate
from augpitn.train.default import SETTINGS, Settings, default_teacher, prepare
from augpitn.train.examples import in_batches, input_tensors
from augpitn.train.fitting import fit, with_interval
from augpitn.train.label_selection import keep_labels, trainable

Engine = Callable[..., tuple[Model, Network]]


def int8(case: Case, settings: Settings = SETTINGS, seed: int = 0) -> tuple[Model, Network]:
    """As `train` and `export` make it."""
    fitted = fit(trainable(case.seen, (), case.prior), Recipe(seed=seed), case.prior, settings)
    rows = calibration_rows(fitted.golden_inputs, fitted.augmented_inputs)
    tflite = write_tflite(quantize(fitted.model.graph, rows))
    return fitted.model, Pipeline.of(fitted.model, tflite).pressures


def teacher(case: Case, settings: Settings = SETTINGS, seed: int = 0) -> tuple[Model, Network]:
    """The teacher in the student's place, which is far quicker to fit."""
    seen = keep_labels(case.seen, case.seen.usable)
    examples = prepare(seen, case.prior)
    operator = default_teacher(seen, examples, Recipe(), settings, case.prior)
    model = Model(examples.targets, examples.context, untrained_student(), tuning=examples.tuning)

    def network(inputs):
        tensors = input_tensors(inputs.astype(np.float32) / INPUT_ONE, model.context)
        mmhg = in_batches(operator, *tensors).numpy().clip(0, 999)
        return np.rint(mmhg * PER_MMHG), np.zeros(len(inputs), bool)

    return with_interval(model, seen, case.prior, network), network


def estimates(case: Case, engine: Engine, **options) -> Estimates:
    model, network = engine(case, **options)
    return estimate(case.worn, model, network, case.readings)


def only(case: Case, target: str) -> Case:
    seen, worn = (
        replace(beats, pressure_mmhg={target: beats.pressure_mmhg[target]})
        for beats in (case.seen, case.worn)
    )
    return replace(case, seen=seen, worn=worn)
