"""A table of what buyers would pay: its columns, its amounts, and its rows by buyer."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, LimitError, listing
from exactune.pricing._money import MAX_DIGITS, Amounts, exact_amounts
from exactune.tables import (
    CURRENCY,
    SUMMARY,
    Row,
    Table,
    comparable,
    counts_from,
    header_name,
    is_about_the_response,
    is_header,
    is_number,
    read_table,
    rows_by_name,
)

VALUE = re.compile(r"((total|marginal) )?(value|valuation|wtp|willingness to pay)( \(.*\))?")
AMOUNT = r"\d(?:[\d.,]*\d)?"
MONEY_IN_NAME = re.compile(rf"{CURRENCY} ?({AMOUNT})|({AMOUNT}) ?{CURRENCY}")
# Unlike "$2" or "cups at 2 €", the name "v2 €" is for two units.
ASKED_PRICE = re.compile(rf"(?:.*(?:\b[Aa]t|@)\W*)?(?:{MONEY_IN_NAME.pattern})(?:\W.*)?")
QUANTITY = re.compile(r"(quantity|qty|consumption)( \(.*\))?|units?|q")
PRICE = re.compile(r"(unit )?price\b.*|p")
_BUYER = re.compile(
    r"(buyer|customer|respondent|participant|subject|person|user|client|household|account|member)"
    r"( name| id)?|id"
)
_ROW_NAME = re.compile(rf"{_BUYER.pattern}|(.* )?(name|segment)")
_WEIGHT = re.compile(r"(.* )?(weights?|count|size|share|frequency)|n|freq|wt|buyers|customers")

_Entry = TypeVar("_Entry")


@dataclass(frozen=True)
class Layout:
    """What the user said about the file."""

    form: str | None = None
    columns: Sequence[str] = ()
    weight: str | None = None
    market: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    # New buyers need no weights, so that column may be absent.
    is_weighed: bool = True

    def as_reading(self) -> dict[str, object]:
        """Return the options that are saved with a result, to read new buyers in the same way."""
        names = ("form", "columns", "weight", "market", "decimal")
        return {name: getattr(self, name) for name in names}


@dataclass
class Valuations:
    """What was read from a file: a row of values per buyer, each printing as the exact amount."""

    values: NDArray[np.float64]
    weights: list[Fraction] | None
    markets: list[str] | None
    used_columns: list[str]
    unused_columns: list[str]
    # How the file was understood.
    notes: list[str]
    # Each buyer's, or else their row's number.
    names: Sequence[str]

    def rows_by_market(self) -> dict[str, list[int]]:
        return rows_by_name(self.markets or [""] * len(self.values))


class Sheet:
    """A table of buyers, with the rules that find its columns and read its amounts."""

    def __init__(self, table: Table, layout: Layout) -> None:
        weight = layout.weight if layout.is_weighed else None
        self.table = table
        self.layout = layout
        self._weight, self._market = (
            None if name is None else self.table.find(name) for name in (weight, layout.market)
        )
        weights = self.table.named(layout.weight) if layout.weight else []
        self.columns = self.table.other_than([*weights, self._market])
        self.chosen = [self.table.find(name) for name in layout.columns]
        if len(set(self.chosen).intersection(self.columns)) < len(self.chosen):
            raise InputError("--columns names a column twice, or that of the weights or markets")

    @classmethod
    def read(cls, path: Path, layout: Layout, *, may_be_survey: bool = False) -> "Sheet":
        """Read a file. If it may be a survey, a row of prices can be its header."""
        weight = layout.weight if layout.is_weighed else None
        expected = header_name(next(filter(None, [weight, layout.market, *layout.columns]), None))

        def has_header(first: Row, rest: list[Row]) -> bool:
            return _is_header(first, rest) or (may_be_survey and _are_prices(first, rest, layout))

        table = read_table(
            path,
            sheet=layout.sheet,
            expected=expected,
            spaces=True,
            decimal=layout.decimal,
            has_header=has_header,
        )
        return cls(table, layout)

    def like(self, pattern: re.Pattern[str]) -> list[int]:
        """Return the columns whose names fit, among the chosen ones or else among all."""
        names = self.table.names
        return [c for c in self.chosen or self.columns if pattern.fullmatch(comparable(names[c]))]

    def bundles_like(self, name: str) -> list[int]:
        """Return the columns that name the same items, in any order."""
        return [c for c in self.columns if bundle_of(self.table.names[c]) == bundle_of(name)]

    def value_columns(self) -> list[int]:
        """Return the columns of values in a table with one row per buyer."""
        table, excluded = self.table, self.like(_ROW_NAME) + self.like(_WEIGHT) + self.like(SUMMARY)
        found = self.chosen or table.measured(
            c
            for c in self.columns
            if c not in excluded and not is_about_the_response(table.names[c])
        )
        if not found:
            titles = listing(map(table.title, self.columns)) or "none"
            raise InputError(
                f"no column looks like values among {titles}; "
                + ("pass them as an array" if table.is_frame else "pass --columns")
            )
        if table.is_frame:
            self._refuse_long_frame()
        elif self.layout.form is None and not table.is_survey_export:
            self._refuse_long_form()
        return found

    def quantity_columns(self) -> list[int]:
        """Return a tariff's columns of values, for 1 unit, for 2 and so on."""
        columns = self.value_columns()
        names = [self.table.names[column] for column in columns]
        numbered = sorted(
            (int(digits[0]), column)
            for column, name in zip(columns, names, strict=True)
            if len(digits := re.findall(r"\d{1,9}", name)) == 1
        )
        # pandas numbers the columns from 0.
        if not numbered or not self.table.header or self.chosen or counts_from(0, names):
            return columns
        ordered = [column for _, column in numbered]
        if [number for number, _ in numbered] == list(range(1, len(numbered) + 1)):
            return ordered
        # A program has chosen its columns, as --columns would.
        if self.table.is_frame:
            return columns
        raise InputError(
            f"the columns {listing(map(self.table.title, ordered))} do not count the units "
            "from 1 without a gap; name those for 1 unit, 2 units and so on with --columns"
        )

    def frame_amounts(self, columns: Sequence[int]) -> Amounts:
        """Read these columns of a data frame, and warn of other columns that hold numbers."""
        plain = [*columns, *self.like(_BUYER)]
        self.table.warn_of_unused(column for column in self.columns if column not in plain)
        return self.amounts(columns)

    def _refuse_long_frame(self) -> None:
        if sum(bool(ASKED_PRICE.fullmatch(name)) for name in self.table.names) > 1:
            raise InputError(
                "the data frame has a column for each price, like a demand survey; pass what "
                "each buyer would pay, or save it as a file for exactune tariff"
            )
        if self.like(QUANTITY) and (self.like(VALUE) or self.like(PRICE)):
            raise InputError(
                "the data frame has a row for each buyer and quantity; pivot it, so that each "
                "buyer has one row, with a column of values for each quantity"
            )

    def _refuse_long_form(self) -> None:
        """Raise if buyers have several rows, as repeated names or a nearly full grid show."""
        table, first = self.table, self.columns[0]
        named = [c for c in self.columns if _BUYER.fullmatch(comparable(table.names[c]))]
        suspects = [c for c in named if _has_repeats(self._markets(), table.cells(c))]
        if len(table.row_numbers) > 4 and self._market is None:
            own = table.codes(first)
            # Each of its values would have several rows.
            others = self.columns[1:4] if 0 < own.max() < 0.7 * len(own) else []
            suspects += [first for other in others if _is_a_grid(own, table.codes(other))]
        for column in suspects:
            name = Counter(filter(None, table.cells(column))).most_common(1)[0][0]
            raise InputError(
                f"{table.place(table.cells(column).index(name), column)} holds {name!r}, which has "
                "several rows; say how the table is laid out with --form and --columns"
            )

    def _markets(self) -> list[str]:
        if self._market is None:
            return [""] * len(self.table.row_numbers)
        return self.table.filled(self._market)

    def long_columns(self, roles: dict[str, re.Pattern[str]]) -> list[int]:
        """Return the buyer's column and one for each of two roles, by name or else in order."""
        candidates = self.chosen or self.columns
        by_name = [self.like(pattern) for pattern in roles.values()]
        if all(len(found) == 1 for found in by_name):
            rest = [column for column in candidates if [column] not in by_name]
            named = [c for c in rest if c in self.like(_BUYER) or self.table.holds_ids(c)]
            # A column that numbers the rows is no buyer's name.
            repeating = [c for c in named or rest if len(set(t := self.table.cells(c))) < len(t)]
            if len(buyer := repeating or named or rest) == 1:
                return [*buyer, *(found[0] for found in by_name)]
        elif len(candidates) == 3:
            return candidates
        raise InputError(
            f"name the columns of the buyer, the {' and the '.join(roles)} with --columns, in this "
            f"order; the header has {listing(self.table.names)}"
        )

    def rows_by_buyer(self, column: int, keys: Sequence[_Entry]) -> list[dict[_Entry, int]]:
        """Return for each buyer, in order of appearance, the row that has each key."""
        buyers: dict[tuple[str, str], dict[_Entry, int]] = {}
        for row, buyer in enumerate(
            zip(self._markets(), self.table.categories(column), strict=True)
        ):
            if (earlier := buyers.setdefault(buyer, {}).setdefault(keys[row], row)) != row:
                raise InputError(
                    f"{self.table.place(row, column)}: {buyer[1]!r} has answered for the same "
                    f"in row {self.table.row_numbers[earlier]}; keep one of the two"
                )
        return list(buyers.values())

    def amounts(self, columns: Sequence[int]) -> Amounts:
        def place(row: int, column: int) -> str:
            return self.table.place(row, columns[column])

        table = self.table
        values = table.floats(columns, as_printed=True)
        if len(currencies := table.currencies(columns)) > 1:
            raise InputError(f"the amounts are in {listing(currencies)}; write all in one currency")
        if any(map(table.fractions, columns)):
            entries = [table.fractions(c) or values[:, i].tolist() for i, c in enumerate(columns)]
            return exact_amounts(np.array(entries, dtype=object).T, place)
        amounts = exact_amounts(values, place)
        for column in columns:
            for cell, number in table.long_numbers(column, MAX_DIGITS).items():
                if not _is_a_float(number):
                    raise LimitError(
                        f"{table.place(table.cells(column).index(cell), column)} holds {cell!r}, "
                        f"which has more than {MAX_DIGITS} digits; round the values"
                    )
        return amounts

    def valuations(
        self, amounts: Amounts, used: Sequence[int], rows: Sequence[Sequence[int]] | None = None
    ) -> Valuations:
        """Add the weights, markets and names to the amounts.

        If a buyer has several rows in the table, `rows` lists them.
        """
        if max(amounts.counts.max(), -amounts.counts.min()) >= 10**MAX_DIGITS:
            raise LimitError(f"a total has more than {MAX_DIGITS} digits; round the values")
        table, weights, markets = self.table, None, None
        if self._weight is not None:
            weights = list(map(Fraction, table.numbers([self._weight])[0]))
            if (least := min(weights)) < 0:
                place = table.place(weights.index(least), self._weight)
                raise InputError(f"{place} is {float(least):g}, but a weight cannot be negative")
            weights = weights if rows is None else self._per_buyer(weights, self._weight, rows)
        if self._market is not None:
            markets = table.categories(self._market)
            markets = markets if rows is None else self._per_buyer(markets, self._market, rows)
        unused = [column for column in self.columns if column not in used]
        hints = [
            f"If {table.title(column)!r} holds the buyers' weights, pass --weight"
            for column in self.like(_WEIGHT)
            if column in unused and weights is None and self.layout.is_weighed
        ]
        if table.header is None:
            hints.append("There is no header, so the columns go by their numbers")
        elif all(map(is_number, table.names)):
            hints.append(f"Row {table.header.number} is read as the header, and not as a buyer")
        titles, unused_titles = (list(map(table.title, columns)) for columns in (used, unused))
        values = amounts.counts / amounts.unit.denominator
        naming = [*used[:1]] if rows else list(filter(self.names_buyers, unused))
        names = table.row_names("{}")
        if naming:
            names = [name or names[row] for row, name in enumerate(table.cells(naming[0]))]
        names = [names[own[0]] for own in rows] if rows else names
        return Valuations(values, weights, markets, titles, unused_titles, hints, names)

    def names_buyers(self, column: int) -> bool:
        table = self.table
        is_so_titled = bool(_BUYER.fullmatch(comparable(table.names[column])))
        return is_so_titled or table.holds_ids(column) or not table.holds_numbers(column)

    def _per_buyer(
        self, entries: list[_Entry], column: int, rows: Sequence[Sequence[int]]
    ) -> list[_Entry]:
        for own in rows:
            if odd := [row for row in own if entries[row] != entries[own[0]]]:
                place = self.table.place(odd[0], column)
                raise InputError(f"{place} differs from this buyer's other rows; make them equal")
        return [entries[own[0]] for own in rows]


