"""The advice: its scores on new data beside its peers', its honesty on noise, and its time."""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import optuna
import pandas as pd
from sklearn.datasets import load_wine
from threadpoolctl import threadpool_limits

import exactune as et
from benchmarks import alignment, annealing, classification, clustering, ranking, rescoring
from benchmarks.annealing import Work
from benchmarks.clustering_new_data import NEW_EXAMPLES, TRAINING_EXAMPLES, subsamples
from benchmarks.measure import DATA, Table, verdict
from benchmarks.versus_optuna import Suggest
from exactune._results import Family, definition_of, record_of
from exactune._runtime import Runner
from exactune._solve import Goal, Request
from exactune.alignment import Aligner
from exactune.classification import Blend, CutPoints, Predictions
from exactune.cli._demo_tasks import digit_examples
from exactune.clustering import Linkage
from exactune.ranking import Fusion, read_runs

# The advice's rule was chosen on the seeds from 100 up.
SEEDS = range(12)
MOST_NEW = 8000
# The advice may trail any other setting by this many points.
SLACK = 0.1
TRIALS, DRAWS = 100, 100
LINKAGES = ["ward", "single"]
PICTURE = Path(__file__).parents[1] / "docs" / "map.png"

_tune = partial(et.tune, n_jobs=1, progress=False)
_protein_pairs = cache(alignment.protein_pairs)


class Task(NamedTuple):
    """`on` takes some of `size` examples by number. So many of those are `tuned_on`."""

    name: str
    on: Callable[[np.ndarray], Work]
    size: int
    tuned_on: int
    # For the tasks whose proof is out of reach.
    time_limit: float | None = None


def _fusion(name: str, count: int, time_limit: float | None = None) -> Task:
    names, queries = ranking.RUNS[:count], ranking.queries_of(count)

    def on(rows: np.ndarray) -> Work:
        return annealing.fusion(names, [queries[row] for row in rows])

    return Task(name, on, len(queries), 48, time_limit)


def _classifier(name: str, work: classification.Work, *options: Any) -> Task:
    return Task(name, lambda rows: annealing.classifier(work.on(rows)), len(work.labels), *options)


def _rescoring(name: str, frame: pd.DataFrame, features: list[str], *options: Any) -> Task:
    return Task(name, annealing.candidates(frame, features), frame.iloc[:, 0].nunique(), *options)


def tasks() -> Iterator[Task]:
    for count in (2000, 300):
        yield _rescoring(
            "Speech, errors per 100 lists", *rescoring.speech("rank <= 10"), count, 0.5
        )
    yield _rescoring("Translation, BLEU", *rescoring.translation(), 500, 0.5)
    yield _rescoring("MQ2008, nDCG@10", *rescoring.mq2008(), 340, 0.5)
    yield _fusion("bm25, splade, repllama", 3)
    yield _fusion("Six runs", 6, 0.5)
    yield _classifier("Diamonds, five models", classification.diamonds("accuracy", 5), 3000)
    yield Task(
        "QNLI, 90 models", annealing.votes, len(classification.read("qnli_votes")), 2000, 0.5
    )
    weighted = classification.diamonds("f1_macro", 1)
    yield _classifier("Diamonds, class weights, macro-F1", weighted, 3000, 0.5)
    yield _classifier("Essays, cuts, kappa", classification.essays("exp306_large"), 2000)
    seven = [name for name in classification.read("essays") if name.startswith("exp")]
    yield _classifier("Essays, seven models and cuts", classification.essays(*seven), 2000, 0.5)


def _as_setting(work: Work, names: list[str], point: np.ndarray) -> dict[str, Fraction]:
    """Turn a peer's point into exactune's parameters."""
    if work.scales is not None:
        return dict(zip(names, map(Fraction, point / work.scales), strict=True))
    weights, cuts = np.split(point, [sum(not name.startswith("cut") for name in names)])
    whole = np.rint(np.abs(weights) / np.abs(weights).sum() * 10**6).astype(int).tolist()
    values = [*(Fraction(each, sum(whole)) for each in whole), *map(Fraction, np.sort(cuts))]
    return dict(zip(names, values, strict=True))


def split(task: Task, seed: int) -> tuple[Work, Callable[[dict[str, Fraction]], float]]:
    """Return the work to tune on, and a function from a setting to its points on new data."""
    order = np.random.default_rng(seed).permutation(task.size)
    work, new = task.on(order[: task.tuned_on]), task.on(order[task.tuned_on :][:MOST_NEW])
    return work, _scorer(new.family, new.examples)


def _scorer(family: Family, examples: Any) -> Callable[[dict[str, Fraction]], float]:
    problem = definition_of(family).prepare(Request(examples, None, Runner(1, False)), Goal.SCORE)
    return lambda setting: 100 * float(problem.score(setting))


