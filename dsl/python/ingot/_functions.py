"""The functions of the registry that are at the top of the package."""

# `tools/dev format` writes this file from the registry's declarations.
# mypy: disable-error-code="empty-body"
from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from ingot._core import Array, Device, DType, Outcome
from ingot._registry import native
from ingot._typing import Axes, DTypeLike, Ints, Operand, Widths
from ingot._creation import asarray
from ingot._creation import full_like
from ingot._creation import zeros_like
from ingot._creation import ones_like
from ingot._creation import empty_like
from ingot._numerics import linspace
from ingot._creation import eye
from ingot._manipulation import diag
from ingot._manipulation import select
from ingot._dtypes import astype
from ingot._manipulation import real
from ingot._manipulation import imag
from ingot._manipulation import reshape
from ingot._manipulation import ravel
from ingot._manipulation import broadcast_arrays
from ingot._manipulation import copy
from ingot._manipulation import unstack
from ingot._numerics import pad
from ingot._manipulation import split
from ingot._manipulation import array_split
from ingot._manipulation import diff
from ingot._manipulation import einsum
from ingot._numerics import gradient
from ingot._dtypes import result_type
from ingot._creation import array
from ingot._numerics import outer
from ingot._ufuncs import elementwise


__all__ = [
    "abs",
    "absolute",
    "acos",
    "acosh",
    "add",
    "all",
    "amax",
    "amin",
    "angle",
    "any",
    "append",
    "arange",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "argmax",
    "argmin",
    "argsort",
    "argwhere",
    "around",
    "array",
    "array_split",
    "asarray",
    "asin",
    "asinh",
    "astype",
    "atan",
    "atan2",
    "atanh",
    "average",
    "bincount",
    "bitcast",
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_not",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "cbrt",
    "ceil",
    "clip",
    "column_stack",
    "concat",
    "concatenate",
    "conj",
    "conjugate",
    "convolve",
    "copy",
    "copysign",
    "corrcoef",
    "correlate",
    "cos",
    "cosh",
    "count_nonzero",
    "cov",
    "cross",
    "cubic_spline",
    "cumprod",
    "cumsum",
    "cumulative_max",
    "cumulative_min",
    "cumulative_prod",
    "cumulative_sum",
    "deg2rad",
    "degrees",
    "diag",
    "diff",
    "digitize",
    "divide",
    "dot",
    "dstack",
    "einsum",
    "empty",
    "empty_like",
    "equal",
    "erf",
    "erfc",
    "exp",
    "exp2",
    "expand_dims",
    "expm1",
    "eye",
    "fabs",
    "filtfilt",
    "firwin",
    "fix",
    "flatnonzero",
    "flip",
    "float_power",
    "floor",
    "floor_divide",
    "fma",
    "fmax",
    "fmin",
    "fmod",
    "full",
    "full_like",
    "get_window",
    "gradient",
    "greater",
    "greater_equal",
    "group_by",
    "heaviside",
    "histogram",
    "hstack",
    "hypot",
    "identity",
    "imag",
    "indices",
    "inner",
    "interp",
    "interpolate",
    "intersect1d",
    "invert",
    "isclose",
    "isfinite",
    "isin",
    "isinf",
    "isnan",
    "isneginf",
    "isposinf",
    "istft",
    "kron",
    "left_shift",
    "less",
    "less_equal",
    "lexsort",
    "lfilter",
    "lgamma",
    "linspace",
    "log",
    "log10",
    "log1p",
    "log2",
    "logaddexp",
    "logaddexp2",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "logspace",
    "logsumexp",
    "matmul",
    "matrix_transpose",
    "max",
    "max_pool",
    "maximum",
    "mean",
    "mean_pool",
    "median",
    "meshgrid",
    "min",
    "minimum",
    "mod",
    "moveaxis",
    "moving_max",
    "moving_mean",
    "moving_min",
    "moving_sum",
    "multiply",
    "nan_to_num",
    "nanargmax",
    "nanargmin",
    "nancumprod",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmedian",
    "nanmin",
    "nanpercentile",
    "nanprod",
    "nanquantile",
    "nanstd",
    "nansum",
    "nanvar",
    "negative",
    "nextafter",
    "nonzero",
    "not_equal",
    "ones",
    "ones_like",
    "outer",
    "pad",
    "percentile",
    "permute_dims",
    "polyfit",
    "polyval",
    "positive",
    "pow",
    "power",
    "prod",
    "ptp",
    "quantile",
    "rad2deg",
    "radians",
    "ravel",
    "ravel_multi_index",
    "real",
    "reciprocal",
    "reduce_by_key",
    "reduce_segments",
    "remainder",
    "repeat",
    "reshape",
    "resize_linear",
    "result_type",
    "right_shift",
    "rint",
    "roll",
    "rot90",
    "round",
    "rsqrt",
    "scan_by_key",
    "scan_segments",
    "scatter_add",
    "scatter_max",
    "scatter_min",
    "scatter_prod",
    "searchsorted",
    "select",
    "setdiff1d",
    "setxor1d",
    "sigmoid",
    "sign",
    "signbit",
    "sin",
    "sinc",
    "sinh",
    "sliding_window_view",
    "sort",
    "sort_by_key",
    "sosfilt",
    "split",
    "sqrt",
    "square",
    "squeeze",
    "stack",
    "std",
    "stft",
    "stop_gradient",
    "subtract",
    "sum",
    "swapaxes",
    "take",
    "take_along_axis",
    "tan",
    "tanh",
    "tensordot",
    "tile",
    "top_k",
    "transpose",
    "trapezoid",
    "tril",
    "tril_indices",
    "triu",
    "triu_indices",
    "true_divide",
    "trunc",
    "union1d",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
    "unravel_index",
    "unstack",
    "vander",
    "var",
    "vdot",
    "vecdot",
    "vstack",
    "where",
    "zeros",
    "zeros_like",
]


