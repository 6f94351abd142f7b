"""Views and writes, against NumPy."""

import copy
import operator
import os
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ingot as ig

FIRST_SEED = int(os.getenv("INGOT_TEST_SEED", "0"))
PROGRAMS = int(os.getenv("INGOT_TEST_PROGRAMS", "150"))


def basic_key(draw, shape):
    def entry(extent):
        if extent > 0 and draw.random() < 0.3:
            return draw.randrange(-extent, extent)
        ends = [draw.choice([None, None, draw.randint(-extent, extent)]) for _ in range(2)]
        return slice(*ends, draw.choice([1, 1, 1, 2, -1, -2]))

    key = [entry(extent) for extent in shape[: draw.randint(0, len(shape))]]
    if draw.random() < 0.2:
        key.insert(draw.randint(0, len(key)), None)
    return (*key, ...) if draw.random() < 0.3 else tuple(key)


def any_key(draw, shape):
    if shape and shape[0] > 0 and draw.random() < 0.2:
        if draw.random() < 0.5:
            return draw.sample(range(shape[0]), min(2, shape[0]))
        return np.array([draw.random() < 0.5 for _ in range(shape[0])])
    return basic_key(draw, shape)


def other_shape(draw, size):
    shape = []
    while size > 1 and len(shape) < 2:
        shape.append(draw.choice([k for k in range(1, size + 1) if size % k == 0]))
        size //= shape[-1]
    return (*shape, size)


def windows(xp, x, length):
    return xp.lib.stride_tricks.sliding_window_view(x, length, axis=0)


def derive(draw, a):
    """A function of a namespace and an array like `a`, which gives a view or a copy."""
    key, shape = basic_key(draw, a.shape), other_shape(draw, a.size)
    axes = tuple(draw.sample(range(a.ndim), a.ndim))
    ways = [lambda _, x: x[key]] * 4 + [lambda xp, x: xp.reshape(x, shape)] * 3
    ways += [
        lambda _, x: x.T,
        lambda xp, x: xp.permute_dims(x, axes),
        lambda xp, x: xp.expand_dims(x, 0),
        lambda xp, x: xp.squeeze(x),
        lambda xp, x: xp.broadcast_to(x, (1 + (a.size < 50), *x.shape)),
        lambda _, x: x.real,
        lambda _, x: x.imag if a.dtype.kind == "c" else x.real,
        lambda _, x: x + 1,
        lambda _, x: copy.copy(x),
    ]
    if a.ndim > 0:
        ways.append(lambda xp, x: xp.flip(x, axis=axes[0]))
    if 0 < a.size < 50 and a.ndim > 0:
        ways.append(lambda xp, x: windows(xp, x, (a.shape[0] + 1) // 2))
    if a.ndim > 1 and a.size > 0:
        ways.append(lambda xp, x: xp.linalg.diagonal(x, offset=axes[0] - 1))
        ways.append(lambda xp, x: xp.unstack(x, axis=axes[0])[-1])
        ways.append(lambda _, x: list(x)[-1])
    return draw.choice(ways)


def write(draw, pairs, which):
    """A function of an array and the list of its kind, which writes to the array."""
    a = pairs[which][0]
    key, number = any_key(draw, a.shape), draw.randint(1, 9)
    fits = [
        k
        for k, (b, _) in enumerate(pairs)
        if b.shape == a[key].shape and b.dtype.kind in ("f", a.dtype.kind)
    ]
    source = draw.choice(fits) if fits and draw.random() < 0.6 else None

    def assign(x, others):
        # NumPy's own assignment goes wrong where one axis overlaps with another step.
        value = number if source is None else others[source]
        x[key] = value.copy() if isinstance(value, np.ndarray) else value

    def add(x, others):
        x[key] += number if source is None else others[source]

    return draw.choice([assign, add, lambda x, _: operator.isub(x, number)])


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + PROGRAMS))
def test_random_programs_of_views_and_writes(seed):
    draw = random.Random(seed)
    start = np.arange(24.0).reshape(draw.choice([(24,), (4, 6), (2, 3, 4)]))
    start = np.array(start * draw.choice([1, 1, 1 + 2j]), order=draw.choice("CCF"))
    memory = start.copy("K")
    make = draw.choice([ig.asarray] * 3 + [ig.borrow, lambda a: ig.asarray(a, copy=False)])
    ig.set_default_device("cpu" if seed % 2 == 0 else "reference")
    try:
        pairs, exported = [(start, make(memory))], []
        for _ in range(30):
            which, action = draw.randrange(len(pairs)), draw.random()
            a, x = pairs[which]
            if action < 0.45 and a.ndim < 5:
                way = derive(draw, a)
                want, got = way(np, a), way(ig, x)
                np.testing.assert_equal(got.shape, want.shape)
                if isinstance(want, np.ndarray):
                    pairs.append((want, got))
            elif action < 0.8 and a.flags.writeable:
                change = write(draw, pairs, which)
                change(a, [each for each, _ in pairs])
                change(x, [each for _, each in pairs])
            elif action < 0.8:
                with pytest.raises(ValueError, match="read-only"):
                    x[...] = 0
            elif action < 0.88:
                np.testing.assert_array_equal(np.array(x), a)
            elif action < 0.9 and start.dtype.kind == "f":
                exported = [(a, np.from_dlpack(x, copy=False))]
            elif len(pairs) > 1:
                del pairs[which], a, x
        for a, x in pairs + exported:
            np.testing.assert_array_equal(np.array(x), a, strict=True)
        if make is not ig.asarray:
            np.testing.assert_array_equal(memory, start)
    finally:
        ig.set_default_device("cpu")


