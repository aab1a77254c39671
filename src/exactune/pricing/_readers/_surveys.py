"""Demand surveys: the quantity that each buyer would take at each price, or just Yes or No.

A *wide* survey has a column per price, and a *long* one a row per buyer and price. Either becomes a
total value for 1 unit, for 2, and so on.
"""

import re
from fractions import Fraction

import numpy as np

from exactune._errors import InputError, listing, refuse_doubt
from exactune._io import CURRENCY, RawRow, comparable
from exactune._numbers import Floats
from exactune.pricing._amounts import Amounts, Place, exact_amounts
from exactune.pricing._readers._table import LEAST_EVIDENCE, PRICE, QUANTITY, BuyerTable
from exactune.pricing._readers._titles import exact_numbers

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


def is_survey_header(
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


def prices_in_header(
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
    has_yes_or_no = any(_YES_OR_NO.fullmatch(table.cell(0, column)) for column in priced)
    if not (written and (len(priced) > 1 or has_yes_or_no)) or table.currencies(priced):
        return {}
    for column in (c for c in source.chosen if c not in priced and table.holds_numbers(c)):
        raise InputError(f"{table.title(column)!r} names no price; leave it out of --columns")
    titles = listing(map(table.title, priced))
    exact = exact_numbers(list(written.values()), titles, source.options["decimal"])
    if len(set(prices := (*exact, *cents.values()))) < len(prices):
        raise InputError(f"{titles} name a price twice; choose the columns with --columns")
    return dict(zip(priced, prices, strict=True))


def wide_survey(source: BuyerTable, prices: dict[int, Fraction], max_units: int | None) -> Amounts:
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


def long_survey(source: BuyerTable, max_units: int | None) -> Amounts:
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
    if np.count_nonzero(answers[:, -1] > answers[:, 0]) >= max(LEAST_EVIDENCE, len(answers) / 2):
        refuse_doubt(
            "most buyers take more at the highest price than at the lowest; check which columns "
            "hold the prices, and that Yes means that they would buy",
            as_given=source.table.as_given,
        )
    wanted = int(demands[:, 0].max())
    source.require_few_quantities(most := max(min(wanted, max_units or wanted), 1))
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
