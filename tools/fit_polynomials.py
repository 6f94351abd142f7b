#!/usr/bin/env python3
"""Writes backends/math/coefficients.h to standard output. Needs NumPy and mpmath.

Each polynomial minimises the largest weighted error on a Chebyshev grid, by Lawson's reweighted
least squares on residuals taken at 200 bits. The coefficients are rounded one at a time from the
lowest, and the rest are fitted again to absorb that rounding.
"""

# Nothing else needs these two packages, so they may be missing when types are checked.
# mypy: disable-error-code="import-not-found,import-untyped"

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import mpmath as mp
import numpy as np
from numpy.typing import NDArray

mp.mp.prec = 200
Function: TypeAlias = Callable[[mp.mpf], mp.mpf]
Vector: TypeAlias = NDArray[np.float64]
GRID_SIZE = 400
PRECISION = {"float32": 24, "float64": 53}


@dataclass(frozen=True)
class Fit:
    """P approximates `target`, and `weight` turns its error into that of the whole formula."""

    name: str
    formula: str
    target: Function
    weight: Function
    low: float
    high: float
    terms: int
    dtype: str


def rounded(value: mp.mpf, dtype: str) -> mp.mpf:
    with mp.workprec(PRECISION[dtype]):
        return +value


def lawson(basis: Vector, goal: Vector) -> Vector:
    """The combination of the columns that is nearest to `goal` in the maximum norm."""
    emphasis = np.ones(len(goal))
    for _ in range(60):
        root = np.sqrt(emphasis)
        solution = np.linalg.lstsq(basis * root[:, None], goal * root, rcond=1e-15)[0]
        emphasis[:] = emphasis * np.abs(basis @ solution - goal)
        emphasis[:] = emphasis / emphasis.max() + 1e-12
    return solution.astype(np.float64)


def solve(fit: Fit) -> tuple[list[mp.mpf], float]:
    """The coefficients from the lowest, and the largest weighted error."""
    nodes = np.cos(np.pi * (np.arange(GRID_SIZE) + 0.5) / GRID_SIZE)
    points = (fit.high + fit.low) / 2 + (fit.high - fit.low) / 2 * nodes
    samples = [(x, fit.target(x), fit.weight(x)) for x in map(mp.mpf, points)]
    weights = np.array([float(weight) for _, _, weight in samples])
    coefficients = [mp.mpf(0)] * fit.terms

    def residuals() -> Vector:
        return np.array([float(w * (y - mp.polyval(coefficients[::-1], x))) for x, y, w in samples])

    def refine(first: int) -> None:
        basis = weights[:, None] * points[:, None] ** np.arange(first, fit.terms)
        scales = np.abs(basis).max(axis=0)
        for index, step in enumerate(lawson(basis / scales, residuals()) / scales, first):
            coefficients[index] += mp.mpf(step)

    refine(0)
    refine(0)
    for index in range(fit.terms):
        refine(index)
        coefficients[index] = rounded(coefficients[index], fit.dtype)
    return coefficients, float(np.abs(residuals()).max())


def odd_tail(function: Function) -> tuple[Function, Function]:
    """The target and weight for function(x) = x + x^3 P(x^2)."""
    return (
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
    )