def bundle_of(name: str) -> frozenset[str]:
    return frozenset(map(comparable, name.split("+")))


def _is_header(first: Row, rest: list[Row]) -> bool:
    numbers = list(filter(is_number, first.cells))
    return (
        is_header(first, rest)
        or (len(numbers) > 1 and counts_from(1, numbers))
        or any(_ROW_NAME.fullmatch(comparable(cell)) for cell in first.cells)
    )


def _are_prices(first: Row, rest: list[Row], layout: Layout) -> bool:
    """Say whether the first row has money above bare quantities, or too many survey columns."""
    if layout.form == "survey" and first.filled > 3 and not layout.columns:
        return True
    rows = (first, rest[0], rest[-1])
    counts = [sum(bool(re.search(CURRENCY, cell)) for cell in row.cells) for row in rows]
    return counts[0] > 1 and not any(counts[1:])


def _is_a_grid(first: NDArray[np.intp], other: NDArray[np.intp]) -> bool:
    """Say whether nearly every pair of the two columns' values has a row, and none has two."""
    width = int(other.max()) + 1
    is_full = width > 1 and 0.8 * (int(first.max()) + 1) * width <= len(first)
    return is_full and np.bincount(first * width + other).max() == 1


def _has_repeats(markets: list[str], names: list[str]) -> bool:
    buyers = [buyer for buyer in zip(markets, names, strict=True) if buyer[1]]
    return len(set(buyers)) < len(buyers)


def _is_a_float(text: str) -> bool:
    """Say whether a text is a float as it prints, or as a program writes it to many digits."""
    number, rounded = Decimal(text), float(text)
    written_out = Context(prec=len(number.as_tuple().digits)).create_decimal_from_float(rounded)
    return number in (Decimal(repr(rounded)), written_out)
