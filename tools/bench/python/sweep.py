"""Every function that Ingot shares with NumPy, over types, layouts, axes and sizes.

It lists each function's worst case, by the ratio of NumPy's time to Ingot's.
"""

import argparse
import contextlib
import functools
import inspect
import itertools
import math
import statistics
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy
from timing import mean_time

import ingot
from ingot import _functions

TYPES = ("float64", "float32", "int64", "uint8", "bool", "complex128")
# What follows the first array in a call. Only the forms that both libraries take are timed.
FORMS: dict[str, Callable[[Any, Any], tuple[tuple[Any, ...], dict[str, int]]]] = {
    "x": lambda x, _: ((x,), {}),
    "x, y": lambda x, y: ((x, y), {}),
    "x, 3": lambda x, _: ((x, 3), {}),
    "x, axis=0": lambda x, _: ((x,), {"axis": 0}),
    "x, axis=1": lambda x, _: ((x,), {"axis": 1}),
}
LAYOUTS: dict[str, Callable[[Any, int], Any]] = {
    "line": lambda x, n: x[:n],
    "strided": lambda x, n: x[: 2 * n : 2],
    "square": lambda x, n: x[: math.isqrt(n) ** 2].reshape(math.isqrt(n), -1),
    "transposed": lambda x, n: x[: math.isqrt(n) ** 2].reshape(math.isqrt(n), -1).T,
    "rows of 4": lambda x, n: x[: max(n // 4, 1) * 4].reshape(-1, 4),
}


@functools.cache
def operands(library: Any, dtype: str, layout: str, size: int) -> tuple[Any, ...]:
    values = numpy.random.default_rng(1).uniform(0.05, 0.95, (2, 2 * size + 4))
    scaled = values > 0.5 if dtype == "bool" else values * 100 if "int" in dtype else values
    return tuple(LAYOUTS[layout](library.array(x.astype(dtype)), size) for x in scaled)


def call(library: Any, name: str, form: str, *data: Any) -> Callable[[], Any]:
    function = getattr(library, name)
    positional, keywords = FORMS[form](*operands(library, *data))
    if library is numpy:
        return lambda: function(*positional, **keywords)
    return lambda: ingot.eval(function(*positional, **keywords))


def is_comparable(name: str, form: str, dtype: str, layout: str) -> bool:
    """Whether both give the same array, which is new and grows no faster than its operands."""
    parameters = inspect.signature(getattr(_functions, name)).parameters
    first, second = [*parameters, "", ""][:2]
    if first in ("", "shape", "shapes", "n", "n_rows", "start", "dimensions"):
        return False
    # Here a second argument would be an axis, or the place for the result.
    if form in ("x, y", "x, 3") and second in ("", "axis", "out", "dtype"):
        return False
    with contextlib.suppress(Exception):
        theirs = call(numpy, name, form, dtype, layout, 36)()
        if not isinstance(theirs, numpy.ndarray | numpy.generic) or theirs.size > 4 * 36:
            return False
        if any(numpy.may_share_memory(theirs, x) for x in operands(numpy, dtype, layout, 36)):
            return False
        ours = numpy.asarray(call(ingot, name, form, dtype, layout, 36)())
        return ours.shape == theirs.shape and numpy.allclose(ours, theirs, 1e-2, equal_nan=True)
    return False


def best_time(run: Callable[[], object]) -> float:
    count = max(1, int(2e-4 / mean_time(run)))
    return min(mean_time(run, count) for _ in range(3))


def ratios(name: str, types: list[str], sizes: list[int]) -> Iterator[tuple[float, str]]:
    for form, dtype, layout in itertools.product(FORMS, types, LAYOUTS):
        for size in sizes if is_comparable(name, form, dtype, layout) else ():
            try:
                theirs, ours = (
                    best_time(call(library, name, form, dtype, layout, size))
                    for library in (numpy, ingot)
                )
            except (ValueError, IndexError):
                continue
            case = f"{name}({form}), {dtype}, {layout}, {size}"
            yield theirs / ours, f"{1e6 * theirs:12.1f}{1e6 * ours:12.1f}  {case}"
            # The next size of a product or a convolution could take hours.
            if max(theirs, ours) > 1e-3:
                break


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="functions; by default all")
    parser.add_argument("--types", nargs="+", default=TYPES)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1, 100, 10**4, 10**6, 10**7])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    names = options.names or [name for name in _functions.__all__ if hasattr(numpy, name)]
    print(f"{'ratio':>6}{'NumPy, us':>12}{'Ingot, us':>12}")
    every = []
    for name in names:
        if found := sorted(ratios(name, options.types, options.sizes)):
            print(f"{found[0][0]:6.2f}{found[0][1]}", flush=True)
            every += [ratio for ratio, _ in found]
    slow = sum(ratio < 0.9 for ratio in every)
    print(f"{slow} of {len(every)} cases under 0.9; mean {statistics.geometric_mean(every):.2f}")


if __name__ == "__main__":
    main()
