"""Finding where a NaN comes from, and where the time goes."""

import contextlib
import dataclasses
import inspect
from collections.abc import Iterator
from typing import NamedTuple

from ingot import _core


def users_line() -> str:
    """The innermost line that is running outside this package."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == "ingot":
        frame = frame.f_back
    return "" if frame is None else f"{frame.f_code.co_filename}:{frame.f_lineno}"


@contextlib.contextmanager
def checking(enabled: bool = True) -> Iterator[None]:
    """Makes this thread compute each operation as it is recorded.

    The first that makes a NaN or an infinity from finite values raises a `CheckError`. It serves in
    `with`, and as a decorator: `@checking()`.
    """
    before = _core.exchange_checking(bool(enabled))
    try:
        yield
    except BaseException:
        _core.leave_checking(before, False)
        raise
    _core.leave_checking(before, True)


class Launch(NamedTuple):
    """Launches of one kernel on as many bytes. The bytes are for each, and the seconds for all."""

    name: str
    expression: str
    device: str
    bytes: int
    times: int
    seconds: float
    bandwidth_share: float


@dataclasses.dataclass
class Profile:
    """It is filled in when its block ends, and prints as a table."""

    launches: list[Launch] = dataclasses.field(default_factory=list)
    planning_seconds: float = 0
    compiling_seconds: float = 0
    table: str = dataclasses.field(default="", repr=False)

    def __str__(self) -> str:
        return self.table


@contextlib.contextmanager
def profile() -> Iterator[Profile]:
    """Times the launches of this thread: `with profile() as times:`."""
    report = Profile()
    with contextlib.closing(_core.Profiling()) as profiling:
        yield report
        rows, report.planning_seconds, report.compiling_seconds, report.table = profiling.finish()
        report.launches = [Launch(*row) for row in rows]
