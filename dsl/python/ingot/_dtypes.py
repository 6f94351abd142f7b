"""Facts about element types, and the standard's inspection of the library."""

import dataclasses

from ingot import _core
from ingot._core import Array, Device, DType, apply
from ingot._typing import Operand, Where

_SIGNED = (DType.int8, DType.int16, DType.int32, DType.int64)
_UNSIGNED = (DType.uint8, DType.uint16, DType.uint32, DType.uint64)
_REAL = (DType.float16, DType.bfloat16, DType.float32, DType.float64)
_COMPLEX = (DType.complex64, DType.complex128)
_KINDS: dict[str, tuple[DType, ...]] = {
    "bool": (DType.bool,),
    "signed integer": _SIGNED,
    "unsigned integer": _UNSIGNED,
    "integral": _SIGNED + _UNSIGNED,
    "real floating": _REAL,
    "complex floating": _COMPLEX,
    "numeric": _SIGNED + _UNSIGNED + _REAL + _COMPLEX,
}
# The bits of the fraction, and the largest exponent.
_FORMATS = dict(zip(_REAL, [(10, 15), (7, 127), (23, 127), (52, 1023)], strict=True))
_PARTS = {DType.complex64: DType.float32, DType.complex128: DType.float64}

Kind = DType | str | tuple[DType | str, ...]


@dataclasses.dataclass(frozen=True)
class FloatInfo:
    """What `finfo` gives."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


@dataclasses.dataclass(frozen=True)
class IntegerInfo:
    """What `iinfo` gives."""

    bits: int
    max: int
    min: int
    dtype: DType


def _type_of(x: DType | Array) -> DType:
    if not isinstance(x, DType | Array):
        raise TypeError(f"expected an Ingot dtype or array, not {x!r}")
    return x.dtype if isinstance(x, Array) else x


def finfo(type: DType | Array, /) -> FloatInfo:
    """The limits of a floating type, or of the parts of a complex one."""
    dtype = _PARTS.get(_type_of(type), _type_of(type))
    if dtype not in _FORMATS:
        raise ValueError(f"finfo: {dtype} is not a floating type")
    fraction, exponent = _FORMATS[dtype]
    largest = (2 - 2.0**-fraction) * 2.0**exponent
    return FloatInfo(
        8 * dtype.itemsize, 2.0**-fraction, largest, -largest, 2.0 ** (1 - exponent), dtype
    )


def iinfo(type: DType | Array, /) -> IntegerInfo:
    """The limits of an integer type."""
    dtype = _type_of(type)
    if dtype not in _KINDS["integral"]:
        raise ValueError(f"iinfo: {dtype} is not an integer type")
    bits = 8 * dtype.itemsize
    least = -(1 << (bits - 1)) if dtype in _SIGNED else 0
    return IntegerInfo(bits, least + (1 << bits) - 1, least, dtype)


def isdtype(dtype: DType, kind: Kind) -> bool:
    """Whether a type is that one, or of that kind, such as 'integral' or 'real floating'."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if isinstance(kind, DType):
        return _type_of(dtype) == kind
    if kind not in _KINDS:
        raise ValueError(f"isdtype: the kind {kind!r} is none of {', '.join(_KINDS)}")
    return _type_of(dtype) in _KINDS[kind]


def result_type(*arrays_and_dtypes: DType | Operand) -> DType:
    """The type of an operation on these, by NumPy 2's rules. Python's numbers are weak."""
    numbers = [x for x in arrays_and_dtypes if isinstance(x, int | float | complex)]
    types = [_type_of(x) for x in arrays_and_dtypes if not isinstance(x, int | float | complex)]
    if not types and not numbers:
        raise ValueError("result_type: needs at least one argument")
    common = DType.bool
    for dtype in types:
        common = _core.call("result_type", common, dtype)
    for number in numbers:
        common = (apply("zeros", (), common, device="cpu") + type(number)()).dtype
    return common


def can_cast(from_: DType | Array, to: DType, /) -> bool:
    """Whether promotion can turn the one type into the other."""
    return result_type(from_, to) == to


def astype(x: Array, dtype: DType, /, *, copy: bool = True, device: Where = None) -> Array:
    """Converts the values. A float becomes an integer by truncating and saturating."""
    if not copy and x.dtype == dtype and (device is None or Device(str(device)) == x.device):
        return x
    if not isinstance(x, Array):
        return apply("astype", _core.create("asarray", x, None, device=device), dtype)
    if x.dtype == dtype:
        converted = x.__copy__()
    elif x.ndim == 0 and not _core.is_scalar(x):
        converted = _core.create("astype", x, dtype)
    else:
        converted = apply("astype", x, dtype)
    return converted if device is None else converted.to_device(device)


def bitcast(x: Array, dtype: DType, /) -> Array:
    """The same bits as another real type of the same size."""
    return apply("bitcast", x, dtype)


class Info:
    """What the library and its devices have."""

    def capabilities(self) -> dict[str, int]:
        """The optional features of the standard."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 32}

    def default_device(self) -> Device:
        """Where new arrays go."""
        return _core.default_device()

    def default_dtypes(self, *, device: Where = None) -> dict[str, DType]:
        """The types that Python's numbers become."""
        return {
            "real floating": DType.float64,
            "complex floating": DType.complex128,
            "integral": DType.int64,
            "indexing": DType.int64,
        }

    def dtypes(self, *, device: Where = None, kind: Kind | None = None) -> dict[str, DType]:
        """The standard's types by name, which leave out the 16-bit floats."""
        standard = (dtype for dtype in DType if dtype not in (DType.float16, DType.bfloat16))
        return {dtype.name: dtype for dtype in standard if kind is None or isdtype(dtype, kind)}

    def devices(self) -> tuple[Device, ...]:
        """The devices that can be used."""
        return tuple(_core.devices())


def __array_namespace_info__() -> Info:
    """The standard's inspection interface."""
    return Info()
