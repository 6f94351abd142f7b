"""Filters, windows, splines, LU and distributions, against SciPy."""

import numpy as np
import pytest
from scipy import interpolate, linalg, signal, stats

import ingot as ig


def noise(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape)


def check(got, wanted, atol=1e-10):
    np.testing.assert_allclose(np.asarray(got), wanted, rtol=0, atol=atol, strict=True)


@pytest.mark.parametrize("shape", [(90,), (90, 3)])
@pytest.mark.parametrize(
    "design", [signal.butter(1, 0.2), signal.butter(5, 0.3), (noise(9), [2.0])]
)
def test_filters(design, shape):
    b, a = map(np.asarray, design)
    x = noise(*shape)
    check(ig.lfilter(b, a, x, 0), signal.lfilter(b, a, x, 0))
    check(ig.lfilter(b, a, x * 1j + 1, 0), signal.lfilter(b, a, x * 1j + 1, 0))
    check(ig.filtfilt(b, a, x, 0), signal.filtfilt(b, a, x, 0))


def test_sections_and_gradients():
    sos, x = signal.ellip(7, 1, 60, 0.1, output="sos"), noise(3, 200)
    check(ig.compile(ig.sosfilt)(sos, x), signal.sosfilt(sos, x))
    slope = ig.grad(lambda a: ig.lfilter(1.0, a, x).sum())(ig.asarray([1, -0.5]))
    ends = [signal.lfilter([1], [1, -0.5 + h], x).sum() for h in (-1e-6, 1e-6)]
    assert float(slope[1]) == pytest.approx(np.diff(ends)[0] / 2e-6)


@pytest.mark.parametrize("n", [1, 8, 9])
@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize(
    "window",
    [
        "boxcar",
        "bartlett",
        "hann",
        "hamming",
        "blackman",
        "blackmanharris",
        "tukey:0.3",
        "kaiser:14",
        "gaussian:2",
    ],
)
def test_windows(window, periodic, n):
    name, _, text = window.partition(":")
    parameter = float(text) if text else None
    wanted = signal.get_window((name, parameter) if text else name, n, periodic)
    check(ig.get_window(name, n, periodic, parameter=parameter), wanted)


@pytest.mark.parametrize("cutoff", [0.3, [0.2, 0.5], [0.1, 0.4, 0.8]])
@pytest.mark.parametrize("pass_zero", [False, True])
def test_firwin(cutoff, pass_zero):
    check(
        ig.firwin(21, cutoff, pass_zero=pass_zero), signal.firwin(21, cutoff, pass_zero=pass_zero)
    )


@pytest.mark.parametrize(("size", "overlap", "length"), [(64, None, None), (33, 25, 50)])
def test_the_short_time_transform(size, overlap, length):
    x = noise(2, 500)
    z = ig.stft(x, size, overlap, length)
    check(z, signal.stft(x, nperseg=size, noverlap=overlap, nfft=length)[2])
    check(ig.istft(z, size, overlap, length)[:, :500], x)


@pytest.mark.parametrize("n", [2, 3, 4, 30])
@pytest.mark.parametrize("ends", ["natural", "not-a-knot"])
def test_splines(n, ends):
    xp, fp, x = np.sort(noise(n)), noise(n, 1)[:, 0], noise(7, 5)
    wanted = interpolate.CubicSpline(xp, fp, bc_type=ends)(x)
    check(ig.cubic_spline(x, xp, fp, natural=ends == "natural"), wanted, 1e-9 * abs(wanted).max())


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize(("shape", "taps"), [((9000,), (700,)), ((150, 130), (25, 20))])
def test_long_convolutions(shape, taps, mode):
    x, kernel = noise(*shape), noise(*taps)
    check(ig.convolve(x, kernel, mode), signal.convolve(x, kernel, mode, "direct"))
    x.flat[4000] = np.nan
    wanted = signal.convolve(x, kernel, mode, "direct")
    for f in (ig.convolve, ig.compile(ig.convolve, static_argnums=2)):
        check(f(x, kernel, mode), wanted)
    large = np.int64(noise(*shape) * 2**50)
    wanted = signal.convolve(large, np.int64(kernel * 9), mode, "direct")
    assert np.array_equal(ig.convolve(large, np.int64(kernel * 9), mode), wanted)


@pytest.mark.parametrize("shape", [(5, 5), (2, 6, 3), (3, 6), (0, 0)])
def test_lu(shape):
    x = noise(*shape)
    for got, wanted in zip(ig.linalg.lu(x), linalg.lu(x), strict=True):
        check(got, wanted)
    p, lower, upper = ig.linalg.lu(x, p_indices=True)
    check(ig.take_along_axis(lower @ upper, p[..., None], -2), x)
    v = noise(*shape, 1)[..., 0]
    _, tangents = ig.jvp(lambda a: ig.linalg.lu(a)[1:], (ig.asarray(x),), (ig.asarray(v),))
    for k, tangent in enumerate(tangents, 1):
        check(tangent, (linalg.lu(x + 1e-6 * v)[k] - linalg.lu(x - 1e-6 * v)[k]) / 2e-6, 1e-5)


@pytest.mark.parametrize(
    ("name", "args", "law"),
    [
        ("laplace", (1, 2), stats.laplace(1, 2)),
        ("logistic", (1, 2), stats.logistic(1, 2)),
        ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
        ("weibull", (1.5,), stats.weibull_min(1.5)),
        ("gamma", (0.2, 3), stats.gamma(0.2, scale=3)),
        ("gamma", (1,), stats.gamma(1)),
        ("gamma", (50.5,), stats.gamma(50.5)),
        ("beta", (0.5, 3), stats.beta(0.5, 3)),
        ("chisquare", (3,), stats.chi2(3)),
        ("standard_t", (2.5,), stats.t(2.5)),
        ("geometric", (0.2,), stats.geom(0.2)),
        *[("poisson", (mean,), stats.poisson(mean)) for mean in (0.3, 9.9, 10, 1e7)],
        *[("binomial", x, stats.binom(*x)) for x in [(1, 0.5), (40, 0.9), (25, 0.4), (10**6, 0.7)]],
    ],
)
def test_distributions(name, args, law):
    draws = np.sort(getattr(ig.random, name)(*args, size=100_000, key=1))
    points = np.unique(law.ppf(np.linspace(0.001, 0.999, 200)))
    below = np.searchsorted(draws, points, "right") / draws.size
    assert abs(below - law.cdf(points)).max() < 0.006
    assert draws.dtype == (np.int64 if hasattr(law.dist, "pmf") else np.float64)


def test_vectors_and_generators():
    cov = np.array([[2.0, 1, 0], [1, 1, 0], [0, 0, 0]])
    draws = ig.random.default_rng(0).multivariate_normal([1, 2, 3], cov, 50_000)
    check(ig.cov(draws.T), cov, 0.05)
    check(ig.random.dirichlet([1, 3, 1e-3], 50_000, key=0).mean(0), np.array([0.25, 0.75, 0]), 0.01)
    draw = ig.compile(lambda key, lam: ig.random.poisson(lam, key=key))
    assert draw(3, ig.asarray([0, 5.0])).tolist() == ig.random.poisson([0, 5.0], key=3).tolist()
    assert ig.random.binomial([0, 7, 7], [0.5, 0, 1]).tolist() == [0, 0, 7]
    with pytest.raises(ValueError, match="lam must be"):
        ig.random.poisson([1, -1])
    with pytest.raises(ValueError, match="negative eigenvalue"):
        ig.random.multivariate_normal([0], [[-1]])
