"""What a function reaches without being given it, so that `compile` can see that change.

It follows the names in the function's code through closures, globals, attributes and containers,
and into the functions that it finds there.
"""

import collections
import dis
import functools
import operator
import pickle
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ingot._core import Array

_MOST_OBJECTS = 100_000
_LIBRARIES = {*sys.stdlib_module_names, "ingot", "numpy", "scipy"}
_GENERATORS = {"random", "numpy.random._generator", "numpy.random.mtrand", "ingot._generators"}
_PLAIN = {bool, int, float, complex, str, bytes, type(None)}
# Code that uses one of these may read any attribute.
_REFLECTION = {"getattr", "vars", "__dict__", "attrgetter"}
# No operator calls these.
_LIFE_CYCLE = {"__init__", "__post_init__", "__new__", "__del__", "__repr__", "__setstate__"}
_ABSENT = object()


class _Place(NamedTuple):
    """Where a value is kept, under the name by which code would come to it."""

    name: str
    get: Callable[[], Any]
    put: Callable[[Any], object] | None = None


def _entry(name: str, container: Any, key: object) -> _Place:
    put = functools.partial(operator.setitem, container, key)
    if isinstance(container, dict | types.MappingProxyType):
        return _Place(name, functools.partial(container.get, key, _ABSENT), put)
    return _Place(name, functools.partial(operator.getitem, container, key), put)


def _attribute(name: str, owner: object, key: str) -> _Place:
    get = functools.partial(getattr, owner, key, _ABSENT)
    return _Place(name, get, functools.partial(setattr, owner, key))


@functools.lru_cache(maxsize=4096)
def _names_in(code: types.CodeType) -> tuple[frozenset[str], collections.Counter[str]]:
    """All that may be names of attributes, and how often each variable or attribute is loaded."""
    names = {*code.co_names, *(x for x in code.co_consts if isinstance(x, str))}
    loads = collections.Counter(
        each.argval
        for each in dis.get_instructions(code)
        if each.opname in ("LOAD_ATTR", "LOAD_DEREF", "LOAD_GLOBAL")
    )
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            names |= _names_in(constant)[0]
            loads += _names_in(constant)[1]
    return frozenset(names), loads


@functools.lru_cache(maxsize=4096)
def _globals_in(code: types.CodeType) -> frozenset[str]:
    instructions = dis.get_instructions(code)
    own = frozenset(x.argval for x in instructions if x.opname.endswith(("_GLOBAL", "LOAD_NAME")))
    return own.union(*(_globals_in(x) for x in code.co_consts if isinstance(x, types.CodeType)))


def _is_library(module: object) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in _LIBRARIES


def _is_special(name: str, member: object) -> bool:
    return name.startswith("__") and name not in _LIFE_CYCLE and type(member) is types.FunctionType


def _state_of(generator: Any) -> bytes:
    get = getattr(generator, "getstate", None) or getattr(generator, "get_state", None)
    return pickle.dumps(get() if get else generator.bit_generator.state)


