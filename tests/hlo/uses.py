"""Strategies for one use of each op, on small shapes that are mostly, but not always, right."""

from math import prod

from hypothesis import strategies as st

from tests.hlo.writing import COMPARATOR, Data, Known, Use, array, dense, reducer

BUILDERS, FAMILIES = {}, {}


class Pick:
    def __init__(self, draw):
        self.draw = draw

    def number(self, low, high):
        return self.draw(st.integers(low, high))

    def one(self, *choices):
        return self.draw(st.sampled_from(choices))

    def numbers(self, count, low, high):
        return [self.number(low, high) for _ in range(count)]

    def shape(self, least=0, most=3):
        return [self.one(2, 3, 1, 4, 5, 6, 0) for _ in range(self.number(least, most))]

    def shuffled(self, entries):
        return self.draw(st.permutations(entries))

    def axes(self, rank, count=None):
        return self.shuffled(range(rank))[: self.number(0, rank) if count is None else count]

    def nearly(self, entries, low=0):
        """The entries, now and then with one of them changed."""
        entries = list(entries)
        if entries and self.number(0, 4) == 4:
            place = self.number(0, len(entries) - 1)
            entries[place] = max(entries[place] + self.one(1, -1, 2, -3), low)
        return entries


def family(build):
    BUILDERS[build.__name__] = build
    FAMILIES[build.__name__] = st.composite(lambda draw: build(Pick(draw)))()
    return build


def open_result(rank, element="f32"):
    return [None] * rank, element


def fields(kind, **named):
    return (
        f"#stablehlo.{kind}<{', '.join(f'{key} = {value}' for key, value in named.items() if value != [])}>"
    )


def static_or_dynamic(pick, use, dynamic_name, **lists):
    """The op with these lists as attributes, or its twin with them as operands."""
    if pick.one(False, True):
        return use._replace(name=dynamic_name, operands=[*use.operands, *map(Known.list, lists.values())])
    return use._replace(attributes=use.attributes | {key: array(value) for key, value in lists.items()})


@family
def elementwise(pick):
    shape, name = pick.shape(), pick.one("add", "atan2", "select", "clamp")
    first = Data(pick.nearly(shape) if name in ("add", "atan2") else pick.one([], pick.nearly(shape)))
    operands = [first._replace(element="i1") if name == "select" else first, Data(shape)]
    operands += [Data(pick.nearly(shape))] if name in ("select", "clamp") else []
    return Use(name, operands, [open_result(len(shape))])


@family
def bitcast_convert(pick):
    shape, (element, change) = (
        [*pick.shape(), pick.one(2, 2, 3)],
        pick.one(("f64", -1), ("i32", 0), ("i8", 1)),
    )
    result = pick.nearly({-1: shape[:-1], 0: shape, 1: [*shape, 4]}[change])
    return Use("bitcast_convert", [Data(shape)], [(result, element)])


@family
def broadcast_in_dim(pick):
    shape = pick.shape()
    axes = pick.axes(len(shape))
    operand = Data(pick.nearly(pick.one(shape[axis], 1) for axis in axes))
    attributes = {"broadcast_dimensions": array(pick.nearly(axes))}
    if pick.one(False, True):
        return Use("broadcast_in_dim", [operand], [(shape, "f32")], attributes)
    return Use(
        "dynamic_broadcast_in_dim", [operand, Known.list(shape)], [open_result(len(shape))], attributes
    )


@family
def reshape(pick):
    shape = pick.shape()
    target = pick.nearly(pick.one(shape[::-1], [prod(shape)], [*shape[:1], prod(shape[1:])]))
    if pick.one(False, True):
        return Use("reshape", [Data(shape)], [(target, "f32")])
    return Use("dynamic_reshape", [Data(shape), Known.list(target)], [open_result(len(target))])


@family
def transpose(pick):
    shape = pick.shape()
    order = pick.nearly(pick.axes(len(shape), len(shape)))
    return Use("transpose", [Data(shape)], [open_result(len(shape))], {"permutation": array(order)})


@family
def concatenate(pick):
    shape = pick.shape(1)
    parts = [Data(pick.nearly(shape)) for _ in range(pick.number(1, 3))]
    return Use("concatenate", parts, [open_result(len(shape))], {"dimension": pick.number(0, len(shape))})


@family
def pad(pick):
    shape = pick.shape(1)
    low, high = (pick.numbers(len(shape), -2, 3) for _ in range(2))
    interior = pick.nearly(pick.numbers(len(shape), 0, 2), -1)
    use = Use("pad", [Data(shape), Data(())], [open_result(len(shape))])
    return static_or_dynamic(
        pick, use, "dynamic_pad", edge_padding_low=low, edge_padding_high=high, interior_padding=interior
    )


@family
def slice_(pick):
    shape = pick.shape(1)
    starts = [pick.number(0, size) for size in shape]
    limits = pick.nearly(pick.number(start, size) for start, size in zip(starts, shape))
    strides = pick.nearly(pick.numbers(len(shape), 1, 3))
    use = Use("slice", [Data(shape)], [open_result(len(shape))])
    return static_or_dynamic(
        pick,
        use,
        "real_dynamic_slice",
        start_indices=pick.nearly(starts, -1),
        limit_indices=limits,
        strides=strides,
    )


