"""Writes the Python package's declarations of the registry's functions, and its `__all__`."""

import ast
import re
import textwrap
from collections import defaultdict

from devtools.generate import ops
from devtools.generate.declarations import Family, Function, Parameter, all_functions
from devtools.generate.sections import with_section
from devtools.workspace import ROOT, DevError

PACKAGE = "dsl/python/ingot"
_FORMULAS = "dsl/include/ingot/formulas.h"
# For each submodule, the one that has the names which only Python gives it.
_SPELLINGS = {"fft": "_fft", "linalg": "_linalg", "random": "_generators"}

_TYPES = {
    "Array": "Array",
    "Axes": "Axes",
    "Csr": "csr_array",
    "DType": "DTypeLike",
    "Device": "Device | str",
    "End": "Operand | None",
    "Integer": "int",
    "None": "None",
    "Numbers": "float | Sequence[float]",
    "Operand": "Operand",
    "PadWidths": "Widths",
    "Scalar": "complex",
    "Shape": "Ints",
    "Value": "Any",
    "Whole": "int",
    "bool": "bool",
    "double": "float",
    "pair<double, double>": "tuple[float, float]",
    "string_view": "str",
    "variant<Scalar, Array>": "Operand",
    "variant<string_view, double, int>": "str | float",
}
_RESULTS = {"DType": "DType", "vector<Array>": "tuple[Array, ...]", "Shape": "tuple[int, ...]"}

_MODULE = '''\
"""{introduction}"""

# `tools/dev format` writes this file from the registry's declarations.
# mypy: disable-error-code="empty-body"
from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from ingot._core import Array, Device, DType, Outcome
from ingot._registry import native
from ingot._typing import Axes, DTypeLike, Ints, Operand, Widths
{imports}
{delegation}
__all__ = {names}

{body}'''


def _annotation(cpp: str) -> str:
    if found := re.fullmatch(r"(optional|vector)<(.*)>", cpp):
        inner = _annotation(found[2])
        return f"{inner} | None" if found[1] == "optional" else f"Sequence[{inner}]"
    if cpp not in _TYPES:
        raise DevError(f"the registry has no type {cpp}; it has {', '.join(_TYPES)}")
    return _TYPES[cpp]


def _entry(function: Function, p: Parameter) -> str:
    if p.choices:
        annotation = "str | None" if p.default == "None" else "str"
    elif "variadic" in function.marks and p.type.startswith("vector<"):
        annotation = _annotation(p.type[len("vector<") : -1])
    else:
        annotation = _annotation(p.type)
    if p.type == "DType" and p.default:
        return f"{p.name}: DTypeLike | None = None"
    return f"{p.name}: {annotation}" + (f" = {p.default}" if p.default else "")


def _declaration(function: Function, is_elementwise: bool) -> str:
    outcome = "elementwise" if is_elementwise else "computed"
    if function.result in ("DType", "None", "Shape", "Value"):
        outcome = "on_host"
    if "view" in function.marks:
        outcome = "read_only_view" if function.marks["view"] == "read-only" else "view"
    signature = function.signature([_entry(function, p) for p in function.parameters])
    if is_elementwise:
        signature = signature.replace("x: Array", "x: Operand")
    result = function.result
    result = result if function.fields else _RESULTS.get(result) or _annotation(result)
    summary = "\n    ".join(textwrap.wrap(function.summary, 88))
    mark = f'native("{function.name}", Outcome.{outcome}{f", {result}" if function.fields else ""})'
    takes_operands = all(
        p.type in ("Array", "Operand") and not p.default for p in function.parameters
    )
    if is_elementwise and takes_operands and function.name not in ("select", "where"):
        mark = f'elementwise("{function.name}")'
    if function.name.startswith("sparse."):
        mark = f'of_matrices("{function.name}")'
    return (
        f"@{mark}\n"
        f"def {function.name.rpartition('.')[2]}({signature}) -> {result}:\n"
        f'    """{summary}"""\n'
    )


def _overrides() -> dict[str, str]:
    """The module of each function that is marked with `overrides`."""
    return {
        name: path.stem
        for path in (ROOT / PACKAGE).glob("*.py")
        for name in re.findall(r'^@overrides\("(.+)"\)', path.read_text(), re.MULTILINE)
    }


