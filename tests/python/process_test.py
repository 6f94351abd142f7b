"""Threads, signals and other processes."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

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


@pytest.fixture
def alarm():
    """Sets a handler, to run in 20 ms."""

    def start(handler):
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.02)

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
