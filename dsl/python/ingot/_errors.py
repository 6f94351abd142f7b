"""Ingot's failures, as the classes that NumPy would raise."""

import functools
import sys


class AxisError(ValueError, IndexError):
    """An axis that the array does not have."""


class LinAlgError(ValueError):
    """A matrix that is singular, is not positive definite, or has no such factorisation."""


class DeviceError(RuntimeError):
    """A device or a library that is missing or has failed, or arrays on different devices."""


_CLASSES: dict[str, type[Exception]] = {
    "axis": AxisError,
    "device": DeviceError,
    "file": OSError,
    "index": IndexError,
    "internal": SystemError,
    "linalg": LinAlgError,
    "memory": MemoryError,
    "overflow": OverflowError,
    "type": TypeError,
    "value": ValueError,
}
_IN_NUMPY = {"axis": "numpy.exceptions", "linalg": "numpy.linalg"}


@functools.cache
def _joined(kind: str, theirs: type[Exception]) -> type[Exception]:
    ours = _CLASSES[kind]
    members = {"__module__": "ingot", "__reduce__": lambda self: (exception, (kind, str(self)))}
    return type(ours.__name__, (ours, theirs), members)


def exception(kind: str, message: str) -> Exception:
    """Where NumPy is in use and has a class of the same name, this is one of those too."""
    ours = _CLASSES[kind]
    theirs = getattr(sys.modules.get(_IN_NUMPY.get(kind, "")), ours.__name__, None)
    return (_joined(kind, theirs) if theirs else ours)(message)
