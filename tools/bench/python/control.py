"""Programs with loops and batches inside a graph, each written once for JAX and for Ingot.

Each runs compiled, in a process of its own with no disk cache. A ratio is JAX's time over Ingot's.
"""

import concurrent.futures
import importlib
import multiprocessing
import os
import statistics
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy
from timing import mean_time

Program = tuple[Callable[..., Any], list[Any]]


def recurrent_gradient(lib: Any, random: Any) -> Program:
    """1,000 steps of a network with 64 hidden units, on 8 sequences."""

    def loss(weights: Any, xs: Any) -> Any:
        into, within, out = weights

        def step(h: Any, x: Any) -> Any:
            h = lib.np.tanh(x @ into + h @ within)
            return h, h @ out

        _, ys = lib.scan(step, lib.np.zeros((8, 64), xs.dtype), xs)
        return ((ys - xs[..., :4]) ** 2).mean()

    weights = [random.standard_normal(shape, "f") / 8 for shape in [(16, 64), (64, 64), (64, 4)]]
    return lambda *x: lib.grad(loss)(x[:3], x[3])[1], [
        *weights,
        random.standard_normal((1000, 8, 16), "f"),
    ]


def conjugate_gradients(lib: Any, random: Any) -> Program:
    """Poisson's equation on a grid of 128 by 128."""

    def laplacian(u: Any) -> Any:
        p = lib.np.pad(u, 1)
        return 4 * u - p[:-2, 1:-1] - p[2:, 1:-1] - p[1:-1, :-2] - p[1:-1, 2:]

    def step(state: Any) -> Any:
        x, r, p, size = state
        moved = laplacian(p)
        along = size / (p * moved).sum()
        r = r - along * moved
        new_size = (r * r).sum()
        return x + along * p, r, r + new_size / size * p, new_size

    def solve(b: Any) -> Any:
        return lib.while_loop(lambda s: s[3] > 1e-12, step, (0 * b, b, b, (b * b).sum()))[0]

    return solve, [random.standard_normal((128, 128))]


def adaptive_odes(lib: Any, random: Any) -> Program:
    """10,000 van der Pol oscillators, by the method of Bogacki and Shampine."""

    def solve(start: Any, damping: Any) -> Any:
        def slope(y: Any) -> Any:
            return lib.np.stack([y[1], damping * (1 - y[0] ** 2) * y[1] - y[0]])

        def step(state: Any) -> Any:
            t, y, h = state
            h = lib.np.minimum(h, 5 - t)
            k1 = slope(y)
            k2 = slope(y + h / 2 * k1)
            k3 = slope(y + 3 * h / 4 * k2)
            new = y + h * (2 * k1 + 3 * k2 + 4 * k3) / 9
            error = abs(h * (-5 * k1 / 72 + k2 / 12 + k3 / 9 - slope(new) / 8)).max() / 1e-5
            growth = lib.np.clip(0.9 * error ** (-1 / 3), 0.2, 5)
            return lib.np.where(error <= 1, t + h, t), lib.np.where(error <= 1, new, y), h * growth

        return lib.while_loop(lambda s: s[0] < 5, step, (0.0, start, 0.01))[1]

    return lib.vmap(solve), [random.uniform(-2, 2, (10_000, 2)), random.uniform(0.1, 3, 10_000)]


def tridiagonal_solves(lib: Any, random: Any) -> Program:
    """4,000 systems of 200 unknowns, by Thomas's algorithm."""

    def solve(*system: Any) -> Any:
        def forward(before: Any, row: Any) -> Any:
            below, middle, above, right = row
            pivot = middle - below * before[0]
            now = above / pivot, (right - below * before[1]) / pivot
            return now, now

        def backward(later: Any, row: Any) -> Any:
            x = row[1] - row[0] * later
            return x, x

        return lib.scan(backward, 0.0, lib.scan(forward, (0.0, 0.0), system)[1], reverse=True)[1]

    return lib.vmap(solve), [random.uniform(k, k + 1, (4000, 200)) for k in (0, 3, 0, 0)]


