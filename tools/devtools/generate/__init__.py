"""Writes all that follows from the op table and from the declarations of the registry's functions.

`tools/dev format` runs this, and lint checks that the files are up to date.
"""

import subprocess

from devtools.generate import cpp, declarations, numpy_names, ops, python, reference
from devtools.workspace import ROOT

_FORMATTERS = {
    "cc": ["clang-format-22", "--assume-filename"],
    "h": ["clang-format-22", "--assume-filename"],
    "py": ["ruff", "format", "--no-cache", "--stdin-filename"],
}


def _formatted(path: str, text: str) -> str:
    command = _FORMATTERS.get(path.rpartition(".")[2])
    if command is None:
        return text
    return subprocess.check_output([*command, path], input=text, cwd=ROOT, text=True)


def stale_files() -> dict[str, str]:
    """The text that each file should have, for those that have another."""
    headers = ops.headers()
    families = declarations.read_families(headers)
    modules = python.modules(families)
    pages = reference.page(families) | numpy_names.page(modules)
    files = headers | cpp.rows(families) | modules | pages
    files = {path: _formatted(path, text) for path, text in files.items()}
    return {
        path: text
        for path, text in files.items()
        if not (ROOT / path).exists() or (ROOT / path).read_text() != text
    }


def update() -> None:
    for path, text in stale_files().items():
        (ROOT / path).write_text(text)
        print(f"wrote {path}")
