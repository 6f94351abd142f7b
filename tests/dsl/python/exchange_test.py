"""Arrays to and from other libraries. What is shared, and what is copied."""

import array
import gc
import hashlib
import pickle
import weakref

import numpy as np
import pytest
import scipy.special
import sklearn
from sklearn.decomposition import PCA

import ingot as ig

TYPES = [dtype.name for dtype in ig.DType if dtype != ig.bfloat16]


@pytest.mark.parametrize("name", TYPES)
def test_every_type_and_layout_makes_the_round_trip(name):
    a = np.arange(24).reshape(2, 3, 4).astype(name)
    for given in (
        a,
        a.T[::-2],
        a[:0],
        a[0, 0, 1],
        np.broadcast_to(a[0, 0], (2, 4)),
        a.astype(a.dtype.newbyteorder()),
    ):
        x = ig.asarray(given)
        for back in (np.asarray(x), np.from_dlpack(x), np.asarray(pickle.loads(pickle.dumps(x)))):
            np.testing.assert_array_equal(back, given)
            assert back.dtype == name


def test_a_later_write_reaches_only_a_borrow():
    a = np.ones(3)
    pending = [ig.asarray(a) * 2, ig.from_dlpack(a) * 2, ig.ones(3) + a]
    borrows = [ig.borrow(a), ig.asarray(a, copy=False), ig.from_dlpack(a, copy=False)]
    private = [ig.asarray(borrows[0], copy=True), ig.from_dlpack(borrows[0])]
    a[0] = 7
    assert [x.tolist() for x in pending] == [[2, 2, 2]] * 3
    assert [x.tolist() for x in borrows] == [[7, 1, 1]] * 3
    assert [x.tolist() for x in private] == [[1, 1, 1]] * 2
    borrows[0][1] = 5
    assert a[1] == 5
    with pytest.raises(ValueError, match="cannot be shared"):
        ig.asarray([1], copy=False)


def test_a_borrow_keeps_its_owner_alive_and_no_longer():
    a = np.ones(3)
    owner = weakref.ref(a)
    pending = ig.borrow(a) + 1
    del a
    gc.collect()
    assert owner() is not None
    assert pending.tolist() == [2, 2, 2]
    assert owner() is None


def test_what_numpy_reads_cannot_change_the_array_nor_be_changed_by_it():
    x = ig.eval(ig.arange(4.0))
    view, own = np.asarray(x), np.from_dlpack(x, copy=True)
    assert np.shares_memory(view, np.asarray(x))
    assert not view.flags.writeable
    own[0] = np.array(x)[0] = 9
    x[1] = 8
    assert x.tolist() == [0, 8, 2, 3]
    assert view.tolist() == [0, 1, 2, 3]
    assert bytes(ig.asarray(array.array("B", [1, 2, 3]))[::-1]) == b"\3\2\1"


@pytest.mark.parametrize("copy", [None, False])
def test_dlpack_shares_memory_both_ways_and_spares_copies_and_expressions(copy):
    x = ig.eval(ig.reshape(ig.arange(6.0), (2, 3)))
    column, earlier, pending = x[:, 1], ig.asarray(x, copy=True), x + 1
    theirs = np.from_dlpack(x.T, copy=copy)
    between = x * 2
    theirs[1, 0] = 7
    x[1] += 10
    assert x.tolist() == theirs.T.tolist() == [[0, 7, 2], [13, 14, 15]]
    assert column.tolist() == [7, 14]
    assert [float(each[0, 1]) for each in (earlier, pending, between)] == [1, 2, 2]

    del theirs
    ig.reset_stats()
    later = x * 2 + column[:, None]
    assert ig.stats()["launches"] == 0
    x[0] = 0
    assert (float(later[0, 1]), column.tolist()) == (21, [0, 14])


def test_dlpack_copies_nothing_that_it_need_not_and_marks_what_is_read_only():
    x = ig.eval(ig.arange(4.0) * 2)
    address = np.asarray(x).ctypes.data
    assert np.from_dlpack(x).ctypes.data == address
    repeated = ig.broadcast_to(x, (2, 4))
    assert not np.from_dlpack(repeated).flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        repeated.__dlpack__(copy=False)


