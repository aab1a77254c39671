"""The provably best parameters of an algorithm on your examples."""

from importlib import import_module
from typing import TYPE_CHECKING

from exactune import _pickles, _released_pickles
from exactune._errors import InputError, LimitError

if TYPE_CHECKING:
    from exactune._api import compare, evaluate, load, partition, tune
    from exactune._results import Advice, Cell, Comparison, Export, Partition, Result
    from exactune.geometry.internal import Space

__all__ = [
    "Advice",
    "Cell",
    "Comparison",
    "Export",
    "InputError",
    "LimitError",
    "Partition",
    "Result",
    "Space",
    "compare",
    "evaluate",
    "load",
    "partition",
    "tune",
]

_released_pickles.install(_pickles.find)

# The module of each public name. A name loads on first use, so that --help need not load NumPy.
_MODULES = {
    "Space": "geometry.internal",
    **dict.fromkeys(["Advice", "Cell", "Comparison", "Export", "Partition", "Result"], "_results"),
    **dict.fromkeys(["compare", "evaluate", "load", "partition", "tune"], "_api"),
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"exactune.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
