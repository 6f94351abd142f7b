"""These have the names and the meanings of SciPy's `ndimage`, or where that has none,
OpenCV's. Filters work along every axis unless they are given some. The other functions take
the first two axes for rows and columns, and any more for channels. An integer result is
rounded and kept within its type, so 8-bit images do not wrap."""

# `tools/dev format` writes this file from the registry's declarations.
# mypy: disable-error-code="empty-body"
from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from ingot._core import Array, Device, DType, Outcome
from ingot._registry import native
from ingot._typing import Axes, DTypeLike, Ints, Operand, Widths


__all__ = [
    "affine_transform",
    "bilateral_filter",
    "binary_closing",
    "binary_dilation",
    "binary_erosion",
    "binary_opening",
    "canny",
    "convolve",
    "corner_harris",
    "corner_peaks",
    "correlate",
    "correlate1d",
    "equalize_hist",
    "gaussian_filter",
    "grey_closing",
    "grey_dilation",
    "grey_erosion",
    "grey_opening",
    "hsv_to_rgb",
    "integral_image",
    "label",
    "laplace",
    "map_coordinates",
    "match_template",
    "maximum_filter",
    "median_filter",
    "minimum_filter",
    "resize",
    "rgb_to_gray",
    "rgb_to_hsv",
    "rgb_to_ycbcr",
    "rotate",
    "sobel",
    "uniform_filter",
    "warp_perspective",
    "ycbcr_to_rgb",
]


class LabelResult(NamedTuple):
    labels: Array
    num_features: Array


@native("ndimage.correlate", Outcome.computed)
def correlate(x: Array, weights: Array, *, mode: str = "reflect", cval: float = 0) -> Array:
    """The sum of the weights times the elements around each. They go with the first axes."""


@native("ndimage.convolve", Outcome.computed)
def convolve(x: Array, weights: Array, *, mode: str = "reflect", cval: float = 0) -> Array:
    """`correlate`, with the weights turned round."""


@native("ndimage.correlate1d", Outcome.computed)
def correlate1d(
    x: Array, weights: Array, axis: int = -1, *, mode: str = "reflect", cval: float = 0
) -> Array:
    """`correlate`, with a list of weights along one axis."""


@native("ndimage.gaussian_filter", Outcome.computed)
def gaussian_filter(
    x: Array,
    sigma: float | Sequence[float],
    order: Ints = 0,
    *,
    mode: str = "reflect",
    cval: float = 0,
    truncate: float = 4,
    axes: Axes = None,
) -> Array:
    """Blurs with a Gaussian of this standard deviation."""


@native("ndimage.uniform_filter", Outcome.computed)
def uniform_filter(
    x: Array, size: Ints = 3, *, mode: str = "reflect", cval: float = 0, axes: Axes = None
) -> Array:
    """The mean of a box around each element."""


@native("ndimage.median_filter", Outcome.computed)
def median_filter(
    x: Array, size: Ints, *, mode: str = "reflect", cval: float = 0, axes: Axes = None
) -> Array:
    """The middle of a box around each element, or the greater of the two middles. NaN wins."""


@native("ndimage.minimum_filter", Outcome.computed)
def minimum_filter(
    x: Array, size: Ints, *, mode: str = "reflect", cval: float = 0, axes: Axes = None
) -> Array:
    """The least of a box around each element."""


@native("ndimage.maximum_filter", Outcome.computed)
def maximum_filter(
    x: Array, size: Ints, *, mode: str = "reflect", cval: float = 0, axes: Axes = None
) -> Array:
    """The greatest of a box around each element."""


@native("ndimage.sobel", Outcome.computed)
def sobel(
    x: Array, axis: int = -1, *, mode: str = "reflect", cval: float = 0, axes: Axes = None
) -> Array:
    """The difference along an axis, smoothed along the others. Integers give a wider, signed
    type."""


@native("ndimage.laplace", Outcome.computed)
def laplace(x: Array, *, mode: str = "reflect", cval: float = 0, axes: Axes = None) -> Array:
    """The sum of the second differences along the axes. Integers give a wider, signed type."""


@native("ndimage.bilateral_filter", Outcome.computed)
def bilateral_filter(
    x: Array,
    size: int,
    sigma_color: float,
    sigma_space: float,
    *,
    mode: str = "mirror",
    cval: float = 0,
) -> Array:
    """Blurs within a disc of this diameter, but not across edges. Colours differ by the sum
    over their channels."""


@native("ndimage.grey_erosion", Outcome.computed)
def grey_erosion(
    x: Array,
    size: Ints | None = None,
    footprint: Array | None = None,
    *,
    mode: str = "reflect",
    cval: float = 0,
) -> Array:
    """The least of the neighbours."""


@native("ndimage.grey_dilation", Outcome.computed)
def grey_dilation(
    x: Array,
    size: Ints | None = None,
    footprint: Array | None = None,
    *,
    mode: str = "reflect",
    cval: float = 0,
) -> Array:
    """The greatest of the neighbours, by the footprint turned round."""


@native("ndimage.grey_opening", Outcome.computed)
def grey_opening(
    x: Array,
    size: Ints | None = None,
    footprint: Array | None = None,
    *,
    mode: str = "reflect",
    cval: float = 0,
) -> Array:
    """An erosion and then a dilation, which removes small bright spots."""


@native("ndimage.grey_closing", Outcome.computed)
def grey_closing(
    x: Array,
    size: Ints | None = None,
    footprint: Array | None = None,
    *,
    mode: str = "reflect",
    cval: float = 0,
) -> Array:
    """A dilation and then an erosion, which fills small dark spots."""


