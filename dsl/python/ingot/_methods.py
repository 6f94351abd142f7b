"""The methods and attributes that an array has in common with NumPy's `ndarray`."""

import math
import operator
import types
from collections.abc import Iterator
from typing import Any

from ingot import _core, _editing, _spellings
from ingot import _functions as ig
from ingot._core import Array
from ingot._dtypes import can_cast
from ingot._dtypes import dtype as as_dtype
from ingot._fallback import compute
from ingot._layouts import in_order, lies_in


class Flags:
    """How an array would lie in NumPy's memory, and whether it may be written."""

    def __init__(self, x: Array) -> None:
        self._array = x
        self.c_contiguous = self.contiguous = x.size == 0 or _core.is_row_major(x)
        self.f_contiguous = self.fortran = x.size == 0 or _core.is_row_major(x.T)
        self.forc = self.c_contiguous or self.f_contiguous
        self.fnc = self.f_contiguous and not self.c_contiguous
        self.owndata = x.base is None and not _core.is_lent(x)
        self.aligned = True

    @property
    def writeable(self) -> bool:
        return _core.is_writable(self._array)

    @writeable.setter
    def writeable(self, allowed: bool) -> None:
        _core.set_writable(self._array, bool(allowed))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Flags) and all(self[key] == other[key] for key in "CFWO")

    __hash__ = None  # type: ignore[assignment]

    def _name(self, key: str) -> str:
        short = {
            "C": "contiguous",
            "F": "fortran",
            "W": "writeable",
            "O": "owndata",
            "A": "aligned",
        }
        if not hasattr(self, name := short.get(key, key.lower())):
            raise KeyError(key)
        return name

    def __getitem__(self, key: str) -> bool:
        return bool(getattr(self, self._name(key)))

    def __setitem__(self, key: str, value: bool) -> None:
        setattr(self, self._name(key), value)


