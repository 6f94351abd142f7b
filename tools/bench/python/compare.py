"""Times the same Python functions on Ingot and its peers, and checks every answer."""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

import chart
from answers import check
from contenders import CONTENDERS, UnsupportedError
from floors import floor_of
from timing import mean_time, median_time
from workload import SUITE, WORKLOADS, Maker, Sizing, choose

# Page faults on each fresh result would be most of the peers' time.
KEEP_MEMORY = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 36),
}

Column = dict[str, float]


def time_here(contender: str, names: list[str], options: argparse.Namespace) -> Column:
    times = {}
    if contender == "ingot":
        importlib.import_module("ingot").set_default_device(options.device)
    for name in names:
        workload = WORKLOADS[name]
        if contender not in ("ingot", "floor", *workload.peers):
            continue
        inputs = workload.inputs(Maker(Sizing(options.scale, options.odd)))
        if contender == "floor":
            times[name] = floor_of(workload.function, inputs)
            continue
        try:
            run = CONTENDERS[contender](workload.function, inputs)
        except UnsupportedError:
            continue
        first = mean_time(run)
        if contender != workload.peers[0]:
            check(name, run(), CONTENDERS[workload.peers[0]](workload.function, inputs)())
        times[name] = first if options.first else median_time(run)
    return times


def time_apart(contender: str) -> Column:
    """In a process of its own, so that no idle pool of threads slows the next."""
    environment = os.environ | KEEP_MEMORY | {"INGOT_CACHE_DIR": "off"}
    # conda-forge's PyTorch does not link its kernels with its SLEEF.
    sleef = Path(sys.prefix, "lib/libsleef.so")
    if contender.startswith("torch") and sleef.exists():
        environment["LD_PRELOAD"] = str(sleef)
    command = [sys.executable, "-B", *sys.argv, "--worker", contender]
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return dict(json.loads(output.splitlines()[-1]))


def median_column(runs: list[Column]) -> Column:
    return {name: statistics.median(run[name] for run in runs) for name in runs[0]}


def report(names: list[str], columns: dict[str, Column], peers: list[str]) -> Column:
    ratios = {}
    print("Times in milliseconds. The ratio is the fastest peer's time over Ingot's.\n")
    print(f"| workload | {' | '.join(columns)} | ratio |\n{'| --- ' * (len(columns) + 2)}|")
    for name in names:
        cells = [f"{times[name] * 1e3:.3g}" if name in times else "" for times in columns.values()]
        if theirs := [columns[peer][name] for peer in peers if name in columns.get(peer, {})]:
            ratios[name] = min(theirs) / columns["ingot"][name]
        print(f"| `{name}` | {' | '.join(cells)} | {f'{ratios[name]:.2f}' if theirs else ''} |")
    if ratios:
        print(f"\nThe geometric mean is {statistics.geometric_mean(ratios.values()):.2f}.")
    return ratios


def parse() -> tuple[list[str], argparse.Namespace]:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", default=SUITE, help="groups, or parts of the workloads' names")
    peers = list(CONTENDERS)[:-1]
    add(
        "--peers",
        nargs="*",
        choices=peers,
        default=[p for p in peers if p not in ("halide", "opencl")],
    )
    add("--device", default="cpu", help="Ingot's")
    add("--scale", type=float, default=1, help="times each workload's size")
    add("--odd", action="store_true", help="make the extents odd")
    add("--first", action="store_true", help="time the first call, with its compilation")
    add("--floors", action="store_true", help="add each workload's least possible time")
    add("--runs", type=int, default=1, help="give the median of this many runs")
    add("--chart", type=Path, help="draw the ratios in this SVG file")
    add("--worker", help=argparse.SUPPRESS)
    options = parser.parse_args()
    names = choose(options.names)
    if not names:
        groups = dict.fromkeys(workload.group for workload in WORKLOADS.values())
        parser.error(f"the groups are {', '.join(groups)}; the workloads, {', '.join(WORKLOADS)}")
    return names, options


def main() -> None:
    names, options = parse()
    if options.worker:
        print(json.dumps(time_here(options.worker, names, options)))
        return
    used = [peer for peer in options.peers if any(peer in WORKLOADS[name].peers for name in names)]
    runs = [{each: time_apart(each) for each in [*used, "ingot"]} for _ in range(options.runs)]
    columns = {each: median_column([run[each] for run in runs]) for each in runs[0]}
    if options.floors:
        columns["floor"] = time_apart("floor")
    ratios = report(names, columns, used)
    if options.chart:
        chart.draw(ratios, options.chart)


if __name__ == "__main__":
    main()
