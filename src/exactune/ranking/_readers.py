"""Reading runs and judgments, and joining them into queries.

A run is one retriever's results, and the judgments (qrels) give documents their grades. Each input
is JSON, a mapping, a table, or lines in TREC's form:

    run:        query Q0 document rank score tag
    judgments:  query iteration document grade

All become `Entries`, which are the lines as columns, and then `Values`. A title is a column's name,
and a `Role` finds a column by its title. Input that only looks wrong is refused by `refuse_doubt`,
unless the user passes `as_given`.

A `Source` is an opened table. `ROLE in source` says whether a column has that role, `source[ROLE]`
is its index, and `source.assign({ROLE: None})` finds it by the role's usual titles. A column is
free until it has a role or is used as values. `source.titled` returns the free columns whose titles
fit a pattern, and `table.measured` keeps the columns that hold numbers other than ids.
"""

import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from exactune._errors import InputError, listing, located, refuse_doubt
from exactune._io import (
    WORKBOOK_SUFFIXES,
    Data,
    RawRow,
    Reading,
    ReadList,
    ReadOptions,
    Role,
    Source,
    Table,
    comparable,
    is_number,
    is_path,
    loose_id,
    named_inputs,
)
from exactune._numbers import Floats
from exactune._text import as_utf8, read_bytes
from exactune.ranking._examples import Query, finite_numbers, id_text, refuse_reversed

# One run or the judgments, as {query: {document: score or grade}}.
Values: TypeAlias = dict[str, dict[Any, float]]

_Titles: TypeAlias = str | Sequence[str] | None
# With no ranks to go by, fewer rising scores than this may be chance.
_TELLING_RISES = 20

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


class Entries(NamedTuple):
    """The lines of one run, or of the judgments, as columns."""

    queries: Sequence[str]
    documents: Sequence[Any]
    values: Floats
    # Each line's number in its file, for messages.
    rows: Sequence[int] = ()
    ranks: Floats | None = None
    # True if the values are ranks, and None where no title or format says which they are.
    are_ranks: bool | None = False
    # True if the values were taken as scores only for want of another column.
    must_follow_ranks: bool = False


def read_runs(
    runs: Data,
    qrels: Data = None,
    *,
    query: _Titles = None,
    document: _Titles = None,
    score: _Titles = None,
    rank: _Titles = None,
    grade: _Titles = None,
    columns: _Titles = None,
    sheet: str | None = None,
    decimal: str | None = None,
    as_given: bool = False,
) -> ReadList[Query]:
    """Read retrievers' runs and relevance judgments, and join them into examples for `Fusion`.

    Each input is a file, a data frame, a mapping of columns, or {query: {document: value}}.

    Args:
        runs: Each run's name to its input; or one input, which may have a column per run; or a
            list of those.
        qrels: The judgments. Without them, the queries are for `Result.apply`.
        query, document, score, rank, grade: That column's title, or one for each kind of table.
        columns: The runs to take from a table with a column per run.
        sheet, decimal, as_given: The options of every reader; see "Files" in the manual.

    Returns:
        A `Query` for each query that has a grade above 0 or, without `qrels`, that a run has.
        The list's `reading.notes` say how the input was read, and what was left out.

    Raises:
        InputError: If an input is unreadable or ambiguous, holds distances, or names its queries
            or documents unlike the others.

    Example:
        >>> from exactune.ranking import read_runs
        >>> runs = {"bm25": {"q1": {"d1": 12.3, "d2": 9.1}}, "dense": {"q1": {"d1": 0.8}}}
        >>> read_runs(runs, {"q1": {"d1": 1}})
        [<Query 'q1': 2 documents from 2 runs, 1 judged>]
    """
    given = {"query": query, "document": document, "score": score, "rank": rank, "columns": columns}
    reader = _Reader(given | {"grade": grade}, ReadOptions(sheet, decimal, as_given))
    for name, data in (inputs := named_inputs(runs)):
        reader.add_runs(data, name, [name for name, _ in inputs if name])
    judgments = {} if qrels is None else reader.judgments(qrels)
    queries = reader.joined(judgments)
    notes = reader.notes + [f"{what}: {n:,}" for what, n in reader.counts.items() if n]
    facts = {"queries": len(queries), "runs": list(reader.runs)}
    facts["order_only"] = [] if as_given else list(reader.ranked)
    options = {name: own for name, own in (given | {"decimal": decimal}).items() if own}
    return ReadList(queries, Reading(notes, facts=facts, options=options))


