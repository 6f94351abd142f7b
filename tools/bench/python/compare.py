"""Times the same Python functions on Ingot and its peers, and checks every answer."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from contenders import CONTENDERS, Run, UnsupportedError
from workloads import WORKLOADS, Workload

COMPILERS = ("numpy", "numexpr", "numba", "jax", "torch")
# Page faults on each fresh result would be most of the peers' time.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 36)}


def peers_of(workload: Workload) -> tuple[str, ...]:
    return workload.peers or COMPILERS


def median_time(run: Run) -> float:
    """Over half a second, in batches of at least a millisecond."""

    def batch(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            run()
        return (time.perf_counter() - start) / count

    count = max(1, int(1e-3 / batch(2)))
    times = [batch(count) for _ in range(5)]
    while sum(times) * count < 0.5:
        times.append(batch(count))
    return statistics.median(times)


def time_here(contender: str, names: list[str]) -> dict[str, float]:
    times = {}
    for name in names:
        workload = WORKLOADS[name]
        if contender != "ingot" and contender not in peers_of(workload):
            continue
        inputs = workload.inputs()
        try:
            run = CONTENDERS[contender](workload.function, inputs)
        except UnsupportedError:
            continue
        want = CONTENDERS[peers_of(workload)[0]](workload.function, inputs)()
        np.testing.assert_allclose(
            np.asarray(run()), want, 1e-4, 1e-4 * np.abs(want).mean(), err_msg=name
        )
        times[name] = median_time(run)
    return times


def time_apart(contender: str, names: list[str]) -> dict[str, float]:
    """In a process of its own, so that no idle pool of threads slows the next."""
    environment = os.environ | KEEP_MEMORY
    # conda-forge's PyTorch does not link its kernels with its SLEEF.
    sleef = Path(sys.prefix, "lib/libsleef.so")
    if contender == "torch" and sleef.exists():
        environment["LD_PRELOAD"] = str(sleef)
    command = [sys.executable, __file__, "--worker", contender, *names]
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return dict(json.loads(output.splitlines()[-1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="parts of the workloads' names")
    parser.add_argument(
        "--peers", nargs="+", choices=list(CONTENDERS)[:-1], default=list(CONTENDERS)[:-1]
    )
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    options = parser.parse_args()
    names = [name for name in WORKLOADS if any(part in name for part in options.names or [""])]
    if not names:
        parser.error(f"the workloads are {', '.join(WORKLOADS)}")
    if options.worker:
        print(json.dumps(time_here(options.worker, names)))
        return

    columns = {contender: time_apart(contender, names) for contender in [*options.peers, "ingot"]}
    print("Medians in milliseconds. The ratio is the fastest peer's time over Ingot's.\n")
    print(f"| workload | {' | '.join(columns)} | ratio |\n{'| --- ' * (len(columns) + 2)}|")
    for name in names:
        cells = [f"{times[name] * 1e3:.3g}" if name in times else "" for times in columns.values()]
        peers = [columns[peer][name] for peer in options.peers if name in columns[peer]]
        ratio = f"{min(peers) / columns['ingot'][name]:.2f}" if peers else ""
        print(f"| `{name}` | {' | '.join(cells)} | {ratio} |")


if __name__ == "__main__":
    main()
