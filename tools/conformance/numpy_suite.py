"""Runs NumPy's own tests, from its installed package, with Ingot in NumPy's place.

usage: numpy_suite.py [--list] [pytest's options]

The tests are collected with NumPy. Then their names for it, and the arrays and functions that they
have made, are replaced by Ingot's. Warnings are not looked for, as Ingot gives none, and
nor are the words of an error. A test that
does not pass either "differs", which is a failed assertion, or is "refused" by an error.
"""

import collections
import contextlib
import functools
import linecache
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pytest

import ingot as ig

SUITES = {
    "indexing": [
        "_core.tests.test_indexing",
        "_core.tests.test_item_selection",
        "_core.tests.test_indexerrors",
        "lib.tests.test_index_tricks",
    ],
    "shapes": [
        "_core.tests.test_shape_base",
        "lib.tests.test_shape_base",
        "lib.tests.test_twodim_base",
    ],
    "reductions and methods": ["_core.tests.test_numeric", "_core.tests.test_multiarray"],
    "ufuncs": ["_core.tests.test_ufunc"],
    "NaN": ["lib.tests.test_nanfunctions"],
    "other functions": ["lib.tests.test_function_base", "lib.tests.test_arraysetops"],
}
# The rest of this module is about NumPy's memory, its C interface and types that Ingot lacks.
CLASSES_OF_MULTIARRAY = """
    Argm Clip Compress Dot Flat Inner Lexsort Matmul Methods Minmax Putmask Repeat Stats Take Vdot
    Where
"""
MOST_SECONDS = 2


def ours(x: Any) -> Any:
    """What stands for one of NumPy's things."""
    if x is np:
        return ig
    if type(x) in (list, tuple):
        return type(x)(map(ours, x))
    if type(x) is dict:
        return {ours(key): ours(value) for key, value in x.items()}
    if type(x) is np.ndarray and x.dtype.isnative and x.dtype.name in ig.DType.__members__:
        return ig.asarray(x)
    name = getattr(x, "__name__", "")
    name = next((each for each in ("r_", "c_", "mgrid", "ogrid") if getattr(np, each) is x), name)
    if name in ig.__all__ and not isinstance(x, type) and getattr(np, name, None) is x:
        return getattr(ig, name)
    return x


def theirs(x: Any) -> Any:
    if type(x) in (list, tuple):
        return type(x)(map(theirs, x))
    if isinstance(x, ig.Array):
        return np.asarray(x)[()] if ig.isscalar(x) else np.asarray(x)
    return getattr(x, "__in_numpy__", x) if isinstance(x, ig.DType) else x


def on_their_arrays(check: Callable[..., None]) -> Callable[..., None]:
    return functools.wraps(check)(lambda *args, **kwargs: check(*theirs(args), **kwargs))


def with_any_message(kind: type, _pattern: str, *args: Any, **kwargs: Any) -> Any:
    return np.testing.assert_raises(kind, *args, **kwargs)


@contextlib.contextmanager
def no_warning_needed(*_: object, **__: object) -> Iterator[list[object]]:
    yield []


def give_up(*_: object) -> None:
    raise TimeoutError(f"no answer in {MOST_SECONDS} s")


class Substitution:
    """The pytest plugin."""

    def __init__(self) -> None:
        self.outcomes: dict[str, tuple[str, str]] = {}

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        wanted = tuple(f"test{word}" for word in CLASSES_OF_MULTIARRAY.lower().split())
        items[:] = [
            item
            for item in items
            if item.get_closest_marker("slow") is None
            and (
                "multiarray" not in item.module.__name__
                or (item.cls and item.cls.__name__.lower().startswith(wanted))
            )
        ]
        for module in {item.module for item in items}:
            for name, value in list(vars(module).items()):
                is_check = name.startswith("assert_") and name.endswith(("equal", "close", "less"))
                setattr(module, name, on_their_arrays(value) if is_check else ours(value))
            vars(module)["assert_raises_regex"] = with_any_message
        for kind in {base for item in items if item.cls for base in item.cls.__mro__[:-1]}:
            for name, value in list(vars(kind).items()):
                if not name.startswith("__") and ours(value) is not value:
                    new = ours(value)
                    setattr(kind, name, staticmethod(new) if callable(new) else new)
        for item in items:
            if hasattr(item, "callspec"):
                item.callspec.params.update(ours(item.callspec.params))
        raises = pytest.raises
        vars(pytest)["warns"] = no_warning_needed
        vars(pytest)["raises"] = lambda *args, match=None, **kwargs: raises(*args, **kwargs)

    def pytest_runtest_setup(self) -> None:
        signal.alarm(MOST_SECONDS)

    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        error = call.excinfo
        module = ".".join([*item.path.parts[-3:-1], item.path.stem])
        test = module + item.nodeid[item.nodeid.index("::") :]
        if error is None:
            outcome = "passed"
        elif error.errisinstance(pytest.skip.Exception) or item.get_closest_marker("xfail"):
            outcome = "skipped"
        else:
            outcome = (
                "differs"
                if error.errisinstance((AssertionError, pytest.fail.Exception))
                else "refused"
            )
        if self.outcomes.get(test, ("passed",))[0] != "passed":
            return
        frames = [each for each in error.traceback if each.path == item.path] if error else []
        place = linecache.getline(str(item.path), frames[-1].lineno + 1) if frames else ""
        detail = " ".join(f"{error.exconly()[:230]} @ {place[:150]}".split()) if error else ""
        self.outcomes[test] = outcome, detail
        # Spares pytest the long work of describing it.
        item.repr_failure = item._repr_failure_py = lambda *_, **__: detail


def main() -> None:
    plugin = Substitution()
    signal.signal(signal.SIGALRM, give_up)
    modules = [f"numpy.{module}" for suite in SUITES.values() for module in suite]
    options = [each for each in sys.argv[1:] if each != "--list"]
    quiet = ["-p", "no:cacheprovider", "-p", "no:terminal", "-W", "ignore"]
    pytest.main([*quiet, "--pyargs", *modules, *options], [plugin])
    signal.alarm(0)
    for test, (outcome, detail) in plugin.outcomes.items():
        if "--list" in sys.argv and outcome in ("differs", "refused"):
            print(outcome, test, detail)
    for title, suite in SUITES.items():
        counts = collections.Counter(
            outcome
            for test, (outcome, _) in plugin.outcomes.items()
            if test.partition("::")[0] in suite
        )
        print(
            f"{title}: "
            + ", ".join(
                f"{counts[each]} {each}" for each in ("passed", "differs", "refused", "skipped")
            )
        )


if __name__ == "__main__":
    main()
