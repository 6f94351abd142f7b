"""Ingot's failures. Each has its name in C++, and is also what NumPy would raise."""

import builtins
import functools
import sys


class ArgumentError(ValueError):
    """A value, an option or a setting that makes no sense."""


class ShapeError(ValueError):
    """Shapes or axes that do not fit."""


class AxisError(ShapeError, IndexError):
    """An axis that the array does not have."""


class LinAlgError(ValueError):
    """A matrix that is singular, is not positive definite, or has no such factorisation."""


class DeviceError(RuntimeError):
    """A device or a library that is missing or has failed, or arrays on different devices."""


class FileError(OSError):
    """A file that cannot be read or written, or whose contents are not what it claims."""


class CheckError(FloatingPointError):
    """What the checking mode has found."""


class LimitError(RuntimeError):
    """A run that would have passed one of its limits."""


class MemoryLimitError(LimitError):
    """It was `max_bytes`."""


class WorkLimitError(LimitError):
    """It was `max_work`."""


class StoppedError(LimitError):
    """An evaluation that was cancelled, or passed its deadline. Its arrays are as they were."""


class InternalError(SystemError):
    """A bug in Ingot."""


_IN_NUMPY = {"AxisError": "numpy.exceptions", "LinAlgError": "numpy.linalg"}


@functools.cache
def _joined(name: str, theirs: type[Exception]) -> type[Exception]:
    members = {"__module__": "ingot", "__reduce__": lambda self: (exception, (name, str(self)))}
    return type(name, (globals()[name], theirs), members)


def exception(name: str, message: str) -> Exception:
    """Where NumPy is in use and has a class of the same name, this is one of those too."""
    ours: type[Exception] = globals().get(name) or getattr(builtins, name)
    theirs = getattr(sys.modules.get(_IN_NUMPY.get(name, "")), name, None)
    return (_joined(name, theirs) if theirs else ours)(message)
