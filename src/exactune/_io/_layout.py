"""Finding the table among the cells of a text file or a worksheet.

Titles, comments and notes may stand around the table. Its header may be absent or, in a survey
tool's export, have several rows. A delimiter of " " means that runs of spaces separate the cells.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactune._errors import LimitError
from exactune._io._cells import comparable, holds_no_value, is_number
from exactune._io._columns import Column

# The number of top rows in which to look for a header, and for a survey tool's header.
_HEADER_DEPTH, _SURVEY_HEADER_DEPTH = 50, 5
# A table's height times its width may be at most FREE + PER_FILLED * its filled cells.
_FREE_CELLS, _CELLS_PER_FILLED = 10**6, 50

# A header is compared with the fullest of so many last rows, since some may have gaps.
_LOWEST_ROWS = 10

# The titles, without their spaces, of what survey tools record about each response.
_RECORDS = re.compile(
    r"(start|end|recorded|submit)date|(response|respondent|collector)id|ipaddress|responseset"
    r"|duration\(inseconds\)|datesubmitted|lastpage"
    r"|progress(\(.*\)|%)?|(total|survey|response)?duration(\(.*\)|(in)?(s|secs?|seconds|minutes))?"
    r"|finished|completed?|status|responsetype|timestamp|(start|end|completion)time|seed"
    r"|time(taken|spent|started|tocomplete)(\(.*\))?|(interview|group|total)time.*|datestamp"
    r"|location(latitude|longitude|accuracy)|external(data)?reference|recipient.*|custom(data\d*|\d+)"
    r"|distributionchannel|(user|start)language|.*(firstclick|lastclick|pagesubmit|clickcount)"
    r"|q(recaptchascore|relevantid.*|totalduration|ballotboxstuffing)|sc\d+|totalpoints"
    r"|totalscore|date(created|modified)"
)
# SurveyMonkey's second header row has these under a question with no parts.
_NO_NAME = re.compile(r"(open-ended )?response|", re.I)
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d")
# The cells in one row of a Qualtrics header start like this.
_IMPORT_IDS = ('{"ImportId"', "{'ImportId'")


class RawRow(NamedTuple):
    """One line of a table, as text."""

    # The row's number, as an editor or a spreadsheet shows it.
    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        """The number of cells that are not empty."""
        return len(self.cells) - self.cells.count("")

    @property
    def has_numbers(self) -> bool:
        return any(map(is_number, self.cells))

    @property
    def extent(self) -> int:
        """The number of cells up to the last that is filled."""
        return next((end for end in range(len(self.cells), 0, -1) if self.cells[end - 1]), 0)


class BulkRows(NamedTuple):
    """The regular rows of a large file, which Arrow has read as columns, and their row numbers."""

    numbers: NDArray[np.intp]
    columns: list[Column]


@dataclass(frozen=True)
class RawTable:
    """All the rows of a file, empty ones too, with the spaces in their cells tidied."""

    rows: list[RawRow]
    # The separator of a text file. A worksheet has none.
    delimiter: str | None = None
    # The regular rows in the middle of a large file, which `rows` then leaves out.
    bulk: BulkRows | None = None

    def unabridged(self) -> "RawTable":
        """Return the table with the rows of its `bulk` listed among the others."""
        if self.bulk is None:
            return self
        cells = map(list, zip(*(column.cells for column in self.bulk.columns), strict=True))
        rows = [*self.rows, *map(RawRow, self.bulk.numbers.tolist(), cells)]
        return RawTable(sorted(rows, key=lambda row: row.number), self.delimiter)

    @property
    def prefers_point(self) -> bool:
        """Whether a point is a decimal point by default, as in a worksheet or between commas."""
        return self.delimiter in (None, ",", " ")


def check_extent(height: int, width: int, filled: int) -> None:
    """Refuse a few cells that span a huge rectangle, before that is allocated."""
    if height * width > _FREE_CELLS + _CELLS_PER_FILLED * filled:
        raise LimitError(
            f"its {filled:,} cells reach to row {height:,} and column {width:,}; delete the stray "
            "cells outside the table"
        )


def rows_naming(header: str | None, rows: list[RawRow]) -> list[RawRow]:
    """Return the rows near the top in which a cell is that header.

    A number is not looked for, since it would be found among the data.
    """
    if header is None or is_number(header):
        return []
    return [row for row in rows[:_HEADER_DEPTH] if comparable(header) in map(comparable, row.cells)]


def commonest(counts: Iterable[int]) -> int:
    """Return the most frequent count, and the largest if several tie."""
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count))


def numbered_columns(rows: list[RawRow]) -> list[str]:
    """Return the titles of columns with no header: their numbers from 1."""
    width = max(rows[0].extent, commonest(row.extent for row in rows))
    return [str(number) for number in range(1, width + 1)]


def column_names(header: RawRow, rows: list[RawRow], delimiter: str | None) -> list[str]:
    """Return a title for each column of `rows`, allowing for the headers of NumPy and R."""
    first, *others = header.cells
    widths = {len(row.cells) for row in rows}
    # NumPy writes its header as a comment.
    if first == "#" and delimiter == " " and widths == {len(others)}:
        return others
    # R writes no title above its row names, so its header is one cell short. In a file with commas,
    # a decimal comma would have the same effect, so the rule is not used there.
    if widths == {len(header.cells) + 1} and delimiter != "," and _have_names(rows):
        return ["", *header.cells]
    return [first.removeprefix("# "), *others]


def _have_names(rows: list[RawRow]) -> bool:
    """Tell whether the rows start with distinct names, and are wider not just by an empty cell."""
    names = [row.cells[0] for row in rows]
    are_plain = all(name.isdigit() or not is_number(name) for name in names)
    return are_plain and len(set(names)) == len(rows) and any(row.cells[-1] for row in rows)


def is_header(first: RawRow, rest: list[RawRow]) -> bool:
    """Tell whether a row is a header: it has words above numbers, or counts from 0 like pandas."""
    body = max(rest[-_LOWEST_ROWS:], key=lambda row: sum(map(is_number, row.cells)))
    above = [cell for cell, own in zip(first.cells, body.cells, strict=False) if is_number(own)]
    words = [cell for cell in above if not is_number(cell) and not holds_no_value(cell)]
    # Among numbers, a lone word with a digit is a mistyped number.
    is_lone_word = len(words) == 1 and sum(map(is_number, above)) > 1
    is_slip = is_lone_word and any(map(str.isdigit, words[0]))
    if words and not is_slip:
        return True
    names = [cell for cell in first.cells if cell]
    return first.cells[0] == "#" or (len(names) > 1 and counts_from(0, names))


def counts_from(start: int, cells: list[str]) -> bool:
    """Tell whether the cells are start, start + 1, start + 2 and so on."""
    return all(cell == str(number) for number, cell in enumerate(cells, start))


def without_notes(raw: RawTable, expected: str | None) -> list[RawRow]:
    """Return the rows that are not empty, without the titles above them and the notes below.

    A header is about as wide as the rows under it. One that has the `expected` name is preferred.
    """
    rows = [row for row in raw.rows if row.filled]
    if raw.delimiter == " ":
        rows = _without_comments(rows)
    width = commonest(row.filled for row in rows)
    # A wide row lacks at most one of the usual cells. One cell alone is wide only in a table of one
    # column.
    least = min(width, max(width - 1, 2))
    wide = [row for row in rows if _breadth(row) >= least]
    named = rows_naming(expected, wide)
    start = rows.index(named[0]) if named else _start(rows, rows.index(wide[0]))
    rows = rows[start:]
    return rows[: _end(rows)] if width > 1 else rows


def _without_comments(rows: list[RawRow]) -> list[RawRow]:
    """Drop the # comments of a file whose cells are separated by spaces.

    The last comment above the data stays as its header, if it is as wide.
    """
    plain = [row for row in rows if set(row.cells[0]) != {"#"}]
    if not plain:
        return rows
    above = rows[: rows.index(plain[0])][-1:]
    names = [cell for row in above for cell in row.cells if cell not in ("", "#")]
    # The # may itself head a column that numbers the rows, and then there is one name fewer.
    widths = {plain[0].filled, plain[0].filled - counts_from(1, [row.cells[0] for row in plain])}
    return above + plain if len(names) in widths and not _are_words(plain[0]) else plain


def _breadth(row: RawRow) -> int:
    """Count a row's filled cells and an empty first one, as a header's corner often is."""
    return row.filled + (not row.cells[0])


def _start(rows: list[RawRow], first_wide: int) -> int:
    """Return the index of the table's first row, given that of the first wide one."""
    first, *rest = rows[first_wide:]
    # Two rows of words, the upper one sparser, are captions over groups of columns and then the
    # header. If a third row of words follows, the table is all text, and no row is skipped.
    if rest[1:] and _breadth(first) < rest[0].filled and _are_words(first) and _are_words(rest[0]):
        return first_wide if _are_words(rest[1]) else first_wide + 1
    # Numbers with gaps among them are data, and must not vanish as a title.
    start = first_wide
    while start and _are_numbers(first) and _are_numbers(above := rows[start - 1]):
        if len(above.cells) != len(first.cells):
            break
        start -= 1
    return start


