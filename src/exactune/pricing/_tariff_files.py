"""Buyers' total values by quantity, from a wide table, a long one or a demand survey."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from exactune._errors import InputError, LimitError, listing, located
from exactune.pricing._catalogue import MAX_OPTIONS
from exactune.pricing._money import Amounts, Integers, exact_amounts
from exactune.pricing._sheet import (
    AMOUNT,
    ASKED_PRICE,
    MONEY_IN_NAME,
    PRICE,
    QUANTITY,
    VALUE,
    Layout,
    Sheet,
    Valuations,
)
from exactune.tables import CURRENCY, comparable, literal

# Besides money, a survey's columns may have names such as "price_1.5", "cups at 2" or "free".
_PRICE_NAME = re.compile(rf"(?:(?:.* )?(?:price|at|@)|p)[ =:]*({AMOUNT})")
_CENTS = re.compile(r"(?:.*[ (\[@])?(\d{1,2}) ?(?:¢|c|ct|cents?|p|pence)(?:\W.*)?")
_FREE = re.compile(r"(.* )?free")


def read_quantities(
    path: Path, layout: Layout, values: str | None, max_units: int | None
) -> Valuations:
    """Read each buyer's total values. `values` is "total" or "marginal", except for a survey."""
    with located(str(path)):
        sheet = Sheet.read(
            path, layout, may_be_survey=layout.form == "survey" or not (layout.form or values)
        )
        if layout.form in (None, "survey") and (prices := _prices_in_header(sheet, values)):
            return _read_wide_survey(sheet, prices, max_units)
        form = layout.form or _form(sheet, values)
        if form == "survey":
            return _read_survey(sheet, max_units)
        if values is None:
            raise InputError(
                "pass --values total if a value is for all the units up to there, or --values "
                "marginal if it is for one more"
            )
        read = _read_long if form == "long" else _read_wide
        valuations = read(sheet, values == "marginal")
    valuations.values = valuations.values[:, :max_units]
    falls = valuations.values[:, 1:] < valuations.values[:, :-1]
    if values == "total" and 2 * np.count_nonzero(falls) > falls.size:
        valuations.notes.append("Most totals fall as the quantity grows; are the values marginal?")
    return valuations


def _form(sheet: Sheet, values: str | None) -> str:
    if not (quantities := sheet.like(QUANTITY)):
        return "wide"
    if sheet.like(VALUE):
        return "long"
    if not sheet.like(PRICE):
        return "wide"
    # The price may be what the buyer would pay for that quantity, which they then list once.
    buyer, *_ = sheet.long_columns({"price": PRICE, "quantity": QUANTITY})
    answers = list(zip(sheet.table.text(buyer), sheet.table.text(quantities[0]), strict=True))
    if values is not None and len(set(answers)) == len(answers):
        raise InputError(
            "pass --form survey if buyers chose a quantity at each price, or --form long if they "
            "named a price for each quantity"
        )
    return "survey"


def _as_totals(amounts: Amounts, is_marginal: bool) -> Amounts:
    _require_few_units(amounts.counts.shape[1])
    return replace(amounts, counts=amounts.counts.cumsum(axis=1)) if is_marginal else amounts


def _require_few_units(units: int) -> None:
    if units > MAX_OPTIONS:
        raise LimitError(
            f"there are {units:,} quantities, and the limit is {MAX_OPTIONS:,}; count in larger "
            "units or, for a survey, pass --max-units"
        )


def _read_wide(sheet: Sheet, is_marginal: bool) -> Valuations:
    columns = sheet.quantity_columns()
    return sheet.valuations(_as_totals(sheet.amounts(columns), is_marginal), columns)


def _read_long(sheet: Sheet, is_marginal: bool) -> Valuations:
    roles = {"quantity": QUANTITY, "value": VALUE if sheet.like(VALUE) else PRICE}
    buyer, quantity, value = used = sheet.long_columns(roles)
    counted, amounts = sheet.amounts([quantity]), sheet.amounts([value])
    units, remainders = np.divmod(counted.counts[:, 0], counted.unit.denominator)
    pays_for_nothing = (units == 0) & (amounts.counts[:, 0] != 0)
    for row in np.flatnonzero((remainders != 0) | (units < 0) | pays_for_nothing).tolist():
        raise InputError(
            f"{sheet.table.place(row, quantity)} holds {sheet.table.text(quantity)[row]!r}, but "
            "quantities are whole numbers from 1, or 0 with a value of 0"
        )
    _require_few_units(most := max(int(units.max()), 1))

    buyers = sheet.rows_by_buyer(buyer, units.tolist())
    table, short = np.zeros((len(buyers), most), dtype=np.int64), 0
    for values, rows in zip(table, buyers, strict=True):
        last = max(rows)
        if gaps := [unit for unit in range(1, last) if unit not in rows]:
            raise InputError(
                f"{sheet.table.place(rows[last], quantity)}: this buyer has no row for the "
                f"quantity {gaps[0]}; give every quantity up to their largest"
            )
        values[:last] = amounts.counts[[rows[unit] for unit in range(1, last + 1)], 0]
        values[last:] = 0 if is_marginal else values[last - 1]
        short += last < most
    totals = _as_totals(Amounts(table, amounts.unit), is_marginal)
    valuations = sheet.valuations(totals, used, [list(rows.values()) for rows in buyers])
    if short:
        valuations.notes.append(f"Buyers who list fewer units, and gain nothing from more: {short}")
    return valuations


