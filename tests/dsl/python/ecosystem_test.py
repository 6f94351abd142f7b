"""Other packages, given Ingot's arrays, answer as they do for NumPy's."""

import concurrent.futures
import io
import multiprocessing
import pickle

import dask.array as da
import matplotlib.figure
import ml_dtypes
import numpy as np
import pandas as pd
import pytest
import scipy
import sklearn
import xarray as xr

import ingot as ig

DATA = np.random.default_rng(3).standard_normal((6, 4))
HOLES = np.where(DATA > 1, np.nan, DATA)


def agree(program, data=DATA):
    wanted, found = program(data.copy()), program(ig.asarray(data))
    if isinstance(wanted, xr.DataArray | pd.Series | pd.DataFrame):
        assert type(found) is type(wanted)
    wanted, found = np.asarray(wanted), np.asarray(found)
    assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype)
    np.testing.assert_allclose(found, wanted, rtol=1e-9, atol=1e-12)


def labelled(a):
    return xr.DataArray(a, dims=("t", "x"), coords={"t": np.arange(6), "x": [10, 20, 30, 40]})


def assigned(target, key, value):
    target[key] = value
    return target


XARRAY = """
    d.mean() ; d.mean("t") ; d.sum("x") ; d.std("t", ddof=1) ; d.var() ; d.max("x") ; d.min()
    d.median("t") ; d.prod("x") ; d.cumsum("t") ; d.count("t") ; d.argmax("x") ; d.idxmin("t")
    d.quantile([0.2, 0.7], "t") ; (d > 0).any("t") ; d - d.mean("t") ; np.sin(d) * 2 + d.T ; abs(-d)
    d.sel(x=20) ; d.sel(t=slice(1, 3)) ; d.isel(t=[0, 2], x=[1, 3]) ; d[[0, 2], [1, 3]] ; d[::-1, 1]
    d.isel(t=xr.DataArray([0, 2], dims="p"), x=xr.DataArray([1, 3], dims="p"))
    d.loc[2:4, [10, 40]] ; d.where(d > 0) ; d.where(d > 0, -1) ; d.fillna(0) ; d.dropna("t")
    d.isnull() ; d.clip(0, 1) ; d.round(1) ; d.astype("float32") ; d.diff("t") ; d.shift(t=2)
    d.roll(x=1) ; d.pad(t=1) ; d.rolling(t=3).mean() ; d.coarsen(t=2).sum()
    d.groupby(d.t % 2).mean() ; d.sortby(-d.x) ; d.weighted(d.x).mean("x") ; xr.concat([d, d], "t")
    d.stack(z=("t", "x")).unstack() ; d.copy() ; d.expand_dims(k=2) ; d.reindex(t=[5, 0, 9])
    d.fillna(1).dot(d.fillna(2), dim="x") ; d.to_pandas() ; xr.where(d > 0, d, 0) ; xr.zeros_like(d)
    d.integrate("x") ; d.differentiate("x") ; d[1:] + d[:4] ; d.isin([0.5]) ; d.interp(x=[15, 25])
    d.to_dataset(name="v").mean("t").v ; d.chunk(t=2).sum().compute()
    assigned(d, ([0, 2], [1, 3]), 9) ; assigned(d, {"t": [1, 4]}, 0)
    assigned(d, (1, slice(1, 3)), 7) ; assigned(d, ([0, 2], [1, 3]), [[1, 2], [3, 4]])
    assigned(d, (d.t > 2, [0, 3]), 5) ; assigned(d, (slice(None), [2, 0]), np.array([1.0, 2.0]))
    assigned(d, (1, [2, 0]), 4)
    assigned(d, (xr.DataArray([0, 2], dims="p"), xr.DataArray([1, 3], dims="p")), 9)
    assigned(d.loc, ([1, 2], [10, 30]), -3).data_array ; d.__iadd__(1)
"""
DASK = """
    d ; d.sum(axis=0) ; d.mean() ; d.std(axis=1) ; (d + d[::-1]).max(axis=0) ; d.T @ d
    da.exp(d) * 2 ; d[d > 0] ; d[[0, 5, 2]] ; d.rechunk((3, 4)).cumsum(axis=0)
    da.concatenate([d, d]) ; d.reshape(24) ; d.argmax(axis=0) ; d.astype("f4")
    da.where(d > 0, d, 0) ; da.nanmean(d, axis=0) ; da.stack([d, d]) ; d.map_blocks(lambda b: b * 2)
    d.map_overlap(lambda b: np.roll(b, 1, 0), 1, boundary="reflect")
    assigned(d, (slice(1, 4), 2), 5) ; da.tensordot(d, d, axes=(0, 0)) ; d.var(ddof=1)
    (d > 0).all()
"""
PANDAS = """
    s + a[:, 1] ; a[:, 1] + s ; a[:, 1] > s ; pd.Series(a[:, 0]) ; pd.DataFrame(a) ; f * a ; a - f
    f / a[0] ; f.assign(z=a[:, 2]) ; s.iloc[np.argsort(a[:, 0])] ; s * a[0, 0] ; f @ a.T
    s.where(a[:, 2] > 0, a[:, 3]) ; assigned(f, "y", a[:, 0]) ; assigned(a[:, 1] + s, 2, 0.5)
    s.__iadd__(a[:, 0]) ; s > a[:, 1] ; s > a.mean() ; f.assign(z=a.max())
    pd.DataFrame({"p": a[:, 0]}) ; np.maximum(s, a[:, 1]) ; a[:, 0].__iadd__(s).tolist()
    s.clip(a[:, 1], None) ; a[s > 0] ; s.fillna(a[0, 0]) ; s[a[:, 1] > 0] ; f[a[:, 1] > 0]
    f.loc[a[:, 1] > 0, 1] ; assigned(s + a[:, 1], 2, 0.5) ; assigned(pd.Series(a[:, 0]), 1, 4.0)
    assigned(s, a[:, 1] > 0, 0) ; s.isin(a[:, 0]) ; pd.Index(a[0]) ; pd.cut(a[:, 0], 3).codes
    pd.Series(1.0, index=a[0]).sort_index() ; assigned(s, 3, a[0, 0])
    pd.DataFrame(a, columns=[*"pqrs"]).p
"""
SCIPY = """
    scipy.linalg.solve(a[:4], a[4]) ; scipy.linalg.expm(a[:4]) ; scipy.linalg.lu_factor(a[:4])[0]
    scipy.special.expit(a) ; scipy.special.softmax(a, axis=1) ; scipy.stats.zscore(a)
    scipy.stats.norm.cdf(a) ; scipy.stats.ttest_ind(a[0], a[1]).pvalue
    scipy.signal.lfilter(a[0], a[1], a[:, 0]) ; scipy.ndimage.gaussian_filter(a, 1)
    scipy.integrate.simpson(a, axis=0) ; scipy.sparse.csr_array(DATA.T) @ a
    a @ scipy.sparse.csr_array(DATA.T) ; scipy.sparse.csr_array(a).toarray()
    scipy.interpolate.CubicSpline(np.sort(a[:, 1]), a[:, 0])(abs(a[0]))
    scipy.integrate.solve_ivp(lambda t, y: -a[0] * y, (0, 1), a[1]).y[:, -1]
    scipy.optimize.least_squares(lambda p: a @ p - 1, a[1]).x.round(4)
    sklearn.linear_model.LinearRegression().fit(a[:, 1:], a[:, 0]).predict(a[:, 1:])
    sklearn.preprocessing.StandardScaler().fit_transform(a)
    sklearn.cluster.KMeans(2, random_state=0).fit(a).cluster_centers_
    sklearn.model_selection.train_test_split(a, random_state=0)[1]
"""


