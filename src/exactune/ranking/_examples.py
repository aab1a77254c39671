"""The examples of `Fusion`: queries, with their retrieved documents and those documents' grades.

A run is one retriever's results, and a grade says how relevant a document was judged to be.
`Query` checks and holds one query. The functions at the end check a list of queries before tuning,
for runs whose scores point the wrong way or stand only for an order.
"""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, LimitError, listing, located, refuse_doubt
from exactune._numbers import Floats, Number, quoted
from exactune._pickles import Pickled
from exactune.ranking._metrics import MAX_GRADE

# This many queries are plenty to show which way a run's scores go.
_SAMPLED_QUERIES = 500
# How far from chance a run must rank, in standard errors: above it to clear a run that looks
# reversed, and below it to refuse any other run.
_CLEARLY_BETTER, _CLEARLY_WORSE = 2, -3.5
# A reversed run orders fewer than this share of pairs rightly, where a useless one has a half.
_REVERSED_SHARE = 0.4


class ScoredDocuments(NamedTuple):
    """One query's scores as a table, with a row per document and a column per run.

    The rows are the documents that any run retrieved, with the larger id first, since that is how
    ties are broken. NaN means that a run did not retrieve the document.
    """

    runs: tuple[str, ...]
    documents: list[Any]
    table: Floats

    def columns(self, names: Sequence[str]) -> Floats:
        """Return the scores of the named runs. A run that this query lacks is all NaN."""
        if self.runs == names:
            return self.table
        chosen = np.full((len(self.documents), len(names)), np.nan)
        for column, name in enumerate(names):
            if name in self.runs:
                chosen[:, column] = self.table[:, self.runs.index(name)]
        return chosen


class Query(Pickled):
    """One query for `Fusion`: the documents that each run retrieved, and their grades.

    Documents' ids are text, or whole numbers that stand for their digits.

    Args:
        scores: Run name to {document: score}, higher being better. A run may be left out.
        relevance: {document: grade}. Other documents have the grade 0.
        id: The query's name in reports.
        group: Queries of one group stay together in resampling.
        order_only: The runs whose scores stand only for an order, as negated ranks do. They can
            be fused only by rank.
        as_given: Tune on these scores even if they look like distances.

    Raises:
        InputError: If a score or a grade is not finite, or a document's id is given both as text
            and as a number.
        LimitError: If a grade is beyond 1,000,000.

    Example:
        >>> from exactune.ranking import Query
        >>> Query({"bm25": {"d1": 12.3, "d2": 9.1}, "dense": {"d2": 0.83}}, {"d2": 1}, id="q1")
        <Query 'q1': 2 documents from 2 runs, 1 judged>
    """

    def __init__(
        self,
        scores: Mapping[str, Mapping[Any, Number]],
        relevance: Mapping[Any, Number],
        *,
        id: Hashable = None,
        group: Hashable = None,
        order_only: Collection[str] = (),
        as_given: bool = False,
    ) -> None:
        self.id, self.group = id, group
        self._order_only, self._as_given = tuple(order_only), as_given
        self._scored = scored_documents(scores)
        self._relevance = _checked_grades(relevance)
        grades = [self._relevance.get(str(each), 0) for each in self._scored.documents]
        # The grade of each row of the scores' table.
        self._grades: NDArray[Any] = np.array(grades, dtype=None if grades else np.int64)
        # The grades of the ideal ranking: all that are above 0, retrieved or not, highest first.
        self._ideal_grades = sorted((g for g in self._relevance.values() if g > 0), reverse=True)

    @property
    def scores(self) -> dict[str, dict[Any, float]]:
        """A copy of the scores, as run name to {document: score}."""
        runs, documents, table = self._scored
        return {
            name: {d: x for d, x in zip(documents, column, strict=True) if not math.isnan(x)}
            for name, column in zip(runs, table.T.tolist(), strict=True)
        }

    @property
    def relevance(self) -> dict[str, float]:
        """A copy of the grades, as {document: grade} with the ids as text."""
        return dict(self._relevance)

    def __repr__(self) -> str:
        name = "" if self.id is None else f" {self.id!r}"
        runs, documents, _ = self._scored
        found = f"{len(documents):,} documents from {len(runs)} runs"
        return f"<Query{name}: {found}, {len(self._relevance):,} judged>"

    def _to_pickle(self) -> dict[str, Any]:
        return {
            "scores": self.scores,
            "relevance": self._relevance,
            "id": self.id,
            "group": self.group,
            "order_only": self._order_only,
            "as_given": self._as_given,
        }

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> "Query":
        # A pickle from before the check for reversed runs must still be tunable.
        defaults: dict[str, Any] = {"as_given": True}
        return cls(**defaults | plain)


def scored_documents(scores: object) -> ScoredDocuments:
    """Check one query's scores, and put them in a table."""
    if not isinstance(scores, Mapping) or not all(
        isinstance(name, str) and isinstance(run, Mapping) for name, run in scores.items()
    ):
        raise InputError("scores must map each run's name to {document: score}")
    documents = set().union(*scores.values())
    ordered = sorted(documents, key=None if _check_ids(documents) else str, reverse=True)
    rows = dict(zip(ordered, range(len(ordered)), strict=True))
    table = np.full((len(ordered), len(scores)), np.nan)
    for column, (name, run) in enumerate(scores.items()):
        with located(f"run {name!r}"):
            table[list(map(rows.__getitem__, run)), column] = finite_numbers(run.items())
    return ScoredDocuments(tuple(scores), ordered, table)


