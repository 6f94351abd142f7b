"""Calls that fit NumPy's parameters, where those differ from the registry's.

A call is put in the registry's terms if it can be. If it needs what only NumPy has, NumPy makes it.
"""

import functools
import inspect
import operator
from collections.abc import Callable
from typing import Any

import ingot as ig
from ingot import _core, _ufuncs
from ingot._fallback import Function, numpys
from ingot._layouts import column_major, in_order
from ingot._reductions import with_options
from ingot._registry import registered

# NumPy's parameters, in its order. `a:x` is the one that NumPy calls `a` and the registry `x`.
_TABLE = {
    "all any": "a:x axis out keepdims where",
    "append": "arr:x values axis",
    "argmax argmin nanargmax nanargmin ptp": "a:x axis out keepdims",
    "argsort sort": "a:x axis kind order",
    "argwhere flatnonzero nonzero": "a:x",
    "around round": "a:x decimals out",
    "array_split split": "ary:x indices_or_sections axis",
    "average": "a:x axis weights returned",
    "broadcast_arrays": "subok",
    "broadcast_to": "array:x shape subok",
    "clip": "a:x a_min:min a_max:max out where dtype casting",
    "column_stack dstack hstack vstack": "tup:arrays dtype casting",
    "concat stack": "arrays axis out dtype casting",
    "convolve correlate": "a:x v:kernel mode",
    "copy": "a:x order subok",
    "corrcoef": "x y rowvar dtype",
    "count_nonzero expand_dims squeeze": "a:x axis",
    "cov": "m:x y rowvar bias ddof fweights aweights dtype",
    "cross": "a:x1 b:x2 axisa axisb axisc axis",
    "cumprod cumsum nancumprod nancumsum": "a:x axis dtype out",
    "cumulative_prod cumulative_sum": "x axis dtype out",
    "diag": "v:x k",
    "diff": "a:x n axis prepend append",
    "dot": "a b out",
    "einsum": "out dtype order casting optimize",
    "empty ones zeros": "shape dtype order like",
    "empty_like": "prototype:x dtype order subok shape",
    "eye": "N:n_rows M:n_cols k dtype order like",
    "fft.fft fft.hfft fft.ifft fft.ihfft fft.irfft fft.rfft": "a:x n axis norm out",
    "fft.fftn fft.ifftn fft.irfftn fft.rfftn": "a:x s axes norm out",
    "flip": "m:x axis",
    "full": "shape fill_value dtype order like",
    "full_like": "a:x fill_value dtype order subok shape",
    "histogram": "a:x bins range density weights",
    "identity": "n dtype like",
    "imag real": "val:x",
    "indices": "dimensions dtype sparse",
    "interp": "x xp fp left right period",
    "intersect1d setdiff1d setxor1d union1d": "ar1:x1 ar2:x2 assume_unique return_indices",
    "isin": "element:x1 test_elements:x2 assume_unique invert kind",
    "linalg.cholesky linalg.det linalg.eig linalg.eigvals linalg.inv linalg.slogdet": "a:x",
    "linalg.eigh linalg.eigvalsh": "a:x UPLO",
    "linalg.matrix_power": "a:x n",
    "linalg.matrix_rank": "A:x tol hermitian",
    "linalg.pinv": "a:x rcond:rtol hermitian",
    "linalg.qr": "a:x mode",
    "linalg.solve": "a:x1 b:x2",
    "linalg.svd": "a:x full_matrices compute_uv hermitian",
    "linspace": "start stop num endpoint retstep dtype axis",
    "logspace": "start stop num endpoint base dtype axis",
    "matmul vecdot": "x1 x2 out dtype casting order subok axes keepdims",
    "max min nanmax nanmin": "a:x axis out keepdims initial where",
    "mean nanmean": "a:x axis dtype out keepdims where",
    "median nanmedian": "a:x axis out overwrite_input keepdims",
    "meshgrid": "copy sparse",
    "moveaxis": "a:x source destination",
    "nan_to_num": "x copy nan posinf neginf",
    "nanpercentile nanquantile percentile quantile": (
        "a:x q axis out overwrite_input method keepdims weights"
    ),
    "nanprod nansum prod sum": "a:x axis dtype out keepdims initial where",
    "nanstd nanvar std var": "a:x axis dtype out ddof keepdims where mean",
    "ones_like zeros_like": "a:x dtype order subok shape",
    "outer": "a:x1 b:x2 out",
    "permute_dims": "a:x axes",
    "polyfit": "x y deg rcond full w cov",
    "ravel": "a:x order",
    "ravel_multi_index": "multi_index dims mode order",
    "repeat": "a:x repeats axis",
    "reshape": "a:x shape order newshape:shape",
    "roll": "a:x shift axis",
    "rot90": "m:x k axes",
    "searchsorted": "a:x1 v:x2 side sorter",
    "select": "condlist:condition choicelist:x1 default",
    "sliding_window_view": "x window_shape axis subok writeable",
    "swapaxes": "a:x axis1 axis2",
    "take": "a:x indices axis out mode",
    "take_along_axis": "arr:x indices axis",
    "tensordot": "a:x1 b:x2 axes",
    "tile": "A:x reps:repetitions",
    "tril triu": "m:x k",
    "unravel_index": "indices shape order",
    "where": "condition x:x1 y:x2",
}
# For each function, the registry's name for each of NumPy's.
_NAMES = {
    function: {each.partition(":")[0]: each.rpartition(":")[2] for each in parameters.split()}
    for functions, parameters in _TABLE.items()
    for function in functions.split()
}
_VARIADIC = {"broadcast_arrays", "einsum", "meshgrid"}
# These never change an answer.
_HINTS = {"kind", "optimize", "overwrite_input", "subok"}
# Nor do the others, at these values or at None.
_USUAL: dict[str, tuple[object, ...]] = {
    "UPLO": ("L",),
    "assume_unique": (False,),
    "axis": (0,),
    "casting": ("same_kind", "safe", "unsafe"),
    "compute_uv": (True,),
    "copy": (True,),
    "cov": (False,),
    "full": (False,),
    "hermitian": (False,),
    "method": ("linear",),
    "mode": ("raise",),
    "order": ("C", "K", "A"),
    "retstep": (False,),
    "return_indices": (False,),
    "returned": (False,),
    "sparse": (False,),
    "where": (True,),
    "writeable": (False,),
}


