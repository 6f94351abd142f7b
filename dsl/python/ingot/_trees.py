"""Tuples, lists and dictionaries of arrays, to any depth, as flat lists."""

from collections.abc import Iterable, Iterator
from typing import Any


def leaves(tree: object) -> list[Any]:
    if isinstance(tree, dict):
        tree = list(tree.values())
    if isinstance(tree, tuple | list):
        return [leaf for branch in tree for leaf in leaves(branch)]
    return [] if tree is None else [tree]


def _grow(model: object, values: Iterator[object]) -> object:
    if isinstance(model, dict):
        return {key: _grow(branch, values) for key, branch in model.items()}
    if isinstance(model, tuple | list):
        branches = [_grow(branch, values) for branch in model]
        return getattr(type(model), "_make", type(model))(branches)
    return None if model is None else next(values)


def shaped_like(model: object, values: Iterable[object]) -> Any:
    """The model, with these values for its leaves."""
    return _grow(model, iter(values))


def leaves_like(model: object, tree: object) -> list[Any]:
    """The leaves of a tree in the order of the model's, whose dictionaries may be in another."""
    if isinstance(model, dict) and isinstance(tree, dict) and model.keys() == tree.keys():
        return leaves_like(list(model.values()), [tree[key] for key in model])
    if (
        isinstance(model, tuple | list)
        and isinstance(tree, tuple | list)
        and len(model) == len(tree)
    ):
        return [leaf for pair in zip(model, tree, strict=True) for leaf in leaves_like(*pair)]
    if any(isinstance(each, dict | tuple | list) for each in (model, tree)):
        raise ValueError(f"expected the structure {outline(model)}, not {outline(tree)}")
    return leaves(tree)


def outline(tree: object) -> Any:
    """The structure alone."""
    return shaped_like(tree, [...] * len(leaves(tree)))
