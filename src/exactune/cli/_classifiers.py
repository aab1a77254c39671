"""What `exactune cuts` and `exactune blend` share, and their part of `exactune apply`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from exactune._errors import InputError
from exactune._io import OutputTable
from exactune._numbers import Setting
from exactune._report import aligned
from exactune._results import definition_of, holding
from exactune.classification import read_costs, read_new_predictions, read_predictions
from exactune.classification.internal import ClassifierDefinition, family_for
from exactune.cli._new_data import NewData
from exactune.cli._tuning import Tuning
from exactune.cli._values import comma_list, named_file


def tune_classifier(
    tuning: Tuning,
    *,
    by_class: bool,
    files: Sequence[str],
    classes: str | None,
    columns: str | None,
    metric: str | None,
    costs: Path | None,
    decimal: str | None,
    as_given: bool,
    **options: Any,
) -> int:
    """Read predictions, tune on them and print the answer. `options` go to the reader."""
    if metric and costs:
        raise InputError("--costs stands in place of --metric; leave one of them out")
    shared: dict[str, Any] = {"decimal": decimal, "as_given": as_given}
    predictions = read_predictions(
        list(map(named_file, files)),
        classes=comma_list(classes or ""),
        columns=comma_list(columns or ""),
        by_class=by_class,
        **shared,
        **options,
    )
    scoring = read_costs(costs, **shared) if costs else metric or "accuracy"
    family = family_for(predictions, scoring, are_cut=not by_class)
    undecided = definition_of(family)
    assert isinstance(undecided, ClassifierDefinition)
    definition = undecided.for_predictions(predictions)
    summary = tuning.run(holding(family, definition), predictions)

    style, code = definition.score_style, definition.usage(summary.advised or summary.setting)
    own_name = "this setting" if summary.bound is None else "best setting"
    rows = [["", style.overall_name], [own_name, style.show(summary.score)]]
    rows += [[name, style.show(each.score)] for name, each in summary.baselines.items()]
    return tuning.show(
        summary,
        [*predictions.reading.notes, *definition.notes()],
        {"classes": definition.classes, "code": code},
        appendix=code,
        answer=f"{summary.verdict(style.show)}\n\n{aligned(rows)}",
    )


def classify(family: ClassifierDefinition, setting: Setting, data: NewData) -> OutputTable:
    rows = read_new_predictions(
        list(map(named_file, data.files)),
        data.result,
        columns=data.columns,
        key=data.key,
        sheet=data.sheet,
        decimal=data.decimal,
        as_given=data.as_given,
    )
    ids: Sequence[str | int] = rows.reading.ids or range(1, len(rows) + 1)
    cells = (
        each if type(each) is int else str(each) for each in family.apply(rows, setting).tolist()
    )
    header = [rows.reading.facts.get("id_title", "row"), "class"]
    return OutputTable(header, list(zip(ids, cells, strict=True)))
