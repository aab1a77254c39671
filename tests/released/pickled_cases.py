"""Objects of every kind that users can pickle, and what can be seen of each.

`python -c "import pickled_cases; pickled_cases.store()"` wrote `pickled/` with commit b87f661:
never run it with another.
"""

import json
import pickle
import re
import tempfile
from contextlib import chdir
from fractions import Fraction
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.base import clone

import exactune as et
from exactune.alignment import Aligner, Pair, export, read_pairs
from exactune.clustering import (
    Distances,
    Linkage,
    LinkageClustering,
    MixedMetric,
    Points,
    TunedClustering,
)
from exactune.custom import LinearObjective, LocalSeparators, Recurrence, Traced
from exactune.pricing import ItemPrices, Tariff

PICKLED = Path(__file__).parent / "pickled"

Y = np.arange(32) % 3
X = (np.arange(32)[:, None] ** [1, 2, 3] % [7, 11, 13] + 5 * np.eye(3)[Y]).astype(float)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])
POINTS = [Points(FRAME.iloc[rows], Y[rows]) for rows in np.split(np.arange(32), 4)]
PAIRS = [Pair("HEAGAWGHEE", "--P-AW-HEA"), Pair("MKV-LAAGIW", "MRVQLS--VW")]
READS = [Pair("ACGT-ACGGT", "AC-TTACGAT"), Pair("GGCAT-CA", "G-CATTCA")]
VALUES = [[10, 16, 19.5], [6, 12, 18], [7, 12, 16], [3, 9, 11]]
MARKETS = [[[5, 3], [4, 6]], [[2, 7], [6, 6]]]
NUMBERS = [2, 5, 7, 8]
LINE = et.Space.box(x=(0, 9))


def manhattan(a, b):
    return float(np.abs(a - b).sum())


def payment(value, params):
    return params["x"] if params["x"] <= value else 0


def cheapest(value, params):
    return (value % 3, {"x": 1}) if params["x"] < value else (1, {"constant": value})


def separated(value, params):
    return (value % 3 if params["x"] < value else 1), [{"x": 1, "constant": -value}]


def table(value):
    return {"end": [(None, {"x": 1}, value % 3), (None, {"constant": value}, 1)]}


class Shop(Tariff):
    def __init__(self, town):
        super().__init__(1, unit_cost=0.5)
        self.town, self._note = town, "kept"


class SelfTraced(Traced):
    """Its function is its own method, so its pickle has a cycle."""

    __slots__ = ("town",)

    def __init__(self):
        super().__init__(self.pay, LINE, direction="maximize")
        self.town, self._note = "Bree", 2

    def pay(self, value, params):
        return self._note * payment(value, params)


def families(folder):
    """By name, a family and its examples."""
    (matrix := folder / "matrix.txt").write_text(
        "A C G T\nA 2 -1 0.5 -1\nC -1 2 -1 0\nG 0.5 -1 2 -1\nT -1 0 -1 2\n"
    )
    metrics = {"own": manhattan, "ab": ("cityblock", ["a", "b"]), "end": (manhattan, slice(1, 3))}
    return {
        "linkage": (Linkage(["single:own", "ward:ab", "complete:end"], metrics=metrics), POINTS),
        "threshold": (Linkage(["average"], cut="threshold", loss="ari"), POINTS),
        "mixed": (
            MixedMetric("single", ["cosine", "euclidean"], scale={"cosine": 0.1, "euclidean": 3}),
            POINTS,
        ),
        "auto": (Aligner(), PAIRS),
        "file_matrix": (Aligner(matrix, extend=0.5, mode="local", ties="best"), READS),
        "no_matrix": (Aligner(None, open=(0, 3), extend=1, transition=(0, 2)), READS),
        "tariff": (Tariff(2, unit_cost=Fraction(1, 3)), VALUES),
        "supply": (ItemPrices(["a", "b"], demand="unit", supply=[1, 2], costs=0.5), MARKETS),
        "traced": (Traced(payment, LINE, direction="maximize", version="2"), NUMBERS),
        "objective": (LinearObjective(cheapest, LINE, direction="minimize"), NUMBERS),
        "separators": (LocalSeparators(separated, LINE, direction="maximize"), NUMBERS),
        "recurrence": (Recurrence(table, LINE, direction="maximize"), NUMBERS),
        "subclass": (Shop("Bree"), VALUES),
        "own_method": (SelfTraced(), NUMBERS),
    }


