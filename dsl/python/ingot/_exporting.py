"""Writing a function as an object file that needs no Ingot."""

import os
from collections.abc import Callable, Mapping, Sequence

from ingot import _core
from ingot._core import Array
from ingot._creation import asarray, together
from ingot._dtypes import dtype
from ingot._trees import leaves


def export(
    f: Callable[..., object],
    path: str | os.PathLike[str],
    arguments: Mapping[str, tuple[object, Sequence[int | str]]],
    /,
    *,
    sizes: Mapping[str, tuple[int, int]] | None = None,
    name: str = "",
    target: str = "x86",
    instructions: Sequence[str] = (),
) -> None:
    """Writes the object file NAME.o, and beside it the C header NAME.h.

    The arguments are in the order that `f` takes them: `{"x": ("float32", ["rows", 3])}`. A name
    in a shape is a size that may vary, and `sizes` may give its least and its greatest value.
    """

    def flat(given: list[Array]) -> list[Array]:
        try:
            return together(leaves(f(*map(asarray, given))))
        except (IndexError, ValueError) as error:
            shapes = ", ".join(str(x.shape) for x in given)
            error.add_note(f"export tried the shapes {shapes}; `sizes` can narrow their ranges")
            raise

    _core.export(
        flat,
        os.fspath(path),
        [(own, dtype(kind), list(shape)) for own, (kind, shape) in arguments.items()],
        [(own, least, most) for own, (least, most) in (sizes or {}).items()],
        name,
        target,
        list(instructions),
    )
