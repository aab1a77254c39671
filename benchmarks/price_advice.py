"""What the advised prices earn from new buyers, beside the optimum."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

import exactune as et
from benchmarks.measure import DATA, Table
from benchmarks.price_lists import SERVICES, service_values
from benchmarks.pricing import WORKLOADS
from exactune.pricing import ItemPrices, Tariff

SPLITS = 24
NEW_BUYERS = 8000
Values = NDArray[np.float64]


def on_new_buyers() -> Table:
    yield ["Work", "Buyers", "Optimum", "Advice's gain", "With ties against you", "Search, advice"]
    one, two, three, items = (WORKLOADS[i]._replace(buyers=NEW_BUYERS) for i in (0, 2, 4, 5))
    survey = np.loadtxt(DATA / "pricing" / "apt_total_values_cents.csv", delimiter=",", skiprows=1)
    bundle = partial(ItemPrices, SERVICES, demand="additive", bundles=["+".join(SERVICES)])
    rows: list[tuple[str, Callable[..., Tariff | ItemPrices], Values, list[int]]] = [
        ("1 tariff", Tariff, one.values(), [20, 200]),
        ("2 tariffs", partial(Tariff, 2), two.values(), [100, 1000]),
        ("3 tariffs", partial(Tariff, 3), three.values(), [50]),
        ("4 items", partial(ItemPrices, list("abcd"), demand="unit"), items.values(), [1000]),
        ("3 services and their bundle", bundle, 100 * service_values(0, NEW_BUYERS), [77]),
        ("Survey", Tariff, survey[:, -10:], [20, 100, 500]),
        ("Survey, cost 1.50", partial(Tariff, unit_cost=150), survey[:, -10:], [20, 100, 500]),
    ]
    for name, family, values, sizes in rows:
        for size in sizes:
            splits = np.array([_split(family, values, size, seed) for seed in range(SPLITS)]).T
            best, advised, best_at_worst, advised_at_worst, search, advice = splits
            yield [
                name,
                f"{size:,}",
                f"{best.mean() / 100:.2f}",
                _gain(advised, best),
                _gain(advised_at_worst, best_at_worst),
                f"{search.mean():.2f} s, {advice.mean():.2f} s",
            ]


def _split(
    family: Callable[..., Tariff | ItemPrices], values: Values, size: int, seed: int
) -> list[float]:
    """Return what the optimum and the advice earn from the other buyers, and the time for each."""
    known, new = np.split(np.random.default_rng(seed).permutation(values), [size])
    began = time.process_time()
    result = et.tune(family(), known, step=1, n_jobs=1, progress=False)
    tuned = time.process_time()
    settings = result.params, result.advice().params
    seconds = [tuned - began, time.process_time() - tuned]
    rules = family(), family(ties="worst")
    return [float(et.evaluate(rule, new, each)) for rule in rules for each in settings] + seconds


def _gain(own: Values, other: Values) -> str:
    gains = (own - other) / other.mean()
    return f"{gains.mean():+.1%} +/- {gains.std(ddof=1) / SPLITS**0.5:.1%}"
