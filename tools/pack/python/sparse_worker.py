"""Times sparse matrices by a vector on one device, and prints a table."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse

import ingot


def _matrices(entries: int) -> Iterator[tuple[str, Any]]:
    random = np.random.default_rng(0)
    lengths = {f"rows of {n}": np.full(entries // n + 2, n) for n in (4, 16, 64, 512)}
    lengths["rows by a power law"] = np.minimum(random.zipf(1.9, entries // 16 + 2), entries // 64)
    for name, each in lengths.items():
        offsets = np.concatenate([[0], np.cumsum(each)]).astype(np.int32)
        columns = random.integers(0, each.size, offsets[-1], np.int32)
        values = random.random(offsets[-1], np.float32)
        matrix = scipy.sparse.csr_array((values, columns, offsets), (each.size, each.size))
        matrix.sum_duplicates()
        yield name, matrix


def _microseconds(call: Callable[[], object]) -> str:
    times = []
    for _ in range(20):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return f"{statistics.median(times) * 1e6:.1f}"


def _on_ingot(matrix: Any, x: Any) -> str:
    parts = tuple(map(ingot.asarray, (matrix.data, matrix.indices, matrix.indptr)))
    a = ingot.sparse.csr_array(parts, matrix.shape)
    vector = ingot.asarray(x)
    np.testing.assert_allclose(np.asarray(a @ vector), matrix @ x.astype(float), rtol=1e-4)

    def call() -> None:
        ingot.eval(a @ vector)
        ingot.synchronize()

    return _microseconds(call)


def _on_cupy(matrix: Any, x: Any) -> str:
    try:
        import cupy
        from cupyx.scipy.sparse import csr_matrix
    except ImportError:
        return ""
    a, vector = csr_matrix(matrix), cupy.asarray(x)
    return _microseconds(lambda: (a @ vector, cupy.cuda.Device().synchronize()))


def main(device: str, scale: str) -> None:
    ingot.set_default_device(device)
    ingot.set_compile_mode("wait")
    print("| matrix | Ingot | CuPy |\n| --- | --- | --- |")
    for name, matrix in _matrices(max(round(float(scale) * (1 << 24)), 1 << 12)):
        x = np.random.default_rng(1).random(matrix.shape[1], np.float32)
        theirs = _on_cupy(matrix, x) if device.startswith("cuda") else ""
        print(f"| {name} | {_on_ingot(matrix, x)} | {theirs} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
