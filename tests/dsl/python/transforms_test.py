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


class Settings:
    rate = 1.0

    def __init__(self):
        self.scale, self.extra, self.table, self.act = None, [], {}, ig.sin
        self.recent, self.named = collections.deque(), collections.UserDict(w=ig.ones(2))
        self.hidden, self.numbers = {"w": 1.0}, [1.0]
        self.base = np.ones(2)
        self.fixed = ig.borrow(np.broadcast_to(self.base, 2))

    def __getitem__(self, key):
        return self.hidden[key]

    @staticmethod
    def shift():
        return Settings.rate

    def apply(self, x):
        x = self.act(x if self.scale is None else x * self.scale) * self.rate + self.shift()
        x = x + sum(self.extra) + sum(self.recent) + self.table.get("s", 0) + sum(self.numbers)
        return x + self["w"] + self.named["w"] + self.fixed


@pytest.mark.parametrize(
    "change",
    [
        lambda s: setattr(s, "scale", ig.full(2, 3.0)),
        lambda s: setattr(s, "rate", 0.5),
        lambda s: setattr(s, "act", ig.cos),
        lambda s: s.extra.append(ig.ones(2)),
        lambda s: s.numbers.append(2.0),
        lambda s: s.recent.append(2.0),
        lambda s: s.table.update(s=2),
        lambda s: s.hidden.update(w=2.0),
        lambda s: s.named.update(w=ig.zeros(2), old=s.named["w"]),
        lambda s: s.base.fill(3),
    ],
)
def test_a_compiled_function_notices_what_was_absent_or_is_reached_indirectly(change):
    settings, x = Settings(), ig.asarray([1.0, 2.0])
    compiled = ig.compile(settings.apply)
    before = compiled(x).tolist()
    change(settings)
    assert compiled(x).tolist() == pytest.approx(settings.apply(x).tolist())
    assert compiled(x).tolist() != before


def test_a_compiled_function_with_state_moves_on_but_a_count_of_traces_is_no_state():
    def make():
        state, generator = {"step": 0}, np.random.default_rng(1)

        def stepping(x):
            state["step"] += 1
            return x * state["step"]

        return stepping, lambda x: x + generator.normal(size=2)

    for plain, compiled in zip(make(), map(ig.compile, make()), strict=True):
        for _ in range(3):
            assert compiled(ig.ones(2)).tolist() == plain(ig.ones(2)).tolist()
    traces = 0

    @ig.compile
    def counted(x):
        nonlocal traces
        traces += 1
        return x + 1

    for _ in range(3):
        counted(ig.ones(2))
        counted(ig.sum(ig.ones(2)))
        counted(ig.eval(ig.ones((2, 3))).T)
    assert traces == 3


def test_a_compiled_function_may_not_replace_what_it_captures_or_is_given():
    held = {"total": ig.ones(2)}

    def accumulate(x, table=held):
        table["total"] = table["total"] + x
        return x

    with pytest.raises(ValueError, match="replaces an array"):
        ig.compile(accumulate)(ig.ones(2))
    with pytest.raises(ValueError, match="changes a list or a dict"):
        ig.compile(accumulate)(ig.ones(2), {"total": ig.ones(2)})
    assert held["total"].tolist() == [1, 1]


def at_a_traced_row(a, i):
    row = a[i]
    a[i] += 1
    row[::-1][0] = 9
    a *= 2
    return row * 1


def through_a_reshape(a, _):
    a.__array_namespace__().reshape(a, -1)[0] = 7
    return a * 1


@pytest.mark.parametrize("f", [at_a_traced_row, through_a_reshape])
@pytest.mark.parametrize("view", [lambda a: a, lambda a: a.T, lambda a: a[:, :2]])
def test_views_in_a_compiled_function_are_what_they_are_outside(f, view):
    a, b = np.arange(9.0).reshape(3, 3), ig.reshape(ig.arange(9.0), (3, 3))
    assert ig.compile(f)(view(b), 1).tolist() == f(view(a), 1).tolist()
    assert b.tolist() == a.tolist()


def test_a_write_to_a_compiled_result_reaches_its_base_or_raises():
    def f(a):
        doubled = a * 2
        return a[0], doubled, doubled, *(a + 1)

    row, first, second, *parts = ig.compile(f)(ig.ones((2, 2)))
    with pytest.raises(ValueError, match="read-only"):
        row += 1
    parts[0] += 1
    assert first is second


def test_compiled_updates_of_disjoint_memory_work_and_others_change_nothing():
    @ig.compile
    def both(a, b):
        a += 1
        b += 2
        return a + b

    table, plain = ig.zeros((2, 2)), np.zeros((2, 2))
    both(table[:, 0], table[:, 1])
    both(*(ig.asarray(row, copy=False) for row in plain))
    with pytest.raises(ValueError, match="pass a copy"):
        both(plain, plain)
    with pytest.raises(ValueError, match="read-only"):
        both(table, ig.broadcast_to(ig.ones(()), (2, 2)))
    assert table.tolist() == plain.T.tolist() == [[1, 2], [1, 2]]


@pytest.mark.parametrize("export", [np.asarray, np.from_dlpack])
def test_a_traced_array_cannot_go_to_another_library(export):
    with pytest.raises(ValueError, match="cannot read"):
        ig.compile(lambda x: export(x * 2))(ig.ones(2))


def test_a_compiled_function_is_differentiated():
    assert ig.grad(ig.compile(lambda v: ig.sum(v * v)))(ig.ones(2)).tolist() == [2, 2]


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
    [
        lambda n: abs(n) * n * n,
        lambda n: n**3,
        lambda n: 1 << n // 40_000,
        lambda n: -n * n * (n | 1),
    ],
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
