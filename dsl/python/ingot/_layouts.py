"""NumPy's `order`, which says how a new array lies, and so which of its reshapes are views."""

from ingot import _core
from ingot._core import Array


def column_major(x: Array) -> Array:
    """Of a new array."""
    _core.lie_in_order(x, list(range(x.ndim))[::-1])
    return x


def in_order(x: Array, order: str | None) -> Array:
    """Of a new array that lies as its source does, which is the order 'K'."""
    if order not in (None, "K", "A", "C", "F"):
        raise ValueError(f"the order is 'C', 'F', 'A' or 'K', not {order!r}")
    if order == "F" or (order == "A" and _core.is_row_major(x.T) and not _core.is_row_major(x)):
        return column_major(x)
    if order in ("A", "C"):
        _core.lie_in_order(x, list(range(x.ndim)))
    return x


def lies_in(x: Array, order: str | None) -> bool:
    """Whether an array will do as it is."""
    return order not in ("C", "F") or _core.is_row_major(x if order == "C" else x.T)