def results(tunable, folder):
    """By name, a result and its examples."""
    options = {
        "cache": ("traced", {"cache": folder / "cache"}),
        "where": ("tariff", {"where": [({"fee1": 1, "unit1": 2}, "<=", 9.5)], "gap": 0.01}),
        "weights": ("mixed", {"weights": [1, 0.5, 2, 3], "groups": "aabc"}),
        "step": ("auto", {"step": {"open": 2, "extend": 0.5}, "limits": {"open": (2, 12)}}),
        "resampled": ("subclass", {"baseline": {"fee": 1, "unit": 3}, "time_limit": 60.5}),
        "stopped": ("traced", {"time_limit": 1e-9}),
    }
    found = {}
    for name, (kind, given) in ({name: (name, {}) for name in tunable} | options).items():
        family, examples = tunable[kind]
        found[name] = et.tune(family, examples, n_jobs=1, **given), examples
    found["resampled"][0].stable(seed=3)
    found["resampled"][0].cross_validate(2)
    found["linkage"][0].save(folder / "saved.json")
    return found | {"loaded": (et.load(folder / "saved.json"), POINTS)}


def objects(folder):
    """By name, every object, with the examples that go with it."""
    tunable = families(folder)
    tuned = results(tunable, folder)
    (folder / "kin.fasta").write_text(">p\nMKV-LaaGIW\n>q\nMRVQLs--VW\n")
    (read,) = read_pairs(folder / "kin.fasta")
    marked = Points(X[:8], [None, *Y[1:8]])
    marked.group, marked.town = ("batch", 1), "Bree"
    estimator = TunedClustering(scale=True, n_jobs=1).fit(FRAME, Y, np.arange(32) // 8)
    alone = {
        "decided": tuned["auto"][0].family,
        "box": tuned["where"][0].space,
        "simplex": et.Space.simplex(["u", "v"]),
        "points": marked,
        "frame": POINTS[0],
        "distances": Distances({"euclidean": pdist(X[:8])}, Y[:8]),
        "pair": Pair("MKV-LaaGIW", "MRVQLs--VW", core="upper"),
        "read_pair": read,
        "tuned_estimator": estimator,
        "estimator": LinkageClustering({"ward": 0.5, "single": 0.5}, n_clusters=3).fit(X),
        "baseline": tuned["mixed"][0].baselines["cosine"],
        "held_out": tuned["resampled"][0].cross_validate(2)["optimum"],
        "affine": et.partition(Tariff(), VALUES).at({"fee": 1, "unit": 1}).score,
        "tariff_purchase": tuned["tariff"][0].apply(VALUES)[0],
        "item_purchase": tuned["supply"][0].apply(MARKETS[0])[0],
        "outcome": et.partition(Aligner(), PAIRS[:1]).at({"open": 9, "extend": 1}).outcome,
        "rows": tuned["file_matrix"][0].apply(("TTACGT", "ACGT")),
        "export": export(tuned["auto"][0], PAIRS)["biopython"],
    }
    return (
        {f"family_{name}": each for name, each in tunable.items()}
        | {f"result_{name}": each for name, each in tuned.items()}
        | {name: (each, PAIRS if name == "decided" else None) for name, each in alone.items()}
    )


def facts(name, value, examples):
    """What a program can see of an object, as text."""
    seen = [type(value).__name__, value]
    seen += [getattr(value, key, None) for key in ("town", "_note", "group", "starts", "matrix")]
    if isinstance(value, et.Result):
        seen += [value.exact_params, value.score, value.bound, value.on_boundary, value.space]
        seen += [value.baselines, value.family, getattr(value.family, "town", None)]
        if name == "result_resampled":
            seen += [value.stable(seed=3), value.cross_validate(2, examples=examples)]
        if name in ("result_weights", "result_step"):
            seen += [value.cross_validate(2, examples=examples)]
        if name != "result_loaded":
            seen += [et.evaluate(value.family, examples, value.exact_params)]
    elif examples is not None:
        seen += [et.tune(value, examples, n_jobs=1).score]
    elif isinstance(value, Pair):
        seen += [et.evaluate(Aligner(), [value], {"open": 3, "extend": 1})]
    elif isinstance(value, Points | Distances):
        columns = {"euclidean": ("euclidean", ["c"])} if name == "frame" else None
        seen += [et.evaluate(Linkage(["single"], metrics=columns), [value], {"single": 1})]
    elif isinstance(value, TunedClustering):
        # scikit-learn shows no default, and `scale=True` was the default when this was stored.
        seen[1] = clone(value).set_params(scale=None) if value.scale is True else value
        seen += [value.predict(FRAME).tolist(), value.weights_, value.result_]
    elif isinstance(value, LinkageClustering):
        seen += [value.labels_.tolist(), value.fit_predict(X[:9]).tolist()]
    return [without_last_digits(repr(each)) for each in seen]


def without_last_digits(text):
    """Those of a standard error depend on the processor's way of adding."""
    return re.sub(r"(?<=error=)[\d.]+", lambda found: f"{float(found[0]):.12g}", text)


def store():
    PICKLED.mkdir()
    # Relative paths keep the folder out of the pickles.
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        made = objects(Path())
    for name, case in made.items():
        (PICKLED / f"{name}.pickle").write_bytes(pickle.dumps(case))
    joblib.dump(made, PICKLED / "all.joblib", compress=True)
    known = {name: facts(name, *case) for name, case in made.items()}
    (PICKLED / "expected.json").write_text(json.dumps(known, indent=1) + "\n")
