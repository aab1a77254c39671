"""Predictions from files: a table with a column per model, or a file per model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, listing, located
from exactune._numbers import Floats
from exactune.classification._metrics import Indices
from exactune.classification._predictions import (
    UNNAMED,
    Label,
    Predictions,
    checked_classes,
    columns_by_class,
)
from exactune.tables import MISSING, Table, comparable, is_array_file, read_array, read_table

_PLAIN_NUMBER = re.compile(r"[-+]?\d{1,15}(\.\d*)?([eE][-+]?\d\d?)?")
# Rounded probabilities add up to 1 within this.
_SUM_SLACK = 0.02


@dataclass(frozen=True)
class Layout:
    """How to read predictions. `is_by_class` asks for a score per class, and not one per row."""

    is_by_class: bool
    columns: Sequence[str] = ()
    label: str | None = None
    weight: str | None = None
    group: str | None = None
    sheet: str | None = None
    decimal: str | None = None


class Read(NamedTuple):
    """The predictions in some files, with what the command reports about those."""

    predictions: Predictions
    models: list[str]
    weights: list[Fraction] | None
    groups: list[str] | None
    used_columns: list[str]
    unused_columns: list[str]


@dataclass
class _File:
    """A file's table or array, and the columns that have been given a use so far."""

    path: Path
    content: Table | NDArray[Any]
    taken: list[int] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path, layout: Layout, expected: str | None) -> "_File":
        with located(str(path)):
            if is_array_file(path):
                return cls(path, np.atleast_1d(read_array(path)))
            return cls(
                path,
                read_table(path, sheet=layout.sheet, expected=expected, decimal=layout.decimal),
            )

    def __len__(self) -> int:
        return len(self.content.row_numbers if isinstance(self.content, Table) else self.content)

    def take(self, name: str) -> tuple[Table, int]:
        if not isinstance(table := self.content, Table):
            raise InputError(f"an array has no column {name!r}; use a table")
        self.taken.append(column := table.find(name))
        return table, column

    def ids(self) -> dict[str, list[str]]:
        """Return the columns that may name the rows, by title. A program's own index comes last."""
        if not isinstance(table := self.content, Table):
            return {}
        free = table.other_than(self.taken)
        columns = [c for c in free if table.holds_ids(c)]
        named = {table.title(c): table.cells(c) for c in columns} | table.keys(free)
        is_an_index = re.compile(r"(column 1|unnamed: 0|index)$", re.I).match
        return {title: named[title] for title in sorted(named, key=lambda t: bool(is_an_index(t)))}


def read_predictions(
    sources: Mapping[str, Path], labels_path: Path | None, classes: Sequence[str], layout: Layout
) -> Read:
    """Read the models' scores and the true labels, with any weights and groups.

    `sources` has a file per model, or one table under no name. Without `labels_path`, the labels
    are in the first file.
    """
    expected = next(iter(layout.columns), None if labels_path else layout.label)
    files = {name: _File.read(path, layout, expected) for name, path in sources.items()}
    first = next(iter(files.values()))
    truth = _File.read(labels_path, layout, layout.label) if labels_path else first
    with located(str(truth.path)):
        texts = _label_texts(truth, layout, classes, is_alone=truth is not first)
        weights, groups = _weights_and_groups(truth, layout)
    as_label = _as_labels([*classes, *dict.fromkeys(texts)])
    labels = [as_label[text] for text in texts]
    listed = [as_label[text] for text in classes] or _more_classes(
        first, sorted(set(labels)), layout
    )
    listed = checked_classes(listed)
    scores = _scores_in_order(files, truth, listed, layout)
    is_ordered = bool(classes) or not isinstance(listed[0], str)
    predictions = Predictions(scores, labels, classes=listed)
    predictions._is_ordered = is_ordered
    return Read(predictions, list(scores), weights, groups, *_columns_of(first, layout))


def read_new_scores(
    sources: Mapping[str, Path], classes: Sequence[Label], layout: Layout
) -> tuple[dict[str, Floats], tuple[str, Sequence[str | int]]]:
    """Return the scores by model, and the title and cells of a column that names the rows."""
    expected = next(iter(layout.columns), None)
    files = {name: _File.read(path, layout, expected) for name, path in sources.items()}
    first = next(iter(files.values()))
    scores = _scores_in_order(files, first, classes, layout)
    return scores, next(iter(first.ids().items()), ("row", range(1, len(first) + 1)))


