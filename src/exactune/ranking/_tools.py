"""The code that makes each search engine or library carry out a tuned fusion.

Each function in `TOOLS` takes a `FusionSpec` and returns a `Recipe`, or raises `InexpressibleError`
if its tool cannot express the fusion. A recipe also says how the tool's arithmetic differs from
exactune's, so that the export can report the score that the tool would really reach. A run is one
retriever's results, and its depth is the number of documents that it returns for a query.
"""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from exactune._errors import listing
from exactune._numbers import Floats
from exactune._results import InexpressibleError
from exactune.ranking._family import FusionDefinition
from exactune.ranking._normalizing import StackedScores

_MOST_OPENSEARCH_QUERIES = 5
# OpenSearch puts this in place of a min-max score of 0.
_OPENSEARCH_LOWEST = 0.001
_WEAVIATE_LEAST_DEPTH = 100
_HAYSTACK_RANK_CONSTANT = 60
# Words in a run's name that show whether it searches by keywords or by vectors.
_KEYWORD_RUN = re.compile(r"bm25|keyword|lexical|sparse|splade|fts|full.?text", re.I)
_VECTOR_RUN = re.compile(r"dense|vec|embed|semantic|neural|knn|hnsw", re.I)


class FusionSpec:
    """The fusion that a tool is to carry out. `stack` has the scores of the runs in `weights`."""

    def __init__(
        self, fusion: FusionDefinition, weights: dict[str, float], stack: StackedScores
    ) -> None:
        self.weights, self.cutoff = weights, fusion.metric.cutoff
        self.normalize, self.rank_constant = fusion.normalize, fusion.rank_constant
        depths = stack.per_query(np.add, 1.0 - np.isnan(stack.table)).max(axis=0, initial=1)
        self.depths = dict(zip(weights, map(int, depths), strict=True))
        self.depth = max(self.depths.values())
        self.depths_in_words = ", ".join(f"the top {n} from {r}" for r, n in self.depths.items())
        # The runs with a score below 0.
        self.signed = [n for n, own in zip(weights, stack.table.T, strict=True) if (own < 0).any()]

    def lucene_caveat(self) -> str:
        """Return the warning that Lucene's engines need, if the normalisation depends on scale."""
        if self.normalize not in ("l2", "none"):
            return ""
        if self.signed:
            raise InexpressibleError(
                f"its scores are never negative, as those of {listing(self.signed)} are, and under "
                f"{self.normalize!r} their scale matters; tune on its own scores, or with 'min-max'"
            )
        return "; the runs must hold the engine's own scores, in which a cosine is (1 + cos) / 2"

    def whole_constant(self, least: int) -> int:
        """Return the rank constant for a tool that takes only whole numbers from `least` up."""
        if self.rank_constant.denominator != 1 or self.rank_constant < least:
            raise InexpressibleError(f"its rank constant is a whole number of at least {least}")
        return int(self.rank_constant)

    def normalization_in(self, techniques: dict[str, Any]) -> Any:
        """Return the tool's name for the normalisation. `techniques` maps our names to its own."""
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
    # The floats in which the tool adds up scores.
    precision: type[np.floating[Any]]
    # A function from exactune's normalised scores to the tool's.
    adjust: Callable[[Floats, StackedScores], Floats] = lambda scores, _: scores
    # How many fused documents the tool returns, if not all.
    most: int | None = None


