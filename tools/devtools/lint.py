"""Runs the formatters and linters. A check that passed is remembered by the content it read."""

import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from devtools import compile_commands, generate, tidy
from devtools.tally import Tally
from devtools.workspace import ROOT, Language, select, written_in

_INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
_SUPPRESSED_COUNT = re.compile(r"^\d+ warnings? (and \d+ errors? )?generated\.\n", re.MULTILINE)

_CLANG_FORMAT = ["clang-format-22"]
_RUFF_FORMAT = ["ruff", "format", "--no-cache", "--quiet"]


@dataclass(frozen=True)
class Check:
    """A run of `tool` on `files`, whose verdict also depends on `reads` and `settings`."""

    tool: list[str]
    files: list[str]
    reads: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()

    def key(self) -> str:
        contents = [(file, _digest(file)) for file in (*self.files, *self.reads)]
        described = (_version(self.tool[0]), self.tool, self.settings, contents)
        return hashlib.sha256(repr(described).encode()).hexdigest()


@cache
def _digest(file: str) -> str:
    return hashlib.sha256((ROOT / file).read_bytes()).hexdigest()


@cache
def _version(program: str) -> bytes:
    return subprocess.check_output([program, "--version"])


@cache
def _included_by(file: str) -> list[str]:
    folders = [ROOT, ROOT / "bazel-bin", (ROOT / file).parent]
    folders += [ROOT / folder for folder in compile_commands.public_include_folders()]
    names = _INCLUDE.findall((ROOT / file).read_bytes())
    candidates = (folder / name.decode() for name in names for folder in folders)
    return [os.path.relpath(path, ROOT) for path in candidates if path.is_file()]


def _project_headers(file: str) -> set[str]:
    """Every file of the project, written or generated, that `file` may include, directly or not."""
    found: set[str] = set()
    pending = [file]
    while pending:
        new = set(_included_by(pending.pop())) - found
        found |= new
        pending += new
    return found


def _tidy_checks(files: list[str]) -> Iterator[Check]:
    commands = compile_commands.refresh()
    # A header is checked along with each source that includes it, and by itself if none does.
    covered = set().union(*(_project_headers(file) for file in files if not file.endswith(".h")))
    for file in files:
        if file not in covered:
            reads = (".clang-tidy", *sorted(_project_headers(file)))
            yield Check(["clang-tidy-22", "--quiet", "-p=."], [file], reads, tuple(commands[file]))


def _checks(files: list[str]) -> Iterator[Check]:
    if cpp := written_in(Language.CPP, files):
        yield Check([*_CLANG_FORMAT, "--dry-run", "--Werror"], cpp, (".clang-format",))
    if python := written_in(Language.PYTHON, files):
        yield Check([*_RUFF_FORMAT, "--diff"], python, ("ruff.toml",))
        yield Check(["ruff", "check", "--no-cache", "--quiet"], python, ("ruff.toml",))
        # Types cross files, so all the source is checked together.
        source = written_in(Language.PYTHON, select([]))
        source = [file for file in source if not file.startswith("tests/")]
        yield Check(["mypy", "--strict", f"--cache-dir={os.devnull}"], source)
    if starlark := written_in(Language.STARLARK, files):
        # The rule sets that these warnings ask for would have to be downloaded.
        native = ["cc-binary", "cc-common", "cc-info", "cc-library", "cc-test", "cc-toolchain"]
        native += ["sh-binary", "sh-test", "py"]
        warnings = ",".join(f"-native-{name}" for name in native)
        yield Check(["buildifier", "-mode=check", "-lint=warn", f"-warnings={warnings}"], starlark)
    if written_in(Language.SHELL, files):
        yield Check(["shellcheck"], written_in(Language.SHELL, select([])))


def _missing(program: str, files: list[str]) -> bool:
    if shutil.which(program):
        return False
    print(f"SKIPPED: {program} is not on the PATH; it would have been run on {len(files)} files")
    return True


def _run(check: Check, passed: Path) -> Tally:
    if _missing(check.tool[0], check.files):
        return Tally(skipped=1)
    stamp = passed / check.key()
    if not stamp.exists():
        result = subprocess.run(
            check.tool + check.files,
            cwd=ROOT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            check=False,
        )
        if result.returncode != 0:
            subject = check.files[0] if len(check.files) == 1 else f"{len(check.files)} files"
            output = _SUPPRESSED_COUNT.sub("", result.stdout)
            print(f"FAILED: {check.tool[0]} on {subject}\n{output}", end="")
            return Tally(failed=1)
        stamp.touch()
    return Tally(passed=1)


def _run_together(checks: list[Check], passed: Path) -> Tally:
    files = [check.files[0] for check in checks]
    can_join = len(checks) > 1 and shutil.which(checks[0].tool[0])
    if can_join and tidy.pass_together(files, list(checks[0].settings)):
        for check in checks:
            (passed / check.key()).touch()
    return sum((_run(check, passed) for check in checks), Tally())


def _generated_files() -> Tally:
    stale = generate.stale_files()
    if stale:
        print(f"FAILED: run `tools/dev format`, since these are out of date: {', '.join(stale)}")
    return Tally(failed=1) if stale else Tally(passed=1)


def lint(files: list[str], cache_folder: Path) -> Tally:
    passed = cache_folder / "lint"
    passed.mkdir(parents=True, exist_ok=True)
    jobs = [[check] for check in _checks(files)]
    cpp = written_in(Language.CPP, files)
    sources = {check.files[0]: check for check in _tidy_checks(cpp)} if cpp else {}
    due = {
        file: list(check.settings)
        for file, check in sources.items()
        if not (passed / check.key()).exists()
    }
    jobs += [[sources[file] for file in batch] for batch in tidy.batches(due)]
    jobs += [[check] for file, check in sources.items() if file not in due]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        longest_first = sorted(jobs, key=len, reverse=True)
        tally = sum(pool.map(lambda job: _run_together(job, passed), longest_first), Tally())
    tally += _generated_files()
    print(f"lint: {tally.failed} of {tally.passed + tally.failed} checks found problems")
    return tally


def reformat(files: list[str]) -> bool:
    formatters = {
        Language.CPP: [*_CLANG_FORMAT, "-i"],
        Language.PYTHON: _RUFF_FORMAT,
        Language.STARLARK: ["buildifier"],
    }
    succeeded = True
    for language, tool in formatters.items():
        chosen = written_in(language, files)
        if chosen and not _missing(tool[0], chosen):
            succeeded &= subprocess.call(tool + chosen, cwd=ROOT) == 0
    return succeeded
