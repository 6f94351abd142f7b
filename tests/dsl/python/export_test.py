"""Exported objects, linked with libm alone and compared with the JIT bit for bit."""

import ctypes
import itertools
import subprocess

import numpy as np
import pytest

import ingot as ig

RANDOM = np.random.default_rng(0)
WEIGHTS = ig.asarray(RANDOM.normal(size=(48, 40)).astype("float32"))
SOME = [1, 2, 3, 4, 5, 8, 15, 16, 17, 33, 64, 100, 257, 1000]
TASK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int)
RUN = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, TASK, ctypes.c_void_p)


class Threads(ctypes.Structure):
    _fields_ = (("count", ctypes.c_int), ("run", RUN), ("user", ctypes.c_void_p))


@RUN
def run_backward(_, count, task, context):
    for number in reversed(range(count)):
        task(context, number)


class Exported:
    def __init__(self, folder, f, arguments, **options):
        ig.export(f, folder / "f.o", arguments, **options)
        link = ["gcc", "-shared", "-nodefaultlibs", "-Wl,-z,defs", "f.o", "-lm", "-lc", "-of.so"]
        subprocess.run(link, cwd=folder, check=True)
        self.library = ctypes.CDLL(str(folder / "f.so"))
        self.library.f_scratch_bytes.restype = self.library.f_extent.restype = ctypes.c_int64

    def __call__(self, results, arrays, sizes, threads=1, lacking=0):
        sizes = [ctypes.c_int64(size) for size in sizes]
        scratch = np.empty(self.library.f_scratch_bytes(*sizes, threads) - lacking, "uint8")
        given = [
            x.ctypes if x.ndim or k < len(results) else np.ctypeslib.as_ctypes(np.array(x))
            for k, x in enumerate([*results, *arrays])
        ]
        team = ctypes.byref(Threads(threads, run_backward)) if threads > 1 else None
        return self.library.f(*given, *sizes, scratch.ctypes, ctypes.c_size_t(scratch.size), team)


def softmax(x):
    e = ig.exp(x - ig.max(x, axis=-1, keepdims=True))
    return e / ig.sum(e, axis=-1, keepdims=True)


def library_math(x, k):
    return ig.tan(x * k), ig.lgamma(x * 3), abs(x) ** x, ig.fma(x, x, k) % 0.3


def statistics(x):
    return x.mean(), x.var(), ig.cumsum(x), x.argmax()


def blur(x):
    wide = x.astype("int32")
    return ((wide[2:, 1:-1] + wide[:-2, 1:-1] + wide[1:-1, 2:] + wide[1:-1, :-2]) // 4).astype(
        "uint8"
    )


def smooth(x):
    return ig.scan(lambda level, y: (0.9 * level + y, level), x[0], x)[1]


CASES = {
    "softmax": (softmax, {"x": ("float32", ["m", "n"])}, {}),
    "statistics": (statistics, {"x": ("float64", ["n"])}, {}),
    "halves": (lambda x: x[::2] * len(x), {"x": ("float32", ["n"])}, {"n": (0, 2000)}),
    "strides": (lambda x: x[::3] * len(x), {"x": ("int32", ["n"])}, {}),
    "math": (library_math, {"x": ("float64", ["n"]), "k": ("float64", [])}, {}),
    "stencil": (blur, {"x": ("uint8", ["m", "n"])}, {"m": (3, 1000), "n": (64, 1000)}),
    "layer": (lambda x: ig.tanh(x @ WEIGHTS), {"x": ("float32", ["m", 48])}, {"m": (64, 1000)}),
    "loop": (smooth, {"x": ("float32", [100])}, {}),
    "sort": (lambda x: ig.sort(x), {"x": ("float32", [3, 500])}, {}),
}  # fmt: skip


