"""Reads the registry's functions from their C++ declarations. See dsl/registry/registry.h."""

import dataclasses
import keyword
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from clang import cindex  # type: ignore[import-not-found]

from devtools import compile_commands
from devtools.workspace import ROOT, DevError

_ADAPTED = "registry::adapted::"
_MARKS = {"advice", "cpp_only", "fields", "positional", "variadic", "view"}
_Kind = cindex.CursorKind
Cursor = Any


@dataclasses.dataclass
class Parameter:
    name: str
    # As C++ spells it, without `const` and `&`.
    type: str
    # As Python spells it. None if the argument is required.
    default: str | None
    help: str = ""
    # For an option, such as "SumOptions::axis".
    member: str = ""
    by_position: bool = True
    # If it is an enumeration: its name in C++, and its values.
    enumeration: str = ""
    choices: tuple[str, ...] = ()


@dataclasses.dataclass
class Function:
    # Such as "linalg.solve".
    name: str
    # The C++ expression for its address.
    address: str
    # In the order of its signature, in which the options come last.
    parameters: list[Parameter]
    result: str
    # The names of the arrays in a result that is a struct.
    fields: list[str]
    summary: str
    marks: dict[str, str]
    aliases: list[str] = dataclasses.field(default_factory=list)

    def signature(self, entries: list[str] | None = None) -> str:
        """In Python's form. `entries` are the parameters as they should be written."""
        plain = [p.name + (f"={p.default}" if p.default else "") for p in self.parameters]
        entries = list(plain if entries is None else entries)
        positional = sum(p.by_position for p in self.parameters)
        if "variadic" in self.marks:
            entries[positional - 1] = "*" + entries[positional - 1]
        elif positional < len(entries):
            entries.insert(positional, "*")
        return ", ".join(entries)

    def notes(self) -> list[tuple[str, str]]:
        """What there is to say of each parameter."""
        notes = []
        for p in self.parameters:
            listed = ", ".join(f"'{choice}'" for choice in p.choices)
            if text := f"{p.help} It is one of {listed}.".strip() if listed else p.help:
                notes.append((p.name, text))
        return notes

    def help(self) -> str:
        return "\n".join([self.summary, *(f"{name}: {text}" for name, text in self.notes())])


@dataclasses.dataclass
class Family:
    title: str
    header: str
    introduction: str
    functions: list[Function]


def _refuse(cursor: Cursor, problem: str) -> DevError:
    return DevError(f"{cursor.location.file}:{cursor.location.line}: {cursor.spelling} {problem}")


def _comment(cursor: Cursor) -> tuple[str, dict[str, str]]:
    """Its text on one line, and its marks."""
    lines = [re.sub(r"^\s*///<? ?", "", line) for line in (cursor.raw_comment or "").splitlines()]
    marks = dict(line[1:].partition(" ")[::2] for line in lines if line.startswith("\\"))
    if unknown := set(marks) - _MARKS:
        raise _refuse(cursor, f"has the mark \\{unknown.pop()}, which is none of {sorted(_MARKS)}")
    if marks.get("view", "") not in ("", "read-only"):
        raise _refuse(cursor, "has a \\view mark that is neither plain nor read-only")
    return " ".join(line for line in lines if not line.startswith("\\")), marks


def _qualified(cursor: Cursor) -> str:
    """Its name within the namespace `ingot`."""
    outer = cursor.semantic_parent
    return str(
        cursor.spelling if outer.spelling == "ingot" else f"{_qualified(outer)}::{cursor.spelling}"
    )


def _bare(kind: Any) -> Any:
    return kind.get_pointee() if kind.kind == cindex.TypeKind.LVALUEREFERENCE else kind


def _default(cursor: Cursor, kind: str) -> str | None:
    text = "".join(token.spelling for token in cursor.get_tokens())
    if "=" not in text:
        if text.endswith("}"):
            raise _refuse(cursor, "needs = before its default")
        return None
    written = text.partition("=")[2]
    if written == "std::nullopt" or (written == "{}" and kind not in ("bool", "double", "Integer")):
        return "None"
    if found := re.fullmatch(r'\w+::(\w+)|"(.*)"', written):
        return f"'{found[1] or found[2]}'"
    if found := re.fullmatch(r"(-?[\d.]+(?:e[-+]?\d+)?|[a-z]+\d+)|Whole\((\d+)\)", written):
        return found[1] or found[2]
    if written not in ("true", "false"):
        raise _refuse(cursor, f"has the default {written}, which is no literal")
    return written.title()


def _parameter(cursor: Cursor) -> Parameter:
    kind = _bare(cursor.type)
    spelling = re.sub(r"^const |\b(std|ingot|dynamic)::", "", kind.spelling)
    if not cursor.spelling or keyword.iskeyword(cursor.spelling):
        raise _refuse(cursor, "is a parameter that needs a name which Python can use")
    parameter = Parameter(cursor.spelling, spelling, _default(cursor, spelling))
    inner = kind.get_template_argument_type(0) if spelling.startswith("optional<") else kind
    declared = inner.get_canonical().get_declaration()
    if declared.kind == _Kind.ENUM_DECL and declared.spelling != "DType":
        parameter.enumeration = _qualified(declared)
        parameter.choices = tuple(value.spelling for value in declared.get_children())
    return parameter


