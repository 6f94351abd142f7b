"""Runs the tests and counts their cases, from Bazel's build events and the logs they name."""

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlparse

from devtools import lint
from devtools.tally import Tally
from devtools.workspace import BAZEL, DevError, select

# tests/main.cc writes one of these after each case when TEST_CASE_OUTCOMES is set.
_OUTCOME = re.compile(r"\n\[case (passed|failed|skipped)\]\n")
# doctest's and pytest's.
_SUMMARY = re.compile(r"\[doctest\] Status:|\d+ passed.* in \d")
_SKIP = re.compile(r"^SKIPPED:.*", re.MULTILINE)


@dataclass
class Target:
    is_doctest: bool
    runs: list[tuple[str, str]] = field(default_factory=list)
    """Bazel's status and the log of each run. A target that did not build has none."""


def count_program(succeeded: bool, log: str) -> Tally:
    """A test that is not a doctest binary is one case."""
    if not succeeded:
        return Tally(failed=1)
    return Tally(skipped=1) if _SKIP.search(log) else Tally(passed=1)


def count_doctest(succeeded: bool, log: str) -> Tally:
    *cases, ending = _OUTCOME.split(log)
    tally = Tally()
    for output, outcome in zip(cases[::2], cases[1::2], strict=True):
        skipped = outcome == "skipped"
        tally += Tally(skipped=1) if skipped else count_program(outcome == "passed", output)
    # A timeout, a leak, an early exit and an empty binary fail without failing any case.
    finished = succeeded and bool(cases) and _SUMMARY.search(ending) is not None
    return tally if finished or tally.failed else tally + Tally(failed=1)


def _read_targets(events: Path) -> dict[str, Target]:
    targets = {}
    for line in events.read_text().splitlines():
        event = json.loads(line)
        if "testSize" in event.get("configured", {}):
            tags = event["configured"].get("tag", [])
            targets[event["id"]["targetConfigured"]["label"]] = Target("doctest" in tags)
        elif result := event.get("testResult"):
            outputs = {file["name"]: file["uri"] for file in result.get("testActionOutput", [])}
            path = Path(unquote(urlparse(outputs.get("test.log", "")).path))
            log = path.read_text(errors="replace") if path.is_file() else ""
            targets[event["id"]["testResult"]["label"]].runs.append((result["status"], log))
    return targets


def _report(label: str, target: Target) -> Tally:
    if not target.runs:
        print(f"FAILED: {label} did not build, or its tags left it out")
        return Tally(failed=1)
    total = Tally()
    for status, log in target.runs:
        tally = (count_doctest if target.is_doctest else count_program)(status == "PASSED", log)
        if tally.failed:
            print(f"FAILED: {label} (Bazel's status: {status})\n{_OUTCOME.sub('', log)}")
        for reason in dict.fromkeys(_SKIP.findall(log)):
            print(f"{reason} ({label})")
        total += tally
    return total


def _test(arguments: list[str]) -> Tally:
    options = ["--keep_going", "--test_output=summary", "--test_env=TEST_CASE_OUTCOMES=1"]
    with tempfile.NamedTemporaryFile() as events:
        options += [f"--build_event_json_file={events.name}", "--show_progress_rate_limit=5"]
        status = subprocess.call([*BAZEL, "test", *options, *arguments])
        targets = _read_targets(Path(events.name))
    tally = sum((_report(label, targets[label]) for label in sorted(targets)), Tally())
    if status != 0 and not tally.failed:
        print(f"FAILED: Bazel exited with status {status}")
        tally += Tally(failed=1)
    return tally


def _lint(cache: Path) -> Tally:
    """Lint can fail a run, but its checks are not tests and add nothing to those passed."""
    try:
        tally = lint.lint(select([]), cache)
    except DevError as error:
        print(f"FAILED: lint: {error}")
        return Tally(failed=1)
    return Tally(failed=tally.failed, skipped=tally.skipped)


def run(arguments: list[str], cache: Path) -> bool:
    if all(argument.startswith("-") for argument in arguments):
        tally = _lint(cache) + _test([*arguments, "//..."])
    else:
        tally = _test(arguments)
    print(tally)
    return tally.failed == 0
