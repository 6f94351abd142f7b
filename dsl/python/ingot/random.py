"""Random numbers. A value depends only on the key, which is an integer, and on its position.

Without a key, each call draws the next from a sequence that differs in each process, unless
`seed` starts it.
"""

import operator
from collections.abc import Callable

from ingot._core import Array, DType, apply, call, create
from ingot._typing import Ints, Operand, Where


def _maker(size: Ints | None) -> Callable[..., Array]:
    """As in NumPy, only a draw with no size can be a scalar."""
    return apply if size is None else create


def seed(seed: int, /) -> None:
    """Restarts the keys of the calls that have none."""
    call("random.seed", operator.index(seed))


def split(key: int, /, count: int = 2) -> tuple[int, ...]:
    """Keys that are independent of this one and of each other."""
    return tuple(call("random.split", operator.index(key), operator.index(count)))


def uniform(
    low: Operand = 0,
    high: Operand = 1,
    size: Ints | None = None,
    *,
    dtype: DType | None = None,
    key: int | None = None,
    device: Where = None,
) -> Array:
    """Evenly spread from `low` up to, but never at, `high`."""
    return _maker(size)("random.uniform", low, high, size, dtype, key=key, device=device)


def normal(
    loc: Operand = 0,
    scale: Operand = 1,
    size: Ints | None = None,
    *,
    dtype: DType | None = None,
    key: int | None = None,
    device: Where = None,
) -> Array:
    """Gaussian, with this mean and standard deviation."""
    return _maker(size)("random.normal", loc, scale, size, dtype, key=key, device=device)


def integers(
    low: int,
    high: int | None = None,
    size: Ints | None = None,
    *,
    dtype: DType | None = None,
    endpoint: bool = False,
    key: int | None = None,
    device: Where = None,
) -> Array:
    """Integers from `low` up to `high`, or with one bound from 0 up to it."""
    return _maker(size)("random.integers", low, high, size, dtype, endpoint, key=key, device=device)


def bernoulli(
    p: Operand = 0.5, size: Ints | None = None, *, key: int | None = None, device: Where = None
) -> Array:
    """Bools that are true with this probability."""
    return _maker(size)("random.bernoulli", p, size, key=key, device=device)
