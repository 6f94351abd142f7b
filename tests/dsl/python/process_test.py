"""Threads, signals and other processes."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ingot as ig


def long_plan(steps):
    """Pending, and of that many launches."""
    x = ig.random.uniform(size=(4, 100_000), key=1)
    for _ in range(steps):
        x = ig.sort(-x)
    return x


def test_other_threads_run_during_an_evaluation():
    x = long_plan(60)
    counts = set()
    done = threading.Event()

    def watch():
        while not done.wait(0.001):
            counts.add(ig.stats()["launches"])

    # With this, the watcher runs only when the GIL is released.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    watcher = threading.Thread(target=watch)
    watcher.start()
    ig.eval(x)
    done.set()
    watcher.join()
    sys.setswitchinterval(interval)
    assert len(counts) > 3


def test_ctrl_c_stops_a_plan_between_launches_and_loses_nothing(tmp_path):
    x = long_plan(90)
    ig.reset_stats()

    def interrupt():
        while ig.stats()["launches"] == 0:
            os.sched_yield()
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=interrupt).start()
        ig.eval(x)
    signal.signal(signal.SIGINT, previous)
    assert 0 < ig.stats()["launches"] < 180
    ig.set_trace_file(str(tmp_path / "trace"))
    assert ig.all(x == long_plan(2))
    ig.set_trace_file(None)
    assert any(event["name"] == "sort" for event in json.loads((tmp_path / "trace").read_text()))


def test_threads_share_arrays_and_compiled_functions():
    shared = ig.arange(100_000) * 2
    f = ig.compile(lambda x, k: ig.sum(x + k))
    with ThreadPoolExecutor(8) as pool:
        totals = list(pool.map(lambda k: int(f(shared, k)), range(64)))
    assert totals == [100_000 * (99_999 + k) for k in range(64)]


def work(x):
    return x @ x + ig.sum(ig.ones(1_000_000) * 2)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_arrays_go_to_other_processes_while_a_thread_is_at_work(method):
    x = ig.ones((200, 200)) * 2
    want = work(x)
    busy = threading.Thread(target=ig.eval, args=[long_plan(60)])
    busy.start()
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert all(ig.all(result == want) for result in pool.map(work, [x, x]))
        with pytest.raises(ig.linalg.LinAlgError):
            pool.apply(invert, [x])
    busy.join()


def invert(x):
    return ig.eval(ig.linalg.inv(x))


def test_threads_that_update_one_array_lose_nothing():
    x = ig.zeros(4)

    def count(k):
        for _ in range(100):
            x[k] += np.float64(1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(4)))
    assert x.tolist() == [100] * 4


def test_rows_that_threads_write_survive_a_loan_of_the_array():
    def count(x, k):
        for step in range(40):
            x[k] = x[k] + ig.cumulative_sum(ig.ones(1200))
            if k == 3 and step % 5 == 0:
                lent = np.from_dlpack(x)
                time.sleep(0)
                del lent

    with ThreadPoolExecutor(4) as pool:
        for _ in range(40):
            x = ig.zeros((4, 1200))
            list(pool.map(count, [x] * 4, range(4)))
            assert x[:, 0].tolist() == [40] * 4


@pytest.fixture
def alarm():
    """Sets a handler, to run in 20 ms unless it is told otherwise."""

    def start(handler, seconds=0.02):
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, seconds)

    yield start
    signal.signal(signal.SIGALRM, signal.SIG_IGN)


def test_numpy_does_not_swallow_an_interrupt(alarm):
    x = long_plan(80)
    alarm(signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        np.asarray(x)


def test_a_handler_may_read_the_array_that_is_being_computed(alarm):
    x = ig.sum(long_plan(70))
    seen = []
    alarm(lambda *_: seen.append(float(x)))
    assert [float(x)] == seen


def test_python_ends_quietly_while_a_daemon_thread_computes():
    program = """
import threading, time, ingot as ig
def spin(x=ig.ones(10000)):
    while True:
        x = ig.eval(x * 1.0001)
threading.Thread(target=spin, daemon=True).start()
time.sleep(0.2)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (ended.returncode, ended.stderr) == (0, b"")


def run(program, **variables):
    ended = subprocess.run(
        [sys.executable, "-c", f"import ingot as ig\n{program}"],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout


@pytest.mark.parametrize("shape", [(2**38,), (64, 2**32)])
def test_ctrl_c_stops_one_kernel_that_would_run_for_minutes(alarm, shape):
    angles = ig.reshape(ig.arange(2**38), shape) * 1.0
    alarm(signal.default_int_handler, 1)
    with pytest.raises(KeyboardInterrupt):
        ig.eval(ig.sum(ig.sin(angles), axis=-1))


def test_unseeded_draws_differ_between_processes_and_seeded_ones_do_not():
    program = """
import os
def draw(): print(int(ig.random.integers(2**62)), flush=True)
def in_child():
    if os.fork() == 0:
        draw()
        os._exit(0)
    os.wait()
draw(), in_child(), in_child(), draw()
ig.random.seed(1), in_child(), draw()
"""
    first, second = (run(program, INGOT_DEVICE="reference").split() for _ in range(2))
    assert len({*first[:4], *second[:4]}) == 8
    assert len({*first[4:], *second[4:]}) == 1


def test_a_call_that_names_the_cpu_does_not_open_the_default_device(tmp_path):
    program = f"""
import numpy as np
a = np.ones(2)
x = ig.asarray(a, device="cpu")
ig.save({str(tmp_path / "a.npy")!r}, a)
parts = [ig.from_dlpack(a, device="cpu"), ig.asarray(a, copy=False), ig.add(a, x), a + x, x[a > 0]]
parts += [ig.zeros_like(a, device="cpu"), ig.load_mapped({str(tmp_path / "a.npy")!r})]
parts += [ig.compile(lambda u, v: u + v)(x, a), ig.astype(x, ig.result_type(x, 1.0))]
parts += [ig.astype(a, ig.float32, device="cpu"), ig.concat([a, x]), ig.select([a > 0], [x])]
parts += [*ig.broadcast_arrays(x, 1.0), ig.grad(lambda u, k: ig.sum(u * k), (0, 1))(x, 1.0)[0]]
ig.random.seed(np.int64(1))
print(ig.sum(ig.concat(parts)))
"""
    assert run(program, INGOT_DEVICE="cuda:99") == "36.0\n"


def test_opencl_ignores_the_locale_and_lets_a_busy_process_end(tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE"], check=True)
    program = """
import locale
locale.setlocale(locale.LC_ALL, "de_DE")
x = ig.asarray(2.0, dtype=ig.float32)
print(round(float(ig.log(x)), 4))
ig.eval(ig.exp(ig.arange(8.0)))
"""
    cold = {"INGOT_DEVICE": "opencl", "POCL_KERNEL_CACHE": "0", "OCL_ICD_VENDORS": "pocl.icd"}
    assert run(program, LOCPATH=str(tmp_path), HOME=str(tmp_path), **cold) == "0.6931\n"


def test_dumps_hold_no_memory():
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    sizes = []
    for _ in range(2):
        for _ in range(1500):
            ig.dump(lambda v: ig.sum(ig.tanh(v)), ig.ones(100), stage="plan")
        sizes.append(resident())
    assert sizes[1] - sizes[0] < 4 << 20
