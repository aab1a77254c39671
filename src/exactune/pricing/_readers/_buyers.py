"""The readers of what buyers would pay, by quantity or by item. A table has one of three forms.

- *Wide*: a row per buyer, and a column of values per quantity or item.
- *Long*: a row per buyer and quantity, or per buyer and item, with one value.
- *Survey*: the quantity that each buyer would take at each price, or just Yes or No. It has a
  column per price, or a row per buyer and price.

A `BuyerTable` finds the columns: `ROLE in source` says whether a role has one yet, and
`source[ROLE]` is its number. Input that only looks wrong goes to `refuse_doubt`, which raises an
error unless the user has passed `as_given`.
"""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from exactune._errors import InputError, LimitError, listing, refuse_doubt, require_choice
from exactune._io import (
    CURRENCY,
    MARK_NAMES,
    Data,
    RawRow,
    Role,
    comparable,
    counts_from,
    literal,
    refuse_codes,
)
from exactune._numbers import Floats
from exactune.pricing._catalogue import MAX_OPTIONS, valued_products
from exactune.pricing._examples import Amounts, Place, Valuations, exact_amounts
from exactune.pricing._readers._table import BUYER, ITEM, PRICE, VALUE, BuyerTable

# The title of a column of Yes and No, such as "would you buy?".
_CHOICE = r"((would|will) (you )?)?(buys?|purchased?|accept(s|ed)?)\??|bought|answer|response"
QUANTITY = Role("quantity", "quantity", (r"(quantity|qty|consumption)( \(.*\))?|units?|q", _CHOICE))
# A number with any decimal and thousands marks. `_MONEY` has a currency before or after it.
_AMOUNT = r"\d(?:[\d.,]*\d)?"
_MONEY = re.compile(rf"{CURRENCY} ?({_AMOUNT})|({_AMOUNT}) ?{CURRENCY}")
# A title that names a price, such as "$2" or "cups at 2 €". But "v2 €" is a value for two units.
_ASKED_PRICE = re.compile(rf"(?:.*(?:\b[Aa]t|@)\W*)?(?:{_MONEY.pattern})(?:\W.*)?")
# Besides money, a survey's columns may have names such as "price_1.5", "cups at 2" or "free".
_PRICE_NAME = re.compile(rf"(?:(?:.* )?(?:price|at|@)|p)[ =:]*({_AMOUNT})")
# A title with a price in cents or pence, such as "50¢" or "at 99p".
_CENTS = re.compile(r"(?:.*[ (\[@])?(\d{1,2}) ?(?:¢|c|ct|cents?|p|pence)(?:\W.*)?")
_YES_OR_NO = re.compile(
    r"(?:(?P<yes>yes|y|true|ja|oui|s[iíì]|wahr|vrai|(i )?(would )?buy)"
    r"|no|n|false|nein|non|nee|falsch|faux|(i )?(would not|wouldn't|don't|not) buy)[.!]?",
    re.I,
)
# Fewer cases than this may be a few odd buyers, and show nothing about the table.
_LEAST_EVIDENCE = 5


def read_tariff_buyers(
    data: Data,
    *,
    values: str | None = None,
    form: str | None = None,
    max_units: int | None = None,
    quantity: str | None = None,
    price: str | None = None,
    value: str | None = None,
    **options: Any,
) -> Valuations:
    """Read buyers for a `Tariff` from a file, a frame, a mapping of columns or an array.

    Args:
        values: "total", or "marginal" if a value is for one more unit. Files of values need it.
        form: "wide", "long" or "survey". By default the header decides.
        max_units: Further units are left out.
        quantity, price, value: The columns of a long table or a survey, if their titles do not say.
        options: `buyer`, `weight` and `columns` name further columns. `sheet`, `decimal` and
            `as_given` are as on the command line. With `weighed=False`, no weights are read.

    Returns:
        What `tune` and `apply` take. It has `values`, the names as `buyers`, and `reading`.

    Example:
        >>> survey = {"buyer": ["Al", "Bo"], "$2": [2, 1], "$5": [1, 0]}
        >>> read_tariff_buyers(survey).values.tolist()
        [[5.0, 7.0], [2.0, 2.0]]
    """
    require_choice("kind of values", values or "total", ["total", "marginal"])
    require_choice("form", form or "wide", ["wide", "long", "survey"])
    is_header = partial(_is_survey_header, form, values, bool(options.get("columns")))
    named = {PRICE: price, QUANTITY: quantity, VALUE: value}
    source = BuyerTable.read(data, form, named, is_header, **options)
    source.options["values"] = values
    with source.located() as table:
        prices = _prices_in_header(source, form, values) if form in (None, "survey") else {}
        if prices:
            totals = _wide_survey(source, prices, max_units)
        elif (form := form or _form(source, values)) == "survey":
            totals = _long_survey(source, max_units)
        elif values is None and not table.is_frame:
            raise InputError(
                "pass --values total if a value is for all the units up to there, or --values "
                "marginal if it is for one more"
            )
        else:
            totals = _totals(source, form == "long", values == "marginal").first(max_units)
        return source.valuations(totals, f", with values for up to {totals.counts.shape[1]} units")