@family
def dynamic_slice(pick):
    shape = pick.shape()
    sizes, starts = pick.nearly(pick.number(0, size) for size in shape), [Data((), "i32")] * len(shape)
    if pick.one(False, True):
        return Use("dynamic_update_slice", [Data(shape), Data(sizes), *starts], [open_result(len(shape))])
    return Use(
        "dynamic_slice", [Data(shape), *starts], [open_result(len(shape))], {"slice_sizes": array(sizes)}
    )


@family
def dot_general(pick):
    left, right = pick.shape(), pick.shape()
    count = pick.number(0, min(len(left), len(right)))
    lefts, rights, batch = pick.axes(len(left), count), pick.axes(len(right), count), pick.number(0, count)
    for a, b in zip(lefts, rights):
        right[b] = left[a]
    numbers = fields(
        "dot",
        lhs_batching_dimensions=lefts[:batch],
        rhs_batching_dimensions=rights[:batch],
        lhs_contracting_dimensions=lefts[batch:],
        rhs_contracting_dimensions=rights[batch:],
    )
    result = open_result(len(left) + len(right) - 2 * count + batch)
    return Use(
        "dot_general", [Data(left), Data(pick.nearly(right))], [result], {"dot_dimension_numbers": numbers}
    )


@family
def dot(pick):
    left, right = pick.shape(1, 2), pick.shape(0, 1)
    return Use(
        "dot", [Data(left), Data(pick.nearly([left[-1], *right]))], [open_result(len(left) + len(right) - 1)]
    )


@family
def convolution(pick):
    count = pick.number(0, 2)
    groups, batch_groups = pick.one((1, 1), (2, 1), (1, 2))
    inputs, outputs = pick.number(1, 2), groups * batch_groups * pick.number(1, 2)
    image = [batch_groups * pick.number(1, 2), inputs * groups, *pick.numbers(count, 1, 7)]
    kernel = [inputs, outputs, *pick.numbers(count, 1, 3)]
    orders = [pick.axes(count + 2, count + 2) for _ in range(3)]
    labels = [[*roles, *map(str, range(count))] for roles in ("bf", "io", "bf")]
    layouts = [", ".join(names[place] for place in order) for names, order in zip(labels, orders)]
    operands = [
        Data(pick.nearly((sizes[p] for p in order), 1)) for sizes, order in zip((image, kernel), orders)
    ]
    padding = Known([pick.numbers(2, -1, 2) for _ in range(count)], (count, 2))
    attributes = {
        key: array(pick.numbers(count, 1, 3)) for key in ("window_strides", "lhs_dilation", "rhs_dilation")
    }
    attributes |= {"feature_group_count": groups, "batch_group_count": batch_groups}
    attributes["dimension_numbers"] = "#stablehlo.conv<[{}]x[{}]->[{}]>".format(*layouts)
    if count and pick.one(False, True):
        return Use("dynamic_conv", [*operands, padding], [open_result(count + 2)], attributes)
    return Use("convolution", operands, [open_result(count + 2)], attributes | {"padding": dense(*padding)})


def window(pick, rank, *keys):
    padding = dense([pick.numbers(2, -1, 2) for _ in range(rank)], (rank, 2))
    return {key: array(pick.nearly(pick.numbers(rank, 1, 3))) for key in keys} | {"padding": padding}


@family
def reduce_window(pick):
    shape = pick.shape(1, 2)
    attributes = window(
        pick, len(shape), "window_dimensions", "window_strides", "base_dilations", "window_dilations"
    )
    return Use("reduce_window", [Data(shape), Data(())], [open_result(len(shape))], attributes, [reducer()])


@family
def select_and_scatter(pick):
    operands = [Data(pick.shape(1, 1)), Data([pick.number(0, 3)]), Data(())]
    attributes = window(pick, 1, "window_dimensions", "window_strides")
    return Use(
        "select_and_scatter", operands, [(operands[0].shape, "f32")], attributes, [COMPARATOR, reducer()]
    )


@family
def reduce(pick):
    shape = pick.shape()
    axes = pick.nearly(pick.axes(len(shape)))
    result = open_result(len(shape) - len(axes))
    return Use("reduce", [Data(shape), Data(())], [result], {"dimensions": array(axes)}, [reducer()])


@family
def sort(pick):
    shape = pick.shape(1)
    return Use(
        "sort", [Data(shape)], [open_result(len(shape))], {"dimension": pick.number(-3, 3)}, [COMPARATOR]
    )


@family
def top_k(pick):
    shape = pick.shape(1)
    results = [open_result(len(shape)), open_result(len(shape), "i32")]
    return Use("chlo.top_k", [Data(shape)], results, {"k": pick.number(0, 4)})


