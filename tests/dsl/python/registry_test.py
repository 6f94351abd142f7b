"""The package has the registry's functions, with their parameters and their help."""

import inspect
import operator
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest

import ingot as ig

LISTING = subprocess.check_output([sys.executable, "-m", "ingot", "help"], text=True)
# These stand for Python's own functions, or take a lifted one.
ONLY_IN_TEXT = {"complex", "eval", "float", "int", "len", "range", "reduce", "scan"}
SIGNATURES = {
    name: signature
    for name, signature in re.findall(r"^([\w.]+)\((.*)\)$", LISTING, re.MULTILINE)
    if name not in ONLY_IN_TEXT
}
# These take more kinds of argument in Python.
WIDER = {"gradient", "random.seed", "result_type", "select"}


def test_every_function_has_the_registrys_parameters_and_help():
    assert len(SIGNATURES) > 200
    for name, signature in SIGNATURES.items():
        function = operator.attrgetter(name)(ig)
        assert function.__doc__.startswith(ig._registry.registered(name).__doc__), name
        assert "." in name or name in ig.__all__
        if name in WIDER:
            continue
        types = {"float64": None, "int64": None}
        wanted = inspect.signature(eval(f"lambda {signature}: 0", types)).parameters.values()
        found = list(inspect.signature(function).parameters.values())[: len(wanted)]
        assert [p.replace(annotation=p.empty) for p in found] == list(wanted), name


def test_functions_pickle_by_name():
    for function in (ig.sum, ig.absolute, ig.linalg.solve, ig.linalg.matmul, ig.reshape, ig.stats):
        assert pickle.loads(pickle.dumps(function)) is function


def test_reductions_take_their_axes_alike():
    a = np.arange(6.0).reshape(2, 3)
    for name in ("sum", "prod", "min", "max", "mean", "std", "median", "any", "flip"):
        for axis in (0, -1, (0, 1), None):
            ours = getattr(ig, name)(ig.asarray(a), axis)
            np.testing.assert_allclose(np.asarray(ours), getattr(np, name)(a, axis))


def test_a_view_is_one_however_its_array_is_passed():
    a = ig.zeros((2, 2))
    ig.flip(axis=0, x=a)[0, 0] = 1
    ig.ravel(a)[0] = 2
    ig.transpose(a)[1, 0] = 3
    ig.array(a)[1, 1] = 4
    ig.ravel(a[:, 0])[0] = 5
    ig.ravel(a[0, ::-1])[0] = 6
    assert a.tolist() == [[2, 3], [1, 0]]


def test_errors_have_the_names_that_they_have_in_cpp():
    x = ig.ones(2)
    with pytest.raises(ig.ShapeError, match="broadcast"):
        x + ig.ones(3)
    with pytest.raises(ig.ArgumentError, match="the mode"):
        ig.pad(x, 1, "mirror")
    with pytest.raises(ig.ShapeError) as caught:
        ig.sum(x, 1)
    assert isinstance(caught.value, ig.AxisError)
    with pytest.raises(TypeError, match="did you mean 'axis'"):
        ig.sum(x, axes=0)
