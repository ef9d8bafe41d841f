"""Reading and writing the `.tflite` flatbuffer."""

import struct
from dataclasses import replace
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from augpitn.compiler.operators import Operator, OperatorGraph, Tensor
from augpitn.compiler.support import refuse_unsupported
from augpitn.compiler.versions import operator_version
from augpitn.core.errors import InputError

_IDENTIFIER = b"TFL3"
_SCHEMA_VERSION = 3
_MOST_BYTES = 1 << 26
_ABSENT = -1
"""The index of an optional input that is left out, such as a bias."""
_DTYPES = {
    getattr(schema.TensorType, name.upper()): np.dtype(name)
    for name in ("float16", "float32", "float64", "int8", "uint8", "int16", "int32", "int64")
}
_TYPE_CODES = {dtype: code for code, dtype in _DTYPES.items()}
_KINDS = {code: kind for kind, code in vars(schema.BuiltinOperator).items() if kind.isupper()}
_OPTIONS = {
    "ADD": "AddOptions",
    "AVERAGE_POOL_2D": "Pool2DOptions",
    "CONCATENATION": "ConcatenationOptions",
    "CONV_2D": "Conv2DOptions",
    "DEPTHWISE_CONV_2D": "DepthwiseConv2DOptions",
    "FULLY_CONNECTED": "FullyConnectedOptions",
    "MAX_POOL_2D": "Pool2DOptions",
    "MEAN": "ReducerOptions",
    "MUL": "MulOptions",
    "PACK": "PackOptions",
    "SHAPE": "ShapeOptions",
    "SOFTMAX": "SoftmaxOptions",
    "SQUEEZE": "SqueezeOptions",
    "STRIDED_SLICE": "StridedSliceOptions",
}


def write_tflite(graph: OperatorGraph) -> bytes:
    """The file's bytes. The same graph always gives the same bytes."""
    graph = replace(graph, operators=tuple(map(_as_converted, graph.operators)))
    used = (tensor for op in graph.operators for tensor in (*op.inputs, op.output))
    index = {tensor: i for i, tensor in enumerate(dict.fromkeys((*graph.inputs, *used)))}
    depthwise = {op.inputs[1] for op in graph.operators if op.kind == "DEPTHWISE_CONV_2D"}
    subgraph = schema.SubGraphT()
    subgraph.name = "main"
    subgraph.tensors = [
        _pack_tensor(tensor, buffer=i + 1, channel_axis=3 if tensor in depthwise else 0)
        for tensor, i in index.items()
    ]
    subgraph.inputs = [index[tensor] for tensor in graph.inputs]
    subgraph.outputs = [index[tensor] for tensor in graph.outputs]
    subgraph.operators = [
        _pack_operator(op, graph.kinds.index(op.kind), index) for op in graph.operators
    ]

    model = schema.ModelT()
    model.version = _SCHEMA_VERSION
    model.description = "augpitn"
    model.subgraphs = [subgraph]
    model.operatorCodes = [_pack_code(kind, graph.operators) for kind in graph.kinds]
    model.buffers = [_Buffer(None), *(_Buffer(tensor.data) for tensor in index)]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), _IDENTIFIER)
    return bytes(builder.Output())


def _as_converted(operator: Operator) -> Operator:
    """With the options that TensorFlow's converter adds in int16."""
    added: dict[str, Any] = {}
    if operator.output.dtype == np.int16 and operator.kind in ("CONV_2D", "FULLY_CONNECTED"):
        added = {"quantizedBiasType": schema.TensorType.INT64}
    elif operator.output.dtype == np.int16 and operator.kind == "ADD":
        added = {"potScaleInt16": False}
    return replace(operator, options={**operator.options, **added})


class _Buffer:
    """A buffer on the 16-byte boundary that the schema asks for and its Python classes omit."""

    def __init__(self, data: np.ndarray | None) -> None:
        self._bytes = b"" if data is None else data.tobytes()

    def Pack(self, builder: Any) -> Any:
        builder.Prep(16, len(self._bytes))
        vector = builder.CreateByteVector(self._bytes) if self._bytes else None
        schema.BufferStart(builder)
        if vector:
            schema.BufferAddData(builder, vector)
        return schema.BufferEnd(builder)


def _pack_tensor(tensor: Tensor, buffer: int, channel_axis: int) -> Any:
    packed = schema.TensorT()
    packed.name, packed.shape, packed.buffer = tensor.name, list(tensor.shape), buffer
    packed.type = _TYPE_CODES[tensor.dtype]
    if tensor.scales.size:
        packed.quantization = schema.QuantizationParametersT()
        packed.quantization.scale = tensor.scales.astype(np.float32)
        packed.quantization.zeroPoint = np.full(tensor.scales.size, tensor.zero_point, np.int64)
        packed.quantization.quantizedDimension = channel_axis
    return packed


