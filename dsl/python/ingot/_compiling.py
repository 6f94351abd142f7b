"""`compile`: a function that is traced once, and then replayed with no Python."""

import contextlib
import functools
import inspect
import operator
import re
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, ParamSpec, TypeVar, cast

from ingot import _core
from ingot._captures import Captures
from ingot._core import Array, Device
from ingot._creation import asarray, borrow, together
from ingot._errors import ArgumentError
from ingot._pickling import Transformed
from ingot._trees import exactly, leaves, outline, paths, shaped_like, structure
from ingot._typing import Ints, Where

P = ParamSpec("P")
T = TypeVar("T")

_MOST_STRUCTURES = 64
_READ = re.compile(r"depends on argument (\d+), so use")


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
        if structure((args, kwargs)) != structure(self.arguments) or not all(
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
        if self.form is not None and structure(self.form[0]) != structure(form[0]):
            raise TypeError("compile: the results must nest alike for every signature")
        if self.form is not None and self.form[1:] != form[1:]:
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
        nesting, results, updated = self.form
        if updated:
            self._check_updates(given, updated)
            for k, value in zip(updated, values[len(results) :], strict=True):
                given[k][...] = value
        for k, (same, is_view) in enumerate(results):
            if is_view:
                _core.set_writable(values[k], False)
            elif same is not None and isinstance(other := (given + values)[same], Array):
                values[k] = other
        return values[0] if nesting is ... else shaped_like(nesting, values)


class _Statics:
    """The parameters whose values a trace depends on, by their positions and by their names."""

    def __init__(self, f: Callable[..., Any], numbers: Ints, names: str | Iterable[str]) -> None:
        self.numbers = {numbers} if isinstance(numbers, int) else set(numbers)
        self.names = {names} if isinstance(names, str) else set(names)
        self.positional: list[str] = []
        try:
            parameters = list(inspect.signature(f).parameters.values())
        except (TypeError, ValueError):
            return
        self.positional = [x.name for x in parameters if x.kind <= x.POSITIONAL_OR_KEYWORD]
        unknown = self.names - {x.name for x in parameters}
        if unknown and all(x.kind != x.VAR_KEYWORD for x in parameters):
            raise ValueError(
                f"compile: static_argnames has {min(unknown)!r}, which is no parameter"
            )
        count = len(self.positional)
        beyond = [k for k in self.numbers if not -count <= k < count]
        if beyond and all(x.kind != x.VAR_POSITIONAL for x in parameters):
            raise ValueError(f"compile: static_argnums has {beyond[0]}, which is no parameter")
        for k, name in enumerate(self.positional):
            if k in self.numbers or name in self.names:
                self.numbers.add(k)
                self.names.add(name)

    def take(self, args: list[object], kwargs: dict[str, object]) -> dict[int | str, object]:
        """Their values, which it replaces by None."""
        taken: dict[int | str, object] = {}
        for k in sorted(k % len(args) for k in self.numbers if -len(args) <= k < len(args)):
            taken[k], args[k] = args[k], None
        for name in sorted(self.names & kwargs.keys()):
            taken[name], kwargs[name] = kwargs[name], None
        for place, value in taken.items():
            if isinstance(value, Array) or not isinstance(value, Hashable):
                raise TypeError(
                    f"compile: the static argument {self._name(place)} is a "
                    f"{type(value).__name__}, which cannot be hashed; "
                    "use a tuple, or let it be traced"
                )
        return taken

    def _name(self, place: int | str) -> str:
        if isinstance(place, str):
            return place
        return self.positional[place] if place < len(self.positional) else f"args[{place}]"

    def explain(self, error: Exception, args: Sequence[object], kwargs: dict[str, Any]) -> str:
        """The message, with the name of any argument that was read."""
        named: list[tuple[int | str, object]] = [*enumerate(args), *kwargs.items()]
        names = [self._name(place) + path for place, tree in named for path in paths(tree)]
        advice = "depends on the argument {}, so name that in static_argnames, or use"
        return _READ.sub(lambda found: advice.format(names[int(found[1])]), str(error))


def _with_statics(f: Callable[..., T], statics: dict[int | str, object]) -> Callable[..., T]:
    def whole(*args: object, **kwargs: object) -> T:
        own = (statics.get(k, x) for k, x in enumerate(args))
        return f(*own, **{name: statics.get(name, x) for name, x in kwargs.items()})

    return whole if statics else f


def compile(
    f: Callable[P, T],
    /,
    *,
    device: Where = None,
    static_argnums: Ints = (),
    static_argnames: str | Iterable[str] = (),
) -> Callable[P, T]:
    """`f`, traced once for each signature and thread, and then replayed with no Python.

    Its arguments are arrays and numbers, or trees of them, and it cannot read their values. A
    static argument may be anything that can be hashed, and each of its values has a trace. It is
    traced again when what it captures has changed.
    """
    local = threading.local()
    statics = _Statics(f, static_argnums, static_argnames)
    has_statics = bool(statics.numbers or statics.names)

    def call(args: Any, kwargs: Any, fixed: dict[int | str, object]) -> T:
        is_flat = not kwargs and all(isinstance(x, Array | float | int) for x in args)
        given = list(args) if is_flat else leaves((args, kwargs))
        arrays = [x for x in given if isinstance(x, Array)]
        where = device or (arrays[0].device if arrays else _core.default_device())
        whole = _with_statics(f, fixed) if fixed else f
        if _core.is_transforming() or str(where).startswith("dump:"):
            return whole(*args, **kwargs)
        nesting = len(args) if is_flat else structure((args, kwargs))
        key = (where, nesting, *map(_core.layout, arrays))
        if fixed:
            key += tuple((place, exactly(x)) for place, x in fixed.items())
        known = vars(local).setdefault("known", {})
        traces = known.get(key)
        if traces is None or (traces.captures.is_complete and traces.is_stale()):
            if len(known) >= _MOST_STRUCTURES:
                del known[next(iter(known))]
            traces = known[key] = _Traces(whole, Device(str(where)), (args, kwargs))
        try:
            result: T = traces(given) if traces.captures.is_complete else whole(*args, **kwargs)
        except ArgumentError as error:
            error.args = (statics.explain(error, args, kwargs),)
            raise
        return result

    @functools.wraps(f)
    def compiled(*args: P.args, **kwargs: P.kwargs) -> T:
        if not has_statics:
            return call(args, kwargs, {})
        traced = list(args)
        fixed = statics.take(traced, kwargs)
        return call(tuple(traced), kwargs, fixed)

    options = {"static_argnums": tuple(statics.numbers), "static_argnames": tuple(statics.names)}
    return cast(Callable[P, T], Transformed.of(compiled, compile, f, device=device, **options))
