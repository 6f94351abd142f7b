"""Plans for machines with many cores, and answers on any number of threads."""

import sys
from pathlib import Path

import numpy as np
import pytest

import ingot as ig

sys.path.append(str(Path(__file__).absolute().parents[3] / "tools/bench/python"))
import scaling
from workload import choose

# A core that runs fewer instructions costs about as much to start as it saves.
LEAST_SHARE = 200_000


@pytest.fixture
def on_threads():
    before = ig.threads()

    def run(f, counts=(1, 3, 8, 64)):
        results = []
        for count in counts:
            ig.set_threads(count)
            results.append([np.array(x) for x in ig.tree_leaves(ig.eval(f()))])
        for other in results[1:]:
            assert [x.tobytes() for x in other] == [x.tobytes() for x in results[0]]
        return results[0]

    yield run
    ig.set_threads(before)


# A dump computes nothing, so it cannot follow a shape that depends on data.
@pytest.mark.parametrize("name", [n for n in choose([""]) if n != "places_above"])
@pytest.mark.misses(lumped_areas="one core adds into a large array at index arrays")
def test_a_workload_divides_well(name, on_threads):
    function, arrays = scaling.program(name)
    by_cores = scaling.divisions(function, arrays)
    for cores in scaling.CORES:
        division = by_cores[cores]
        assert division.work <= 1.5 * by_cores[1].work, cores
        fair_share = max(division.work / cores, scaling.waiting(division, cores))
        assert division.busiest <= 2 * fair_share + LEAST_SHARE, cores
    on_threads(lambda: function(*arrays), (2, 7))


def test_strips_stay_on_many_cores():
    def blur(x):
        for _ in range(6):
            x = (x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:]) / 4
        return x

    x = ig.zeros((4000, 4000), "float32")
    for cores in scaling.CORES:
        assert "strips" in ig.dump(blur, x, stage="plan", target=f"x86:{cores}")
    with pytest.raises(ig.ArgumentError, match="number of cores"):
        ig.dump(blur, x, target="cuda:4")


def matrix(shape, dtype):
    values = np.random.default_rng(0).normal(size=(2, *shape))
    return (values[0] + 1j * values[1] if "complex" in dtype else values[0]).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
@pytest.mark.parametrize("shape", [(256, 256), (331, 331), (500, 270), (270, 500), (320, 330)])
def test_large_factorisations(shape, dtype, on_threads):
    a = matrix(shape, dtype)
    tolerance = 2e4 * np.finfo(dtype).eps
    for mode in ("reduced", "complete"):
        ours = on_threads(lambda mode=mode: ig.linalg.qr(ig.array(a), mode=mode))
        for got, wanted in zip(ours, np.linalg.qr(a, mode), strict=True):
            assert np.allclose(got, wanted, atol=tolerance)
    order, lower, upper = on_threads(lambda: ig.linalg.lu(ig.array(a)))
    assert np.allclose(order @ lower @ upper, a, atol=tolerance)

    positive = a @ a.conj().T + 100 * np.eye(len(a), dtype=dtype)
    (root,) = on_threads(lambda: ig.linalg.cholesky(ig.array(positive)))
    assert np.allclose(root, np.linalg.cholesky(positive), atol=tolerance)
    (solved,) = on_threads(lambda: ig.linalg.solve(ig.array(positive), ig.array(a)))
    assert np.allclose(positive @ solved, a, atol=tolerance)

    positive[200] = positive[:, 200] = 0
    with pytest.raises(ig.LinAlgError, match="201"):
        ig.eval(ig.linalg.cholesky(ig.array(positive)))
    with pytest.raises(ig.LinAlgError, match="singular"):
        ig.eval(ig.linalg.solve(ig.array(positive), ig.array(a)))


def symmetric_matrices(side, dtype):
    a = matrix((side, side), dtype)
    whole = a + a.T
    huge = np.sqrt(np.finfo(dtype).max) * 1e6
    yield from (whole, whole * huge, whole / huge, np.diag(a[0]), np.ones_like(a), np.zeros_like(a))
    yield np.triu(np.tril(whole, 1), -1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("side", [256, 257, 322, 419])
def test_large_symmetric_eigenproblems(side, dtype, on_threads):
    tolerance = side * np.finfo(dtype).eps
    for a in symmetric_matrices(side, dtype):
        lower = np.where(np.tri(side, dtype=bool), a, np.nan)
        values, vectors, alone = on_threads(
            lambda x=lower: (ig.linalg.eigh(ig.array(x)), ig.linalg.eigvalsh(ig.array(x))), (1, 3)
        )
        wanted = np.linalg.eigvalsh(a.astype(float))
        bound = tolerance * abs(wanted).max()
        assert abs(values - wanted).max() <= bound
        assert abs(alone - wanted).max() <= bound
        assert abs(a.astype(float) @ vectors - vectors * values).max() <= bound
        assert abs(vectors.T @ vectors - np.eye(side)).max() <= tolerance


def test_independent_launches(on_threads):
    a, b = (ig.array(matrix((n, n), "float64")) for n in (150, 160))
    values = on_threads(lambda: (ig.linalg.svdvals(a), ig.linalg.svdvals(b), ig.sort(a.ravel())))
    assert np.allclose(values[1], np.linalg.svdvals(np.asarray(b)))
    with pytest.raises(ig.LinAlgError, match="cholesky"):
        ig.eval(ig.linalg.svdvals(a), ig.linalg.cholesky(b))


def test_sorts_scans_masks_and_histograms(on_threads):
    x = ig.array(matrix((3_000_000,), "float32"))
    places = (abs(x) * 3).astype("int32") % 8
    on_threads(lambda: (ig.argsort(x), ig.cumsum(x), x[x > 0], ig.bincount(places, weights=x)))


@pytest.mark.parametrize("dtype", ["int16", "uint32", "int64", "float32", "float64"])
@pytest.mark.parametrize("shape", [(16, 1), (17, 2), (300, 19), (45, 100), (33, 511), (16, 512)])
def test_many_short_rows_sort_stably(shape, dtype, on_threads):
    a = (matrix(shape, "float64") * 9).round()
    a = a.astype(dtype) if "float" in dtype else a.astype(int).astype(dtype)
    if "float" in dtype:
        a[a == 3], a[a == 4], a[a == 5] = np.nan, np.inf, -np.inf
    x = ig.array(a)
    values, order = on_threads(lambda: (ig.sort(x), ig.argsort(x)), (1, 3))
    assert order.tolist() == np.argsort(a, kind="stable").tolist()
    assert values.tobytes() == np.take_along_axis(a, order, 1).tobytes()
    count = (shape[1] + 1) // 2
    greatest = np.asarray(ig.top_k(x, count).values)
    np.testing.assert_array_equal(greatest, values[:, ::-1][:, :count])


def test_costly_values_of_a_scatter_are_computed_once_and_on_all_cores():
    count = 1 << 18
    x, places = ig.array(matrix((count,), "float64")), ig.eval(ig.arange(count) // 2)

    def scattered(x, places):
        return ig.scatter_add(x, places, ig.exp(ig.sin(x)) * ig.tanh(x))

    assert "runs in order" in ig.dump(scattered, x, places, stage="plan", target="x86:8")
    inner = ig.sin(x)
    values = ig.exp(inner) * ig.tanh(x)
    totals = ig.eval(ig.scatter_add(ig.zeros(count), places, values))
    ig.reset_stats()
    wanted = np.bincount(np.asarray(places), np.asarray(values), count)
    assert ig.stats()["launches"] == 0
    assert np.array_equal(np.asarray(totals), wanted)
