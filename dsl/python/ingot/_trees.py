"""Tuples, lists, dictionaries and dataclasses of arrays, to any depth, as flat lists."""

import copy
import dataclasses
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any


def _fields(record: Any) -> tuple[list[str], list[tuple[str, object]]]:
    """The names of those that may hold arrays, and the names and values of the others."""
    changing, fixed = [], []
    for field in dataclasses.fields(record):
        value = getattr(record, field.name)
        is_code = callable(value) and not dataclasses.is_dataclass(value)
        if field.metadata.get("static") or isinstance(value, str | type) or is_code:
            fixed.append((field.name, value))
        else:
            changing.append(field.name)
    return changing, fixed


def _branches(tree: object) -> dict[Any, Any] | None:
    """By their keys, positions or names. A leaf has None."""
    if isinstance(tree, dict):
        return tree
    if isinstance(tree, tuple | list):
        return dict(enumerate(tree))
    if hasattr(type(tree), "__dataclass_fields__"):
        return {name: getattr(tree, name) for name in _fields(tree)[0]}
    return {} if tree is None else None


def leaves(tree: object) -> list[Any]:
    branches = _branches(tree)
    return [tree] if branches is None else [x for each in branches.values() for x in leaves(each)]


def paths(tree: object) -> list[str]:
    """How Python would reach each leaf from the tree."""
    if (branches := _branches(tree)) is None:
        return [""]
    step = "[{!r}]{}" if isinstance(tree, dict | tuple | list) else ".{}{}"
    return [step.format(key, rest) for key, each in branches.items() for rest in paths(each)]


def _grow(model: object, values: Iterator[object]) -> object:
    if (old := _branches(model)) is None:
        return next(values)
    branches = {key: _grow(branch, values) for key, branch in old.items()}
    if isinstance(model, dict):
        return OrderedDict(branches) if isinstance(model, OrderedDict) else branches
    if isinstance(model, tuple | list):
        return getattr(type(model), "_make", type(model))(branches.values())
    record = copy.copy(model)
    for name, branch in branches.items():
        object.__setattr__(record, name, branch)
    return record


def shaped_like(model: object, values: Iterable[object]) -> Any:
    """The model, with these values for its leaves."""
    return _grow(model, iter(values))


def exactly(value: object) -> Hashable:
    """What is equal only for values that no code could tell apart, unlike 1 and 1.0."""
    if isinstance(value, float | complex):
        return type(value).__qualname__, repr(value)
    if isinstance(value, tuple):
        return type(value), *map(exactly, value)
    if isinstance(value, frozenset):
        return frozenset(map(exactly, value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = (getattr(value, field.name) for field in dataclasses.fields(value))
        return value, *(exactly(x) for x in fields if isinstance(x, Hashable))
    return type(value), value


def _statics(tree: object) -> Hashable:
    return exactly(tuple(_fields(tree)[1])) if dataclasses.is_dataclass(tree) else None


def _agree(model: object, tree: object) -> bool:
    """Records must be of one class and have the same static fields. Others may stand for them."""
    if not all(hasattr(x, "_fields") or dataclasses.is_dataclass(x) for x in (model, tree)):
        return True
    return type(model) is type(tree) and _statics(model) == _statics(tree)


def _sketch(tree: object) -> str:
    return str(outline(tree)).replace("Ellipsis", "array")


def leaves_like(model: object, tree: object) -> list[Any]:
    """The leaves of a tree in the order of the model's, whose dictionaries may be in another."""
    wanted, given = _branches(model), _branches(tree)
    if wanted is None and given is None:
        return [tree]
    if wanted is None or given is None or wanted.keys() != given.keys() or not _agree(model, tree):
        raise ValueError(f"expected the structure {_sketch(model)}, not {_sketch(tree)}")
    return [leaf for key, branch in wanted.items() for leaf in leaves_like(branch, given[key])]


def for_each_leaf(model: object, prefix: object) -> list[Any]:
    """An item for each of the model's leaves, from a tree that may stop short of them."""
    wanted, given = _branches(model), _branches(prefix)
    if given is None or prefix is None:
        return [prefix] * len(leaves(model))
    if wanted is None or wanted.keys() != given.keys():
        raise ValueError(f"{prefix} does not fit the structure {_sketch(model)}")
    return [item for key, branch in wanted.items() for item in for_each_leaf(branch, given[key])]


def outline(tree: object) -> Any:
    """The tree without its leaves."""
    return shaped_like(tree, [...] * len(leaves(tree)))


def structure(tree: object) -> Hashable:
    """What is equal for trees that differ only in their leaves."""
    if (branches := _branches(tree)) is None:
        return ...
    kind = dict if isinstance(tree, dict) else type(tree)
    return kind, _statics(tree), *((key, structure(branch)) for key, branch in branches.items())


def tree_map(f: Callable[..., object], tree: object, /, *rest: object) -> Any:
    """The tree with `f` of each leaf, and of the leaves at the same place in the other trees."""
    return shaped_like(tree, map(f, leaves(tree), *(leaves_like(tree, each) for each in rest)))


def tree_leaves(tree: object, /) -> list[Any]:
    """What the tuples, lists, dictionaries and dataclasses hold, in order, but for None."""
    return leaves(tree)
