"""What the readers of buyers share: the columns' roles, exact amounts, names and weights.

A *wide* table has one row per buyer. A *long* one has several, one for each quantity, price or
item.

Input that only looks wrong goes to `refuse_doubt`, which lets it pass under `as_given`.
"""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Context, Decimal
from itertools import combinations
from typing import Any, Self

import numpy as np

from exactune._errors import InputError, LimitError, listing, refuse_doubt
from exactune._io import (
    SUMMARY,
    WEIGHT,
    Data,
    RawRow,
    Reading,
    ReadOptions,
    Role,
    Source,
    Table,
    comparable,
    counts_from,
    is_about_the_response,
    is_header,
    is_number,
    rows_by_name,
)
from exactune.pricing._amounts import MAX_DIGITS, Amounts, Integers, exact_amounts
from exactune.pricing._catalogue import MAX_OPTIONS
from exactune.pricing._examples import RowNames, Valuations, as_array, is_table
from exactune.pricing._readers._titles import bare_quantities

# Patterns for the titles of columns, in lower case and with spaces for underscores.
_WORTH = r"((total|marginal) )?(value|valuation|wtp|willingness to pay)( \(.*\))?"
_BUYER = (
    r"(buyer|customer|respondent|participant|subject|person|user|client|household|account|member)"
    r"( name| id)?|id"
)
_NAME = r"(.* )?(name|segment)"
_WEIGHT = r"(.* )?weights?|((segment|group) )?(count|size|share)|n|freq(uency)?|wt|buyers|customers"
# The titles of columns that may hold numbers, but no values.
_NO_VALUES = rf"{_BUYER}|{_NAME}|{_WEIGHT}|.* (count|size|share|frequency)|{SUMMARY.pattern}"
# The title of a column of Yes and No, such as "would you buy?".
CHOICE = r"((would|will) (you )?)?(buys?|purchased?|accept(s|ed)?)\??|bought|answer|response"
_SEVERAL_ROWS = "that has several rows; say how the table is laid out with --form and --columns"

# Each role has its name in messages, the option that names its column, and patterns for titles.
BUYER, MARKET = Role("buyer", "buyer", (_BUYER,)), Role("market", "market")
ITEM = Role("item", "item", ("item|product|good|bundle",))
PRICE = Role("price", "price", (r"(unit )?price\b.*|p",))
VALUE = Role("value", "value", (_WORTH, *PRICE.titles))
QUANTITY = Role("quantity", "quantity", (r"(quantity|qty|consumption)( \(.*\))?|units?|q", CHOICE))
# Fewer cases than this may be a few odd buyers, and show nothing about the table.
LEAST_EVIDENCE = 5


