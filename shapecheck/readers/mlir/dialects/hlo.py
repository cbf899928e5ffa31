"""StableHLO, MHLO and CHLO."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shapecheck.program import (
    Attribute,
    Block,
    DialectAttribute,
    Region,
    Type,
    Value,
    integer_type,
    tensor_type,
)
from shapecheck.readers.mlir import steps
from shapecheck.readers.mlir.cursor import Malformed, Use
from shapecheck.readers.mlir.draft import Draft
from shapecheck.readers.mlir.types import inputs_and_results, is_function

if TYPE_CHECKING:
    from shapecheck.readers.mlir.parser import Parser

_TYPED = "{} : @signature => r"
_SAME = "{} : @same => r"

_HLO = {
    """abs acos acosh asin asinh atanh cbrt ceil convert copy cosh cosine count_leading_zeros erf exponential
    exponential_minus_one floor imag is_finite log log_plus_one logistic negate not popcnt real
    round_nearest_afz round_nearest_even rsqrt sign sine sinh sqrt tan tanh uniform_dequantize
    uniform_quantize bitcast bitcast_convert reshape
    add and atan2 divide maximum minimum mulhi multiply or power remainder shift_left shift_right_arithmetic
    shift_right_logical subtract xor add_dependency stochastic_convert
    clamp after_all dynamic_update_slice dynamic_reshape real_dynamic_slice
    dynamic_pad""": f"@operands {_SAME}",
    "complex": "@operands {} : @complex_types => r",
    "select": "@operands {} : @select_types => r",
    "tuple": "@operands {} : @tuple_types => r",
    "constant": "@hlo_constant => r",
    "create_token replica_id partition_id": "{} : <r> => r",
    "return": "@typed_operands",
    "optimization_barrier": "{} (? ( ) )? @typed_operands @pairwise",
    "iota": "dim = $iota_dimension:int {} : <r> => r",
    "dynamic_iota": f"%a , dim = $iota_dimension:int {_TYPED}",
    "concatenate get_dimension_size set_dimension_size": f"%a* , dim = $dimension:int {_TYPED}",
    "get_tuple_element": f"%a [ $index:int ] {_TYPED}",
    "compare": "$comparison_direction:#comparison_direction , %a , %a "
    f"(? , $compare_type:#comparison_type )? {_TYPED}",
    "slice": f"%a @ranges {_TYPED}",
    "dynamic_slice": f"%a* , sizes = $slice_sizes:ints {_TYPED}",
    "broadcast": f"%a , sizes = $broadcast_sizes:ints {_TYPED}",
    "broadcast_in_dim dynamic_broadcast_in_dim": f"%a* , dims = $broadcast_dimensions:ints {_TYPED}",
    "transpose": f"%a , dims = $permutation:ints {_TYPED}",
    "reverse": f"%a , dims = $dimensions:ints {_SAME}",
    "pad": "%a , %a , low = $edge_padding_low:ints , high = $edge_padding_high:ints , "
    f"interior = $interior_padding:ints {_TYPED}",
    "cholesky": f"%a (? , lower = $lower:bool )? {_SAME}",
    "composite": f"$name:string %a* (? ( @regions ) )? {_TYPED}",
    "custom_call": f"$call_target_name:name ( %a* ) {_TYPED}",
    "convolution": f"( %a* ) dim_numbers = @layout , window = @window {_TYPED}",
    "dot": f"%a , %a (? , precision = @precision )? {_TYPED}",
    "dot_general": "%a , %a , @dot_dimensions (? , precision = @precision )? (? , algorithm = @algorithm )? "
    f"{_TYPED}",
    "einsum unary_einsum": f"%a* , config = $einsum_config:string {_TYPED}",
    "fft": f"%a , type = $fft_type:#fft_type , length = $fft_length:ints {_TYPED}",
    "rng": f"%a* , distribution = $rng_distribution:#rng_distribution {_TYPED}",
    "rng_bit_generator": f"%a , algorithm = $rng_algorithm:#rng_algorithm {_TYPED}",
    "reduce_precision": f"%a , format = @float_format {_SAME}",
    "reduce": "@reduction",
    "while": "@loop",
    "compute_reshape_shape": "%a , %a {} : @listed_or_signature => r",
    "cstr_reshapable": "%a , %a {} : @listed_or_signature => r|witness",
}
_TOP_K = (
    "( %a , k = $k:int (? , largest = $largest:bool )? (? , is_stable = $is_stable:bool )? ) {} : <a> @arrow"
)
_SCAN = (
    "( %a* ) inits ( %a* ) dimension = $dimension:int @keyword_dictionary @region : @signature "
    "@segments @scan_results => r"
)
_MINIMUM_SHAPES = "%a* {} : <a*> -> <r*> => r"

FORMS = {
    "stablehlo": _HLO,
    "mhlo": _HLO
    | {
        "topk": _TOP_K,
        "xla.rng_get_and_update_state": "{} @rng_state",
        "scan": _SCAN,
        "minimum_broadcast_shapes": _MINIMUM_SHAPES,
        "trace": "%a , $tag:string {} : <a>",
    },
    "chlo": {
        """_asin_acos_kernel acos acosh asin asinh atan atanh bessel_i1e conj cosh digamma erf erf_inv erfc
        is_inf is_neg_inf is_pos_inf lgamma sinh square tan""": "%a {} : <a> (? -> <r> )? => r|a",
        "next_after polygamma zeta mulhi": "%a , %a {} : <a*> -> <r> => r",
        """broadcast_add broadcast_and broadcast_atan2 broadcast_compare broadcast_complex broadcast_divide
        broadcast_maximum broadcast_minimum broadcast_multiply broadcast_next_after broadcast_or
        broadcast_polygamma broadcast_power broadcast_remainder broadcast_select broadcast_shift_left
        broadcast_shift_right_arithmetic broadcast_shift_right_logical broadcast_subtract broadcast_xor
        broadcast_zeta""": f"%a* {_TYPED}",
        "constant": "{} @constant => r",
        "top_k": _TOP_K,
        "scan": _SCAN,
        "minimum_broadcast_shapes": _MINIMUM_SHAPES,
    },
}

_WINDOW = {
    "stride": "window_strides",
    "pad": "padding",
    "lhs_dilate": "lhs_dilation",
    "rhs_dilate": "rhs_dilation",
    "reverse": "window_reversal",
}


def _attribute(draft: Draft, name: str, body: Attribute) -> DialectAttribute:
    return DialectAttribute(f"{draft.name.partition('.')[0]}.{name}", body)


def operands(parser: Parser, draft: Draft) -> None:
    """2022 put the operands of some ops in parentheses."""
    draft.add(parser.listed("(", parser.use) if parser.at("(") else parser.uses(), "a")


def _short_type(parser: Parser, draft: Draft) -> Type | None:
    """The type that stands for a whole signature, or None after reading a signature in full."""
    if parser.at("("):
        steps.signature(parser, draft)
        return None
    type = parser.type()
    if is_function(type):
        draft.types["a"], draft.types["r"] = inputs_and_results(type)
        return None
    draft.types["r"] = type
    return type


def same(parser: Parser, draft: Draft) -> None:
    if type := _short_type(parser, draft):
        draft.types["a"] = type


def complex_types(parser: Parser, draft: Draft) -> None:
    if type := _short_type(parser, draft):
        if not type.scalar.text.startswith("complex<"):
            raise draft.fault(f"must give complex elements, not {type}")
        draft.types["a"] = parser.with_element(type, type.scalar.members[0])


def select_types(parser: Parser, draft: Draft) -> None:
    if condition := _short_type(parser, draft):
        parser.expect(",")
        draft.types["r"] = type = parser.type()
        draft.types["a"] = [condition, type, type]


def tuple_types(parser: Parser, draft: Draft) -> None:
    if type := _short_type(parser, draft):
        if type.kind != "tuple":
            raise draft.fault(f"must give a tuple, not {type}")
        draft.types["a"] = list(type.members)


def listed_or_signature(parser: Parser, draft: Draft) -> None:
    if parser.at("("):
        steps.signature(parser, draft)
        return
    draft.types["a"] = parser.types()
    if parser.accept("->"):
        draft.types["r"] = parser.type()


def pairwise(_: Parser, draft: Draft) -> None:
    draft.result_types = [type for type in draft.operand_types if isinstance(type, Type)]


def rng_state(parser: Parser, draft: Draft) -> None:
    draft.result_types = [parser.intern(tensor_type((2,), parser.intern(integer_type(64, unsigned=True))))]


def scan_results(_: Parser, draft: Draft) -> None:
    carried = draft.segments[1]
    draft.attributes["resultSegmentSizes"] = (len(draft.types["r"]) - carried, carried)


def hlo_constant(parser: Parser, draft: Draft) -> None:
    """A constant whose type is not its value's, as when it is quantized, is written like a generic op."""
    if not parser.accept("("):
        steps.dictionary(parser, draft)
        steps.constant(parser, draft)
        return
    parser.expect(")")
    if parser.accept("<"):
        draft.attributes.update(parser.dictionary())
        parser.expect(">")
    steps.dictionary(parser, draft)
    parser.expect(":")
    steps.signature(parser, draft)


