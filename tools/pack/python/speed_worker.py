"""Gets some workloads ready on one library, waits for a line of input, and times them.

It prints each finding as a line of JSON, and `{}` at the end of each of the two steps.
"""

import argparse
import collections
import importlib
import importlib.util
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from answers import check
from contenders import CONTENDERS, ON_CUDA, Queued, Run
from timing import mean_time, median_time
from workload import WORKLOADS, Maker, Sizing, choose

SECONDS_FOR_A_TIME = 0.05
CALLS_IN_QUEUE = 20
CALLS_IN_PROFILE = 5


def _attempt(name: str, step: Callable[[str], dict[str, Any]]) -> None:
    try:
        found = step(name)
    except Exception as error:
        found = {"fault": f"{type(error).__name__}: {error}"}
    print(json.dumps({name: found}), flush=True)


def _queued_time(run: Run, waited: float) -> float:
    """The longer of the host's time for a call and the device's."""
    if not isinstance(run, Queued) or waited * CALLS_IN_QUEUE > SECONDS_FOR_A_TIME:
        return waited

    def many() -> None:
        for _ in range(CALLS_IN_QUEUE - 1):
            run.start()
        run()

    return median_time(many, SECONDS_FOR_A_TIME) / CALLS_IN_QUEUE


def _launches(run: Run) -> list[dict[str, Any]]:
    ingot = importlib.import_module("ingot")
    with tempfile.NamedTemporaryFile() as file:
        ingot.set_trace_file(file.name)
        run()
        ingot.set_trace_file(None)
        events = json.loads(Path(file.name).read_text())
    return [event for event in events if event["cat"] == "launch"]


def _on_gpu(run: Run) -> list[tuple[str, float]]:
    """All that the GPU does in some calls, by NVIDIA's profiling interface, which PyTorch has."""
    from torch.profiler import DeviceType, ProfilerActivity, profile

    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        for _ in range(CALLS_IN_PROFILE):
            run()
    events = [event for event in profiler.events() if event.device_type == DeviceType.CUDA]
    return [(event.name, event.time_range.elapsed_us()) for event in events]


def _kernels(run: Run, device: str) -> list[dict[str, Any]]:
    launches = _launches(run)
    moved: collections.Counter[str] = collections.Counter()
    for launch in launches:
        moved[launch["name"]] += launch["args"]["bytes_read"] + launch["args"]["bytes_written"]
    calls = 1 if device == "cpu" else CALLS_IN_PROFILE
    spans = collections.defaultdict(list)
    for name, microseconds in (
        [(each["name"], each["dur"]) for each in launches] if device == "cpu" else _on_gpu(run)
    ):
        spans[name].append(max(microseconds, 1e-3) * 1e-6)
    return [
        {"name": name, "count": len(own) / calls, "seconds": sum(own) / calls, "bytes": moved[name]}
        for name, own in spans.items()
    ]


class _Worker:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.runs: dict[str, Run] = {}
        self.found: dict[str, dict[str, Any]] = {}
        self.is_ingot = options.contender == "ingot"
        self.can_profile = self.is_ingot and (
            options.device == "cpu" or importlib.util.find_spec("torch") is not None
        )

    def prepare(self, name: str) -> dict[str, Any]:
        options, workload = self.options, WORKLOADS[name]
        if self.is_ingot:
            importlib.import_module("ingot").set_default_device(options.device)
        inputs = workload.inputs(Maker(Sizing(options.scale)))
        contenders = ON_CUDA if options.device.startswith("cuda") else CONTENDERS
        run = contenders[options.contender](workload.function, inputs)
        answers = []
        self.found[name] = {"first": mean_time(lambda: answers.append(run()))}
        check(name, answers[0], CONTENDERS["numpy"](workload.function, inputs)())
        self.runs[name] = run
        return {"fault": "it was not timed"}

    def time(self, name: str) -> dict[str, Any]:
        run, found = self.runs[name], self.found[name]
        for count in self.options.threads:
            importlib.import_module("ingot").set_threads(count)
            found.setdefault("by_threads", []).append(median_time(run, 2 * SECONDS_FOR_A_TIME))
        if not self.options.threads:
            found["waited"] = median_time(run, SECONDS_FOR_A_TIME)
            found["queued"] = _queued_time(run, found["waited"])
        return found

    def profile(self, name: str) -> dict[str, Any]:
        try:
            return self.found[name] | {"kernels": _kernels(self.runs[name], self.options.device)}
        except Exception as error:
            print(f"{name} has no profile: {error}", file=sys.stderr)
            return self.found[name]

    def run(self) -> None:
        profiles = self.can_profile and not self.options.threads
        for name in self.options.names:
            _attempt(name, self.prepare)
        if profiles and self.options.device != "cpu":
            importlib.import_module("torch.profiler")
        print("{}", flush=True)
        sys.stdin.readline()
        # A profiler slows the launches that follow it.
        for step in (self.time, self.profile) if profiles else (self.time,):
            for name in self.runs:
                _attempt(name, step)
        print("{}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contender")
    parser.add_argument("names", nargs="+")
    parser.add_argument("--device", required=True)
    parser.add_argument("--scale", type=float, required=True)
    parser.add_argument("--threads", type=int, nargs="+", default=[])
    choose([])
    _Worker(parser.parse_args()).run()
