"""The reader of what buyers would pay for each quantity. A table has one of three forms.

- *Wide*: a row per buyer, and a column of values per quantity.
- *Long*: a row per buyer and quantity, with one value.
- *Survey*: the quantity that each buyer would take at each price.
"""

import math
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from exactune._errors import InputError, listing, refuse_doubt, require_choice
from exactune._io import Data, RawRow, counts_from, is_number, literal
from exactune._numbers import Number
from exactune.pricing._amounts import (
    Amounts,
    Integers,
    Quantities,
    are_counted,
    checked_cap,
    checked_quantities,
    counted,
    exact_amounts,
    in_words,
    on_sale,
    simplest,
)
from exactune.pricing._examples import Valuations
from exactune.pricing._readers._surveys import (
    is_survey_header,
    long_survey,
    prices_in_header,
    wide_survey,
)
from exactune.pricing._readers._table import (
    BUYER,
    CHOICE,
    LEAST_EVIDENCE,
    PRICE,
    QUANTITY,
    VALUE,
    BuyerTable,
)
from exactune.pricing._readers._titles import (
    bare_quantities,
    data_units,
    labels_in,
    letters_of,
    only_number_columns,
    quantities_in,
    quantities_of,
    telling_labels,
)


def read_tariff_buyers(
    data: Data,
    *,
    values: str | None = None,
    form: str | None = None,
    max_units: Number | None = None,
    quantities: Iterable[Number] | None = None,
    quantity: str | None = None,
    price: str | None = None,
    value: str | None = None,
    **options: Any,
) -> Valuations:
    """Read buyers for a `Tariff` from a file, a frame, a mapping of columns or an array.

    `tune` reads a frame by itself, and takes its values as totals. `Result.apply` reads one as the
    examples were read, so after tuning on marginal values it takes an array only from this reader.

    Args:
        values: "total", or "marginal" for what a quantity adds to the last. Files need it.
        form: "wide", "long" or "survey". By default the header decides.
        max_units: Further units are left out.
        quantities: Those of the columns, if the header does not give them.
        quantity, price, value: The columns of a long table or a survey, if their titles do not say.
        options: `buyer`, `weight` and `columns` name further columns. `sheet`, `decimal` and
            `as_given` are as on the command line. With `weighed=False`, no weights are read.

    Returns:
        What `tune` and `apply` take. It has `values`, `quantities`, `buyers` and `reading`.

    Example:
        >>> survey = {"buyer": ["Al", "Bo"], "$2": [2, 1], "$5": [1, 0]}
        >>> read_tariff_buyers(survey).values.tolist()
        [[5.0, 7.0], [2.0, 2.0]]
    """
    require_choice("kind of values", values or "total", ["total", "marginal"])
    require_choice("form", form or "wide", ["wide", "long", "survey"])
    wanted, most = checked_quantities(quantities), checked_cap(max_units)

    def is_header(first: RawRow, rest: list[RawRow]) -> bool:
        if is_survey_header(form, values, bool(options.get("columns")), first, rest):
            return True
        numbers = list(filter(is_number, first.cells))
        are_wanted = tuple(Fraction(literal(cell, ".") or 0) for cell in numbers) == wanted
        return (
            form in (None, "wide")
            and len(numbers) > 1
            and (are_wanted or bool(bare_quantities(numbers)))
        )

    named = {PRICE: price, QUANTITY: quantity, VALUE: value}
    source = BuyerTable.read(data, form, named, is_header, **options)
    source.options["values"] = values
    with source.located() as table:
        prices = prices_in_header(source, form, values) if form in (None, "survey") else {}
        stated: Quantities | None
        if prices or (form := form or _form(source, values)) == "survey":
            cap = math.ceil(most) if most else None
            totals = wide_survey(source, prices, cap) if prices else long_survey(source, cap)
            stated = counted(totals.counts.shape[1])
        elif values is None and not table.is_frame:
            raise InputError(
                "pass --values total if a value is for all the units up to there, or --values "
                "marginal if it is for one more"
            )
        else:
            is_marginal = values == "marginal"
            amounts, stated = (
                _long(source, is_marginal) if form == "long" else _wide(source, wanted)
            )
            totals = _totals(source, amounts, is_marginal)
        totals, sold = on_sale(totals, stated, wanted, most)
        asked = set(table.cells(source[QUANTITY])) if QUANTITY in source else ()
        units = f"up to {len(sold)}" if are_counted(sold) else in_words(sold)
        return source.valuations(
            totals,
            f", with values for {units} units",
            quantities=sold if stated or wanted else None,
            # The user's own quantities may be in any unit.
            data_units=() if wanted else data_units([*source.used_titles, *asked]),
        )


