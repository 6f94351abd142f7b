"""Matrix and tensor products."""

from collections.abc import Sequence

from ingot._core import Array, apply, diagonals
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
    """The Einstein sum, such as 'bij,bjk->bik'. If one array has nothing summed, it is a view."""
    values = apply("einsum", subscripts, *operands)
    if len(operands) > 1 or not isinstance(x := operands[0], Array) or values.ndim == 0:
        return values
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    if not arrow:
        wanted = "..." + "".join(sorted(c for c in given if c != "." and given.count(c) == 1))
    # Each axis under the ellipsis gets a letter that no subscript can have.
    unnamed = "".join(map(chr, range(x.ndim - len(given.replace("...", "")))))
    given, wanted = given.replace("...", unnamed), wanted.replace("...", unnamed)
    if set(given) != set(wanted):
        return values
    groups = [[axis for axis, each in enumerate(given) if each == letter] for letter in wanted]
    return diagonals(x, groups, values, True)
