"""Files of runs and of judgments."""

import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from exactune._errors import InputError, listing, located
from exactune._text import read_text
from exactune.tables import (
    MISSING,
    WORKBOOK_SUFFIXES,
    Row,
    Table,
    comparable,
    is_number,
    literal,
    read_table,
)

# {query: {document: score or grade}}
Values: TypeAlias = dict[str, dict[str, Any]]

_HEADERS = {
    "query": re.compile(r"(q|query|topic|question)[ -]?(id|no|number)?"),
    "document": re.compile(
        r"(d|p|doc|document|corpus|passage|product|item)[ -]?(id|no)|doc(ument)?"
    ),
    "rank": re.compile(r"rank|position"),
    "score": re.compile(r"score|sim|similarity"),
    "grade": re.compile(r"score|grade|rel|relevance|relevancy|label|judge?ment|rating"),
    "other": re.compile(r"q0|iter|iteration|tag|run|run[ -]?(id|name|tag)|system"),
}
# By their number, what the columns hold in a file with no header.
_RUN_LAYOUTS = {
    6: ("query", "other", "document", "rank", "score", "other"),
    5: ("query", "other", "document", "rank", "score"),
    3: ("query", "document", "score"),
}
_JUDGMENT_LAYOUTS = {4: ("query", "other", "document", "grade"), 3: ("query", "document", "grade")}
_TABLE_SUFFIXES = {*WORKBOOK_SUFFIXES, ".parquet"}
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+")
# Quotes, and characters that do not show, which reading as a table takes away.
_UNTIDY = '"\u200b\ufeff'
# With no ranks to go by, fewer rising scores than this may be chance.
_TELLING_RISES = 20


@dataclass(frozen=True)
class Format:
    """The user's choice of a workbook's sheet and of the decimal mark, where a table needs one."""

    sheet: str | None = None
    decimal: str | None = None


class _Lines(NamedTuple):
    """The columns of a run or of judgments."""

    numbers: Sequence[int]
    queries: Sequence[str]
    documents: Sequence[str]
    values: Sequence[float]
    ranks: Sequence[str] | None = None


def read_scores(path: Path, name: str | None, form: Format) -> dict[str, Values]:
    """Read the run of this name or, with no name, every run that the file holds."""
    with located(str(path)):
        found = _read(path, _RUN_LAYOUTS, form)
        runs = _runs_in(found, name) if isinstance(found, Table) else {"": found}
        single = name or path.name.removesuffix(".gz").rsplit(".", 1)[0]
        for lines in (each for each in runs.values() if isinstance(each, _Lines)):
            if len(runs) == 1:
                _refuse_distances(lines)
        return {own or single: _by_query(each) for own, each in runs.items()}


def read_judgments(path: Path, form: Format) -> Values:
    with located(str(path)):
        found = _read(path, _JUDGMENT_LAYOUTS, form)
        if not isinstance(found, Table):
            return _by_query(found)
        roles = _roles(found, _JUDGMENT_LAYOUTS)
        if "grade" not in roles:
            raise InputError(
                f"no column is named 'relevance'; the header has {listing(found.names)}"
            )
        return _by_query(_lines(found, roles, roles["grade"]))


def _read(path: Path, layouts: dict[int, Any], form: Format) -> Values | _Lines | Table:
    if path.suffix.lower() not in _TABLE_SUFFIXES:
        text = read_text(path)
        if text.lstrip().startswith("{"):
            return _from_json(text)
        if lines := _plain_lines(text, layouts):
            return lines
    return read_table(
        path, sheet=form.sheet, spaces=True, decimal=form.decimal, has_header=_is_header
    )


def _plain_lines(text: str, layouts: dict[int, Any]) -> _Lines | None:
    """Read TREC's own format, in which spaces and tabs mix.

    Return None for any other text, which is then read as a table.
    """
    numbered = enumerate(text.splitlines(), 1)
    rows = {n: line for n, line in numbered if line.strip() and not line.lstrip().startswith("#")}
    widths = {len(line.split()) for line in rows.values()}
    if (
        len(widths) != 1
        or (width := min(widths)) != max(layouts)
        or any(each in text for each in _UNTIDY)
    ):
        return None
    cells = " ".join(rows.values()).split()
    columns = {role: cells[place::width] for place, role in enumerate(layouts[width])}
    try:
        values = list(map(float, columns.get("score") or columns["grade"]))
    except ValueError:
        return None
    lines = _Lines(list(rows), columns["query"], columns["document"], values, columns.get("rank"))
    return lines if all(map(math.isfinite, values)) else None


def _from_json(text: str) -> Values:
    def without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise InputError(f"{key!r} is there twice, in one query or as one; remove one")
            found[key] = value
        return found

    try:
        values: Values = json.loads(text, object_pairs_hook=without_twins)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(
            f"this is not one JSON object {{query: {{document: value}}}}: {error}"
        ) from None
    if not all(isinstance(each, dict) for each in values.values()):
        raise InputError("JSON must have the form {query: {document: value}}")
    return values


