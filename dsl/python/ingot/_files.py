"""NumPy's file formats. A save replaces its file in one step."""

import contextlib
import importlib
import os
import warnings
from pathlib import Path
from typing import Any

from ingot import _core
from ingot._core import Array, Device
from ingot._creation import asarray
from ingot._typing import Where

Name = str | os.PathLike[str]


def _other_members(file: Name, names: list[str]) -> dict[str, Any]:
    """Text and the like, as NumPy reads it. Pickles are left out, and all without NumPy."""
    members = {}
    with contextlib.suppress(ImportError), importlib.import_module("numpy").load(file) as archive:
        for name in names:
            with contextlib.suppress(ValueError):
                members[name] = archive[name]
    if missing := [name for name in names if name not in members]:
        warnings.warn(f"load: {missing} are not arrays of numbers, and are left out", stacklevel=3)
    return members


def load(file: Name, /, *, device: Where = None) -> Array | dict[str, Any]:
    """The array of a .npy file, or the members of a .npz archive in their order.

    A member that Ingot has no type for comes as NumPy's array.
    """
    with Path(file).open("rb") as stream:
        is_archive = stream.read(2) == b"PK"
    where = None if device is None else Device(str(device))
    if not is_archive:
        return _core.load(os.fspath(file), where)
    members: dict[str, Any] = _core.load_npz(os.fspath(file), where)
    if others := [name for name, x in members.items() if x is None]:
        members |= _other_members(file, others)
    return {name: x for name, x in members.items() if x is not None}


def load_mapped(file: Name, /) -> Array:
    """A .npy file as a read-only array that is read as it is used. It may exceed memory."""
    Path(file).stat()
    return _core.load_mapped(os.fspath(file))


def _on_host(x: object) -> Array:
    """Another library's array has no need to visit the default device."""
    return x if isinstance(x, Array) else asarray(x, device="cpu")


def save(file: Name, x: Array, /) -> None:
    """Writes a .npy file."""
    Path(file).parent.stat()
    _core.save(os.fspath(file), _on_host(x))


def save_npz(file: Name, arrays: dict[str, Array], /, *, compressed: bool = False) -> None:
    """Writes a .npz archive."""
    Path(file).parent.stat()
    _core.save_npz(os.fspath(file), [(name, _on_host(x)) for name, x in arrays.items()], compressed)