class _Reader:
    """The runs that have been read so far, with notes and counts on how they were read."""

    def __init__(self, titles: Mapping[str, _Titles], options: ReadOptions) -> None:
        # By option, such as "query" or "columns", the titles that the user gave.
        self.titles = {n: [t] if isinstance(t, str) else list(t or ()) for n, t in titles.items()}
        self.options, self.notes, self.counts = options, list[str](), Counter[str]()
        self.runs: dict[str, Values] = {}
        # `ranked` names the runs that have only ranks, and `suspect` those whose lines suggest that
        # lower scores are better.
        self.ranked, self.suspect = list[str](), list[str]()

    def add_runs(self, data: Data, name: str | None, names: list[str]) -> None:
        """Read one input: the run `name` or, with no name, all runs that the input has.

        `names` are those of all named inputs.
        """
        file = Path(data).name if is_path(data) else "score"
        single = name or file.removesuffix(".gz").rsplit(".", 1)[0]
        what = f"run {name!r}" if name else "runs"
        with _opened(data, what, RUN_LAYOUTS, self.titles, self.options) as source:
            if isinstance(source, Entries):
                return self._add_run(single, source)
            chosen = [] if name else list(map(source.table.find, self.titles["columns"]))
            if chosen:
                source.use_as_values(chosen)
            columns = chosen or _run_columns(source, name, names)
            titles = [] if name else source.used_titles
            for own, column in zip(titles or [single], columns, strict=True):
                self._add_run(own, _run_entries(source, column, is_named=bool(name)))
            return self._note(source)

    def judgments(self, data: Data) -> Values:
        """Read the grades, by query and document."""
        layouts = JUDGMENT_LAYOUTS
        with _opened(data, "qrels", layouts, self.titles, self.options) as source:
            if isinstance(source, Entries):
                return self._by_query(source)
            entries = _judgment_entries(source)
            self._note(source)
            unrated = source.table.size - len(entries.rows)
            self.counts["Judgments left out, as they have no grade"] = unrated
            return self._by_query(entries)

    def joined(self, judgments: Values) -> list[Query]:
        """Return the queries with a relevant document or, without judgments, all of them."""
        as_given, counts, queries = self.options.as_given, self.counts, []
        relevant = {name: own for name, own in judgments.items() if max(own.values()) > 0}
        if judgments and not relevant:
            raise InputError("no query of the judgments has a document with a grade above 0")
        has_fractions = any(max(grades.values()) % 1 for grades in relevant.values())
        if has_fractions and judgments in self.runs.values():
            refuse_doubt("qrels holds the scores of a run; give the judgments", as_given=as_given)
        _refuse_unlike_ids(self.runs, judgments, as_given=as_given)
        # The queries of all runs, each with no grades.
        retrieved = {name: dict[Any, float]() for run in self.runs.values() for name in run}
        ranked = [] if as_given else self.ranked
        for name, grades in (relevant or retrieved).items():
            scores = {run: own.get(name, {}) for run, own in self.runs.items()}
            with located(f"query {name!r}"):
                # The runs are checked below, where the order of their lines is still known.
                queries.append(Query(scores, grades, id=name, order_only=ranked, as_given=True))
        unjudged = retrieved.keys() - (judgments or retrieved).keys()
        negative = (grade < 0 for grades in relevant.values() for grade in grades.values())
        left_out = "Queries left out, as they have no"
        counts[f"{left_out} relevant document"] = len(judgments) - len(relevant)
        counts[f"{left_out} judgments"] = len(unjudged)
        counts["Negative grades, which count as 0"] = sum(negative)
        for name, run in self.runs.items():
            if (lacking := sum(each.id not in run for each in queries)) == len(queries):
                raise InputError(f"run {name!r} has none of the queries with a relevant document")
            counts[f"Queries that {name} lacks, to which it adds 0"] = lacking
            if not as_given:
                refuse_reversed(queries, name, looks_reversed=name in self.suspect)
        return queries

    def _note(self, source: Source) -> None:
        self.notes += [f"{os.path.basename(source.name)}: {note}" for note in source.notes()]

    def _add_run(self, name: str, entries: Entries) -> None:
        """Keep a run, with its ranks turned into scores. Refuse one that holds distances.

        Values that are ranks are negated. Scores that rise with the run's own ranks are refused.
        Other rising scores only make the run `suspect`, and `joined` tests it on the judgments.
        """
        if name in self.runs:
            raise InputError(f"two runs are named {name!r}; name each, as in NAME=FILE")
        run = self.runs[name] = self._by_query(entries)
        rises, falls, is_by_rank = _trend(entries)
        lists = (sorted(own.values()) for own in run.values())
        # Whether each query's values are 1, 2, 3 and so on, or the same from 0.
        are_consecutive = all(own[0] in (0, 1) and set(np.diff(own)) <= {1} for own in lists)
        look_like_ranks = are_consecutive and rises and not falls
        if entries.are_ranks or (entries.are_ranks is None and look_like_ranks):
            # Ranks stay near the number of results, and at most one per query is 0.
            has_holes = any(max(own.values()) > 2 * len(own) + 1 for own in run.values())
            if has_holes or (entries.values <= 0).sum() > len(run):
                doubt = f"the ranks of {name!r} do not count up; list all and only its results"
                refuse_doubt(doubt, as_given=self.options.as_given)
            self.runs[name] = {q: {d: -rank for d, rank in own.items()} for q, own in run.items()}
            self.ranked.append(name)
            self.notes.append(f"The run {name} has ranks, and no scores")
        elif is_by_rank and rises and (not falls or entries.must_follow_ranks):
            doubt = "its scores rise with the rank, as distances do; negate them, or pass --score"
            refuse_doubt(doubt, as_given=self.options.as_given)
        elif rises >= _TELLING_RISES and (are_consecutive or not falls):
            self.suspect.append(name)

    def _by_query(self, entries: Entries) -> Values:
        """Group the lines by query. A repeated document must have one value."""
        found: Values = {}
        for query, document, value in zip(*entries[:2], entries.values.tolist(), strict=True):
            if (first := found.setdefault(query, {}).setdefault(document, value)) != value:
                lines = zip(entries.rows, *entries[:2], strict=False)
                rows = " and ".join([str(n) for n, *ids in lines if ids == [query, document]][:9])
                fault = f"{rows and f'in rows {rows}, '}with {first!r} and {value!r}; remove one"
                raise InputError(f"document {document!r} is twice in query {query!r}, {fault}")
        if not found:
            raise InputError("it has no document with a value")
        repeats = len(entries.values) - sum(map(len, found.values()))
        self.counts["Exact repeats, which count once"] += repeats
        return found


