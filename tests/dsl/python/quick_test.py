"""The quick path as Python sees it: the modes, single elements, and the end of a process."""

import concurrent.futures
import copy
import os
import pathlib
import subprocess
import sys

import numpy as np
import pytest

import ingot as ig

TYPES = ["bool", "int8", "uint16", "int64", "float16", "float32", "float64", "complex64"]


@pytest.fixture(autouse=True)
def automatic():
    before = ig.compile_mode()
    ig.set_compile_mode("auto")
    ig.reset_stats()
    yield
    ig.set_compile_mode(before)


def run(program, **variables):
    return subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | variables,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def test_a_mode_that_does_not_exist_is_refused():
    with pytest.raises(ig.ArgumentError, match="'later', but must be 'auto', 'wait' or 'never'"):
        ig.set_compile_mode("later")
    done = run("import ingot; print(ingot.arange(3) * 2)", INGOT_COMPILE="yes")
    assert "INGOT_COMPILE is 'yes'" in done.stderr


@pytest.mark.parametrize("dtype", TYPES)
def test_elements_are_read_and_written_with_no_launch(dtype):
    want = np.arange(12).reshape(3, 4).astype(dtype)
    x = ig.asarray(want)
    for a in (want, x):
        a[0, 1] = a[2, -1] * a[1, 1]
        a[-1, 0] = True
        kept = a[0, 1]
        a[0, 1] = False
        a[1, 2] = kept
    if dtype != "complex64":
        assert ig.stats()["launches"] == 0
    assert np.array_equal(x, want)


def test_a_write_on_the_spot_shows_in_views_and_in_nothing_else():
    x = ig.asarray([1.0, 2.0, 3.0])
    copy, pending, element = ig.asarray(x, copy=True), x * 2, x[0]
    x[0] = 10
    view = x[:2]
    x[1] = 20
    view[0] = 30
    for k in range(3):
        copy[k] = copy[k] + 1
    assert x.tolist() == [30, 20, 3]
    assert view.tolist() == [30, 20]
    assert copy.tolist() == [2, 3, 4]
    assert pending.tolist() == [2, 4, 6]
    assert float(element) == 1


def test_bad_writes_change_nothing():
    x = ig.asarray([1, 2, 3], dtype=ig.int8)
    for key, value, error in [(3, 0, IndexError), (0, 300, OverflowError), (0, 0.5, TypeError)]:
        with pytest.raises(error):
            x[key] = value
    with pytest.raises(ig.ShapeError):
        x[:2] = ig.ones(3, dtype=ig.int8)
    with pytest.raises(IndexError):
        x[:2] = x[ig.asarray([0, 7])]
    assert x.tolist() == [1, 2, 3]


def test_derivatives_pass_through_single_elements():
    def f(x):
        x = ig.asarray(x, copy=True)
        x[1] = x[0] * x[2]
        return x[1] * x[1]

    assert ig.grad(f)(ig.asarray([2.0, 5.0, 3.0])).tolist() == [36, 0, 24]


@pytest.mark.parametrize("name", ["exp", "log", "sigmoid", "erf", "tanh", "sin", "atan", "expm1"])
def test_even_a_nan_has_the_same_bits_on_both_paths(name):
    x = ig.asarray([np.nan, -np.nan, np.inf, -np.inf, -1.0] * 20)
    quick = np.asarray(getattr(ig, name)(x)).tobytes()
    ig.set_compile_mode("wait")
    assert np.asarray(getattr(ig, name)(x)).tobytes() == quick


@pytest.mark.parametrize("ending", ["sys.exit(7)", "ctypes.CDLL(None).exit(7)", "from_thread()"])
@pytest.mark.parametrize("delay", [0, 0.005, 0.01, 0.02])
def test_a_process_may_end_while_a_kernel_is_compiled(ending, delay):
    program = f"""
import ctypes, pathlib, sys, threading, time
import ingot as ig

def is_compiling():
    tasks = pathlib.Path("/proc/self/task").iterdir()
    return len(list(tasks)) > threads

def from_thread():
    thread = threading.Thread(target=ctypes.CDLL(None).exit, args=[7])
    thread.start()
    thread.join()

ig.set_threads(2)
x = ig.eval(ig.ones(2000))
threads = len(list(pathlib.Path("/proc/self/task").iterdir()))
while not is_compiling():
    ig.eval(ig.erf(ig.sin(x)) * ig.log(ig.tanh(x)))
time.sleep({delay})
{ending}
"""
    done = run(program, INGOT_COMPILE="auto", INGOT_CACHE_DIR="off")
    assert (done.returncode, done.stderr) == (7, "")


