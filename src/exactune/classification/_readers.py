"""Reading predictions and costs from files, data frames and mappings.

A title is a column's name. A `Source` is an opened table, whose columns get roles, such as the
label or the key, or are used as scores. The remaining columns are free. Several columns of scores
are either one model's, with a column per class, or one column each of several models.

`role in source` says whether a column has that role, and `source[role]` is its index. Three methods
look columns up: `table.named` by a title, `table.find` by a title or a number, which must fit just
one, and `source.titled` by a pattern, among the free ones. `table.measured` keeps the columns that
hold numbers other than ids.

Input that only looks wrong is refused by `refuse_doubt`, unless the user passes `as_given`.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from exactune._errors import InputError, listing, refuse_doubt
from exactune._io import (
    GROUP,
    KEY,
    MISSING,
    WEIGHT,
    Data,
    RawRow,
    Reading,
    ReadOptions,
    Role,
    Source,
    comparable,
    frame_names,
    is_header,
    is_number,
    is_path,
    named_inputs,
    ordered_categories,
    row_ids,
    rows_in_order,
)
from exactune._numbers import Floats
from exactune._results import Result, record_of
from exactune.classification._classes import (
    Label,
    as_labels,
    checked_classes,
    naming_of,
    natural_order,
)
from exactune.classification._examples import UNNAMED, Output, Predictions
from exactune.classification._family import ClassifierDefinition

_LABEL = Role("label", "label", ["(true|actual)( class| label)?|truth|obs|y true|target|label|y"])
# Rounded probabilities add up to 1 within this.
_SUM_SLACK = 0.02
# The titles of a column of predicted classes.
_PREDICTED = r"pred(icted|iction)?( class| label)?"


def read_predictions(
    data: Data,
    *,
    labels: Data | None = None,
    label: str | None = None,
    classes: Sequence[Label] = (),
    columns: Sequence[str] = (),
    by_class: bool = False,
    weight: str | None = None,
    group: str | None = None,
    key: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    as_given: bool = False,
) -> Predictions:
    """Read scores and true classes for `tune`. `reading` has notes, weights, groups and ids.

    Args:
        data: A file, a frame, an array or a mapping of columns. For a table per model, a dictionary
            of those by name, or a list of files or of (name, file).
        labels: The table that has the true classes. By default, the first of `data`.
        label, weight, group: The titles of those columns in it, or their numbers from 1.
        classes: As for `Predictions`.
        columns: The scores: a column per model or, in one model's table, per class.
        by_class: Take as many `columns` as there are classes for one model's, whatever their sum.
        key: The column that matches the rows of several tables.
        sheet, decimal, as_given: The options of every reader; see "Files" in the manual.

    Raises:
        InputError: If a cell is faulty, or a column's role or the order of the rows is in doubt.

    Example:
        >>> from exactune.classification import read_predictions
        >>> read_predictions({"kind": ["ok", "fraud"], "prob_fraud": [0.1, 0.7]}, label="kind")
        <Predictions for 2 rows, classes 'fraud', 'ok'>
    """
    options, models = ReadOptions(sheet, decimal, as_given), _by_model(data)
    first = next(iter(models))
    labelled = models[first] if labels is None else labels
    truth = _open(labelled, options, label, columns, classes)
    roles = {_LABEL: label, WEIGHT: weight, GROUP: group, KEY: key}
    with truth.located() as table:
        # The first `index_width` columns were a pandas index.
        titles = table.names[table.index_width :]
        if truth.is_array and (labels is None or len(titles) > 1):
            raise InputError("there are no labels in it; name a file of them with --labels")
        # A table's only column holds the labels, whatever its title.
        if truth.is_array or (len(titles) == 1 and label is None):
            roles |= {_LABEL: titles[0], KEY: None}
        truth.assign(roles, optional=[WEIGHT, GROUP, KEY])
        found, listed = _labels(truth, list(map(str, classes)))
        weights, groups = truth.weights(), truth.categories(GROUP)
    sources = {first: truth} if labels is None else {}
    for name in (name for name in models if name not in sources):
        sources[name] = _open(models[name], options, None, columns, listed)
    listed = checked_classes(listed if classes or columns else _all_classes(sources[first], listed))
    # A result keeps these options, so that it can read new data in the same way.
    kept: dict[str, Any] = {
        role.option: table.names[truth[role]] for role in roles if role in truth
    }
    kept |= {"columns": list(columns), "is_by_class": by_class, "decimal": decimal}
    scores, notes = _scores(sources, truth, listed, kept, key)
    # A single column of scores is kept by its title, since new data may have other numbers too.
    if len(sources) == len(used := sources[first].used_titles) == 1:
        kept["columns"] = [] if sources[first].is_array else used
    predictions = Predictions(scores, found, classes=listed, as_given=as_given)
    if not classes:
        order = _categories(labelled, truth)
        is_ordered = set(listed) <= set(order)
        predictions._order = (
            sorted(listed, key=order.index) if is_ordered else natural_order(listed)
        )
    notes = [f"Rows: {len(found):,}, with the classes {listing(listed, most=40)}", *notes]
    predictions.reading = Reading(notes, weights, groups, *row_ids(truth), kept)
    return predictions


def read_new_predictions(
    data: Data,
    result: Result,
    *,
    columns: Sequence[str] = (),
    key: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    as_given: bool = False,
) -> Predictions:
    """Read scores without labels for `result.apply`, as those that it was tuned on were read.

    The other arguments and the errors are those of `read_predictions`. In one table, `columns` of
    other names than the models' stand for the models in their order.

    Example:
        >>> import exactune as et
        >>> from exactune.classification import CutPoints, read_new_predictions, read_predictions
        >>> result = et.tune(CutPoints(metric="f1"), read_predictions({"y": [0, 1], "p": [2, 4]}))
        >>> result.apply(read_new_predictions({"age": [61], "p": [3.5]}, result)).tolist()
        [1]
    """
    # `tuned` has the options that `read_predictions` kept.
    family, tuned = (record := record_of(result)).definition, record.reading
    if not isinstance(family, ClassifierDefinition):
        raise InputError(f"this is a result of {family.name}, which takes no predictions")
    models, classes, names = _by_model(data), family.columns.array_order, family.names
    is_one_table = UNNAMED in models and len(names) > 1
    columns = columns or tuned.get("columns") or (names if is_one_table else [])
    tuned = {"is_by_class": family.name != "CutPoints"} | tuned | {"columns": columns}
    options = ReadOptions(sheet, decimal or tuned.get("decimal"), as_given)
    sources = {name: _open(each, options, None, columns, classes) for name, each in models.items()}
    first = next(iter(sources.values()))
    if is_one_table and (
        len(columns) != len(names) or not all(c.isdigit() or first.table.named(c) for c in columns)
    ):
        raise InputError(
            f"this result combines {len(names)} models, so name a column for each with --columns, "
            f"or pass a file for each: {' '.join(f'{name}=FILE' for name in names)}"
        )
    scores, notes = _scores(sources, first, classes, tuned, key)
    if is_one_table and len(scores) == len(names) and set(scores) != set(names):
        scores = dict(zip(names, scores.values(), strict=True))
    if tuned["is_by_class"] and family.columns.by_model is None:
        # This result was saved without its columns' classes. It takes a single column that is
        # titled as the first class for that class's probability, and needs the second's.
        lone = [name for name, each in scores.items() if each.titles == [str(classes[0])]]
        scores |= {name: Output(1 - scores[name].values) for name in lone}
    predictions = Predictions(scores, None, classes=classes, as_given=as_given)
    predictions.reading = Reading(notes, None, None, *row_ids(first))
    return predictions


def read_costs(
    data: Data, *, sheet: str | None = None, decimal: str | None = None, as_given: bool = False
) -> dict[Label, dict[Label, Fraction]]:
    """Read costs by true and predicted class, which a family takes as its `metric`.

    One column has the true classes, unless it is titled "predicted", and the header has the
    others. The arguments and the errors are those of `read_predictions`.

    Example:
        >>> from exactune.classification import read_costs
        >>> read_costs({"true": ["ok", "fraud"], "ok": [0, 9], "fraud": [1, 0]})["fraud"]["ok"]
        Fraction(9, 1)
    """
    options = ReadOptions(sheet, decimal, as_given)
    source = Source.open(data, options, known_rows=["average", "mean"])
    with source.located() as table:
        # The side is the column that lists the classes, and the corner is its title.
        titled = source.titled(f"true.*|actual.*|{_PREDICTED}")
        side = next((column for column in titled if table.names[0] in table.cells(column)), 0)
        corner, value = comparable(table.names[side]), as_labels(names := table.filled(side))
        classes, others = [value[name] for name in names], table.other_than([side])
        naming = naming_of([table.names[column] for column in others], checked_classes(classes))
        if not naming or naming.prefix or naming.suffix:
            raise InputError(
                f"the costs need one row and one column for each of {listing(classes)}"
            )
        columns = table.numbers([others[place] for place in naming.places])
        costs = np.array([list(map(Fraction, column)) for column in columns])
        # The array has a row for each column of the table, and the result one for each true class.
        is_side_predicted = re.fullmatch(_PREDICTED, corner)
        costs = costs if is_side_predicted else costs.T
        if not is_side_predicted and re.match(_PREDICTED, corner):
            doubt = f"the corner {table.names[side]!r} may mean either side"
            refuse_doubt(f"{doubt}; title that column 'true' or 'predicted'", as_given=as_given)
        if ((costs < costs.diagonal()[:, None]).sum(axis=1) == len(costs) - 1).all():
            refuse_doubt("the right class costs most, like a gain; negate all", as_given=as_given)
    return {t: dict(zip(classes, row, strict=True)) for t, row in zip(classes, costs, strict=True)}


def _by_model(data: Data) -> dict[str, Data]:
    """Return each model's table. A lone table has no name, and may hold several models."""
    inputs, models = named_inputs(data), dict[str, Data]()
    for name, own in inputs:
        is_one_of_files = len(inputs) > 1 and is_path(own)
        name = name or (Path(own).name.partition(".")[0] if is_one_of_files else UNNAMED)
        if name in models:
            raise InputError(f"two files are for the model {name!r}; give each as NAME=FILE")
        models[name] = own
    return models


