"""Loops, branches and batches in Python, against the same written with Python's own loops."""

import dataclasses
import pickle

import numpy as np
import pytest

import ingot as ig

# A body of the first size runs inside a kernel, and one of the second in the plan.
sizes = pytest.mark.parametrize("n", [3, 100])


def sample(*shape):
    return ig.asarray(np.random.default_rng(sum(shape)).standard_normal(shape))


def check_same(got, wanted):
    for x, y in zip(ig.tree_leaves(got), ig.tree_leaves(wanted), strict=True):
        np.testing.assert_allclose(np.asarray(x), np.asarray(y), rtol=1e-9, atol=1e-11)


def scan_in_python(f, carry, xs, reverse):
    items = [None] * len(xs)
    for k in sorted(range(len(xs)), reverse=reverse):
        carry, items[k] = f(carry, xs[k])
    return carry, ig.stack(items)


def network(scan, reverse):
    def loss(w, h, xs):
        last, items = scan(lambda h, x: (ig.tanh(w @ h + x), (h * x).sum()), h, xs, reverse=reverse)
        return last.sum() + (items * items).sum()

    return loss


TRANSFORMS = {
    "plain": lambda f: f,
    "compile": ig.compile,
    "grad": lambda f: ig.grad(f, (0, 1, 2)),
    "compile of grad": lambda f: ig.compile(ig.grad(f)),
    "grad of compile": lambda f: ig.grad(ig.compile(f)),
    "grad of checkpoint": lambda f: ig.grad(ig.checkpoint(f)),
    "jvp": lambda f: lambda *args: ig.jvp(f, args, args),
    "hessian": lambda f: ig.hessian(f, 1),
    "grad of grad": lambda f: ig.grad(lambda *args: (ig.grad(f)(*args) ** 2).sum(), 1),
}


@sizes
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("name", TRANSFORMS)
def test_scan_composes(name, reverse, n):
    args = sample(n, n) / n**0.5, sample(n), sample(4, n)
    ours, theirs = (TRANSFORMS[name](network(scan, reverse)) for scan in (ig.scan, scan_in_python))
    check_same(ours(*args), theirs(*args))


@sizes
def test_batches_and_gradients_go_in_either_order(n):
    w, hs, xs = sample(n, n) / n**0.5, sample(5, n), sample(4, n)
    f = network(ig.scan, reverse=False)
    each = ig.stack([ig.grad(network(scan_in_python, reverse=False))(w, h, xs) for h in hs])
    check_same(ig.vmap(ig.grad(f), (None, 0, None))(w, hs, xs), each)
    check_same(ig.grad(lambda w: ig.vmap(f, (None, 0, None))(w, hs, xs).sum())(w), each.sum(0))


def test_a_carried_number_takes_the_type_of_its_steps():
    total, items = ig.scan(lambda c, x: (c + x, {"was": c}), 0, ig.ones(3, dtype=ig.float32))
    assert (total.dtype, items["was"].tolist()) == (ig.float32, [0, 1, 2])
    pair, nothing = ig.scan(lambda c, _: ((c[1], c[0] + c[1]), None), (0, 1), length=10)
    assert (int(pair[0]), nothing) == (55, None)


@sizes
def test_each_member_of_a_while_loop_has_its_own_end(n):
    def halvings(x):
        return ig.while_loop(lambda s: s[0].max() > 1, lambda s: (s[0] / 2, s[1] + 1), (x, 0))[1]

    xs = ig.ones(n) * ig.asarray([[8.0], [0.5], [100.0]])
    assert [int(ig.compile(halvings)(x)) for x in xs] == [3, 0, 7]
    assert ig.compile(ig.vmap(halvings))(xs).tolist() == [3, 0, 7]


@sizes
def test_a_body_may_update_what_it_carries(n):
    def add_up(i, x):
        x[i] += x[i - 1]
        return x

    x = sample(n)
    check_same(ig.fori_loop(1, n, add_up, x), ig.cumsum(sample(n)))
    check_same(x, sample(n))
    check_same(ig.grad(lambda x: ig.fori_loop(1, n, add_up, x).sum())(x), np.arange(n, 0, -1))


@sizes
def test_cond_differentiates_only_the_arm_that_it_takes(n):
    def f(x):
        return ig.cond(x[0] > 0, lambda v: ig.sqrt(v).sum(), lambda v: (v * v).sum(), x)

    xs = ig.stack([ig.full(n, 4.0), ig.full(n, -3.0)])
    check_same(ig.compile(ig.vmap(ig.grad(f)))(xs), [np.array([[0.25] * n, [-6] * n])])
    check_same(ig.grad(lambda xs: ig.vmap(f)(xs).sum())(xs), [np.array([[0.25] * n, [-6] * n])])


def test_axes_nest_as_arguments_and_results_do():
    a, b = sample(3, 4), sample(3)
    f = ig.vmap(lambda d: (d["a"] + d["b"], d["b"]), ({"a": 1, "b": None},), (1, None))
    check_same(f({"a": a, "b": b}), (a + b[:, None], b))
    check_same(pickle.loads(pickle.dumps(ig.vmap(ig.sum)))(a), a.sum(1))


