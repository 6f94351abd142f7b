"""Work on the spot, on scalars and small arrays, has the bits that a compiled kernel gives."""

import ctypes
import operator
import random
import sys
from pathlib import Path

import numpy as np
import pytest

import ingot as ig

sys.path.append(str(Path(__file__).absolute().parents[3] / "tools/bench/python"))
import textbook

TYPES = ["bool", "uint8", "int32", "int64", "uint64", "float16", "float32", "float64", "complex128"]
OPERATORS = "add sub mul truediv floordiv mod pow and_ xor lshift rshift lt eq iadd imul"
BINARY = [*operator.attrgetter(*OPERATORS.split())(operator), ig.maximum, ig.logical_and, ig.hypot]
UNARY = [abs, operator.neg, operator.invert, ig.sqrt, ig.exp, ig.conj, ig.sign, ig.isnan]
NUMBERS = [
    0,
    1,
    2,
    -3,
    300,
    0.5,
    2.0,
    -1.25,
    1e-60,
    True,
    1 - 2j,
    np.float64(0.1),
    (1, 2, 3),
    [0.5, 1, 2],
]


@pytest.fixture(autouse=True)
def _mode():
    before = ig.compile_mode()
    yield
    ig.set_compile_mode(before)


def values(seed, dtype, shape=(4, 6)):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal(shape) * 10.0 ** rng.integers(-2, 3, shape)
    if dtype == "complex128":
        return x + 1j * rng.standard_normal(shape)
    return x.astype(dtype) if dtype.startswith("float") else (x.astype(int) % 7 - 2).astype(dtype)


def outcome(mode, program):
    ig.set_compile_mode(mode)
    try:
        result = program()
        x = np.array(result)
    except (TypeError, OverflowError, ValueError, IndexError) as error:
        return type(error)
    return x.dtype, x.shape, ig.isscalar(result), np.where(x != x, 1, x).astype(x.dtype).tobytes()


def assert_alike(program, *about):
    assert outcome("auto", program) == outcome("wait", program), about


def check_an_op(seed):
    choose = random.Random(seed).choice
    keys = [np.s_[1, 2], np.s_[2, :3], np.s_[:, ::2], np.s_[:, 4, None], np.s_[::-1, 3:]]
    a, b = values(seed, choose(TYPES)), values(seed + 999, choose(TYPES))
    p, q, number, op, unary = map(choose, (keys, keys, NUMBERS, BINARY, UNARY))
    programs = [
        lambda: op(ig.array(a)[p], ig.array(b)[q]),
        lambda: op(ig.array(a)[p], number),
        lambda: op(number, ig.array(a)[p]),
        lambda: unary(ig.array(a)[p]),
    ]
    assert_alike(choose(programs), seed, op, unary, a.dtype, b.dtype, p, q, number)


@pytest.mark.parametrize("first", range(0, 400, 100))
def test_ops(first):
    for seed in range(first, first + 100):
        check_an_op(seed)


REDUCTIONS = """
    a[0].sum() | a[:3].sum() | a[:3, 5:40].sum(1) | a[:, ::9].sum(axis=0) | a[:, :9].prod(-1) |
    a[:3].max() | a[:3].argmin() | a[:, :30].argmax(0) | (a[:2] == a[0]).all(1) | a[1] @ v | a @ v |
    a[:, 3] @ a | ig.dot(a[::2, 1], v[:5]) | a[:, :7] @ v[::20] | ig.linalg.norm(v[3:])
"""


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64", "complex128"])
@pytest.mark.parametrize("case", [each.strip() for each in REDUCTIONS.split("|")])
def test_reductions_and_products(case, dtype):
    a, v = values(1, dtype, (9, 140)), values(2, dtype, (140,))
    assert_alike(lambda: eval(case, {"ig": ig, "a": ig.array(a), "v": ig.array(v)}))


FORMULAS = "fmin fmax fmod fabs rint float_power logaddexp2 heaviside sinc deg2rad isposinf"


