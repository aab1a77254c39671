"""Weights and cuts under a short time limit, beside CMA-ES and others."""

import gc
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import cma
import fastrank
import numpy as np
import optuna
import pandas as pd
from threadpoolctl import threadpool_limits

import exactune as et
from benchmarks import classification, ranking, rescoring
from benchmarks.measure import Table, verdict
from exactune import _native
from exactune._results import Family, definition_of
from exactune._runtime import Runner
from exactune._solve import Goal, Request
from exactune.classification import Blend, ClassWeights, CutPoints, Predictions
from exactune.ranking import Candidates, Fusion, Query, Rescoring

SEEDS = range(5)
EVALUATIONS, GREEDY_ROUNDS, TRIALS = 1000, 40, 100


class Work(NamedTuple):
    family: Family
    examples: Any
    # The quickest plain run in NumPy. It takes the weights, of any sum, and then any cuts.
    score: Callable[[np.ndarray], float]
    untuned: list[float]
    # For greedy selection: each model's scores, and the plain run on a sum of those.
    parts: np.ndarray | None = None
    score_of_sum: Callable[[np.ndarray], float] | None = None
    # For weights of either sign: what a point is divided by to give them.
    scales: np.ndarray | None = None


class Tuned(NamedTuple):
    score: float
    point: np.ndarray


def _of_sums(family: Family, examples: Any, parts: np.ndarray, score: Callable) -> Work:
    flat, untuned = parts.reshape(len(parts), -1), [1 / len(parts)] * len(parts)

    def at(weights: np.ndarray) -> float:
        return score((np.abs(weights) @ flat).reshape(parts.shape[1:]))

    return Work(family, examples, at, untuned, parts, score)


def six_runs() -> Work:
    return fusion(ranking.RUNS, ranking.queries_of(6))


def fusion(names: list[str], queries: list[Query]) -> Work:
    documents = [sorted(set().union(*query.scores.values()), reverse=True) for query in queries]
    parts = np.full((len(names), len(queries), max(map(len, documents))), -1.0)
    gains, discounts = np.zeros(parts.shape[1:]), 1 / np.log2(np.arange(2, 12))
    for row, (query, own) in enumerate(zip(queries, documents, strict=True)):
        for part, run in zip(parts, map(query.scores.get, names), strict=True):
            low, high = min(run.values()), max(run.values())
            part[row, : len(own)] = [(run.get(each, low) - low) / (high - low) for each in own]
        grades = query.relevance
        ideal = sorted(grades.values(), reverse=True)[:10] @ discounts
        gains[row, : len(own)] = [grades.get(each, 0) / ideal for each in own]
    rows = np.arange(len(queries))[:, None]

    def ndcg(sums: np.ndarray) -> float:
        top = np.argpartition(sums, -10, axis=1)[:, -10:]
        ranked = top[rows, np.argsort(-sums[rows, top], axis=1)]
        return float((gains[rows, ranked] @ discounts).mean())

    return _of_sums(Fusion(names), queries, parts, ndcg)


def candidates(frame: pd.DataFrame, features: list[str]) -> Callable[[np.ndarray], Work]:
    """Return the work on the lists of some numbers, from a frame as `rescoring` gives them."""
    lists, outcome = pd.factorize(frame.iloc[:, 0])[0], frame.columns[-1]
    places = frame.groupby(lists).cumcount().to_numpy()
    scales = (frame[features] - frame[features].groupby(lists).transform("mean")).std().to_numpy()
    scales = np.where(scales > 1e-9, scales, 1)
    table = np.zeros((lists.max() + 1, places.max() + 1, len(features)))
    merits, padding = np.zeros(table.shape[:2]), np.full(table.shape[:2], -np.inf)
    table[lists, places], padding[lists, places] = frame[features] / scales, 0
    merits[lists, places] = frame[outcome] * (-1 if outcome == "errors" else 1)
    discounts = 1 / np.log2(np.arange(2, 12)) if outcome == "grade" else np.ones(1)
    if outcome == "grade":
        merits /= (-np.sort(-merits)[:, :10] @ discounts)[:, None]
    family = Rescoring(features, metric="ndcg@10" if outcome == "grade" else None)

    def on(rows: np.ndarray) -> Work:
        own, sums_of = frame[np.isin(lists, rows)], table[rows].reshape(-1, len(features))
        given = {"errors" if outcome == "errors" else "gains": own[outcome]}
        examples = Candidates(own[features], own.iloc[:, 0], as_given=True, **given)
        own_merits, own_padding = merits[rows], padding[rows]

        def score(point: np.ndarray) -> float:
            sums = (sums_of @ point).reshape(own_padding.shape) + own_padding
            top = np.argsort(-sums)[:, :10] if len(discounts) > 1 else sums.argmax(1, keepdims=True)
            return float((np.take_along_axis(own_merits, top, 1) @ discounts).mean())

        return Work(family, examples, score, [1] + [0] * (len(features) - 1), scales=scales)

    return on


