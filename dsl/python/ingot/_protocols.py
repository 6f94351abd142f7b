"""NumPy's functions and operators, when they meet an Ingot array. They are Ingot's own where it has
them, and so stay lazy."""

import dis
import functools
import sys
from collections.abc import Sequence
from typing import Any

from ingot import _core
from ingot._core import Array
from ingot._errors import ArgumentError
from ingot._fallback import Function, compute
from ingot._partners import holds_only_numpys

_MODULES = {
    "numpy": "ingot",
    "numpy.fft": "ingot.fft",
    "numpy.lib.stride_tricks": "ingot",
    "numpy.linalg": "ingot.linalg",
}
# Ingot's functions of these names give other types, or name their files in another way.
_NOT_ALIKE = {"can_cast", "eig", "eigvals", "result_type", "save"}


def refuse_shuffle() -> None:
    """Called before one row of an array is assigned to another.

    NumPy's shuffle swaps rows through views, which would repeat some and lose others. It has no
    hook and no frame of its own, so it is known by the call that the innermost frame is making.
    """
    frame = sys._getframe(1)
    code = frame.f_code
    if "CALL" in dis.opname[code.co_code[frame.f_lasti]] and any(
        "shuffle" in name for name in code.co_names + code.co_varnames + code.co_freevars
    ):
        raise TypeError("NumPy cannot shuffle the rows of an Ingot array; use ingot.random.shuffle")


@functools.lru_cache(maxsize=1024)
def _counterpart(function: Function) -> Any:
    name = function.__name__
    is_numpys = getattr(sys.modules["numpy"], name, None) is function
    home = "numpy" if is_numpys else getattr(function, "__module__", "")
    ours = sys.modules.get(_MODULES.get(home, ""))
    is_alike = ours is not None and name in ours.__all__ and name not in _NOT_ALIKE
    return getattr(ours, name) if is_alike else None


def _either(
    name: str, ours: Function | None, theirs: Function, args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    """What Ingot's rules refuse, such as text or comparing complex numbers, NumPy still does."""
    if ours is not None:
        try:
            return ours(*args, **kwargs)
        except (TypeError, OverflowError, ArgumentError):
            if _core.is_transforming():
                raise
    return compute(name, theirs, args, kwargs)


def call_ufunc(_self: Array, ufunc: Any, method: str, /, *inputs: object, **options: Any) -> Any:
    outputs = options.get("out", ())
    others = list(filter(_core.takes_over, (*inputs, *outputs)))
    if not all(map(holds_only_numpys, others)):
        return NotImplemented
    targets = inputs[:1] if method == "at" else outputs
    writes_numpys = any(x is not None and not isinstance(x, Array) for x in targets)
    ours = None if writes_numpys or others else _counterpart(ufunc)
    if method == "__call__":
        return _either(ufunc.__name__, ours, ufunc, inputs, options)
    name = f"{ufunc.__name__}.{method}"
    return _either(name, getattr(ours, method, None), getattr(ufunc, method), inputs, options)


def call_function(
    _self: Array, function: Any, types: Sequence[type], args: Any, kwargs: dict[str, Any], /
) -> Any:
    if not all(issubclass(kind, Array | sys.modules["numpy"].ndarray) for kind in types):
        return NotImplemented
    name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
    plain = getattr(function, "__wrapped__", function)
    return _either(name, _counterpart(function), plain, args, kwargs)
