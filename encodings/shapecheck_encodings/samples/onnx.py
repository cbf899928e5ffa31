"""Samples for ONNX. Their attributes are written as in MLIR."""

from shapecheck.interpreter import Tensor
from shapecheck_encodings.onnx.elements import UNFOLLOWED
from shapecheck_encodings.onnx.sequences import sequence_of
from shapecheck_encodings.samples import Table

OPSET = 23

_IMAGE = "[n, c, h, w]"
_KERNEL = "[m, ci, kh, kw]"
_POOL = "{kernel_shape = [3, 3], strides = [2, 2]}"
_QUANTIZED = "[], []ui8"
_SEQUENCE = "([m, n], [p, q])"


def as_input(value: Tensor) -> Tensor:
    """Listed contents count as computed from sizes, and so are held to the requirements on indices."""
    if value.members:
        return sequence_of(value.members)
    return value if value.contents is None else value._replace(pattern=UNFOLLOWED)


_STANDARD: Table = {
    "Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Mul Or PRelu StringConcat Sub Xor": (
        "[*], [*]",
        "[m, n], [k]",
    ),
    "Max Mean Min Sum": "a: [*], b: [*]",
    "Mod": ("[*], [*]", "[]i64=a, []i64=b"),
    "AffineGrid": "[b, p, q], i64=[n, c, h, w]",
    "ArgMax ArgMin": "[m, n] {axis = 1}",
    "Attention": "[b, heads, s, d], [b, groups, t, e], [b, groups, u, f]",
    "AveragePool LpPool": f"{_IMAGE} {_POOL}",
    "MaxPool": f"{_IMAGE} {_POOL} -> _, _",
    "BatchNormalization": f"{_IMAGE}, [s], [b], [m], [v]",
    "BitCast": "[*] {to = i32}",
    "Cast": ("[*] {to = f16}", "[]i64=k {to = i32}"),
    "BlackmanWindow HammingWindow HannWindow": "[]i64=n",
    "CenterCropPad": "[m, n], i64=[p, q]",
    "Clip": "[*], [p], [q]",
    "Col2Im": "[n, rows, columns], i64=[h, w], i64=[2, 2]",
    "Compress": "[m, n], [k]i1 {axis = 0}",
    "Concat": "a: [m, n], b: [p, q] {axis = 0}",
    "ConcatFromSequence": f"{_SEQUENCE} {{axis = 0}}",
    "Constant": "{value_ints = [2, 3]}",
    "ConstantOfShape": "i64=[m, n]",
    "Conv": f"{_IMAGE}, {_KERNEL}, [b] {{pads = [1, 1, 1, 1], strides = [2, 2]}}",
    "ConvInteger com.microsoft.FusedConv": f"{_IMAGE}, {_KERNEL}",
    "ConvTranspose": f"{_IMAGE}, [ci, m, kh, kw] {{pads = [1, 1, 1, 1], strides = [2, 2]}}",
    "DeformConv": f"{_IMAGE}, [m, ci, 3, 3], [b, taps, p, q]",
    "QLinearConv": f"{_IMAGE}, {_QUANTIZED}, {_KERNEL}, [s], [z]ui8, {_QUANTIZED}",
    "CumSum CumProd": "[m, n], []i64=1",
    "DFT": "[b, n, parts] {onesided = 1}",
    "DepthToSpace SpaceToDepth": f"{_IMAGE} {{blocksize = 2}}",
    "DequantizeLinear QuantizeLinear": "[m, n], [s]",
    "Det com.microsoft.Inverse": "[b, m, n]",
    "Dropout": "[*] -> _, _",
    "DynamicQuantizeLinear": "[*] -> _, _, _",
    "Einsum": 'a: [m, k], b: [j, n] {equation = "ab,bc->ac"}',
    "Expand": "[m, n], i64=[b, p, q]",
    "Flatten GlobalAveragePool GlobalLpPool GlobalMaxPool LRN MeanVarianceNormalization": _IMAGE,
    "GRU RNN": "[steps, b, f], [1, rows, g], [1, rows, size] -> _, _",
    "LSTM": "[steps, b, f], [1, rows, g], [1, rows, size] -> _, _, _",
    "Gather": ("[m, n], [p, q]i64", "[m, n], []i64=i"),
    "GatherElements": "[m, n], [p, q]i64",
    "GatherND com.microsoft.GatherND": "[m, n, d], [k, 2]i64",
    "Gemm com.microsoft.FusedGemm": "[m, k], [j, n], [p]",
    "GridSample com.microsoft.GridSample": f"{_IMAGE}, [b, p, q, d]",
    "GroupNormalization": f"{_IMAGE}, [s], [b] {{num_groups = 4}}",
    "InstanceNormalization": f"{_IMAGE}, [s], [b]",
    "LayerNormalization RMSNormalization SimplifiedLayerNormalization": "[b, n, d], [s]",
    "If": "[]i1=p do "
    '{ %r = "onnx.Constant"() {value_int = 1} : () -> none  "onnx.yield"(%r) : (none) -> () }, '
    '{ %r = "onnx.Constant"() {value_int = 2} : () -> none  "onnx.yield"(%r) : (none) -> () }',
    "Loop": "[]i64=count, []i1=1, x: [m, n] -> _, _ do { ^bb0(%i: none, %go: none, %y: none): "
    '"onnx.yield"(%go, %y, %y) : (none, none, none) -> () }',
    "Scan": "state: [d], x: [steps, e] {num_scan_inputs = 1} -> _, _ do { ^bb0(%y: none, %slice: none): "
    '"onnx.yield"(%y, %slice) : (none, none) -> () }',
    "MatMul MatMulInteger com.microsoft.FusedMatMul com.microsoft.TransposeMatMul": "[p, m, k], [q, j, n]",
    "QLinearMatMul": f"[m, k], {_QUANTIZED}, [j, n], [s], [z]ui8, {_QUANTIZED}",
    "MaxRoiPool": f"{_IMAGE}, [r, k] {{pooled_shape = [7, 7]}}",
    "MaxUnpool": f"{_IMAGE}, [b, d, p, q]i64 {_POOL}",
    "MelWeightMatrix": "[]i64=mels, []i64=n, []i64, [], []",
    "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss": "[n, c], [m]i64, [k]",
    "NonMaxSuppression": "[b, n, k], [images, classes, m], []i64=cap",
    "OneHot": "[n]i64, []i64=d, [k]",
    "Optional OptionalGetElement OptionalHasElement": "[m, n]",
    "Pad": ("[n], i64=[low, high]", '[n], i64=[2, 2] {mode = "reflect"}'),
    "RandomNormal RandomUniform": "{shape = [2, 3]}",
    "Range": "[]i64=a, []i64=b, []i64=step",
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum "
    "ReduceSumSquare": "[b, m, n], i64=[1]",
    "Reshape": ("[b, m, n], i64=[0, -1, 8]", "[m, n], i64=[3, 4]"),
    "Resize": f"{_IMAGE}, [0], [0], i64=[n, c, p, q]",
    "Upsample": f"{_IMAGE} {{opset = 7, scales = [1.0, 1.0, 2.0, 2.0]}}",
    "ReverseSequence": "[steps, b], [k]i64",
    "RoiAlign": f"{_IMAGE}, [r, k], [j]i64 {{output_height = 7, output_width = 7}}",
    "RotaryEmbedding": "[b, heads, s, d], [rows, p], [rows, q], [b, t]i64",
    "STFT": "[b, n, 1], []i64=hop, [frame]",
    "Scatter ScatterElements": "[m, n], [p, q]i64, [r, s]",
    "ScatterND": "[m, n], [k, 1]i64, [p, q]",
    "SequenceAt": f"{_SEQUENCE}, []i64=i",
    "SequenceConstruct": "[m, n], [p, q]",
    "SequenceEmpty": "",
    "SequenceErase SequenceLength": _SEQUENCE,
    "SequenceInsert": f"{_SEQUENCE}, [k]",
    "SplitToSequence": "[m, n], i64=[p, q]",
    "Shape": "[m, n]",
    "Slice": ("[n], i64=[1], i64=[8]", "[n], i64=[start], i64=[end]"),
    "Split": ("[m, n], i64=[p, q] -> _, _", "[m, n] {num_outputs = 3} -> _, _, _"),
    "Squeeze Unsqueeze": "[b, m, n], i64=[1]",
    "TensorScatter": "[b, room, d], [c, s, e]",
    "Tile": "[m, n], i64=[p, q]",
    "TopK": "[m, n], i64=[count] -> _, _",
    "Transpose": "[b, m, n] {perm = [2, 0, 1]}",
    "Unique": "[n] -> _, _, _, _",
    "Where": "[*]i1, [*], [*]",
}

