"""Indices in which sizes and data meet. The judge is the reproducer, run as a user would paste it."""

import pytest

import shapecheck
from tests.onnx.building import Judge, ort, parse

HEAD = """g (float[n, m] x, int64[n, m] mask, int64[n, m] ids) => (float y)
    <int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64 last = {-1}, int64[1] first = {0},
     int64[1] second = {1}, bool yes = {1}, float[5] table = {1, 2, 3, 4, 5}>"""
SIZES = """shape = Shape(x)  n = Gather(shape, zero)  m = Gather(shape, one)  width = Shape<start=1>(x)
    steps = Range(zero, m, one)"""
COUNT = "sums = CumSum(mask, last)  from0 = Sub(sums, one)"
BEST = "best = ArgMax<axis=0, keepdims=0>(x)"

LONGEST = {
    f"{COUNT}  pads = Equal(mask, zero)  at = Where(pads, one, from0)": 5,
    f"{COUNT}  at = Clip(from0, zero)": 5,
    f"{COUNT}  at = Gather<axis=1>(sums, last)": 4,
    f"{COUNT}  turned = Transpose(sums)  at = Add(turned, one)": 3,
    "real = Cast<to=1>(mask)  sums = CumSum(real, last)  at = Cast<to=7>(sums)": 4,
    "pads = Equal(ids, zero)  kept = Not(pads)  ones = Cast<to=7>(kept)  at = CumSum(ones, one)": 4,
    "pads = Equal(ids, one)  kept = Not(pads)  ones = Cast<to=7>(kept)  at = CumSum(ones, one)": 4,
    "kept = Sub(one, mask)  at = CumSum(kept, one)": 4,
    "at = local.Count(ids, one)": 4,
    "lengths = ReduceSum(mask, second)  at = Sub(lengths, one)": 5,
    "at = Mul(mask, steps)": 5,
    "sorted, at = TopK(x, width)": 5,
    f"{BEST}  all = Concat<axis=0>(steps, best)  cast = Cast<to=6>(all)  at = Slice(cast, first, width)": 5,
    "zeros = Mul(steps, zero)  rows = Unsqueeze(steps, second)  at = ScatterND(zeros, rows, steps)": 5,
    "pair = Unsqueeze(steps, second)  wide = Concat<axis=1>(pair, pair)  at = ReduceSum(wide, second)": 3,
}
SAFE = [
    f"{COUNT}  none = Sub(mask, mask)  at = Mul(sums, none)",
    "best = ArgMax<axis=1>(x)  hot = Equal(best, steps)  ones = Cast<to=7>(hot)  at = CumSum(ones, one)",
    "bos = Expand(one, shape)  both = Concat<axis=1>(bos, ids)  at = Slice(both, second, width, second)",
]
FUNCTION = """<domain: "local", opset_import: ["" : 21]> Count (a, axis) => (b) { b = CumSum(a, axis) }"""


def model_of(nodes):
    return parse(f"{HEAD} {{ {SIZES} {nodes} }} {FUNCTION}", outputs=False)


def reproduces(model, message):
    (finding,) = shapecheck.verify(model).results[0].findings
    ort.set_default_logger_severity(4)
    with pytest.raises(Exception, match=message):
        exec(finding.reproducer, {"model": model})


@pytest.mark.parametrize("nodes", LONGEST)
def test_positions_set_the_length_limit(nodes):
    model = model_of(f"{nodes}  y = Gather(table, at)")
    (needs,) = shapecheck.requires(model).results
    assert (needs.requires, needs.exact) == (f"m <= {LONGEST[nodes]}", True)
    reproduces(model, "out of data bounds")


@pytest.mark.parametrize("nodes", SAFE)
def test_data_give_no_counterexample(nodes):
    assert shapecheck.verify(model_of(f"{nodes}  y = Gather(table, at)")).verdict == "proved"


@pytest.mark.parametrize("step", ["Transpose(both)", "Cast<to=7>(turned)"])
def test_rows_of_indices_keep_their_computed_column(step):
    nodes = f"""best = ArgMax<axis=0>(x)  row = Unsqueeze(steps, first)  both = Concat<axis=0>(row, best)
        narrow = Cast<to=6>(both)  turned = Transpose(narrow)  at = {step}  y = GatherND(x, at)"""
    reproduces(model_of(nodes), "invalid index")


def test_positions_that_replace_data_in_a_loop_are_not_proved():
    nodes = """start = Gather(ids, zero)
        at = Loop(n, yes, start) <body = b (int64 i, bool go, int64[?] old) => (on, new) {
            on = Identity(go)  new = Identity(steps) }>
        y = Gather(table, at)"""
    assert shapecheck.verify(model_of(nodes)).verdict == "unknown"


@pytest.mark.parametrize("kind", ["Div", "Mod"])
def test_a_computed_divisor_is_nowhere_zero(kind):
    reproduces(model_of(f"shifted = Sub(steps, two)  y = {kind}(ids, shifted)"), "by zero")
    assert (
        shapecheck.verify(model_of(f"shifted = Add(steps, two)  y = {kind}(ids, shifted)")).verdict
        == "proved"
    )


@pytest.mark.parametrize(("counted", "verdict"), [("chosen", "proved"), ("others", "unknown")])
def test_the_sum_of_a_mask_counts_its_true_positions(counted, verdict):
    nodes = f"""chosen = Cast<to=9>(ids)  others = Not(chosen)  cube = Unsqueeze(x, first)  full = Shape(cube)
        wide = Expand(chosen, full)  found = NonZero(wide)  rows = Transpose(found)
        any = Unsqueeze(last, first)  flat = Reshape({counted}, any)  ones = Cast<to=7>(flat)
        count = ReduceSum(ones)  updates = ConstantOfShape(count)  y = ScatterND(cube, rows, updates)"""
    assert shapecheck.verify(model_of(nodes)).verdict == verdict


def test_a_square_root_is_replayed():
    nodes = """real = Cast<to=1>(width)  root = Sqrt(real)  side = Cast<to=7>(root)  rows = Shape<end=1>(x)
        wanted = Concat<axis=0>(rows, side, side)  y = Reshape(x, wanted)"""
    reproduces(model_of(nodes), "cannot be reshaped")


def test_empty_slices_are_gathered_from_anywhere():
    nodes = """none = Slice(x, first, first, second)  far = Constant<value=int64[1, 1] {9}>()
        y = GatherND(none, far)"""
    smallest = {name: [1, 1] for name in ("x", "mask", "ids")}
    assert Judge(model_of(nodes)).verdict_holds([smallest]).verdict == "proved"


def test_an_einsum_that_can_abort_is_not_proved():
    nodes = """rest = Slice(x, second, width, second)  y = Einsum<equation="ab,cb->ac">(rest, rest)"""
    assert shapecheck.verify(model_of(nodes)).verdict == "unknown"
    assert shapecheck.verify(model_of(nodes), assume=["m >= 2"]).verdict == "proved"
