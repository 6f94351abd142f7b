"""What a part of the pack is given, and what it gives back."""

import dataclasses
import os
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parents[1]
CORES = len(os.sched_getaffinity(0))


@dataclasses.dataclass(frozen=True)
class Section:
    """A part's piece of the report, in Markdown."""

    text: str
    failures: int = 0
    summary: str = ""
    seconds: float = 0

    def outcome(self) -> str:
        verdict = self.summary or ("failed" if self.failures else "passed")
        return f"{verdict} ({self.seconds:.0f} s)"


def skipped(reason: str) -> Section:
    return Section(f"It was skipped: {reason}.\n", summary=f"skipped: {reason}")


@dataclasses.dataclass(frozen=True)
class Ending:
    # None if the part's time ran out.
    status: int | None
    output: str


def _joined(variable: str, *folders: object) -> dict[str, str]:
    return {variable: os.pathsep.join(filter(None, [*map(str, folders), os.getenv(variable)]))}


@dataclasses.dataclass(frozen=True)
class Trial:
    device: str
    deadline: float
    cases: str
    workloads: list[str]
    peers: list[str] | None
    scale: float

    @property
    def is_cuda(self) -> bool:
        return self.device.startswith("cuda")

    @property
    def mebibytes(self) -> str:
        """The size of an array that is to outgrow every cache."""
        return str(max(round(512 * min(self.scale, 1)), 1))

    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0)

    @staticmethod
    def program(name: str) -> str:
        return str(TOP / "bin" / name)

    @staticmethod
    def python_variables() -> dict[str, str]:
        """Those with which Python can import Ingot."""
        return _joined("PYTHONPATH", TOP / "python") | _joined("LD_LIBRARY_PATH", TOP / "lib")

    @staticmethod
    def start(command: list[str], variables: dict[str, str], **streams: Any) -> Any:
        toolkit = Path(os.getenv("CUDA_HOME", "/usr/local/cuda"), "bin")
        environment = os.environ | _joined("PATH", toolkit) | {"INGOT_CACHE_DIR": "off"} | variables
        return subprocess.Popen(
            command, env=environment, errors="replace", start_new_session=True, **streams
        )

    @staticmethod
    def stop(process: Any) -> None:
        """With its children, such as a sanitizer's program or a peer's compilers."""
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def run(self, command: list[str], variables: dict[str, str] | None = None) -> Ending:
        if self.seconds_left() == 0:
            return Ending(None, "")
        process = self.start(
            command, variables or {}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        try:
            output = process.communicate(timeout=self.seconds_left())[0]
            return Ending(process.returncode, output)
        except subprocess.TimeoutExpired:
            self.stop(process)
            return Ending(None, process.communicate()[0])
        finally:
            self.stop(process)
