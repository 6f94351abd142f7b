"""Sparse matrices, keys and scatters, against SciPy, pandas and NumPy."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import ingot as ig

random = np.random.default_rng(0)


def check(got, wanted):
    dense = (x.toarray() if hasattr(x, "toarray") else x for x in (got, wanted))
    np.testing.assert_allclose(*map(np.asarray, dense), atol=1e-11, strict=True)


def matrix(shape, density=0.1):
    dense = random.standard_normal(shape) * (random.random(shape) < density)
    dense[1:2] = 1
    return sparse.csr_array(dense)


@pytest.mark.parametrize("shape", [(7, 5), (300, 2000), (0, 3), (3, 0)])
@pytest.mark.parametrize("make", [ig.sparse.csr_array, ig.sparse.borrow])
def test_operations_are_scipys(shape, make):
    theirs, other = matrix(shape, 0.01), matrix(shape)
    a, (m, n) = make(theirs), shape
    for f in [
        lambda a: a,
        lambda a: a.T,
        lambda a: a @ np.arange(n),
        lambda a: a @ np.ones((n, 9), complex),
        lambda a: np.arange(m) @ a,
        lambda a: np.ones((2, m)) @ a,
        lambda a: -2 * a / 3,
        lambda a: a * np.arange(m)[:, None],
        lambda a: a * np.arange(n),
        lambda a: a.sum(),
        lambda a: a.sum(0),
        lambda a: a.sum(1),
        lambda a: a.diagonal(),
    ]:
        check(f(a), f(theirs))
    check(ig.ones(m) @ a, np.ones(m) @ theirs)
    check((a - ig.sparse.csr_array(other.toarray())).to_scipy(), theirs - other)
    check(pickle.loads(pickle.dumps(a)), theirs)


def test_coordinates_are_added_and_a_borrow_is_no_copy():
    a = ig.sparse.csr_array(([1, 2, 4], ([1, 0, 1], [2, 0, 2])), (2, 3))
    assert (a.data.tolist(), a.indices.tolist(), a.indptr.tolist()) == ([2, 5], [0, 2], [0, 1, 2])
    theirs = sparse.eye_array(3, format="csr")
    borrowed = ig.sparse.borrow(theirs)
    theirs.data[0] = 7
    theirs.indices[2] = -(2**30)
    assert (borrowed @ ig.ones(3)).tolist() == [7, 1, 1]


def test_a_matrix_is_traced_batched_and_differentiated():
    theirs = matrix((20, 900), 0.02)
    a, xs = ig.sparse.csr_array(theirs), random.standard_normal((3, 900))
    check(ig.compile(ig.vmap(lambda a, x: a @ x, (None, 0)))(a, xs), xs @ theirs.T)

    def loss(data, x):
        return ((ig.sparse.with_data(a, data) @ x) ** 2).sum()

    by_data, by_x = ig.compile(ig.grad(loss, (0, 1)))(a.data, xs[0])
    y = 2 * theirs @ xs[0]
    check(by_x, y @ theirs)
    check(by_data, np.outer(y, xs[0])[theirs.nonzero()])


@pytest.mark.parametrize(
    ("indices", "indptr", "message"),
    [
        ([0, 3], [0, 1, 2], "number 1 is 3"),
        ([-1, 0], [0, 1, 2], "number 0 is -1"),
        ([2, 1], [0, 0, 2], "row 1 are not sorted"),
        ([0, 1], [0, 3, 2], "number 1 is 3"),
        ([0, 1], [0, 1, 1], "end at the number of values"),
        ([0, 1], [0, 2], "need 3 entries"),
        ([0.0, 1], [0, 1, 2], "integers"),
    ],
)
def test_bad_indices_are_named(indices, indptr, message):
    with pytest.raises((ValueError, IndexError, TypeError), match=message):
        ig.sparse.csr_array(([1.0, 2.0], indices, indptr), (2, 3))


@pytest.mark.parametrize("op", ["sum", "prod", "min", "max", "mean", "count", "any", "all"])
@pytest.mark.parametrize("spread", [np.int8(1), np.int64(10**12), 0.5])
def test_groups_are_pandas(op, spread):
    keys, values = np.int8(random.integers(-100, 100, 900)) * spread, random.random(900).round(1)
    wanted = pd.Series(values).groupby(keys).agg(op)
    got = ig.group_by(keys, values, op)
    check(got.keys, wanted.index.to_numpy())
    check(got.values, wanted.to_numpy())


@pytest.mark.parametrize("op", ["sum", "min", "max"])
def test_running_groups_are_pandas(op):
    keys, values = np.cumsum(random.random(40_000) < 4e-4), random.standard_normal(40_000)
    wanted = pd.Series(values).groupby(keys).transform(f"cum{op}")
    check(ig.scan_by_key(keys, values, op), wanted.to_numpy())


@pytest.mark.parametrize("name", ["minimum", "maximum", "multiply"])
def test_ufuncs_scatter(name):
    x, places, values = random.random((5, 2)), random.integers(0, 5, 30), random.random((30, 2))
    ours = ig.asarray(x)
    ig.reset_stats()
    getattr(ig, name).at(ours, places, values)
    getattr(np, name).at(x, places, values)
    check(ours, x)
    assert ig.stats()["numpy_calls"] == 0


def test_tables_come_back_as_they_were_saved(tmp_path):
    table = {"=größe, net": ig.asarray([1e-7, np.nan]), "2024": ig.asarray([2**62 + 1, -3])}
    for name in ("t.csv", "t.tsv"):
        ig.save_table(tmp_path / name, table)
        loaded = ig.load_table(tmp_path / name)
        assert list(loaded) == list(table)
        for key, column in table.items():
            np.testing.assert_array_equal(np.asarray(loaded[key]), np.asarray(column), strict=True)
    assert pd.read_csv(tmp_path / "t.csv").columns.tolist() == ["'=größe, net", "'2024"]