@pytest.mark.parametrize("name", FORMULAS.split())
def test_elementwise_functions_that_are_no_op(name):
    function = getattr(ig, name)
    for seed, dtype in enumerate(TYPES):
        a, b = values(seed, dtype), values(seed + 99, TYPES[seed - 2])
        for p, q in [
            (np.s_[:], np.s_[1]),
            (np.s_[2, 3], np.s_[:, ::2]),
            (np.s_[0, 0], np.s_[1, 1]),
        ]:

            def program(a=a, b=b, p=p, q=q):
                return function(*(ig.array(a)[p], ig.array(b)[q])[: function.nin])

            assert_alike(program, dtype, p)
        for number in (0, 2, 0.1, 2.0, True) if function.nin == 2 else ():
            assert_alike(lambda a=a, x=number: function(ig.array(a), x), dtype, number)
            assert_alike(lambda a=a, x=number: function(x, ig.array(a)), dtype, number)
    ig.set_compile_mode("auto")
    x = ig.array(values(1, "float64")).T
    ig.reset_stats()
    got = np.asarray(function(*(x, x)[: function.nin]))
    assert ig.stats()["launches"] == 0
    assert np.allclose(got, getattr(np, name)(*(np.asarray(x),) * function.nin), equal_nan=True)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    "case",
    [
        *("a.sum()", "a[:, ::2].sum(0)", "a.T.sum(0)", "a.prod(1)", "ig.count_nonzero(a)"),
        *("ig.count_nonzero(a.T[1:])", "ig.zeros_like(a[::2])", "ig.zeros_like(a[0, 0])"),
        *(
            "ig.copy(a[:, 1:])",
            "ig.vdot(a[0], a[1])",
            "ig.inner(a[0], a[1])",
            "ig.vecdot(a[0], a[1])",
        ),
    ],
)
def test_counts_copies_and_sums_that_widen(case, dtype):
    a = values(3, dtype)
    assert_alike(lambda: eval(case, {"ig": ig, "a": ig.array(a)}))


@pytest.mark.parametrize(
    "statement",
    [
        "a[1:] = a[:-1]",
        "a[0, ::-1] = a[0]",
        "a[1:] += a[:-1]",
        "a[:, 0] *= a[2, 0]",
        "a[2] = i[0]",
        "a[1, :3] = 1, 2.5, a[0, 0]",
        "i[0] = a[0]",
        "i[0, 0] = 1 << 40",
        "i[1] //= 2",
        "old = a + ig.zeros((200, 1, 1)); a[0, 0] = 5; a = old",
        "b = a.copy(); b[0] = 0; a += b",
        "a = ig.array([a[0, 0], 1, i[0, 1]])",
        "p, q = a[0, :2]; a[0, :2] = q, p",
        "a[9, 0] = 0",
    ],
)
def test_writes(statement):
    def program(module):
        names = {
            "ig": module,
            "a": module.array(values(1, "float64")),
            "i": module.array(values(2, "int32")),
        }
        exec(statement, names)
        return names["a"] + names["i"][:, :1]

    assert_alike(lambda: program(ig))
    if not isinstance(found := outcome("auto", lambda: program(ig)), type):
        assert found[-1] == program(np).tobytes()


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("exponent", [3, 3.0, 4, -2, -2.0, 5])
def test_small_powers(exponent, dtype):
    a = values(4, dtype)
    assert_alike(lambda: ig.array(a) ** exponent)
    assert_alike(lambda: ig.array(a)[1, 2] ** exponent)
    if dtype not in ("float32", "float64"):
        return
    limits = np.finfo(dtype)
    random = np.random.default_rng(1)
    scales = np.exp2(random.uniform(limits.minexp - limits.nmant, limits.maxexp - 1, 50_000))
    x = np.r_[random.uniform(-2, 2, 50_000), scales, 0, -0.0, np.inf, -np.inf, np.nan].astype(dtype)
    got = np.asarray(ig.array(x) ** exponent)
    with np.errstate(all="ignore"):
        exact = x.astype(np.longdouble) ** exponent
        near = exact.astype(dtype)
        is_plain = np.isfinite(near) & (x != 0)
        assert (abs(got - exact) / np.spacing(abs(near)))[is_plain].max() < 2
    np.testing.assert_array_equal(got[~is_plain], near[~is_plain])
    assert np.signbit(got[:-1]).tolist() == np.signbit(near[:-1]).tolist()


