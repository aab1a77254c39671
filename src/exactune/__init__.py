"""The provably best parameters of an algorithm on your examples."""

from exactune._errors import InputError, LimitError
from exactune.geometry._space import Space
from exactune.search._partition import Cell, Partition, partition
from exactune.search._problem import evaluate
from exactune.search._result import Result
from exactune.search._tune import tune

__all__ = [
    "Cell",
    "InputError",
    "LimitError",
    "Partition",
    "Result",
    "Space",
    "evaluate",
    "partition",
    "tune",
]
