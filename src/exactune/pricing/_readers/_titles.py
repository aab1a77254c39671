"""The quantities that titles and cells name, as "v2", "0.5 GB" and "Q7: up to 10 seats" do."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from exactune._errors import InputError, listing
from exactune._io import MARK_NAMES, Table, counts_from, literal

# A number with any decimal and thousands marks, between the words before and after it.
_LABEL = re.compile(r"([^\W\d_]*)[\W_]*?(\d+(?:[.,]\d+| 000)*|(?<!\w)[.,]\d+)(?=[\W_]*([^\W\d_]*))")
# The words before a number that counts questions or columns.
_SERIAL = re.compile("q|qid|question|frage|item|col|column|var|field|unnamed|option|plan|tier|wave")
_NONE = re.compile("|-|none|n/?a|nan", re.I)


class Label(NamedTuple):
    """A number as a title has it, with the words beside it."""

    before: str
    number: str
    after: str


def labels_in(title: str) -> list[Label]:
    # Normalising turns a sign such as one half into digits.
    found = _LABEL.findall(unicodedata.normalize("NFKC", title).casefold())
    # In "Q3_1", the first word stands before both numbers.
    return [Label(before or found[0][0], number, after) for before, number, after in found]


def data_units(texts: Iterable[str]) -> set[str]:
    """Return the units of data, such as MB and GB, that some titles or cells name."""
    return set(re.findall(r"(?<![A-Z])[KMGT]B(?![A-Z])", " ".join(texts).upper()))


def letters_of(title: str) -> str:
    return "".join(filter(str.isalpha, title)).casefold()


def _are_consecutive(labels: Sequence[Label]) -> bool:
    numbers = sorted(int(each.number[:9]) for each in labels if each.number.isdecimal())
    return bool(numbers) and numbers == list(range(numbers[0], numbers[0] + len(labels)))


def telling_labels(titles: Sequence[str]) -> dict[int, Label]:
    """Return, by the title's place, the one number that tells the titles apart, if there is one."""
    found = {place: labels for place, title in enumerate(titles) if (labels := labels_in(title))}
    counts = Counter(map(len, found.values()))
    usual = max(counts, key=lambda count: (counts[count], -count), default=0)
    kept = {place: labels for place, labels in found.items() if len(labels) == usual}
    # Beside "v1" and "v2", "income 2020-21" is another column, but "v0_5" is an unclear quantity.
    letters = list(map(letters_of, titles))
    if {letters[place] for place in found.keys() - kept} & {letters[place] for place in kept}:
        return {}
    # Of several numbers, one that is the same in all titles is none, and nor is a mere numbering.
    every = list(zip(*kept.values(), strict=True))
    varying = [labels for labels in every if len({each.number for each in labels}) > 1] or every
    telling = [labels for labels in varying if not _are_consecutive(labels)] or varying[-1:]
    return dict(zip(kept, telling[0], strict=True)) if len(telling) == 1 else {}


def only_number_columns(labels: Sequence[Label]) -> bool:
    """Say whether the numbers may be those of questions, years or columns, and no quantities."""
    is_year = all(re.fullmatch(r"(19|20)\d\d", each.number) for each in labels)
    lacks_a_unit = is_year or not any(each.after for each in labels)
    is_serial = all(_SERIAL.fullmatch(each.before) for each in labels)
    if _are_consecutive(labels):
        return lacks_a_unit or is_serial
    return lacks_a_unit and is_serial


def quantities_of(
    labels: Sequence[Label], titles: str, decimal: str | None, remedy: str = "write all in one"
) -> list[Fraction]:
    """Return the labels' numbers, which must be in one unit. `titles` names them in errors."""
    units = {each.after or each.before for each in labels if each.number != "0"}
    # Two letters tell MB from GB, and let a plural pass.
    if len({unit[:2] for unit in units}) > 1:
        raise InputError(f"{titles} are in different units, {listing(sorted(units))}; {remedy}")
    return exact_numbers([each.number for each in labels], titles, decimal)


def exact_numbers(texts: Sequence[str], titles: str, decimal: str | None) -> list[Fraction]:
    """Read numbers with each possible decimal mark. The marks that fit must agree."""
    marks = [mark for mark, name in MARK_NAMES.items() if decimal in (None, mark, name)]
    spelled = ([literal(text, mark) for text in texts] for mark in marks)
    readings = {tuple(Fraction(text or 0) for text in each) for each in spelled if all(each)}
    # After 100 and 500, 1,000 is plainly a thousand.
    larger = max(readings, key=sum, default=())
    if larger and larger[0] < 1000 and all(a < b <= 100 * a for a, b in pairwise(larger)):
        return list(larger)
    if len(readings) != 1:
        raise InputError(
            f"the decimal mark in {titles} is in doubt; use one, and name it with --decimal"
        )
    return list(readings.pop())


def bare_quantities(cells: list[str]) -> list[float]:
    """Return a row's numbers if they count from 1 or run as 1, 2, 5, 10 do, or else none.

    Such a list has round numbers at ever wider gaps, whereas a buyer's values level off.
    """
    numbers = [float(literal(cell, ".") or literal(cell, ",") or 0) for cell in cells]
    gaps = [later - earlier for earlier, later in pairwise([0, *numbers])]
    widen = len(gaps) > 2 and 0 < gaps[0] < gaps[-1] and gaps == sorted(gaps)
    are_round = all(re.fullmatch(r"([1-8]\.0|[12]\.5|1\.[26])0*e.*", f"{x:e}") for x in numbers)
    return numbers if counts_from(1, cells) or (widen and are_round) else []


def quantities_in(
    table: Table, column: int, decimal: str | None, remedy: str = "write one number"
) -> list[Fraction]:
    """Return a column of quantities such as "5" or "5 GB", with 0 for an empty cell."""
    cells = table.text(column)
    found = {cell: labels_in(cell) for cell in dict.fromkeys(cells) if not _NONE.fullmatch(cell)}
    for cell in (cell for cell, labels in found.items() if len(labels) != 1 or "-" in cell):
        place = table.place(cells.index(cell), column)
        raise InputError(f"{place} holds {cell!r}, which is no quantity; {remedy}")
    numbers = quantities_of([each[0] for each in found.values()], listing(found), decimal)
    by_cell = dict(zip(found, numbers, strict=True))
    return [by_cell.get(cell, Fraction(0)) for cell in cells]
