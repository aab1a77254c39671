"""How often the advice meets a requirement on new data, and what its margin costs in score."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import exactune as et
from benchmarks import rescoring
from benchmarks.classification import FIRST_THREE, MODELS, read
from benchmarks.measure import Table
from exactune._results import Family, definition_of
from exactune._runtime import Runner
from exactune._solve import Goal, Problem, Request, Require, in_words
from exactune.classification import CutPoints, Predictions
from exactune.ranking import Candidates, Rescoring

SPLITS, LEAST_MET = 50, 45


class Work(NamedTuple):
    name: str
    family: Family
    require: Require
    size: int
    # The examples of these numbers.
    examples: Callable[[np.ndarray], Any]
    # The numbers of examples to tune on. As many others stand for new data.
    sizes: list[int]


def _threshold(
    name: str, metric: str, require: Require, scores: Any, labels: Any, sizes: list[int]
) -> Work:
    def examples(rows: np.ndarray) -> Predictions:
        own = {model: np.asarray(scores[model])[rows] for model in scores}
        return Predictions(own, np.asarray(labels)[rows], classes=[False, True], as_given=True)

    family = CutPoints(list(scores) if len(list(scores)) > 1 else None, metric=metric)
    return Work(name, family, require, len(labels), examples, sizes)


def works() -> Iterator[Work]:
    essays, votes = read("essays"), read("qnli_votes")
    is_good, is_ideal = essays["score"] >= 4, read("diamonds/labels")["cut"] == "Ideal"
    diamonds = {model: read(f"diamonds/{model}")["Ideal"] for model in MODELS}
    precise, wide = {"precision": (0.9, None)}, {"recall": (0.9, None)}
    essay = partial(_threshold, labels=is_good)
    diamond = partial(_threshold, labels=is_ideal)
    yield essay("Essays", "recall", precise, essays[["exp306_large"]], sizes=[300, 1000, 8000])
    yield diamond("Diamonds", "precision", wide, {"hgb": diamonds["hgb"]}, sizes=[300, 10000])
    both = {"flagged": (None, 0.4), "specificity": (0.9, None)}
    yield diamond("Diamonds", "f2", both, {"hgb": diamonds["hgb"]}, sizes=[1000])
    yield essay("Essays, 3 models", "recall", precise, essays[FIRST_THREE], sizes=[1000])
    thirty = votes[[f"m{number}" for number in range(1, 31)]]
    yield _threshold("QNLI, 30 models", "recall", precise, thirty, votes["label"] == 1, [500])
    yield from _routing()


def _routing() -> Iterator[Work]:
    frame = rescoring.read("routing")

    def examples(prompts: np.ndarray) -> Candidates:
        own = frame[frame["prompt"].isin(frame["prompt"].unique()[prompts])]
        return Candidates(own, own["prompt"], gains=own["correct"], amounts=own[["cost"]])

    size, features = frame["prompt"].nunique(), ["pred_ridge", "cost", "pred_knn", "pred_task_mean"]
    for count, budget, sizes in [(2, 0.002, [300, 1500]), (4, 0.0005, [1000])]:
        family, require = Rescoring(features[:count]), {"cost": (None, budget)}
        yield Work(f"Routing, {count} features", family, require, size, examples, sizes)


def _on_a_split(work: Work, size: int, seed: int) -> list[float] | None:
    order = np.random.default_rng(seed).permutation(work.size)
    known, new = work.examples(order[:size]), work.examples(order[size : 2 * size])
    began = time.process_time()
    try:
        # A short time limit keeps fifty splits quick, and the advice does not rest on the proof.
        result = et.tune(work.family, known, require=work.require, n_jobs=1, time_limit=0.2)
    except et.InputError:
        return None
    searched = time.process_time()
    advice = result.advice()
    figures = [searched - began, time.process_time() - searched]
    figures.append(any("safe margin" in each for each in advice.warnings))
    problem = _problem(result.family, new, work.require)
    for params in (result.exact_params, advice.params):
        setting = problem.algorithm.checked_setting(params, "params")
        figures += [problem.meets(setting), float(problem.score(setting))]
    return figures


def _problem(family: Family, examples: Any, require: Require) -> Problem:
    request = Request(examples, None, Runner(1, progress=False), require=require)
    return definition_of(family).prepare(request, Goal.SCORE)


def on_new_data(splits: int = SPLITS, only: str = "") -> Table:
    """Tune on random examples, and test the optimum and the advice on as many others."""
    yield [
        "Work",
        "Requirement",
        "Examples",
        "Optimum meets it",
        "Advice meets it",
        "Warned of no margin",
        "Optimum's score",
        "Advice's score",
        "Search",
        "Advice",
        "Meets",
    ]
    for work in works():
        for size in work.sizes if only in work.name else ():
            found = np.array(
                list(filter(None, (_on_a_split(work, size, n) for n in range(splits))))
            )
            seconds, more, _, _, best, _, advised = found.mean(axis=0)
            _, _, unsafe, best_met, _, advice_met, _ = found.sum(axis=0)
            yield [
                f"{work.name}, {definition_of(work.family).score_style.name}",
                in_words(Request((), None, Runner(1, False), require=work.require).requirements),
                f"{size:,}",
                *(f"{count:.0f} of {len(found)}" for count in (best_met, advice_met)),
                f"{unsafe:.0f}",
                *(f"{score:.4f}" for score in (best, advised)),
                *(f"{each:.2g} s" for each in (seconds, more)),
                "Must" if advice_met * SPLITS >= LEAST_MET * len(found) else "missed",
            ]
