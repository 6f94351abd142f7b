"""Sparse, grouped, image and signal work, beside SciPy, NumPy, pandas and OpenCV.

Each time is the least of many calls. A ratio is the peer's time over Ingot's. OpenCV gets as many
threads as Ingot has, and the others use one.
"""

# Each case is timed before its loop goes on. The peers' stubs are stricter than the peers are.
# ruff: noqa: B023
# mypy: disable-error-code="import-untyped,call-overload,arg-type"

import sys
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np
import pandas as pd
import scipy.ndimage as nd
from scipy import signal, sparse
from timing import mean_time

import ingot as ig

Call = Callable[[], Any]
Case = tuple[str, Call, dict[str, Call]]
random = np.random.default_rng(0)


def products() -> Iterator[Case]:
    n = 1_000_000
    lengths = {
        "banded": np.full(n, 5),
        "skewed": np.sort(np.minimum(random.zipf(1.8, n // 4), 100_000)),
        "long": np.full(20_000, 300),
    }
    for name, each in lengths.items():
        rows = np.repeat(np.arange(each.size, dtype=np.int32), each)
        near = (rows + np.int32(np.arange(rows.size) % 5 * 500)) % each.size
        columns = near if name == "banded" else random.integers(0, each.size, rows.size, np.int32)
        theirs = sparse.csr_array((random.random(rows.size), (rows, columns)), (each.size,) * 2)
        ours = ig.sparse.csr_array(theirs)
        for shape in [(each.size,)] + [(each.size, 32)] * (name == "long"):
            x = random.random(shape)
            own = ig.asarray(x)
            yield f"sparse_{name}_{x.ndim}d", lambda: ours @ own, {"SciPy": lambda: theirs @ x}


def groups() -> Iterator[Case]:
    values = random.random(5_000_000)
    own = ig.asarray(values)
    keys = random.integers(0, 1000, values.size)
    own_keys, series = ig.asarray(keys), pd.Series(values)
    peers: dict[str, Call] = {
        "NumPy": lambda: np.bincount(keys, values),
        "pandas": lambda: series.groupby(keys).sum(),
    }
    yield "group_sums", lambda: ig.group_by(own_keys, own).values, peers
    for count in (1000, 500_000):
        keys = np.sort(random.integers(0, count, values.size))
        own_keys = ig.asarray(keys)
        peers["NumPy"] = lambda: np.add.reduceat(values, np.flatnonzero(np.diff(keys, prepend=-1)))
        yield f"run_sums_{count}", lambda: ig.reduce_by_key(own_keys, own).values, peers
    peers = {"pandas": lambda: series.groupby(keys).cumsum()}
    yield "running_sums", lambda: ig.scan_by_key(own_keys, own), peers
    rows = np.float32(values).reshape(-1, 8)
    own_rows = ig.asarray(rows)
    yield "sort_rows_of_8", lambda: ig.sort(own_rows), {"NumPy": lambda: np.sort(rows)}
    for size in (30, 3000):
        peers = {"pandas": lambda: series.rolling(size).max()}
        yield f"moving_max_{size}", lambda: ig.moving_max(own, size), peers


def image(*shape: int) -> Any:
    smooth = cv2.GaussianBlur(random.random(shape, np.float32), (0, 0), 3)
    return np.uint8(255 * (smooth - smooth.min()) / np.ptp(smooth))


def filters(kind: type) -> Iterator[Case]:
    x = image(1080, 1920).astype(kind)
    own, im = ig.asarray(x), ig.ndimage
    disc = np.uint8(np.hypot(*np.mgrid[-5:6, -5:6]) <= 5)
    turn = np.array([[0.9, 0.3, -50], [-0.3, 0.9, 200]])
    tilt = np.array([[0.9, 0.1, 2], [-0.1, 1.1, 3], [1e-5, 2e-5, 1]])
    depth = cv2.CV_16S if kind == np.uint8 else cv2.CV_32F
    # Ingot's and SciPy's function, its arguments, and OpenCV's call.
    table: list[tuple[str, tuple[Any, ...], Call]] = [
        ("gaussian_filter", (1,), lambda: cv2.GaussianBlur(x, (9, 9), 1)),
        ("gaussian_filter", (4,), lambda: cv2.GaussianBlur(x, (33, 33), 4)),
        ("uniform_filter", (5,), lambda: cv2.blur(x, (5, 5))),
        ("uniform_filter", (31,), lambda: cv2.blur(x, (31, 31))),
        ("median_filter", (3,), lambda: cv2.medianBlur(x, 3)),
        ("median_filter", (5,), lambda: cv2.medianBlur(x, 5)),
        ("maximum_filter", (3,), lambda: cv2.dilate(x, np.ones((3, 3)))),
        ("maximum_filter", (31,), lambda: cv2.dilate(x, np.ones((31, 31)))),
        ("grey_erosion", (None, disc), lambda: cv2.erode(x, disc)),
        ("sobel", (1,), lambda: cv2.Sobel(x, depth, 1, 0)),
        ("bilateral_filter", (5, 30, 2), lambda: cv2.bilateralFilter(x, 5, 30, 2)),
        ("warp_perspective", (tilt,), lambda: cv2.warpPerspective(x, tilt, x.shape[::-1])),
        ("resize", ((400, 700),), lambda: cv2.resize(x, (700, 400), interpolation=cv2.INTER_AREA)),
        ("resize", ((1500, 2500),), lambda: cv2.resize(x, (2500, 1500))),
        ("corner_harris", (3,), lambda: cv2.cornerHarris(x, 3, 3, 0.04)),
        ("match_template", (x[:32, :32],), lambda: cv2.matchTemplate(x, x[:32, :32], 5)),
    ]
    for name, args, theirs in table:
        peers = {"OpenCV": theirs}
        if hasattr(nd, name):
            peers["SciPy"] = lambda: getattr(nd, name)(x, *args)
        size = f"_{np.ravel(args[0])[0]}" if isinstance(args[0], int | tuple) else ""
        yield f"{name}{size}_{x.dtype}", lambda: getattr(im, name)(own, *args), peers
    peers = {
        "OpenCV": lambda: cv2.warpAffine(x, turn, x.shape[::-1]),
        "SciPy": lambda: nd.affine_transform(x, turn, order=1),
    }
    yield f"affine_{x.dtype}", lambda: im.affine_transform(own, turn, order=1), peers


def features() -> Iterator[Case]:
    colour, x, im = image(1080, 1920, 3), image(1080, 1920), ig.ndimage
    mask = np.uint8(x > 128)
    own_colour, own, own_mask = map(ig.asarray, (colour, x, mask))
    table: list[tuple[str, Call, Call]] = [
        ("gray", lambda: im.rgb_to_gray(own_colour), lambda: cv2.cvtColor(colour, 7)),
        (
            "gaussian_colour",
            lambda: im.gaussian_filter(own_colour, (1, 1, 0)),
            lambda: cv2.GaussianBlur(colour, (9, 9), 1),
        ),
        ("equalize", lambda: im.equalize_hist(own), lambda: cv2.equalizeHist(x)),
        ("integral", lambda: im.integral_image(own, ig.int32), lambda: cv2.integral(x)),
        ("canny", lambda: im.canny(own, 40, 100), lambda: cv2.Canny(x, 40, 100)),
    ]
    yield from ((name, ours, {"OpenCV": theirs}) for name, ours, theirs in table)
    peers: dict[str, Call] = {
        "OpenCV": lambda: cv2.connectedComponents(mask, connectivity=4),
        "SciPy": lambda: nd.label(mask),
    }
    yield "label", lambda: im.label(own_mask).labels, peers

    def our_edges() -> Any:
        smooth = im.gaussian_filter(im.rgb_to_gray(own_colour).astype(ig.float32), 1)
        length = ig.sqrt(im.sobel(smooth, 0) ** 2 + im.sobel(smooth, 1) ** 2)
        return im.maximum_filter(length > 30, 3)

    def their_edges() -> Any:
        smooth = cv2.GaussianBlur(np.float32(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)), (9, 9), 1)
        length = cv2.magnitude(cv2.Sobel(smooth, -1, 0, 1), cv2.Sobel(smooth, -1, 1, 0))
        return cv2.dilate((length > 30).view(np.uint8), np.ones((3, 3)))

    yield "pipeline", our_edges, {"OpenCV": their_edges}


def signals() -> Iterator[Case]:
    x, taps = random.random(2_000_000), random.random(2000)
    own, sos = ig.asarray(x), signal.butter(6, 0.2, output="sos")
    b, a = signal.butter(4, 0.2)
    yield "iir", lambda: ig.lfilter(b, a, own), {"SciPy": lambda: signal.lfilter(b, a, x)}
    yield "sections", lambda: ig.sosfilt(sos, own), {"SciPy": lambda: signal.sosfilt(sos, x)}
    for size in (63, 255, 256, 2000):
        peers: dict[str, Call] = {"SciPy": lambda: signal.oaconvolve(x, taps[:size])}
        yield f"fir_{size}", lambda: ig.convolve(own, taps[:size]), peers
    yield "stft", lambda: ig.stft(own), {"SciPy": lambda: signal.stft(x)}
    for name, args in [("poisson", (30,)), ("gamma", (2.5, 1))]:
        peers = {"NumPy": lambda: getattr(random, name)(*args, x.size)}
        yield name, lambda: getattr(ig.random, name)(*args, x.size), peers


def least_time(call: Call, seconds: float) -> float:
    times = [mean_time(call)]
    while sum(times[1:]) < seconds and times[0] < 4 * seconds:
        times.append(mean_time(call))
    return min(times)


def main() -> None:
    cv2.setNumThreads(ig.threads())
    for cases in (
        products(),
        groups(),
        filters(np.uint8),
        filters(np.float32),
        features(),
        signals(),
    ):
        for name, call, peers in cases:
            if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
                continue
            first = mean_time(lambda: ig.eval(call()))
            ours = min(least_time(lambda: ig.eval(call()), 0.15) for _ in range(2))
            ratios = (f"{peer} {least_time(f, 0.05) / ours:.2f}" for peer, f in peers.items())
            print(f"{name:28}{1e3 * ours:8.2f} ms, first {1e3 * first:6.1f}   {'   '.join(ratios)}")


if __name__ == "__main__":
    main()
