"""Programs as a numerical textbook writes them, with Python loops over rows, elements and slices.

usage: textbook.py [NAME...]

Each runs on NumPy and on Ingot by turns, with only the module changed. The answers are compared.
"""

import math
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy

import ingot

Program = Callable[..., Any]
PROGRAMS: dict[str, tuple[Program, list[Any]]] = {}
_rng = numpy.random.default_rng(7)


def _matrix(rows: int, columns: int) -> Any:
    return _rng.standard_normal((rows, columns))


def _positive_definite(side: int) -> Any:
    a = _matrix(side, side)
    return a @ a.T + side * numpy.eye(side)


def given(*inputs: Any) -> Callable[[Program], Program]:
    def register(program: Program) -> Program:
        PROGRAMS[program.__name__] = program, list(inputs)
        return program

    return register


@given(_matrix(120, 120))
def lu_with_pivoting(np: Any, a: Any) -> Any:
    n = len(a)
    for k in range(n - 1):
        p = k + np.argmax(np.abs(a[k:, k]))
        if p != k:
            a[[k, p]] = a[[p, k]]
        a[k + 1 :, k] /= a[k, k]
        a[k + 1 :, k + 1 :] -= np.outer(a[k + 1 :, k], a[k, k + 1 :])
    return a


@given(_positive_definite(70))
def cholesky_by_elements(np: Any, a: Any) -> Any:
    n = len(a)
    low = np.zeros_like(a)
    for i in range(n):
        for j in range(i):
            low[i, j] = (a[i, j] - np.dot(low[i, :j], low[j, :j])) / low[j, j]
        low[i, i] = np.sqrt(a[i, i] - np.dot(low[i, :i], low[i, :i]))
    return low


@given(_matrix(150, 100))
def householder_qr(np: Any, a: Any) -> Any:
    for k in range(a.shape[1]):
        v = a[k:, k].copy()
        v[0] += np.sign(v[0]) * np.linalg.norm(v)
        v /= np.linalg.norm(v)
        a[k:, k:] -= 2 * np.outer(v, v @ a[k:, k:])
    return np.triu(a)


@given(_matrix(200, 50))
def gram_schmidt(np: Any, a: Any) -> Any:
    n = a.shape[1]
    q, r = np.zeros_like(a), np.zeros((n, n))
    for k in range(n):
        r[k, k] = np.sqrt(np.dot(a[:, k], a[:, k]))
        q[:, k] = a[:, k] / r[k, k]
        for j in range(k + 1, n):
            r[k, j] = np.dot(q[:, k], a[:, j])
            a[:, j] -= q[:, k] * r[k, j]
    return q, r


@given(numpy.triu(_positive_definite(600)), _matrix(1, 600)[0])
def back_substitution(np: Any, u: Any, b: Any) -> Any:
    x = np.zeros(len(b))
    for i in reversed(range(len(b))):
        x[i] = (b[i] - u[i, i + 1 :] @ x[i + 1 :]) / u[i, i]
    return x


@given(*_rng.uniform(-1, 1, (2, 3000)), *_rng.uniform(3, 4, (2, 3000)))
def tridiagonal_sweep(np: Any, lower: Any, upper: Any, middle: Any, d: Any) -> Any:
    n = len(d)
    for i in range(1, n):
        w = lower[i] / middle[i - 1]
        middle[i] -= w * upper[i - 1]
        d[i] -= w * d[i - 1]
    x = np.empty(n)
    x[-1] = d[-1] / middle[-1]
    for i in range(n - 2, -1, -1):
        x[i] = (d[i] - upper[i] * x[i + 1]) / middle[i]
    return x


@given(_positive_definite(100), _matrix(1, 100)[0])
def gauss_seidel(np: Any, a: Any, b: Any) -> Any:
    x = np.zeros_like(b)
    for _ in range(15):
        before = x.copy()
        for i in range(len(b)):
            x[i] = (b[i] - np.dot(a[i, :i], x[:i]) - np.dot(a[i, i + 1 :], before[i + 1 :])) / a[
                i, i
            ]
        if np.allclose(x, before, rtol=1e-13, atol=0):
            break
    return x


@given(_matrix(40, 40))
def seidel_on_a_grid(np: Any, u: Any) -> Any:
    n = u.shape[0]
    for _ in range(4):
        for i in range(1, n - 1):
            u[i, 1:-1] += u[i - 1, :-2] + u[i - 1, 1:-1] + u[i + 1, 2:] + u[i + 1, 1:-1]
            for j in range(1, n - 1):
                u[i, j] += u[i, j - 1]
                u[i, j] /= 6.0
    return np.asarray(u)


