"""Notice where a user's code compares symbolic sizes whose `==` can only say "not the same formula".

That holds for our terms and for JAX's dimensions. Code that branches on it takes one path for all sizes.
"""

from __future__ import annotations

import sys
from _thread import allocate_lock
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias

from shapecheck.errors import Place

ANY_KEY = object()
"""What a value is compared with when a dict or a set looks it up."""

Notice: TypeAlias = Callable[[Any, Any, Place], None]
"""Takes the value, what it is compared with, and the user's line."""

_IMPLIED_OPERANDS = {"__eq__": (), "__ne__": (), "__bool__": (0,), "__hash__": (ANY_KEY,)}
_GO_BETWEENS = sys.stdlib_module_names | {"numpy"}

_watch: ContextVar[tuple[type, Collection[str], Notice] | None] = ContextVar("watch", default=None)
_lock = allocate_lock()
_watchers: dict[type, int] = {}
_own_methods: dict[type, dict[str, Any]] = {}


@contextmanager
def watching(kind: type, library: Collection[str], notice: Notice) -> Iterator[None]:
    """Tell `notice` of each comparison in this thread that the packages in `library` do not make themselves.

    The class is wrapped only meanwhile, since comparing by identity is what makes it fast.
    """
    with _lock:
        _watchers[kind] = _watchers.get(kind, 0) + 1
        if _watchers[kind] == 1:
            _own_methods[kind] = dict(vars(kind))
            for name in _IMPLIED_OPERANDS:
                setattr(kind, name, _watched(kind, name))
    token = _watch.set((kind, library, notice))
    try:
        yield
    finally:
        _watch.reset(token)
        with _lock:
            _watchers[kind] -= 1
            for name in () if _watchers[kind] else _IMPLIED_OPERANDS:
                if name in _own_methods[kind]:
                    setattr(kind, name, _own_methods[kind][name])
                else:
                    delattr(kind, name)


def _watched(kind: type, name: str) -> Callable[..., Any]:
    original: Any = getattr(kind, name, lambda _: True)

    def method(self: object, *others: object) -> Any:
        if (watch := _watch.get()) and watch[0] is kind:
            frame = sys._getframe(1)
            while _package(frame) in _GO_BETWEENS and frame.f_back:
                frame = frame.f_back
            if frame.f_globals is not globals() and _package(frame) not in watch[1]:
                (other,) = others or _IMPLIED_OPERANDS[name]
                watch[2](self, other, Place(frame.f_code.co_filename, frame.f_lineno))
        return original(self, *others)

    return method


def _package(frame: Any) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
