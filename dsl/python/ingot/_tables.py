"""Tables of numbers in CSV and TSV files."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ingot import _core
from ingot._core import Array, Device
from ingot._files import Name, on_host
from ingot._typing import Where


def load_table(
    file: Name,
    /,
    columns: Sequence[str] | str = (),
    *,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    device: Where = None,
) -> dict[str, Array]:
    """These columns by their names, or else all that hold numbers.

    The delimiter, the decimal mark and the header are worked out from the file if left out.
    """
    Path(file).stat()
    for mark in (delimiter, decimal):
        if mark is not None and (len(mark) != 1 or not mark.isascii()):
            raise ValueError(f"load_table: a delimiter or a mark is one character, not {mark!r}")
    wanted = [columns] if isinstance(columns, str) else list(columns)
    where = None if device is None else Device(str(device))
    found = _core.load_table(os.fspath(file), wanted, delimiter, decimal, header, where)
    return {name.decode(errors="replace"): x for name, x in found}


def save_table(file: Name, columns: Mapping[str, object] | object, /) -> None:
    """Writes a dictionary of columns, or a matrix with no header. A `.tsv` file gets tabs."""
    Path(file).parent.stat()
    if isinstance(columns, Mapping):
        names, arrays = [*map(str, columns)], [*map(on_host, columns.values())]
    else:
        names, arrays = [], [on_host(columns)]
    _core.save_table(os.fspath(file), names, arrays)
