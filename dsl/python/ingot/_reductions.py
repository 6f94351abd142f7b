"""The options that only NumPy's reductions have: `initial`, `where` and `dtype`."""

from typing import Any

import ingot as ig
from ingot._core import Array
from ingot._ufuncs import as_mask

# What a left-out element becomes, and how the initial value joins the rest.
_PLAIN: dict[str, tuple[Any, str]] = {
    "all": (True, "logical_and"),
    "any": (False, "logical_or"),
    "max": (None, "maximum"),
    "min": (None, "minimum"),
    "nanmax": (None, "fmax"),
    "nanmin": (None, "fmin"),
    "nanprod": (True, "multiply"),
    "nansum": (False, "add"),
    "prod": (True, "multiply"),
    "sum": (False, "add"),
}


def _combined(name: str, x: Array, options: dict[str, Any], initial: Any, where: Any) -> Any:
    neutral, joiner = _PLAIN[name]
    function = getattr(ig, name)
    if neutral is None:
        if initial is None:
            raise ValueError(f"{name}: 'where' needs 'initial', in case it leaves no element")
        neutral = ig.asarray(initial, device=x.device).astype(x.dtype)
        if x.size == 0:
            return (ig.sum(x, **options) + neutral).astype(x.dtype)
    result = function(x if where is None else ig.where(where, x, neutral), **options)
    if initial is None:
        return result
    return getattr(ig, joiner)(result, ig.asarray(initial, device=x.device).astype(result.dtype))


def _moment(name: str, x: Array, options: dict[str, Any], where: Array) -> Any:
    """A mean, a variance or a deviation of the chosen elements."""
    if name.startswith("nan"):
        return getattr(ig, name)(ig.where(where, x, ig.nan), **options)
    result = _moment(f"nan{name}", x, options, where)
    along = {key: options[key] for key in ("axis", "keepdims") if key in options}
    return ig.where(ig.any(ig.isnan(x) & where, **along), ig.nan, result)


def with_options(name: str, options: dict[str, Any], initial: Any, where: Any) -> Any:
    """`options` are the arguments that the registry's function takes, and `dtype`."""
    x = ig.asarray(options.pop("x"))
    if where is True:
        where = None
    if where is not None:
        where = ig.broadcast_to(as_mask(where, x), x.shape)
    if name in _PLAIN:
        options = {key: value for key, value in options.items() if value is not None}
        if initial is None and where is None:
            return getattr(ig, name)(x, **options)
        return _combined(name, x, options, initial, where)
    dtype = options.pop("dtype")
    if dtype is not None and ig.isdtype(ig.dtype(dtype), ("real floating", "complex floating")):
        x = x.astype(ig.result_type(dtype, 1j) if x.dtype.kind == "c" else dtype)
    elif dtype is not None and name.startswith("nan") and x.dtype.kind in "fc":
        raise TypeError(f"{name}: the dtype must be floating for an array that is, not {dtype}")
    elif dtype is not None and name == "mean":
        x = x.astype(dtype)
    result = getattr(ig, name)(x, **options) if where is None else _moment(name, x, options, where)
    return result if dtype is None else result.astype(dtype)
