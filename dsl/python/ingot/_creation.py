"""Making arrays. Without a device, an array goes to the default one."""

from collections.abc import Sequence

from ingot import _core
from ingot._core import Array, Device, DType, apply, call, create
from ingot._typing import Ints, Where


def borrow(obj: object, /) -> Array:
    """A view of another library's memory, which an expression reads when it is evaluated."""
    return _core.borrow(obj, False)


def asarray(
    obj: object, /, *, dtype: DType | None = None, device: Where = None, copy: bool | None = None
) -> Array:
    """From numbers, nested lists or any library's array. It copies, but `copy=False` shares.

    An Ingot array that needs no change is returned itself, unless `copy=True`.
    """
    if copy is False:
        obj = _core.borrow(obj, True)
    if isinstance(obj, Array):
        if dtype in (None, obj.dtype) and (device is None or Device(str(device)) == obj.device):
            if not _core.is_scalar(obj):
                return obj.__copy__() if copy else obj
        elif copy is False:
            raise ValueError("asarray: another type or device needs a copy")
    return create("asarray", obj, dtype, device=device)


def together(values: Sequence[object]) -> list[Array]:
    """Each as an array. Those that are not yet Ingot's go to the device of the first that is."""
    device = next((x.device for x in values if isinstance(x, Array)), None)
    return [x if isinstance(x, Array) else asarray(x, device=device) for x in values]


def from_dlpack(x: object, /, *, device: Where = None, copy: bool | None = None) -> Array:
    """From another library's array, on its own device. It copies, but `copy=False` shares."""
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack: a {type(x).__name__!r} has no __dlpack__")
    return asarray(x, device=device, copy=copy is not False)


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DType | None = None,
    device: Where = None,
) -> Array:
    """`start`, `start + step` and so on, short of `stop`."""
    return apply("arange", start, stop, step, dtype, device=device)


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DType | None = None,
    device: Where = None,
    endpoint: bool = True,
) -> Array:
    """`num` evenly spaced values."""
    return apply("linspace", start, stop, num, endpoint, dtype=dtype, device=device)


def full(
    shape: Ints, fill_value: complex, *, dtype: DType | None = None, device: Where = None
) -> Array:
    """Every element is `fill_value`."""
    return create("full", shape, fill_value, dtype, device=device)


def zeros(shape: Ints, *, dtype: DType | None = None, device: Where = None) -> Array:
    """Every element is 0."""
    return create("zeros", shape, dtype, device=device)


def ones(shape: Ints, *, dtype: DType | None = None, device: Where = None) -> Array:
    """Every element is 1."""
    return create("ones", shape, dtype, device=device)


def empty(shape: Ints, *, dtype: DType | None = None, device: Where = None) -> Array:
    """The same as `zeros`, which costs nothing until it is stored."""
    return zeros(shape, dtype=dtype, device=device)


def full_like(
    x: Array, /, fill_value: complex, *, dtype: DType | None = None, device: Where = None
) -> Array:
    """`full`, with what is left out taken from `x`."""
    x = asarray(x, device=None if isinstance(x, Array) else device)
    result = full(x.shape, fill_value, dtype=dtype or x.dtype, device=device or x.device)
    _core.lie_like(result, x, False)
    return result


def zeros_like(x: Array, /, *, dtype: DType | None = None, device: Where = None) -> Array:
    """`zeros`, with what is left out taken from `x`."""
    return full_like(x, 0, dtype=dtype, device=device)


def ones_like(x: Array, /, *, dtype: DType | None = None, device: Where = None) -> Array:
    """`ones`, with what is left out taken from `x`."""
    return full_like(x, 1, dtype=dtype, device=device)


def empty_like(x: Array, /, *, dtype: DType | None = None, device: Where = None) -> Array:
    """The same as `zeros_like`."""
    return full_like(x, 0, dtype=dtype, device=device)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DType | None = None,
    device: Where = None,
) -> Array:
    """Ones on the diagonal `k`, and zeros elsewhere."""
    return apply("eye", n_rows, n_cols, max(-(2**62), min(k, 2**62)), dtype, device=device)


def meshgrid(*arrays: Array, indexing: str = "xy") -> tuple[Array, ...]:
    """Each array, repeated over a grid that has an axis for each."""
    return tuple(call("meshgrid", *arrays, indexing=indexing))


def tril(x: Array, /, *, k: int = 0) -> Array:
    """The lower triangles, up to the diagonal `k`."""
    return apply("tril", x, k)


def triu(x: Array, /, *, k: int = 0) -> Array:
    """The upper triangles, from the diagonal `k`."""
    return apply("triu", x, k)
