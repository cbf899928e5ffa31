"""Hash-consed terms: the classes, the table that shares them, and walks over them."""

from __future__ import annotations

from _thread import RLock
from _weakref import ref
from collections.abc import Callable, Container, Iterable
from functools import lru_cache
from operator import attrgetter
from typing import Any, NoReturn, TypeAlias, TypeVar, cast

# A term that mentions more symbols than this finds them by a walk, so that long chains stay linear.
_MOST_SYMBOLS_KEPT = 64
_NO_SYMBOLS: frozenset[Symbol | Extents] = frozenset()


class Term:
    """An immutable node. `kind` names the operation, `args` are its operands and `data` its constants."""

    __slots__ = ("__weakref__", "args", "data", "height", "key", "kind", "symbols")
    kind: str
    args: tuple[Any, ...]
    data: tuple[int, ...]
    height: int
    key: int  # A hash of the structure alone, which orders operands the same way in every process.
    symbols: frozenset[Symbol | Extents] | None

    def __bool__(self) -> NoReturn:
        raise TypeError(f"the term {self!r} has no truth value: ask a prover")

    def __repr__(self) -> str:
        from shapecheck.terms.printing import show

        return show(self, limit=400)

    def __copy__(self) -> Term:
        return self

    def __deepcopy__(self, memo: object) -> Term:
        return self


class IntTerm(Term):
    """An integer that depends on symbols, and lies between `low` and `high` (None: unbounded)."""

    __slots__ = ("high", "low")
    low: int | None
    high: int | None

    def __add__(self, other: Int) -> Int:
        return polynomials.add(self, other)

    __radd__ = __add__

    def __sub__(self, other: Int) -> Int:
        return polynomials.add(self, other, -1)

    def __rsub__(self, other: Int) -> Int:
        return polynomials.add(other, self, -1)

    def __neg__(self) -> Int:
        return polynomials.add(0, self, -1)

    def __mul__(self, other: Int) -> Int:
        return polynomials.multiply(self, other)

    __rmul__ = __mul__

    def __floordiv__(self, other: Int) -> Int:
        return division.floor_div(self, other)

    def __rfloordiv__(self, other: Int) -> Int:
        return division.floor_div(other, self)

    def __mod__(self, other: Int) -> Int:
        return division.floor_mod(self, other)

    def __rmod__(self, other: Int) -> Int:
        return division.floor_mod(other, self)


class Symbol(IntTerm):
    """An unknown integer."""

    __slots__ = ("extent", "name", "origin")
    name: str
    extent: bool
    origin: str


class BoolTerm(Term):
    """A condition that depends on symbols."""

    __slots__ = ("negation",)
    negation: Bool | None


class Unranked(Term):
    """A sequence of `rank` integers, each between `low` and `high`, where the rank is not a constant."""

    __slots__ = ("high", "low", "rank")
    rank: Int
    low: int | None
    high: int | None


class Extents(Term):
    """An unknown function from a position, counted from the back, to an integer."""

    __slots__ = ("extent", "high", "low", "name", "origin")
    name: str
    low: int | None
    high: int | None
    extent: bool
    origin: str


Int: TypeAlias = int | IntTerm
Bool: TypeAlias = bool | BoolTerm
Shape: TypeAlias = tuple[Int, ...] | Unranked
Interval: TypeAlias = tuple[int | None, int | None]
Node = TypeVar("Node", bound=Term)
Leaf = TypeVar("Leaf", Symbol, Extents)

by_key = attrgetter("key")
_by_height = attrgetter("height")


class _Table:
    """Holds terms weakly, and drops the entries of dead ones whenever it has doubled."""

    __slots__ = ("entries", "lock", "sweep_at")

    def __init__(self) -> None:
        self.entries: dict[object, ref[Term]] = {}
        self.lock = RLock()
        self.sweep_at = 1 << 16

    def share(self, identity: object, term: Node) -> Node:
        with self.lock:
            entry = self.entries.get(identity)
            if entry is not None and (earlier := entry()) is not None:
                return cast(Node, earlier)
            self.entries[identity] = ref(term)
            if len(self.entries) > self.sweep_at:
                self.sweep()
        return term

    def sweep(self) -> None:
        # An entry keeps its operands alive, so going from the newest frees a whole chain in one pass.
        identities = list(self.entries)
        while identities:
            identity = identities.pop()
            if self.entries[identity]() is None:
                del self.entries[identity]
        self.sweep_at = max(1 << 16, 2 * len(self.entries))


_table = _Table()
_entry = _table.entries.get


def _text_key(text: str) -> int:
    """Unlike that of a string, the hash of a tuple of numbers is the same in every process."""
    return hash(tuple(map(ord, text)))


_kind_keys: dict[str, int] = {}


def find(kind: str, args: tuple[Any, ...], data: tuple[int, ...] = ()) -> Any:
    """The term with these parts if it exists, or else None."""
    entry = _entry((kind, args, data))
    return None if entry is None else entry()


