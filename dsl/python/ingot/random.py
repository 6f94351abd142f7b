"""Random numbers are computed inside the kernels that use them. An element depends only on the
key and on its position in row-major order, and a new key never compiles anything."""

# `tools/dev format` writes this file from the registry's declarations.
# mypy: disable-error-code="empty-body"
from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from ingot._core import Array, Device, DType, Outcome
from ingot._registry import native
from ingot._typing import Axes, DTypeLike, Ints, Operand, Widths
from ingot._generators import seed
from ingot._generators import Generator
from ingot._generators import RandomState
from ingot._generators import default_rng
from ingot._generators import lognormal
from ingot._generators import rand
from ingot._generators import randint
from ingot._generators import randn
from ingot._generators import random
from ingot._generators import random_sample
from ingot._generators import shuffle
from ingot._generators import standard_exponential
from ingot._generators import standard_normal
from ingot._generators import attribute as _attribute

__getattr__ = functools.partial(_attribute, __name__)
__all__ = [
    "Generator",
    "RandomState",
    "bernoulli",
    "beta",
    "binomial",
    "chisquare",
    "choice",
    "default_rng",
    "dirichlet",
    "exponential",
    "gamma",
    "geometric",
    "gumbel",
    "integers",
    "laplace",
    "logistic",
    "lognormal",
    "multivariate_normal",
    "normal",
    "permutation",
    "poisson",
    "rand",
    "randint",
    "randn",
    "random",
    "random_sample",
    "seed",
    "shuffle",
    "split",
    "standard_exponential",
    "standard_normal",
    "standard_t",
    "uniform",
    "weibull",
]


@native("random.split", Outcome.on_host)
def split(key: Any, count: int = 2) -> Any:
    """Keys whose sequences are independent of each other and of that of `key`."""


@native("random.uniform", Outcome.computed)
def uniform(
    low: Operand = 0,
    high: Operand = 1,
    size: Ints | None = None,
    dtype: DTypeLike | None = None,
    *,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """Evenly spread from `low` up to, but never at, `high`. Parameters broadcast to the shape."""


@native("random.normal", Outcome.computed)
def normal(
    loc: Operand = 0,
    scale: Operand = 1,
    size: Ints | None = None,
    dtype: DTypeLike | None = None,
    *,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """Gaussian, with this mean and standard deviation."""


@native("random.exponential", Outcome.computed)
def exponential(
    scale: Operand = 1,
    size: Ints | None = None,
    dtype: DTypeLike | None = None,
    *,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """Waiting times, with this mean."""


@native("random.laplace", Outcome.computed)
def laplace(
    loc: Operand = 0,
    scale: Operand = 1,
    size: Ints | None = None,
    *,
    dtype: DTypeLike | None = None,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """Two exponential tails about `loc`."""


@native("random.logistic", Outcome.computed)
def logistic(
    loc: Operand = 0,
    scale: Operand = 1,
    size: Ints | None = None,
    *,
    dtype: DTypeLike | None = None,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """The distribution whose running total is the sigmoid."""


@native("random.gumbel", Outcome.computed)
def gumbel(
    loc: Operand = 0,
    scale: Operand = 1,
    size: Ints | None = None,
    *,
    dtype: DTypeLike | None = None,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """The distribution of the greatest of many draws."""


@native("random.weibull", Outcome.computed)
def weibull(
    a: Operand,
    size: Ints | None = None,
    *,
    dtype: DTypeLike | None = None,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """An exponential variate to the power `1 / a`."""


@native("random.gamma", Outcome.computed)
def gamma(
    shape: Operand,
    scale: Operand = 1,
    size: Ints | None = None,
    *,
    dtype: DTypeLike | None = None,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """The gamma distribution, whose mean is the product of its two parameters."""


@native("random.beta", Outcome.computed)
def beta(
    a: Operand,
    b: Operand,
    size: Ints | None = None,
    *,
    dtype: DTypeLike | None = None,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """Fractions whose mean is `a / (a + b)`."""


@native("random.chisquare", Outcome.computed)
def chisquare(
    df: Operand,
    size: Ints | None = None,
    *,
    dtype: DTypeLike | None = None,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """The sum of so many squared Gaussians."""


@native("random.standard_t", Outcome.computed)
def standard_t(
    df: Operand,
    size: Ints | None = None,
    *,
    dtype: DTypeLike | None = None,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """Student's distribution, with so many degrees of freedom."""


@native("random.geometric", Outcome.computed)
def geometric(
    p: Operand,
    size: Ints | None = None,
    *,
    dtype: DTypeLike | None = None,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """The trials up to the first success, and that one."""


@native("random.poisson", Outcome.computed)
def poisson(
    lam: Operand = 1,
    size: Ints | None = None,
    *,
    dtype: DTypeLike | None = None,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """Counts of events, with this mean."""


@native("random.binomial", Outcome.computed)
def binomial(
    n: Operand,
    p: Operand,
    size: Ints | None = None,
    *,
    dtype: DTypeLike | None = None,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """The successes in `n` trials, each with the probability `p`."""


@native("random.dirichlet", Outcome.computed)
def dirichlet(
    alpha: Array,
    size: Ints | None = None,
    *,
    dtype: DTypeLike | None = None,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """Lists of fractions that add up to 1, along one more axis."""


@native("random.multivariate_normal", Outcome.computed)
def multivariate_normal(
    mean: Array,
    cov: Array,
    size: Ints | None = None,
    *,
    dtype: DTypeLike | None = None,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """Gaussian vectors with this mean and covariance, along one more axis."""


@native("random.integers", Outcome.computed)
def integers(
    low: complex,
    high: complex | None = None,
    size: Ints | None = None,
    dtype: DTypeLike | None = None,
    endpoint: bool = False,
    *,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """Integers from `low` up to `high`, each as likely as any other to within one part in
    2^32. Outside C++, one bound alone means from 0 up to it."""


@native("random.bernoulli", Outcome.computed)
def bernoulli(
    p: Operand = 0.5,
    size: Ints | None = None,
    *,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """Bools that are true with this probability."""


@native("random.permutation", Outcome.computed)
def permutation(
    x: Any, axis: int = 0, *, key: Any | None = None, device: Device | str | None = None
) -> Array:
    """`x` in a random order along an axis. Outside C++, an integer stands for `arange` of it."""


@native("random.choice", Outcome.computed)
def choice(
    a: Any,
    size: Ints | None = None,
    replace: bool = True,
    p: Array | None = None,
    axis: int = 0,
    *,
    key: Any | None = None,
    device: Device | str | None = None,
) -> Array:
    """Entries drawn from along an axis of `x`, which the shape replaces. Outside C++, an
    integer stands for `arange` of it."""
