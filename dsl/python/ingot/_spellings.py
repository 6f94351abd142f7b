"""NumPy's names for what the registry's functions do in a line or two."""

import importlib
from collections.abc import Callable, Iterable
from typing import Any

from ingot import _core, linalg
from ingot import _functions as ig
from ingot._core import Array
from ingot._creation import together
from ingot._fallback import numpys
from ingot._layouts import lies_in
from ingot._ufuncs import deliver

__all__ = [
    "allclose",
    "argpartition",
    "array_equal",
    "asanyarray",
    "ascontiguousarray",
    "asfortranarray",
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "block",
    "choose",
    "compress",
    "diag_indices",
    "diagflat",
    "diagonal",
    "divmod",
    "dsplit",
    "extract",
    "fliplr",
    "flipud",
    "fromfunction",
    "fromiter",
    "hsplit",
    "iscomplex",
    "iscomplexobj",
    "isreal",
    "isrealobj",
    "may_share_memory",
    "ndim",
    "partition",
    "resize",
    "shape",
    "shares_memory",
    "size",
    "trace",
    "tri",
    "unique",
    "vsplit",
]


def _out(result: Array, out: Any) -> Array:
    return result if out is None else deliver(result, out, "unsafe")


def shape(a: Any) -> tuple[int, ...]:
    """The shape of anything that `asarray` takes."""
    return tuple(a.shape if hasattr(a, "shape") else ig.asarray(a, device="cpu").shape)


def ndim(a: Any) -> int:
    """The number of its axes."""
    return len(shape(a))


def size(a: Any, axis: Any = None) -> int:
    """The number of its elements, or of those along some axes."""
    extents = shape(a)
    axes = range(len(extents)) if axis is None else axis if isinstance(axis, tuple) else [axis]
    return ig.zeros([extents[k] for k in axes], device="cpu").size


def may_share_memory(a: Any, b: Any, /, max_work: object = None) -> bool:
    """False only if a write to one cannot reach the other."""
    if isinstance(a, Array) and isinstance(b, Array):
        return _core.may_overlap(a, b)
    numpy = importlib.import_module("numpy")
    return bool(numpy.may_share_memory(numpy.asarray(a), numpy.asarray(b)))


def shares_memory(a: Any, b: Any, /, max_work: object = None) -> bool:
    """Whether a write to one reaches the other. Where their spans meet, NumPy works that out."""
    if not may_share_memory(a, b):
        return False
    numpy = importlib.import_module("numpy")
    convert = numpy.from_dlpack if isinstance(a, Array) and isinstance(b, Array) else numpy.asarray
    return bool(numpy.shares_memory(convert(a), convert(b)))


asanyarray = ig.asarray


def ascontiguousarray(a: Any, dtype: Any = None) -> Array:
    """Row-major, with at least one axis."""
    x = ig.asarray(a, dtype)
    return atleast_1d(x if lies_in(x, "C") else x.copy("C"))  # type: ignore[no-any-return]


def asfortranarray(a: Any, dtype: Any = None) -> Array:
    """Column-major, with at least one axis."""
    x = ig.asarray(a, dtype)
    return atleast_1d(x if lies_in(x, "F") else x.copy("F"))  # type: ignore[no-any-return]


def _raised(arrays: tuple[Any, ...], *added: tuple[int, ...]) -> Any:
    """`added[k]` are the axes that an array of rank `k` gains."""
    raised = tuple(
        ig.expand_dims(x, added[x.ndim]) if x.ndim < len(added) else x for x in together(arrays)
    )
    return raised[0] if len(raised) == 1 else raised


def atleast_1d(*arrays: Any) -> Any:
    """Each with at least one axis."""
    return _raised(arrays, (0,))


def atleast_2d(*arrays: Any) -> Any:
    """Each with at least two axes. A single one becomes a row."""
    return _raised(arrays, (0, 1), (0,))


def atleast_3d(*arrays: Any) -> Any:
    """Each with at least three axes, as `dstack` sees them."""
    return _raised(arrays, (0, 1, 2), (0, 2), (2,))