def _is_survey_header(
    form: str | None, values: str | None, has_columns: bool, first: RawRow, rest: list[RawRow]
) -> bool:
    """Say whether a row is a survey's header: money above quantities, or anything above Yes.

    `first` is the row in question, and `rest` has the rows below it. `has_columns` says whether the
    user has listed the columns.
    """
    # Count the cells with money, and with Yes or No, in this row, the next and the last.
    rows = (first, rest[0], rest[-1])
    money = [sum(bool(re.search(CURRENCY, cell)) for cell in row.cells) for row in rows]
    words = [sum(bool(_YES_OR_NO.fullmatch(cell)) for cell in row.cells) for row in rows]
    may_be_survey = form == "survey" or not (form or values)
    # A long survey has three columns, so a wider one must have its prices in a header.
    is_wide_survey = form == "survey" and first.filled > 3 and not has_columns
    has_prices_above_quantities = money[0] > 1 and not any(money[1:])
    is_above_yes_or_no = words[1] > 1 and not words[0]
    return may_be_survey and (is_wide_survey or has_prices_above_quantities or is_above_yes_or_no)


def _form(source: BuyerTable, values: str | None) -> str:
    """Tell the form of a table by the roles that its columns are named for.

    So far, `ROLE in source` holds only if the user has named that role's column. `source.has(ROLE)`
    also accepts a column with the role's usual title. `source.titled(pattern)` lists the columns
    that have no role yet and whose titles fit the pattern.
    """
    if PRICE in source or VALUE in source or (source.has(QUANTITY) and source.has(VALUE)):
        return "survey" if PRICE in source else "long"
    if not (source.has(PRICE) and (source.has(QUANTITY) or source.titled(_CHOICE))):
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


def _require_few_units(units: int) -> None:
    if units > MAX_OPTIONS:
        raise LimitError(
            f"there are {units:,} quantities, and the limit is {MAX_OPTIONS:,}; count in larger "
            "units or, for a survey, pass --max-units"
        )


def _totals(source: BuyerTable, is_long: bool, is_marginal: bool) -> Amounts:
    """Read values by quantity, and refuse those that run the wrong way for their kind."""
    amounts = (
        _long_quantities(source, is_marginal)
        if is_long
        else source.amounts(*_quantity_columns(source))
    )
    _require_few_units((counts := amounts.counts).shape[1])
    later, earlier = counts[:, 1:], counts[:, :-1]
    rises, falls = np.count_nonzero(later > earlier), np.count_nonzero(later < earlier)
    # Total values usually rise with the quantity, and marginal ones fall.
    usual, odd = (falls, rises) if is_marginal else (rises, falls)
    if odd >= _LEAST_EVIDENCE * (usual + 1):
        way, other = ("rise", "total") if is_marginal else ("fall", "marginal")
        refuse_doubt(
            f"the values {way} with the quantity in {odd:,} of {odd + usual:,} steps, as {other} "
            f"values do; pass --values {other}, or put the columns in order with --columns",
            as_given=source.table.as_given,
        )
    return Amounts(counts.cumsum(axis=1), amounts.unit) if is_marginal else amounts


def _quantity_columns(source: BuyerTable) -> list[int]:
    """Return a wide table's columns of values, for 1 unit, for 2 and so on."""
    table, columns = source.table, source.value_columns()
    names = [table.names[column] for column in columns]
    # The columns whose titles hold one number, such as "v2", in the order of those numbers.
    numbered = sorted(
        (int(digits[0]), column)
        for column, name in zip(columns, names, strict=True)
        if len(digits := re.findall(r"\d{1,9}", name)) == 1
    )
    # Keep the table's order if no title has a number, the user has listed the columns (`chosen`),
    # or the titles are pandas's default 0, 1, 2.
    if not numbered or not table.header or source.chosen or counts_from(0, names):
        return source.use_as_values(columns)
    ordered = [column for _, column in numbered]
    # A program counts its columns from 0, but a column for no units would hold only zeros.
    is_from_0 = table.is_frame and numbered[0][0] == 0 and table.floats(ordered[:1]).any()
    if not counts_from(0 if is_from_0 else 1, [str(number) for number, _ in numbered]):
        raise InputError(
            f"the columns {listing(map(table.title, ordered))} do not count the units from 1 "
            "without a gap; name those for 1 unit, 2 units and so on with --columns"
        )
    return source.use_as_values(ordered)


