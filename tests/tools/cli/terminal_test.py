#!/usr/bin/python3 -B
"""Progress and completion, as they appear on a pseudo-terminal."""

import contextlib
import fcntl
import os
import pty
import re
import shutil
import signal
import subprocess
import tempfile
import termios
import unittest
from pathlib import Path

INGOT = Path("tools/cli/ingot").absolute()
ERASE = "\r\x1b[K"
TICK = r"\r\d+\.\d s \(kernels compiled: \d+, launches: \d+\)\x1b\[K"


class Terminal:
    """A program whose streams and controlling terminal are a pseudo-terminal."""

    def __init__(self, command, folder, columns=200, **variables):
        self.device, other_end = pty.openpty()
        termios.tcsetwinsize(self.device, (50, columns))
        path = f"{INGOT.parent}:{os.environ['PATH']}"
        self.process = subprocess.Popen(
            ["sh", "-c", f"exec {command}"],
            cwd=folder,
            env=os.environ | {"TERM": "xterm", "HOME": str(folder), "PATH": path} | variables,
            stdin=other_end,
            stdout=other_end,
            stderr=other_end,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(other_end)
        self.shown = ""

    def _read(self):
        with contextlib.suppress(OSError):
            text = os.read(self.device, 4096).decode(errors="replace")
            self.shown += text
            return bool(text)
        return False

    def wait_for(self, pattern):
        while not (found := re.search(pattern, self.shown)):
            assert self._read(), f"no {pattern!r} in {self.shown!r}"
        return found

    def finish(self):
        while self._read():
            pass
        return self.process.wait()

    def close(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.device)


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, command, **options):
        return self.enterContext(contextlib.closing(Terminal(command, self.folder, **options)))


class Progress(Case):
    def start_blocked(self, name, rest="", **options):
        """A run that lasts until its output, a named pipe, is read."""
        os.mkfifo(self.folder / name)
        return self.start(f"ingot run 'x + 1' 'x=int8[9]' -o {name} {rest}", **options)

    def release(self, name):
        self.assertIn(b"NUMPY", (self.folder / name).read_bytes())

    def test_long_work_is_counted_and_the_line_is_erased_before_results(self):
        run = self.start_blocked("a.npy", "--stats /dev/stdout")
        run.wait_for("kernels compiled: 0, launches: 1")
        self.release("a.npy")
        self.assertEqual(run.finish(), 0)
        self.assertRegex(run.shown, rf"\A({TICK})+{re.escape(ERASE)}{{[^\x1b]*}}\r\n\Z")
        self.assertGreaterEqual(float(run.shown.split()[0]), 0.5)

    def test_the_line_is_erased_before_an_error(self):
        run = self.start("ingot bench 'x + arange(3)' 'x=int8[2]'")
        self.assertEqual(run.finish(), 1)
        self.assertIn(f"timing the first run\x1b[K{ERASE}ingot: 1:3: add", run.shown)

    def test_nothing_is_shown_off_a_terminal_or_on_one_that_cannot_erase(self):
        quiet = [self.start_blocked("a.npy", "2>errors"), self.start_blocked("b.npy", TERM="dumb")]
        self.start_blocked("c.npy").wait_for(r"\r[1-9]\d*\.\d s")
        self.release("a.npy")
        self.release("b.npy")
        self.assertEqual([(run.finish(), run.shown) for run in quiet], [(0, "")] * 2)
        self.assertEqual((self.folder / "errors").read_text(), "")

    def test_nothing_is_shown_from_the_background(self):
        run = self.start("bash -mc 'ingot bench 1 >result & wait $!'")
        self.assertEqual(run.finish(), 0)
        self.assertNotIn("timing", run.shown)
        self.assertIn("median", (self.folder / "result").read_text())

    def test_the_line_fits_a_narrow_terminal(self):
        line = self.start_blocked("a.npy", columns=12).wait_for(r"\r(.*?)\x1b")[1]
        self.assertEqual(len(line), 11)

    def test_bench_draws_only_between_its_timings(self):
        run = self.start("ingot bench 'x + 1' 'x=int8[9]'")
        self.assertEqual(run.finish(), 0)
        lines = run.shown[run.shown.index("timing the first") :].split("\x1b[K")
        self.assertEqual(len(lines), 4)
        self.assertRegex(lines[1], "^\rtiming more runs; the first took")
        self.assertEqual(lines[2], "\r")
        self.assertIn("the median of", lines[3])


class Completion(Case):
    LINES = (
        ("ingot du\t", "dump"),
        ("ingot --v\t", "--version"),
        ("ingot ca\tcl\t", "cache clear"),
        ("ingot completion z\t", "completion zsh"),
        ("ingot dump x --stage pl\t--target op\t", "dump x --stage plan --target opencl"),
        ("ingot dump x --stage=k\t", "dump x --stage=kernel"),
        ("ingot bench x --device r\t", "bench x --device reference"),
        ("ingot run --fi\t sig\t", "run --file signal.npy"),
        ("ingot run x x=sig\t-o sig\t", "run x x=signal.npy -o signal.npy"),
        ("ingot dump x --dev\t", "dump x --dev"),
    )

    def check(self, shell, *setup):
        name = shell.split()[0]
        if not shutil.which(name):
            print(f"\nSKIPPED: {name} is not installed")
            return
        (self.folder / "signal.npy").touch()
        session = self.start(shell)
        os.write(session.device, ("; ".join(setup) + "; echo rea''dy\n").encode())
        session.wait_for("ready")
        for number, (typed, expected) in enumerate(self.LINES):
            # Ctrl-A goes to the start of the line.
            os.write(session.device, f"{typed}\x01printf '<{number}:%s>' \n".encode())
            session.wait_for(rf"(<{number}:(?!%s)[^>]*>){{2}}[^<]")
            words = re.findall(rf"<{number}:(?!%s)([^>]*)>", session.shown)
            # zsh ends an option's name with =.
            line = " ".join(words[1:]).replace("= ", " ")
            self.assertEqual(line, expected, repr(typed))

    def test_bash(self):
        self.check("bash --norc", "source <(ingot completion bash)")

    def test_zsh(self):
        start = "bindkey -e; autoload compinit; compinit -u -D"
        self.check("zsh -f", start, "source <(ingot completion zsh)")

    def test_zsh_finds_the_script_by_itself(self):
        save = "ingot completion zsh >_ingot; fpath+=(~)"
        self.check("zsh -f", save, "bindkey -e; autoload compinit; compinit -u -D")

    def test_fish(self):
        self.check("fish --no-config", "ingot completion fish | source")


unittest.main()
