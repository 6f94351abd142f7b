"""Functions that numexpr and Numba can run too, and calls of the libraries."""

from typing import Any

import numpy as np
from workload import COMPILERS, workload

xp: Any = np
FUSERS = (*COMPILERS, "numexpr", "numba")
LIBRARIES = ("numpy", "scipy")


@workload("python", lambda make: make.each(3, 256), FUSERS)
def ten_operations(a: Any, b: Any, c: Any) -> Any:
    return ((a + b) * c - a) / (b + 2.0) + (c - b) * (a * 0.5) - 1.0


@workload("python", lambda make: make.each(2, 1 << 23), FUSERS)
def huber_loss(a: Any, b: Any) -> Any:
    gap = xp.abs(a - b)
    return xp.where(gap < 0.25, 0.5 * gap * gap, 0.25 * (gap - 0.125))


@workload("python", lambda make: make.each(2, 1 << 22, dtype="float64"), FUSERS)
def damped_wave(t: Any, rate: Any) -> Any:
    return xp.exp(-rate * t) * xp.cos(20.0 * t) + xp.log1p(rate)


@workload("python", lambda make: make.each(2, 8192, 512), FUSERS)
def cosine_similarity(a: Any, b: Any) -> Any:
    return xp.sum(a * b, 1) / xp.sqrt(xp.sum(a * a, 1) * xp.sum(b * b, 1))


@workload("python", lambda make: make.each(1, 2048, 2048), FUSERS)
def gradient_magnitude(image: Any) -> Any:
    down = image[2:, 1:-1] - image[:-2, 1:-1]
    across = image[1:-1, 2:] - image[1:-1, :-2]
    return xp.sqrt(down * down + across * across)


@workload("library", lambda make: make.each(1, 1 << 22), LIBRARIES[:1])
def sort_one_row(x: Any) -> Any:
    return xp.sort(x)


@workload("library", lambda make: make.each(1, 4096, 1000, dtype="float64"), LIBRARIES[:1])
def sort_rows(x: Any) -> Any:
    return xp.sort(x)


@workload("library", lambda make: make.each(1, 1 << 20), LIBRARIES[:1])
def sorted_by_key(x: Any) -> Any:
    return x[xp.argsort(x)]


@workload("library", lambda make: make.each(1, 2048, 1024), LIBRARIES)
def fft_rows(x: Any) -> Any:
    return xp.fft.rfft(x)


@workload("library", lambda make: make.each(1, 1 << 20, dtype="complex128"), LIBRARIES)
def fft_one_row(x: Any) -> Any:
    return xp.fft.fft(x)


@workload("library", lambda make: make.each(1, 1000, 1000, dtype="complex64"), LIBRARIES)
def fft_image(x: Any) -> Any:
    return xp.fft.fftn(x)


@workload("library", lambda make: make.each(1, 256, 4099, dtype="float64"), LIBRARIES)
def fft_prime_rows(x: Any) -> Any:
    return xp.fft.rfft(x)


@workload("library", lambda make: [*make.each(1, 2048, 2048), make.fill((5, 5))], LIBRARIES[1:])
def convolve_5x5(image: Any, kernel: Any) -> Any:
    return xp.convolve(image, kernel, "same")
