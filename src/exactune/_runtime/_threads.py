"""Runs work on each of many items in threads, none of which outlives the call.

The calling thread does not work, but supervises: it collects the values as they finish, and calls a
*check*, which raises at a limit or on Ctrl-C. The workers have a check of their own, through which
they learn that they must stop. Work in processes and on Dask is supervised in the same way.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeAlias, TypeVar

from exactune._checks import Check
from exactune._runtime._budget import StopError

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")

# What a thread calls with the index and the value of each item that is finished.
Deliver: TypeAlias = Callable[[int, _Value], None]

# Between two checks, the calling thread waits at most this long and collects at most this long.
_SECONDS_PER_TURN = 0.02
# How long a stopped call goes on collecting what was finished before the stop.
_SECONDS_TO_COLLECT = 0.25


def in_threads(
    work: Callable[[_Item, Check], _Value],
    items: Sequence[_Item],
    collect: Callable[[int, _Value], None],
    check: Check,
    threads: int,
    *,
    check_in_a_thread: Check,
) -> None:
    """Run `work` on each item, and pass the item's index and value to `collect`.

    Only the calling thread calls `collect` and `check`; the others call `check_in_a_thread`.
    With one thread or one item, the calling thread does the work itself.
    """
    threads = min(threads, len(items))
    if threads <= 1:
        for index, item in enumerate(items):
            check()
            collect(index, work(item, check))
        return

    is_over, waiting = threading.Event(), deque(range(len(items)))

    def check_in() -> None:
        if is_over.is_set():
            raise StopError
        check_in_a_thread()

    def take_items(deliver: Deliver[_Value]) -> None:
        while (index := take_next(waiting)) is not None:
            check_in()
            deliver(index, work(items[index], check_in))

    supervise([take_items] * threads, collect, check, stop=is_over.set)


def take_next(waiting: deque[int]) -> int | None:
    """Take the next index, if there is one. Several threads may do so at once."""
    try:
        return waiting.popleft()
    except IndexError:
        return None


def supervise(
    jobs: Sequence[Callable[[Deliver[_Value]], None]],
    collect: Callable[[int, _Value], None],
    check: Check,
    *,
    stop: Callable[[], None],
) -> None:
    """Run each job in a thread, while this thread collects what they deliver and calls `check`.

    The jobs go on however long `check` takes. If anything raises, `stop` must make them end.
    """
    # Waking this thread for each value would take a good part of a small item's own time.
    finished: deque[tuple[int, _Value]] = deque()

    def deliver(index: int, value: _Value) -> None:
        finished.append((index, value))

    def collect_for(seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while finished and time.monotonic() < deadline:
            collect(*finished.popleft())

    with ThreadPoolExecutor(len(jobs)) as pool:
        try:
            running = {pool.submit(job, deliver) for job in jobs}
            while True:
                is_behind = len(finished) > 0
                ended, running = wait(
                    running, 0 if is_behind else _SECONDS_PER_TURN, FIRST_EXCEPTION
                )
                for job in ended:
                    job.result()
                collect_for(_SECONDS_PER_TURN)
                if not running and not finished:
                    return
                check()
        except BaseException:
            stop()
            collect_for(_SECONDS_TO_COLLECT)
            raise
