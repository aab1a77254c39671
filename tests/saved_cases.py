"""One small tuning per family. `tests/saved` has each one's result in every format version."""

from fractions import Fraction

import exactune as et
from exactune.alignment import Aligner, Pair
from exactune.classification import Blend, ClassWeights, CutPoints, Predictions
from exactune.clustering import Linkage, MixedMetric, Points
from exactune.custom import LinearObjective, LocalSeparators, Recurrence, Traced
from exactune.pricing import ItemPrices, Tariff
from exactune.ranking import Candidates, Fusion, Query, Rescoring

X = [[0, 1], [1, 3], [2, 2], [7, 1], [9, 4], [5, 9], [4, 4], [8, 8]]
POINTS = [Points(X, list("aaabbcac")), Points(X[1:], list("abbbcac"))]
PAIRS = [Pair("HEAGAWGHEE", "--P-AW-HEA"), Pair("MKV-LAAGIW", "MRVQLS--VW")]
VALUES = [[10, 16, 19.5], [6, 12, 18], [7, 12, 16]]
RUNS = {"bm25": {"a": 9, "b": 7, "c": 1}, "dense": {"c": 0.9, "b": 0.8, "d": 0.1}}
QUERIES = [Query(RUNS, {"b": 2, "c": 1}), Query(RUNS, {"a": 2, "b": 3}), Query({}, {"a": 1})]
GRADED = {"a": [1.2, 2.6, 2.1, 3.3, 2.9, 1.8], "b": [1.9, 1.1, 3.0, 2.2, 3.5, 2.4]}
CHANCES = {"a": [0.2, 0.4, 0.6, 0.7, 0.5, 0.1], "b": [0.9, 0.9, 0.1, 0.4, 0.3, 0.6]}
ANSWERS = ["no", "yes", "no", "yes", "yes", "no"]
NBEST = Candidates(GRADED, list("uuvvww"), gains=[2, 1, 0, 2, 1, 2], amounts={"cost": CHANCES["a"]})
LINE = et.Space.box(x=(0, 9))


def cheaper(value, params):
    is_cheaper = params["x"] < value
    return Fraction(is_cheaper, 3), {"x": 1} if is_cheaper else {"constant": value}


def own(kind, function):
    return kind(function, LINE, direction="maximize"), [2, 5], {"n_jobs": 1}, (3, {})


# A family, its examples, options for tuning, and new data with the options to apply it.
CASES = {
    "linkage": (
        Linkage(["ward", "single:first"], metrics={"first": ("cityblock", [0])}, scale=False),
        POINTS,
        {"weights": [1, 2], "where": [({"ward": 1}, ">=", 0.1)], "groups": ["u", "v"]},
        (X, {"n_clusters": 3}),
    ),
    "mixed_metric": (
        MixedMetric("complete", ["euclidean", "chebyshev"], cut="threshold", loss="ari"),
        POINTS,
        {},
        (X, {}),
    ),
    "aligner": (Aligner(end_open=0, ties="best"), PAIRS, {"step": 1}, (("HEAWGHE", "HAWHE"), {})),
    "tariff": (
        Tariff(2, unit_cost=0.5),
        VALUES,
        {"step": 0.5, "baseline": {"fee": 1, "unit": 2}},
        (VALUES, {}),
    ),
    "item_prices": (
        ItemPrices(["<b>", "=A1"], demand="bundles", supply=[1, 2], costs=0.25),
        [VALUES, VALUES[::-1]],
        {},
        (VALUES, {}),
    ),
    "fusion": (
        Fusion(["bm25", "dense"], metric="map@2", normalize="rank", relevant=2, rank_constant=0.5),
        QUERIES,
        {"weights": [1, 2, 1]},
        (RUNS, {}),
    ),
    "rescoring": (
        Rescoring({"a": -1, "b": None}),
        NBEST,
        {"weights": [1, 2, 1], "require": {"cost": (0.1, 0.5)}},
        (Candidates({"a": [1, 2, 0], "b": [3, 1, 0]}, [7, 7, 7]), {}),
    ),
    "cut_points": (
        CutPoints(["a", "b"], metric="qwk"),
        Predictions(GRADED, [2, 1, 2, 5, 1, 5]),
        {"weights": [1, 2, 1, 1, 3, 1], "groups": list("uuvvww")},
        (GRADED, {}),
    ),
    "blend": (Blend(["a", "b"], metric="f1"), Predictions(CHANCES, ANSWERS), {}, (CHANCES, {})),
    "class_weights": (
        ClassWeights(metric=[[0, 1], [2.5, 0]]),
        Predictions(CHANCES["a"], ANSWERS),
        {"step": 0.1, "baseline": {"no": 0.2, "yes": 0.8}},
        (CHANCES["b"], {}),
    ),
    "traced": own(Traced, cheaper),
    "linear_objective": own(LinearObjective, cheaper),
    "local_separators": own(LocalSeparators, lambda v, p: (p["x"] < v, [{"x": 1, "constant": -v}])),
    "recurrence": own(Recurrence, lambda v: {0: [(None, {"x": 1}, 1), (None, {"constant": v}, 0)]}),
}
