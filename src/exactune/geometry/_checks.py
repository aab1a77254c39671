"""What ends long work: a check from outside, or too many cells."""

from collections.abc import Callable
from typing import TypeAlias

# Long work calls this now and then. It raises when the work is to stop.
Check: TypeAlias = Callable[[], None]

MAX_CELLS = 1_000_000


def never_stop() -> None:
    """The check for work that only Ctrl-C may stop."""
