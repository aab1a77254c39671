"""What users stored with each release still opens, whole.

Each folder was written by the commit that it is named after, with `python test_stored.py COMMIT`.
Never write one again with other code.
"""

import io
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import exactune as et
from exactune.alignment import Aligner, Pair
from exactune.classification import (
    Blend,
    ClassWeights,
    CutPoints,
    Predictions,
    TunedClassifier,
)
from exactune.clustering import Linkage, MixedMetric, Points
from exactune.pricing import ItemPrices, Tariff
from exactune.ranking import Fusion, read_runs

HERE = Path(__file__).parent

Y = np.arange(48) % 3
X = (np.arange(48)[:, None] ** [1, 2, 3] % [7, 11, 13] + 5 * np.eye(3)[Y]).astype(float)
POINTS = [Points(X[rows], Y[rows]) for rows in np.split(np.arange(48), 4)]
PAIRS = [Pair("HEAGAWGHEE", "--P-AW-HEA"), Pair("MKV-LAAGIW", "MRVQLS--VW")]
READS = [Pair("ACGTTGCA--GTACCA", "ACG-TGCATTGTACGA"), Pair("TTGAC----CATG", "TTGACGGTACATG")]
VALUES = [[10, 16, 19.5], [6, 12, 18], [7, 12, 16]]
NOISE = X[np.arange(48) * 7 % 48] / 9
CHANCES = {"a": X / X.sum(1, keepdims=True), "b": (NOISE + 0.4 * np.eye(3)[Y]) / 3}
GRADES = {"a": Y + NOISE[:, 0] - 0.5, "b": Y + NOISE[:, 1] - 0.5}
LISTS = {
    name: {f"q{q}": {f"d{d}": X[6 * q + d, column] + d / 10 for d in range(6)} for q in range(8)}
    for name, column in [("bm25", 0), ("dense", 2)]
}
QUERIES = read_runs(LISTS, {f"q{q}": {"d0": 2, "d3": 1, "d5": 1} for q in range(8)})


def clusters(**options):
    return lambda result, params: result.apply(X, params=params, **options).tolist()


def classes(scores):
    return lambda result, params: result.apply(scores, params=params).tolist()


def payments(result, params):
    return [str(each.payment) for each in result.apply(VALUES, params=params)]


def rows(*pair):
    return lambda result, params: list(result.apply(pair, params=params))


def fused(result, params):
    return [id for id, _ in result.apply({n: run["q1"] for n, run in LISTS.items()}, params=params)]


# A family, its examples, options for tuning, and how to apply the result.
FIRST = {
    "count": (Linkage(["ward", "single"]), POINTS, {}, clusters(n_clusters=3)),
    "threshold": (Linkage(["average"], cut="threshold", loss="pair_f1"), POINTS, {}, clusters()),
    "aligner": (Aligner(), PAIRS, {}, rows("HEAWGHE", "HAWHE")),
    "tariff": (Tariff(2), VALUES, {"step": 0.5}, payments),
    "items": (ItemPrices(["a", "b", "c"], demand="unit"), VALUES, {}, payments),
}
SECOND = {
    "ward": (Linkage(["ward", "single"], cut="threshold", loss="ari"), POINTS, {}, clusters()),
    "pooled": (
        MixedMetric("average", ["euclidean", "cityblock"], cut="threshold", loss="pooled_pair_f1"),
        POINTS,
        {},
        clusters(),
    ),
    "two_pieces": (
        Aligner(None, mismatch=4, open=(0, 4), extend=2, open2=(4, 10), extend2=1, mode="glocal"),
        READS,
        {"step": 1},
        rows("ACGTGCA", "TTACGTTGCATT"),
    ),
    "plan": (
        Tariff(included=1, rivals=[{"fee": 4, "unit": 6}], min_share=0.6),
        VALUES,
        {"step": 1, "offset": 0.99},
        payments,
    ),
    "bundle": (
        ItemPrices(["a", "b", "c"], demand="additive", bundles=["a+b"]),
        VALUES,
        {"step": 1},
        payments,
    ),
    "fusion": (Fusion(list(LISTS), metric="ndcg@3"), QUERIES, {}, fused),
    "cuts": (CutPoints(metric="qwk"), Predictions(GRADES["a"], Y), {}, classes(GRADES["a"])),
    "mixed_cuts": (
        CutPoints(["a", "b"], metric="qwk"),
        Predictions(GRADES, Y),
        {},
        classes(GRADES),
    ),
    "blend": (Blend(["a", "b"], metric="f1_macro"), Predictions(CHANCES, Y), {}, classes(CHANCES)),
    "class_weights": (
        ClassWeights(metric="balanced_accuracy"),
        Predictions(CHANCES["b"], Y),
        {},
        classes(CHANCES["b"]),
    ),
}
RELEASES = {"b87f661": FIRST, "a021f12": SECOND}
CASES = [(commit, name) for commit, runs in RELEASES.items() for name in runs]