def _long_quantities(source: BuyerTable, is_marginal: bool) -> Amounts:
    """Return each buyer's values by quantity, from a row per buyer and quantity."""
    source.assign_long(QUANTITY, VALUE)
    counted, amounts = source.amounts(quantity := source[QUANTITY]), source.amounts(source[VALUE])
    units, remainders = np.divmod(counted.counts[:, 0], counted.unit.denominator)
    paid = amounts.counts[:, 0]
    is_odd = (remainders != 0) | (units < 0) | ((units == 0) & (paid != 0))
    source.refuse(quantity, is_odd, "quantities are whole numbers from 1, or 0 with a value of 0")
    # `rows[buyer, k]` is the table's row with that buyer's k-th smallest quantity. A buyer with
    # fewer rows than others is padded with their last, as in [[0, 1, 2], [3, 4, 4]].
    rows = source.rows_by_buyer(units, paid)
    is_after_a_gap = np.isin(range(len(units)), rows[np.diff(units[rows], prepend=0) > 1])
    source.refuse(quantity, is_after_a_gap, "this buyer lacks a smaller quantity; give each one")
    # Pick each buyer's row for 1 unit, for 2 and so on, or else their last. Their quantities have
    # no gaps and begin at `first`, which is 0 or 1, so the quantity q is at the place q - first.
    wanted, first = np.arange(1, max(units.max(), 1) + 1), units[rows[:, :1]]
    rows = np.take_along_axis(rows, (wanted - first).clip(max=rows.shape[1] - 1), axis=1)
    # Now `rows` has a column per wanted quantity. Padding shows as a row for fewer units than
    # wanted.
    is_unlisted = units[rows] < wanted
    source.count("Buyers who list fewer units, and gain nothing from more", is_unlisted[:, -1])
    return Amounts(np.where(is_unlisted & is_marginal, 0, paid[rows]), amounts.unit)


def _prices_in_header(
    source: BuyerTable, form: str | None, values: str | None
) -> dict[int, Fraction]:
    """Return the price of each column, if the table is a survey with a column per price."""
    # By column: prices as text, whose decimal mark is still open, and prices in cents as numbers.
    table, written, cents = source.table, {}, {}
    # Look at the columns that the user has listed (`chosen`), or else at all with no role (`free`).
    for column in (source.chosen or source.free) if table.header else []:
        title, name = table.names[column].replace("_", " "), comparable(table.names[column])
        # Money in a title may be a price that was asked, or just a unit as in "v2 €". Any of three
        # signs makes it a price. First, the user says "survey", or the first answer is Yes or No.
        is_survey = form == "survey" or _YES_OR_NO.fullmatch(table.cell(0, column))
        # Second, there is no --values, and the title has "price" or a currency before a digit.
        is_priced = not values and ("price" in name or re.search(rf"{CURRENCY}\d", title))
        # Third, the title is worded as a price, such as "cups at 2 €".
        is_asked = is_survey or is_priced or _ASKED_PRICE.fullmatch(title)
        # `_MONEY` captures the amount as `a` after a currency, or as `b` before one.
        amounts = [a or b for a, b in _MONEY.findall(title) if is_asked]
        # Beside "$2", a price may be "50¢".
        if not _MONEY.search(title) and (found := _CENTS.fullmatch(name)):
            cents[column] = Fraction(int(found[1]), 100)
            continue
        # With no currency, "price 2" names a price, and in a known survey so does a bare "2". But
        # with --values and no sign of a survey, "price 2" is what they would pay for two units.
        if not amounts and (is_survey or not values) and (found := _PRICE_NAME.fullmatch(name)):
            amounts = [found[1]]
        elif not amounts and is_survey and re.fullmatch(_AMOUNT, name):
            amounts = [name]
        # A column has a price if its title has just one amount, or ends in "free", which is 0.
        if len(amounts) == 1 or re.fullmatch("(.* )?free", name):
            written[column] = amounts[0] if amounts else "0"
    # A survey has several prices or answers of Yes and No, and its cells hold no money.
    priced = [*written, *cents]
    looks_like_survey = len(priced) > 1 or any(
        _YES_OR_NO.fullmatch(table.cell(0, c)) for c in priced
    )
    if not (written and looks_like_survey) or table.currencies(priced):
        return {}
    for column in (c for c in source.chosen if c not in priced and table.holds_numbers(c)):
        raise InputError(f"{table.title(column)!r} names no price; leave it out of --columns")
    # Read the prices with each possible decimal mark. The marks that fit must agree.
    marks = [m for m, name in MARK_NAMES.items() if source.options["decimal"] in (None, m, name)]
    spelled = ([literal(price, mark) for price in written.values()] for mark in marks)
    readings = {tuple(Fraction(price or 0) for price in each) for each in spelled if all(each)}
    titles = listing(map(table.title, priced))
    if len(readings) != 1:
        raise InputError(
            f"the decimal mark in {titles} is in doubt; use one, and name it with --decimal"
        )
    if len(set(prices := (*readings.pop(), *cents.values()))) < len(prices):
        raise InputError(f"{titles} name a price twice; choose the columns with --columns")
    return dict(zip(priced, prices, strict=True))


