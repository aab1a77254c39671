"""The time and the memory that a search may take."""

import math
import resource
import time

import psutil

from exactune import _native
from exactune._runtime._control_groups import room_in_control_groups

_SHARE_OF_FREE_MEMORY = 0.5
_SECONDS_BETWEEN_LOOKS = 0.02


class StopError(Exception):
    """Raised by a check, to end work whose time is up or whose result is no longer wanted."""


class Budget:
    """A deadline and a memory limit, which `check` enforces.

    `memory` is the bytes that may be taken from the first check on, split evenly among `sharers`
    processes. By default it is half of what is free.
    """

    def __init__(self, seconds: float, memory: float | None, sharers: int = 1) -> None:
        self._deadline = time.monotonic() + seconds
        self.memory, self._sharers = memory, sharers
        self._most_resident: float | None = None
        self._next_look = -math.inf
        # Seconds before the deadline at which the time counts as up.
        self.set_aside = 0.0

    @property
    def seconds_left(self) -> float:
        return self._deadline - self.set_aside - time.monotonic()

    def check(self) -> None:
        if (now := time.monotonic()) > self._deadline - self.set_aside:
            raise StopError
        if now > self._next_look:
            self._next_look = now + _SECONDS_BETWEEN_LOOKS
            resident = psutil.Process().memory_info().rss
            if self._most_resident is None:
                allowed = self.memory or _SHARE_OF_FREE_MEMORY * free_memory()
                self._most_resident = resident + allowed / self._sharers
            if resident > self._most_resident:
                raise _native.TooManyCellsError


def free_memory() -> float:
    """Return the free bytes: the least that the machine, a container and `ulimit -v` leave."""
    amounts = [psutil.virtual_memory().available, room_in_control_groups()]
    if (most := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        amounts.append(most - psutil.Process().memory_info().vms)
    return float(min(amounts))