def _trend(entries: Entries) -> tuple[int, int, bool]:
    """Count how often the values rise and fall from one document of a query to the next.

    The documents go by rank if any ranks differ, and otherwise by line. The last result says
    whether they went by rank.
    """
    numbers = {query: number for number, query in enumerate(dict.fromkeys(entries.queries))}
    queries = np.fromiter(map(numbers.__getitem__, entries.queries), np.intp)
    ranks = np.zeros(len(queries)) if entries.ranks is None else entries.ranks
    order = np.lexsort((ranks, queries))
    values, ranks, within = entries.values[order], ranks[order], np.diff(queries[order]) == 0
    by_rank = within & (ranks[1:] > ranks[:-1])
    steps = by_rank if by_rank.any() else within
    before, after = values[:-1][steps], values[1:][steps]
    return int((after > before).sum()), int((after < before).sum()), bool(by_rank.any())


@contextmanager
def _opened(
    data: Any, what: str, layouts: _Layouts, titles: Mapping[str, list[str]], options: ReadOptions
) -> Iterator[Entries | Source]:
    """Open an input: a table as a `Source` with its id columns found, and any other as `Entries`.

    A refusal within the `with` block names the input, by its path or else as `what`. `titles` are
    those that the user gave, by option.
    """
    with located(place := str(data) if is_path(data) else what):
        content = read_bytes(Path(data)) if is_text_file(data) else None
        if entries := _plain_entries(data, content, max(layouts)):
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


def is_text_file(data: Any) -> bool:
    binary_suffixes = {*WORKBOOK_SUFFIXES, ".parquet", ".parq"}
    return is_path(data) and Path(data).suffix.lower() not in binary_suffixes


