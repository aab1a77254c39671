"""Results and partitions: how they are resampled, saved and shown."""

from exactune.results._definition import Definition, StepwiseDefinition
from exactune.results._family import Family, definition_of, holding
from exactune.results._partition import Cell, Partition
from exactune.results._record import Record
from exactune.results._result import Baseline, Result, as_baselines, record_of, result_of
from exactune.results._sampled_study import Scorer, UndecidedStudy
from exactune.results._saved import as_json, load_record
from exactune.results._study import Mask, Study
from exactune.results._words import advice, advised

__all__ = [
    "Baseline",
    "Cell",
    "Definition",
    "Family",
    "Mask",
    "Partition",
    "Record",
    "Result",
    "Scorer",
    "StepwiseDefinition",
    "Study",
    "UndecidedStudy",
    "advice",
    "advised",
    "as_baselines",
    "as_json",
    "definition_of",
    "holding",
    "load_record",
    "record_of",
    "result_of",
]
