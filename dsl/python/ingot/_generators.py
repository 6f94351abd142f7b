"""NumPy's ways to ask for random numbers. A generator is a sequence of keys."""

import functools
import hashlib
import importlib
import os
import secrets
import threading
from collections.abc import Callable
from typing import Any

from ingot import _core
from ingot._core import Array, DType
from ingot._fallback import Delegate, numpys
from ingot._registry import overrides, registered

__all__ = [
    "Generator",
    "RandomState",
    "default_rng",
    "lognormal",
    "rand",
    "randint",
    "randn",
    "random",
    "random_sample",
    "shuffle",
    "standard_exponential",
    "standard_normal",
]

# Single numbers are drawn so many at a time.
_BLOCK = 1024
# With 53 random bits, each of so many integers is as likely as any other to one part in 2^32.
_FEW = 1 << 21
_ADVANCING = threading.Lock()
# These have the parameters that NumPy gives them.
_NATIVE = {
    "beta",
    "binomial",
    "chisquare",
    "dirichlet",
    "gamma",
    "geometric",
    "gumbel",
    "laplace",
    "logistic",
    "multivariate_normal",
    "poisson",
    "standard_t",
    "weibull",
}


def _key_from(seed: Any) -> int:
    if seed is None:
        # Under `compile` the default keys refuse, as a number drawn here would be kept for good.
        return _SHARED.next_seed() if _core.is_transforming() else secrets.randbits(64)
    if hasattr(seed, "generate_state"):
        seed = seed.generate_state(4)
    elif hasattr(seed, "random_raw"):
        seed = seed.random_raw(4)
    parts = [seed] if isinstance(seed, int) else registered("asarray")(seed).ravel().tolist()
    if not all(isinstance(part, int) and part >= 0 for part in parts):
        raise ValueError(f"a seed is made of integers that are not negative, unlike {seed!r}")
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest())


def _holds_text(x: Any) -> bool:
    is_list = isinstance(x, list | tuple)
    return any(isinstance(item, str) for item in x) if is_list else _core.takes_over(x)