def _new_scores(task: Task, seed: int) -> list[float]:
    """Return a score for each column of the table, or NaN where a setting does not apply."""
    work, score = split(task, seed)
    record = record_of(_tune(work.family, work.examples, time_limit=task.time_limit))
    settings = [
        record.setting_to_use()[1],
        *map(record.named_settings().get, ["optimum", "fitted"]),
    ]
    as_setting = partial(_as_setting, work, list(record.answer.setting))
    settings.append(as_setting(annealing.by_cma(work, seed).point))
    settings.append(work.score_of_sum and as_setting(annealing.greedily(work, seed).point))
    settings.append(as_setting(np.array(work.untuned)))
    return [score(setting) if setting else np.nan for setting in settings]


def on_new_data() -> Table:
    peers = ["Optimum", "Smooth fit", "CMA-ES", "Hill climbing", "Untuned"]
    yield ["Work", "Examples", "Advice", *peers, "Gain over the optimum", "Meets"]
    warnings.simplefilter("ignore", UserWarning)
    leads = []
    for task in tasks():
        with threadpool_limits(1):
            scores = np.array([_new_scores(task, seed) for seed in SEEDS])
        gains = (-1 if "errors" in task.name else 1) * (scores[:, :1] - scores[:, 1:])
        leads.append(gains.mean(axis=0))
        means = ("" if np.isnan(mean) else f"{mean:.2f}" for mean in scores.mean(axis=0))
        meets = verdict(-np.nanmin(leads[-1]), SLACK, 0)
        yield [task.name, f"{task.tuned_on:,}", *means, _with_error(gains[:, 0]), meets]
    means = np.nanmean(leads, axis=0)
    meets = "Must" if means.min() > 0 else "missed"
    yield ["The advice's mean lead", "", "", *(f"{mean:+.2f}" for mean in means), "", meets]


def _with_error(values: np.ndarray) -> str:
    return f"{values.mean():+.2f} ± {values.std(ddof=1) / len(values) ** 0.5:.2f}"


class Mapped(NamedTuple):
    """Examples to tune on and new ones, with the name of the baseline that people use."""

    family: Family
    training: Any
    new: Any
    default: str = "ward"
    suggest: Suggest = partial(clustering.on_simplex, names=LINKAGES)

    def score(self, params: Mapping[str, Any]) -> float:
        """Return the score on the new examples, in the user's own tool where there is one."""
        definition = definition_of(self.family)
        if definition.tool_for(self.new):
            setting = definition.checked_setting(params, "params")
            return float(np.mean(definition.scores_in_tool(self.new, setting)))
        return float(et.evaluate(self.family, self.new, params))


def _digits(seed: int) -> Mapped:
    return Mapped(Linkage(LINKAGES), *digit_examples(100, TRAINING_EXAMPLES, NEW_EXAMPLES, seed))


def _wine(seed: int, *, standardize: bool) -> Mapped:
    return Mapped(Linkage(LINKAGES), *subsamples(load_wine(), 60, standardize, seed))


def _proteins(seed: int) -> Mapped:
    """Tune on two pairs from each of 15 families, and score six from each of the other 15."""
    pairs, order = _protein_pairs(), np.random.default_rng(seed).permutation(30)
    rng = np.random.default_rng([seed, 1])
    training = [pairs[6 * family + i] for family in order[:15] for i in rng.permutation(6)[:2]]
    new = [pairs[6 * family + i] for family in order[15:] for i in range(6)]
    return Mapped(Aligner("BLOSUM62"), training, new, "BLAST-like", alignment.gap_costs)


def _mapped_scores(work: Mapped, seed: int) -> list[float]:
    """The advice's, the optimum's, Optuna's and the usual choice's, in points."""
    result = _tune(work.family, work.training)
    problem = record_of(result).get_resampler().problem
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(lambda trial: problem.loss(problem.score(work.suggest(trial))), TRIALS)
    guess, usual = work.suggest(study.best_trial), result.baselines[work.default].params
    settings = [result.advice().params, result.exact_params, guess, usual]
    return [100 * work._replace(family=result.family).score(each) for each in settings]


def from_maps() -> Table:
    yield ["Data", "Advice", "Optimum", "Optuna", "Usual choice", "Gain over the optimum", "Meets"]
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    warnings.simplefilter("ignore", UserWarning)
    draws: dict[str, Callable[[int], Mapped]] = {
        "Digits, loss": _digits,
        "Wine, loss": partial(_wine, standardize=False),
        "Wine, standardised, loss": partial(_wine, standardize=True),
        "Proteins, accuracy": _proteins,
    }
    for name, draw in draws.items():
        scores = np.array([_mapped_scores(draw(seed), seed) for seed in SEEDS])
        gains = (-1 if "loss" in name else 1) * (scores[:, :1] - scores[:, 1:3])
        means = (f"{mean:.2f}" for mean in scores.mean(axis=0))
        yield [name, *means, _with_error(gains[:, 0]), verdict(-gains.mean(0).min(), SLACK, 0)]


