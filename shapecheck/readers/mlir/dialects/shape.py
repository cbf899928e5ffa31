"""The shape dialect."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shapecheck.readers.mlir.dialects.func import container, function
from shapecheck.readers.mlir.draft import Draft

if TYPE_CHECKING:
    from shapecheck.readers.mlir.parser import Parser

__all__ = ["FORMS", "container", "function"]

FORMS = {
    "shape": {
        "add mul div dim get_extent min max": "%a , %a {} : <a*> -> <r> => r",
        "shape_of rank num_elements value_as_shape to_extent_tensor": "%a {} : <a> -> <r> => r",
        "any broadcast": "%a* (? , error = $error:string )? {} : <a*> -> <r> => r",
        "concat": "%a , %a {} (? : <a*> -> <r> )? => r|shape",
        "meet": "%a , %a (? , error = $error:string )? {} : <a*> -> <r> => r",
        "is_broadcastable shape_eq": "%a* {} : <a*> => i1",
        "cstr_broadcastable cstr_eq": "%a* {} (? : <a*> )? => witness",
        "cstr_require": "%i1 , $msg:string {} => witness",
        "assuming_all": "%witness* {} => witness",
        "const_witness": "$passing:bool {} => witness",
        "const_shape": "{} $shape:ints (? : <r> )? => r|shape",
        "const_size": "$value:int {} => size",
        "from_extents": "%a* {} (? : @optional_types )? => shape",
        "from_extent_tensor": "%a {} : <a> => shape",
        "index_to_size": "%index {} => size",
        "size_to_index": "%a {} : <a> => index",
        "with_shape": "%a , %a {} : <a*> => value_shape",
        "value_of": "%value_shape {} : <r> => r",
        "assuming": "%witness @arrow @assumed {}",
        "reduce": "( %a (? , %initial* )? ) : <a> @arrow @region {}",
        "yield assuming_yield return": "{} @typed_operands",
        "func": "@function",
        "function_library": "$sym_name:name @keyword_dictionary @container mapping $mapping:attribute",
    }
}


def assumed(parser: Parser, draft: Draft) -> None:
    draft.regions.append(parser.region(draft, terminator="shape.assuming_yield"))


def optional_types(parser: Parser, draft: Draft) -> None:
    """The colon of from_extents stays even when it has no operands."""
    if draft.uses:
        draft.types["a"] = parser.types()
