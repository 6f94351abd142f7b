"""The class of sparse matrices, and its exchange with SciPy."""

import dataclasses
import functools
import importlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ingot import _creation
from ingot._core import Array, Device, DType, Outcome
from ingot._registry import registered

__all__ = ["borrow", "csr_array"]

F = TypeVar("F", bound=Callable[..., Any])


def _call(name: str, *args: object, **kwargs: object) -> Any:
    """The registry takes and gives a matrix as the tuple of its parts."""

    def plain(x: object) -> object:
        return tuple(vars(x).values()) if isinstance(x, csr_array) else x

    result: Any = registered(f"sparse.{name}", Outcome.computed)(
        *map(plain, args), **{key: plain(x) for key, x in kwargs.items()}
    )
    if not isinstance(result, tuple):
        return result
    matrix = object.__new__(csr_array)
    vars(matrix).update(zip(csr_array.__dataclass_fields__, result, strict=True))
    return matrix


def of_matrices(name: str) -> Callable[[F], F]:
    """As `native`, for a function that takes or gives a sparse matrix."""

    def replace(declared: F) -> F:
        @functools.wraps(declared)
        def call(*args: object, **kwargs: object) -> Any:
            return _call(declared.__name__, *args, **kwargs)

        call.__doc__ = registered(name).__doc__
        return cast(F, call)

    return replace


def _from(source: Any, shape: Any) -> "csr_array":
    if isinstance(source, csr_array):
        return source
    if hasattr(source, "tocoo"):
        entries = source.tocoo()
        source, shape = (entries.data, (entries.row, entries.col)), entries.shape
    if not isinstance(source, tuple):
        return cast(csr_array, _call("from_dense", source))
    if shape is None or len(source) not in (2, 3):
        raise TypeError(
            "csr_array: a tuple is (data, indices, indptr) or (data, (rows, columns)), with a shape"
        )
    if len(source) == 3:
        return cast(csr_array, _call("csr", *source, shape))
    return cast(csr_array, _call("from_coordinates", source[0], *source[1], shape))


@dataclasses.dataclass(init=False, repr=False, eq=False, frozen=True)
class csr_array:
    """A sparse matrix in compressed rows. It is a tree, so it can be a traced function's argument.

    It is made from a dense array, from any of SciPy's matrices, or with a shape from
    `(data, indices, indptr)` or `(data, (rows, columns))`.
    """

    data: Array
    indices: Array
    indptr: Array
    _width: Array
    _divisions: Array

    # Arrays then leave their operators to this class.
    __array_ufunc__ = None
    ndim = 2

    def __init__(self, source: Any, /, shape: tuple[int, int] | None = None) -> None:
        made = _from(source, shape)
        if shape is not None and tuple(shape) != made.shape:
            raise ValueError(f"csr_array: the matrix has shape {made.shape}, not {shape}")
        vars(self).update(vars(made))

    @property
    def shape(self) -> tuple[int, int]:
        return self.indptr.size - 1, self._width.shape[1]

    @property
    def nnz(self) -> int:
        return self.data.size

    @property
    def dtype(self) -> DType:
        return self.data.dtype

    @property
    def device(self) -> Device:
        return self.data.device

    @property
    def T(self) -> Any:
        """The transpose, which takes a sort. Keep it if it is needed again."""
        return _call("transpose", self)

    def __repr__(self) -> str:
        return f"<csr_array of shape {self.shape} with {self.nnz} values of {self.dtype}>"

    def toarray(self) -> Any:
        return _call("to_dense", self)

    def to_scipy(self) -> Any:
        """A copy, as SciPy's `csr_array`."""
        parts = tuple(
            x.to_device("cpu").__array__().copy() for x in (self.data, self.indices, self.indptr)
        )
        return importlib.import_module("scipy.sparse").csr_array(parts, self.shape)

    def to_device(self, device: Device | str) -> "csr_array":
        parts = (x.to_device(device) for x in (self.data, self.indices, self.indptr))
        return csr_array(tuple(parts), self.shape)

    def astype(self, dtype: Any) -> Any:
        return _call("with_data", self, self.data.astype(dtype))

    def diagonal(self) -> Any:
        return _call("diagonal", self)

    def sum(self, axis: int | None = None) -> Any:
        return _call("sum", self, axis)

    def __matmul__(self, x: Any) -> Any:
        return _call("matmul", self, _dense(x))

    def __rmatmul__(self, x: Any) -> Any:
        return _call("rmatmul", x, self)

    def __mul__(self, factor: Any) -> Any:
        return _call("multiply", self, _dense(factor))

    def __truediv__(self, divisor: Any) -> Any:
        if getattr(divisor, "ndim", 0) > 0:
            return self * (1 / divisor)
        return _call("with_data", self, self.data / divisor)

    def __neg__(self) -> Any:
        return _call("with_data", self, -self.data)

    def __add__(self, other: Any) -> Any:
        return _call("add", self, other) if isinstance(other, csr_array) else self.toarray() + other

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    __radd__ = __add__
    __rmul__ = multiply = __mul__
    dot = __matmul__


def _dense(x: Any) -> Any:
    if isinstance(x, csr_array) or hasattr(x, "tocoo"):
        raise TypeError("Ingot does not multiply two sparse matrices; use toarray on one of them")
    return x


def borrow(matrix: Any, /) -> csr_array:
    """One of SciPy's matrices in the CSR format, with no copy. Its indices must be sorted."""
    if getattr(matrix, "format", None) != "csr":
        raise TypeError("sparse.borrow: takes SciPy's CSR format; csr_array copies any other")
    parts = {
        name: _creation.borrow(getattr(matrix, name)) for name in ("data", "indices", "indptr")
    }
    made = csr_array(tuple(parts.values()), matrix.shape)
    # A result is a value, which would not follow SciPy's memory.
    vars(made).update({name: x for name, x in parts.items() if x.dtype == vars(made)[name].dtype})
    return made