def _open(
    data: Data,
    options: ReadOptions,
    label: str | None,
    columns: Sequence[str],
    classes: Sequence[Label],
) -> Source:
    """Open a table or an array. A header may be of numbers, if those name classes or columns."""
    if array := Source.of_array(data, options):
        return array
    names = list(map(str, classes))

    def has_header(first: RawRow, rest: list[RawRow]) -> bool:
        numbers = set(filter(is_number, first.cells))
        if not (label and label.isdecimal() and label != "0"):
            return numbers <= {"0", *columns, *names} or is_header(first, rest)
        # The label column is given by number. A title there would not recur as a label below.
        own = slice(int(label) - 1, int(label))
        is_no_label = not numbers and all(row.cells[own] != first.cells[own] for row in rest)
        return is_no_label or is_header(first, rest)

    options = replace(options, expected=label or next(iter(columns), None), known_rows=names)
    return Source.open(data, options, has_header=has_header, with_index=True)


def _labels(truth: Source, classes: list[str]) -> tuple[Any, list[Any]]:
    """Return each row's label, and the classes, which by default are the sorted labels."""
    # One row stands for all that have its label.
    codes = truth.table.codes(column := truth[_LABEL])
    _, rows, codes = np.unique(codes, return_index=True, return_inverse=True)
    table = truth.table.with_rows(rows.tolist())
    texts = table.filled(column) if classes else table.categories(column)
    for text in (t for t in texts if MISSING.fullmatch(t) and t not in classes):
        raise InputError(
            f"{table.place(texts.index(text), column)} holds {text!r} for a label; fill it in, "
            "remove the row, or list it in --classes if it is a class"
        )
    if not classes and truth.table.holds_numbers(column):
        texts = table.numbers([column])[0]
    value = as_labels([*classes, *texts])
    listed = [value[text] for text in classes] or sorted(set(value.values()))
    return np.array([value[text] for text in texts])[codes], listed


