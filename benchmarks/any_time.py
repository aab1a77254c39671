"""Runs that are stopped before a proof, beside other tuners that get the same seconds."""

import math
import statistics
import time
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import cma
import numpy as np
import optuna
from numpy.typing import NDArray
from scipy import optimize

import exactune as et
from benchmarks import clustering, pricing
from benchmarks.measure import Table
from benchmarks.versus_optuna import fastest_plain_run
from exactune._results import Family, definition_of
from exactune.alignment import Aligner, Pair
from exactune.clustering import Linkage
from exactune.custom import Traced
from exactune.pricing import Tariff

# Every tuner runs for each seed and each limit, so more of either takes minutes more.
SEEDS = range(4)
SECONDS = (2,)


class Work(NamedTuple):
    family: Family
    examples: Any
    # The range of each parameter, or for weights that add up to 1 only their names.
    ranges: dict[str, tuple[int, int]] | list[str]
    # What the other tuners drive: the quickest plain run that there is.
    score: Callable[[Mapping[str, Any]], float]
    step: int | None = None

    def suggest(self, trial: optuna.trial.BaseTrial) -> Mapping[str, Any]:
        if isinstance(self.ranges, list):
            return clustering.on_simplex(trial, self.ranges)
        suggest: Any = trial.suggest_int if self.step else trial.suggest_float
        return {name: suggest(name, *ends) for name, ends in self.ranges.items()}

    def setting_at(self, place: NDArray[np.float64]) -> Mapping[str, Any]:
        """Return the setting that a point of the unit cube stands for."""
        if isinstance(self.ranges, list):
            counts = [int(x * 10**6) + 1 for x in place]
            return {n: Fraction(x, sum(counts)) for n, x in zip(self.ranges, counts, strict=True)}
        axes = zip(self.ranges.items(), place.tolist(), strict=True)
        values = {name: low + x * (high - low) for (name, (low, high)), x in axes}
        return {name: round(x) for name, x in values.items()} if self.step else values


def six_linkages(seed: int) -> Work:
    linkages = ("single", "average", "complete")
    names = [f"{linkage}:{metric}" for metric in ("euclidean", "cosine") for linkage in linkages]
    family, examples = Linkage(names), clustering.Workload(names, 200, 10, 0, 0).draw(10, seed)
    score = fastest_plain_run(family, examples)
    return Work(family, examples, names, score)


def _is_positive(row: list[float], params: Mapping[str, Any]) -> int:
    return int(row[0] + sum(x * params[name] for x, name in zip(row[1:], "abcd")) > 0)  # noqa: B905


def traced_rows(seed: int) -> Work:
    rows = np.random.default_rng(seed).uniform(-1, 1, (20_000, 5)).tolist()
    space = et.Space.box(**dict.fromkeys("abcd", (-1, 1)))
    return Work(
        Traced(_is_positive, space, direction="maximize"),
        rows,
        dict.fromkeys("abcd", (-1, 1)),
        lambda params: sum(_is_positive(row, params) for row in rows) / len(rows),
    )


def _is_right(row: dict[str, float], params: Mapping[str, Any]) -> int:
    return int(sum(x * params[name] for name, x in row.items()) > 0.1)


def traced_sparse_rows(seed: int) -> Work:
    """Each row has 10 of 200 features, and its sign is such that some hidden weights fit it."""
    rng, ranges = np.random.default_rng(seed), {f"w{i}": (-1, 1) for i in range(200)}
    hidden, rows = rng.uniform(-1, 1, 200), []
    for _ in range(2000):
        chosen, values = rng.choice(200, 10, replace=False), rng.normal(size=10)
        values *= np.sign(values @ hidden[chosen] + rng.normal(0, 0.3))
        rows.append({f"w{i}": x for i, x in zip(chosen, values.tolist(), strict=True)})
    return Work(
        Traced(_is_right, et.Space.box(**ranges), direction="maximize"),
        rows,
        ranges,
        lambda params: sum(_is_right(row, params) for row in rows) / len(rows),
    )


def _nucleotide_pair(rng: np.random.Generator) -> Pair:
    """300 columns, of which 25% are transitions and 15% transversions, with a gap in every 20."""
    first = rng.integers(0, 4, 300)
    second = first ^ rng.choice(4, 300, p=[0.6, 0.25, 0.075, 0.075])
    rows = np.array(list("AGCT"))[[first, second]]
    for start in range(0, 300, 20):
        rows[rng.integers(2), start : start + rng.geometric(1 / 4)] = "-"
    return Pair(*map("".join, rows))


