"""What Python adds to `linalg`."""

import functools
from typing import Any

from ingot import _core
from ingot._core import Array
from ingot._creation import asarray
from ingot._fallback import numpys
from ingot._registry import overrides, registered

__all__ = ["cond", "multi_dot"]


@overrides("linalg.lstsq")
def lstsq(a: Array, b: Array, rcond: float | None = None) -> tuple[Array, Array, Array, Array]:
    """As in NumPy, the residuals are empty unless `a` is tall and of full rank.

    Under `compile`, where the rank cannot be read, those of any tall matrix are given.
    """
    a = asarray(a)
    x, residuals, rank, values = registered("linalg.lstsq")(a, b, rcond)
    rows, columns = a.shape
    is_empty = rows <= columns or (_core.can_read(rank) and rank < columns)
    return x, residuals[:0] if is_empty else residuals, rank, values


@overrides("linalg.matrix_power")
def matrix_power(x: Array, n: int) -> Array:
    """As in NumPy, the first power is the array itself."""
    power = registered("linalg.matrix_power")(x, n)
    return x if n == 1 and isinstance(x, Array) else power


def multi_dot(arrays: Any) -> Array:
    """The product of two or more matrices, from left to right."""
    if len(arrays) < 2:
        raise ValueError("multi_dot: needs at least two arrays")
    return functools.reduce(registered("dot"), arrays)  # type: ignore[no-any-return]


def cond(x: Any, p: Any = None) -> Array:
    """The ratio of the greatest singular value to the least. NumPy computes it for other norms."""
    if p not in (None, 2):
        return numpys("linalg.cond")(x, p)  # type: ignore[no-any-return]
    values = registered("linalg.svdvals")(x)
    return registered("where")(values[..., 0] == 0, float("inf"), values[..., 0] / values[..., -1])