def _blend(rng: np.random.Generator, rows: int, signals: np.ndarray) -> tuple[Blend, Predictions]:
    """Two classes, and a model for each signal, which is its lead in standard deviations."""
    labels = rng.integers(2, size=rows)
    logits = np.outer(signals, labels - 0.5) + rng.normal(size=(len(signals), rows))
    scores = {f"m{number}": 1 / (1 + np.exp(-own)) for number, own in enumerate(logits)}
    return Blend(list(scores)), Predictions(scores, labels, as_given=True)


def _tuned_blend(seed: int, signals: np.ndarray) -> et.Result:
    """Tune on 300 rows, beside a user's setting of random weights."""
    family, examples = _blend(rng := np.random.default_rng(seed), 300, signals)
    present = {f"m{number}": int(rng.integers(1, 10)) for number in range(len(signals))}
    limit = 0.05 if len(signals) > 6 else None
    return _tune(family, examples, baseline=present, time_limit=limit)


def on_noise() -> Table:
    yield ["Weights", "Draws", "The user's setting is given up", "Meets"]
    for weights in (3, 90):
        results = (_tuned_blend(seed, np.zeros(weights)) for seed in range(DRAWS))
        claims = sum(each.advice().name != "baseline" for each in results)
        yield [str(weights), str(DRAWS), str(claims), verdict(claims / DRAWS, 0.05, 0)]


def errors() -> Table:
    """The stable setting's held-out score less its score on fresh rows, in its standard errors."""
    yield ["Weights", "Draws", "Mean", "Standard deviation", "Within two errors"]
    for weights in (3, 90):
        signals, misses = np.linspace(0, 2.5 / weights**0.5, weights), []
        score = _scorer(*_blend(np.random.default_rng(DRAWS), 20_000, signals))
        for seed in range(DRAWS // 2):
            record = record_of(_tuned_blend(seed, signals))
            held_out = record.cross_validate()["stable"]
            misses.append((held_out.score - score(record.stable_setting()) / 100) / held_out.error)
        figures = f"{np.mean(misses):+.2f}", f"{np.std(misses):.2f}"
        yield [str(weights), str(len(misses)), *figures, f"{np.mean(np.abs(misses) < 2):.0%}"]


def _timed_works(folder: Path) -> Iterator[tuple[str, Family, Any, list[str]]]:
    """Yield a name, a family, its examples, and the arguments of the same work as a command."""
    rng, labels = np.random.default_rng(0), np.arange(300) % 100
    scores = {name: np.exp(rng.normal(2 * np.eye(100)[labels])) for name in "ab"}
    yield "Two models, 300 rows, 100 classes", Blend(["a", "b"]), Predictions(scores, labels), []
    labels = rng.integers(2, size=1_000_000)
    rows = Predictions(labels + rng.normal(size=len(labels)), labels)
    yield "A threshold on a million rows", CutPoints(metric="f1"), rows, []
    first = clustering.WORKLOADS[0]
    mix = Linkage(first.components, cut="best")
    yield "single, complete; 100 sets of 250", mix, first.draw(100, 0), []
    yield "180 protein pairs", Aligner("BLOSUM62"), _protein_pairs(), []
    five = classification.diamonds("accuracy", 5).on(np.arange(3000))
    yield "Five diamond models, 3,000 rows", five.family, five.predictions, []
    three, files = classification.diamonds("accuracy", 3), DATA / "predictions"
    command = ["blend", *(f"{n}={files}/diamonds/{n}.csv.gz" for n in three.models)]
    command += ["--labels", f"{files}/diamonds/labels.csv.gz", "--label", "cut"]
    yield "Three diamond models", three.family, three.predictions, command
    essays = classification.essays("exp306_large")
    command = ["cuts", f"{files}/essays.csv.gz", "--label", "score", "--columns", "exp306_large"]
    yield "Cuts for the essays", essays.family, essays.predictions, [*command, "--metric", "qwk"]
    for copies in (1, 10):
        ranking.write_noisy_copies(folder, copies)
        runs = {name: folder / name for name in ranking.RUNS[:3]}
        queries, qrels = read_runs(runs, folder / "qrels"), str(folder / "qrels")
        command = ["ranking", *map(str, runs.values()), "--qrels", qrels, "--normalize", "min-max"]
        yield f"Three runs, {len(queries)} queries", Fusion(list(runs)), queries, command


def times() -> Table:
    yield ["Work", "Search", "Advice", "The whole command", "Meets"]
    with tempfile.TemporaryDirectory() as folder:
        for name, family, examples, command in _timed_works(Path(folder)):
            moments = [time.perf_counter()]
            result = _tune(family, examples)
            moments.append(time.perf_counter())
            result.advice()
            moments.append(time.perf_counter())
            if command:
                subprocess.check_output([sys.executable, "-m", "exactune", *command, "--jobs", "1"])
            search, advice, whole = np.diff([*moments, time.perf_counter()])
            if isinstance(family, Aligner):
                result.plot().savefig(PICTURE, dpi=90)
            meets = verdict(advice, (search + 1) * (10 if "million" in name else 1), 0)
            yield [
                name,
                f"{search:.2f} s",
                f"{advice:.2f} s",
                f"{whole:.1f} s" * bool(command),
                meets,
            ]
