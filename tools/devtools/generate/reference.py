"""Writes the manual's page of functions."""

from devtools.generate.declarations import Family, Function

_OPENING = """\
# Function reference

Each of these functions has this name in C++, the [text language](language.md) and
[Python](python.md), and is reached by it through [`ingot_call`](c.md#operations) in C. The command
`ingot help sum` prints an entry. `tools/dev format` writes this page from the headers.

The signatures are in Python's form. Parameters after `*` go by keyword, and `None` selects a
default. In C++ the named options are members of a struct, so `sum(x, axis=1, keepdims=True)` is
`sum(x, {.axis = 1, .keepdims = true})`, and `linalg.solve` is `linalg::solve`. Each section
links to the header that has the exact C++ forms.
"""


def _row(function: Function) -> str:
    meaning = function.summary + "".join(f"<br>`{name}`: {text}" for name, text in function.notes())
    if function.fields:
        meaning += f"<br>It gives the tuple ({', '.join(function.fields)})."
    if function.aliases:
        meaning += f"<br>Outside C++ it is also {' and '.join(f'`{a}`' for a in function.aliases)}."
    escaped = meaning.replace("|", "\\|")
    return f"| `{function.name}({function.signature()})` | {escaped} |\n"


def page(families: list[Family]) -> dict[str, str]:
    text = _OPENING
    for family in families:
        text += f"\n## {family.title}\n\n"
        if family.header:
            name = family.header.partition("include/")[2]
            text += f"{family.introduction} C++ has them in [`<{name}>`](../{family.header}).\n\n"
        text += "| function | meaning |\n| --- | --- |\n" + "".join(map(_row, family.functions))
    return {"docs/reference.md": text}