@pytest.mark.parametrize("share", [ig.asarray, ig.from_dlpack])
def test_shared_memory_is_read_at_the_call(share):
    buffer = np.ones((2, 2))
    x = share(buffer, copy=False)
    total = ig.zeros((2, 2))
    total += x
    results = [total, ig.sum(x), x + 0, +x, x[0, 0], x[[0]], ig.concat([x]), ig.reshape(x.T, -1)]
    results += [ig.asarray(x, copy=True), ig.stop_gradient(x), ig.compile(lambda v: v)(x + 0)]
    pull = ig.vjp(lambda v: v * x, ig.ones((2, 2)))[1]
    buffer[:] = 5
    results += pull(ig.ones((2, 2)))
    assert [float(ig.max(each)) for each in results] == [1, 4] + [1] * 10
    assert x.tolist() == [[5, 5]] * 2


def test_an_update_of_read_only_memory_is_refused(tmp_path):
    fixed = np.ones(2)
    fixed.flags.writeable = False
    np.save(tmp_path / "a.npy", fixed)
    for x in (ig.borrow(fixed), ig.asarray(fixed, copy=False), ig.load_mapped(tmp_path / "a.npy")):
        with pytest.raises(ValueError, match="read-only"):
            x[0] = 2
        with pytest.raises(ValueError, match="read-only"):
            x += 1


@pytest.mark.parametrize(
    "write",
    [
        lambda x: np.add.at(x, ([0, 0], [1, 1]), 5),
        lambda x: np.copyto(x, 3),
        lambda x: np.copyto(dst=x.T, src=[7, 8]),
        lambda x: np.fill_diagonal(x, 9),
        lambda x: np.put(x, [3], 9),
        lambda x: np.putmask(x, np.eye(2) > 0, 9),
        lambda x: np.cumsum(np.ones((2, 2)), axis=0, out=x),
        lambda x: np.modf(np.full(2, 1.5), x[0], x[1]),
    ],
)
def test_numpys_functions_update_as_an_assignment_does(write):
    want = np.arange(4.0).reshape(2, 2)
    x = ig.eval(ig.asarray(want))
    row, saved, pending = x[1], ig.asarray(x, copy=True), x + 0
    write(x)
    assert saved.tolist() == pending.tolist() == want.tolist()
    write(want)
    assert (x.tolist(), row.tolist()) == (want.tolist(), want[1].tolist())


@pytest.mark.parametrize("saved", ["a", "a * 2"])
def test_numpy_saves_an_array_over_the_file_that_it_comes_from(tmp_path, saved):
    np.save(tmp_path / "a.npy", np.ones(100_000))
    a = ig.load_mapped(tmp_path / "a.npy")
    np.save(tmp_path / "a.npy", a if saved == "a" else a * 2)
    assert set(np.load(tmp_path / "a.npy")) == {1 if saved == "a" else 2}


def test_numpys_types_masks_and_select():
    x = ig.asarray([1.0, 2.0, 3.0])
    for name in (np.float64, np.dtype("f8"), float, "float64"):
        assert x.dtype == name
        assert name == x.dtype
        assert ig.float32 != name
    assert x.dtype not in (np.longdouble, None, object)
    with pytest.raises(TypeError, match="masked"):
        x * np.ma.array([1.0, 2.0, 3.0], mask=[0, 1, 0])
    assert ig.select([x < 2, x < 3], [x * 10, 7]).tolist() == [10, 7, 0]
    assert ig.select([True, False], [1, 2], [3, 4]).tolist() == [1, 4]


def test_a_producer_from_before_dlpack_1_is_understood():
    class Old:
        def __init__(self, x):
            self.__dlpack__ = lambda: x.__dlpack__()
            self.__dlpack_device__ = x.__dlpack_device__

    assert ig.from_dlpack(Old(np.arange(3)[::-1])).tolist() == [2, 1, 0]
    assert ig.from_dlpack(Old(ig.ones(2, dtype=ig.bfloat16))).dtype == ig.bfloat16


