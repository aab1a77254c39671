"""Text split into cells."""

import csv
import io

import clevercsv

from exactune._errors import InputError
from exactune.tables._grid import Grid, Row, tidy
from exactune.tables._numerals import is_number, literal

_DELIMITERS = [",", ";", "\t", "|"]
_SAMPLE_CHARACTERS = 50_000


def split_text(text: str, *, spaces: bool, decimal: str | None) -> Grid:
    """`spaces` says whether they may separate the cells."""
    try:
        delimiter = _delimiter(text[:_SAMPLE_CHARACTERS], spaces, decimal)
        return Grid(_rows(text, delimiter), delimiter)
    except (csv.Error, clevercsv.Error) as error:
        raise InputError(f"cannot be read as a table: {error}") from None


def _delimiter(sample: str, spaces: bool, decimal: str | None) -> str:
    # Only in quotes can a decimal comma stand between commas.
    choices = _DELIMITERS[1:] if decimal == "," and '"' not in sample else _DELIMITERS
    lines = [line for line in sample.splitlines() if line.strip()]
    # Titles and notes have spaces but no numbers, and so get no vote.
    voters = [line for line in lines if any(map(is_number, _parts(line)))] or lines
    if spaces and 2 * sum(_is_spaced(line, choices) for line in voters) > len(voters):
        return " "
    if spaces and decimal is None:
        _refuse_lone_commas(lines)
    dialect = clevercsv.Detector().detect(sample, delimiters=choices)
    return (dialect and dialect.delimiter) or choices[0]


def _parts(line: str) -> list[str]:
    return line.translate(dict.fromkeys(map(ord, [*_DELIMITERS, '"']), " ")).split()


def _is_spaced(line: str, delimiters: list[str]) -> bool:
    words = list(filter(None, line.split(" ")))
    are_numbers = all(is_number(word) and not word.endswith(",") for word in words)
    return len(words) > 1 and (are_numbers or set(delimiters).isdisjoint(line))


def _refuse_lone_commas(lines: list[str]) -> None:
    """A file of one column has no separator to show that its commas are decimal."""
    name, *numbers = lines or [""]
    if set(_DELIMITERS).isdisjoint(name) and all(literal(line.strip(), ",") for line in numbers):
        for line in (line for line in numbers if "," in line):
            raise InputError(
                f"{line!r} under {name!r} may be one number or two; pass --decimal comma for one, "
                "or name both columns"
            )


def _rows(text: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows: list[Row] = []
    try:
        for cells in reader:
            start = rows[-1].number + 1 if rows else 1
            # A cell may hold a line break, but one that holds whole rows comes from a stray quote.
            if reader.line_num > start and any(_holds_rows(cell, delimiter) for cell in cells):
                raise InputError(f"row {start} opens a quote that does not close there; remove it")
            rows.append(Row(reader.line_num, list(map(tidy, cells))))
    except csv.Error as error:
        raise InputError(
            f"row {rows[-1].number + 1 if rows else 1} cannot be read as part of a table "
            f"({error}); shorten its longest cell, or close its quote"
        ) from None
    return rows


def _holds_rows(cell: str, delimiter: str) -> bool:
    """Whether a later line of the cell has a number between separators."""
    later = cell.splitlines()[1:]
    parts = (line.split(delimiter) for line in later if delimiter in line)
    return any(is_number(part) for line in parts for part in line)
