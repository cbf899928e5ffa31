"""Operators on images and on sequences of steps."""

from tests.onnx.building import Computed, Data, np
from tests.onnx.cases.draw import SCALED, case, rigid

# Windows


def sliding(d, kernel):
    """The attributes of a window."""
    padding = d.pick(None, None, None, "VALID", "SAME_UPPER", "SAME_LOWER")
    return {
        "strides": d.maybe([d.between(1, 3) for _ in kernel]),
        "dilations": d.maybe([d.between(1, 2) for _ in kernel]),
        "pads": None if padding else d.maybe([d.between(0, size - 1) for size in kernel * 2]),
        "auto_pad": padding,
    }


@case("Conv ConvInteger QLinearConv ConvTranspose com.microsoft.FusedConv")
def conv(d):
    kernel, groups, (inputs, outputs) = (
        [d.between(1, 4) for _ in d.shape(1, 2)],
        d.between(1, 2),
        d.shape(2, 2),
    )
    dtype, attributes = "uint8" if d.kind in ("ConvInteger", "QLinearConv") else "float32", sliding(d, kernel)
    x = Data([d.size(), inputs * groups, *[d.size() for _ in kernel]], dtype)
    weights, bias = rigid(outputs * groups, inputs, *kernel, dtype=dtype), d.maybe(rigid(outputs * groups))
    if d.kind == "ConvTranspose":
        weights = rigid(inputs * groups, outputs, *kernel)
        attributes["output_padding"] = d.maybe([d.between(0, s - 1) for s in attributes["strides"] or []])
        attributes["output_shape"] = [d.between(1, 12) for _ in kernel] * d.chance(20)
    given = {"ConvInteger": [x, weights], "QLinearConv": [x, *SCALED, weights, *SCALED, *SCALED]}
    attributes |= {"empty": d.kind != "ConvTranspose"}
    attributes["activation"] = "Relu" if "Fused" in d.kind else None
    return d.node(
        *given.get(d.kind, [x, weights, bias]), group=groups, kernel_shape=d.maybe(kernel), **attributes
    )


@case("DeformConv")
def deform_conv(d):
    batch, channels, height, width = d.shape(4, 4)
    x, offsets = Data([batch, channels, height + 1, width + 1]), Data([batch, 8, height, width])
    return d.node(x, rigid(3, channels, 2, 2), offsets, None, d.maybe(Data([batch, 4, height, width])))


@case("MaxPool AveragePool LpPool com.microsoft.QLinearAveragePool")
def pool(d):
    kernel = [d.between(1, 5) for _ in d.shape(1, 2)]
    shape, attributes = [*d.shape(2, 2), *[d.size() for _ in kernel]], sliding(d, kernel)
    attributes |= {"kernel_shape": kernel, "ceil_mode": d.between(0, 1)}
    if "QLinear" in d.kind:
        return d.node(Data(shape, "uint8"), *SCALED, *SCALED, **attributes | {"dilations": None})
    opset = d.pick(23, 17)
    if opset == 17 and d.kind != "MaxPool":
        attributes |= {
            "dilations": None,
            "ceil_mode": attributes["ceil_mode"] if d.kind != "LpPool" else None,
        }
    return d.node(Data(shape), outputs=d.between(1, 1 + (d.kind == "MaxPool")), opset=opset, **attributes)


@case("GlobalAveragePool GlobalMaxPool GlobalLpPool")
def global_pool(d):
    return d.node(Data(d.shape(3)), opset=21)


@case("MaxUnpool")
def max_unpool(d):
    shape = d.shape(4, 4)
    wanted = d.maybe([*shape[:2], *d.near([2 * size for size in shape[2:]])])
    return d.node(Data(shape), Data(shape, "int64"), wanted, kernel_shape=[2, 2], strides=[2, 2])


@case("Col2Im")
def col2im(d):
    height, width = d.shape(2, 2)
    return d.node(Data([d.size(), 8, height * width]), d.numbers([height + 1, width + 1]), [2, 2])


# Resampling


