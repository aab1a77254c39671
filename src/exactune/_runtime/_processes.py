"""Runs work in other processes, which can be ended at once and never outlive this process.

Users' Python functions need processes to run in parallel. joblib's pool is shared with the user's
own work, so it cannot be ended at a time limit; it also survives a killed parent and hangs after a
fork. So each worker here is a fresh interpreter with two pipes, which runs `_worker.py` and shares
no lock or queue. One more process, the *guard*, kills the workers if this one dies.
"""

import atexit
import fcntl
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import cloudpickle
import joblib

from exactune._checks import Check
from exactune._runtime._threads import Deliver, supervise, take_next
from exactune._runtime._worker import Assignment, Failure, serve

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")

# Batches grow until they take about this long, so that small items do not wait for the pipes.
_SECONDS_PER_BATCH = 0.1
# Starting a worker takes longer than many a search, so workers wait this long for the next call.
_IDLE_SECONDS = 300
# The environment variables that limit the threads of numerical libraries in a worker.
_THREAD_LIMITS = [
    *(
        f"{library}_NUM_THREADS"
        for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
    ),
    "VECLIB_MAXIMUM_THREADS",
]
# The guard's input closes when this process ends in any way, and it then kills the workers' group.
# A thread in each worker could not do that while a user's function holds the interpreter's lock.
_GUARD = "import os, signal; os.read(0, 1); os.killpg(0, signal.SIGKILL)"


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
    waiting = deque(range(len(items)))

    def feed(worker: Worker, deliver: Deliver[_Value]) -> None:
        worker.send(assignment)
        worker.receive()  # The worker acknowledges the assignment, or reports a failure.
        size = 1
        while batch := [i for _ in range(size) if (i := take_next(waiting)) is not None]:
            began = time.monotonic()
            worker.send(_pickled([items[index] for index in batch]))
            for index in batch:
                deliver(index, worker.receive())
            size = size * 2 if time.monotonic() - began < _SECONDS_PER_BATCH else size // 2
            # Toward the end the batches shrink, so that the workers finish together.
            size = max(min(size, len(waiting) // (4 * processes)), 1)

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


def _pipe() -> list[int]:
    """Return a pipe's ends, numbered above the standard streams, which a caller may have closed."""
    ends = os.pipe()
    try:
        return [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 3) for end in ends]
    finally:
        for end in ends:
            os.close(end)


class Worker:
    """One worker process, which joins the process group `group` and may use `cores` cores."""

    def __init__(self, group: int, cores: int) -> None:
        (its_requests, requests), (replies, its_replies) = _pipe(), _pipe()
        self._requests, self._replies = open(requests, "wb"), open(replies, "rb")  # noqa: SIM115
        program = (
            f"import sys; sys.path[:] = sys.argv[1:]; from {serve.__module__} import serve; "
            f"serve({its_requests}, {its_replies})"
        )
        try:
            # Unbuffered, so that what the user's function prints is not lost at the end.
            self.process = subprocess.Popen(
                [sys.executable, "-u", "-c", program, *map(str, sys.path)],
                stdin=subprocess.DEVNULL,
                env={**dict.fromkeys(_THREAD_LIMITS, str(cores)), **os.environ},
                pass_fds=(its_requests, its_replies),
                process_group=group,
            )
        finally:
            os.close(its_requests)
            os.close(its_replies)

    def send(self, request: object) -> None:
        with suppress(BrokenPipeError):  # Then `receive` says what happened.
            pickle.dump(request, self._requests)
            self._requests.flush()

    def receive(self) -> Any:
        """Wait for the next item's value, or raise what its work raised."""
        try:
            reply = pickle.load(self._replies)
        except (EOFError, pickle.UnpicklingError):
            raise BrokenProcessPool(
                f"a worker process ended with exit code {self.process.wait()}; it may have run out "
                "of memory, or the function crashed. With n_jobs=1 it runs in your own process"
            ) from None
        if isinstance(reply, Failure):
            raise reply.error from RuntimeError(f"in a worker process:\n{reply.traceback}")
        return reply

    def disconnect(self) -> None:
        # Close the raw pipes, since the buffers' locks may belong to a thread lost in a fork.
        self._requests.raw.close()
        self._replies.raw.close()


class WorkerPool:
    """Workers and their guard, in a process group of their own that Ctrl-C does not reach."""

    def __init__(self) -> None:
        self.workers: list[Worker] = []
        self._guard = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _GUARD],
            stdin=subprocess.PIPE,
            bufsize=0,
            process_group=0,
        )
        _open.add(self)

    def grow(self, size: int) -> None:
        while len(self.workers) < size:
            self.workers.append(Worker(self._guard.pid, max(joblib.cpu_count() // size, 1)))

    @property
    def is_alive(self) -> bool:
        return all(process.poll() is None for process in self._processes)

    def kill(self) -> None:
        """End the workers and whatever they have started."""
        with suppress(ProcessLookupError, PermissionError):  # They may all have ended.
            os.killpg(self._guard.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        for process in self._processes:
            process.wait()
        self.disconnect()

    def disconnect(self) -> None:
        _open.discard(self)
        assert self._guard.stdin is not None
        self._guard.stdin.close()
        for worker in self.workers:
            worker.disconnect()
        for process in self._processes:
            process.poll()  # In a forked child, this notes that there is nobody to wait for.

    @property
    def _processes(self) -> list[subprocess.Popen[bytes]]:
        return [self._guard, *(worker.process for worker in self.workers)]


_open: set[WorkerPool] = set()
# The idle pools, each with the timer that will close it. Whoever removes a pool from here owns it.
_idle: dict[WorkerPool, threading.Timer] = {}


@contextmanager
def borrowed_pool(size: int) -> Iterator[WorkerPool]:
    """Lend one caller a pool of at least `size` workers. An exception ends them."""
    pool = _idle_pool() or WorkerPool()
    try:
        pool.grow(size)
        yield pool
    except BaseException:
        pool.close()
        raise
    _idle[pool] = timer = threading.Timer(_IDLE_SECONDS, _close_if_idle, [pool])
    timer.daemon = True
    timer.start()


def _idle_pool() -> WorkerPool | None:
    for pool in list(_idle):
        if timer := _idle.pop(pool, None):
            timer.cancel()
            if pool.is_alive:
                return pool
            pool.close()
    return None


def _close_if_idle(pool: WorkerPool) -> None:
    if _idle.pop(pool, None):
        pool.close()


@atexit.register
def _close_idle_pools() -> None:
    for pool in list(_idle):
        _close_if_idle(pool)


def _leave_pools_to_the_parent() -> None:
    """Forget all pools in a forked child.

    The child must neither use its parent's workers nor keep their guard's input open.
    """
    _idle.clear()
    for pool in list(_open):
        pool.disconnect()


os.register_at_fork(after_in_child=_leave_pools_to_the_parent)
