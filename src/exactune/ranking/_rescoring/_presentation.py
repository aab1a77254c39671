"""The notes in a rescoring's summary, and the ranks that `exactune apply` writes."""

from typing import cast

import numpy as np

from exactune._io import OutputTable, ReadOptions
from exactune._numbers import Setting
from exactune._results import Applied, NewData, Result, Summary, definition_of
from exactune.ranking._rescoring._examples import Candidates
from exactune.ranking._rescoring._family import RescoringDefinition
from exactune.ranking._rescoring._readers import LIST, candidates_in


def introduce(summary: Summary) -> None:
    """Count the lists, and say which do not count or give their answers away."""
    lists: Candidates = summary.examples
    summary.notes.insert(0, f"Lists: {len(lists):,}; candidates: {len(lists._rows):,}")
    hopeless = np.count_nonzero(lists._best <= 0)
    if hopeless and cast(RescoringDefinition, summary.definition).metric:
        summary.notes.append(f"Lists left out, as they have no gain above 0: {hopeless:,}")
    if lists._is_sorted_by_merit:
        summary.notes.append("Each list's best row is its first, so 'as listed' is never advised")


def apply_to_files(
    result: Result,
    setting: Setting,
    new: NewData,
    *,
    list: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    as_given: bool = False,
) -> Applied:
    """Return a table with each new row's list, its number, and its rank within that list."""
    roles, options = {LIST: list or new.tuned.get("list")}, ReadOptions(sheet, decimal, as_given)
    lists = candidates_in(new.only_file(), roles, result.space.names, (), options)
    ranks = definition_of(result.family).apply(lists, setting).tolist()
    names = lists._by_row(lists._ids)[np.argsort(lists._rows)].tolist()
    rows = [*zip(names, range(1, len(ranks) + 1), ranks, strict=True)]
    return Applied(OutputTable(["list", "row", "rank"], rows), lists.reading.notes)
