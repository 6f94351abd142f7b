"""Elementwise functions as NumPy's ufuncs, with their options and their methods."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

from ingot import _core
from ingot._core import Array, Outcome
from ingot._creation import asarray, together
from ingot._dtypes import can_cast
from ingot._dtypes import dtype as as_dtype
from ingot._fallback import numpys
from ingot._registry import native, registered

_REDUCTIONS = {
    "add": "sum",
    "fmax": "nanmax",
    "fmin": "nanmin",
    "logical_and": "all",
    "logical_or": "any",
    "maximum": "max",
    "minimum": "min",
    "multiply": "prod",
}
_SCANS = {
    "add": "cumulative_sum",
    "logical_and": "cumulative_min",
    "logical_or": "cumulative_max",
    "maximum": "cumulative_max",
    "minimum": "cumulative_min",
    "multiply": "cumulative_prod",
}
# Those that have one may combine their elements in any order.
_IDENTITIES = {
    "add": 0,
    "bitwise_and": -1,
    "bitwise_or": 0,
    "bitwise_xor": 0,
    "hypot": 0,
    "logaddexp": float("-inf"),
    "logaddexp2": float("-inf"),
    "logical_and": True,
    "logical_or": False,
    "logical_xor": False,
    "multiply": 1,
}
_OPTIONS = {"casting", "dtype", "order", "out", "subok", "where"}


def as_mask(where: Any, beside: Array) -> Array:
    """The `where` of a call. A list may hold integers."""
    mask = asarray(where, None if hasattr(where, "dtype") else bool, beside.device)
    return mask.astype(bool, casting="safe")


def deliver(result: Array, out: Any, casting: str = "same_kind", broadcasts: bool = False) -> Any:
    """Puts a result in `out`, which may be NumPy's, and gives that."""
    (out,) = out if isinstance(out, tuple) else (out,)
    if not hasattr(out, "__setitem__") or not hasattr(out, "dtype"):
        raise TypeError(f"'out' must be an array, not a {type(out).__name__!r}")
    if result.ndim > out.ndim or (not broadcasts and result.shape != out.shape):
        raise ValueError(f"a result of shape {result.shape} does not fit 'out' of {out.shape}")
    out[...] = result if result.dtype is out.dtype else result.astype(out.dtype, casting=casting)
    return out


_SCATTERS = {
    "add": "scatter_add",
    "subtract": "scatter_add",
    "minimum": "scatter_min",
    "maximum": "scatter_max",
    "multiply": "scatter_prod",
}


def _combined_at(name: str, key: tuple[Any, ...], terms: Array, x: Array) -> Array:
    if not any(isinstance(each, slice) for each in key):
        return registered(name)(x, key, terms)
    places = registered("arange")(x.size, device=x.device).reshape(x.shape)[key]
    return registered(name)(x.reshape(-1), places, terms).reshape(x.shape)


