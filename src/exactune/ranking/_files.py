"""One input of runs or of judgments: TREC's lines, JSON, a mapping or a table."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from exactune._errors import InputError, listing, located, refuse_doubt
from exactune._io import (
    WORKBOOK_SUFFIXES,
    ReadOptions,
    Role,
    Row,
    Source,
    comparable,
    is_number,
    is_path,
)
from exactune._numbers import Floats
from exactune._text import read_text
from exactune.ranking._query import finite_numbers, id_text

_QUERY = "(q|query|topic|question)[ -]?"
_DOCUMENT = "(d|p|doc|document|corpus|passage|product|item)[ -]?"
_GRADE = "grade|rel|relevan(t|ce|cy)|label|judge?ment|rating"
QUERY = Role("query", "query", (f"{_QUERY}id", f"{_QUERY}(no|number)", f"{_QUERY}(text)?"))
DOCUMENT = Role("document", "document", ("doc[ -]?no", f"{_DOCUMENT}(id|no)", "doc(ument)?"))
SCORE = Role("score", "score", ("score|sim|similarity",))
RANK = Role("rank", "rank", ("rank", "position"))
GRADE = Role("grade", "grade", (_GRADE, "score"))

# By their number, what the columns hold in a file with no header. TREC's form is the widest.
_Layouts: TypeAlias = Mapping[int, Sequence[Role | None]]
_TREC_RUN = (QUERY, None, DOCUMENT, RANK, SCORE)
RUN_LAYOUTS: _Layouts = {6: _TREC_RUN, 5: _TREC_RUN, 3: (QUERY, DOCUMENT, SCORE)}
JUDGMENT_LAYOUTS: _Layouts = {4: (QUERY, None, DOCUMENT, GRADE), 3: (QUERY, DOCUMENT, GRADE)}
_NO_RUN = "|".join([*QUERY.titles, *DOCUMENT.titles, _GRADE, "q0|iter(ation)?|tag|run|system"])
_RANKS = r".*(?<!re)(rank|ranking|position)|rank\b.*"
# Without these words, bm25_rank and bm25_score name one run.
_KIND = re.compile(r"[ .-]?((?<!re)rank(ing)?|position|score)[ .-]?")


class Entries(NamedTuple):
    """The lines of one run, or of the judgments, as columns."""

    queries: Sequence[str]
    documents: Sequence[Any]
    values: Floats
    # Each line's number in its file, for messages.
    rows: Sequence[int] = ()
    ranks: Floats | None = None
    # Whether the values are ranks, or None where no title or format says so.
    are_ranks: bool | None = False
    # Whether the values were taken as scores only for want of another column.
    must_follow_ranks: bool = False


@contextmanager
def opened(
    data: Any, what: str, layouts: _Layouts, titles: Mapping[str, list[str]], options: ReadOptions
) -> Iterator[Entries | Source]:
    """Give an input's entries or else its table, and name the input in any refusal meanwhile."""
    with located(place := str(data) if is_path(data) else what):
        if entries := _plain_entries(data, max(layouts)):
            yield entries
            return
    source = Source.open(data, options, spaces=True, has_header=_is_header)
    table, named = source.table, dict[Role, str | None]()
    table.needs_every_column = True
    with located(place):
        for role in filter(None, layouts[max(layouts)]):
            if found := list(filter(table.named, titles[role.option])):
                named[role] = found[0]
            elif titles[role.option] and table.header:
                fault = f"none of {listing(table.names)} is named by {role.flag}"
                raise InputError(f"{fault}; give each table's title there, as in {role.flag} A,B")
        used = [] if table.header else [table.names[column] for column in source.free]
        if used and len(used) not in layouts and not named:
            fault = f"its rows have {len(used)} columns, and not one of {listing(layouts)}"
            raise InputError(f"{fault}; add a header, or name them by number, as in --query 1")
        usual = zip(layouts.get(len(used), ()), used, strict=False)
        unnamed = {role: number for role, number in usual if role and number not in named.values()}
        source.assign({QUERY: None, DOCUMENT: None, **unnamed, **named})
        yield source


def _is_header(first: Row, rest: list[Row]) -> bool:
    """Tell a header from a row of data, which has a number or at least the next row's query."""
    return not first.has_numbers and first.cells[0] != (rest[0].cells[0] or None)


