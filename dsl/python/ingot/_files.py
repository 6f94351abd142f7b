"""NumPy's file formats. A save replaces its file in one step."""

import os
from pathlib import Path

from ingot import _core
from ingot._core import Array, Device
from ingot._creation import asarray
from ingot._typing import Where

Name = str | os.PathLike[str]


def load(file: Name, /, *, device: Where = None) -> Array | dict[str, Array]:
    """The array of a .npy file, or the arrays of a .npz archive."""
    with Path(file).open("rb") as stream:
        is_archive = stream.read(2) == b"PK"
    return (_core.load_npz if is_archive else _core.load)(
        os.fspath(file), None if device is None else Device(str(device))
    )


def load_mapped(file: Name, /) -> Array:
    """A .npy file as an array that is read as it is used, so it may be larger than memory."""
    Path(file).stat()
    return _core.load_mapped(os.fspath(file))


def save(file: Name, x: Array, /) -> None:
    """Writes a .npy file."""
    Path(file).parent.stat()
    _core.save(os.fspath(file), [asarray(x)])


def save_npz(file: Name, arrays: dict[str, Array], /, *, compressed: bool = False) -> None:
    """Writes a .npz archive."""
    Path(file).parent.stat()
    _core.save_npz(os.fspath(file), {name: asarray(x) for name, x in arrays.items()}, compressed)