class ufunc(functools.partial[Array]):
    """An elementwise function. It also takes `out`, `where`, `dtype` and `casting`."""

    __name__: str
    nin: int
    nout = 1
    signature = None

    def __repr__(self) -> str:
        return f"<ingot.ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    def __get__(self, *_: object) -> "ufunc":
        return self

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(self.func)

    @property
    def identity(self) -> object:
        """What reducing no elements gives."""
        return _IDENTITIES.get(self.__name__)

    @property
    def __in_numpy__(self) -> object:
        return getattr(sys.modules["numpy"], self.__name__, self)

    def _check_binary(self, method: str) -> None:
        if self.nin != 2:
            raise ValueError(f"{self.__name__}.{method}: needs a function of two operands")

    def _by_halves(self, x: Array, axis: Any, keepdims: bool) -> Array:
        shape = registered("any")(x, axis, keepdims=keepdims).shape
        axes = range(x.ndim) if axis is None else axis if isinstance(axis, tuple) else [axis]
        rows = registered("moveaxis")(x, axes, range(len(axes))) if x.ndim else x
        count = registered("zeros")(shape).size
        start = asarray(self.identity, device=x.device).astype(x.dtype)
        rows = self(rows, start).reshape(x.size // max(count, 1), *shape)
        while len(rows) != 1:
            half, odd = divmod(len(rows), 2)
            if odd or not half:
                rows = registered("concat")(
                    [rows, registered("full")((1, *shape), start, rows.dtype)]
                )
            else:
                rows = self(rows[:half], rows[half:])
        return rows[0].copy()

    def reduce(
        self,
        array: Any,
        axis: Any = 0,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        """Combines the elements along the axes."""
        self._check_binary("reduce")
        name, x = self.__name__, asarray(array)
        axis = None if x.ndim == 0 and axis in (0, -1) else axis
        target = out[0] if isinstance(out, tuple) else out
        if dtype is None and target is not None and name in ("add", "multiply"):
            dtype = registered("result_type")(target.dtype, x.dtype)
        options = {"dtype": dtype} if name in ("add", "multiply") else {}
        if name in _REDUCTIONS and (initial is None or not name.startswith("logical")):
            options |= {} if initial is None else {"initial": initial}
            function = getattr(sys.modules["ingot"], _REDUCTIONS[name])
            x = x if dtype is None or "dtype" in options else x.astype(dtype)
            result = function(x, axis, keepdims=keepdims, where=where, **options)
        elif name in _IDENTITIES:
            x = x if dtype is None else x.astype(dtype)
            neutral = asarray(self.identity, device=x.device).astype(x.dtype)
            result = self._by_halves(registered("where")(where, x, neutral), axis, keepdims)
            if initial is not None:
                result = self(asarray(initial, device=x.device).astype(result.dtype), result)
        else:
            options = {"where": where} | ({} if initial is None else {"initial": initial})
            return numpys(f"{name}.reduce")(x, axis, dtype, out, keepdims, **options)
        return result if out is None else deliver(result, out, "unsafe")

    def accumulate(self, array: Any, axis: int = 0, dtype: Any = None, out: Any = None) -> Any:
        """Gives each step of `reduce` along one axis."""
        self._check_binary("accumulate")
        name, x = self.__name__, asarray(array)
        if name not in _SCANS or x.ndim == 0 or not isinstance(axis, int):
            return numpys(f"{name}.accumulate")(x, axis, dtype, out)
        if name in ("add", "multiply"):
            result = registered(_SCANS[name])(x, axis, dtype=dtype)
        else:
            dtype = bool if name.startswith("logical") else dtype or x.dtype
            result = registered(_SCANS[name])(x.astype(dtype), axis)
        return result if out is None else deliver(result, out, "unsafe")

    def outer(self, a: Any, b: Any, /, **options: Any) -> Array:
        """Applies it to every pair of elements."""
        self._check_binary("outer")
        a, b = together([a, b])
        return self(a.reshape(a.shape + (1,) * b.ndim), b, **options)

    def at(self, a: Any, indices: Any, b: Any = None, /) -> None:
        """Applies it to `a` in place, once for each time that a position occurs."""
        name, key = self.__name__, indices if isinstance(indices, tuple) else (indices,)
        if name in _SCATTERS and isinstance(a, Array) and b is not None:
            b = asarray(b, device=a.device)
            if _SCATTERS[name] == "scatter_add":
                fits = can_cast(b, a.dtype, "same_kind") or b.dtype.kind + a.dtype.kind == "iu"
            else:
                fits = can_cast(b, a.dtype) and a.dtype.kind != "c"
            if fits:
                terms = -b.astype(a.dtype) if name == "subtract" else b.astype(a.dtype)
                _core.update(a, functools.partial(_combined_at, _SCATTERS[name], key, terms))
                return
        numpys(f"{name}.at")(a, indices, *([] if b is None else [b]))

    def reduceat(self, array: Any, indices: Any, *args: object, **kwargs: object) -> Any:
        """Reduces between each two positions. NumPy computes it."""
        return numpys(f"{self.__name__}.reduceat")(array, indices, *args, **kwargs)


def elementwise(name: str) -> Callable[[Callable[..., Array]], ufunc]:
    """As `native`, for a function that is a ufunc."""

    def replace(declared: Callable[..., Array]) -> ufunc:
        function = native(name, Outcome.elementwise)(declared)
        made = ufunc(function)
        made.__name__, made.__doc__, made.__module__ = name, function.__doc__, "ingot"
        made.nin = declared.__code__.co_argcount
        return made

    return replace


def call(function: ufunc, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """A call with more than its operands."""
    name, operands = function.__name__, list(args[: function.nin])
    if len(args) == function.nin + 1 and "out" not in options:
        options = options | {"out": args[-1]}
    elif len(args) != function.nin or not options.keys() <= _OPTIONS:
        return registered(name)(*args, **options)
    out, where = options.get("out"), options.get("where", True)
    (out,) = out if isinstance(out, tuple) else (None if out is ... else out,)
    casting = options.get("casting", "same_kind")
    if options.get("dtype") is not None:
        dtype = as_dtype(options["dtype"])
        # A bool is the type of a comparison's result, and not of its operands.
        if dtype.kind != "b":
            # A number is weak, so only its kind counts.
            typed = (x + asarray(False, dtype) if type(x) in (int, float) else x for x in operands)
            operands = [x.astype(dtype, casting=casting) for x in together(list(typed))]
        result = function(*operands).astype(dtype, casting=casting)
    else:
        result = function(*operands)
    if where is not True:
        mask = as_mask(where, result)
        rest = False if out is None else asarray(out, device=result.device)
        result = result if out is None else result.astype(out.dtype, casting=casting)
        result = registered("where")(mask, result, rest)
    if out is not None and isinstance(out, Array) and _core.is_scalar(out):
        raise TypeError(f"{name}: 'out' is a scalar, which cannot be written")
    return result if out is None else deliver(result, out, casting, broadcasts=True)