def _is_header(first: Row, _: list[Row]) -> bool:
    """Tell whether the first row is a header. Ids may be words, but a row of data has a number."""
    return not any(map(is_number, first.cells))


def _roles(table: Table, layouts: dict[int, Any]) -> dict[str, int]:
    """Find the columns by their names or, without any, by their places."""
    if table.header is None:
        if (width := len(used := table.other_than(()))) not in layouts:
            shape = "query Q0 document rank score tag" if 6 in layouts else "query 0 document grade"
            raise InputError(f"its rows have {width} columns; they should be: {shape}")
        return dict(zip(layouts[width], used, strict=True))
    roles: dict[str, int] = {}
    for role in layouts[max(layouts)]:
        named = [
            i for i, name in enumerate(table.names) if _HEADERS[role].fullmatch(comparable(name))
        ]
        # A query's text may stand beside its id.
        named = [i for i in named if comparable(table.names[i]).endswith("id")] or named
        if len(named) > 1 and role != "other":
            raise InputError(
                f"{listing(table.names[i] for i in named)} may each be the {role}; keep one"
            )
        if named:
            roles[role] = named[0]
        elif role in ("query", "document"):
            raise InputError(f"no column is named {role!r}; the header has {listing(table.names)}")
    return roles


def _runs_in(table: Table, name: str | None) -> dict[str, Any]:
    """Return the runs in a table by name. A score column, or the one asked for, is named ""."""
    roles = _roles(table, _RUN_LAYOUTS)
    if "score" in roles and not (name and table.header and table.named(name)):
        return {"": _lines(table, roles, roles["score"])}
    if name:
        return {"": _lines(table, roles, table.find(name), has_gaps=True)._replace(ranks=())}
    columns = [
        column
        for column in table.other_than(roles.values())
        if table.holds_numbers(column) and not table.holds_ids(column)
    ]
    for column in columns:
        if _HEADERS["grade"].fullmatch(comparable(table.names[column])):
            raise InputError(
                f"the column {table.names[column]!r} looks like judgments, not like a run; remove "
                "it, or name each run's column, as in bm25=FILE"
            )
        table.find(table.names[column])
    if not columns:
        raise InputError(f"no column holds scores; the header has {listing(table.names)}")
    return {table.title(each): _lines(table, roles, each, has_gaps=True) for each in columns}


def _lines(table: Table, roles: dict[str, int], column: int, *, has_gaps: bool = False) -> _Lines:
    table.needs_every_column = True
    if has_gaps:
        cells = enumerate(table.text(column))
        table = table.with_rows([row for row, cell in cells if not MISSING.fullmatch(cell)])
    queries, documents = table.filled(roles["query"]), table.filled(roles["document"])
    for role, ids in (("query", queries), ("document", documents)):
        for row in (row for row, each in enumerate(ids) if _ROUNDED_ID.fullmatch(each)):
            raise InputError(
                f"{table.place(row, roles[role])} holds {ids[row]!r}, an id that a spreadsheet has "
                "rounded; save the ids as text"
            )
    values = list(map(float, table.numbers([column])[0]))
    ranks = table.text(roles["rank"]) if "rank" in roles else None
    return _Lines(table.row_numbers, queries, documents, values, ranks)


def _by_query(lines: _Lines | Values) -> Values:
    if not isinstance(lines, _Lines):
        return lines
    found: Values = {}
    # Runs share most of their ids.
    rows = zip(
        lines.numbers, lines.queries, map(sys.intern, lines.documents), lines.values, strict=True
    )
    for number, query, document, value in rows:
        if document in (own := found.setdefault(query, {})):
            pairs = list(zip(lines.queries, lines.documents, strict=True))
            raise InputError(
                f"document {document!r} is twice in query {query!r}, in rows "
                f"{lines.numbers[pairs.index((query, document))]} and {number}; remove one"
            )
        own[document] = value
    return found


def _refuse_distances(lines: _Lines) -> None:
    """Refuse scores that rise with the rank all along. Without ranks, the rows' order stands in."""
    if lines.ranks == ():
        return
    ranks: Iterable[Any] = lines.numbers if lines.ranks is None else lines.ranks
    rises = 0
    for (query, rank, score), (next_query, next_rank, next_score) in pairwise(
        zip(lines.queries, ranks, lines.values, strict=True)
    ):
        if query == next_query:
            trend = (_as_rank(next_rank) - _as_rank(rank)) * (next_score - score)
            if trend < 0:
                return
            rises += trend > 0
    if rises >= (_TELLING_RISES if lines.ranks is None else 1):
        raise InputError(
            "its scores rise with the rank in every query, as distances do, but a higher score "
            "must be better; negate them"
        )


def _as_rank(cell: object) -> float:
    return float(literal(str(cell), ".") or literal(str(cell), ",") or "nan")