@pytest.mark.parametrize("name", ["torch", "jax.numpy"])
def test_other_libraries_take_and_give_arrays(name):
    library = pytest.importorskip(name, reason=f"{name} is not installed")
    for dtype in (ig.float32, ig.bfloat16, ig.bool):
        x = ig.astype(ig.reshape(ig.arange(6), (2, 3)), dtype)[::-1].T
        theirs = library.from_dlpack(x)
        for back in (ig.from_dlpack(theirs), ig.asarray(theirs), ig.borrow(theirs)):
            assert (back.dtype, back.tolist()) == (dtype, x.tolist())
        assert theirs.tolist() == x.tolist()


def test_a_stored_pickle_opens():
    stored = b"cingot._pickling\nrebuild_array\n(C\x04\x01\x00\xfe\xff(K\x02tVint16\nVcpu\ntR."
    assert pickle.loads(stored).tolist() == [1, -2]
    for value in (ig.bfloat16, ig.Device("reference")):
        assert pickle.loads(pickle.dumps(value)) == value


def test_scipy_and_scikit_learn_compute_with_ingot_arrays():
    a = np.random.default_rng(1).normal(size=(60, 5)) * np.arange(1, 6)
    soft = scipy.special.softmax(ig.asarray(a), axis=1)
    with sklearn.config_context(array_api_dispatch=True):
        reduced = PCA(2, svd_solver="full").fit_transform(ig.asarray(a))
    for got, want in [
        (soft, scipy.special.softmax(a, axis=1)),
        (reduced, PCA(2, svd_solver="full").fit_transform(a)),
    ]:
        assert isinstance(got, ig.Array)
        np.testing.assert_allclose(got, want, 1e-10, 1e-12)


def test_numpys_operators_and_functions():
    x = ig.asarray([1.0, 2.0])
    ours = np.array([5.0, 5.0]) - x
    assert isinstance(ours, ig.Array)
    assert ours.tolist() == [4, 3]
    assert (np.float64(1.5) < x).tolist() == [False, True]
    total = alias = np.ones(2)
    total += x
    assert alias.tolist() == [2, 3]
    assert np.sqrt(x * x).tolist() == [1, 2]
    assert np.add.reduce(x) == 3
    assert np.multiply(total, 2, out=x) is x
    assert x.tolist() == [4, 6]


def test_foreign_types_name_ingots():
    for given, own in [(np.float32, ig.float32), (np.dtype("i2"), ig.int16), (float, ig.float64)]:
        assert ig.zeros(2, dtype=given).dtype == own
    for odd in (np.array(["a"]), np.datetime64(1, "s"), np.ones(1, np.longdouble), b"ab"):
        with pytest.raises(TypeError):
            ig.asarray(odd)
    with pytest.raises(BufferError, match="not plain bytes"):
        hashlib.sha256(ig.ones(1))


def test_a_copy_of_a_borrow_is_taken_at_once():
    source = np.ones(2)
    lent = ig.borrow(source)
    copies = [ig.reshape(lent, (2,), copy=True), ig.copy(lent), ig.astype(lent, ig.float64)]
    source[0] = 7
    assert [each.tolist() for each in copies] == [[1, 1]] * 3


def test_numpys_values_are_constants_of_a_compiled_function():
    def f(x):
        return ig.sum(x * np.sqrt(4) + np.arange(4.0)[::2], axis=np.int64(0)) + x[np.int64(1)]

    assert float(ig.compile(f)(ig.asarray([1.0, 2.0]))) == 10


@pytest.mark.parametrize(
    "leave",
    [
        np.asarray,
        np.from_dlpack,
        memoryview,
        float,
        int,
        ig.Array.item,
        ig.Array.tolist,
        pickle.dumps,
    ],
)
def test_a_derivative_is_not_lost_through_another_library(leave):
    with pytest.raises(ValueError, match="stop_gradient"):
        ig.grad(lambda t: t * ig.asarray(leave(t)))(2.0)


def test_a_differentiated_value_can_be_printed_compared_and_made_constant():
    def f(t):
        assert (f"{t:.1f}", str(t), bool(t > 1)) == ("2.0", "2.0", True)
        return t * ig.stop_gradient(t).item()

    assert float(ig.grad(f)(2.0)) == 2


def test_functions_pickle():
    assert pickle.loads(pickle.dumps(ig.sin)) is ig.sin
