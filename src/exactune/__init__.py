"""The provably best parameters of an algorithm on your examples."""

from importlib import import_module
from typing import TYPE_CHECKING

from exactune import _released_pickles
from exactune._errors import InputError, LimitError

if TYPE_CHECKING:
    from exactune.geometry._space import Space
    from exactune.search._partition import Cell, Partition
    from exactune.search._result import Result
    from exactune.search._saved import load
    from exactune.search._verbs import evaluate, partition, tune

__all__ = [
    "Cell",
    "InputError",
    "LimitError",
    "Partition",
    "Result",
    "Space",
    "evaluate",
    "load",
    "partition",
    "tune",
]

_released_pickles.install()

# These load on first use, so that `exactune --help` need not wait for NumPy.
_MODULES = {
    "Space": "geometry._space",
    **dict.fromkeys(["Cell", "Partition"], "search._partition"),
    "Result": "search._result",
    "load": "search._saved",
    **dict.fromkeys(["evaluate", "partition", "tune"], "search._verbs"),
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"exactune.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
