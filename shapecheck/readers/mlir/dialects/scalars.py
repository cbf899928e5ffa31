"""Arithmetic: arith, math, index, affine's expressions and ub."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shapecheck.program import AffineMap, DialectAttribute
from shapecheck.readers.mlir.cursor import Malformed, counted
from shapecheck.readers.mlir.draft import Draft

if TYPE_CHECKING:
    from shapecheck.readers.mlir.parser import Parser

_UNARY = "%a @flags {} : <a> => a"
_BINARY = "%a , %a @flags {} : <a> => a"
_CAST = "%a @flags {} : <a> to <r> => r"

FORMS = {
    "arith": {
        "constant": "{} @constant => r",
        "negf flush_denormals": _UNARY,
        """addi subi muli divsi divui ceildivsi ceildivui floordivsi remsi remui andi ori xori shli shrsi
        shrui maxsi maxui minsi minui addf subf mulf divf remf maximumf minimumf maxnumf minnumf""": _BINARY,
        """extsi extui extf trunci truncf convertf sitofp uitofp fptosi fptoui index_cast index_castui
        bitcast""": _CAST,
        "scaling_extf scaling_truncf": "%a , %a @flags {} : <a*> to <r> => r",
        "addui_extended subui_extended": "%a , %a {} : <a> , <b> => a b",
        "mulsi_extended mului_extended": "%a , %a {} : <a> => a a",
        "cmpi cmpf": "@predicate , %a , %a @flags {} : <a> => a.bool",
        "select": "%condition|i1 , %a , %a {} : @select_types => a",
    },
    "math": {
        """absf absi acos acosh asin asinh atan atanh cbrt ceil cos cosh ctlz ctpop cttz erf erfc exp exp2
        expm1 floor log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc""": _UNARY,
        "atan2 copysign powf ipowi": _BINARY,
        "isfinite isinf isnan isnormal": "%a @flags {} : <a> => a.bool",
        "fma": "%a , %a , %a @flags {} : <a> => a",
        "fpowi": "%a , %b @flags {} : <a> , <b> => a",
        "clampf": "%a to [ %a , %a ] @flags {} : <a> => a",
        "sincos": "%a @flags {} : <a> => a a",
    },
    "index": {
        """add sub mul divs divu ceildivs ceildivu floordivs rems remu maxs maxu mins minu shl shrs shru
        and or xor""": "%index , %index {} => index",
        "casts castu": _CAST,
        "cmp": "$pred:#cmp_predicate ( %index , %index ) {} => i1",
        "constant": "{} $value:int => index",
        "bool.constant": "{} $value:bool => i1",
        "sizeof": "{} => index",
    },
    "affine": {"apply min max": "$map:attribute ( %index* ) (? [ %index* ] )? @check_map {} => index"},
    "ub": {"poison": "{} @poison : <r> => r"},
}

_PREDICATES = {
    "arith.cmpi": "eq ne slt sle sgt sge ult ule ugt uge",
    "arith.cmpf": "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true",
}
_ROUNDINGS = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")
_UNIT_FLAGS = {"exact": "isExact", "nneg": "nonNeg"}
_FLAG_SETS = {"overflow": "overflowFlags", "fastmath": "fastmath"}


def flags(parser: Parser, draft: Draft) -> None:
    while True:
        word = parser.peek_word()
        if word in _UNIT_FLAGS:
            draft.attributes[_UNIT_FLAGS[parser.word()]] = True
        elif word in _ROUNDINGS:
            draft.attributes["roundingmode"] = _ROUNDINGS.index(parser.word())
        elif word in _FLAG_SETS:
            draft.attributes[_FLAG_SETS[word]] = parser.dialect_body(f"arith.{parser.word()}")
        else:
            return


def predicate(parser: Parser, draft: Draft) -> None:
    start, cases = parser.pos, _PREDICATES[draft.name].split()
    case = parser.word_or_string("a predicate")
    if case not in cases:
        raise Malformed(f"the predicate of {draft.name} must be one of {', '.join(cases)}", start)
    draft.attributes["predicate"] = cases.index(case)


def select_types(parser: Parser, draft: Draft) -> None:
    draft.types["a"] = parser.type()
    if parser.accept(","):
        draft.types["condition"], draft.types["a"] = draft.types["a"], parser.type()


def check_map(_: Parser, draft: Draft) -> None:
    map = draft.attributes["map"]
    if not isinstance(map, AffineMap):
        raise draft.fault("needs an affine map")
    if (map.dimensions, map.symbols) != (draft.segments[0], sum(draft.segments[1:])):
        wanted = f"{counted(map.dimensions, 'dimension')} and {counted(map.symbols, 'symbol')}"
        raise draft.fault(f"needs operands for its map's {wanted}")


def poison(parser: Parser, draft: Draft) -> None:
    draft.attributes["value"] = DialectAttribute("ub.poison", "")
    if parser.accept("<"):
        draft.attributes["value"] = parser.attribute()
        parser.expect(">")
