"""Bundles beside other optimisers, and the time that allowances and a rival add to a menu."""

import time
from functools import partial
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

import exactune as et
from benchmarks.measure import Table, median_multiple
from benchmarks.pricing import WORKLOADS, integer_program
from exactune.pricing import ItemPrices, Tariff

SERVICES = ["internet", "tv", "phone"]
# Each product as the numbers of its services, in the order of the family's prices.
PRODUCTS = [set(each) for size in (1, 2, 3) for each in combinations(range(3), size)]
CONTENTS = np.array([[service in each for service in range(3)] for each in PRODUCTS], dtype=float)
# Pay as you go: it undercuts the best plain menu for buyers of one unit.
RIVAL = {"fee": 0, "unit": 700}


def service_values(seed: int, buyers: int = 77) -> NDArray[np.float64]:
    """Draw what each buyer would pay a month for each service, in whole units of money."""
    return np.round(np.random.default_rng(seed).gamma(3, [10, 14, 12], (buyers, 3)))


def total(values: NDArray[np.float64], prices: NDArray[np.float64]) -> float:
    """Return the revenue if buyers get each set in the cheapest way, and ties favour the seller."""
    a, b, c, ab, ac, bc, abc = prices.tolist()
    abc = min(abc, a + b + c, ab + min(c, ac, bc), ac + min(b, bc), bc + a)
    ab, ac, bc = min(ab, a + b, abc), min(ac, a + c, abc), min(bc, b + c, abc)
    paid = np.array([min(a, ab, ac), min(b, ab, bc), min(c, ac, bc), ab, ac, bc, abc])
    order = np.argsort(-paid)
    utilities = values @ CONTENTS[order].T - paid[order]
    return float(paid[order][utilities.argmax(axis=1)] @ (utilities.max(axis=1) >= 0))


def bundles() -> Table:
    yield ["Draw", "Tuner", "Time", "Total profit", "Proof", "On 10,000 new buyers, each"]
    new = service_values(seed=99, buyers=10_000)
    tuners = {
        "exactune": partial(_by_exactune, has_bundles=True),
        "exactune, no bundles": partial(_by_exactune, has_bundles=False),
        "Differential evolution": _by_evolution,
        "HiGHS": _by_integer_program,
    }
    for seed in range(3):
        values = service_values(seed)
        for number, (name, tuner) in enumerate(tuners.items()):
            start = time.perf_counter()
            found, proof = tuner(values)
            seconds, prices = time.perf_counter() - start, np.round(found)
            yield [
                "" if number else str(seed + 1),
                name,
                f"{float(f'{seconds:.2g}'):g} s",
                f"{total(values, prices):,.0f}",
                proof,
                f"{total(new, prices) / len(new):.2f}",
            ]


def _by_exactune(values: NDArray[np.float64], *, has_bundles: bool) -> tuple[list[float], str]:
    sets = [[SERVICES[service] for service in sorted(each)] for each in PRODUCTS[3:]]
    family = ItemPrices(SERVICES, demand="additive", bundles=sets * has_bundles)
    result = et.tune(family, values, step=1, n_jobs=1, progress=False)
    prices = np.array(list(result.params.values()))
    prices = prices if has_bundles else CONTENTS @ prices
    if total(values, prices) != result.score * len(values):
        raise RuntimeError(f"{result.params} do not earn {result.score} a buyer")
    return list(prices), result.status


def _ceilings(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray((values @ CONTENTS.T).max(axis=0) + 1)


def _by_evolution(values: NDArray[np.float64]) -> tuple[list[float], str]:
    bounds = [(0, ceiling) for ceiling in _ceilings(values)]
    found = optimize.differential_evolution(
        lambda prices: -total(values, prices), bounds, integrality=True, seed=0
    )
    return list(found.x), ""


def _by_integer_program(values: NDArray[np.float64]) -> tuple[list[float], str]:
    """Give each buyer one product, at prices under which no combination of others is cheaper."""
    price, order = np.eye(len(PRODUCTS)), []
    for (i, first), (j, second) in combinations(enumerate(PRODUCTS), 2):
        if first < second:
            order.append(price[j] - price[i])
        elif not first & second:
            order.append(price[i] + price[j] - price[PRODUCTS.index(first | second)])
    return integer_program(price, values @ CONTENTS.T, _ceilings(values), order=np.array(order))


def allowances() -> Table:
    yield ["Included units", "Rival", "Total profit", "Time", "Times the plain menu's"]
    workload = WORKLOADS[3]
    values = workload.values()
    for included in ([0, 0], [2, 2], [0, 3], [1, 3], [2, 4]):
        family = Tariff(2, included=included, rivals=[RIVAL])
        work = partial(et.tune, family, values, step=1, n_jobs=1, progress=False)
        seconds, plain = median_multiple(work, partial(workload.tune, values), 5, 1)
        yield [
            " and ".join(map(str, included)),
            f"{RIVAL['fee']} + {RIVAL['unit']} a unit",
            f"{int(work().score * len(values)):,}",
            f"{seconds:.2g} s",
            f"{seconds / plain:.1f}",
        ]
