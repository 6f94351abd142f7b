"""Files that are partly written by hand."""

import re

from devtools.workspace import ROOT, DevError

_SECTION = re.compile(r"(writes the next lines .*\n)(?s:.*?)(.* End of what is written\.)")


def with_section(path: str, text: str) -> str:
    """The file, with `text` between its two marks."""
    result, count = _SECTION.subn(lambda m: m[1] + text + m[2], (ROOT / path).read_text())
    if count != 1:
        raise DevError(f"{path} has lost the marks around its generated lines")
    return result
