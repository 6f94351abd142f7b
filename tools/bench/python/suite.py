"""The workloads that the compiler is tuned on."""

from typing import Any

import numpy as np
from workload import COMPILERS, Maker, workload

xp: Any = np
LARGE = 1 << 24
AND_OPENCL = (*COMPILERS, "opencl")
AND_HALIDE = (*COMPILERS, "torch-g++", "halide")


@workload("elementwise", lambda make: make.each(1, LARGE, low=-1))
def leaky_relu(v: Any) -> Any:
    return xp.where(v > 0, v, v * 0.01)


def _rows_and_default(make: Maker) -> list[Any]:
    rows, columns = make.grid(4096, 4096)
    return [make.fill((rows, 1), low=-1) > 0, make.fill((rows, columns)), make.fill(columns)]


@workload("elementwise", _rows_and_default)
def select_rows(keep: Any, rows: Any, default: Any) -> Any:
    return xp.where(keep, rows, default)


@workload("elementwise", lambda make: make.each(2, LARGE // 4, dtype="complex64"))
def select_complex(z: Any, w: Any) -> Any:
    return xp.where(z.real > w.real, z * w, z - w)


@workload("elementwise", lambda make: make.each(2, 1 << 16))
def cubic_in_cache(t: Any, slope: Any) -> Any:
    return t * (t * (t * 0.25 + 0.75) - 1.5) + (t - 2.0) * slope


@workload("elementwise", lambda make: make.each(3, 256))
def short_chain(p: Any, q: Any, r: Any) -> Any:
    return 1.0 + xp.where(p > q, r + p * q, (q + r) * (p - r) / 3.0)


@workload("elementwise", lambda make: make.each(1, LARGE // 4, low=-4, high=4), AND_OPENCL)
def gelu(v: Any) -> Any:
    inner = (v * v * v * 0.044715 + v) * 0.7978845608
    return (xp.tanh(inner) + 1.0) * (v * 0.5)


@workload("elementwise", lambda make: make.each(3, LARGE // 4, low=1, high=10))
def option_prices(spot: Any, strike: Any, years: Any) -> Any:
    rate, volatility = 0.02, 0.3
    width = xp.sqrt(years) * volatility
    upper = (xp.log(spot / strike) + years * (rate + volatility**2 / 2)) / width
    held, paid = (xp.erf(d * 0.5**0.5) * 0.5 + 0.5 for d in (upper, upper - width))
    owed = xp.exp(years * -rate) * strike
    return spot * held - owed * paid, owed * (1.0 - paid) - spot * (1.0 - held)


@workload("elementwise", lambda make: make.each(4, LARGE // 8, dtype="float64", low=-1))
def great_circle(north: Any, east: Any, to_north: Any, to_east: Any) -> Any:
    up, across = xp.sin((to_north - north) / 2), xp.sin((to_east - east) / 2)
    chord = up * up + across * across * xp.cos(north) * xp.cos(to_north)
    return xp.atan2(xp.sqrt(chord), xp.sqrt(1.0 - chord)) * 12742.0


@workload("elementwise", lambda make: [make.fill((*make.grid(2160, 3840), 3), "uint8", 0, 256)])
def luminance(pixels: Any) -> Any:
    red, green, blue = (xp.astype(pixels[:, :, k], xp.int32) for k in range(3))
    return xp.astype((red * 77 + green * 150 + blue * 29) >> 8, xp.uint8)


@workload("elementwise", lambda make: make.each(2, 4000, 4000))
def add_transposed(left: Any, right: Any) -> Any:
    return left + right.T


def _plane(make: Maker) -> list[Any]:
    rows, columns = make.grid(1024, 1024)
    return [make.fill((1, columns), low=-2, high=0.6), make.fill((rows, 1), low=-1.2, high=1.2)]


@workload("elementwise", _plane)
def mandelbrot(across: Any, down: Any) -> Any:
    re, im = across + down * 0.0, down + across * 0.0
    rounds = 0
    for _ in range(24):
        near = re * re + im * im < 4.0
        rounds = rounds + xp.astype(near, xp.int32)
        moved = re * re - im * im + across, re * 2.0 * im + down
        re, im = xp.where(near, moved[0], re), xp.where(near, moved[1], im)
    return rounds


@workload("reduction", lambda make: make.each(2, LARGE))
def squared_error(got: Any, want: Any) -> Any:
    return xp.mean((got - want) ** 2)


@workload("reduction", lambda make: make.each(1, 16384, 1000))
def column_scores(table: Any) -> Any:
    gaps = table - xp.mean(table, axis=0)
    return gaps / xp.sqrt(xp.mean(gaps * gaps, axis=0))


@workload("reduction", lambda make: make.each(1, 16384, 1000, low=-8, high=8), AND_OPENCL)
def softmax(scores: Any) -> Any:
    weights = xp.exp(scores - xp.max(scores, axis=1, keepdims=True))
    return weights / xp.sum(weights, axis=1, keepdims=True)


def _layer(make: Maker) -> list[Any]:
    rows, width = make.grid(16384, 768)
    return [make.fill((rows, width)), make.fill(width), make.fill(width)]


@workload("reduction", _layer)
def layer_norm(rows: Any, scale: Any, shift: Any) -> Any:
    gaps = rows - xp.mean(rows, axis=1, keepdims=True)
    variance = xp.mean(gaps * gaps, axis=1, keepdims=True)
    return gaps / xp.sqrt(variance + 1e-5) * scale + shift


@workload(
    "reduction",
    lambda make: [make.fill((make.size(100_000), 16)), make.fill((make.size(64, 99), 16))],
)
def nearest_centre(samples: Any, centres: Any) -> Any:
    return xp.argmin(xp.sum((samples[:, None] - centres) ** 2, axis=2), axis=1)


@workload(
    "reduction", lambda make: [make.fill((make.size(4096, 2), 3)), make.fill(make.size(4096, 2))]
)
def gravity(places: Any, masses: Any) -> Any:
    toward = places - places[:, None]
    square = xp.sum(toward * toward, axis=2) + 0.01
    pull = masses / (xp.sqrt(square) * square)
    return xp.sum(toward * pull[..., None], axis=1)


@workload("reduction", lambda make: make.each(1, 4096, 4096, low=-1))
def running_gains(changes: Any) -> Any:
    return xp.cumulative_sum(xp.where(changes > 0, changes, 0.0), axis=1)


@workload("stencil", lambda make: make.each(1, 2050, 2050, dtype="float64"), AND_HALIDE)
def jacobi(field: Any) -> Any:
    inside = (slice(1, -1), slice(1, -1))
    for _ in range(10):
        around = field[:-2, 1:-1] + field[2:, 1:-1] + field[1:-1, :-2] + field[1:-1, 2:]
        field = xp.updated(field, inside, around * 0.25)
    return field


@workload(
    "stencil", lambda make: make.each(1, 4096, 4096, dtype="uint8", low=0, high=2), AND_HALIDE
)
def life(board: Any) -> Any:
    for _ in range(4):
        nine = board
        for axis in (0, 1):
            nine = nine + xp.roll(nine, 1, axis=axis) + xp.roll(nine, -1, axis=axis)
        board = xp.astype((nine == 3) | ((board == 1) & (nine == 4)), xp.uint8)
    return board


@workload("stencil", lambda make: make.each(1, 2160, 3840), (*AND_HALIDE, "opencl"))
def smooth_edges(picture: Any) -> Any:
    wide = (picture[:, :-2] + picture[:, 1:-1] * 2.0 + picture[:, 2:]) * 0.25
    soft = (wide[:-2] + wide[1:-1] * 2.0 + wide[2:]) * 0.25
    across, down = soft[1:-1, 2:] - soft[1:-1, :-2], soft[2:, 1:-1] - soft[:-2, 1:-1]
    return xp.sqrt(across * across + down * down)


@workload("stencil", lambda make: make.each(1, 80, 260, 260, dtype="float64"), AND_HALIDE)
def limited_diffusion(air: Any) -> Any:
    core = air[:, 1:-1, 1:-1]
    curve = air[:, :-2, 1:-1] + air[:, 2:, 1:-1] + air[:, 1:-1, :-2] + air[:, 1:-1, 2:] - core * 4.0

    def flux(ahead: Any, behind: Any) -> Any:
        raw = curve[ahead] - curve[behind]
        return xp.where(raw * (core[ahead] - core[behind]) < 0, 0.0, raw)

    inner, later, earlier = slice(1, -1), slice(1, None), slice(None, -1)
    east = flux((..., inner, later), (..., inner, earlier))
    south = flux((..., later, inner), (..., earlier, inner))
    change = east[..., 1:] - east[..., :-1] + south[:, 1:] - south[:, :-1]
    return core[:, 1:-1, 1:-1] + change * 0.025


@workload(
    "indexing", lambda make: [make.fill(4097), *make.each(1, LARGE // 2, high=4095)], AND_OPENCL
)
def table_lookup(knots: Any, places: Any) -> Any:
    below = xp.astype(places, xp.int32)
    past = places - xp.astype(below, xp.float32)
    return (1.0 - past) * knots[below] + past * knots[below + 1]


@workload(
    "indexing", lambda make: [np.zeros(1024), *make.each(1, LARGE // 2, dtype="float64", low=0)]
)
def weighted_bins(totals: Any, samples: Any) -> Any:
    return xp.scatter_add(totals, xp.astype(samples * 1024, xp.int64), samples * samples)


def _network(make: Maker) -> list[Any]:
    batch, hidden = make.grid(2048, 1024)
    shapes = [(batch, 512), (512, hidden), (hidden,), (hidden, 64)]
    return [make.fill(shape, low=-1) for shape in shapes]


@workload("matrix", _network, AND_OPENCL)
def two_layers(batch: Any, first: Any, bias: Any, second: Any) -> Any:
    return xp.tanh(xp.clip(batch @ first + bias, min=0.0) @ second * 0.01)