class TopKResult(NamedTuple):
    values: Array
    indices: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class HistogramResult(NamedTuple):
    counts: Array
    edges: Array


class KeyedResult(NamedTuple):
    keys: Array
    values: Array


@native("full", Outcome.computed)
def full(
    shape: Ints, fill_value: Any, dtype: DTypeLike | None = None, device: Device | str | None = None
) -> Array:
    """Every element is `fill_value`, whose type is the default."""


@native("zeros", Outcome.computed)
def zeros(shape: Ints, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
    """Every element is 0."""


@native("ones", Outcome.computed)
def ones(shape: Ints, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
    """Every element is 1."""


@native("empty", Outcome.computed)
def empty(shape: Ints, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
    """The same as `zeros`, which costs nothing until it is stored."""


@native("arange", Outcome.computed)
def arange(
    start: complex,
    stop: complex | None = None,
    step: complex = 1,
    dtype: DTypeLike | None = None,
    device: Device | str | None = None,
) -> Array:
    """`start`, `start + step` and so on, short of `stop`. Integers give int64 by default."""


@native("logspace", Outcome.computed)
def logspace(
    start: complex,
    stop: complex,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10,
    dtype: DTypeLike | None = None,
    *,
    device: Device | str | None = None,
) -> Array:
    """`base` to the power of each value of `linspace`."""


@native("meshgrid", Outcome.computed)
def meshgrid(*arrays: Array, indexing: str = "xy") -> tuple[Array, ...]:
    """Each array, flattened and repeated over a grid that has an axis for each."""


@native("tril", Outcome.computed)
def tril(x: Array, k: int = 0) -> Array:
    """The lower triangle of the last two axes, with zeros above it."""


@native("triu", Outcome.computed)
def triu(x: Array, k: int = 0) -> Array:
    """The upper triangle of the last two axes, with zeros below it."""


@native("identity", Outcome.computed)
def identity(n: int, dtype: DTypeLike | None = None, device: Device | str | None = None) -> Array:
    """The square matrix with ones on its main diagonal."""


@native("vander", Outcome.computed)
def vander(x: Array, N: int | None = None, increasing: bool = False) -> Array:
    """The matrix whose columns are the `N` first powers of `x`, from the highest down unless
    they are `increasing`. By default it is square."""


@native("indices", Outcome.computed)
def indices(
    dimensions: Ints, dtype: DTypeLike | None = None, device: Device | str | None = None
) -> Array:
    """An array whose element `[k, ...]` is the coordinate along axis `k` of a grid of this
    shape."""


@native("where", Outcome.elementwise)
def where(condition: Array, x1: Operand, x2: Operand) -> Array:
    """`select` with a condition of any type, which holds where it is not 0."""


@native("bitcast", Outcome.elementwise)
def bitcast(x: Operand, dtype: DTypeLike) -> Array:
    """Reads the same bits as another real type of the same size."""


@native("clip", Outcome.elementwise)
def clip(x: Operand, min: Operand | None = None, max: Operand | None = None) -> Array:
    """Keeps `x` between the limits, and keeps its type. A limit that is left out leaves its
    side open."""


@elementwise("add")
def add(x1: Operand, x2: Operand) -> Array:
    """`x1 + x2`. Integers wrap."""


@elementwise("subtract")
def subtract(x1: Operand, x2: Operand) -> Array:
    """`x1 - x2`. Integers wrap."""


@elementwise("multiply")
def multiply(x1: Operand, x2: Operand) -> Array:
    """`x1 * x2`. Integers wrap."""


@elementwise("divide")
def divide(x1: Operand, x2: Operand) -> Array:
    """`x1 / x2`. Integers give float64."""


@elementwise("floor_divide")
def floor_divide(x1: Operand, x2: Operand) -> Array:
    """Python's `x1 // x2`. An integer divided by 0 gives 0."""


@elementwise("remainder")
def remainder(x1: Operand, x2: Operand) -> Array:
    """Python's `x1 % x2`, with the sign of `x2`. An integer modulo 0 gives 0."""


@elementwise("pow")
def pow(x1: Operand, x2: Operand) -> Array:
    """`x1 ** x2`. It is exact for integers, and for a host exponent of 2, 1, 0, -1 or 0.5."""


@elementwise("fma")
def fma(x1: Operand, x2: Operand, x3: Operand) -> Array:
    """`x1 * x2 + x3`, rounded once."""


@elementwise("negative")
def negative(x: Operand) -> Array:
    """`-x`."""


@elementwise("positive")
def positive(x: Operand) -> Array:
    """`+x`."""


@elementwise("abs")
def abs(x: Operand) -> Array:
    """The magnitude."""


@elementwise("sign")
def sign(x: Operand) -> Array:
    """-1, 0 or 1. For a complex number it is `x / abs(x)`."""


@elementwise("square")
def square(x: Operand) -> Array:
    """`x * x`."""


@elementwise("reciprocal")
def reciprocal(x: Operand) -> Array:
    """`1 / x`."""


@elementwise("sqrt")
def sqrt(x: Operand) -> Array:
    """The square root."""


@elementwise("rsqrt")
def rsqrt(x: Operand) -> Array:
    """`1 / sqrt(x)`."""


@elementwise("cbrt")
def cbrt(x: Operand) -> Array:
    """The cube root."""


@elementwise("hypot")
def hypot(x1: Operand, x2: Operand) -> Array:
    """`sqrt(x1**2 + x2**2)`, without overflow."""


@elementwise("minimum")
def minimum(x1: Operand, x2: Operand) -> Array:
    """The smaller of the two. NaN wins."""


@elementwise("maximum")
def maximum(x1: Operand, x2: Operand) -> Array:
    """The larger of the two. NaN wins."""


@elementwise("ceil")
def ceil(x: Operand) -> Array:
    """Rounds up, in the same type."""


@elementwise("floor")
def floor(x: Operand) -> Array:
    """Rounds down, in the same type."""


@elementwise("round")
def round(x: Operand) -> Array:
    """Rounds to the nearest whole number, with ties to even."""


@elementwise("trunc")
def trunc(x: Operand) -> Array:
    """Rounds toward 0, in the same type."""


@elementwise("exp")
def exp(x: Operand) -> Array:
    """`e ** x`."""


@elementwise("exp2")
def exp2(x: Operand) -> Array:
    """`2 ** x`."""


@elementwise("expm1")
def expm1(x: Operand) -> Array:
    """`exp(x) - 1`, accurate near 0."""


@elementwise("log")
def log(x: Operand) -> Array:
    """The natural logarithm."""


@elementwise("log1p")
def log1p(x: Operand) -> Array:
    """`log(1 + x)`, accurate near 0."""


@elementwise("log2")
def log2(x: Operand) -> Array:
    """The logarithm to base 2."""


@elementwise("log10")
def log10(x: Operand) -> Array:
    """The logarithm to base 10."""


@elementwise("logaddexp")
def logaddexp(x1: Operand, x2: Operand) -> Array:
    """`log(exp(x1) + exp(x2))`, without overflow."""


@elementwise("sigmoid")
def sigmoid(x: Operand) -> Array:
    """`1 / (1 + exp(-x))`."""


@elementwise("sin")
def sin(x: Operand) -> Array:
    """The sine of an angle in radians."""


@elementwise("cos")
def cos(x: Operand) -> Array:
    """The cosine of an angle in radians."""


@elementwise("tan")
def tan(x: Operand) -> Array:
    """The tangent of an angle in radians."""


@elementwise("asin")
def asin(x: Operand) -> Array:
    """The inverse of `sin`."""


@elementwise("acos")
def acos(x: Operand) -> Array:
    """The inverse of `cos`."""


@elementwise("atan")
def atan(x: Operand) -> Array:
    """The inverse of `tan`."""


@elementwise("atan2")
def atan2(x1: Operand, x2: Operand) -> Array:
    """The angle of the point with y = `x1` and x = `x2`."""


@elementwise("sinh")
def sinh(x: Operand) -> Array:
    """The hyperbolic sine."""


@elementwise("cosh")
def cosh(x: Operand) -> Array:
    """The hyperbolic cosine."""


@elementwise("tanh")
def tanh(x: Operand) -> Array:
    """The hyperbolic tangent."""


@elementwise("asinh")
def asinh(x: Operand) -> Array:
    """The inverse of `sinh`."""


@elementwise("acosh")
def acosh(x: Operand) -> Array:
    """The inverse of `cosh`."""


@elementwise("atanh")
def atanh(x: Operand) -> Array:
    """The inverse of `tanh`."""


@elementwise("erf")
def erf(x: Operand) -> Array:
    """The error function."""


@elementwise("erfc")
def erfc(x: Operand) -> Array:
    """`1 - erf(x)`, accurate for large `x`."""


@elementwise("lgamma")
def lgamma(x: Operand) -> Array:
    """The logarithm of the gamma function's magnitude."""


@elementwise("isfinite")
def isfinite(x: Operand) -> Array:
    """Whether it is neither infinite nor NaN."""


@elementwise("isinf")
def isinf(x: Operand) -> Array:
    """Whether it is infinite."""


@elementwise("isnan")
def isnan(x: Operand) -> Array:
    """Whether it is NaN."""


@elementwise("signbit")
def signbit(x: Operand) -> Array:
    """Whether its sign is negative, as that of -0 is."""


@elementwise("copysign")
def copysign(x1: Operand, x2: Operand) -> Array:
    """`x1` with the sign of `x2`."""


@elementwise("nextafter")
def nextafter(x1: Operand, x2: Operand) -> Array:
    """The next float from `x1` toward `x2`."""


@elementwise("conj")
def conj(x: Operand) -> Array:
    """The complex conjugate."""


@elementwise("equal")
def equal(x1: Operand, x2: Operand) -> Array:
    """`x1 == x2`."""


@elementwise("not_equal")
def not_equal(x1: Operand, x2: Operand) -> Array:
    """`x1 != x2`."""


@elementwise("less")
def less(x1: Operand, x2: Operand) -> Array:
    """`x1 < x2`."""


@elementwise("less_equal")
def less_equal(x1: Operand, x2: Operand) -> Array:
    """`x1 <= x2`."""


@elementwise("greater")
def greater(x1: Operand, x2: Operand) -> Array:
    """`x1 > x2`."""


@elementwise("greater_equal")
def greater_equal(x1: Operand, x2: Operand) -> Array:
    """`x1 >= x2`."""


@elementwise("logical_and")
def logical_and(x1: Operand, x2: Operand) -> Array:
    """Whether neither is 0."""


@elementwise("logical_or")
def logical_or(x1: Operand, x2: Operand) -> Array:
    """Whether either is not 0."""


@elementwise("logical_xor")
def logical_xor(x1: Operand, x2: Operand) -> Array:
    """Whether just one is 0."""


@elementwise("logical_not")
def logical_not(x: Operand) -> Array:
    """Whether it is 0."""


@elementwise("bitwise_and")
def bitwise_and(x1: Operand, x2: Operand) -> Array:
    """`x1 & x2`."""


@elementwise("bitwise_or")
def bitwise_or(x1: Operand, x2: Operand) -> Array:
    """`x1 | x2`."""


@elementwise("bitwise_xor")
def bitwise_xor(x1: Operand, x2: Operand) -> Array:
    """`x1 ^ x2`."""


@elementwise("bitwise_left_shift")
def bitwise_left_shift(x1: Operand, x2: Operand) -> Array:
    """`x1 << x2`. A shift by the width or more gives 0."""


@elementwise("bitwise_right_shift")
def bitwise_right_shift(x1: Operand, x2: Operand) -> Array:
    """`x1 >> x2`. A shift by the width or more gives 0, or -1 if `x1` is negative."""


@elementwise("bitwise_invert")
def bitwise_invert(x: Operand) -> Array:
    """`~x`."""


@elementwise("fmin")
def fmin(x1: Operand, x2: Operand) -> Array:
    """The smaller of the two. A number wins over NaN."""


@elementwise("fmax")
def fmax(x1: Operand, x2: Operand) -> Array:
    """The larger of the two. A number wins over NaN."""


@elementwise("fmod")
def fmod(x1: Operand, x2: Operand) -> Array:
    """C's remainder, with the sign of `x1`."""


@elementwise("fabs")
def fabs(x: Operand) -> Array:
    """The magnitude of a real number, in a floating type."""


@elementwise("rint")
def rint(x: Operand) -> Array:
    """`round`, in a floating type."""


@elementwise("float_power")
def float_power(x1: Operand, x2: Operand) -> Array:
    """`x1 ** x2`, in at least float64."""


@elementwise("logaddexp2")
def logaddexp2(x1: Operand, x2: Operand) -> Array:
    """`log2(2**x1 + 2**x2)`, without overflow."""


@elementwise("heaviside")
def heaviside(x1: Operand, x2: Operand) -> Array:
    """0 where `x1` is negative, 1 where it is positive, and `x2` where it is 0."""


@elementwise("sinc")
def sinc(x: Operand) -> Array:
    """`sin(pi * x) / (pi * x)`, which is 1 at 0."""


@elementwise("deg2rad")
def deg2rad(x: Operand) -> Array:
    """From degrees to radians."""


@elementwise("rad2deg")
def rad2deg(x: Operand) -> Array:
    """From radians to degrees."""


@elementwise("isposinf")
def isposinf(x: Operand) -> Array:
    """Whether it is positive infinity."""


@elementwise("isneginf")
def isneginf(x: Operand) -> Array:
    """Whether it is negative infinity."""


@native("angle", Outcome.elementwise)
def angle(z: Array, deg: bool = False) -> Array:
    """The angle of a complex number from the real axis, in radians unless `deg` is true."""


@native("around", Outcome.elementwise)
def around(x: Operand, decimals: int = 0) -> Array:
    """Rounds to so many decimal places, with ties to even. A negative count rounds to tens and
    above."""


@native("isclose", Outcome.elementwise)
def isclose(
    a: Operand, b: Operand, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> Array:
    """Whether `abs(a - b)` is at most `atol + rtol * abs(b)`. An infinity is close only to
    itself."""


@native("nan_to_num", Outcome.elementwise)
def nan_to_num(
    x: Operand, *, nan: float = 0, posinf: float | None = None, neginf: float | None = None
) -> Array:
    """Replaces NaN and the infinities by numbers."""


@native("permute_dims", Outcome.view)
def permute_dims(x: Array, axes: Ints | None = None) -> Array:
    """Axis `k` of the result is axis `axes[k]` of `x`. Without `axes`, their order is
    reversed."""


@native("matrix_transpose", Outcome.view)
def matrix_transpose(x: Array) -> Array:
    """Swaps the last two axes."""


@native("moveaxis", Outcome.view)
def moveaxis(x: Array, source: Ints, destination: Ints) -> Array:
    """Moves axes to new positions, and keeps the order of the others."""


@native("swapaxes", Outcome.view)
def swapaxes(x: Array, axis1: int, axis2: int) -> Array:
    """Exchanges two axes."""


@native("flip", Outcome.view)
def flip(x: Array, axis: Axes = None) -> Array:
    """Reverses the order along the axes, by default all of them."""


@native("rot90", Outcome.view)
def rot90(x: Array, k: int = 1, axes: Axes = None) -> Array:
    """Turns the plane of two axes by `k` right angles, from the first toward the second. By
    default they are the first two."""


@native("squeeze", Outcome.view)
def squeeze(x: Array, axis: Axes = None) -> Array:
    """Removes axes of extent 1, by default all of them."""


@native("expand_dims", Outcome.view)
def expand_dims(x: Array, axis: Ints = 0) -> Array:
    """Inserts axes of extent 1 at these positions of the result."""


@native("broadcast_to", Outcome.read_only_view)
def broadcast_to(x: Array, shape: Ints) -> Array:
    """Repeats `x` along new leading axes and along axes of extent 1."""


@native("broadcast_shapes", Outcome.on_host)
def broadcast_shapes(*shapes: Ints) -> tuple[int, ...]:
    """The shape that these shapes broadcast to."""


@native("concat", Outcome.computed)
def concat(arrays: Sequence[Array], axis: int | None = 0) -> Array:
    """Joins arrays along an axis that they have, in their common type."""


@native("stack", Outcome.computed)
def stack(arrays: Sequence[Array], axis: int = 0) -> Array:
    """Joins arrays of one shape along a new axis, in their common type."""


@native("roll", Outcome.computed)
def roll(x: Array, shift: Ints, axis: Axes = None) -> Array:
    """Moves the elements toward the end of each axis, and those that fall off to its start.
    There is one shift, or one for each axis. Without an axis they move through the array in
    row-major order."""


@native("tile", Outcome.computed)
def tile(x: Array, repetitions: Ints) -> Array:
    """Repeats the whole array along each axis. The repetitions and the axes match from the
    last."""


@native("repeat", Outcome.computed)
def repeat(x: Array, repeats: Any, axis: int | None = None) -> Array:
    """Repeats each element in place. `repeats` is one count, or an array with a count for
    each."""


@native("sliding_window_view", Outcome.read_only_view)
def sliding_window_view(x: Array, window_shape: Ints, axis: Axes = None) -> Array:
    """Every window of this shape along the axes, by default all of them. The result's first
    axes choose a window, and its last move within it."""


@native("hstack", Outcome.computed)
def hstack(arrays: Sequence[Array]) -> Array:
    """Joins arrays along their second axis, or end to end if they have only one."""


@native("vstack", Outcome.computed)
def vstack(arrays: Sequence[Array]) -> Array:
    """Joins arrays along their first axis. One with a single axis is a row."""


@native("dstack", Outcome.computed)
def dstack(arrays: Sequence[Array]) -> Array:
    """Joins arrays along their third axis. A matrix is one layer, and a single axis is a row
    of one."""


@native("column_stack", Outcome.computed)
def column_stack(arrays: Sequence[Array]) -> Array:
    """Joins arrays along their second axis. One with a single axis is a column."""


@native("append", Outcome.computed)
def append(x: Array, values: Array, axis: int | None = None) -> Array:
    """`x` with `values` after it along the axis. Without one, both are flattened first."""


@native("take", Outcome.computed)
def take(x: Array, indices: Array, axis: int | None = None, *, mode: str = "raise") -> Array:
    """The entries at `indices` along an axis, which the axes of `indices` replace."""


@native("take_along_axis", Outcome.computed)
def take_along_axis(
    x: Array, indices: Array, axis: int | None = -1, *, mode: str = "raise"
) -> Array:
    """Looks up each lane of `indices` in the matching lane of `x`. The other axes broadcast."""


@native("scatter_add", Outcome.computed)
def scatter_add(x: Array, index: Any, value: Any) -> Array:
    """`x` with `value` added at the index, which is any that an update takes. A repeated
    position counts each time, as in NumPy's `add.at`."""


@native("scatter_min", Outcome.computed)
def scatter_min(x: Array, index: Any, value: Any) -> Array:
    """The same as `scatter_add`, but it keeps the least of the values at each position. NaN
    wins."""


@native("scatter_max", Outcome.computed)
def scatter_max(x: Array, index: Any, value: Any) -> Array:
    """The same as `scatter_add`, but it keeps the greatest of the values at each position. NaN
    wins."""


@native("scatter_prod", Outcome.computed)
def scatter_prod(x: Array, index: Any, value: Any) -> Array:
    """The same as `scatter_add`, but it multiplies. The values are real."""


@native("sum", Outcome.computed)
def sum(
    x: Array, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Array:
    """The total. Float sums are blocked, and have the same bits with any number of threads."""


@native("prod", Outcome.computed)
def prod(
    x: Array, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Array:
    """The product."""


@native("min", Outcome.computed)
def min(x: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The least element of a real array. NaN wins, and an empty axis is an error."""


@native("max", Outcome.computed)
def max(x: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The greatest element of a real array. NaN wins, and an empty axis is an error."""


@native("argmin", Outcome.computed)
def argmin(x: Array, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the least element, or of a NaN."""


@native("argmax", Outcome.computed)
def argmax(x: Array, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the greatest element, or of a NaN."""


@native("mean", Outcome.computed)
def mean(x: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The average. Bools and integers give float64."""


@native("var", Outcome.computed)
def var(
    x: Array,
    axis: Axes = None,
    *,
    correction: float | None = None,
    keepdims: bool = False,
    ddof: float | None = None,
) -> Array:
    """The mean squared distance from the mean, in two passes."""


@native("std", Outcome.computed)
def std(
    x: Array,
    axis: Axes = None,
    *,
    correction: float | None = None,
    keepdims: bool = False,
    ddof: float | None = None,
) -> Array:
    """The square root of `var`."""


@native("logsumexp", Outcome.computed)
def logsumexp(x: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """`log(sum(exp(x)))`, without overflow."""


@native("any", Outcome.computed)
def any(x: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether some element is not 0."""


@native("all", Outcome.computed)
def all(x: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether no element is 0."""


@native("count_nonzero", Outcome.computed)
def count_nonzero(x: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements are not 0."""


@native("nansum", Outcome.computed)
def nansum(
    x: Array, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Array:
    """The total, with NaN as 0."""


@native("nanprod", Outcome.computed)
def nanprod(
    x: Array, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Array:
    """The product, with NaN as 1."""


@native("nancumsum", Outcome.computed)
def nancumsum(x: Array, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """`cumsum`, with NaN as 0."""


@native("nancumprod", Outcome.computed)
def nancumprod(x: Array, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """`cumprod`, with NaN as 1."""


@native("nanmin", Outcome.computed)
def nanmin(x: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The least number, or NaN if there is none."""


@native("nanmax", Outcome.computed)
def nanmax(x: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The greatest number, or NaN if there is none."""


@native("nanargmin", Outcome.computed)
def nanargmin(x: Array, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the least number. It evaluates, to refuse a row of nothing but
    NaN."""


@native("nanargmax", Outcome.computed)
def nanargmax(x: Array, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the greatest number. It evaluates, to refuse a row of nothing but
    NaN."""


@native("nanmean", Outcome.computed)
def nanmean(x: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The average of the numbers, or NaN if there is none."""


@native("nanvar", Outcome.computed)
def nanvar(
    x: Array,
    axis: Axes = None,
    *,
    correction: float | None = None,
    keepdims: bool = False,
    ddof: float | None = None,
) -> Array:
    """The variance of the numbers."""


@native("nanstd", Outcome.computed)
def nanstd(
    x: Array,
    axis: Axes = None,
    *,
    correction: float | None = None,
    keepdims: bool = False,
    ddof: float | None = None,
) -> Array:
    """The square root of `nanvar`."""


@native("nanmedian", Outcome.computed)
def nanmedian(x: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The median of the numbers."""


@native("nanquantile", Outcome.computed)
def nanquantile(x: Array, q: Operand, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The quantiles of the numbers."""


@native("nanpercentile", Outcome.computed)
def nanpercentile(x: Array, q: Operand, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The percentiles of the numbers."""


@native("ptp", Outcome.computed)
def ptp(x: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The greatest element less the least."""


@native("average", Outcome.computed)
def average(
    x: Array, axis: Axes = None, weights: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The mean, in which each element counts by its weight."""


@native("cov", Outcome.computed)
def cov(
    x: Array,
    y: Array | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
) -> Array:
    """The covariance of each pair of variables, in at least float64. That of one variable has
    rank 0."""


@native("corrcoef", Outcome.computed)
def corrcoef(x: Array, y: Array | None = None, rowvar: bool = True) -> Array:
    """Pearson's correlation of each pair of variables, which are given as to `cov`."""


@native("cumulative_sum", Outcome.computed)
def cumulative_sum(
    x: Array,
    axis: int | None = None,
    *,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The total of the elements so far."""


@native("cumulative_prod", Outcome.computed)
def cumulative_prod(
    x: Array,
    axis: int | None = None,
    *,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The product of the elements so far."""


@native("cumsum", Outcome.computed)
def cumsum(x: Array, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """NumPy's form of `cumulative_sum`."""


@native("cumprod", Outcome.computed)
def cumprod(x: Array, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """NumPy's form of `cumulative_prod`."""


@native("cumulative_min", Outcome.computed)
def cumulative_min(x: Array, axis: int | None = None) -> Array:
    """The least element so far, of a real array. NaN wins."""


@native("cumulative_max", Outcome.computed)
def cumulative_max(x: Array, axis: int | None = None) -> Array:
    """The greatest element so far, of a real array. NaN wins."""


@native("sort", Outcome.computed)
def sort(
    x: Array, axis: int | None = -1, *, descending: bool = False, stable: bool = True
) -> Array:
    """The elements in order. Equal elements keep their order, in either direction."""


@native("argsort", Outcome.computed)
def argsort(
    x: Array, axis: int | None = -1, *, descending: bool = False, stable: bool = True
) -> Array:
    """The positions that sort the axis, in int64."""


@native("top_k", Outcome.computed, TopKResult)
def top_k(x: Array, k: int, *, axis: int = -1, largest: bool = True) -> TopKResult:
    """The first `k` elements of a sort, the largest first. It does not sort the rest."""


@native("median", Outcome.computed)
def median(x: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The middle element, or the mean of the two. NaN wins, and bools and integers give
    float64."""


@native("quantile", Outcome.computed)
def quantile(x: Array, q: Operand, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Interpolates linearly between the sorted elements, at fractions from 0 to 1. The axes of
    `q` come first, and an array `q` is evaluated to check it."""


@native("percentile", Outcome.computed)
def percentile(x: Array, q: Operand, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """`quantile`, at percentages from 0 to 100."""


@native("searchsorted", Outcome.computed)
def searchsorted(x1: Array, x2: Operand, side: str = "left", sorter: Array | None = None) -> Array:
    """Where each value of `x2` would go in `x1`, which ascends along its one axis."""


@native("isin", Outcome.computed)
def isin(x1: Operand, x2: Operand, *, invert: bool = False) -> Array:
    """Whether each element of `x1` equals some element of `x2`."""


@native("nonzero", Outcome.computed)
def nonzero(x: Array) -> tuple[Array, ...]:
    """For each axis, the positions of the elements that are not 0, in row-major order."""


@native("unique_values", Outcome.computed)
def unique_values(x: Array) -> Array:
    """The distinct elements of the flattened array, in ascending order. Each NaN is distinct."""


@native("unique_counts", Outcome.computed, UniqueCountsResult)
def unique_counts(x: Array) -> UniqueCountsResult:
    """The distinct elements, and how often each occurs."""


@native("unique_inverse", Outcome.computed, UniqueInverseResult)
def unique_inverse(x: Array) -> UniqueInverseResult:
    """The distinct elements, and which of them each element of `x` is."""


@native("unique_all", Outcome.computed, UniqueAllResult)
def unique_all(x: Array) -> UniqueAllResult:
    """The distinct elements, where each first occurs, the inverse and the counts."""


@native("union1d", Outcome.computed)
def union1d(x1: Array, x2: Array) -> Array:
    """The distinct elements that are in either array, in ascending order."""


@native("intersect1d", Outcome.computed)
def intersect1d(x1: Array, x2: Array) -> Array:
    """The distinct elements that are in both arrays, in ascending order."""


@native("setdiff1d", Outcome.computed)
def setdiff1d(x1: Array, x2: Array) -> Array:
    """The distinct elements of `x1` that are not in `x2`, in ascending order."""


@native("setxor1d", Outcome.computed)
def setxor1d(x1: Array, x2: Array) -> Array:
    """The distinct elements that are in just one of the arrays, in ascending order."""


@native("bincount", Outcome.computed)
def bincount(x: Array, weights: Array | None = None, minlength: int = 0) -> Array:
    """How often each of 0, 1, 2 and so on occurs in an array of one axis."""


@native("histogram", Outcome.computed, HistogramResult)
def histogram(
    x: Array,
    bins: Any = 10,
    range: tuple[float, float] | None = None,
    density: bool = False,
    weights: Array | None = None,
) -> HistogramResult:
    """Counts all the elements in so many bins of one width, or between edges. Each bin holds
    its lower edge, and the last its upper edge too. Elements outside them are left out."""


@native("reduce_segments", Outcome.computed)
def reduce_segments(x: Array, offsets: Array, op: str = "sum", axis: int = 0) -> Array:
    """One entry for each segment. The offsets must not decrease, nor pass the end of the axis."""


@native("scan_segments", Outcome.computed)
def scan_segments(x: Array, offsets: Array, op: str = "sum", axis: int = 0) -> Array:
    """The running aggregate, which starts again at each offset."""


@native("reduce_by_key", Outcome.computed, KeyedResult)
def reduce_by_key(keys: Array, values: Array, op: str = "sum", axis: int = 0) -> KeyedResult:
    """One key and one entry for each run. The keys decide the shape, so this evaluates them."""


@native("scan_by_key", Outcome.computed)
def scan_by_key(keys: Array, values: Array, op: str = "sum", axis: int = 0) -> Array:
    """The running aggregate, which starts again wherever the key changes."""


@native("group_by", Outcome.computed, KeyedResult)
def group_by(keys: Array, values: Array, op: str = "sum", axis: int = 0) -> KeyedResult:
    """The distinct keys in ascending order, and one entry for all the values of each, wherever
    they lie. NaNs are one key. This evaluates the keys."""


@native("sort_by_key", Outcome.computed, KeyedResult)
def sort_by_key(
    keys: Array, values: Array, *, axis: int = 0, descending: bool = False
) -> KeyedResult:
    """The keys in order, with the values moved as they are. The keys have one axis, or the
    values' shape. Equal keys keep their order."""


@native("flatnonzero", Outcome.computed)
def flatnonzero(x: Array) -> Array:
    """The row-major positions of the elements that are not 0. It evaluates them."""


@native("argwhere", Outcome.computed)
def argwhere(x: Array) -> Array:
    """The same as a matrix, with a row of coordinates for each."""


@native("unravel_index", Outcome.computed)
def unravel_index(indices: Array, shape: Ints) -> tuple[Array, ...]:
    """For each axis of the shape, the coordinates of these row-major positions. It evaluates
    them, to refuse one that is outside."""


@native("ravel_multi_index", Outcome.computed)
def ravel_multi_index(multi_index: Sequence[Array], dims: Ints) -> Array:
    """The inverse of `unravel_index`."""


@native("tril_indices", Outcome.computed)
def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The rows and the columns of the elements that `tril` keeps, in a matrix of `n` rows and
    `m` columns."""


@native("triu_indices", Outcome.computed)
def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The same for `triu`."""


@native("digitize", Outcome.computed)
def digitize(x: Array, bins: Array, right: bool = False) -> Array:
    """The bin that each element falls in, where bin `i` ends at `bins[i]`, and holds that edge
    if `right` is true. It evaluates the edges, which must ascend or descend."""


@native("lexsort", Outcome.computed)
def lexsort(keys: Sequence[Array], axis: int = -1) -> Array:
    """The positions that sort by the last key, then by the one before it, and so on."""


@native("matmul", Outcome.computed)
def matmul(x1: Array, x2: Array, *, dtype: DTypeLike | None = None) -> Array:
    """Multiplies the matrices in the last two axes; the other axes broadcast. An array of one
    axis is a row on the left and a column on the right."""


@native("dot", Outcome.computed)
def dot(a: Array, b: Array) -> Array:
    """Sums over the last axis of `a` and the last but one of `b`, or its only one. With a
    number it multiplies."""


@native("inner", Outcome.computed)
def inner(a: Array, b: Array) -> Array:
    """Sums over the last axis of each. With a number it multiplies."""


@native("vdot", Outcome.computed)
def vdot(a: Array, b: Array) -> Array:
    """The sum of `conj(a) * b`, both flattened."""


@native("kron", Outcome.computed)
def kron(a: Array, b: Array) -> Array:
    """The Kronecker product, which has a copy of `b` scaled by each element of `a`."""


@native("vecdot", Outcome.computed)
def vecdot(x1: Array, x2: Array, *, axis: int = -1) -> Array:
    """The sum of `conj(x1) * x2` along an axis. The other axes broadcast."""


@native("tensordot", Outcome.computed)
def tensordot(x1: Array, x2: Array, axes: Any = 2) -> Array:
    """Sums over so many of the last axes of one array and the first of the other, or over
    pairs of axes."""


@native("trapezoid", Outcome.computed)
def trapezoid(y: Array, x: Array | None = None, dx: float = 1, axis: int = -1) -> Array:
    """The integral along an axis, by the trapezoidal rule."""


@native("polyval", Outcome.computed)
def polyval(p: Array, x: Array) -> Array:
    """The polynomial with the coefficients `p`, from the highest power down, by Horner's rule."""


@native("polyfit", Outcome.computed)
def polyfit(x: Array, y: Array, deg: int) -> Array:
    """The coefficients, from the highest power down, of the polynomial of degree `deg` that
    fits the points in the least-squares sense. Each column of a matrix `y` gets its own."""


@native("convolve", Outcome.computed)
def convolve(
    x: Array,
    kernel: Array,
    mode: str | None = None,
    *,
    padding: Widths | None = None,
    stride: Ints = 1,
    dilation: Ints = 1,
    channels: bool = False,
    groups: int = 1,
) -> Array:
    """The sum of `x[i - k] * kernel[k]`, along as many axes as the kernel has."""


@native("correlate", Outcome.computed)
def correlate(
    x: Array,
    kernel: Array,
    mode: str | None = None,
    *,
    padding: Widths | None = None,
    stride: Ints = 1,
    dilation: Ints = 1,
    channels: bool = False,
    groups: int = 1,
) -> Array:
    """The sum of `x[i + k] * conj(kernel[k])`: a neural network's "convolution"."""


@native("max_pool", Outcome.computed)
def max_pool(x: Array, window: Ints, *, stride: Ints | None = None, padding: Widths = 0) -> Array:
    """The greatest element of each window."""


@native("mean_pool", Outcome.computed)
def mean_pool(x: Array, window: Ints, *, stride: Ints | None = None, padding: Widths = 0) -> Array:
    """The mean of each window, without its padding."""


@native("moving_sum", Outcome.computed)
def moving_sum(x: Array, window: int, axis: int = -1) -> Array:
    """The total of each run of `window` entries along an axis, which gets shorter by one less."""


@native("moving_mean", Outcome.computed)
def moving_mean(x: Array, window: int, axis: int = -1) -> Array:
    """The mean of each such run."""


@native("moving_min", Outcome.computed)
def moving_min(x: Array, window: int, axis: int = -1) -> Array:
    """The least of each such run."""


@native("moving_max", Outcome.computed)
def moving_max(x: Array, window: int, axis: int = -1) -> Array:
    """The greatest of each such run."""


@native("interp", Outcome.computed)
def interp(
    x: Array, xp: Array, fp: Array, left: complex | None = None, right: complex | None = None
) -> Array:
    """NumPy's piecewise linear function through the points (`xp`, `fp`), whose `xp` ascend."""


@native("interpolate", Outcome.computed)
def interpolate(x: Array, positions: Sequence[Array]) -> Array:
    """`x` at fractional positions, with an array for each of its last axes: linear for one,
    bilinear for two, and so on. The positions broadcast, and beyond an edge are on it."""


@native("resize_linear", Outcome.computed)
def resize_linear(x: Array, extents: Ints) -> Array:
    """Gives the last axes these extents, by linear interpolation between the centres of the
    elements."""


@native("lfilter", Outcome.computed)
def lfilter(b: Array, a: Array, x: Array, axis: int = -1) -> Array:
    """Filters by the difference equation `a[0] y[n] = b[0] x[n] + b[1] x[n - 1] + ... - a[1]
    y[n - 1] - ...`, from rest. With one number for `a` it is a FIR filter."""


@native("sosfilt", Outcome.computed)
def sosfilt(sos: Array, x: Array, axis: int = -1) -> Array:
    """Filters by sections of the second order, one after another. Each row has a `b` and an
    `a`."""


@native("filtfilt", Outcome.computed)
def filtfilt(b: Array, a: Array, x: Array, axis: int = -1) -> Array:
    """`lfilter` forward and then backward, which shifts nothing. It extends each end by its
    point reflection, and starts in a steady state."""


@native("get_window", Outcome.computed)
def get_window(
    window: str,
    n: int,
    fftbins: bool = True,
    *,
    parameter: float | None = None,
    dtype: DTypeLike | None = None,
    device: Device | str | None = None,
) -> Array:
    """A window of so many samples."""


@native("firwin", Outcome.computed)
def firwin(
    numtaps: int,
    cutoff: Array,
    *,
    window: str = "hamming",
    parameter: float | None = None,
    pass_zero: bool = True,
    fs: float = 2,
) -> Array:
    """The weights of a FIR filter whose bands pass and stop by turns, at cutoffs that ascend
    from 0 to half the rate. It evaluates them."""


@native("stft", Outcome.computed)
def stft(
    x: Array,
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    *,
    window: Array | None = None,
) -> Array:
    """The short-time transform along the last axis of a real signal, with the axes (...,
    frequency, frame). The first frame is centred on the first sample."""


@native("istft", Outcome.computed)
def istft(
    z: Array,
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    *,
    window: Array | None = None,
) -> Array:
    """The inverse of `stft`, with the zeros that filled its last frame."""


@native("cubic_spline", Outcome.computed)
def cubic_spline(x: Array, xp: Array, fp: Array, *, natural: bool = False) -> Array:
    """SciPy's `CubicSpline` through the points (`xp`, `fp`), at `x`. The `xp` must ascend."""


@native("stop_gradient", Outcome.computed)
def stop_gradient(x: Array) -> Array:
    """The same values, as a constant."""


true_divide = divide
mod = remainder
power = pow
absolute = abs
fix = trunc
arcsin = asin
arccos = acos
arctan = atan
arctan2 = atan2
arcsinh = asinh
arccosh = acosh
arctanh = atanh
conjugate = conj
left_shift = bitwise_left_shift
right_shift = bitwise_right_shift
bitwise_not = bitwise_invert
invert = bitwise_invert
radians = deg2rad
degrees = rad2deg
transpose = permute_dims
concatenate = concat
amin = min
amax = max


@native("linalg.cross", Outcome.computed)
def cross(x1: Array, x2: Array, *, axis: int = -1) -> Array:
    """The cross product of vectors of 3 elements along an axis."""
