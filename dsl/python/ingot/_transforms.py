"""Evaluation, and functions of functions. Arguments and results may be trees of arrays."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, cast

from ingot import _core
from ingot._core import Array
from ingot._creation import asarray, ones_like, together
from ingot._dtypes import isdtype
from ingot._pickling import Transformed
from ingot._trees import leaves, leaves_like, outline, shaped_like
from ingot._typing import Ints

Function = Callable[..., Any]


class Flat:
    """A function as one from a list of arrays to a list. It remembers how its results nest."""

    def __init__(self, f: Function, arguments: object) -> None:
        self.f = f
        self.arguments = outline(arguments)
        self.results: object = None

    def __call__(self, arrays: list[Array]) -> list[Array]:
        results = self.f(*shaped_like(self.arguments, arrays))
        self.results = outline(results)
        return together(leaves(results))


def vjp(f: Function, /, *primals: object) -> tuple[Any, Callable[[Any], tuple[Any, ...]]]:
    """The value of `f`, and the function from its cotangent to a cotangent for each argument."""
    flat = Flat(f, primals)
    values, pullback = _core.vjp(flat, together(leaves(primals)))

    def pull(cotangent: object) -> tuple[Any, ...]:
        return tuple(
            shaped_like(
                flat.arguments, pullback(_beside(values, leaves_like(flat.results, cotangent)))
            )
        )

    return shaped_like(flat.results, values), pull


def _beside(models: list[Array], values: list[Any]) -> list[Array]:
    return [
        x if isinstance(x, Array) else asarray(x, dtype=model.dtype, device=model.device)
        for model, x in zip(models, values, strict=True)
    ]


def jvp(f: Function, primals: Sequence[object], tangents: Sequence[object], /) -> tuple[Any, Any]:
    """The value of `f`, and how it changes as the arguments move along the tangents."""
    flat = Flat(f, primals)
    arrays = together(leaves(primals))
    values, changes = _core.jvp(flat, arrays, _beside(arrays, leaves_like(primals, tangents)))
    return shaped_like(flat.results, values), shaped_like(flat.results, changes)


def by_some(
    caller: str, f: Function, argnums: Ints, args: Sequence[object], kwargs: dict[str, object]
) -> tuple[Function, tuple[object, ...]]:
    """`f` as a function of only those arguments, and the arguments."""
    chosen = [argnums] if isinstance(argnums, int) else list(argnums)
    if not all(-len(args) <= k < len(args) for k in chosen):
        raise TypeError(
            f"{caller}: argnums is {argnums}, but there are {len(args)} positional arguments"
        )
    if len({k % len(args) for k in chosen}) < len(chosen):
        raise ValueError(f"{caller}: argnums is {argnums}, which names an argument twice")

    def partial(*changing: object) -> object:
        arguments = list(args)
        for k, argument in zip(chosen, changing, strict=True):
            arguments[k] = argument
        return f(*arguments, **kwargs)

    return partial, tuple(args[k] for k in chosen)


def value_and_grad(f: Function, /, argnums: Ints = 0, *, has_aux: bool = False) -> Function:
    """A function that gives the value of `f`, one real number, and its gradient by those arguments.

    With `has_aux`, `f` and the value are a pair, whose second part is passed through.
    """

    @functools.wraps(f)
    def differentiated(*args: object, **kwargs: object) -> tuple[Any, Any]:
        partial, changing = by_some("grad", f, argnums, args, kwargs)
        extra = []

        def checked(*arguments: object) -> Array:
            value = partial(*arguments)
            if has_aux:
                if not isinstance(value, tuple | list):
                    raise TypeError("grad: with has_aux the function must give a pair")
                value, aux = value
                extra.append(aux)
            value = value if isinstance(value, tuple | list | dict) else asarray(value)
            if (
                not isinstance(value, Array)
                or value.size != 1
                or not isdtype(value.dtype, "real floating")
            ):
                found = (
                    f"{value.dtype} of shape {value.shape}"
                    if isinstance(value, Array)
                    else f"a {type(value).__name__}"
                )
                raise TypeError(
                    f"grad: the function gives {found}, not one real number; use vjp, or has_aux"
                )
            return value

        value, pull = vjp(checked, *changing)
        gradients = pull(ones_like(value))
        gradient = gradients[0] if isinstance(argnums, int) else gradients
        return ((value, extra[0]) if has_aux else value), gradient

    return cast(
        Function,
        Transformed.of(differentiated, value_and_grad, f, argnums=argnums, has_aux=has_aux),
    )


def grad(f: Function, /, argnums: Ints = 0, *, has_aux: bool = False) -> Function:
    """As `value_and_grad` without the value. With `has_aux` it gives the gradient and the rest."""
    both = value_and_grad(f, argnums, has_aux=has_aux)

    @functools.wraps(f)
    def gradient_of(*args: object, **kwargs: object) -> object:
        value, gradient = both(*args, **kwargs)
        return (gradient, value[1]) if has_aux else gradient

    return cast(Function, Transformed.of(gradient_of, grad, f, argnums=argnums, has_aux=has_aux))


def dump(f: Function, /, *arrays: object, stage: str = "source", target: str = "x86") -> str:
    """What `f` compiles to for arrays of these types and shapes. Nothing runs.

    The stage is 'graph', 'dot', 'plan', 'kernel', 'source' or 'asm', and the target 'x86', 'cuda'
    or 'opencl'. `f` may capture numbers, but every array must be an argument.
    """
    return _core.dump(Flat(f, arrays), together(leaves(arrays)), stage, target)
