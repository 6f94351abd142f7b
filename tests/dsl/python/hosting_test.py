"""The checking mode, profiles, text programs and deadlines."""

import inspect
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import ingot as ig


def test_checking_names_the_line():
    x = ig.asarray([1.0, 0.0, -1.0])
    with ig.checking():
        assert np.allclose(ig.sinc(x), np.sinc([1, 0, -1]))
        with pytest.raises(ig.CheckError) as caught:
            ig.log(x + 1)
        line = inspect.currentframe().f_lineno - 1
        assert str(caught.value) == (
            f"{__file__}:{line}: log(0) gives -inf in float64, at element [2]"
        )
        for make in (
            lambda: 1 / x,
            lambda: x[0] / x[1],
            lambda: (x * 1e200).var(),
            lambda: ig.compile(lambda y: ig.sqrt(y))(x),
            lambda: ig.grad(lambda y: ig.sqrt(y + 1).sum())(x),
            lambda: ig.scan(lambda c, y: (c / y, c), x[0], x)[0].item(),
        ):
            with pytest.raises(FloatingPointError, match="hosting_test"):
                make()
    assert ig.isinf(1 / x).any()


def test_the_end_of_a_scope_reports_what_is_left():
    x, kept = ig.asarray([1.0, 0.0]), []
    with pytest.raises(ig.CheckError, match="divide"), ig.checking():
        kept += ig.scan(lambda c, y: (c, c / y), x[0], x)
        with ig.checking(False):
            assert ig.isinf(1 / x).any()


def test_checking_changes_no_answer():
    def program():
        x = ig.linspace(0.0, 1.0, 12).reshape(3, 4).copy()
        x[1] += x[0] * 2
        x[x > 1] = 0
        y = ig.vmap(lambda row: ig.while_loop(lambda v: v.sum() < 9, lambda v: v + 1, row))(x)
        z = ig.grad(lambda a: ig.linalg.norm(a @ a.T))(y)
        return ig.concat([ig.median(z, axis=0), abs(ig.fft.fft(z[0]) / 1j), ig.exp(x)[0]]).tolist()

    expected = program()
    with ig.checking():
        assert np.allclose(program(), expected)


def test_checking_catches_changed_memory():
    memory = np.ones(4)
    with ig.checking():
        pending = ig.borrow(memory) * 2
        memory[0] = 5
        with pytest.raises(ig.CheckError, match="borrowed memory"):
            pending.tolist()


@pytest.mark.parametrize(("value", "cause"), [("1", "<string>:1: log(0)"), ("on", "0 or 1")])
def test_the_variable_turns_checking_on(value, cause):
    command = [sys.executable, "-c", "import ingot as ig; ig.log(ig.zeros(3))"]
    environment = os.environ | {"INGOT_CHECK": value}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert cause in result.stderr


def test_a_profile_lists_launches():
    x = ig.eval(ig.ones(100_000))
    with ig.profile() as times:
        ig.eval(ig.tanh(x))
    (launch,) = times.launches
    assert ("tanh" in launch.expression, launch.bytes, launch.times) == (True, 1_600_000, 1)
    assert launch.name in str(times)


def test_programs_run_under_limits():
    program = ig.Program("sum(ones(n)) * x")
    assert program.inputs == ["n", "x"]
    assert program.run({"n": 3, "x": np.arange(2)})[0].tolist() == [0, 3]
    with pytest.raises(ig.WorkLimitError):
        program.run({"n": 10**9, "x": 1}, max_work=1e8)
    with pytest.raises(ig.MemoryLimitError):
        ig.Program("arange(10**6)").run(max_bytes=10**6)
    with pytest.raises(ig.StoppedError):
        ig.Program("while True:\n  k = 1\nk").run(max_seconds=0.05)
    with pytest.raises(ig.ArgumentError) as caught:
        program.run({"n": 3})
    assert (caught.value.line, caught.value.column, caught.value.length) == (1, 16, 1)


def test_another_thread_cancels_an_endless_loop():
    with ig.Deadline() as deadline, pytest.raises(ig.StoppedError, match="cancelled"):
        threading.Timer(0.1, deadline.cancel).start()
        ig.while_loop(lambda x: x > 0, lambda x: x + 1, ig.ones(())).item()
    assert (ig.ones(5000) + 1).sum() == 10_000
