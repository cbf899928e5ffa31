"""The report of `shapes`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from shapecheck.analyses.values.results import Case, FunctionShapes, Line, Shapes, ValueShape, Written
from shapecheck.reports.terminal import PLAIN, Style, labelled, printable

_WIDEST_CODE = 120
_LONGEST_ENTRY = 200
_MOST_CASES = 4
_MOST_MEMBERS = 12


def as_json(shapes: Shapes) -> dict[str, Any]:
    return {"results": list(map(_result_json, shapes.results))}


def _result_json(result: FunctionShapes) -> dict[str, Any]:
    return {
        "file": result.file,
        "function": result.function,
        "inputs": result.inputs,
        "input_values": result.input_values,
        "outputs": result.outputs,
        "equal": [each._asdict() for each in result.equal],
        "symbols": result.symbols,
        "values": list(map(_value_json, result.values)),
        "domain": result.domain,
        "notes": list(result.notes),
        "failure": result.failure,
    }


def _value_json(value: ValueShape) -> dict[str, Any]:
    place = {"line": value.line} if value.node is None else {"node": value.node}
    found: dict[str, Any] = {"name": value.name, "function": value.function, **place}
    if len(value.cases) == 1:
        return found | _case_json(value.cases[0])
    return found | {"shape": value.shape, "cases": list(map(_case_json, value.cases))}


def _case_json(case: Case) -> dict[str, Any]:
    found: dict[str, Any] = {"shape": case.shape}
    if case.contents is not None:
        found["contents"] = case.contents
    if case.valid is not True:
        found["valid"] = case.valid
    if case.members:
        found["members"] = list(map(_case_json, case.members))
    return found


def as_html(shapes: Shapes) -> str:
    from shapecheck.analyses.pages.commands import shapes_section
    from shapecheck.reports.html import page_of

    return page_of("shapes", map(shapes_section, shapes.results))


def as_text(shapes: Shapes, style: Style = PLAIN) -> str:
    return "\n\n".join("\n".join(_result_lines(result, style)) for result in shapes.results)


def _result_lines(result: FunctionShapes, style: Style) -> Iterator[str]:
    for line in result.lines:
        yield from _annotated(line, style)
    yield ""
    yield style(f"{result.file}: @{result.function}", "bold")
    inputs = [
        f"{name}: {_listed(shape)}"
        for name, shape in result.inputs.items()
        if any(isinstance(size, str) for size in shape)
    ]
    yield from labelled("inputs", inputs)
    yield from labelled("outputs", list(map(_listed, result.outputs or ())))
    yield from labelled("equal", [" == ".join([*_few(each.dimensions), each.size]) for each in result.equal])
    yield from labelled("where", [f"{name} {meaning}" for name, meaning in result.symbols.items()])
    yield from labelled("note", result.notes)
    yield from labelled("domain", [result.domain])
    if result.failure:
        yield f"  {style('refuted')}: {printable(result.failure)}"


def _few(names: tuple[str, ...]) -> list[str]:
    return [*names[:_MOST_MEMBERS], "..."] if len(names) > _MOST_MEMBERS else list(names)


def _annotated(line: Line, style: Style) -> Iterator[str]:
    code = printable(_cut(line.text, _WIDEST_CODE))
    number, sigil = ("", "") if line.number is None else (f"{line.number:>5} | ", "%")
    yield (style(number, "dim") + code).rstrip()
    margin = ("      | " if number else "") + " " * (len(code) - len(code.lstrip()) + 2)
    for value in line.values:
        if description := describe(value):
            yield style(margin, "dim") + style(f"{sigil}{value.name}{description}", "note")


def describe(value: ValueShape) -> str:
    """What follows a value's name: `: [n, 4]` for its shape and ` = n` for its contents, or nothing."""
    if not value.cases:
        return " is not reached"
    texts = list(dict.fromkeys(_case_text(case, value.kind) for case in value.cases))
    more = f"; and {len(texts) - _MOST_CASES} more" if len(texts) > _MOST_CASES else ""
    return "; also".join(texts[:_MOST_CASES]) + more


def _case_text(case: Case, kind: str) -> str:
    if case.valid is False:
        return " is an error"
    if case.members:
        return f": ({', '.join(_case_text(member, 'tensor')[2:] for member in case.members)})"
    text = f": {_listed(case.shape)}" if kind in ("tensor", "value_shape", "undeclared") else ""
    if case.contents is not None:
        text += f" = {_cut(str(case.contents[0])) if case.shape == [] else _listed(case.contents)}"
    return text if case.valid is True else f"{text}, but an error unless {_cut(case.valid)}"


def _listed(entries: Written) -> str:
    return _cut(entries) if isinstance(entries, str) else f"[{', '.join(_cut(str(e)) for e in entries)}]"


def _cut(text: str, longest: int = _LONGEST_ENTRY) -> str:
    return text if len(text) <= longest else text[: longest - 4] + " ..."
