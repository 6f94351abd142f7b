"""Compiling, differentiating and dumping Python functions."""

import collections

import numpy as np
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


class Model:
    def __init__(self):
        self.layers = [{"w": ig.ones(2)}]
        self.rate = 1.0
        self.bias = np.zeros(2)
        self.memory = np.zeros(2)
        self.lent = None

    def __call__(self, x):
        x = x if self.lent is None else x + self.lent
        return sum(x * layer["w"] for layer in self.layers) * self.rate + self.bias


def update(model):
    model.layers[0]["w"] += 4


def update_through_view(model):
    model.layers[0]["w"][1:][0] = 7


def rebind_and_keep(model):
    model.old, model.layers[0]["w"] = model.layers[0]["w"], ig.full(2, 3.0)


def refill(model):
    if model.lent is None:
        model.lent = ig.asarray(model.memory, copy=False)
    model.memory += 1


@pytest.mark.parametrize(
    "change",
    [
        update,
        update_through_view,
        rebind_and_keep,
        refill,
        lambda model: model.layers.append({"w": ig.ones(2)}),
        lambda model: setattr(model, "rate", model.rate * 2),
        lambda model: model.bias.fill(model.bias[0] + 1),
    ],
)
def test_a_compiled_function_follows_what_it_captures(change):
    model, x = Model(), ig.asarray([1.0, 2.0])
    compiled = ig.compile(lambda v: model(v) + 0)
    for _ in range(3):
        assert compiled(x).tolist() == model(x).tolist()
        change(model)


def test_an_array_that_no_name_leads_to_is_followed_too():
    hidden = collections.deque([ig.ones(2)])
    compiled = ig.compile(lambda v: v * hidden[0])
    results = [float(compiled(ig.ones(2))[0])]
    hidden[0] += 1
    results.append(float(compiled(ig.ones(2))[0]))
    hidden[0] = ig.full(2, 5.0)
    assert [*results, float(compiled(ig.ones(2))[0])] == [1, 2, 5]


def test_a_compiled_function_updates_its_arguments_and_nothing_else():
    @ig.compile
    def step(w, count):
        w[1:][0] -= 1
        count += 1
        return w, count

    table, count = ig.ones((2, 2)), ig.sum(ig.ones(3))
    for _ in range(2):
        row = table[1]
        assert step(row, count)[0] is row
    assert (table.tolist(), float(count)) == ([[1, 1], [1, -1]], 3)

    def spill(a, b):
        a += 1
        return b

    with pytest.raises(ValueError, match="pass a copy"):
        ig.compile(spill)(table[0], table.T[0])
    with pytest.raises(ValueError, match="captures"):
        ig.compile(lambda v: spill(table, v))(row)
    assert table.tolist() == [[1, 1], [1, -1]]


@pytest.mark.parametrize(
    "arithmetic",
    [lambda n: n * n * n, lambda n: n**3, lambda n: 1 << n // 40_000, lambda n: -n * n * (n | 1)],
)
def test_integers_of_a_compiled_function_are_exact_or_refused(arithmetic):
    compiled = ig.compile(lambda x, n: x * arithmetic(n))
    assert float(compiled(ig.ones(()), 2_000_000)) == float(arithmetic(2_000_000))
    with pytest.raises(OverflowError, match="does not fit int64"):
        compiled(ig.ones(()), 3_000_000)


def test_gradients_pass_through_writes_to_views():
    def f(v):
        table = ig.zeros((2, 3))
        for row, element in zip(table.T, v, strict=True):
            row += element
        ig.reshape(table, -1)[1:5] *= 3
        return ig.sum(table)

    for gradient in (ig.grad(f), ig.compile(ig.grad(f))):
        assert gradient(ig.ones(3)).tolist() == [4, 6, 4]