def test_writes_through_views_and_with_numpys_integers_need_no_launch():
    want, x = np.zeros((4, 5)), ig.asarray(np.zeros((4, 5)))
    for a in (want, x):
        rows = list(a)
        for i in np.arange(4):
            a[i][i] = i + 1.0
            rows[i][4] = a[i, i] * 2
            a[i, :1] = rows[i][4]
    assert ig.stats()["launches"] == 0
    assert np.array_equal(x, want)


def test_a_scalar_that_is_kept_is_never_reused():
    x = ig.asarray(np.arange(500.0))
    kept = [x[k] * 2 + 1 for k in range(500)]
    assert [float(each) for each in kept] == list(np.arange(500.0) * 2 + 1)


def test_threads_write_their_own_rows():
    def work(k):
        for _ in range(30):
            if k % 2:
                a[k] += ig.cumulative_sum(ig.ones(1200))
            else:
                a[k] = a[k] + ig.cumulative_sum(ig.ones(1200))

    for _ in range(20):
        a = ig.asarray(np.zeros((4, 1200)))
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
        assert a[:, 0].tolist() == [30] * 4


def in_each_mode(program):
    """The bytes of its result on the quick path, and compiled."""
    results = []
    for mode in ("never", "wait"):
        ig.set_compile_mode(mode)
        results.append(np.asarray(program()))
    assert results[0].shape == results[1].shape
    assert results[0].tobytes() == results[1].tobytes()
    return results[0]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "sides", [(3, 3, 3), (2, 40, 2), (10, 10, 10), (16, 16, 16), (13, 50, 21), (32, 64, 32)]
)
def test_small_matrices_are_multiplied_on_the_spot_with_a_plan_s_bits(dtype, sides):
    rows, terms, columns = sides
    random = np.random.default_rng(1)
    a = random.normal(size=(rows, 2 * terms)).astype(dtype)
    b = random.normal(size=(terms, columns + 1)).astype(dtype)
    x, y = ig.array(a)[:, ::2], ig.array(b)[:, 1:]
    ig.reset_stats()
    assert np.allclose(np.asarray(x @ y), a[:, ::2] @ b[:, 1:], atol=1e-4)
    assert ig.stats()["launches"] == 0
    in_each_mode(lambda: x @ y)


@pytest.mark.parametrize("columns", [5, 21, 64, 65])
def test_short_rows_that_share_a_block_keep_their_own_elements(columns):
    a = np.random.default_rng(2).normal(size=(40, 300, columns + 2))
    x = ig.array(a)

    def program(xp, x):
        y = xp.copy(x)
        y[1:, 2:, 1:-1] += x[:-1, :-2, 2:] * x[1:, 2:, :1] + xp.arange(298)[:, None]
        return xp.where(y[..., 1:] > 0, xp.exp(y[..., :-1] / 99), xp.arange(columns + 1))

    assert np.allclose(in_each_mode(lambda: program(ig, x)), program(np, a))


@pytest.mark.parametrize("place", [0, 20_000, 98_310, 99_999])
@pytest.mark.parametrize("extreme", [-5.0, np.nan])
def test_a_long_search_finds_the_first_extreme(place, extreme):
    a = np.random.default_rng(3).random(100_000)
    a[[place, min(place + 17_000, 99_999)]] = extreme
    assert in_each_mode(lambda: ig.argmin(ig.array(a))) == place


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(700, 1), (500, 4), (37, 37), (9, 5, 31)])
def test_many_short_searches_find_their_first_extremes(dtype, shape):
    numbers = np.random.default_rng(5)
    a = numbers.integers(0, 3, shape).astype(dtype)
    if a.dtype.kind == "f":
        a[numbers.random(shape) < 0.1] = np.nan
        a[numbers.random(shape) < 0.1] = -0.0
    for axis in range(a.ndim):
        for name in ("argmin", "argmax"):
            found = in_each_mode(lambda name=name, axis=axis: getattr(ig, name)(ig.array(a), axis))
            assert np.array_equal(found, getattr(np, name)(a, axis))


