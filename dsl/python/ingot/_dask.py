"""Arrays as the chunks of Dask's workers.

Dask has no way to register a lazy array. But a worker measures each result before its task returns,
so this puts a step before that measuring, which computes any arrays of Ingot's.
"""

import contextlib
import functools
import importlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

from ingot import _core
from ingot._core import Array


def _arrays_in(result: object) -> Iterator[Array]:
    if isinstance(result, Array):
        yield result
    elif isinstance(result, tuple | list | dict):
        items = result.values() if isinstance(result, dict) else result
        # A long list of anything else must not cost a step for each item.
        if len(items) < 100 or isinstance(next(iter(items)), Array):
            for item in items:
                yield from _arrays_in(item)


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


def _finish(measure: Callable[[object], int], result: object) -> int:
    if arrays := list(_arrays_in(result)):
        _core.eval(*arrays)
        with contextlib.suppress(ValueError):
            worker = sys.modules["distributed"].get_worker()
            if "ingot" not in worker.periodic_callbacks:
                worker.loop.add_callback(_watch_memory, worker)
    return measure(result)


def _adapt_workers() -> None:
    workers: Any = sys.modules.get("distributed.worker")
    measure = getattr(workers, "sizeof", None)
    if measure is not None and getattr(measure, "func", None) is not _finish:
        workers.sizeof = functools.partial(_finish, measure)


def _sizeof(x: Array) -> int:
    # Workers in this process may have been imported after Ingot.
    _adapt_workers()
    return object.__sizeof__(x) + x.nbytes


_adapt_workers()
Array.__sizeof__ = _sizeof  # type: ignore[assignment,method-assign]
