"""Tuning linkages on the digits: against the speed targets, and against Optuna."""

from fractions import Fraction
from functools import partial
from typing import NamedTuple

import fastcluster
import numpy as np
import optuna
from scipy.cluster.hierarchy import linkage

import exactune as et
from benchmarks.measure import (
    Table,
    in_new_process,
    median_multiple,
    median_seconds,
    peak_megabytes,
    verdict,
)
from benchmarks.versus_optuna import compare
from exactune._results import definition_of
from exactune.cli._demo_tasks import draw_digits, images_by_digit
from exactune.clustering import Linkage, MixedMetric, Points

NEW_EXAMPLES = 200


class Workload(NamedTuple):
    components: list[str]
    points: int
    examples: int
    # In multiples of B: one complete linkage by fastcluster per example, on ready distances.
    must: int
    aim: int

    def draw(self, count: int, seed: int) -> list[Points]:
        images, rng = images_by_digit(), np.random.default_rng(seed)
        return [draw_digits(images, self.points, rng) for _ in range(count)]

    def cells(self) -> list[str]:
        return [", ".join(self.components), f"{self.examples} of {self.points}"]


WORKLOADS = [
    Workload(["single", "complete"], 250, 100, 56, 18),
    Workload(["single", "complete"], 500, 10, 72, 40),
    Workload(["ward", "single"], 250, 100, 160, 60),
    Workload(["single", "complete", "complete:cosine"], 100, 100, 280, 180),
    Workload(["average", "complete", "average:cosine", "complete:cosine"], 100, 30, 750, 400),
]


def speed() -> Table:
    yield [
        *["Components", "Examples", "B", '`cut="best"`', "Must", "Aim", "Meets"],
        *['`cut="count"`', "Peak memory"],
    ]
    for workload in WORKLOADS:
        yield in_new_process(_speed_row, workload)


def _speed_row(workload: Workload) -> list[str]:
    examples = workload.draw(workload.examples, seed=0)
    distances = [example._distances(None, {})[0] for example in examples]

    def baseline() -> object:
        return [fastcluster.linkage(each, "complete") for each in distances]

    def measure(cut: str) -> tuple[float, float]:
        family = Linkage(workload.components, cut=cut)
        work = partial(et.tune, family, examples, n_jobs=1, progress=False)
        return median_multiple(work, baseline, 5, 15)

    (best, unit), (count, count_unit) = measure("best"), measure("count")
    return [
        *workload.cells(),
        f"{unit * 1000:.1f} ms",
        f"{best:.1f} s, {best / unit:,.0f} B",
        f"{workload.must:,} B",
        f"{workload.aim:,} B",
        verdict(best / unit, workload.must, workload.aim) if count <= 2 * best else "missed",
        f"{count:.1f} s, {count / count_unit:,.0f} B",
        f"{peak_megabytes():.0f} MB",
    ]


def against_optuna() -> Table:
    yield ["Components", "Examples", "Tuner", "Time", "Training loss", "Loss on new examples"]
    for workload in WORKLOADS:
        family = Linkage(workload.components, cut="best")
        examples = workload.draw(workload.examples, seed=0)
        new = workload.draw(NEW_EXAMPLES, seed=1)
        rows = compare(family, examples, new, partial(on_simplex, names=workload.components))
        for number, row in enumerate(rows):
            yield [*(["", ""] if number else workload.cells()), *row]


def other_families() -> Table:
    yield ["Family", "Tuner", "Time", "Training loss", "Loss on new examples"]
    workload, metrics = Workload([], 100, 30, 0, 0), ["euclidean", "cosine"]
    examples, new = workload.draw(workload.examples, seed=0), workload.draw(NEW_EXAMPLES, seed=1)
    threshold = Linkage(["ward", "single"], cut="threshold", loss="ari")
    highest = float(et.tune(threshold, examples).space._ranges[-1][1])

    def with_threshold(trial: optuna.trial.BaseTrial) -> dict[str, Fraction]:
        height = Fraction(trial.suggest_float("threshold", 0, highest))
        return {**on_simplex(trial, ["ward", "single"]), "threshold": height}

    for name, family, suggest in [
        ("ward, single; threshold; ARI", threshold, with_threshold),
        (
            "complete over euclidean, cosine",
            MixedMetric("complete", metrics),
            partial(on_simplex, names=metrics),
        ),
    ]:
        for number, row in enumerate(compare(family, examples, new, suggest)):
            yield ["" if number else name, *row]


def plain_runs() -> Table:
    yield ["Family", "Points", "Time", "SciPy's complete linkage", "Peak memory"]
    families = {
        "ward, single": Linkage(["ward", "single"]),
        "average, complete:cosine": Linkage(["average", "complete:cosine"]),
        "complete over euclidean, cosine": MixedMetric("complete", ["euclidean", "cosine"]),
    }
    for name, family in families.items():
        for points in (2500, 5000):
            yield [name, *in_new_process(_plain_run_row, family, points)]


def _plain_run_row(family: Linkage | MixedMetric, points: int) -> list[str]:
    X = np.random.default_rng(0).normal(size=(points, 10))
    params = dict.fromkeys(definition_of(family).space.names, 0.5)
    run = partial(et.evaluate, family, [Points(X, np.arange(points) % 5)], params)
    seconds, unit = (median_seconds(work, 3) for work in (run, partial(linkage, X, "complete")))
    times = [f"{seconds:.2f} s, {seconds / unit:.1f} times SciPy's", f"{unit:.2f} s"]
    return [f"{points:,}", *times, f"{peak_megabytes():.0f} MB"]


def on_simplex(trial: optuna.trial.BaseTrial, names: list[str]) -> dict[str, Fraction]:
    """Break a stick so that uniform suggestions give uniform weights."""
    weights, rest = {}, Fraction(1)
    for index, name in enumerate(names[:-1]):
        kept = Fraction(trial.suggest_float(name, 0, 1) ** (1 / (len(names) - 1 - index)))
        weights[name], rest = rest * (1 - kept), rest * kept
    return {**weights, names[-1]: rest}
