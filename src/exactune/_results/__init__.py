"""Results and partitions: how they are resampled, saved and shown."""

from exactune._results._advice import Advice, advice_lines
from exactune._results._cautions import cautions
from exactune._results._choices import options_by_choice, reusable
from exactune._results._comparison import (
    Comparison,
    compared,
    comparison_rows,
    comparison_table,
    was_interrupted,
)
from exactune._results._definition import Definition, StepwiseDefinition
from exactune._results._family import Family, definition_of, holding
from exactune._results._partition import Cell, Partition
from exactune._results._record import Record
from exactune._results._result import Baseline, Result, as_baselines, record_of, result_of
from exactune._results._sampled_study import SampledStudy, Scorer, UndecidedStudy
from exactune._results._saved import as_json, load_record
from exactune._results._study import Mask, Study, Subject
from exactune._results._validation import FOLDS, OPTIMUM
from exactune._results._words import in_a_sentence, verdict

__all__ = [
    "FOLDS",
    "OPTIMUM",
    "Advice",
    "Baseline",
    "Cell",
    "Comparison",
    "Definition",
    "Family",
    "Mask",
    "Partition",
    "Record",
    "Result",
    "SampledStudy",
    "Scorer",
    "StepwiseDefinition",
    "Study",
    "Subject",
    "UndecidedStudy",
    "advice_lines",
    "as_baselines",
    "as_json",
    "cautions",
    "compared",
    "comparison_rows",
    "comparison_table",
    "definition_of",
    "holding",
    "in_a_sentence",
    "load_record",
    "options_by_choice",
    "record_of",
    "result_of",
    "reusable",
    "verdict",
    "was_interrupted",
]
