"""The time and the memory that a search may take."""

import math
import resource
import time
from contextlib import suppress
from pathlib import Path

import psutil

from exactune import _native

_SHARE_OF_FREE_MEMORY = 0.5
_SECONDS_BETWEEN_LOOKS = 0.02
_CONTROL_GROUP = Path("/sys/fs/cgroup")


class StopError(Exception):
    """Ends work whose time is up, or whose result is no longer wanted."""


class Budget:
    """`memory` is in bytes, from the first check on. By default it is a share of what is free."""

    def __init__(self, seconds: float, memory: float | None, sharers: int = 1) -> None:
        self._deadline = time.monotonic() + seconds
        self.memory, self._sharers = memory, sharers
        self._most_resident: float | None = None
        self._next_look = -math.inf

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def expire(self) -> None:
        self._deadline = -math.inf

    def check(self) -> None:
        if (now := time.monotonic()) > self._deadline:
            raise StopError
        if now > self._next_look:
            self._next_look = now + _SECONDS_BETWEEN_LOOKS
            resident = psutil.Process().memory_info().rss
            if self._most_resident is None:
                allowed = self.memory or _SHARE_OF_FREE_MEMORY * free_memory()
                self._most_resident = resident + allowed / self._sharers
            if resident > self._most_resident:
                raise _native.TooManyCellsError

    def for_workers(self, sharers: int) -> tuple[float, float | None, int]:
        """What `in_a_worker` takes. Only the wall clock is common to all processes."""
        return time.time() + self.seconds_left, self.memory, sharers

    @classmethod
    def in_a_worker(cls, deadline: float, memory: float | None, sharers: int) -> "Budget":
        return cls(deadline - time.time(), memory, sharers)


def free_memory() -> float:
    """The least of what the machine, a container and `ulimit -v` leave."""
    amounts = [psutil.virtual_memory().available]
    if (most := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        amounts.append(most - psutil.Process().memory_info().vms)
    with suppress(OSError, ValueError):  # There may be no such file, or it may say "max".
        most = int((_CONTROL_GROUP / "memory.max").read_text())
        amounts.append(most - psutil.Process().memory_info().rss)
    return float(min(amounts))
