"""The optima against brute force, and the metrics against scikit-learn."""

import warnings
from fractions import Fraction
from functools import partial
from itertools import chain

import numpy as np
import pytest
from brute_force import classification as slow
from samples import seeded
from sklearn import metrics

import exactune as et
from exactune.classification import Blend, ClassWeights, CutPoints, Predictions

each_metric = pytest.mark.parametrize("name", slow.METRICS)


def draw(seed, name, rows, most_classes=4):
    """Few distinct scores make ties, and few rows leave classes out."""
    rng = seeded(seed)
    classes = 2 if name in slow.OF_TWO_CLASSES else int(rng.integers(2, most_classes + 1))
    labels = rng.integers(0, classes, rows).tolist()
    return rng, classes, labels, slow.draw_metric(rng, name, classes), slow.draw_weights(rng, rows)


def assert_best(result, expected):
    assert (result.status, result.bound) == ("optimal", result.score)
    # A baseline that rests on a tie may beat every cell of every face.
    if result.score != expected:
        assert result.on_boundary
        assert result.score in [each.score for each in result.baselines.values()]
        assert (result.score > expected) == ("[[" not in repr(result.family))


@each_metric
def test_each_metric_agrees_with_scikit_learn(name):
    for seed in range(12):
        rng, classes, labels, metric, _ = draw(seed, name, 4 + seed, 5)
        weights = rng.uniform(0.1, 3, len(labels)) if seed % 2 else None
        scores = rng.integers(0, 3, (len(labels), classes))
        theirs = {
            "accuracy": metrics.accuracy_score,
            "balanced_accuracy": metrics.balanced_accuracy_score,
            "f1": metrics.f1_score,
            "f0.5": partial(metrics.fbeta_score, beta=0.5),
            "precision": metrics.precision_score,
            "recall": metrics.recall_score,
            "mcc": metrics.matthews_corrcoef,
            "f1_macro": partial(metrics.f1_score, average="macro"),
            "qwk": partial(metrics.cohen_kappa_score, weights="quadratic", labels=range(classes)),
            "costs": lambda t, p, sample_weight, costs=metric: np.average(
                np.array(costs)[t, p], weights=sample_weight
            ),
        }[name]
        with warnings.catch_warnings(action="ignore"):
            expected = theirs(labels, scores.argmax(axis=1), sample_weight=weights)
        predictions = Predictions(scores, labels, classes=range(classes))
        ours = et.evaluate(Blend(["a"], metric=metric), predictions, {"a": 1}, weights=weights)
        assert float(ours) == pytest.approx(np.nan_to_num(expected), abs=1e-12)


@each_metric
def test_cuts_equal_brute_force(name):
    for seed in range(20):
        rng, classes, labels, metric, weights = draw(seed, name, 3 + seed % 12)
        values = (rng.integers(0, 7, len(labels)) + seed % 2 * np.array(labels)).tolist()
        predictions = Predictions(np.array(values) / 10, labels, classes=range(classes))
        result = et.tune(CutPoints(metric=metric), predictions, weights=weights)
        found = slow.best(metric, labels, slow.cut_predictions(values, classes), weights, classes)
        assert (result.score, result.status) == (found, "optimal")
        assert result.score == slow.score(
            metric,
            labels,
            result.apply(np.array(values) / 10, params="optimum").tolist(),
            weights,
            classes,
        )


@each_metric
def test_cuts_within_limits_and_on_a_step_equal_brute_force(name):
    for seed in range(12):
        rng, classes, labels, metric, weights = draw(seed, name, 10)
        values = rng.integers(0, 12, len(labels)).tolist()
        limits = {f"cut{number}": (3, 9) for number in range(1, classes)}
        step, places = [(None, range(3, 10)), (2, [4, 6, 8])][seed % 2]
        predictions = Predictions(values, labels, classes=range(classes))
        result = et.tune(
            CutPoints(metric=metric), predictions, weights=weights, limits=limits, step=step
        )
        candidates = slow.cut_predictions(values, classes, places)
        assert result.score == slow.best(metric, labels, candidates, weights, classes)
        assert all(3 <= cut <= 9 and not cut % (step or cut) for cut in result.params.values())


