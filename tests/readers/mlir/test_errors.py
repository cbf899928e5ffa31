import pytest

from shapecheck.readers.mlir import limits
from tests.readers.mlir.support import fault, in_function, read


# `§` marks where the error must point.
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%0 = arith.addi %a §%a : i32", "expected ',', found '%a'"),
        ("%0 = arith.addi %a, §%cond1 : i32", "%cond1 is not defined; did you mean '%cond'?"),
        ("%0 = my.op §%nothing : i32", "%nothing is not defined"),
        ("my.loop %i = %a to §%nothing { my.use %i }", "%nothing is not defined"),
        ("my.map ins(§%nothing : i32) { ^bb0(%x: i32): my.use %x }", "%nothing is not defined"),
        ("§%a = arith.constant 1 : i32", "%a is already defined"),
        ("%0 = arith.addi %a, §%cond : i32", "%cond is used as i32, but its type is i1"),
        ("scf.if §%a { }", "%a is used as i1, but its type is i32"),
        ("§%0, %1 = arith.addi %a, %a : i32", "arith.addi has 1 result, but the text names 2"),
        ('§"my.op"(%a) : (i32, i32) -> ()', "my.op has 1 operand but 2 types for them"),
        ("§%0 = shape.cstr_eq %a, %a : i32", "has 2 operands but 1 type"),
        ("%0:2 = arith.mulsi_extended %a, %a : i32\nmy.use §%0#2", "%0 has no result #2"),
        ("%0 = arith.addi §%1, %a : i32\n%1 = arith.addi %a, %a : i32", "%1 is used before its definition"),
        ("%0 = arith.addi §%0, %a : i32", "%0 is used before its definition"),
        ("scf.if %cond { %0 = arith.constant 1 : i32 }\nmy.use §%0", "%0 is not defined"),
        ("func.func @g() { my.use §%a\n return }", "%a is not defined"),
        ("§return %a : i32\n^next:", "this returns (i32), but @f returns ()"),
        ("§return\narith.constant 1 : i32", "func.return must end its block"),
        ("§%0 = arith.constant 1 : i32\n^next:", "does not end with a terminator"),
        ("cf.br §^nowhere\n^next:", "^nowhere is not defined"),
        ("%0 = scf.if %cond -> i32 { §scf.yield } else { scf.yield }", "scf.yield gives (), but scf.if has"),
        ("§%0 = scf.if %cond -> i32 { scf.yield %a : i32 }", "needs an else region"),
        ("scf.if %cond { §func.return }", "must end with scf.yield"),
        ("§%0 = tensor.extract %a[] : i32", "needs a tensor type, not i32"),
        ("§retrun", "expected an op, found 'retrun'"),
        ("%0 = arith.cmpi §lt, %a, %a : i32", "must be one of eq, ne, slt"),
        ("stablehlo.compare §LESS, %a, %a : (i32, i32) -> i1", "must be one of EQ, NE"),
        ("%0 = arith.constant §256 : i8", "does not fit i8"),
        ("%0 = arith.constant dense<§[1, 2]> : tensor<3xi8>", "2 elements given, but tensor<3xi8> has 3"),
        ("%0 = arith.constant dense<§[[1], [2]]> : tensor<1x2xi8>", "do not have the shape"),
        ("%0 = arith.constant dense<§1> : tensor<?xi8>", "needs a static shape"),
        ("%0 = arith.constant 1 : §!missing", "alias '!missing' is not defined"),
        ('cf.assert %cond, §"open', "not closed"),
        ("my.op (%a §]", "closes nothing"),
        ('"my.op"() {a, §a} : () -> ()', "given twice"),
        ('"my.op"() {d = #stablehlo.gather<offset_dims = [§!]>} : () -> ()', "expected a type"),
        ("§%0 = affine.apply affine_map<(d0) -> (d0)>()", "its map's 1 dimension and 0 symbols"),
    ],
)
def test_an_error_has_its_place(body, message):
    text = in_function(body, "%a: i32, %cond: i1")
    before = text.partition("§")[0]
    line, column, found = fault(text.replace("§", ""))
    assert message in found
    assert (line, column) == (before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1)


def test_the_input_ends_early():
    assert fault("func.func @f() {\n  return\n") == (2, 9, "expected '}', but the input ends")


def test_graph_regions_allow_a_use_before_its_definition():
    use, definition = read('"my.use"(%x) : (i1) -> ()\n%x = "my.make"() : () -> i1').ops
    assert use.operands[0] is definition.results[0]


def nested(opener, middle, closer, depth):
    return opener * depth + middle + closer * depth


NESTINGS = [
    lambda n: in_function(nested("scf.if %c {", "", "}", n), "%c: i1"),
    lambda n: nested("my.op {", "my.op 1", "}", n),
    lambda n: "my.op " + nested("{a = ", "1", "}", n),
    lambda n: nested('"my.op"() ({', "", "}) : () -> ()", n),
    lambda n: in_function("", "%t: " + nested("tuple<", "", ">", n)),
    lambda n: in_function("", "%t: " + nested("(", "i1", ") -> ()", n)),
    lambda n: f'"my.op"() {{a = {nested("[", "", "]", n)}}} : () -> ()',
    lambda n: f'"my.op"() {nested("{a = ", "1", "}", n)} : () -> ()',
    lambda n: f"#m = affine_map<(d) -> ({nested('(', 'd', ')', n)})>",
    lambda n: f"#m = affine_map<(d) -> ({'d + ' * n}d)>",
    lambda n: "#a0 = 1\n" + "".join(f"#a{k + 1} = [#a{k}]\n" for k in range(n)),
]


@pytest.mark.parametrize("text", NESTINGS)
def test_nesting_is_read_up_to_its_limit_and_refused_beyond(text):
    assert read(text(limits.NESTING - 3)).format == "mlir"
    assert "nesting is limited to 100 levels" in fault(text(5000))[2]


def test_a_dialects_attribute_nested_too_deep_is_kept_as_text():
    (op,) = read(f'"my.op"() {{a = {nested("#my.a<b = ", "1", ">", 500)}}} : () -> ()').ops
    assert op.attributes["a"].name == "my.a"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"!t = tensor<{'1x' * 2000}f32>", "rank is limited"),
        (f"!t = tensor<{2**63}xf32>", "below 2**63"),
        ("!t = i99999", "at most 4096 bits"),
        (f"#a = {'9' * 9000}", "at most 1300 digits"),
        (f"%0 = index.constant {2**63}", "does not fit in 64 bits"),
        ("%0:999999999 = my.op", "at most 100000 results"),
        ("!t0 = i1\n" + "".join(f"!t{k + 1} = tuple<!t{k}, !t{k}>\n" for k in range(60)), "may expand"),
        ("!t0 = i1\n" + "".join(f"!t{k + 1} = !my.pair<!t{k}, !t{k}>\n" for k in range(60)), "may expand"),
    ],
    ids=lambda text: text[:20],
)
def test_limits(text, message):
    assert message in fault(text)[2]
