"""What `exactune cuts` and `exactune blend` share, and their part of `exactune apply`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from exactune._errors import InputError, listing
from exactune._numbers import Setting
from exactune.classification.internal import (
    UNNAMED,
    ClassifierDefinition,
    Layout,
    classes_of,
    read_costs,
    read_new_scores,
    read_predictions,
)
from exactune.cli._new_data import NewData
from exactune.cli._summary import column_notes
from exactune.cli._tuning import Tuning
from exactune.cli._values import comma_list
from exactune.report import aligned
from exactune.results import Family, definition_of, holding
from exactune.tables import OutputTable


def tune_classifier(
    tuning: Tuning,
    make_family: Callable[[list[str], Any], Family],
    *,
    is_by_class: bool,
    files: Sequence[str],
    labels: Path | None,
    classes: str | None,
    columns: str | None,
    metric: str | None,
    costs: Path | None,
    **names: Any,
) -> int:
    """Read predictions, tune on them and print the answer.

    `make_family` takes the models' names and the metric. `names` are the rest of a `Layout`.
    """
    if metric and costs:
        raise InputError("--costs stands in place of --metric; leave one of them out")
    layout = Layout(is_by_class, comma_list(columns or ""), **names)
    sources = _sources(files)
    read = read_predictions(sources, labels, comma_list(classes or ""), layout)
    listed = classes_of(read.predictions)
    family = make_family(
        read.models, read_costs(costs, listed, layout) if costs else metric or "accuracy"
    )
    undecided = definition_of(family)
    assert isinstance(undecided, ClassifierDefinition)
    definition = undecided.for_predictions(read.predictions)

    # One column that was found by itself may have company in new data.
    is_lone = len(sources) == len(read.used_columns) == 1
    reading = {
        "columns": read.used_columns if is_lone else list(layout.columns),
        "is_by_class": is_by_class,
        **{key: names[key] for key in ("label", "weight", "decimal")},
    }
    tuning = replace(tuning, groups=read.groups)
    summary = tuning.run(holding(family, definition), read.predictions, read.weights, reading)

    style, code = definition.score_style, definition.usage(summary.advised or summary.setting)
    own_name = "this setting" if summary.bound is None else "best setting"
    rows = [["", style.overall_name], [own_name, style.show(summary.score)]]
    rows += [[name, style.show(each.score)] for name, each in summary.baselines.items()]
    notes = [
        f"Rows: {len(read.predictions):,}, with the classes {listing(listed, most=40)}",
        *column_notes(read.used_columns, read.unused_columns),
    ]
    return tuning.show(
        summary,
        notes,
        {"classes": listed, "code": code},
        appendix=code,
        answer=f"{summary.verdict(style.show)}\n\n{aligned(rows)}",
    )


def classify(family: ClassifierDefinition, setting: Setting, data: NewData) -> OutputTable:
    tuned = data.reading
    sources, columns = _sources(data.files), data.columns or tuned.get("columns", [])
    is_one_table = UNNAMED in sources and len(family.names) > 1
    layout = Layout(
        tuned.get("is_by_class", family.name != "CutPoints"),
        columns or (family.names if is_one_table else []),
        tuned.get("label"),
        tuned.get("weight"),
        sheet=data.sheet,
        decimal=data.decimal,
    )
    if is_one_table and layout.is_by_class and len(family.classes) > 2:
        raise InputError(_one_file_each(family))
    try:
        scores, (title, ids) = read_new_scores(sources, family.classes, layout)
    except InputError as error:
        if is_one_table and not data.columns:
            raise InputError(f"{error}; {_one_file_each(family)}") from None
        raise
    if data.columns and is_one_table and len(scores) == len(family.names):
        # Columns of other names stand for the models in their order.
        scores = (
            scores
            if set(scores) == set(family.names)
            else dict(zip(family.names, scores.values(), strict=True))
        )
    predicted = family.apply(scores, setting).tolist()
    cells = (each if type(each) is int else str(each) for each in predicted)
    return OutputTable([title, "class"], list(zip(ids, cells, strict=True)))


def _one_file_each(family: ClassifierDefinition) -> str:
    files = " ".join(f"{name}=FILE" for name in family.names)
    return f"this result combines {len(family.names)} models, so pass a file for each: {files}"


def _sources(files: Sequence[str]) -> dict[str, Path]:
    """Return each model's file, from NAME=FILE or a file's name. A lone file may hold several."""
    sources: dict[str, Path] = {}
    for file in files:
        name, equals, path = file.partition("=")
        if not equals or os.path.exists(file):
            name, path = Path(file).name.partition(".")[0] if len(files) > 1 else UNNAMED, file
        if name in sources:
            raise InputError(f"two files are for the model {name!r}; give each as NAME=FILE")
        sources[name] = Path(path)
    return sources