@pytest.mark.parametrize("rounding", [0x400, 0x800, 0xC00])
@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "int64"])
def test_integers_divide_alike_however_the_caller_rounds(dtype, rounding):
    libm = ctypes.CDLL("libm.so.6")
    a, b = ig.asarray([6, 7, -8, 5], dtype), ig.asarray([3, 2, 3, 0], dtype)
    assert libm.fesetround(rounding) == 0
    try:
        got = [(a // b).tolist(), (a % b).tolist(), int(a[0] // b[0]), int(a[1] % 2)]
    finally:
        libm.fesetround(0)
    assert got == [[2, 3, -3, 0], [0, 1, 1, 0], 2, 1]


def test_a_scalar_that_an_expression_reads_keeps_its_value():
    ig.set_compile_mode("auto")
    x = ig.array(np.arange(40.0))
    pending = [ig.ones(2000) * x[k] for k in range(40)]
    assert [each[999].item() for each in pending] == list(range(40))


@pytest.mark.parametrize("name", textbook.PROGRAMS)
def test_textbook_programs(name):
    ig.set_compile_mode("auto")
    for found, wanted in zip(textbook.run(ig, name)[0], textbook.run(np, name)[0], strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-7, atol=1e-9)


def test_loops_over_elements_launch_next_to_nothing():
    ig.set_compile_mode("auto")
    ig.reset_stats()
    for name in ("edit_distance", "table_checksum", "back_substitution", "convolution_by_pixels"):
        textbook.run(ig, name)
    assert ig.stats()["launches"] < 20


@pytest.mark.parametrize("dtype", ["int32", "float64", "complex128"])
def test_transposed_matrices_keep_their_order_and_their_sums(dtype):
    a, b = values(1, dtype, (12, 20)), values(2, dtype, (12, 20))
    programs = [
        lambda x, y: x.T * y.T,
        lambda x, y: 3 - x.T[::2, 1:],
        lambda x, y: x.T + y.T[0],
        lambda x, y: (x.T - y.T).sum(),
        lambda x, y: (-x.T).sum(axis=0),
        lambda x, y: (x.T * x[0, 0]).sum(axis=-1),
        lambda x, y: ig.argmax(abs(x.T)),
        lambda x, y: ig.argmin(abs(x.T), axis=0),
    ]
    for k, program in enumerate(programs):
        assert_alike(lambda program=program: program(ig.asarray(a), ig.asarray(b)), k)
    ig.set_compile_mode("auto")
    x, y = ig.asarray(a), ig.asarray(b)
    ig.reset_stats()
    product = x.T * y.T
    ig.eval(product)
    assert ig.stats()["launches"] == 0
    assert product.strides == (a.T * b.T).strides
    product.T[2, 3] = 7
    assert product[3, 2] == 7


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32", "float64"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_a_few_searches_take_no_launch(dtype, side):
    table, wanted = np.sort(values(1, dtype, 300)), values(2, dtype, (3, 5))
    if dtype.startswith("float"):
        table[-3:] = wanted[0, 0] = np.nan
    wanted[1] = table[[0, 7, 150, 296, -1]]
    x, y = ig.asarray(table), ig.asarray(wanted)
    ig.reset_stats()
    for part, chosen in [(np.s_[:], np.s_[:]), (np.s_[::3], (1, 2)), (np.s_[:1], np.s_[:0])]:
        found = ig.searchsorted(x[part], y[chosen], side=side)
        np.testing.assert_array_equal(found, np.searchsorted(table[part], wanted[chosen], side))
    assert ig.stats()["launches"] == ig.stats()["unplanned"]
    assert_alike(lambda: ig.searchsorted(ig.asarray(values(3, dtype, 50)), y, side=side))


@pytest.mark.parametrize("dtype", ["int8", "uint32", "int64"])
def test_many_integers_are_found_in_a_set_of_any_span(dtype):
    limits = np.iinfo(dtype)
    wanted = np.random.default_rng(1).integers(-50, 50, 2000).astype(dtype)
    wanted[:2] = limits.min, limits.max
    for table in [[3, 3, 40, -7], [limits.max], [limits.min, limits.max], [2**63 - 1, 2**63 - 4]]:
        for invert in [False, True]:
            found = ig.isin(ig.asarray(wanted), ig.asarray(table), invert=invert)
            np.testing.assert_array_equal(found, np.isin(wanted, table, invert=invert))


def test_a_few_integers_are_found_in_a_long_unsorted_set():
    table = np.random.default_rng(1).integers(-300, 900, (40, 25))
    wanted = np.array([table.min() - 1, table.min(), *range(20), table.max(), table.max() + 1])
    found = ig.isin(ig.asarray(wanted), ig.asarray(table))
    np.testing.assert_array_equal(found, np.isin(wanted, table))


def test_a_number_is_sought_even_if_it_does_not_fit_the_type():
    table = ig.asarray([0, 3, 255], dtype=ig.uint8)
    assert [int(ig.searchsorted(table, number)) for number in (-1, 3, 256)] == [0, 1, 3]
    assert not ig.isin(table, -1).any()
    assert ig.setxor1d(table, table[1:], assume_unique=False).tolist() == [0]