def opensearch(spec: FusionSpec) -> Recipe:
    technique = spec.normalization_in({"min-max": "min_max", "l2": "l2", "rank": "rrf"})
    if len(spec.weights) > _MOST_OPENSEARCH_QUERIES:
        raise InexpressibleError(f"a hybrid query has at most {_MOST_OPENSEARCH_QUERIES} parts")
    weights = {"parameters": {"weights": list(spec.weights.values())}}
    if technique == "rrf":
        combination = {"technique": "rrf", "rank_constant": spec.whole_constant(1), **weights}
        processor: dict[str, Any] = {"score-ranker-processor": {"combination": combination}}
    else:
        processor = {
            "normalization-processor": {
                "normalization": {"technique": technique},
                "combination": {"technique": "arithmetic_mean", **weights},
            }
        }
    # Without pagination_depth, each part would return only `size` results.
    hybrid = {"pagination_depth": spec.depth, "queries": [f"<{name}>" for name in spec.weights]}
    request = {
        "size": spec.cutoff,
        "query": {"hybrid": hybrid},
        "search_pipeline": {"phase_results_processors": [processor]},
    }
    note = (
        f"a search's body, from version {'3.1' if technique == 'rrf' else '2.19'}; put each run's "
        f"query in place of its name, for {spec.depths_in_words}{spec.lucene_caveat()}"
    )
    lowest = _OPENSEARCH_LOWEST if technique == "min_max" else 0
    code = json.dumps(request, indent=2, ensure_ascii=False)
    return Recipe(code, note, np.float32, lambda scores, _: np.where(scores == 0, lowest, scores))


def elasticsearch(spec: FusionSpec) -> Recipe:
    normalizer = spec.normalization_in(
        {"min-max": "minmax", "l2": "l2_norm", "none": "none", "rank": None}
    )
    parts: list[dict[str, Any]] = [
        {"retriever": f"<{name}>", "weight": weight} for name, weight in spec.weights.items()
    ]
    note = (
        "a search's body, which needs a paid licence; put each run's retriever in place of its "
        f"name, for {spec.depths_in_words}{spec.lucene_caveat()}"
    )
    if normalizer is None:
        kind, body = "rrf", {"retrievers": parts, "rank_constant": spec.whole_constant(1)}
        note += "; weights in rrf need version 9.2"
    else:
        kind, body = "linear", {"retrievers": [each | {"normalizer": normalizer} for each in parts]}
    # A size above the window is an error.
    size = min(spec.cutoff, spec.depth)
    request = {"size": size, "retriever": {kind: body | {"rank_window_size": spec.depth}}}
    return Recipe(json.dumps(request, indent=2, ensure_ascii=False), note, np.float32, most=size)


def weaviate(spec: FusionSpec) -> Recipe:
    fusion, names = spec.normalization_in({"min-max": "RELATIVE_SCORE"}), list(spec.weights)
    if len(names) > 2:
        raise InexpressibleError("it fuses just two searches, one by keywords and one by vectors")
    keywords = list(filter(_KEYWORD_RUN.search, names))
    vectors = [name for name in names if _VECTOR_RUN.search(name) and name not in keywords]
    if len(vectors) != 1 and not (len(names) == 1 and keywords):
        raise InexpressibleError(
            "alpha is the vector search's weight, and the runs' names do not show which one that "
            "is; name the runs 'vector' and 'keyword'"
        )
    if len(set(spec.depths.values())) > 1:
        raise InexpressibleError(
            "it fetches as many results by keywords as by vectors, and not "
            f"{spec.depths_in_words}; tune on runs of one depth"
        )
    code = f"""\
from weaviate.classes.query import HybridFusion

def search(collection, query, limit={spec.depth}, **options):
    return collection.query.hybrid(
        query,
        alpha={sum(spec.weights[name] for name in vectors)!r},
        fusion_type=HybridFusion.{fusion},
        limit=limit,
        **options,
    )"""
    note = f"alpha is the weight of {vectors[0] if vectors else 'the vector search'}"
    if spec.depth < _WEAVIATE_LEAST_DEPTH:
        note += (
            f"; start the server with QUERY_HYBRID_MAXIMUM_RESULTS={spec.depth}, or it fetches "
            f"{_WEAVIATE_LEAST_DEPTH} results where the runs have {spec.depth}"
        )
    return Recipe(code, note, np.float32, most=spec.depth)


