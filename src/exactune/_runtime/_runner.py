"""Runs the work of one call, such as `tune`, in threads or processes and within its limits.

Long work calls a *check* now and then, which raises once the time or the memory is used up. Checks
enforce the limits only inside `limited` or `searching`. `searching` also catches the stop and notes
its cause, so that the caller can still return the best answer so far.
"""

import copy
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, TypeVar

from exactune import _native
from exactune._checks import Check, never_stop
from exactune._errors import InputError
from exactune._numbers import Number, positive, whole
from exactune._runtime._bar import Bar
from exactune._runtime._budget import Budget, OutOfReachError, StopError
from exactune._runtime._cache import Cache
from exactune._runtime._threads import in_threads

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")

# Under a time limit of fewer seconds than this, `grace` shrinks in proportion, to the least share.
_SHORT_LIMIT = 4
_LEAST_SHARE_OF_OVERTIME = 0.04


def _cores() -> int:
    """Return the cores that this process may use, also under a container's quota."""
    import joblib

    return int(joblib.cpu_count())


def _active_dask_client() -> Any:
    """Return the Dask client that is joblib's present backend, or None."""
    if (joblib := sys.modules.get("joblib")) is None:
        return None
    backend, _ = joblib.parallel.get_active_backend(prefer=None, require=None, verbose=0)
    return backend.client if type(backend).__name__ == "DaskDistributedBackend" else None


