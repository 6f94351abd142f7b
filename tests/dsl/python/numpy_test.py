"""Statements as NumPy's users write them give NumPy's answers with only the module changed."""

import concurrent.futures
import inspect
import logging
import subprocess
import sys

import numpy
import pytest

import ingot

_rng = numpy.random.default_rng(5)
INPUTS = {
    "a": _rng.standard_normal((4, 5)),
    "v": _rng.standard_normal(5),
    "w": _rng.uniform(1, 2, 5).astype("f4"),
    "c": _rng.standard_normal((2, 3, 4)),
    "s": _rng.standard_normal((3, 3)),
    "z": _rng.standard_normal(4) + 1j * _rng.standard_normal(4),
    "i": _rng.integers(-9, 9, (4, 5)),
    "k": numpy.array([3, 0, 3, 1, 4]),
    "h": numpy.array([[1, numpy.nan, 3, -2], [numpy.nan] * 4, [5, 4, numpy.inf, numpy.nan]]),
}

NATIVE = """
    a.sum() | a.sum(0, float, None, True) | a.mean(axis=1, dtype="f4") | a.std(ddof=1)
    a.var(0, None, None, 1) | a.max(1) | i.min() | a.argmax(axis=0) | (a > 0).any(1) | i.all()
    i.prod(0) | a.cumsum() | i.cumprod(1) | a.reshape(2, -1) | a.reshape((5, 4), order="F")
    a.T.ravel("K") | a.flatten("F") | c.transpose(1, 0, 2) | c.swapaxes(0, 2) | a[:1].squeeze()
    a.clip(0, None) | a.round(2) | i.round(-1) | a.dot(v) | z.conj() | a.astype(int)
    a.astype("<f4") | a.view("i8") | a.take([1, 0], 1) | v.repeat(2) | s.trace() | a.diagonal(1)
    i.nonzero() | a.argsort() | k.choose([v, v + 1, 2, 3, 4]) | a.compress([1, 0, 1], 0) | a.item(7)
    a.item(1, 2) | a.itemsize | a.T.strides | a[:, ::2].flags.c_contiguous | a.flat[3:9]
    list(a.T.flat) | a.T.tobytes() | a[1].base is a | a.base | round(a[0, 0], 2) | round(a[0, 0])
    divmod(i, 4) | {k[0]: 1}[3] | [0] * k[0] | a.dtype.kind + i.dtype.str + z.dtype.char
    np.dtype("u2").itemsize | np.float32(0.1) | np.int8([1, 2])
    np.issubdtype(w.dtype, np.floating) | isinstance(k[0], np.integer)
    isinstance(a[0, 0], np.float64) | np.isscalar(a[0, 0]) | np.isscalar(a) | np.finfo(float).tiny
    np.iinfo(numpy.int16).max | np.shape([[1, 2]]) | np.result_type(numpy.float32, "i2") == "f4"
    np.can_cast("i8", "f4", "same_kind") | np.size(a, 1) | np.array(v, ndmin=3)
    np.array([[1, 2]], "d", order="F") | np.zeros((2, 3), order="F").flags.f_contiguous
    np.ndarray((2, 3), "i4").shape | np.ones_like(a, shape=3) | np.eye(N=2, M=3) | np.identity(2)
    np.tri(3, k=-1) | np.linspace(0, 1, 5, retstep=True) | np.logspace(0, 2, 3, base=2)
    np.indices((2, 3)) | np.fromiter(range(3), float) | np.fromfunction(lambda p, q: p - q, (2, 3))
    np.diag(v, -1) | np.diag(a, 2) | np.diagflat([[1, 2]]) | np.vander(k, 3) | np.mgrid[0:2, 0:1:3j]
    np.ogrid[:2, 1:4] | np.r_[0, v, 2:5] | np.c_[v, w] | a[np.ix_([0, 2], k > 2)] | a[np.s_[::2, 1]]
    np.meshgrid(v, k[:2], sparse=True) | list(np.ndindex(2, 2)) | list(np.ndenumerate(s))
    np.triu_indices(3, 1) | np.hstack([v, 1]) | np.hstack([a, i]) | np.vstack([a, v])
    np.dstack([v, w]) | np.column_stack([v, a.T]) | np.concatenate(c)
    np.concatenate([v, k], dtype="f4") | np.block([[s, s], [s[0], s[1]]]) | np.append(a, v)
    np.split(a, 2) | np.split(v, [1, -1]) | np.array_split(v, 3) | np.hsplit(a, k[3:])
    np.dsplit(c, 2) | np.atleast_1d(1, v) | np.atleast_2d(v) | np.atleast_3d(a) | np.fliplr(a)
    np.rot90(c, 3, (2, 0)) | np.rot90(a, 2) | np.resize(v, (3, 4)) | np.delete(a, 1, 1)
    np.delete(v, [0, -1]) | np.insert(a, 2, 7, 1) | np.insert(v, -1, [1, 2])
    np.pad(a, ((1, 6), (11, 2)), "symmetric") | np.tile(A=v, reps=2)
    np.transpose(a=c, axes=(2, 0, 1)) | np.where(i) | np.where(i, a, 0) | np.argwhere(i > 3)
    np.flatnonzero(i) | np.extract(i > 0, a) | np.digitize(a, [1, 0, -1])
    np.unravel_index(k, (2, 3)) | np.ravel_multi_index((k, k), (5, 6)) | np.lexsort((v, k))
    np.digitize(k, [0, 3], True) | np.unique(i, True, True, True) | np.unique(h, return_counts=True)
    np.union1d(h, k) | np.intersect1d(i, k) | np.setdiff1d(i, k) | np.partition(v, 2)[2]
    np.sort(a, axis=None, kind="stable") | np.sort(h[:, 1:] * z[1:]) | np.fmin(h, 2)
    np.fmax(h, h[0]) | np.fmod(i, -4) | np.fmod(a * 9, 2) | np.fabs(i) | np.rint(a)
    np.float_power(w, 2) | np.logaddexp2(a, v) | np.heaviside(i, 0.5) | np.sinc(i / 2)
    np.radians(w) | np.degrees(a) | np.angle(z, deg=True) | np.isposinf(h) | np.isneginf(-h)
    np.nan_to_num(h, nan=7) | np.isclose(h, h + 1e-9, equal_nan=True) | z / w[:4]
    np.allclose(a, a + 1e-3) | np.array_equal(h, h, equal_nan=True) | np.iscomplexobj(z)
    np.around(z, 1) | np.nansum(h, 1) | np.nanprod(h, 0) | np.nanmean(h, 0) | np.nanmin(h, 1)
    np.nanmax(h) | np.nanargmin(h, 0) | np.nanstd(h[:, :2], 0, ddof=1) | np.nanvar(i)
    np.nancumsum(h, 1) | np.nanmedian(h, 1) | np.nanmedian(h[:, :2])
    np.nanpercentile(h[:, :2], [10, 80], 0) | np.nanquantile(h[0], 0.3, keepdims=True)
    np.percentile(a, [5, 50], axis=1) | np.percentile(w, 30, method="linear") | np.ptp(i, 1)
    np.average(a, 1, w) | np.average(c, (2, 0), c[:, 0].T ** 2) | np.cov(a)
    np.cov(v, w, bias=True) | np.cov(v) | np.corrcoef(a, rowvar=False) | np.gradient(a)
    np.gradient(v, 0.5, edge_order=2)
    np.gradient(a, np.cumsum(w, dtype=float), axis=1, edge_order=2) | np.trapezoid(a, v)
    np.polyval(v, a) | np.polyfit(v, a.T, 2) | np.dot(c, a) | np.dot(2, v) | np.dot(a.T, c.mT)
    np.inner(a, i) | np.vdot(z, z) | np.outer(s, v) | np.kron(s, v) | np.cross(s, s[0])
    np.linalg.norm(c) | np.linalg.norm(a, 1, axis=1) | np.linalg.norm(a, np.inf)
    np.linalg.norm(c, "nuc", (2, 0), True) | np.linalg.lstsq(a.T, v, rcond=None)
    np.linalg.lstsq(a, a[:, :2]) | np.linalg.cond(s) | np.linalg.multi_dot([s, s, s])
    np.linalg.svd(a, compute_uv=False) | np.fft.ifft2(np.fft.fft2(a))
    np.sum(a, where=i > 0, initial=2) | np.max(a, 1, where=a < 0, initial=-9)
    np.mean(a, 0, where=i > -8) | np.std(a, where=i > 0) | np.min(a[:0], 0, initial=1)
    np.add.reduce(i) | np.maximum.reduce(a, axis=None) | np.bitwise_xor.reduce(i, 1)
    np.logical_or.reduce([i > 5, i < -5]) | np.hypot.reduce(c, (0, 2), keepdims=True)
    np.bitwise_and.reduce(k[:0]) | np.multiply.accumulate(i, 1) | np.minimum.accumulate(v)
    np.subtract.outer(k, a) | np.add(i, k, dtype="f4") | np.add.identity | np.exp.nin
    np.add(a, 1, out=a) is a | np.sqrt(a, out=a, where=a > 0) | np.multiply(v, 2, a)
    np.sum(a, 0, out=v) | np.dot(s, s, out=s) | np.add.at(v, k, w) | np.maximum.at(v, k, w)
    np.subtract.at(i, (slice(1, 3), k), 1) | np.clip(a, a_min=0, a_max=1, out=a) | a.sort(0)
    a.fill(3) | np.fill_diagonal(a, [1, 2]) | np.put(a, [0, 7], 9) | np.putmask(a, i > 0, v)
    np.place(a, i > 0, [1, 2]) | np.copyto(a, v, where=i > 0)
    np.put_along_axis(a, a.argsort(1)[:, :2], 0, 1) | np.nan_to_num(h, copy=False)
    a.flat.__setitem__(slice(None, None, 6), [1, 2]) | setattr(a, "shape", (2, 10))
    a.view("u8").__imul__(0) | np.split(a, 2)[1].fill(0) | np.rot90(a)[0].fill(1)
    (i > 0).__setitem__(k[:2], 1) | np.atleast_2d(v).fill(2)
    np.subtract(i > 0, i > 3, dtype=int) | np.multiply(k.astype("u1"), 300, dtype="i4") | v != None
    a.flat == a[0, 0] | numpy.asarray(np.ascontiguousarray(np.tile(a, 99).T)).flags.c_contiguous
    (p := a.view("i8"), setattr(a, "shape", 20), p.__setitem__(1, 0))
"""
BY_NUMPY = """
    np.unique(["b", "a"]).tolist() | np.ravel(numpy.array([[None]])).tolist()
    (s * numpy.matrix(INPUTS["s"])).round(9).tolist()
    (np.frombuffer(b := bytearray(16)).fill(1), bytes(b))
    np.unwrap(a * 4) | np.gcd(i, 6) | np.histogram2d(v, w, 2)
    np.percentile(a, 30, method="nearest") | np.frexp(a) | np.pad(a, 1, "mean")
    np.subtract.reduce(i) | np.add.reduceat(v, [0, 3]) | np.unique(i % 2, axis=1) | np.roots(v).size
    np.apply_along_axis(lambda r: np.sum(r), 1, a) | np.vectorize(lambda p: max(p, 0.0))(a)
    np.linspace(v, w, 3) | np.hypot.at(v, k, w) | np.gcd(i, 6, i) | np.ldexp(a, 2, out=a) is a
    np.rollaxis(c, 2)[0].fill(0) | z.view("f8").fill(1)
    np.lib.stride_tricks.as_strided(p := (a + 1)[:, 1], (3, 2), p.strides * 2)
    np.linalg.tensorinv(s, 1) | np.polynomial.polynomial.polyval(v, [1, 2])
    np.linalg.eigvalsh(s, UPLO="U") | np.insert(v, [1, 3], 0)
"""


