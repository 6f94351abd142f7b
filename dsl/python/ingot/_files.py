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
from ingot._fallback import compute, numpys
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


class Archive(dict[str, Any]):
    """The members of a .npz archive. It also serves where NumPy's `NpzFile` does."""

    @property
    def files(self) -> list[str]:
        return list(self)

    def close(self) -> None:
        """Its file is closed already."""

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def load(file: Any, /, *, device: Where = None, **options: Any) -> Any:
    """The array of a .npy file, or the members of a .npz archive in their order.

    A member that Ingot has no type for comes as NumPy's array. NumPy reads an open file, and
    any file when it is given NumPy's options.
    """
    if hasattr(file, "read") or any(options.values()):
        found = numpys("load")(file, **options)
        if not hasattr(found, "files"):
            return found
        with found:
            return Archive(
                {name: compute("load", found.__getitem__, (name,), {}) for name in found}
            )
    with Path(file).open("rb") as stream:
        is_archive = stream.read(2) == b"PK"
    where = None if device is None else Device(str(device))
    if not is_archive:
        return _core.load(os.fspath(file), where)
    members: dict[str, Any] = _core.load_npz(os.fspath(file), where)
    if others := [name for name, x in members.items() if x is None]:
        members |= _other_members(file, others)
    return Archive({name: x for name, x in members.items() if x is not None})


def load_mapped(file: Name, /) -> Array:
    """A .npy file as a read-only array that is read as it is used. It may exceed memory."""
    Path(file).stat()
    return _core.load_mapped(os.fspath(file))


def on_host(x: object) -> Array:
    """Another library's array has no need to visit the default device."""
    return x if isinstance(x, Array) else asarray(x, device="cpu")


def save(file: Any, x: Array, /, allow_pickle: bool = False) -> None:
    """Writes a .npy file. NumPy writes to one that is open."""
    if hasattr(file, "write"):
        numpys("save")(file, x, allow_pickle)
        return
    Path(file).parent.stat()
    _core.save(os.fspath(file), on_host(x))


def save_npz(file: Name, arrays: dict[str, Array], /, *, compressed: bool = False) -> None:
    """Writes a .npz archive."""
    Path(file).parent.stat()
    _core.save_npz(os.fspath(file), [(name, on_host(x)) for name, x in arrays.items()], compressed)
