"""NumPy's other forms of some numerical functions' arguments and results."""

from typing import Any

from ingot._core import Array, DType
from ingot._creation import asarray, together
from ingot._fallback import numpys
from ingot._registry import overrides, registered
from ingot._typing import Where


def _has_axes(x: object) -> bool:
    return isinstance(x, list | tuple) or getattr(x, "ndim", 0) > 0


@overrides("linspace")
def linspace(
    start: complex,
    stop: complex,
    num: int = 50,
    endpoint: bool = True,
    *,
    dtype: DType | None = None,
    device: Where = None,
) -> Array:
    """For ends that are arrays, NumPy computes it."""
    if _has_axes(start) or _has_axes(stop):
        return asarray(numpys("linspace")(start, stop, num, endpoint, dtype=dtype), device=device)
    return registered("linspace")(start, stop, num, endpoint, dtype=dtype, device=device)


@overrides("outer")
def outer(x1: Array, x2: Array) -> Array:
    """As in NumPy, this one flattens them first."""
    a, b = together([x1, x2])
    return registered("outer")(
        a if a.ndim == 1 else a.reshape(-1), b if b.ndim == 1 else b.reshape(-1)
    )


@overrides("pad")
def pad(
    x: Array, pad_width: Any, mode: Any = "constant", *, constant_values: Any = 0, **more: Any
) -> Array:
    """NumPy computes its other modes, and several constants."""
    is_theirs = callable(mode) or mode in (
        "empty",
        "linear_ramp",
        "maximum",
        "mean",
        "median",
        "minimum",
    )
    if _has_axes(constant_values):
        more["constant_values"] = constant_values
    if is_theirs or more:
        return numpys("pad")(x, pad_width, mode, **more)  # type: ignore[no-any-return]
    widths = pad_width.tolist() if hasattr(pad_width, "tolist") else pad_width
    return registered("pad")(x, widths, mode, constant_values=constant_values)


@overrides("gradient")
def gradient(x: Array, *spacing: Any, axis: Any = None, edge_order: int = 1) -> Any:
    """In Python it is NumPy's: by default a tuple with a slope along each axis.

    It takes one spacing for all of the axes, or one for each.
    """
    x = asarray(x)
    axes = range(x.ndim) if axis is None else axis if isinstance(axis, tuple | list) else [axis]
    registered("flip")(x, axes)
    if len(spacing) != len(axes) and (len(spacing) > 1 or any(map(_has_axes, spacing))):
        raise TypeError(f"gradient: there are {len(spacing)} spacings for {len(axes)} axes")
    spacings = spacing if len(spacing) == len(axes) else (spacing or (1,)) * len(axes)
    slopes = tuple(
        registered("gradient")(x, h, axis=k, edge_order=edge_order)
        for h, k in zip(spacings, axes, strict=True)
    )
    return slopes[0] if len(slopes) == 1 else slopes