def _all_candidates(frame: pd.DataFrame, features: list[str]) -> Work:
    return candidates(frame, features)(np.arange(frame.iloc[:, 0].nunique()))


def classifier(work: classification.Work) -> Work:
    if work.has_cuts or len(work.models) == 1:
        return Work(work.family, work.predictions, work.score, work.untuned)
    parts = np.ascontiguousarray(np.moveaxis(work.table, -1, 0))
    return _of_sums(work.family, work.predictions, parts, lambda s: work.score_of(s.argmax(axis=1)))


def votes(rows: np.ndarray | slice = slice(None)) -> Work:
    frame = classification.read("qnli_votes").iloc[rows]
    names, labels = [name for name in frame if name.startswith("m")], frame["label"].to_numpy()
    scores = {name: frame[name].to_numpy(float) for name in names}
    examples = Predictions(scores, labels)
    parts, is_second = frame[names].to_numpy(float).T.copy() - 0.5, labels == 1
    return _of_sums(Blend(names), examples, parts, lambda sums: np.mean((sums > 0) == is_second))


def seven_essay_models() -> Work:
    names = [name for name in classification.read("essays") if name.startswith("exp")]
    return classifier(classification.essays(*names))


def _diamonds(metric: str, models: int) -> Work:
    return classifier(classification.diamonds(metric, models))


def by_cma(work: Work, seed: int) -> Tuned:
    options = {"seed": seed + 1, "verbose": -9, "maxfevals": EVALUATIONS, "tolflatfitness": 100}
    search = cma.CMAEvolutionStrategy(work.untuned, work.untuned[0] / 2, options)
    found = search.optimize(lambda point: -work.score(point)).result
    return Tuned(-found.fbest, found.xbest)


def _by_optuna(work: Work, seed: int) -> Tuned:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    names, low = list(map(str, range(len(work.untuned)))), 0 if work.scales is None else -1
    study.optimize(
        lambda t: work.score(np.array([t.suggest_float(n, low, 1) for n in names])), TRIALS
    )
    return Tuned(study.best_value, np.array(list(study.best_params.values())))


def greedily(work: Work, _: int) -> Tuned:
    """Each round adds the model that helps most.

    Few models may each be added again. Among many votes, that would never get past the first one.
    """
    counts, total, found = np.zeros(len(work.parts)), np.zeros_like(work.parts[0]), []
    for _ in range(GREEDY_ROUNDS):
        left = np.flatnonzero((counts == 0) | (len(counts) <= GREEDY_ROUNDS))
        scores = [work.score_of_sum(total + work.parts[model]) for model in left]
        counts[chosen := left[np.argmax(scores)]] += 1
        total += work.parts[chosen]
        found.append(Tuned(max(scores), counts.copy()))
    return max(found, key=lambda each: each.score)


def _mean_of(tuner: Callable[[Work, int], Tuned], work: Work, seeds: range) -> tuple[float, float]:
    """The processor's seconds and the score, each as a mean over the seeds."""
    began = time.thread_time()
    score = statistics.mean(tuner(work, seed).score for seed in seeds)
    return (time.thread_time() - began) / len(seeds), score


def against_peers() -> Table:
    """The limit is a share of CMA-ES's time, and the whole call must end within all of it."""
    tuners = ["exactune", "In a fifth", "CMA-ES", "Hill climbing", "Optuna"]
    yield ["Work", *tuners, "May trail by", "Meets"]
    for name, make, share, slack, has_optuna in [
        ("Six runs, nDCG@10", six_runs, 0.8, 0.0005, True),
        ("Diamonds, five models, accuracy", partial(_diamonds, "accuracy", 5), 0.5, 0.0002, True),
        ("QNLI, 90 models' votes", votes, 0.5, 0.0002, False),
        (
            "Speech, minus errors per list",
            lambda: _all_candidates(*rescoring.speech()),
            0.5,
            0.0002,
            True,
        ),
        ("Translation, BLEU", lambda: _all_candidates(*rescoring.translation()), 0.5, 0.0002, True),
        ("MQ2008, nDCG@10", lambda: _all_candidates(*rescoring.mq2008()), 0.5, 0.0002, False),
        ("Seven essay models with cuts, kappa", seven_essay_models, 0.8, 0, False),
        ("Diamonds, five models, `f1_macro`", partial(_diamonds, "f1_macro", 5), 0.8, 0, False),
        ("Their classes' weights, `f1_macro`", partial(_diamonds, "f1_macro", 1), 0.8, 0, False),
    ]:
        work = make()
        with threadpool_limits(1):
            peers = [
                _mean_of(by_cma, work, SEEDS),
                work.score_of_sum and _mean_of(greedily, work, range(1)),
                has_optuna and _mean_of(_by_optuna, work, SEEDS),
            ]
            ours, hurried = (_within(each * peers[0][0], work) for each in (share, 0.2))
        shown = [f"{x[0]:.2f} s, {x[1]:.4f}" if x else "" for x in (ours, hurried, *peers)]
        best = max(each[1] for each in peers if each)
        is_met = ours[1] >= best - slack and ours[0] <= peers[0][0]
        meets = "missed" if not is_met else "Aim" if hurried[1] >= best else "Must"
        yield [name, *shown, str(slack), meets]


