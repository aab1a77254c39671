"""What follows a search: results and partitions, and how they are resampled, saved and shown.

`_result.py` has the public `Result`, whose state is a `Record`. A family plugs in through its
`Definition`. The names below are those that other packages use.
"""

from exactune._results._advice import Advice
from exactune._results._applying import Applied, NewData, apply_to_files, output_endings
from exactune._results._comparison import (
    Comparison,
    compared,
    comparison_rows,
    comparison_table,
    options_by_choice,
    reusable,
)
from exactune._results._definition import Definition, PageSettings, StepwiseDefinition
from exactune._results._exports import PYTHON, Export, Exporter, InexpressibleError, require_tool
from exactune._results._family import Family, definition_of, holding, role_of
from exactune._results._pages import write_page
from exactune._results._partition import Cell, Partition
from exactune._results._record import Params, Record
from exactune._results._resampler import Resampler
from exactune._results._result import Result, chosen_setting, exporter_for, record_of, result_of
from exactune._results._saved import as_json, load_record
from exactune._results._summary import Summary, wrapped
from exactune._results._trade_off import ShownAsCurve, best_by_limit
from exactune._results._validation import (
    FOLDS,
    OPTIMUM,
    STABLE,
    YOURS,
    Validation,
    checked_folds,
    gains_on_new_data,
)
from exactune._results._words import in_a_sentence
