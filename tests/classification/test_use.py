"""Inputs, held-out scores, pages and the estimator."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import seeded
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import cohen_kappa_score, get_scorer
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.naive_bayes import GaussianNB

import exactune as et
from exactune._results import record_of
from exactune._results._pictures import _Surface
from exactune.classification import Blend, ClassWeights, CutPoints, Predictions, TunedClassifier
from exactune.geometry.internal import ReducedSpace

KINDS = ["<b>", "cat", "dog"]
MANY = [f"model{number}" for number in range(202)]


def grades(rows=300, seed=0):
    rng = seeded(seed)
    labels = rng.choice([1, 2, 3, 4], rows, p=[0.1, 0.4, 0.4, 0.1])
    return {name: 1 + 0.6 * labels + rng.normal(0, 0.4, rows) for name in "ab"}, labels


def animals(rows=200):
    rng = seeded(0)
    places = rng.choice(3, rows, p=[0.6, 0.3, 0.1])
    tables = {name: rng.random((rows, 3)) + 0.5 * np.eye(3)[places] for name in "ab"}
    return {n: t / t.sum(axis=1, keepdims=True) for n, t in tables.items()}, np.array(KINDS)[places]


def cases():
    (values, graded), (tables, kinds) = grades(), animals()
    return {
        "cuts": (CutPoints(metric="qwk"), values["a"], graded),
        "threshold": (CutPoints(metric="f1"), values["a"], graded > 3),
        "mixed": (CutPoints(["a", "b"], metric="accuracy"), values, graded),
        "blend": (Blend(["a", "b"], metric="f1_macro"), tables, kinds),
        "weights": (ClassWeights(metric=[[0, 1], [3, 0]]), tables["a"][:, 2], kinds == "dog"),
    }


@pytest.mark.parametrize("name", cases())
@pytest.mark.slow
def test_a_loaded_result_resamples_draws_and_prints_code_that_agrees(name, tmp_path):
    family, scores, labels = cases()[name]
    predictions = Predictions(scores, labels)
    result = et.tune(family, predictions, groups=np.arange(len(labels)) // 2)
    result.save(tmp_path / "result.json")
    loaded, again = et.load(tmp_path / "result.json"), pickle.loads(pickle.dumps(predictions))
    held_out = loaded.cross_validate(2, examples=again)
    assert held_out == result.cross_validate(2)
    assert all(0 < each.error < 0.2 for each in held_out.values())
    assert abs(et.evaluate(family, predictions, result.stable()) - result.score) < 0.1

    exec(result.export("python").code, code := {})
    assert code["predict"](scores).tolist() == loaded.apply(scores).tolist()

    result.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert page.count("<h2>Confusion matrix") == 2
    assert "<b>" not in page.partition("<script>")[0]
    advised = result.apply(scores, params=result.advice().params)
    hits = np.sum((labels == (top := max(labels))) & (advised == top))
    last_matrix = page.rpartition("<h2>Confusion matrix")[2].partition("</table>")[0]
    assert last_matrix.rpartition("<td>")[2].startswith(f"{hits}</td>")


def test_pictures_show_the_plain_runs_scores():
    for family, scores, labels in (cases()[name] for name in ["cuts", "blend"]):
        result = et.tune(family, Predictions(scores, labels))
        settings = [result.params, *(each.params for each in result.baselines.values())]
        rows = np.array([list(each.values()) for each in settings])
        expected = [result.score, *(each.score for each in result.baselines.values())]
        assert _Surface(record_of(result).get_resampler().problem)(rows) == pytest.approx(expected)
    assert result.plot().axes[0].get_ylabel() == "macro-F1"


def test_a_held_out_score_pools_the_rows_and_its_error_matches_the_bootstrap():
    scores, labels = grades(600)
    result = et.tune(CutPoints(metric="qwk"), Predictions(scores["a"], labels))
    rounding = result.cross_validate()["rounding"]
    rounded = np.clip(np.floor(scores["a"] + 0.5), 1, 4).astype(int)
    assert rounding.score == pytest.approx(cohen_kappa_score(labels, rounded, weights="quadratic"))

    def kappa(rows):
        true, given = labels[rows], rounded[rows]
        chance = true.var() + given.var() + (true.mean() - given.mean()) ** 2
        return 1 - np.mean((true - given) ** 2) / chance

    resampled = list(map(kappa, seeded(0).integers(0, 600, (1000, 600))))
    assert rounding.error == pytest.approx(np.std(resampled), rel=0.1)


def test_a_tuned_family_scores_rows_that_lack_a_class():
    scores, labels = grades()
    result = et.tune(CutPoints(metric="accuracy"), Predictions(scores["a"], labels))
    values, labels = scores["a"][labels != 2], labels[labels != 2]
    found = et.evaluate(result.family, Predictions(values, labels), result.params)
    assert float(found) == pytest.approx(np.mean(result.apply(values, params="optimum") == labels))


def test_frames_are_matched_by_name_and_index():
    tables, labels = animals()
    ids = [f"r{row}" for row in range(len(labels))]
    frames = {name: pd.DataFrame(each, ids, KINDS) for name, each in tables.items()}
    frames["b"] = frames["b"].iloc[::-1, ::-1]
    shuffled = pd.Series(labels, ids).sample(frac=1, random_state=0)
    family = Blend(["a", "b"])
    assert et.tune(family, Predictions(frames, shuffled)) == et.tune(
        family, Predictions(tables, labels)
    )


def test_labels_that_skip_and_ordered_text():
    values = [1.2, 1.9, 3.4, 4.8]
    result = et.tune(CutPoints(metric="qwk"), Predictions(values, [1, 2, 2, 5]))
    assert result.baselines["rounding"] == ({"cut1": 1.5, "cut2": 3.5}, 1)
    order = ["low", "mid", "high"]
    named = Predictions(values, ["low", "mid", "mid", "high"], classes=order)
    assert et.tune(CutPoints(metric="qwk"), named).apply([0, 2, 9]).tolist() == order


@pytest.mark.parametrize(
    ("family", "scores", "labels", "options", "message"),
    [
        (CutPoints(metric="qwk"), [1, 2, 3], list("abc"), {}, "needs the order"),
        (CutPoints(metric="qwk"), [1, np.nan], [0, 1], {}, r"row 1 \(counting"),
        (CutPoints(metric="qwk"), [1, 2, 3], ["a", np.nan, "b"], {}, "row 1 .* has the label nan"),
        (CutPoints(metric="qwk"), [1, 2], [0, 1, 1], {}, "3 labels for 2 rows"),
        (CutPoints(metric="qwk"), [1, 2], [1, 1], {}, "only one class"),
        (CutPoints(metric="qwk"), range(300), range(300), {}, "limit is 200"),
        (CutPoints(metric="f1"), [1, 2, 3], [0, 1, 2], {}, "use 'f1_macro'"),
        (CutPoints(metric="qwk"), np.eye(3), [0, 1, 2], {}, "one number per row"),
        (CutPoints(metric="f1"), [1, 2], [0, 1], {"where": [({"cut1": 1}, "<=", 2)]}, "limits"),
        (
            CutPoints(metric="qwk"),
            [1, 2, 3],
            [0, 1, 2],
            {"baseline": {"cut1": 2, "cut2": 1}},
            "rising",
        ),
        (
            CutPoints(["a", "b"], metric="f1"),
            {"a": [1, 2], "b": [2, 1]},
            [0, 1],
            {"limits": {"cut1": (1.2, 3)}},
            "fixed",
        ),
        (Blend(["a", "b"]), {"a": [0.1, 0.2]}, [0, 1], {}, "no scores of 'b'"),
        (Blend(["a"]), [3, 0.2], [0, 1], {}, "second class's probability"),
        (ClassWeights(metric="f1"), np.eye(3), [0, 1, 1], {}, "shape is"),
        (ClassWeights(metric=np.eye(3)), np.eye(2), [0, 1], {}, "3 rows, but there are 2"),
        (Blend(MANY), dict.fromkeys(MANY, (0.1, 0.9)), [0, 1], {}, "201 free parameters"),
    ],
)
def test_bad_input_is_refused_with_its_cause(family, scores, labels, options, message):
    with pytest.raises(et.InputError, match=message):
        et.tune(family, Predictions(scores, labels), **options)


def test_a_lone_flawless_model_gets_a_warning():
    _, labels = animals()
    with pytest.warns(UserWarning, match="right on every row"):
        et.tune(ClassWeights(metric="accuracy"), Predictions(labels[:, None] == KINDS, labels))


@pytest.mark.parametrize("metric", ["f1", "balanced_accuracy", "accuracy"])
def test_a_threshold_is_never_below_scikit_learns(metric):
    for seed in range(1 + (metric == "f1")):
        X, y = make_classification(300, weights=[0.8], flip_y=0.2, random_state=seed)
        model = LogisticRegression().fit(X[:100], y[:100])
        X, y = X[100:], y[100:]
        theirs = TunedThresholdClassifierCV(
            model, scoring=metric, thresholds=40, cv="prefit", refit=False
        )
        reached = get_scorer(metric)(theirs.fit(X, y), X, y)
        for family in (CutPoints(metric=metric), ClassWeights(metric=metric)):
            ours = et.tune(family, Predictions(model.predict_proba(X)[:, 1], y))
            assert ours.score >= reached - 1e-12


@pytest.mark.parametrize("low", [0.0, 0.1, 0.3, 0.7, 1.0, -0.7, 123.456])
def test_a_cut_parts_neighbouring_floats_as_a_float_too(low):
    scores = [low, float(np.nextafter(low, np.inf))]
    result = et.tune(CutPoints(metric="accuracy"), Predictions(scores, [0, 1]))
    assert result.score == 1
    assert scores[0] < result.params["cut1"] <= scores[1]


def test_costs_in_a_data_frame_are_not_read_by_position():
    costs = pd.DataFrame([[0, 1], [9, 0]], ["yes", "no"], ["yes", "no"])
    with pytest.raises(et.InputError, match=r"costs\.loc"):
        CutPoints(metric=costs)


ORDER = ["poor", "fair", "good", "excellent"]


def as_words(labels):
    return pd.Categorical.from_codes(labels - 1, ORDER, ordered=True)


@pytest.mark.parametrize(
    "held",
    [
        lambda words: words,
        pd.Series,
        lambda words: pd.DataFrame({"grade": words}),
        lambda words: pl.Series(list(words), dtype=pl.Enum(ORDER)),
        lambda words: pa.chunked_array([pa.array(words)]),
    ],
)
def test_an_ordered_categorical_gives_the_order_of_the_classes(held):
    values, labels = grades()
    family = CutPoints(metric="qwk")
    by_word = et.tune(family, Predictions(values["a"], held(as_words(labels))))
    by_number = et.tune(family, Predictions(values["a"], labels))
    assert (by_word.params, by_word.score) == (by_number.params, by_number.score)
    assert by_word.apply([-9, 9]).tolist() == ["poor", "excellent"]


def test_categories_without_an_order_or_without_names_are_refused_for_cuts():
    values, labels = grades()
    for unordered in (as_words(labels).as_unordered(), pl.Series(list(as_words(labels)))):
        with pytest.raises(et.InputError, match="needs the order"):
            et.tune(CutPoints(metric="qwk"), Predictions(values["a"], unordered))
    with pytest.raises(et.InputError, match="name the ranges"):
        Predictions(values["a"], pd.cut(labels, 4))


def test_probabilities_stay_in_sorted_order_beside_an_ordered_categorical():
    tables, kinds = animals()
    rows = Predictions(tables, pd.Categorical(kinds, KINDS[1:] + KINDS[:1], ordered=True))
    family, equal = Blend(["a", "b"]), {"a": 0.5, "b": 0.5}
    plain = et.evaluate(family, Predictions(tables, kinds), equal)
    assert et.evaluate(family, rows, equal) == plain
    moved = {name: each[:, [1, 2, 0]] for name, each in tables.items()}
    kappa = Blend(["a", "b"], metric="qwk")
    result, stated = et.tune(kappa, rows), Predictions(moved, kinds, classes=KINDS[1:] + KINDS[:1])
    assert result.apply(tables).tolist() == et.tune(kappa, stated).apply(moved).tolist()


@pytest.mark.parametrize("models", [Ridge(), {"a": GaussianNB(), "b": LogisticRegression()}])
def test_the_classifier_follows_an_ordered_categorical(models):
    values, labels = grades()
    X = np.column_stack(list(values.values()))
    by_word = TunedClassifier(models, metric="qwk").fit(X, pd.Series(as_words(labels)))
    by_number = TunedClassifier(models, metric="qwk").fit(X, labels - 1)
    assert by_word.result_.score == by_number.result_.score
    assert by_word.predict(X).tolist() == [ORDER[place] for place in by_number.predict(X)]


@pytest.mark.parametrize(
    ("models", "metric", "words"),
    [
        (Ridge(), "accuracy", ORDER),
        (GaussianNB(), "qwk", ORDER),
        (Ridge(), "f1", ["ok", "bad"] * 2),
    ],
)
def test_the_classifier_refuses_words_whose_order_it_needs(models, metric, words):
    values, labels = grades()
    with pytest.raises(et.InputError, match=r"the order of the classes .* is needed"):
        TunedClassifier(models, metric=metric).fit(
            values["a"][:, None], np.array(words)[labels - 1]
        )


def test_a_stopped_search_varies_only_the_weights(monkeypatch):
    labels = np.arange(240) % 60
    scores = {name: seeded(seed).normal(labels, 3) for seed, name in enumerate("ab")}
    widths, build = [], ReducedSpace.__init__
    monkeypatch.setattr(
        ReducedSpace, "__init__", lambda f, s: widths.append(len(s.names)) or build(f, s)
    )
    result = et.tune(
        CutPoints(["a", "b"], metric="qwk"), Predictions(scores, labels), time_limit=1e-6
    )
    assert (result.status, max(widths)) == ("time_limit", 2)
    assert result.score >= result.baselines["rounding"].score


def test_ctrl_c_while_the_best_cell_is_worked_out_keeps_its_score(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    family, scores, labels = cases()["mixed"]
    whole = et.tune(family, rows := Predictions(scores, labels))
    monkeypatch.setattr("exactune._native.MixedCutsSearch.cell", interrupt)
    stopped = et.tune(family, rows)
    assert (stopped.status, stopped.score) == ("interrupted", whole.score)
    assert stopped.score > max(each.score for each in whole.baselines.values())


@pytest.mark.parametrize("weights", [{}, {"a": 0.5, "b": 0.5}])
def test_a_setting_without_its_cuts_is_not_scored(weights):
    scores = {name: [1, 2, 3] for name in weights or ["a"]}
    family = CutPoints(list(weights) or None, metric="accuracy")
    with pytest.raises(et.InputError, match="cut1"):
        et.evaluate(family, Predictions(scores, [0, 1, 1]), weights)
