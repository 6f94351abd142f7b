"""Writes the manual's page of the names that Python's module computes by itself."""

import ast
import re
import textwrap

from devtools.generate.python import PACKAGE
from devtools.workspace import ROOT

_OPENING = """\
# Native names in Python

Ingot computes these itself. [NumPy computes](numpy.md#what-numpy-computes) its other functions.
`tools/dev format` writes this page from the package.
"""


def _section(title: str, names: list[str]) -> str:
    listed = ", ".join(f"`{name}`" for name in sorted(set(names)) if not name.startswith("_"))
    return f"\n## {title}\n\n{textwrap.fill(listed, 120)}\n"


def _members_of_arrays() -> list[str]:
    stub = ast.parse((ROOT / PACKAGE / "_core.pyi").read_text())
    array = next(each for each in stub.body if getattr(each, "name", "") == "Array")
    return [each.name for each in ast.walk(array) if isinstance(each, ast.FunctionDef)]


def page(modules: dict[str, str]) -> dict[str, str]:
    """`modules` has the text of the package's generated files."""
    text = _OPENING
    for module in ("__init__", "linalg", "fft", "random"):
        listed = re.findall(r"(?ms)^__all__ = (\[.*?\])", modules[f"{PACKAGE}/{module}.py"])[0]
        text += _section(f"ingot.{module}".removesuffix(".__init__"), ast.literal_eval(listed))
    return {"docs/numpy-names.md": text + _section("Arrays", _members_of_arrays())}