def cases(text):
    return [case.strip() for line in text.strip().splitlines() for case in line.split(" | ")]


def run(case, module, arrays):
    names = {name: arrays.array(x) for name, x in INPUTS.items()}
    with numpy.errstate(all="ignore"):
        return eval(case, {"np": module, "numpy": numpy, "INPUTS": INPUTS} | names), list(
            names.values()
        )


def assert_same(found, wanted):
    if isinstance(wanted, tuple | list):
        assert isinstance(found, list) == isinstance(wanted, list)
        for pair in zip(found, wanted, strict=True):
            assert_same(*pair)
    elif isinstance(wanted, numpy.ndarray | numpy.generic) and isinstance(found, ingot.Array):
        # Only NumPy's LAPACK gives a rank as int32.
        assert found.dtype == wanted.dtype or (wanted.ndim, wanted.dtype) == (0, "i4")
        assert found.shape == wanted.shape
        tolerance = 1e-6 if wanted.dtype == "f4" else 1e-11
        numpy.testing.assert_allclose(numpy.asarray(found), wanted, tolerance, tolerance)
    else:
        assert not isinstance(wanted, numpy.ndarray)
        assert found == wanted


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("case", cases(NATIVE))
def test_ingot_computes(case):
    ingot.reset_stats()
    found = run(case, ingot, ingot)
    assert ingot.stats()["numpy_calls"] == 0
    assert_same(found, run(case, numpy, numpy))