def _checked_grades(relevance: object) -> dict[str, float]:
    """Return the grades by the ids' text, with the whole ones as `int`."""
    if not isinstance(relevance, Mapping):
        raise InputError("relevance must map each judged document to its grade")
    _check_ids(relevance)
    grades = {}
    for document, grade in zip(relevance, finite_numbers(relevance.items()).tolist(), strict=True):
        if abs(grade) > MAX_GRADE:
            raise LimitError(
                f"the grade of document {document!r} is beyond the limit of {MAX_GRADE:,}; "
                "scale the grades down"
            )
        grades[str(document)] = int(grade) if grade.is_integer() else grade
    return grades


def id_text(name: object) -> str:
    """Return a query's or a document's id as text."""
    if not isinstance(name, str | Integral):
        raise InputError(f"an id must be text or a whole number, not {name!r}")
    return str(name)


def _check_ids(names: Collection[object]) -> bool:
    """Refuse two ids with the same text, such as 7 and "7". Return whether all ids are text."""
    if set(map(type, names)) <= {str}:
        return True
    seen: dict[str, object] = {}
    for name in names:
        if (first := seen.setdefault(id_text(name), name)) is not name:
            raise InputError(f"{first!r} and {name!r} name one document; make all ids text")
    return False


def finite_numbers(entries: Collection[tuple[Any, Any]]) -> Floats:
    """Return the values of (document, score or grade) pairs, which must be finite numbers."""
    values = [value for _, value in entries]
    if set(map(type, values)) <= {float} and np.isfinite(floats := np.array(values)).all():
        return floats
    for document, value in entries:
        if not _is_finite(value):
            raise InputError(
                f"the value of document {document!r} is {quoted(value)}; give a finite number, or "
                "leave the document out"
            )
    return np.array(list(map(float, values)))


def _is_finite(value: object) -> bool:
    with suppress(OverflowError):
        return isinstance(value, int | Real | Decimal | np.bool_) and math.isfinite(value)
    return False


def checked_queries(queries: Sequence[Any], names: Sequence[str], normalize: str) -> list[Query]:
    """Check that these are queries, and that the named runs are among theirs and can be fused."""
    for index, query in enumerate(queries):
        if not isinstance(query, Query):
            raise InputError(
                f"example {index} is of type {type(query).__name__}, not a Query; "
                "read_runs makes them from runs and judgments"
            )
    known = dict.fromkeys(name for query in queries for name in query._scored.runs)
    if missing := [name for name in names if name not in known]:
        raise InputError(
            f"no query has the run {listing(missing)}; they have {listing(known) or 'none'}"
        )
    order_only = set().union(*(query._order_only for query in queries))
    for name in (name for name in names if name in order_only and normalize != "rank"):
        raise InputError(
            f"the run {name!r} has ranks and no scores, which {normalize!r} needs; fuse by rank "
            "with --normalize rank (normalize='rank'), or give its scores"
        )
    return list(queries)


def refuse_reversed(queries: Sequence[Query], name: str, *, looks_reversed: bool = False) -> None:
    """Refuse a run in which lower scores are better, by a Mann-Whitney test within queries.

    The test counts how often a relevant document outscores another. `looks_reversed` says that the
    file's order already suggests distances, and the run then passes only if it clearly does well.
    """
    lead = weight = 0.0
    for query in queries[:: len(queries) // _SAMPLED_QUERIES + 1]:
        scores = query._scored.columns((name,))[:, 0]
        scores, grades = scores[~np.isnan(scores)], query._grades[~np.isnan(scores)]
        # A hit is a relevant document. Where every retrieved document has a grade above 0, the
        # lowest grade counts as not relevant.
        is_hit = grades > max(grades.min(initial=MAX_GRADE), 0)
        hits, others = scores[is_hit], np.sort(scores[~is_hit])
        # The pairs in which the hit has the higher score, with a tie as half.
        wins = (others.searchsorted(hits) + others.searchsorted(hits, "right")).sum() / 2
        # By chance, `wins` has the mean pairs / 2 and the variance pairs * (n + 1) / 12. With this
        # factor, `weight` is the variance of `lead`, and lead / weight is the share won beyond a
        # half.
        pairs, factor = len(hits) * len(others), 12 / (len(scores) + 1)
        lead, weight = lead + factor * (wins - pairs / 2), weight + factor * pairs
    z_score = lead / math.sqrt(weight or 1)
    if z_score < _CLEARLY_WORSE and 0.5 + lead / weight < _REVERSED_SHARE:
        symptom = "are lower for relevant documents"
    elif looks_reversed and z_score < _CLEARLY_BETTER:
        symptom = "rise with the rank or down its lines"
    else:
        return
    refuse_doubt(
        f"the scores of the run {name!r} {symptom}, as distances and ranks do, but higher must be "
        "better; negate them, or name a column of ranks with --rank",
        as_given=False,
    )
