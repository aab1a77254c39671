"""The public family `Fusion`, which ranks documents by a weighted sum of retrievers' scores.

A run is one retriever's results, and the parameters are the runs' weights.
"""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from exactune._errors import InputError, LimitError, listing, require_choice
from exactune._numbers import (
    Number,
    Setting,
    as_float,
    as_integers,
    as_text,
    exact,
    from_text,
    to_text,
)
from exactune._report import ScoreStyle
from exactune._results import Definition, Family
from exactune._runtime import Runner
from exactune._solve import Goal, Problem, Request, undecided_domain
from exactune.geometry.internal import Space, distinct_names
from exactune.ranking._examples import (
    ScoredDocuments,
    checked_queries,
    refuse_reversed,
    scored_documents,
)
from exactune.ranking._metrics import Metric
from exactune.ranking._normalizing import NORMALIZATIONS, StackedScores, normalized, quantized
from exactune.ranking._objective import EQUAL, FusionObjective

_MAX_RANK_CONSTANT = 10_000
_SHOWN_DOCUMENTS = 10


class FusionDefinition(Definition):
    """The definition of `Fusion`: its runs, metric and normalisation."""

    is_maximised = True
    usual_baselines = (EQUAL,)

    def __init__(
        self,
        names: Iterable[str],
        metric: str,
        normalize: str,
        relevant: Number,
        rank_constant: Number,
    ) -> None:
        self.space = Space.simplex(distinct_names(names, "the runs"))
        require_choice("normalisation", normalize, NORMALIZATIONS)
        least = exact(relevant, "relevant")
        grade = int(least) if least.denominator == 1 else as_float(least)
        if grade <= 0:
            raise InputError(
                f"relevant is the least grade that counts, so above 0, not {as_text(least)}"
            )
        self.metric, self.normalize = Metric(metric, grade), normalize
        self.rank_constant = exact(rank_constant, "the rank constant")
        if not 0 <= self.rank_constant <= _MAX_RANK_CONSTANT:
            raise (InputError if self.rank_constant < 0 else LimitError)(
                f"the rank constant must lie from 0 to {_MAX_RANK_CONSTANT:,}, not at "
                f"{as_text(self.rank_constant)}"
            )
        self.score_style = ScoreStyle(self.metric.title)
        if normalize == "rank":
            # Equal weights are then plain reciprocal rank fusion.
            self.standard_baseline, self.has_expert_baselines = EQUAL, True

    def __repr__(self) -> str:
        options = [f"metric={self.metric.name!r}", f"normalize={self.normalize!r}"]
        if self.metric.relevant != 1:
            options.append(f"relevant={self.metric.relevant}")
        if self.rank_constant != 60:
            options.append(f"rank_constant={as_text(self.rank_constant)}")
        return f"{self.name}({list(self.space.names)!r}, {', '.join(options)})"

    def prepare(self, request: Request, goal: Goal) -> Problem:
        domain = undecided_domain(self.space, request, goal)
        queries = checked_queries(request.listed_examples(), self.space.names, self.normalize)
        if goal is not Goal.SCORE:
            if not any(self.metric.can_score(query._ideal_grades) for query in queries):
                raise InputError(
                    f"no query has a grade that counts for {self.metric.title}, so all weights "
                    "score 0; give judgments, or lower --relevant (relevant=)"
                )
            unchecked = [query for query in queries if not query._as_given]
            for name in self.space.names:
                refuse_reversed(unchecked, name)
        constant = float(self.rank_constant)
        objective = FusionObjective(self, queries, self.metric, self.normalize, constant)
        return Problem.of(objective, domain, request)

    def for_scoring(self, queries: Any, weights: Any, **changes: Any) -> Problem:
        """Prepare the queries for scoring this fusion, with some of its `settings` changed."""
        request = Request(queries, weights, Runner(n_jobs=1, progress=False))
        return self.from_settings(self.settings() | changes).prepare(request, Goal.SCORE)

    def apply(self, data: Any, setting: Setting, **options: Any) -> list[Any]:
        if options:
            raise InputError(f"fusing takes no options, but was given {listing(options)}")
        if isinstance(data, list | tuple):
            queries = checked_queries(data, self.space.names, self.normalize)
            return [self._fused(query._scored, setting) for query in queries]
        found = scored_documents(data)
        if unknown := [name for name in found.runs if name not in self.space.names]:
            raise InputError(
                f"{listing(unknown)} has no weight; the runs are {listing(self.space.names)}"
            )
        return self._fused(found, setting)

    def _fused(
        self, found: ScoredDocuments, setting: Setting, most: int | None = None
    ) -> list[tuple[Any, float]]:
        """Return one query's top `most` documents with their fused scores, the best first."""
        used = tuple(name for name in self.space.names if setting[name])
        stack = StackedScores.of([found], used)
        if not len(stack.table):
            return []
        table = normalized(stack, self.normalize, float(self.rank_constant))
        scores, unit = quantized(stack._replace(table=table), self.normalize)
        weights = as_integers([setting[name] for name in used])
        # Python's integers keep the sums exact.
        sums = (scores.astype(object) @ np.array(weights, dtype=object)).tolist()
        top, bottom = (unit / sum(weights)).as_integer_ratio()
        # The stack has no row for a document that only runs of weight 0 retrieved.
        documents = [found.documents[row] for row in np.flatnonzero(stack.is_kept).tolist()]
        # Among equal sums the larger id stays first, since the sort is stable.
        order = sorted(range(len(sums)), key=sums.__getitem__, reverse=True)
        return [(documents[row], sums[row] * top / bottom) for row in order[:most]]

    def settings(self) -> dict[str, Any]:
        return {
            "names": list(self.space.names),
            "metric": self.metric.name,
            "normalize": self.normalize,
            "relevant": self.metric.relevant,
            "rank_constant": to_text(self.rank_constant),
        }

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        constant: dict[str, Any] = {"rank_constant": from_text(settings["rank_constant"])}
        return cls(**settings | constant)

    def content(self, examples: Iterable[Any]) -> object:
        """Return what identifies the queries: their scores in these runs, and their grades."""
        content = []
        for query in checked_queries(list(examples), (), self.normalize):
            table = query._scored.columns(self.space.names)
            is_kept = ~np.isnan(table).all(axis=1)
            scores = np.nan_to_num(table[is_kept], nan=np.inf)
            content.append([scores, query._grades[is_kept], np.array(query._ideal_grades)])
        return content

    def example_name(self, examples: Any, index: int) -> str:
        name = examples[index].id
        return f"example {index}" if name is None else f"query {name}"

    def example_outcome(self, examples: Any, index: int, setting: Setting) -> str:
        query, shown = examples[index], min(self.metric.cutoff, _SHOWN_DOCUMENTS)
        grades = query.relevance
        top = [str(document) for document, _ in self._fused(query._scored, setting, shown)]
        return "\n".join(
            f"{rank}. {each} ({f'grade {grades[each]}' if each in grades else 'unjudged'})"
            for rank, each in enumerate(top, 1)
        )


