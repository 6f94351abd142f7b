"""The checkout: where it is, which files it has, and what language each is in."""

import os
from collections.abc import Iterator
from enum import Enum, auto
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BAZEL = (str(ROOT / "tools/dev"), "bazel")


class DevError(Exception):
    """A failure that its message explains in full."""


class Language(Enum):
    CPP = auto()
    PYTHON = auto()
    SHELL = auto()
    STARLARK = auto()


_LANGUAGES = {
    ".bazel": Language.STARLARK,
    ".bzl": Language.STARLARK,
    ".c": Language.CPP,
    ".cc": Language.CPP,
    ".h": Language.CPP,
    ".py": Language.PYTHON,
    ".pyi": Language.PYTHON,
    ".sh": Language.SHELL,
    ".ci/run": Language.SHELL,
    "WORKSPACE": Language.STARLARK,
    "tools/dev": Language.SHELL,
}


def written_in(language: Language, files: list[str]) -> list[str]:
    return [file for file in files if _LANGUAGES.get(Path(file).suffix or file) is language]


def _walk(top: Path) -> Iterator[Path]:
    if top.is_file():
        yield top
    # Bazel's output folders are symbolic links, which os.walk does not follow.
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name == ".ci" or not name.startswith(".")]
        yield from (Path(folder, name) for name in names)


def select(arguments: list[str]) -> list[str]:
    """The files at or under the given paths (or all of them), relative to the root."""
    tops = [Path(argument).resolve() for argument in arguments] or [ROOT]
    for top in tops:
        if not top.exists():
            raise DevError(f"{top} does not exist")
        if not top.is_relative_to(ROOT):
            raise DevError(f"{top} is outside the project")
    return sorted({str(file.relative_to(ROOT)) for top in tops for file in _walk(top)})