def indexing(pick, kind, names):
    """Data, indices and slice sizes, the dimension numbers, and the shape of the slices side by side."""
    data = [max(size, 1) for size in pick.shape(1)]
    roles = [pick.one("kept", "dropped", "batch") for _ in data]
    kept, dropped, batched = (
        [a for a, r in enumerate(roles) if r == role] for role in ("kept", "dropped", "batch")
    )
    indexed = [axis for axis in pick.axes(len(data)) if axis not in batched]
    batch = [*pick.shape(0, 1), *[data[axis] for axis in batched]]
    vector = pick.number(0, len(batch))
    is_implicit = len(indexed) == 1 and vector == len(batch) and pick.one(False, True)
    indices = batch if is_implicit else [*batch[:vector], len(indexed), *batch[vector:]]
    partners = [place + (place >= vector) for place in range(len(batch) - len(batched), len(batch))]
    sizes = pick.nearly(pick.number(0, size) if axis in kept else 1 for axis, size in enumerate(data))
    windows, slices = sorted(pick.axes(len(batch) + len(kept), len(kept))), list(batch)
    for place, axis in zip(windows, kept):
        slices.insert(place, sizes[axis])
    numbers = dict(zip(names.split(), (windows, dropped, batched, partners, indexed)))
    return (
        Data(data),
        Data(pick.nearly(indices), "i32"),
        sizes,
        fields(kind, **numbers, index_vector_dim=vector),
        slices,
    )


@family
def gather(pick):
    names = (
        "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims start_index_map"
    )
    data, indices, sizes, numbers, slices = indexing(pick, "gather", names)
    use = Use("gather", [data, indices], [open_result(len(slices))], {"dimension_numbers": numbers})
    return static_or_dynamic(pick, use, "dynamic_gather", slice_sizes=sizes)


@family
def scatter(pick):
    names = "update_window_dims inserted_window_dims input_batching_dims scatter_indices_batching_dims scatter_dims_to_operand_dims"
    data, indices, _, numbers, slices = indexing(pick, "scatter", names)
    operands = [data, indices, Data(pick.nearly(slices))]
    return Use(
        "scatter",
        operands,
        [open_result(len(data.shape))],
        {"scatter_dimension_numbers": numbers},
        [reducer()],
    )


@family
def fft(pick):
    shape, kind = pick.shape(1), pick.one("RFFT", "IRFFT", "FFT")
    # At length 0 the verifier wants one complex element, and the spec none.
    lengths = pick.nearly([max(size, 1) for size in shape[-pick.number(1, len(shape)) :]], 1)
    shape[-1] = shape[-1] // 2 + 1 if kind == "IRFFT" else shape[-1]
    operand = Data(shape, "f32" if kind == "RFFT" else "complex<f32>")
    result = open_result(len(shape), "f32" if kind == "IRFFT" else "complex<f32>")
    return Use(
        "fft", [operand], [result], {"fft_type": f"#stablehlo<fft_type {kind}>", "fft_length": array(lengths)}
    )


@family
def matrices(pick):
    batch, (order, other), side = pick.shape(0, 1), pick.shape(2, 2), pick.one("true", "false")
    a, result = Data(pick.nearly([*batch, order, order])), open_result(len(batch) + 2)
    if pick.one(False, True):
        return Use("cholesky", [a], [result])
    b = Data(pick.nearly([*batch, *((order, other) if side == "true" else (other, order))]))
    attributes = {"left_side": side, "lower": "true", "unit_diagonal": "false"}
    return Use(
        "triangular_solve", [a, b], [result], attributes | {"transpose_a": "#stablehlo<transpose TRANSPOSE>"}
    )


@family
def batch_norm(pick):
    shape, kind = pick.shape(1), pick.one("inference", "training", "grad")
    axis = pick.number(0, len(shape) - 1)
    statistics = [
        Data(pick.nearly([shape[axis]])) for _ in range({"inference": 4, "training": 2, "grad": 3}[kind])
    ]
    operands = [Data(shape), *statistics, *[Data(pick.nearly(shape))] * (kind == "grad")]
    results = [open_result(len(shape)), *[open_result(1)] * (0 if kind == "inference" else 2)]
    return Use(f"batch_norm_{kind}", operands, results, {"epsilon": "0.1 : f32", "feature_index": axis})


@family
def collectives(pick):
    shape, size = [max(size, 1) for size in pick.shape(1)], pick.number(1, 3)
    axis, other = pick.numbers(2, 0, len(shape) - 1)
    name, attributes, regions = pick.one(
        ("all_gather", {"all_gather_dim": axis}, []),
        ("reduce_scatter", {"scatter_dimension": axis}, [reducer()]),
        ("all_to_all", {"split_dimension": axis, "concat_dimension": other, "split_count": size}, []),
    )
    # Refinement rounds an uneven share down, which the spec forbids.
    shape[axis] *= size if name == "reduce_scatter" else 1
    attributes = attributes | {"replica_groups": dense([list(range(size))], (1, size))}
    return Use(name, [Data(shape)], [open_result(len(shape))], attributes, regions)


@family
def chlo_broadcast(pick):
    shape = pick.shape()
    lower = pick.nearly(pick.one(size, 1) for size in shape[pick.number(0, len(shape)) :])
    return Use("chlo.broadcast_add", [Data(lower), Data(shape)], [open_result(len(shape))])
