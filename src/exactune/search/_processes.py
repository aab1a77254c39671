"""Work in other processes on this machine."""

import copy
import math
import multiprocessing
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import joblib

from exactune.geometry._checks import Check
from exactune.search._budget import Budget

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")

# Workers stop by themselves at the time limit. This is how long their word of it is awaited.
_GRACE_SECONDS = 0.5


def in_processes(
    work: Callable[[_Item, Check], _Value],
    items: Sequence[_Item],
    collect: Callable[[int, _Value], None],
    budget: Budget,
    processes: int,
    *,
    in_batches: bool,
) -> None:
    """`collect` gets each item's index and value. A stop loses those of an unfinished batch."""
    patience = max(budget.seconds_left, 0) + _GRACE_SECONDS
    parallel = joblib.Parallel(
        processes,
        return_as="generator_unordered",
        batch_size="auto" if in_batches else 1,
        timeout=patience if patience < math.inf else None,
    )
    terms = budget.for_workers(processes)
    tasks = (joblib.delayed(_numbered)(i, work, item, terms) for i, item in enumerate(items))
    try:
        for index, value in parallel(tasks):
            collect(index, value)
    except (TimeoutError, multiprocessing.TimeoutError):
        budget.check()
        raise


def _numbered(
    index: int,
    work: Callable[[_Item, Check], _Value],
    item: _Item,
    terms: tuple[float, float | None, int],
) -> tuple[int, _Value]:
    with sendable_errors():
        return index, work(item, Budget.in_a_worker(*terms).check)


@contextmanager
def sendable_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        try:
            copy.copy(error)
        except TypeError:  # Then it cannot be unpickled either, which would break the pool.
            raise RuntimeError("".join(traceback.format_exception(error))) from None
        raise
