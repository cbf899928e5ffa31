"""Control flow: scf and cf."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shapecheck.program import INDEX, Block, Region
from shapecheck.readers.mlir import steps
from shapecheck.readers.mlir.draft import Draft

if TYPE_CHECKING:
    from shapecheck.readers.mlir.parser import Parser

FORMS = {
    "scf": {
        "for": "(? unsigned $unsignedCmp )? @counter = %a to %a step %a @for_body {}",
        "if": "%i1 @arrow @yielding @otherwise {}",
        "while": "@while_condition do @region @keyword_dictionary",
        "condition": "( %i1 ) {} @typed_operands",
        "yield": "{} @typed_operands",
        "execute_region": "@arrow (? no_inline $no_inline )? @region {}",
        "index_switch": "%index {} (? -> <r*> )? @cases => r",
        "forall": "@counters @forall_bounds @forall_body {} @segments",
        "forall.in_parallel": "@parallel_ops {}",
        "parallel": "@counters = ( %index* ) to ( %index* ) step ( %index* ) @parallel_body {} @segments",
        "reduce": "@reductions {}",
        "reduce.return": "%a {} : <a>",
    },
    "cf": {
        "assert": "%i1 , $msg:string {}",
        "br": "@jump {}",
        "cond_br": "%i1 (? weights ( $branch_weights:ints ) )? , @jump , @jump {} @segments",
        "switch": "%a : <a> , [ default : @jump @switch_cases ] {}",
    },
}


def counter(parser: Parser, draft: Draft) -> None:
    draft.bound.append(parser.new_name())


def counters(parser: Parser, draft: Draft) -> None:
    draft.bound += parser.listed("(", parser.new_name)


def _carried(parser: Parser, draft: Draft, keyword: str) -> None:
    """`keyword(%inner = %outer) -> (types)`, if it is there."""
    initial = steps.assignments(parser, draft) if parser.accept_word(keyword) else []
    steps.arrow(parser, draft)
    draft.add_typed(initial, draft.result_types)


def for_body(parser: Parser, draft: Draft) -> None:
    _carried(parser, draft, "iter_args")
    draft.types["a"] = type = parser.type() if parser.accept(":") else INDEX
    arguments = steps.bound_arguments(draft, [type, *draft.result_types])
    draft.regions.append(parser.region(draft, arguments, "scf.yield"))


def yielding(parser: Parser, draft: Draft) -> None:
    draft.regions.append(parser.region(draft, terminator="scf.yield"))


def otherwise(parser: Parser, draft: Draft) -> None:
    if parser.accept_word("else"):
        yielding(parser, draft)
    else:
        draft.regions.append(Region([], parser.last, parser.last))


def while_condition(parser: Parser, draft: Draft) -> None:
    initial = steps.assignments(parser, draft)
    parser.expect(":")
    inputs, draft.result_types = parser.function_signature()
    draft.add_typed(initial, inputs)
    draft.regions.append(parser.region(draft, steps.bound_arguments(draft, inputs)))


def cases(parser: Parser, draft: Draft) -> None:
    values = []
    while parser.accept_word("case"):
        values.append(parser.integer())
        yielding(parser, draft)
    draft.attributes["cases"] = tuple(values)
    parser.expect_word("default")
    yielding(parser, draft)
    draft.regions.insert(0, draft.regions.pop())


def forall_bounds(parser: Parser, draft: Draft) -> None:
    rank = len(draft.bound)
    if parser.accept_word("in"):
        draft.add([], INDEX)
        bounds = [(0,) * rank, steps.mixed_list(parser, draft, "("), (1,) * rank]
        draft.add([], INDEX)
    else:
        parser.expect("=")
        bounds = [steps.mixed_list(parser, draft, "(")]
        for keyword in ("to", "step"):
            parser.expect_word(keyword)
            bounds.append(steps.mixed_list(parser, draft, "("))
    if any(len(entries) != rank for entries in bounds):
        raise draft.fault("needs bounds for each of its variables")
    draft.attributes.update(zip(("staticLowerBound", "staticUpperBound", "staticStep"), bounds))


def forall_body(parser: Parser, draft: Draft) -> None:
    rank = len(draft.bound)
    _carried(parser, draft, "shared_outs")
    arguments = steps.bound_arguments(draft, [*[INDEX] * rank, *draft.result_types])
    draft.regions.append(parser.region(draft, arguments, "scf.forall.in_parallel"))
    last = draft.regions[0].blocks[-1].ops[-1]
    if last.start == last.end:
        last.regions = [Region([Block([], [])], last.start, last.end)]


def parallel_ops(parser: Parser, draft: Draft) -> None:
    draft.regions.append(parser.region(draft, ()))


def parallel_body(parser: Parser, draft: Draft) -> None:
    if any(size != len(draft.bound) for size in draft.segments):
        raise draft.fault("needs bounds for each of its variables")
    initial = parser.listed("(", parser.use) if parser.accept_word("init") else []
    steps.arrow(parser, draft)
    draft.add_typed(initial, draft.result_types)
    arguments = steps.bound_arguments(draft, [INDEX] * len(draft.bound))
    draft.regions.append(parser.region(draft, arguments, "scf.reduce"))


def reductions(parser: Parser, draft: Draft) -> None:
    if not parser.accept("("):
        return
    uses = parser.uses()
    closed = parser.accept(")")  # until 2023: `scf.reduce(%a) : f32`
    parser.expect(":")
    draft.add_typed(uses, parser.types())
    if not closed:
        parser.expect(")")
    steps.region(parser, draft)
    while parser.accept(","):
        steps.region(parser, draft)


def jump(parser: Parser, draft: Draft) -> None:
    parser.successor(draft)
    if parser.accept("("):
        steps.typed_operands(parser, draft)
        parser.expect(")")
    else:
        draft.add([], None)


def switch_cases(parser: Parser, draft: Draft) -> None:
    values = []
    while parser.accept(",") and not parser.at("]"):
        values.append(parser.integer())
        parser.expect(":")
        jump(parser, draft)
    if values:
        draft.attributes["case_values"] = tuple(values)
    draft.attributes["case_operand_segments"] = tuple(draft.segments[2:])
    draft.attributes["operandSegmentSizes"] = (*draft.segments[:2], sum(draft.segments[2:]))
