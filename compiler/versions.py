"""The version that TensorFlow's converter gives each operator, which tells a runtime what it needs.

The rules for int8 are those of its `op_version.cc`. Its 16x8 quantizer does not apply that file's
rules for int16, and writes the plain int8 versions.
"""

import numpy as np

from augpitn.compiler.operators import Operator

# In float, and for operators that only reshape or quantize, the version is 1.
_INTEGER_VERSIONS = {
    "CONV_2D": 3,
    "DEPTHWISE_CONV_2D": 3,
    "FULLY_CONNECTED": 4,
    **dict.fromkeys(("ADD", "AVERAGE_POOL_2D", "CONCATENATION", "DEQUANTIZE", "LOGISTIC"), 2),
    **dict.fromkeys(("MAX_POOL_2D", "MEAN", "MUL", "PAD", "SOFTMAX", "TANH", "TRANSPOSE"), 2),
}


def operator_version(operator: Operator) -> int:
    kind, dtype = operator.kind, operator.inputs[0].dtype
    if kind == "FULLY_CONNECTED" and operator.options.get("keepNumDims") and dtype != np.int16:
        return 5
    if kind == "MUL" and dtype == np.int8:
        first, second = operator.inputs
        return 3 if first.scale * second.scale >= operator.output.scale else 2
    return _INTEGER_VERSIONS.get(kind, 1) if dtype in (np.int8, np.int16) else 1
