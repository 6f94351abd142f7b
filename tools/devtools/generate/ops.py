"""Declares the public ops of the op table in the C++ and C headers."""

import re

from devtools.generate.sections import with_section
from devtools.workspace import ROOT, DevError

CPP_HEADER = "dsl/include/ingot/elementwise.h"
_C_HEADER = "dsl/include/ingot/ingot_c.h"
_ROW = re.compile(r' *ROW\((\w+), *([123]),[^"]*"\w+",[^"]*"(.+)"\)')
_PARAMETERS = ["Array x", "Operand x1, Operand x2", "Operand x1, Operand x2, Operand x3"]
_C_MACROS = ["INGOT_UNARY", "INGOT_BINARY", "INGOT_TERNARY"]


def read() -> list[tuple[str, int, str]]:
    """The name, the arity and the help of each."""
    table = (ROOT / "jit/support/op.h").read_text().partition("#define INGOT_PUBLIC_OPS")[2]
    rows = []
    for line in table.partition("\n\n")[0].splitlines()[1:]:
        if not (row := _ROW.match(line)):
            raise DevError(f"this is no ROW(name, arity, kinds, rule, cost, help):\n{line}")
        rows.append((row[1], int(row[2]), row[3]))
    return rows


def headers() -> dict[str, str]:
    cpp = c = distributed = ""
    for name, arity, text in read():
        cpp += f"/// {text}\nArray {name}({_PARAMETERS[arity - 1]});\n"
        c += f"{_C_MACROS[arity - 1]}({name})\n"
        distributed += f"INGOT_ON_PARTS({name})\n"
    sections = {CPP_HEADER: cpp, _C_HEADER: c, "dsl/include/ingot/distributed.h": distributed}
    return {path: with_section(path, text) for path, text in sections.items()}
