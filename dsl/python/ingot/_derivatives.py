"""Whole matrices of derivatives, and functions that are differentiated in a way of their own."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, cast

from ingot import _core
from ingot._control import private
from ingot._core import Array
from ingot._creation import together
from ingot._pickling import Transformed
from ingot._transforms import Flat, Function, by_some
from ingot._trees import for_each_leaf, leaves, leaves_like, outline, shaped_like
from ingot._typing import Ints


def _jacobian(transform: Function, f: Function, argnums: Ints, has_aux: bool) -> Function:
    @functools.wraps(f)
    def matrices(*args: object, **kwargs: object) -> Any:
        partial, changing = by_some("jacobian", f, argnums, args, kwargs)
        flat = Flat((lambda *some: partial(*some)[0]) if has_aux else partial, changing)
        blocks = _core.jacobian(flat, together(leaves(changing)), transform is jacfwd)
        model = changing[0] if isinstance(argnums, int) else changing
        found = shaped_like(flat.results, (shaped_like(model, line) for line in blocks))
        return (found, partial(*changing)[1]) if has_aux else found

    return cast(Function, Transformed.of(matrices, transform, f, argnums=argnums, has_aux=has_aux))


def jacrev(f: Function, /, argnums: Ints = 0, has_aux: bool = False) -> Function:
    """A function that gives the derivatives of `f`, with its result's axes and then its argument's.

    It takes one reverse derivative for each element of the result, all in one batch. With
    `has_aux`, `f` gives a pair, and is called once more for its second part.
    """
    return _jacobian(jacrev, f, argnums, has_aux)


def jacfwd(f: Function, /, argnums: Ints = 0, has_aux: bool = False) -> Function:
    """As `jacrev`, with one forward derivative for each element of the argument."""
    return _jacobian(jacfwd, f, argnums, has_aux)


def jacobian(f: Function, /, argnums: Ints = 0, has_aux: bool = False) -> Function:
    """The same as `jacrev`."""
    return _jacobian(jacobian, f, argnums, has_aux)


def hessian(f: Function, /, argnums: Ints = 0, has_aux: bool = False) -> Function:
    """A function that gives the second derivatives of `f`."""
    return jacfwd(jacrev(f, argnums, has_aux), argnums, has_aux)


def checkpoint(f: Function, /) -> Function:
    """`f`, whose reverse derivative computes it again instead of keeping what it computed."""

    @functools.wraps(f)
    def recomputed(*args: object, **kwargs: object) -> Any:
        given = leaves((args, kwargs))

        def of_arrays(*arrays: Array) -> object:
            rest = iter(arrays)
            own, keywords = shaped_like(
                (args, kwargs), (next(rest) if isinstance(x, Array) else x for x in given)
            )
            return f(*private(own), **private(keywords))

        arrays = [x for x in given if isinstance(x, Array)]
        flat = Flat(of_arrays, arrays)
        results = _core.call_with_rule(flat, arrays, None, False)
        return shaped_like(flat.results, results)

    return cast(Function, Transformed.of(recomputed, checkpoint, f))


class _WithRule:
    _is_reverse: bool

    def __init__(self, fun: Function, nondiff_argnums: Sequence[int] = ()) -> None:
        functools.update_wrapper(self, fun)
        self._fun = fun
        self._fixed = sorted(nondiff_argnums)
        self._rules: tuple[Function, ...] = ()

    def _apply(
        self, args: list[Any], free: list[Any], results: object, changes: list[Array]
    ) -> list[Any]:
        raise NotImplementedError

    def __call__(self, *args: object, **kwargs: object) -> Any:
        if not self._rules:
            name = type(self).__name__
            raise TypeError(f"{name}: the function has no rule yet; call its def{name[-3:]}")
        if not _core.is_transforming():
            return self._fun(*args, **kwargs)
        bound = inspect.signature(self._fun).bind(*args, **kwargs)
        bound.apply_defaults()
        fixed = {k: bound.args[k] for k in self._fixed}
        free = [x for k, x in enumerate(bound.args) if k not in fixed]
        count, model = len(bound.args), outline(free)

        def with_fixed(others: Sequence[object]) -> list[Any]:
            rest = iter(others)
            return [fixed[k] if k in fixed else next(rest) for k in range(count)]

        def rule(arrays: list[Array], changes: list[Array]) -> list[Array]:
            own = shaped_like(model, arrays)
            return together(self._apply(with_fixed(own), own, flat.results, changes))

        keywords = bound.kwargs
        flat = Flat(lambda *others: self._fun(*with_fixed(others), **keywords), free)
        results = _core.call_with_rule(flat, together(leaves(free)), rule, self._is_reverse)
        return shaped_like(flat.results, results)


class custom_jvp(_WithRule):
    """A function whose derivatives, in both directions, come from the rule given to `defjvp`."""

    _is_reverse = False

    def defjvp(self, jvp: Callable[..., tuple[Any, Any]]) -> Function:
        """`jvp(*nondiff, primals, tangents)` gives the result and its tangent."""
        self._rules = (jvp,)
        return jvp

    def _apply(
        self, args: list[Any], free: list[Any], results: object, changes: list[Array]
    ) -> list[Any]:
        _, tangent = self._rules[0](
            *(args[k] for k in self._fixed), tuple(free), tuple(shaped_like(free, changes))
        )
        return leaves_like(results, tangent)


class custom_vjp(_WithRule):
    """A function whose derivatives, in both directions, come from the rules given to `defvjp`."""

    _is_reverse = True

    def defvjp(self, fwd: Callable[..., tuple[Any, Any]], bwd: Function) -> None:
        """`fwd(*args)` gives a pair, of which only the second part, the residuals, is used.

        `bwd(*nondiff, residuals, cotangent)` gives a tuple with a cotangent, or None, for each of
        the other arguments.
        """
        self._rules = (fwd, bwd)

    def _apply(
        self, args: list[Any], free: list[Any], results: object, changes: list[Array]
    ) -> list[Any]:
        forward, backward = self._rules
        found = backward(
            *(args[k] for k in self._fixed), forward(*args)[1], shaped_like(results, changes)
        )
        if not isinstance(found, tuple | list) or len(found) != len(free):
            raise TypeError(f"custom_vjp: the backward rule must give a tuple of {len(free)}")
        return [0.0 if x is None else x for x in for_each_leaf(free, found)]
