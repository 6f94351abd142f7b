"""Writes the registry's rows."""

import json

from devtools.generate import ops
from devtools.generate.declarations import Family, Function, all_functions

_FILE = """\
// `tools/dev format` writes this file from the declarations that "families.h" includes.
#include "dsl/registry/adapters.h"
#include "dsl/registry/bind.h"
#include "dsl/registry/registry.h"

namespace ingot {{

// clang-format off
{enumerations}
std::vector<dynamic::Callable> registry::generated_rows() {{
  return {{
{rows}  }};
}}
// clang-format on

}}  // namespace ingot
"""


def _enumeration(name: str, choices: tuple[str, ...]) -> str:
    listed = ", ".join(map(json.dumps, choices))
    return (
        f"template <> std::span<const std::string_view> dynamic::enumerators<{name}>() {{\n"
        f"  static constexpr std::string_view names[] = {{{listed}}};\n"
        "  return names;\n}\n"
    )


def _row(function: Function) -> str:
    members = "".join(f", &{p.member}" for p in function.parameters if p.member)
    body = f"body_of({function.address}{members})"
    texts = [function.help(), *([function.marks["advice"]] if "advice" in function.marks else [])]
    return (
        f'      {{"{function.name}", "{function.signature()}", {body},\n'
        f"       {', '.join(map(json.dumps, texts))}}},\n"
    )


def rows(families: list[Family]) -> dict[str, str]:
    from_table = {name for name, _, _ in ops.read()}
    functions = [f for f in all_functions(families) if f.name not in from_table]
    choices = {p.enumeration: p.choices for f in functions for p in f.parameters if p.choices}
    text = _FILE.format(
        enumerations="".join(_enumeration(*each) for each in choices.items()),
        rows="".join(map(_row, functions)),
    )
    return {"dsl/registry/rows.cc": text}
