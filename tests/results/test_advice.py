"""Which setting is advised, and what the advice warns of."""

import pickle
from collections import defaultdict

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import pairwise_distances

import exactune as et
from exactune._results import record_of
from exactune._results._resampler import _gradient
from exactune._results._validation import Estimate, Validation, t_quantile
from exactune.alignment import Aligner, Pair
from exactune.classification import Blend, Predictions
from exactune.clustering import Distances, Linkage, Points
from exactune.clustering._examples import independent_examples
from exactune.custom import Traced


def blobs(count, rows=None, seed=0):
    """Examples of 20 points, each drawn afresh or from so many rows."""
    rng = np.random.default_rng(seed)
    labels = np.arange(rows or 20 * count) % 2
    X = rng.normal(size=(len(labels), 2)) + 2 * labels[:, None]
    parts = np.split(np.arange(len(X)), count) if rows is None else []
    parts = parts or [rng.choice(rows, 20, replace=False) for _ in range(count)]
    return [Points(X[part], labels[part]) for part in parts]


def with_gain(monkeypatch, standard_errors):
    """Make the stable setting lead every baseline by so much, and the baselines level."""
    monkeypatch.setattr(
        Validation,
        "gain",
        lambda _, name, over: Estimate(0.01 * standard_errors * (name == "stable"), 0.01),
    )


@pytest.mark.parametrize(
    ("lead", "of_a_guess", "of_a_preset"),
    [(3, "stable", "stable"), (1, "stable", "kept"), (-0.5, "stable", "kept"), (-1.5, "", "kept")],
)
def test_only_a_clear_gain_unseats_a_preset_or_the_present_setting(
    monkeypatch, lead, of_a_guess, of_a_preset
):
    with_gain(monkeypatch, lead)
    family = Linkage(["ward", "single"])
    reads = [Pair("ACGTTAGC--ATGCA" + "C" * n, "ACGTCAGCTTATGCA" + "C" * n) for n in range(6)]
    assert et.tune(family, blobs(8)).advice().name == (of_a_guess or "ward")
    present = et.tune(family, blobs(8), baseline={"ward": 0.5, "single": 0.5}).advice()
    preset = et.tune(Aligner.for_tool("bwa"), reads).advice()
    expected = ("baseline", "bwa mem") if of_a_preset == "kept" else ("stable", "stable")
    assert (present.name, preset.name) == expected
    assert ("more would do" in " ".join(preset.warnings)) == (of_a_preset == "kept")


@pytest.mark.parametrize(
    ("rows", "lead", "name"), [(25, 3, "ward"), (25, 30, "stable"), (90, 3, "stable")]
)
def test_examples_drawn_from_few_rows_need_a_far_clearer_gain(monkeypatch, rows, lead, name):
    with_gain(monkeypatch, lead)
    advice = et.tune(Linkage(["ward", "single"]), blobs(12, rows)).advice()
    assert advice.name == name
    assert ("amount to 1.2 separate ones" in " ".join(advice.warnings)) == (rows == 25)


def as_distances(examples, decimals=20):
    matrices = (pairwise_distances(each._coordinates).round(decimals) for each in examples)
    return [
        Distances({"euclidean": (matrix + matrix.T) / 2}, each._codes)
        for matrix, each in zip(matrices, examples, strict=True)
    ]


@pytest.mark.parametrize("rows", [20, 25, 38, 90])
@pytest.mark.parametrize("decimals", [5, 20])
def test_distances_show_the_overlap_that_their_points_do(rows, decimals):
    points = blobs(12, rows)
    found = independent_examples(as_distances(points, decimals))
    assert found == pytest.approx(independent_examples(points), rel=0.1)


@pytest.mark.parametrize("decimals", [0, 1, 2, 3, 20])
def test_coarse_distances_are_not_taken_for_shared_rows(decimals):
    assert independent_examples(as_distances(blobs(12), decimals)) > 2


def test_points_with_few_different_values_are_not_taken_for_shared_rows():
    rng = np.random.default_rng(0)
    examples = [Points(rng.integers(2, size=(20, 3)), np.arange(20) % 2) for _ in range(6)]
    advice = et.tune(Linkage(["ward", "single"]), examples).advice()
    assert "share so many rows" not in " ".join(advice.warnings)


def test_one_example_gives_no_held_out_score():
    advice = et.tune(Linkage(["ward", "single"]), blobs(1)).advice()
    assert (advice.name, advice.score, advice.error) == ("stable", None, None)
    assert "too few" in advice.reason


def test_the_advice_has_its_held_out_score_and_is_saved(tmp_path):
    result = et.tune(Linkage(["ward", "single"]), blobs(8))
    advice = result.advice()
    assert (advice.score, advice.error) == result.cross_validate()[advice.name][:2]
    result.save(tmp_path / "result.json")
    assert et.load(tmp_path / "result.json").advice() == advice
    assert pickle.loads(pickle.dumps(result)).advice() == advice


def is_beyond(limit, params):
    return 1 if params["x"] > limit else 0


@pytest.mark.parametrize(("last", "is_warned"), [(9.99, True), (3, False)])
@pytest.mark.slow
def test_an_optimum_at_the_edge_of_a_range_gets_a_warning(last, is_warned):
    def score(limit, params):
        return is_beyond(limit, params) - 2 * is_beyond(last + 1, params)

    family = Traced(score, et.Space.box(x=(0, 10)), direction="maximize")
    warnings = et.tune(family, [1, 2, last]).advice().warnings
    assert any("wider range" in each for each in warnings) == is_warned


