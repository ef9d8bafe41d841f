"""Opening the run folders of earlier versions. Nothing on disk is changed."""

from typing import Any

import numpy as np

from augpitn.core.targets import TARGETS

Fields = dict[str, Any]

# The estimator's units, as they were when format 2 was defined.
_COARSE_PER_MMHG, _PER_SHARE = 8, 256
# Such a run does not say how many readings it had, so it gets about the interval of a few.
_HALF_WIDTH_SHARE = 0.25
_NOT_LATER = "this run was scored on folds with labels on both sides, so train it again"


def from_format_1(fields: Fields, arrays: Fields) -> tuple[Fields, Fields]:
    """Such a run has no constants for novelty or for steps, and its pressures stay as they were."""
    context = dict(fields["context"])
    context["timescales"] = context.pop("channels")
    usual = np.zeros(len(TARGETS))
    for target in fields["targets"]:
        usual[TARGETS.index(target["name"])] = target["offset_mmhg"] * _COARSE_PER_MMHG
    tuning = {
        "tuning.usual": usual.round(),
        "tuning.base_width": (usual * _HALF_WIDTH_SHARE).round(),
        "tuning.change_share": np.array(_PER_SHARE // 2),
        "tuning.clearest_step": np.array(np.iinfo(np.uint16).max),
    }
    origin = fields["origin"] | {"summary": "", "calibration": {}, "prior_sha256": None}
    changed = {"context": context, "origin": origin, "held_out_objection": _NOT_LATER}
    return fields | changed, arrays | tuning | {"augmented": arrays["golden.inputs"][:0]}