class BuyerTable(Source):
    """A table of what buyers would pay, while it is being read."""

    # The columns that the user has listed, if any. No other column is then known by its title.
    chosen: list[int]
    # What the user is told about odd rows.
    remarks: list[str]
    # What a result keeps, to read new buyers in the same way.
    options: dict[str, Any]
    # Whether weights are read, and whether the buyers are grouped into markets.
    _weighed: bool
    _in_markets: bool
    # In a long table: for each row, the number of the first row of the same buyer.
    _owners: Integers | None = None

    @classmethod
    def read(
        cls,
        data: Data,
        form: str | None,
        named: Mapping[Role, str | None],
        has_header: Callable[[RawRow, list[RawRow]], bool] = lambda *_: False,
        *,
        columns: Sequence[str] = (),
        buyer: str | None = None,
        weight: str | None = None,
        market: str | bool = False,
        weighed: bool = True,
        sheet: str | None = None,
        decimal: str | None = None,
        as_given: bool = False,
    ) -> Self:
        """Open a table, and give their roles to the columns that the user has named.

        `named` has the user's title, or None, for each of the reader's own roles. `has_header` is a
        further test of whether a row, given those below it, is the header.
        """
        if not (is_table(data) or isinstance(data, str | os.PathLike)):
            data, form = dict(enumerate(as_array(data, "a row per buyer").T)), form or "wide"
        market_title = market if isinstance(market, str) else None
        roles = {BUYER: buyer, **named, MARKET: market_title, WEIGHT: weight}
        titles = [market_title, weight if weighed else None, *columns, buyer, *named.values()]
        own = cls.open(
            data,
            ReadOptions(sheet, decimal, as_given),
            expected=next(filter(None, titles), None),
            spaces=True,
            has_header=lambda first, rest: _is_header(first, rest) or has_header(first, rest),
        )
        own.remarks, own._weighed, own._in_markets = [], weighed, bool(market)
        own.options = {role.option: title for role, title in roles.items()}
        own.options |= {"form": form, "columns": list(columns), "decimal": decimal}
        with own.located() as table:
            # New buyers need no weights, and a frame of them may be a single market.
            if not weighed:
                for role in (WEIGHT, MARKET) if table.is_frame else (WEIGHT,):
                    if not table.named(roles[role] or ""):
                        roles[role] = None
            own.chosen = list(map(table.find, columns))
            own.assign({role: title for role, title in roles.items() if title})
        return own

    def titled(self, pattern: str) -> list[int]:
        """Return the free columns whose titles fit a pattern, among any that the user listed."""
        return [c for c in super().titled(pattern) if c in self.chosen or not self.chosen]

    def has(self, role: Role) -> bool:
        """Tell whether a column has this role, or the role's usual title."""
        return role in self or bool(self.titled(role.titles[0]))

    def value_columns(self) -> list[int]:
        """Return the columns of values in a table with one row per buyer."""
        table, others = self.table, self.titled(_NO_VALUES)
        found = self.chosen or table.measured(
            c for c in self.free if c not in others and not is_about_the_response(table.names[c])
        )
        if not found:
            titles = listing(self.unused_titles) or "none"
            raise InputError(f"no column looks like values among {titles}; pass --columns")
        if table.is_frame and not self.chosen:
            table.refuse_unused(c for c in self.free if c not in others and table.holds_ids(c))
        if self.options["form"] is None and not table.is_survey_export:
            self._refuse_several_rows_per_buyer()
        return found

    def _refuse_several_rows_per_buyer(self) -> None:
        """Refuse the signs of a long table: repeated buyers, or a nearly full grid of two keys."""
        table, free = self.table, self.free
        markets = table.codes(self[MARKET]) if MARKET in self else 0
        # Unlike `self.titled`, `Source.titled` also looks outside the user's `chosen` columns.
        for column in [self[BUYER]] if BUYER in self else Source.titled(self, _BUYER):
            # One number stands for a name and a market together, since markets may reuse names.
            firsts = _first_alike(table.codes(column) + table.size * markets)
            is_repeat = firsts != np.arange(len(firsts))
            for row in np.flatnonzero(is_repeat).tolist():
                # A program that resamples a frame repeats whole rows.
                alike = (table.cell(row, c) == table.cell(firsts[row], c) for c in free)
                is_repeat[row] = table.cell(row, column) and not (table.is_frame and all(alike))
            self.refuse(column, is_repeat, _SEVERAL_ROWS)
        # The keys are sought in the first column and one of the next three, or in any two of just
        # three columns.
        is_numbered = table.is_frame and re.search(r"\d", "".join(table.names))
        if table.size > 4 and len(free) > 2 and MARKET not in self and not is_numbered:
            codes = {column: table.codes(column) for column in free[:4]}
            for a, b in (p for p in combinations(codes, 2) if p[0] == free[0] or len(free) == 3):
                self.refuse(a, _is_a_grid(codes[a], codes[b]), _SEVERAL_ROWS)

    def assign_long(self, *roles: Role) -> None:
        """Find a long table's columns for the buyer and for the given roles.

        Roles whose title is missing take the remaining columns in order.
        """
        roles = (BUYER, *roles)
        self.assign({role: None for role in roles[1:] if role not in self}, optional=roles)
        if BUYER not in self and not all(role in self for role in roles[1:]):
            self.assign({BUYER: None}, optional=roles)
        missing = [role for role in roles if role not in self]
        left = [column for column in self.chosen or self.free if column in self.free]
        left = self._naming_buyers(left) if missing == [BUYER] else left
        if missing and len(left) != len(missing):
            raise InputError(
                f"the {' and the '.join(role.name for role in missing)} cannot be told among "
                f"{listing(map(self.table.title, left)) or 'no columns'}; name the columns with "
                + " and ".join(role.flag for role in missing)
            )
        for role, column in zip(missing, left, strict=False):
            self.give(role, column)

    def _naming_buyers(self, columns: list[int]) -> list[int]:
        """Return the columns that may name a long table's buyers, preferring those with repeats."""
        table, titled = self.table, self.titled(_BUYER)
        ids = [c for c in columns if c in titled or (table.names[c] and table.holds_ids(c))]
        repeating = [c for c in columns if table.codes(c).max() + 1 < table.size]
        # The order of preference is: ids that repeat, names that repeat, any ids, any columns that
        # repeat, and then all.
        named = ([c for c in each if c in repeating] for each in (ids, self.titled("(.* )?name")))
        return next(filter(None, named), None) or ids or repeating or columns

    def rows_by_buyer(self, questions: Integers, answers: Any) -> Integers:
        """Return a matrix of each buyer's rows in a long table, sorted by what the row asks about.

        A question is a quantity, a price or an item's number. Where a buyer has fewer rows than
        others, the last is repeated.
        """
        table, names = self.table, self.table.categories(self[BUYER])
        seen: dict[object, int] = {}
        buyers = enumerate(zip(self.categories(MARKET) or names, names, strict=True))
        self._owners = owners = np.array([seen.setdefault(buyer, row) for row, buyer in buyers])
        # For each row, the first row in which the same buyer answers the same question.
        firsts = _first_alike(owners + len(owners) * _first_alike(questions))
        is_repeat = firsts != np.arange(len(firsts))
        for row in np.flatnonzero(is_repeat & (answers != answers[firsts]))[:1].tolist():
            raise InputError(
                f"{table.place(row, self[BUYER])}: {names[row]!r} has answered otherwise for the "
                f"same in row {table.row_numbers[firsts[row]]}; keep one of the two"
            )
        self.count("Rows that repeat another, and count once", is_repeat)
        order = (order := np.lexsort((questions, owners)))[~is_repeat[order]]
        _, starts, sizes = np.unique(owners[order], return_index=True, return_counts=True)
        if sizes.max() > MAX_OPTIONS + 1:
            raise LimitError(f"a buyer has {sizes.max():,} rows, and the limit is {MAX_OPTIONS:,}")
        places = starts[:, None] + np.minimum(np.arange(sizes.max()), sizes[:, None] - 1)
        return np.asarray(order[places])

    def refuse(self, column: int, is_faulty: Any, fault: str) -> None:
        """Refuse the first faulty cell of a column."""
        for row in np.flatnonzero(is_faulty)[:1].tolist():
            cell = self.table.cell(row, column)
            raise InputError(f"{self.table.place(row, column)} holds {cell!r}, but {fault}")

    def count(self, what: str, cases: Any) -> None:
        """Remark on how many of the cases are true, if any are."""
        if count := np.count_nonzero(cases):
            self.remarks.append(f"{what}: {count:,}")

    def require_few_quantities(self, count: int) -> None:
        if count > MAX_OPTIONS:
            raise LimitError(
                f"there are {count:,} quantities, and the limit is {MAX_OPTIONS:,}; count in "
                "larger units or, for a survey, pass --max-units"
            )

    def amounts(self, *columns: int, are_answers: bool = True) -> Amounts:
        """Read columns of money exactly, and refuse digits that a float would have lost."""
        table = self.table
        values = table.floats(columns, as_printed=True, are_answers=are_answers)
        require_one_currency(table, columns)
        if any(exact := [table.columns[column].fractions for column in columns]):
            entries = [own or values[:, i].tolist() for i, own in enumerate(exact)]
            values = np.array(entries, dtype=object).T
        amounts = exact_amounts(values, lambda row, at: table.place(row, columns[at]))
        for column in columns:
            long = table.long_numbers(column, MAX_DIGITS).items()
            for cell in (cell for cell, number in long if not _is_a_float(number)):
                raise LimitError(
                    f"{table.place(table.cells(column).index(cell), column)} holds {cell!r}, "
                    f"which has more than {MAX_DIGITS} digits; round the values"
                )
        return amounts

    def valuations(self, amounts: Amounts, summary: str, **products: Any) -> Valuations:
        """Add the buyers' names, weights and markets to the amounts, and how they were read.

        `summary` ends the first note, and `products` are further fields of the `Valuations`.
        """
        if max(amounts.counts.max(), -amounts.counts.min()) >= 10**MAX_DIGITS:
            raise LimitError(f"a total has more than {MAX_DIGITS} digits; round the values")
        table, markets = self.table, None
        rows: Sequence[int] = range(table.size)
        examples: Sequence[object] | None = None
        if self._owners is not None:
            examples, rows = self._owners.tolist(), np.unique(self._owners).tolist()
        if self._in_markets:
            examples = labels = self.categories(MARKET) or ["1"] * table.size
            markets = rows_by_name([labels[row] for row in rows])
            summary += f"; markets: {len(markets):,}"
        texts = (c for c in self.free if table.holds_ids(c) or not table.holds_numbers(c))
        naming = [self[BUYER]] if BUYER in self else Source.titled(self, _BUYER) or texts
        names = RowNames(table, next(iter(naming), None), rows)
        if table.header is None:
            self.remarks.append("There is no header, so the columns go by their numbers")
        elif all(map(is_number, table.names)) and not table.is_frame:
            self._refuse_a_buyer_as_header(table.header)
            self.remarks.append(f"Row {table.header.number} is read as the header, not as a buyer")
        aside = [*self.free, *(self[role] for role in (WEIGHT, MARKET) if role in self)]
        used = list(map(table.title, table.other_than(aside)))
        reading = Reading(
            [f"Buyers: {len(names):,}{summary}", *self.remarks, *self.notes()],
            self._weights(examples) if self._weighed else None,
            ids=list(markets) if markets else names,
            facts={"columns": self.used_titles or used, "unused_columns": self.unused_titles},
            options=self.options,
        )
        members = list(markets.values()) if markets else None
        return Valuations(amounts.counts, amounts.unit, reading, names, **products, markets=members)

    def _refuse_a_buyer_as_header(self, header: RawRow) -> None:
        """Refuse a first row such as 1,2,3 or 5,10,20 unless it is plainly no buyer."""
        if self.chosen or not (titles := bare_quantities(self.table.names)):
            return
        columns = self.table.measured(range(len(titles)))
        # A title is ordinary if it lies between its column's lower quartile and its maximum.
        values = self.table.floats(columns).T
        if titles[0] > 1 or all(
            own.any() and np.quantile(own[own != 0], 0.25) <= titles[column] <= own.max()
            for column, own in zip(columns, values, strict=True)
        ):
            refuse_doubt(
                f"row {header.number} may be a buyer as well as the header; give the columns "
                "titles such as v1 and v2, or '5 GB' and '10 GB'",
                as_given=self.table.as_given,
            )

    def _weights(self, examples: Sequence[object] | None) -> list[Any] | None:
        """Return a weight per example, and refuse a column of weights that would go unused.

        `examples` names each row's buyer or market. It is None if every row is an example of its
        own.
        """
        table = self.table
        if (weights := self.weights()) is None:
            for column in table.measured(c for c in self.titled(_WEIGHT) if c in self.free):
                refuse_doubt(
                    f"{table.title(column)!r} looks like the buyers' weights, but would not be "
                    "used; name it with --weight (or pass weights=), or remove it",
                    # A column with the same number in every row would change nothing.
                    as_given=table.as_given or not table.codes(column).any(),
                )
        if weights is None or examples is None:
            return weights
        by_example: dict[object, Any] = {}
        for row, (example, weight) in enumerate(zip(examples, weights, strict=True)):
            if by_example.setdefault(example, weight) != weight:
                raise InputError(
                    f"{table.place(row, self[WEIGHT])} differs from an earlier row, but a weight "
                    f"belongs to a whole {'market' if self._in_markets else 'buyer'}; make them "
                    "equal, or give each buyer rows of their own"
                )
        return list(by_example.values())


