"""The parts that run tests.

A fault on a GPU spoils its process, and starting one takes a good part of a second. So the cases
run a few to a process, and whichever did not pass there runs again alone, leaving its kernels.
"""

import collections
import dataclasses
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from trial import CORES, TOP, Section, Trial, skipped

CASES_IN_PROCESS = 6
MOST_KERNELS_SHOWN = 3
MOST_CHARACTERS_SHOWN = 6000

# tests/main.cc and tests/dsl/python/conftest.py write one after each case.
_MARK = re.compile(r"\n\[case (passed|failed|skipped)\]\n")
_MARKED = {"TEST_CASE_OUTCOMES": "1"}


@dataclasses.dataclass(frozen=True)
class Verdict:
    outcome: str
    evidence: str = ""


def _outcomes(output: str) -> list[str]:
    pieces = _MARK.split(output)
    return [
        "skipped" if outcome == "passed" and "SKIPPED:" in printed else outcome
        for printed, outcome in zip(pieces[::2], pieces[1::2], strict=False)
    ]


def _quoted(text: str) -> str:
    return f"```\n{text[:MOST_CHARACTERS_SHOWN]}\n```\n"


def _section(verdicts: list[Verdict]) -> Section:
    counts = collections.Counter(verdict.outcome for verdict in verdicts)
    summary = f"{counts['passed']} passed, {counts['failed']} failed"
    summary += "".join(f", {counts[k]} {k}" for k in ("skipped", "unfinished") if counts[k])
    evidence = "".join(verdict.evidence for verdict in verdicts)
    return Section(f"{summary}.\n{evidence}", counts["failed"] + counts["unfinished"], summary)


class _Cases:
    def __init__(self, trial: Trial, variables: dict[str, str], wrapper: list[str]) -> None:
        self.trial = trial
        self.variables = _MARKED | variables
        tests = [trial.program("ingot-tests"), f"--test-case={trial.cases}", "--no-colors"]
        self.command = wrapper + tests
        listing = trial.run([*tests, "--list-test-cases"]).output
        self.names = re.split(r"^=+\n", listing, flags=re.MULTILINE)[1].splitlines()
        if not self.names:
            raise ValueError(f"no test case matches '{trial.cases}'")

    def _run(self, cases: range, **more: str) -> tuple[list[str], int | None, str]:
        chosen = [f"--first={cases.start + 1}", f"--last={cases.stop}"]
        ending = self.trial.run(self.command + chosen, self.variables | more)
        # Those that the filters leave out are marked too, and print nothing.
        output = ending.output.replace("\n[case skipped]\n", "")
        return _outcomes(output), ending.status, _MARK.sub("", output)

    def _alone(self, case: int) -> Verdict:
        with tempfile.TemporaryDirectory() as folder:
            outcomes, status, output = self._run(range(case, case + 1), INGOT_DUMP=folder)
            if status == 0 and outcomes:
                return Verdict(outcomes[0])
            if status is None:
                return Verdict("unfinished", f"\nTime ran out for: {self.names[case]}\n")
            files = sorted(Path(folder).iterdir(), key=lambda file: file.stat().st_mtime_ns)
            kernels = "".join(_quoted(file.read_text()) for file in files[-MOST_KERNELS_SHOWN:])
        heading = f"\n### Failed: {self.names[case]}\n\nIts exit status was {status}.\n\n"
        return Verdict("failed", f"{heading}{_quoted(output)}\nIts last kernels:\n\n{kernels}")

    def _together(self, cases: range) -> list[Verdict]:
        outcomes, status, output = self._run(cases)
        # A sanitizer fails the process, and does not say for which case.
        if status and len(outcomes) == len(cases) and "failed" not in outcomes:
            outcomes = []
        verdicts = [
            Verdict(outcomes[k]) if outcomes[k : k + 1] in (["passed"], ["skipped"]) else None
            for k in range(len(cases))
        ]
        again = [
            verdict or self._alone(case) for verdict, case in zip(verdicts, cases, strict=True)
        ]
        if status and all(verdict.outcome in ("passed", "skipped") for verdict in again):
            heading = f"\n### Failed only together: {self.names[cases.start]}, and those after\n\n"
            again[0] = Verdict("failed", heading + _quoted(output))
        return again

    def run(self) -> Section:
        every = range(len(self.names))
        batches = [every[k : k + CASES_IN_PROCESS] for k in every[::CASES_IN_PROCESS]]
        with ThreadPoolExecutor(CORES) as pool:
            return _section([each for batch in pool.map(self._together, batches) for each in batch])


def on_device(trial: Trial) -> Section:
    variables = {"INGOT_TEST_DEVICES": trial.device, "INGOT_TEST_PROGRAMS": "100"}
    return _Cases(trial, variables, []).run()


def sanitized(trial: Trial, tool: str) -> Section:
    if not trial.is_cuda:
        return skipped("compute-sanitizer needs a CUDA device")
    if trial.run(["sh", "-c", "command -v compute-sanitizer"]).status != 0:
        return skipped("compute-sanitizer, of the CUDA toolkit, was not found")
    # Some cases make a call of the driver fail on purpose.
    wrapper = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1"]
    wrapper += ["--report-api-errors", "no", "--require-cuda-init", "no"]
    small = {"INGOT_TEST_SIMULATED": "1", "INGOT_TEST_PROGRAMS": "40"}
    return _Cases(trial, small | {"INGOT_TEST_DEVICES": trial.device}, wrapper).run()


def on_opencl(trial: Trial) -> Section:
    variables = {"INGOT_TEST_DEVICES": "opencl", "INGOT_TEST_PROGRAMS": "40"}
    # A container often has NVIDIA's driver without the file that tells the loader of it.
    if not any(Path("/etc/OpenCL/vendors").glob("*.icd")):
        variables["OCL_ICD_VENDORS"] = "libnvidia-opencl.so.1"
    listed = trial.run([trial.program("ingot"), "devices"], variables).output
    device = next(line for line in listed.splitlines() if line.startswith("opencl"))
    if "unavailable:" in device:
        return skipped(" ".join(device.split()))
    section = _Cases(trial, variables, []).run()
    return dataclasses.replace(section, text=_quoted(device) + section.text)


def exchange(trial: Trial) -> Section:
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    variables = trial.python_variables() | _MARKED | {"INGOT_TEST_DEVICES": trial.device}
    ending = trial.run([*command, str(TOP / "tests")], variables)
    verdicts = [Verdict(outcome) for outcome in _outcomes(ending.output)]
    if ending.status != 0 and Verdict("failed") not in verdicts:
        verdicts.append(Verdict("unfinished" if ending.status is None else "failed"))
    section = _section(verdicts)
    return dataclasses.replace(section, text=section.text + _quoted(_MARK.sub("", ending.output)))
