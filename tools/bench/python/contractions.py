"""Products, convolutions and attention, beside NumPy's OpenBLAS, PyTorch, ONNX Runtime and JAX.

Each library has a process of its own, and one that is not installed is left out. A time is the
least of many calls, and a ratio is the fastest peer's time over Ingot's.
"""

import argparse
import concurrent.futures
import dataclasses
import functools
import importlib.util
import math
import multiprocessing
import os
import statistics
from collections.abc import Callable, Iterator
from typing import Any

import networks
import numpy
from dialects import MODULES, Library
from timing import mean_time

FRAMEWORKS = ("torch", "inductor", "onnxruntime", "jax")
# For each case, the first time, the least, and a sample of the answer.
Timings = dict[str, tuple[float, float, Any]]


@dataclasses.dataclass(frozen=True)
class Case:
    name: str
    program: Callable[..., Any]
    shapes: list[tuple[int, ...]]
    peers: tuple[str, ...]
    dtype: str = "float32"
    is_network: bool = False
    weights: str | None = None


def products() -> Iterator[Case]:
    squares = [(n, n, n) for n in (16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 97, 333, 1001)]
    thin = [(16, 4096, 4096), (4096, 16, 4096), (4096, 4096, 16), (32, 32, 200_000)]
    for dtype in ("float32", "float64"):
        for m, n, k in squares + thin:
            name = f"{dtype} {m}x{k} @ {k}x{n}"
            yield Case(name, lambda _, a, b: a @ b, [(m, k), (k, n)], ("numpy",), dtype)
    yield Case("a @ b.T", lambda _, a, b: a @ b.T, [(512, 768), (3072, 768)], ("numpy",))
    yield Case("a.T @ b", lambda _, a, b: a.T @ b, [(1024, 1024)] * 2, ("numpy",))
    yield Case("a @ a.T", lambda _, a: a @ a.T, [(2048, 2048)], ("numpy",))


def rows() -> Iterator[Case]:
    for k, n in [(768, 3072), (4096, 4096)]:
        yield Case(f"x @ {k}x{n}", lambda _, x, w: x @ w, [(1, k), (k, n)], ("numpy",))
        yield Case(f"x @ {n}x{k}.T", lambda _, x, w: x @ w.T, [(1, k), (n, k)], ("numpy",))


def layers() -> Iterator[Case]:
    def layer(lib: Library, x: Any, w: Any, bias: Any) -> Any:
        return lib.relu(x @ w + bias)

    for m in (16, 64, 128):
        yield Case(
            f"relu(x @ w + b), {m} by 768x3072",
            layer,
            [(m, 768), (768, 3072), (3072,)],
            ("numpy", *FRAMEWORKS),
        )
    for n in (64, 128, 256, 512):
        yield Case(f"relu(x @ w + b), {n}", layer, [(n, n), (n, n), (n,)], ("numpy", *FRAMEWORKS))