def _end(rows: list[RawRow]) -> int:
    """Return the index at which the notes below a table begin.

    A note is a phrase alone in its row, after an empty row or a #.
    """
    end = last = len(rows)
    while last > 2 and rows[last - 1].filled == 1 and _are_words(rows[last - 1]):
        last -= 1
        note = "".join(rows[last].cells)
        if note.startswith("#") or (" " in note and rows[last].number > rows[last - 1].number + 1):
            end = last
    return end


def _are_words(row: RawRow) -> bool:
    """Tell whether a row has only text: no number, missing value, error or id such as #12."""
    singles = [cell for cell in row.cells if cell and " " not in cell]
    return not row.has_numbers and not any(c[0] == "#" or holds_no_value(c) for c in singles)


def _are_numbers(row: RawRow) -> bool:
    return all(is_number(cell) for cell in row.cells if cell)


def is_about_the_response(name: str) -> bool:
    """Tell whether a column of this name holds a survey tool's own records, and no answer."""
    squeezed = comparable(unicodedata.normalize("NFKC", name)).replace(" ", "")
    return bool(_RECORDS.fullmatch(squeezed))


def with_one_header(rows: list[RawRow]) -> list[RawRow] | None:
    """Merge the header rows of a survey tool's export into one, and return it with the data.

    Return None unless there is such a header of several rows.
    """
    start = next(
        (i for i, row in enumerate(rows[:_SURVEY_HEADER_DEPTH]) if _is_survey_header(row)), None
    )
    if start is None:
        return None
    # Qualtrics may have its codes, or the questions' names, above that row.
    while start and rows[start - 1].filled >= rows[start].filled and _is_heading(rows[start - 1]):
        start -= 1
    # A survey's header has at most three rows.
    first, *lower = list(takewhile(_is_heading, rows[start : start + 3])) or [rows[start]]
    body = rows[start + 1 + len(lower) :]
    if not lower or not body or _is_heading(body[0]):
        return None
    # Each lower header row must have a word above one of the first response's numbers. Otherwise it
    # is a response that has no answers.
    for row in lower:
        above = (
            cell for cell, own in zip(row.cells, body[0].cells, strict=False) if is_number(own)
        )
        if all(map(holds_no_value, above)):
            return None
    names = []
    for name, following, below in zip_longest(first.cells, first.cells[1:], lower[0].cells):
        # SurveyMonkey writes a question above the first of its parts, and empty cells above the
        # others. The parts' names are in the row below.
        is_part = not name or following == "" or (following is None and not lower[0].cells[0])
        # Older Qualtrics exports have V1, V2, ... above the real names.
        is_code = re.fullmatch(r"V\d+", name or "") and not _is_survey_header(first)
        is_named_below = (is_part and not _NO_NAME.fullmatch(below or "")) or is_code
        names.append((below if is_named_below else name) or "")
    return [RawRow(first.number, names), *body]


def _is_survey_header(row: RawRow) -> bool:
    """Tell whether a row is the header of a survey tool's export.

    A title such as "Start date, Monday" is narrower.
    """
    return row.filled > 2 and any(
        is_about_the_response(cell) or cell.startswith(_IMPORT_IDS) for cell in row.cells
    )


def _is_heading(row: RawRow) -> bool:
    """Tell whether a row may belong to a survey's header, since it has no numbers or dates."""
    # A row of a question's parts starts empty and may list prices, so only its start is checked. A
    # response would have an id or a date there.
    cells = row.cells if row.cells[0] else row.cells[:2]
    return not any(is_number(cell) or _DATE.match(cell) for cell in cells)
