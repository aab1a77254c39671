"""Splitting the text of a CSV or similar file into cells, and finding its separator."""

import csv
import io
import re
from itertools import islice, pairwise

from exactune._errors import InputError
from exactune._io._cells import CURRENCY, is_number, literal, tidy
from exactune._io._layout import RawRow, RawTable, commonest

_DELIMITERS = [",", ";", "\t", "|"]
_SAMPLE_BYTES = 50_000
# So many lines with numbers decide whether spaces separate the cells.
_VOTERS = 200
# For a smaller file than this, loading Arrow takes longer than it saves.
_BULK_BYTES = 500_000
# Titles, headers and notes are looked for in so many lines at each end of a large file.
_END_LINES = 60
# Excel's optional first line, such as sep=;
_DECLARATION = re.compile(r'"?sep=([,;\t|])"?[,;\t|]*(?=[\r\n])', re.I)
# A cell in double quotes, inside which "" stands for a quote.
_QUOTED = re.compile(r'(?<![^,;\t| \r\n])"(?:[^"]|"")*+"')
_OTHER_SEPARATOR = re.compile(r"[,;|]")
# Signs that a cell is really several, and so that the separator is wrong: a tab, an emptied quoted
# cell, or another separator next to a number.
_TORN = re.compile(r'\t|""|(?:\d|' + CURRENCY + r")(?:[;|]|,\S)|[;|] ?-?\d|,-?\d")


def split_text(content: bytes, *, spaces: bool, decimal: str | None, in_bulk: bool) -> RawTable:
    """Split UTF-8 text into rows of cells.

    `spaces` says whether spaces may separate the cells, and `decimal` is the user's decimal mark,
    if any. With `in_bulk`, the middle of a large file is returned as columns, in `RawTable.bulk`.
    """
    sample = content[:_SAMPLE_BYTES].decode(errors="ignore")
    if declared := _DECLARATION.match(sample):
        content, delimiter = content[declared.end() :], declared[1]
    else:
        delimiter = _delimiter(sample, spaces, decimal)
    raw = _split_in_bulk(content, delimiter) if in_bulk and len(content) > _BULK_BYTES else None
    return raw or RawTable(_rows(content.decode(), delimiter), delimiter)


def _split_in_bulk(content: bytes, delimiter: str) -> RawTable | None:
    """Split a large file quickly, or return None if that is not safe.

    Both ends and any odd lines go the way of a small file, and Arrow splits the rest.
    """
    from exactune._io._arrow import split_lines

    if b"\n" not in content:
        content = content.replace(b"\r", b"\n")
    # Move `start` down and `end` up by `_END_LINES` lines, not counting empty rows at the end.
    last = content[-_SAMPLE_BYTES:]
    start, end = 0, len(content) - len(last) + len(last.rstrip(b"\r\n\t ,;|"))
    for _ in range(_END_LINES):
        start, end = content.find(b"\n", start) + 1 or end, max(content.rfind(b"\n", 0, end), 0)
    top, bottom = content[:start], content[end + 1 :]
    has_comments = delimiter == " " and content.find(b"#", start, end) >= 0
    cuts_a_quote = top.count(b'"') % 2 or bottom.count(b'"') % 2
    if start >= end or cuts_a_quote or has_comments:
        return None
    above = _rows(top.decode(), delimiter)
    width = commonest([len(row.cells) for row in above if row.filled] or [1])
    first = above[-1].number + 1
    if not (split := split_lines(content, range(start, end + 1), first, delimiter, width)):
        return None
    bulk, others, count = split
    odd = [row for number, line in others for row in _rows(line, delimiter, number - 1)]
    below = _rows(bottom.decode(), delimiter, first - 1 + count)
    return RawTable(above + odd + below, delimiter, bulk if len(bulk.numbers) else None)