def _plain_entries(data: Any, width: int) -> Entries | None:
    """Read any form but a table. TREC's lines have `width` fields."""
    if isinstance(data, Mapping) and any(isinstance(own, Mapping) for own in data.values()):
        return _nested(data.items())
    if not is_path(data) or Path(data).suffix.lower() in {*WORKBOOK_SUFFIXES, ".parquet", ".parq"}:
        return None
    if not (text := read_text(Path(data))).lstrip().startswith("{"):
        return _trec(text, width)
    try:
        # As pairs, since a dict would hide a key that stands twice.
        pairs = json.loads(text, object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not one JSON object of queries: {error}") from None
    return _nested(pairs)


def _nested(pairs: Iterable[tuple[Any, Any]]) -> Entries:
    queries, documents, values = [], [], [np.empty(0)]
    for query, own in pairs:
        if not isinstance(own, Mapping | tuple):
            raise InputError("it must have the form {query: {document: value}}")
        with located(f"query {query!r}"):
            values.append(finite_numbers(own := own if isinstance(own, tuple) else own.items()))
        queries += [id_text(query)] * len(own)
        documents += [document for document, _ in own]
    return Entries(queries, documents, np.concatenate(values))


def _trec(text: str, width: int) -> Entries | None:
    """Split lines as trec_eval does: at white space, with no quoting and a tag of any length.

    Return None for any other text, and for a faulty line, which reading it as a table will name.
    """
    numbered = enumerate(text.splitlines(), 1)
    lines = {row: line for row, line in numbered if line.lstrip()[:1] not in ("", "#")}
    cells = [cell for line in lines.values() for cell in line.split(None, width - 1)]
    queries, iterations, documents, *rest = (cells[place::width] for place in range(width))
    tags = set[str](*rest[2:])
    if (
        len(cells) != width * len(lines)
        or not all(re.fullmatch(r"[Qq]?[\d.]+", each) for each in set(iterations))
        # R and pandas write quotes of their own, and web pages bring characters of no width.
        or any(all(each[0] == each[-1] == '"' for each in ids) for ids in (queries, documents))
        or any(mark in text for mark in ('""', "\u200b", "\ufeff"))
        # A score in the place of the tag shows that an id has a space.
        or (len(tags) > 1 and any(re.match(r"-?[\d.]\S*\s+\S", tag) for tag in tags))
    ):
        return None
    with suppress(ValueError):
        *ranks, values = (np.fromiter(map(float, each), np.float64) for each in rest[:2])
        if np.isfinite(values).all():
            # Runs share most of their ids.
            shared = list(map(sys.intern, documents))
            return Entries(queries, shared, values, list(lines), ranks[0] if ranks else None)
    return None


def run_columns(source: Source, name: str | None, names: Iterable[str]) -> list[int]:
    """Find the column of one of the named runs or, with no name, those of all runs."""
    if SCORE in source or RANK in source:
        source.assign({} if SCORE in source else {SCORE: None}, optional=[SCORE])
        return [source[SCORE if SCORE in source else RANK]]
    table, spare, ranks = source.table, source.titled(_NO_RUN), source.titled(_RANKS)
    numbers = table.measured(column for column in source.free if column not in spare)
    stems = {column: _KIND.sub("", comparable(table.names[column])) for column in numbers}
    # A run's ranks are not needed beside its scores.
    scored = {stems[column] for column in numbers if column not in ranks}
    found = [c for c in numbers if stems[c] and (c not in ranks or stems[c] not in scored)]
    wanted = comparable(name or "")
    own = name and (source.titled(re.escape(wanted)) or [c for c in found if stems[c] == wanted])
    found = own or [c for c in found if stems[c] not in map(comparable, names)]
    if not own:
        source.assign({SCORE: None, RANK: None}, optional=[SCORE, RANK])
        if SCORE in source or (RANK in source and not found):
            return run_columns(source, name, names)
    if not found or (name and len(found) > 1):
        header = f"the header has {listing(table.names)}"
        raise InputError(f"no one column is known to hold the run; name it with --score; {header}")
    return source.use_as_values([table.find(table.names[column]) for column in found])


def run_entries(source: Source, column: int, *, is_named: bool) -> Entries:
    table, title = source.table, comparable(source.table.names[column])
    if re.search(r"dist(ance)?s?$", title):
        doubt = f"{table.title(column)!r} holds distances, but higher must be better; negate them"
        refuse_doubt(doubt, as_given=table.as_given)
    role = next((role for role in (SCORE, RANK) if role in source and source[role] == column), None)
    has_ranks = RANK in source and (role is SCORE or (role is None and is_named))
    # In a column per run, a gap means that the run lacks the document.
    entries = _table_entries(source, column, has_gaps=role is not SCORE and not has_ranks)
    # Scores such as ts_rank and page_rank are no whole numbers. Tied ranks may end in a half.
    if (role is RANK or re.fullmatch(_RANKS, title)) and (entries.values % 0.5 == 0).all():
        return entries._replace(are_ranks=True)
    if has_ranks and all(map(is_number, set(table.cells(source[RANK])))):
        ranks = table.floats([source[RANK]])[:, 0]
        return entries._replace(ranks=ranks, must_follow_ranks=not role)
    return entries._replace(are_ranks=False if table.header else None)


def judgment_entries(source: Source) -> Entries:
    source.assign({} if GRADE in source else {GRADE: None})
    if comparable(source.table.names[source[GRADE]]) == "score" and source.titled("rank"):
        doubt = "it has ranks and scores, like a run; give the judgments"
        refuse_doubt(doubt, as_given=source.table.as_given)
    return _table_entries(source, source[GRADE], has_gaps=True)


def _table_entries(source: Source, column: int, *, has_gaps: bool) -> Entries:
    table, ids = source.table, []
    values = (table.floats_with_gaps if has_gaps else table.floats)([column])[:, 0]
    kept = np.flatnonzero(~np.isnan(values)).tolist()
    for row in np.flatnonzero(~np.isfinite(values)).tolist():
        if np.isinf(values[row]) or table.cells(column)[row].lower().startswith(("inf", "+inf")):
            raise InputError(f"{table.place(row, column)} is infinite; correct it, or empty it")
    for own in (source[QUERY], source[DOCUMENT]):
        ids.append(cells := list(map(table.text(own).__getitem__, kept)))
        for cell in filter(re.compile(r"|\d[.,]\d+E\+\d+").fullmatch, dict.fromkeys(cells)):
            fault = f"holds {cell!r}, an id that a spreadsheet has rounded; save the ids as text"
            place = table.place(kept[cells.index(cell)], own)
            raise InputError(f"{place} {fault if cell else 'is empty; fill it in'}")
    return Entries(ids[0], ids[1], values[kept], [table.row_numbers[row] for row in kept])
