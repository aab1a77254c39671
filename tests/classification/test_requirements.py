"""Requirements on the outcomes of a threshold: the optima, the refusals, and what is shown."""

import json
import pickle
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from brute_force import classification as slow
from samples import seeded
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score

import exactune as et
from exactune.classification import Blend, CutPoints, Predictions, TunedClassifier
from exactune.pricing import Tariff

SCORES, LABELS = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8], [0, 1, 0, 0, 1, 1, 0, 1]
ROWS, RECALL = Predictions(SCORES, LABELS), CutPoints(metric="recall")


def draw_requirements(rng):
    """Limits in sixths are often met exactly, and now and then cannot be met."""
    require = {}
    for name in rng.choice(slow.OUTCOMES, rng.integers(1, 4), replace=False).tolist():
        low, high = sorted(Fraction(int(x), 6) for x in rng.integers(0, 7, 2))
        require[name] = [(low, None), (None, high), (low, high), (high, None)][rng.integers(4)]
    return require


def assert_best(family, rows, labels, candidates, require, metric, weights, **options):
    def tuned():
        predictions = Predictions(rows, labels, classes=[0, 1], as_given=True)
        return et.tune(family, predictions, weights=weights, require=require, n_jobs=1, **options)

    if not (allowed := slow.meeting(require, labels, candidates, weights)):
        with pytest.raises(et.InputError, match="no setting has"):
            tuned()
        return
    result, best = tuned(), slow.best(metric, labels, allowed, weights, 2)
    assert (result.score, result.bound, result.status) == (best, best, "optimal")
    predicted = result.apply(rows, params="optimum").tolist()
    assert tuple(predicted) in allowed
    assert result.outcomes == {n: slow.score(n, labels, predicted, weights, 2) for n in require}


@pytest.mark.parametrize("name", slow.METRICS)
def test_a_threshold_equals_brute_force(name):
    for seed in range(16):
        rng = seeded(100 * slow.METRICS.index(name) + seed)
        labels = rng.integers(0, 2, 2 + seed).tolist()
        values = (rng.integers(0, 7, len(labels)) + 2 * np.array(labels)).tolist()
        metric, weights = slow.draw_metric(rng, name, 2), slow.draw_weights(rng, len(labels))
        options, places = {}, None
        if seed % 4 == 3:
            options, places = {"step": 2, "limits": {"cut1": (1, 7)}}, [2, 4, 6]
        candidates = slow.cut_predictions(values, 2, places)
        case = values, labels, candidates, draw_requirements(rng), metric, weights
        assert_best(CutPoints(metric=metric), *case, **options)


@pytest.mark.parametrize("name", slow.METRICS)
def test_a_threshold_with_weights_equals_brute_force(name):
    for seed in range(6):
        rng, models = seeded(100 * slow.METRICS.index(name) + seed), "abc"[: 2 + (seed == 0)]
        labels = rng.integers(0, 2, 5 if seed == 0 else 14).tolist()
        rows = rng.integers(0, 6, (len(labels), len(models))) + np.array(labels)[:, None]
        metric, weights = slow.draw_metric(rng, name, 2), slow.draw_weights(rng, len(labels))
        candidates = slow.mixed_cut_predictions(rows.tolist(), 2)
        scores = dict(zip(models, rows.T, strict=True))
        case = scores, labels, candidates, draw_requirements(rng), metric, weights
        assert_best(CutPoints(list(models), metric=metric), *case)


def test_weights_on_a_step_equal_brute_force():
    for seed in range(12):
        rng = seeded(seed)
        labels = rng.integers(0, 2, 10).tolist()
        a, b = rng.integers(0, 4, (2, 10)) + labels
        candidates = [
            each for k in range(5) for each in slow.cut_predictions(list(k * a + (4 - k) * b), 2)
        ]
        case = {"a": a, "b": b}, labels, candidates, draw_requirements(rng), "f2", None
        assert_best(CutPoints(["a", "b"], metric="f2"), *case, step=0.25)


def test_of_equal_recalls_the_one_with_the_fewest_false_alarms_is_taken():
    result = et.tune(RECALL, ROWS, require={"precision": (0.6, None)})
    assert (result.params, result.outcomes) == ({"cut1": 0.45}, {"precision": Fraction(3, 4)})


def test_flagging_nothing_has_no_precision():
    rows = Predictions([0.1, 0.2, 0.3], [0, 1, 0])
    with pytest.raises(et.InputError, match=r"highest precision is 0\.5$"):
        et.tune(CutPoints(metric="accuracy"), rows, require={"precision": (0.6, None)})


def test_the_error_says_what_can_be_reached():
    with pytest.raises(et.InputError) as error:
        et.tune(RECALL, ROWS, require={"precision": (0.7, None), "recall": (0.9, None)})
    assert str(error.value) == (
        "no setting has precision >= 0.7 and recall >= 0.9 on these examples; "
        "with recall >= 0.9, the highest precision is 0.5714; "
        "with precision >= 0.7, the highest recall is 0.75"
    )


