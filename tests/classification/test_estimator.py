"""Inputs, held-out scores, pages and the estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from samples import seeded
from sklearn.base import clone
from sklearn.datasets import load_iris, make_classification
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    GroupShuffleSplit,
    KFold,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

import exactune as et
from exactune.classification import Blend, ClassWeights, CutPoints, TunedClassifier

ESTIMATORS = {
    ClassWeights: LogisticRegression(),
    Blend: [("linear", LogisticRegression()), ("bayes", GaussianNB())],
    CutPoints: {"ridge": Ridge(), "tree": DecisionTreeRegressor(random_state=0)},
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.slow
def test_scikit_learns_estimator_checks(kind):
    # The advice takes most of a fit's time, and one kind shows that it passes the checks.
    params = None if kind is ClassWeights else "optimum"
    model = TunedClassifier(ESTIMATORS[kind], metric="accuracy", cv=2, params=params, n_jobs=1)
    unordered = {"check_classifiers_classes": "Regressors refuse words that have no order."}
    # scikit-learn expects the same of its own TunedThresholdClassifierCV.
    reason = "A repeated row is several examples to the advice, and a weighted row is one."
    expected = {f"check_sample_weight_equivalence_on_{k}_data": reason for k in ("dense", "sparse")}
    check_estimator(
        model, expected_failed_checks=expected | (unordered if kind is CutPoints else {})
    )


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.slow
def test_the_classifier_in_a_pipeline_under_cross_validation_and_pickled(kind):
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(
        StandardScaler(), TunedClassifier(ESTIMATORS[kind], metric="qwk", cv=3)
    )
    assert cross_val_score(pipeline, X, y + 5, cv=2).min() > 0.85
    restored = pickle.loads(pickle.dumps(pipeline.fit(X, y + 5)))
    assert type(restored[-1].result_.family) is kind
    assert restored.predict(X).tolist() == pipeline.predict(X).tolist()


def test_a_named_estimators_options_can_be_searched():
    model = TunedClassifier([("a", Ridge()), ("b", Ridge())], metric="qwk")
    model.set_params(a__alpha=3, b=DecisionTreeRegressor(), b__max_depth=2)
    assert (model.get_params()["a__alpha"], model.estimators[1][1].max_depth) == (3, 2)


def test_the_classifier_tunes_the_threshold_of_two_classes_with_the_weights():
    X, y = make_classification(300, weights=[0.9], flip_y=0.2, random_state=0)
    model = TunedClassifier(ESTIMATORS[Blend], metric="f1").fit(X, y)
    assert model.result_.score > model.result_.baselines["rounding"].score
    words = TunedClassifier(ESTIMATORS[Blend], metric="f1").fit(X, np.where(y, "high", "low"))
    assert (words.predict(X) == "high").tolist() == model.predict(X).tolist()


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_the_classifier_holds_groups_out_together():
    rng, groups = seeded(0), np.tile(np.arange(60), 3)
    X, coin_flips = rng.normal(size=(60, 4))[groups], rng.integers(0, 2, 60)[groups]
    model = TunedClassifier(KNeighborsClassifier(1), metric="accuracy")
    for cv in (5, GroupKFold(3)):
        assert model.set_params(cv=cv).fit(X, coin_flips, groups).result_.score < 0.7
    with pytest.raises(et.InputError, match="such as GroupKFold"):
        model.set_params(cv=KFold(3)).fit(X, coin_flips, groups)


@pytest.mark.slow
def test_the_folds_keep_the_labels_that_an_estimators_options_name():
    X, y = make_classification(200, 6, n_informative=4, n_classes=3, random_state=0)
    plain, shifted = (
        TunedClassifier(LogisticRegression(class_weight={1 + n: 20}), metric="qwk").fit(X, y + n)
        for n in (0, 1)
    )
    assert shifted.result_.score == plain.result_.score
    assert (shifted.predict(X) - 1).tolist() == plain.predict(X).tolist()


def noisy(classes, rows=90):
    y = np.arange(rows) % classes
    return seeded(classes).normal(np.eye(classes)[y]), y


SPLITS = {
    "in time": TimeSeriesSplit(3, gap=2),
    "shuffled": ShuffleSplit(4, test_size=0.3, random_state=0),
    "repeated": RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0),
    "by group": GroupShuffleSplit(3, test_size=0.4, random_state=0),
    "masks": [(np.arange(90) % 2 == 0, np.arange(90) % 4 == 1)],
}


@pytest.mark.parametrize("name", SPLITS)
def test_tuning_scores_each_splits_weighted_predictions(name):
    (X, y), cv, weights = noisy(3), SPLITS[name], seeded(0).random(90)
    groups = np.arange(90) // 6 if name == "by group" else None
    splits = cv if name == "masks" else list(cv.split(X, y, groups))
    inner = make_pipeline(StandardScaler(), GaussianNB())
    model = TunedClassifier(inner, metric="accuracy", cv=cv).fit(X, y, groups, weights)
    parts = []
    for fit, test in splits:
        own = clone(inner).fit(X[fit], y[fit], gaussiannb__sample_weight=weights[fit])
        scores = own.predict_proba(X[test]) * list(model.result_.params.values())
        parts.append([y[test], scores.argmax(axis=1), weights[test]])
    true, predicted, counted = np.hstack(parts)
    expected = accuracy_score(true, predicted, sample_weight=counted)
    assert float(model.result_.score) == pytest.approx(expected)
    priors = model.estimators_["model"][-1].class_prior_
    assert priors == pytest.approx(np.bincount(y, weights) / weights.sum())


def test_repeating_the_splits_does_not_shrink_the_standard_error():
    (X, y), errors = noisy(3), []
    for repeats in (1, 4):
        cv = list(KFold(3).split(X)) * repeats
        result = TunedClassifier(GaussianNB(), metric="accuracy", cv=cv).fit(X, y).result_
        errors.append(result.cross_validate(2)["equal"].error)
    assert errors[1] == pytest.approx(errors[0])


def test_a_class_may_be_missing_from_the_past():
    X, y = noisy(3)
    y[:30] %= 2
    model = TunedClassifier(GaussianNB(), metric="f1_macro", cv=TimeSeriesSplit(2)).fit(X, y)
    assert set(model.predict(X)) == {0, 1, 2}


def test_a_precomputed_kernel_is_split_both_ways():
    X, y = noisy(3)
    by_kernel = TunedClassifier(SVR(kernel="precomputed"), metric="qwk").fit(X @ X.T, y)
    plain = TunedClassifier(SVR(kernel="linear"), metric="qwk").fit(X, y)
    assert by_kernel.result_.score == plain.result_.score


def test_weights_reach_a_wrapped_estimator_or_are_refused():
    (X, y), weights = noisy(2), np.arange(90) % 2 * 2 + 1
    search = GridSearchCV(GaussianNB(), {}, cv=2)
    model = TunedClassifier(search, metric="f1", cv=2).fit(X, y, sample_weight=weights)
    assert model.estimators_["model"].best_estimator_.class_prior_.tolist() == [0.25, 0.75]
    with pytest.raises(et.InputError, match="takes no sample_weight"):
        TunedClassifier(KNeighborsClassifier(), metric="f1").fit(X, y, sample_weight=weights)


@pytest.mark.parametrize(
    ("cv", "words"), [([(range(60), range(50, 90))], "also fits"), ([], "no row")]
)
def test_splits_that_hold_nothing_out_are_refused(cv, words):
    with pytest.raises(et.InputError, match=words):
        TunedClassifier(GaussianNB(), metric="f1", cv=cv).fit(*noisy(2))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("models", [1, 2])
@pytest.mark.parametrize("params", [None, "optimum", "tied"])
def test_the_likeliest_class_is_the_predicted_one(classes, models, params):
    (X, y), words = noisy(classes), ["c", "a", "b"][:classes]
    # Trees give probabilities of 0 and 1, which tie under equal weights.
    trees = {name: DecisionTreeClassifier(max_features=1, random_state=ord(name)) for name in "xy"}
    if params == "tied":
        params = "rounding" if (classes, models) == (2, 2) else "equal"
    model = TunedClassifier(dict([*trees.items()][:models]), metric="qwk", cv=2, params=params)
    model.fit(X, pd.Categorical.from_codes(y, words, ordered=True))
    chances = model.predict_proba(new := seeded(9).normal(size=(200, classes)))
    assert model.classes_[chances.argmax(axis=1)].tolist() == model.predict(new).tolist()
    assert chances.sum(axis=1) == pytest.approx(1)


def test_the_probabilities_are_the_blends_and_regressors_have_none():
    X, y = noisy(3)
    params = {"linear": 0.2, "bayes": 0.8}
    model = TunedClassifier(ESTIMATORS[Blend], metric="accuracy", params=params).fit(X, y)
    mean = sum(params[name] * each.predict_proba(X) for name, each in model.estimators_.items())
    assert model.predict_proba(X) == pytest.approx(mean)
    assert not hasattr(TunedClassifier(Ridge(), metric="qwk"), "predict_proba")


def test_in_time_no_fold_of_the_advice_tunes_on_later_rows():
    model = TunedClassifier(GaussianNB(), metric="f1", cv=TimeSeriesSplit(4)).fit(*noisy(2))
    validation = model.result_._record.validation()
    assert len(validation.tests) == 5
    for training, test in zip(validation._trainings, validation.tests, strict=True):
        assert np.flatnonzero(training).max() < np.flatnonzero(test).min()


def test_a_single_group_is_refused():
    with pytest.raises(et.InputError, match="one group"):
        TunedClassifier(GaussianNB(), metric="f1").fit(*noisy(2), groups=[7] * 90)
