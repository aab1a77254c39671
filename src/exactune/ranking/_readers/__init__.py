"""Reading runs and judgments, and joining them into queries.

A run is one retriever's results, and the judgments (qrels) give documents their grades. Each input
becomes `Entries`, which are its lines as columns, and then `Values`. Input that only looks wrong is
refused by `refuse_doubt`, unless the user passes `as_given`.
"""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from exactune._errors import InputError, located, refuse_doubt
from exactune._io import (
    Data,
    Reading,
    ReadList,
    ReadOptions,
    Source,
    is_path,
    loose_id,
    named_inputs,
)
from exactune.ranking._examples import Query, refuse_reversed
from exactune.ranking._readers._plain import Entries
from exactune.ranking._readers._tables import (
    JUDGMENT_LAYOUTS,
    RUN_LAYOUTS,
    judgment_entries,
    opened,
    run_columns,
    run_entries,
)

# One run or the judgments, as {query: {document: score or grade}}.
Values: TypeAlias = dict[str, dict[Any, float]]

_Titles: TypeAlias = str | Sequence[str] | None
# With no ranks to go by, fewer rising scores than this may be chance.
_TELLING_RISES = 20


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
        with opened(data, what, RUN_LAYOUTS, self.titles, self.options) as source:
            if isinstance(source, Entries):
                return self._add_run(single, source)
            chosen = [] if name else list(map(source.table.find, self.titles["columns"]))
            if chosen:
                source.use_as_values(chosen)
            columns = chosen or run_columns(source, name, names)
            titles = [] if name else source.used_titles
            for own, column in zip(titles or [single], columns, strict=True):
                self._add_run(own, run_entries(source, column, is_named=bool(name)))
            return self._note(source)

    def judgments(self, data: Data) -> Values:
        """Read the grades, by query and document."""
        with opened(data, "qrels", JUDGMENT_LAYOUTS, self.titles, self.options) as source:
            if isinstance(source, Entries):
                return self._by_query(source)
            entries = judgment_entries(source)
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