class _Module:
    def __init__(self) -> None:
        self.introduction = "The functions of the registry that are at the top of the package."
        self.names: list[str] = []
        self.imports: list[str] = []
        self.classes: dict[str, str] = {}
        self.declarations: list[str] = []
        self.aliases: list[str] = []
        self.delegation = ""

    def add(self, name: str, override: str | None, otherwise: list[str], text: str) -> None:
        self.names.append(name)
        if override:
            self.imports.append(f"from ingot.{override} import {name}\n")
        else:
            otherwise.append(text)

    def text(self) -> str:
        return _MODULE.format(
            introduction="\n".join(textwrap.wrap(self.introduction, 92)),
            imports="".join(self.imports),
            delegation=self.delegation,
            names=sorted(self.names),
            body="".join([*self.classes.values(), *self.declarations, *self.aliases]),
        )


def _listed_by(module: str) -> list[str]:
    """The `__all__` of one of the package's modules."""
    source = (ROOT / PACKAGE / f"{module}.py").read_text()
    listed = re.search(r"^__all__ = (\[.*?\])", source, re.MULTILINE | re.DOTALL)
    if listed is None:
        raise DevError(f"{module}.py needs a list named __all__")
    return list(ast.literal_eval(listed[1]))


def _own_names(initialiser: str) -> set[str]:
    """The public names that the package's `__init__.py` imports or assigns."""
    names = set()
    for node in ast.walk(ast.parse(initialiser)):
        if isinstance(node, ast.alias):
            names.add(node.asname or node.name)
        elif isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            module = str(node.module).removeprefix("ingot.")
            names.update(_listed_by(module) if module != "_functions" else [])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return {
        name for name in names - {"*", "__all__", "__getattr__"} if not re.match("_[a-z]", name)
    }


def modules(families: list[Family]) -> dict[str, str]:
    overrides = _overrides()
    made: dict[str, _Module] = defaultdict(_Module)
    for family in families:
        for function in family.functions:
            prefix, _, name = function.name.rpartition(".")
            module = made[prefix]
            module.introduction = family.introduction if prefix else module.introduction
            text = _declaration(function, family.header in (ops.CPP_HEADER, _FORMULAS))
            module.add(name, overrides.get(function.name), module.declarations, text)
            if function.fields:
                fields = "".join(f"    {field}: Array\n" for field in function.fields)
                module.classes[function.result] = f"class {function.result}(NamedTuple):\n{fields}"
    for function in all_functions(families):
        home, _, name = function.name.rpartition(".")
        for alias in function.aliases:
            prefix, _, other = alias.rpartition(".")
            if prefix == home:
                text = f"{other} = {name}\n"
            else:
                # Two modules may each have a name of the other's, so neither imports the other.
                text = _declaration(function, False).replace(f"def {name}(", f"def {other}(")
            made[prefix].add(other, overrides.get(alias), made[prefix].aliases, text)
    made["linalg"].add("LinAlgError", "_errors", [], "")
    made[""].imports.append("from ingot._ufuncs import elementwise\n")
    made["sparse"].imports.append("from ingot._sparse import of_matrices\n")
    for name in _listed_by("_sparse"):
        made["sparse"].add(name, "_sparse", [], "")
    for prefix, spellings in _SPELLINGS.items():
        for name in _listed_by(spellings):
            made[prefix].add(name, spellings, [], "")
        finder = spellings if prefix == "random" else "_fallback"
        made[prefix].imports.append(f"from ingot.{finder} import attribute as _attribute\n")
        made[prefix].delegation = "__getattr__ = functools.partial(_attribute, __name__)"

    files = {f"{PACKAGE}/{prefix or '_functions'}.py": each.text() for prefix, each in made.items()}
    initialiser = f"{PACKAGE}/__init__.py"
    names = sorted(_own_names(with_section(initialiser, "")) | set(made[""].names))
    listed = textwrap.indent(textwrap.fill(" ".join(f'"{name}",' for name in names), 96), "    ")
    return files | {initialiser: with_section(initialiser, f"__all__ = [\n{listed}\n]\n")}