def _says_nothing(name: str, value: object) -> bool:
    is_plain = type(value) in (bool, int, str)
    return value is None or name in _HINTS or (is_plain and value in _USUAL.get(name, ()))


class _Call:
    """The arguments by the registry's names. `others` are those that it has no parameter for."""

    def __init__(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.name = name
        self.function = operator.attrgetter(name)(ig)
        names, parameters = _NAMES[name], _parameters_of(self.function)
        self.args = args if name in _VARIADIC else ()
        given = [*zip(names.values(), () if self.args else args, strict=False)]
        given += [(names.get(key, key), value) for key, value in kwargs.items()]
        self.fits = len(dict(given)) == len(args) - len(self.args) + len(kwargs) and all(
            key in parameters or key in names.values() for key, _ in given
        )
        # NumPy has a mark of its own for an argument that is left out.
        given = [(key, value) for key, value in given if type(value).__name__ != "_NoValueType"]
        self.own = {key: value for key, value in given if key in parameters}
        self.others = {key: value for key, value in given if key not in parameters}

    def __call__(self, **changes: object) -> Any:
        return self.function(*self.args, **self.own | changes)


@functools.cache
def _parameters_of(function: Function) -> frozenset[str]:
    extra = ["decimals"] if function is ig.round else []
    return frozenset([*inspect.signature(function).parameters, *extra])


def _made_in_order(call: _Call, order: str = "K", shape: Any = None) -> Any:
    if shape is not None:
        model = ig.asarray(call.own["x"])
        call.own["x"] = ig.zeros(shape, model.dtype, model.device)
        if call.own["x"].ndim == model.ndim:
            _core.lie_in_order(call.own["x"], _core.order(model))
    return column_major(call()) if order == "F" else call()


def _laid_out_like(call: _Call, order: str | None = None, shape: Any = None) -> Any:
    if call.name == "copy":
        return ig.asarray(call.own["x"]).copy(order)
    return in_order(_made_in_order(call, shape=shape), order)


def _reshaped(call: _Call, order: str) -> Any:
    x = ig.asarray(call.own["x"])
    if order == "K" and call.name == "ravel":
        return call(x=ig.permute_dims(x, _core.order(x)))
    if order == "C" or (order == "A" and (x.flags.c_contiguous or not x.flags.f_contiguous)):
        return call()
    if order not in ("A", "F"):
        raise ValueError(f"{call.name}: there is no order {order!r}")
    if "shape" in call.own and ig.ndim(call.own["shape"]) > 0:
        call.own["shape"] = tuple(call.own["shape"])[::-1]
    return call(x=x.T).T


def _joined(call: _Call, dtype: Any, casting: str = "same_kind") -> Any:
    return call(arrays=[ig.asarray(x).astype(dtype, casting=casting) for x in call.own["arrays"]])


def _grid(call: _Call, sparse: bool = False, copy: bool = True) -> Any:
    if copy and not sparse:
        return call()
    places = list(range(len(call.args)))
    if call.own.get("indexing", "xy") == "xy":
        places[:2] = places[:2][::-1]
    shapes = ([-1 if axis == place else 1 for axis in range(len(places))] for place in places)
    lines = tuple(
        ig.reshape(x, shape, copy=copy or None) for x, shape in zip(call.args, shapes, strict=True)
    )
    return lines if sparse else tuple(ig.broadcast_arrays(*lines))


def _with_step(call: _Call, retstep: bool) -> Any:
    intervals = call.own.get("num", 50) - bool(call.own.get("endpoint", True))
    span = ig.subtract(call.own["stop"], call.own["start"])
    return (call(), span / intervals if intervals > 0 else ig.nan) if retstep else call()


def _in_place(call: _Call, copy: bool) -> Any:
    x = call.own["x"]
    return call() if copy or not isinstance(x, ig.Array) else _ufuncs.deliver(call(), x)


def _singular_values(call: _Call, compute_uv: bool) -> Any:
    return call() if compute_uv else ig.linalg.svdvals(call.own["x"])


def _reduced(call: _Call, dtype: Any = None, initial: Any = None, where: Any = None) -> Any:
    return with_options(call.name, {"dtype": dtype} | call.own, initial, where)


# How some of the other parameters are honoured. A function takes those that it can.
_WAYS: dict[str, Callable[..., Any]] = {
    "empty eye full ones zeros": _made_in_order,
    "copy empty_like full_like ones_like zeros_like": _laid_out_like,
    "ravel reshape": _reshaped,
    "column_stack concat dstack hstack stack vstack": _joined,
    "meshgrid": _grid,
    "linspace": _with_step,
    "nan_to_num": _in_place,
    "linalg.svd": _singular_values,
    "all any max mean min prod std sum var": _reduced,
    "nanmax nanmean nanmin nanprod nanstd nansum nanvar": _reduced,
}
_HANDLERS = {name: way for names, way in _WAYS.items() for name in names.split()}


def _in_our_terms(call: _Call) -> Any:
    """NotImplemented if there are none."""
    handler = _HANDLERS.get(call.name)
    handled = _parameters_of(handler) if handler else frozenset()
    others = {
        key: value
        for key, value in call.others.items()
        if key != "out" and (value is not None if key in handled else not _says_nothing(key, value))
    }
    if call.name == "round":
        call.function = ig.around
    if call.name == "where" and call.own.keys() == {"condition"}:
        return ig.nonzero(call.own["condition"])
    if not others.keys() <= handled:
        return NotImplemented
    if not others or (handler is _joined and "dtype" not in others):
        required = inspect.signature(call.function).parameters.values()
        if any(p.default is p.empty and p.name not in call.own for p in required) and not call.args:
            return registered(call.name)(**call.own)
        return call()
    assert handler is not None
    return handler(call, **others)


def call(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A call of one of the registry's functions that it could not take as it stands."""
    function = operator.attrgetter(name)(ig)
    if any(map(_core.takes_over, [*args, *kwargs.values()])):
        if not _core.is_transforming() and hasattr(__import__("numpy"), name.partition(".")[0]):
            return numpys(name)(*args, **kwargs)
        args = tuple(ig.asarray(x) if _core.takes_over(x) else x for x in args)
        kwargs = {key: ig.asarray(x) if _core.takes_over(x) else x for key, x in kwargs.items()}
        return function(*args, **kwargs)
    if name not in _NAMES:
        if isinstance(function, _ufuncs.ufunc):
            return _ufuncs.call(function, args, kwargs)
        return getattr(function, "__wrapped__", registered(name))(*args, **kwargs)
    named = _Call(name, args, kwargs)
    if not named.fits:
        return getattr(function, "__wrapped__", registered(name))(*args, **kwargs)
    result = _in_our_terms(named)
    if result is NotImplemented:
        return numpys(name)(*args, **kwargs)
    out = named.others.get("out")
    casting = named.others.get(
        "casting", "unsafe" if _HANDLERS.get(name) is _reduced else "same_kind"
    )
    return result if out is None else _ufuncs.deliver(result, out, casting, name == "clip")
