"""How the workloads use many cores: measured on this machine, and modelled for larger ones.

The model takes each core to run 3 vector instructions in a nanosecond, and the memory to deliver 10
bytes in a nanosecond for each core, up to 400.
"""

import dataclasses
import functools
import re
import sys
from typing import Any

import contenders
import numpy
from timing import median_time
from workload import SUITE, WORKLOADS, Maker, Sizing, choose

import ingot

CORES = (8, 64, 192)
_LINE = re.compile(r"modelled on \d+ cores: (\d+) instructions, (\d+) on the .* (\d+) bytes, (\d+)")


@dataclasses.dataclass
class Division:
    work: int
    busiest: int
    traffic: int
    library_calls: int


def program(name: str) -> tuple[Any, list[Any]]:
    workload = WORKLOADS[name]
    function = contenders.in_namespace(contenders.ingot_namespace(), workload.function)
    return function, [ingot.borrow(x) for x in workload.inputs(Maker(Sizing()))]


def divisions(function: Any, arrays: list[Any]) -> dict[int, Division]:
    """By the number of cores, which is 1 or one of `CORES`."""
    found = {}
    for cores in (1, *CORES):
        plan = ingot.dump(function, *arrays, stage="plan", target=f"x86:{cores}")
        columns = zip(*_LINE.findall(plan), strict=True)
        found[cores] = Division(*(sum(map(int, column)) for column in columns))
    return found


def waiting(division: Division, cores: int) -> float:
    """The instructions that a core could run while the memory delivers the bytes."""
    return 3 * division.traffic / min(10 * cores, 400)


def _modelled(function: Any, arrays: list[Any]) -> str:
    try:
        by_cores = divisions(function, arrays)
    except ingot.DeviceError:
        return "   its shapes depend on its values"
    one = by_cores[1]
    if one.library_calls:
        return "   it calls a library"
    alone = max(one.work, waiting(one, 1))
    return "".join(
        f"{one.work / by_cores[n].busiest:10.0f}{alone / waiting(by_cores[n], n):7.0f}"
        for n in CORES
    )


def _measured(function: Any, arrays: list[Any], counts: list[int]) -> str:
    times = []
    for count in counts:
        ingot.set_threads(count)
        times.append(median_time(lambda: ingot.eval(function(*arrays)), 0.3))
    return f"{1e3 * times[0]:10.2f}" + "".join(f"{times[0] / time:7.2f}" for time in times[1:])


def _libraries() -> dict[str, tuple[Any, list[Any]]]:
    random = numpy.random.default_rng(1)
    matrix, line = ingot.array(random.normal(size=(2000, 2000))), ingot.array(random.random(10**7))
    positive = ingot.eval(matrix @ matrix.T + 2000 * ingot.eye(2000))
    return {
        "cholesky": (ingot.linalg.cholesky, [positive]),
        "solve": (functools.partial(ingot.linalg.solve, matrix), [matrix[0]]),
        "qr": (ingot.linalg.qr, [matrix]),
        "sort": (ingot.sort, [line]),
        "cumulative_sum": (ingot.cumulative_sum, [line]),
        "mask": (lambda x: x[x > 0.5], [line]),
        "two_eigenproblems": (
            lambda a, b: (ingot.linalg.eigvalsh(a), ingot.linalg.eigvalsh(b)),
            [positive[:500, :500], positive[500:1000, 500:1000]],
        ),
    }


def main() -> None:
    ingot.set_compile_mode("wait")
    most = ingot.threads()
    counts = sorted({2**k for k in range(most.bit_length())} | {most})
    print(f"{'':24}{'ms on 1':>10}" + "".join(f"{f'on {n}':>7}" for n in counts[1:]), end="")
    print("".join(f"{f'model {n}':>10}{'bound':>7}" for n in CORES))
    for name in choose(sys.argv[1:] or SUITE):
        function, arrays = program(name)
        print(f"{name:24}{_measured(function, arrays, counts)}{_modelled(function, arrays)}")
    for name, (function, arrays) in _libraries().items():
        print(f"{name:24}{_measured(function, arrays, counts)}")


if __name__ == "__main__":
    main()
