"""Work in other processes on this machine."""

import os
import pickle
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import cloudpickle

from exactune._checks import Check
from exactune._runtime._pool import Worker, borrowed_pool
from exactune._runtime._threads import Deliver, claim, supervise
from exactune._runtime._worker import Assignment

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")

# Batches grow until they take about this long, so that small items do not wait for the pipes.
_SECONDS_PER_BATCH = 0.1


def in_processes(
    work: Callable[[_Item, Check], _Value],
    items: Sequence[_Item],
    collect: Callable[[int, _Value], None],
    check: Check,
    processes: int,
    memory: float | None,
) -> None:
    """Run `work` on each item in worker processes, and pass its index and value to `collect`.

    The processes share `memory` bytes. Any exception kills them.
    """
    assignment = Assignment(_pickled(work), memory, processes, sys.path, sys.argv, os.getcwd())
    unclaimed = deque(range(len(items)))

    def feed(worker: Worker, deliver: Deliver[_Value]) -> None:
        worker.send(assignment)
        worker.receive()
        size = 1
        while batch := [i for _ in range(size) if (i := claim(unclaimed)) is not None]:
            began = time.monotonic()
            worker.send(_pickled([items[index] for index in batch]))
            for index in batch:
                deliver(index, worker.receive())
            size = size * 2 if time.monotonic() - began < _SECONDS_PER_BATCH else size // 2
            # Toward the end the batches shrink, so that the workers finish together.
            size = max(min(size, len(unclaimed) // (4 * processes)), 1)

    with borrowed_pool(processes) as pool:
        feeders = [partial(feed, worker) for worker in pool.workers[:processes]]
        supervise(feeders, collect, check, stop=pool.kill)


def _pickled(value: object) -> bytes:
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        raise pickle.PicklingError(
            f"the function or an example cannot be sent to a worker process ({error}); "
            "pass n_jobs=1 to keep the work in your own process"
        ) from error