def require_one_currency(table: Table, columns: Sequence[int]) -> None:
    if len(currencies := table.currencies(columns)) > 1:
        raise InputError(f"the amounts are in {listing(currencies)}; write all in one currency")


def _is_header(first: RawRow, rest: list[RawRow]) -> bool:
    """Say whether a row is a header: by the usual rules, as 1, 2, 3, or by a title for buyers."""
    numbers = list(filter(is_number, first.cells))
    return (
        is_header(first, rest)
        or (len(numbers) > 1 and counts_from(1, numbers))
        or any(re.fullmatch(f"{_BUYER}|{_NAME}", comparable(cell)) for cell in first.cells)
    )


def _first_alike(keys: Any) -> Integers:
    """Return for each key the index at which it first occurs."""
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[places]


def _is_a_grid(first: Integers, other: Integers) -> bool:
    """Say whether 80% of the pairs of two columns' `codes` have a row, and none has two."""
    height, width = int(first.max()) + 1, int(other.max()) + 1
    is_full = min(height, width) > 1 and 0.8 * height * width <= len(first)
    return is_full and np.bincount(first * width + other).max() == 1


def _is_a_float(text: str) -> bool:
    """Say whether a text is a float as it prints, or as a program writes it to many digits."""
    number, rounded = Decimal(text), float(text)
    written_out = Context(prec=len(number.as_tuple().digits)).create_decimal_from_float(rounded)
    return number in (Decimal(repr(rounded)), written_out)
