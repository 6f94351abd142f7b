"""NumPy's objects that make arrays and indices from what stands between square brackets."""

import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any

from ingot import _functions as ig
from ingot._core import Array
from ingot._dtypes import result_type
from ingot._fallback import compute, numpys

__all__ = ["c_", "index_exp", "ix_", "mgrid", "ndenumerate", "ndindex", "ogrid", "r_", "s_"]


class _Brackets:
    """Calls a function with what it is indexed by."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function
        self.__doc__ = function.__doc__

    def __getitem__(self, key: Any) -> Any:
        return self._function(key)


def _entries(key: Any) -> tuple[Any, ...]:
    """The entries, as a tuple."""
    return key if isinstance(key, tuple) else (key,)


def _spanned(entry: slice) -> Array:
    start, step = entry.start or 0, 1 if entry.step is None else entry.step
    if ig.asarray(step, device="cpu").dtype.kind == "c":
        return ig.linspace(start, entry.stop, int(abs(step)))
    return ig.arange(start, entry.stop, step)


def _ranges(key: tuple[slice, ...]) -> list[Array]:
    ranges = [_spanned(entry) for entry in key]
    return [each.astype(result_type(*ranges)) for each in ranges]


def _dense_grid(key: Any) -> Array:
    """The coordinates of a grid. An imaginary step is a count of points, with both ends."""
    if not isinstance(key, tuple):
        return _spanned(key)
    return ig.stack(ig.meshgrid(*_ranges(key), indexing="ij"))


def _open_grid(key: Any) -> Any:
    """The coordinates of a grid, as an array for each axis. They broadcast to it."""
    return _crossed(_ranges(key)) if isinstance(key, tuple) else _spanned(key)


def _crossed(rows: list[Array]) -> tuple[Array, ...]:
    ones = (1,) * len(rows)
    return tuple(x.reshape(*ones[:k], x.size, *ones[k + 1 :]) for k, x in enumerate(rows))


def _joined(name: str, key: Any, join: Callable[[list[Array]], Array]) -> Any:
    if isinstance(_entries(key)[0], str):
        return compute(name, numpys(name).__getitem__, (key,), {})
    parts = [_spanned(x) if isinstance(x, slice) else x for x in _entries(key)]
    parts = [x if type(x) in (bool, int, float, complex) else ig.asarray(x) for x in parts]
    common = result_type(*parts)
    device = next((x.device for x in parts if isinstance(x, Array)), None)
    return join([ig.array(x, common, device, ndmin=1) for x in parts])


def _rows(key: Any) -> Any:
    """Joins arrays, numbers and ranges along their first axis."""
    return _joined("r_", key, ig.concat)


def _columns(key: Any) -> Any:
    """Joins arrays, numbers and ranges along their last axis. A vector is a column."""
    return _joined(
        "c_", key, lambda parts: ig.concat([x[:, None] if x.ndim == 1 else x for x in parts], -1)
    )


mgrid = _Brackets(_dense_grid)
ogrid = _Brackets(_open_grid)
r_ = _Brackets(_rows)
c_ = _Brackets(_columns)
s_ = _Brackets(lambda key: key)
index_exp = _Brackets(_entries)


def ix_(*args: Any) -> tuple[Array, ...]:
    """The index that chooses every combination of these lists of positions or masks."""
    rows = [ig.asarray(x, None if hasattr(x, "dtype") or len(x) else int) for x in args]
    if any(x.ndim != 1 for x in rows):
        raise ValueError("ix_: each index must have one axis")
    return _crossed([ig.flatnonzero(x) if x.dtype.kind == "b" else x for x in rows])


def ndindex(*shape: Any) -> Iterator[tuple[int, ...]]:
    """Every position of a shape, in row-major order."""
    extents = shape[0] if len(shape) == 1 and isinstance(shape[0], tuple) else shape
    if any(operator.index(extent) < 0 for extent in extents):
        raise ValueError(f"ndindex: shape {extents} has a negative extent")
    return itertools.product(*map(range, extents))


def ndenumerate(arr: Any) -> Iterator[tuple[tuple[int, ...], Array]]:
    """Every position of an array, with its element."""
    x = ig.asarray(arr)
    return ((position, x[position]) for position in ndindex(x.shape))
