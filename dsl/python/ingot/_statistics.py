"""Reductions and running totals. A reduction combines the axes named, by default all of them."""

from ingot._core import Array, DType, apply
from ingot._typing import Axes, Operand


def sum(
    x: Array, /, axis: Axes = None, *, dtype: DType | None = None, keepdims: bool = False
) -> Array:
    """The total. Bools and integers widen to 64 bits."""
    return apply("sum", x, axis, dtype=dtype, keepdims=keepdims)


def prod(
    x: Array, /, axis: Axes = None, *, dtype: DType | None = None, keepdims: bool = False
) -> Array:
    """The product. Bools and integers widen to 64 bits."""
    return apply("prod", x, axis, dtype=dtype, keepdims=keepdims)


def min(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The least element. NaN wins."""
    return apply("min", x, axis=axis, keepdims=keepdims)


def max(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The greatest element. NaN wins."""
    return apply("max", x, axis=axis, keepdims=keepdims)


def argmin(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the least element."""
    return apply("argmin", x, axis, keepdims=keepdims)


def argmax(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the greatest element."""
    return apply("argmax", x, axis, keepdims=keepdims)


def mean(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The average. Bools and integers give float64."""
    return apply("mean", x, axis, keepdims=keepdims)


def var(
    x: Array, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """The variance. A correction of 1 gives that of a sample."""
    return apply("var", x, axis, correction=correction, keepdims=keepdims)


def std(
    x: Array, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """The square root of `var`."""
    return apply("std", x, axis, correction=correction, keepdims=keepdims)


def median(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The middle element, or the mean of the two."""
    return apply("median", x, axis, keepdims=keepdims)


def quantile(x: Array, /, q: Operand, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Interpolates between the sorted elements, at fractions from 0 to 1."""
    return apply("quantile", x, q, axis, keepdims=keepdims)


def logsumexp(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """`log(sum(exp(x)))`, without overflow."""
    return apply("logsumexp", x, axis, keepdims=keepdims)


def any(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether some element is not 0."""
    return apply("any", x, axis, keepdims=keepdims)


def all(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether no element is 0."""
    return apply("all", x, axis, keepdims=keepdims)


def count_nonzero(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements are not 0."""
    return apply("count_nonzero", x, axis, keepdims=keepdims)


def cumulative_sum(
    x: Array,
    /,
    axis: int | None = None,
    *,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Array:
    """The running total."""
    return apply("cumulative_sum", x, axis, dtype=dtype, include_initial=include_initial)


def cumulative_prod(
    x: Array,
    /,
    axis: int | None = None,
    *,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Array:
    """The running product."""
    return apply("cumulative_prod", x, axis, dtype=dtype, include_initial=include_initial)


def cumulative_min(x: Array, /, axis: int | None = None) -> Array:
    """The least element so far."""
    return apply("cumulative_min", x, axis)


def cumulative_max(x: Array, /, axis: int | None = None) -> Array:
    """The greatest element so far."""
    return apply("cumulative_max", x, axis)


def diff(
    x: Array,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: Operand | None = None,
    append: Operand | None = None,
) -> Array:
    """Each element less the one before it, `n` times over."""
    if n == 0 and prepend is None and append is None and isinstance(x, Array):
        return x
    return apply("diff", x, n, axis, prepend, append)
