"""`verify`: can this program fail on shapes, and do the user's claims hold?"""

from __future__ import annotations

import os
from typing import Literal, Unpack

from shapecheck.analyses.entry_points import entry_points
from shapecheck.analyses.garbage import rarely_collecting
from shapecheck.analyses.loading import ProgramSource, files_under, is_path, load
from shapecheck.analyses.options import CommonOptions, Texts, is_overflow_error, parse_options, texts
from shapecheck.analyses.results import FunctionResult, Verification
from shapecheck.analyses.verifier import Verifier


@rarely_collecting
def verify(
    source: ProgramSource,
    *,
    prove: Texts = (),
    assume_checks: bool = False,
    overflow: Literal["limit", "error"] = "limit",
    **common: Unpack[CommonOptions],
) -> Verification:
    """Prove that no input makes a program fail on shapes, or find a small one that does.

    `prove` adds claims about the program's values. With `assume_checks`, its own checks are taken to pass.
    `overflow="error"` makes a failure that needs an overflow a refutation, rather than a limit.
    """
    overflow_fails = is_overflow_error(overflow)
    options = parse_options(common)
    results: list[FunctionResult] = []
    for each in files_under(os.fsdecode(source)) if is_path(source) else [source]:
        for entry in entry_points(load(each, options.split_input_file), options, texts(prove)):
            results.append(Verifier(entry, assume_checks, overflow_fails).result())
    return Verification(tuple(results))
