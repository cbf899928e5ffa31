import pytest

from shapecheck.program import UNDECLARED
from tests.readers.mlir.support import ops_of, read

ARGUMENTS = "%a: i32, %b: i32"
OPAQUE = [
    "my.op",
    "my.op %a",
    "%r = my.op %a, %b : i32",
    "%r:2 = my.op fast %a[%b] {flag} : i32 -> (i32, !my.type<(a) -> b>)",
    'my.op @name, "text with %c and }" <x = 1>',
    "my.op %a { my.inner %b }",
    "my.op %i = %a to %b { my.inner %i } else { }",
    "my.op ins(%a : i32)\n  outs(%b : i32) // a comment with %c\n  : i32",
    'my.op %a loc("file":1:2)',
]
NEIGHBOURS = {
    "arith.addi": "%n = arith.addi %a, %b : i32",
    "arith.mulsi_extended": "%m, %n = arith.mulsi_extended %a, %b : i32",
    "arith.constant": "%n = constant 1 : i32",
    "my.generic": '"my.generic"(%a) : (i32) -> ()',
    "my.pair": '%n:2 = "my.pair"() : () -> (i1, i1)',
    "my.other": "my.other %a",
    "func.call": "call @f(%a, %b) : (i32, i32) -> ()",
}


@pytest.mark.parametrize("gap", [" ", "\n", "\r\n// comment\r\n"])
@pytest.mark.parametrize("opaque", OPAQUE)
def test_a_neighbour_is_never_swallowed(opaque, gap):
    (alone,) = ops_of(opaque, ARGUMENTS)
    for name, neighbour in NEIGHBOURS.items():
        first, second = ops_of(opaque + gap + neighbour, ARGUMENTS)
        assert (first.start, first.end, len(first.operands)) == (alone.start, alone.end, len(alone.operands))
        assert second.name == name


def test_operands_keep_their_order_and_the_dictionary_is_read():
    (op,) = ops_of("my.op %b into %a[%b] {axis = 1, sizes = [2]} : i32", ARGUMENTS)
    assert [value.name for value in op.operands] == ["b", "a", "b"]
    assert op.attributes == {"axis": 1, "sizes": (2,)}


def test_names_in_the_header_are_the_regions_arguments():
    (op,) = ops_of("my.loop %i = %a with (%x: f32) (%y, %z : i8, i16) { arith.addi %i, %b : i32 }", ARGUMENTS)
    arguments = op.regions[0].blocks[0].arguments
    assert [str(value) for value in arguments] == ["%i: i32", "%x: f32", "%y: undeclared", "%z: undeclared"]
    assert [value.name for value in op.operands] == ["a"]


@pytest.mark.parametrize(
    ("body", "type"),
    [
        ("%r = my.op %a : (i32) -> f32", "f32"),
        ("%r = my.op %a : i32 -> f32", "f32"),
        ("%r = my.op %a : i32 to f32", "f32"),
        ("%r = my.op : f32", "f32"),
        ("%r = my.op %a : i32", UNDECLARED.text),
        ("%r = my.op %a : i32\n arith.negf %r : f16", "f16"),
        ("%r = my.op %a : i32 -> f32\n arith.negf %r : f16", "f16"),
    ],
)
def test_result_types(body, type):
    assert ops_of(body, ARGUMENTS)[0].results[0].type.text == type


def test_another_dialects_function_is_a_function():
    (function,) = read("util.func private @g(%x: i32) -> i32 {\n util.return %x : i32\n}").functions
    assert (function.name, function.public, str(function.result_types[0])) == ("g", False, "i32")


def test_an_unknown_op_may_be_isolated_and_reuse_names():
    inner, after = ops_of(
        "my.kernel {\n %a = arith.constant 1.0 : f32\n}\narith.addi %a, %b : i32", ARGUMENTS
    )
    assert inner.regions[0].blocks[0].ops[0].results[0].type.text == "f32"
    assert after.operands[0].type.text == "i32"


def test_ops_without_their_dialects_prefix():
    (pattern,) = read('pdl.pattern {\n  %0 = operation\n  rewrite %0\n    with "it"\n}').ops
    assert [op.name for op in pattern.regions[0].blocks[0].ops] == ["pdl.operation", "pdl.rewrite"]
