"""Z3's C library, called directly: its Python bindings take ten times as long to load."""

import ctypes
import re
import sys
import threading
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from os import path
from typing import Any

_HANDLE, _TEXT = ctypes.c_void_p, ctypes.c_char_p
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "mk_config": (_HANDLE,),
    "del_config": (None, _HANDLE),
    "mk_context": (_HANDLE, _HANDLE),
    "del_context": (None, _HANDLE),
    "interrupt": (None, _HANDLE),
    "set_error_handler": (None, _HANDLE, _HANDLE),
    "get_error_code": (ctypes.c_int, _HANDLE),
    "get_error_msg": (_TEXT, _HANDLE, ctypes.c_int),
    "mk_string_symbol": (_HANDLE, _HANDLE, _TEXT),
    "mk_params": (_HANDLE, _HANDLE),
    "params_inc_ref": (None, _HANDLE, _HANDLE),
    "params_dec_ref": (None, _HANDLE, _HANDLE),
    "params_set_uint": (None, _HANDLE, _HANDLE, _HANDLE, ctypes.c_uint),
    "params_set_bool": (None, _HANDLE, _HANDLE, _HANDLE, ctypes.c_bool),
    "mk_simple_solver": (_HANDLE, _HANDLE),
    "solver_inc_ref": (None, _HANDLE, _HANDLE),
    "solver_dec_ref": (None, _HANDLE, _HANDLE),
    "solver_set_params": (None, _HANDLE, _HANDLE, _HANDLE),
    "solver_from_string": (None, _HANDLE, _HANDLE, _TEXT),
    "solver_check": (ctypes.c_int, _HANDLE, _HANDLE),
    "solver_get_model": (_HANDLE, _HANDLE, _HANDLE),
    "model_to_string": (_TEXT, _HANDLE, _HANDLE),
}
_ASSIGNMENT = re.compile(r"^(\w+) -> (\(- )?(\d+)", re.MULTILINE)
# Z3's procedure for real polynomials can ignore the step limit for minutes, or crash. It is off here, and
# only `check_apart` turns it on.
_ALWAYS = {"ctrl_c": False, "arith.nl.nra": False}
# Steps on huge numbers are slow. The clock stops such a query, long after any other would have ended.
_LEAST_SECONDS, _MOST_SECONDS = 3.0, 1e6
_SECONDS_PER_STEP = 1e-5


def _package_folder() -> str:
    package = find_spec("z3")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("the z3-solver package is not installed")
    return path.dirname(package.origin)


@cache
def _library() -> ctypes.CDLL:
    suffix = {"win32": "dll", "darwin": "dylib"}.get(sys.platform, "so")
    library = ctypes.CDLL(path.join(_package_folder(), "lib", f"libz3.{suffix}"))
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(library, f"Z3_{name}")
        function.restype, function.argtypes = result, arguments
    return library


def check(text: str, steps: int, options: Mapping[str, int]) -> dict[str, int] | bool | None:
    """The integer constants of a model of the assertions, False if there is none, or None if undecided.

    Each query has a context of its own, so that it depends on no other query, in this thread or another.
    """
    z3 = _library()
    config = z3.Z3_mk_config()
    context = z3.Z3_mk_context(config)
    z3.Z3_del_config(config)
    z3.Z3_set_error_handler(context, None)
    solver = z3.Z3_mk_simple_solver(context)
    z3.Z3_solver_inc_ref(context, solver)
    try:
        _configure(context, solver, {"rlimit": min(max(steps, 1), 2**32 - 1), **_ALWAYS, **options})
        z3.Z3_solver_from_string(context, solver, text.encode())
        _raise_on_error(context)
        status = _check_interruptibly(context, solver, _seconds(steps))
        if status <= 0:
            return False if status else None
        model = z3.Z3_solver_get_model(context, solver)
        found = _ASSIGNMENT.findall(z3.Z3_model_to_string(context, model).decode()) if model else None
        return (
            None
            if found is None
            else {name: int(digits) * (-1 if minus else 1) for name, minus, digits in found}
        )
    finally:
        z3.Z3_solver_dec_ref(context, solver)
        z3.Z3_del_context(context)


def check_apart(text: str, steps: int, options: Mapping[str, int]) -> dict[str, int] | bool | None:
    """Like `check`, with all of Z3's nonlinear reasoning, in a process that can be ended and may crash."""
    import json
    import subprocess

    query = json.dumps([text, steps, {**options, "arith.nl.nra": True}])
    command = [sys.executable, "-I", "-S", __file__, path.dirname(_package_folder())]
    try:
        done = subprocess.run(
            command, input=query, capture_output=True, text=True, timeout=_seconds(steps), check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    result: dict[str, int] | bool | None = json.loads(done.stdout)
    return result


def _seconds(steps: int) -> float:
    return min(_LEAST_SECONDS + steps * _SECONDS_PER_STEP, _MOST_SECONDS)


def _configure(context: int, solver: int, options: Mapping[str, int]) -> None:
    z3 = _library()
    parameters = z3.Z3_mk_params(context)
    z3.Z3_params_inc_ref(context, parameters)
    for name, value in options.items():
        setter = z3.Z3_params_set_bool if isinstance(value, bool) else z3.Z3_params_set_uint
        setter(context, parameters, z3.Z3_mk_string_symbol(context, name.encode()), value)
    z3.Z3_solver_set_params(context, solver, parameters)
    z3.Z3_params_dec_ref(context, parameters)


def _raise_on_error(context: int) -> None:
    if code := _library().Z3_get_error_code(context):
        raise RuntimeError(f"Z3 refused a query: {_library().Z3_get_error_msg(context, code).decode()}")


def _check_interruptibly(context: int, solver: int, seconds: float) -> int:
    """Solve in another thread, since Python sees Ctrl-C only between calls into C."""
    z3 = _library()
    status: list[int] = []
    done = threading.Event()

    def solve() -> None:
        status.append(z3.Z3_solver_check(context, solver))
        done.set()

    worker = threading.Thread(target=solve, daemon=True)
    try:
        worker.start()
        in_time = done.wait(seconds)
    finally:
        while worker.ident is not None and not done.is_set():
            z3.Z3_interrupt(context)
            done.wait(0.01)
    return status[0] if in_time else 0


if __name__ == "__main__":
    import json

    sys.path.append(sys.argv[1])
    json.dump(check(*json.load(sys.stdin)), sys.stdout)
