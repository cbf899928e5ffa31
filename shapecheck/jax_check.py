"""Check a JAX function against a specification of its shapes."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, product
from numbers import Real
from typing import Any

from shapecheck.analyses.loading import load
from shapecheck.analyses.options import Texts, parse_options, texts
from shapecheck.analyses.prove import prove
from shapecheck.analyses.results import Counterexample, Finding, FunctionResult, Verification, worst
from shapecheck.analyses.verify import verify
from shapecheck.comparisons import ANY_KEY, watching
from shapecheck.errors import InputError, Place
from shapecheck.interpreter.inputs import Domain
from shapecheck.readers.expressions import Expression
from shapecheck.testing.conditions import Several, as_texts

Specification = str | tuple[str, Any]
Sizes = dict[str, int]

_SIZES_TRIED = (2, 3, 1, 4, 5, 8, 16, 17)
_MOST_TRIES = 64
_SPOT_CHECKS = 2
_TRACING_ERRORS = (TypeError, ValueError, LookupError, AssertionError, ArithmeticError, RuntimeError)


def check_jax(
    function: Callable[..., Any],
    *arguments: Specification,
    returns: Texts | None = None,
    assume: Several = (),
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
    call = _Call(jax, function, arguments, returns, as_texts(assume))
    scope = export.SymbolicScope([text for text in call.assume if _is_constraint(export, text)])
    try:
        symbolic = [export.symbolic_shape(", ".join(shape), scope=scope) for shape in call.shapes]
    except ValueError as problem:
        raise InputError(f"JAX cannot read this shape: {problem}") from None
    (dimension,) = export.symbolic_shape("n", scope=scope)
    guesses: dict[tuple[str, str | None], Place] = {}

    def notice(size: Any, other: Any, place: Place) -> None:
        if other is ANY_KEY:
            guesses.setdefault((_formula(size), None), place)
        elif isinstance(other, Real):
            guesses.setdefault((_formula(size), str(round(other))), place)
        elif export.is_symbolic_dim(other) and size.scope is other.scope and size != other:
            guesses.setdefault((_formula(size), _formula(other)), place)

    try:
        with watching(type(dimension), ("jax", "jaxlib", "shapecheck"), notice):
            exported = export.export(jax.jit(function))(*map(jax.ShapeDtypeStruct, symbolic, call.dtypes))
    except (*_TRACING_ERRORS, jax.errors.InconclusiveDimensionOperation) as problem:
        # JAX also refuses what it merely cannot decide, so only a failure at plain sizes refutes.
        reason = f"JAX cannot trace it on symbols: {_first_line(problem)}"
        refusal = Finding("unknown", "jax.export", call.place, reason)
        return call.result(call.first_failure(islice(call.small_sizes(), _MOST_TRIES)) or refusal)
    doubts = [doubt for guess, place in guesses.items() if (doubt := call.doubt(*guess, place))]
    if doubts:
        suspects = [doubt.counterexample.values for doubt in doubts if doubt.counterexample]
        failure = call.first_failure(islice(chain(suspects, call.small_sizes()), _MOST_TRIES))
        return call.result(failure or doubts[0]._replace(counterexample=None))
    verification = call.verified(exported)
    # A function can also tell a symbol from an integer by its type.
    spots = chain([dict.fromkeys(call.names, 1)], islice(call.small_sizes(), _SPOT_CHECKS))
    failure = call.first_failure(spots) if verification.verdict == "proved" else None
    return call.result(failure) if failure else verification


class _Call:
    """A function with the shapes that it takes, and those that it should give."""

    def __init__(
        self,
        jax: Any,
        function: Callable[..., Any],
        arguments: Sequence[Specification],
        returns: Texts | None,
        assume: list[str],
    ) -> None:
        self._jax, self._function, self.assume = jax, function, assume
        self.place = Place(f"<{getattr(function, '__name__', 'function').strip('<>')}>")
        try:
            inspect.signature(function).bind(*arguments)
        except TypeError as problem:
            raise InputError(f"the shapes do not match its parameters: {problem}", self.place) from None
        pairs = [_shape_and_dtype(jax, given) for given in arguments]
        self.shapes = [_entries(shape) for shape, _ in pairs]
        self.dtypes = [dtype for _, dtype in pairs]
        self._wanted = None if returns is None else [_entries(shape) for shape in texts(returns)]
        self.names = list(dict.fromkeys(n for entry in chain(*self.shapes) for n in Expression(entry).names))
        self._givens = [*assume, *(f"{name} >= 1" for name in self.names)]
        self._domain = [*self._givens, *(f"{entry} >= 0" for entry in chain(*self.shapes))]
        for expression in map(Expression, chain(assume, *self._wanted or ())):
            for name in set(expression.names).difference(self.names):
                raise InputError(f"in '{expression.text}': no argument's shape has {name}", self.place)

    def verified(self, exported: Any) -> Verification:
        wanted = self._wanted
        if wanted is not None and len(wanted) != len(exported.out_avals):
            raise InputError(f"returns has {len(wanted)} shapes for {len(exported.out_avals)} arrays")
        main = next(f for f in load(exported)[0].functions if f.name == "main")
        kept = [self.shapes[n] + ["?"] * self._is_key(self.dtypes[n]) for n in exported.module_kept_var_idx]
        inputs = {argument.name: shape for argument, shape in zip(reversed(main.arguments), reversed(kept))}
        claims = [
            f"result{n}.shape{'[:-1]' * self._is_key(result.dtype)} == [{', '.join(shape)}]"
            for n, (shape, result) in enumerate(zip(wanted or (), exported.out_avals))
        ]
        # A formula such as `n - 1` can be 0.
        min_dim = int(all(entry.isidentifier() or entry.isdigit() for entry in chain(*self.shapes)))
        return verify(
            exported, entry="main", inputs=inputs, assume=self._givens, prove=claims, min_dim=min_dim
        )

    def _is_key(self, dtype: Any) -> bool:
        """An array of random keys is exported with one more axis."""
        return bool(self._jax.dtypes.issubdtype(dtype, self._jax.dtypes.prng_key))

    def doubt(self, size: str, other: str | None, place: Place) -> Finding | None:
        """JAX took two sizes to differ. Where they may not, a plain call can take another path."""
        if other is None:
            message = f"it looks up the size {size} in a dict, a set or a cache, which JAX cannot follow"
            return Finding("unknown", "jax.export", place, message)
        proof = prove(f"{size} != {other}", assume=self._domain)
        if proof.verdict == "proved":
            return None
        message = f"it asks whether {size} == {other}, and JAX follows only the answer no; "
        message += f"add the assumption '{size} != {other}', and check the other case on its own"
        return Finding("unknown", "jax.export", place, message, proof.counterexample)

    def small_sizes(self) -> Iterator[Sizes]:
        tries = islice(product(_SIZES_TRIED, repeat=len(self.names)), 64 * _MOST_TRIES)
        for values in sorted(tries, key=lambda sizes: sum(map(_SIZES_TRIED.index, sizes))):
            if self._allows(sizes := dict(zip(self.names, values))):
                yield sizes

    def _allows(self, sizes: Sizes) -> bool:
        conditions = map(Expression, self._domain)
        return all(c.requirements(sizes.__getitem__, is_replay=True).condition is True for c in conditions)

    def first_failure(self, candidates: Iterable[Sizes]) -> Finding | None:
        """Trace the function at plain sizes."""
        jax = self._jax
        for sizes in filter(self._allows, candidates):
            plain = [_evaluated(shape, sizes) for shape in self.shapes]
            try:
                results = jax.eval_shape(self._function, *map(jax.ShapeDtypeStruct, plain, self.dtypes))
            except (jax.errors.JAXTypeError, jax.errors.JAXIndexError):
                return None  # It needs the arrays' data, and may well run on real ones.
            except _TRACING_ERRORS as failure:
                message = _first_line(failure)
            else:
                given = [list(result.shape) for result in jax.tree.leaves(results)]
                if self._wanted is None or given == (wanted := [_evaluated(s, sizes) for s in self._wanted]):
                    continue
                message = f"it returns the shapes {str(given)[1:-1]}, not {str(wanted)[1:-1]}"
            example = Counterexample({f"arg{n}": shape for n, shape in enumerate(plain)}, {}, sizes)
            return Finding("refuted", "jax.eval_shape", self.place, message, example)
        return None

    def result(self, found: Finding) -> Verification:
        domain = str(Domain(1))
        return Verification(
            (FunctionResult(self.place.file, "main", worst([found.verdict]), (found,), (), domain),)
        )


def _shape_and_dtype(jax: Any, given: Any) -> tuple[str, Any]:
    if isinstance(given, str):
        return given, "float32"
    try:
        shape, dtype = given
        if isinstance(shape, str) and jax.eval_shape(lambda: jax.numpy.zeros((), dtype)) is not None:
            return shape, dtype
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"an argument is a shape such as 'n, 3' or a pair such as ('n, 3', 'int32'), not {given!r}"
    )


def _entries(shape: str) -> list[str]:
    entries = parse_options({"inputs": {"a specification": shape}}).inputs["a specification"]
    if None in entries:
        raise InputError(f"in '{shape}': each dimension needs a number, a name or a formula")
    return [str(entry) for entry in entries]


def _evaluated(shape: list[str], sizes: Sizes) -> list[int]:
    # The details of a comparison's last requirement hold its two sides.
    needs = Expression(f"[{', '.join(shape)}] == [{'0, ' * (len(shape) + 1)}]").requirements(
        sizes.__getitem__, True
    )
    return list(needs[-1].details[1])


def _is_constraint(export: Any, text: str) -> bool:
    """JAX can use a simple inequality while it traces. It would rewrite names by an equality."""
    try:
        export.SymbolicScope([text])
    except (ValueError, NotImplementedError):
        return False
    return "==" not in text


class _WithOperators(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        operator = {"floordiv": ast.FloorDiv(), "mod": ast.Mod()}.get(ast.unparse(node.func))
        return ast.BinOp(node.args[0], operator, node.args[1]) if operator else node


def _formula(size: object) -> str:
    """JAX writes `n^2` and `mod(n, 2)`."""
    return ast.unparse(_WithOperators().visit(ast.parse(str(size).replace("^", "**"), mode="eval")))


def _first_line(problem: Exception) -> str:
    return str(problem).strip().partition("\n")[0] or type(problem).__name__
