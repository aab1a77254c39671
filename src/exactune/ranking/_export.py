"""Tuned weights in the form that search engines and libraries take."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, islice
from typing import Any

import numpy as np

from exactune._errors import InputError
from exactune._numbers import Floats, Number, Setting, as_floats
from exactune._pickles import reduced
from exactune._results import Result, definition_of
from exactune._runtime import Runner
from exactune._solve import Goal, Request
from exactune.geometry.internal import contains
from exactune.ranking._fusion import FusionDefinition
from exactune.ranking._normalizing import normalized
from exactune.ranking._problem import FusionProblem
from exactune.ranking._query import Query
from exactune.ranking._tools import TOOLS, InexpressibleError, Recipe, Wanted

_MOST_DECIMALS = 3
_ROUNDINGS_TRIED = 10


@dataclass(frozen=True)
class Export:
    """A tuned fusion, written for one search engine or library.

    Attributes:
        code: Ready to paste, or None if the tool cannot express the fusion.
        note: How to use the code, or why there is none.
        params: The rounded weights that the code holds.
        score: That of `params` on the queries under the tool's own formula and precision, if its
            ties all go the wrong way.
    """

    code: str | None
    note: str = ""
    params: dict[str, float] | None = None
    score: Fraction | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("ranking.Export", vars(self))


def export(
    result: Result,
    queries: Iterable[Query],
    *,
    params: Mapping[str, Number] | None = None,
    weights: Iterable[Number] | None = None,
) -> dict[str, Export]:
    """Write a tuned fusion for "opensearch", "elasticsearch", "weaviate", "langchain" and "ranx".

    A best cell can be thinner than an engine's precision. So the runs' weights are rounded to at
    most three decimals, and scored afresh by each tool's own formula. A run of weight 0 is left
    out.

    Args:
        result: What `tune` returned for a `Fusion`.
        queries: The queries that it was tuned on.
        params: Another setting to write as it is, such as `result.advice().params`.
        weights: The queries' weights, if it was tuned with any.

    Returns:
        For each tool its `code`, `params`, `score` and `note`. Where a tool cannot express the
        fusion, `code` is None and `note` says why.

    Raises:
        InputError: If the result is not a `Fusion`'s.

    Example:
        >>> import exactune as et
        >>> from exactune.ranking import Fusion, Query, export
        >>> query = Query({"bm25": {"a": 9, "b": 4}, "dense": {"a": 1, "b": 3}}, {"b": 1})
        >>> result = et.tune(Fusion(["bm25", "dense"]), [query])
        >>> float(export(result, [query])["opensearch"].score)
        1.0
    """
    definition = definition_of(result.family) if isinstance(result, Result) else None
    if not isinstance(definition, FusionDefinition):
        raise InputError("export takes the result of tuning a Fusion, then its queries")
    problem = definition.prepare(Request(queries, weights, Runner(1, False)), Goal.SCORE)
    setting = definition.checked_setting(params or result.exact_params, "params")
    allowed = [each for each in _roundings(setting) if contains(result.space, each)]
    # A given setting was chosen for new data, so it is not moved to suit these queries.
    kept = max(allowed, key=problem.score) if allowed and params is None else setting
    rounded = as_floats(kept)
    used = {name: weight for name, weight in rounded.items() if weight}
    problem = FusionDefinition.from_settings(definition.settings() | {"names": list(used)}).prepare(
        Request(problem.queries, problem.weights.tolist(), Runner(1, False)), Goal.SCORE
    )
    stack, constant = problem.stack, definition.rank_constant
    depths = stack.per_query(np.add, 1.0 - np.isnan(stack.table)).max(axis=0, initial=1)
    wanted = Wanted(
        used,
        definition.normalize,
        constant,
        definition.metric.cutoff,
        dict(zip(used, map(int, depths), strict=True)),
        [name for name, own in zip(used, stack.table.T, strict=True) if (own < 0).any()],
    )
    scores = normalized(stack, definition.normalize, float(constant))
    exports = {}
    for name, tool in TOOLS.items():
        try:
            recipe = tool(wanted)
        except InexpressibleError as reason:
            exports[name] = Export(None, str(reason))
        else:
            score = _score_in(recipe, problem, scores, used)
            exports[name] = Export(recipe.code, recipe.note, dict(rounded), score)
    return exports


def _roundings(setting: Setting) -> Iterator[Setting]:
    """Yield the nearest weights that add up to 1, those with the fewest decimals first.

    Weights that are short already, such as the multiples of a step, stay as they are.
    """
    if all((weight * 10**_MOST_DECIMALS).denominator == 1 for weight in setting.values()):
        yield setting
        return
    for scale in (10**decimals for decimals in range(1, _MOST_DECIMALS + 1)):
        floors = {name: math.floor(weight * scale) for name, weight in setting.items()}
        rests = {name: weight * scale % 1 for name, weight in setting.items()}
        nearest = sorted(rests, key=rests.__getitem__, reverse=True)
        for raised in islice(combinations(nearest, scale - sum(floors.values())), _ROUNDINGS_TRIED):
            yield {name: Fraction(floors[name] + (name in raised), scale) for name in setting}


def _score_in(
    recipe: Recipe, problem: FusionProblem, scores: Floats, params: dict[str, float]
) -> Fraction:
    """Return the score under a tool's own formula and precision, with its ties going wrong."""
    with np.errstate(all="ignore"):
        own = np.nan_to_num(recipe.adjust(scores, problem.stack)).astype(recipe.precision)
        fused = np.zeros(len(own), dtype=recipe.precision)
        for column, weight in zip(own.T, params.values(), strict=True):
            fused += column * recipe.precision(weight)
    merits = np.empty(len(fused), dtype=np.int64)
    merits[np.lexsort((-problem.gains, fused))] = np.arange(len(fused))
    return problem.score_of_order(merits, recipe.most)
