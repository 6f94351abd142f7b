"""Sorting, searching and counting. NaN is greater than every number."""

from typing import NamedTuple

from ingot._core import Array, apply, call
from ingot._typing import Operand


class TopKResult(NamedTuple):
    values: Array
    indices: Array


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


class HistogramResult(NamedTuple):
    counts: Array
    edges: Array


def sort(x: Array, /, axis: int = -1, *, descending: bool = False, stable: bool = True) -> Array:
    """The elements in order. Every sort is stable."""
    return apply("sort", x, axis, descending=descending)


def argsort(x: Array, /, axis: int = -1, *, descending: bool = False, stable: bool = True) -> Array:
    """The positions that sort the axis."""
    return apply("argsort", x, axis, descending=descending)


def top_k(x: Array, k: int, /, *, axis: int = -1, largest: bool = True) -> TopKResult:
    """The first `k` elements of a sort, the largest first."""
    return TopKResult(*call("top_k", x, k, axis=axis, largest=largest))


def searchsorted(
    x1: Array, x2: Operand, /, *, side: str = "left", sorter: Array | None = None
) -> Array:
    """Where each value of `x2` would go in the ascending `x1`."""
    return apply("searchsorted", x1, x2, side, sorter)


def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Array:
    """Whether each element of `x1` is among those of `x2`."""
    return apply("isin", x1, x2, invert=invert)


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """For each axis, the positions of the elements that are not 0."""
    return tuple(call("nonzero", x))


def unique_values(x: Array, /) -> Array:
    """The distinct elements, in ascending order. Each NaN is distinct."""
    return apply("unique_values", x)


def unique_counts(x: Array, /) -> UniqueCountsResult:
    """The distinct elements, and how often each occurs."""
    return UniqueCountsResult(*call("unique_counts", x))


def unique_inverse(x: Array, /) -> UniqueInverseResult:
    """The distinct elements, and which of them each element is."""
    return UniqueInverseResult(*call("unique_inverse", x))


def unique_all(x: Array, /) -> UniqueAllResult:
    """The distinct elements, with where each first occurs, the inverse and the counts."""
    return UniqueAllResult(*call("unique_all", x))


def bincount(x: Array, /, weights: Array | None = None, minlength: int = 0) -> Array:
    """How often each of 0, 1, 2 and so on occurs."""
    return apply("bincount", x, weights, minlength)


def histogram(
    x: Array,
    /,
    bins: int | Array = 10,
    range: tuple[float, float] | None = None,
    *,
    density: bool = False,
    weights: Array | None = None,
) -> HistogramResult:
    """Counts the elements in so many bins of one width, or between edges."""
    return HistogramResult(*call("histogram", x, bins, range, density, weights))