def _options(struct: Cursor) -> list[Parameter]:
    """Those that may go by position come first."""
    options = {}
    for field in struct.type.get_fields():
        option = options[field.spelling] = _parameter(field)
        option.help, option.member = _comment(field)[0], _qualified(field)
    positional = _comment(struct)[1].get("positional", "").split()
    if unknown := set(positional) - set(options):
        raise _refuse(struct, f"has no member {unknown.pop()}")
    for name, option in options.items():
        option.by_position = name in positional
    return [options[name] for name in positional] + [
        option for option in options.values() if not option.by_position
    ]


def _aliases() -> dict[str, list[str]]:
    aliases = defaultdict(list)
    table = (ROOT / "dsl/registry/aliases.inc").read_text()
    for alias, name in re.findall(r'\{"(.+)", "(.+)"\}', table):
        aliases[name].append(alias)
    return aliases


def describe(name: str, public: Cursor, called: Cursor, is_overloaded: bool) -> Function:
    """`public` has its help, and `called` its parameters."""
    summary, marks = _comment(public)
    if not summary:
        raise _refuse(public, "needs a /// comment, which is its help")
    parameters = []
    for argument in called.get_arguments():
        is_options = argument.spelling == "options"
        parameters += (
            _options(_bare(argument.type).get_declaration())
            if is_options
            else [_parameter(argument)]
        )
    address = "ingot::" + _qualified(called)
    if is_overloaded:
        address = (
            f"static_cast<std::add_pointer_t<{called.type.get_canonical().spelling}>>({address})"
        )
    result = called.result_type
    fields = []
    if result.spelling.endswith("Result"):
        renamed = _comment(result.get_declaration())[1].get("fields", "").split()
        fields = renamed or [field.spelling for field in result.get_canonical().get_fields()]
    spelling = re.sub(r"\w+::", "", result.spelling)
    return Function(name, address, parameters, spelling, fields, summary, marks)


def _declared(scope: Cursor) -> Iterator[Cursor]:
    for cursor in scope.get_children():
        if cursor.kind == _Kind.NAMESPACE and cursor.spelling != "detail":
            if scope.kind == _Kind.NAMESPACE or cursor.spelling == "ingot":
                yield from _declared(cursor)
        elif scope.kind == _Kind.NAMESPACE and cursor.kind in (
            _Kind.FUNCTION_DECL,
            _Kind.FUNCTION_TEMPLATE,
        ):
            yield cursor


def _parse(changed: dict[str, str]) -> dict[str, list[Cursor]]:
    """The overloads of each name."""
    folders = ["", *compile_commands.public_include_folders()]
    unit = cindex.TranslationUnit.from_source(
        str(ROOT / "dsl/registry/adapters.h"),
        ["-xc++-header", "-std=c++20", *(f"-I{ROOT / folder}" for folder in folders)],
        [(str(ROOT / path), text) for path, text in changed.items()],
        cindex.TranslationUnit.PARSE_SKIP_FUNCTION_BODIES,
    )
    if errors := [d.format() for d in unit.diagnostics if d.severity >= cindex.Diagnostic.Error]:
        raise DevError("\n".join(errors))
    overloads = defaultdict(list)
    for cursor in _declared(unit.cursor):
        overloads[_qualified(cursor)].append(cursor)
    return overloads


def _introduction(header: str) -> str:
    opening = (ROOT / header).read_text().partition("\n#pragma")[0].partition("\n//\n")[0]
    return " ".join(line.removeprefix("// ") for line in opening.splitlines())


def read_families(changed: dict[str, str]) -> list[Family]:
    """`changed` gives the text of the headers that are about to be written."""
    families = {}
    listing = (ROOT / "dsl/registry/families.h").read_text()
    for name, title in re.findall(r"#include <(.+)> +// (.+)", listing):
        header = "dsl/include/" + name
        families[str(ROOT / header)] = Family(title, header, _introduction(header), [])
    others = Family("Others", "", "", [])

    overloads, aliases = _parse(changed), _aliases()
    for qualified, cursors in overloads.items():
        plain = [cursor for cursor in cursors if cursor.kind == _Kind.FUNCTION_DECL]
        if not plain or qualified.startswith(_ADAPTED) or re.search(r"\boperator\b", qualified):
            continue
        public, adapted = plain[0], overloads.get(_ADAPTED + qualified)
        family = families.get(public.location.file.name, others if adapted else None)
        if family is None or "cpp_only" in _comment(public)[1]:
            continue
        if len(plain) > 1 and not adapted:
            raise _refuse(public, "is overloaded, and so needs a form in dsl/registry/adapters.h")
        name = qualified.replace("::", ".")
        called = adapted[0] if adapted else public
        if any(name in others for others in aliases.values()):
            raise _refuse(public, "is already a name in dsl/registry/aliases.inc")
        function = describe(name, public, called, not adapted and len(cursors) > 1)
        function.aliases = aliases[name]
        family.functions.append(function)
    return [*families.values(), others]


def all_functions(families: list[Family]) -> list[Function]:
    return [function for family in families for function in family.functions]