@given(_matrix(300, 200))
def covariance_by_columns(np: Any, data: Any) -> Any:
    n, m = data.shape
    data -= np.mean(data, axis=0)
    cov = np.zeros((m, m), dtype=data.dtype)
    for i in range(m):
        cov[i:m, i] = cov[i, i:m] = data[:, i] @ data[:, i:m] / (n - 1.0)
    return cov


@given(*_rng.integers(0, 4, (2, 80)))
def edit_distance(np: Any, s: Any, t: Any) -> Any:
    d = np.zeros((len(s) + 1, len(t) + 1), dtype=int)
    d[:, 0], d[0, :] = np.arange(len(s) + 1), np.arange(len(t) + 1)
    for i in range(1, len(s) + 1):
        for j in range(1, len(t) + 1):
            cost = 0 if s[i - 1] == t[j - 1] else 1
            d[i, j] = min(d[i - 1, j] + 1, d[i, j - 1] + 1, d[i - 1, j - 1] + cost)
    return d


@given(_rng.integers(1, 60, 200), _rng.integers(1, 100, 200))
def knapsack(np: Any, weights: Any, values: Any) -> Any:
    best = np.zeros((len(weights) + 1, 2001), dtype=np.int64)
    for i, (w, v) in enumerate(zip(weights, values, strict=True)):
        best[i + 1, :w] = best[i, :w]
        best[i + 1, w:] = np.maximum(best[i, w:], best[i, :-w] + v)
    return best[-1]


@given(_matrix(12, 12), _matrix(12, 5), _rng.integers(0, 5, 600))
def viterbi(np: Any, moves: Any, emissions: Any, seen: Any) -> Any:
    scores = emissions[:, seen[0]].copy()
    sources = np.zeros((len(seen), len(moves)), dtype=int)
    for t in range(1, len(seen)):
        paths = scores[:, None] + moves
        sources[t] = paths.argmax(axis=0)
        scores = paths.max(axis=0) + emissions[:, seen[t]]
    path = [scores.argmax()]
    for t in range(len(seen) - 1, 0, -1):
        path.append(sources[t, path[-1]])
    return np.array(path[::-1])


@given(
    _rng.integers(0, 256, 3000).astype(numpy.uint8),
    _rng.integers(0, 1 << 32, 256).astype(numpy.uint32),
)
def table_checksum(np: Any, data: Any, table: Any) -> Any:
    crc = np.uint32(0xFFFFFFFF)
    for byte in data:
        crc = table[(crc ^ byte) & 0xFF] ^ (crc >> 8)
    return ~crc


@given(_matrix(50, 50), _matrix(3, 3))
def convolution_by_pixels(np: Any, image: Any, kernel: Any) -> Any:
    out = np.zeros((image.shape[0] - 2, image.shape[1] - 2))
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = np.sum(image[i : i + 3, j : j + 3] * kernel)
    return out


@given(_matrix(1, 3)[0])
def runge_kutta(np: Any, y: Any) -> Any:
    def slope(v: Any) -> Any:
        return np.array([10 * (v[1] - v[0]), v[0] * (28 - v[2]) - v[1], v[0] * v[1] - 8 / 3 * v[2]])

    h, states = 0.005, np.empty((400, 3))
    for step in range(len(states)):
        k1 = slope(y)
        k2 = slope(y + h / 2 * k1)
        k3 = slope(y + h / 2 * k2)
        k4 = slope(y + h * k3)
        states[step] = y = y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return states


def run(module: Any, name: str) -> tuple[list[Any], float]:
    """The answers, as NumPy's arrays, and the seconds that they took."""
    program, inputs = PROGRAMS[name]
    own = [module.array(x) for x in inputs]
    start = time.perf_counter()
    result = program(module, *own)
    answers = [numpy.array(x) for x in (result if isinstance(result, tuple) else [result])]
    return answers, time.perf_counter() - start


def main() -> None:
    ratios = []
    print(f"{'times in ms':24}{'NumPy':>8}{'Ingot':>8}{'first':>8}{'ratio':>8}")
    for name in sys.argv[1:] or PROGRAMS:
        rounds = [(run(numpy, name), run(ingot, name)) for _ in range(12)]
        for wanted, found in zip(rounds[0][0][0], rounds[0][1][0], strict=True):
            numpy.testing.assert_allclose(found, wanted, rtol=1e-7, atol=1e-9, err_msg=name)
        theirs, ours = (1e3 * min(each[k][1] for each in rounds) for k in (0, 1))
        ratios.append(theirs / ours)
        print(f"{name:24}{theirs:8.2f}{ours:8.2f}{1e3 * rounds[0][1][1]:8.2f}{ratios[-1]:8.2f}")
    print(f"geometric mean {math.prod(ratios) ** (1 / len(ratios)):.2f}, worst {min(ratios):.2f}")


if __name__ == "__main__":
    main()
