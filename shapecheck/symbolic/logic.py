"""What stands in for Python's `if`, `assert`, `max` and the like. Each also works on plain values."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from shapecheck import terms
from shapecheck.requirements import Require
from shapecheck.symbolic.nodes import (
    Form,
    Node,
    ShapeError,
    SymbolicError,
    called,
    expect_visible,
    recorded,
    recording,
)
from shapecheck.symbolic.values import (
    Condition,
    ConditionLike,
    DimLike,
    Shape,
    apply,
    as_condition,
    as_dim,
    as_shape,
    is_plain_truth,
    is_sequence,
    total,
)
from shapecheck.terms import Bool, Unranked


def require(condition: ConditionLike, message: str = "") -> None:
    """Raise `ShapeError` if a plain condition is false. A symbolic one becomes an obligation of the proof."""
    holds = as_condition(condition)
    if isinstance(holds, Condition) and recording.get().nodes is None:
        raise SymbolicError(
            f"no proof is running to take the requirement '{holds}'; "
            "write prove(lambda: f(h) == ...) or prove_safe(f, h)"
        )
    complaint = message or (f"the requirement {holds} fails" if holds is not False else "a requirement fails")

    def rule(need: Require, truth: Bool) -> Bool:
        need(truth, "{}", complaint)
        return True

    apply(rule, Form("require({})"), holds)


def attempt(function: Callable[[], Any]) -> Any:
    """What the function returns, or else a node without a value that fails wherever it is reached."""
    try:
        return function()
    except (ShapeError, ZeroDivisionError) as problem:
        complaint = str(problem)
    failure = Node(None, Form("failure"), lambda need: need(False, "{}", complaint))
    failure.note_requirement()
    return failure


def where(condition: ConditionLike, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, for integers, conditions or shapes.

    An arm that is a function of no arguments runs, and must be defined, only where it is chosen. Arms that
    only state requirements give None.
    """
    test = as_condition(condition)
    if isinstance(test, bool):
        chosen = yes if test else no
        return chosen() if callable(chosen) else chosen
    arms = _arm(test, yes), _arm(~test, no)
    if all(type(arm) is Node for arm in arms):
        raise ShapeError(f"both arms fail, whether or not {test}")
    sorts = {_sort(arm) for arm in arms if type(arm) is not Node}
    if len(sorts) > 1:
        raise SymbolicError("the arms of where must be two integers, two conditions, two shapes or both None")
    state = recording.get()
    if sorts == {"none"}:
        if state.nodes is None:
            raise SymbolicError("no proof is running to take the requirements of these arms; see prove_safe")
        return None
    guards = [arm.guard for arm in arms if isinstance(arm, Node) and arm.guard is not None]
    with recorded(state._replace(visible=(*state.visible, *guards))):
        return apply(_choose, called("where", 3), test, *arms)


def _arm(reached: Condition, arm: Any) -> Any:
    if callable(arm):
        state = recording.get()
        outer: Any = state.guard
        with recorded(state._replace(guard=None)):
            # The outer guard comes first, since where that is false the inner one has no value.
            guard = reached if outer is None else apply(_both, Form("{} and {}", 1), outer, reached)
        with recorded(state._replace(guard=guard, visible=(*state.visible, guard))):
            return _arm(reached, attempt(arm))
    expect_visible(arm)
    if arm is None or isinstance(arm, Node) or is_plain_truth(arm):
        return bool(arm) if is_plain_truth(arm) else arm
    return as_shape(arm) if is_sequence(arm) else as_dim(arm)


def _both(_: Require, outer: Bool, inner: Bool) -> Bool:
    return outer is not False and inner is not None and terms.and_(outer, inner)


def _sort(arm: Any) -> str:
    if arm is None:
        return "none"
    return "shape" if isinstance(arm, Shape | tuple) else "truth" if isinstance(arm, Condition | bool) else ""


def _choose(_: Require, test: Bool, yes: Any, no: Any) -> Any:
    if yes is None or no is None:
        return no if yes is None else yes
    return (terms.select_shape if isinstance(yes, tuple | Unranked) else terms.ite)(test, yes, no)


def _folded(name: str, function: Callable[..., Any], convert: Callable[[object], Any], given: Any) -> Any:
    operands = [*map(convert, given[0] if len(given) == 1 and isinstance(given[0], Iterable) else given)]
    if not operands and convert is as_dim:
        raise ShapeError(f"{name} needs at least one value")
    return apply(total(function), called(name, len(operands)), *operands)


def maximum(*values: DimLike | Iterable[DimLike]) -> DimLike:
    largest: DimLike = _folded("max", terms.maximum, as_dim, values)
    return largest


def minimum(*values: DimLike | Iterable[DimLike]) -> DimLike:
    smallest: DimLike = _folded("min", terms.minimum, as_dim, values)
    return smallest


def all_of(*conditions: ConditionLike | Iterable[ConditionLike]) -> ConditionLike:
    every: ConditionLike = _folded("all_of", terms.and_, as_condition, conditions)
    return every


def any_of(*conditions: ConditionLike | Iterable[ConditionLike]) -> ConditionLike:
    some: ConditionLike = _folded("any_of", terms.or_, as_condition, conditions)
    return some


def not_(condition: ConditionLike) -> ConditionLike:
    """Unlike `~`, this is also right on a plain bool."""
    holds = as_condition(condition)
    return not holds if isinstance(holds, bool) else ~holds


def implies(premise: ConditionLike, conclusion: ConditionLike | Callable[[], ConditionLike]) -> ConditionLike:
    """A conclusion that is a function must be defined only where the premise holds."""
    return as_condition(where(premise, conclusion, True))
