"""Arithmetic that gives up NumPy's last bits for speed."""

import contextlib
from collections.abc import Iterator

from ingot import _core


@contextlib.contextmanager
def fast_math(enabled: bool = True) -> Iterator[None]:
    """Lets what this thread records use fused multiply-adds and looser functions.

    It serves in `with`, and as a decorator: `@fast_math()`.
    """
    before = _core.exchange_fast_math(bool(enabled))
    try:
        yield
    finally:
        _core.exchange_fast_math(before)
