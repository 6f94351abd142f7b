"""The manual's Python works, and prints what the manual shows."""

import pytest
from manual import PAGES, examples, matches, save_files


def python_blocks(page):
    return [block for block in examples(page) if (block.language, block.mark) == ("python", "")]


@pytest.mark.parametrize("page", [page for page in PAGES if python_blocks(page)])
def test_python_examples(page, folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    save_files(examples(page), folder)
    names = {}
    for block in python_blocks(page):
        exec(compile("\n" * (block.line - 1) + block.text, block.page, "exec"), names)
        output = capsys.readouterr().out
        assert block.output is None or matches(block.output, output), f"{block} prints:\n{output}"
