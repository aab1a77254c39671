"""Work on the workers of a Dask scheduler.

joblib only names the client. Its backend would wait for ever on a task that Dask has given up, and
cancels nothing when a run stops.
"""

from __future__ import annotations

import math
import queue
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import joblib

from exactune._errors import InputError
from exactune.geometry._checks import Check
from exactune.search._budget import Budget, StopError
from exactune.search._processes import sendable_errors

if TYPE_CHECKING:
    from distributed import Client, Future

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")

_SECONDS_BETWEEN_CHECKS = 0.05
_LOST = "the Dask scheduler was lost, or the work was cancelled there"


def active_client() -> Client | None:
    backend, _ = joblib.parallel.get_active_backend()
    return backend.client if type(backend).__name__ == "DaskDistributedBackend" else None


def on_dask_workers(
    client: Client,
    work: Callable[[_Item, Check], _Value],
    items: Sequence[_Item],
    collect: Callable[[int, _Value], None],
    budget: Budget,
) -> None:
    """`collect` gets each item's index and value. However this ends, the workers stop too."""
    from distributed import KilledWorker

    def check() -> None:
        budget.check()
        if client.status != "running":
            raise InputError(_LOST)

    check()
    if not client.nthreads():
        warnings.warn("the Dask scheduler has no workers yet; waiting for one", stacklevel=2)
    waiting: dict[Future[_Value], int] = {}
    done: queue.SimpleQueue[Future[_Value]] = queue.SimpleQueue()
    try:
        for index, item in enumerate(items):
            check()
            # As one object, so that Dask does not look inside the example for tasks.
            future = client.submit(partial(_in_a_worker, work, item, budget.memory), pure=False)
            waiting[future] = index
            future.add_done_callback(done.put)
        while waiting:
            check()
            with suppress(queue.Empty):
                future = done.get(timeout=_SECONDS_BETWEEN_CHECKS)
                if future.cancelled():
                    raise InputError(_LOST)
                collect(waiting.pop(future), future.result())
    except KilledWorker as error:
        # Dask ends a worker that outgrows its memory, and gives up a task that has ended several.
        raise MemoryError from error
    finally:
        for future in waiting:
            future.release()


def _in_a_worker(
    work: Callable[[_Item, Check], _Value], item: _Item, memory: float | None
) -> _Value:
    from distributed import get_worker

    worker, budget = get_worker(), Budget(math.inf, memory)
    task = worker.state.tasks[worker.get_current_task()]

    def check() -> None:
        if task.state == "cancelled":
            raise StopError
        budget.check()

    with sendable_errors():
        return work(item, check)