def _delimiter(sample: str, spaces: bool, decimal: str | None) -> str:
    """Return the separator that fits the start of a file best, or refuse a tie."""
    # Only in quotes can a decimal comma stand between commas.
    choices = _DELIMITERS[1:] if decimal == "," and '"' not in sample else _DELIMITERS
    lines = [line for line in sample.splitlines() if line.strip()]
    # Titles and notes have spaces but no numbers, and so get no vote.
    with_numbers = (line for line in lines if any(map(is_number, _parts(line))))
    voters = list(islice(with_numbers, _VOTERS)) or lines
    if spaces and 2 * sum(_is_spaced(line, choices) for line in voters) > len(voters):
        return " "
    if spaces and decimal is None:
        _refuse_lone_commas(lines)
    # Empty the quoted cells, since a separator inside them says nothing.
    lines = [line for line in _QUOTED.sub('""', sample).splitlines() if line.strip()]
    if not (present := [choice for choice in choices if any(choice in line for line in lines)]):
        return choices[0]
    # If only commas occur, they need no rating. A fit of 0 rules a separator out.
    fits = {choice: _fit(lines, choice) for choice in present} if present != [","] else {",": 1}
    best, *rivals = (choice for choice, fit in fits.items() if fit == max(fits.values()))
    if fits[best] and rivals:
        line = next((line for line in lines if best in line and rivals[0] in line), lines[0])
        raise InputError(
            f"the cells may be separated by {best!r} or by {rivals[0]!r}, as in {line[:60]!r}; "
            f"say which in a first line such as sep={rivals[0]}"
        )
    return best if fits[best] else choices[0]


def _fit(lines: list[str], delimiter: str) -> int:
    """Rate how well a delimiter gives rows of one width, in which no cell looks like several."""
    rows = [
        [cell.strip(" ") for cell in line.split(delimiter)] for line in lines if delimiter in line
    ]
    # In a list of names, a few may hold the character.
    if 2 * len(rows) <= len(lines) and not any(is_number(cell) for row in rows for cell in row):
        return 0
    width, fit = commonest(map(len, rows)), 0
    for row in rows:
        words = [cell for cell in row if cell != '""' and not is_number(cell)]
        is_torn = any(map(_TORN.search, words))
        # A row earns 4 if its cells are clean, 3 if one holds another separator, and 1 if one looks
        # like several. The usual width doubles that.
        wholeness = 1 if is_torn else 3 if any(map(_OTHER_SEPARATOR.search, words)) else 4
        fit += wholeness * (2 if len(row) == width else 1)
    return fit


def _parts(line: str) -> list[str]:
    """Split a line at every possible separator, and at quotes."""
    return line.translate(dict.fromkeys(map(ord, [*_DELIMITERS, '"']), " ")).split()


def _is_spaced(line: str, delimiters: list[str]) -> bool:
    """Tell whether spaces separate a line's cells, and none of the other delimiters do."""
    # An amount such as "5 €" is one cell.
    if re.search(CURRENCY, line) and is_number(line.strip()):
        return False
    words = list(filter(None, _QUOTED.sub('""', line).split(" ")))
    # A word may hold another delimiter only as part of a number, as in 1,5.
    marked = [word for word in words if not set(delimiters).isdisjoint(word)]
    if len(words) < 2 or not all(is_number(word) and not word.endswith(",") for word in marked):
        return False
    # Beside a name, a comma may end a cell, as in "Store 12,5", unless the next number has one too.
    in_a_row = any("," in word and "," in following for word, following in pairwise(words))
    return not marked or (in_a_row and "\t" not in line) or all(map(is_number, words))


def _refuse_lone_commas(lines: list[str]) -> None:
    """Refuse a file of one column whose commas may be decimal marks or separators."""
    name, *numbers = lines or [""]
    if set(_DELIMITERS).isdisjoint(name) and all(literal(line.strip(), ",") for line in numbers):
        for line in (line for line in numbers if "," in line):
            raise InputError(
                f"{line!r} under {name!r} may be one number or two; pass --decimal comma for one, "
                "or name both columns"
            )


def _rows(text: str, delimiter: str, lines_above: int = 0) -> list[RawRow]:
    """Split text with the csv module. Rows are numbered by line, from `lines_above` + 1."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows: list[RawRow] = []
    start = lines_above + 1
    try:
        for cells in reader:
            end = lines_above + reader.line_num
            # A cell may hold a line break, but one that holds whole rows comes from a stray quote.
            if end > start and any(_holds_rows(cell, delimiter) for cell in cells):
                raise InputError(f"row {start} opens a quote that does not close there; remove it")
            rows.append(RawRow(end, list(map(tidy, cells))))
            start = end + 1
    except csv.Error as error:
        raise InputError(
            f"row {start} cannot be read as part of a table "
            f"({error}); shorten its longest cell, or close its quote"
        ) from None
    return rows


def _holds_rows(cell: str, delimiter: str) -> bool:
    """Tell whether a later line of the cell has a number between separators, as a row would."""
    later = cell.splitlines()[1:]
    parts = (line.split(delimiter) for line in later if delimiter in line)
    return any(is_number(part) for line in parts for part in line)