@pytest.mark.parametrize("is_pending", [False, True])
@pytest.mark.parametrize("seed", range(40))
def test_views_of_repeating_elements_that_have_outlived_their_source(seed, is_pending):
    draw = random.Random(seed)
    repeat = draw.choice(
        [lambda xp, x: xp.broadcast_to(x, (3, 4, 5)), lambda xp, x: windows(xp, x, 3)]
    )
    start = np.arange(20.0).reshape(4, 5) * draw.choice([1, 1 + 2j])
    want = repeat(np, start)
    got = repeat(ig, ig.asarray(start) + 0 * ig.arange(5) if is_pending else ig.asarray(start))
    for _ in range(3):
        way = derive(draw, want)
        want, got = way(np, want), way(ig, got)
        np.testing.assert_array_equal(got + 0, want)
        assert want.ndim == 0 or got.flags.writeable == want.flags.writeable
        if want.ndim == 0:
            break


@pytest.mark.parametrize("make", [ig.asarray, ig.borrow, lambda a: ig.asarray(a, copy=False)])
def test_a_copy_of_repeating_elements_has_each_by_itself(make):
    start = np.arange(6.0)
    for repeat in [lambda xp, x: xp.broadcast_to(x, (2, 6)), lambda xp, x: windows(xp, x, 3)]:
        for source in [repeat(ig, make(start)), make(repeat(np, start))]:
            want, got = copy.copy(repeat(np, start)), copy.copy(source)
            want[1], got[1] = 9, 9
            np.testing.assert_array_equal(np.array(got), want)


@pytest.mark.parametrize("key", [np.s_[:, :3], np.s_[::-2, ::3], np.s_[:, 1]])
def test_lending_a_slice_of_a_temporary_does_not_make_its_copies_views(key):
    want = np.arange(48.0).reshape(6, 8)[key]
    got = ig.arange(48.0).reshape(6, 8)[key]
    lent = np.from_dlpack(got, copy=False)
    for x in want, got:
        x.ravel()[:] = -1
        x.reshape(-1)[0] = -2
    np.testing.assert_array_equal(lent, want)


