"""The stable setting on new examples, beside the optimum and Optuna, and what it costs."""

import tempfile
import time
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import optuna

import exactune as et
from benchmarks import alignment, clustering
from benchmarks.measure import Table
from exactune._results import Resampler
from exactune.alignment import Aligner
from exactune.cli._demo_tasks import digit_examples
from exactune.clustering import Linkage

TRAINING_SETS = 100
SIZES = (10, 30)
TRIALS = 100
PICTURE = Path(__file__).parents[1] / "docs" / "map.png"


class Pool(NamedTuple):
    """Every example is mapped once. `draw` gives the training and the held-out ones, as masks."""

    name: str
    resampler: Resampler
    draw: Callable[[int, np.random.Generator], tuple[np.ndarray, np.ndarray]]
    suggest: Callable[[optuna.trial.BaseTrial], dict[str, Fraction]]


def _mapped(family: Any, examples: list[Any]) -> Resampler:
    return et.tune(family, examples, progress=False)._record.resampler


def _digits(components: list[str]) -> Pool:
    first, second = digit_examples(100, 300, 300, seed=0)

    def draw(size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return np.isin(np.arange(600), rng.choice(300, size, replace=False)), np.arange(600) >= 300

    resampler = _mapped(Linkage(components), first + second)
    return Pool(
        f"digits: {', '.join(components)}",
        resampler,
        draw,
        partial(clustering.on_simplex, names=components),
    )


def _proteins() -> Pool:
    resampler = _mapped(Aligner("BLOSUM62"), alignment.protein_pairs())

    def draw(size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        held_out = np.isin(resampler.groups, rng.choice(30, 15, replace=False))
        chosen = rng.choice(np.flatnonzero(~held_out), size, replace=False)
        return np.isin(np.arange(len(held_out)), chosen), held_out

    return Pool("proteins", resampler, draw, alignment.gap_costs)


def _pools() -> Iterator[Pool]:
    yield _digits(["ward", "single"])
    yield _digits(["ward", "single", "complete"])
    if alignment.ALIGNMENTS.is_dir():
        yield _proteins()


def _held_out_scores(pool: Pool, size: int, seed: int) -> list[float]:
    """The best possible, then those of the stable setting, the optimum and Optuna."""
    resampler = pool.resampler
    problem, objective = resampler.problem, resampler.problem.objective
    training, held_out = pool.draw(size, np.random.default_rng([size, seed]))

    def mean(setting: dict[str, Fraction], chosen: np.ndarray) -> float:
        """Read from the maps, which is quicker than a plain run."""
        point = np.array([resampler.problem.reduced.point(setting)], dtype=float)
        maps, instances = objective.kept_maps(problem), objective.weighted(problem).instances
        rows = np.flatnonzero(chosen).tolist()
        return float(np.mean([maps[i].scores_at(point, instances[i].score_per_cost) for i in rows]))

    direction = "maximize" if resampler.problem.algorithm.is_maximised else "minimize"
    guesses = optuna.create_study(
        direction=direction, sampler=optuna.samplers.TPESampler(seed=seed)
    )
    guesses.optimize(lambda trial: mean(pool.suggest(trial), training), TRIALS)
    optimum = resampler.fit(training).setting
    settings = [
        problem.algorithm.stable_setting(resampler, training, 0) or optimum,
        optimum,
        pool.suggest(guesses.best_trial),
    ]
    best = resampler.fit(held_out).setting
    return [mean(setting, held_out) for setting in (best, *settings)]


def on_new_data() -> Table:
    yield [
        "Data",
        "Examples",
        "Best possible",
        "Stable",
        "Optimum",
        "Optuna",
        "Stable is closer by",
        "Sets won, lost",
    ]
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    gains = []
    for pool in _pools():
        for size in SIZES:
            scores = np.array([_held_out_scores(pool, size, seed) for seed in range(TRAINING_SETS)])
            stable, optimum, _ = np.abs(scores[:, 1:] - scores[:, :1]).T
            gains.append(1 - stable.mean() / optimum.mean())
            means = (f"{mean:.2%}" for mean in scores.mean(axis=0))
            record = f"{(stable < optimum).sum()}, {(stable > optimum).sum()}"
            yield [pool.name, str(size), *means, f"{gains[-1]:.0%}", record]
    yield ["Mean", *[""] * 5, f"{np.mean(gains):.0%}", ""]


def cost() -> Table:
    yield ["Work", "`tune`", "`stable` and `cross_validate`", "`report`", "Size of the page"]
    first = clustering.WORKLOADS[0]
    work = {
        "single, complete; 100 of 250": (Linkage(first.components, cut="best"), first.draw(100, 0))
    }
    if alignment.ALIGNMENTS.is_dir():
        work["180 protein pairs"] = (Aligner("BLOSUM62"), alignment.protein_pairs())
    for name, (family, examples) in work.items():
        times = [time.perf_counter()]
        result = et.tune(family, examples, n_jobs=1, progress=False)
        times.append(time.perf_counter())
        result.stable(), result.cross_validate()
        times.append(time.perf_counter())
        with tempfile.TemporaryDirectory() as folder:
            result.report(page := Path(folder, "page.html"))
            times.append(time.perf_counter())
            size = page.stat().st_size
        if isinstance(family, Aligner):
            result.plot().savefig(PICTURE, dpi=90)
        yield [name, *(f"{seconds:.1f} s" for seconds in np.diff(times)), f"{size / 1e6:.2f} MB"]