def blend(seed, signals, rows=100, classes=2, **options):
    """A model for each signal, which is its lead on the true class in standard deviations."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=rows)
    scores = {
        f"m{number}": np.exp(rng.normal(signal * np.eye(classes)[labels]))
        for number, signal in enumerate(signals)
    }
    return Blend(list(scores), **options), Predictions(scores, labels, as_given=True)


@pytest.fixture
def brief_searches(monkeypatch):
    """The stable setting hardly depends on a fold's optimum, which takes most of the time."""
    monkeypatch.setattr("exactune._results._resampler._FOLD_WORK", 1e-4)


@pytest.mark.usefixtures("brief_searches")
@pytest.mark.parametrize(
    ("weights", "draws"), [(3, 20), pytest.param(90, 3, marks=pytest.mark.slow)]
)
def test_noise_hardly_ever_unseats_the_present_setting(weights, draws):
    present = {f"m{number}": 1 + number % 3 for number in range(weights)}
    options = {"baseline": present, "time_limit": 0.05 if weights > 6 else None, "n_jobs": 1}
    results = [et.tune(*blend(seed, [0] * weights), **options) for seed in range(draws)]
    assert np.mean([each.score - each.baselines["baseline"].score for each in results]) > 0.03
    assert sum(each.advice().name != "baseline" for each in results) <= 1


@pytest.mark.usefixtures("brief_searches")
def test_held_out_scores_agree_with_fresh_data():
    signals, misses = [0, 0.5, 1], []
    family, fresh = blend(99, signals, 5000)
    for seed in range(16):
        advice = et.tune(*blend(seed, signals), n_jobs=1).advice()
        misses.append((advice.score - et.evaluate(family, fresh, advice.params)) / advice.error)
    assert abs(np.mean(misses)) < 0.6
    assert 0.5 < np.std(misses) < 1.5


@pytest.mark.parametrize(
    ("fitted", "stable", "name"),
    [
        (1, 0, "stable"),
        (9, 3, "fitted"),
        (9, 8, "stable"),
        (-1.5, -1.5, "stable"),
        (-4, -4, "equal"),
    ],
)
def test_the_smooth_fit_is_no_rival_and_is_advised_only_if_clearly_best(
    monkeypatch, fitted, stable, name
):
    leads = defaultdict(int, fitted=fitted, stable=stable)
    monkeypatch.setattr(Validation, "gain", lambda _, a, over: Estimate(leads[a] - leads[over], 1))
    advice = et.tune(*blend(0, [1, 1])).advice()
    assert (advice.name, "over 'equal'" in advice.reason) == (name, True)


def test_another_seed_leaves_the_default_one_alone():
    result = et.tune(*blend(0, [1, 1]))
    assert not result._record.stable
    result.advice(seed=3)
    assert list(result._record.stable) == list(result._record.advised) == [3]


def test_ctrl_c_in_one_thread_ends_all_folds_and_loses_nothing(monkeypatch, tmp_path):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    result = et.tune(*blend(0, [1, 1]), n_jobs=2)
    with monkeypatch.context() as patch:
        patch.setattr("exactune._solve._course.PrimalHeuristic.step", interrupt)
        with pytest.raises(KeyboardInterrupt):
            result.save(tmp_path / "result.json")
        assert et.load(tmp_path / "result.json") == result == pickle.loads(pickle.dumps(result))
    assert result.advice() == et.tune(*blend(0, [1, 1])).advice()


def test_a_limit_in_a_fold_costs_only_the_held_out_scores(monkeypatch):
    def refuse(*_, **__):
        raise et.LimitError("too much")

    result = et.tune(*blend(0, [1, 1]))
    monkeypatch.setattr("exactune._results._resampler.tune_briefly", refuse)
    advice = result.advice()
    assert (advice.params, advice.score) == (result.stable(), None)
    assert "too much" in advice.reason


@pytest.mark.parametrize("freedom", [1, 2, 5, 39, 41, 10**6])
def test_the_quantiles_of_t_are_scipys(freedom):
    for tail in (0.05, 0.05 / 200):
        assert t_quantile(freedom, tail) == pytest.approx(stats.t.isf(tail, freedom), rel=1e-4)


@pytest.mark.parametrize(
    "metric", ["accuracy", "balanced_accuracy", "f1_macro", "qwk", np.tri(4).tolist(), "f2", "mcc"]
)
def test_a_metrics_slopes_are_its_differences(metric):
    classes = 2 if metric in ("f2", "mcc") else 4
    result = et.tune(*blend(0, [1, 1], classes=classes, metric=metric))
    objective = result._record.resampler.problem.objective
    # Of four classes, one is absent and never predicted, and another is only predicted.
    cells = np.random.default_rng(0).random((4, 4)) * np.outer([1, 1, 0, 0], [1, 1, 1, 0])
    means = cells[:classes, :classes].ravel()
    assert objective.slopes(means) * (means > 0) == pytest.approx(_gradient(objective, means))


def test_only_a_setting_that_differs_between_folds_gets_a_wider_error():
    result = et.tune(*blend(0, [0] * 3), n_jobs=1)
    held_out = result.cross_validate()

    def binomial_error(name):
        rows = record_of(result).validation().unit_count
        return (held_out[name].score * (1 - held_out[name].score) / (rows - 1)) ** 0.5

    assert held_out["equal"].error == pytest.approx(binomial_error("equal"))
    assert 1.02 < held_out["optimum"].error / binomial_error("optimum") < 2**0.5
