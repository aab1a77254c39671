"""The line scorers, the smooth fits, the annealer and the posterior, for all weights and cuts."""

from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize, special

import exactune as et
from exactune._results import definition_of, record_of
from exactune._runtime import Runner
from exactune._solve import Goal, Request, class_weights_fit, least_squares_fit, softmax_fit
from exactune._solve.heuristic import _posterior
from exactune.classification import Blend, ClassWeights, CutPoints, Predictions
from exactune.ranking import Candidates, Fusion, Query, Rescoring

COSTS = [[0, 1, 4], [2, 0, 1], [5, 3, -1]]
METRICS = ["accuracy", "balanced_accuracy", "f1", "f1_macro", "qwk", COSTS]
# Both ends, and many points at which coarse scores tie.
SHARES = [*(Fraction(n, 32) for n in range(31)), Fraction(1)]


def names_of(count):
    return [f"m{number}" for number in range(count)]


def classifier(kind, rng, rows, models, metric="accuracy", grid=None):
    """A family, and noisy predictions for it that are multiples of 1 / `grid`."""
    classes = 2 if metric == "f1" else 3
    labels, scores = rng.integers(classes, size=rows), {}
    for name in names_of(1 if kind is ClassWeights else models):
        noise = rng.uniform(1, 2) * rng.normal(size=(rows, classes))
        chances = special.softmax(np.eye(classes)[labels] + noise, axis=1)
        own = labels + noise[:, 0] if kind is CutPoints else chances
        scores[name] = np.rint(own * grid) / grid if grid else own
    family = kind(metric=metric) if kind is ClassWeights else kind(list(scores), metric=metric)
    return family, Predictions(scores, labels, classes=range(classes), as_given=True)


def fusion(rng, queries, runs, most=12, **options):
    def query():
        grades = rng.choice([0, 0, 1, 2], most)
        scores = {
            name: {
                f"d{d}": int(grades[d] + rng.integers(-1, 3))
                for d in rng.permutation(most)[: rng.integers(1, most)]
            }
            for name in names_of(runs)
        }
        return Query(scores, {f"d{d}": int(g) for d, g in enumerate(grades)}, as_given=True)

    return Fusion(names_of(runs), **options), [query() for _ in range(queries)]


