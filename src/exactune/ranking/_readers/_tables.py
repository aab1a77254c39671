"""Opening an input, and finding the runs or the judgments among a table's columns."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from exactune._errors import InputError, listing, located, refuse_doubt
from exactune._io import (
    WORKBOOK_SUFFIXES,
    RawRow,
    ReadOptions,
    Role,
    Source,
    comparable,
    is_number,
    is_path,
)
from exactune._text import as_utf8, read_bytes
from exactune.ranking._readers._plain import Entries, plain_entries

# Patterns for titles, which are matched in their `comparable` form: in lower case, and with spaces
# for underscores. A role has a name, an option, and its patterns in order of preference.
_QUERY = "(q|query|topic|question)[ -]?"
_DOCUMENT = "(d|p|doc|document|corpus|passage|product|item)[ -]?"
_GRADE = "grade|rel|relevan(t|ce|cy)|label|judge?ment|rating"
QUERY = Role("query", "query", (f"{_QUERY}id", f"{_QUERY}(no|number)", f"{_QUERY}(text)?"))
DOCUMENT = Role("document", "document", ("doc[ -]?no", f"{_DOCUMENT}(id|no)", "doc(ument)?"))
SCORE = Role("score", "score", ("score|sim|similarity",))
RANK = Role("rank", "rank", ("rank", "position"))
GRADE = Role("grade", "grade", (_GRADE, "score"))

# The columns' roles in a file with no header, by its width. TREC's form is the widest. A column
# with None, or past the last role, is not read.
_Layouts: TypeAlias = Mapping[int, Sequence[Role | None]]
_TREC_RUN = (QUERY, None, DOCUMENT, RANK, SCORE)
RUN_LAYOUTS: _Layouts = {6: _TREC_RUN, 5: _TREC_RUN, 3: (QUERY, DOCUMENT, SCORE)}
JUDGMENT_LAYOUTS: _Layouts = {4: (QUERY, None, DOCUMENT, GRADE), 3: (QUERY, DOCUMENT, GRADE)}
# The titles of columns that hold no run.
_NO_RUN = "|".join([*QUERY.titles, *DOCUMENT.titles, _GRADE, "q0|iter(ation)?|tag|run|system"])
# Titles that end in "distance", unless they say that it was negated, as "neg distance" does.
_DISTANCES = r"(?!.*(\bneg|\binv|minus|1 ?-)).*dist(ance)?s?"
# Titles of ranks. "rerank" names a model, whose column has scores.
_RANKS = r".*(?<!re)(rank|ranking|position)|rank\b.*"
# Without these words, bm25_rank and bm25_score name one run.
_RANK_OR_SCORE = re.compile(r"[ .-]?((?<!re)rank(ing)?|position|score)[ .-]?")


def ids_at(source: Source, role: Role, rows: Sequence[int]) -> list[str]:
    """Return the ids of these rows, and refuse an empty one, or one such as 1.23E+11."""
    cells = source.table.text(source[role])
    # The ids are many, so the pattern is tried only where a quick look finds its sign.
    for row in rows if "" in cells or "E+" in "".join(cells) else ():
        if re.fullmatch(r"|\d[.,]\d+E\+\d+", cell := cells[row]):
            fault = f"holds {cell!r}, an id that a spreadsheet has rounded; save the ids as text"
            place = source.table.place(row, source[role])
            raise InputError(f"{place} {fault if cell else 'is empty; fill it in'}")
    return list(map(cells.__getitem__, rows))


@contextmanager
def opened(
    data: Any, what: str, layouts: _Layouts, titles: Mapping[str, list[str]], options: ReadOptions
) -> Iterator[Entries | Source]:
    """Open an input: a table as a `Source` with its id columns found, and any other as `Entries`.

    A refusal within the `with` block names the input, by its path or else as `what`. `titles` are
    those that the user gave, by option.
    """
    with located(place := str(data) if is_path(data) else what):
        content = text_content(data)
        if entries := plain_entries(data, content, max(layouts)):
            yield entries
            return
    source = Source.open(data, options, content, spaces=True, has_header=_is_header)
    table, named = source.table, dict[Role, str | None]()
    table.needs_every_column = True
    with located(place):
        # The user may give several titles for a role, one for each kind of table.
        for role in filter(None, layouts[max(layouts)]):
            if found := list(filter(table.named, titles[role.option])):
                named[role] = found[0]
            elif titles[role.option] and table.header:
                fault = f"none of {listing(table.names)} is named by {role.flag}"
                raise InputError(f"{fault}; give each table's title there, as in {role.flag} A,B")
        # Without a header, the number of columns gives the roles that the user has not named.
        used = [] if table.header else [table.names[column] for column in source.free]
        if used and len(used) not in layouts and not named:
            fault = f"its rows have {len(used)} columns, and not one of {listing(layouts)}"
            raise InputError(f"{fault}; add a header, or name them by number, as in --query 1")
        usual = zip(layouts.get(len(used), ()), used, strict=False)
        unnamed = {role: number for role, number in usual if role and number not in named.values()}
        source.assign({QUERY: None, DOCUMENT: None, **unnamed, **named})
        yield source


def _is_header(first: RawRow, rest: list[RawRow]) -> bool:
    """Tell a header from a row of data, which has a number or at least the next row's query."""
    return not first.has_numbers and first.cells[0] != (rest[0].cells[0] or None)


