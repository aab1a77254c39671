"""The notes in a classifier's summary, and the classes that `exactune apply` writes."""

from collections.abc import Sequence
from typing import Any, cast

from exactune._errors import listing
from exactune._io import OutputTable
from exactune._numbers import Setting
from exactune._results import Applied, NewData, Result, Summary, definition_of
from exactune.classification._examples import model_in_words
from exactune.classification._family import ClassifierDefinition
from exactune.classification._readers import read_new_predictions


def introduce(summary: Summary) -> None:
    """Say what the scores were taken to be for, and which class is the positive one."""
    definition = cast(ClassifierDefinition, summary.definition)
    # The models with a single score for two classes, and the class that each score is for.
    lone = definition.columns.lone
    for label in dict.fromkeys(lone.values()):
        names = [name for name in lone if lone[name] == label]
        models = model_in_words(names[0]) if len(names) == 1 else f"the models {listing(names, 5)}"
        summary.notes.append(f"The scores of {models} are for the class {label!r}")
    if summary.request.require:
        summary.notes.append(f"The positive class is {definition.classes[1]!r}")
    elif definition.metric.is_of_the_positive_class:
        name = definition.score_style.name.capitalize()
        summary.notes.append(f"{name} is that of {definition.classes[1]!r}")
    summary.facts = {"classes": definition.classes}


def apply_to_files(
    result: Result,
    setting: Setting,
    new: NewData,
    *,
    columns: Sequence[str] = (),
    key: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    as_given: bool = False,
) -> Applied:
    """Return a table of each new row's class."""
    how: dict[str, Any] = {"key": key, "sheet": sheet, "decimal": decimal, "as_given": as_given}
    rows = read_new_predictions(list(new.files), result, columns=columns, **how)
    ids: Sequence[str | int] = rows.reading.ids or range(1, len(rows) + 1)
    classes = definition_of(result.family).apply(rows, setting).tolist()
    cells = (each if type(each) is int else str(each) for each in classes)
    header = [rows.reading.facts.get("id_title", "row"), "class"]
    return Applied(OutputTable(header, list(zip(ids, cells, strict=True))), rows.reading.notes)
