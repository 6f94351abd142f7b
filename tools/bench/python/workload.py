"""A workload is a Python function that every library runs as it is, with its namespace as `xp`."""

import dataclasses
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

Function = Callable[..., Any]


@dataclasses.dataclass(frozen=True)
class Sizing:
    """How a run departs from each workload's own size."""

    scale: float = 1
    odd: bool = False


class Maker:
    """Makes one workload's inputs, the same ones each time."""

    def __init__(self, sizing: Sizing) -> None:
        self.sizing = sizing
        self.random = np.random.default_rng(1)

    def size(self, extent: int, axes: int = 1) -> int:
        """An extent that, with so many like it, carries the scale."""
        scaled = round(extent * float(self.sizing.scale ** (1 / axes)))
        return (scaled + 2) | 1 if self.sizing.odd else scaled

    def grid(self, *extents: int) -> tuple[int, ...]:
        return tuple(self.size(extent, len(extents)) for extent in extents)

    def fill(self, shape: Any, dtype: str = "float32", low: float = 0.1, high: float = 1) -> Any:
        values: Any = self.random.uniform(low, high, shape)
        if "complex" in dtype:
            values = values + 1j * self.random.uniform(low, high, shape)
        return values.astype(dtype)

    def each(self, count: int, *extents: int, **options: Any) -> list[Any]:
        return [self.fill(self.grid(*extents), **options) for _ in range(count)]


Inputs = Callable[[Maker], list[Any]]


@dataclasses.dataclass(frozen=True)
class Workload:
    function: Function
    inputs: Inputs
    group: str
    # The first gives the right answer.
    peers: tuple[str, ...]


WORKLOADS: dict[str, Workload] = {}
SUITE = ["elementwise", "reduction", "stencil", "indexing", "matrix"]
COMPILERS = ("numpy", "jax", "torch")


def workload(
    group: str, inputs: Inputs, peers: tuple[str, ...] = COMPILERS
) -> Callable[[Function], Function]:
    def add(function: Function) -> Function:
        WORKLOADS[function.__name__] = Workload(function, inputs, group, peers)
        return function

    return add


def choose(parts: list[str]) -> list[str]:
    """The workloads that are in one of these groups, or have one of these in their names."""
    for module in ("suite", "held_out", "applied", "unseen", "everyday", "awkward"):
        importlib.import_module(module)
    return [
        name
        for name, each in WORKLOADS.items()
        if any(part == each.group or part in name for part in parts)
    ]
