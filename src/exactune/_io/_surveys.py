"""What survey tools add to the answers: further header rows, and columns about each response."""

import re
import unicodedata
from itertools import takewhile, zip_longest

from exactune._io._grid import Row, comparable
from exactune._io._numerals import holds_no_value, is_number

# Names are compared without their spaces.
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
_NO_NAME = re.compile(r"(open-ended )?response|", re.I)
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d")
_IMPORT_IDS = ('{"ImportId"', "{'ImportId'")
_TITLE_ROWS = 5


def is_about_the_response(name: str) -> bool:
    """Tell whether a column of this name holds a survey tool's own records, and no answer."""
    squeezed = comparable(unicodedata.normalize("NFKC", name)).replace(" ", "")
    return bool(_RECORDS.fullmatch(squeezed))


def with_one_header(rows: list[Row]) -> list[Row] | None:
    """Merge the header rows of a survey tool's export into one, and return it with the data.

    Return None unless there is such a header of several rows.
    """
    start = next((i for i, row in enumerate(rows[:_TITLE_ROWS]) if _is_telling(row)), None)
    if start is None:
        return None
    # Qualtrics may have its codes, or the questions' names, above the telling row.
    while start and rows[start - 1].filled >= rows[start].filled and _is_heading(rows[start - 1]):
        start -= 1
    first, *lower = list(takewhile(_is_heading, rows[start : start + 3])) or [rows[start]]
    body = rows[start + 1 + len(lower) :]
    if not lower or not body or _is_heading(body[0]):
        return None
    # A response with no answers has no words above the others' numbers.
    for row in lower:
        above = (
            cell for cell, own in zip(row.cells, body[0].cells, strict=False) if is_number(own)
        )
        if all(map(holds_no_value, above)):
            return None
    names = []
    for name, following, below in zip_longest(first.cells, first.cells[1:], lower[0].cells):
        # SurveyMonkey writes a question once, and each of its parts below it.
        is_part = not name or following == "" or (following is None and not lower[0].cells[0])
        is_code = re.fullmatch(r"V\d+", name or "") and not _is_telling(first)
        is_named_below = (is_part and not _NO_NAME.fullmatch(below or "")) or is_code
        names.append((below if is_named_below else name) or "")
    return [Row(first.number, names), *body]


def _is_telling(row: Row) -> bool:
    """Tell whether a row is the header of a survey tool's export.

    A title such as "Start date, Monday" is narrower.
    """
    return row.filled > 2 and any(
        is_about_the_response(cell) or cell.startswith(_IMPORT_IDS) for cell in row.cells
    )


def _is_heading(row: Row) -> bool:
    # A question's parts may be numbers, such as prices, but a response has an id or a date first.
    cells = row.cells if row.cells[0] else row.cells[:2]
    return not any(is_number(cell) or _DATE.match(cell) for cell in cells)