class Fusion(Family, definition=FusionDefinition):
    """Tunes the weights with which several retrievers' scores are added up into one ranking.

    A run is one retriever's results. Its scores are normalised per query, and it adds 0 for a
    document that it lacks. Among equal sums the larger id goes first. The weights add up to 1 and
    are named after the runs, and a run of weight 0 brings no documents. The examples are `Query`
    objects, and the metric's mean is maximised.
    `Result.apply` takes one query's scores, or a list of queries.

    Where all of a run's scores are equal, "min-max" gives 1 and "z-score" 0, and under "rank" the
    larger id ranks higher. "z-score" divides the variance by n. Normalised scores are exact if
    all are simple fractions of their query's largest, and are otherwise rounded to 12 decimals, or
    under "none" to 12 digits. nDCG rounds its discounts likewise, and fractional grades to six
    digits. A cell that is thinner than this rounding is never the answer. A negative grade counts
    as 0, and a query with no grade that counts scores 0.

    Args:
        names: The runs.
        metric: "ndcg", "mrr", "map", "recall", "precision" or "success", with "@" and a cutoff.
        normalize: "min-max", "z-score", "l2", "none", or "rank", which gives weighted reciprocal
            rank fusion.
        relevant: The least grade that counts, except in nDCG.
        rank_constant: Under "rank", a document's score is 1 / (`rank_constant` + its rank).

    Raises:
        InputError: If a name is repeated, the metric or the normalisation is unknown, `relevant`
            is not above 0, or `rank_constant` is negative.
        LimitError: If the cutoff or `rank_constant` is above 10,000.

    Example:
        Neither run puts the relevant document first, but their fusion does.

        >>> import exactune as et
        >>> from exactune.ranking import Fusion, Query
        >>> scores = {"bm25": {"a": 9, "b": 7, "c": 1}, "dense": {"c": 0.9, "b": 0.8, "a": 0.1}}
        >>> result = et.tune(Fusion(["bm25", "dense"], metric="mrr@10"), [Query(scores, {"b": 1})])
        >>> result.apply(scores)[0][0]
        'b'
    """

    def __init__(
        self,
        names: Iterable[str],
        *,
        metric: str = "ndcg@10",
        normalize: str = "min-max",
        relevant: Number = 1,
        rank_constant: Number = 60,
    ) -> None:
        super().__init__(names, metric, normalize, relevant, rank_constant)
