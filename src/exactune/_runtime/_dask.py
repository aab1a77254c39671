"""Runs work on each of many items on a Dask cluster, and takes it all back after a stop.

Users choose Dask through joblib's `parallel_config`, but only the client is taken from there.
joblib's own backend would wait for ever on a task that Dask has given up, and cancels nothing when
a run stops. Here one thread submits tasks and receives their values, while the caller's thread
collects them and watches the limits.
"""

from __future__ import annotations

import math
import queue
import threading
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from exactune._checks import Check
from exactune._errors import InputError
from exactune._runtime._budget import Budget, StopError
from exactune._runtime._threads import Deliver, supervise
from exactune._runtime._worker import sendable

if TYPE_CHECKING:
    from distributed import Client, Future

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")

_SECONDS_BETWEEN_LOOKS = 0.05
# A stop must take back every task that the scheduler has, so it gets only so many at a time.
_SPARE_TASKS = 500
_LOST = "the Dask scheduler was lost, or the work was cancelled there"


def on_dask_workers(
    client: Client,
    work: Callable[[_Item, Check], _Value],
    items: Sequence[_Item],
    collect: Callable[[int, _Value], None],
    check: Check,
    memory: float | None,
) -> None:
    """Run `work` on each item on Dask's workers, and pass its index and value to `collect`.

    Each item may take `memory` bytes. However this ends, the workers stop.
    """
    from distributed import KilledWorker

    def require_scheduler() -> None:
        if client.status != "running":
            raise InputError(_LOST)

    def check_both() -> None:
        check()
        require_scheduler()

    check_both()
    if not (threads := sum(client.nthreads().values())):
        warnings.warn("the Dask scheduler has no workers yet; waiting for one", stacklevel=2)
    is_over, unsent = threading.Event(), deque(range(len(items)))
    waiting: dict[Future[_Value], int] = {}
    done: queue.SimpleQueue[Future[_Value]] = queue.SimpleQueue()

    def submit(index: int) -> None:
        # The call is one object, so that Dask does not look inside the example for tasks.
        future = client.submit(partial(_in_a_worker, work, items[index], memory), pure=False)
        waiting[future] = index
        future.add_done_callback(done.put)

    def receive(deliver: Deliver[_Value]) -> None:
        with suppress(queue.Empty):
            futures = [done.get(timeout=_SECONDS_BETWEEN_LOOKS)]
            futures += [done.get() for _ in range(done.qsize())]
            if any(future.cancelled() for future in futures):
                raise InputError(_LOST)
            for future, value in zip(futures, client.gather(futures), strict=True):
                deliver(waiting.pop(future), value)

    def stop() -> None:
        is_over.set()
        for future in waiting.copy():
            future.release()

    def exchange(deliver: Deliver[_Value]) -> None:
        try:
            while (unsent or waiting) and not is_over.is_set():
                if unsent and len(waiting) < threads + _SPARE_TASKS:
                    submit(unsent.popleft())
                else:
                    receive(deliver)
        except Exception:
            require_scheduler()
            raise
        finally:
            stop()

    try:
        supervise([exchange], collect, check_both, stop=stop)
    except KilledWorker as error:
        # Dask ends a worker that outgrows its memory, and gives up a task that has ended several.
        raise MemoryError from error


def _in_a_worker(
    work: Callable[[_Item, Check], _Value], item: _Item, memory: float | None
) -> _Value:
    """Run one item on a worker, and stop once the task is cancelled or outgrows its memory."""
    from distributed import get_worker

    worker, budget = get_worker(), Budget(math.inf, memory)
    task = worker.state.tasks[worker.get_current_task()]

    def check() -> None:
        if task.state == "cancelled":
            raise StopError
        budget.check()

    try:
        return work(item, check)
    except Exception as error:
        if (substitute := sendable(error)) is not error:
            raise substitute from None
        raise
