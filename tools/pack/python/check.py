#!/usr/bin/env python3
"""Tests and times Ingot on this machine's GPU, and writes one report.

With no PART it runs, in order, each that the folder has no result for. So it resumes where it was
stopped. Naming a part runs it again.
"""

import argparse
import dataclasses
import json
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import device_tests
import speed
from trial import Section, Trial

MOST_SECONDS_IN_ALL = 30 * 60
MOST_SECONDS_IN_PART = 450


def _machine(trial: Trial) -> Section:
    listed = trial.run([trial.program("ingot"), "devices"])
    tried = trial.run([trial.program("ingot"), "run", "--device", trial.device, "arange(3) * 2"])
    rates = trial.run([trial.program("ingot-bandwidth"), trial.device, trial.mebibytes])
    steps = (listed, tried, rates)
    text = "".join(step.output for step in steps)
    return Section(f"```\n{text}```\n", sum(step.status != 0 for step in steps))


# The most telling come first.
PARTS: dict[str, Callable[[Trial], Section]] = {
    "machine": _machine,
    "tests": device_tests.on_device,
    "suite": lambda trial: speed.beside_peers(trial, trial.workloads or speed.SUITE),
    "exchange": device_tests.exchange,
    "memcheck": lambda trial: device_tests.sanitized(trial, "memcheck"),
    "others": lambda trial: speed.beside_peers(trial, trial.workloads or speed.OTHERS),
    "sparse": speed.sparse,
    "racecheck": lambda trial: device_tests.sanitized(trial, "racecheck"),
    "opencl": device_tests.on_opencl,
    "scaling": speed.scaling,
}


def _run_part(name: str, trial: Trial) -> Section:
    start = time.monotonic()
    try:
        section = PARTS[name](trial)
    except Exception:
        section = Section(f"```\n{traceback.format_exc()}```\n", failures=1)
    return dataclasses.replace(section, seconds=time.monotonic() - start)


def _saved(folder: Path) -> dict[str, Section]:
    files = {name: folder / f"{name}.json" for name in PARTS}
    return {
        name: Section(**json.loads(file.read_text()))
        for name, file in files.items()
        if file.exists()
    }


def _write_report(folder: Path, device: str) -> None:
    sections = _saved(folder)
    lines = [f"# Ingot on {device}\n", "| part | outcome |", "| --- | --- |"]
    for name in PARTS:
        lines.append(f"| {name} | {sections[name].outcome() if name in sections else 'not run'} |")
    lines += [f"\n## {name}\n\n{section.text}" for name, section in sections.items()]
    (folder / "report.md").write_text("\n".join(lines))


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    add("--device", default="cuda", help="cpu rehearses with no GPU")
    add("--folder", type=Path, default=Path("ingot-report"), help="for report.md and the results")
    add("--seconds", type=float, default=MOST_SECONDS_IN_PART, help="the longest a part may take")
    add("--cases", default="*", help="a doctest filter for the device tests")
    add("--workloads", nargs="+", default=[], help="groups, or parts of the workloads' names")
    add("--peers", nargs="*", help="by default torch, jax, and cupy or numpy")
    add("--scale", type=float, default=1, help="times each workload's size")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"{', '.join(unknown)}: the parts are {', '.join(PARTS)}")
    return options


def main() -> int:
    options = _parse()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    names = options.parts or [name for name in PARTS if name not in _saved(folder)]
    end = time.monotonic() + MOST_SECONDS_IN_ALL
    for name in names:
        if time.monotonic() >= end:
            print(f"{name}: left for the next run")
            continue
        deadline = min(time.monotonic() + options.seconds, end)
        trial = Trial(
            options.device, deadline, options.cases, options.workloads, options.peers, options.scale
        )
        section = _run_part(name, trial)
        (folder / f"{name}.json").write_text(json.dumps(dataclasses.asdict(section)))
        _write_report(folder, options.device)
        print(f"{name}: {section.outcome()}", flush=True)
    print(f"The report is {folder / 'report.md'}.")
    return int(any(section.failures for section in _saved(folder).values()))


if __name__ == "__main__":
    sys.exit(main())
