"""The proved optimum beside Optuna's guesses."""

import operator
import time
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import optuna

import exactune as et
from exactune._checks import never_stop
from exactune._results import Family, definition_of
from exactune._runtime import Runner
from exactune._solve import Goal, Request

Suggest: TypeAlias = Callable[[optuna.trial.BaseTrial], dict[str, Any]]


def compare(
    family: Family,
    examples: Sequence[Any],
    new: Sequence[Any],
    suggest: Suggest,
) -> Iterator[list[str]]:
    """For each tuner: its name, its time on one thread, and its scores on both sets."""

    def row(tuner: str, start: float, params: dict[str, Fraction]) -> list[str]:
        seconds = time.perf_counter() - start
        scores = (f"{float(et.evaluate(family, each, params)):.2%}" for each in (examples, new))
        return [tuner, f"{seconds:.1f} s", *scores]

    start = time.perf_counter()
    yield row("exactune", start, et.tune(family, examples, n_jobs=1, progress=False).exact_params)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    start = time.perf_counter()
    yield row("Optuna", start, suggest(_best_trial(family, examples, suggest)))


def _best_trial(
    family: Family,
    examples: Sequence[Any],
    suggest: Suggest,
) -> optuna.trial.FrozenTrial:
    """Optuna drives the family's fastest plain run, for 100 trials."""
    score, sign = fastest_plain_run(family, examples), definition_of(family).sign
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(lambda trial: sign * score(suggest(trial)), n_trials=100)
    return study.best_trial


def fastest_plain_run(family: Family, examples: Sequence[Any]) -> Callable[[Any], float]:
    """Return the score as a function of the setting, on examples that are prepared once."""
    request = Request(examples, None, Runner(n_jobs=1, progress=False))
    problem = definition_of(family).prepare(request, Goal.SCORE)
    prepared = problem.objective.weighted(problem)

    def score(setting: dict[str, Fraction]) -> float:
        costs = (each.costs([setting], never_stop)[0] for each in prepared.instances)
        return float(prepared.score(sum(map(operator.mul, prepared.weights, costs))))

    return score
