"""The ways in which the package takes functions from the library's registry."""

import functools
import importlib
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ingot import _core
from ingot._core import Array, Outcome

F = TypeVar("F", bound=Callable[..., Any])


def _as_in_numpy(name: str, /, *args: object, **kwargs: object) -> Any:
    # That module calls the whole package, so it cannot be imported before the package is.
    return importlib.import_module("ingot._signatures").call(name, args, kwargs)


def native(name: str, outcome: Outcome, results: type | None = None) -> Callable[[F], F]:
    """Replaces a declaration with the registry's function, which has the same parameters.

    A call that does not fit them is tried with NumPy's.
    """

    def replace(declared: F) -> F:
        public = f"{declared.__module__}.{declared.__name__}".removeprefix("ingot.")
        otherwise = functools.partial(_as_in_numpy, public.removeprefix("_functions."))
        return cast(F, _core.function(name, outcome, results, declared.__module__, otherwise))

    return replace


@functools.cache
def registered(name: str, outcome: Outcome = Outcome.computed) -> Callable[..., Array]:
    """The registry's function, for the package's own use."""
    return _core.function(name, outcome, None, __name__, None)


def overrides(name: str) -> Callable[[F], F]:
    """Marks a function that stands in for the registry's, to add what only Python has.

    It must take that function's parameters. Its help is that function's, and then its own.
    """

    def mark(function: F) -> F:
        own = inspect.cleandoc(function.__doc__ or "")
        function.__doc__ = f"{registered(name).__doc__}\n\n{own}".strip()
        code = function.__code__
        if code.co_flags & inspect.CO_VARKEYWORDS:
            return function
        keywords = set(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        most = 1 << 30 if code.co_flags & inspect.CO_VARARGS else code.co_argcount

        @functools.wraps(function)
        def call(*args: object, **kwargs: object) -> Any:
            if len(args) <= most and (not kwargs or kwargs.keys() <= keywords):
                return function(*args, **kwargs)
            return _as_in_numpy(name, *args, **kwargs)

        return cast(F, call)

    return mark
