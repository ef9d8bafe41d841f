"""Personal cuffless blood-pressure models, from wearable bioimpedance to a microcontroller.

The public names load on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from augpitn.any_model import export_tflite, validate_tflite
    from augpitn.bench import bench_tflite
    from augpitn.boards.flash import Programmer
    from augpitn.cohort import run_cohort
    from augpitn.core.errors import AugpitnError
    from augpitn.core.recipe import Recipe
    from augpitn.device_sim.faults import Faults
    from augpitn.evaluation import Limits
    from augpitn.firmware import Firmware
    from augpitn.firmware_bridge.validation import Gate
    from augpitn.monitoring import Monitor
    from augpitn.prior import make_prior
    from augpitn.recorder import Recorder
    from augpitn.run import Run
    from augpitn.source import Source

_MODULES = {
    "AugpitnError": "core.errors",
    "Faults": "device_sim.faults",
    "Firmware": "firmware",
    "Gate": "firmware_bridge.validation",
    "Limits": "evaluation",
    "Monitor": "monitoring",
    "Programmer": "boards.flash",
    "Recipe": "core.recipe",
    "Recorder": "recorder",
    "Run": "run",
    "Source": "source",
    "bench_tflite": "bench",
    "export_tflite": "any_model",
    "make_prior": "prior",
    "run_cohort": "cohort",
    "validate_tflite": "any_model",
}
__all__ = [
    "AugpitnError",
    "Faults",
    "Firmware",
    "Gate",
    "Limits",
    "Monitor",
    "Programmer",
    "Recipe",
    "Recorder",
    "Run",
    "Source",
    "bench_tflite",
    "export_tflite",
    "make_prior",
    "run_cohort",
    "validate_tflite",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'augpitn' has no attribute {name!r}")
        return getattr(import_module(f"augpitn.{_MODULES[name]}"), name)