class Runner:
    """The workers and the budget of one call. `stop` says why its search was cut short."""

    def __init__(
        self,
        n_jobs: int | None,
        progress: bool | None,
        time_limit: Number | None = None,
        memory_limit: Number | None = None,
        cache: str | os.PathLike[str] | None = None,
    ) -> None:
        jobs = -1 if n_jobs is None else whole(n_jobs, "the number of jobs")
        if jobs == 0:
            raise InputError("the number of jobs cannot be 0; leave it out to use every core")
        # As in joblib, -1 means every core, -2 all but one, and so on.
        self.threads = jobs if jobs > 0 else max(_cores() + 1 + jobs, 1)
        self._dask_client = _active_dask_client()
        self.is_distributed = self._dask_client is not None
        # "unproved" (given up), "time_limit", "interrupted" or "limit" (of memory or cells).
        self.stop: str | None = None
        # With None, a proof that is out of reach is given up. Infinity insists on it.
        self.time_limit = time_limit
        self.has_deadline = time_limit not in (None, math.inf)
        self.cache = None if cache is None else Cache(cache)
        self._memory_limit = memory_limit
        self._seconds = (
            float(positive(time_limit, "the time limit")) if self.has_deadline else math.inf
        )
        self._budget = Budget(
            self._seconds,
            None if memory_limit is None else float(positive(memory_limit, "the memory limit")),
        )
        self._began = time.monotonic()
        self._is_limited = False
        self._between_checks: Check | None = None
        self._outer_check: Check = never_stop
        self._pause, self._is_paused = threading.Lock(), False
        self.bar = Bar(progress, lambda: self.seconds_left)

    def renewed(self, time_limit: Number | None = None) -> "Runner":
        """Return a runner for a further search with no bar, by default on the same terms.

        A proof that was out of reach is not tried again, unless there is a new time limit.
        """
        runner = Runner(self.threads, False, time_limit or self.time_limit, self._memory_limit)
        runner.cache, runner._outer_check = self.cache, self._outer_check
        if self.stop == "unproved" and runner.time_limit == self.time_limit:
            runner.stop = self.stop
        return runner

    def in_a_thread(self, check: Check, threads: int) -> "Runner":
        """Return a runner for one item of `each`, which stops when that item's check raises."""
        runner = copy.copy(self)
        runner.threads, runner._outer_check = threads, check
        return runner

    def __deepcopy__(self, memo: dict[int, object]) -> "Runner":
        """Return the runner itself. Copies of a result share it, as its lock cannot be copied."""
        return self

    @property
    def seconds_left(self) -> float:
        return self._budget.seconds_left

    @property
    def seconds_used(self) -> float:
        return time.monotonic() - self._began

    def set_aside(self, share: float, seconds: float) -> None:
        """End the search a share of the time limit and some seconds early, for what follows."""
        self._budget.set_aside = share * self._seconds + seconds

    def grace(self, seconds: float) -> float:
        """Return the time for work that follows the search, and usually gets so many seconds.

        A search that ended by itself leaves all the time that is left, so that without a time
        limit the answer owes nothing to the clock.
        """
        share = min(max(self._seconds / _SHORT_LIMIT, _LEAST_SHARE_OF_OVERTIME), 1)
        left = self.seconds_left if self.stop in (None, "unproved") else 0
        return max(share * seconds, left)

    def check(self) -> None:
        """Raise if the work is to stop. The thread that waits for workers calls this often."""
        self._check_budget()
        if self._between_checks and not self._is_paused:
            self._between_checks()

    def _check_budget(self) -> None:
        self._outer_check()
        if self._is_limited:
            self._budget.check()

    def _check_when_resumed(self) -> None:
        """The check of a worker thread, which waits here while the runner is `paused`."""
        with self._pause:
            self._check_budget()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Hold the running threads at their next check, so that other work gets their cores."""
        with self._pause:
            self._is_paused = True
            try:
                yield
            finally:
                self._is_paused = False

    @contextmanager
    def limited(self) -> Iterator[None]:
        """Enforce the budget inside this context: `check` raises once it is spent."""
        was_limited, self._is_limited = self._is_limited, True
        try:
            yield
        finally:
            self._is_limited = was_limited
            if self.cache:
                self.cache.report()

    @contextmanager
    def searching(self, between_checks: Check | None = None) -> Iterator[None]:
        """Enforce the budget inside this context, and end it quietly on a limit or Ctrl-C.

        `stop` then says why, and the caller goes on. `between_checks` is called at each check.
        """
        outer, self._between_checks = self._between_checks, between_checks
        try:
            with self.limited():
                yield
        except KeyboardInterrupt:
            self.stop = "interrupted"
        except StopError:
            self.stop = "time_limit"
        except OutOfReachError:
            self.stop = "unproved"
        except (_native.TooManyCellsError, MemoryError):
            self.stop = "limit"
        finally:
            self._between_checks = outer

    @contextmanager
    def overtime(self, seconds: float) -> Iterator[None]:
        """Give the work in this context a time limit of its own, which does not stop the run.

        When the time is up, the context ends quietly. Only Ctrl-C is noted in `stop`.
        """
        budget, stop = self._budget, self.stop
        self._budget = Budget(seconds, None)
        try:
            with self.searching():
                yield
        finally:
            self._budget = budget
            self.stop = self.stop if self.stop == "interrupted" else stop

    def map(
        self,
        work: Callable[[_Item, Check], _Value],
        items: Sequence[_Item],
        *,
        in_this_thread: bool = False,
    ) -> list[_Value]:
        """Run `work` on each item with no bar, and return the values in the order of the items."""
        values: list[Any] = [None] * len(items)
        self.each(work, items, values.__setitem__, in_this_thread=in_this_thread)
        return values

    def each(
        self,
        work: Callable[[_Item, Check], _Value],
        items: Sequence[_Item],
        collect: Callable[[int, _Value], None],
        label: str | None = None,
        *,
        in_this_thread: bool = False,
    ) -> None:
        """Run `work` on each item in threads, and pass its index and value to `collect`.

        Items are collected as they finish. A label shows a bar.
        """
        threads = 1 if in_this_thread else self.threads
        # Work that starts during a pause is what the pause is for, so its threads must not wait.
        check = self._check_budget if self._is_paused else self._check_when_resumed
        counted = partial(self.bar.advance, collect) if label else collect
        with self.bar.shown(label, len(items)) if label else nullcontext():
            in_threads(work, items, counted, self.check, threads, check_in_a_thread=check)

    def each_in_a_process(
        self,
        work: Callable[[_Item, Check], _Value],
        items: Sequence[_Item],
        collect: Callable[[int, _Value], None],
        label: str,
    ) -> None:
        """Do as `each`, on Dask's workers if that is joblib's backend, or else in processes."""
        processes = min(self.threads, len(items))
        if not items or (processes == 1 and not self.is_distributed):
            return self.each(work, items, collect, label)
        from exactune._runtime._dask import on_dask_workers
        from exactune._runtime._processes import in_processes

        self.check()
        memory, counted = self._budget.memory, partial(self.bar.advance, collect)
        with self.bar.shown(label, len(items)):
            if self._dask_client is not None:
                return on_dask_workers(self._dask_client, work, items, counted, self.check, memory)
            return in_processes(work, items, counted, self.check, processes, memory)