@pytest.mark.parametrize("case", cases(BY_NUMPY))
def test_numpy_computes_the_rest(case):
    ingot.reset_stats()
    found = run(case, ingot, ingot)
    assert ingot.stats()["numpy_calls"] == 1
    assert_same(found, run(case, numpy, numpy))


@pytest.mark.parametrize(
    "function", [numpy.sin, numpy.mean, numpy.add.reduce, numpy.linalg.norm, numpy.nanstd]
)
def test_numpys_own_functions_stay_lazy(function):
    x = ingot.arange(5000.0)
    ingot.reset_stats()
    y = function(x)
    assert isinstance(y, ingot.Array)
    assert ingot.stats()["launches"] == ingot.stats()["numpy_calls"] == 0
    assert_same(y, function(numpy.arange(5000.0)))
    assert ingot.grad(lambda t: numpy.sum(function(t)))(x).shape == x.shape


def test_numpy_still_does_what_ingots_rules_refuse():
    assert_same(numpy.clip(ingot.arange(3), 0.5, 1.5), numpy.array([0.5, 1, 1.5]))
    assert numpy.concatenate([ingot.arange(2), ["x"]]).tolist() == ["0", "1", "x"]


def test_a_call_of_numpy_is_logged_and_cannot_be_transformed(caplog):
    with caplog.at_level(logging.INFO, "ingot"):
        ingot.unwrap(ingot.ones(3))
    assert caplog.messages == ["unwrap is computed by NumPy"]
    for transform in (ingot.grad, ingot.compile):
        for function in (ingot.i0, numpy.i0):
            with pytest.raises(TypeError, match=r"i0: .* NumPy"):
                transform(lambda x, f=function: f(x))(1.0)


