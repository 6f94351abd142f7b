"""Compiling, differentiating and dumping Python functions."""

import pytest

import ingot as ig


def test_a_compiled_function_is_traced_once_for_each_signature():
    traces = []

    @ig.compile
    def f(x, scale, *, more):
        traces.append(x.shape)
        return {"sum": x * scale + more[0], "both": (x, -x)}

    x = ig.asarray([1, 2], dtype=ig.float32)
    for scale in (2.0, 3.0):
        result = f(x, scale, more=[x])
        assert result["sum"].tolist() == [scale + 1, 2 * scale + 2]
        assert result["sum"].dtype == ig.float32
    assert f(x[:1], 1.0, more=[x])["both"][1].tolist() == [-1]
    assert traces == [(2,), (1,)]
    with pytest.raises(ValueError, match="cannot read"):
        ig.compile(lambda v: v if v[0] > 0 else -v)(x)
    with pytest.raises(ZeroDivisionError):
        ig.compile(lambda v: v + 1 / 0)(x)


def test_gradients_have_the_structure_of_their_arguments():
    def loss(parameters, x, power=2):
        return ig.sum((parameters["w"] * x + parameters["b"][0]) ** power), "note"

    parameters = {"w": ig.asarray([1.0, 2.0]), "b": [1.0]}
    x = ig.asarray([3.0, 4.0])
    (value, note), (by_parameters, by_x) = ig.value_and_grad(loss, (0, 1), has_aux=True)(
        parameters, x
    )
    assert (float(value), note, by_x.tolist()) == (97, "note", [8, 36])
    assert (by_parameters["w"].tolist(), float(by_parameters["b"][0])) == ([24, 72], 26)
    assert float(ig.grad(ig.grad(lambda t: t**3))(2.0)) == 12
    assert ig.compile(ig.grad(lambda v: ig.sum(v * v)))(x).tolist() == [6, 8]
    _, tangent = ig.jvp(lambda p: p["w"] * p["b"][0], [parameters], [{"b": [1], "w": ig.zeros(2)}])
    assert tangent.tolist() == [1, 2]
    assert ig.vjp(lambda v: (v, v * v), x)[1]((x, x))[0].tolist() == [21, 36]
    with pytest.raises(TypeError, match="not one real number"):
        ig.grad(lambda v: v)(x)


def test_an_update_inside_a_differentiated_function_leaves_the_argument_alone():
    def f(v):
        v[0] = 0
        return ig.sum(v * v)

    x = ig.asarray([3.0, 4.0])
    assert (ig.grad(f)(x).tolist(), x.tolist()) == ([0, 8], [3, 4])


def test_kernels_can_be_read_and_counted():
    def f(x):
        return ig.select(x > 0, x, 0.01 * x)

    x = ig.eval(ig.random.normal(size=100, key=1))
    assert "__global__" in ig.dump(f, x, target="cuda")
    assert ig.dump(f, x, stage="plan").count("launch") == 1
    ig.reset_stats()
    ig.eval([f(x), {"other": x + 1}])
    assert ig.stats()["launches"] == 1


def test_mistaken_options_of_grad_are_refused():
    with pytest.raises(TypeError, match="pair"):
        ig.grad(lambda v: v * v, has_aux=True)(ig.ones(2))
    with pytest.raises(ValueError, match="twice"):
        ig.grad(lambda t: t, (0, -1))(1.0)


def test_a_compiled_function_of_a_tree_is_dumped():
    f = ig.compile(lambda tree: ig.tanh(tree["x"]))
    assert "tanh" in ig.dump(f, {"x": ig.ones(3)}, stage="plan")
