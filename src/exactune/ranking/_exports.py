"""Tuned weights in the form that search engines and libraries take.

A run is one retriever's results. A tool's `Recipe` has its code, and imitates its arithmetic.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations, islice
from typing import cast

import numpy as np

from exactune._errors import InputError
from exactune._numbers import Number, Setting, as_floats
from exactune._results import (
    PYTHON,
    Export,
    Exporter,
    Family,
    Params,
    Result,
    definition_of,
    exporter_for,
    reusable,
)
from exactune._solve import Problem
from exactune.geometry.internal import contains
from exactune.ranking._examples import Query
from exactune.ranking._family import Fusion, FusionDefinition
from exactune.ranking._objective import FusionObjective
from exactune.ranking._tools import TOOLS, FusionSpec, Recipe

# Weights are rounded to at most this many decimals, in at most this many ways for each length.
_MOST_DECIMALS = 3
_ROUNDINGS_TRIED = 10


class FusionExporter(Exporter):
    """Rounds the weights, and scores them afresh by each tool's own formula."""

    @classmethod
    def tools(cls, family: Family) -> list[str]:
        return [PYTHON, *TOOLS]

    def write(self, tool: str) -> Export:
        if tool == PYTHON:
            return super().write(tool)
        weights, problem, spec = self._rounded
        recipe = TOOLS[tool](spec)
        return Export(recipe.code, recipe.note, dict(weights), _score_in(recipe, spec, problem))

    @cached_property
    def _rounded(self) -> tuple[dict[str, float], Problem, FusionSpec]:
        """The weights to write, and the queries and the fusion with only the runs in use.

        An optimum gets its best-scoring rounding within the limits.
        """
        fusion, setting = cast(FusionDefinition, definition_of(self.family)), self.setting
        allowed = [each for each in _roundings(setting) if contains(self.space, each)]
        if allowed and self.is_optimum:
            setting = max(allowed, key=fusion.for_scoring(self.examples, self.weights).score)
        # A run of weight 0 is left out, since a tool would still return its documents.
        used = {name: weight for name, weight in as_floats(setting).items() if weight}
        problem = fusion.for_scoring(self.examples, self.weights, names=list(used))
        stack = cast(FusionObjective, problem.objective).stack
        return as_floats(setting), problem, FusionSpec(fusion, used, stack)


EXPORTER = FusionExporter


def export(
    result: Result,
    queries: Iterable[Query],
    *,
    params: Params = None,
    weights: Iterable[Number] | None = None,
) -> dict[str, Export]:
    """Write a tuned fusion for every search engine and library that `Result.export` knows.

    Those are "opensearch", "elasticsearch", "weaviate", "langchain", "llamaindex", "haystack" and
    "ranx". `Result.export` does the same for one of them, on the queries that were tuned on.

    A best cell can be thinner than an engine's precision, so an optimum is rounded to at most three
    decimals. Runs of weight 0 are left out. Each `score` follows the tool's own formula and
    precision, with its ties in the worst order. OpenSearch counts `pagination_depth` per shard,
    and early versions of Elasticsearch's `minmax` leave equal scores as they are. Qdrant has no
    export, as its weighted rank fusion is not linear in the weights.

    Args:
        result: What `tune` returned for a `Fusion`.
        queries: The queries that it was tuned on.
        params: The setting, as for `Result.apply`. By default it is the advice.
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
    if not isinstance(result, Result) or not isinstance(result.family, Fusion):
        raise InputError("export takes the result of tuning a Fusion, then its queries")
    exporter = replace(
        exporter_for(result, params), known_examples=reusable(queries), weights=reusable(weights)
    )
    return {tool: exporter.export(tool) for tool in TOOLS}


def _score_in(recipe: Recipe, spec: FusionSpec, problem: Problem) -> Fraction:
    """Return the score under a tool's formula and precision, with ties in the worst order."""
    objective = cast(FusionObjective, problem.objective)
    with np.errstate(all="ignore"):
        own = np.nan_to_num(recipe.adjust(objective.table, objective.stack))
        fused = np.zeros(len(own), dtype=recipe.precision)
        for column, weight in zip(own.astype(fused.dtype).T, spec.weights.values(), strict=True):
            fused += column * recipe.precision(weight)
    # A higher key ranks first. Among equal fused scores, a higher gain gets a lower key.
    keys = np.empty(len(fused), dtype=np.int64)
    keys[np.lexsort((-objective.gains, fused))] = np.arange(len(fused))
    return objective.score_of_order(problem, keys, recipe.most)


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
        # All are rounded down, and then enough are raised to reach 1, the largest remainders first.
        for raised in islice(combinations(nearest, scale - sum(floors.values())), _ROUNDINGS_TRIED):
            yield {name: Fraction(floors[name] + (name in raised), scale) for name in setting}
