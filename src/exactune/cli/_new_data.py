"""Each family's saved result on files of new data."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

from exactune._errors import InputError, listing, located
from exactune._numbers import Setting, as_text
from exactune._tables.arrays import is_array_file
from exactune._tables.grid import comparable
from exactune._tables.numerals import is_number
from exactune._tables.table import rows_by_name
from exactune.alignment import Aligner
from exactune.alignment._files import read_sequences
from exactune.cli._clustering import sources
from exactune.cli._summary import column_notes
from exactune.clustering import Points, _records
from exactune.clustering._dataset import as_example, read_source
from exactune.clustering._family import ClusteringFamily
from exactune.pricing import ItemPrices, Tariff, _sheet
from exactune.pricing._item_files import read_items
from exactune.pricing._tariff_files import read_quantities
from exactune.search._result import Result


class NewData(NamedTuple):
    files: Sequence[str]
    clusters: int | None
    columns: Sequence[str]
    values: str | None
    form: str | None
    group: str | None
    # The group column of tuning may be absent from new points, but not one named for them.
    needs_group: bool
    sheet: str | None
    decimal: str | None

    def only_file(self) -> Path:
        if len(self.files) > 1:
            raise InputError(f"this result takes one file at a time, not {len(self.files)}")
        return Path(self.files[0])

    def price_layout(self, reading: dict[str, Any]) -> _sheet.Layout:
        # The columns of tuning belong to its form.
        columns = self.columns or ([] if self.form else reading.get("columns", []))
        form, weight = self.form or reading.get("form"), reading.get("weight")
        return _sheet.Layout(
            form, columns, weight, self.group, self.sheet, self.decimal, is_weighed=False
        )


def run_on(result: Result, setting: Setting, data: NewData) -> str:
    if data.clusters and not isinstance(result.family, ClusteringFamily):
        raise InputError("this result does not cluster; leave out --clusters")
    match family := result.family:
        case ClusteringFamily():
            return _cluster(family, setting, data, result._record.reading)
        case Aligner():
            return _align(family, setting, data)
        case Tariff():
            return _sell_units(family, setting, data, result._record.reading)
        case ItemPrices():
            return _sell_items(family, setting, data, result._record.reading)
    raise InputError("this result belongs to a function of yours, which only Python can run")


def _cluster(
    family: ClusteringFamily, setting: Setting, data: NewData, reading: dict[str, Any]
) -> str:
    if family._model.has_threshold != (data.clusters is None):
        raise InputError(
            "the tuned threshold decides the number of clusters; leave out --clusters"
            if data.clusters is not None
            else "say how many clusters to make, with --clusters"
        )
    distances = reading.get("distances", False)
    paths, *others = sources(data.files, distances=distances)
    if others:
        data.only_file()
    first_path = next(iter(paths.values()))
    tuned_columns = reading.get("columns", [])
    columns = data.columns or ([] if is_array_file(first_path) else tuned_columns)
    layout = _records.Layout(
        group=data.group, columns=columns, sheet=data.sheet, decimal=data.decimal
    )
    parts = read_source(paths, layout, distances=distances, has_labels=False)
    records = next(iter(parts.values()))

    if not distances and tuned_columns and len(tuned_columns) != records.values.shape[1]:
        raise InputError(f"it was tuned on the columns {listing(tuned_columns)}; pass as many")
    if data.group and records.groups is None:
        if data.needs_group:
            raise InputError(f"{first_path}: there is no column {data.group!r} for --group")
        _tell([f"There is no column {data.group!r}, so all rows are clustered together"])
    _tell(column_notes([] if distances else records.used_columns, records.unused_columns))

    options = {} if data.clusters is None else {"n_clusters": data.clusters}
    standardize = reading.get("standardize", False)
    groups = records.groups or [""] * len(records.rows)
    labels = np.zeros(len(groups), dtype=int)
    for group, rows in rows_by_name(groups).items():
        with located(f"{first_path}, group {group!r}" if group else str(first_path)):
            if (data.clusters or 0) > len(rows):
                raise InputError(f"--clusters {data.clusters} is more than its {len(rows)} points")
            example = as_example(parts, rows, None, distances=distances, standardize=standardize)
            if isinstance(example, Points):
                example._column_names = tuned_columns or records.used_columns
            labels[rows] = family._apply(example, setting, **options)
    title, names = next(iter(records.keys.items()), ("point", range(1, len(records.rows) + 1)))
    table: dict[str, Iterable[object]] = {
        title: names,
        **({data.group or "": groups} if records.groups else {}),
        "cluster": labels,
    }
    return _as_csv(list(table), zip(*table.values(), strict=True))


def _align(family: Aligner, setting: Setting, data: NewData) -> str:
    records = [record for file in data.files for record in read_sequences(Path(file))]
    if len(records) < 2:
        raise InputError("aligning takes at least two sequences")
    (first_name, first), *others = records
    lines = []
    for name, sequence in others:
        with located(f"records {first_name!r} and {name!r}"):
            rows = family._apply((first, sequence), setting)
        for title, row, start in zip((first_name, name), rows, rows.starts, strict=True):
            lines += [f">{title} from {start + 1}" if any(rows.starts) else f">{title}", row]
    return "".join(f"{line}\n" for line in lines)


def _sell_units(family: Tariff, setting: Setting, data: NewData, reading: dict[str, Any]) -> str:
    read = read_quantities(
        data.only_file(), data.price_layout(reading), data.values, reading.get("max_units")
    )
    _tell(read.notes + column_notes(read.used_columns, read.unused_columns))
    purchases = zip(read.names, family._apply(read.values, setting), strict=True)
    rows = (
        (name, each.quantity, each.tariff or "", as_text(each.payment)) for name, each in purchases
    )
    return _as_csv(["buyer", "quantity", "tariff", "payment"], rows)


def _sell_items(
    family: ItemPrices, setting: Setting, data: NewData, reading: dict[str, Any]
) -> str:
    names, read = read_items(data.only_file(), data.price_layout(reading), family._demand)
    places = {comparable(name): place for place, name in enumerate(names)}
    if missing := [name for name in family._items if comparable(name) not in places]:
        raise InputError(f"{data.files[0]} has no values for {listing(missing)}")
    _tell(read.notes + column_notes(family._items, [n for n in names if n not in family._items]))
    order = [places[comparable(name)] for name in family._items]
    if family._demand == "bundles":
        order = [
            sum(2**place for bit, place in enumerate(order) if mask >> bit & 1) - 1
            for mask in family._masks
        ]
    rows = {}
    for own in read.rows_by_market().values():
        for row, each in zip(own, family._apply(read.values[own][:, order], setting), strict=True):
            rows[row] = (read.names[row], " + ".join(each.items), as_text(each.payment))
    return _as_csv(["buyer", "items", "payment"], (rows[row] for row in sorted(rows)))


def _tell(notes: list[str]) -> None:
    for note in notes:
        click.echo(note, err=True)


def _as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def as_plain_text(cell: object) -> str:
        """A spreadsheet would run a name such as =A1 as a formula."""
        text = str(cell)
        return f"'{text}" if text.startswith(tuple("=+-@")) and not is_number(text) else text

    writer = csv.writer(table := io.StringIO(), lineterminator="\n")
    writer.writerows(map(as_plain_text, row) for row in (header, *rows))
    return table.getvalue()