class Captures:
    """All that `f` reaches now, but for what lies behind the ignored names."""

    def __init__(self, f: object, ignored: Iterable[str] = ()) -> None:
        self._ignored = set(ignored)
        self._names: set[str] = set()
        # An attribute may be named by code that is found after its owner.
        known = -1
        while known != len(self._names):
            known = len(self._names)
            self._walk(f)
        self._getters = [place.get for place, _ in self._bindings]
        self._values = [value for _, value in self._bindings]

    def have_changed(self) -> bool:
        try:
            return not all(
                map(operator.is_, map(operator.call, self._getters), self._values)
            ) or any(get() != then for _, get, then in self._contents)
        except (LookupError, ValueError):
            return True

    def generator_states(self) -> list[bytes]:
        """Of the other libraries' random numbers that it may draw."""
        shared = [sys.modules.get("random"), sys.modules.get("numpy.random")]
        return [_state_of(each) for each in self._generators + shared if each is not None]

    def changes(self) -> set[str]:
        """The names of what has changed. A replaced array is put back, and is an error."""
        moved = [(place, then) for place, then in self._bindings if _now(place.get) is not then]
        lost = [(place, then) for place, then in moved if isinstance(then, Array) and place.put]
        for place, then in lost:
            assert place.put is not None
            if _now(place.get) is not _ABSENT:
                place.put(then)
        if lost:
            raise ValueError(
                f"compile: the function replaces an array that it captures as {lost[0][0].name!r}; "
                "take that as an argument, and return the new one"
            )
        names = {name for name, get, then in self._contents if get() != then}
        return names | {place.name for place, _ in moved}

    def is_only_written(self, name: str) -> bool:
        """Whether the code loads it just to change it, as it does a log or a count of calls."""
        return self._loads[name] <= 1

    def _walk(self, f: object) -> None:
        self.arrays: list[Array] = []
        # Another library's arrays.
        self.foreign: list[object] = []
        self._bindings: list[tuple[_Place, object]] = []
        self._contents: list[tuple[str, Callable[[], object], object]] = []
        self._generators: list[Any] = []
        self._loads: collections.Counter[str] = collections.Counter()
        seen = {id(f): f}
        waiting = collections.deque([("", f)])
        while waiting and len(seen) <= _MOST_OBJECTS:
            for place in self._visit(*waiting.popleft()):
                if place.name in self._ignored:
                    continue
                value = _now(place.get)
                if place.put is not None and value is not _ABSENT:
                    self._bindings.append((place, value))
                if type(value) not in _PLAIN and id(value) not in seen:
                    seen[id(value)] = value
                    waiting.append((place.name, value))
        self.is_complete = not waiting

    def _watch(self, name: str, get: Callable[[], object]) -> None:
        self._contents.append((name, get, get()))

    def _visit(self, name: str, value: Any) -> Iterator[_Place]:
        """Takes note of the value, and gives the places that it leads to."""
        kind = type(value)
        if kind is Array:
            self.arrays.append(value)
        elif hasattr(kind, "__array_interface__") and hasattr(kind, "tobytes"):
            self.foreign.append(value)
            self._watch(name, value.tobytes)
        elif kind.__module__ in _GENERATORS:
            self._generators += [value] if kind.__name__ != "SystemRandom" else []
        elif isinstance(value, types.FunctionType):
            yield from self._within_function(name, value)
        elif isinstance(value, types.MethodType | types.BuiltinMethodType):
            yield from _fixed(name, value, "__func__", "__self__")
        elif isinstance(value, functools.partial | property | staticmethod | classmethod):
            yield from _fixed(name, value, "func", "args", "keywords", "fget", "__func__")
        elif not hasattr(kind, "__dlpack__"):
            yield from self._items(name, value)
            yield from self._members(name, value)

    def _within_function(self, name: str, f: types.FunctionType) -> Iterator[_Place]:
        if _is_library(f.__globals__.get("__name__")):
            yield from _fixed(name, f, "__wrapped__")
            return
        names, loads = _names_in(f.__code__)
        self._names |= names
        self._loads += loads
        used = names if "globals" in names else _globals_in(f.__code__)
        yield from (_entry(key, f.__globals__, key) for key in used & f.__globals__.keys())
        for key, cell in zip(f.__code__.co_freevars, f.__closure__ or (), strict=True):
            yield _attribute(key, cell, "cell_contents")
        yield from _fixed(name, f, "__defaults__", "__kwdefaults__")
        yield from (_entry(key, vars(f), key) for key in self._names & vars(f).keys())

    def _items(self, name: str, value: Any) -> Iterator[_Place]:
        if isinstance(value, tuple):
            items = (k for k, item in enumerate(value) if type(item) not in _PLAIN)
            yield from (_Place(name, _entry(name, value, k).get) for k in items)
        elif isinstance(value, list | set | bytearray) and {*map(type, value)} <= _PLAIN:
            self._contents.append((name, lambda: value, value.copy()))
        elif isinstance(value, dict | list | collections.deque):
            self._watch(name, value.__len__)
            keys = list(value) if isinstance(value, dict) else range(len(value))
            yield from (_entry(name, value, key) for key in keys)

    def _members(self, name: str, value: Any) -> Iterator[_Place]:
        if isinstance(value, types.ModuleType) and _is_library(value.__name__):
            return
        is_class = isinstance(value, type)
        kinds = value.__mro__ if is_class else type(value).__mro__
        takes_all = not isinstance(value, type | types.ModuleType) and (
            bool(self._names & _REFLECTION) or any(x.__module__ == "collections" for x in kinds)
        )
        own = None if is_class else getattr(value, "__dict__", None)
        if isinstance(own, dict):
            # A new attribute may hide one of the class's.
            self._watch(name, functools.partial(operator.and_, own.keys(), self._names))
            keys = list(own) if takes_all else self._names & own.keys()
            yield from (_entry(key, own, key) for key in keys)
        for owner in (x for x in kinds if not _is_library(x.__module__)):
            for key, member in list(vars(owner).items()):
                if type(member) is types.MemberDescriptorType:
                    yield from [_attribute(key, value, key)] * (takes_all or key in self._names)
                elif key in self._names or _is_special(key, member):
                    get = _entry(key, vars(owner), key).get
                    yield _Place(key, get, functools.partial(setattr, owner, key))


def _fixed(name: str, owner: object, *keys: str) -> Iterator[_Place]:
    """These never change, though what they hold may."""
    return (_Place(name, _attribute(name, owner, key).get) for key in keys)


def _now(get: Callable[[], object]) -> object:
    try:
        return get()
    except (LookupError, ValueError):
        return _ABSENT
