"""The namespace and the array object, against NumPy."""

import ast
import copy
import inspect
import operator
from pathlib import Path

import numpy as np
import pytest

import ingot as ig

X = np.linspace(-2, 3, 12).reshape(3, 4)


def same(got, want, tolerance=0.0):
    assert isinstance(got, ig.Array)
    np.testing.assert_allclose(np.asarray(got), want, tolerance, tolerance, strict=True)


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "pow",
        "lshift",
        "rshift",
        "and",
        "or",
        "xor",
        "lt",
        "le",
        "eq",
        "ne",
        "gt",
        "ge",
    ],
)
def test_operators_take_arrays_and_numbers_on_either_side(name):
    op = getattr(operator, f"__{name}__")
    a = np.array([1, 2, 5], np.int16)
    x = ig.asarray(a)
    for got, want in [
        (op(x, x), op(a, a)),
        (op(x, 3), op(a, 3)),
        (op(3, x), op(3, a)),
        (op(a, x), op(a, a)),
        (op(x, np.int32(2)), op(a, np.int32(2))),
    ]:
        same(got, want)


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: xp.where(x > 0, xp.exp(x), 1) @ x.T,
        lambda xp, x: xp.std(x, axis=0, correction=1) + xp.cumulative_sum(x, axis=1),
        lambda xp, x: xp.concat([xp.flip(x, axis=0), xp.roll(x, 1)[1:]]),
        lambda xp, x: xp.linalg.svd(x + xp.eye(3, 4), full_matrices=False).S,
        lambda xp, x: xp.fft.rfftn(x, s=(2, 5), axes=(0, 1)),
        lambda xp, x: xp.unique_counts(xp.round(x)).counts,
        lambda xp, x: xp.histogram(x, 4)[0],
        lambda xp, x: xp.quantile(x, 0.3, axis=1),
        lambda xp, x: xp.convolve(x[0], x[1, :2], "same"),
        lambda xp, x: xp.einsum("ij,kj", x, x),
        lambda xp, x: x[x > 1] + 2**70,
        lambda xp, x: x[[2, 0], None, np.int64(1) :: 2][..., True],
        lambda xp, x: x[1, 2][()] * xp.asarray([[1, 2j]]),
    ],
)
def test_functions_give_numpys_answers(call):
    same(call(ig, ig.asarray(X)), call(np, X), 1e-13)


def test_an_update_reaches_views_and_leaves_copies_and_expressions():
    a = ig.zeros(3)
    alias, snapshot, view, pending = a, copy.copy(a), a[:], a + 1
    a[1] = 5
    a += 1
    view[0] = 9
    assert alias is a
    assert [x.tolist() for x in (a, snapshot, view, pending)] == [
        [9, 6, 1],
        [0, 0, 0],
        [9, 6, 1],
        [1, 1, 1],
    ]
    with pytest.raises(ValueError, match="shape"):
        a += ig.ones((2, 3))
    assert a.tolist() == [9, 6, 1]


def test_updates_in_a_loop_reuse_the_buffer():
    a = ig.eval(ig.zeros((1000, 100)) + 0)
    ig.reset_stats()
    for row in range(50):
        a[row] = row
    ig.eval(a)
    assert ig.stats()["bytes_written"] < a.nbytes


def test_arrays_convert_to_pythons_values():
    x = ig.asarray([[1, 2], [3, 2**63 - 1]])
    assert (int(x[1, 1]), float(x[0, 0]), complex(x[0, 1]), bool(x[0, 0])) == (
        2**63 - 1,
        1,
        2,
        True,
    )
    assert [row.tolist() for row in x] == x.tolist() == [[1, 2], [3, 2**63 - 1]]
    assert ("abc"[x[0, 0]], len(x), f"{x[0, 1] / 3:.2f}") == ("b", 2, "0.67")
    assert repr(x[0] > 1) == "Array([False  True], dtype=bool)"
    assert (x == "text") is False


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: x + xp.ones(5),
        lambda xp, x: xp.sum(x, axis=2),
        lambda xp, x: x[3],
        lambda xp, x: x[0.5],
        lambda xp, x: x[xp.asarray([7])].tolist(),
        lambda xp, x: bool(x),
        lambda xp, x: float(x),
        lambda xp, x: len(x[0, 0]),
        lambda xp, x: hash(x),
        lambda xp, x: x & x,
        lambda xp, x: x + None,
        lambda xp, x: xp.astype(x, xp.int8) + 300,
        lambda xp, x: xp.astype(x, xp.int64) + 2**70,
        lambda xp, x: xp.asarray([[1], [2, 3]]),
        lambda xp, x: xp.reshape(x, (5,)),
        lambda xp, x: xp.linalg.inv(xp.ones((2, 2))).tolist(),
        lambda xp, x: xp.load("/no/such/file.npy"),
        lambda xp, x: xp.ones(2**55).tolist(),
    ],
)
def test_mistakes_raise_what_numpy_raises(call):
    with pytest.raises(Exception) as theirs:
        call(np, X)
    kind = next(c for c in theirs.type.__mro__ if not c.__name__.startswith(("_", "UFunc")))
    with pytest.raises(MemoryError if issubclass(kind, MemoryError) else kind):
        call(ig, ig.asarray(X))


