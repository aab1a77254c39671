"""The callback through which long work learns that it must stop."""

from collections.abc import Callable
from typing import TypeAlias

# Long work calls this now and then. It raises when the work is to stop.
Check: TypeAlias = Callable[[], None]


def never_stop() -> None:
    """Do nothing. This is the check for work that only Ctrl-C may stop."""