def _categories(frame: Data, truth: Source) -> list[Any]:
    """Return the order of the labels, if they are a frame's ordered categorical column."""
    if not truth.table.is_frame or (column := truth[_LABEL] - truth.table.index_width) < 0:
        return []
    titles = list(frame) if isinstance(frame, Mapping) else frame_names(frame)
    return ordered_categories(frame[titles[column]]) or []


def _all_classes(source: Source, labelled: list[Any]) -> list[Any]:
    """Add the classes that only have a column, if all columns then add up to 1."""
    table, free = source.table, source.free
    with suppress(InputError):
        if table.header and (naming := naming_of([table.names[c] for c in free], labelled)):
            own, is_text = [free[place] for place in naming.places], isinstance(labelled[0], str)
            names = {c: naming.name_in(table.names[c]) for c in free if c not in own}
            more = table.measured(c for c, n in names.items() if n and (is_text or is_number(n)))
            if more and _add_up_to_one(table.floats(own + more)):
                return sorted(as_labels([*map(str, labelled), *(names[c] for c in more)]).values())
    return labelled


def _add_up_to_one(scores: Floats) -> bool:
    return bool(np.allclose(scores.sum(axis=1), 1, rtol=0, atol=_SUM_SLACK))


def _scores(
    sources: Mapping[str, Source],
    leader: Source,
    classes: Sequence[Label],
    kept: Mapping[str, Any],
    key: str | None,
) -> tuple[dict[str, Any], list[str]]:
    """Return the models' scores in the order of the leader's rows, and notes on the reading.

    `kept` has the options that a result keeps: the columns' titles by role, the scores' `columns`,
    and `is_by_class`, which is the user's `by_class`.
    """
    chosen = {name: _choose(source, kept, key) for name, source in sources.items()}
    orders, notes = rows_in_order(leader, list(sources.values()), [_LABEL])
    scores: dict[str, Any] = {}
    for (name, source), order in zip(sources.items(), orders, strict=True):
        with source.located():
            found = _outputs(source, name, chosen[name], classes, kept)
        scores |= {model: own._replace(values=own.values[order]) for model, own in found.items()}
    return scores, [*next(iter(sources.values())).notes(), *notes]


