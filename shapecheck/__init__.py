"""Prove tensor shapes right for every input size, or get a small input that breaks them."""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` for this would slow down every process that imports us.
if TYPE_CHECKING:
    from shapecheck.analyses.dedupe import dedupe as dedupe
    from shapecheck.analyses.equiv import equiv as equiv
    from shapecheck.analyses.explain import explain as explain
    from shapecheck.analyses.lower import lower as lower
    from shapecheck.analyses.prove import prove as prove
    from shapecheck.analyses.refine import refine as refine
    from shapecheck.analyses.requires import requires as requires
    from shapecheck.analyses.shapes import shapes as shapes
    from shapecheck.analyses.smt import smt as smt
    from shapecheck.analyses.verify import verify as verify
    from shapecheck.errors import InputError as InputError
    from shapecheck.jax_check import check_jax as check_jax
    from shapecheck.symbolic import Condition as Condition
    from shapecheck.symbolic import Dim as Dim
    from shapecheck.symbolic import Shape as Shape
    from shapecheck.symbolic import ShapeError as ShapeError
    from shapecheck.symbolic import SymbolicError as SymbolicError
    from shapecheck.symbolic import all_of as all_of
    from shapecheck.symbolic import any_of as any_of
    from shapecheck.symbolic import any_shape as any_shape
    from shapecheck.symbolic import broadcast as broadcast
    from shapecheck.symbolic import broadcastable as broadcastable
    from shapecheck.symbolic import concat as concat
    from shapecheck.symbolic import concatenate as concatenate
    from shapecheck.symbolic import conv as conv
    from shapecheck.symbolic import dims as dims
    from shapecheck.symbolic import drop_back as drop_back
    from shapecheck.symbolic import implies as implies
    from shapecheck.symbolic import matmul as matmul
    from shapecheck.symbolic import maximum as maximum
    from shapecheck.symbolic import minimum as minimum
    from shapecheck.symbolic import not_ as not_
    from shapecheck.symbolic import pad as pad
    from shapecheck.symbolic import prod as prod
    from shapecheck.symbolic import prove_safe as prove_safe
    from shapecheck.symbolic import rank as rank
    from shapecheck.symbolic import require as require
    from shapecheck.symbolic import reshape as reshape
    from shapecheck.symbolic import same_shape as same_shape
    from shapecheck.symbolic import sliced as sliced
    from shapecheck.symbolic import take_back as take_back
    from shapecheck.symbolic import where as where

_HOMES = {
    "dedupe": "shapecheck.analyses.dedupe",
    "equiv": "shapecheck.analyses.equiv",
    "explain": "shapecheck.analyses.explain",
    "lower": "shapecheck.analyses.lower",
    "prove": "shapecheck.analyses.prove",
    "refine": "shapecheck.analyses.refine",
    "requires": "shapecheck.analyses.requires",
    "shapes": "shapecheck.analyses.shapes",
    "smt": "shapecheck.analyses.smt",
    "verify": "shapecheck.analyses.verify",
    "InputError": "shapecheck.errors",
    "check_jax": "shapecheck.jax_check",
}
_SYMBOLIC = (
    "Condition Dim Shape ShapeError SymbolicError all_of any_of any_shape broadcast broadcastable concat "
    "concatenate conv dims drop_back implies matmul maximum minimum not_ pad prod prove_safe rank require "
    "reshape same_shape sliced take_back where"
)
_HOMES |= dict.fromkeys(_SYMBOLIC.split(), "shapecheck.symbolic")

__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    """Each name is imported when first used."""
    if name not in _HOMES:
        raise AttributeError(f"module 'shapecheck' has no attribute '{name}'")
    found = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return found


def __dir__() -> list[str]:
    return __all__