@native("ndimage.binary_erosion", Outcome.computed)
def binary_erosion(
    x: Array, structure: Array | None = None, iterations: int = 1, *, border_value: bool = False
) -> Array:
    """Whether all the neighbours are not 0."""


@native("ndimage.binary_dilation", Outcome.computed)
def binary_dilation(
    x: Array, structure: Array | None = None, iterations: int = 1, *, border_value: bool = False
) -> Array:
    """Whether any neighbour is not 0."""


@native("ndimage.binary_opening", Outcome.computed)
def binary_opening(
    x: Array, structure: Array | None = None, iterations: int = 1, *, border_value: bool = False
) -> Array:
    """`binary_erosion` and then `binary_dilation`."""


@native("ndimage.binary_closing", Outcome.computed)
def binary_closing(
    x: Array, structure: Array | None = None, iterations: int = 1, *, border_value: bool = False
) -> Array:
    """`binary_dilation` and then `binary_erosion`."""


@native("ndimage.map_coordinates", Outcome.computed)
def map_coordinates(
    x: Array,
    coordinates: Sequence[Array],
    *,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0,
) -> Array:
    """`x` at fractional positions, with an array for each of its first axes. They broadcast."""


@native("ndimage.affine_transform", Outcome.computed)
def affine_transform(
    x: Array,
    matrix: Array,
    offset: Array | None = None,
    output_shape: Ints | None = None,
    *,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0,
) -> Array:
    """Element `i` is `x` at `matrix @ i + offset`, along as many of the first axes as the
    matrix has columns. With one more column than rows, or than `x` has axes, its last
    column is the offset."""


@native("ndimage.rotate", Outcome.computed)
def rotate(
    x: Array,
    angle: float,
    reshape: bool = True,
    *,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0,
) -> Array:
    """Turns an image anticlockwise by degrees. With `reshape` the result is large enough for
    all of it."""


@native("ndimage.warp_perspective", Outcome.computed)
def warp_perspective(
    x: Array,
    matrix: Array,
    output_shape: Ints | None = None,
    *,
    order: int = 1,
    mode: str = "constant",
    cval: float = 0,
) -> Array:
    """Moves the point (column, row, 1) of an image to a 3 by 3 matrix times that. The shape
    has rows first."""


@native("ndimage.resize", Outcome.computed)
def resize(x: Array, output_shape: Ints, order: int = 1) -> Array:
    """Gives the first axes these extents, as Pillow does: the filter widens where it shrinks,
    so that nothing aliases. The order is 0 for the nearest element, 1 for linear, or 3 for
    cubic."""


@native("ndimage.rgb_to_gray", Outcome.computed)
def rgb_to_gray(x: Array) -> Array:
    """The luma of Rec. 601, from a last axis of red, green, blue and perhaps alpha."""


@native("ndimage.rgb_to_hsv", Outcome.computed)
def rgb_to_hsv(x: Array) -> Array:
    """Hue, saturation and value, as floats from 0 to 1. Integers are first scaled to that
    range."""


@native("ndimage.hsv_to_rgb", Outcome.computed)
def hsv_to_rgb(x: Array) -> Array:
    """The inverse of `rgb_to_hsv`, in floats."""


@native("ndimage.rgb_to_ycbcr", Outcome.computed)
def rgb_to_ycbcr(x: Array) -> Array:
    """Luma, and the blue and red differences about the middle of the range, as in JPEG."""


@native("ndimage.ycbcr_to_rgb", Outcome.computed)
def ycbcr_to_rgb(x: Array) -> Array:
    """The inverse of `rgb_to_ycbcr`."""


@native("ndimage.equalize_hist", Outcome.computed)
def equalize_hist(x: Array) -> Array:
    """Spreads the levels of a uint8 or uint16 image evenly over its type."""


@native("ndimage.integral_image", Outcome.computed)
def integral_image(x: Array, dtype: DTypeLike | None = None) -> Array:
    """The total of all that lies above and to the left of each element, and itself."""


@native("ndimage.label", Outcome.computed, LabelResult)
def label(x: Array, connectivity: int = 1) -> LabelResult:
    """Numbers the connected regions that are not 0, from 1, in the order of their first
    elements. Neighbours differ along up to `connectivity` axes. It evaluates `x`."""


@native("ndimage.canny", Outcome.computed)
def canny(x: Array, low: float, high: float, *, sigma: float = 0, l2: bool = False) -> Array:
    """The thin edges of a grey image whose Sobel gradient is above `low`, where they join one
    that is above `high`. It evaluates `x`."""


@native("ndimage.corner_harris", Outcome.computed)
def corner_harris(x: Array, size: int = 3, k: float = 0.04) -> Array:
    """How much each pixel of a grey image is a corner, by Harris's measure over a box of this
    size."""


@native("ndimage.corner_peaks", Outcome.computed)
def corner_peaks(x: Array, min_distance: int = 1, threshold_rel: float = 0.01) -> Array:
    """The positions of the elements that are the greatest within a distance, and above a
    fraction of the greatest of all. The strongest come first. It evaluates `x`."""


@native("ndimage.match_template", Outcome.computed)
def match_template(x: Array, pattern: Array, method: str = "ccoeff_normed") -> Array:
    """How well a pattern matches at each place where it fits. By default it is their
    correlation, from -1 to 1, or 0 where either is flat."""
