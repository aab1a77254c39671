"""What the command line shows of a tuned clustering, and how it clusters new files.

`introduce` and `add_columns` add this family's notes and columns to the summary of a result.
`apply_to_files` does the work of `exactune apply`: it reads new files in the way that the examples
were read, and returns each row's cluster. The package `_results` finds all three by their names.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

from exactune._errors import InputError, listing, located
from exactune._io import OutputTable, ReadList, is_array_file
from exactune._numbers import Setting
from exactune._results import OPTIMUM, Applied, NewData, Result, Summary, definition_of
from exactune._solve import Goal
from exactune.clustering._family import ClusteringDefinition
from exactune.clustering._objective import ClusteringObjective
from exactune.clustering._readers._points import NoGroupsError, read_distances, read_points
from exactune.clustering._readers._record_pairs import read_record_pairs


def introduce(summary: Summary) -> None:
    """Say whether columns are standardised."""
    if cast(ClusteringDefinition, summary.definition).model.standardize:
        summary.notes.append("The columns are standardised in each example")


def add_columns(summary: Summary) -> None:
    """Under the pooled loss, add precision and recall."""
    definition = cast(ClusteringDefinition, summary.definition)
    if not definition.model.is_pooled or summary.was_interrupted:
        return
    with summary.attempt("precision and recall"):
        record = summary.record
        problem = (
            record.get_resampler().problem
            if record
            else definition.prepare(summary.request, Goal.SCORE)
        )
        objective = cast(ClusteringObjective, problem.objective)
        counts = {
            name: objective.pair_counts(problem, scored.setting)
            for name, scored in summary.scored().items()
        }
        show = definition.score_style.show
        summary.columns |= {
            "precision": {name: show(each.precision) for name, each in counts.items()},
            "recall": {name: show(each.recall) for name, each in counts.items()},
            "F1": {name: show(1 - each.loss) for name, each in counts.items()},
        }
        summary.facts |= {"precision": counts[OPTIMUM].precision, "recall": counts[OPTIMUM].recall}


def apply_to_files(
    result: Result,
    setting: Setting,
    new: NewData,
    *,
    clusters: int | None = None,
    columns: Sequence[str] = (),
    group: str | None = None,
    key: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    as_given: bool = False,
) -> Applied:
    """Cluster new points, pairs or matrices, and return a table of each point's cluster."""
    definition = cast(ClusteringDefinition, definition_of(result.family))
    if definition.model.has_threshold and clusters is not None:
        raise InputError("the tuned threshold decides the number of clusters; leave out --clusters")
    if not definition.model.has_threshold and clusters is None:
        raise InputError("say how many clusters to make, with --clusters")
    reading = {"key": key, "sheet": sheet, "decimal": decimal, "as_given": as_given}
    examples = _read_as_tuned(definition, new, columns, group, reading)
    options = {} if clusters is None else {"n_clusters": clusters}
    found = definition.apply(examples, setting, **options).tolist()
    # The reader's "rows" are the columns that name each point, by title.
    table = examples.reading.facts["rows"] | {"cluster": found}
    rows = list(zip(*table.values(), strict=True))
    return Applied(OutputTable(list(table), rows), examples.reading.notes)


def _read_as_tuned(
    definition: ClusteringDefinition,
    new: NewData,
    columns: Sequence[str],
    group: str | None,
    reading: dict[str, Any],
) -> ReadList[Any]:
    """Read new data in the form of the examples. `columns` and `group` replace those of tuning."""
    # `new.tuned` has the options with which the examples were read.
    tuned: Sequence[str] = new.tuned.get("columns") or definition.tuned_on.columns or []
    if tuned and columns and len(tuned) != len(columns):
        raise InputError(f"it was tuned on the columns {listing(tuned)}; pass as many")
    # From each tuned column's name to its title in the new file, or a plain list if none is known.
    renamed = dict(zip(tuned, columns or tuned, strict=False)) or columns
    # Only candidate pairs of records have this option, which names their two columns of ids.
    if "pairs" in new.tuned:
        if group:
            raise InputError("the pairs decide what is clustered together; leave out --group")
        ids, missing = new.tuned["pairs"], new.tuned["missing"]
        return read_record_pairs(new.only_file(), ids, missing=missing, columns=renamed, **reading)

    if definition.tuned_on.takes_points:
        path = new.only_file()
        chosen = columns if is_array_file(path) else renamed
        read = partial(read_points, path, columns=chosen, **reading)
    else:
        matrices = {metric or "euclidean": path for metric, path in new.files}
        if len(matrices) < len(new.files):
            raise InputError("this result takes one file at a time for each metric")
        read_matrices = partial(read_distances, matrices, columns=columns, **reading)
        # Used as a decorator, `located` puts these words in front of any refusal.
        read = located("it was tuned on Distances")(read_matrices)
    # An empty `group` turns grouping off. With None, the tuned group is used if the file has it.
    if group is not None:
        return read(group=group or None)
    try:
        return read(group=new.tuned.get("group"))
    except NoGroupsError:
        examples = read()
    note = f"There is no column {new.tuned['group']!r}, so all rows are clustered together"
    return ReadList(examples, replace(examples.reading, notes=[note, *examples.reading.notes]))
