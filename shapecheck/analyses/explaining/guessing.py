"""Find a sample from an op's signature alone, by trying ranks and attribute values."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, product

from shapecheck.analyses.explaining.notation import Use, parse_use
from shapecheck.analyses.explaining.staging import completed
from shapecheck.analyses.explaining.trial import MissingAttribute, Sample, tried
from shapecheck.errors import InputError
from shapecheck.interpreter.registry import Encoding

_MOST_TRIES = 2000
_MOST_MIXTURES = 64
_RANKS = (None, 2, 1, 3, 4, 5, 0)
_FIXED = {"int": "index", "bool": "i1", "size": "size", "witness": "witness"}
_NUMBERS = ("2", "1", "0", "3")
_LISTS = ("[2, 2]", "[1, 0]", "[1]", "[2, 2, 2]", "[2, 0, 1]", "[1, 1, 1, 1]", "[0, 3, 1, 2]")


def guessed(encoding: Encoding) -> Sample:
    """The most general sample that works. Raises the likeliest InputError if none does."""
    problem = InputError(f"{encoding.name} needs a region")
    pending = [] if encoding.regions else list(_uses(encoding))[::-1]
    for attempt in range(_MOST_TRIES):
        if not pending:
            break
        use = pending.pop()
        try:
            return tried(encoding, use)
        except MissingAttribute as missing:
            values = _LISTS if isinstance(missing.kind, tuple) else () if missing.kind is str else _NUMBERS
            earlier = use.attributes and f"{use.attributes}, "
            pending += [
                use._replace(attributes=f"{earlier}{_key(missing.name)} = {v}") for v in reversed(values)
            ]
            problem = problem if values else missing
        except InputError as error:
            problem = problem if attempt and isinstance(problem, MissingAttribute) else error
    raise problem


def _key(name: str) -> str:
    return name if name.isidentifier() else f'"{name}"'


def _uses(encoding: Encoding) -> Iterator[Use]:
    """One rank for all tensors first, then each mixture of ranks."""
    slots = encoding.signature.operands
    kinds = [allowed[0] for allowed in slots.kinds]
    if slots.flexible is not None:
        # In ONNX the flexible slot stands for optional inputs.
        count = 0 if encoding.name.startswith("onnx.") else 2 if slots.repeats and len(kinds) == 1 else 1
        count = 0 if len(kinds) > 2 and len(set(kinds)) == 1 else count
        kinds[slots.flexible : slots.flexible + 1] = [kinds[slots.flexible]] * count
    names = [each.name for each in completed(encoding, parse_use(", ".join(["[]"] * len(kinds)))).operands]
    results = [allowed[0] for allowed in encoding.signature.results.kinds]
    has_tensors = not {*kinds, *results} <= {"integers", *_FIXED}
    seen, mixtures = set(), islice(product(_RANKS[1:5], repeat=len(kinds)), _MOST_MIXTURES)
    for ranks in (*[(rank,) * len(kinds) for rank in _RANKS], *mixtures):
        text = ", ".join(
            f"{name}: {_operand(name, kind, rank, has_tensors)}"
            for name, kind, rank in zip(names, kinds, ranks)
        )
        if text not in seen:
            seen.add(text)
            yield parse_use(text)


def _operand(name: str, kind: str, rank: int | None, has_tensors: bool) -> str:
    entries = ", ".join(f"{name}_{axis}" for axis in range(2 if rank is None else rank))
    if kind in _FIXED or (kind == "integers" and not has_tensors):
        return _FIXED.get(kind, "i32")
    if kind == "shape":
        return "shape" if rank is None else f"index=[{entries}]"
    if kind == "contents":
        return f"i64=[{entries}]" if entries else f"[]i64={name}"
    return f"[{'*' if rank is None and kind != 'ranked' else entries}]" + "i32" * (kind == "integers")
