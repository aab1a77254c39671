"""Running work over the examples: threads, the progress bar, and stopping early."""

import copy
import math
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import joblib
from tqdm import tqdm

from exactune import _native
from exactune._errors import InputError
from exactune._numbers import Number, positive, whole
from exactune.geometry._checks import Check

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")


class _StopError(Exception):
    """Ends work whose time is up, or whose result is no longer wanted."""


class Runner:
    """The threads and the clock of one call. `status` says why its search ended."""

    def __init__(
        self, n_jobs: int | None, progress: bool | None, time_limit: Number | None = None
    ) -> None:
        jobs = -1 if n_jobs is None else whole(n_jobs, "the number of jobs")
        if jobs == 0:
            raise InputError("the number of jobs cannot be 0; leave it out to use every core")
        self.threads = jobs if jobs > 0 else max(joblib.cpu_count() + 1 + jobs, 1)
        self.status = "optimal"
        self._progress = progress
        seconds = float("inf" if time_limit is None else positive(time_limit, "the time limit"))
        self._deadline = time.monotonic() + seconds
        self.time_limit = time_limit
        self._is_searching = False

    def check(self) -> None:
        if self._is_searching and time.monotonic() > self._deadline:
            raise _StopError

    def expire(self) -> None:
        """Any further search stops as soon as it can."""
        self._deadline = -math.inf

    @contextmanager
    def searching(self) -> Iterator[None]:
        """Work that may be cut short. If it is, `status` says why and the caller goes on."""
        self._is_searching = True
        try:
            yield
        except KeyboardInterrupt:
            self.status = "interrupted"
        except _StopError:
            self.status = "time_limit" if self.status == "optimal" else self.status
        except _native.TooManyCellsError:
            self.status = "limit"
        finally:
            self._is_searching = False

    def map(self, work: Callable[[_Item, Check], _Value], items: Sequence[_Item]) -> list[_Value]:
        """Short work, with no bar. The values come in the order of the items."""
        values: dict[int, _Value] = {}
        self.each(work, items, values.__setitem__)
        return [values[index] for index in range(len(items))]

    def each(
        self,
        work: Callable[[_Item, Check], _Value],
        items: Sequence[_Item],
        collect: Callable[[int, _Value], None],
        label: str | None = None,
    ) -> None:
        """Pass each item's index and value to `collect`, as they finish. A label shows a bar."""
        crew = _Crew(self.check)

        def task(index: int) -> tuple[int, _Value]:
            with crew.working():
                return index, work(items[index], crew.check)

        try:
            with self.bar(label, total=len(items), unit="example") as bar:
                for index, value in self._run(task, len(items)):
                    collect(index, value)
                    bar.update()
        finally:
            crew.dismiss()

    def each_in_a_process(
        self,
        work: Callable[[_Item, Check], _Value],
        items: Sequence[_Item],
        collect: Callable[[int, _Value], None],
        label: str,
    ) -> None:
        """As `each`, for Python code, which threads would not speed up."""
        if (processes := min(self.threads, len(items))) == 1:
            return self.each(work, items, collect, label)
        # Each process has a monotonic clock of its own, for all that Python promises.
        check = partial(_stop_at, time.time() + self._deadline - time.monotonic())
        tasks = (joblib.delayed(_numbered)(i, work, item, check) for i, item in enumerate(items))
        parallel = joblib.Parallel(processes, return_as="generator_unordered")
        with self.bar(label, total=len(items), unit="example") as bar:
            for index, value in parallel(tasks):
                collect(index, value)
                bar.update()
        return None

    def bar(self, label: str | None, **style: object) -> tqdm:
        # For tqdm, None means a bar on a terminal only.
        hidden = True if label is None else None if self._progress is None else not self._progress
        return tqdm(desc=label, leave=False, disable=hidden, **style)

    def _run(self, task: Callable[[int], _Value], count: int) -> Iterable[_Value]:
        threads = min(self.threads, count)
        if threads == 1:
            # With `map`, a StopIteration in the work would pass for the end of the items.
            return (task(index) for index in range(count))
        parallel = joblib.Parallel(threads, require="sharedmem", return_as="generator_unordered")
        values: Iterable[_Value] = parallel(map(joblib.delayed(task), range(count)))
        return values


def _stop_at(deadline: float) -> None:
    if time.time() > deadline:
        raise _StopError


def _numbered(index: int, work: Callable[..., _Value], *arguments: object) -> tuple[int, _Value]:
    try:
        return index, work(*arguments)
    except Exception as error:
        try:
            copy.copy(error)
        except TypeError:  # Then it cannot be unpickled either, which would break the pool.
            raise RuntimeError("".join(traceback.format_exception(error))) from None
        raise


class _Crew:
    """Stops and awaits the running tasks, which joblib abandons after an error or Ctrl-C."""

    def __init__(self, check: Check) -> None:
        self._outer_check = check
        self._dismissed = False
        self._busy_threads: set[int] = set()
        self._changed = threading.Condition()

    def check(self) -> None:
        if self._dismissed:
            raise _StopError
        self._outer_check()

    @contextmanager
    def working(self) -> Iterator[None]:
        with self._changed:
            self.check()
            self._busy_threads.add(threading.get_ident())
        try:
            yield
        finally:
            with self._changed:
                self._busy_threads.discard(threading.get_ident())
                self._changed.notify_all()

    def dismiss(self) -> None:
        with self._changed:
            self._dismissed = True
            self._changed.wait_for(lambda: self._busy_threads <= {threading.get_ident()})