@case("Resize Upsample")
def resize(d):
    shape = [*d.shape(2, 2), d.between(1, 100), d.size()]
    scales = [d.pick(2, 0.5, 1.5, 0.7, 1.3, 1 / 3, 0.9, 1.1, 3.14159) for _ in range(2)]
    mode = d.pick("nearest", "linear", "cubic")
    if d.kind == "Upsample":
        return d.node(Data(shape), np.float32([1, 1, *[scale + 1 for scale in scales]]), opset=9)
    if d.chance(60):
        return d.node(Data(shape), None, np.float32([d.pick(1, 1, 1, 2), 1, *scales]), mode=mode)
    policy = d.pick(None, None, "not_larger", "not_smaller")
    sizes = d.numbers([d.between(bool(policy), 9), d.size()])
    return d.node(
        Data(shape),
        None,
        None,
        sizes,
        axes=d.pick([2, 3], [0, 3]),
        keep_aspect_ratio_policy=policy,
        mode=mode,
    )


@case("GridSample com.microsoft.GridSample")
def grid_sample(d):
    shape = d.shape(4, 4)
    return d.node(Data(shape), Data([shape[0], *d.shape(2, 2), 2]))


@case("AffineGrid")
def affine_grid(d):
    size = d.shape(4, 5)
    return d.node(Data([size[0], len(size) - 2, len(size) - 1]), d.numbers(size))


@case("RoiAlign MaxRoiPool")
def regions(d):
    x, count = Data(d.shape(4, 4)), d.size()
    if d.kind == "MaxRoiPool":
        return d.node(x, Data([count, 5]), pooled_shape=[2, 3], opset=21, empty=False)
    return d.node(x, Data([count, 4]), Data([count], "int64"), output_height=2, opset=21, empty=False)


# Sequences of steps


@case("LSTM GRU RNN")
def recurrent(d):
    (steps, batch, features, size), ways = d.shape(4, 4), d.between(1, 2)
    rows, is_lstm = {"LSTM": 4, "GRU": 3, "RNN": 1}[d.kind] * size, d.kind == "LSTM"
    weights = Data([ways, rows, features]), Data([ways, rows, size]), d.maybe(Data([ways, 2 * rows]))
    lengths = d.pick(None, Data([batch], "int32"), np.int32([d.size()] * batch))
    states = [d.maybe(Data([ways, batch, size])) for _ in range(1 + is_lstm)]
    attributes = {
        "empty": d.kind == "RNN",
        "hidden_size": size,
        "direction": ["forward", "bidirectional"][ways - 1],
    }
    return d.node(
        Data([steps, batch, features]), *weights, lengths, *states, outputs=2 + is_lstm, **attributes
    )


@case("com.microsoft.DynamicQuantizeLSTM")
def dynamic_lstm(d):
    steps, batch, features, size = d.shape(4, 4)
    weights = [np.zeros((1, inputs, 4 * size), "uint8") for inputs in (features, size)]
    optional, scaled = (
        [None, None, d.maybe(Data([1, batch, size])), None, None],
        [np.float32([1]), np.uint8([0])],
    )
    return d.node(
        Data([steps, batch, features]),
        *weights,
        *optional,
        *scaled * 2,
        hidden_size=size,
        outputs=3,
        empty=False,
    )


@case("DFT")
def dft(d):
    x = Data([*d.shape(2, 3), d.between(1, 2)])
    flags = {"onesided": d.between(0, 1), "inverse": d.between(0, 1)}
    return d.node(x, d.maybe(d.numbers(d.between(0, 8))), d.pick(None, 1, -2), **flags)


@case("STFT")
def stft(d):
    size, signal = d.size(), Data([d.size(), d.between(1, 12), 1])
    frame = d.pick([rigid(size), None], [None, d.numbers(size)], [rigid(size), size])
    return d.node(signal, d.numbers(d.between(1, 3)), *frame, onesided=d.between(0, 1), empty=False)


@case("HannWindow HammingWindow BlackmanWindow")
def window(d):
    return d.node(d.pick(Computed, int)(d.between(-1, 4)))


@case("MelWeightMatrix")
def mel_weights(d):
    return d.node(d.numbers(d.size()), d.numbers(d.between(8, 16)), 8000, 0.0, 3000.0)