ALIASING = """
x = np.arange(6.0); x.view('i8').view('u1')[:8] = 1
a = np.arange(6.0); v = a.view('i8'); b = v.view('u1'); a[0] = 5; x = v + b[6]
a = np.arange(6.0); v = a[::-2].view('u8').view('f8'); numpy.from_dlpack(v)[0] = 9; x = a
x = np.arange(6.0); x[::2].view('i8').ravel()[:] = 0
x = np.arange(6.0).reshape(2, 3).T.view('i8').ravel('K')
x = np.arange(4.0) * 2j; v = x.imag.view('i8'); numpy.from_dlpack(v)[1] = 0; v[2] = 0
z = np.arange(4.0) * (1 + 2j); x = as_strided(z.imag, (3, 2), z.imag.strides * 2)
x = np.arange(4.0) * (1 + 2j); as_strided(x.imag)[1:] = 9
a = np.arange(48.0).reshape(-1, 4); a = a[:, 0]; x = as_strided(a, (2, 2), (32, 32))
a = np.arange(8.0); x = as_strided(a[2:4], (3,), (16,))
a = np.arange(3.0); x = np.meshgrid(a, a[:2], copy=False)[1]; a[1] = 7
x = np.arange(3.0); x.conj()[0] = 5; x = x + (x * 1j).conjugate()
x = (np.arange(4.0) + 1j).real; x.ravel()[0] = 9
x = pickle.loads(pickle.dumps(np.arange(6).reshape(2, 3).T)).ravel('K')
x = np.lib.stride_tricks.sliding_window_view(np.arange(4), 2, writeable=True)
"""


@pytest.mark.parametrize("program", ALIASING.strip().splitlines())
def test_other_types_and_strides_share_memory_as_in_numpy(program):
    def run(xp):
        names = {"np": xp, "numpy": np, "pickle": pickle}
        names["as_strided"] = xp.lib.stride_tricks.as_strided
        exec(program, names)
        return np.array(names["x"])

    np.testing.assert_array_equal(run(ig), run(np), strict=True)


@pytest.mark.parametrize("key", [np.s_[:2], np.s_[::2]])
def test_strides_cannot_reach_the_elements_of_a_base_that_is_gone(key):
    part = ig.arange(8.0)[key]
    with pytest.raises(ValueError, match="beyond the array's elements"):
        ig.lib.stride_tricks.as_strided(part, (4,), (8,))


def test_results_lie_as_numpys_do_beside_broadcasts():
    def results(xp, x):
        spread = xp.broadcast_to(x.T, (2, 4, 3))
        return [spread + 1, copy.copy(spread), x.T * x[:, 0], x.T[:, None] - x.T, x.T + spread + 0]

    start = np.arange(12.0).reshape(3, 4)
    for want, got in zip(results(np, start), results(ig, ig.asarray(start)), strict=True):
        assert got.strides == want.strides


def chained_at_scalars(xp, a):
    for k in xp.arange(2):
        a[k][1 - k] += 5
    a[xp.argmax(a[:, 0])][0] = 9
    return a


def swapped_elements(_, a):
    a[0, 0], a[1, 1] = a[1, 1], a[0, 0]
    return a


def scalars_rebind(xp, a):
    total = old = xp.sum(a)
    element = a[0, 0]
    total += a
    element += 1
    return xp.stack([total, a, a + old, a + element])


def arrays_of_rank_0_do_not(xp, a):
    total = alias = xp.zeros(())
    element = a[1, 1, ...]
    total += 1
    element += alias
    return a


def parts(_, a):
    z = a * 1j
    z.real += 1
    z.T.imag = a
    return z


def einsums(xp, a):
    xp.einsum("ii->i", a)[:] = 7
    xp.einsum("...ji", a)[0] += 1
    return a


@pytest.mark.parametrize(
    "program",
    [chained_at_scalars, swapped_elements, scalars_rebind, arrays_of_rank_0_do_not, parts, einsums],
)
def test_programs_that_depend_on_what_is_a_view(program):
    start = [[1.0, 2.0], [3.0, 4.0]]
    assert program(ig, ig.asarray(start)).tolist() == program(np, np.array(start)).tolist()


def test_views_fuse_and_named_ones_do_not_keep_a_write_from_its_buffer():
    a = ig.eval(ig.zeros((1000, 100)) + 0)
    inner, flat = a[1:-1, 1:-1], ig.reshape(a, -1)
    ig.reset_stats()
    ig.eval(inner.T[::2] + ig.reshape(inner * 2, (98, -1))[::2])
    assert ig.stats()["launches"] == 1
    for target in (inner, flat):
        ig.reset_stats()
        for k in range(50):
            target[k] += float(a[k, 1]) + 1
        ig.eval(a)
        assert ig.stats()["bytes_written"] < a.nbytes / 10


def test_a_view_of_a_temporary_computes_and_keeps_only_itself():
    corner = (ig.ones((2**20, 2**20)) * 2)[:2, :2]
    corner[0] = 1
    assert corner.tolist() == [[1, 1], [2, 2]]


