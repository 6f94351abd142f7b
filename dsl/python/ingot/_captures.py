"""What a function reaches without being given it, so that `compile` can see that change.

It follows the names in the function's code through closures, globals, attributes and containers,
and into the functions that it finds there.
"""

import functools
import operator
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

from ingot._core import Array

_MOST_OBJECTS = 100_000
_LIBRARIES = {*sys.stdlib_module_names, "ingot", "numpy", "scipy"}

Getter = Callable[[], object]


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _is_library(module: object) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in _LIBRARIES


def _items(container: Any, keys: Any) -> list[Getter]:
    return [functools.partial(operator.getitem, container, key) for key in keys]


def _attributes(owner: object, *names: str) -> list[Getter]:
    return [functools.partial(getattr, owner, name, None) for name in names]


class Captures:
    """The arrays and numbers that `f` reaches now, and each step on the way to them."""

    def __init__(self, f: object) -> None:
        self._names = {"__call__"}
        # An attribute may be named by code that is found after its owner.
        known = -1
        while known != len(self._names):
            known = len(self._names)
            self.arrays: list[Array] = []
            self._steps: list[tuple[Getter, object]] = []
            self._contents: list[tuple[Getter, object]] = []
            self._matters: dict[int, tuple[object, bool]] = {}
            self._visit(f, 0)

    def have_changed(self) -> bool:
        try:
            for get, then in self._steps:
                if get() is not then:
                    return True
            return any(get() != then for get, then in self._contents) if self._contents else False
        except (LookupError, ValueError):
            return True

    def _ways_on(self, value: Any) -> list[Getter]:
        if isinstance(value, dict | list | tuple):
            return _items(value, value if isinstance(value, dict) else range(len(value)))
        if isinstance(value, functools.partial):
            return _attributes(value, "func", "args", "keywords")
        if isinstance(value, types.MethodType | property):
            return _attributes(value, "__func__", "__self__", "fget")
        if isinstance(value, types.FunctionType):
            if _is_library(value.__globals__.get("__name__")):
                return _attributes(value, "__wrapped__")
            names = set(_names_in(value.__code__))
            self._names |= names
            cells = [_attributes(cell, "cell_contents")[0] for cell in value.__closure__ or ()]
            defaults = _attributes(value, "__defaults__", "__kwdefaults__")
            return _items(value.__globals__, names & value.__globals__.keys()) + cells + defaults
        if isinstance(value, types.ModuleType) and _is_library(value.__name__):
            return []
        kinds = value.__mro__ if isinstance(value, type) else (value, *type(value).__mro__)
        ways = []
        for owner in kinds:
            if isinstance(owner, type) and _is_library(owner.__module__):
                continue
            members = getattr(owner, "__dict__", {})
            ways += _items(members, self._names & members.keys())
            slots = [k for k in self._names if type(members.get(k)) is types.MemberDescriptorType]
            ways += _attributes(value, *slots)
        return ways

    def _visit(self, value: Any, depth: int) -> bool:
        """Whether it is an array or a number, or leads to one."""
        if isinstance(value, int | float | complex | str) or value is None:
            return True
        if id(value) in self._matters or len(self._matters) > _MOST_OBJECTS or depth > 50:
            return self._matters.get(id(value), (value, False))[1]
        self._matters[id(value)] = value, True
        if isinstance(value, Array):
            self.arrays.append(value)
        elif hasattr(type(value), "__array_interface__") and hasattr(value, "tobytes"):
            self._contents.append((value.tobytes, value.tobytes()))
        elif not hasattr(type(value), "__dlpack__"):
            self._matters[id(value)] = value, self._follow(value, depth)
        return self._matters[id(value)][1]

    def _follow(self, value: Any, depth: int) -> bool:
        matters, arrays = False, len(self.arrays)
        for get in self._ways_on(value):
            try:
                found = get()
            except ValueError:
                continue
            if not self._visit(found, depth + 1):
                continue
            # These never change, though what they hold may.
            is_fixed = isinstance(value, tuple | types.MethodType | functools.partial | property)
            if not is_fixed and (found is not None or not isinstance(value, types.FunctionType)):
                self._steps.append((get, found))
            matters |= found is not None
        if isinstance(value, dict | list) and len(self.arrays) > arrays:
            self._contents.append((value.__len__, len(value)))
        return matters or isinstance(value, types.FunctionType)
