"""Refusals of what looks wrong in any table: a code for no answer, or a row of totals."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np

from exactune._errors import refuse_doubt
from exactune._io._cells import comparable
from exactune._io._columns import Column
from exactune._numbers import Floats

# The first cell of a row that sums up other rows.
SUMMARY = re.compile(r"(grand |sub ?)?totals?:?|sum|summe|gesamt|average|mean", re.I)
# The codes of surveys and statistics packages for "no answer": 99, 998, -999, 8888 and the like.
_NO_ANSWER = re.compile(r"-9|-?(9+[6-9]|9{3,}\.9+)|-(88+|77+|66+)|888+|777+")
# An outlier is over so many times the size of all other values in its column.
_FAR = 3
# If so many columns have outliers that are no codes, a code such as 98 that occurs once is taken
# for another outlier.
_LONG_TAILED_COLUMNS = 3


def refuse_codes(columns: Floats, place: Callable[[int, int], str], *, as_given: bool) -> None:
    """Refuse an outlier that looks like a code for no answer.

    `columns[c]` holds the values of column c. `place` names a cell, given its row and column.
    """
    codes = [(c, code) for c, values in enumerate(columns) for code in _codes_for_no_answer(values)]
    if codes and sum(map(_has_ordinary_outlier, columns)) >= _LONG_TAILED_COLUMNS:
        codes = [(c, code) for c, code in codes if np.count_nonzero(columns[c] == code) > 1]
    for column, code in codes[:1]:
        refuse_doubt(
            f"{place(int((columns[column] == code).argmax()), column)} holds {code:.15g}, which is "
            "far from all other values, like a code for no answer; remove the rows that have it",
            as_given=as_given,
        )


def _is_code(value: float) -> bool:
    return bool(_NO_ANSWER.fullmatch(f"{value:.15g}"))


def _codes_for_no_answer(values: Floats) -> list[float]:
    """Return the values that look like codes for no answer, and stand apart from the real values.

    A code stands apart if it is far larger in size, or is below -9 where no real value is negative.
    """
    codes: list[float] = []
    # Peel the codes off both ends of the range, which leaves the real values.
    while len(values) and (ends := set(filter(_is_code, (values.min(), values.max())))):
        codes += ends
        values = values[~np.isin(values, list(ends))]
    if not codes or not values.any():
        return []
    reach, is_signed = _FAR * np.abs(values).max(), values.min() < 0
    return sorted(code for code in codes if abs(code) > reach or (code < -9 and not is_signed))


def _has_ordinary_outlier(values: Floats) -> bool:
    """Tell whether the largest value is far above the second largest, and is no code."""
    second, greatest = np.partition(np.abs(values), -2)[-2:]
    return bool(greatest > _FAR * second > 0) and not _is_code(greatest)


def refuse_summaries(
    columns: Sequence[Column], numbers: Sequence[int], known: Collection[str], *, as_given: bool
) -> None:
    """Refuse a row whose first filled cell is a word such as "Total", and not in `known`."""
    # By row, the first filled cell. A column of numbers ends the search.
    firsts: list[str] = []
    for column in columns:
        if column.is_plain or (firsts and all(firsts)):
            break
        firsts = [a or b for a, b in zip(firsts or column.cells, column.cells, strict=True)]
    for first, count in Counter(firsts).items():
        # A label or a grade may be "average" too, but then in several rows.
        is_like_one = SUMMARY.fullmatch(first) and ("total" in first.lower() or count == 1)
        if is_like_one and comparable(first) not in map(comparable, known):
            refuse_doubt(
                f"row {numbers[firsts.index(first)]} is named {first!r}, like a summary of "
                "other rows; remove it",
                as_given=as_given,
            )