def test_macro_f1_cuts_on_enough_rows_to_drop_blocks():
    for seed in range(2):
        rng = seeded(seed)
        labels = rng.choice([0, 1, 2] if seed else [0, 2], 60).tolist()
        values = np.rint(4 * (labels + rng.normal(0, 0.8, 60))).astype(int).tolist()
        result = et.tune(
            CutPoints(metric="f1_macro"), Predictions(values, labels, classes=range(3))
        )
        assert result.score == slow.best(
            "f1_macro", labels, slow.cut_predictions(values, 3), None, 3
        )


@each_metric
def test_cuts_with_weights_equal_brute_force(name):
    for seed in range(6):
        models = "abc"[: 2 + seed % 2]
        rng, classes, labels, metric, weights = draw(seed, name, 5 if seed % 2 else 9, 3)
        rows = rng.integers(0, 4, (len(labels), len(models)))
        scores = dict(zip(models, rows.T / 4, strict=True))
        predictions = Predictions(scores, labels, classes=range(classes))
        result = et.tune(CutPoints(list(models), metric=metric), predictions, weights=weights)
        candidates = slow.mixed_cut_predictions(rows.tolist(), classes)
        assert_best(result, slow.best(metric, labels, candidates, weights, classes))


@each_metric
def test_no_face_beats_the_best_cuts_with_weights(name):
    """Rows that tie on a face share a class there, and a cut's gap lasts into the next cell."""
    for seed in range(4):
        rng, classes, labels, metric, weights = draw(seed, name, 7, 3)
        rows = rng.integers(0, 3, (len(labels), 3))
        predictions = Predictions(
            dict(zip("abc", rows.T, strict=True)), labels, classes=range(classes)
        )
        result = et.tune(CutPoints(list("abc"), metric=metric), predictions, weights=weights)
        faces = [slow.cut_predictions(own, classes) for own in rows.T.tolist()]
        faces += [
            slow.mixed_cut_predictions(np.delete(rows, n, 1).tolist(), classes) for n in range(3)
        ]
        best = slow.best(metric, labels, chain(*faces), weights, classes)
        assert result.bound == result.score
        assert result.score <= best if name == "costs" else result.score >= best


@each_metric
def test_the_bounds_on_cuts_with_weights_lose_no_cell(name):
    """With these many rows, most are folded and most regions dropped."""
    rng, classes, labels, metric, weights = draw(1, name, 40)
    rows = np.rint(5 * (np.array(labels)[:, None] + rng.normal(0, 0.8, (40, 2)))).astype(int)
    tune = partial(et.tune, weights=weights, n_jobs=1)
    result = tune(
        CutPoints(["a", "b"], metric=metric),
        Predictions({"a": rows[:, 0], "b": rows[:, 1]}, labels, classes=range(classes)),
    )
    pairs = [(a, b) for a in rows.tolist() for b in rows.tolist()]
    scores = [
        tune(
            CutPoints(metric=metric),
            Predictions(
                rows @ [x.numerator, x.denominator - x.numerator], labels, classes=range(classes)
            ),
        ).score
        for x, _ in slow.inner_weights(pairs)
    ]
    assert result.score == (min(scores) if name == "costs" else max(scores))


@each_metric
def test_blends_equal_brute_force(name):
    for seed in range(6):
        models = "abc"[: 2 + seed % 2]
        rng, classes, labels, metric, weights = draw(seed, name, 9 if seed % 2 else 40, 3)
        rows = rng.integers(0, 4 if seed % 2 else 11, (len(labels), classes, len(models)))
        scores = {model: rows[:, :, place] / 10 for place, model in enumerate(models)}
        predictions = Predictions(scores, labels, classes=range(classes))
        result = et.tune(Blend(list(models), metric=metric), predictions, weights=weights)
        candidates = slow.vote_predictions(rows.tolist())
        assert_best(result, slow.best(metric, labels, candidates, weights, classes))


