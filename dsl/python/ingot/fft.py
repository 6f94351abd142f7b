"""These are the array API standard's transforms, which take n log n steps for any length.
Floats of up to 32 bits give single precision, and every other type double."""

# `tools/dev format` writes this file from the registry's declarations.
# mypy: disable-error-code="empty-body"
from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from ingot._core import Array, Device, DType, Outcome
from ingot._registry import native
from ingot._typing import Axes, DTypeLike, Ints, Operand, Widths
from ingot._fft import fft2
from ingot._fft import ifft2
from ingot._fft import irfft2
from ingot._fft import rfft2
from ingot._fallback import attribute as _attribute

__getattr__ = functools.partial(_attribute, __name__)
__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]


@native("fft.fft", Outcome.computed)
def fft(x: Array, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The discrete Fourier transform along an axis."""


@native("fft.ifft", Outcome.computed)
def ifft(x: Array, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The inverse of `fft`."""


@native("fft.rfft", Outcome.computed)
def rfft(x: Array, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The `n / 2 + 1` frequencies of a real signal that are not negative."""


@native("fft.irfft", Outcome.computed)
def irfft(x: Array, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The inverse of `rfft`. By default `n` is even."""


@native("fft.hfft", Outcome.computed)
def hfft(x: Array, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The real spectrum of a Hermitian signal, of which `x` is the first half."""


@native("fft.ihfft", Outcome.computed)
def ihfft(x: Array, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The inverse of `hfft`."""


@native("fft.fftn", Outcome.computed)
def fftn(x: Array, s: Ints | None = None, axes: Axes = None, norm: str = "backward") -> Array:
    """`fft` along several axes."""


@native("fft.ifftn", Outcome.computed)
def ifftn(x: Array, s: Ints | None = None, axes: Axes = None, norm: str = "backward") -> Array:
    """The inverse of `fftn`."""


@native("fft.rfftn", Outcome.computed)
def rfftn(x: Array, s: Ints | None = None, axes: Axes = None, norm: str = "backward") -> Array:
    """`fftn` of a real signal, with the last of the axes halved."""


@native("fft.irfftn", Outcome.computed)
def irfftn(x: Array, s: Ints | None = None, axes: Axes = None, norm: str = "backward") -> Array:
    """The inverse of `rfftn`."""


@native("fft.fftfreq", Outcome.computed)
def fftfreq(
    n: int, d: float = 1, *, dtype: DTypeLike | None = None, device: Device | str | None = None
) -> Array:
    """The frequency of each element of `fft`, for `n` samples."""


@native("fft.rfftfreq", Outcome.computed)
def rfftfreq(
    n: int, d: float = 1, *, dtype: DTypeLike | None = None, device: Device | str | None = None
) -> Array:
    """The frequency of each element of `rfft`, for `n` samples."""


@native("fft.fftshift", Outcome.computed)
def fftshift(x: Array, axes: Axes = None) -> Array:
    """Moves the zero frequency to the middle."""


@native("fft.ifftshift", Outcome.computed)
def ifftshift(x: Array, axes: Axes = None) -> Array:
    """The inverse of `fftshift`."""
