"""What other packages need of an array that is not NumPy's, to give NumPy's answers."""

import functools
import importlib
import operator
import sys
import types
from typing import Any

from ingot._core import Array, DType
from ingot._fallback import Function, compute

_OPERATORS = {
    "+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow",
    "@": "matmul", "&": "and_", "|": "or_", "^": "xor", "<<": "lshift", ">>": "rshift",
    "==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge",
}  # fmt: skip


def holds_only_numpys(x: object) -> bool:
    """Whether a container is pandas' or NumPy's. Those of xarray and Dask can hold Ingot's."""
    is_numpys = type(x).__module__ == "numpy"
    return is_numpys or (not isinstance(x, Array) and hasattr(x, "__pandas_priority__"))


def hand_over(symbol: str, a: object, b: object) -> Any:
    """An operator between an array and another library's container."""
    if not holds_only_numpys(a) and not holds_only_numpys(b):
        return NotImplemented
    return compute(symbol, getattr(operator, _OPERATORS[symbol]), (a, b), {})


def _with_numpys_dtype(function: Function) -> Function:
    @functools.wraps(function)
    def call(dtype: Any, *args: object, **kwargs: object) -> Any:
        is_ours = isinstance(dtype, DType) and dtype is not DType.bfloat16
        return function(dtype.__in_numpy__ if is_ours else dtype, *args, **kwargs)

    return call


def _adapt_xarray() -> None:
    """xarray has no way to register an array, so this mends how it treats Ingot's, and no other.

    Its adapter for arrays of the standard would set only a diagonal when given two lists, so they
    get the one for arrays that index as NumPy's do. And its rules for types want NumPy's own.
    """
    indexing: Any = sys.modules.get("xarray.core.indexing")
    dtypes = sys.modules.get("xarray.core.dtypes")
    standard = getattr(indexing, "ArrayApiIndexingAdapter", None)
    if standard is None or dtypes is None or "__new__" in vars(standard):
        return

    def choose(kind: type, array: object = None) -> object:
        if isinstance(array, Array):
            return indexing.NdArrayLikeIndexingAdapter(array)
        return object.__new__(kind)

    standard.__new__ = staticmethod(choose)
    for name in vars(dtypes).keys() & {"isdtype", "maybe_promote"}:
        setattr(dtypes, name, _with_numpys_dtype(getattr(dtypes, name)))


class _Namespace:
    """`__array_namespace__`, which xarray looks for in each array that it is given."""

    def __init__(self, method: Any) -> None:
        self._method = method

    def __get__(self, x: Array | None, owner: object = None) -> Any:
        _adapt_xarray()
        return self._method if x is None else types.MethodType(self._method, x)


def _to_numpy(x: Array, dtype: object = None, **_: object) -> Any:
    """A copy as NumPy's array. Without it, Matplotlib takes a matrix for a list of rows."""
    return importlib.import_module("numpy").array(x, dtype)


def _pandas_priority(x: Array) -> int:
    """A data frame cannot take a matrix of ours, and by this leaves the work to `hand_over`."""
    return 5000 if x.ndim == 2 else 0


for _name, _member in {
    "__array_namespace__": _Namespace(Array.__array_namespace__),
    "__array_priority__": 0.0,
    "__pandas_priority__": property(_pandas_priority),
    "to_numpy": _to_numpy,
    # By these pandas knows what it should convert with that method, and that it has no `NA`.
    "_typ": "npy_extension",
    "_hasna": False,
}.items():
    setattr(Array, _name, _member)