def create(
    term: Node, kind: str, args: tuple[Any, ...], data: tuple[int, ...] = (), binds: Symbol | None = None
) -> Node:
    """Fill in the common fields of a new term and share it."""
    keys = [_kind_keys.get(kind) or _kind_keys.setdefault(kind, _text_key(kind))]
    height = 0
    symbols: frozenset[Symbol | Extents] | None = _NO_SYMBOLS
    for arg in args:
        if isinstance(arg, int):
            keys.append(2 * arg)  # Doubled, since Python hashes -1 like -2.
            continue
        keys.append(arg.key)
        if arg.height > height:
            height = arg.height
        more = arg.symbols
        if more is None or symbols is None:
            symbols = None
        elif symbols <= more:
            symbols = more
        elif not more <= symbols:
            symbols = symbols | more
            if len(symbols) > _MOST_SYMBOLS_KEPT:
                symbols = None
    for number in data:
        keys.append(2 * number)
    term.kind, term.args, term.data, term.height, term.key = kind, args, data, height + 1, hash(tuple(keys))
    term.symbols = symbols if binds is None or symbols is None else symbols - {binds}
    return _table.share((kind, args, data), term)


def int_node(kind: str, args: tuple[Any, ...], interval: Interval, data: tuple[int, ...] = ()) -> Int:
    low, high = interval
    if low is not None and low == high:
        return low
    found: IntTerm | None = find(kind, args, data)
    if found is not None:
        return found
    term = IntTerm()
    term.low, term.high = interval
    return create(term, kind, args, data)


def bool_node(kind: str, args: tuple[Any, ...], binds: Symbol | None = None) -> BoolTerm:
    found: BoolTerm | None = find(kind, args)
    if found is not None:
        return found
    term = BoolTerm()
    term.negation = None
    return create(term, kind, args, (), binds)


def fill_leaf(leaf: Leaf, name: str, low: int | None, high: int | None, extent: bool, origin: str) -> Leaf:
    if low is not None and high is not None and low > high:
        raise ValueError(f"{name} has the empty range {low} to {high}")
    leaf.kind = "symbol" if isinstance(leaf, Symbol) else "extents"
    leaf.name, leaf.low, leaf.high, leaf.extent, leaf.origin = name, low, high, extent, origin
    leaf.args, leaf.data, leaf.height, leaf.symbols = (), (), 0, frozenset((leaf,))
    leaf.key = hash((_text_key(f"{name} {low} {high} {extent} {origin}"), len(leaf.kind)))
    return leaf


def _shared_leaf(kind: type[Leaf], *fields: Any) -> Leaf:
    entry = _entry((kind, fields))
    found = None if entry is None else entry()
    return _table.share((kind, fields), fill_leaf(kind(), *fields)) if found is None else cast(Leaf, found)


def symbol(
    name: str, low: int | None = None, high: int | None = None, *, extent: bool = False, origin: str = "input"
) -> Symbol:
    """The unknown integer with this name and range. Counterexamples keep an `extent` from 0 if they can."""
    return _shared_leaf(Symbol, name, low, high, extent, origin)


def extents_symbol(
    name: str, low: int | None = 0, high: int | None = None, *, extent: bool = True, origin: str = "input"
) -> Extents:
    """The unknown function with this name, whose values are in this range."""
    return _shared_leaf(Extents, name, low, high, extent, origin)


def bounds(x: Int) -> Interval:
    return (x, x) if isinstance(x, int) else (x.low, x.high)


def is_bool(x: object) -> bool:
    return isinstance(x, bool | BoolTerm)


# These kinds have the operands (count, position, body), and bind the position in the body.
BINDERS = frozenset(("every", "built"))


def walk(
    roots: Iterable[object], known: Container[Term] = (), enters: Callable[[Term], bool] | None = None
) -> list[Term]:
    """Each term under the roots once, operands first, leaving out what is `known` and the bodies of binders.

    The operands of a term are visited only if `enters` accepts it.
    """
    found = [root for root in dict.fromkeys(roots) if isinstance(root, Term) and root not in known]
    seen = set(found)
    for term in found:
        if enters is None or enters(term):
            for arg in term.args[:1] if term.kind in BINDERS else term.args:
                if not isinstance(arg, int) and arg not in seen and arg not in known:
                    seen.add(arg)
                    found.append(arg)
    found.sort(key=_by_height)
    return found


def symbols_of(x: Int | Bool | Shape | Term) -> frozenset[Symbol | Extents]:
    """The unknowns that `x` depends on."""
    if isinstance(x, int):
        return _NO_SYMBOLS
    if isinstance(x, Term) and x.symbols is not None:
        return x.symbols
    return _found_symbols(x)


@lru_cache(maxsize=128)
def _found_symbols(x: Term | tuple[Int, ...]) -> frozenset[Symbol | Extents]:
    found: set[Symbol | Extents] = set()
    for term in walk(x if isinstance(x, tuple) else (x,), enters=lambda term: term.symbols is None):
        if term.symbols is not None:
            found |= term.symbols
        elif term.kind in BINDERS:
            found |= symbols_of(term.args[2]) - {term.args[1]}
    return frozenset(found)


# The operators above need these, which in turn build on the classes above.
from shapecheck.terms import division, polynomials  # noqa: E402