def test_types_and_devices_are_described():
    for name, dtype in ig.__array_namespace_info__().dtypes(kind="numeric").items():
        ours, theirs = (
            (ig.iinfo, np.iinfo) if ig.isdtype(dtype, "integral") else (ig.finfo, np.finfo)
        )
        for field, value in vars(ours(dtype)).items():
            assert (
                str(value) == theirs(name).dtype.name
                if field == "dtype"
                else value == getattr(theirs(name), field)
            )
    assert ig.result_type(ig.int8, ig.zeros(1, dtype=ig.uint8), 1) == ig.int16
    assert ig.result_type(ig.float32, 1j) == ig.complex64
    moved = ig.ones(2, device="reference")
    assert moved.device in ig.devices()
    assert moved.to_device("cpu").device == ig.default_device() != moved.device
    with pytest.raises(ig.DeviceError, match="reference and cpu"):
        moved + ig.ones(2)


def test_files_go_to_and_from_numpy(tmp_path):
    for save in (np.savez, np.savez_compressed):
        save(tmp_path / "a.npz", x=X, y=np.asfortranarray(X).astype(">f4"))
        same(ig.load(tmp_path / "a.npz")["y"], X.astype(np.float32))
    for compressed in (False, True):
        ig.save_npz(tmp_path / "b.npz", {"größe": ig.asarray(X).T}, compressed=compressed)
        assert np.array_equal(np.load(tmp_path / "b.npz")["größe"], X.T)
    np.save(tmp_path / "c.npy", X.T)
    same(ig.load_mapped(tmp_path / "c.npy") + 1, X.T + 1)


def test_an_archive_keeps_its_order_and_its_text(tmp_path):
    np.savez(tmp_path / "a.npz", w=[1.0], names=["left", "right"], things=[{}], b=[2.0])
    with pytest.warns(UserWarning, match="things"):
        loaded = ig.load(tmp_path / "a.npz")
    assert {name: x.tolist() for name, x in loaded.items()} == {
        "w": [1],
        "names": ["left", "right"],
        "b": [2],
    }
    assert list(loaded) == ["w", "names", "b"]
    ig.save_npz(tmp_path / "b.npz", {"w": loaded["w"], "b": loaded["b"]})
    assert np.load(tmp_path / "b.npz").files == ["w", "b"]


def test_every_name_is_documented_and_in_the_stub():
    stub = ast.parse(Path(ig.__file__).with_name("_core.pyi").read_text())
    declared = {node.name for node in stub.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    native = {name for name, value in vars(ig._core).items() if callable(value)} - {
        "Iterator",
        "Pullback",
    }
    assert declared == native
    for module in (ig, ig.linalg, ig.fft, ig.random):
        for name in getattr(module, "__all__", dir(module)):
            value = getattr(module, name)
            assert value.__doc__ or not inspect.isfunction(value), name


def test_membership_looks_at_every_element():
    assert 3 in ig.asarray([[1, 2], [3, 4]])
    assert 5 not in ig.asarray([[1, 2], [3, 4]])


def test_a_method_refuses_another_object():
    with pytest.raises(TypeError, match="expected an Ingot array"):
        ig.Array.item(3)


def test_a_string_is_taken_whole_or_refused():
    with pytest.raises(UnicodeEncodeError):
        ig.pad(ig.ones(2), 1, "\udc80")
    with pytest.raises(ValueError, match="the mode"):
        ig.pad(ig.ones(2), 1, "edge\0")


def test_a_name_serves_as_a_device():
    assert ig.ones(1).to_device("reference").device == "reference"
    for use in (ig.ones(1).to_device, ig.set_default_device, ig.synchronize):
        with pytest.raises(ig.DeviceError, match="abacus"):
            use("abacus")
