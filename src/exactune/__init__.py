"""The provably best parameters of an algorithm on your examples."""

from exactune._errors import InputError, LimitError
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