def regions(parser: Parser, draft: Draft) -> None:
    steps.region(parser, draft)
    while parser.accept(","):
        steps.region(parser, draft)


def ranges(parser: Parser, draft: Draft) -> None:
    def axis() -> tuple[int, int, int]:
        start = parser.integer()
        parser.expect(":")
        return start, parser.integer(), parser.integer() if parser.accept(":") else 1

    axes = parser.listed("[", axis)
    for position, key in enumerate(("start_indices", "limit_indices", "strides")):
        draft.attributes[key] = tuple(entries[position] for entries in axes)


def layout(parser: Parser, draft: Draft) -> None:
    draft.attributes["dimension_numbers"] = _attribute(draft, "conv", parser.convolution_layout())


def window(parser: Parser, draft: Draft) -> None:
    def flag() -> bool:
        return steps.boolean(parser) if parser.peek_word() else bool(parser.integer())

    def field() -> None:
        if parser.peek_word() not in _WINDOW:
            raise parser.expected(f"one of {', '.join(_WINDOW)}")
        word = parser.word()
        parser.expect("=")
        entry = parser.integers if word == "pad" else flag if word == "reverse" else parser.integer
        draft.attributes[_WINDOW[word]] = tuple(parser.listed("[", entry))

    parser.listed("{", field)