@case("Attention")
def attention(d):
    batch, groups, length, keys, size, value_size, past = d.shape(7, 7)
    heads, is_flat, has_past = groups * d.between(1, 2), d.chance(50), d.chance(50)
    shapes = [batch, heads, length, size], [batch, groups, keys, size], [batch, groups, keys, value_size]
    inputs = [Data([b, n, h * s] if is_flat else [b, h, n, s]) for b, h, n, s in shapes]
    mask = d.maybe(Data([*d.broadcastable([batch, heads]), length, keys + past * has_past]))
    pasts = [Data([batch, groups, past, size]), Data([batch, groups, past, value_size])] * has_past
    counts = {"q_num_heads": heads, "kv_num_heads": groups} if is_flat else {}
    return d.node(*inputs, mask, *pasts, outputs=3 if has_past else 1, opset=d.pick(23, 24), **counts)


@case("RotaryEmbedding")
def rotary(d):
    batch, heads, length, half = d.shape(4, 4)
    x = Data(d.pick([batch, heads, length, 2 * half], [batch, length, heads * 2 * half]))
    positions = d.maybe(np.tile(np.arange(length) + d.between(0, 1), (batch, 1)))
    table = Data([batch, length, half] if positions is None else [5, half])
    return d.node(x, table, table, positions, num_heads=heads)


@case("com.microsoft.MultiHeadAttention")
def multi_head_attention(d):
    batch, heads, length, keys, size, past = d.shape(6, 6)
    is_split, has_past = d.pick((False, False), (False, True), (True, False))
    total, key = (
        keys + past * has_past,
        [batch, heads, keys, size] if is_split else [batch, keys, heads * size],
    )
    mask = d.maybe(Data(d.pick([batch], [batch, total], [batch, length, total]), "int32"))
    added = d.maybe(Data([d.pick(1, batch), d.pick(1, heads), length, total]))
    bias = None if is_split else d.maybe(rigid(3 * heads * size))
    inputs = [Data([batch, length, heads * size]), Data(key), Data(key), bias, mask, added]
    pasts = [Data([batch, heads, past, size])] * 2 * has_past
    outputs = 3 if has_past else 1 if is_split else d.pick(1, 3)
    return d.node(*inputs, *pasts, outputs=outputs, num_heads=heads, empty=False)


@case("com.microsoft.GroupQueryAttention")
def group_query_attention(d):
    batch, groups, length, past = d.pick(1, 1, 2), d.between(1, 2), d.pick(1, 1, 2, 3), d.between(0, 4)
    heads, size, total = groups * d.between(1, 2), 16, d.pick(length, length + past, length + past, d.size())
    inputs = [Data([batch, length, count * size]) for count in (heads, groups, groups)]
    if d.chance(30):
        inputs = [Data([batch, length, (heads + 2 * groups) * size]), None, None]
    pasts = [d.pick(*[Data([batch, groups, past, size])] * 3, None)] * 2
    ends, tables = (
        np.int32(d.near([total - 1]) * d.pick(batch, batch, batch, 3)),
        [rigid(d.between(3, 7), 8)] * 2 * d.chance(50),
    )
    counts = {"num_heads": heads, "kv_num_heads": groups, "do_rotary": int(bool(tables))}
    return d.node(*inputs, *pasts, ends, np.int32(total), *tables, outputs=3, empty=False, **counts)


@case("com.microsoft.RotaryEmbedding")
def fused_rotary(d):
    batch, heads, length, half = d.shape(4, 4)
    x = Data(d.pick([batch, heads, length, 2 * half], [batch, length, heads * 2 * half]))
    rotated, start = d.maybe(2 * d.between(1, half)), d.between(-1, 2)
    positions = d.pick(
        [start], np.tile(np.arange(length) + start, (batch, 1)), Data([batch, length], "int64")
    )
    table = Data([d.between(4, 7), rotated // 2 if rotated else half])
    counts = {"num_heads": heads if rotated else d.maybe(heads), "rotary_embedding_dim": rotated}
    return d.node(x, positions, table, table, empty=False, **counts)
