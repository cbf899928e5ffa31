"""If, Loop, Scan, sequences and local functions, against ONNX Runtime."""

import pytest

import shapecheck
from tests.onnx.building import Judge, parse

HEAD = """g (float[n, m] x) => (float y)
    <int64 zero = {0}, int64 one = {1}, int64 three = {3}, int64[1] first = {0}, bool yes = {1},
     float[3] row = {1, 2, 3}>"""
SIZES = "shape = Shape(x)  n = Gather(shape, zero)  m = Gather(shape, one)"
OMITTED = '""'
STEP = "int64 i, bool go"
MAYBE = """fits = Equal(m, three)
    maybe = If(fits) <then_branch = t () => (a) { a = Optional(x) },
                      else_branch = e () => (b) { b = Optional<type = float[?, ?]>() }>"""

MODELS = {
    "a branch guards its nodes": (
        "proved",
        """fits = Equal(m, three)
        y = If(fits) <then_branch = t () => (a) { a = Add(x, row) }, else_branch = e () => (b) { b = Neg(x) }>""",
    ),
    "a branch fails": (
        "refuted",
        """wide = Greater(m, three)
        y = If(wide) <then_branch = t () => (a) { a = Add(x, row) }, else_branch = e () => (b) { b = Neg(x) }>""",
    ),
    "branches differ in rank": (
        "proved",
        """single = Equal(n, one)
        z = If(single) <then_branch = t () => (a) { a = Squeeze(x, first) },
                        else_branch = e () => (b) { b = Identity(x) }>
        s = Shape(z)  w = Expand(z, s)  y = Concat<axis=-1>(w, z)""",
    ),
    "a squeeze drops the batch": ("refuted", "z = Squeeze(x)  y = Softmax<axis=1>(z)"),
    "a loop grows a tensor": (
        "proved",
        f"""y = Loop(m, yes, x) <body = b ({STEP}, float[?, ?] all) => (on, more) {{
            on = Identity(go)  more = Concat<axis=0>(all, x) }}>""",
    ),
    "a loop stacks rows": (
        "proved",
        f"y = Loop(n, yes) <body = b ({STEP}) => (on, r) {{ on = Identity(go)  r = Gather(x, i) }}>",
    ),
    "a loop runs over the wrong axis": (
        "refuted",
        f"y = Loop(m, yes) <body = b ({STEP}) => (on, r) {{ on = Identity(go)  r = Gather(x, i) }}>",
    ),
    "a loop ends by its condition": (
        "refuted",
        f"""y = Loop(, yes) <body = b ({STEP}) => (on, r) {{
            next = Add(i, one)  on = Less(next, m)  r = Gather(x, i) }}>""",
    ),
    "a loop without a condition": (
        "proved",
        f"y = Loop(n, {OMITTED}) <body = b ({STEP}) => (on, r) {{ on = Identity(go)  r = Gather(x, i) }}>",
    ),
    "a loop stacks what changes shape": (
        "refuted",
        f"""y = Loop(n, yes) <body = b ({STEP}) => (on, r) {{ on = Identity(go)  r = Range(zero, i, one) }}>""",
    ),
    "a loop appends to a sequence": (
        "proved",
        f"""none = SequenceEmpty()
        rows = Loop(n, yes, none) <body = b ({STEP}, seq(float) s) => (on, longer) {{
            on = Identity(go)  r = Gather(x, i)  longer = SequenceInsert(s, r) }}>
        z = ConcatFromSequence<axis=0, new_axis=1>(rows)  y = Add(z, x)""",
    ),
    "a scan keeps its state": (
        "proved",
        """start = Gather(x, zero)
        last, y = Scan(start, x) <num_scan_inputs = 1, scan_output_axes = [1],
            body = b (float[?] s, float[?] r) => (t, o) { t = Add(s, r)  o = Concat<axis=0>(t, r) }>""",
    ),
    "a scan's state does not fit": (
        "refuted",
        """y = Scan(row, x) <num_scan_inputs = 1, body = b (float[?] s, float[?] r) => (t) { t = Add(s, r) }>""",
    ),
    "scanned inputs differ in length": (
        "refuted",
        """y = Scan(x, x) <num_scan_inputs = 2, scan_input_axes = [0, 1],
            body = b (float[?] r, float[?] c) => (o) { o = Identity(r) }>""",
    ),
    "a sequence is too short": ("refuted", "rows = SplitToSequence(x)  y = SequenceAt(rows, three)"),
    "a sequence is edited": (
        "proved",
        """t = Transpose(x)  pair = SequenceConstruct(x, t)  more = SequenceInsert(pair, t, zero)
        fewer = SequenceErase(more)  count = SequenceLength(fewer)  last = Sub(count, one)
        a = SequenceAt(fewer, last)  y = MatMul(a, t)""",
    ),
    "a sequence is split and joined": (
        "proved",
        "rows = SplitToSequence<keepdims=0>(x)  y = ConcatFromSequence<axis=1, new_axis=1>(rows)",
    ),
    "a sequence is joined wrongly": (
        "refuted",
        "t = Transpose(x)  pair = SequenceConstruct(x, t)  y = ConcatFromSequence<axis=0>(pair)",
    ),
    "the last chunk is shorter": (
        "refuted",
        """parts = SplitToSequence(x, three)  count = SequenceLength(parts)  end = Sub(count, one)
        a = SequenceAt(parts, zero)  b = SequenceAt(parts, end)  y = Concat<axis=1>(a, b)""",
    ),
    "a carried counter ends a loop": (
        "proved",
        f"""end, y = Loop({OMITTED}, yes, zero) <body = b ({STEP}, int64 at) => (on, next, r) {{
            next = Add(at, one)  on = Less(next, n)  r = Gather(x, at) }}>""",
    ),
    "an optional value is tested first": (
        "proved",
        f"""{MAYBE}  there = OptionalHasElement(maybe)
        y = If(there) <then_branch = t () => (c) {{ d = OptionalGetElement(maybe)  c = Add(d, row) }},
                       else_branch = e () => (f) {{ f = Neg(x) }}>""",
    ),
    "an optional value is absent": ("refuted", f"{MAYBE}  y = OptionalGetElement(maybe)"),
    "a branch declares a fixed shape": (
        "refuted",
        """y = If(yes) <then_branch = t () => (float[2, 3] a) { a = Relu(x) },
                        else_branch = e () => (float[2, 3] b) { b = Neg(x) }>""",
    ),
    "a branch declares one fixed extent": (
        "proved",
        """y = If(yes) <then_branch = t () => (float[n, 3] a) { a = Relu(x) },
                        else_branch = e () => (float[n, 3] b) { b = Neg(x) }>""",
    ),
    "a scan declares what it collects": (
        "refuted",
        "y = Scan(x) <num_scan_inputs = 1, body = b (float[?] r) => (float[3] o) { o = Relu(r) }>",
    ),
    "a function is given a type and a number": ("proved", "y = local.Grown<kind=6, dtype=2>(x)"),
    "a function takes attributes": ("proved", "a = local.Twice<along=1>(x)  y = local.Twice(a)"),
    "a function fails": ("refuted", "a = local.Twice<along=1>(x)  b = local.Twice(x)  y = Add(a, b)"),
    "a function's input is left out": ("proved", "a = local.Bounded(x)  y = local.Twice(a)"),
}
FUNCTIONS = """
    <domain: "local", opset_import: ["" : 21]> Grown <kind, dtype> (a) => (b) {
        more = Constant<value_int: int = @dtype>()  old = Shape(a)  new = Add(old, more)
        zeros = ConstantOfShape(new)  b = Cast<to: int = @kind>(zeros) }
    <domain: "local", opset_import: ["" : 21]> Twice <along: int = 0> (a) => (b) {
        b = Concat<axis: int = @along>(a, a) }
    <domain: "local", opset_import: ["" : 21]> Bounded (a, low) => (b) { b = Clip(a, low) }"""


