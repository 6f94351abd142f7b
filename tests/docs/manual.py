"""Reads the manual's pages. given.md describes the marks on their blocks."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GIVEN = "tests/docs/given.md"
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]

# For each language, the marks that it takes. "" is no mark.
_ANYWHERE = {"file", "from", "covered-by", "not-run"}
_KINDS = {
    "c": {"", "compile-only"},
    "cmake": set(),
    "console": {"", "on"},
    "cpp": {"", "compile-only"},
    "python": {"", "ingot"},
    "sh": {"", "needs-gpu"},
    "text": {"output", "figure"},
}
_WITH_VALUE = {"file", "from", "covered-by", "on"}


@dataclass
class Block:
    page: str
    line: int
    heading: str
    language: str
    mark: str
    value: str
    text: str
    output: str | None = None
    """What it must print."""

    def __str__(self):
        return f"{self.page}:{self.line}"


@dataclass
class Page:
    name: str
    blocks: list[Block]
    headings: list[str]
    prose: str


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _fenced(name, line, heading, info, text):
    language, _, rest = info.partition(" ")
    mark, _, value = rest.partition("=")
    block = Block(name, line, heading, language, mark, value, text)
    known = language in _KINDS and mark in _KINDS[language] | _ANYWHERE
    if not known or bool(value) != (mark in _WITH_VALUE):
        raise ValueError(f"{block}: '{info}' is no kind of block; {GIVEN} lists the kinds")
    if printed := re.findall(r"(?://|#) prints (.*)", text):
        block.output = "\n".join(printed)
    return block


def _cell(name, line, heading, code):
    """A bare name is looked up, and anything else is run."""
    statement = f"using ingot::{code};" if re.fullmatch(r"[\w:]+", code) else f"(void)({code});"
    return Block(name, line, heading, "cpp", "cell", "", statement)


def parse(name, text):
    blocks, headings, prose = [], [], []
    heading, in_cpp_table = "", False
    lines = enumerate(text.splitlines(), 1)
    for number, line in lines:
        if fence := re.fullmatch(r"(\s*)(```+|~~~+)(.*)", line):
            indent, ticks, info = fence.groups()
            body = ""
            for _, inner in lines:
                if inner.strip() == ticks:
                    break
                body += inner.removeprefix(indent) + "\n"
            else:
                raise ValueError(f"{name}:{number}: the block has no end")
            blocks.append(_fenced(name, number + 1, heading, info, body))
            continue
        prose.append(line)
        if title := re.fullmatch(r"#+ (.*)", line):
            heading = title[1]
            headings.append(heading)
        elif in_cpp_table and line.startswith("|"):
            codes = re.findall("`([^`]*)`", line.split(" | ")[-1])
            blocks += [_cell(name, number, heading, code) for code in codes]
        else:
            in_cpp_table = line.endswith("| C++ |")
    return Page(name, blocks, headings, "\n".join(prose))


def read(name):
    return parse(name, (ROOT / name).read_text())


def examples(name):
    """The page's blocks in order, among those that it is given, each with its output."""
    page, given = read(name), read(GIVEN).blocks
    blocks = [block for block in given if block.heading == name]
    for heading in dict.fromkeys(["", *page.headings]):
        blocks += [block for block in given if block.heading == f"{name}#{anchor(heading)}"]
        blocks += [block for block in page.blocks if block.heading == heading]
    for before, block in zip([None, *blocks], blocks, strict=False):
        if block.mark == "output":
            if before is None or before.mark not in ("", "ingot") or before.output is not None:
                raise ValueError(f"{block}: this is the output of nothing")
            before.output = block.text
    return [block for block in blocks if block.mark != "output"]


def matches(shown, actual):
    """A line of `...` stands for any lines. Kernels' names and sizes depend on the machine."""

    def plain(text):
        text = re.sub(r"ingot_[0-9a-f]{8}|\d+ (groups?|lanes)\b", "_", text)
        return [" ".join(line.split()) for line in text.strip().splitlines()]

    lines = [r"(.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in plain(shown)]
    return re.fullmatch("".join(lines), "".join(f"{line}\n" for line in plain(actual))) is not None


def save_files(blocks, folder):
    for block in blocks:
        if block.mark == "file":
            (folder / block.value).write_text(block.text)