def text_content(data: Any) -> bytes | None:
    """Return the UTF-8 of a text file, or None for any other input."""
    if not is_path(data) or Path(data).suffix.lower() in {*WORKBOOK_SUFFIXES, ".parquet", ".parq"}:
        return None
    return as_utf8(read_bytes(Path(data)))


def run_columns(source: Source, name: str | None, names: Iterable[str]) -> list[int]:
    """Find the column of one of the named runs or, with no name, those of all runs."""
    if SCORE in source or RANK in source:
        source.assign({} if SCORE in source else {SCORE: None}, optional=[SCORE])
        return [source[SCORE if SCORE in source else RANK]]
    # `spare` has the columns that hold no run, and `ranks` those that are titled as ranks.
    table, spare, ranks = source.table, source.titled(_NO_RUN), source.titled(_RANKS)
    numbers = table.measured(column for column in source.free if column not in spare)
    # A column's stem is its title without "rank" or "score", and names its run.
    stems = {column: _RANK_OR_SCORE.sub("", comparable(table.names[column])) for column in numbers}
    # A run's ranks are not needed beside its scores.
    scored = {stems[column] for column in numbers if column not in ranks}
    found = [c for c in numbers if stems[c] and (c not in ranks or stems[c] not in scored)]
    wanted = comparable(name or "")
    # A column that is titled after this run is the one. Failing that, leave out the other runs'.
    own = name and (source.titled(re.escape(wanted)) or [c for c in found if stems[c] == wanted])
    found = own or [c for c in found if stems[c] not in map(comparable, names)]
    if not own:
        source.assign({SCORE: None, RANK: None}, optional=[SCORE, RANK])
        if SCORE in source or (RANK in source and not found):
            # The first case above now applies.
            return run_columns(source, name, names)
    if not found or (name and len(found) > 1):
        header = f"the header has {listing(table.names)}"
        raise InputError(f"no one column is known to hold the run; name it with --score; {header}")
    return source.use_as_values([table.find(table.names[column]) for column in found])


def run_entries(source: Source, column: int, *, is_named: bool) -> Entries:
    """Read one run's column, and tell whether it holds scores or ranks."""
    table, title = source.table, comparable(source.table.names[column])
    # The role is None for a column that is titled after its run.
    role = next((role for role in (SCORE, RANK) if role in source and source[role] == column), None)
    # Whether another column has this run's ranks.
    has_ranks = RANK in source and (role is SCORE or (role is None and is_named))
    # In a column per run, a gap means that the run lacks the document.
    entries = _table_entries(source, column, has_gaps=role is not SCORE and not has_ranks)
    if re.fullmatch(_DISTANCES, title) and (entries.values > 0).any():
        doubt = f"{table.title(column)!r} holds distances, but higher must be better; negate them"
        refuse_doubt(doubt, as_given=table.as_given)
    # Scores such as ts_rank and page_rank are no whole numbers. Tied ranks may end in a half.
    if (role is RANK or re.fullmatch(_RANKS, title)) and (entries.values % 0.5 == 0).all():
        return entries._replace(are_ranks=True)
    if has_ranks and all(map(is_number, set(table.cells(source[RANK])))):
        ranks = table.floats([source[RANK]])[:, 0]
        return entries._replace(ranks=ranks, must_follow_ranks=not role)
    return entries._replace(are_ranks=False if table.header else None)


def judgment_entries(source: Source) -> Entries:
    """Read the column of grades. Refuse a table that looks like a run."""
    source.assign({} if GRADE in source else {GRADE: None})
    if comparable(source.table.names[source[GRADE]]) == "score" and source.titled("rank"):
        doubt = "it has ranks and scores, like a run; give the judgments"
        refuse_doubt(doubt, as_given=source.table.as_given)
    return _table_entries(source, source[GRADE], has_gaps=True)


def _table_entries(source: Source, column: int, *, has_gaps: bool) -> Entries:
    """Read the ids and one column of values. With `has_gaps`, rows with no value are left out."""
    table = source.table
    values = (table.floats_with_gaps if has_gaps else table.floats)([column])[:, 0]
    kept = np.flatnonzero(~np.isnan(values)).tolist()
    for row in np.flatnonzero(~np.isfinite(values)).tolist():
        if np.isinf(values[row]) or table.cells(column)[row].lower().startswith(("inf", "+inf")):
            raise InputError(f"{table.place(row, column)} is infinite; correct it, or empty it")
    queries, documents = (ids_at(source, role, kept) for role in (QUERY, DOCUMENT))
    return Entries(queries, documents, values[kept], [table.row_numbers[row] for row in kept])
