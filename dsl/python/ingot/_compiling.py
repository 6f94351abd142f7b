"""`compile`: a function that is traced once, and then replayed with no Python."""

import functools
import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from ingot import _core
from ingot._captures import Captures
from ingot._core import Array, Device
from ingot._creation import asarray
from ingot._trees import leaves, outline, shaped_like
from ingot._typing import Where

P = ParamSpec("P")
T = TypeVar("T")

_MOST_STRUCTURES = 64


class _Traces:
    """Those of one thread, for arguments that nest alike. It holds no argument between calls."""

    def __init__(self, f: Callable[..., Any], device: Device, arguments: object) -> None:
        self.f = f
        self.arguments = outline(arguments)
        self.prepared = _core.Prepared(device)
        self.captures = Captures(None)
        # How the results nest, which argument each is if any, and the arguments that are updated.
        self.form: tuple[object, list[int | None], list[int]] | None = None

    def is_stale(self) -> bool:
        return self.prepared.is_spent or self.captures.have_changed()

    def _trace(self, given: list[Any], placeholders: list[Array]) -> list[Array]:
        is_array = [isinstance(x, Array) and not _core.is_scalar(x) for x in given]
        own = [asarray(x) if ours else x for x, ours in zip(placeholders, is_array, strict=True)]
        before = [x.__copy__() for x in own]
        args, kwargs = shaped_like(self.arguments, own)
        results = self.f(*args, **kwargs)

        updated = [k for k, x in enumerate(own) if not _core.is_unchanged(x, before[k])]
        places = {id(x): k for k, x in enumerate(own) if is_array[k]}
        form = outline(results), [places.get(id(x)) for x in leaves(results)], updated
        if self.form is not None and self.form[0] != form[0]:
            raise TypeError("compile: the results must nest alike for every signature")
        if self.form not in (None, form):
            raise TypeError("compile: every signature must return and update the same arguments")
        self.form, self.captures = form, Captures(self.f)
        computed = [x if isinstance(x, Array) else asarray(x) for x in leaves(results)]
        return computed + [own[k] for k in updated]

    def __call__(self, given: list[Any]) -> Any:
        values = self.prepared(functools.partial(self._trace, given), given)
        assert self.form is not None
        structure, places, updated = self.form
        for k in updated:
            others = [x for j, x in enumerate(given) if j != k and isinstance(x, Array)]
            if isinstance(given[k], Array) and any(
                _core.may_overlap(given[k], x) for x in others + self.captures.arrays
            ):
                raise ValueError(
                    "compile: the function updates an argument that may share elements with "
                    "another array that it uses; pass a copy"
                )
        for k, value in zip(updated, values[len(places) :], strict=True):
            given[k][...] = value
        results = [x if k is None else given[k] for x, k in zip(values, places, strict=False)]
        return results[0] if structure is ... else shaped_like(structure, results)


def compile(f: Callable[P, T], /, *, device: Where = None) -> Callable[P, T]:
    """`f`, traced once for each signature and thread, and then replayed with no Python.

    Its arguments are arrays and numbers, and it cannot read their values. It is traced again when
    what it captures has changed.
    """
    local = threading.local()

    @functools.wraps(f)
    def compiled(*args: P.args, **kwargs: P.kwargs) -> T:
        is_flat = not kwargs and all(isinstance(x, Array | float | int) for x in args)
        given = list(args) if is_flat else leaves((args, kwargs))
        arrays = [x for x in given if isinstance(x, Array)]
        where = device or (arrays[0].device if arrays else _core.default_device())
        if _core.is_tracing() or str(where).startswith("dump:"):
            return f(*args, **kwargs)
        nesting = len(args) if is_flat else repr(outline((args, kwargs)))
        key = (where, nesting, *map(_core.is_scalar, arrays))
        known = vars(local).setdefault("known", {})
        traces = known.get(key)
        if traces is None or traces.is_stale():
            if len(known) >= _MOST_STRUCTURES:
                del known[next(iter(known))]
            traces = known[key] = _Traces(f, Device(str(where)), (args, kwargs))
        result: T = traces(given)
        return result

    return compiled