def _convolution_gradient(stride: int, which: int, lib: Library, x: Any, w: Any, g: Any) -> Any:
    if lib.name == "torch":
        options = {"stride": stride, "padding": w.shape[-1] // 2}
        if which == 0:
            return lib.module.nn.grad.conv2d_input(x.shape, w, g, **options)
        return lib.module.nn.grad.conv2d_weight(x, w.shape, g, **options)
    return lib.module.grad(lambda x, w: (lib.convolve(x, w, stride) * g).sum(), which)(x, w)


def _convolution(stride: int, lib: Library, x: Any, w: Any) -> Any:
    return lib.convolve(x, w, stride)


def convolutions() -> Iterator[Case]:
    """The layers of ResNet-18, on 4 images."""
    shapes = [(3, 64, 224, 7, 2), (64, 64, 56, 3, 1)]
    for c, side in [(64, 56), (128, 28), (256, 14)]:
        shapes += [(c, 2 * c, side, 3, 2), (c, 2 * c, side, 1, 2), (2 * c, 2 * c, side // 2, 3, 1)]
    for inputs, outputs, side, window, stride in shapes:
        name = f"{inputs}>{outputs} at {side}, {window}x{window}/{stride}"
        x, w = (4, inputs, side, side), (outputs, inputs, window, window)
        y = (4, outputs, side // stride, side // stride)
        yield Case(name, functools.partial(_convolution, stride), [x, w], ("torch",))
        for which, label in enumerate(["input", "weights"]):
            gradient = functools.partial(_convolution_gradient, stride, which)
            yield Case(f"{name}, d {label}", gradient, [x, w, y], ("torch",))


def attention() -> Iterator[Case]:
    def masked(lib: Library, q: Any, k: Any, v: Any, mask: Any) -> Any:
        return lib.attend(q, k, v, mask > -1)

    for n in (512, 2048):
        heads: list[tuple[int, ...]] = [(1, 12, n, 64)] * 3
        yield Case(f"12 heads, {n} tokens", Library.attend, heads, ("torch",))
        yield Case(f"12 heads, {n} tokens, masked", masked, [*heads, (1, n)], ("torch",))


def models() -> Iterator[Case]:
    case = functools.partial(Case, peers=FRAMEWORKS, is_network=True)
    yield case("ResNet-18", networks.resnet, [(1, 3, 224, 224), *networks.resnet_shapes()])
    encoder = [(128, 384), *networks.transformer_shapes(384)]
    yield case("BERT of width 384, 128 tokens", networks.transformer, encoder)
    decoder = [(1, 768), *networks.decoder_shapes()]
    yield case("GPT-2, a token", networks.decoder, decoder)
    yield case("GPT-2, a token, bfloat16", networks.decoder, decoder, peers=(), weights="bfloat16")


def training() -> Iterator[Case]:
    def step(lib: Library, images: Any, labels: Any, *weights: Any) -> Any:
        def loss(first: Any, second: Any, last: Any) -> Any:
            x = lib.pool(lib.xp.maximum(lib.convolve(images, first, 1), 0))
            x = lib.pool(lib.xp.maximum(lib.convolve(x, second, 1), 0))
            return ((x.reshape(len(x), -1) @ last - labels) ** 2).mean()

        slopes = lib.module.grad(loss, (0, 1, 2))(*weights)
        return tuple(w - 1e-6 * slope for w, slope in zip(weights, slopes, strict=True))

    shapes = [(64, 3, 32, 32), (64, 10), (32, 3, 3, 3), (64, 32, 3, 3), (4096, 10)]
    yield Case("two convolutions and a dense layer", step, shapes, ("jax",))


def tiny() -> Iterator[Case]:
    def definite(lib: Library, a: Any) -> Any:
        return lib.xp.linalg.cholesky(a + 10 * lib.xp.eye(a.shape[-1]))

    for n in (3, 8):
        a, peers = (50_000, n, n), ("numpy",)
        yield Case(f"matmul {n}", lambda _, a, b: a @ b, [a, a], peers, "float64")
        yield Case(f"det {n}", lambda lib, a: lib.xp.linalg.det(a), [a], peers, "float64")
        yield Case(f"inv {n}", lambda lib, a: lib.xp.linalg.inv(a), [a], peers, "float64")
        solve: networks.Shapes = [a, (50_000, n, 1)]
        yield Case(f"solve {n}", lambda lib, *x: lib.xp.linalg.solve(*x), solve, peers, "float64")
        yield Case(f"cholesky {n}", definite, [a], peers, "float64")


GROUPS = {
    f.__name__: f for f in (products, rows, layers, convolutions, attention, models, training, tiny)
}


def measure(name: str, group: str, only: str, seconds: float) -> Timings:
    library, found = Library(name), {}
    for case in GROUPS[group]():
        if only not in case.name or name not in ("ingot", *case.peers):
            continue
        random: Any = numpy.random.default_rng(0)
        arrays = [random.standard_normal(shape, dtype=case.dtype) for shape in case.shapes]
        if case.is_network:
            arrays[1:] = [x / math.sqrt(networks.fan_in(x.shape)) for x in arrays[1:]]
        run = library.prepare(case.program, arrays, case.weights)
        first = mean_time(run)
        answer = run()
        sample = (
            numpy.array(answer[0] if isinstance(answer, tuple) else answer).ravel()[::97].copy()
        )
        del answer
        if name == "ingot":
            library.module.set_compile_mode("wait")
            run()
            library.module.set_compile_mode("auto")
        count = max(1, int(1e-3 / mean_time(run)))
        times = [mean_time(run, count)]
        while sum(times) * count < seconds:
            times.append(mean_time(run, count))
        found[case.name] = first, min(times), sample
    return found


def report(group: str, ours: Timings, peers: dict[str, Timings]) -> None:
    print(f"{group + ', in ms':44}" + "".join(f"{x:>12}" for x in ["first", "ingot", *peers]))
    ratios = []
    for case, (first, best, sample) in ours.items():
        theirs = [each[case] for each in peers.values() if case in each]
        for _, _, wanted in theirs:
            error = abs(sample - wanted).max() / abs(wanted).max()
            if not error < 1e-3:
                raise SystemExit(f"{case}: the answers differ by {error}")
        times = [each[1] for each in theirs]
        ratios += [min(times) / best] if times else []
        cells = "".join(f"{1e3 * x:12.4g}" for x in (first, best, *times))
        print(f"{case:44}{cells}" + (f"{ratios[-1]:8.2f}" if times else ""))
    if ratios:
        print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=list(GROUPS), help=", ".join(GROUPS))
    parser.add_argument("--only", default="", help="a part of the names of the cases to run")
    parser.add_argument("--peers", nargs="*", default=list(MODULES)[1:], choices=list(MODULES)[1:])
    parser.add_argument("--seconds", type=float, default=0.2, help="to spend on each case")
    options = parser.parse_args()
    os.environ["INGOT_CACHE_DIR"] = "off"
    for group in options.groups:
        wanted = {peer for case in GROUPS[group]() for peer in case.peers}
        results = {}
        for name in ("ingot", *filter(wanted.__contains__, options.peers)):
            if not all(map(importlib.util.find_spec, {name, MODULES[name]} - {"inductor"})):
                continue
            context = multiprocessing.get_context("spawn")
            with concurrent.futures.ProcessPoolExecutor(1, context) as pool:
                job = pool.submit(measure, name, group, options.only, options.seconds)
                results[name] = job.result()
        report(group, results.pop("ingot"), results)


if __name__ == "__main__":
    main()
