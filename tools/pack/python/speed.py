"""The parts that take times.

Most of a comparison is compiling, and making and checking arrays. So workers do all of that side
by side, and then take their times one after another, while the rest wait.
"""

import json
import queue
import re
import statistics
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from trial import CORES, TOP, Section, Trial
from workload import SUITE, choose

__all__ = ["OTHERS", "SUITE", "beside_peers", "scaling", "sparse"]

OTHERS = ["awkward", "held-out", "applied", "unseen", "library"]
# Each library's share of the cores, by how long it takes to get ready.
SHARES = {"torch": 3 / 8, "jax": 1 / 4, "cupy": 3 / 16, "numpy": 1 / 16, "ingot": 3 / 16}

# For each workload, what speed_worker.py found: its times and kernels, or its fault.
Column = dict[str, dict[str, Any]]


class _Worker:
    def __init__(self, trial: Trial, contender: str, names: list[str], *options: str) -> None:
        self.trial = trial
        self.contender = contender
        self.column: Column = {name: {"fault": "its process ended first"} for name in names}
        variables = trial.python_variables() if contender == "ingot" else {}
        variables |= {
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
        }
        command = [sys.executable, "-B", str(TOP / "python/speed_worker.py"), contender, *names]
        command += ["--device", trial.device, "--scale", str(trial.scale), *options]
        self.errors = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self.process = trial.start(
            command, variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.errors
        )
        self.messages: queue.Queue[Any] = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        for line in self.process.stdout:
            if line.startswith("{"):
                self.messages.put(json.loads(line))
        self.messages.put(None)

    def _collect(self, seconds: float) -> bool:
        """Takes its findings until it pauses. If it ends or dawdles instead, it is stopped."""
        timer = threading.Timer(seconds, self.trial.stop, [self.process])
        timer.start()
        while message := self.messages.get():
            self.column |= message
        timer.cancel()
        return message is not None

    def get_ready(self) -> None:
        self.is_ready = self._collect(0.7 * self.trial.seconds_left())

    def take_times(self) -> None:
        if self.is_ready and self.process.poll() is None:
            print(file=self.process.stdin, flush=True)
            self._collect(self.trial.seconds_left())
        self.trial.stop(self.process)
        with self.errors:
            self.errors.seek(0)
            last_words = self.errors.read()[-300:]
        for found in self.column.values():
            if "fault" in found and last_words:
                found["fault"] += f"; it said: {last_words}"


def _run(workers: list[_Worker]) -> dict[str, Column]:
    try:
        with ThreadPoolExecutor(len(workers)) as pool:
            list(pool.map(_Worker.get_ready, workers))
        columns: dict[str, Column] = {}
        for worker in workers:
            worker.take_times()
            columns.setdefault(worker.contender, {}).update(worker.column)
        return columns
    finally:
        for worker in workers:
            Trial.stop(worker.process)


def _workers(trial: Trial, contender: str, names: list[str], count: float, *options: str) -> Any:
    step = min(max(round(count), 1), len(names))
    return [_Worker(trial, contender, names[k::step], *options) for k in range(step)]


def _table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _faults(columns: dict[str, Column]) -> str:
    return "".join(
        f"- `{name}` on {contender}: {' '.join(found['fault'].split())[:500]}\n"
        for contender, column in columns.items()
        for name, found in column.items()
        if "fault" in found
    )


def _times(names: list[str], columns: dict[str, Column], measure: str) -> tuple[str, str]:
    """A table in microseconds, and a summary of its ratios."""
    rows, ratios = [], {}
    for name in names:
        times = {each: column[name].get(measure) for each, column in columns.items()}
        theirs = [time for each, time in times.items() if time and each != "ingot"]
        if theirs and (ours := times["ingot"]):
            ratios[name] = min(theirs) / ours
        cells = [f"{time * 1e6:.1f}" if time else "" for time in times.values()]
        rows.append([f"`{name}`", *cells, f"{ratios[name]:.2f}" if name in ratios else ""])
    summary = "no ratios"
    if ratios:
        worst = min(ratios, key=ratios.__getitem__)
        summary = f"geometric mean {statistics.geometric_mean(ratios.values()):.2f}"
        summary += f" over {len(ratios)} of {len(names)}, worst {worst} {ratios[worst]:.2f}"
    return _table(["workload", *columns, "ratio"], rows) + f"\nIt has {summary}.\n", summary


