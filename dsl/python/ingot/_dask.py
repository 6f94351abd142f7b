"""Arrays as the chunks of Dask's workers.

A worker asks for the size of each result before its task returns. That is the one moment at which
it runs our code between a chain of fused tasks and the next, so a chunk is computed then.
"""

import contextlib
import functools
import importlib
import sys
from typing import Any

from ingot import _core
from ingot._core import Array


def _current_worker() -> Any:
    """The worker whose task this thread is running, or None."""
    distributed = sys.modules.get("distributed")
    with contextlib.suppress(ValueError):
        return None if distributed is None else distributed.get_worker()
    return None


def _give_back_memory(worker: Any) -> None:
    """Spilling a chunk only frees its buffer for the next, so the worker would see no gain."""
    limit = worker.memory_manager.memory_limit
    if limit and worker.monitor.get_process_memory() > limit / 2:
        _core.trim()


def _watch_memory(worker: Any) -> None:
    if "ingot" not in worker.periodic_callbacks:
        periodic = importlib.import_module("tornado.ioloop").PeriodicCallback
        worker.periodic_callbacks["ingot"] = periodic(
            functools.partial(_give_back_memory, worker), 50
        )
        worker.periodic_callbacks["ingot"].start()


def _sizeof(x: Array) -> int:
    if (worker := _current_worker()) is not None:
        if "ingot" not in worker.periodic_callbacks:
            worker.loop.add_callback(_watch_memory, worker)
        # It stays pending, and the error comes again in the task that reads it.
        with contextlib.suppress(IndexError, ValueError):
            _core.eval(x)
    return object.__sizeof__(x) + x.nbytes


Array.__sizeof__ = _sizeof  # type: ignore[assignment,method-assign]
