"""One call's work over the examples: where it runs, how far it is, and why it stopped."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import joblib
from tqdm import tqdm

from exactune import _native
from exactune._errors import InputError
from exactune._numbers import Number, positive, whole
from exactune.geometry._checks import Check
from exactune.search._budget import Budget, StopError
from exactune.search._cache import Cache
from exactune.search._dask import active_client, on_dask_workers
from exactune.search._processes import in_processes
from exactune.search._threads import in_threads

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")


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
        self._dask_client = active_client()
        self.is_distributed = self._dask_client is not None
        self.status = "optimal"
        self.time_limit = time_limit
        self.cache = None if cache is None else Cache(cache)
        self._progress, self._memory_limit = progress, memory_limit
        self._budget = Budget(
            math.inf if time_limit is None else float(positive(time_limit, "the time limit")),
            None if memory_limit is None else float(positive(memory_limit, "the memory limit")),
        )
        self._is_searching = False
        self._shown: tqdm | None = None
        self._cells: dict[object, int] = {}

    def renewed(self) -> "Runner":
        """For a further search on the same terms, with no bar."""
        runner = Runner(self.threads, False, self.time_limit, self._memory_limit)
        runner.cache = self.cache
        return runner

    def check(self) -> None:
        """Raise if the work is to stop. The thread that waits for workers calls this often."""
        self._check_budget()

    def _check_budget(self) -> None:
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
        with self._counting(collect, label, len(items)) as counted:
            in_threads(
                work, items, counted, self.check, self.threads, check_in_a_thread=self._check_budget
            )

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
        memory = self._budget.memory
        with self._counting(collect, label, len(items)) as counted:
            if self._dask_client is not None:
                return on_dask_workers(self._dask_client, work, items, counted, self.check, memory)
            return in_processes(work, items, counted, self.check, processes, memory)

    @contextmanager
    def bar(self, label: str | None, **style: object) -> Iterator[tqdm]:
        # For tqdm, None means a bar on a terminal only.
        hidden = True if label is None else None if self._progress is None else not self._progress
        with tqdm(desc=label, leave=False, disable=hidden, miniters=0, **style) as bar:
            # A check may run work of its own while an outer bar is shown.
            outer = self._shown, self._cells
            if label is not None:
                self._shown, self._cells = bar, {}
            try:
                yield bar
            finally:
                self._shown, self._cells = outer

    @contextmanager
    def _counting(
        self, collect: Callable[[int, _Value], None], label: str | None, total: int
    ) -> Iterator[Callable[[int, _Value], None]]:
        with self.bar(label, total=total, unit="example") as bar:

            def counted(index: int, value: _Value) -> None:
                collect(index, value)
                bar.update()

            yield counted
