"""How each library runs a workload: compiled where it compiles, and with its defaults otherwise."""

import types
from collections.abc import Callable
from typing import Any

import numpy as np
from workloads import Function

Run = Callable[[], Any]
Contender = Callable[[Function, list[Any]], Run]


class UnsupportedError(Exception):
    """The library cannot express the function."""


def _in(namespace: object, function: Function) -> Function:
    return types.FunctionType(function.__code__, function.__globals__ | {"xp": namespace})


def _numpy(function: Function, inputs: list[Any]) -> Run:
    return lambda: function(*inputs)


def _scipy(function: Function, inputs: list[Any]) -> Run:
    import scipy.fft
    import scipy.ndimage

    # The fastest of its convolutions for a small kernel. The mode is that of the workload.
    def convolve(image: Any, kernel: Any, mode: str) -> Any:
        return scipy.ndimage.convolve(image, kernel, mode={"same": "constant"}[mode])

    return _numpy(_in(types.SimpleNamespace(fft=scipy.fft, convolve=convolve), function), inputs)


class _Formula:
    """An array as numexpr's text for it."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text

    def __neg__(self) -> "_Formula":
        return _Formula(f"(-{self})")

    def __getitem__(self, key: object) -> None:
        raise UnsupportedError


class _Formulas:
    def __getattr__(self, name: str) -> Function:
        if name == "sum":
            raise UnsupportedError
        return lambda *operands: _Formula(f"{name}({', '.join(map(str, operands))})")


def _numexpr(function: Function, inputs: list[Any]) -> Run:
    import numexpr

    names = {f"x{k}": x for k, x in enumerate(inputs)}

    # A literal would make the arithmetic double.
    def named(value: object) -> str:
        if isinstance(value, _Formula):
            return value.text
        names[f"x{len(names)}"] = inputs[0].dtype.type(value)
        return f"x{len(names) - 1}"

    for name, symbol in {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "lt": "<"}.items():
        setattr(_Formula, f"__{name}__", lambda a, b, s=symbol: _Formula(f"({a} {s} {named(b)})"))
        setattr(_Formula, f"__r{name}__", lambda a, b, s=symbol: _Formula(f"({named(b)} {s} {a})"))
    text = str(_in(_Formulas(), function)(*map(_Formula, list(names))))
    return lambda: numexpr.evaluate(text, names)


def _numba(function: Function, inputs: list[Any]) -> Run:
    import numba

    return _numpy(numba.njit(function, parallel=inputs[0].size > 10_000), inputs)


def _jax(function: Function, inputs: list[Any]) -> Run:
    import jax

    jax.config.update("jax_enable_x64", True)
    compiled = jax.jit(_in(jax.numpy, function))
    arrays = [jax.device_put(x) for x in inputs]
    return lambda: compiled(*arrays).block_until_ready()


def _torch(function: Function, inputs: list[Any]) -> Run:
    import torch

    return _numpy(torch.compile(_in(torch, function)), [torch.from_numpy(x) for x in inputs])


def _ingot(function: Function, inputs: list[Any]) -> Run:
    import ingot

    own = _in(ingot, function)
    arrays = [ingot.asarray(np.asarray(x)) for x in inputs]
    return lambda: ingot.eval(own(*arrays))


CONTENDERS: dict[str, Contender] = {
    "numpy": _numpy,
    "scipy": _scipy,
    "numexpr": _numexpr,
    "numba": _numba,
    "jax": _jax,
    "torch": _torch,
    "ingot": _ingot,
}
