"""Programs of the same kinds as the suite's, to be measured once and never tuned on."""

from typing import Any

import numpy as np
from workload import COMPILERS, Maker, workload

xp: Any = np
FOR_STENCILS = (*COMPILERS, "torch-g++")


def _transistors(make: Maker) -> list[Any]:
    count = make.size(1 << 21)
    ranges = [(0, 1.8), (0, 1.8), (0, 0.5)]
    return [make.fill(count, low=low, high=high) for low, high in ranges]


@workload("unseen", _transistors)
def drain_current(gate: Any, drain: Any, body: Any) -> Any:
    """The square law gives each transistor its current and its transconductance."""
    threshold = 0.45 + 0.4 * (xp.sqrt(0.7 + body) - 0.7**0.5)
    overdrive = gate - threshold
    gain = 2e-4 * (1.0 + 0.05 * drain)
    is_on, is_saturated = overdrive > 0.0, drain > overdrive
    current = xp.where(is_saturated, 0.5 * overdrive**2, (overdrive - 0.5 * drain) * drain)
    slope = xp.where(is_saturated, overdrive, drain)
    return xp.where(is_on, gain * current, 0.0), xp.where(is_on, gain * slope, 0.0)


def _asteroids(make: Maker) -> list[Any]:
    count = make.size(1 << 19)
    ranges = [(2.1, 3.3), (0, 0.3), (0, 2 * np.pi)]
    return [make.fill(count, "float64", low, high) for low, high in ranges]


@workload("unseen", _asteroids)
def kepler_positions(semimajor: Any, eccentricity: Any, mean_anomaly: Any) -> Any:
    """Newton's method on Kepler's equation places each asteroid in the plane of its orbit."""
    anomaly = mean_anomaly + eccentricity * xp.sin(mean_anomaly)
    for _ in range(3):
        miss = anomaly - eccentricity * xp.sin(anomaly) - mean_anomaly
        anomaly = anomaly - miss / (1.0 - eccentricity * xp.cos(anomaly))
    semiminor = semimajor * xp.sqrt(1.0 - eccentricity**2)
    return semimajor * (xp.cos(anomaly) - eccentricity), semiminor * xp.sin(anomaly)


def _exposures(make: Maker) -> list[Any]:
    shape = make.grid(1024, 1280)
    frames = make.fill((6, *shape), "int16", 200, 4096)
    return [frames, make.fill(shape, low=90, high=110), make.fill(shape, low=3900, high=4300)]


@workload("unseen", _exposures)
def xray_absorbance(frames: Any, dark: Any, flat: Any) -> Any:
    """The detector's dark and flat fields turn its counts into absorbance, by Beer's law."""
    passed = (xp.astype(frames, xp.float32) - dark) / (flat - dark)
    return -xp.log(xp.clip(passed, min=1e-4))


def _cells(make: Maker) -> list[Any]:
    cells, tones = make.grid(8000, 256)
    ranges = [(0.01, 0.03), (0.02, 0.08), (0.5, 2), (0.001, 0.005)]
    circuits = [make.fill((cells, 1), "float64", low, high) for low, high in ranges]
    return [*circuits, 2 * np.pi * np.logspace(-2, 4, tones)]


@workload("unseen", _cells)
def battery_impedance(series: Any, transfer: Any, capacity: Any, warburg: Any, omega: Any) -> Any:
    """Randles' circuit gives the size and phase of each cell's impedance at each frequency."""
    diffusion = warburg / xp.sqrt(omega)
    branch = transfer + diffusion + -1j * diffusion
    total = series + 1.0 / (1.0 / branch + 1j * omega * capacity)
    return xp.sqrt(total.real**2 + total.imag**2), xp.atan2(total.imag, total.real)


@workload("unseen", lambda make: [make.fill((make.size(800), 2048, 3), low=-1)])
def bearing_health(shaking: Any) -> Any:
    """Each axis of an accelerometer's record yields its RMS, crest factor and kurtosis."""
    power = (shaking - xp.mean(shaking, axis=1, keepdims=True)) ** 2
    variance = xp.mean(power, axis=1)
    crest = xp.sqrt(xp.max(power, axis=1) / variance)
    return xp.sqrt(variance), crest, xp.mean(power**2, axis=1) / variance**2


def _soundings(make: Maker) -> list[Any]:
    count = make.size(40_000)
    air = np.linspace(215, 288, 60) + make.fill((count, 60), "float64", -5, 5)
    thickness = make.fill((count, 60), "float64", 0.002, 0.06)
    return [air, thickness, make.fill(count, "float64", 275, 305)]