def _form(source: BuyerTable, values: str | None) -> str:
    """Tell the form of a table by the roles that its columns are named for.

    So far, a role is `in source` only if the user has named its column.
    """
    if PRICE in source or VALUE in source or (source.has(QUANTITY) and source.has(VALUE)):
        return "survey" if PRICE in source else "long"
    if not (source.has(PRICE) and (source.has(QUANTITY) or source.titled(CHOICE))):
        return "long" if QUANTITY in source else "wide"
    # The price may be what the buyer would pay for that quantity, which they then list once.
    source.assign_long(PRICE, QUANTITY)
    answers = list(zip(*(source.table.text(source[r]) for r in (BUYER, QUANTITY)), strict=True))
    if values is not None and len(set(answers)) == len(answers):
        raise InputError(
            "pass --form survey if buyers chose a quantity at each price, or --form long if they "
            "named a price for each quantity"
        )
    return "survey"


def _totals(source: BuyerTable, amounts: Amounts, is_marginal: bool) -> Amounts:
    """Return total values, and refuse values that run the wrong way for their kind."""
    source.require_few_quantities((counts := amounts.counts).shape[1])
    later, earlier = counts[:, 1:], counts[:, :-1]
    rises, falls = np.count_nonzero(later > earlier), np.count_nonzero(later < earlier)
    # Total values usually rise with the quantity, and marginal ones fall.
    usual, odd = (falls, rises) if is_marginal else (rises, falls)
    if odd >= LEAST_EVIDENCE * (usual + 1):
        way, other = ("rise", "total") if is_marginal else ("fall", "marginal")
        refuse_doubt(
            f"the values {way} with the quantity in {odd:,} of {odd + usual:,} steps, as {other} "
            f"values do; pass --values {other}, or put the columns in order with --columns",
            as_given=source.table.as_given,
        )
    return Amounts(counts.cumsum(axis=1), amounts.unit) if is_marginal else amounts


def _wide(source: BuyerTable, wanted: Quantities | None) -> tuple[Amounts, Quantities | None]:
    """Return the values from a column per quantity, and the quantities if the titles name them."""
    table, columns, stated = source.table, source.value_columns(), None
    names = [table.names[column] for column in columns]
    # Keep the table's order if no title has a number, the titles are pandas's default 0, 1, 2, or
    # the user has listed the columns (`chosen`) along with their quantities.
    is_titled = table.header and any(map(labels_in, names)) and not counts_from(0, names)
    if is_titled and not (source.chosen and wanted is not None):
        try:
            columns, stated = _by_titles(source, columns)
        except InputError:
            # The user's own quantities settle an unclear header.
            if len(wanted or ()) != len(columns):
                raise
    amounts = source.amounts(*source.use_as_values(columns))
    # A column titled like the others, with cells such as "4 per month", must not go unnoticed.
    kinds = {letters_of(name) for name in names if labels_in(name)}
    for column in (c for c in source.free if labels_in(table.names[c]) and not source.chosen):
        if letters_of(table.names[column]) in kinds and table.cell(0, column)[:1].isdigit():
            source.amounts(column)
    return amounts, stated