def cases(text):
    return [case.strip() for line in text.strip().splitlines() for case in line.split(" ; ")]


@pytest.mark.parametrize("data", [DATA, HOLES], ids=["whole", "holes"])
@pytest.mark.parametrize("case", cases(XARRAY))
def test_xarray(case, data):
    agree(lambda a: eval(case, globals() | {"d": labelled(a)}), data)


def test_xarray_keeps_ingots_arrays_lazy():
    d = labelled(ig.asarray(DATA) + ig.zeros((6, 4), ig.float32))
    assert isinstance((np.exp(d) - d.mean("t")).data, ig.Array)


@pytest.mark.parametrize("case", cases(DASK))
def test_dask(case):
    agree(lambda a: eval(case, globals() | {"d": da.from_array(a, chunks=(2, 3))}).compute())


@pytest.mark.parametrize("case", cases(PANDAS))
def test_pandas(case):
    def program(a):
        s = pd.Series(DATA[::-1, 0].copy(), index=[5, 3, 1, 0, 2, 4])
        return eval(case, globals() | {"a": a, "s": s, "f": pd.DataFrame(DATA**2)})

    agree(program)


def test_ingots_functions_leave_a_series_to_pandas():
    s = pd.Series([1.0, np.nan, 4.0], index=[*"abc"])
    pd.testing.assert_series_equal(ig.sqrt(s), np.sqrt(s))
    pd.testing.assert_series_equal(ig.add(s, s[::-1]), s * 2)
    assert ig.mean(s) == 2.5
    assert ig.asarray(s).shape == (3,)


