"""Rivals' prices, from a small table."""

import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

from exactune._errors import InputError, listing, located
from exactune._numbers import Setting
from exactune.pricing._products import mask_of, name_of
from exactune.tables import MISSING, Table, comparable, read_table, refuse_broken

_RIVAL = re.compile(r"(rival|seller|competitor|company|provider|vendor|firm|shop)( name)?|name")
_PRODUCT = re.compile(r"item|product|good|bundle")
_PRICE = re.compile(r"price( \(.*\))?")
_TARIFF_PARTS = {
    "fee": re.compile(r"(?:\w+ )?fee ?(\d*)(?: \(.*\))?"),
    "unit": re.compile(r"(?:(?:price )?per )?unit(?: price)? ?(\d*)(?: \(.*\))?"),
}


def read_rival_tariffs(path: Path, decimal: str | None) -> dict[str, Setting]:
    """Return each rival's tariffs. Rows with the same rival are that rival's menu."""
    with located(str(path)):
        table = _read(path, decimal)
        names, rows = _rows(table, _tariff_part, "'fee' and 'unit'")
        menus: dict[str, list[tuple[Fraction, Fraction]]] = {}
        for row, (name, prices) in enumerate(zip(names, rows, strict=True)):
            for number in sorted({part.lstrip("feunit") for part in prices} or {""}):
                if lacking := [part for part in _TARIFF_PARTS if part + number not in prices]:
                    raise InputError(
                        f"row {table.row_numbers[row]} has no {lacking[0] + number!r}; a tariff "
                        "needs a fee and a unit price, so write 0 for one that is not charged"
                    )
                menus.setdefault(name, []).append((prices[f"fee{number}"], prices[f"unit{number}"]))
    return {name: _as_params(menu) for name, menu in menus.items()}


def read_rival_items(path: Path, items: Sequence[str], decimal: str | None) -> dict[str, Setting]:
    """Return each rival's prices, from a column per product or from a row per product."""

    def product(title: str) -> str:
        return name_of(mask_of(comparable(title), list(map(comparable, items))), items)

    with located(str(path)):
        table = _read(path, decimal)
        if (products := _like(table, _PRODUCT)) and (prices := _like(table, _PRICE)):
            names, amounts = (
                _names(table, [*products, *prices], "rival"),
                _amounts(table, prices[0]),
            )
            titles = table.filled(products[0])
            rows = [
                {product(title): amounts[row]} if row in amounts else {}
                for row, title in enumerate(titles)
            ]
        else:
            names, rows = _rows(table, product, f"the items {listing(items)}, or their bundles")
        rivals: dict[str, Setting] = {name: {} for name in names}
        for row, (name, own) in enumerate(zip(names, rows, strict=True)):
            if repeated := sorted(own.keys() & rivals[name].keys()):
                raise InputError(
                    f"row {table.row_numbers[row]} gives {name!r} a second price for "
                    f"{repeated[0]!r}; keep one"
                )
            rivals[name] |= own
    return rivals


def _read(path: Path, decimal: str | None) -> Table:
    table = read_table(path, decimal=decimal)
    table.needs_every_column = True
    return table


def _like(table: Table, pattern: re.Pattern[str]) -> list[int]:
    return [c for c, name in enumerate(table.names) if pattern.fullmatch(comparable(name))]


def _rows(
    table: Table, price_name: Callable[[str], str], expected: str
) -> tuple[list[str], list[Setting]]:
    """Return each row's rival and prices. `price_name` reads a column's title, or refuses it."""
    columns: dict[str, int] = {}
    for column in table.other_than([]):
        try:
            name = price_name(table.names[column])
        except InputError:
            if table.measured([column]) and column not in _like(table, _RIVAL):
                raise InputError(
                    f"the column {table.title(column)!r} holds numbers, but a rival's prices are "
                    f"{expected}; rename or remove it"
                ) from None
            continue
        if columns.setdefault(name, column) != column:
            raise InputError(f"two columns have the price {name!r}; keep one")
    if not columns:
        raise InputError(f"no column is named for a price; a rival's prices are {expected}")
    if len(currencies := table.currencies(list(columns.values()))) > 1:
        raise InputError(f"the prices are in {listing(currencies)}; write all in one currency")
    # One column may show the decimal mark that another leaves open.
    table.numbers([c for c in columns.values() if len([*_filled(table, c)]) == len(table.cells(c))])
    amounts = {name: _amounts(table, column) for name, column in columns.items()}
    rows = [
        {name: own[row] for name, own in amounts.items() if row in own}
        for row in range(len(table.row_numbers))
    ]
    return _names(table, list(columns.values()), "rival {}"), rows


def _names(table: Table, used: Sequence[int], nameless: str) -> list[str]:
    """Return each row's rival. Without a column of names, `nameless` takes the row's position."""
    others = table.other_than(used)
    titled = [column for column in _like(table, _RIVAL) if column in others]
    if naming := titled or [column for column in others if not table.holds_numbers(column)]:
        return table.categories(naming[0])
    return [nameless.format(row + 1) for row in range(len(table.row_numbers))]


def _filled(table: Table, column: int) -> Iterator[int]:
    refuse_broken(cells := table.cells(column), lambda row: table.place(row, column))
    return (row for row, cell in enumerate(cells) if cell[:1] == "#" or not MISSING.fullmatch(cell))


def _amounts(table: Table, column: int) -> dict[int, Fraction]:
    """Return a column's prices by row. An empty cell is something that the rival does not sell."""
    if not (rows := list(_filled(table, column))):
        return {}
    return dict(zip(rows, map(Fraction, table.with_rows(rows).numbers([column])[0]), strict=True))


def _tariff_part(title: str) -> str:
    for part, pattern in _TARIFF_PARTS.items():
        if found := pattern.fullmatch(comparable(title)):
            return part + found[1]
    raise InputError(f"{title!r} is no part of a tariff")


def _as_params(menu: Sequence[tuple[Fraction, Fraction]]) -> Setting:
    numbers = [""] if len(menu) == 1 else map(str, range(1, len(menu) + 1))
    return {
        part + number: price
        for number, tariff in zip(numbers, menu, strict=True)
        for part, price in zip(_TARIFF_PARTS, tariff, strict=True)
    }
