"""Runs and judgments, joined into queries."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from exactune._errors import InputError, located
from exactune.ranking._files import Format, read_judgments, read_scores
from exactune.ranking._query import Query, checked_grades, id_text

Source: TypeAlias = str | os.PathLike[str] | Mapping[Any, Mapping[Any, Any]]
_Values: TypeAlias = Mapping[str, Mapping[Any, Any]]


class Judged(NamedTuple):
    """The queries that the runs and the judgments make together."""

    queries: list[Query]
    # Counts of what was missing or left out, each with the rule for it.
    notes: list[str]


def read_runs(runs: Mapping[str, Source] | str | os.PathLike[str], qrels: Source) -> list[Query]:
    """Read retrievers' runs and relevance judgments, and join them into examples for `Fusion`.

    Files may be in TREC's, BEIR's or ranx's format, or be tables, and may be gzipped.

    Args:
        runs: Each run's name to its file or to {query: {document: score}}. Or one table, with the
            columns query and document and a column per run.
        qrels: A file of judgments, or {query: {document: grade}}.

    Returns:
        A `Query` for each judged query that has a grade above 0, even if no run has it.

    Raises:
        InputError: If a file cannot be read, lists a document twice for one query or holds
            distances in place of scores, or if the sources have no ids in common.

    Example:
        >>> from exactune.ranking import read_runs
        >>> runs = {"bm25": {"q1": {"d1": 12.3, "d2": 9.1}}, "dense": {"q1": {"d1": 0.8}}}
        >>> read_runs(runs, {"q1": {"d1": 1}})
        [<Query 'q1': 2 documents from 2 runs, 1 judged>]
    """
    if isinstance(runs, str | os.PathLike):
        return judged_queries(read_scores(Path(runs), None, Format()), qrels, Format()).queries
    if not isinstance(runs, Mapping) or not runs or not all(isinstance(n, str) for n in runs):
        raise InputError("runs must map each run's name to a file or to {query: {document: score}}")
    read = {
        name: read_scores(Path(source), name, Format())[name]
        if isinstance(source, str | os.PathLike)
        else _by_text(source, f"run {name!r}")
        for name, source in runs.items()
    }
    return judged_queries(read, qrels, Format()).queries


def judged_queries(runs: Mapping[str, _Values], qrels: Source, form: Format) -> Judged:
    is_a_file = isinstance(qrels, str | os.PathLike)
    place = str(qrels) if is_a_file else "the judgments"
    given = read_judgments(Path(place), form) if is_a_file else _by_text(qrels, place)
    judgments = {}
    for name, grades in given.items():
        with located(f"{place}: query {name!r}"):
            judgments[name] = checked_grades(grades)
    relevant = {n: own for n, own in judgments.items() if max(own.values(), default=0) > 0}
    if not relevant:
        raise InputError(f"{place}: no query has a document with a grade above 0")
    queries = []
    for name, grades in relevant.items():
        with located(f"query {name!r}"):
            queries.append(Query({run: runs[run].get(name, {}) for run in runs}, grades, id=name))
    _check_ids(runs, judgments)
    return Judged(queries, _notes(runs, judgments, relevant))


def _by_text(source: object, what: str) -> _Values:
    if not isinstance(source, Mapping) or not all(isinstance(v, Mapping) for v in source.values()):
        raise InputError(f"{what} must be a file, or have the form {{query: {{document: value}}}}")
    with located(what):
        named = {id_text(query): values for query, values in source.items()}
    if len(named) < len(source):
        raise InputError(f"{what} has one query both as text and as a number; make all ids text")
    return named


def require_shared_ids(runs: Mapping[str, _Values]) -> None:
    """Refuse a run that has no query, or no document, in common with any other."""
    for kind, ids_of in (("query", _queries), ("document", _documents)):
        ids = {name: ids_of(run) for name, run in runs.items()}
        for name, own in ids.items() if len(runs) > 1 else ():
            others = set().union(*(each for other, each in ids.items() if other != name))
            _require_overlap(kind, f"run {name!r}", own, "the other runs", others)


def _check_ids(runs: Mapping[str, _Values], judgments: _Values) -> None:
    """Refuse sources that name their queries or documents differently from each other."""
    judged = _documents(judgments)
    documents = {name: _documents(run) for name, run in runs.items()}
    for name, run in runs.items():
        what = f"run {name!r}"
        _require_overlap("query", what, set(run), "the judgments", set(judgments))
        _warn_of_lookalikes("query", what, run, judgments)
        _warn_of_lookalikes("document", what, documents[name], judged)
    require_shared_ids(runs)
    _require_overlap(
        "document", "the runs", set().union(*documents.values()), "the judgments", judged
    )


def _queries(values: _Values) -> set[str]:
    return set(values)


def _documents(values: _Values) -> set[str]:
    return set(map(str, set().union(*values.values())))


def _require_overlap(kind: str, name: str, own: set[str], other_name: str, other: set[str]) -> None:
    if not own or not other:
        raise InputError(f"there is no {kind} in {other_name if own else name}")
    if own.isdisjoint(other):
        raise InputError(
            f"{name} and {other_name} have no {kind} id in common, with {min(own)!r} on one side "
            f"and {min(other)!r} on the other; use the same ids in both"
        )


def _warn_of_lookalikes(kind: str, name: str, own: Iterable[str], judged: Iterable[str]) -> None:
    """Warn of ids that differ from a judged one only in case, spaces or zeros.

    A spreadsheet turns 007 into 7, and then only some ids match.
    """

    def plain(text: str) -> str:
        return text.strip().casefold().removesuffix(".0").lstrip("0")

    own, judged = set(own), set(judged)
    unmatched = {plain(each): each for each in sorted(judged - own)}
    if twins := [each for each in own - judged if plain(each) in unmatched]:
        warnings.warn(
            f"{name} has the {kind} {min(twins)!r} and the judgments have "
            f"{unmatched[plain(min(twins))]!r}; ids are text, so these are read as different",
            stacklevel=1,
        )


def _notes(runs: Mapping[str, _Values], judgments: _Values, relevant: _Values) -> list[str]:
    counts = {
        "Queries left out, as they have no relevant document": len(judgments) - len(relevant),
        "Queries left out, as they have no judgments": len(
            set().union(*runs.values()) - {*judgments}
        ),
        "Negative grades, which count as 0": sum(
            grade < 0 for grades in relevant.values() for grade in grades.values()
        ),
    }
    for name, run in runs.items():
        counts[f"Queries that {name} lacks, to which it adds 0"] = sum(
            not run.get(query) for query in relevant
        )
    return [f"{what}: {count:,}" for what, count in counts.items() if count]