@pytest.mark.parametrize("name", MODELS)
def test_agrees_with_onnx_runtime(name):
    verdict, nodes = MODELS[name]
    judge = Judge(parse(f"{HEAD} {{ {SIZES} {nodes} }} {FUNCTIONS}", outputs=False))
    assert judge.runtime.session, judge.runtime.error
    samples = [{"x": [n, m]} for n in (1, 2, 7) for m in (1, 3, 6)]
    for shapes in samples:
        judge.agrees_at(shapes)
    assert judge.verdict_holds(samples).verdict == verdict


def test_a_branch_on_data_is_no_counterexample():
    model = parse("""g (float[n] x, bool c) => (float[?] y) <float[3] row = {1, 2, 3}> {
        y = If(c) <then_branch = t () => (a) { a = Add(x, row) }, else_branch = e () => (b) { b = Neg(x) }> }""")
    assert shapecheck.verify(model).verdict == "unknown"


def test_a_scan_that_may_get_other_shapes_than_it_declares_is_unknown():
    nodes = "y = Scan(x) <num_scan_inputs = 1, body = b (float[3] r) => (o) { o = Relu(r) }>"
    model = parse(f"{HEAD} {{ {nodes} }}", outputs=False)
    assert Judge(model).runtime.shapes({"x": [2, 2]}) is None
    assert [shapecheck.verify(model, assume=given).verdict for given in ([], ["m == 3"])] == [
        "unknown",
        "proved",
    ]


@pytest.mark.parametrize("declared", ["float[6]", "float[2, 2]"])
def test_a_declaration_that_is_always_wrong_is_no_counterexample(declared):
    model = parse(f"""g (float[n, 3] x) => (float[?, ?] y) <bool yes = {{1}}> {{
        y = If(yes) <then_branch = t () => ({declared} a) {{ a = Relu(x) }},
                     else_branch = e () => (b) {{ b = Neg(x) }}> }}""")
    assert shapecheck.verify(model).verdict == "unknown"


def test_a_recursive_function_is_unknown():
    model = parse("""g (float[n] x) => (float[n] y) { y = local.Again(x) }
        <domain: "local", opset_import: ["" : 21, "local" : 1]> Again (a) => (b) { b = local.Again(a) }""")
    (result,) = shapecheck.verify(model).results
    assert (result.verdict, "recursive" in result.findings[0].message) == ("unknown", True)
