"""Buyers' total values by quantity, from a wide table, a long one or a demand survey."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from exactune._errors import InputError, LimitError, listing, located
from exactune.pricing._catalogue import MAX_OPTIONS
from exactune.pricing._money import Amounts
from exactune.pricing._sheet import VALUE, Layout, Sheet, Valuations
from exactune.tables import counts_from

_QUANTITY = re.compile(r"(quantity|qty|consumption)( \(.*\))?|units?|q")
_PRICE = re.compile(r"(unit )?price\b.*|p")


def read_quantities(
    path: Path, layout: Layout, values: str | None, max_units: int | None
) -> Valuations:
    """`values` is "total" or "marginal", which a survey does not need."""
    with located(str(path)):
        sheet = Sheet(path, layout)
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
    falls = np.diff(valuations.values) < 0
    if values == "total" and 2 * falls.sum() > falls.size:
        valuations.notes.append("Most totals fall as the quantity grows; are the values marginal?")
    return valuations


def _form(sheet: Sheet, values: str | None) -> str:
    if not (quantities := sheet.like(_QUANTITY)):
        return "wide"
    if sheet.like(VALUE):
        return "long"
    if not sheet.like(_PRICE):
        return "wide"
    # The price may be what the buyer would pay for that quantity, which they then list once.
    buyer, *_ = sheet.long_columns({"price": _PRICE, "quantity": _QUANTITY})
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
    columns = sheet.value_columns()
    names = [sheet.table.names[column] for column in columns]
    numbered = sorted(
        (int(digits[0]), column)
        for column, name in zip(columns, names, strict=True)
        if len(digits := re.findall(r"\d{1,9}", name)) == 1
    )
    # pandas numbers the columns from 0.
    if numbered and sheet.table.header and not sheet.chosen and not counts_from(0, names):
        columns = [column for _, column in numbered]
        if [number for number, _ in numbered] != list(range(1, len(numbered) + 1)):
            raise InputError(
                f"the columns {listing(map(sheet.table.title, columns))} do not count the units "
                "from 1 without a gap; name those for 1 unit, 2 units and so on with --columns"
            )
    return sheet.valuations(_as_totals(sheet.amounts(columns), is_marginal), columns)


def _read_long(sheet: Sheet, is_marginal: bool) -> Valuations:
    roles = {"quantity": _QUANTITY, "value": VALUE if sheet.like(VALUE) else _PRICE}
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


def _read_survey(sheet: Sheet, max_units: int | None) -> Valuations:
    """A unit is worth the highest price up to which the buyer always takes that many."""
    buyer, price, quantity = used = sheet.long_columns({"price": _PRICE, "quantity": _QUANTITY})
    prices, counted = sheet.amounts([price]), sheet.amounts([quantity])
    for column, amounts in ((price, prices), (quantity, counted)):
        if amounts.counts.min() < 0:
            place = sheet.table.place(int(amounts.counts.argmin()), column)
            raise InputError(f"{place} is negative; correct it, or remove the row")
    units = counted.counts[:, 0] // counted.unit.denominator
    buyers = sheet.rows_by_buyer(buyer, prices.counts[:, 0].tolist())
    by_price = [[rows[price] for price in sorted(rows)] for rows in buyers]
    demands = [np.minimum.accumulate(units[rows]) for rows in by_price]

    wanted = max(int(demand[0]) for demand in demands)
    _require_few_units(most := max(min(wanted, max_units or wanted), 1))
    table = np.zeros((len(buyers), most), dtype=np.int64)
    for values, rows, demand in zip(table, by_price, demands, strict=True):
        for row, count in zip(rows, demand, strict=True):
            values[:count] = prices.counts[row, 0]

    valuations = sheet.valuations(_as_totals(Amounts(table, prices.unit), True), used, by_price)
    pairs = zip(by_price, demands, strict=True)
    counts = {
        "took more at a higher price, and are held to the lesser quantity": sum(
            (units[rows] != demand).any() for rows, demand in pairs
        ),
        "still buy at the highest price asked, and might pay more": sum(d[-1] > 0 for d in demands),
        f"take more than {most} units, which are not counted": sum(d[0] > most for d in demands),
    }
    valuations.notes += [
        "Read as a demand survey: a unit is worth the highest price at which it is bought",
        *(f"Buyers who {what}: {count:,}" for what, count in counts.items() if count),
    ]
    return valuations
