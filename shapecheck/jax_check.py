"""Check a JAX function against a specification of its shapes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product
from typing import Any

from shapecheck.analyses.loading import load
from shapecheck.analyses.options import Texts, parse_options, texts
from shapecheck.analyses.results import Counterexample, Finding, FunctionResult, Verification
from shapecheck.analyses.verify import verify
from shapecheck.errors import InputError, Place
from shapecheck.interpreter.inputs import Domain
from shapecheck.readers.expressions import Expression

Specification = str | tuple[str, Any]

_SIZES_TRIED = (2, 3, 1, 4, 5, 8, 16, 17)
_MOST_TRIES = 64
_TRACING_ERRORS = (TypeError, ValueError, IndexError, AssertionError, ArithmeticError)


def check_jax(
    function: Callable[..., Any],
    *arguments: Specification,
    returns: Texts | None = None,
    assume: Texts = (),
) -> Verification:
    """Prove that a JAX function works for all sizes, and gives the shapes in `returns`.

    Each argument is a shape such as `"b, 8*h, 3"`, of float32, or a pair of a shape and a dtype. Names stand
    for integers from 1. `returns` has a shape for each array that the function returns.
    """
    try:
        import jax
        from jax import export
    except ImportError as missing:
        raise InputError("checking a JAX function needs the jax package: pip install jax") from missing
    pairs = [(given, "float32") if isinstance(given, str) else given for given in arguments]
    shapes = [_entries(shape) for shape, _ in pairs]
    dtypes = [dtype for _, dtype in pairs]
    scope = export.SymbolicScope([text for text in texts(assume) if _is_constraint(export, text)])
    try:
        symbolic = [export.symbolic_shape(", ".join(shape), scope=scope) for shape in shapes]
    except ValueError as problem:
        raise InputError(f"JAX cannot read this shape: {problem}") from None
    try:
        exported = export.export(jax.jit(function))(*map(jax.ShapeDtypeStruct, symbolic, dtypes))
    except (*_TRACING_ERRORS, jax.errors.InconclusiveDimensionOperation) as problem:
        return _untraced(jax, function, shapes, dtypes, texts(assume), problem)
    wanted = [] if returns is None else [_entries(shape) for shape in texts(returns)]
    if returns is not None and len(wanted) != len(exported.out_avals):
        raise InputError(f"returns has {len(wanted)} shapes for {len(exported.out_avals)} arrays")
    main = next(f for f in load(exported)[0].functions if f.name == "main")
    kept = [shapes[position] for position in exported.module_kept_var_idx]
    inputs = {argument.name: shape for argument, shape in zip(reversed(main.arguments), reversed(kept))}
    claims = [f"result{position}.shape == [{', '.join(shape)}]" for position, shape in enumerate(wanted)]
    return verify(exported, entry="main", inputs=inputs, assume=assume, prove=claims, min_dim=1)


def _entries(shape: str) -> list[str]:
    entries = parse_options({"inputs": {"a specification": shape}}).inputs["a specification"]
    if None in entries:
        raise InputError(f"in '{shape}': each dimension needs a number, a name or a formula")
    return [str(entry) for entry in entries]


def _is_constraint(export: Any, text: str) -> bool:
    """JAX can use a simple inequality while it traces. It would rewrite names by an equality."""
    try:
        export.SymbolicScope([text])
    except (ValueError, NotImplementedError):
        return False
    return "==" not in text


def _untraced(
    jax: Any,
    function: Callable[..., Any],
    shapes: Sequence[list[str]],
    dtypes: Sequence[Any],
    assume: Sequence[str],
    problem: Exception,
) -> Verification:
    """JAX also refuses what it merely cannot decide, so only a failure at plain sizes refutes."""
    name = getattr(function, "__name__", "function")
    place = Place(f"<{name}>")
    found = Finding("unknown", "jax.export", place, f"JAX cannot trace it on symbols: {_first_line(problem)}")
    for sizes, plain in islice(_small_inputs(shapes, assume), _MOST_TRIES):
        try:
            jax.eval_shape(function, *map(jax.ShapeDtypeStruct, plain, dtypes))
        except _TRACING_ERRORS as failure:
            example = Counterexample({f"arg{n}": list(shape) for n, shape in enumerate(plain)}, {}, sizes)
            found = Finding("refuted", "jax.eval_shape", place, _first_line(failure), example)
            break
    verdict: Any = found.verdict
    return Verification((FunctionResult(place.file, "main", verdict, (found,), (), str(Domain(1))),))


def _first_line(problem: Exception) -> str:
    return str(problem).strip().partition("\n")[0] or type(problem).__name__


def _small_inputs(shapes: Sequence[list[str]], assume: Sequence[str]) -> Iterator[tuple[dict[str, int], Any]]:
    """Values for the names that satisfy the assumptions, with the shapes that they give."""
    # The details of a comparison's last requirement hold its two sides.
    formulas = [Expression(f"[{', '.join(shape)}] != [-1]") for shape in shapes]
    conditions = [*formulas, *map(Expression, assume)]
    names = list(dict.fromkeys(name for condition in conditions for name in condition.names))
    tries = islice(product(_SIZES_TRIED, repeat=len(names)), 64 * _MOST_TRIES)
    for values in sorted(tries, key=lambda sizes: sum(map(_SIZES_TRIED.index, sizes))):
        sizes = dict(zip(names, values))
        needs = [condition.requirements(sizes.__getitem__, is_replay=True) for condition in conditions]
        plain = [need[-1].details[1] for need in needs[: len(formulas)]]
        if all(need.condition is True for need in needs) and all(min(s, default=0) >= 0 for s in plain):
            yield sizes, plain