def test_a_mask_that_chooses_one_element_writes_only_that():
    x = ig.eval(ig.arange(10_000.0))
    mask = ig.eval(x == 7)
    ig.reset_stats()
    x[mask] = x[mask] * 2
    assert x[7] == 14
    assert ig.stats()["bytes_written"] < 1000
    x[ig.eval(x < 3)] = ig.asarray([5.0])
    assert x[:4].tolist() == [5, 5, 5, 3]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(5,), (5, 3), (5, 2, 3)])
def test_rows_are_swapped_with_no_launch(dtype, shape):
    want = np.arange(np.prod(shape)).reshape(shape).astype(dtype)
    x = ig.asarray(want.copy())
    for a in (want, x):
        a[[0, 3]] = a[[3, 0]]
        kept = a[[-1, 1, 1]]
        a[[2, -5, 2]] = kept
        a[::-1][[0, 1]] = a[[2, 3]]
    assert ig.stats()["launches"] == 0
    for a in (want, x):
        a[[1, 0]] = a[:2]
        a[[3, 4]] = a[[0]]
    assert np.array_equal(x, want)
    with pytest.raises(IndexError):
        x[[0, 5]] = x[[1, 2]]
    assert np.array_equal(x, want)
    assert np.array_equal(
        x[[True, False, True, False, False]], want[[True, False, True, False, False]]
    )


def test_a_small_part_of_an_update_takes_one_launch():
    x = ig.asarray(np.ones((100, 100)))
    x[1:, 1:] = ig.asarray(np.arange(99.0)) * 2
    assert int(ig.argmax(abs(x[3]) + 1) + 1) == 100
    assert ig.stats()["launches"] == 1


@pytest.mark.parametrize(("mode", "maps_code"), [("auto", True), ("never", False)])
def test_a_first_run_is_stitched_unless_the_mode_forbids_code(mode, maps_code):
    if "avx2" not in pathlib.Path("/proc/cpuinfo").read_text():
        pytest.skip("stitching needs AVX2")
    program = """
import pathlib
import ingot as ig

def code():
    lines = pathlib.Path("/proc/self/maps").read_text().splitlines()
    return [line for line in lines if "x" in line.split()[1] and len(line.split()) == 5]

x = ig.eval(ig.ones((300, 200)))
before = code()
total = ig.sum(x.T * 2 + 1).item()
print(total, code() != before, ig.stats()["compiles"])
"""
    done = run(program, INGOT_COMPILE=mode, INGOT_CACHE_DIR="off")
    assert done.stdout == f"180000.0 {maps_code} 0\n"


def test_small_results_reuse_only_what_nothing_can_see():
    a = ig.asarray(np.arange(6.0))
    kept = []
    for k in range(20):
        x = a + k
        kept.append([x[1:], np.asarray(x), ig.concat([x, x]), x, copy.copy(x)][k % 5])
        del x
        assert (a * 0 - 1).tolist() == [-1] * 6
    assert [float(x[-1]) for x in kept] == [5 + k for k in range(20)]
    ig.reset_stats()
    for _ in range(100):
        assert ((a - 1) * 2)[0] == -2
    assert ig.stats()["allocations"] < 5


def test_a_view_of_a_running_sum_is_not_copied_from_it():
    x = ig.eval(ig.ones(3000))
    ig.reset_stats()
    y = ig.eval(ig.cumsum(x[::-1])[::-1])
    assert ig.stats()["bytes_written"] < 1.5 * x.nbytes
    assert y.tolist() == list(range(3000, 0, -1))


def test_the_registers_of_a_polynomial_go_in_step():
    text = ig.dump(ig.tanh, ig.array(np.zeros(1 << 20, np.float32)), stage="asm")
    lines = [k for k, line in enumerate(text.splitlines()) if "vdivps" in line]
    if not lines:
        pytest.skip("this processor leaves tanh to libm")
    assert len(lines) == 4
    assert lines[-1] - lines[0] < 12
