"""The version that TensorFlow's converter gives each operator, which tells a runtime what it needs.

The rules are those of its `op_version.cc`, for the types that are written here.
"""

import numpy as np

from augpitn.compiler.operators import Operator

# By the type of the first input. In float, and for the operators that only reshape, it is 1.
_INT8_AND_INT16 = {
    "ADD": (2, 3),
    "AVERAGE_POOL_2D": (2, 3),
    "CONCATENATION": (2, 3),
    "CONV_2D": (3, 1),
    "DEPTHWISE_CONV_2D": (3, 1),
    "DEQUANTIZE": (2, 3),
    "FULLY_CONNECTED": (4, 1),
    "LOGISTIC": (2, 3),
    "MAX_POOL_2D": (2, 3),
    "MEAN": (2, 3),
    "MUL": (2, 4),
    "PAD": (2, 3),
    "SOFTMAX": (2, 3),
    "TANH": (2, 3),
    "TRANSPOSE": (2, 5),
}
_WITH_BIAS_TYPE = {"CONV_2D": 8, "FULLY_CONNECTED": 11}


def operator_version(operator: Operator) -> int:
    kind, options, output = operator.kind, operator.options, operator.output
    dtype = operator.inputs[0].dtype
    if kind == "QUANTIZE":
        return 2 if output.dtype == np.int16 else 1
    if kind in _WITH_BIAS_TYPE and dtype == np.int16 and options.get("quantizedBiasType"):
        return _WITH_BIAS_TYPE[kind]
    if kind == "FULLY_CONNECTED" and options.get("keepNumDims"):
        return 5
    if kind == "ADD" and dtype == np.int16 and options.get("potScaleInt16", True):
        return 1
    if kind == "MUL" and dtype == np.int8:
        first, second = operator.inputs
        return 3 if first.scale * second.scale >= output.scale else 2
    if kind in _INT8_AND_INT16 and dtype in (np.int8, np.int16):
        return _INT8_AND_INT16[kind][dtype == np.int16]
    return 1
