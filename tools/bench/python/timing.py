"""Timing a call that may take from a microsecond to seconds."""

import statistics
import time
from collections.abc import Callable


def mean_time(run: Callable[[], object], count: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(count):
        run()
    return (time.perf_counter() - start) / count


def median_time(run: Callable[[], object], seconds: float = 0.5) -> float:
    """In batches of at least a millisecond."""
    count = max(1, int(1e-3 / mean_time(run)))
    times = [mean_time(run, count) for _ in range(3)]
    while sum(times) * count < seconds:
        times.append(mean_time(run, count))
    return statistics.median(times)