def hsplit(ary: Any, indices_or_sections: Any) -> list[Array]:
    """`split` along the second axis, or the only one."""
    return ig.split(ary, indices_or_sections, 1 if ndim(ary) > 1 else 0)


def vsplit(ary: Any, indices_or_sections: Any) -> list[Array]:
    """`split` along the first of two or more axes."""
    if ndim(ary) < 2:
        raise ValueError(f"vsplit: shape {shape(ary)} has fewer than two axes")
    return ig.split(ary, indices_or_sections, 0)


def dsplit(ary: Any, indices_or_sections: Any) -> list[Array]:
    """`split` along the third axis."""
    return ig.split(ary, indices_or_sections, 2)


def block(arrays: Any) -> Array:
    """Joins nested lists of arrays, the innermost along the last axis."""

    def measure(tree: Any) -> tuple[int, int]:
        """How deep the lists nest, and the greatest rank."""
        if isinstance(tree, tuple):
            raise TypeError("block: takes lists, not a tuple")
        if not isinstance(tree, list):
            return 0, ndim(tree)
        found = [measure(branch) for branch in tree]
        if len({depth for depth, _ in found}) != 1:
            raise ValueError("block: the lists must nest equally deep, and none may be empty")
        return found[0][0] + 1, max(rank for _, rank in found)

    def join(tree: Any, depth: int) -> Array:
        if depth == 0:
            return ig.array(tree, ndmin=max(measured))
        return ig.concat([join(branch, depth - 1) for branch in tree], -depth)

    measured = measure(arrays)
    return join(arrays, measured[0])


def fliplr(m: Any) -> Array:
    """Reverses the columns."""
    return ig.flip(m, 1)


def flipud(m: Any) -> Array:
    """Reverses the rows."""
    return ig.flip(m, 0)