def dot_dimensions(parser: Parser, draft: Draft) -> None:
    fields = {}

    def pair(role: str) -> None:
        parser.expect("=")
        fields[f"lhs_{role}_dimensions"] = parser.integers()
        parser.expect("x")
        fields[f"rhs_{role}_dimensions"] = parser.integers()

    if parser.accept_word("batching_dims"):
        pair("batching")
        parser.expect(",")
    parser.expect_word("contracting_dims")
    pair("contracting")
    draft.attributes["dot_dimension_numbers"] = _attribute(draft, "dot", fields)


def precision(parser: Parser, draft: Draft) -> None:
    cases = parser.listed("[", parser.word)
    draft.attributes["precision_config"] = tuple(_attribute(draft, "precision", case) for case in cases)


def algorithm(parser: Parser, draft: Draft) -> None:
    name = _attribute(draft, "dot_algorithm", "").name
    draft.attributes["algorithm"] = parser.attribute() if parser.at("#") else parser.dialect_body(name)


def float_format(parser: Parser, draft: Draft) -> None:
    if not (found := re.fullmatch(r"e(\d{1,9})m(\d{1,9})", parser.peek_word())):
        raise parser.expected("a format such as 'e8m23'")
    parser.word()
    draft.attributes.update(exponent_bits=int(found[1]), mantissa_bits=int(found[2]))


def reduction(parser: Parser, draft: Draft) -> None:
    inputs: list[Use] = []
    initial: list[Use] = []
    while parser.accept("("):
        inputs.append(parser.use())
        parser.expect_word("init")
        parser.expect(":")
        initial.append(parser.use())
        parser.expect(")")
        parser.accept(",")
    applied = parser.word("an op") if parser.accept_word("applies") else None
    parser.expect_word("across")
    parser.expect_word("dimensions")
    parser.expect("=")
    draft.attributes["dimensions"] = parser.integers()
    steps.dictionary(parser, draft)
    parser.expect(":")
    types, draft.result_types = parser.function_signature()
    draft.add_typed(inputs + initial, types)
    if applied is None:
        draft.regions.append(parser.region(draft, _reducer_arguments(parser)))
    elif len(inputs) == 1:
        draft.regions.append(_applying(parser, draft, applied, types[0].scalar))
    else:
        raise draft.fault("can apply an op only to one input")


def _reducer_arguments(parser: Parser) -> list[Value]:
    """`reducer(%a0, %b0) (%a1, %b1)` lists by input what the block takes as a0, a1, b0, b1."""
    parser.expect_word("reducer")
    pairs = []
    while parser.at("("):
        start = parser.pos
        pairs.append(parser.listed("(", parser.argument))
        if len(pairs[-1]) != 2:
            raise Malformed("a reducer's arguments come in pairs", start)
    return [pair[side] for side in (0, 1) for pair in pairs]


def _applying(parser: Parser, draft: Draft, name: str, element: Type) -> Region:
    offset, scalar = draft.start, parser.intern(tensor_type((), element))
    arguments = [Value("", scalar, offset), Value("", scalar, offset)]
    combine = parser.implicit_op(name, arguments, [scalar], offset)
    done = parser.implicit_op(draft.name.replace("reduce", "return"), combine.results, (), offset)
    return Region([Block(arguments, [combine, done])], offset, offset)


def loop(parser: Parser, draft: Draft) -> None:
    initial = steps.assignments(parser, draft)
    draft.result_types = parser.types() if parser.accept(":") and initial else []
    draft.add_typed(initial, draft.result_types)
    steps.keyword_dictionary(parser, draft)
    for keyword in ("cond", "do"):
        parser.expect_word(keyword)
        draft.regions.append(parser.region(draft, steps.bound_arguments(draft, draft.result_types)))
