"""Work in threads, none of which outlives the call."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TypeVar

from exactune.geometry._checks import Check
from exactune.search._budget import StopError

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")


# joblib would poll for results, which adds about 10 ms to each of a search's many short calls.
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
    is_over, indices = threading.Event(), range(len(items))

    def check_in() -> None:
        if is_over.is_set():
            raise StopError
        check()

    def task(index: int) -> _Value:
        check_in()
        return work(items[index], check_in)

    def run(batch: range) -> dict[int, _Value]:
        return {index: task(index) for index in batch}

    if min(threads, len(items)) <= 1:
        for index in indices:
            collect(index, task(index))
        return

    # Handing over a plain run takes a good part of the run's own time.
    size = max(len(items) // (8 * threads), 1) if is_short else 1
    with ThreadPoolExecutor(threads) as pool:
        try:
            for done in as_completed(pool.submit(run, indices[i:][:size]) for i in indices[::size]):
                for index, value in done.result().items():
                    collect(index, value)
        finally:
            is_over.set()