def _by_titles(source: BuyerTable, columns: list[int]) -> tuple[list[int], Quantities | None]:
    """Return the columns in the order of their titles' numbers, and those if they are quantities.

    Columns without a number, such as "age", are left out.
    """
    table = source.table
    found = telling_labels([table.names[column] for column in columns])
    labels, numbered = list(found.values()), [columns[place] for place in found]
    is_numbering = only_number_columns(labels)
    # Titles such as "Q3_1" and "Q3_4" stay in their order, as the user's own list does.
    are_questions = is_numbering and numbered == columns and labels_in(table.names[columns[0]])[1:]
    if are_questions or (source.chosen and (is_numbering or numbered != columns)):
        return columns, None
    titles = listing(map(table.title, numbered or columns))
    remedy = "name those for 1 unit, 2 units and so on with --columns, or pass --quantities"
    if not found:
        raise InputError(f"the columns {titles} do not each name one quantity; {remedy}")
    for title in (table.title(c) for c in columns if re.search("(?i)unlimited", table.names[c])):
        raise InputError(f"{title!r} names no quantity; choose one for it, and pass --quantities")

    digits = sorted((each.number for each in labels), key=lambda text: (len(text), text))
    # A program counts its columns from 0, but a column for no units would hold only zeros.
    first = numbered[[each.number for each in labels].index(digits[0])]
    is_from_0 = table.is_frame and digits[0] == "0" and is_numbering and table.floats([first]).any()
    if is_counting := counts_from(0 if is_from_0 else 1, digits):
        numbers = [Fraction(int(each.number) + bool(is_from_0)) for each in labels]
    else:
        mended = "write all in one, or give their numbers with --quantities"
        numbers = quantities_of(labels, f"the columns {titles}", source.options["decimal"], mended)
    if (is_numbering and not is_counting) or 0 in numbers:
        raise InputError(
            f"the columns {titles} do not count the units from 1, and their numbers may not be "
            f"quantities; {remedy}"
        )
    if len(set(numbers)) < len(numbers):
        raise InputError(f"{titles} name a quantity twice; choose the columns with --columns")
    ordered = [column for _, column in sorted(zip(numbers, numbered, strict=True))]
    return ordered, None if is_numbering else tuple(map(simplest, sorted(numbers)))


def _ranked_quantities(source: BuyerTable) -> tuple[Integers, Quantities]:
    """Return each row's rank among a long table's quantities, or 0 for none, and the quantities."""
    table, column = source.table, source[QUANTITY]
    if table.holds_numbers(column):
        amounts = source.amounts(column)
    else:
        numbers = np.array(quantities_in(table, column, source.options["decimal"]), dtype=object)
        amounts = exact_amounts(numbers[:, None], lambda row, _: table.place(row, column))
    source.refuse(column, amounts.counts < 0, "no quantity can be negative")
    listed = np.union1d([0], amounts.counts)
    source.require_few_quantities(len(listed) - 1)
    quantities = tuple(simplest(count * amounts.unit) for count in listed[1:].tolist())
    return listed.searchsorted(amounts.counts[:, 0]), quantities or (1,)


def _long(source: BuyerTable, is_marginal: bool) -> tuple[Amounts, Quantities]:
    """Return the values from a row per buyer and quantity, and the quantities."""
    source.assign_long(QUANTITY, VALUE)
    (units, quantities), amounts = _ranked_quantities(source), source.amounts(source[VALUE])
    quantity, paid = source[QUANTITY], amounts.counts[:, 0]
    source.refuse(quantity, (units == 0) & (paid != 0), "no units must have a value of 0")
    # `rows[buyer, k]` is the table's row with that buyer's k-th smallest quantity. A buyer with
    # fewer rows than others is padded with their last, as in [[0, 1, 2], [3, 4, 4]].
    rows = source.rows_by_buyer(units, paid)
    is_after_a_gap = np.isin(range(len(units)), rows[np.diff(units[rows], prepend=0) > 1])
    source.refuse(quantity, is_after_a_gap, "this buyer lacks a smaller quantity; give each one")
    # Pick each buyer's row for each quantity, or else their last. Their ranks have no gaps and
    # begin at `first`, which is 0 or 1, so the rank r is at the place r - first.
    wanted, first = np.arange(1, len(quantities) + 1), units[rows[:, :1]]
    rows = np.take_along_axis(rows, (wanted - first).clip(max=rows.shape[1] - 1), axis=1)
    # Now `rows` has a column per wanted quantity. Padding shows as a row for fewer units than
    # wanted.
    is_unlisted = units[rows] < wanted
    source.count("Buyers who list fewer units, and gain nothing from more", is_unlisted[:, -1])
    return Amounts(np.where(is_unlisted & is_marginal, 0, paid[rows]), amounts.unit), quantities