def facts(result, use):
    return [str(result.score), result.status, result.params, use(result, result.exact_params)]


def expected(commit, name):
    return json.loads((HERE / commit / "expected.json").read_text())[name]


@pytest.mark.parametrize(("commit", "name"), CASES)
@pytest.mark.parametrize("form", ["json", "pickle"])
def test_a_stored_result_opens_whole(commit, name, form):
    path, (_, examples, _, use) = HERE / commit / f"{name}.{form}", RELEASES[commit][name]
    result = et.load(path) if form == "json" else pickle.loads(path.read_bytes())
    assert facts(result, use) == expected(commit, name)
    if commit != "b87f661":
        assert dict(result.advice().params) == expected(commit, "advice")[name]
    assert "optimum" in result.cross_validate(2, examples=examples)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("commit", "name"), CASES)
def test_a_stored_result_still_applies_its_optimum(commit, name, tmp_path):
    (result := et.load(HERE / commit / f"{name}.json")).save(tmp_path / "again.json")
    pickled = pickle.loads((HERE / commit / f"{name}.pickle").read_bytes())
    for each in (result, et.load(tmp_path / "again.json"), pickled):
        assert RELEASES[commit][name][3](each, None) == expected(commit, name)[3]


def test_pickled_estimators_families_and_examples():
    tuned, fixed, family, examples = pickle.loads((HERE / "b87f661/objects.pickle").read_bytes())
    labels = [tuned.predict(X).tolist(), fixed.fit_predict(X).tolist()]
    assert labels == expected("b87f661", "labels")
    _, _, params, _ = expected("b87f661", "count")
    assert str(et.evaluate(family, examples, params)) == expected("b87f661", "count")[0]


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
def test_a_pickled_classifier_predicts_as_it_did():
    model = pickle.loads((HERE / "a021f12/classifier.pickle").read_bytes())
    assert model.predict(X).tolist() == expected("a021f12", "classifier")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["count", "aligner"])
def test_an_old_cache_opens(name, tmp_path):
    old = HERE / "b87f661/cache"
    cache = shutil.copytree(old, tmp_path / "cache", copy_function=shutil.copyfile)
    assert et.tune(*FIRST[name][:2], cache=cache).score == et.tune(*FIRST[name][:2]).score
    assert all((cache / path.name).read_bytes() == path.read_bytes() for path in old.iterdir())


def test_a_result_that_the_command_saved():
    line = [
        "-m",
        "exactune",
        "apply",
        "command.json",
        "points.csv",
        "--clusters",
        "3",
        "--use",
        "stable",
    ]
    printed = subprocess.check_output([sys.executable, *line], cwd=HERE / "b87f661", text=True)
    column = [np.genfromtxt(io.StringIO(text), delimiter=",", names=True)["cluster"].tolist()
              for text in (printed, expected("b87f661", "applied"))]  # fmt: skip
    assert column[0] == column[1]


def store(commit):
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import GaussianNB

    (folder := HERE / commit).mkdir()
    known = {"advice": {}}
    for name, (family, examples, options, use) in RELEASES[commit].items():
        result = et.tune(family, examples, **options)
        known["advice"][name] = dict(result.advice().params)
        result.save(folder / f"{name}.json")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(result))
        known[name] = facts(result, use)
    models = [("bayes", GaussianNB()), ("linear", LogisticRegression())]
    model = TunedClassifier(models, metric="accuracy").fit(X, Y)
    (folder / "classifier.pickle").write_bytes(pickle.dumps(model))
    known["classifier"] = model.predict(X).tolist()
    (folder / "expected.json").write_text(json.dumps(known) + "\n")


if __name__ == "__main__":
    store(sys.argv[1])
