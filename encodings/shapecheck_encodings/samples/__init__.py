"""Sample uses of ops, which `explain` runs their encodings on. docs/explain.md has the notation.

An op is listed only where its signature does not lead to a telling sample. Each table maps mnemonics, with
spaces between them, to a sample or to several.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module

Table = dict[str, str | tuple[str, ...]]

_MODULES = {"chlo": "hlo", "mhlo": "hlo", "stablehlo": "hlo", "onnx": "onnx"}


def samples_of(name: str) -> tuple[str, ...]:
    dialect, _, mnemonic = name.partition(".")
    return _by_mnemonic(dialect).get(mnemonic, ())


@cache
def _by_mnemonic(dialect: str) -> dict[str, tuple[str, ...]]:
    table: Table = import_module(f"{__name__}.{_MODULES.get(dialect, 'core')}").TABLES.get(dialect, {})
    return {
        mnemonic: (samples,) if isinstance(samples, str) else samples
        for mnemonics, samples in table.items()
        for mnemonic in mnemonics.split()
    }
