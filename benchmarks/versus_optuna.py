"""The proved optimum beside Optuna's guesses."""

import time
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import optuna

import exactune as et
from exactune.geometry._checks import never_stop
from exactune.search._family import Request
from exactune.search._problem import Problem
from exactune.search._runner import Runner
from exactune.search._stepwise import StepwiseFamily


def compare(
    family: StepwiseFamily,
    examples: Sequence[Any],
    new: Sequence[Any],
    suggest: Callable[[optuna.trial.BaseTrial], dict[str, Fraction]],
) -> Iterator[list[str]]:
    """For each tuner: its name, its time on one thread, and its scores on both sets."""

    def row(tuner: str, start: float, params: dict[str, Fraction]) -> list[str]:
        seconds = time.perf_counter() - start
        scores = (f"{float(et.evaluate(family, each, params)):.2%}" for each in (examples, new))
        return [tuner, f"{seconds:.1f} s", *scores]

    start = time.perf_counter()
    yield row("exactune", start, et.tune(family, examples, n_jobs=1, progress=False).exact_params)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    for trials in (100, 1000):
        start = time.perf_counter()
        yield row(
            f"Optuna, {trials:,} trials",
            start,
            suggest(_best_trial(family, examples, suggest, trials)),
        )


def _best_trial(
    family: StepwiseFamily,
    examples: Sequence[Any],
    suggest: Callable[[optuna.trial.BaseTrial], dict[str, Fraction]],
    trials: int,
) -> optuna.trial.FrozenTrial:
    """Optuna drives the family's fastest plain run, on examples that are prepared once."""
    problem = Problem(
        family, Request(examples, None, Runner(n_jobs=1, progress=False)), mapped=False
    )

    def regret(trial: optuna.Trial) -> float:
        settings = [suggest(trial)]
        costs = (each.costs(settings, never_stop)[0] for each in problem.instances)
        return problem.total(costs) / sum(problem.weights)

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(regret, n_trials=trials)
    return study.best_trial
