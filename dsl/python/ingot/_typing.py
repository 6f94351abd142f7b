"""Names for the annotations."""

from collections.abc import Sequence
from typing import TypeAlias

from ingot._core import Array, Device, DType

Operand: TypeAlias = Array | complex
Ints: TypeAlias = int | Sequence[int]
Axes: TypeAlias = Ints | None
DTypeLike: TypeAlias = DType | str | type
Where: TypeAlias = Device | str | None
Widths: TypeAlias = int | Sequence[int] | Sequence[Sequence[int]]
