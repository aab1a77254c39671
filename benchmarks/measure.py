"""Time and memory."""

import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeAlias, TypeVar

Value = TypeVar("Value")
# A header, then rows.
Table: TypeAlias = Iterator[list[str]]


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def in_new_process(work: Callable[..., Value], *arguments: Any) -> Value:
    """So that `peak_megabytes` speaks of this work alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def verdict(multiple: float, must: float, aim: float) -> str:
    return "Aim" if multiple <= aim else "Must" if multiple <= must else "missed"
