"""The tensor dialect."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shapecheck.program import INDEX
from shapecheck.readers.mlir.draft import Draft
from shapecheck.readers.mlir.steps import mixed_list

if TYPE_CHECKING:
    from shapecheck.readers.mlir.parser import Parser

FORMS = {
    "tensor": {
        "cast bitcast": "%a {} : <a> to <r> => r",
        "dim": "{} %a , %index : <a> => index",
        "rank": "%a {} : <a> => index",
        "empty": "@extents {} : <r> => r",
        "extract": "%a [ %index* ] {} : <a> => a.element",
        "insert": "%a.element into %a [ %index* ] {} : <a> => a",
        "from_elements": "%r.element* {} : <r> => r",
        "splat": "%r.element (? [ %index* ] )? {} : <r> => r",
        "generate": "%index* @region {} : <r> => r",
        "reshape": "%a ( %a ) {} : @signature => r",
        "concat": "dim ( $dim:int ) %a* {} : @signature => r",
        "extract_slice": "%a @window {} : <a> to <r> @segments => r",
        "insert_slice": "%a into %r @window {} : <a> into <r> @segments => r",
        "parallel_insert_slice": "%a into %b @window {} : <a> into <b> @segments",
        "collapse_shape": "%a $reassociation:lists {} : <a> into <r> => r",
        "expand_shape": "%a $reassociation:lists (? output_shape @output_shape )? {} : <a> into <r> => r",
        "pad": "%a (? nofold $nofold )? low @low high @high @region {} : <a> to <r> @segments => r",
        "gather": "%a [ %a ] gather_dims ( $gather_dims:ints ) (? unique $unique )? {} : @signature => r",
        "scatter": "%a into %a [ %a ] scatter_dims ( $scatter_dims:ints ) (? unique $unique )? {} "
        ": @signature => r",
        "yield": "%a {} : <a>",
    }
}


def extents(parser: Parser, draft: Draft) -> None:
    """The dynamic extents. linalg.init_tensor, which this op replaced, listed the static ones too."""
    if parser.at("["):
        mixed_list(parser, draft, "[")
    else:
        draft.add(parser.listed("(", parser.use), INDEX)


def window(parser: Parser, draft: Draft) -> None:
    for key in ("static_offsets", "static_sizes", "static_strides"):
        draft.attributes[key] = mixed_list(parser, draft, "[")


def output_shape(parser: Parser, draft: Draft) -> None:
    draft.attributes["static_output_shape"] = mixed_list(parser, draft, "[")


def low(parser: Parser, draft: Draft) -> None:
    draft.attributes["static_low"] = mixed_list(parser, draft, "[")


def high(parser: Parser, draft: Draft) -> None:
    draft.attributes["static_high"] = mixed_list(parser, draft, "[")