def _label_texts(file: _File, layout: Layout, classes: Sequence[str], is_alone: bool) -> list[str]:
    if not isinstance(table := file.content, Table):
        if not is_alone or table.size != len(table):
            raise InputError("there are no labels in it; name a file of them with --labels")
        texts = [
            x.decode(errors="replace") if type(x) is bytes else str(x)
            for x in table.ravel().tolist()
        ]
    elif layout.label is None:
        raise InputError(
            f"name the column of true classes with --label; it has {listing(table.names)}"
        )
    else:
        texts = table.categories(column := file.take(layout.label)[1])
    for text in dict.fromkeys(texts):
        if MISSING.fullmatch(text) and text not in classes:
            row = texts.index(text)
            place = table.place(row, column) if isinstance(table, Table) else f"entry {row + 1}"
            raise InputError(
                f"{place} holds {text!r} for a label; fill it in, remove the row, or list it in "
                "--classes if it is a class"
            )
    if isinstance(table, Table) and not classes and table.holds_numbers(column):
        return table.numbers([column])[0]
    return texts


def _as_labels(texts: Sequence[str]) -> dict[str, Any]:
    """Map each label's text to its value.

    If all are numbers they count as such, so that 1.0 is 1 and 10 comes after 9.
    """
    if not all(map(_PLAIN_NUMBER.fullmatch, texts)):
        return {text: text for text in texts}
    are_whole = all(float(text).is_integer() for text in texts)
    return {text: int(float(text)) if are_whole else float(text) for text in texts}


def _weights_and_groups(
    file: _File, layout: Layout
) -> tuple[list[Fraction] | None, list[str] | None]:
    weights = groups = None
    if layout.weight:
        table, column = file.take(layout.weight)
        weights = list(map(Fraction, table.numbers([column])[0]))
        if min(weights) < 0:
            raise InputError(f"{table.place(weights.index(min(weights)), column)} is negative")
    if layout.group:
        table, column = file.take(layout.group)
        groups = table.categories(column)
    return weights, groups


def _more_classes(file: _File, labelled: list[Any], layout: Layout) -> list[Any]:
    """Return the labelled classes, and any that only a model's columns name.

    Further columns count as classes if all columns then add up to 1.
    """
    table = file.content
    if not layout.is_by_class or layout.columns or not isinstance(table, Table):
        return labelled
    with located(str(file.path)):
        named, columns = columns_by_class(table, labelled), _free_numbers(file, table, layout)
        others = [table.names[c] for c in columns if c not in named.values()]
        if len(named) < len(labelled) or not others or not _add_up_to_one(table.floats(columns)):
            return labelled
    more = others if isinstance(labelled[0], str) else list(_as_labels(others).values())
    return (
        sorted(labelled + more)
        if isinstance(more[0], str) == isinstance(labelled[0], str)
        else labelled
    )


def _add_up_to_one(scores: Floats) -> bool:
    return bool(np.allclose(scores.sum(axis=1), 1, rtol=0, atol=_SUM_SLACK))


def _free_numbers(file: _File, table: Table, layout: Layout) -> list[int]:
    reserved = [c for n in (layout.label, layout.weight, layout.group) if n for c in table.named(n)]
    return table.measured(table.other_than([*file.taken, *reserved]))


def _scores_in_order(
    files: Mapping[str, _File], leader: _File, classes: Sequence[Label], layout: Layout
) -> dict[str, Floats]:
    found: dict[str, tuple[_File, Any]] = {}
    for name, file in files.items():
        with located(str(file.path)):
            found |= {n: (file, each) for n, each in _scores(name, file, classes, layout).items()}
    return {name: each[_matching_rows(file, leader)] for name, (file, each) in found.items()}


