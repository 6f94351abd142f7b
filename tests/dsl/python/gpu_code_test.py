"""What can be known of each benchmark's kernels on an H100, with no GPU at hand."""

import ctypes
import dataclasses
import functools
import os
import re
import sys
from pathlib import Path

import pytest

import ingot

sys.path.append(str(Path(__file__).parents[3] / "tools/bench/python"))
import contenders
from workload import WORKLOADS, Maker, Sizing, choose

# A dump computes nothing, so it cannot follow a shape that depends on data.
every_workload = pytest.mark.parametrize("name", [n for n in choose([""]) if n != "places_above"])

MULTIPROCESSORS = 132
# Of one multiprocessor.
THREADS, BLOCKS, REGISTERS, SHARED_BYTES = 2048, 32, 65536, 228 * 1024
# Below this, a kernel's time is that of starting it.
LARGE_BYTES = 4 << 20


@functools.cache
def dumps(name):
    workload = WORKLOADS[name]
    function = contenders.in_namespace(contenders.ingot_namespace(), workload.function)
    arrays = [ingot.borrow(x) for x in workload.inputs(Maker(Sizing()))]
    return {s: ingot.dump(function, *arrays, stage=s, target="cuda") for s in ("plan", "source")}


def number(pattern, text, otherwise=None):
    found = re.search(pattern, text)
    assert found or otherwise is not None, f"{pattern} is not in {text}"
    return int(found[1]) if found else otherwise


def large_launches(name):
    launches = re.split(r"^launch \d+: ", dumps(name)["plan"], flags=re.MULTILINE)[1:]
    return [
        text
        for text in launches
        if " lanes\n" in text
        and number(r"reads (\d+)", text) + number(r"writes (\d+)", text) >= LARGE_BYTES
    ]


@dataclasses.dataclass(frozen=True)
class Built:
    source: str
    ptx: str
    # The assembler's, with the resources that the machine code takes.
    log: str


def build(source):
    if not os.getenv("INGOT_TEST_NVRTC"):
        pytest.skip("INGOT_TEST_NVRTC does not name NVRTC")
    nvrtc = ctypes.CDLL(os.environ["INGOT_TEST_NVRTC"])
    program = ctypes.c_void_p()

    def read(what):
        size = ctypes.c_size_t()
        assert getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size)) == 0
        text = ctypes.create_string_buffer(size.value)
        assert getattr(nvrtc, f"nvrtcGet{what}")(program, text) == 0
        return text.value.decode()

    options = b"-arch=sm_90 --fmad=false --minimal --no-cache -Xptxas=-v".split()
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"", 0, None, None) == 0
    listed = (ctypes.c_char_p * len(options))(*options)
    assert nvrtc.nvrtcCompileProgram(program, len(options), listed) == 0, read("ProgramLog")
    built = Built(source, read("PTX"), read("ProgramLog"))
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return built


@functools.cache
def kernels(name):
    # Each starts with a comment, after the brace that ends the one before.
    sources = re.split(r"(?<=\n}\n)\n(?=// )", dumps(name)["source"])
    return [build(source) for source in sources if source]


def occupancy(kernel):
    threads = number(r"\.maxntid (\d+)", kernel.ptx)
    registers = -(-number(r"Used (\d+) registers", kernel.log) // 8) * 8
    shared = number(r"(\d+) bytes smem", kernel.log, 0) + 1024
    blocks = min(BLOCKS, REGISTERS // (registers * threads), SHARED_BYTES // shared)
    return min(blocks * threads / THREADS, 1)


@every_workload
def test_the_work_stays_on_the_device(name):
    assert "launch 1" in dumps(name)["plan"]
    assert "through the host" not in dumps(name)["plan"]


@every_workload
def test_large_kernels_fill_the_multiprocessors(name):
    for launch in large_launches(name):
        threads = number(r"(\d+) groups? of", launch) * number(r"of (\d+) lanes", launch)
        assert number(r"(\d+) groups? of", launch) >= MULTIPROCESSORS, launch
        assert threads >= 256 * MULTIPROCESSORS, launch


@every_workload
@pytest.mark.misses(
    attitude_update="a group moves 1.38 times the bytes that it uses",
    lumped_areas="a group moves 1.5 times the bytes that it uses",
    von_mises="a warp touches 12 lines",
)
def test_large_kernels_use_what_they_move(name):
    # The cache serves 9 lines while memory delivers one. A sample is read once for 64 centres.
    lines = 16 if name == "nearest_centre" else 9
    # Doubles take two turns, and three where a warp crosses the padding between two rows.
    turns = 3 if name == "sort_rows" else 2 if "float64" in dumps(name)["plan"] else 1
    for launch in large_launches(name):
        assert number(r"up to (\d+) line", launch) <= lines, launch
        assert number(r"scratch in (\d+) turn", launch, 1) <= turns, launch
        assert number(r"moves (\d+) bytes", launch) <= 1.2 * number(r"to use (\d+)", launch), launch


@every_workload
@pytest.mark.misses(
    shallow_water="a kernel spills 4 bytes", outgoing_longwave="a kernel spills 8 bytes"
)
def test_machine_code_keeps_to_its_registers(name):
    for kernel in kernels(name):
        assert number(r"(\d+) bytes spill stores", kernel.log) == 0, kernel.source
        # NVIDIA reduces a huge angle with an array on the stack.
        if not re.search(r"\b(sin|cos|tan)f?\(", kernel.source):
            assert number(r"(\d+) bytes stack frame", kernel.log) == 0, kernel.source
        assert occupancy(kernel) >= 0.375, kernel.log + kernel.source


@pytest.mark.parametrize(
    "name",
    [
        *("leaky_relu", "select_rows", "select_complex", "gelu", "luminance", "adam_step"),
        *("alpha_blend", "huber_loss", "squared_error", "softmax", "layer_norm", "running_gains"),
        *("cosine_similarity", "norm_of_64", "lengths_of_32", "one_long_scan", "table_lookup"),
    ],
)
def test_streaming_kernels_load_16_bytes_at_a_time(name):
    assert re.search(r"ld\.global\S*\.(v4\.\w32|v2\.\w64)", kernels(name)[0].ptx)