@pytest.mark.parametrize("case", cases(SCIPY))
def test_scipy_and_scikit_learn(case):
    agree(lambda a: eval(case, globals() | {"a": a, "scipy": scipy, "sklearn": sklearn}))


def test_scipy_may_overwrite_a_copy():
    x = ig.asarray(4 * np.eye(40))
    twice = 2 * x
    scipy.linalg.cholesky(x.copy().T, overwrite_a=True)
    scipy.linalg.inv(x.copy("F"), overwrite_a=True)
    assert ig.array_equal(x, 4 * np.eye(40))
    assert ig.array_equal(twice, 8 * np.eye(40))


def test_matplotlib_draws_the_same_picture():
    def draw(a):
        figure = matplotlib.figure.Figure(figsize=(4, 3), dpi=40)
        axes = figure.subplots(3, 3).ravel()
        axes[0].plot(a[:, 0], a[:, 1:])
        axes[1].scatter(a[:, 0], a[:, 1], s=abs(a[:, 2]) * 20, c=a[:, 3])
        axes[2].imshow(a, vmin=a.min(), vmax=a.max())
        axes[3].hist(a.ravel(), bins=5)
        axes[4].contourf(a)
        axes[5].bar(np.arange(4), a[0], yerr=abs(a[1]))
        axes[6].fill_between(a[:, 0], a[:, 1], a[:, 2], where=a[:, 3] > 0)
        axes[7].pcolormesh(a)
        axes[8].boxplot(a)
        axes[0].axhline(a.mean())
        axes[0].set_xlim(a[0, 0], a[1, 1])
        figure.savefig(pixels := io.BytesIO(), format="rgba")
        return pixels.getvalue()

    assert draw(ig.asarray(DATA)) == draw(DATA)


def test_bfloat16_goes_through_ml_dtypes():
    theirs = np.array([1.5, -0.0078125, 3e38], ml_dtypes.bfloat16)
    ours = ig.asarray(theirs)
    assert ours.dtype is ig.bfloat16 is ig.dtype(ml_dtypes.bfloat16)
    assert np.dtype(ours.dtype) == theirs.dtype
    assert np.asarray(ours[::-1] * 1).tobytes() == theirs[::-1].tobytes()
    assert ig.finfo(ml_dtypes.bfloat16).eps == 2**-7


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "complex128", "bool"])
def test_protocol_5_sends_the_elements_out_of_band(dtype):
    x = ig.arange(4000).reshape(40, 100).astype(dtype).T
    buffers = []
    stream = pickle.dumps(x, 5, buffer_callback=buffers.append)
    before = x.copy()
    x[...] = False
    assert len(stream) < 200
    assert [each.raw().nbytes for each in buffers] == [x.nbytes]
    assert ig.array_equal(pickle.loads(stream, buffers=buffers), before)
    assert ig.array_equal(pickle.loads(pickle.dumps(before, 5)), before)


def energy(x):
    return ig.sum(x**3)


@ig.compile
def doubled(x):
    return 2 * x


def test_transformed_functions_go_to_other_processes():
    functions = [doubled, ig.compile(ig.grad(energy)), ig.add, ig.compile(ig.square)]
    x = ig.arange(3.0)
    assert pickle.loads(pickle.dumps(doubled)) is doubled
    copies = pickle.loads(pickle.dumps(functions))
    assert copies[1](x).tolist() == [0, 3, 12]
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(functions[3], x).result().tolist() == [0, 1, 4]
