"""What Python adds to rearranging and choosing elements: which results are views, as in NumPy."""

from typing import Any

from ingot._core import Array, Outcome, are_related, diagonals, is_row_major, small_copy, takes_over
from ingot._creation import asarray, together
from ingot._dtypes import result_type
from ingot._fallback import numpys
from ingot._registry import overrides, registered
from ingot._typing import Ints, Operand

_where = registered("select", Outcome.elementwise)


@overrides("copy")
def copy(x: Array) -> Array:
    if (small := small_copy(x)) is not None:
        return small
    return registered("copy", Outcome.created)(asarray(x, copy=True))


_copy = copy


@overrides("reshape")
def reshape(x: Array, shape: Ints, *, copy: bool | None = None) -> Array:
    """It is a view where NumPy's would be. `copy` demands a copy, or forbids one."""
    base = _copy(x) if copy else asarray(x)
    result = registered("reshape", Outcome.view)(base, shape)
    if copy is False and not are_related(base, result):
        raise ValueError("reshape: the array's strides do not allow that shape without a copy")
    return result


@overrides("ravel")
def ravel(x: Array) -> Array:
    """As in NumPy, it is a view only of an array that is contiguous."""
    if takes_over(x):
        flat: Array = numpys("ravel")(x)
        return flat
    base = asarray(x)
    return reshape(base, -1, copy=not is_row_major(base))


@overrides("broadcast_arrays")
def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    given = [asarray(x) for x in together(arrays)]
    shape: Any = registered("broadcast_shapes")(*(x.shape for x in given))
    broadcast_to = registered("broadcast_to", Outcome.read_only_view)
    return tuple(x if x.shape == shape else broadcast_to(x, shape) for x in given)


@overrides("unstack")
def unstack(x: Array, axis: int = 0) -> tuple[Array, ...]:
    outcome = Outcome.view if asarray(x).ndim > 1 else Outcome.computed
    return tuple(registered("unstack", outcome)(x, axis))


@overrides("split")
def split(x: Array, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    return list(registered("split", Outcome.view)(x, indices_or_sections, axis))


@overrides("array_split")
def array_split(x: Array, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    return list(registered("array_split", Outcome.view)(x, indices_or_sections, axis))


@overrides("diag")
def diag(x: Array, k: int = 0) -> Array:
    """That of a matrix is a read-only view."""
    x = asarray(x)
    return diagonal(x, offset=k) if x.ndim == 2 else registered("diag")(x, k)


@overrides("select")
def select(condition: Any, x1: Any, x2: Operand = 0, *, default: Operand | None = None) -> Array:
    """Given a list of conditions that are arrays it is NumPy's `select`: each
    element comes from the first of `x1` whose condition holds, or else from `default`.
    """
    default = x2 if default is None else default
    if not isinstance(condition, list | tuple):
        return _where(condition, x1, default)
    choices = x1 if isinstance(x1, list | tuple) else ()
    if not any(getattr(each, "ndim", 0) for each in condition) and not any(
        hasattr(each, "shape") for each in choices
    ):
        return _where(asarray(condition), x1, default)
    if len(condition) != len(x1):
        raise ValueError(f"select: there are {len(condition)} conditions for {len(x1)} choices")
    given = [*condition, *x1, default]
    arrays, count = together(given), len(condition)
    pairs = list(zip(given, arrays, strict=True))[count:]
    values = [x if type(x) in (bool, int, float, complex) else array for x, array in pairs]
    common = result_type(*values) if any(hasattr(x, "shape") for x in values) else None
    result = asarray(values[-1], dtype=common, device=arrays[0].device)
    for k in reversed(range(count)):
        result = _where(arrays[k], values[k], result)
    return result


@overrides("real")
def real(x: Operand) -> Array:
    """It is a view."""
    return x.real if isinstance(x, Array) else registered("real")(x)


@overrides("imag")
def imag(x: Operand) -> Array:
    """It is a view."""
    return x.imag if isinstance(x, Array) else registered("imag")(x)


@overrides("diff")
def diff(
    x: Array,
    n: int = 1,
    axis: int = -1,
    prepend: Operand | None = None,
    append: Operand | None = None,
) -> Array:
    if n == 0 and prepend is None and append is None and isinstance(x, Array):
        return x
    return registered("diff")(x, n, axis, prepend, append)


@overrides("linalg.diagonal")
def diagonal(x: Array, *, offset: int = 0) -> Array:
    """It is a read-only view."""
    values = registered("linalg.diagonal")(x, offset=offset)
    if not isinstance(x, Array):
        return values
    groups = [*([axis] for axis in range(x.ndim - 2)), [x.ndim - 2, x.ndim - 1]]
    return diagonals(x[..., max(-offset, 0) :, max(offset, 0) :], groups, values, False)


@overrides("einsum")
def einsum(subscripts: str, *operands: Array) -> Array:
    """If one array has nothing summed, it is a view."""
    values = registered("einsum")(subscripts, *operands)
    if len(operands) > 1 or not isinstance(x := operands[0], Array) or values.ndim == 0:
        return values
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    if not arrow:
        wanted = "..." + "".join(sorted(c for c in given if c != "." and given.count(c) == 1))
    # Each axis under the ellipsis gets a letter that no subscript can have.
    unnamed = "".join(map(chr, range(x.ndim - len(given.replace("...", "")))))
    given, wanted = given.replace("...", unnamed), wanted.replace("...", unnamed)
    if set(given) != set(wanted):
        return values
    groups = [[axis for axis, each in enumerate(given) if each == letter] for letter in wanted]
    return diagonals(x, groups, values, True)
