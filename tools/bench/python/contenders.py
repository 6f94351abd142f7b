"""How each library runs a workload: compiled where it compiles, and with its defaults otherwise."""

import dataclasses
import types
from collections.abc import Callable
from typing import Any

import numpy as np
from workload import Function

Run = Callable[[], Any]
Contender = Callable[[Function, list[Any]], Run]


class UnsupportedError(Exception):
    """The library cannot express the function."""


@dataclasses.dataclass(frozen=True)
class Queued:
    """A run on a device with a queue. Calling it starts the work and waits for it."""

    start: Run
    wait: Callable[[Any], object]

    def __call__(self) -> Any:
        result = self.start()
        self.wait(result)
        return result


def in_namespace(namespace: object, function: Function) -> Function:
    return types.FunctionType(function.__code__, function.__globals__ | {"xp": namespace})


def _extended(module: object, **extras: object) -> types.SimpleNamespace:
    public = {name: value for name, value in vars(module).items() if not name.startswith("_")}
    return types.SimpleNamespace(**public | extras)


def _assign(target: Any, place: Any, value: Any) -> Any:
    target[place] = value
    return target


def numpy_namespace() -> types.SimpleNamespace:
    """Its `updated` works in place, as a NumPy user's would."""
    import scipy.ndimage
    import scipy.special

    # NumPy has no BLAS for float16, and would take minutes.
    def matmul(a: Any, b: Any) -> Any:
        return (a.astype(np.float32) @ b.astype(np.float32)).astype(a.dtype)

    return _like_numpy(np, scipy, matmul=matmul)


def _like_numpy(numpy: Any, scipy: Any, **extras: object) -> types.SimpleNamespace:
    def scatter_add(totals: Any, places: Any, values: Any) -> Any:
        totals = totals.copy()
        numpy.add.at(totals, places, values)
        return totals

    # The fastest of its convolutions for a small kernel. The mode is that of the workload.
    def convolve(image: Any, kernel: Any, mode: str) -> Any:
        return scipy.ndimage.convolve(image, kernel, mode={"same": "constant"}[mode])

    return _extended(
        numpy,
        fft=numpy.fft,
        linalg=numpy.linalg,
        erf=scipy.special.erf,
        updated=_assign,
        scatter_add=scatter_add,
        convolve=convolve,
        **extras,
    )


def _bound(function: Function, inputs: list[Any]) -> Run:
    return lambda: function(*inputs)


def _numpy(function: Function, inputs: list[Any]) -> Run:
    return _bound(in_namespace(numpy_namespace(), function), [x.copy() for x in inputs])


def _scipy(function: Function, inputs: list[Any]) -> Run:
    import scipy.fft

    return _bound(in_namespace(_extended(numpy_namespace(), fft=scipy.fft), function), inputs)


def _cupy(function: Function, inputs: list[Any]) -> Run:
    import cupy
    import cupyx.scipy.ndimage
    import cupyx.scipy.special

    namespace = _like_numpy(
        cupy,
        cupyx.scipy,
        astype=lambda x, dtype: x.astype(dtype),
        atan2=cupy.arctan2,
        clip=lambda x, min: cupy.maximum(x, min),
        cumulative_sum=cupy.cumsum,
    )
    start = _bound(in_namespace(namespace, function), [cupy.asarray(x) for x in inputs])
    stream = cupy.cuda.get_current_stream()
    return Queued(start, lambda _: stream.synchronize())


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
    text = str(in_namespace(_Formulas(), function)(*map(_Formula, list(names))))
    return lambda: numexpr.evaluate(text, names)


def _numba(function: Function, inputs: list[Any]) -> Run:
    import numba

    return _bound(numba.njit(function, parallel=inputs[0].size > 10_000), inputs)


def _jax(function: Function, inputs: list[Any], device: str = "cpu") -> Run:
    import jax
    import jax.scipy.signal

    jax.config.update("jax_platforms", device)
    jax.config.update("jax_enable_x64", True)
    # On a GPU it would round the operands of a float32 product to 11 bits, as no other does.
    jax.config.update("jax_default_matmul_precision", "float32")
    namespace = _extended(
        jax.numpy,
        erf=jax.lax.erf,
        convolve=jax.scipy.signal.convolve,
        updated=lambda target, place, value: target.at[place].set(value),
        scatter_add=lambda totals, places, values: totals.at[places].add(values),
    )
    compiled = jax.jit(in_namespace(namespace, function))
    arrays = [jax.device_put(x) for x in inputs]
    return Queued(_bound(compiled, arrays), jax.block_until_ready)


def _torch(function: Function, inputs: list[Any], device: str = "cpu", options: Any = None) -> Run:
    import torch

    def convolve(image: Any, kernel: Any, mode: str) -> Any:
        weights = kernel.flip(0, 1)[None, None]
        return torch.nn.functional.conv2d(image[None], weights, padding=mode)[0]

    namespace = _extended(
        torch,
        max=torch.amax,
        sort=lambda x: x.sort().values,
        nonzero=lambda x: x.nonzero(as_tuple=True),
        convolve=convolve,
        astype=lambda x, dtype: x.to(dtype),
        roll=lambda x, shift, axis: x.roll(shift, axis),
        cumulative_sum=lambda x, axis: x.cumsum(axis),
        updated=lambda target, place, value: _assign(target.clone(), place, value),
        scatter_add=lambda totals, places, values: totals.index_add(0, places, values),
    )
    compiled = torch.compile(in_namespace(namespace, function), options=options)
    start = _bound(compiled, [torch.from_numpy(x).to(device) for x in inputs])
    return start if device == "cpu" else Queued(start, lambda _: torch.cuda.synchronize())


def _halide(function: Function, inputs: list[Any]) -> Run:
    import halide_pipelines

    return halide_pipelines.prepare(function.__name__, *inputs)


def _opencl(function: Function, inputs: list[Any]) -> Run:
    import opencl_kernels

    return opencl_kernels.prepare(function.__name__, inputs)


def ingot_namespace() -> types.SimpleNamespace:
    import ingot

    return _extended(
        ingot, updated=lambda target, place, value: _assign(target.__copy__(), place, value)
    )


def _ingot(function: Function, inputs: list[Any]) -> Run:
    import ingot

    own = in_namespace(ingot_namespace(), function)
    arrays = [ingot.asarray(x) for x in inputs]

    def start() -> Any:
        return ingot.eval(own(*arrays))

    is_here = str(ingot.default_device()) == "cpu"
    return start if is_here else Queued(start, lambda _: ingot.synchronize())


CONTENDERS: dict[str, Contender] = {
    "numpy": _numpy,
    "scipy": _scipy,
    "numexpr": _numexpr,
    "numba": _numba,
    "jax": _jax,
    "torch": _torch,
    # It leaves the vectors to g++, which does better on some stencils.
    "torch-g++": lambda function, inputs: _torch(function, inputs, options={"cpp.simdlen": 1}),
    "halide": _halide,
    "opencl": _opencl,
    "ingot": _ingot,
}

# Ingot runs on its default device, whichever that is.
ON_CUDA: dict[str, Contender] = {
    "torch": lambda function, inputs: _torch(function, inputs, "cuda"),
    "jax": lambda function, inputs: _jax(function, inputs, "cuda"),
    "cupy": _cupy,
    "ingot": _ingot,
}