def test_without_numpy_a_missing_name_says_what_to_do():
    program = """
import sys
sys.modules["numpy"] = None
import ingot as np
assert np.cov(np.random.default_rng(1).normal(size=(2, 9))).shape == (2, 2)
assert np.float32(2).dtype.kind == "f"
np.unwrap
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=False
    )
    assert "no attribute 'unwrap'. If NumPy has, install it" in done.stderr


def test_other_modules_are_found_under_the_packages_name():
    from ingot.lib.stride_tricks import sliding_window_view
    from ingot.testing import assert_equal

    assert sliding_window_view is ingot.sliding_window_view
    with pytest.raises(AssertionError):
        assert_equal(ingot.arange(3), [0, 1, 3])
    with pytest.raises(ImportError):
        __import__("ingot.nothing")
    assert not hasattr(ingot, "nothing")


@pytest.mark.parametrize(
    ("case", "error"),
    [
        ("np.add(a, 1, out=i)", TypeError),
        ("np.sum(a, 0, out=a)", ValueError),
        ("np.max(a, where=a > 0)", ValueError),
        ("np.nanargmax(h, 1)", ValueError),
        ("np.percentile(a, 101)", ValueError),
        ("np.split(v, 2)", ValueError),
        ("np.digitize(v, [0, 2, 1])", ValueError),
        ("np.unravel_index(6, (2, 3))", ValueError),
        ("np.dot(a, a)", ValueError),
        ("np.sum(a, 0, a=a)", TypeError),
        ("np.zeros_like(a, colour=1)", TypeError),
        ("a.astype(int, casting='safe')", TypeError),
        ("hash(a)", TypeError),
        ("(a.setflags(write=False), a.fill(0))", ValueError),
        ("np.random.choice(3, 4, replace=False)", ValueError),
        ("np.random.choice(2, p=[0.5, 0.6])", ValueError),
    ],
)
def test_mistakes_raise_what_numpy_raises(case, error):
    for module in (numpy, ingot):
        with pytest.raises(error):
            run(case, module, module)


def test_a_matrix_can_be_tested_by_catching_the_error():
    mode = ingot.compile_mode()
    ingot.set_compile_mode("auto")
    with pytest.raises(numpy.linalg.LinAlgError):
        ingot.linalg.cholesky(-ingot.eye(3))
    ingot.set_compile_mode(mode)


def test_threads_lose_no_write_and_repeat_no_draw():
    x, generator = ingot.zeros((4, 600)), ingot.random.default_rng(0)

    def work(row):
        for _ in range(300):
            ingot.add.at(x, (row, [0, 0]), 1)
        return [generator.random(2)[0].item() for _ in range(300)]

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        drawn = {each for numbers in pool.map(work, range(4)) for each in numbers}
    assert (x[:, 0].tolist(), len(drawn)) == ([600] * 4, 1200)


def test_a_ufunc_shows_its_operands():
    assert list(inspect.signature(ingot.hypot).parameters) == ["x1", "x2"]


def draws(source):
    items = list(range(9))
    source.shuffle(items)
    arrays = [
        source.normal(size=3),
        source.choice(9, 3),
        source.permutation(4),
        source.poisson(3, 4),
    ]
    return [source.random(), items, *(x.tolist() for x in arrays)]


def test_a_seed_decides_every_draw():
    for make in (ingot.random.default_rng, ingot.random.RandomState):
        assert draws(make(7)) == draws(make(7)) != draws(make(8))
        assert draws(make()) != draws(make())
    ingot.random.seed(3)
    first = draws(ingot.random)
    ingot.random.seed(3)
    assert draws(ingot.random) == first != draws(ingot.random)


def test_draws_have_their_distributions():
    ingot.random.seed(0)
    random, count = ingot.random, 40_000
    for x, mean, variance in [
        (random.rand(count), 1 / 2, 1 / 12),
        (random.randn(200, 200), 0, 1),
        (random.randint(2, 5, count), 3, 2 / 3),
        (ingot.array([random.randint(4) for _ in range(count)]), 3 / 2, 5 / 4),
        (ingot.array([random.randn() for _ in range(count)]), 0, 1),
        (random.exponential(0.5, count), 1 / 2, 1 / 4),
        (random.choice([0, 5, 1], count, p=[0.75, 0, 0.25]), 1 / 4, 3 / 16),
    ]:
        assert (x.mean().item(), x.var().item()) == pytest.approx((mean, variance), abs=0.03)


def test_a_compiled_function_does_not_repeat_a_generators_numbers():
    generator = ingot.random.default_rng(0)
    noisy = ingot.compile(lambda x: x + generator.normal(size=3))
    assert noisy(ingot.zeros(3)).tolist() != noisy(ingot.zeros(3)).tolist()
    with pytest.raises(ValueError, match="give it a key"):
        ingot.compile(lambda x: x + ingot.random.rand())(1.0)
