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
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    """Each name is imported when first used."""
    if name not in _HOMES:
        raise AttributeError(f"module 'shapecheck' has no attribute '{name}'")
    found = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return found