def _copy_rate(trial: Trial) -> float | None:
    output = trial.run([trial.program("ingot-bandwidth"), trial.device, trial.mebibytes]).output
    found = re.search(r"([\d.]+) +100%", output)
    return float(found[1]) * 1e9 if found else None


def _kernels(column: Column, copy_rate: float | None) -> str:
    rows = []
    for name, found in column.items():
        for kernel in found.get("kernels", []):
            rate = kernel["bytes"] / kernel["seconds"]
            share = f"{rate / copy_rate:.0%}" if copy_rate and rate else ""
            figures = [f"{kernel['count']:g}", f"{kernel['seconds'] * 1e6:.1f}"]
            rows.append([name, f"`{kernel['name'][:40]}`", *figures, f"{rate / 1e9:.0f}", share])
    return _table(["workload", "kernel", "launches", "microseconds", "GB/s", "of copy"], rows)


def beside_peers(trial: Trial, groups: list[str]) -> Section:
    names = choose(groups)
    usual = ["torch", "jax", "cupy" if trial.is_cuda else "numpy"]
    contenders = [*(usual if trial.peers is None else trial.peers), "ingot"]
    each_share = CORES / sum(SHARES[each] for each in contenders)
    copy_rate = _copy_rate(trial)
    columns = _run(
        [
            worker
            for each in contenders
            for worker in _workers(trial, each, names, SHARES[each] * each_share)
        ]
    )
    # A fault on a GPU spoils all that follows it in the process.
    if spoiled := [name for name, found in columns["ingot"].items() if "fault" in found]:
        columns["ingot"] |= _run(_workers(trial, "ingot", spoiled, CORES))["ingot"]
    ours = {name: columns["ingot"][name] for name in names}

    waited, summary = _times(names, columns, "waited")
    text = "Times are in microseconds, and a ratio is the fastest peer's time over Ingot's.\n\n"
    text += f"### A call, and the wait for its result\n\n{waited}\n"
    text += f"### A call among many, with one wait\n\n{_times(names, columns, 'queued')[0]}\n"
    text += f"### The first call, beside other work\n\n{_times(names, columns, 'first')[0]}\n"
    text += "### Ingot's kernels\n\nThe time is of all of a kernel's launches in one call. "
    text += f"Data that stays in the cache can beat the copy.\n\n{_kernels(ours, copy_rate)}\n"
    if faults := _faults(columns):
        text += f"### Faults\n\n{faults}"
    return Section(text, sum("fault" in found for found in ours.values()), summary)


def sparse(trial: Trial) -> Section:
    """Shows where cuSPARSE, which CuPy always calls, is better than the generated kernels."""
    worker = str(TOP / "python/sparse_worker.py")
    command = [sys.executable, "-B", worker, trial.device, str(trial.scale)]
    ways = {"As installed": "", "Without cuSPARSE": "cusparse"}
    endings = {
        way: trial.run(command, trial.python_variables() | {"INGOT_DISABLED_LIBRARIES": disabled})
        for way, disabled in ways.items()
    }
    text = "".join(f"### {way}, in microseconds\n\n{end.output}\n" for way, end in endings.items())
    return Section(text, sum(end.status != 0 for end in endings.values()))


def scaling(trial: Trial) -> Section:
    """Ingot on this machine's processor, with 1, 2, 4 and more threads."""
    names = choose(trial.workloads or SUITE)
    counts = sorted({min(1 << k, CORES) for k in range(CORES.bit_length() + 1)})
    options = ["--device", "cpu", "--threads", *map(str, counts)]
    column = _run(_workers(trial, "ingot", names, CORES / 2, *options))["ingot"]
    timed = {name: column[name]["by_threads"] for name in names if "by_threads" in column[name]}
    rows = [
        [f"`{name}`", f"{times[0] * 1e3:.3g}", *(f"{times[0] / time:.1f}" for time in times[1:])]
        for name, times in timed.items()
    ]
    gain = statistics.geometric_mean([times[0] / times[-1] for times in timed.values()] or [1])
    table = _table(["workload", "1 thread, ms", *(f"gain on {n}" for n in counts[1:])], rows)
    summary = f"{gain:.1f} times on {CORES} threads, over {len(timed)} of {len(names)}"
    return Section(f"{table}\n{_faults({'ingot': column})}", len(names) - len(timed), summary)
