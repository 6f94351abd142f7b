"""Runs clang-tidy on several files as one, since most of its time goes to their common headers."""

import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from devtools.workspace import ROOT

_MOST_FILES = 12
_INCLUDE = re.compile(r"^#include .*\n", re.MULTILINE)
_ANONYMOUS = re.compile(r"^namespace \{\n(.*?)^\}  // namespace\n", re.MULTILINE | re.DOTALL)
# The first name on a line at the margin that is followed by what can follow a declared name.
_DECLARED = re.compile(
    r"^(?!using \w+::)[a-zA-Z\[].*?\b(\w+)(?:\(| = | \{| :| final|\[\]|;)", re.MULTILINE
)
_USING = re.compile(r"^ *using [\w:]+::(\w+);", re.MULTILINE)


def _private_names(text: str) -> set[str]:
    return {name for block in _ANONYMOUS.findall(text) for name in _DECLARED.findall(block)}


def _needs_to_be_alone(text: str) -> bool:
    """In company, another file's use of a name would hide that this one's `using` is idle."""
    idle = any(len(re.findall(rf"\b{name}\b", text)) == 1 for name in _USING.findall(text))
    return idle or re.search(r"^int main\(", text, re.MULTILINE) is not None


def batches(commands: dict[str, list[str]]) -> Iterator[list[str]]:
    """Sources of one folder and one command, whose private names do not seem to clash."""
    found: dict[object, list[tuple[list[str], set[str]]]] = defaultdict(list)
    for file, command in commands.items():
        text = (ROOT / file).read_text()
        if not file.endswith(".cc") or _needs_to_be_alone(text):
            yield [file]
            continue
        names = _private_names(text)
        similar = found[Path(file).parent, *command[:-1]]
        fitting = [
            (fs, taken) for fs, taken in similar if len(fs) < _MOST_FILES and not taken & names
        ]
        if not fitting:
            similar.append(([], set()))
        files, taken = fitting[0] if fitting else similar[-1]
        files.append(file)
        taken |= names
    yield from (files for similar in found.values() for files, _ in similar)


def pass_together(files: list[str], command: list[str]) -> bool:
    """If they do not, each must be checked by itself, to tell whether and where it is at fault."""
    text = ""
    for file in files:
        own = (ROOT / file).read_text()
        for line in set(_INCLUDE.findall(text)):
            own = own.replace(line, "", 1)
        text += own
    with tempfile.NamedTemporaryFile("w", suffix=".cc") as joined:
        print(text, end="", file=joined, flush=True)
        tidy = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy", joined.name]
        # The command has the compiler first, and "-c FILE" last.
        result = subprocess.run(
            [*tidy, "--", *command[1:-2]], cwd=ROOT, capture_output=True, check=False
        )
    return result.returncode == 0
