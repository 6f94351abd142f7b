"""Element types as NumPy's programs use them: with attributes, as constructors and in classes."""

import importlib
import numbers
import sys
from typing import Any

from ingot import _core
from ingot._core import Array, DType
from ingot._creation import asarray
from ingot._dtypes import dtype

__all__ = [
    "complexfloating",
    "floating",
    "generic",
    "inexact",
    "integer",
    "isscalar",
    "issubdtype",
    "number",
    "signedinteger",
    "unsignedinteger",
]

_KINDS = dict(zip(DType, "biiiiuuuuffffcc", strict=True))
_CHARS = dict(zip(DType, "?bhilBHILeEfdFD", strict=True))


def _type_of_scalar(x: object) -> Any:
    """None if it is neither Ingot's scalar nor NumPy's."""
    numpy = sys.modules.get("numpy")
    is_scalar = (
        _core.is_scalar(x) if isinstance(x, Array) else numpy and isinstance(x, numpy.generic)
    )
    return getattr(x, "dtype") if is_scalar else None  # noqa: B009


def _in_numpy(self: DType) -> Any:
    if self is DType.bfloat16:
        try:
            importlib.import_module("ml_dtypes")
        except ImportError:
            raise TypeError("NumPy has no bfloat16; install ml_dtypes, or use astype") from None
    return importlib.import_module("numpy").dtype(self.name)


def _construct(self: DType, value: object = 0, /) -> Array:
    if isinstance(value, str):
        value = {"c": complex, "f": float}.get(self.kind, int)(value)
    x = asarray(value, self)
    return x[()] if x.ndim == 0 else x


def _byte_order(self: DType) -> str:
    return "|" if self.itemsize == 1 else "<"


for _name, _value in {
    "__call__": _construct,
    "__instancecheck__": lambda self, x: self == _type_of_scalar(x),
    "__in_numpy__": property(_in_numpy),
    "__numpy_dtype__": property(_in_numpy),
    # NumPy looked here before it had the name above.
    "dtype": property(_in_numpy),
    "type": property(lambda self: _in_numpy(self).type if "numpy" in sys.modules else self),
    "kind": property(_KINDS.__getitem__),
    "char": property(_CHARS.__getitem__),
    "str": property(lambda self: f"{_byte_order(self)}{self.kind}{self.itemsize}"),
    "byteorder": property(lambda self: _byte_order(self).replace("<", "=")),
    "base": property(lambda self: self),
    "fields": None,
    "hasobject": False,
    "isnative": True,
    "metadata": None,
    "names": None,
    "ndim": 0,
    "shape": (),
    "subdtype": None,
}.items():
    setattr(DType, _name, _value)


class _Kind(type):
    """A class of scalars, which holds the types whose `kind` is among its `kinds`."""

    kinds: str

    def __instancecheck__(cls, x: object) -> bool:
        found = _type_of_scalar(x)
        return found is not None and found.kind in cls.kinds

    def __subclasscheck__(cls, other: Any) -> bool:
        is_pythons = other in (bool, int, float, complex)
        return not is_pythons and issubdtype(other, cls)

    @property
    def __in_numpy__(cls) -> Any:
        return getattr(sys.modules["numpy"], cls.__name__)


generic = _Kind("generic", (), {"kinds": "biufcmMOSUV"})
number = _Kind("number", (), {"kinds": "iufc"})
integer = _Kind("integer", (), {"kinds": "iu"})
signedinteger = _Kind("signedinteger", (), {"kinds": "i"})
unsignedinteger = _Kind("unsignedinteger", (), {"kinds": "u"})
inexact = _Kind("inexact", (), {"kinds": "fc"})
floating = _Kind("floating", (), {"kinds": "f"})
complexfloating = _Kind("complexfloating", (), {"kinds": "c"})


def _as_kind(x: Any) -> Any:
    """NumPy's classes of scalars have the same names."""
    is_theirs = getattr(x, "__module__", None) == "numpy" and isinstance(x, type)
    return globals()[x.__name__] if is_theirs and x.__name__ in __all__ else x


def issubdtype(arg1: Any, arg2: Any) -> bool:
    """Whether a type is another, or is in a class such as `floating`."""
    own, other = _as_kind(arg1), _as_kind(arg2)
    try:
        own, other = (x if isinstance(x, _Kind) else dtype(x) for x in (own, other))
    except TypeError:
        theirs = (getattr(x, "__in_numpy__", x) for x in (arg1, arg2))
        return bool(importlib.import_module("numpy").issubdtype(*theirs))
    if not isinstance(other, _Kind):
        return own is other
    return set(own.kinds if isinstance(own, _Kind) else own.kind) <= set(other.kinds)


def isscalar(element: object) -> bool:
    """Whether it is a number, a string or one element, and no array."""
    plain = numbers.Number | str | bytes
    return isinstance(element, plain) or _type_of_scalar(element) is not None
