"""The tables of custom forms, in the notation of `forms.py`. Each is loaded when its dialect is first met.

A module's `FORMS` has a table for each dialect, from names between spaces to the form that those ops share.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module

from shapecheck.readers.mlir.forms import Form

_MODULES = {
    "builtin": "func",
    "func": "func",
    "shape": "shape",
    "tensor": "tensor",
    "arith": "scalars",
    "math": "scalars",
    "index": "scalars",
    "affine": "scalars",
    "ub": "scalars",
    "scf": "control",
    "cf": "control",
    "stablehlo": "hlo",
    "mhlo": "hlo",
    "chlo": "hlo",
}
_PARTLY_KNOWN = ("affine.", "ub.", "scf.foreach_thread")


def is_known(name: str) -> bool:
    """Whether the op's dialect is one whose regions and terminators are all known."""
    dialect = name.partition(".")[0]
    return dialect in _MODULES and not name.startswith(_PARTLY_KNOWN)


def default_inside(name: str) -> str:
    """The dialect that names without a dot belong to in this op's regions, if it is not the usual one."""
    dialect = name.partition(".")[0]
    return "" if dialect in ("builtin", "func", "affine", "linalg", "scf") else dialect


def form(name: str) -> Form | None:
    module = _MODULES.get(name.partition(".")[0])
    notation = _notations(module).get(name) if module else None
    return _compiled(module, notation) if notation is not None else None


@cache
def _notations(module: str) -> dict[str, str]:
    tables: dict[str, dict[str, str]] = import_module(f"{__name__}.{module}").FORMS
    return {
        f"{dialect}.{name}": notation
        for dialect, table in tables.items()
        for names, notation in table.items()
        for name in names.split()
    }


@cache
def _compiled(module: str, notation: str) -> Form:
    return Form(notation, vars(import_module(f"{__name__}.{module}")))
