"""NumPy's functions and operators, when they meet an Ingot array."""

import sys
from typing import Any

from ingot._core import Array

# The ufuncs behind operators, and the methods that take the same operands the other way round.
_REFLECTED = {
    "add": "radd",
    "subtract": "rsub",
    "multiply": "rmul",
    "divide": "rtruediv",
    "floor_divide": "rfloordiv",
    "remainder": "rmod",
    "power": "rpow",
    "matmul": "rmatmul",
    "left_shift": "rlshift",
    "right_shift": "rrshift",
    "bitwise_and": "rand",
    "bitwise_or": "ror",
    "bitwise_xor": "rxor",
    "equal": "eq",
    "not_equal": "ne",
    "less": "gt",
    "less_equal": "ge",
    "greater": "lt",
    "greater_equal": "le",
}


def call_ufunc(_self: Array, ufunc: Any, method: str, /, *inputs: object, **options: Any) -> Any:
    """`n + x` is Ingot's, as `x + n` is. The rest, `n += x` too, is NumPy's on a view of `x`."""
    name = _REFLECTED.get(ufunc.__name__)
    if name and method == "__call__" and not options and isinstance(inputs[1], Array):
        return getattr(inputs[1], f"__{name}__")(inputs[0])
    if any(isinstance(x, Array) for x in options.get("out", ())):
        return NotImplemented

    def plain(x: object) -> object:
        return sys.modules["numpy"].asarray(x) if isinstance(x, Array) else x

    return getattr(ufunc, method)(*map(plain, inputs), **{k: plain(v) for k, v in options.items()})
