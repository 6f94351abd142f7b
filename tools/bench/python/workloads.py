"""Python functions that every library runs as they are, with its own namespace as `xp`."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

xp: Any = np
Function = Callable[..., Any]


@dataclasses.dataclass(frozen=True)
class Workload:
    function: Function
    shapes: tuple[tuple[int, ...], ...]
    dtype: str
    # For a call of a library, those that have one. The first gives the right answer.
    peers: tuple[str, ...] | None

    def inputs(self) -> list[Any]:
        random = np.random.default_rng(1)
        return [random.uniform(0.1, 1, shape).astype(self.dtype) for shape in self.shapes]


WORKLOADS: dict[str, Workload] = {}
LIBRARIES = ("numpy", "scipy")


def workload(
    *shapes: tuple[int, ...], dtype: str = "float32", peers: tuple[str, ...] | None = None
) -> Callable[[Function], Function]:
    def add(function: Function) -> Function:
        WORKLOADS[function.__name__] = Workload(function, shapes, dtype, peers)
        return function

    return add


@workload((256,), (256,), (256,))
def ten_operations(a: Any, b: Any, c: Any) -> Any:
    return ((a + b) * c - a) / (b + 2.0) + (c - b) * (a * 0.5) - 1.0


@workload((1 << 23,), (1 << 23,))
def huber_loss(a: Any, b: Any) -> Any:
    gap = xp.abs(a - b)
    return xp.where(gap < 0.25, 0.5 * gap * gap, 0.25 * (gap - 0.125))


@workload((1 << 22,), (1 << 22,), dtype="float64")
def damped_wave(t: Any, rate: Any) -> Any:
    return xp.exp(-rate * t) * xp.cos(20.0 * t) + xp.log1p(rate)


@workload((8192, 512), (8192, 512))
def cosine_similarity(a: Any, b: Any) -> Any:
    return xp.sum(a * b, 1) / xp.sqrt(xp.sum(a * a, 1) * xp.sum(b * b, 1))


@workload((2048, 2048))
def gradient_magnitude(image: Any) -> Any:
    down = image[2:, 1:-1] - image[:-2, 1:-1]
    across = image[1:-1, 2:] - image[1:-1, :-2]
    return xp.sqrt(down * down + across * across)


@workload((1 << 22,), peers=LIBRARIES[:1])
def sort_one_row(x: Any) -> Any:
    return xp.sort(x)


@workload((4096, 1000), dtype="float64", peers=LIBRARIES[:1])
def sort_rows(x: Any) -> Any:
    return xp.sort(x)


@workload((1 << 20,), peers=LIBRARIES[:1])
def sorted_by_key(x: Any) -> Any:
    return x[xp.argsort(x)]


@workload((2048, 1024), peers=LIBRARIES)
def fft_rows(x: Any) -> Any:
    return xp.fft.rfft(x)


@workload((1 << 20,), dtype="complex128", peers=LIBRARIES)
def fft_one_row(x: Any) -> Any:
    return xp.fft.fft(x)


@workload((1000, 1000), dtype="complex64", peers=LIBRARIES)
def fft_image(x: Any) -> Any:
    return xp.fft.fftn(x)


@workload((256, 4099), dtype="float64", peers=LIBRARIES)
def fft_prime_rows(x: Any) -> Any:
    return xp.fft.rfft(x)


@workload((2048, 2048), (5, 5), peers=LIBRARIES[1:])
def convolve_5x5(image: Any, kernel: Any) -> Any:
    return xp.convolve(image, kernel, "same")
