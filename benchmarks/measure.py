"""Time, memory, verdicts, and where the public data lie."""

import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

# docs/benchmarks.md lists the files and their sources.
DATA = Path(os.environ.get("EXACTUNE_DATA", Path(__file__).parents[2] / "shared" / "data"))

Value = TypeVar("Value")
# A header, then rows.
Table: TypeAlias = Iterator[list[str]]


def print_table(table: Table) -> list[list[str]]:
    """Print each row as soon as it is measured, and return them all."""
    rows = []
    for row in table:
        print(as_markdown(row, is_header=not rows), flush=True)
        rows.append(row)
    return rows


def as_markdown(row: list[str], *, is_header: bool) -> str:
    line = f"| {' | '.join(row)} |"
    return f"{line}\n{'|---' * len(row)}|" if is_header else line


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def median_multiple(
    work: Callable[[], object], baseline: Callable[[], object], repeats: int, baseline_repeats: int
) -> tuple[float, float]:
    """The seconds of both, in the round with the median ratio. The machine's speed drifts."""
    rounds = [
        (median_seconds(work, 1), median_seconds(baseline, baseline_repeats))
        for _ in range(repeats)
    ]
    return sorted(rounds, key=lambda pair: pair[0] / pair[1])[repeats // 2]


def in_new_process(work: Callable[..., Value], *arguments: Any) -> Value:
    """So that `peak_megabytes` speaks of this work alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def peak_megabytes() -> float:
    """For Linux. What `getrusage` says would include the parent's peak."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def verdict(multiple: float, must: float, aim: float) -> str:
    return "Aim" if multiple <= aim else "Must" if multiple <= must else "missed"
