"""The reader of what buyers would pay for items: a row per buyer, or one per buyer and item."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from exactune._errors import InputError, listing, require_choice
from exactune._io import CURRENCY, Data, comparable, refuse_codes
from exactune.pricing._amounts import Amounts
from exactune.pricing._catalogue import valued_products
from exactune.pricing._examples import Valuations
from exactune.pricing._readers._table import BUYER, ITEM, VALUE, BuyerTable


def read_item_buyers(
    data: Data,
    *,
    demand: str = "unit",
    items: Sequence[str] | None = None,
    form: str | None = None,
    item: str | None = None,
    value: str | None = None,
    **options: Any,
) -> Valuations:
    """Read buyers for `ItemPrices` from a file, a frame, a mapping of columns or an array.

    Args:
        demand: As for `ItemPrices`. With "bundles", every set of items needs values.
        items: The items to read; by default, all.
        form: "wide" or "long". By default the header decides.
        item, value: The columns of a long table, if their titles do not say.
        options: Those of `read_tariff_buyers`. For a supply, `market` names the column of the
            markets, or is True if the whole table is one.

    Example:
        >>> read_item_buyers({"buyer": ["Al", "Al"], "item": ["tea", "pie"], "value": [2, 3]}).items
        ['tea', 'pie']
    """
    require_choice("form", form or "wide", ["wide", "long"])
    source = BuyerTable.read(data, form, {ITEM: item, VALUE: value}, **options)
    with source.located() as table:
        wanted = valued_products(items or (), demand)
        if form == "long" or item or value or (not form and source.has(ITEM) and source.has(VALUE)):
            titles, amounts = _long_items(source)
            items = items or _items_among(titles, demand)
            amounts = amounts.columns(find_products(titles, valued_products(items, demand)))
        else:
            # The column of a wanted item holds values, even under a title such as "size".
            named = [c for c in source.free if _members(table.names[c]) in map(_members, wanted)]
            source.chosen = named if len(named) >= len(wanted) > 0 else source.chosen
            titles = list(map(table.title, columns := source.value_columns()))
            items = items or _items_among(titles, demand)
            order = find_products(titles, valued_products(items, demand), in_order=table.is_frame)
            amounts = source.amounts(*source.use_as_values([columns[place] for place in order]))
        products = valued_products(items, demand)
        return source.valuations(
            amounts, f"; items: {listing(items)}", items=items, products=products
        )


def find_products(
    titles: Sequence[str], wanted: Sequence[str], *, in_order: bool = False
) -> list[int]:
    """Return the place of each wanted item or bundle among the titles.

    With `in_order`, titles such as "v1", "wtp tea" or "both" stand for what is wanted there.
    """
    found = []
    for place, name in enumerate(wanted):
        fitting = [at for at, title in enumerate(titles) if _members(title) == _members(name)]
        if "+" not in name:
            fitting = [at for at in fitting if titles[at] == name] or fitting
        if len(fitting) > 1:
            raise InputError(f"{listing(titles[at] for at in fitting)} are the same; keep one")
        if not fitting and in_order and len(titles) == len(wanted):
            title = comparable(titles[place])
            # A title with one number and no currency fits if it counts from 0 or from 1.
            is_numbered = re.fullmatch(rf"(?!.*{CURRENCY})\D*(\d+)\D*", titles[place])
            is_in_place = is_numbered and int(is_numbered[1]) - place in (0, 1)
            if is_in_place or comparable(name) in title or ("+" in name and "+" not in title):
                fitting = [place]
        if not fitting or fitting[0] in found:
            raise InputError(
                f"there are no values for {name!r} among {listing(titles)}; name them so"
            )
        found += fitting
    return found


def _members(name: str) -> frozenset[str]:
    """Return the items of a name such as "Tea + pie", so that order and case do not matter."""
    return frozenset(map(comparable, name.split("+")))


def _items_among(titles: list[str], demand: str) -> list[str]:
    """Return the titles that are single items, and refuse bundles that would go unused."""
    items = [title for title in titles if "+" not in title or demand != "bundles"]
    known = set(map(comparable, items))
    for title in (title for title in titles if "+" in title):
        if demand == "bundles" and not _members(title) <= known:
            raise InputError(f"the bundle {title!r} has a part that is none of {listing(items)}")
        if demand != "bundles" and _members(title) <= known:
            raise InputError(
                f"{title!r} looks like a bundle; pass --demand bundles, or leave it out"
            )
    return items


def _long_items(source: BuyerTable) -> tuple[list[str], Amounts]:
    """Return the items and each buyer's values for them, from a row per buyer and item."""
    source.assign_long(ITEM, VALUE)
    table, amounts = source.table, source.amounts(source[VALUE])
    cells = table.filled(source[ITEM])
    # Number the items. Spellings that differ only in case or order are one item.
    spellings: dict[frozenset[str], str] = {}
    names = {cell: spellings.setdefault(_members(cell), cell) for cell in dict.fromkeys(cells)}
    numbers = {name: number for number, name in enumerate(spellings.values())}
    asked = np.array([numbers[names[cell]] for cell in cells])
    rows = source.rows_by_buyer(asked, paid := amounts.counts[:, 0])
    # `rows` has each buyer's rows sorted by item, padded with the last. So each change of item
    # along them is one more item answered.
    answered = 1 + np.count_nonzero(np.diff(asked[rows]), axis=1)
    for own in rows[answered < len(numbers)][:1]:
        lacking = next(name for name, number in numbers.items() if number not in asked[own])
        raise InputError(
            f"{table.place(own.min(), source[BUYER])}: this buyer has no row for {lacking!r}; add "
            "one, with 0 if they would pay nothing"
        )
    # A code for no answer, such as 999, can hide among the values of a dearer item.
    by_item = paid[rows.T] / amounts.unit.denominator
    refuse_codes(by_item, lambda *at: table.place(rows[at], source[VALUE]), as_given=table.as_given)
    return list(numbers), Amounts(paid[rows], amounts.unit)
