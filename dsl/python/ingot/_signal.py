"""Signals and images. Each works on the last axes, and those before them are a batch."""

from collections.abc import Sequence

from ingot._core import Array, apply
from ingot._typing import Ints, Widths


def convolve(
    x: Array,
    kernel: Array,
    /,
    mode: str | None = None,
    *,
    padding: Widths | None = None,
    stride: Ints = 1,
    dilation: Ints = 1,
    channels: bool = False,
    groups: int = 1,
) -> Array:
    """As `correlate` with the kernel reversed, and by default in the mode 'full'."""
    return apply(
        "convolve",
        x,
        kernel,
        mode,
        padding=padding,
        stride=stride,
        dilation=dilation,
        channels=channels,
        groups=groups,
    )


def correlate(
    x: Array,
    kernel: Array,
    /,
    mode: str | None = None,
    *,
    padding: Widths | None = None,
    stride: Ints = 1,
    dilation: Ints = 1,
    channels: bool = False,
    groups: int = 1,
) -> Array:
    """The sum of `x[i + k] * conj(kernel[k])`, in the mode 'valid', 'same' or 'full'.

    A padding may take the mode's place.
    With `channels`, the kernel is (outputs, inputs / groups, spatial...).
    """
    return apply(
        "correlate",
        x,
        kernel,
        mode,
        padding=padding,
        stride=stride,
        dilation=dilation,
        channels=channels,
        groups=groups,
    )


def max_pool(
    x: Array, /, window: Ints, *, stride: Ints | None = None, padding: Widths = 0
) -> Array:
    """The greatest element of each window."""
    return apply("max_pool", x, window, stride=stride, padding=padding)


def mean_pool(
    x: Array, /, window: Ints, *, stride: Ints | None = None, padding: Widths = 0
) -> Array:
    """The mean of each window, without its padding."""
    return apply("mean_pool", x, window, stride=stride, padding=padding)


def interp(
    x: Array, xp: Array, fp: Array, /, left: complex | None = None, right: complex | None = None
) -> Array:
    """The piecewise linear function through the points (`xp`, `fp`)."""
    return apply("interp", x, xp, fp, left, right)


def interpolate(x: Array, positions: Sequence[Array], /) -> Array:
    """`x` at fractional positions, with an array for each of its last axes."""
    return apply("interpolate", x, positions)


def resize_linear(x: Array, extents: Ints, /) -> Array:
    """Gives the last axes these extents, by linear interpolation."""
    return apply("resize_linear", x, extents)