def fits(dtype: str) -> list[Fit]:
    single = dtype == "float32"

    def fit(
        name: str,
        formula: str,
        functions: tuple[Function, Function],
        interval: tuple[float, float],
        terms: tuple[int, int],
    ) -> Fit:
        return Fit(name, formula, *functions, *interval, terms[0 if single else 1], dtype)

    def exp_tail(r: mp.mpf) -> mp.mpf:
        return (mp.expm1(r) - r) / r**2

    def erfc_root(d: mp.mpf) -> mp.mpf:
        return mp.root(mp.erfc(1 + d), 4)

    def erf_ratio(z: mp.mpf) -> mp.mpf:
        return mp.erf(mp.sqrt(z)) / mp.sqrt(z)

    def log_ratio(z: mp.mpf) -> mp.mpf:
        return 2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z)

    def scaled_erfc(t: mp.mpf) -> mp.mpf:
        x = 4 * (1 + t) / (1 - t)
        return mp.erfc(x) * mp.exp(x**2) * (1 + 2 * x) - mp.mpf(1.25)

    def stirling(w: mp.mpf) -> mp.mpf:
        z = 1 / mp.sqrt(w)
        return z * (mp.loggamma(z) - (z - mp.mpf(0.5)) * mp.log(z) + z - mp.log(2 * mp.pi) / 2)

    exp = (exp_tail, lambda r: r**2 / mp.exp(r))
    expm1 = (exp_tail, lambda r: r**2 / abs(mp.expm1(r)))
    exp2 = (lambda r: (2**r - 1) / r, lambda r: abs(r) / 2**r)
    log = (lambda z: (log_ratio(z) - 2) / z, lambda z: z / 2)
    cos = (lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, lambda z: z / mp.cos(mp.sqrt(z)))
    erf = (lambda z: erf_ratio(z) - 1, lambda z: 1 / erf_ratio(z))
    # The floor keeps the last values below half an ulp of 1, so that erf reaches 1 exactly.
    floor = 2 ** (-PRECISION[dtype] / 4) / 2
    erfc = (erfc_root, lambda d: 4 * (erfc_root(d) + floor) ** 3)
    log2 = (lambda z: log_ratio(z) / mp.ln2, lambda _: mp.ln2 / 2)
    cosh = (lambda z: (mp.cosh(mp.sqrt(z)) - 1) / z, lambda z: z)
    cbrt = (lambda f: 1 / mp.cbrt(1 + f), lambda f: mp.cbrt(1 + f))
    long_log = (lambda z: (log_ratio(z) - 2 - 2 * z / 3) / z**2, lambda z: z**2 / 2)
    common = [
        fit("exp", "exp(r) = 1 + r + r^2 P(r)", exp, (-0.3467, 0.3467), (5, 10)),
        fit("expm1", "expm1(r) = r + r^2 P(r)", expm1, (-0.3467, 0.3467), (5, 11)),
        fit("exp2", "2^r = 1 + r P(r)", exp2, (-0.5, 0.5), (6, 11)),
        fit("log", "2 atanh(s) = 2 s + s^3 P(s^2)", log, (0, 0.02944), (3, 7)),
        fit("sin", "sin(r) = r + r^3 P(r^2)", odd_tail(mp.sin), (0, 0.63), (3, 6)),
        fit("cos", "cos(r) = 1 + r^2 P(r^2)", cos, (0, 0.63), (4, 7)),
        fit("atan", "atan(q) = q + q^3 P(q^2)", odd_tail(mp.atan), (0, 1), (8, 20)),
        fit("tanh", "tanh(h) = h + h^3 P(h^2)", odd_tail(mp.tanh), (0, 0.3137), (5, 11)),
        fit("erf", "erf(x) = x + x P(x^2)", erf, (0, 1), (6, 12)),
        fit("erfc", "erfc(1 + d) = P(d)^4", erfc, (0, 3 if single else 5), (9, 21)),
        fit(
            "scaled_erfc",
            "erfc(x) exp(x^2) (1 + 2 x) = 1.25 + P((x - 4) / (x + 4))",
            (scaled_erfc, lambda _: 1),
            (-0.778, 0.44 if single else 0.745),
            (10, 22),
        ),
        fit("tan", "tan(r) = r + r^3 P(r^2)", odd_tail(mp.tan), (0, 0.63), (7, 15)),
        fit("asin", "asin(s) = s + s^3 P(s^2)", odd_tail(mp.asin), (0, 0.25), (5, 12)),
        fit("sinh", "sinh(r) = r + r^3 P(r^2)", odd_tail(mp.sinh), (0, 0.1202), (3, 5)),
        fit("cosh", "cosh(r) = 1 + r^2 P(r^2)", cosh, (0, 0.1202), (3, 6)),
        fit("inverse_cbrt", "(1 + f)^(-1/3) = P(f)", cbrt, (-0.293, 0.4143), (6, 12)),
    ]
    float64_alone = [
        fit("short_log2", "2 atanh(s) / ln 2 = s P(s^2)", log2, (0, 0.02944), (0, 5)),
        fit("short_exp2", "2^r = 1 + r P(r)", exp2, (-0.5, 0.5), (0, 6)),
        fit("long_log", "2 atanh(s) = 2 s + 2/3 s^3 + s^5 P(s^2)", long_log, (0, 0.02944), (0, 8)),
        fit(
            "stirling",
            "lgamma(z) = (z - 1/2) ln z - z + ln(2 pi) / 2 + P(1 / z^2) / z",
            (stirling, mp.sqrt),
            (0, 0.015625),
            (0, 7),
        ),
    ]
    return common if single else common + float64_alone


def main() -> None:
    print("// Minimax polynomials, lowest coefficient first. Written by tools/fit_polynomials.py.")
    print("#pragma once\n\nnamespace ingot::math::coefficients {\n// clang-format off")
    for dtype, precision in PRECISION.items():
        for fit in fits(dtype):
            coefficients, error = solve(fit)
            print(f"\n/// {fit.formula} on [{fit.low}, {fit.high}], to {error:.1e}.")
            print(f"inline constexpr double {fit.name}_{dtype}[] = {{")
            texts = [f"{float(c):.{9 if precision == 24 else 17}g}," for c in coefficients]
            for start in range(0, len(texts), 3):
                print("    " + " ".join(texts[start : start + 3]))
            print("};")
    print("\n// clang-format on\n}  // namespace ingot::math::coefficients")


if __name__ == "__main__":
    main()
