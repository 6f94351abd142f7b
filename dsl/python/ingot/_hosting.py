"""Running formulas that an application's users have written."""

import math
from collections.abc import Mapping

from ingot import _core
from ingot._core import Array


class Deadline:
    """In `with`, it stops this thread's evaluations after so many seconds, or at `cancel`.

    They raise a `StoppedError`, and leave their arrays as they were.
    """

    def __init__(self, seconds: float = math.inf) -> None:
        self._seconds = seconds
        self._stop = _core.Stop()

    def __enter__(self) -> "Deadline":
        self._stop.enter(self._seconds)
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.leave()

    def cancel(self) -> None:
        """Any thread may call it."""
        self._stop.cancel()


class Program:
    """A program in the text language. An error in it has a `line`, a `column` and a `length`."""

    def __init__(self, source: str, name: str = "") -> None:
        self._program = _core.Program(source, name)

    @property
    def inputs(self) -> list[str]:
        """The names that it needs."""
        return self._program.inputs()

    def run(
        self,
        inputs: Mapping[str, object] | None = None,
        /,
        *,
        max_bytes: int | None = None,
        max_work: float | None = None,
        max_seconds: float | None = None,
    ) -> list[Array]:
        """Its results. Under any limit they are evaluated, or else it raises a `LimitError`."""
        if max_seconds is not None and max_work is None:
            max_work = math.inf
        with Deadline(math.inf if max_seconds is None else max_seconds):
            return self._program.run(dict(inputs or {}), max_bytes, max_work)