def many_models(count, rows):
    rng = seeded(0)
    labels = rng.integers(0, 2, rows)
    scores = {f"m{n}": labels * (n % 3) / 2 + rng.normal(0, 1, rows) for n in range(count)}
    return CutPoints(list(scores), metric="recall"), Predictions(scores, labels, as_given=True)


def test_many_weights_are_searched_within_the_requirement():
    result = et.tune(*many_models(9, 150), require={"precision": (0.97, None)})
    assert (result.status, result.bound) == ("unproved", 1)
    assert result.outcomes["precision"] >= 0.97
    assert result.score > result.baselines["equal"].score


def test_a_search_without_a_proof_does_not_claim_that_there_is_no_setting():
    require = {"recall": (1, None), "flagged": (None, 0.1)}
    with pytest.raises(et.InputError, match=r"stopped before .* not known whether there is one"):
        et.tune(*many_models(9, 40), require=require, time_limit=0.01)


@pytest.mark.parametrize(
    ("family", "require", "message"),
    [
        (RECALL, {"cost": (None, 1)}, "'cost' is no outcome .* 'precision', 'recall'"),
        (RECALL, {"flagged": (None, 5)}, "share from 0 to 1"),
        (RECALL, {"recall": (0.9, 0.8)}, "no setting can have"),
        (RECALL, {"recall": 0.9}, r"must be \(low, high\)"),
        (RECALL, {"recall": (None, None)}, r"must be \(low, high\)"),
        (RECALL, {"recall": ("a", None)}, "finite number"),
        (RECALL, "recall>=0.9", "must be a dictionary"),
        (Blend(["a"]), {"recall": (0.9, None)}, r"Blend\(.* no outcomes"),
    ],
)
def test_bad_requirements_are_refused(family, require, message):
    with pytest.raises(et.InputError, match=message):
        et.tune(family, ROWS, require=require)


def test_a_requirement_is_on_the_positive_class_whichever_the_scores_are_for():
    accuracy, require = CutPoints(metric="accuracy"), {"recall": (1, None)}
    of_low = pd.Series(1 - np.array(SCORES), name="p_low")
    rows = Predictions(of_low, np.array(["low", "high"])[LABELS])
    flagged = et.tune(accuracy, rows, require=require).apply(of_low, params="optimum")
    assert flagged.tolist() == ["low"] + ["high"] * 7
    with pytest.raises(et.InputError, match="tuned with 'low' as its positive class"):
        et.tune(et.tune(accuracy, rows).family, rows, require=require)
    columns = np.column_stack([of_low, SCORES])
    with pytest.raises(et.InputError, match="a requirement needs to know which"):
        et.tune(accuracy, Predictions(columns, np.array(["cat", "dog"])[LABELS]), require=require)


def test_requirements_are_saved_pickled_and_shown(tmp_path):
    require = {"precision": (0.6, None), "flagged": (0.1, 0.9)}
    result = et.tune(RECALL, ROWS, require=require)
    require.clear()
    result.save(tmp_path / "result.json")
    for each in (result, et.load(tmp_path / "result.json"), pickle.loads(pickle.dumps(result))):
        assert each.outcomes == {"precision": Fraction(3, 4), "flagged": Fraction(1, 2)}
        assert "with precision >= 0.6 and flagged >= 0.1 and flagged <= 0.9" in repr(each)
        assert re.search(r"has precision 0\.75 and flagged 0\.5", each.summary(examples=ROWS))


def noisy(rows, seed=0, gap=2.5):
    rng = seeded(seed)
    labels = rng.integers(0, 2, rows)
    return Predictions(np.round(gap * (labels - 0.5) + 0.5 + rng.normal(0, 1, rows), 3), labels)


def test_the_advice_keeps_a_margin_that_shrinks_with_more_rows():
    def margin(rows):
        examples, require = noisy(rows), {"recall": (0.8, None)}
        result = et.tune(CutPoints(metric="precision"), examples, require=require)
        assert result.outcomes["recall"] < 0.81
        return float(et.evaluate(RECALL, examples, result.advice().params)) - 0.8

    for rows in (400, 6400):
        error = (0.8 * 0.2 / (rows / 2)) ** 0.5
        assert 2.3 * error < margin(rows) < 4 * error


def test_copies_of_a_row_in_one_group_narrow_no_margin():
    rng, require = seeded(0), {"recall": (0.8, None)}
    labels = rng.integers(0, 2, 300)
    scores = np.round(labels + rng.normal(0, 0.5, 300), 3)
    rows, family = Predictions(scores.repeat(9), labels.repeat(9)), CutPoints(metric="precision")
    alone, grouped = (
        et.evaluate(RECALL, rows, et.tune(family, rows, require=require, groups=groups).stable())
        for groups in (None, np.arange(300).repeat(9))
    )
    assert alone < 0.86
    assert grouped > 0.88


def test_a_baseline_without_a_margin_is_neither_advised_nor_a_rival():
    rows, require = noisy(600), {"precision": (0.97, None)}
    optimum = et.tune(RECALL, rows, require=require).params
    for baseline, is_a_rival in [({"cut1": 0}, False), (optimum, True)]:
        result = et.tune(RECALL, rows, require=require, baseline=baseline)
        assert result.baselines["baseline"].score >= result.score
        assert result.advice().name == "stable"
        assert (result.cross_validate()["stable"].gain is not None) == is_a_rival


