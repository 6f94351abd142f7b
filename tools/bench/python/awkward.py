"""Shapes and types that leave most of a GPU idle unless they are scheduled with care."""

from typing import Any

import numpy as np
from workload import Maker, workload

xp: Any = np
LARGE = 1 << 24


def _rows(width: int) -> Any:
    return lambda make: [make.fill((make.size(LARGE // width), width), low=-4, high=4)]


@workload("awkward", _rows(10))
def shares_of_10(scores: Any) -> Any:
    weights = xp.exp(scores - xp.max(scores, axis=1, keepdims=True))
    return weights / xp.sum(weights, axis=1, keepdims=True)


@workload("awkward", _rows(64))
def norm_of_64(rows: Any) -> Any:
    gaps = rows - xp.mean(rows, axis=1, keepdims=True)
    return gaps / xp.sqrt(xp.mean(gaps * gaps, axis=1, keepdims=True) + 1e-5)


@workload("awkward", _rows(32))
def lengths_of_32(rows: Any) -> Any:
    return xp.sqrt(xp.sum(rows * rows, axis=1))


@workload("awkward", lambda make: [make.fill((8, make.size(LARGE // 8)), low=-4, high=4)])
def shares_of_millions(scores: Any) -> Any:
    weights = xp.exp(scores - xp.max(scores, axis=1, keepdims=True))
    return weights / xp.sum(weights, axis=1, keepdims=True)


@workload("awkward", lambda make: make.each(1, LARGE, dtype="float64", low=-1))
def one_long_scan(steps: Any) -> Any:
    return xp.cumulative_sum(steps, axis=0)


@workload("awkward", lambda make: make.each(1, 4096, 4096, low=-1))
def scan_down_columns(steps: Any) -> Any:
    return xp.cumulative_sum(steps, axis=0)


@workload("awkward", lambda make: make.each(1, LARGE))
def places_above(samples: Any) -> Any:
    return xp.nonzero(samples > 0.7)[0]


@workload(
    "awkward", lambda make: [np.zeros(256, "int32"), make.fill(make.size(LARGE), "uint8", 0, 256)]
)
def grey_counts(counts: Any, pixels: Any) -> Any:
    levels = xp.astype(pixels, xp.int32)
    return xp.scatter_add(counts, levels, xp.ones_like(levels))


@workload("awkward", lambda make: make.each(1, 4096, 4096, dtype="uint8", low=0, high=256))
def dilate_bytes(image: Any) -> Any:
    wide = xp.maximum(xp.maximum(image[:, :-2], image[:, 1:-1]), image[:, 2:])
    return xp.maximum(xp.maximum(wide[:-2], wide[1:-1]), wide[2:])


@workload("awkward", lambda make: [make.fill((make.size(100_000), 8, 8)) for _ in "ab"])
def many_8x8_products(a: Any, b: Any) -> Any:
    return a @ b


@workload("awkward", lambda make: [*make.each(1, 4096, 4096), make.fill(make.size(4096, 2))])
def matrix_by_vector(a: Any, x: Any) -> Any:
    return a @ x


@workload("awkward", lambda make: make.each(2, 4096, 4096, dtype="float16", low=-1))
def half_product(a: Any, b: Any) -> Any:
    return xp.matmul(a, b)


def _system(make: Maker) -> list[Any]:
    side = make.size(2048, 2)
    matrix = make.fill((side, side), "float64", -1) + side * np.eye(side)
    return [matrix, make.fill((side, 16), "float64")]


@workload("awkward", _system)
def solve_system(a: Any, b: Any) -> Any:
    return xp.linalg.solve(a, b)
