"""Rivals' prices, from a small table with a row per rival, tariff or item."""

import copy
import math
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from exactune._errors import InputError, listing, refuse_doubt
from exactune._io import Data, Reading, ReadOptions, Role, Source, comparable
from exactune._numbers import Setting, exact
from exactune.pricing._catalogue import mask_of, name_of
from exactune.pricing._readers._table import ITEM, require_one_currency
from exactune.pricing._readers._titles import data_units, quantities_in

_SELLER = "(rival|seller|competitor|company|provider|vendor|firm|shop)( name)?"
RIVAL = Role("rival", "rival", (_SELLER, "name"))
_ITEM = ITEM._replace(option="rival_item")
_PRICE = Role("price", "rival_price", (r"price( \(.*\))?",))
# Patterns for the titles of a tariff's two prices, such as "monthly fee 2 (€)" and "price per
# unit". The tariff's number goes in place of {0}.
_PARTS = {
    "fee": r"(\w+ )?fee ?{0}( \(.*\))?",
    "unit": r"(((price )?per )?unit( price)?|(price )?per (extra )?[kmgt]b) ?{0}( \(.*\))?",
}
_INCLUDED = r"(\w+ )?(included|allowance)( [^\W\d]+)? ?{0}( \(.*\))?"


class PriceLists(dict[str, Setting]):
    """Each rival's prices by the rival's name. `reading` says how they were read."""

    def __init__(
        self, rivals: Mapping[str, Setting], source: Source, units: Collection[str] = ()
    ) -> None:
        super().__init__(rivals)
        # Any units such as GB that the table names, which the buyers' must agree with.
        self.data_units = units
        self.reading = Reading([f"Rivals: {listing(rivals)}. {'. '.join(source.notes())}"])

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def read_tariff_rivals(
    data: Data,
    *,
    rival: str | None = None,
    fee: str | None = None,
    unit: str | None = None,
    included: str | None = None,
    **options: Any,
) -> PriceLists:
    """Read `rivals` for a `Tariff` from a file, a frame or a mapping. A rival's rows are a menu.

    `rival`, `fee`, `unit` and `included` name the columns, of which the last has any allowances.
    The options are `sheet`, `decimal` and `as_given`.

    Example:
        >>> read_tariff_rivals({"rival": ["Day pass"], "fee": [15], "unit": [0]})
        {'Day pass': {'fee': Fraction(15, 1), 'unit': Fraction(0, 1)}}
    """
    source = Source.open(data, ReadOptions(**options))
    with source.located() as table:
        # A row may hold several tariffs, as fee1, unit1, fee2 and so on. Find their numbers.
        parts = [] if fee or unit else source.titled("|".join(_PARTS.values()).format(r"\d*"))
        numbers = sorted({re.sub(r"\(.*|\D", "", table.names[column]) for column in parts})
        roles = {
            Role(part + number, f"rival_{part}", (pattern.format(number),)): title
            for number in numbers or [""]
            for (part, pattern), title in zip(_PARTS.items(), (fee, unit), strict=True)
        }
        allowances = {
            number: Role(f"allowance{number}", "rival_included", (_INCLUDED.format(number),))
            for number in numbers or [""]
        }
        optional = {RIVAL: rival} | dict.fromkeys(allowances.values(), included)
        source.assign(optional | roles, optional=optional)
        columns = {number: source[role] for number, role in allowances.items() if role in source}
        cells = [cell for column in columns.values() for cell in table.cells(column)]
        remedy = "write one number or, for no limit, 0 here and as the unit price"
        decimal = options.get("decimal")
        covered = {n: quantities_in(table, c, decimal, remedy) for n, c in columns.items()}
        units = data_units([*cells, *map(table.title, table.other_than(source.free))])
        rows = _prices(source, {role.name: source[role] for role in roles})
        menus: dict[str, list[Setting]] = {}
        for row, (name, prices) in enumerate(zip(_names(source, "rival {}"), rows, strict=True)):
            # A row may leave some of the numbered tariffs empty, but not all.
            for number in sorted({re.sub(r"\D", "", title) for title in prices} or {""}):
                for part in (part + number for part in _PARTS if part + number not in prices):
                    raise InputError(
                        f"row {table.row_numbers[row]} has no {part!r}; a tariff needs a fee and "
                        "a unit price, so write 0 for one that is not charged"
                    )
                tariff = {part: prices[part + number] for part in _PARTS}
                if number in covered and covered[number][row]:
                    tariff["included"] = covered[number][row]
                menus.setdefault(name, []).append(tariff)
    return PriceLists({name: _as_params(menu) for name, menu in menus.items()}, source, units)