def kalman_filter(lib: Any, random: Any) -> Program:
    """10,000 positions of a point that moves in a plane."""

    def track(seen: Any, move: Any, look: Any) -> Any:
        def step(state: Any, z: Any) -> Any:
            x, spread = move @ state[0], move @ state[1] @ move.T + 0.01 * lib.np.eye(4)
            gain = lib.np.linalg.solve(look @ spread @ look.T + lib.np.eye(2), look @ spread).T
            x = x + gain @ (z - look @ x)
            return (x, spread - gain @ look @ spread), x

        return lib.scan(step, (lib.np.zeros(4), lib.np.eye(4)), seen)[1]

    seen = random.standard_normal((10_000, 2)).cumsum(0)
    return track, [seen, numpy.eye(4) + 0.1 * numpy.eye(4, k=2), numpy.eye(2, 4)]


def per_example_gradients(lib: Any, random: Any) -> Program:
    """The clipped mean of 256 gradients of a network with two layers."""

    def loss(weights: Any, x: Any, y: Any) -> Any:
        return ((lib.np.tanh(x @ weights[0]) @ weights[1] - y) ** 2).sum()

    def clipped(first: Any, second: Any, xs: Any, ys: Any) -> Any:
        each = lib.vmap(lib.grad(loss), (None, 0, 0))((first, second), xs, ys)
        sizes = lib.np.sqrt(sum((g * g).sum((1, 2), keepdims=True) for g in each))
        return (each[0] / lib.np.maximum(sizes, 1)).mean(0)

    shapes = [(256, 128), (128, 10), (256, 256), (256, 10)]
    return clipped, [random.standard_normal(shape, "f") / 8 for shape in shapes]


PROGRAMS = [
    recurrent_gradient,
    conjugate_gradients,
    adaptive_odes,
    tridiagonal_solves,
    kalman_filter,
    per_example_gradients,
]


def measure(name: str, make: Callable[[Any, Any], Program]) -> tuple[float, float, Any]:
    """The first time, the least, and the answer."""
    module = importlib.import_module(name)
    if name == "jax":
        module.config.update("jax_enable_x64", True)
        np, loops = importlib.import_module("jax.numpy"), module.lax
        prepare, finish = module.jit, module.block_until_ready
    else:
        np, loops, prepare, finish = module, module, module.compile, module.eval
    lib = types.SimpleNamespace(
        np=np, scan=loops.scan, while_loop=loops.while_loop, grad=module.grad, vmap=module.vmap
    )
    f, arrays = make(lib, numpy.random.default_rng(0))
    compiled, given = prepare(f), [finish(np.array(x)) for x in arrays]
    times = [mean_time(lambda: finish(compiled(*given)))]
    while len(times) < 5 or sum(times[1:]) < 1:
        times.append(mean_time(lambda: finish(compiled(*given))))
    return times[0], min(times), numpy.array(compiled(*given))


def main() -> None:
    os.environ["INGOT_CACHE_DIR"] = "off"
    print(f"{'times in ms':24}{'JAX':>9}{'Ingot':>9}{'ratio':>7}{'first, JAX':>13}{'Ingot':>9}")
    ratios = []
    for make in PROGRAMS:
        if sys.argv[1:] and make.__name__ not in sys.argv[1:]:
            continue
        found = []
        for name in ("jax", "ingot"):
            with concurrent.futures.ProcessPoolExecutor(
                1, multiprocessing.get_context("spawn")
            ) as pool:
                found.append(pool.submit(measure, name, make).result())
        (their_first, theirs, wanted), (first, ours, answer) = found
        if not abs(answer - wanted).max() < 1e-3 * abs(wanted).max():
            raise SystemExit(f"{make.__name__}: the answers differ")
        ratios.append(theirs / ours)
        print(
            f"{make.__name__:24}{1e3 * theirs:9.2f}{1e3 * ours:9.2f}{ratios[-1]:7.2f}"
            f"{1e3 * their_first:13.1f}{1e3 * first:9.1f}"
        )
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}")


if __name__ == "__main__":
    main()