class Flat:
    """An array's elements in row-major order, to read, write and iterate over."""

    def __init__(self, x: Array) -> None:
        self.base = x
        self.index = 0

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Array]:
        return self

    def __next__(self) -> Array:
        if self.index >= self.base.size:
            raise StopIteration
        self.index += 1
        return self[self.index - 1]

    def _coordinates(self, position: int) -> tuple[int, ...]:
        if not -len(self) <= position < len(self):
            raise IndexError(f"index {position} is out of range for {len(self)} elements")
        shape = self.base.shape
        return tuple(position // math.prod(shape[k + 1 :]) % shape[k] for k in range(len(shape)))

    def _places(self, key: Any) -> Array:
        if key is None or isinstance(key, bool) or (isinstance(key, tuple) and len(key) != 1):
            raise IndexError(f"a flat iterator takes one index, not {key!r}")
        return ig.arange(len(self), device=self.base.device)[key]

    def __getitem__(self, key: Any) -> Array:
        if type(key) is int:
            return self.base[self._coordinates(key)]
        return ig.take(self.base, self._places(key))

    def __setitem__(self, key: Any, values: Any) -> None:
        if type(key) is int:
            self.base[self._coordinates(key)] = values
        else:
            _editing.put(self.base, self._places(key), values)

    def __eq__(self, other: Any) -> Any:
        return self.copy() == other

    def __ne__(self, other: Any) -> Any:
        return self.copy() != other

    __hash__ = None  # type: ignore[assignment]

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Any:
        return self.__as_ingot__().__array__(dtype, copy)

    def __as_ingot__(self) -> Array:
        """As in NumPy, a view of a contiguous array, and otherwise a read-only copy."""
        elements = self.base.ravel()
        if not self.base.flags.c_contiguous:
            elements.flags.writeable = False
        return elements

    def copy(self) -> Array:
        return self.base.flatten()


def _one_shape(given: tuple[Any, ...]) -> Any:
    return given[0] if len(given) == 1 else given


class _Methods:
    """Each of these becomes a member of `Array`."""

    def reshape(self: Any, *shape: Any, **options: Any) -> Array:
        """It takes the extents one by one, or as a tuple."""
        if not shape:
            raise TypeError("reshape: 'shape' is missing")
        return ig.reshape(self, _one_shape(shape), **options)

    def transpose(self: Any, *axes: Any) -> Array:
        """It takes the axes one by one, or as a tuple."""
        return ig.permute_dims(self, _one_shape(axes)) if axes else self.T

    def flatten(self: Any, order: str = "C") -> Array:
        """A copy along one axis."""
        return ig.copy(self.reshape(-1) if order == "C" else self.ravel(order))

    def copy(self: Any, order: str = "C") -> Array:
        """The same values in an array of their own."""
        return in_order(self.__copy__(), order)

    def astype(
        self: Any,
        dtype: Any,
        order: str = "K",
        casting: str = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> Array:
        """Converts the values, if `casting` allows that."""
        try:
            wanted = as_dtype(dtype)
        except TypeError:
            return _by_numpy(self, "astype", dtype, order, casting)  # type: ignore[no-any-return]
        if casting != "unsafe" and not can_cast(self, wanted, casting):
            raise TypeError(f"{self.dtype} does not convert to {wanted} by the rule {casting!r}")
        converted = ig.astype(self, wanted, copy=copy or not lies_in(self, order))
        return converted if converted is self else in_order(converted, order)

    def view(self: Any, dtype: Any = None, type: Any = None) -> Array:
        """The same memory, as elements of another type."""
        if dtype is None or dtype is Array or self.dtype == dtype:
            return self[...]  # type: ignore[no-any-return]
        wanted = next((each for each in _core.DType if each == dtype), None)
        if (
            wanted
            and wanted.itemsize == self.itemsize
            and {wanted.kind, self.dtype.kind} <= {*"iuf"}
        ):
            return _core.reinterpreted(self, wanted)
        return _by_numpy(self, "view", dtype)  # type: ignore[no-any-return]

    def conj(self: Any, *args: Any, **options: Any) -> Array:
        """The complex conjugates. As in NumPy, a real array is its own."""
        is_own = self.dtype.kind != "c" and not args and not options
        return self if is_own else ig.conj(self, *args, **options)

    conjugate = conj

    def fill(self: Any, value: Any) -> None:
        """Sets every element."""
        self[...] = ig.asarray(value, self.dtype, self.device).reshape(())

    def sort(self: Any, axis: int = -1, *args: Any, **options: Any) -> None:
        """Sorts in place."""
        self[...] = ig.sort(self, operator.index(axis), *args, **options)

    def partition(self: Any, kth: Any, axis: int = -1, *args: Any, **options: Any) -> None:
        """Partitions in place."""
        self[...] = _spellings.partition(self, kth, operator.index(axis), *args, **options)

    def compress(self: Any, condition: Any, axis: int | None = None, out: Any = None) -> Array:
        """The entries along the axis at which the condition holds."""
        return _spellings.compress(condition, self, axis, out)

    def setflags(self: Any, write: bool | None = None) -> None:
        """Allows or forbids writes."""
        if write is not None:
            self.flags.writeable = write

    def tobytes(self: Any, order: str = "C") -> bytes:
        """The elements, little-endian."""
        return self.ravel(order).__reduce__()[1][0]  # type: ignore[no-any-return]

    def tofile(self: Any, *args: Any, **options: Any) -> None:
        """Writes the elements to a file. NumPy does it."""
        _by_numpy(self, "tofile", *args, **options)

    def byteswap(self: Any, inplace: bool = False) -> Array:
        """Reverses the bytes of each element. NumPy does it."""
        swapped: Array = _by_numpy(self, "byteswap")
        if inplace:
            self[...] = swapped
        elif self.ndim > 1:
            _core.lie_like(swapped, self, False)
        return self if inplace else swapped

    def is_integer(self: Any) -> bool:
        """Whether a scalar is a whole number."""
        return float(self).is_integer()

    def __round__(self: Any, ndigits: int | None = None) -> Any:
        return round(self.item()) if ndigits is None else ig.around(self, ndigits)

    def __trunc__(self: Any) -> int:
        return int(self)

    def __divmod__(self: Any, other: Any) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self: Any, other: Any) -> tuple[Array, Array]:
        return other // self, other % self

    @property
    def itemsize(self: Any) -> int:
        """The bytes in one element."""
        return self.dtype.itemsize  # type: ignore[no-any-return]

    @property
    def flags(self: Any) -> Flags:
        """How it would lie in NumPy's memory, and whether it may be written."""
        return Flags(self)

    @property
    def flat(self: Any) -> Flat:
        """The elements in row-major order."""
        return Flat(self)

    @flat.setter
    def flat(self: Any, values: Any) -> None:
        Flat(self)[:] = values


def _by_numpy(x: Array, method: str, *args: object, **options: object) -> Any:
    return compute(
        f"ndarray.{method}", lambda a, *more: getattr(a, method)(*more, **options), (x, *args), {}
    )


# These take the array as their first argument, and so serve as they are.
_FUNCTIONS = {
    ig: "all any argmax argmin argsort clip cumprod cumsum dot max mean min nonzero "
    "prod ravel repeat round searchsorted squeeze std sum swapaxes take var",
    _spellings: "argpartition choose diagonal trace",
    _editing: "put",
}

for _name, _member in vars(_Methods).items():
    if isinstance(_member, types.FunctionType | property):
        setattr(Array, _name, _member)
for _module, _names in _FUNCTIONS.items():
    for _name in _names.split():
        setattr(Array, _name, _core.method(getattr(_module, _name)))
setattr(Array, "__class_getitem__", classmethod(types.GenericAlias))  # noqa: B010
