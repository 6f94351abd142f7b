"""NumPy's functions that write to an array, or add and remove entries, in terms of indexing."""

import operator
from typing import Any

from ingot import _core
from ingot import _functions as ig
from ingot._core import Array
from ingot._fallback import numpys
from ingot._spellings import resize
from ingot._ufuncs import as_mask

__all__ = [
    "copyto",
    "delete",
    "fill_diagonal",
    "insert",
    "place",
    "put",
    "put_along_axis",
    "putmask",
]


def _values_for(x: Array, values: Any) -> Array:
    return ig.asarray(values, x.dtype, x.device)


def _set_where(x: Array, mask: Array, values: Array) -> None:
    """It keeps what another thread writes to the other elements meanwhile."""
    _core.update(x, lambda old: ig.where(mask, values, old))


def copyto(dst: Any, src: Any, casting: str = "same_kind", where: Any = True) -> None:
    """Sets the elements of `dst` at which `where` holds."""
    if not isinstance(dst, Array):
        numpys("copyto")(dst, src, casting, where)
        return
    if type(src) in (int, float, complex) and casting != "unsafe":
        src = ig.zeros((), dst.dtype, dst.device) + src
    values = ig.asarray(src, device=dst.device).astype(dst.dtype, casting=casting)
    if where is True:
        dst[...] = values
    else:
        _set_where(dst, as_mask(where, dst), values)


def put(a: Any, ind: Any = None, v: Any = None, mode: str = "raise", **named: Any) -> None:
    """Sets the elements at row-major positions. The values repeat if they are too few."""
    ind, v = named.pop("indices", ind), named.pop("values", v)
    if not isinstance(a, Array) or named:
        numpys("put")(a, ind, v, mode, **named)
        return
    places = ig.take(ig.arange(a.size, device=a.device), ind, mode=mode).reshape(-1)
    values = _values_for(a, v)
    if values.size and places.size:
        a[ig.unravel_index(places, a.shape)] = resize(values, places.size if a.ndim else ())


def putmask(a: Any, /, mask: Any, values: Any) -> None:
    """Where the mask holds, sets an element to the value at its own position. Those repeat."""
    if not isinstance(a, Array):
        numpys("putmask")(a, mask, values)
    elif (given := _values_for(a, values)).size:
        _set_where(a, ig.reshape(mask, a.shape), resize(given, a.shape))


def place(arr: Any, mask: Any, vals: Any) -> None:
    """Where the mask holds, sets the elements to the values in turn. Those repeat."""
    if not isinstance(arr, Array):
        numpys("place")(arr, mask, vals)
        return
    chosen = ig.asarray(mask, bool, arr.device).reshape(arr.shape)
    count, values = int(ig.sum(chosen)), _values_for(arr, vals)
    if count and not values.size:
        raise ValueError("place: there are no values")
    arr[chosen] = resize(values, count)


def put_along_axis(arr: Any, indices: Any, values: Any, axis: int | None) -> None:
    """Sets the elements that `take_along_axis` reads."""
    if not isinstance(arr, Array):
        numpys("put_along_axis")(arr, indices, values, axis)
        return
    positions = ig.arange(arr.size, device=arr.device).reshape(arr.shape)
    places = ig.take_along_axis(positions, indices, axis)
    put(arr, places, ig.broadcast_to(_values_for(arr, values), places.shape))


def fill_diagonal(a: Any, val: Any, wrap: bool = False) -> None:
    """Sets the main diagonal. The values repeat if they are too few."""
    if not isinstance(a, Array) or a.ndim != 2 or wrap:
        numpys("fill_diagonal")(a, val, wrap)
    elif (values := _values_for(a, val)).size:
        side = min(a.shape)
        ig.einsum("ii->i", a[:side, :side])[...] = resize(values, side)


def _with_axis_first(arr: Any, axis: int | None) -> Array:
    return ig.ravel(arr) if axis is None else ig.moveaxis(arr, axis, 0)


def _checked(name: str, position: int, extent: int, most: int) -> int:
    if not -extent <= position <= most:
        raise IndexError(f"{name}: index {position} is out of range for {extent} entries")
    return position + extent if position < 0 else position


def _is_integer(x: Any) -> bool:
    kind = getattr(getattr(x, "dtype", None), "kind", "")
    return type(x) is int or (kind in ("i", "u") and x.ndim == 0)


def delete(arr: Any, obj: Any, axis: int | None = None) -> Array:
    """A copy without the entries that an integer, a slice, positions or a mask choose."""
    x = _with_axis_first(arr, axis)
    if _is_integer(obj):
        k = _checked("delete", operator.index(obj), len(x), len(x) - 1)
        rest = ig.concat([x[:k], x[k + 1 :]])
    elif isinstance(obj, bool) or getattr(obj, "dtype", None) == bool and obj.shape != (len(x),):  # noqa: E721, RUF021
        raise ValueError(f"delete: a mask must have an element for each of the {len(x)} entries")
    else:
        kept = ig.ones(len(x), bool, x.device)
        kept[list(obj) if isinstance(obj, tuple) else obj] = False
        rest = x[kept]
    return ig.moveaxis(rest, 0, axis or 0).copy()


def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> Array:
    """A copy with the values before a position. For several positions, NumPy computes it."""
    if not _is_integer(obj):
        return numpys("insert")(arr, obj, values, axis)  # type: ignore[no-any-return]
    x = _with_axis_first(arr, axis)
    k = _checked("insert", operator.index(obj), len(x), len(x))
    new = ig.array(values, x.dtype, x.device, ndmin=x.ndim)
    new = ig.broadcast_to(new, (len(new), *x.shape[1:]))
    return ig.moveaxis(ig.concat([x[:k], new, x[k:]]), 0, axis or 0).copy()
