"""What survey tools add to the answers: further header rows, and columns about each response."""

import re
import unicodedata
from itertools import takewhile, zip_longest

from exactune.tables._grid import Row, comparable
from exactune.tables._numerals import is_number

# Names are compared without their spaces. These show that a table is such an export.
_TELLING = re.compile(
    r"(start|end|recorded|submit)date|(response|respondent|collector)id|ipaddress|responseset"
    r"|duration\(inseconds\)|datesubmitted|lastpage"
)
_OTHERS = re.compile(
    r"progress(\(.*\)|%)?|(total|survey|response)?duration(\(.*\)|(in)?(s|secs?|seconds|minutes))?"
    r"|finished|completed?|status|responsetype|timestamp|(start|end|completion)time|seed"
    r"|time(taken|spent|started|tocomplete)(\(.*\))?|(interview|group|total)time.*|datestamp"
    r"|location(latitude|longitude|accuracy)|external(data)?reference|recipient.*|customdata\d*"
    r"|distributionchannel|(user|start)language|.*(firstclick|lastclick|pagesubmit|clickcount)"
    r"|q(recaptchascore|relevantid.*|totalduration|ballotboxstuffing)|sc\d+|totalpoints"
)
_NO_NAME = re.compile(r"(open-ended )?response|", re.I)
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d")
_TITLE_ROWS = 5


def is_about_the_response(name: str) -> bool:
    """Whether a column of this name holds a survey tool's own records, and no answer."""
    return any(pattern.fullmatch(_squeezed(name)) for pattern in (_TELLING, _OTHERS))


def with_one_header(rows: list[Row]) -> list[Row] | None:
    """An export's rows under one header, or None unless it has a header of several rows."""
    start = next((i for i, row in enumerate(rows[:_TITLE_ROWS]) if _is_telling(row)), None)
    if start is None:
        return None
    # Qualtrics may have its codes, or the questions' names, above the telling row.
    if start and rows[start - 1].filled >= rows[start].filled and _is_heading(rows[start - 1]):
        start -= 1
    first, *lower = list(takewhile(_is_heading, rows[start : start + 3])) or [rows[start]]
    body = rows[start + 1 + len(lower) :]
    if not lower or not body or _is_heading(body[0]):
        return None
    names = []
    for name, following, below in zip_longest(first.cells, first.cells[1:], lower[0].cells):
        # SurveyMonkey writes a question once, and each of its parts below it.
        is_part = not name or following == "" or (following is None and not lower[0].cells[0])
        is_code = re.fullmatch(r"V\d+", name or "") and not _is_telling(first)
        is_named_below = (is_part and not _NO_NAME.fullmatch(below or "")) or is_code
        names.append((below if is_named_below else name) or "")
    return [Row(first.number, names), *body]


def _squeezed(name: str) -> str:
    return comparable(unicodedata.normalize("NFKC", name)).replace(" ", "")


def _is_telling(row: Row) -> bool:
    names = list(map(_squeezed, row.cells))
    return (
        any(map(_TELLING.fullmatch, names))
        or any(map(_is_import_id, row.cells))
        or ({"progress", "finished"} <= set(names))
    )


def _is_import_id(cell: str) -> bool:
    return cell.startswith(('{"ImportId"', "{'ImportId'"))


def _is_heading(row: Row) -> bool:
    # A question's parts may be numbers, such as prices, but a response has an id or a date first.
    cells = row.cells if row.cells[0] else row.cells[:2]
    return not any(is_number(cell) or _DATE.match(cell) for cell in cells)
