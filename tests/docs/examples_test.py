"""Every example of the manual but those in Python works, and prints what the manual shows."""

import re
import subprocess

import pytest
from manual import GIVEN, PAGES, ROOT, examples, matches, save_files

# A program writes this before each block's output.
SEPARATOR = "\x1e"
COMPILERS = {
    "c": "gcc -x c -std=c99 -pedantic",
    "cpp": "clang++-22 -x c++ -std=c++20 -Wno-missing-designated-field-initializers",
}
WARNINGS = "-Wall -Wextra -Werror -Wno-unused-variable"


def run(place, script, folder, options="-eo pipefail"):
    done = subprocess.run(
        ["bash", *options.split(), "-c", script],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, f"{place} failed:\n{done.stdout}"
    return done.stdout


def check_output(block, shown, actual):
    assert shown is None or matches(shown, actual), f"{block} prints:\n{actual}"


def compiled(page, language):
    marks = ("", "cell", "compile-only")
    return [b for b in examples(page) if b.language == language and b.mark in marks]


def page_source(blocks):
    """Each block's scope lies within the last one's, so it can use or hide earlier names."""
    source, closing = "", ""
    for block in blocks:
        code = f'\n#line {block.line} "{block.page}"\n' + re.sub("(?m)^#include.*", "", block.text)
        source += f'printf("{SEPARATOR}");'
        if block.mark == "cell":
            source += f"{{ using namespace ingot; {code} }}\n"
        elif block.mark == "compile-only":
            source += f"if (0) {{ {code} }}\n"
        else:
            source += f"{{ {code}"
            closing += "}"
    return source + closing


def program_source(language):
    """One translation unit for the whole manual. Its argument names the page to run."""
    includes, pages = ["#include <stdio.h>", "#include <string.h>"], ""
    for page in PAGES:
        blocks = compiled(page, language)
        includes += [line for block in blocks for line in re.findall("(?m)^#include.*", block.text)]
        pages += f'if (strcmp(argv[argc - 1], "{page}") == 0) {{ {page_source(blocks)} }}\n'
    common = "".join(block.text for block in compiled(GIVEN, language) if "/" not in block.heading)
    return "\n".join([common, *includes, "int main(int argc, char** argv) {", pages, "}\n"])


@pytest.fixture(scope="session")
def programs(home):
    for page in PAGES:
        save_files([block for block in examples(page) if block.value.endswith(".h")], home)
    run("lifting", 'for h in *.h; do ingot-lift "$h" -o "${h%.h}.ingot.h"; done', home)
    for language, compiler in COMPILERS.items():
        (home / f"{language}.source").write_text(program_source(language))
        flags = f"{WARNINGS} -O0 $(pkg-config --cflags --libs ingot)"
        run("compiling", f"{compiler} {language}.source {flags} -o {language}", home)
    return home


@pytest.mark.parametrize(
    ("page", "language"),
    [(page, language) for page in PAGES for language in COMPILERS if compiled(page, language)],
)
def test_compiled_examples(page, language, programs, folder):
    save_files(examples(page), folder)
    outputs = run(page, f"{programs / language} {page}", folder).split(SEPARATOR)[1:]
    for block, output in zip(compiled(page, language), outputs, strict=True):
        check_output(block, block.output, output)


def run_session(block, functions, folder):
    """Runs the lines that start with `$`. Only a session that shows an error may have one."""
    lines = re.findall(r"(?m)^\$ (.*)", block.text)
    script = functions + "".join(f"cat <<'END'\n$ {line}\nEND\n{line}\n" for line in lines)
    fails = "\ningot: " in block.text
    output = run(block, script + "true", folder, "" if fails else "-eo pipefail")
    if block.mark != "on" or block.value in run(block, "ingot devices", folder):
        check_output(block, block.text, output)


def commands(page):
    return [
        block
        for block in examples(page)
        if block.mark == "ingot"
        or (block.language in ("sh", "console") and block.mark in ("", "on", "needs-gpu"))
    ]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_commands(page, home, folder):
    save_files(examples(page), folder)
    inputs = functions = ""
    for block in commands(page):
        if block.language == "console":
            run_session(block, functions, folder)
            functions += "".join(re.findall(r"(?m)^\$ (\w+\(\) .*\n)", block.text))
        elif block.mark == "ingot" and block.page == GIVEN:
            inputs += block.text
        else:
            script = block.text
            if block.mark == "ingot":
                script = f"ingot run --file - <<'END'\n{inputs}{script}END"
            elif block.mark == "needs-gpu":
                script = re.sub(r"--device \S+", "--device reference", script)
            check_output(block, block.output, run(block, script, folder))


def unrun(page):
    return [block for block in examples(page) if block.mark in ("file", "from", "covered-by")]


@pytest.mark.parametrize("page", [page for page in PAGES if unrun(page)])
def test_blocks_that_are_checked_elsewhere(page):
    for block in unrun(page):
        if block.mark == "file":
            names = (block.value, block.value.replace(".h", ".ingot.h"))
            users = [b for b in examples(page) if b.mark in ("", "on")]
            assert any(n in b.text for n in names for b in users), f"nothing uses {block}"
        elif block.mark == "from":
            source = (ROOT / block.value).read_text()
            assert matches(f"...\n{block.text}...", source), f"{block} is not in {block.value}"
        else:
            assert (ROOT / block.value).exists(), f"{block}: there is no {block.value}"
