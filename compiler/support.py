"""Which operators compile, and what to change in Keras or its converter to avoid the others."""

from collections.abc import Iterable

from augpitn.core.errors import InputError

SUPPORTED = (
    *("ADD", "AVERAGE_POOL_2D", "CONCATENATION", "CONV_2D", "DEPTHWISE_CONV_2D", "DEQUANTIZE"),
    *("EXPAND_DIMS", "FULLY_CONNECTED", "LOGISTIC", "MAX_POOL_2D", "MEAN", "MUL", "PACK", "PAD"),
    *("QUANTIZE", "RESHAPE", "SHAPE", "SOFTMAX", "SQUEEZE", "STRIDED_SLICE", "TANH", "TRANSPOSE"),
)
_INT8_ONLY = "converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]"
QUANTIZE_FULLY = (
    "quantize it fully, with converter.optimizations = [tf.lite.Optimize.DEFAULT], a "
    f"converter.representative_dataset, and {_INT8_ONLY}"
)
_ADVICE = {
    ("CUSTOM",): f"set converter.allow_custom_ops = False and {_INT8_ONLY}",
    ("FILL", "REDUCE_PROD", "GATHER", "BROADCAST_TO", "BROADCAST_ARGS", "RANGE", "TILE"): (
        "if it comes from an unknown batch size, convert with keras.Input(..., batch_size=1)"
    ),
    ("SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND"): (
        "a dilated convolution is split up like this unless you convert with "
        "keras.Input(..., batch_size=1)"
    ),
    ("RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "MINIMUM", "MAXIMUM"): (
        "the converter fuses a ReLU or ReLU6 only straight after a convolution, a dense layer or "
        "an Add, so put it there"
    ),
    ("LEAKY_RELU", "PRELU", "ELU", "GELU", "HARD_SWISH"): (
        "no converter setting avoids it, so train with relu, relu6, tanh or sigmoid"
    ),
    ("WHILE", "UNIDIRECTIONAL_SEQUENCE_LSTM", "UNIDIRECTIONAL_SEQUENCE_RNN", "LSTM", "SVDF"): (
        "no converter setting avoids a recurrent layer, so use Conv1D in its place"
    ),
    ("REDUCE_MAX",): "in place of global max pooling, use MaxPooling with the whole length",
    ("SUB", "DIV"): "if it comes from a Normalization layer, normalize outside the model",
    ("PADV2", "MIRROR_PAD"): "pad with zeros",
    ("ARG_MAX", "CAST"): "do that outside the model",
}


def refuse_unsupported(kinds: Iterable[str]) -> None:
    by_advice: dict[str, list[str]] = {}
    for kind in sorted(set(kinds) - set(SUPPORTED)):
        advice = (text for names, text in _ADVICE.items() if kind.split()[0] in names)
        otherwise = "no converter setting avoids it, so change the layer"
        by_advice.setdefault(next(advice, otherwise), []).append(kind)
    if by_advice:
        reasons = (f"{', '.join(names)} ({advice})" for advice, names in by_advice.items())
        raise InputError(f"it has {' and '.join(reasons)}; supported are {', '.join(SUPPORTED)}")
