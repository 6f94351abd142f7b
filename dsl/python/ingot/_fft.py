"""NumPy's names for transforms along the last two axes."""

from collections.abc import Callable
from typing import Any

from ingot._core import Array
from ingot._registry import registered

__all__ = ["fft2", "ifft2", "irfft2", "rfft2"]


def _in_a_plane(name: str) -> Callable[..., Array]:
    def transform(a: Any, s: Any = None, axes: Any = (-2, -1), norm: str | None = None) -> Array:
        return registered(f"fft.{name}n")(a, s, axes, norm)

    transform.__name__ = transform.__qualname__ = f"{name}2"
    transform.__doc__ = f"`{name}n`, by default along the last two axes."
    return transform


fft2, ifft2, irfft2, rfft2 = map(_in_a_plane, ["fft", "ifft", "irfft", "rfft"])
