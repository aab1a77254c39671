"""Buyers' values for items or bundles, from a wide table or a long one."""

import re
from pathlib import Path

from exactune._errors import InputError, listing, located
from exactune.pricing._items import require_few_items
from exactune.pricing._money import Amounts
from exactune.pricing._sheet import VALUE, Layout, Sheet, Valuations, bundle_of
from exactune.tables import comparable

_ITEM = re.compile(r"item|product|good|bundle")


def read_items(path: Path, layout: Layout, demand: str) -> tuple[list[str], Valuations]:
    """Return the items' names, and the values in the order that `ItemPrices` takes."""
    with located(str(path)):
        sheet = Sheet.read(path, layout)
        is_long = sheet.like(_ITEM) and sheet.like(VALUE)
        if layout.form == "long" or (layout.form is None and is_long):
            names, valuations = _read_long(sheet)
        else:
            columns = sheet.value_columns()
            names = list(map(sheet.table.title, columns))
            valuations = sheet.valuations(sheet.amounts(columns), columns)
        singles = set(map(comparable, names))
        if demand == "bundles":
            names, order = _bundles(names)
            valuations.values = valuations.values[:, order]
        elif bundled := [name for name in names if "+" in name and bundle_of(name) <= singles]:
            raise InputError(
                f"{bundled[0]!r} looks like a bundle; pass --demand bundles, or leave it out"
            )
    return names, valuations


def _read_long(sheet: Sheet) -> tuple[list[str], Valuations]:
    buyer, item, value = used = sheet.long_columns({"item": _ITEM, "value": VALUE})
    spellings: dict[frozenset[str], str] = {}
    items = [spellings.setdefault(bundle_of(name), name) for name in sheet.table.filled(item)]
    buyers = sheet.rows_by_buyer(buyer, items)
    names = list(dict.fromkeys(items))
    for rows in buyers:
        if missing := [name for name in names if name not in rows]:
            raise InputError(
                f"{sheet.table.place(min(rows.values()), buyer)}: this buyer has no row for "
                f"{missing[0]!r}; add one, with 0 if they would pay nothing"
            )
    amounts, by_name = sheet.amounts([value]), [[rows[name] for name in names] for rows in buyers]
    return names, sheet.valuations(Amounts(amounts.counts[by_name, 0], amounts.unit), used, by_name)


def _bundles(names: list[str]) -> tuple[list[str], list[int]]:
    """Return the single items, and the column of each set of them, in the order of the masks."""
    items = [name for name in names if "+" not in name]
    require_few_items(len(items), "bundles")
    columns: dict[frozenset[str], int] = {}
    for column, name in enumerate(names):
        members = bundle_of(name)
        if not members <= set(map(comparable, items)):
            raise InputError(f"the bundle {name!r} has a part that is none of {listing(items)}")
        if columns.setdefault(members, column) != column:
            raise InputError(f"{names[columns[members]]!r} and {name!r} are the same; keep one")
    order = []
    for mask in range(1, 2 ** len(items)):
        bundle = [item for bit, item in enumerate(items) if mask >> bit & 1]
        if (members := frozenset(map(comparable, bundle))) not in columns:
            raise InputError(
                f"there are no values for {'+'.join(bundle)!r}; --demand bundles needs every set "
                "of items, named in this way"
            )
        order.append(columns[members])
    return items, order