def _plain_entries(data: Any, content: bytes | None, width: int) -> Entries | None:
    """Read any form but a table. `content` is a text file's. TREC's lines have `width` fields."""
    if isinstance(data, Mapping) and any(isinstance(own, Mapping) for own in data.values()):
        return _nested(data.items())
    if content is None:
        return None
    text = as_utf8(content).decode()
    if not text.lstrip().startswith("{"):
        return _trec(text, width)
    try:
        # Objects are read as pairs, since a dict would hide a key that stands twice.
        pairs = json.loads(text, object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not one JSON object of queries: {error}") from None
    return _nested(pairs)


def _nested(pairs: Iterable[tuple[Any, Any]]) -> Entries:
    """Read (query, documents) pairs. The documents are a mapping, or JSON's tuple of pairs."""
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
    # `rest` has a run's ranks, scores and tags, or the judgments' grades.
    queries, iterations, documents, *rest = (cells[place::width] for place in range(width))
    tags = set[str](*rest[2:])
    if (
        len(cells) != width * len(lines)
        # The second field is "Q0" or a number.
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
            # Runs share most of their ids, so one copy of each saves memory.
            shared = list(map(sys.intern, documents))
            return Entries(queries, shared, values, list(lines), ranks[0] if ranks else None)
    return None


def _run_columns(source: Source, name: str | None, names: Iterable[str]) -> list[int]:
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
            return _run_columns(source, name, names)
    if not found or (name and len(found) > 1):
        header = f"the header has {listing(table.names)}"
        raise InputError(f"no one column is known to hold the run; name it with --score; {header}")
    return source.use_as_values([table.find(table.names[column]) for column in found])


def _run_entries(source: Source, column: int, *, is_named: bool) -> Entries:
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


def _judgment_entries(source: Source) -> Entries:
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
    queries, documents = (ids_in(table, source[role], kept) for role in (QUERY, DOCUMENT))
    return Entries(queries, documents, values[kept], [table.row_numbers[row] for row in kept])


def ids_in(table: Table, column: int, rows: Sequence[int]) -> list[str]:
    """Return a column's ids in these rows. Refuse one that is empty, or such as 1.23E+11."""
    cells = list(map(table.text(column).__getitem__, rows))
    for cell in filter(re.compile(r"|\d[.,]\d+E\+\d+").fullmatch, dict.fromkeys(cells)):
        fault = f"holds {cell!r}, an id that a spreadsheet has rounded; save the ids as text"
        place = table.place(rows[cells.index(cell)], column)
        raise InputError(f"{place} {fault if cell else 'is empty; fill it in'}")
    return cells


def _refuse_unlike_ids(runs: Mapping[str, Values], judgments: Values, *, as_given: bool) -> None:
    """Refuse an input that shares no ids with the others, or spells some unlike the first."""
    inputs = {"qrels": judgments} if judgments else {}
    inputs |= {f"run {name!r}": run for name, run in runs.items()}
    queries = {name: set(own) for name, own in inputs.items()}
    documents = {name: set(map(str, set().union(*own.values()))) for name, own in inputs.items()}
    for kind, ids in ("query", queries), ("document", documents):
        # A twin is an id that the first input spells a little differently.
        first, spelled = next(iter(ids.items()))
        for name, own in reversed(ids.items()):
            others = [other for other in ids.values() if other is not own]
            if others and all(map(own.isdisjoint, others)):
                fault = f"no {kind} id in common with the others: {min(own)!r}, {min(others[0])!r}"
                refuse_doubt(f"{name} has {fault}; use the same ids in all", as_given=as_given)
            unmet = {loose_id(each): each for each in sorted(spelled - own)}
            twins = sorted((a, unmet[loose_id(a)]) for a in own - spelled if loose_id(a) in unmet)
            # Among many titles, such as Wikipedia's, a few differ only in case and are no twins.
            # Many means over 1% of the shared ids.
            are_many = 100 * len(twins) > len(own & spelled)
            if are_many or any(a.lower() != b.lower() for a, b in twins):
                fault = f"the {kind} {twins[0][0]!r} where {first} has {twins[0][1]!r}"
                refuse_doubt(f"{name} has {fault}; spell the ids alike", as_given=as_given)