def _choose(source: Source, kept: Mapping[str, Any], key: str | None) -> list[int]:
    """Return the columns of scores: those that the user named, the only numeric one, or none.

    Columns that are titled like the labels, weights, groups or key are given those roles, so that
    they are not taken for scores later.
    """
    with source.located() as table:
        if source.is_array:
            return source.use_as_values(range(len(table.names)))
        source.assign({KEY: key} if key and KEY not in source else {})
        chosen = list(map(table.find, kept["columns"])) or table.measured(source.free)
        chosen = source.use_as_values(chosen if kept["columns"] or len(chosen) == 1 else [])
        for role in (role for role in (_LABEL, WEIGHT, GROUP, KEY) if role not in source):
            # A number stands for a column's place only where there is no header.
            if (title := kept.get(role.option)) and not (title.isdigit() and table.header):
                for column in [c for c in table.named(title) if c in source.free][:1]:
                    source.give(role, column)
    return chosen


def _outputs(
    source: Source, name: str, chosen: list[int], classes: Sequence[Label], kept: Mapping[str, Any]
) -> dict[str, Output]:
    """Return one model's scores or, from a table with no name, a model per chosen column.

    If no columns were chosen, the scores are those named after the classes, or the only column of
    numbers.
    """
    table, columns, by_class = source.table, chosen or source.free, kept["is_by_class"]
    naming = table.header and naming_of([table.names[column] for column in columns], classes)
    if not chosen:
        named = sorted(columns[place] for place in naming.places) if naming else []
        columns = source.use_as_values(named or table.measured(columns))
    titles = [table.names[column] for column in columns] if table.header else []
    values = table.floats(columns if chosen or naming or len(columns) == 1 else [])
    if values.shape[1] == 1:
        _refuse_confidence(source, values, columns[0])
    # In `model_0` and `model_1`, the numbers need not be classes.
    is_named = naming and (isinstance(classes[0], str) or (by_class and is_number(titles[0])))
    # With as many columns as classes, they are one model's if they are named after the classes, the
    # table is a named model's, the user says so for over two classes, or they add up to 1.
    is_one_model = is_named or name or (by_class and len(classes) > 2)
    has_a_column_per_class = values.shape[1] == len(classes) and (
        is_one_model or _add_up_to_one(values)
    )
    if has_a_column_per_class or values.shape[1] == 1 or source.is_array:
        return {name: Output(values, titles)}
    if not chosen:
        lacking = listing(each for each in classes if not table.named(str(each)))
        raise InputError(
            f"there is no column for the classes {lacking or listing(classes)}, nor just one of "
            f"numbers; the header has {listing(table.names)}; name the scores with --columns"
        )
    if name != UNNAMED:
        raise InputError("--columns names too many or too few columns for one model")
    return {
        model: Output(values[:, at], titles[at : at + 1])
        for at, model in enumerate(kept["columns"])
    }


def _refuse_confidence(source: Source, scores: Floats, column: int) -> None:
    """Refuse the probability of whichever class was predicted, which Weka and PyCaret write."""
    table = source.table
    if not 0.5 <= scores.min() <= scores.max() <= 1:
        return
    for other in source.titled(r"\.?pred.*"):
        if len(set(table.cells(other))) == 2:
            refuse_doubt(
                f"{table.title(column)!r} is never below 0.5, like the probability of whichever "
                f"class {table.title(other)!r} holds; write that of one class for all rows",
                as_given=table.as_given,
            )
