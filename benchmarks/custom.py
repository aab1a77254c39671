"""Tracing a user's function: its cost per cell, and its answer beside a grid and Optuna."""

import time
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from itertools import product
from math import log
from typing import Any

import numpy as np
import optuna

import exactune as et
from benchmarks import ensemble
from benchmarks.measure import Table, median_seconds, peak_megabytes, verdict
from exactune.custom import Traced

MUST, AIM = 50, 2
SPLITS = 10


def _greedy_value(items: list[tuple[float, float, float]], params: Mapping[str, Any]) -> float:
    def rank(item: tuple[float, float, float]) -> Any:
        value, size, weight = item
        return log(value) - params["size"] * log(size) - params["weight"] * log(weight)

    total, room, load = 0.0, 10.0, 10.0
    for value, size, weight in sorted(items, key=rank, reverse=True):
        if size <= room and weight <= load:
            total, room, load = total + value, room - size, load - weight
    return total


def speed() -> Table:
    yield ["Work", "Cells", "B", "Time per cell", "Must", "Aim", "Meets", "Peak memory"]
    items = list(map(tuple, np.random.default_rng(0).uniform(0.2, 2, (30, 3)).tolist()))
    family = Traced(_greedy_value, et.Space.box(size=(0, 2), weight=(0, 2)), direction="maximize")
    counts = []
    seconds = (
        median_seconds(lambda: counts.append(len(et.partition(family, [items]))), 5) / counts[0]
    )
    unit = median_seconds(partial(_greedy_value, items, {"size": 0.7, "weight": 0.6}), 20_001)
    yield [
        "Greedy knapsack, 30 items, 2 parameters",
        f"{counts[0]:,}",
        f"{unit * 1e6:.3g} µs",
        f"{seconds * 1e6:.3g} µs, {seconds / unit:.1f} B",
        f"{MUST} B",
        f"{AIM} B",
        verdict(seconds / unit, MUST, AIM),
        f"{peak_megabytes():.0f} MB",
    ]


def _accuracy(table: tuple[np.ndarray, np.ndarray], weights: Any) -> float:
    probabilities, labels = table
    return float(np.mean((np.array(weights) @ probabilities).argmax(axis=1) == labels))


def _by_optuna(table: tuple[np.ndarray, np.ndarray], trials: int) -> list[float]:
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(
        lambda trial: _accuracy(table, [trial.suggest_float(n, 0, 1) for n in ensemble.NAMES]),
        trials,
    )
    return list(study.best_params.values())


def _by_exactune(examples: list[ensemble.Example]) -> list[float]:
    return list(et.tune(ensemble.FAMILY, examples, n_jobs=1, progress=False).params.values())


def against_rivals() -> Table:
    yield ["Tuner", "Time", "Training accuracy", "Held-out accuracy"]
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    grid = [point for point in product(range(11), repeat=3) if sum(point) == 10]
    figures = defaultdict(list)
    for seed in range(SPLITS):
        sets = ensemble.predictions(seed)
        tables = [tuple(map(np.array, zip(*examples, strict=True))) for examples in sets]
        tuners = {
            "exactune": partial(_by_exactune, sets[0]),
            "Grid of 0.1": partial(max, grid, key=partial(_accuracy, tables[0])),
            "Optuna, 100 trials": partial(_by_optuna, tables[0], 100),
            "Equal weights": lambda: [1, 1, 1],
        }
        for name, tuner in tuners.items():
            start = time.perf_counter()
            weights = tuner()
            seconds = time.perf_counter() - start
            figures[name].append([seconds, *(_accuracy(table, weights) for table in tables)])
    for name, rows in figures.items():
        seconds, training, held_out = np.mean(rows, axis=0)
        error = np.std(rows, axis=0, ddof=1)[2] / np.sqrt(SPLITS)
        yield [name, f"{seconds:.3f} s", f"{training:.2%}", f"{held_out:.2%} ± {error:.2%}"]