def test_rules_of_ones_own():
    @ig.custom_vjp
    def clipped(x, scale):
        return x * scale

    clipped.defvjp(lambda x, k: (clipped(x, k), k), lambda k, g: (ig.clip(g, -0.1, 0.1) * k, None))

    @ig.custom_jvp
    def rounded(x):
        return ig.round(x)

    rounded.defjvp(lambda primals, tangents: (rounded(*primals), 3 * tangents[0]))
    twice = ig.vmap(lambda y: ig.fori_loop(0, 2, lambda _, y: clipped(y, 2.0), y))
    check_same(ig.grad(lambda x: twice(x).sum())(sample(4)), ig.full(4, 0.2))
    check_same([ig.jacrev(rounded)(sample(3)), ig.jacfwd(rounded)(sample(3))], [3 * ig.eye(3)] * 2)


def dropout(key, x, rate):
    return x * ig.random.bernoulli(1 - rate, x.shape, key=ig.random.split(key)[1]) if rate else x


def test_compile_takes_keys_and_static_arguments():
    x = sample(50)
    by_name = ig.compile(dropout, static_argnames="rate")
    by_number = ig.compile(dropout, static_argnums=2)
    for key, rate in [(7, 0.5), (8, 0.5), (7, 0)]:
        check_same(
            [by_name(key, x, rate), by_number(key, x, rate=rate)], [dropout(key, x, rate)] * 2
        )
    with pytest.raises(ig.ArgumentError, match="argument rate, so name that in static_argnames"):
        ig.compile(dropout)(7, x, 0.5)
    with pytest.raises(TypeError, match="rate is a list"):
        by_name(7, x, [0.5])


@dataclasses.dataclass(frozen=True)
class Layer:
    weights: object
    activation: object = ig.tanh
    name: str = "first"


def test_dataclasses_are_trees():
    x = sample(5)
    slope = ig.compile(ig.grad(lambda layer: layer.activation(layer.weights).sum()))
    check_same(slope(Layer(x)).weights, 1 - ig.tanh(x) ** 2)
    check_same(slope(Layer(x, ig.sin)).weights, ig.cos(x))
    assert ig.tree_map(max, [Layer(1), None], [Layer(2), None]) == [Layer(2), None]


def test_a_carry_that_the_loss_does_not_use_adds_no_nan():
    def f(xs):
        return ig.scan(lambda c, x: ((c[0] + x, c[1] + ig.sqrt(x)), None), (0.0, 0.0), xs)[0][0]

    assert ig.grad(f)(ig.asarray([0.0, 4])).tolist() == [1, 1]


def test_the_gradient_of_indexing_in_a_loop_writes_only_those_elements():
    x = sample(3000)
    ig.reset_stats()
    slope = ig.grad(lambda x: ig.fori_loop(1, 3000, lambda i, c: c + x[i] * x[i - 1], 0.0))(x)
    check_same(slope[1:-1], x[2:] + x[:-2])
    assert ig.stats()["bytes_written"] < 100 * x.nbytes


def test_a_loop_carries_any_seed():
    def draws(key):
        return ig.scan(lambda k, _: (ig.random.split(k)[0], ig.random.normal(key=k)), key, None, 3)

    for seed in (42, 2**64 - 5):
        check_same(ig.compile(draws)(seed)[1], draws(seed)[1])
    check_same(ig.vmap(draws)(ig.arange(3))[1][2], draws(2)[1])
    choose = ig.vmap(lambda p: ig.random.choice(2, p=p, key=1))
    assert choose(ig.eye(2)).tolist() == [0, 1]


def test_static_values_that_are_only_equal_do_not_share_a_trace():
    f = ig.compile(lambda x, n: x * n[0], static_argnames="n")
    assert [str(f(ig.asarray(1), (n,)).item()) for n in (0, 0.0, -0.0)] == ["0", "0.0", "-0.0"]


def test_numbers_do_not_wrap_in_a_loop():
    small = ig.asarray([5, 7], dtype=ig.uint8)
    with pytest.raises(OverflowError, match="300"):
        ig.fori_loop(0, 2, lambda i, c: 300, small[0])
    with pytest.raises((OverflowError, TypeError), match="fit uint8"):
        ig.scan(lambda c, x: (ig.maximum(c, x), None), -1, small)
    with pytest.raises(TypeError, match="may not fit uint8"):
        ig.fori_loop(0, 300, lambda i, c: c + i, small)


def test_a_jacobian_may_have_more_results():
    check_same(ig.hessian(lambda x: ((x**3).sum(), -x), has_aux=True)(ig.ones(1)), [6, -1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ig.cond(x[0] > 0, lambda: Layer(x), lambda: Layer(x, name="b")), "nest alike"),
        (lambda x: ig.compile(lambda y: y, static_argnums=4), "no parameter"),
        (lambda x: ig.scan(lambda c, _: c, x, x), "must give a pair"),
        (lambda x: ig.fori_loop(0, 2, lambda _, c: (c, c), x), "must keep its structure"),
        (lambda x: ig.fori_loop(0, 2, lambda i, c: c if i else -c, x), "fori_loop"),
        (lambda x: ig.cond(x[0] > 0, lambda: x, lambda: [x]), "must nest alike"),
        (lambda x: ig.vmap(ig.add, (0,))(x, x), "in_axes"),
        (lambda x: ig.vmap(ig.negative, 1)(x), "vmap"),
        (lambda x: ig.vmap(ig.negative, out_axes=None)(x), "vmap"),
        (lambda x: ig.custom_vjp(ig.sin)(x), "defvjp"),
    ],
)
def test_what_cannot_work_says_why(call, message):
    with pytest.raises((TypeError, ValueError, IndexError), match=message):
        call(sample(3))
