"""Which class a score is for, and the order of the classes."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import seeded
from sklearn.metrics import f1_score
from sklearn.naive_bayes import GaussianNB

import exactune as et
from exactune._results import definition_of
from exactune.classification import Blend, ClassWeights, CutPoints, Predictions, TunedClassifier

RNG = seeded(0)
IS_RARE = RNG.random(90) < 0.2
RISK = {n: np.clip(0.25 + 0.4 * IS_RARE + RNG.normal(0, 0.17, 90), 0, 1).round(3) for n in "ab"}
PLACES = RNG.integers(0, 3, 90)
TABLE = 0.7 * RNG.dirichlet([1, 1, 1], 90) + 0.3 * np.eye(3)[PLACES]
KINDS = np.array(["cat", "dog", "fox"])
FAMILIES = [
    CutPoints(metric="f1"),
    CutPoints(["a", "b"], metric="f1"),
    Blend(["a", "b"], metric="balanced_accuracy"),
    ClassWeights(metric="f1"),
]


def printed(result, scores):
    exec(result.export("python").code, code := {})
    return code["predict"](scores).tolist()


def applied(result, scores, folder):
    """The classes, on which the result, its saved form, its pickle and its code must agree."""
    result.save(folder / "result.json")
    found = result.apply(scores).tolist()
    assert et.load(folder / "result.json").apply(scores).tolist() == found
    assert pickle.loads(pickle.dumps(result)).apply(scores).tolist() == found
    assert printed(result, scores) == found
    return found


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
@pytest.mark.parametrize(
    ("usual", "rare"),
    [("ok", "fraud"), ("fine", "fraud"), ("low", "high"), ("not sick", "sick"), ("No", "Yes")],
)
def test_the_names_of_two_classes_change_nothing(family, usual, rare, tmp_path):
    scores = RISK if definition_of(family).names else RISK["a"]
    plain = et.tune(family, Predictions(scores, IS_RARE))
    named = et.tune(family, Predictions(scores, labels := np.where(IS_RARE, rare, usual)))
    assert named.score == plain.score
    assert et.evaluate(named.family, Predictions(scores, labels), named.exact_params) == named.score
    assert applied(named, scores, tmp_path) == np.where(plain.apply(scores), rare, usual).tolist()


@pytest.mark.parametrize("title", ["no", "prob_no", ".pred_no", "P(no)", "probNo", "no_score"])
def test_a_lone_column_counts_for_the_class_in_its_title(title, tmp_path):
    labels, family = np.where(IS_RARE, "yes", "no"), CutPoints(metric="f1")
    plain = et.tune(family, Predictions(RISK["a"], labels))
    result = et.tune(family, Predictions(frame := pd.DataFrame({title: 1 - RISK["a"]}), labels))
    expected = plain.apply(RISK["a"]).tolist()
    assert applied(result, frame, tmp_path) == applied(result, 1 - RISK["a"], tmp_path) == expected
    assert result.apply(pd.Series(RISK["a"], name="prob_yes")).tolist() == expected


def test_a_threshold_lies_on_the_scores_as_they_are_given():
    family, scores = CutPoints(metric="accuracy"), 1 - RISK["a"]
    result = et.tune(family, Predictions(scores, np.where(IS_RARE, "high", "low")))
    assert result.params == et.tune(family, Predictions(scores, ~IS_RARE)).params


def test_a_number_in_a_title_is_a_class_only_if_the_scores_bear_it_out():
    family, labels = CutPoints(metric="f1"), IS_RARE.astype(int)
    plain = et.tune(family, Predictions(RISK["a"], labels))
    for scores in (RISK["a"], 1 - RISK["a"]):
        column = pd.Series(scores, name="pred_0")
        assert et.tune(family, Predictions(column, labels)).score == plain.score
    with pytest.raises(et.InputError, match="'p0' may be for the class 0"):
        plain.apply(pd.Series(RISK["a"], name="p0"))


@pytest.mark.parametrize(
    ("family", "scores", "labels", "message"),
    [
        (CutPoints(metric="f1"), 1 - RISK["a"], IS_RARE, "fall along the classes False, True"),
        (Blend(["a", "b"]), RISK | {"b": 1 - RISK["b"]}, IS_RARE, "of the model 'b' fall"),
        (CutPoints(metric="qwk"), -PLACES + RISK["a"], PLACES, "fall along"),
        (
            ClassWeights(metric="accuracy"),
            TABLE[:, ::-1] ** 2 + np.eye(3)[2 - PLACES],
            PLACES,
            "for 0 are lower",
        ),
        (CutPoints(metric="accuracy"), [0.9, 0.2, 0.4], list("uvv"), "not clear which"),
        (CutPoints(metric="f1"), 1 - RISK["a"], np.where(IS_RARE, "fraud", "ok"), "positive one"),
        (
            ClassWeights(metric="f1"),
            pd.DataFrame({"fraud": RISK["a"], "ok": 1 - RISK["a"]}),
            np.where(IS_RARE, "fraud", "ok"),
            "positive one",
        ),
        (Blend(["a", "b"]), {"a": TABLE, "b": np.log(TABLE)}, PLACES, "'b' are no probabilities"),
        (ClassWeights(metric="accuracy"), np.log(TABLE), PLACES, "negative scores"),
        (ClassWeights(metric="f1"), RISK["a"] * 1e-14, IS_RARE, "class True have a score"),
        (
            Blend(["a", "b"]),
            {"a": np.tile(RISK["a"], 2), "b": np.tile(IS_RARE, 2)},
            np.tile(IS_RARE, 2),
            "'b' is right on every row",
        ),
        (CutPoints(metric="accuracy"), [1, 2], ["Ok", "ok"], "different classes"),
        (CutPoints(metric="accuracy"), [1, 2], ["nan", "ok"], "looks like a gap"),
    ],
)
def test_doubtful_scores_are_refused_unless_used_as_given(family, scores, labels, message):
    with pytest.raises(et.InputError, match=f"{message}.*as_given=True"):
        et.tune(family, Predictions(scores, labels))
    assert et.tune(family, Predictions(scores, labels, as_given=True)).status == "optimal"


def test_f1_is_that_of_the_last_of_the_stated_classes(tmp_path):
    labels = np.where(IS_RARE, "fraud", "ok")
    frame = pd.DataFrame({"fraud": RISK["a"], "ok": 1 - RISK["a"]})
    ordered = pd.Categorical(labels, ["ok", "fraud"], ordered=True)
    for family in (ClassWeights(metric="f1"), CutPoints(metric="f1")):
        for scores, rows in [
            (frame, Predictions(frame, labels, classes=["ok", "fraud"])),
            (frame.to_numpy(), Predictions(frame.to_numpy(), ordered)),
        ]:
            found = applied(result := et.tune(family, rows), scores, tmp_path)
            advised = et.evaluate(result.family, rows, result.advice().params)
            assert float(advised) == pytest.approx(f1_score(labels, found, pos_label="fraud"))


@pytest.mark.parametrize("titles", ["p_cat p_dog p_fox", "c1 c2 c3", "catProb dogProb foxProb"])
def test_new_frames_are_matched_by_the_titles_in_tuning(titles, tmp_path):
    frame = pd.DataFrame(TABLE, columns=titles.split())
    result = et.tune(ClassWeights(metric="accuracy"), Predictions(frame, KINDS[PLACES]))
    moved = frame.iloc[:, [2, 0, 1]]
    for new in (moved, pl.DataFrame(moved.to_dict("list"))):
        assert applied(result, new, tmp_path) == result.apply(TABLE).tolist()
    with pytest.raises(et.InputError, match=r"no column for|name them alike"):
        result.apply(moved.set_axis([*moved.columns[:2], "other"], axis=1))


def test_costs_go_by_name_or_by_a_position_that_is_not_in_doubt():
    labels = np.where(IS_RARE, "fraud", "ok")
    by_name = {"fraud": {"fraud": 0, "ok": 9}, "ok": {"ok": 0, "fraud": 1}}
    plain = et.tune(CutPoints(metric=[[0, 1], [9, 0]]), Predictions(RISK["a"], IS_RARE))
    family = pickle.loads(pickle.dumps(CutPoints(metric=by_name)))
    assert et.tune(family, Predictions(RISK["a"], labels)).score == plain.score
    with pytest.raises(et.InputError, match="give the costs by name"):
        et.tune(CutPoints(metric=[[0, 1], [9, 0]]), Predictions(RISK["a"], labels))


def test_weighted_cuts_keep_small_scores_apart_or_refuse_them(tmp_path):
    family, tiny = CutPoints(["a", "b"], metric="f1"), {n: s * 1e-20 for n, s in RISK.items()}
    result = et.tune(family, Predictions(tiny, IS_RARE))
    plain = et.tune(family, Predictions(RISK, IS_RARE))
    assert result.score == plain.score
    assert applied(result, tiny, tmp_path) == plain.apply(RISK).tolist()
    assert result.apply({"a": [0.5], "b": [0.5]}).tolist() == [True]
    tiny["a"][IS_RARE.argmax()] = 0.9
    with pytest.raises(et.InputError, match="tune on their logarithms"):
        et.tune(family, Predictions(tiny, IS_RARE))


def test_a_threshold_on_two_columns_of_logits_is_as_good_as_their_blend(tmp_path):
    logits = {name: np.column_stack([RISK["b"], 6 * own - 2]) for name, own in RISK.items()}
    rows = Predictions(logits, IS_RARE)
    result = et.tune(CutPoints(["a", "b"], metric="f1"), rows)
    assert result.score >= et.tune(Blend(["a", "b"], metric="f1"), rows).score
    advised = et.evaluate(result.family, Predictions(logits, IS_RARE), result.advice().params)
    assert f1_score(IS_RARE, applied(result, logits, tmp_path)) == pytest.approx(advised)


@pytest.mark.parametrize("classes", [("A", "B"), ("B", "M"), ("M", "B")])
def test_a_model_named_by_a_letter_is_not_taken_for_that_class(classes):
    family, labels = Blend(["a", "b"]), np.where(IS_RARE, classes[1], classes[0])
    titled = Predictions({name: pd.Series(own, name=name) for name, own in RISK.items()}, labels)
    assert et.tune(family, titled).score == et.tune(family, Predictions(RISK, IS_RARE)).score


def test_a_model_a_little_worse_than_chance_may_stand_beside_others():
    rng = seeded(1)
    labels = rng.integers(0, 2, 4000)
    shares = {"good": 0.9, "poor": 0.44, "turned": 0.15}
    votes = {n: np.where(rng.random(4000) < own, labels, 1 - labels) for n, own in shares.items()}
    rows = Predictions(votes, labels)
    assert et.tune(Blend(["good", "poor"]), rows).params["good"] > 0.5
    for names in (["good", "turned"], ["poor"]):
        with pytest.raises(et.InputError, match="fall along"):
            et.tune(Blend(names), rows)


@pytest.mark.parametrize(("odd", "message"), [("Cat", "different classes"), ("nan", "a gap")])
def test_tuned_classifier_refuses_odd_labels_unless_as_given(odd, message):
    labels = np.array(["cat", "dog", odd])[PLACES]
    model = TunedClassifier(GaussianNB(), metric="accuracy", n_jobs=1)
    with pytest.raises(et.InputError, match=message):
        model.fit(TABLE, labels)
    assert odd in model.set_params(as_given=True).fit(TABLE, labels).classes_


def test_tuned_classifier_trusts_its_own_flawless_folds():
    labels = np.arange(120) % 3
    points = 20 * labels[:, None] + seeded(2).normal(size=(120, 1))
    models = {"sharp": GaussianNB(), "smooth": GaussianNB(var_smoothing=1)}
    result = TunedClassifier(models, metric="accuracy", n_jobs=1).fit(points, labels).result_
    assert result.score == 1


@pytest.mark.parametrize(("models", "is_refused"), [(19, True), (20, False)])
def test_one_reversed_model_in_twenty_is_only_a_bad_model(models, is_refused):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 300)
    scores = {f"m{i}": 0.3 * labels + 0.7 * rng.random(300) for i in range(models)}
    rows, equal = Predictions(scores | {"m0": 1 - scores["m0"]}, labels), dict.fromkeys(scores, 1)
    if is_refused:
        with pytest.raises(et.InputError, match="'m0' fall along"):
            et.evaluate(Blend(list(scores)), rows, equal)
    else:
        assert et.evaluate(Blend(list(scores)), rows, equal) > 0.9