@pytest.mark.parametrize(
    ("case", "instructions"),
    [*itertools.product(CASES, [None]),
     *itertools.product(["softmax", "math", "layer"], ["sse4.2", "avx2"])],
)  # fmt: skip
def test_an_export_has_the_bits_of_the_jit(tmp_path, case, instructions):
    f, arguments, ranges = CASES[case]
    widest = next(s for s in ("avx512", "avx2", "sse4.2") if usable(s))
    exported = Exported(tmp_path, f, arguments, sizes=ranges, instructions=[instructions or widest])
    names = list(dict.fromkeys(n for _, s in arguments.values() for n in s if isinstance(n, str)))
    values = [[n for n in [0, *SOME] if n >= ranges.get(name, (1,))[0]] for name in names]
    if len(names) == 1 and not ranges:
        values[0] += [40_000, 300_001]
    for sizes in itertools.product(*values):
        extents = dict(zip(names, sizes, strict=True))
        arrays = [
            np.asarray(RANDOM.uniform(-1, 9, [extents.get(n, n) for n in shape])).astype(dtype)
            for dtype, shape in arguments.values()
        ]
        device = f"cpu:{instructions}" if instructions else "cpu"
        if case == "layer":
            expected = ig.tanh(ig.asarray(arrays[0], device=device) @ WEIGHTS.to_device(device))
        else:
            expected = f(*(ig.asarray(x, device=device) for x in arrays))
        expected = [np.asarray(y) for y in ig.tree_leaves(expected)]
        for threads in (1, 3):
            results = [np.empty(y.shape, y.dtype) for y in expected]
            assert exported(results, arrays, sizes, threads) == 0
            assert [y.tobytes() for y in results] == [y.tobytes() for y in expected], sizes
        words = [ctypes.c_int64(size) for size in sizes]
        shape = [exported.library.f_extent(*words, 0, k) for k in range(expected[0].ndim + 1)]
        assert shape == [*expected[0].shape, -1]


def usable(instructions):
    try:
        ig.Device(f"cpu:{instructions}")
    except ig.DeviceError:
        return False
    return True


def test_an_export_checks_its_arguments(tmp_path):
    arguments = {"x": ("float32", ["n"]), "i": ("int32", ["n"])}
    f = Exported(tmp_path, lambda x, i: ig.cumsum(x)[i], arguments, sizes={"n": (2, 100)})
    x, i, out = np.ones(8, "float32"), np.arange(8, dtype="int32"), np.zeros(8, "float32")
    assert (f([out], [x, i], [1]), f([out], [x, i], [101])) == (1, 1)
    assert f([out], [np.zeros(40, "uint8")[1:], i], [8]) == 2
    assert f([x], [x, i], [8]) == 3
    assert f([out], [x, i], [8], lacking=1) == 4
    assert not out.any()
    assert f([out], [x, i + 1], [8]) == 5
    assert (f([out], [x, i], [8]), out[-1]) == (0, 8)


@pytest.mark.parametrize(
    ("f", "shape", "options", "cause"),
    [
        (ig.linalg.cholesky, [50, 50], {}, "cholesky is a call of a library"),
        (lambda x: x * len(x) ** -0.5, ["n"], {}, "still changes with its sizes"),
        (lambda x: x[5], ["n"], {}, r"tried the shapes \(1,\)"),
        (abs, ["n"], {"sizes": {"m": (1, 2)}}, "no argument has a size 'm'"),
        (abs, ["x"], {}, "two parameters"),
        (abs, ["n); int"], {}, "cannot name a size"),
        (ig.sin, [3], {"name": "sin"}, "is taken"),
        (abs, [3], {"instructions": ["neon"]}, "avx2"),
    ],
)
def test_what_cannot_be_exported_is_named(tmp_path, f, shape, options, cause):
    with pytest.raises((ValueError, IndexError), match=cause):
        ig.export(f, tmp_path / "f.o", {"x": ("float32", shape)}, **options)
    assert not list(tmp_path.iterdir())
