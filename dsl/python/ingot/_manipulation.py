"""Rearranging, joining and choosing elements. None of these copies until a result is stored."""

from collections.abc import Sequence
from typing import Any

from ingot._core import Array, apply, are_related, call, create, read_only_view, view, where
from ingot._creation import asarray, together
from ingot._dtypes import result_type
from ingot._typing import Axes, Ints, Operand, Widths


def reshape(x: Array, /, shape: Ints, *, copy: bool | None = None) -> Array:
    """The elements in row-major order under a new shape: a view, where NumPy gives one."""
    base = create("copy", asarray(x, copy=True)) if copy else asarray(x)
    result = view("reshape", base, shape)
    if copy is False and not are_related(base, result):
        raise ValueError("reshape: the array's strides do not allow that shape without a copy")
    return result


def permute_dims(x: Array, /, axes: Sequence[int]) -> Array:
    """Axis `k` of the result is axis `axes[k]` of `x`."""
    return view("permute_dims", x, axes)


def matrix_transpose(x: Array, /) -> Array:
    """Swaps the last two axes."""
    return view("matrix_transpose", x)


def moveaxis(x: Array, source: Ints, destination: Ints, /) -> Array:
    """Moves axes, and keeps the order of the others."""
    return view("moveaxis", x, source, destination)


def flip(x: Array, /, *, axis: Axes = None) -> Array:
    """Reverses the axes, by default all of them."""
    return view("flip", x, axis)


def squeeze(x: Array, /, axis: Axes = None) -> Array:
    """Removes axes of extent 1, by default all of them."""
    return view("squeeze", x, axis)


def expand_dims(x: Array, /, axis: Ints = 0) -> Array:
    """Inserts axes of extent 1 at these positions of the result."""
    return view("expand_dims", x, axis)


def broadcast_to(x: Array, /, shape: Ints) -> Array:
    """Repeats `x` along new leading axes and along axes of extent 1."""
    return read_only_view("broadcast_to", x, shape)


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Broadcasts each array to their common shape."""
    given = [asarray(x) for x in together(arrays)]
    shape = broadcast_shapes(*(x.shape for x in given))
    return tuple(x if x.shape == shape else broadcast_to(x, shape) for x in given)


def broadcast_shapes(*shapes: Sequence[int]) -> tuple[int, ...]:
    """The shape that these broadcast to."""
    return tuple(call("broadcast_shapes", *shapes))


def copy(x: Array, /) -> Array:
    """The same values, in a row-major buffer of their own once they are evaluated."""
    return create("copy", asarray(x, copy=True))


def concat(arrays: Sequence[Array], /, *, axis: int | None = 0) -> Array:
    """Joins arrays along an axis. With None they are flattened first."""
    return apply("concat", arrays, axis)


def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    """Joins arrays of one shape along a new axis."""
    return apply("stack", arrays, axis)


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """An array for each position along the axis."""
    return (
        tuple(view("unstack", x, axis)) if asarray(x).ndim > 1 else tuple(call("unstack", x, axis))
    )


def roll(x: Array, /, shift: Ints, *, axis: Axes = None) -> Array:
    """Moves the elements toward the end, and those that fall off to the start."""
    return apply("roll", x, shift, axis)


def tile(x: Array, repetitions: Ints, /) -> Array:
    """Repeats the whole array along each axis."""
    return apply("tile", x, repetitions)


def repeat(x: Array, repeats: int | Array, /, *, axis: int | None = None) -> Array:
    """Repeats each element in place."""
    return apply("repeat", x, repeats, axis)


def pad(
    x: Array, /, pad_width: Widths, mode: str = "constant", *, constant_values: complex = 0
) -> Array:
    """Extends the axes. The mode is 'constant', 'edge', 'reflect' or 'wrap'."""
    return apply("pad", x, pad_width, mode, constant_values=constant_values)


def sliding_window_view(x: Array, /, window_shape: Ints, axis: Axes = None) -> Array:
    """Every window. The first axes choose one, and the last move within it."""
    return read_only_view("sliding_window_view", x, window_shape, axis)


def take(x: Array, indices: Array, /, *, axis: int | None = None, mode: str = "raise") -> Array:
    """The entries at these positions along an axis. The mode is 'raise', 'clip' or 'wrap'."""
    return apply("take", x, indices, axis, mode=mode)


def take_along_axis(x: Array, indices: Array, /, *, axis: int = -1, mode: str = "raise") -> Array:
    """Looks up each lane of `indices` in the matching lane of `x`."""
    return apply("take_along_axis", x, indices, axis, mode=mode)


def scatter_add(x: Array, index: object, value: Operand, /) -> Array:
    """`x` with `value` added at the index. A repeated position counts each time."""
    return apply("scatter_add", x, index, value)


def select(condition: Any, x1: Any, /, default: Operand = 0) -> Array:
    """The same as `where`. Given a list of conditions that are arrays it is NumPy's `select`: each
    element comes from the first of `x1` whose condition holds, or else from `default`.
    """
    if not isinstance(condition, list | tuple):
        return where(condition, x1, default)
    choices = x1 if isinstance(x1, list | tuple) else ()
    if not any(getattr(each, "ndim", 0) for each in condition) and not any(
        hasattr(each, "shape") for each in choices
    ):
        return where(asarray(condition), x1, default)
    if len(condition) != len(x1):
        raise ValueError(f"select: there are {len(condition)} conditions for {len(x1)} choices")
    given = [*condition, *x1, default]
    arrays, count = together(given), len(condition)
    pairs = list(zip(given, arrays, strict=True))[count:]
    values = [x if type(x) in (bool, int, float, complex) else array for x, array in pairs]
    common = result_type(*values) if any(hasattr(x, "shape") for x in values) else None
    result = asarray(values[-1], dtype=common, device=arrays[0].device)
    for k in reversed(range(count)):
        result = where(arrays[k], values[k], result)
    return result


def real(x: Operand, /) -> Array:
    """A view of the real parts."""
    return x.real if isinstance(x, Array) else apply("real", x)


def imag(x: Operand, /) -> Array:
    """A view of the imaginary parts."""
    return x.imag if isinstance(x, Array) else apply("imag", x)


def clip(x: Array, /, min: Operand | None = None, max: Operand | None = None) -> Array:
    """Keeps `x` between the limits, in its own type."""
    return apply("clip", x, min, max)
