"""How search engines and libraries are told to fuse, and where their formulas differ from ours."""

import json
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactune._numbers import Floats
from exactune.ranking._normalizing import Stack

_MOST_OPENSEARCH_QUERIES = 5
_OPENSEARCH_LOWEST = 0.001
_KEYWORD_RUN = re.compile(r"bm25|keyword|lexical|sparse|text$", re.I)


class InexpressibleError(Exception):
    """Raised when a tool has no way to fuse like this. The message says why."""


class Wanted(NamedTuple):
    """The fusion that a tool is to carry out."""

    weights: dict[str, float]
    normalize: str
    rank_constant: Fraction
    # The most documents that one run has for one query.
    depth: int

    def whole_constant(self, least: int) -> int:
        if self.rank_constant.denominator != 1 or self.rank_constant < least:
            raise InexpressibleError(f"its rank constant is a whole number of at least {least}")
        return int(self.rank_constant)

    def among(self, techniques: dict[str, Any]) -> Any:
        """Return the tool's name for the normalisation."""
        if self.normalize not in techniques:
            *most, last = map(repr, techniques)
            choices = " or ".join(filter(None, [", ".join(most), last]))
            raise InexpressibleError(
                f"it has no weighted sum under {self.normalize!r} as defined here; tune with the "
                f"normalisation {choices}"
            )
        return techniques[self.normalize]


class Recipe(NamedTuple):
    """The code for one tool, and how to imitate that tool's arithmetic."""

    code: str
    note: str
    precision: type[np.floating[Any]]
    # Turns our normalised scores into the tool's.
    adjust: Callable[[Floats, Stack], Floats] = lambda scores, _: scores


def opensearch(wanted: Wanted) -> Recipe:
    technique = wanted.among({"min-max": "min_max", "l2": "l2", "rank": "rrf"})
    if len(wanted.weights) > _MOST_OPENSEARCH_QUERIES:
        raise InexpressibleError(f"a hybrid query has at most {_MOST_OPENSEARCH_QUERIES} parts")
    weights = {"parameters": {"weights": list(wanted.weights.values())}}
    if technique == "rrf":
        combination = {"technique": "rrf", "rank_constant": wanted.whole_constant(1), **weights}
        processor: dict[str, Any] = {"score-ranker-processor": {"combination": combination}}
    else:
        processor = {
            "normalization-processor": {
                "normalization": {"technique": technique},
                "combination": {"technique": "arithmetic_mean", **weights},
            }
        }
    recipe = Recipe(
        json.dumps({"phase_results_processors": [processor]}, indent=2),
        f"the body of PUT /_search/pipeline/NAME; give the hybrid query's parts in the order "
        f"{', '.join(wanted.weights)}, with {wanted.depth} results each",
        np.float32,
    )
    if technique != "min_max":
        return recipe
    return recipe._replace(
        adjust=lambda scores, _: np.where(scores == 0, _OPENSEARCH_LOWEST, scores)
    )


def elasticsearch(wanted: Wanted) -> Recipe:
    normalizer = wanted.among({"min-max": "minmax", "l2": "l2_norm", "none": "none", "rank": None})
    parts: list[dict[str, Any]] = [
        {"retriever": f"<{name}>", "weight": weight} for name, weight in wanted.weights.items()
    ]
    note = "in a search's body; put each run's retriever in place of its name"
    if normalizer is None:
        kind, body = "rrf", {"retrievers": parts, "rank_constant": wanted.whole_constant(1)}
        note += "; weights in rrf need version 9.2"
    else:
        kind, body = "linear", {"retrievers": [each | {"normalizer": normalizer} for each in parts]}
    request = {"retriever": {kind: body | {"rank_window_size": wanted.depth}}}
    return Recipe(json.dumps(request, indent=2, ensure_ascii=False), note, np.float32)


def weaviate(wanted: Wanted) -> Recipe:
    fusion = wanted.among({"min-max": "RELATIVE_SCORE"})
    if len(wanted.weights) != 2:
        raise InexpressibleError("it fuses just two searches, one by keywords and one by vectors")
    keywords, vectors = sorted(wanted.weights, key=lambda name: not _KEYWORD_RUN.search(name))
    code = f"""\
from weaviate.classes.query import HybridFusion

def search(collection, query, **options):
    return collection.query.hybrid(
        query, alpha={wanted.weights[vectors]!r}, fusion_type=HybridFusion.{fusion}, **options
    )"""
    note = f"takes {keywords} for the keyword search and {vectors} for the vector search"
    return Recipe(code, f"{note}; the other way round, use 1 - alpha", np.float32)


def langchain(wanted: Wanted) -> Recipe:
    wanted.among({"rank": None})
    code = f"""\
from langchain_classic.retrievers import EnsembleRetriever

def ensemble(retrievers, **options):
    weights = {wanted.weights!r}
    return EnsembleRetriever(
        retrievers=[retrievers[name] for name in weights],
        weights=list(weights.values()),
        c={wanted.whole_constant(0)},
        **options,
    )"""
    note = f"pass the retrievers by name, with {wanted.depth} results each"
    return Recipe(code, note, np.float64)


def ranx(wanted: Wanted) -> Recipe:
    norm = wanted.among({"min-max": "min-max", "z-score": "zmuv", "none": None})
    if len(wanted.weights) < 2:
        raise InexpressibleError("it fuses two runs or more")
    code = f"""\
import ranx

def fuse(runs):
    weights = {wanted.weights!r}
    return ranx.fuse(
        [runs[name] for name in weights],
        norm={norm!r},
        method="wsum",
        params={{"weights": list(weights.values())}},
    )"""
    recipe = Recipe(code, "pass the runs by name, each with the same queries", np.float64)
    return recipe._replace(adjust=_with_equal_scores_at_0) if norm == "min-max" else recipe


def _with_equal_scores_at_0(scores: Floats, stack: Stack) -> Floats:
    return np.where(stack.per_query(np.fmin, scores) == 0, scores, 0)


TOOLS = {each.__name__: each for each in (opensearch, elasticsearch, weaviate, langchain, ranx)}
