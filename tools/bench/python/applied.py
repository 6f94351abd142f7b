"""Programs from science and engineering, of the same kinds as the suite."""

from typing import Any

import numpy as np
from workload import COMPILERS, Maker, workload

xp: Any = np
FOR_STENCILS = (*COMPILERS, "torch-g++")


def _pipes(make: Maker) -> list[Any]:
    count = make.size(1 << 20)
    ranges = [(0.01, 3), (0.02, 0.5), (1e-6, 5e-4)]
    return [make.fill(count, "float64", low, high) for low, high in ranges]


@workload("applied", _pipes)
def pipe_friction(speed: Any, bore: Any, roughness: Any) -> Any:
    """The pressure that water loses in a metre, by Colebrook's equation from Haaland's guess."""
    reynolds = speed * bore / 1.004e-6
    relative = roughness / (3.7 * bore)
    root = -1.8 * xp.log10(relative**1.11 + 6.9 / reynolds)
    for _ in range(3):
        root = -2.0 * xp.log10(relative + 2.51 * root / reynolds)
    factor = xp.where(reynolds < 2300.0, 64.0 / reynolds, 1.0 / root**2)
    return factor * 998.2 * speed**2 / (2.0 * bore)


@workload(
    "applied", lambda make: [make.fill((make.size(1 << 20), width), low=-1) for width in (4, 3)]
)
def attitude_update(attitudes: Any, rates: Any) -> Any:
    """Turns each quaternion by 10 ms of its gyroscope's rates."""
    w, x, y, z = (attitudes[:, k] for k in range(4))
    p, q, r = (0.005 * rates[:, k] for k in range(3))
    parts = [
        w - x * p - y * q - z * r,
        x + w * p + y * r - z * q,
        y + w * q + z * p - x * r,
        z + w * r + x * q - y * p,
    ]
    turned = xp.stack(parts, axis=1)
    return turned / xp.sqrt(xp.sum(turned**2, axis=1, keepdims=True))


def _scene(make: Maker) -> list[Any]:
    shape = make.grid(2000, 2000)
    ranges = [(100, 1200), (200, 3000), (1000, 6000)]
    bands = [make.fill(shape, "int16", low, high) for low, high in ranges]
    return [*bands, make.fill(shape, "uint8", 0, 64)]


@workload("applied", _scene)
def vegetation_indices(blue: Any, red: Any, infrared: Any, quality: Any) -> Any:
    """NDVI and EVI from a satellite's counts, with a fill value where a flag marks cloud."""
    blue, red, infrared = (xp.astype(band, xp.float32) * 1e-4 for band in (blue, red, infrared))
    clear = ((quality & 8) == 0) & (blue < 0.11)
    plain = (infrared - red) / (infrared + red)
    enhanced = 2.5 * (infrared - red) / (infrared + 6.0 * red - 7.5 * blue + 1.0)
    return xp.where(clear, plain, -2.0), xp.where(clear, enhanced, -2.0)


def _months(make: Maker) -> list[Any]:
    years = np.arange(120, dtype="float32") / 12
    return [years, make.fill((120, *make.grid(180, 360)), low=-2, high=3)]


@workload("applied", _months)
def warming_trends(years: Any, anomalies: Any) -> Any:
    """The slope of a line through each cell's history, and the standard error of that slope."""
    times = (years - xp.mean(years))[:, None, None]
    spread = xp.sum(times**2)
    centred = anomalies - xp.mean(anomalies, axis=0)
    slopes = xp.sum(times * centred, axis=0) / spread
    misfit = xp.sum((centred - slopes * times) ** 2, axis=0)
    return slopes, xp.sqrt(misfit / (years.shape[0] - 2) / spread)


def _stamps(make: Maker) -> list[Any]:
    count = make.size(12_000)
    stamps = make.fill((count, 21, 21), low=90, high=400)
    return [stamps, make.fill(count, low=95, high=120), np.arange(21, dtype="float32")]


@workload("applied", _stamps)
def star_moments(stamps: Any, sky: Any, pixels: Any) -> Any:
    """The flux, centre and width of the light in each cutout of a telescope's picture."""
    light = xp.clip(stamps - sky[:, None, None], min=0.0)
    flux = xp.sum(light, axis=(1, 2))
    column = xp.sum(light * pixels, axis=(1, 2)) / flux
    row = xp.sum(light * pixels[:, None], axis=(1, 2)) / flux
    across, down = pixels - column[:, None, None], pixels[:, None] - row[:, None, None]
    width = xp.sqrt(xp.sum(light * (across**2 + down**2), axis=(1, 2)) / (2.0 * flux))
    return flux, column, row, width


def _basin(make: Maker) -> list[Any]:
    shape = make.grid(1000, 1200)
    ranges = [(1.8, 2.2), (-0.3, 0.3), (-0.3, 0.3)]
    return [make.fill(shape, "float64", low, high) for low, high in ranges]