def _within(limit: float, work: Work) -> tuple[float, float]:
    """The seconds of the whole call, and its score with the sign that makes more better."""
    # Sweeping up after the peers would take a good part of a limit.
    gc.collect()
    began = time.perf_counter()
    result = et.tune(work.family, work.examples, time_limit=limit, n_jobs=1, progress=False)
    return time.perf_counter() - began, -definition_of(result.family).sign * float(result.score)


def _by_fastrank(frame: pd.DataFrame, features: list[str], work: Work) -> tuple[float, float]:
    """The seconds and the score of coordinate ascent, with the package's defaults."""
    request = fastrank.TrainRequest.coordinate_ascent()
    request.measure, request.params.seed, request.params.quiet = "ndcg@10", 0, True
    table = np.ascontiguousarray(frame[features], np.float32)
    grades, queries = frame["grade"].to_numpy(float), pd.factorize(frame["query"])[0]
    began = time.process_time()
    model = fastrank.CDataset.from_numpy(table, grades, queries).train_model(request)
    weights = np.array(model.to_dict()["Linear"]["weights"])
    return time.process_time() - began, work.score(weights * work.scales)


def on_training_folds() -> Table:
    """Each of MQ2008's folds trains on three of its five parts, with half of CMA-ES's time."""
    yield ["Work", "exactune", "CMA-ES", "fastrank", "Meets"]
    folds = []
    for fold in range(5):
        parts = [f"S{(fold + offset) % 5 + 1}" for offset in range(3)]
        lists = rescoring.mq2008(f"part in {parts}")
        work = _all_candidates(*lists)
        with threadpool_limits(1):
            peer = _mean_of(by_cma, work, range(1))
            folds.append([_within(peer[0] / 2, work), peer, _by_fastrank(*lists, work)])
    means = np.mean(folds, axis=0)
    shown = (f"{seconds:.2f} s, {score:.4f}" for seconds, score in means)
    meets = "Must" if means[0, 1] >= means[1:, 1].max() - 0.0002 else "missed"
    yield ["MQ2008, mean of its five training folds", *shown, meets]


def _random_work(kind: type[Family], size: int, weights: int) -> tuple[Family, Any]:
    rng, names = np.random.default_rng(0), [f"m{number}" for number in range(weights)]
    if kind is Fusion:
        grades, ids = rng.random((size // 50, 50)) < 0.2, list(map(str, range(50)))

        def query(own: np.ndarray) -> Query:
            scores = {n: dict(zip(ids, (own + rng.normal(size=50)).tolist())) for n in names}  # noqa: B905
            return Query(scores, dict(zip(ids, own.astype(int).tolist(), strict=True)))

        return Fusion(names), list(map(query, grades))
    labels = rng.integers(weights if kind is ClassWeights else 2, size=size)
    if kind is ClassWeights:
        odds = np.exp(2 * (rng.normal(size=(size, weights)) + 2 * np.eye(weights)[labels]))
        return kind(metric="f1_macro"), Predictions(odds / odds.sum(axis=1)[:, None], labels)
    shared = labels - 0.5 + rng.normal(0, 0.5, size)
    scores = {name: 1 / (1 + np.exp(-shared - rng.normal(0, 0.5, size))) for name in names}
    return kind(names, metric="f1_macro"), Predictions(scores, labels)


def _seconds_per_line(family: Family, examples: Any, lines: int = 300) -> float:
    """Of a chain that has run the first round, and so has found its lines' spacings."""
    problem = definition_of(family).prepare(Request(examples, None, Runner(1, False)), Goal.TUNE)
    annealer = problem.objective.strategy(problem.objective.profile(problem), None)
    while not annealer.is_warm:
        annealer.step()
    chain, grain = annealer._chains[0], annealer._grain

    def anneals() -> Iterator[float]:
        for _ in range(3):
            chain.restart(annealer._start(), lines, 2 * grain, 3, grain)
            began = time.thread_time()
            _native.advance_chains([chain], np.inf, 1)
            yield (time.thread_time() - began) / lines

    return min(anneals())


def growth() -> Table:
    """The time per line, with 20,000 rows or documents and 20 weights, and ten times either."""
    yield ["Family", "Per line", "Ten times the rows", "Ten times the weights", "Must", "Meets"]
    for kind in (Fusion, Blend, ClassWeights, CutPoints):
        sizes = [(20_000, 20), (200_000, 20), (20_000, 200)]
        base, *larger = (_seconds_per_line(*_random_work(kind, *each)) for each in sizes)
        ratios = [f"{each / base:.1f}" for each in larger]
        meets = verdict(max(larger) / base, 15, 0)
        yield [f"`{kind.__name__}`", f"{base * 1e3:.2f} ms", *ratios, "15", meets]
