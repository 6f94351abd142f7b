"""Asks Bazel how it compiles each file, for clang-tidy and for editors."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from devtools.workspace import BAZEL, ROOT, DevError, Language, select, written_in

# Headers and files outside every target are given this file's command.
_MODEL = "tests/main.cc"


def public_include_folders() -> list[str]:
    return sorted(str(folder.relative_to(ROOT)) for folder in ROOT.glob("*/include"))


def _portable(arguments: list[str]) -> Iterator[str]:
    """The command without its source, its outputs, or include folders that only a build creates."""
    rest = iter(arguments)
    for argument in rest:
        if argument in ("-c", "-o", "-MF", "-iquote", "-include-pch"):
            next(rest)
        elif argument.startswith("-Iexternal/"):
            yield f"-isystembazel-bin/../../../../../{argument[2:]}"
        elif not argument.startswith(("-MD", "-frandom-seed=", "-Ibazel-out/")):
            yield argument


def _query() -> dict[str, list[str]]:
    query = subprocess.run(
        [*BAZEL, "aquery", "--keep_going", "--output=jsonproto", "mnemonic(CppCompile, //...)"],
        capture_output=True,
        text=True,
        check=False,
    )
    commands = {}
    for action in json.loads(query.stdout or "{}").get("actions", []):
        arguments = action["arguments"]
        # //tools/pack compiles some files a second time, with main renamed.
        if not any(argument.startswith("-Dmain=") for argument in arguments):
            commands[arguments[arguments.index("-c") + 1]] = list(_portable(arguments))
    if _MODEL not in commands:
        raise DevError(f"Bazel could not list the compile commands:\n{query.stderr}")
    return commands


def _generate_headers() -> None:
    """Some sources include what ingot-lift writes. If it fails, they will say so."""
    command = [*BAZEL, "build", "--keep_going", "--build_tag_filters=lifted", "//..."]
    subprocess.run(command, capture_output=True, check=False)


def refresh() -> dict[str, list[str]]:
    """Writes compile_commands.json and returns the command of each C++ file."""
    known = _query()
    _generate_headers()
    includes = [
        "-iquote.",
        "-iquotebazel-bin",
        *(f"-I{folder}" for folder in public_include_folders()),
    ]
    commands = {}
    for file in written_in(Language.CPP, select([])):
        header = ["-xc++-header"] if file.endswith(".h") else []
        command = known.get(file, known[_MODEL])
        if file.endswith(".c"):
            command = [command[0], "-xc", "-std=c99", f"-iquotebazel-bin/{Path(file).parent}"]
        commands[file] = [*command, *includes, *header, "-c", file]
    entries = [
        {"directory": str(ROOT), "file": file, "arguments": arguments}
        for file, arguments in commands.items()
    ]
    (ROOT / "compile_commands.json").write_text(json.dumps(entries, indent=1) + "\n")
    return commands
