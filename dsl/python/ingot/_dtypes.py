"""Facts about element types, and the standard's inspection of the library."""

import dataclasses
import math
import types
from typing import Any, cast

from ingot import _core
from ingot._core import Array, Device, DType, Outcome
from ingot._registry import overrides, registered
from ingot._typing import Where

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

_NUMBERS = (bool, int, float, complex)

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

    tiny = property(lambda self: self.smallest_normal)
    smallest_subnormal = property(lambda self: self.smallest_normal * self.eps)
    epsneg = property(lambda self: self.eps / 2)
    nmant = property(lambda self: _FORMATS[self.dtype][0])
    maxexp = property(lambda self: _FORMATS[self.dtype][1] + 1)
    minexp = property(lambda self: 1 - _FORMATS[self.dtype][1])
    precision = property(lambda self: int(-math.log10(self.eps)))
    resolution = property(lambda self: 10.0**-self.precision)


@dataclasses.dataclass(frozen=True)
class IntegerInfo:
    """What `iinfo` gives."""

    bits: int
    max: int
    min: int
    dtype: DType


class _DTypes(type):
    def __instancecheck__(cls, x: object) -> bool:
        return isinstance(x, DType)

    def __call__(cls, name: Any, /) -> DType:
        if isinstance(name, DType):
            return name
        named = DType.float64 if name is None else name
        return cast(DType, registered("result_type", Outcome.on_host)(named, named))

    def __getitem__(cls, parameter: object) -> object:
        return types.GenericAlias(cls, parameter)


dtype: Any = _DTypes(
    "dtype", (), {"__doc__": "The type that a name such as 'f4', or a class, stands for."}
)


def _type_of(x: Any) -> DType:
    """Of an array or a scalar too, whoever's it is."""
    is_value = not isinstance(x, type | DType) and hasattr(x, "dtype")
    return cast(DType, dtype(x.dtype if is_value else type(x) if type(x) in _NUMBERS else x))


def finfo(type: Any, /) -> FloatInfo:
    """The limits of a floating type, or of the parts of a complex one."""
    real = _PARTS.get(_type_of(type), _type_of(type))
    if real not in _FORMATS:
        raise ValueError(f"finfo: {real} is not a floating type")
    fraction, exponent = _FORMATS[real]
    largest = (2 - 2.0**-fraction) * 2.0**exponent
    return FloatInfo(
        8 * real.itemsize, 2.0**-fraction, largest, -largest, 2.0 ** (1 - exponent), real
    )


def iinfo(type: Any, /) -> IntegerInfo:
    """The limits of an integer type."""
    whole = _type_of(type)
    if whole not in _KINDS["integral"]:
        raise ValueError(f"iinfo: {whole} is not an integer type")
    bits = 8 * whole.itemsize
    least = -(1 << (bits - 1)) if whole in _SIGNED else 0
    return IntegerInfo(bits, least + (1 << bits) - 1, least, whole)


def isdtype(dtype: Any, kind: Kind) -> bool:
    """Whether a type is that one, or of that kind, such as 'integral' or 'real floating'."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return _type_of(dtype) is _type_of(kind)
    if kind not in _KINDS:
        raise ValueError(f"isdtype: the kind {kind!r} is none of {', '.join(_KINDS)}")
    return _type_of(dtype) in _KINDS[kind]


@overrides("result_type")
def result_type(*arrays_and_dtypes: Any) -> DType:
    """In Python it takes any number of types, arrays and numbers. The numbers are weak."""
    if not arrays_and_dtypes:
        raise ValueError("result_type: needs at least one argument")
    common = DType.bool
    for x in arrays_and_dtypes:
        if type(x) not in _NUMBERS:
            common = cast(DType, registered("result_type", Outcome.on_host)(common, _type_of(x)))
    for x in arrays_and_dtypes:
        if type(x) in _NUMBERS:
            common = (registered("zeros")((), common, device="cpu") + type(x)()).dtype
    return common


def promote_types(type1: Any, type2: Any, /) -> DType:
    """The type that holds both."""
    return result_type(dtype(type1), dtype(type2))


def can_cast(from_: Any, to: Any, /, casting: str = "safe") -> bool:
    """Whether promotion can turn the one type into the other, or another of NumPy's rules can."""
    source, target = _type_of(from_), _type_of(to)
    if casting in ("no", "equiv", "unsafe"):
        return source is target or casting == "unsafe"
    if casting == "same_kind":
        return "buifc".index(source.kind) <= "buifc".index(target.kind)
    if casting != "safe":
        raise ValueError(f"there is no rule of casting {casting!r}")
    return result_type(source, target) is target


@overrides("astype")
def astype(x: Array, dtype: DType, *, copy: bool = True, device: Where = None) -> Array:
    convert = registered("astype", Outcome.elementwise)
    if (
        not copy
        and isinstance(x, Array)
        and x.dtype == dtype
        and (device is None or Device(str(device)) == x.device)
    ):
        return x
    if not isinstance(x, Array):
        return convert(registered("asarray", Outcome.created)(x, device=device), dtype)
    if x.dtype == dtype:
        converted = x.__copy__()
    elif x.ndim == 0 and not _core.is_scalar(x):
        converted = registered("astype", Outcome.created)(x, dtype)
    else:
        converted = convert(x, dtype)
    return converted if device is None else converted.to_device(device)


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