def assert_best_of_the_partition(family, predictions, weights):
    result, scores = et.tune(family, predictions, weights=weights), []
    for used in slow.subsets(result.space.names):
        limits = {name: (0, 0) for name in result.space.names if name not in used}
        scores += [
            c.score for c in et.partition(family, predictions, weights=weights, limits=limits)
        ]
    assert_best(result, min(scores) if "[[" in repr(family) else max(scores))


BOUNDED = ["accuracy", "balanced_accuracy", "f1_macro", "costs"]


@pytest.mark.parametrize("name", BOUNDED)
@pytest.mark.parametrize(("models", "rows"), [("ab", 200), ("abc", 24), ("abcd", 10)])
def test_the_bounds_on_blends_lose_no_cell(name, models, rows):
    """The partition uses no bounds. Few levels put many boundaries through the corners."""
    for seed in range(16):
        rng, classes, labels, metric, weights = draw(seed, name, rows, 3)
        scores = {m: rng.integers(0, 1000 if seed % 2 else 4, (rows, classes)) for m in models}
        predictions = Predictions(scores, labels, classes=range(classes))
        assert_best_of_the_partition(Blend(list(models), metric=metric), predictions, weights)


@pytest.mark.parametrize("name", BOUNDED)
@pytest.mark.parametrize(("most_classes", "rows"), [(3, 40), (4, 10)])
def test_the_bounds_on_class_weights_lose_no_cell(name, most_classes, rows):
    for seed in range(16):
        rng, classes, labels, metric, weights = draw(seed, name, rows, most_classes)
        scores = rng.integers(-100 * (seed % 4 == 3), 1000 if seed % 2 else 4, (rows, classes))
        # Negative scores look like logits.
        predictions = Predictions(scores, labels, classes=range(classes), as_given=True)
        assert_best_of_the_partition(ClassWeights(metric=metric), predictions, weights)


@each_metric
def test_class_weights_equal_brute_force(name):
    for seed in range(6):
        rng, classes, labels, metric, weights = draw(seed, name, 11, 3)
        rows = rng.integers(0, 4, (len(labels), classes))
        predictions = Predictions(rows / 10, labels, classes=range(classes))
        result = et.tune(ClassWeights(metric=metric), predictions, weights=weights)
        candidates = slow.vote_predictions([np.diag(row).tolist() for row in rows])
        assert_best(result, slow.best(metric, labels, candidates, weights, classes))


def test_a_value_at_a_cut_goes_up_and_the_first_of_equal_classes_wins():
    cuts = et.tune(CutPoints(metric="accuracy"), Predictions([0.1, 0.5], ["no", "yes"]))
    assert cuts.apply([0.3, 0.29999999999999993], params={"cut1": 0.3}).tolist() == ["yes", "no"]
    assert cuts.apply([1 / 3], params={"cut1": Fraction(1, 3)}).tolist() == ["no"]
    # In floats, 0.1 + 0.2 is more than 0.3 + 0.
    scores = {"a": [[0.3, 0.1]], "b": [[0.0, 0.2]]}
    blend = et.tune(Blend(["a", "b"]), Predictions(scores, [1], classes=[0, 1]))
    assert blend.apply(scores, params={"a": 0.5, "b": 0.5}).tolist() == [0]


def test_cuts_do_not_count_as_free_parameters():
    labels = np.repeat(np.arange(30), 2)
    scores = {"good": 3.0 * labels, "noise": seeded(0).normal(0, 30, 60)}
    assert et.tune(CutPoints(list(scores), metric="qwk"), Predictions(scores, labels)).score == 1


def test_threads_share_a_long_search():
    rng = seeded(0)
    labels = rng.integers(0, 3, 300)
    tables = {name: rng.random((300, 3)) * 0.7 + 0.3 * np.eye(3)[labels] for name in "abc"}
    values = {name: labels + rng.normal(0, 0.7, 300) for name in "abc"}
    for family, scores in [(Blend, tables), (CutPoints, values)]:
        tune = partial(et.tune, family(list("abc"), metric="qwk"), Predictions(scores, labels))
        assert tune(n_jobs=1) == tune(n_jobs=3)