def _pack_operator(operator: Operator, code: int, index: dict[Tensor, int]) -> Any:
    packed = schema.OperatorT()
    packed.opcodeIndex = code
    packed.inputs = [index[tensor] for tensor in operator.inputs]
    if operator.kind == "FULLY_CONNECTED" and len(packed.inputs) == 2:
        packed.inputs.append(_ABSENT)
    packed.outputs = [index[operator.output]]
    if table := _OPTIONS.get(operator.kind):
        packed.builtinOptionsType = getattr(schema.BuiltinOptions, table)
        packed.builtinOptions = getattr(schema, f"{table}T")()
        vars(packed.builtinOptions).update(operator.options)
    return packed


def _pack_code(kind: str, operators: tuple[Operator, ...]) -> Any:
    """As in TensorFlow, all operators of a kind share the highest version that any needs."""
    packed = schema.OperatorCodeT()
    packed.version = max(operator_version(op) for op in operators if op.kind == kind)
    packed.builtinCode = getattr(schema.BuiltinOperator, kind)
    packed.deprecatedBuiltinCode = min(packed.builtinCode, 127)
    return packed


def read_model_file(path: str | Path) -> bytes:
    try:
        if Path(path).stat().st_size > _MOST_BYTES:
            raise InputError(f"{path} is too big for any board: it has over {_MOST_BYTES >> 20} MB")
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_tflite(content: bytes) -> OperatorGraph:
    """The graph in a file. Unknown operators are refused here, and lowering judges the rest."""
    if content[4:8] != _IDENTIFIER:
        raise InputError("it is not a .tflite file")
    try:
        return _unpack(schema.ModelT.InitFromPackedBuf(content, 0))
    except (struct.error, ValueError, TypeError, IndexError, OverflowError) as error:
        raise InputError("the file is truncated or damaged") from error


def _unpack(model: Any) -> OperatorGraph:
    # Other subgraphs are reached only through operators that are refused, such as WHILE.
    subgraph = model.subgraphs[0]
    kinds = [_unpack_kind(model.operatorCodes[op.opcodeIndex]) for op in subgraph.operators or ()]
    refuse_unsupported(kinds)
    tensors = [_unpack_tensor(tensor, model.buffers) for tensor in subgraph.tensors]
    operators = []
    for kind, packed in zip(kinds, subgraph.operators or (), strict=True):
        inputs = tuple(tensors[i] for i in packed.inputs if i != _ABSENT)
        options = vars(packed.builtinOptions) if packed.builtinOptions else {}
        operators.append(Operator(kind, inputs, tensors[packed.outputs[0]], options))
    return OperatorGraph(
        tuple(tensors[i] for i in subgraph.inputs),
        tuple(operators),
        tuple(tensors[i] for i in subgraph.outputs),
    )


def _unpack_kind(code: Any) -> str:
    number = max(code.builtinCode, code.deprecatedBuiltinCode)
    kind = _KINDS.get(number, f"number {number}")
    return f"{kind} {code.customCode.decode()}" if code.customCode else kind


def _unpack_tensor(packed: Any, buffers: list[Any]) -> Tensor:
    name = (packed.name or b"").decode()
    if packed.type not in _DTYPES or packed.sparsity is not None:
        raise InputError(f"tensor {name!r} is sparse or has an unsupported type")
    dtype = _DTYPES[packed.type]
    shape = () if packed.shape is None else tuple(int(side) for side in packed.shape)
    raw = buffers[packed.buffer].data
    data = None if raw is None or not len(raw) else np.frombuffer(raw, dtype).reshape(shape)
    quantization = packed.quantization
    if quantization is None or quantization.scale is None or not len(quantization.scale):
        return Tensor(name, shape, dtype, data=data)
    scales, zero_points = np.array(quantization.scale), set(map(int, quantization.zeroPoint))
    # Output channels are the first axis of weights, or the last of depthwise ones.
    axis = 0 if len(shape) == 1 else quantization.quantizedDimension
    per_output = len(scales) == 1 or (
        len(scales) == shape[axis] and (axis == 0 or (axis, shape[0]) == (3, 1))
    )
    if not per_output or len(zero_points) != 1:
        raise InputError(f"tensor {name!r} is quantized neither per tensor nor per output channel")
    return Tensor(name, shape, dtype, scales, zero_points.pop(), data)
