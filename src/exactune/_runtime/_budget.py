"""The limits on the time and the memory of a run.

The memory that is free depends on the machine, and on any *control group*: the limit that Linux
puts on a container, a service or a cluster's job.
"""

import math
import resource
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

from exactune import _native

_SHARE_OF_FREE_MEMORY = 0.5
_SECONDS_BETWEEN_LOOKS = 0.02


class StopError(Exception):
    """Raised by a check, to end work whose time is up or whose result is no longer wanted."""


class OutOfReachError(Exception):
    """Raised by a solver that gives up, because its proof would take too much work."""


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
        """Raise `StopError` past the deadline, and `TooManyCellsError` past the memory limit."""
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


class _GroupNames(NamedTuple):
    """The names of the controller, files and counters in one version of control groups."""

    controller: str
    limit: str
    usage: str
    cache: tuple[str, str]


_BY_FILE_SYSTEM = {
    "cgroup2": _GroupNames("", "memory.max", "memory.current", ("active_file", "inactive_file")),
    "cgroup": _GroupNames(
        "memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
}


def room_in_control_groups(root: Path = Path("/")) -> float:
    """Return the bytes that this process can take before its group, or one above it, is full."""
    return min((_room(folder, version) for folder, version in _groups(root)), default=math.inf)


def _groups(root: Path) -> Iterator[tuple[Path, _GroupNames]]:
    """Yield the folders of this process's groups, and of all their ancestors that it can see."""
    own = {
        controller: PurePosixPath(path)
        for _, controllers, path in (
            line.split(":", 2) for line in _lines(root / "proc/self/cgroup")
        )
        for controller in controllers.split(",")
    }
    for line in _lines(root / "proc/self/mountinfo"):
        # A line is "id parent device branch mount_point ... - file_system source options".
        place, _, kind = line.partition(" - ")
        version = _BY_FILE_SYSTEM.get(kind.split()[0])
        if version is None or version.controller not in own:
            continue
        if version.controller and version.controller not in kind.split()[-1].split(","):
            continue
        # A container may have only its own branch of the tree mounted.
        branch, mount_point = place.split()[3:5]
        group = own[version.controller]
        if group.is_relative_to(branch) and ".." not in group.parts:
            inner = group.relative_to(branch)
            for each in (inner, *inner.parents):
                yield root / mount_point.lstrip("/") / each, version


def _room(folder: Path, version: _GroupNames) -> float:
    """Return the bytes left in one group.

    Cached files count as room, since Linux drops them before it ends a process.
    """
    with suppress(OSError, ValueError):  # There may be no such file, or the limit may be "max".
        limit = int((folder / version.limit).read_text())
        usage = int((folder / version.usage).read_text())
        amounts = dict(line.split() for line in _lines(folder / "memory.stat"))
        cache = sum(int(amounts.get(name, 0)) for name in version.cache)
        return max(limit - max(usage - cache, 0), 0)
    return math.inf


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(errors="surrogateescape").splitlines()
    except OSError:
        return []
