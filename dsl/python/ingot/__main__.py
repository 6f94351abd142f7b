"""The `ingot` command."""

import os
import signal
import sys

from ingot import _core


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.run_command([os.fsencode(word) for word in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
