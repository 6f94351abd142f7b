"""Matrix and tensor products."""

from collections.abc import Sequence

from ingot._core import Array, apply
from ingot._typing import Ints


def matmul(x1: Array, x2: Array, /) -> Array:
    """`x1 @ x2`."""
    return apply("matmul", x1, x2)


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The sum of `conj(x1) * x2` along an axis."""
    return apply("vecdot", x1, x2, axis=axis)


def tensordot(x1: Array, x2: Array, /, *, axes: int | Sequence[Ints] = 2) -> Array:
    """Sums over the last and the first so many axes, or over pairs of axes."""
    return apply("tensordot", x1, x2, axes)


def einsum(subscripts: str, /, *operands: Array) -> Array:
    """The Einstein sum, such as 'bij,bjk->bik'."""
    return apply("einsum", subscripts, *operands)