@workload("applied", _basin, FOR_STENCILS)
def shallow_water(depth: Any, eastward: Any, northward: Any) -> Any:
    """Two steps of Lax and Friedrichs' scheme. The cells on the border keep their values."""

    def advanced(held: Any, along_x: Any, along_y: Any) -> Any:
        mean = 0.25 * (held[1:-1, 2:] + held[1:-1, :-2] + held[2:, 1:-1] + held[:-2, 1:-1])
        outflow = along_x[1:-1, 2:] - along_x[1:-1, :-2] + along_y[2:, 1:-1] - along_y[:-2, 1:-1]
        return mean - 0.025 * outflow

    inside = (slice(1, -1), slice(1, -1))
    for _ in range(2):
        pressure, shear = 0.5 * 9.81 * depth**2, eastward * northward / depth
        new_depth = advanced(depth, eastward, northward)
        new_eastward = advanced(eastward, eastward**2 / depth + pressure, shear)
        new_northward = advanced(northward, shear, northward**2 / depth + pressure)
        depth = xp.updated(depth, inside, new_depth)
        eastward = xp.updated(eastward, inside, new_eastward)
        northward = xp.updated(northward, inside, new_northward)
    return depth, eastward, northward


def _levels(make: Maker) -> list[Any]:
    shape = tuple(2 * extent + 1 for extent in make.grid(1024, 1024))
    return [make.fill(shape, "float64", -1) for _ in "ab"]


@workload("applied", _levels, FOR_STENCILS)
def coarse_residual(guess: Any, source: Any) -> Any:
    """The residual of Poisson's equation, carried to multigrid's next level by full weighting."""
    around = guess[:-2, 1:-1] + guess[2:, 1:-1] + guess[1:-1, :-2] + guess[1:-1, 2:]
    fine = source[1:-1, 1:-1] - (4.0 * guess[1:-1, 1:-1] - around)
    sides = fine[:-2:2, 1:-1:2] + fine[2::2, 1:-1:2] + fine[1:-1:2, :-2:2] + fine[1:-1:2, 2::2]
    corners = fine[:-2:2, :-2:2] + fine[:-2:2, 2::2] + fine[2::2, :-2:2] + fine[2::2, 2::2]
    return (4.0 * fine[1:-1:2, 1:-1:2] + 2.0 * sides + corners) / 16.0


def _terrain(make: Maker) -> list[Any]:
    rows, columns = make.grid(700, 800)
    ground = np.stack([*np.indices((rows, columns)), np.zeros((rows, columns))], axis=2)
    points = ground.reshape(-1, 3) + make.fill((rows * columns, 3), "float64", -0.3, 0.3)
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    corners = first + np.array([0, 1, columns, 1, columns + 1, columns])
    return [points, corners.reshape(-1, 3), np.zeros(rows * columns)]


@workload("applied", _terrain)
def lumped_areas(points: Any, triangles: Any, areas: Any) -> Any:
    """Gives each point of a mesh a third of the area of every triangle that meets there."""
    origin = points[triangles[:, 0]]
    u, v = points[triangles[:, 1]] - origin, points[triangles[:, 2]] - origin
    x = u[:, 1] * v[:, 2] - u[:, 2] * v[:, 1]
    y = u[:, 2] * v[:, 0] - u[:, 0] * v[:, 2]
    z = u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]
    thirds = xp.sqrt(x * x + y * y + z * z) / 6.0
    for corner in range(3):
        areas = xp.scatter_add(areas, triangles[:, corner], thirds)
    return areas


def _winds(make: Maker) -> list[Any]:
    rows, columns = make.grid(1200, 1600)
    down, across = np.arange(rows, dtype="float32")[:, None], np.arange(columns, dtype="float32")
    northward = 3 * np.sin(across / 90) * np.cos(down / 70)
    eastward = 2 - 4 * np.cos(across / 90) * np.sin(down / 70)
    return [make.fill((rows, columns)), northward, eastward, down, across]


@workload("applied", _winds)
def advect_tracer(tracer: Any, northward: Any, eastward: Any, down: Any, across: Any) -> Any:
    """A semi-Lagrangian step on a periodic grid: each cell takes the value from upwind of it."""
    rows, columns = tracer.shape
    y, x = down - northward, across - eastward
    whole_y, whole_x = xp.floor(y), xp.floor(x)
    past_y, past_x = y - whole_y, x - whole_x
    top, left = xp.astype(whole_y, xp.int64) % rows, xp.astype(whole_x, xp.int64) % columns
    bottom, right = (top + 1) % rows, (left + 1) % columns
    upper = (1.0 - past_x) * tracer[top, left] + past_x * tracer[top, right]
    lower = (1.0 - past_x) * tracer[bottom, left] + past_x * tracer[bottom, right]
    return (1.0 - past_y) * upper + past_y * lower


def _steel(make: Maker) -> list[Any]:
    stiffness = np.diag([161.6] * 3 + [80.8] * 3)
    stiffness[:3, :3] += 121.2
    return [make.fill((make.size(1 << 20), 6), "float64", -1e-3, 1e-3), stiffness]


@workload("applied", _steel)
def von_mises(strains: Any, stiffness: Any) -> Any:
    """The equivalent stress and the strain energy at each point, in Voigt's notation."""
    stresses = strains @ stiffness.T
    xx, yy, zz = (stresses[:, k] for k in range(3))
    normal = 0.5 * ((xx - yy) ** 2 + (yy - zz) ** 2 + (zz - xx) ** 2)
    shear = 3.0 * xp.sum(stresses[:, 3:] ** 2, axis=1)
    return xp.sqrt(normal + shear), 0.5 * xp.sum(stresses * strains, axis=1)
