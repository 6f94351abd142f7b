"""`compile`: a function that is traced once, and then replayed with no Python."""

import contextlib
import functools
import operator
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, ParamSpec, TypeVar

from ingot import _core
from ingot._captures import Captures
from ingot._core import Array, Device
from ingot._creation import asarray, borrow, together
from ingot._trees import leaves, outline, shaped_like
from ingot._typing import Where

P = ParamSpec("P")
T = TypeVar("T")

_MOST_STRUCTURES = 64


class _Result(NamedTuple):
    """How one result is related to the other arrays that the function has."""

    # If it is one of them: its position among the arguments, and then the earlier results.
    same: int | None = None
    # A write through a view would not reach its base, so that is refused.
    is_view: bool = False


def _as_array(x: object) -> Array | None:
    """An array of the same memory, if there is one."""
    with contextlib.suppress(TypeError, ValueError):
        return borrow(x) if hasattr(x, "__dlpack__") else None
    return None


def _overlaps(x: Array | None, others: Iterable[Array | None]) -> bool:
    return x is not None and any(y is not None and _core.may_overlap(x, y) for y in others)


class _Traces:
    """Those of one thread, for arguments that nest alike. It holds no argument between calls."""

    def __init__(self, f: Callable[..., Any], device: Device, arguments: object) -> None:
        self.f = f
        self.arguments = outline(arguments)
        self.prepared = _core.Prepared(device)
        self.captures = Captures(f)
        # Whether the function changed something that it reads, so that its next call may differ.
        self.has_state = False
        # How the results nest, what each is, and the arguments that are updated.
        self.form: tuple[object, list[_Result], list[int]] | None = None

    def is_stale(self) -> bool:
        return self.has_state or self.prepared.is_spent or self.captures.have_changed()

    def _run(self, arguments: list[Array]) -> object:
        """Calls the function, and finds what else it has changed."""
        args, kwargs = shaped_like(self.arguments, arguments)
        before = self.captures if self.form is None else Captures(self.f)
        generators = before.generator_states()
        results = self.f(*args, **kwargs)
        changes = before.changes()
        if outline((args, kwargs)) != self.arguments or not all(
            map(operator.is_, leaves((args, kwargs)), arguments)
        ):
            raise ValueError(
                "compile: the function changes a list or a dict that it is given; return a new one"
            )
        logs = {name for name in changes if before.is_only_written(name)}
        self.has_state |= logs != changes or generators != before.generator_states()
        self.captures = Captures(self.f, logs) if changes else before
        return results

    def _describe(self, arguments: list[Array], results: list[Array]) -> Iterator[_Result]:
        places = {id(x): k for k, x in enumerate(arguments) if not _core.is_scalar(x)}
        for k, x in enumerate(results):
            same = places.setdefault(id(x), len(arguments) + k)
            others = (y for y in (*arguments, *results) if y is not x)
            if same != len(arguments) + k:
                yield _Result(same)
            else:
                yield _Result(is_view=_overlaps(x, others) or _overlaps(x, self.captures.arrays))

    def _trace(self, given: list[Any], placeholders: list[Array]) -> list[Array]:
        own = list(placeholders)
        for k, x in enumerate(given):
            if isinstance(x, Array) and not _core.is_scalar(x):
                own[k] = asarray(own[k])
                _core.lie_like(own[k], x, True)
        before = [x.__copy__() for x in own]
        results = self._run(own)

        computed = together(leaves(results))
        updated = [k for k, x in enumerate(own) if not _core.is_unchanged(x, before[k])]
        form = outline(results), list(self._describe(own, computed)), updated
        if self.form is not None and self.form[0] != form[0]:
            raise TypeError("compile: the results must nest alike for every signature")
        if self.form not in (None, form):
            raise TypeError("compile: every signature must return and update the same arguments")
        self.form = form
        return computed + [own[k] for k in updated]

    def _check_updates(self, given: list[Any], updated: list[int]) -> None:
        arrays = [_as_array(x) for x in (*given, *self.captures.arrays, *self.captures.foreign)]
        for k in updated:
            if (x := arrays[k]) is not None:
                _core.check_writable(x)
            if _overlaps(x, arrays[:k] + arrays[k + 1 :]):
                raise ValueError(
                    "compile: the function updates an argument that may share elements with "
                    "another array that it uses; pass a copy"
                )

    def __call__(self, given: list[Any]) -> Any:
        values = self.prepared(functools.partial(self._trace, given), given)
        assert self.form is not None
        structure, results, updated = self.form
        if updated:
            self._check_updates(given, updated)
            for k, value in zip(updated, values[len(results) :], strict=True):
                given[k][...] = value
        for k, (same, is_view) in enumerate(results):
            if is_view:
                _core.forbid_writes(values[k])
            elif same is not None and isinstance(other := (given + values)[same], Array):
                values[k] = other
        return values[0] if structure is ... else shaped_like(structure, values)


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
        if _core.is_transforming() or str(where).startswith("dump:"):
            return f(*args, **kwargs)
        nesting = len(args) if is_flat else repr(outline((args, kwargs)))
        key = (where, nesting, *map(_core.layout, arrays))
        known = vars(local).setdefault("known", {})
        traces = known.get(key)
        if traces is None or (traces.captures.is_complete and traces.is_stale()):
            if len(known) >= _MOST_STRUCTURES:
                del known[next(iter(known))]
            traces = known[key] = _Traces(f, Device(str(where)), (args, kwargs))
        result: T = traces(given) if traces.captures.is_complete else f(*args, **kwargs)
        return result

    return compiled
