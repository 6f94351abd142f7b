"""Loops, branches and batches inside a graph. The signatures are JAX's."""

import functools
import operator
from collections.abc import Callable
from typing import Any, cast

from ingot import _core
from ingot._core import Array
from ingot._creation import together
from ingot._pickling import Transformed
from ingot._transforms import Flat, Function
from ingot._trees import for_each_leaf, leaves, leaves_like, outline, shaped_like, tree_map

_NUMBERS = (bool, int, float, complex)


def _carried(init: object, *others: object) -> tuple[list[Array], list[bool], list[Array]]:
    """Its arrays, which of them were Python's numbers, and the arrays of the others."""
    given = leaves(init)
    arrays = together(given + leaves(others))
    return arrays[: len(given)], [type(x) in _NUMBERS for x in given], arrays[len(given) :]


def _next(caller: str, init: object, carry: object) -> list[Array]:
    try:
        return together(leaves_like(init, carry))
    except ValueError as error:
        raise TypeError(f"{caller}: the carry must keep its structure; {error}") from None


def scan(
    f: Callable[[Any, Any], tuple[Any, Any]],
    init: object,
    xs: object = None,
    length: int | None = None,
    reverse: bool = False,
    unroll: int | bool = 1,
) -> tuple[Any, Any]:
    """Steps along the first axis of `xs`, with `carry, y = f(carry, x)`.

    It gives the last carry, and each `y` stacked. `unroll` has no effect.
    """
    items = []

    def step(arrays: list[Array]) -> list[Array]:
        pair = f(*shaped_like((init, xs), arrays))
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError("scan: the function must give a pair, the carry and an item or None")
        items.append(outline(pair[1]))
        return _next("scan", init, pair[0]) + together(leaves(pair[1]))

    count = None if length is None else operator.index(length)
    results = _core.scan(step, *_carried(init, xs), count, bool(reverse))
    return cast(tuple[Any, Any], shaped_like((init, items[-1]), results))


def while_loop(cond_fun: Function, body_fun: Function, init_val: object) -> Any:
    """Replaces the value by `body_fun(value)` for as long as `cond_fun(value)` holds."""

    def step(arrays: list[Array]) -> list[Array]:
        return _next("while_loop", init_val, body_fun(shaped_like(init_val, arrays)))

    arrays, numbers, _ = _carried(init_val)
    return shaped_like(
        init_val, _core.while_loop(Flat(cond_fun, (init_val,)), step, arrays, numbers)
    )


def fori_loop(
    lower: Any,
    upper: Any,
    body_fun: Function,
    init_val: object,
    *,
    unroll: int | bool | None = None,
) -> Any:
    """Replaces the value by `body_fun(i, value)` for each `i` of `range(lower, upper)`."""

    def bound(x: Any) -> int | Array:
        return x if isinstance(x, Array) and not _core.can_read(x) else operator.index(x)

    def step(arrays: list[Array]) -> list[Array]:
        return _next("fori_loop", init_val, body_fun(arrays[0], shaped_like(init_val, arrays[1:])))

    arrays, numbers, _ = _carried(init_val)
    return shaped_like(init_val, _core.fori_loop(bound(lower), bound(upper), step, arrays, numbers))


def private(tree: object) -> Any:
    """A function may update its arrays without the caller seeing that."""
    return tree_map(lambda x: x.__copy__() if isinstance(x, Array) else x, tree)


def cond(pred: object, true_fun: Function, false_fun: Function, *operands: object) -> Any:
    """`true_fun(*operands)` or `false_fun(*operands)`, whose types and shapes must agree."""
    if type(pred) in _NUMBERS:
        return (true_fun if pred else false_fun)(*private(operands))
    forms = []

    def arm(f: Function, _: list[Array]) -> list[Array]:
        results = f(*private(operands))
        forms.append(outline(results))
        try:
            return together(leaves_like(forms[0], results))
        except ValueError as error:
            raise TypeError(f"cond: the two results must nest alike; {error}") from None

    arms = functools.partial(arm, true_fun), functools.partial(arm, false_fun)
    results = _core.cond(
        together([pred, *(x for x in leaves(operands) if isinstance(x, Array))])[0], *arms
    )
    return shaped_like(forms[0], results)


def vmap(fun: Function, /, in_axes: Any = 0, out_axes: Any = 0) -> Function:
    """`fun` for each member of a batch, all at once.

    The axes say where the batch lies in each argument and each result. They nest as those do, or
    stop short, and None means that all members share the value. Keywords have it first.
    """

    @functools.wraps(fun)
    def mapped(*args: object, **kwargs: object) -> Any:
        given = leaves((args, kwargs))
        try:
            axes = for_each_leaf((args, kwargs), (in_axes, 0))
        except ValueError as error:
            raise ValueError(f"vmap: in_axes: {error}") from None
        places = [k for k, axis in enumerate(axes) if axis is not None]

        def member(*arrays: Array) -> object:
            chosen = dict(zip(places, arrays, strict=True))
            own, keywords = shaped_like(
                (args, kwargs), (chosen.get(k, x) for k, x in enumerate(given))
            )
            return fun(*own, **keywords)

        batch = together([given[k] for k in places])
        flat = Flat(member, batch)
        out = functools.cache(lambda: for_each_leaf(flat.results, out_axes))
        results = _core.vmap(
            flat, batch, [operator.index(axes[k]) for k in places], lambda k: out()[k]
        )
        return shaped_like(flat.results, results)

    return cast(Function, Transformed.of(mapped, vmap, fun, in_axes=in_axes, out_axes=out_axes))
