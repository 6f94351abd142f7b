"""Pickles of arrays and of transformed functions."""

import functools
import operator
import pickle
import sys
import types
from collections.abc import Callable
from typing import Any

from ingot._core import Array, Device, DType, from_bytes, is_lent, is_scalar
from ingot._registry import registered


def rebuild_array(data: bytes, shape: tuple[int, ...], dtype: str, device: str) -> Array:
    """From a buffer of the elements in row-major order, little-endian.

    Stored pickles name this function, so its name and parameters stay as they are.
    """
    return from_bytes(data, shape, DType[dtype], Device(device))


def reduce_array(x: Array, protocol: int) -> Any:
    """From protocol 5 the elements are lent as a buffer, which may travel out of band."""
    if is_scalar(x):
        return operator.getitem, (x.reshape(()), ())
    if x.flags.f_contiguous and not x.flags.c_contiguous:
        return operator.attrgetter("T"), (x.T,)
    if protocol < 5:
        return x.__reduce__()
    flat = (x.__copy__() if is_lent(x) else x).to_device("cpu").reshape(-1)
    if x.dtype is DType.bfloat16:
        flat = registered("bitcast")(flat, DType.uint16)
    view = memoryview(flat)  # type: ignore[arg-type]
    data = pickle.PickleBuffer(view if view.c_contiguous else view.tobytes())
    return rebuild_array, (data, x.shape, x.dtype.name, str(x.device))


class Transformed(functools.partial[Any]):
    """What a transform makes of a function. It pickles as the call that made it."""

    recipe: tuple[Callable[..., Any], tuple[object, ...]]

    @classmethod
    def of(
        cls, call: Callable[..., Any], transform: Callable[..., Any], f: Any, **options: object
    ) -> Any:
        made = cls(call)
        functools.update_wrapper(made, f, updated=())
        made.recipe = functools.partial(transform, **options), (f,)
        return made

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> Any:
        # As a decorator it has taken the name by which its function would be found.
        name = getattr(self, "__qualname__", "")
        try:
            has_name = operator.attrgetter(name)(sys.modules[self.__module__]) is self
        except (AttributeError, KeyError):
            has_name = False
        return name if has_name else self.recipe
