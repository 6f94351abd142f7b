"""A mask's choice, which is put off in case it only goes back where it came from."""

import copy
import pickle
import weakref

import numpy as np
import pytest

import ingot as ig


@pytest.fixture(autouse=True)
def automatic():
    before = ig.compile_mode()
    ig.set_compile_mode("auto")
    yield
    ig.set_compile_mode(before)


def names_for(module):
    random = np.random.default_rng(1)
    x, y = random.normal(size=(2, 40, 60))
    arrays = {"x": x, "y": y, "n": (x * 9).astype(np.int32), "z": x + 1j * y, "b": y > 0}
    return {"np": module, "copy": copy, "pickle": pickle} | {
        name: module.array(value) for name, value in arrays.items()
    }


def check(program):
    """Runs it on both libraries, and returns how many launches it took before anything was read."""
    want, got = names_for(np), names_for(ig)
    exec(program, want)
    ig.reset_stats()
    exec(program, got)
    launches = ig.stats()["launches"]
    for name, value in want.items():
        if isinstance(value, np.ndarray | np.generic | tuple | int):
            np.testing.assert_allclose(np.asarray(got[name]), value, 1e-13, strict=True)
    return launches


@pytest.mark.parametrize(
    "program",
    [
        "x[x > 0] = x[x > 0] - 4",
        "x[b] += 1",
        "x[b] *= y[b]",
        "m = x < y; x[m] = np.maximum(-x[m], abs(y[m]) ** 0.5) / 2",
        "m = abs(z) < 1; z[m] = z[m] ** 2 + x[m]",
        "x[x > 0] = n[x > 0] * np.sum(y > 0)",
        "n[n % 2 == 0] = n[n % 2 == 0] >> 1",
        "v = x[1:, ::2]; v[v > 0] = v[v > 0] * 3",
        "x.T[b.T] = y.T[b.T] + 1",
        "b[x > 0] = y[x > 0] < 1",
        "c = x[b]; r = (c.ndim, c.dtype.itemsize); y[b] = c",
    ],
)
def test_elements_that_go_back_need_no_positions(program):
    assert check(program) == 0


@pytest.mark.parametrize(
    "program",
    [
        "c = x[b]; r = (len(c), c.size, c.ndim, *c.shape, *c.strides)",
        "c = x[b]; d = c + 1; c[0] = 7; c += 2; e = d[::2]; e[:] = 0",
        "c = x[b]; d = c; c *= 2; x[b] = d",
        "c = x[b] + 1; b[0] = True; x[0] = 5",
        "c = x[b]; b[:] = b[::-1].copy(); x[b] = c",
        "c = x[b]; x[:] = 0; y[b] = c",
        "c = np.stack([x[b] + k for k in range(9)])",
        "y[b[::-1]] = x[b] * 2",
        "y.T[b.T] = x[b]",
        "c = x[b] + y[b[::-1]]",
        "x[b] = np.log(x[b] ** 2) + x[b].mean()",
        "x[b] = x[b][::-1]",
        "x[b] = x[b] + np.arange(np.sum(b))",
        "c = x[x > 99] * 2; x[x > 99] = c",
        "c = x[x > 3] + 1",
        "c = np.concatenate([x[x > k / 9] for k in range(30)])",
        "c = copy.copy(x[b]); d = pickle.loads(pickle.dumps(x[b])); e = np.array(list(x[b]))",
        "c = x[b]; c.shape = (1, -1); d = x[b].T; e = x[b] @ y[b]; f = np.linalg.norm(x[b])",
        "c = np.zeros(int(b.sum())); c[:] = x[b]; c += y[b]; d = x.ravel()[abs(n[b])]",
        "c = x[b]; d = c[c > 0]; c[c > 0] = d + 1",
    ],
)
def test_any_other_use_sees_the_chosen_elements(program):
    check(program)


def test_a_mask_that_only_looks_alike_is_refused():
    x = names_for(ig)["x"]
    before = x.tolist()
    with pytest.raises(ig.ShapeError, match="the mask chooses"):
        x[x > 0] = x[x > 1] + 1
    assert x.tolist() == before


def test_a_sparse_mask_writes_only_its_elements():
    x = ig.array(np.ones(100_000))
    mask = ig.array(np.arange(100_000) % 1000 == 1)
    ig.reset_stats()
    x[mask] += 1
    assert float(x.sum()) == 100_100
    assert ig.stats()["bytes_written"] < 10_000


def test_transforms_can_capture_a_choice_and_pass_through_one():
    names = names_for(ig)
    x, b = names["x"], names["b"]
    want = np.asarray(x)[np.asarray(b)]
    chosen = x[b] * 2
    assert ig.compile(lambda k: chosen + k)(ig.asarray(1.0)).tolist() == (want * 2 + 1).tolist()

    def total(v):
        v = ig.copy(v)
        v[v > 0] = ig.sqrt(v[v > 0])
        return v.sum()

    slope = np.where(np.asarray(x) > 0, 0.5 / np.sqrt(np.abs(np.asarray(x))), 1)
    np.testing.assert_allclose(np.asarray(ig.grad(total)(x)), slope)


def test_an_error_has_the_shape_of_the_choice():
    names = names_for(ig)
    with pytest.raises(TypeError, match=f"{int(names['b'].sum())},"):
        names["x"][names["b"]] & 2.0


def test_borrowed_memory_may_change_once_a_mask_has_read_it():
    memory, chosen = np.empty(2000), []
    borrowed = ig.borrow(memory)
    for count in (1, 2, 3):
        memory[:] = np.arange(2000) < count
        chosen.append(ig.arange(2000)[borrowed > 0])
    assert [x.tolist() for x in chosen] == [[0], [0, 1], [0, 1, 2]]


def test_a_choice_may_be_made_while_another_is_destroyed():
    x, made = ig.arange(2000.0), []
    first = x[x > 5]
    weakref.finalize(first, lambda: made.append(x[x > 7]))
    del first
    assert len(made[0]) == 1992


def test_filtering_many_arrays_does_not_keep_them():
    values = np.arange(200_000.0)
    ig.reset_stats()
    before, kept = ig.stats()["peak_bytes"], []
    for _ in range(10):
        x = ig.array(values)
        kept.append(x[x < 5])
    assert ig.stats()["peak_bytes"] - before < 3 * values.nbytes
    ig.reset_stats()
    for k in range(10):
        kept.append(x[x < 5])
        x[100 + k] = 9
    assert ig.stats()["bytes_written"] < 3 * values.nbytes
    assert all(each.tolist() == [0, 1, 2, 3, 4] for each in kept)
