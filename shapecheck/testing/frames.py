"""Keep the library's frames out of a test's traceback."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from shapecheck.errors import InputError

# pytest and unittest each leave out the frames of a module that defines their name.
__tracebackhide__ = __unittest = True

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def hides_frames(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Bad input is found deep in the analyses, but its message says all that the user needs."""

    @wraps(function)
    def hidden(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **options)
        except InputError as problem:
            raise problem.with_traceback(None) from None

    return hidden
