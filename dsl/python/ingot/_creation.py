"""What Python adds to making arrays: other libraries' arrays, and NumPy's rules for copies."""

import operator
from collections.abc import Sequence
from typing import Any

from ingot import _core
from ingot._core import Array, Device, DType, Outcome
from ingot._layouts import in_order, lies_in
from ingot._registry import overrides, registered
from ingot._typing import Operand, Where


def borrow(obj: object, /) -> Array:
    """A view of another library's memory, which an expression reads when it is evaluated."""
    return _core.borrow(obj, False)


_asarray = registered("asarray", Outcome.created)


def _converted(obj: object, dtype: DType | None, device: Where, copy: bool | None) -> Array:
    if type(obj) is not Array and hasattr(obj, "__as_ingot__"):
        obj = obj.__as_ingot__()
    if copy is False:
        obj = _core.borrow(obj, True)
    if isinstance(obj, Array):
        if dtype in (None, obj.dtype) and (device is None or Device(str(device)) == obj.device):
            if not _core.is_scalar(obj):
                return obj.__copy__() if copy else obj
        elif copy is False:
            raise ValueError("asarray: another type or device needs a copy")
    return _asarray(obj, dtype) if device is None else _asarray(obj, dtype, device=device)


def _arranged(
    x: Array, order: str | None = None, ndmin: int = 0, subok: bool = False, like: object = None
) -> Array:
    """By NumPy's other parameters."""
    x = x if lies_in(x, order) else in_order(x.__copy__(), order)
    return x if x.ndim >= ndmin else x[(None,) * (ndmin - x.ndim)]


@overrides("asarray")
def asarray(
    obj: object,
    dtype: Any = None,
    device: Where = None,
    *,
    copy: bool | None = None,
    **layout: Any,
) -> Array:
    """Another library's array is copied, but `copy=False` shares it.

    An Ingot array that needs no change is returned itself, unless `copy=True`. It also takes
    NumPy's `order` and `ndmin`.
    """
    x = _converted(obj, dtype, device, copy)
    return _arranged(x, **layout) if layout else x


@overrides("array")
def array(
    obj: object,
    dtype: Any = None,
    device: Where = None,
    *,
    copy: bool | None = True,
    **layout: Any,
) -> Array:
    """As in NumPy, it copies even an Ingot array."""
    if copy and dtype is device is None and not layout and (x := _core.small_copy(obj)) is not None:
        return x
    x = _converted(obj, dtype, device, copy)
    return _arranged(x, **layout) if layout else x


def together(values: Sequence[object]) -> list[Array]:
    """Each as an array. Those that are not yet Ingot's go to the device of the first that is."""
    arrays = [x for x in values if isinstance(x, Array)]
    if len(arrays) == len(values):
        return arrays
    device = arrays[0].device if arrays else None
    return [x if isinstance(x, Array) else asarray(x, device=device) for x in values]


def from_dlpack(x: object, /, *, device: Where = None, copy: bool | None = None) -> Array:
    """From another library's array, on its own device. It copies, but `copy=False` shares."""
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack: a {type(x).__name__!r} has no __dlpack__")
    return asarray(x, device=device, copy=copy is not False)


@overrides("full_like")
def full_like(
    x: Array, fill_value: Operand, dtype: DType | None = None, *, device: Where = None
) -> Array:
    x = asarray(x, device=None if isinstance(x, Array) else device)
    result = registered("full")(x.shape, fill_value, dtype or x.dtype, device=device or x.device)
    _core.lie_like(result, x, False)
    return result


def _zeros_like(x: Array, dtype: DType | None, device: Where) -> Array:
    small = _core.small_zeros_like(x) if dtype is None and device is None else None
    return full_like(x, 0, dtype, device=device) if small is None else small


@overrides("zeros_like")
def zeros_like(x: Array, dtype: DType | None = None, *, device: Where = None) -> Array:
    return _zeros_like(x, dtype, device)


@overrides("ones_like")
def ones_like(x: Array, dtype: DType | None = None, *, device: Where = None) -> Array:
    return full_like(x, 1, dtype, device=device)


@overrides("empty_like")
def empty_like(x: Array, dtype: DType | None = None, *, device: Where = None) -> Array:
    return _zeros_like(x, dtype, device)


@overrides("eye")
def eye(
    n_rows: int,
    n_cols: int | None = None,
    k: int = 0,
    dtype: DType | None = None,
    *,
    device: Where = None,
) -> Array:
    # The standard allows any integer for the diagonal.
    return registered("eye")(
        n_rows, n_cols, max(-(2**62), min(operator.index(k), 2**62)), dtype, device=device
    )
