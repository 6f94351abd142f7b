"""Safetensors files, whose arrays may be nested in dictionaries, lists and tuples.

The format is flat, so an array's name is its path with dots between the steps. The metadata then
has the nesting as JSON: a name, null, or one of `{"list": [...]}`, `{"tuple": [...]}` and
`{"dict": [[key, ...], ...]}`.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ingot import _core
from ingot._core import Array, Device
from ingot._errors import ArgumentError, FileError
from ingot._files import Name, on_host
from ingot._typing import Where

_NESTING = "ingot.nesting"


def _flatten(tree: object, path: tuple[object, ...], arrays: dict[str, Array]) -> object:
    name = ".".join(map(str, path))
    if isinstance(tree, Mapping):
        if odd := [key for key in tree if not isinstance(key, str | int)]:
            raise TypeError(f"save_safetensors: a key is a string or an integer, not {odd[0]!r}")
        return {"dict": [[key, _flatten(x, (*path, key), arrays)] for key, x in tree.items()]}
    if isinstance(tree, list | tuple):
        branches = [_flatten(x, (*path, k), arrays) for k, x in enumerate(tree)]
        return {"list" if isinstance(tree, list) else "tuple": branches}
    if tree is None:
        return None
    if name in arrays:
        raise ArgumentError(f"save_safetensors: two arrays would be named '{name}'")
    try:
        arrays[name] = on_host(tree)
    except TypeError as error:
        raise TypeError(f"save_safetensors: '{name}' is not an array: {error}") from None
    return name


def _nest(nesting: object, arrays: dict[str, Array]) -> Any:
    """Takes the arrays that it places out of `arrays`."""
    match nesting:
        case {"dict": items}:
            return {key: _nest(branch, arrays) for key, branch in items}
        case {"list": branches}:
            return [_nest(branch, arrays) for branch in branches]
        case {"tuple": branches}:
            return tuple(_nest(branch, arrays) for branch in branches)
        case None:
            return None
    return arrays.pop(str(nesting))


def save_safetensors(
    file: Name, arrays: object, /, *, metadata: Mapping[str, str] | None = None
) -> None:
    """Writes a dictionary, a list or a tuple of arrays, which may nest to any depth."""
    if not isinstance(arrays, Mapping | list | tuple):
        raise TypeError("save_safetensors: give the arrays in a dictionary, a list or a tuple")
    notes = dict(metadata or {})
    if not all(isinstance(text, str) for item in notes.items() for text in item):
        raise TypeError("save_safetensors: the keys and the values of the metadata are strings")
    if _NESTING in notes:
        raise ArgumentError(f"save_safetensors: the metadata '{_NESTING}' is Ingot's own")
    flat: dict[str, Array] = {}
    nesting = _flatten(arrays, (), flat)
    if nesting != {"dict": [[name, name] for name in sorted(flat)]}:
        notes[_NESTING] = json.dumps(nesting, separators=(",", ":"))
    Path(file).parent.stat()
    _core.save_safetensors(os.fspath(file), flat, notes)


def load_safetensors(file: Name, /, *, mapped: bool = False, device: Where = None) -> Any:
    """The arrays of a file by their names, or nested as `save_safetensors` was given them.

    `file` may also be the `.json` index of a model in several files. With `mapped` the arrays are
    read-only, and are read as they are used.
    """
    Path(file).stat()
    path = os.fspath(file)
    arrays = _core.load_safetensors(path, mapped, None if device is None else Device(str(device)))
    nesting = _core.safetensors_metadata(path).get(_NESTING)
    if nesting is None:
        return arrays
    rest = dict(arrays)
    try:
        tree = _nest(json.loads(nesting), rest)
    except KeyError:
        # Another tool has changed the arrays, and kept the metadata.
        return arrays
    except (ValueError, TypeError, RecursionError) as error:
        raise FileError(f"cannot read '{path}': its '{_NESTING}' is damaged") from error
    return arrays if rest else tree


def safetensors_metadata(file: Name, /) -> dict[str, str]:
    """The strings that were saved beside the arrays."""
    Path(file).stat()
    notes = _core.safetensors_metadata(os.fspath(file))
    return {key: text for key, text in notes.items() if key != _NESTING}
