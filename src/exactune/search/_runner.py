"""Running work over the examples: threads or processes, the progress bar, and stopping early."""

import copy
import math
import multiprocessing
import os
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import joblib
from tqdm import tqdm

from exactune import _native
from exactune._errors import InputError
from exactune._numbers import Number, positive, whole
from exactune.geometry._checks import Check
from exactune.search._budget import Budget, StopError
from exactune.search._cache import Cache

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")

# Workers stop by themselves at the time limit. This is how long their word of it is awaited.
_GRACE_SECONDS = 0.5


class Runner:
    """The workers and the budget of one call. `status` says why its search ended."""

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
        self.threads = jobs if jobs > 0 else max(joblib.cpu_count() + 1 + jobs, 1)
        backend, _ = joblib.parallel.get_active_backend()
        self.is_distributed = type(backend).__name__ == "DaskDistributedBackend"
        self.status = "optimal"
        self.time_limit = time_limit
        self.cache = None if cache is None else Cache(cache)
        self._progress = progress
        self._budget = Budget(
            math.inf if time_limit is None else float(positive(time_limit, "the time limit")),
            None if memory_limit is None else float(positive(memory_limit, "the memory limit")),
        )
        self._is_searching = False
        self._shown: tqdm | None = None
        self._cells: dict[object, int] = {}

    def check(self) -> None:
        if self._is_searching:
            self._budget.check()

    def expire(self) -> None:
        """Any further search stops as soon as it can."""
        self._budget.expire()

    @contextmanager
    def limited(self) -> Iterator[None]:
        """Work that raises once the budget is spent."""
        self._is_searching = True
        try:
            yield
        finally:
            self._is_searching = False
            if self.cache:
                self.cache.report()

    @contextmanager
    def searching(self) -> Iterator[None]:
        """Work that may be cut short. If it is, `status` says why and the caller goes on."""
        try:
            with self.limited():
                yield
        except KeyboardInterrupt:
            self.status = "interrupted"
        except StopError:
            self.status = "time_limit" if self.status == "optimal" else self.status
        except (_native.TooManyCellsError, MemoryError):
            self.status = "limit"
        if self.status != "optimal":
            self.expire()

    def count_cells(self, source: object, cells: int) -> None:
        """Show on the bar how many one example has so far."""
        if (bar := self._shown) is not None and not bar.disable:
            self._cells[source] = cells
            bar.set_postfix_str(
                f"{sum(self._cells.values()):,} cells{self.time_left}", refresh=False
            )
            bar.update(0)

    @property
    def time_left(self) -> str:
        left = max(self._budget.seconds_left, 0)
        return f", at most {left:.0f} s left" if left < math.inf else ""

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
                for index, value in self._run(task, len(items), is_short=label is None):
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
        """As `each`, on Dask's workers if that is joblib's backend, or else in local processes."""
        processes = min(self.threads, len(items))
        if not items or (processes == 1 and not self.is_distributed):
            return self.each(work, items, collect, label)
        self.check()
        budget = self._budget.for_workers(1 if self.is_distributed else processes)
        # As one tuple. Dask would scatter a large argument to one worker, and lose it with that.
        tasks = (joblib.delayed(_numbered)((i, work, item, budget)) for i, item in enumerate(items))
        patience = max(self._budget.seconds_left, 0) + _GRACE_SECONDS
        parallel = joblib.Parallel(
            -1 if self.is_distributed else processes,
            return_as="generator_unordered",
            batch_size=1 if self.cache or self.is_distributed else "auto",
            timeout=patience if patience < math.inf else None,
        )
        with self.bar(label, total=len(items), unit="example") as bar:
            try:
                for index, value in parallel(tasks):
                    collect(index, value)
                    bar.update()
            except (TimeoutError, multiprocessing.TimeoutError):
                self.check()
                raise
        return None

    @contextmanager
    def bar(self, label: str | None, **style: object) -> Iterator[tqdm]:
        # For tqdm, None means a bar on a terminal only.
        hidden = True if label is None else None if self._progress is None else not self._progress
        with tqdm(desc=label, leave=False, disable=hidden, miniters=0, **style) as bar:
            self._shown = bar
            try:
                yield bar
            finally:
                self._shown, self._cells = None, {}

    def _run(self, task: Callable[[int], _Value], count: int, is_short: bool) -> Iterable[_Value]:
        threads = min(self.threads, count)
        if threads <= 1:
            # With `map`, a StopIteration in the work would pass for the end of the items.
            return (task(index) for index in range(count))
        # Handing over a plain run takes a good part of the run's own time.
        batch = max(count // (8 * threads), 1) if is_short else 1
        parallel = joblib.Parallel(
            threads, require="sharedmem", return_as="generator_unordered", batch_size=batch
        )
        values: Iterable[_Value] = parallel(map(joblib.delayed(task), range(count)))
        return values


def _numbered(task: tuple[int, Callable[..., _Value], object, Any]) -> tuple[int, _Value]:
    index, work, item, budget = task
    try:
        return index, work(item, Budget.in_a_worker(*budget).check)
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
            raise StopError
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