def rescoring(rng, lists, count):
    """Lists of four, with features of unlike spreads whose true weights alternate in sign."""
    table, spreads = rng.normal(size=(count, 4 * lists)), 10.0 ** (np.arange(count) % 3)
    gains = (-1) ** np.arange(count) @ table + rng.normal(size=4 * lists) > 0
    features = dict(zip(names_of(count), (table * spreads[:, None]).round(2), strict=True))
    examples = Candidates(features, np.arange(4 * lists) // 4, gains=1 * gains, as_given=True)
    return Rescoring(names_of(count)), examples


def work_of(kind, rng, size, weights):
    if kind is Rescoring:
        return rescoring(rng, size, weights)
    if kind is Fusion:
        return fusion(rng, size // 8, weights, metric="ndcg@3")
    return classifier(kind, rng, size, weights, "qwk")


def problem_of(family, examples, weights=None, threads=1, **options):
    request = Request(examples, weights, Runner(threads, False), **options)
    return definition_of(family).prepare(request, Goal.TUNE)


def annealed(problem, rounds):
    """Each setting that the annealer reports in its first rounds, and its work."""
    profile = problem.objective.profile(problem)
    annealer, found = problem.objective.strategy(profile, None), []
    while annealer._rounds <= rounds:
        found.append(annealer.step())
    return [each for each in found if each], annealer.work


def check_lines(problem, rng):
    """Compare the scorer with the plain run on lines whose ends often lie on faces."""
    names, objective = problem.space.names, problem.objective
    cuts = sum(name.startswith("cut") for name in names)
    scorer = objective.landscape(objective.profile(problem)).scorer

    def end():
        quarters = rng.multinomial(4, np.ones(len(names) - cuts) / (len(names) - cuts))
        return np.array(
            [Fraction(int(n), 4) for n in (*quarters, *sorted(rng.integers(0, 8, cuts)))]
        )

    for _ in range(3):
        first, last = end(), end()
        settings = [dict(zip(names, first + t * (last - first), strict=True)) for t in SHARES]
        plain = [-float(problem.loss(problem.score(setting))) for setting in settings]
        line = (np.array(each, dtype=float).tolist() for each in (first, last - first, SHARES))
        assert scorer.scores(*line)[0] == pytest.approx(plain, abs=1e-9)


@pytest.mark.filterwarnings("ignore:.*right on every row")
@pytest.mark.parametrize("kind", [Blend, ClassWeights, CutPoints])
@pytest.mark.parametrize("metric", METRICS, ids=str)
def test_a_classifiers_line_has_the_plain_runs_scores(kind, metric):
    for seed, rows in enumerate([2, 5, 60]):
        rng = np.random.default_rng(seed)
        weights = [1, *rng.integers(0, 4, rows - 1).tolist()]
        check_lines(problem_of(*classifier(kind, rng, rows, 3, metric, grid=4), weights), rng)


@pytest.mark.parametrize("normalize", ["min-max", "z-score", "none", "rank"])
@pytest.mark.parametrize("metric", ["ndcg@3", "map@20", "mrr@2", "recall@8", "success@1"])
def test_a_fusions_line_has_the_plain_runs_scores(metric, normalize):
    rng = np.random.default_rng(len(metric + normalize))
    family, queries = fusion(rng, 8, 3, metric=metric, normalize=normalize)
    check_lines(problem_of(family, queries, [1, 0, 2, 1, 3, 1, 1, 1]), rng)


@pytest.mark.parametrize("kind", [Blend, ClassWeights, CutPoints])
def test_a_line_adds_up_over_blocks(kind):
    rng = np.random.default_rng(0)
    check_lines(problem_of(*classifier(kind, rng, 17_000, 2, "f1_macro", grid=8)), rng)


@pytest.mark.parametrize("step", [None, 0.1, {"m0": 0.05, "m1": 0.1, "m2": 0.25}])
@pytest.mark.parametrize("kind", [Blend, CutPoints, Fusion])
def test_the_annealer_reaches_a_small_problems_optimum(kind, step):
    work = work_of(kind, np.random.default_rng(1), 80, 3)
    if kind is CutPoints and isinstance(step, dict):
        step = step | {"cut1": 0.25, "cut2": 0.25}
    problem = problem_of(*work, step=step)
    best = min(annealed(problem, 4)[0], key=lambda found: found.loss)
    score = problem.score(problem.objective.completed(problem, best.setting))
    assert -best.loss == float(score)
    # Without a step, the best cell may be a sliver that gains a single row.
    assert 0 <= et.tune(*work, step=step, n_jobs=1).score - score <= (0 if step else 1 / 80)


@pytest.mark.parametrize(
    "options",
    [
        {"step": 0.01},
        {"limits": dict.fromkeys(names_of(200), (0.001, 0.01)) | {"m7": (Fraction(1, 3),) * 2}},
        {"where": [({"m0": 1, "m1": -3}, "==", 0), ({"m1": 1, "m199": -1}, ">=", 0.1)]},
        {"where": [({"m0": 1, "m1": -3}, "==", 0), ({"m1": 1}, ">=", 0.1)], "step": 0.01},
    ],
    ids=["step", "limits", "where", "where and step"],
)
def test_200_weights_improve_within_their_domain(options):
    problem = problem_of(*classifier(Blend, np.random.default_rng(0), 300, 200, "f1"), **options)
    found = annealed(problem, 1)[0]
    assert all(each.setting in problem.domain for each in found)
    # One model alone is right on about 70% of the rows.
    assert -found[-1].loss > 0.85


@pytest.mark.parametrize(
    "options",
    [
        {"step": Fraction(1, 10**400)},
        {"limits": {"m0": (Fraction(1, 3), Fraction(1, 3) + Fraction(1, 10**8))}},
        {"where": [({"m0": Fraction(1, 10**400), "m1": 1}, "<=", 0.1)]},
    ],
)
def test_extreme_domains_are_annealed_too(options):
    problem = problem_of(*classifier(Blend, np.random.default_rng(0), 100, 9), **options)
    assert annealed(problem, 1)[0][-1].setting in problem.domain


@pytest.mark.parametrize("run", [{}, {"other": 1}, {"hit": 1}, {"hit": 1e308, "other": -1e308}])
def test_a_fusion_with_little_to_fit_is_annealed_too(run):
    queries = [Query({"a": run, "b": run}, {"hit": 1}, as_given=True)]
    found = annealed(problem_of(Fusion(["a", "b"], normalize="none"), queries), 1)[0]
    assert found[-1].loss == -("hit" in run)


def test_a_fixed_cut_stays_where_it_is_while_weights_take_steps():
    work = work_of(CutPoints, np.random.default_rng(2), 80, 3)
    limits = {"cut1": (0.3, 0.3), "cut2": (1.7, 1.7)}
    best = annealed(problem_of(*work, step=0.1, limits=limits), 3)[0][-1]
    assert -best.loss == float(et.tune(*work, step=0.1, limits=limits).score)


@pytest.mark.parametrize(
    ("kind", "size", "rounds"),
    [(Fusion, 80, 3), (Blend, 80, 3), pytest.param(CutPoints, 270_000, 1, marks=pytest.mark.slow)],
)
def test_threads_change_neither_the_path_nor_the_work(kind, size, rounds):
    """Small problems share out their chains, and large ones their blocks."""
    work = work_of(kind, np.random.default_rng(0), size, 4)
    alone, shared = (annealed(problem_of(*work, threads=count), rounds) for count in (1, 3))
    assert alone == shared


def test_steps_that_are_stopped_leave_the_path_as_it_was(monkeypatch):
    work = work_of(CutPoints, np.random.default_rng(0), 200, 4)
    expected, problem, checks = annealed(problem_of(*work), 3)[0], problem_of(*work), []

    def stop_now_and_then():
        checks.append(None)
        if len(checks) % 3 == 0:
            raise KeyboardInterrupt

    monkeypatch.setattr(problem.runner, "check", stop_now_and_then)
    annealer, found = problem.objective.strategy(problem.objective.profile(problem), None), []
    while annealer._rounds <= 3:
        with suppress(KeyboardInterrupt):
            found.append(annealer.step())
    assert len(checks) > 3
    assert [each for each in found if each] == expected


@pytest.mark.parametrize("time_limit", [1e-9, 0.05])
def test_a_stopped_runs_cuts_are_the_best_for_its_weights(time_limit):
    family, rows = classifier(CutPoints, np.random.default_rng(0), 500, 9, "f1_macro")
    result = et.tune(family, rows, time_limit=time_limit)
    fixed = {name: (result.exact_params[name],) * 2 for name in names_of(9)}
    assert result.status == "time_limit"
    assert result.score == et.tune(family, rows, limits=fixed).score


@pytest.mark.parametrize("signs", [np.ones(20), np.arange(20) % 3 - 1])
def test_the_softmax_fit_is_scipys(signs):
    rng = np.random.default_rng(0)
    targets = np.eye(4)[rng.integers(3, size=600)].T
    features = rng.normal(size=(20, 4, 600)) + rng.normal(0.1, 0.2, (20, 1, 1)) * targets
    targets[3, ::2] = np.nan

    def loss(weights):
        sums = np.where(np.isnan(targets), -1e9, np.tensordot(weights, features, 1))
        return -np.nansum(targets * special.log_softmax(sums, axis=0))

    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs]
    best = optimize.minimize(loss, np.zeros(20), bounds=bounds).x
    assert (best == 0).any()
    is_there = ~np.isnan(targets.T)
    starts = np.cumsum([0, *is_there.sum(axis=1)])
    found = softmax_fit(features.T[is_there], starts, targets.T[is_there], signs)
    assert found == pytest.approx(best / np.abs(best).sum(), abs=0.005)


def test_the_least_squares_fit_is_scipys():
    rng = np.random.default_rng(0)
    features, shares = rng.normal(3, rng.uniform(1, 5, (12, 1)), (12, 2000)), rng.random(2000)
    targets = rng.normal(size=12) @ features + rng.normal(size=2000)
    table = np.vstack([features, np.ones(2000), -np.ones(2000), targets]) * np.sqrt(shares)
    best = optimize.nnls(table[:-1].T, table[-1])[0][:12]
    assert (best == 0).any()
    assert least_squares_fit(features, targets, shares) == pytest.approx(
        best / best.sum(), abs=0.002
    )


def test_the_fit_of_class_weights_undoes_a_bias():
    rng, bias = np.random.default_rng(0), np.array([1, 4, 0.5])
    chances = rng.dirichlet([1, 1, 1], 20_000)
    labels = rng.multinomial(1, chances).argmax(axis=1)
    fit = class_weights_fit((chances / bias).T, labels, np.ones(20_000))
    assert fit == pytest.approx(bias / bias.sum(), abs=0.01)


DOMAINS = {
    "limits": {"limits": {"m1": (Fraction(1, 3), 0.4), "m2": (Fraction(1, 7),) * 2}},
    "where": {"where": [({"m1": 1, "m2": -3}, "==", 0), ({"m1": 3}, ">=", 1)]},
    "steps": {"step": 0.05, "limits": {"m1": (0, 0.12), "m2": (0, 0.5), "m3": (0, 0.5)}},
}


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("kind", [Blend, CutPoints, Fusion, Rescoring])
def test_the_fit_and_the_stable_setting_keep_to_the_domain(kind, domain):
    problem = problem_of(*work_of(kind, np.random.default_rng(0), 80, 4), **DOMAINS[domain])
    fitted = problem.objective.baselines(problem)["fitted"]()
    stable = _posterior.stable_setting(problem.objective, problem, fitted.setting, 0, 0.02)
    assert fitted.setting in problem.domain
    assert stable in problem.domain


def test_the_fit_finds_weights_of_either_sign_and_any_size():
    problem = problem_of(*rescoring(np.random.default_rng(0), 3000, 4))
    fitted = problem.objective.baselines(problem)["fitted"]().setting
    assert list(map(float, fitted.values())) == pytest.approx([1, -0.1, 0.01, -1], rel=0.15)


def test_a_model_that_is_called_fitted_keeps_its_name():
    rows = Predictions({"fitted": [0.2, 0.7, 0.6], "b": [0.6, 0.4, 0.9]}, [0, 1, 0], as_given=True)
    assert et.tune(Blend(["fitted", "b"]), rows).baselines["fitted"].params == {"fitted": 1, "b": 0}


@pytest.mark.parametrize("kind", [Blend, Rescoring])
def test_the_chains_mean_is_the_posteriors(monkeypatch, kind):
    """The prior is uniform over a simplex, or over the angle of a box's scaled weights."""
    problem = problem_of(*work_of(kind, np.random.default_rng(3), 24, 2))
    objective, shares = problem.objective, (np.arange(400) + 0.5) / 400
    spreads, weights = objective.spreads(problem), np.column_stack([shares, 1 - shares])
    if spreads is not None:
        angles = np.pi * (shares - 0.5)
        weights = np.column_stack([np.cos(angles), np.sin(angles)]) / spreads
    settings = [dict(zip(names_of(2), map(Fraction, row), strict=True)) for row in weights]
    scores = np.array([problem.score(setting) for setting in settings], dtype=float)
    temperature = 0.7 * 24 ** (1 / 3) * objective.landscape(problem).grain(problem)
    first, second = special.softmax(scores / temperature) @ weights
    for name, value in {"_WARMTH": 0.7, "_MORE_LINES": 20_000, "_FIT_SHARES": [0]}.items():
        monkeypatch.setattr(_posterior, name, value)
    stable = _posterior.stable_setting(objective, problem, settings[0], 0, 1)
    assert float(stable["m1"] / stable["m0"]) == pytest.approx(second / first, rel=0.06)


def test_on_many_rows_the_stable_setting_leaves_a_poor_fit(monkeypatch):
    family, rows = classifier(Blend, np.random.default_rng(0), 20_000, 2)
    problem = problem_of(family, rows)
    monkeypatch.setattr(type(problem.objective), "smooth_fit", lambda *_: np.array([1.0, 0]))
    result = et.tune(family, rows)
    midway = {name: (x + (name == "m0")) / 2 for name, x in result.exact_params.items()}
    assert result.score - problem.score(midway) > 0.01
    assert result.score - et.evaluate(family, rows, result.stable()) < 0.003


@pytest.mark.parametrize("kind", [Blend, CutPoints, Fusion, Rescoring])
def test_threads_change_neither_the_advice_nor_the_held_out_scores(kind):
    work = work_of(kind, np.random.default_rng(0), 80, 2)
    alone, shared = (et.tune(*work, n_jobs=count) for count in (1, 3))
    assert (alone.advice(), alone.cross_validate()) == (shared.advice(), shared.cross_validate())


@pytest.mark.parametrize("kind", [Blend, ClassWeights, CutPoints])
def test_no_setting_of_a_fold_depends_on_its_held_out_labels(kind):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=60)
    scores = special.softmax(np.eye(3)[labels] + rng.normal(size=(2, 60, 3)), axis=2)
    family = kind(metric="qwk") if kind is ClassWeights else kind(names_of(2), metric="qwk")
    scores = {ClassWeights: scores[:1], CutPoints: scores @ [0, 1, 2]}.get(kind, scores)

    def validation():
        rows = Predictions(dict(zip(names_of(2), scores, strict=False)), labels, as_given=True)
        found = record_of(et.tune(family, rows)).validation()
        return found.tests[0], found._tuned

    held_out, before = validation()
    labels = np.where(held_out, (labels + 1) % 3, labels)
    _, after = validation()
    assert before[0] == after[0]
    assert before[1]["fitted"] != after[1]["fitted"]