def _scores(name: str, file: _File, classes: Sequence[Label], layout: Layout) -> dict[str, Any]:
    """Return one model's scores or, from a table with no name, a model per column."""
    if not isinstance(table := file.content, Table):
        return {name: table}
    named = columns_by_class(table, classes) if layout.is_by_class else {}
    if layout.columns:
        columns = list(map(table.find, layout.columns))
        if set(columns) & set(file.taken) or len(set(columns)) < len(columns):
            raise InputError("--columns names a column twice, or one that has another use")
    else:
        has_all = len(named) == len(classes)
        columns = list(named.values()) if has_all else _free_numbers(file, table, layout)
        if not has_all and len(columns) != 1:
            raise InputError(_no_columns(table, classes, named, layout))
    columns = list(named.values()) if set(columns) == set(named.values()) else columns
    file.taken += columns
    scores = table.floats(columns)
    if len(columns) == 1:
        is_of_the_first = len(classes) == 2 and named.get(classes[0]) == columns[0]
        return {name: 1 - scores[:, 0] if is_of_the_first else scores[:, 0]}
    is_one_model = len(classes) > 2 or name or len(named) == 2 or _add_up_to_one(scores)
    if layout.is_by_class and len(columns) == len(classes) and is_one_model:
        return {name: scores}
    if name != UNNAMED:
        raise InputError("--columns names too many or too few columns for one model")
    return dict(zip(layout.columns, scores.T, strict=True))


def _no_columns(
    table: Table, classes: Sequence[Label], named: Mapping[Label, int], layout: Layout
) -> str:
    header = f"the header has {listing(table.names)}"
    if not layout.is_by_class:
        return f"name the predictions' column, or several, with --columns; {header}"
    return (
        f"there is no column for the classes {listing(c for c in classes if c not in named)}; "
        f"{header}; name each column after its class, or list the columns with --columns"
    )


def _matching_rows(file: _File, leader: _File) -> Indices:
    """Return the file's row for each of the leader's: by id if both have ids, or else in order."""
    own, theirs = ({}, {}) if file is leader else (file.ids(), leader.ids())
    shared = [(a, b) for b in theirs for a in own if comparable(a) == comparable(b)]
    for own_title, title in [*shared, *zip(own, theirs, strict=False)][:1]:
        if own[own_title] == theirs[title]:
            break
        rows = {name: row for row, name in enumerate(own[own_title])}
        for each, names in [(file, own[own_title]), (leader, theirs[title])]:
            if len(set(names)) < len(names):
                values, counts = np.unique(names, return_counts=True)
                raise InputError(
                    f"{each.path} has the id {str(values[counts.argmax()])!r} more than once; give "
                    "each row its own"
                )
        if strays := set(rows) ^ set(theirs[title]):
            has, lacks = (file, leader) if min(strays) in rows else (leader, file)
            raise InputError(
                f"{has.path} has the {title} {min(strays)!r}, which {lacks.path} lacks "
                f"({len(strays):,} such in all); give both the same rows"
            )
        return np.array([rows[name] for name in theirs[title]])
    if len(file) != len(leader):
        raise InputError(
            f"{file.path} has {len(file):,} rows, but {leader.path} has {len(leader):,}; give both "
            "the same rows"
        )
    return np.arange(len(file))


def _columns_of(file: _File, layout: Layout) -> tuple[list[str], list[str]]:
    """Return the titles of the columns that hold the scores, and of the other numbers."""
    if not isinstance(table := file.content, Table):
        return [], []
    others = {c for n in (layout.label, layout.weight, layout.group) if n for c in table.named(n)}
    used = [column for column in file.taken if column not in others]
    return list(map(table.title, used)), list(map(table.title, _free_numbers(file, table, layout)))


def read_costs(path: Path, classes: Sequence[Label], layout: Layout) -> list[list[Fraction]]:
    """Read a table with a row per true class, named in its first column, and a column per class."""
    with located(str(path)):
        table = read_table(path, decimal=layout.decimal)
        columns, names = columns_by_class(table, classes), table.filled(0)
        as_label = {n: n for n in names} if isinstance(classes[0], str) else _as_labels(names)
        rows = {as_label[name]: row for row, name in enumerate(names)}
        if len(columns) < len(classes) or set(rows) != set(classes) or len(rows) < len(names):
            raise InputError(
                f"the costs need one row and one column for each of {listing(classes)}, with the "
                "true class in the first column and the predicted one in the header"
            )
        numbers = table.numbers(list(columns.values()))
    return [[Fraction(column[rows[label]]) for column in numbers] for label in classes]