def _wide_survey(source: BuyerTable, prices: dict[int, Fraction], max_units: int | None) -> Amounts:
    """Return the total values from a survey with a column per price, as `prices` has them."""
    table, columns = source.table, source.use_as_values(sorted(prices, key=prices.__getitem__))
    asked = exact_amounts(
        np.array([[prices[column] for column in columns]], dtype=object),
        lambda _, at: f"the price in {table.title(columns[at])!r}",
    )
    answers = np.column_stack([_quantities(source, column) for column in columns])
    return _surveyed(
        source, asked, answers, lambda row, at: table.place(row, columns[at]), max_units
    )


def _long_survey(source: BuyerTable, max_units: int | None) -> Amounts:
    """Return the total values from a survey with a row per buyer and price."""
    source.assign_long(PRICE, QUANTITY)
    column = source[QUANTITY]
    prices, units = source.amounts(source[PRICE], are_answers=False), _quantities(source, column)
    source.refuse(source[PRICE], prices.counts < 0, "no price can be negative")
    rows = source.rows_by_buyer(prices.counts[:, 0], units)
    asked, place = Amounts(prices.counts[rows, 0], prices.unit), source.table.place
    return _surveyed(source, asked, units[rows], lambda *at: place(rows[at], column), max_units)


def _quantities(source: BuyerTable, column: int) -> Floats:
    """Return a survey's answers as whole units, with NaN for none. Yes is 1, and No is 0."""
    words = list(map(_YES_OR_NO.fullmatch, source.table.cells(column)))
    units = np.array([bool(word and word["yes"]) for word in words], dtype=float)
    if others := [row for row, word in enumerate(words) if not word]:
        table = source.table.with_rows(others) if any(words) else source.table
        units[others] = np.floor(table.floats_with_gaps([column])[:, 0])
    source.refuse(column, (units < 0) | np.isinf(units), "a quantity is finite and not negative")
    return units


def _surveyed(
    source: BuyerTable, prices: Amounts, answers: Floats, place: Place, max_units: int | None
) -> Amounts:
    """Turn each buyer's quantities, at rising prices, into total values.

    A unit is worth the highest price up to which the buyer always takes it. `answers` has a row per
    buyer and a column per price. `prices` has the same shape, or one row for all buyers.
    """
    # A buyer's demand at a price is the least that they take at that price or a lower one.
    demands = np.fmin.accumulate(answers, axis=1)
    # Surveys often stop at the first No, which settles all higher prices.
    for at in np.argwhere(np.isnan(answers) & (demands != 0))[:1]:
        raise InputError(f"{place(*at)} has no answer; fill it in")
    if np.count_nonzero(answers[:, -1] > answers[:, 0]) >= max(_LEAST_EVIDENCE, len(answers) / 2):
        refuse_doubt(
            "most buyers take more at the highest price than at the lowest; check which columns "
            "hold the prices, and that Yes means that they would buy",
            as_given=source.table.as_given,
        )
    wanted = int(demands[:, 0].max())
    _require_few_units(most := max(min(wanted, max_units or wanted), 1))
    # `worth[buyer, q]` is the highest price at which the demand is q. Unit q is then worth the
    # greatest entry from q on.
    worth = np.zeros((len(demands), most + 1), dtype=np.int64)
    taken = np.arange(len(worth))[:, None], demands.clip(max=most).astype(int)
    np.maximum.at(worth, taken, prices.counts)
    # The slices take that maximum from the right, and drop the column for 0 units.
    marginal = np.maximum.accumulate(worth[:, :0:-1], axis=1)[:, ::-1]
    source.remarks.append(
        "Read as a demand survey: a unit is worth the highest price at which it is bought"
    )
    for who, cases in {
        "took more at a higher price, and are held to less": (answers > demands).any(1),
        "still buy at the highest price asked, and might pay more": demands[:, -1],
        f"take more than {most} units, which are not counted": demands[:, 0] > most,
    }.items():
        source.count(f"Buyers who {who}", cases)
    return Amounts(marginal.cumsum(axis=1), prices.unit).in_decimals()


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
