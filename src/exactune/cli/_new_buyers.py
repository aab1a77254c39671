"""Saved prices on a file of new buyers."""

from exactune._errors import InputError, listing
from exactune._numbers import Setting
from exactune.cli._new_data import NewData, tell
from exactune.cli._summary import column_notes
from exactune.pricing.internal import (
    ItemPricesDefinition,
    Layout,
    TariffDefinition,
    read_items,
    read_quantities,
)
from exactune.tables import OutputTable, comparable


def sell_units(family: TariffDefinition, setting: Setting, data: NewData) -> OutputTable:
    read = read_quantities(
        data.only_file(), _layout(data), data.values, data.reading.get("max_units")
    )
    tell(read.notes + column_notes(read.used_columns, read.unused_columns))
    purchases = zip(read.names, family.apply(read.values, setting), strict=True)
    rows = [(name, each.quantity, each.tariff, each.payment) for name, each in purchases]
    return OutputTable(["buyer", "quantity", "tariff", "payment"], rows)


def sell_items(family: ItemPricesDefinition, setting: Setting, data: NewData) -> OutputTable:
    names, read = read_items(data.only_file(), _layout(data), family.demand)
    places = {comparable(name): place for place, name in enumerate(names)}
    if missing := [name for name in family.items if comparable(name) not in places]:
        raise InputError(f"{data.files[0]} has no values for {listing(missing)}")
    tell(read.notes + column_notes(family.items, [n for n in names if n not in family.items]))
    order = [places[comparable(name)] for name in family.items]
    if family.demand == "bundles":
        order = [
            sum(2**place for bit, place in enumerate(order) if mask >> bit & 1) - 1
            for mask in family.masks
        ]
    rows = {}
    for own in read.rows_by_market().values():
        for row, each in zip(own, family.apply(read.values[own][:, order], setting), strict=True):
            rows[row] = (read.names[row], " + ".join(each.items), each.payment)
    return OutputTable(["buyer", "items", "payment"], [rows[row] for row in sorted(rows)])


def _layout(data: NewData) -> Layout:
    # The columns of tuning belong to its form.
    columns = data.columns or ([] if data.form else data.reading.get("columns", []))
    form, weight = data.form or data.reading.get("form"), data.reading.get("weight")
    return Layout(form, columns, weight, data.group, data.sheet, data.decimal, is_weighed=False)