def six_costs(seed: int) -> Work:
    rng = np.random.default_rng(seed)
    pairs = [_nucleotide_pair(rng) for _ in range(100)]
    highest = {"open": 10, "extend": 3, "end_open": 10, "end_extend": 3}
    highest |= {"transition": 4, "transversion": 4}
    ranges: dict[str, Any] = {name: (0, high) for name, high in highest.items()}
    family = Aligner(None, match=1, **ranges)
    plain_run = fastest_plain_run(family, pairs)

    def score(params: Mapping[str, Any]) -> float:
        # Rounded to millionths, so that the plain run stays in its fastest arithmetic.
        return plain_run({name: round(Fraction(x), 6) for name, x in params.items()})

    return Work(family, pairs, ranges, score)


def five_tariffs(seed: int) -> Work:
    workload, family = pricing.Workload("", 5, 10, 1000, 0, 0, 0), Tariff(5)
    values = workload.values(seed)
    highest = dict(zip(definition_of(family).space.names, workload.ceilings(values), strict=True))
    return Work(
        family,
        values,
        {name: (0, int(high)) for name, high in highest.items()},
        lambda params: workload.total(values, np.array(list(params.values()), float)) / len(values),
        step=1,
    )


WORKS = {
    "Six linkages, 10 examples of 200 digits (loss)": six_linkages,
    "`Traced`, 20,000 rows, 4 parameters": traced_rows,
    "`Traced`, 2,000 rows, 200 parameters": traced_sparse_rows,
    "Six alignment costs, 100 nucleotide pairs": six_costs,
    "Five tariffs, 10 units, 1,000 buyers": five_tariffs,
}


def against_rivals() -> Table:
    tuners = ["exactune", "CMA-ES", "Optuna", "Differential evolution"]
    yield ["Work", "Limit", "Time taken", *tuners, "Meets"]
    for name, make in WORKS.items():
        for seconds in SECONDS:
            yield [name if seconds == SECONDS[0] else "", *_row(make, seconds)]


def _row(make: Callable[[int], Work], seconds: int) -> list[str]:
    figures = []
    for seed in SEEDS:
        work, start = make(seed), time.perf_counter()
        result = et.tune(
            work.family, work.examples, step=work.step, time_limit=seconds, n_jobs=1, progress=False
        )
        # The others get all the time that this took, with what followed the limit.
        taken = time.perf_counter() - start
        rivals = [_by_cma, _by_optuna, *([_by_evolution] if work.step else [])]
        figures.append([taken, float(result.score), *(each(work, taken, seed) for each in rivals)])
    taken, *scores = map(statistics.mean, zip(*figures, strict=True))
    definition = definition_of(work.family)
    is_best = definition.sign * scores[0] <= min(definition.sign * score for score in scores)
    shown = [f"{score:,.2f}" if work.step else f"{score:.2%}" for score in scores]
    return [f"{seconds} s", f"{taken:.1f} s", *[*shown, ""][:4], "Must" if is_best else "missed"]


def _by_cma(work: Work, seconds: float, seed: int) -> float:
    """Start in the middle and, after converging, anywhere with twice the population."""
    deadline, sign = time.perf_counter() + seconds, definition_of(work.family).sign
    rng, start, least = np.random.default_rng(seed), np.full(len(work.ranges), 0.5), math.inf
    options = {"bounds": [0, 1], "verbose": -9}
    while True:
        search = cma.CMAEvolutionStrategy(start, 0.3, options | {"seed": rng.integers(1, 2**31)})
        while not search.stop():
            losses = []
            for place in (places := search.ask()):
                if time.perf_counter() > deadline:
                    return sign * min([least, *losses])
                losses.append(sign * work.score(work.setting_at(place)))
            search.tell(places, losses)
            least = min(least, *losses)
        start, options["popsize"] = rng.random(len(start)), 2 * search.popsize


def _by_optuna(work: Work, seconds: float, seed: int) -> float:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    direction = "maximize" if definition_of(work.family).is_maximised else "minimize"
    study = optuna.create_study(direction=direction, sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(lambda trial: work.score(work.suggest(trial)), timeout=seconds)
    return study.best_value


def _by_evolution(work: Work, seconds: float, seed: int) -> float:
    """For prices. It starts again whenever it has converged."""
    deadline, best = time.perf_counter() + seconds, 0.0
    rng = np.random.default_rng(seed)
    highest = pricing.Workload("", 5, 10, 1000, 0, 0, 0).ceilings(work.examples)
    while time.perf_counter() < deadline:
        found = optimize.differential_evolution(
            lambda prices: -work.score(dict(enumerate(prices))),
            [(0, high) for high in highest],
            integrality=True,
            tol=1e-5,
            seed=rng,
            callback=lambda *_, **__: time.perf_counter() > deadline,
        )
        best = max(best, -found.fun)
    return best