def read_item_rivals(
    data: Data,
    items: Sequence[str],
    *,
    rival: str | None = None,
    item: str | None = None,
    price: str | None = None,
    **options: Any,
) -> PriceLists:
    """Read `rivals` for `ItemPrices` of these items, with a column or a row per item or bundle.

    `rival`, `item` and `price` name the columns. The options are `sheet`, `decimal` and `as_given`.

    Example:
        >>> read_item_rivals({"rival": ["Kiosk"], "Tea": [2]}, ["tea", "pie"])
        {'Kiosk': {'tea': Fraction(2, 1)}}
    """

    def product(title: str) -> str:
        """Return our name for the item or bundle that a title names, or raise InputError."""
        return name_of(mask_of(comparable(title), list(map(comparable, items))), items)

    source = Source.open(data, ReadOptions(**options))
    with source.located() as table:
        source.assign({RIVAL: rival}, optional=[RIVAL])
        has_row_per_item = all(source.titled(role.titles[0]) for role in (_ITEM, _PRICE))
        if item or price or has_row_per_item:
            source.assign({_ITEM: item, _PRICE: price})
            # A row has just one price here, which `_prices` returns under the name "".
            titles, prices = table.filled(source[_ITEM]), _prices(source, {"": source[_PRICE]})
            rows = [{product(t): x[""]} if x else {} for t, x in zip(titles, prices, strict=True)]
        else:
            columns: dict[str, int] = {}
            for column in source.free:
                # A title that names no product may be the rivals' own, or a note's.
                with suppress(InputError):
                    columns.setdefault(product(table.names[column]), column)
            if not source.use_as_values(list(columns.values())):
                raise InputError(f"no column is named for one of the items {listing(items)}")
            rows = _prices(source, columns)
        names = _names(source, "rival" if _ITEM in source else "rival {}")
        rivals: dict[str, Setting] = {name: {} for name in names}
        for row, (name, own) in enumerate(zip(names, rows, strict=True)):
            for sold, amount in own.items():
                if rivals[name].setdefault(sold, amount) != amount:
                    raise InputError(
                        f"row {table.row_numbers[row]} gives {name!r} a second price for "
                        f"{sold!r}; keep one"
                    )
    return PriceLists(rivals, source)


def _prices(source: Source, columns: Mapping[str, int]) -> list[Setting]:
    """Return each row's prices. An empty cell is something that the rival does not sell."""
    table, used = copy.copy(source.table), list(columns.values())
    # Refusals must not suggest --columns, which these readers lack. And under `as_given`, a
    # rival's price of 99 is not taken for a code for a missing answer.
    table.needs_every_column = table.as_given = True
    require_one_currency(table, used)
    return [
        {name: exact(x, name) for name, x in zip(columns, row, strict=True) if not math.isnan(x)}
        for row in table.floats_with_gaps(used).tolist()
    ]


def _names(source: Source, nameless: str) -> list[str]:
    """Return each row's rival, and refuse a column of numbers that is left unused.

    Without a column of names, the rival is `nameless`, with the row's position in place of any {}.
    """
    table = source.table
    # `measured` keeps the columns of numbers, other than ids.
    for column in table.measured(source.free):
        refuse_doubt(
            f"the column {table.title(column)!r} holds numbers, but names no further price; "
            "rename or remove it",
            as_given=table.as_given,
        )
    if RIVAL not in source and (texts := [c for c in source.free if not table.holds_numbers(c)]):
        # Prefer the columns of text that have no empty cell.
        if len(texts := [c for c in texts if all(table.cells(c))] or texts) > 1:
            titles = listing(map(table.title, texts))
            raise InputError(f"{titles} may each be the rival; name one with {RIVAL.flag}")
        source.give(RIVAL, texts[0])
    return source.categories(RIVAL) or [nameless.format(n + 1) for n in range(table.size)]


def _as_params(menu: Sequence[Setting]) -> Setting:
    """Name a menu's prices as `Tariff` does: `fee` and `unit`, or `fee1`, `unit1` and so on."""
    numbered = {f"{part}{n}": x for n, each in enumerate(menu, 1) for part, x in each.items()}
    return numbered if len(menu) > 1 else menu[0]
