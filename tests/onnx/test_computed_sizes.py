"""Sizes and indices that a model computes, through integers and through floats."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import shapecheck
from tests.onnx.building import Judge, parse
from tests.running import run


class Graph:
    """Writes the nodes of a model whose input has the sizes n and m."""

    def __init__(self, random):
        self.random, self.lines = random, []
        self.n, self.m = (self("Gather", self("Shape", "x"), self.int(axis)) for axis in (0, 1))

    def __call__(self, kind, *inputs):
        self.lines.append(f"v{len(self.lines)} = {kind}({', '.join(inputs)})")
        return f"v{len(self.lines) - 1}"

    def int(self, low, high=None):
        return self(f"Constant<value_int={self.random.randint(low, low if high is None else high)}>")

    def list(self, *numbers):
        return self(f"Constant<value_ints={list(numbers)}>")

    def one_of(self, *makers):
        return self.random.choice(makers)()

    def size(self, depth):
        if not depth:
            return self.one_of(lambda: self.n, lambda: self.m, lambda: self.int(-2, 5))
        inner = self.size(depth - 1)
        return self.one_of(
            lambda: self(
                self.random.choice(["Add", "Sub", "Mul", "Min", "Max"]), inner, self.size(depth - 1)
            ),
            lambda: self(self.random.choice(["Div", "Mod", "Mod<fmod=1>"]), inner, self.size(0)),
            lambda: self(self.random.choice(["Abs", "Neg", "Sign"]), inner),
            lambda: self("Where", self("Less", inner, self.size(0)), self.size(0), inner),
            lambda: self("Cast<to=7>", self.real(depth)),
            lambda: self("Cast<to=7>", self.real(depth)),
        )

    def real(self, depth):
        if not depth:
            return self("Cast<to=1>", self.size(0))
        inner = self.real(depth - 1)
        number = self.random.choice([2.0, 0.5, 3.0, 0.7, 1.3, 0.1, 1.5, 7.0, 0.33333334, 1.1, 2.7182817])
        other = self.one_of(lambda: self(f"Constant<value_float={number}>"), lambda: self.real(0))
        return self.one_of(
            lambda: self(self.random.choice(["Add", "Sub", "Mul", "Mul", "Min", "Max"]), inner, other),
            lambda: self("Div", inner, self(f"Constant<value_float={number}>")),
            lambda: self("Mul", self("Div", inner, size := self("Cast<to=1>", self.n)), size),
            lambda: self(self.random.choice(["Floor", "Ceil", "Round", "Neg"]), inner),
        )

    def vector(self, depth):
        if not depth:
            steps = self("Range", self.int(-2, 2), self.size(1), self.int(1, 2))
            table = self.list(*[self.random.choice([at, at, 3]) for at in range(70)])
            return self.one_of(
                lambda: steps,
                lambda: self("Range", self.size(0), self.int(-1), self.int(-1)),
                lambda: self("Slice", table, self.list(0), self("Shape<end=1>", "x")),
                lambda: self("CumSum", self("Expand", self.int(1), self("Shape<start=1>", "x")), self.int(0)),
            )
        inner = self.vector(depth - 1)
        return self.one_of(
            lambda: self(self.random.choice(["Add", "Sub", "Mul", "Min", "Max"]), inner, self.size(0)),
            lambda: self(self.random.choice(["Div", "Mod"]), inner, self.int(1, 4)),
            lambda: self(self.random.choice(["Abs", "Neg"]), inner),
            lambda: self("Clip", inner, self.int(-3, 0), self.int(3, 9)),
            lambda: self("Concat<axis=0>", inner, self.vector(0)),
            lambda: self("Pad", inner, self.list(1, 0), self.size(0)),
            lambda: self("Tile", inner, self.list(2)),
            lambda: self("Slice", inner, self.list(self.random.randint(-3, 2)), self.list(9)),
            lambda: self("Slice", inner, self.list(-2), self.list(-99), self.list(0), self.list(-2)),
            lambda: self("Reshape", self("Transpose", self.matrix(inner)), self.list(-1)),
            lambda: self(
                "Cast<to=7>", self("Mul", self("Cast<to=1>", inner), self("Constant<value_float=0.5>"))
            ),
        )

    def matrix(self, column):
        return self("Sub", self("Unsqueeze", column, self.list(1)), self.vector(0))

    def model(self, output):
        return parse(f"g (bool[n, m] x) => (bool y) {{ {' '.join(self.lines)} y = {output} }}", outputs=False)


def holds_everywhere(model, sizes):
    judge, samples = Judge(model), [{"x": [n, m]} for n, m in sizes]
    for shapes in samples:
        judge.agrees_at(shapes, may_be_unsure=True)
    judge.verdict_holds(samples)


@given(st.randoms(use_true_random=True))
def test_a_computed_size_is_the_one_that_onnx_runtime_computes(random):
    graph = Graph(random)
    size = graph("Unsqueeze", graph.size(random.randint(1, 3)), graph.list(0))
    model = graph.model(f"ConstantOfShape<value=bool[1] {{1}}>({graph('Min', size, graph.int(9999))})")
    holds_everywhere(model, [(n, random.randint(1, 12)) for n in (1, 2, 3, 10, 30, 41, 90)])


@given(st.randoms(use_true_random=True))
def test_computed_indices_fail_where_they_do_in_onnx_runtime(random):
    graph = Graph(random)
    table = graph.one_of(lambda: "x", lambda: graph("ConstantOfShape<value=bool[1] {1}>", graph.list(8)))
    model = graph.model(f"Gather({table}, {graph.vector(random.randint(0, 2))})")
    holds_everywhere(model, [(n, random.randint(1, 9)) for n in (1, 2, 5, 8, 9, 10, 70)])


def lookup(indices, inputs="int64[batch, length] ids"):
    """A model that looks the value `at` up in a table of 16 rows."""
    return parse(
        f"""g ({inputs}) => (float[?, ?] y)
        <int64 zero = {{0}}, int64 one = {{1}}, int64[2] rows = {{16, 4}}> {{
        table = ConstantOfShape(rows)  shape = Shape(ids)  length = Gather(shape, one)
        steps = Range(zero, length, one)  {indices}  y = Gather(table, at) }}""",
        outputs=False,
    )


def smallest_failing_length(model):
    (finding,) = Judge(model).verdict_holds([]).findings
    return finding.counterexample.shapes["ids"][1]


def test_a_range_sets_the_length_limit():
    assert smallest_failing_length(lookup("at = Add(steps, one)")) == 16


def test_token_ids_are_the_callers_data():
    assert shapecheck.verify(lookup("at = Identity(ids)")).verdict == "proved"
    assert shapecheck.verify(lookup("at = Add(ids, steps)")).verdict == "proved"


def test_positions_counted_from_a_mask_set_the_length_limit():
    counted = "sums = CumSum(mask, one)  kept = Mul(sums, mask)  at = Add(kept, one)"
    assert (
        smallest_failing_length(lookup(counted, "int64[batch, length] ids, int64[batch, length] mask")) == 15
    )


UNFOLLOWED = "real = Cast<to=1>(steps)  grown = Exp(real)  whole = Cast<to=7>(grown)"


def test_indices_that_are_not_followed_are_not_proved():
    assert shapecheck.verify(lookup(f"{UNFOLLOWED}  at = Identity(whole)")).verdict == "unknown"


def test_clipping_bounds_indices_that_are_not_followed():
    assert shapecheck.verify(lookup(f"{UNFOLLOWED}  at = Clip(whole, zero, one)")).verdict == "proved"


def test_logarithmic_buckets_are_within_their_table():
    buckets = """real = Cast<to=1>(steps)  eight = Constant<value_float=8.0>()  last = Constant<value_int=15>()
        ratio = Div(real, eight)  log = Log(ratio)  wide = Mul(log, eight)  offset = Add(eight, wide)
        far = Cast<to=7>(offset)
        capped = Min(far, last)  near = Less(steps, last)  at = Where(near, steps, capped)"""
    assert shapecheck.verify(lookup(buckets)).verdict == "proved"


def resized(scale):
    return parse(f"g (float[n] x) => (float[?] y) <float[1] s = {{{scale}}}> {{ y = Resize(x, , s) }}")


@pytest.mark.parametrize(("scale", "size", "result"), [(0.7, 10, 7), (1.3, 90, 116), (2.0, 2**24 + 1, 2**25)])
def test_a_scale_rounds_as_float32_does(scale, size, result):
    assert run(resized(scale), {"x": [size]}).shapes == [[result]]


def test_rounding_is_a_limit():
    model = parse("""g (float[n] x) => (float[?] y) <float[1] s = {2.0}> {
        up = Resize(x, , s)  twice = Concat<axis=0>(x, x)  y = Add(up, twice) }""")
    (result,) = shapecheck.verify(model).results
    assert result.verdict == "proved"
    assert result.limits[0].counterexample.shapes == {"x": [2**24 + 1]}


@pytest.mark.parametrize("counted", ["NonZero(x)", "Unique(x)"])
def test_a_size_that_depends_on_data_is_bounded(counted):
    def top(source, count):
        return parse(
            f"""g (float[n] x) => (float[?] y) {{
            found = {counted}  k = Shape<start=-1>({count})  y, places = TopK({source}, k) }}""",
            outputs=False,
        )

    assert shapecheck.verify(top("x", "found")).verdict == "proved"
    assert shapecheck.verify(top("found", "x")).verdict == "unknown"


@pytest.mark.parametrize(("second", "verdict"), [("Identity(mask)", "proved"), ("Less(w, x)", "unknown")])
def test_uses_of_one_mask_agree_on_its_count(second, verdict):
    model = parse(f"""g (float[n] x, float[n] w) => (float[?] y) {{
        mask = Less(x, w)  other = {second}  a = Compress(x, mask)  b = Compress(w, other)  y = Add(a, b) }}""")
    assert shapecheck.verify(model).verdict == verdict


def test_the_nonzero_positions_of_ones_count_up():
    counted = (
        """size = Shape<start=1>(ids)  ones = ConstantOfShape<value=int64[1] {1}>(size)  at = NonZero(ones)"""
    )
    assert smallest_failing_length(lookup(counted)) == 17


@pytest.mark.parametrize(("scale", "verdict"), [(2.0, "proved"), (3.0, "refuted")])
def test_models_that_scale_alike_are_equivalent(scale, verdict):
    after = parse(f"""g (float[n] x) => (float[?] y) <float[1] s = {{{scale}}}> {{
        z = Relu(x)  y = Resize<mode="nearest">(z, , s) }}""")
    assert shapecheck.equiv(resized(2.0), after).verdict == verdict


def test_a_slice_of_a_constant_table_fails_once_it_reaches_a_bad_entry():
    entries = [3, 1] * 40 + [16]
    sliced = f"""all = Constant<value_ints={entries}>()  start = Constant<value_ints=[0]>()
        end = Shape<start=1>(ids)  at = Slice(all, start, end)"""
    judge = Judge(lookup(sliced))
    assert judge.agrees_at({"ids": [1, 80]}) == [[80, 4]]
    assert judge.agrees_at({"ids": [1, 81]}) is None
    assert judge.verdict_holds([]).verdict == "refuted"
