"""Programs of the same kinds as the suite's, on which the compiler is not tuned."""

from typing import Any

import numpy as np
from workload import COMPILERS, Maker, workload

xp: Any = np
FOR_STENCILS = (*COMPILERS, "torch-g++")


@workload("held-out", lambda make: make.each(4, 1 << 22))
def adam_step(weights: Any, slopes: Any, mean: Any, square: Any) -> Any:
    mean = 0.9 * mean + 0.1 * slopes
    square = 0.999 * square + 0.001 * slopes * slopes
    return weights - 0.001 * mean / (xp.sqrt(square) + 1e-8), mean, square


@workload("held-out", lambda make: make.each(2, 1 << 21, dtype="float64", low=250, high=310))
def dew_point(kelvin: Any, vapour: Any) -> Any:
    celsius = kelvin - 273.15
    saturated = 611.2 * xp.exp(17.62 * celsius / (243.12 + celsius))
    ratio = xp.log(xp.minimum(vapour, saturated) / 611.2)
    return 243.12 * ratio / (17.62 - ratio)


@workload(
    "held-out", lambda make: [make.fill((*make.grid(1500, 2000), 4), "uint8", 0, 256) for _ in "ab"]
)
def alpha_blend(top: Any, bottom: Any) -> Any:
    over, under = xp.astype(top, xp.int32), xp.astype(bottom, xp.int32)
    alpha = over[..., 3:]
    return xp.astype((over * alpha + under * (255 - alpha) + 128) >> 8, xp.uint8)


def _classes(make: Maker) -> list[Any]:
    rows = make.size(60_000)
    return [
        make.fill((rows, 200), low=-5, high=5),
        make.fill(rows, "int64", 0, 200),
        np.arange(rows),
    ]


@workload("held-out", _classes)
def cross_entropy(scores: Any, labels: Any, rows: Any) -> Any:
    top = xp.max(scores, axis=1, keepdims=True)
    total = xp.log(xp.sum(xp.exp(scores - top), axis=1)) + top[:, 0]
    return total - scores[rows, labels]


@workload("held-out", lambda make: [make.fill((make.size(64), 32, 56, 56))])
def batch_norm(maps: Any) -> Any:
    gaps = maps - xp.mean(maps, axis=(0, 2, 3), keepdims=True)
    scaled = gaps / xp.sqrt(xp.mean(gaps * gaps, axis=(0, 2, 3), keepdims=True) + 1e-5)
    return xp.clip(scaled, min=0.0)


@workload("held-out", lambda make: make.each(2, 3000))
def kernel_density(places: Any, samples: Any) -> Any:
    gaps = (places[:, None] - samples) * 8.0
    return xp.mean(xp.exp(-0.5 * gaps * gaps), axis=1)


@workload("held-out", lambda make: make.each(1, 160, 200, 200), FOR_STENCILS)
def heat_in_a_box(heat: Any) -> Any:
    for _ in range(3):
        around = heat[:-2, 1:-1, 1:-1] + heat[2:, 1:-1, 1:-1] + heat[1:-1, :-2, 1:-1]
        around = around + heat[1:-1, 2:, 1:-1] + heat[1:-1, 1:-1, :-2] + heat[1:-1, 1:-1, 2:]
        heat = 0.4 * heat[1:-1, 1:-1, 1:-1] + 0.1 * around
    return heat


@workload("held-out", lambda make: make.each(2, 1 << 22), FOR_STENCILS)
def ring_wave(now: Any, before: Any) -> Any:
    for _ in range(8):
        bend = xp.roll(now, 1, axis=0) + xp.roll(now, -1, axis=0) - 2.0 * now
        now, before = 2.0 * now - before + 0.2 * bend, now
    return now


@workload(
    "held-out",
    lambda make: [make.fill((50_000, 64)), make.fill((make.size(20_000), 12), "int32", 0, 50_000)],
)
def embedding_bags(table: Any, words: Any) -> Any:
    return xp.mean(table[words], axis=1)


@workload(
    "held-out",
    lambda make: [make.fill((make.size(1 << 20), 3, 3)), make.fill((make.size(1 << 20), 3))],
)
def quadratic_forms(tensors: Any, vectors: Any) -> Any:
    return xp.sum(tensors * vectors[:, :, None] * vectors[:, None, :], axis=(1, 2))
