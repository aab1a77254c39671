"""Record matching's smooth fit, stable setting, and folds of entities."""

from dataclasses import replace

import numpy as np
import pytest
from samples import seeded
from scipy.sparse import coo_array
from sklearn.linear_model import LogisticRegression

import exactune as et
from exactune._results import definition_of, record_of
from exactune._results._resampler import example_scores
from exactune._runtime import Runner
from exactune._solve import Goal, Request
from exactune.clustering import Distances, MixedMetric

FIELDS = {"name": 0.12, "street": 0.2}


def connected(seed, size=90):
    """Return the distances of records that their pairs connect, the pairs' ends, and the labels."""
    rng, labels = seeded(seed, 42), np.arange(size) // 3
    first, second = np.triu_indices(size, 1)
    is_listed = (second - first < 3) | (rng.random(len(first)) < 0.04)
    ends = first[is_listed], second[is_listed]
    means = np.where(labels[ends[0]] == labels[ends[1]], 0.45, 0.6)
    return {n: rng.normal(means, noise).clip(0, 1) for n, noise in FIELDS.items()}, ends, labels


def example(fields, ends, labels):
    shape = (len(labels),) * 2
    return Distances({n: coo_array((x, ends), shape) for n, x in fields.items()}, labels, missing=1)


def family(loss="pooled_pair_f1", **options):
    return MixedMetric("average", list(FIELDS), cut="threshold", loss=loss, **options)


def test_the_fit_is_a_logistic_regression_with_its_best_threshold():
    fields, ends, labels = connected(0)
    fields["street"] /= 4
    scaled, examples = family(scale={"name": 1, "street": 0.5}), [example(fields, ends, labels)]
    problem = definition_of(scaled).prepare(Request(examples, None, Runner(1, False)), Goal.TUNE)
    fitted = problem.objective.baselines(problem)["fitted"]()
    X = np.column_stack(list(fields.values()))
    model = LogisticRegression(tol=1e-8).fit(X / X.std(axis=0), np.equal(*labels[np.array(ends)]))
    weights = model.coef_[0] / X.std(axis=0) * [1, 0.5]
    assert float(fitted.setting["name"]) == pytest.approx(weights[0] / weights.sum(), abs=0.002)
    scores = (
        et.evaluate(scaled, examples, fitted.setting | {"threshold": t / 40}) for t in range(40)
    )
    assert fitted.score <= min(scores)


@pytest.mark.parametrize("loss", ["hamming", "ari", "pair_f1", "pooled_pair_f1"])
def test_entities_share_out_the_loss_and_no_fold_sees_the_held_out_ones(loss):
    fields, ends, labels = connected(1)
    result = et.tune(family(loss), [example(fields, ends, labels)], step=0.1)
    whole = record_of(result).get_resampler().problem
    problem, setting = (
        whole.objective.for_folds(whole),
        record_of(result).answer.baselines["street"].setting,
    )
    assert example_scores(problem, setting).mean() == pytest.approx(float(whole.score(setting)))
    fold = replace(problem, weights=(np.arange(30) >= 6).astype(int), cache={})
    hidden = example(fields, ends, [label if label >= 6 else None for label in labels])
    expected = record_of(et.tune(family(loss), [hidden], step=0.1)).answer.baselines["fitted"]
    assert fold.objective.baselines(fold)["fitted"]() == expected


def test_one_connected_example_gets_held_out_scores_that_hold_on_new_records():
    result = et.tune(family(), example(*connected(2, 150)).blocks(), step=0.05)
    advice = result.advice()
    assert advice.name in ("stable", "fitted")
    assert all(round(20 * x, 9) % 1 == 0 for x in advice.params.values())
    fresh = et.evaluate(
        family(), [example(*connected(seed, 150)) for seed in (3, 4)], advice.params
    )
    assert abs(advice.score - fresh) < 3 * advice.error < 0.2