@workload("unseen", _soundings)
def outgoing_longwave(air: Any, thickness: Any, ground: Any) -> Any:
    """Each grey layer, and the ground, sends to space what the layers above it let through."""
    depth = 1.66 * xp.cumulative_sum(thickness, axis=1)
    through_bottom, through_top = xp.exp(-depth), xp.exp(1.66 * thickness - depth)
    from_air = xp.sum(air**4 * (through_top - through_bottom), axis=1)
    return 5.670e-8 * (from_air + ground**4 * through_bottom[:, -1])


@workload("unseen", lambda make: make.each(1, 2000, 2000, low=400, high=430), FOR_STENCILS)
def hillshade(heights: Any) -> Any:
    """A sun in the north-west lights ground whose slopes come from Horn's stencil."""
    west = heights[:-2, :-2] + 2.0 * heights[1:-1, :-2] + heights[2:, :-2]
    east = heights[:-2, 2:] + 2.0 * heights[1:-1, 2:] + heights[2:, 2:]
    north = heights[:-2, :-2] + 2.0 * heights[:-2, 1:-1] + heights[:-2, 2:]
    south = heights[2:, :-2] + 2.0 * heights[2:, 1:-1] + heights[2:, 2:]
    spacing = 30.0
    across, down = (east - west) / (8.0 * spacing), (south - north) / (8.0 * spacing)
    facing = (0.5**0.5 + 0.5 * (across + down)) / xp.sqrt(1.0 + across**2 + down**2)
    return xp.clip(facing, min=0.0)


def _cavity(make: Maker) -> list[Any]:
    rows, columns = make.grid(1200, 1200)
    shapes = [(rows, columns), (rows, columns - 1), (rows - 1, columns)]
    fields = [make.fill(shape, low=-1) for shape in shapes]
    return [*fields, make.fill((rows - 2, columns - 2), low=1, high=4)]


@workload("unseen", _cavity, FOR_STENCILS)
def yee_cavity(ez: Any, hx: Any, hy: Any, permittivity: Any) -> Any:
    """Maxwell's equations advance four steps on Yee's staggered grid, in a dielectric."""
    inside = (slice(1, -1), slice(1, -1))
    response = 0.5 / permittivity
    for _ in range(4):
        hx = hx - 0.5 * (ez[:, 1:] - ez[:, :-1])
        hy = hy + 0.5 * (ez[1:] - ez[:-1])
        curl = (hy[1:, 1:-1] - hy[:-1, 1:-1]) - (hx[1:-1, 1:] - hx[1:-1, :-1])
        ez = xp.updated(ez, inside, ez[inside] + response * curl)
    return ez, hx, hy


def _catchments(make: Maker) -> list[Any]:
    count, basins = make.size(1 << 21), 500
    classes = [make.fill(count, "int32", 0, kinds) for kinds in (20, 4)]
    # Neighbouring cells drain to the same basin.
    outlets = np.repeat(make.fill(count // 64 + 1, "int64", 0, basins), 64)[:count]
    rain, curves = make.fill(count, "float64", 0, 120), make.fill((20, 4), "float64", 40, 98)
    return [rain, *classes, curves, outlets, np.zeros(basins)]


@workload("unseen", _catchments)
def storm_runoff(rain: Any, cover: Any, soil: Any, curves: Any, outlets: Any, totals: Any) -> Any:
    """Each cell's cover and soil select a curve number, and its runoff is added to its basin's."""
    retention = 25400.0 / curves[cover, soil] - 254.0
    excess = xp.clip(rain - 0.2 * retention, min=0.0)
    runoff = excess**2 / (excess + retention)
    return runoff, xp.scatter_add(totals, outlets, runoff)


def _spectra(make: Maker) -> list[Any]:
    pixels, bands, materials = make.size(20_000), 200, 12
    shapes = [(pixels, bands), (pixels, materials), (materials, bands)]
    return [make.fill(shape) for shape in shapes]


@workload("unseen", _spectra)
def unmix_spectra(measured: Any, amounts: Any, pure: Any) -> Any:
    """Lee and Seung's rule for Poisson noise improves both factors of a hyperspectral image."""
    ratio = measured / (amounts @ pure + 1e-9)
    amounts = amounts * (ratio @ pure.T) / xp.sum(pure, axis=1)
    ratio = measured / (amounts @ pure + 1e-9)
    return amounts, pure * (amounts.T @ ratio) / xp.sum(amounts, axis=0)[:, None]