def resize(a: Any, new_shape: Any) -> Array:
    """The elements, repeated or cut short to fill the shape."""
    flat = ig.ravel(a)
    empty = ig.zeros(new_shape, flat.dtype, flat.device)
    if flat.size == 0:
        return empty
    return ig.tile(flat, -(-empty.size // flat.size))[: empty.size].reshape(empty.shape)


def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view of a diagonal in the plane of two axes, as the last axis."""
    return linalg.diagonal(ig.moveaxis(a, (axis1, axis2), (-2, -1)), offset=offset)


def trace(
    a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None
) -> Array:
    """The sum of that diagonal."""
    return _out(ig.sum(diagonal(a, offset, axis1, axis2), -1, dtype=dtype), out)


def diagflat(v: Any, k: int = 0) -> Array:
    """`diag` of the flattened array."""
    return ig.diag(ig.ravel(v), k)


def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    """The positions of the main diagonal."""
    return (ig.arange(n),) * ndim


def tri(N: int, M: int | None = None, k: int = 0, dtype: Any = float) -> Array:
    """Ones on and below a diagonal, and zeros above it."""
    return ig.tril(ig.ones((N, N if M is None else M), dtype), k)


def fromfunction(
    function: Callable[..., Any], shape: Any, *, dtype: Any = float, **kwargs: Any
) -> Any:
    """The function of a grid's coordinates."""
    ranges = (ig.arange(extent, dtype=dtype) for extent in shape)
    return function(*ig.meshgrid(*ranges, indexing="ij"), **kwargs)


def fromiter(iter: Iterable[Any], dtype: Any, count: int = -1) -> Array:
    """An array of the items, or of so many of the first."""
    items = list(iter) if count < 0 else [item for _, item in zip(range(count), iter, strict=False)]
    if len(items) < count:
        raise ValueError(f"fromiter: there are {len(items)} items, not {count}")
    return ig.asarray(items, dtype)


def compress(condition: Any, a: Any, axis: int | None = None, out: Any = None) -> Array:
    """The entries along the axis at which the condition holds."""
    x, mask = together([a, condition])
    if mask.ndim != 1:
        raise ValueError(f"compress: a condition of shape {mask.shape} is not of one axis")
    return _out(ig.take(x, ig.flatnonzero(mask), axis), out)


def extract(condition: Any, arr: Any) -> Array:
    """The elements at which the condition holds, both flattened."""
    return compress(ig.ravel(condition), arr)


def choose(a: Any, choices: Any, out: Any = None, mode: str = "raise") -> Array:
    """Each element comes from the choice that `a` names for it."""
    positions, *options = ig.broadcast_arrays(a, *choices)
    positions = positions.astype(int, casting="same_kind")
    if mode == "raise" and ig.any((positions < 0) | (positions >= len(options))):
        raise ValueError(f"choose: a position is not from 0 up to {len(options)}")
    return _out(ig.take_along_axis(ig.stack(options), positions[None], 0, mode=mode)[0], out)


def _check_kth(x: Array, kth: Any, axis: int | None) -> None:
    places = ig.asarray(kth, device="cpu")
    extent = x.size if axis is None else ig.moveaxis(x, axis, 0).shape[0]
    if places.size and places.dtype.kind not in "iu":
        raise TypeError(f"partition: 'kth' must be integers, not {places.dtype}")
    if x.size and not all(-extent <= k < extent for k in places.ravel().tolist()):
        raise ValueError(f"partition: 'kth' is out of range for {extent} elements")


def partition(a: Any, kth: Any, axis: int | None = -1, kind: object = None, **order: Any) -> Array:
    """It sorts, which leaves every position partitioned."""
    _check_kth(x := ig.asarray(a), kth, axis)
    return ig.sort(x, axis, **order)


def argpartition(
    a: Any, kth: Any, axis: int | None = -1, kind: object = None, **order: Any
) -> Array:
    """The positions that sort, and so partition."""
    _check_kth(x := ig.asarray(a), kth, axis)
    return ig.argsort(x, axis, **order)


def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements in order, and what else is asked of `unique_all`."""
    wanted = [True, return_index, return_inverse, return_counts]
    is_text = isinstance(ar, list | tuple) and any(isinstance(item, str) for item in ar)
    if axis is not None or is_text or _core.takes_over(ar):
        return numpys("unique")(ar, *wanted[1:], axis, equal_nan=equal_nan)
    parts: list[Any]
    if return_index or return_inverse:
        parts = list(ig.unique_all(ig.asarray(ar)))
    else:
        values, counts = ig.unique_counts(ig.asarray(ar))
        parts = [values, values, values, counts]
    if equal_nan and parts[0].dtype.kind in "fc" and (nans := int(ig.sum(ig.isnan(parts[0])))) > 1:
        last = parts[0].size - nans
        counts = ig.append(parts[3][:last], ig.asarray(nans, device=parts[3].device))
        inverse = ig.minimum(parts[2], last) if return_inverse else None
        parts = [parts[0][: last + 1], parts[1][: last + 1], inverse, counts]
    chosen = tuple(part for part, is_wanted in zip(parts, wanted, strict=True) if is_wanted)
    return chosen[0] if len(chosen) == 1 else chosen


def allclose(
    a: Any, b: Any, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds throughout."""
    return bool(ig.all(ig.isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    """Whether the shapes and the elements are equal."""
    x, y = together([a1, a2])
    if x.shape != y.shape:
        return False
    return bool(ig.all((x == y) | (ig.isnan(x) & ig.isnan(y)) if equal_nan else x == y))


def iscomplex(x: Any) -> Array:
    """Whether each element has an imaginary part."""
    return ig.imag(x) != 0


def isreal(x: Any) -> Array:
    """Whether each element has none."""
    return ig.imag(x) == 0


def iscomplexobj(x: Any) -> bool:
    """Whether its type is complex."""
    return bool((x if hasattr(x, "dtype") else ig.asarray(x, device="cpu")).dtype.kind == "c")


def isrealobj(x: Any) -> bool:
    """Whether its type is not complex."""
    return not iscomplexobj(x)


def divmod(x1: Any, x2: Any, /) -> tuple[Array, Array]:
    """The quotient and the remainder."""
    return ig.floor_divide(x1, x2), ig.remainder(x1, x2)
