"""The stencils in Halide, scheduled as strips in parallel, rolling rows, and vectors."""

from collections.abc import Callable
from typing import Any

import halide as hl
import numpy as np

x, y, z, strip = map(hl.Var, ("x", "y", "z", "strip"))


def _stage(value: Any, *axes: Any) -> Any:
    function = hl.Func()
    function[axes or (x, y)] = value
    return function


def _roll_rows(stages: list[Any], lanes: int, rows: int) -> Any:
    last = stages[-1]
    last.split(y, strip, y, rows).parallel(strip).vectorize(x, lanes)
    for earlier in stages[:-1]:
        earlier.store_at(last, strip).compute_at(last, y).vectorize(x, lanes)
    return last


def jacobi(field: Any) -> tuple[Any, int]:
    width, height = field.width(), field.height()
    stages = [hl.BoundaryConditions.repeat_edge(field)]
    for _ in range(10):
        f = stages[-1]
        around = hl.likely((f[x, y - 1] + f[x, y + 1] + f[x - 1, y] + f[x + 1, y]) * hl.f64(0.25))
        edge = (x <= 0) | (y <= 0) | (x >= width - 1) | (y >= height - 1)
        stages.append(_stage(hl.select(edge, f[x, y], around)))
    return _roll_rows(stages[1:], 8, 256), 0


def life(board: Any) -> tuple[Any, int]:
    stages = [_stage(hl.BoundaryConditions.repeat_image(board)[x, y])]
    for _ in range(4):
        f = stages[-1]
        three = _stage(f[x, y - 1] + f[x, y] + f[x, y + 1])
        nine = three[x - 1, y] + three[x, y] + three[x + 1, y]
        stages.append(_stage(hl.u8((nine == 3) | ((nine == 4) & (f[x, y] == 1)))))
    return _roll_rows(stages, 64, 256), 0


def smooth_edges(picture: Any) -> tuple[Any, int]:
    wide = _stage((picture[x, y] + picture[x + 1, y] * 2 + picture[x + 2, y]) * 0.25)
    soft = _stage((wide[x, y] + wide[x, y + 1] * 2 + wide[x, y + 2]) * 0.25)
    across, down = soft[x + 2, y + 1] - soft[x, y + 1], soft[x + 1, y + 2] - soft[x + 1, y]
    return _roll_rows([wide, soft, _stage(hl.sqrt(across * across + down * down))], 16, 128), 4


def limited_diffusion(air: Any) -> tuple[Any, int]:
    core = _stage(air[x + 2, y + 2, z], x, y, z)
    around = core[x, y - 1, z] + core[x, y + 1, z] + core[x - 1, y, z] + core[x + 1, y, z]
    curve = _stage(around - core[x, y, z] * 4, x, y, z)

    def flux(east: int, south: int) -> Any:
        raw = curve[x + east, y + south, z] - curve[x, y, z]
        uphill = raw * (core[x + east, y + south, z] - core[x, y, z]) < 0
        return _stage(hl.select(uphill, hl.f64(0), raw), x, y, z)

    east, south = flux(1, 0), flux(0, 1)
    change = east[x, y, z] - east[x - 1, y, z] + south[x, y, z] - south[x, y - 1, z]
    result = _stage(core[x, y, z] + change * hl.f64(0.025), x, y, z).parallel(z).vectorize(x, 8)
    for earlier in (curve, south):
        earlier.store_at(result, z).compute_at(result, y).vectorize(x, 8)
    return result, 4


def prepare(name: str, source: Any) -> Callable[[], Any]:
    """Unlike the other libraries, Halide is handed the memory for its result."""
    pipeline, border = globals()[name](hl.Buffer(source))
    *batch, rows, columns = source.shape
    result = np.empty((*batch, rows - border, columns - border), source.dtype)
    target = hl.Buffer(result)
    compiled = pipeline.compile_to_callable([])

    def run() -> Any:
        compiled(target)
        return result

    return run