def langchain(spec: FusionSpec) -> Recipe:
    # The call refuses any other normalisation.
    spec.normalization_in({"rank": None})
    code = f"""\
from langchain_classic.retrievers import EnsembleRetriever

def ensemble(retrievers, id_key="id", **options):
    weights = {spec.weights!r}
    return EnsembleRetriever(
        retrievers=[retrievers[name] for name in weights],
        weights=list(weights.values()),
        c={spec.whole_constant(0)},
        id_key=id_key,
        **options,
    )"""
    # Without id_key, documents of equal text would be merged.
    note = (
        f"pass the retrievers by name, for {spec.depths_in_words}; id_key is where a document's "
        "metadata has its id"
    )
    return Recipe(code, note, np.float64)


def llamaindex(spec: FusionSpec) -> Recipe:
    if spec.normalize == "rank":
        raise InexpressibleError("its rank fusion ignores weights; tune with 'min-max'")
    code = f"""\
from llama_index.core.llms import MockLLM
from llama_index.core.retrievers import QueryFusionRetriever

def fusion(retrievers, similarity_top_k={spec.cutoff}, **options):
    weights = {spec.weights!r}
    return QueryFusionRetriever(
        [retrievers[name] for name in weights],
        retriever_weights=list(weights.values()),
        mode={spec.normalization_in({"min-max": "relative_score"})!r},
        similarity_top_k=similarity_top_k,
        num_queries=1,
        llm=MockLLM(),  # One query is never rewritten, but without this it asks for OpenAI.
        **options,
    )"""
    note = (
        f"pass the retrievers by name, for {spec.depths_in_words}; nodes with the same text and "
        "metadata count as one"
    )

    def adjust(scores: Floats, stack: StackedScores) -> Floats:
        """Where all of a run's scores are equal, its min-max gives 1 only if they are above 0."""
        return np.where(stack.table > 0, scores, _equal_scores_at_0(scores, stack))

    return Recipe(code, note, np.float64, adjust)


def haystack(spec: FusionSpec) -> Recipe:
    mode = spec.normalization_in({"rank": "reciprocal_rank_fusion", "none": "merge"})
    if spec.normalize == "rank" and spec.rank_constant != _HAYSTACK_RANK_CONSTANT:
        raise InexpressibleError(f"its rank constant is always {_HAYSTACK_RANK_CONSTANT}")
    # A bare joiner would give the weights to its inputs in the order of their senders' names, or
    # under `run_async` in any order. So each run gets an input of its own.
    code = f"""\
from haystack import Document, component
from haystack.components.joiners import DocumentJoiner

@component
class Fusion:
    def __init__(self, **options):
        self.weights = {spec.weights!r}
        self.joiner = DocumentJoiner({mode!r}, list(self.weights.values()), **options)
        for name in self.weights:
            component.set_input_type(self, name, list[Document])

    @component.output_types(documents=list[Document])
    def run(self, **runs):
        return self.joiner.run([runs[name] for name in self.weights])"""
    note = f"connect each retriever to the input of its run's name, for {spec.depths_in_words}"
    return Recipe(code, note, np.float64)


def ranx(spec: FusionSpec) -> Recipe:
    norm = spec.normalization_in({"min-max": "min-max", "z-score": "zmuv", "none": None})
    if len(spec.weights) < 2:
        raise InexpressibleError(f"it fuses two runs or more; use {listing(spec.weights)} alone")
    code = f"""\
import ranx

def fuse(runs):
    weights = {spec.weights!r}
    return ranx.fuse(
        [runs[name] for name in weights],
        norm={norm!r},
        method="wsum",
        params={{"weights": list(weights.values())}},
    )"""
    note = f"pass the runs by name, each with the same queries, and {spec.depths_in_words}"
    recipe = Recipe(code, note, np.float64)
    return recipe._replace(adjust=_equal_scores_at_0) if norm == "min-max" else recipe


def _equal_scores_at_0(scores: Floats, stack: StackedScores) -> Floats:
    """Imitate a min-max that gives 0, and not 1, where all of a run's scores are equal."""
    return np.where(stack.per_query(np.fmin, scores) == 0, scores, 0)


TOOLS = {
    each.__name__: each
    for each in (opensearch, elasticsearch, weaviate, langchain, llamaindex, haystack, ranx)
}
