"""The least time that a workload could take on this machine."""

import dataclasses
import functools
from typing import Any

import numpy as np
from contenders import CONTENDERS, in_namespace, numpy_namespace
from timing import median_time
from workload import Function

# No implementation to 2 ulp takes fewer multiplications and additions than this.
_SERIES = dict.fromkeys(("exp", "log", "log1p", "sin", "cos", "tanh", "erf", "arctan2"), 16)


@dataclasses.dataclass(frozen=True)
class Machine:
    bytes_read_per_second: float
    # Read and written, by a copy.
    bytes_moved_per_second: float
    # Of float32. An operation on wider numbers counts for more.
    operations_per_second: float


@functools.cache
def machine() -> Machine:
    """By a sum and a copy of 256 MB, and by NumPy's matrix product."""
    import ingot

    large = np.ones(1 << 26, np.float32)
    copy = median_time(CONTENDERS["ingot"](lambda x: -x, [large]))
    own = ingot.asarray(large)
    read = median_time(lambda: ingot.eval(ingot.sum(own)))
    square = np.ones((2048, 2048), np.float32)
    return Machine(
        large.nbytes / read,
        2 * large.nbytes / copy,
        2 * len(square) ** 3 / median_time(lambda: square @ square),
    )


def _operations(function: Function, inputs: list[Any]) -> tuple[float, Any]:
    """Those of the function's NumPy ufuncs, in units of 4 bytes; and its result."""
    total = 0.0

    class Counted(np.ndarray[Any, Any]):
        def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
            nonlocal total
            plain = [x.view(np.ndarray) if isinstance(x, Counted) else x for x in operands]
            if "out" in options:
                options["out"] = tuple(np.asarray(x) for x in options["out"])
            result = getattr(ufunc, method)(*plain, **options)
            sizes = [x.nbytes for x in (*plain, result) if isinstance(x, np.ndarray)]
            if ufunc is np.matmul:
                total += result.nbytes / 2 * plain[0].shape[-1]
            else:
                total += max(sizes, default=0) / 4 * _SERIES.get(ufunc.__name__, 1)
            return result.view(Counted) if isinstance(result, np.ndarray) else result

    namespace = numpy_namespace()
    namespace.where = lambda *operands: np.asarray(np.where(*operands)).view(Counted)
    result = in_namespace(namespace, function)(*(x.copy().view(Counted) for x in inputs))
    return total, result


def floor_of(function: Function, inputs: list[Any]) -> float:
    """The longer of moving its inputs and results once, and of doing its arithmetic once."""
    operations, result = _operations(function, inputs)
    read = sum(x.nbytes for x in inputs)
    moved = read + sum(x.nbytes for x in (result if isinstance(result, tuple) else [result]))
    rates = machine()
    traffic = max(read / rates.bytes_read_per_second, moved / rates.bytes_moved_per_second)
    # What fits the cache need not cross the memory bus.
    return max(traffic if moved > 1 << 25 else 0, operations / rates.operations_per_second)
