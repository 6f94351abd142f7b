"""Dispatches a command of tools/dev: CACHE_FOLDER COMMAND [ARGUMENT...]."""

import sys
from pathlib import Path

from devtools import compile_commands, generate, lint, testing, workspace


def main(cache: Path, command: str, arguments: list[str]) -> bool:
    match command:
        case "compile-commands":
            compile_commands.refresh()
            return True
        case "format":
            generate.update()
            return lint.reformat(workspace.select(arguments))
        case "lint":
            return lint.lint(workspace.select(arguments), cache).failed == 0
        case "test":
            return testing.run(arguments, cache)
    raise workspace.DevError(f"no command '{command}'")


try:
    sys.exit(0 if main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]) else 1)
except workspace.DevError as error:
    sys.exit(f"tools/dev: {error}")
except KeyboardInterrupt:
    sys.exit(130)