_MICROSOFT: Table = {
    "Attention": "[b, s, f], [g, columns], [k] {num_heads = 4}",
    "BiasGelu FastGelu": "[m, n], [k]",
    "DequantizeLinear QuantizeLinear": "[m, n], [s]",
    "DynamicQuantizeLSTM": "[steps, b, f], [1, g, columns]i8, [1, size, columns]i8",
    "DynamicQuantizeMatMul": "[m, k], [j, n]ui8, [s]",
    "EmbedLayerNormalization": "[b, s]i32, [b, s]i32, [vocabulary, d], [rows, e]",
    "MatMulIntegerToFloat": "[m, k]ui8, [j, n]ui8, [], [s]",
    "GroupQueryAttention": "[b, s, 32], [b, s, 16], [b, s, 16], [b, 1, past, 16], [b, 1, past, 16], [b]i32, "
    "[]i32=total {num_heads = 2, kv_num_heads = 1} -> _, _, _",
    "MultiHeadAttention": "[b, s, 32], [c, t, 32], [d, u, 32] {num_heads = 4}",
    "RotaryEmbedding": "[b, s, 32], i64=[start], [rows, 4], [rows, 4]",
    "MatMulNBits": "[m, k], [*]ui8, [*] {K = 64, N = 32}",
    "QGemm": f"[m, k]ui8, {_QUANTIZED}, [j, n]ui8, {_QUANTIZED}",
    "QLinearAdd QLinearMul": "[*]ui8, [], a_zero: []ui8, b: [*]ui8",
    "QLinearAveragePool": f"{_IMAGE}ui8 {_POOL}",
    "QLinearGlobalAveragePool": f"{_IMAGE}ui8",
    "QLinearConcat": f"{_QUANTIZED}, a: [m, n]ui8, a_scale: [], a_zero: []ui8, b: [p, q]ui8 {{axis = 0}}",
    "SkipLayerNormalization SkipSimplifiedLayerNormalization": "[b, s, d], [c, t, e], [k]",
}

TABLES = {
    "onnx": _STANDARD
    | {" ".join(f"com.microsoft.{name}" for name in names.split()): use for names, use in _MICROSOFT.items()}
}
