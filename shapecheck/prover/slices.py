"""Element counts of slices of one shape, as products of the pieces between the cuts.

`prod(s[:i]) * prod(s[i:j]) * prod(s[j:])` and `prod(s)` become the same product of three pieces, so the
normal form finds them equal.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from shapecheck import terms as t
from shapecheck.prover.quantifiers import ground_terms
from shapecheck.terms import Bool, Int, Term, Unranked

_MOST_CUTS = 12


class _Slice(NamedTuple):
    """The extents from position `start` up to `stop`, counted from the back."""

    atom: Term
    start: Int
    stop: Int


def with_counts_in_pieces(formulas: Sequence[Bool], holds: Callable[[Bool], bool]) -> list[Bool]:
    """The same formulas wherever what `holds` is true."""
    slices: dict[Unranked, list[_Slice]] = {}
    for count in ground_terms(formulas):
        if count.kind == "count":
            whole: Unranked = count.args[0]
            start: Int = 0
            while whole.kind in ("take", "drop"):
                start += whole.args[0] if whole.kind == "drop" else 0
                whole = whole.args[1]
            slices.setdefault(whole, []).append(_Slice(count, start, start + count.args[0].rank))
    products: dict[Term, Int] = {}
    for whole, found in slices.items():
        if len(found) > 1:
            products |= _products(whole, found, holds)
    if not products:
        return list(formulas)
    return list(t.transform(tuple(formulas), lambda term, args: products.get(term)))


def _products(whole: Unranked, slices: list[_Slice], holds: Callable[[Bool], bool]) -> dict[Term, Int]:
    """Each count as a product, if the order of the cuts is known."""
    cuts = sorted({cut: None for _, *ends in slices for cut in ends}, key=lambda x: len(t.walk((x,))))
    if len(cuts) > _MOST_CUTS:
        return {}
    order: list[Int] = []
    same: dict[Int, Int] = {}
    for cut in cuts:
        place = next((index for index, other in enumerate(order) if holds(t.le(cut, other))), len(order))
        if place < len(order) and holds(t.ge(cut, order[place])):
            same[cut] = order[place]
        elif place == 0 or holds(t.ge(cut, order[place - 1])):
            same[cut] = cut
            order.insert(place, cut)
        else:
            return {}
    pieces = [
        t.extent_from_back(whole, start)
        if holds(t.eq(stop, start + 1))
        else t.element_count(t.drop_back(t.take_back(t.shapes.plain(whole), stop), start))
        for start, stop in pairwise(order)
    ]
    return {
        count: t.product(pieces[order.index(same[start]) : order.index(same[stop])])
        for count, start, stop in slices
    }
