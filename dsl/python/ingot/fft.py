"""The standard's Fourier transforms. The norm is 'backward', 'ortho' or 'forward'."""

from ingot._core import Array, DType, apply
from ingot._typing import Axes, Where


def fft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The discrete Fourier transform along an axis, cut or padded to `n`."""
    return apply("fft.fft", x, n, axis, norm)


def ifft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The inverse of `fft`."""
    return apply("fft.ifft", x, n, axis, norm)


def rfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """Of a real signal: the frequencies that are not negative."""
    return apply("fft.rfft", x, n, axis, norm)


def irfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The inverse of `rfft`. By default `n` is even."""
    return apply("fft.irfft", x, n, axis, norm)


def hfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The real spectrum of a Hermitian signal, of which `x` is the first half."""
    return apply("fft.hfft", x, n, axis, norm)


def ihfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    """The inverse of `hfft`."""
    return apply("fft.ihfft", x, n, axis, norm)


def fftn(x: Array, /, *, s: Axes = None, axes: Axes = None, norm: str = "backward") -> Array:
    """`fft` along several axes, with the lengths `s`."""
    return apply("fft.fftn", x, s, axes, norm)


def ifftn(x: Array, /, *, s: Axes = None, axes: Axes = None, norm: str = "backward") -> Array:
    """The inverse of `fftn`."""
    return apply("fft.ifftn", x, s, axes, norm)


def rfftn(x: Array, /, *, s: Axes = None, axes: Axes = None, norm: str = "backward") -> Array:
    """`fftn` of a real signal, with the last of the axes halved."""
    return apply("fft.rfftn", x, s, axes, norm)


def irfftn(x: Array, /, *, s: Axes = None, axes: Axes = None, norm: str = "backward") -> Array:
    """The inverse of `rfftn`."""
    return apply("fft.irfftn", x, s, axes, norm)


def fftfreq(
    n: int, /, *, d: float = 1.0, dtype: DType | None = None, device: Where = None
) -> Array:
    """The frequency of each element of `fft`, for samples `d` apart."""
    return apply("fft.fftfreq", n, d, dtype=dtype, device=device)


def rfftfreq(
    n: int, /, *, d: float = 1.0, dtype: DType | None = None, device: Where = None
) -> Array:
    """The frequency of each element of `rfft`."""
    return apply("fft.rfftfreq", n, d, dtype=dtype, device=device)


def fftshift(x: Array, /, *, axes: Axes = None) -> Array:
    """Moves the zero frequency to the middle."""
    return apply("fft.fftshift", x, axes)


def ifftshift(x: Array, /, *, axes: Axes = None) -> Array:
    """The inverse of `fftshift`."""
    return apply("fft.ifftshift", x, axes)
