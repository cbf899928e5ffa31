"""Types and attributes."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from shapecheck.errors import InputError
from shapecheck.program import AffineMap, DialectAttribute, SymbolRef
from tests.readers.mlir.support import in_function, ops_of, read


def type_of(text):
    return read(in_function("", f"%x: {text}")).functions[0].arguments[0].type


def attribute(text, key="value"):
    return ops_of(f'"my.op"() {{{key} = {text}}} : () -> ()')[0].attributes[key]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("tensor<0x?x4xf32>", {"kind": "tensor", "dims": (0, None, 4)}),
        ("tensor< 2 x ? x index >", {"text": "tensor<2x?xindex>"}),
        ("tensor<*xi1>", {"dims": None}),
        ("tensor<?x3xf32, #stablehlo.bounds<8, ?>>", {"bounds": (8, None)}),
        ("tensor<?x3xf32, #mhlo.type_extensions<bounds = [8, -1]>>", {"bounds": (8, None)}),
        ("vector<2x4xi8>", {"kind": "tensor", "dims": (2, 4)}),
        ("vector<2x[4]xi8>", {"kind": "other"}),
        ("memref<?xf32, affine_map<(d0) -> (d0)>, 1>", {"kind": "other"}),
        ("memref<?x2xf32, offset: ?, strides: [2, 1]>", {"kind": "other"}),
        ("ui32", {"kind": "int", "limits": (0, 2**32 - 1)}),
        ("si8", {"kind": "int", "limits": (-128, 127)}),
        ("f8E4M3FN", {"kind": "float", "bits": 8}),
        ("complex<f32>", {"kind": "other", "bits": 64}),
        ("!quant.uniform<u4<0:14>:f32, 0.5:3>", {"kind": "other", "bits": 4}),
        ("!shape.size", {"kind": "size"}),
        ("tuple<i1,tuple< >>", {"kind": "tuple", "text": "tuple<i1, tuple<>>"}),
        ("(i1) -> ((i1) -> ())", {"text": "(i1) -> ((i1) -> ())"}),
    ],
)
def test_types(text, fields):
    assert {name: getattr(type_of(text), name) for name in fields} == fields


def test_aliases_are_expanded_and_equal_types_are_one_object():
    text = '#tag = "t"\n!e = type f32\n' + in_function("", '%a: tensor<2x!e, #tag>, %b: tensor<2 x f32,"t">')
    first, second = read(text).functions[0].arguments
    assert first.type is second.type
    assert first.type.text == 'tensor<2xf32, "t">'


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-5", -5),
        ("200 : i8", -56),
        ("200 : ui8", 200),
        ("0x10 : index", 16),
        ("1 : i1", True),
        ("0.1 : f32", float(np.float32(0.1))),
        ("1.0e9 : f16", math.inf),
        ("0x3F80 : bf16", 1.0),
        (r'"caf\C3\A9\n\"é\\"', 'café\n"é\\'),
        ("[1, [unit], {a, b = false}]", (1, (True,), {"a": True, "b": False})),
        ("array<i1: true, false>", (True, False)),
        ("array<i64>", ()),
        ('@a::@"b c"', SymbolRef(("a", "b c"))),
        (
            "affine_map<(i)[n] -> (n - 2 * i)>",
            AffineMap(1, 1, (("-", ("operand", 1), ("*", 2, ("operand", 0))),)),
        ),
        ("#my.enum<fast>", DialectAttribute("my.enum", "fast")),
        ("#my<speed fast>", DialectAttribute("my.speed", "fast")),
        ("#my.fields<a = [1], b = 2>", DialectAttribute("my.fields", {"a": (1,), "b": 2})),
        ("#my.odd<a -> (b >= 0)>", DialectAttribute("my.odd", "a -> (b >= 0)")),
    ],
)
def test_attributes(text, value):
    assert repr(attribute(text)) == repr(value)


def test_integer_tensors_outside_constants_are_tuples():
    assert attribute("dense<1> : tensor<2x2xi64>", "padding") == ((1, 1), (1, 1))
    assert attribute("dense<> : tensor<0x2xi64>", "padding") == ()
    assert attribute("dense<[true]> : tensor<1xi1>", "reversal") == (True,)
    assert attribute("dense<1> : tensor<9999999999xi64>", "huge").splat


ELEMENTS = {"i8": "<i1", "ui16": "<u2", "i64": "<i8", "f16": "<f2", "f32": "<f4"}


@given(st.data(), st.sampled_from(sorted(ELEMENTS)))
def test_each_spelling_of_a_constant_gives_numpys_elements(data, element):
    dtype, shape = np.dtype(ELEMENTS[element]), data.draw(arrays.array_shapes(max_side=4))
    finite = arrays.from_dtype(dtype, allow_nan=False, allow_infinity=False)
    array = data.draw(arrays.arrays(dtype, shape, elements=finite))
    type = f"tensor<{'x'.join(map(str, shape))}x{element}>"
    digits = array.tobytes().hex()
    listed = np.array2string(array, separator=",", formatter={"float": "{:.17e}".format, "int": str})
    body = "\n".join(
        f"arith.constant {literal} : {type}"
        for literal in (f"dense<{listed}>", f'dense<"0x{digits}">', "dense_resource<blob>")
    )
    program = read(
        in_function(body) + f'{{-# dialect_resources: {{builtin: {{blob: "0x08000000{digits}"}}}} #-}}'
    )
    for op in program.functions[0].body.blocks[0].ops[:-1]:
        assert op.attributes["value"].elements() == tuple(array.flatten().tolist())


def test_booleans_in_hex_may_be_bits_or_bytes():
    wanted = (True, False, True, *[False] * 5, True)
    assert attribute('dense<"0x0501"> : tensor<9xi1>').elements() == wanted
    assert attribute('dense<"0x010001000000000001"> : tensor<9xi1>').elements() == wanted


def test_elements_that_the_file_does_not_hold():
    assert attribute("dense_resource<__elided__> : tensor<3xi32>").elements() is None
    assert attribute("sparse<[[0]], [1]> : tensor<3xi32>").elements() is None


def test_a_large_constant_is_decoded_only_when_asked_for():
    value = attribute(f'dense<"0x{"zz" * 4000}"> : tensor<1000xi32>')
    with pytest.raises(InputError, match=r"test.mlir:2:\d+: expected pairs of hexadecimal digits"):
        value.elements()


def test_equal_attributes_are_one_mapping():
    spellings = ["a = 1, b = [2]", "b = [2], a = 1 : i32", "a = true, b = [2]", "a = 1.0, b = [2]"]
    first, second, *others = ops_of("\n".join(f'"my.op"() {{{each}}} : () -> ()' for each in spellings))
    assert first.attributes is second.attributes
    assert all(other.attributes is not first.attributes for other in others)


def test_a_quantized_constant_has_a_type_apart_from_its_value():
    quantized = "tensor<1x!quant.uniform<i8:f32, 0.5:1>>"
    (op,) = ops_of(f"stablehlo.constant() <{{value = dense<3> : tensor<1xi8>}}> : () -> {quantized}")
    assert (op.attributes["value"].elements(), op.results[0].type.text) == ((3,), quantized)
