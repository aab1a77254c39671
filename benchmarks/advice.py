"""The advice on new examples, beside the optimum, Optuna and the usual default."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import optuna
from sklearn.datasets import load_wine

import exactune as et
from benchmarks import alignment, classification, ranking
from benchmarks.clustering import on_simplex
from benchmarks.clustering_new_data import NEW_EXAMPLES, TRAINING_EXAMPLES, subsamples
from benchmarks.measure import Table
from benchmarks.versus_optuna import Suggest
from exactune._results import Family, definition_of, record_of
from exactune.alignment import Aligner
from exactune.cli._demo_tasks import digit_examples
from exactune.clustering import Linkage
from exactune.ranking import Fusion

# The advice's rule was chosen on the seeds from 1,000 up.
SEEDS = range(50)
TRIALS = 100
LINKAGES = ["ward", "single"]

_tune = partial(et.tune, n_jobs=1, progress=False)
_protein_pairs = cache(alignment.protein_pairs)


class Split(NamedTuple):
    """Examples to tune on and new ones, with the name of the baseline that people use."""

    family: Family
    training: Any
    new: Any
    default: str
    suggest: Suggest

    def score(self, params: Mapping[str, Any]) -> float:
        """Return the score on the new examples, in the user's own tool where there is one."""
        definition = definition_of(self.family)
        if definition.tool_for(self.new):
            setting = definition.checked_setting(params, "params")
            return float(np.mean(definition.scores_in_tool(self.new, setting)))
        return float(et.evaluate(self.family, self.new, params))


def _digits(seed: int) -> Split:
    examples = digit_examples(100, TRAINING_EXAMPLES, NEW_EXAMPLES, seed)
    return Split(Linkage(LINKAGES), *examples, "ward", partial(on_simplex, names=LINKAGES))


def _wine(seed: int, *, standardize: bool) -> Split:
    examples = subsamples(load_wine(), 60, standardize, seed)
    return Split(Linkage(LINKAGES), *examples, "ward", partial(on_simplex, names=LINKAGES))


def _proteins(seed: int) -> Split:
    """Tune on two pairs from each of 15 families, and score six from each of the other 15."""
    pairs, order = _protein_pairs(), np.random.default_rng(seed).permutation(30)
    rng = np.random.default_rng([seed, 1])
    training = [pairs[6 * family + i] for family in order[:15] for i in rng.permutation(6)[:2]]
    new = [pairs[6 * family + i] for family in order[15:] for i in range(6)]
    return Split(Aligner("BLOSUM62"), training, new, "BLAST-like", alignment.gap_costs)


def _rankings(seed: int) -> Split:
    queries, names = ranking.queries_of(3), ranking.RUNS[:3]
    halves = np.array_split(np.random.default_rng(seed).permutation(len(queries)), 2)
    training, new = ([queries[index] for index in half] for half in halves)
    return Split(Fusion(names), training, new, "equal", partial(on_simplex, names=names))


def _essays(seed: int) -> Split:
    def cuts(trial: optuna.trial.BaseTrial) -> dict[str, Fraction]:
        names = (f"cut{n}" for n in range(1, 6))
        return {n: Fraction(trial.suggest_float(n, i + 1, i + 2)) for i, n in enumerate(names)}

    work = classification.essays("exp306_large")
    rows = np.random.default_rng(seed).permutation(len(work.labels))
    training, new = (work.on(part).predictions for part in np.split(rows, [2000]))
    return Split(work.family, training, new, "rounding", cuts)


def data_sets() -> Iterator[tuple[str, Callable[[int], Split]]]:
    yield "digits", _digits
    yield "wine", partial(_wine, standardize=False)
    yield "wine, standardised", partial(_wine, standardize=True)
    if alignment.DATA.is_dir():
        yield from {"proteins": _proteins, "rankings": _rankings, "essays": _essays}.items()


def _guess(result: et.Result, suggest: Suggest, seed: int) -> dict[str, Fraction]:
    problem = record_of(result).get_resampler().problem
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(lambda trial: problem.algorithm.sign * problem.score(suggest(trial)), TRIALS)
    return suggest(study.best_trial)


def _held_out_scores(split: Split, seed: int) -> list[float]:
    """Return the best possible score, then those of the advice, the optimum, Optuna and default."""
    result = _tune(split.family, split.training)
    settings = [
        _tune(split.family, split.new).exact_params,
        result.advice().params,
        result.exact_params,
        _guess(result, split.suggest, seed),
        result.baselines[split.default].params,
    ]
    return list(map(split._replace(family=result.family).score, settings))


def on_new_data() -> Table:
    yield [
        *["Data", "Best possible", "Advice", "Optimum", "Optuna", "Default"],
        *["Advice's gain over the default", "Closer than the optimum by"],
    ]
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    warnings.simplefilter("ignore", UserWarning)
    shares = []
    for name, draw in data_sets():
        scores = np.array([_held_out_scores(draw(seed), seed) for seed in SEEDS])
        best, advice, optimum, _, default = -100 * definition_of(draw(0).family).sign * scores.T
        gain, error = (
            np.mean(advice - default),
            np.std(advice - default, ddof=1) / len(SEEDS) ** 0.5,
        )
        shares.append(1 - np.mean(best - advice) / np.mean(best - optimum))
        means = (f"{mean:.2%}" for mean in scores.mean(axis=0))
        yield [name, *means, f"{gain:.2f} ± {error:.2f}", f"{shares[-1]:.0%}"]
    yield ["Mean", *[""] * 6, f"{np.mean(shares):.0%}"]
