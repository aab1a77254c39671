"""Work in threads, none of which outlives the call."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import joblib

from exactune.geometry._checks import Check
from exactune.search._budget import StopError

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")


def in_threads(
    work: Callable[[_Item, Check], _Value],
    items: Sequence[_Item],
    collect: Callable[[int, _Value], None],
    check: Check,
    threads: int,
    *,
    is_short: bool,
) -> None:
    """`collect` gets each item's index and value, in the caller's thread."""
    crew = _Crew(check)

    def task(index: int) -> tuple[int, _Value]:
        with crew.working():
            return index, work(items[index], crew.check)

    try:
        for index, value in _run(task, len(items), min(threads, len(items)), is_short):
            collect(index, value)
    finally:
        crew.dismiss()


def _run(
    task: Callable[[int], _Value], count: int, threads: int, is_short: bool
) -> Iterable[_Value]:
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