class _Source:
    """What the two kinds of generator share. One with no key draws from the default keys."""

    _in_numpy: str

    def __init__(self, seed: Any = None) -> None:
        self._key: int | None = _key_from(seed)
        self._ready: dict[str, list[float]] = {}

    def _next_key(self) -> int | None:
        if self._key is None:
            return None
        if _core.is_recording():
            raise ValueError(
                "the function of a loop, a branch or a batch runs once, so it cannot draw from a "
                "generator; give it a key from random.split"
            )
        split = registered("random.split", _core.Outcome.on_host)
        with _ADVANCING:
            keys: Any = split(self._key)
            self._key = keys[0]
        return int(keys[1])

    def _draw(self, name: str, *args: object, **options: object) -> Any:
        return registered(f"random.{name}")(*args, key=self._next_key(), **options)

    def _single(self, name: str) -> Any:
        """One number of the standard form of a distribution."""
        if _core.is_recording() or (self._key is None and _core.is_transforming()):
            return self._draw(name)
        try:
            return self._ready[name].pop()
        except (KeyError, IndexError):
            first, *self._ready[name] = self._draw(name, size=_BLOCK, device="cpu").tolist()
            return first

    def _standard(self, name: str, size: Any, dtype: Any = None, out: Any = None) -> Any:
        if out is not None:
            out[...] = self._draw(name, size=out.shape, dtype=out.dtype)
            return out
        return self._single(name) if size is None else self._draw(name, size=size, dtype=dtype)

    def _integers(self, low: Any, high: Any, size: Any, dtype: Any, endpoint: bool) -> Any:
        low, high = (0, low) if high is None else (low, high)
        if any(isinstance(x, list | tuple) or getattr(x, "ndim", 0) for x in (low, high)):
            return Generator(self.next_seed())._theirs("integers")(low, high, size, dtype, endpoint)
        low, high = (x if isinstance(x, int) else int(x) for x in (low, high))
        if size is None and dtype in (int, DType.int64) and 0 < high + endpoint - low <= _FEW:
            return low + int(self._single("uniform") * (high + endpoint - low))
        if DType.bool == dtype:
            return self._draw("integers", low, high, size, int, endpoint).astype(bool)
        return self._draw("integers", low, high, size, dtype, endpoint)

    def _theirs(self, name: str) -> Delegate:
        kind = getattr(importlib.import_module("numpy.random"), self._in_numpy)

        def draw(*args: object, **options: object) -> Any:
            bits = importlib.import_module("numpy.random").Philox(self.next_seed())
            return getattr(kind(bits), name)(*args, **options)

        draw.__doc__ = getattr(kind, name).__doc__
        return Delegate(f"random.{name}", draw)

    def _native(self, name: str, /, *args: object, **options: object) -> Any:
        if options.keys() & {"check_valid", "tol", "method"}:
            return self._theirs(name)(*args, **options)
        return self._draw(name, *args, **options)

    def __getattr__(self, name: str) -> Any:
        """The distributions that Ingot lacks are NumPy's, seeded from this generator."""
        if name.startswith("_") or name in ("bit_generator", "get_state", "set_state"):
            raise AttributeError(f"Ingot's generators have no {name!r}; copy or pickle one instead")
        if name in _NATIVE:
            return functools.partial(self._native, name)
        numpys(f"random.{self._in_numpy}.{name}")
        return self._theirs(name)

    def getstate(self) -> object:
        """What decides the numbers that are to come."""
        return self._key, {name: list(numbers) for name, numbers in self._ready.items()}

    def next_seed(self) -> int:
        """A seed for another generator."""
        return int(self._draw("integers", 1 << 63, device="cpu"))

    def random(self, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """Evenly spread from 0 up to 1."""
        return self._standard("uniform", size, dtype, out)

    def standard_normal(self, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """Gaussian, with mean 0 and deviation 1."""
        return self._standard("normal", size, dtype, out)

    def standard_exponential(self, size: Any = None, dtype: Any = None) -> Any:
        """Waiting times with mean 1."""
        return self._standard("exponential", size, dtype)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        """Evenly spread from `low` up to `high`."""
        if size is None and {type(low), type(high)} <= {int, float} and low < high:
            return low + (high - low) * self._single("uniform")
        return self._draw("uniform", low, high, size, DType.float64)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        """Gaussian, with this mean and deviation."""
        if size is None and {type(loc), type(scale)} <= {int, float} and scale >= 0:
            return loc + scale * self._single("normal")
        return self._draw("normal", loc, scale, size, DType.float64)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Array:
        """The exponential of a Gaussian."""
        return registered("exp")(self.normal(mean, sigma, size))

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        """Waiting times with this mean."""
        if size is None and type(scale) in (int, float) and scale >= 0:
            return scale * self._single("exponential")
        return self._draw("exponential", scale, size, DType.float64)

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """Entries drawn from an array or a list, or from the integers below one."""
        if _holds_text(a):
            return self._theirs("choice")(a, size, replace, p)
        return self._draw("choice", a, size, replace, p, axis)

    def permutation(self, x: Any, axis: int = 0) -> Any:
        """An array in a random order, or the integers below one."""
        if _holds_text(x):
            return self._theirs("permutation")(x)
        return self._draw("permutation", x, axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Puts an array or a list in a random order, in place."""
        if isinstance(x, list):
            x[:] = [x[k] for k in self.permutation(len(x)).tolist()]
        else:
            x[...] = x.take(self.permutation(x.shape[axis]), axis)


class Generator(_Source):
    """NumPy's generator, with other numbers for the same seed."""

    _in_numpy = "Generator"

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = int, endpoint: bool = False
    ) -> Any:
        """From `low` up to `high`, or from 0 up to `low`."""
        return self._integers(low, high, size, dtype, endpoint)

    def spawn(self, n_children: int) -> list["Generator"]:
        """Generators that are independent of each other and of this one."""
        return [Generator(self.next_seed()) for _ in range(n_children)]


class RandomState(_Source):
    """NumPy's older generator, with other numbers for the same seed."""

    _in_numpy = "RandomState"
    random_sample = _Source.random

    def seed(self, seed: Any = None) -> None:
        """Starts again."""
        _Source.__init__(self, seed)

    def rand(self, *shape: int) -> Any:
        """Evenly spread from 0 up to 1."""
        return self._draw("uniform", size=shape) if shape else self._single("uniform")

    def randn(self, *shape: int) -> Any:
        """Gaussian, with mean 0 and deviation 1."""
        return self._draw("normal", size=shape) if shape else self._single("normal")

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        """From `low` up to `high`, or from 0 up to `low`."""
        return self._integers(low, high, size, dtype, False)


def default_rng(seed: Any = None) -> Generator:
    """A generator with this seed, or with a new one. A generator is returned itself."""
    return seed if isinstance(seed, Generator) else Generator(seed)


_SHARED = RandomState(0)
_SHARED._key = None
os.register_at_fork(after_in_child=_SHARED._ready.clear)
os.register_at_fork(
    before=_ADVANCING.acquire, after_in_parent=_ADVANCING.release, after_in_child=_ADVANCING.release
)

lognormal = _SHARED.lognormal
rand = _SHARED.rand
randint = _SHARED.randint
randn = _SHARED.randn
random = random_sample = _SHARED.random
shuffle = _SHARED.shuffle
standard_exponential = _SHARED.standard_exponential
standard_normal = _SHARED.standard_normal


@overrides("random.seed")
def seed(seed: int | None = None) -> None:
    """With no seed it takes a new one."""
    _SHARED._ready.clear()
    is_key = isinstance(seed, int) or getattr(seed, "ndim", 1) == 0
    registered("random.seed", _core.Outcome.on_host)(seed if is_key else _key_from(seed))


def attribute(_module: str, name: str) -> Callable[..., Any]:
    """For the `__getattr__` of `ingot.random`."""
    return getattr(_SHARED, name) if name.islower() else numpys(f"random.{name}")  # type: ignore[no-any-return]
