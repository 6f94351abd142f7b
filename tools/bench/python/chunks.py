"""Programs on a local Dask cluster of processes, with NumPy's arrays as chunks and with Ingot's."""

import importlib
import os
from typing import Any

import numpy as np
from timing import median_time

import ingot


def chain(x: Any) -> Any:
    return np.where(x > 0.5, np.sqrt(x * x + 1) * np.exp(-x), np.tanh(2 * x - 1) + 0.1 * x).sum()


def _diffuse(u: Any) -> Any:
    around = np.roll(u, 1, 0) + np.roll(u, -1, 0) + np.roll(u, 1, 1) + np.roll(u, -1, 1)
    return u + 0.2 * (around - 4 * u)


def stencil(x: Any) -> Any:
    for _ in range(3):
        x = x.map_overlap(_diffuse, depth={0: 1}, boundary="periodic", meta=x)
    return x.max()


def main() -> None:
    arrays = importlib.import_module("dask.array")
    distributed = importlib.import_module("distributed")
    workers = len(os.sched_getaffinity(0))
    with distributed.Client(n_workers=workers, threads_per_worker=1, dashboard_address=None):
        theirs = arrays.random.default_rng(1).random((8000 * workers, 4000), chunks=(4000, -1))
        both = theirs.persist(), theirs.map_blocks(ingot.array).persist()
        distributed.wait(both)
        print(f"{'times in ms':12}{'NumPy':>9}{'Ingot':>9}{'ratio':>7}")
        for program in (chain, stencil):
            results = [program(x) for x in both]
            wanted, answer = (float(result.compute()) for result in results)
            if not np.isclose(answer, wanted):
                raise SystemExit(f"{program.__name__}: the answers differ")
            slow, fast = (median_time(result.compute, 3) for result in results)
            print(f"{program.__name__:12}{1e3 * slow:9.0f}{1e3 * fast:9.0f}{slow / fast:7.2f}")


if __name__ == "__main__":
    main()