def bad_index(x):
    x[[0, 7]] = 9


def bad_value(x):
    x += ig.ones(2)[ig.asarray([0, 5])]


def singular(x):
    x[:] = ig.linalg.inv(ig.zeros((2, 2)))[0]


@pytest.mark.parametrize("update", [bad_index, bad_value, singular])
@pytest.mark.parametrize("make", [ig.asarray, ig.borrow, lambda a: ig.asarray(a).T])
def test_a_failed_update_raises_at_once_and_changes_nothing(update, make):
    x = make(np.arange(2.0))
    with pytest.raises((IndexError, np.linalg.LinAlgError)):
        update(x)
    assert x.tolist() == [0, 1]


def test_reshape_refuses_to_copy_if_told_to():
    with pytest.raises(ValueError, match="without a copy"):
        ig.reshape(ig.ones((2, 3)).T, -1, copy=False)


def test_threads_that_write_at_index_arrays_leave_the_rest_of_shared_memory_alone():
    plain = np.zeros((3, 2000), complex)
    shared = ig.asarray(plain, copy=False)[:, ::-1]

    def count(k):
        for _ in range(100):
            (plain[:, ::-1], shared, shared)[k].imag[k, [0, -2]] += 1

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(count, range(3)))
    assert plain[:, [-1, 1]].tolist() == [[100j, 100j]] * 3
    assert plain.sum() == 600j


@pytest.mark.parametrize("key", [np.s_[:, :3], np.s_[::-1], np.s_[1:, 1:]])
def test_a_copy_of_a_slice_has_no_gaps(key):
    a = ig.asarray(np.zeros((3, 4))[key])
    ig.reshape(a, -1, copy=False)[0] = 9
    assert float(a[0, 0]) == 9


def test_an_element_holds_neither_its_array_nor_later_values():
    plain = np.zeros(2, complex)
    element = ig.asarray(plain, copy=False).real[0]
    plain += 1
    assert float(element) == 0
    a, kept = ig.zeros(100_000), []
    ig.reset_stats()
    before = ig.stats()["peak_bytes"]
    for _ in range(10):
        a += 1
        kept.append(ig.eval(a)[0])
    assert ig.stats()["peak_bytes"] - before < 3 * a.nbytes
    assert [float(x) for x in reversed(ig.stack(kept))] == list(range(10, 0, -1))


@pytest.mark.filterwarnings("ignore")
def test_numpys_shuffle_loses_no_element():
    a = ig.reshape(ig.arange(10), (5, 2))
    for shuffle in (np.random.default_rng(1).shuffle, np.random.RandomState(1).shuffle):
        with pytest.raises(TypeError, match=r"random\.shuffle"):
            shuffle(a)
        shuffle(a[:, 0])
        a[1] = a[1]
    assert sorted(a[:, 0].tolist()) == [0, 2, 4, 6, 8] != a[:, 0].tolist()


def test_select_takes_numpys_forms():
    for xp in (np, ig):
        x = xp.arange(3, dtype=xp.float32)
        assert xp.select([x < 1, x < 2], xp.stack([x + 5, x * 10])).tolist() == [5, 10, 0]
        mixed = xp.select([x < 1, x < 2], [x, 2], default=7)
        assert (mixed.tolist(), mixed.dtype) == ([0, 2, 7], np.float32)


@pytest.mark.parametrize("xp", [np, ig])
def test_flat_and_a_first_power_show_the_array_itself(xp):
    a = xp.zeros((2, 2))
    xp.asarray(a.flat)[1] = 5
    xp.linalg.matrix_power(a, 1)[1, 1] = 7
    xp.linalg.matrix_power(a, 2)[0, 0] = 8
    assert a.tolist() == [[0, 5], [0, 7]]
    with pytest.raises(ValueError, match="read-only"):
        xp.asarray(a.T.flat)[0] = 1


@pytest.mark.parametrize("xp", [np, ig])
def test_bytes_are_swapped_in_a_copy_or_in_place(xp):
    a = xp.asarray([1, 2, 3], xp.int16)
    assert (a.byteswap().tolist(), a.tolist()) == ([256, 512, 768], [1, 2, 3])
    a[1:].byteswap(inplace=True)
    assert a.tolist() == [1, 512, 768]