def test_without_a_margin_the_safest_is_advised_with_a_warning():
    advice = et.tune(RECALL, noisy(60), require={"precision": (0.9, None)}).advice()
    assert "safest" in " ".join(advice.warnings)
    assert et.evaluate(CutPoints(metric="precision"), noisy(60), advice.params) == 1
    assert not et.tune(RECALL, noisy(600), require={"precision": (0.9, None)}).advice().warnings


def test_folds_that_cannot_meet_the_requirements_still_give_advice():
    require = {"precision": (0.75, None), "recall": (0.75, None)}
    assert set(et.tune(RECALL, ROWS, require=require).advice().outcomes) == set(require)


def test_the_held_out_outcome_is_shown_and_saved(tmp_path):
    result = et.tune(RECALL, noisy(600), require={"recall": (None, 0.7)})
    advice = result.advice()
    recall, error = advice.outcomes["recall"]
    # Only the score's error also covers the disagreement of the folds.
    assert (recall, 1 <= advice.error / error < 1.05) == (pytest.approx(advice.score), True)
    assert f"held-out recall is {advice.score:.3f}" in " ".join(result.summary().split())
    result.save(tmp_path / "result.json")
    assert et.load(tmp_path / "result.json").advice() == advice
    assert pickle.loads(pickle.dumps(result)).advice() == advice


def test_the_command_takes_requirements(command, tmp_path):
    pd.DataFrame({"y": LABELS * 30, "p": SCORES * 30}).to_csv(
        file := tmp_path / "p.csv", index=False
    )

    def run(name, *requirements):
        return command(
            name, file, "--metric=recall", "--json", *(f"--require={x}" for x in requirements)
        )

    for name in ("cuts", "blend"):
        answer = json.loads(run(name, "precision >= 50%", "precision>=0.6", "flagged<=1/2").stdout)
        assert answer["outcomes"] == {"precision": 0.75, "flagged": 0.5}
        assert set(answer["advice"]["outcomes"]) == {"precision", "flagged"}
    for unreadable in ("precision", "0.3<=flagged<=0.4"):
        assert "in quotes" in run("cuts", unreadable).stderr


def test_the_estimator_takes_requirements():
    X = seeded(0).normal(0, 1, (400, 2))
    y = np.where(X[:, 0] + X[:, 1] > 0.5, "high", "low")
    model = TunedClassifier(
        LogisticRegression(), metric="precision", require={"recall": (0.8, None)}
    )
    predicted = model.fit(X[:, :1], y).predict(X[:, :1])
    assert 0.85 < recall_score(y, predicted, pos_label="high") < 0.97
    assert (model.classes_[model.predict_proba(X[:, :1]).argmax(axis=1)] == predicted).all()


def test_the_curve_has_the_best_score_under_each_limit(tmp_path):
    rng = seeded(0)
    labels = rng.integers(0, 2, 40).tolist()
    values = (rng.integers(0, 30, 40) + 12 * np.array(labels)).tolist()
    require = {"flagged": (None, Fraction(3, 4)), "precision": (Fraction(4, 5), None)}
    result = et.tune(RECALL, Predictions(values, labels), require=require)
    curve = result.trade_off("precision")
    assert len(curve.points) > 3
    assert (curve.points[-1].outcome, pickle.loads(pickle.dumps(curve))) == (1, curve)
    for point in curve.points:
        own = require | {"precision": (point.limit, None)}
        allowed = slow.meeting(own, labels, slow.cut_predictions(values, 2), None)
        assert point.score == slow.best("recall", labels, allowed, None, 2)
    assert list(curve.plot().axes[0].lines[0].get_ydata()) == [float(x.score) for x in curve.points]
    result.report(tmp_path / "page.html")
    titles = re.findall(r"<h2>The best recall against (\w+)", (tmp_path / "page.html").read_text())
    assert titles == list(require)
    with pytest.raises(et.InputError, match="'recall' is no required outcome"):
        result.trade_off("recall")


def test_compare_holds_every_family_to_the_requirements():
    _, rows = many_models(3, 200)
    families = {"one": ["m2"], "two": ["m1", "m2"]}
    families = {name: CutPoints(models, metric="recall") for name, models in families.items()}
    compared = et.compare(families, rows, require={"flagged": (None, 0.25)})
    assert all(0.2 < each.outcomes["flagged"] <= 0.25 for each in compared.results.values())


def test_a_family_without_outcomes_refuses_requirements_by_its_name():
    with pytest.raises(et.InputError, match=r"Tariff\(.* no outcomes"):
        et.tune(Tariff(), [[10, 16]], require={"share": (0.5, None)})


def test_the_advice_stops_short_of_a_lucky_run_of_hits():
    rows = Predictions(-np.arange(60.0), [1] * 20 + [0, 1] * 5 + [0] * 30)
    result = et.tune(RECALL, rows, require={"precision": (0.9, None)})
    assert result.apply(-np.arange(60.0)).sum() == 12
    assert "keeps the requirements' margin" in " ".join(result.summary().split())