def _prices_in_header(sheet: Sheet, values: str | None) -> dict[int, Fraction]:
    """Return the price of each column, if the table is a survey with a column per price."""
    table, is_survey = sheet.table, sheet.layout.form == "survey"
    written, cents = {}, {}
    for column in (sheet.chosen or sheet.columns) if table.header else []:
        title, name = table.names[column].replace("_", " "), comparable(table.names[column])
        amounts = [a or b for a, b in MONEY_IN_NAME.findall(title)]
        is_asked = ASKED_PRICE.fullmatch(title) or (
            not values and re.search(rf"{CURRENCY}\d", title)
        )
        if not (is_survey or is_asked or (not values and "price" in name)):
            amounts = []
        # Beside "$2", a price may be "50¢".
        if not MONEY_IN_NAME.search(title) and (found := _CENTS.fullmatch(name)):
            cents[column] = Fraction(int(found[1]), 100)
            continue
        # With --values, "price 2" is what they would pay for two units.
        if not amounts and (is_survey or not values) and (found := _PRICE_NAME.fullmatch(name)):
            amounts = [found[1]]
        elif not amounts and is_survey and re.fullmatch(AMOUNT, name):
            amounts = [name]
        if len(amounts) == 1 or _FREE.fullmatch(name):
            written[column] = amounts[0] if amounts else "0"
    # A survey's cells are quantities, and no money.
    priced = [*written, *cents]
    if not written or len(priced) < 2 or table.currencies(priced):
        return {}
    for column in (column for column in sheet.chosen if column not in priced):
        if sheet.table.holds_numbers(column):
            raise InputError(f"{table.title(column)!r} names no price; leave it out of --columns")
    marks = [
        m for m in sheet.layout.decimal or ".," if all(literal(p, m) for p in written.values())
    ]
    readings = {tuple(Fraction(literal(p, mark) or 0) for p in written.values()) for mark in marks}
    titles = listing(map(table.title, priced))
    if len(readings) != 1:
        raise InputError(
            f"the decimal mark in {titles} is in doubt; use one, and name it with --decimal"
        )
    if len(set(prices := (*readings.pop(), *cents.values()))) < len(prices):
        raise InputError(f"{titles} name a price twice; choose the columns with --columns")
    return dict(zip(priced, prices, strict=True))


def _read_wide_survey(
    sheet: Sheet, prices: dict[int, Fraction], max_units: int | None
) -> Valuations:
    columns = sorted(prices, key=prices.__getitem__)
    asked = exact_amounts(
        np.array([[prices[column] for column in columns]], dtype=object),
        lambda _, column: f"the price in {sheet.table.title(columns[column])!r}",
    )
    answers = _whole_units(sheet, columns)
    totals, notes = _from_demand(
        [asked.counts[0]] * len(answers), list(answers), asked.unit, max_units
    )
    valuations = sheet.valuations(totals, columns)
    valuations.notes += notes
    return valuations


def _read_survey(sheet: Sheet, max_units: int | None) -> Valuations:
    buyer, price, quantity = used = sheet.long_columns({"price": PRICE, "quantity": QUANTITY})
    prices, units = _not_negative(sheet, [price]), _whole_units(sheet, [quantity])[:, 0]
    buyers = sheet.rows_by_buyer(buyer, prices.counts[:, 0].tolist())
    by_price = [[rows[price] for price in sorted(rows)] for rows in buyers]
    asked, answers = ([each[rows] for rows in by_price] for each in (prices.counts[:, 0], units))
    totals, notes = _from_demand(asked, answers, prices.unit, max_units)
    valuations = sheet.valuations(totals, used, by_price)
    valuations.notes += notes
    return valuations


def _not_negative(sheet: Sheet, columns: Sequence[int]) -> Amounts:
    amounts = sheet.amounts(columns)
    for row, column in np.argwhere(amounts.counts < 0)[:1]:
        place = sheet.table.place(row, columns[column])
        raise InputError(f"{place} is negative; correct it, or remove the row")
    return amounts


def _whole_units(sheet: Sheet, columns: Sequence[int]) -> Integers:
    counted = _not_negative(sheet, columns)
    return counted.counts // counted.unit.denominator


def _from_demand(
    prices: list[Integers], answers: list[Integers], unit: Fraction, max_units: int | None
) -> tuple[Amounts, list[str]]:
    """Return total values and notes, from each buyer's rising prices and the quantities taken.

    A unit is worth the highest price up to which the buyer always takes that many.
    """
    demands = [np.minimum.accumulate(own) for own in answers]
    wanted = max(int(demand[0]) for demand in demands)
    _require_few_units(most := max(min(wanted, max_units or wanted), 1))
    table = np.zeros((len(demands), most), dtype=np.int64)
    for values, asked, demand in zip(table, prices, demands, strict=True):
        for price, count in zip(asked, demand, strict=True):
            values[:count] = price

    pairs = zip(answers, demands, strict=True)
    counts = {
        "took more at a higher price, and are held to the lesser quantity": sum(
            (own != demand).any() for own, demand in pairs
        ),
        "still buy at the highest price asked, and might pay more": sum(d[-1] > 0 for d in demands),
        f"take more than {most} units, which are not counted": sum(d[0] > most for d in demands),
    }
    return _as_totals(Amounts(table, unit), True), [
        "Read as a demand survey: a unit is worth the highest price at which it is bought",
        *(f"Buyers who {what}: {count:,}" for what, count in counts.items() if count),
    ]
