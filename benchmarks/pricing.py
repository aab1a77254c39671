"""Proving the best prices: against the speed targets, and against other optimisers."""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import optuna
from numpy.typing import NDArray
from scipy import optimize, sparse

import exactune as et
from benchmarks.measure import Table, in_new_process, median_multiple, peak_megabytes, verdict
from exactune.pricing import ItemPrices, Tariff

MILP_SECONDS = 30
MILP_BUYERS = 1000
# As a multiple of differential evolution's time: a tenth above the slowest row's 3.3.
EVOLUTION_MUST = 3.6


class Workload(NamedTuple):
    name: str
    # With no tariffs, the columns are items.
    tariffs: int
    columns: int
    buyers: int
    profit: int
    # In multiples of B: one evaluation of the profit by NumPy.
    must: int
    aim: int
    gap: float = 0

    def values(self, seed: int = 0) -> NDArray[np.float64]:
        rng = np.random.default_rng(seed)
        scale = rng.lognormal(np.log(1000), 0.5, self.buyers)[:, None]
        if not self.tariffs:
            return np.floor(scale * rng.uniform(0.5, 1.5, (self.buyers, self.columns)))
        decay = rng.uniform(0.5, 0.95, self.buyers)[:, None]
        return np.floor(scale * decay ** np.arange(self.columns)).cumsum(1)

    def tune(self, values: NDArray[np.float64], n_jobs: int = 1) -> et.Result:
        items = list("abcd"[: self.columns])
        family = Tariff(self.tariffs) if self.tariffs else ItemPrices(items, demand="unit")
        return et.tune(family, values, step=1, gap=self.gap, n_jobs=n_jobs, progress=False)

    def total(self, values: NDArray[np.float64], prices: NDArray[np.float64]) -> float:
        """The dearest option comes first, so that ties go to the seller."""
        if self.tariffs:
            quantities = np.arange(1, self.columns + 1)
            payments = (prices[::2, None] + prices[1::2, None] * quantities).min(axis=0)
            order = slice(None, None, -1)
        else:
            payments, order = prices, np.argsort(-prices)
        utilities = values[:, order] - payments[order]
        choices = utilities.argmax(axis=1)
        return payments[order][choices] @ (utilities[np.arange(len(values)), choices] >= 0)

    def ceilings(self, values: NDArray[np.float64]) -> list[float]:
        return [values.max(), values[:, 0].max()] * self.tariffs or [values.max()] * self.columns


WORKLOADS = [
    Workload("1 tariff, 100,000 buyers", 1, 10, 10**5, 190_946_010, 100, 20),
    Workload("1 tariff, 1,000,000 buyers", 1, 10, 10**6, 1_908_607_020, 100, 15),
    Workload("2 tariffs, 100 buyers", 2, 5, 100, 177_000, 100_000, 10_000),
    Workload("2 tariffs, 1,000 buyers", 2, 5, 1000, 1_477_354, 2_500_000, 200_000),
    Workload("3 tariffs, 50 buyers, `gap=0.01`", 3, 5, 50, 91_626, 1_500_000, 200_000, 0.01),
    Workload("4 items, 1,000 buyers", 0, 4, 1000, 695_658, 150_000, 20_000),
]


def speed() -> Table:
    yield ["Work", "Total profit", "B", "Time", "Must", "Aim", "Meets", "Peak memory"]
    for workload in WORKLOADS:
        yield in_new_process(_speed_row, workload)


def _speed_row(workload: Workload) -> list[str]:
    values = workload.values()
    result = workload.tune(values)
    prices = np.array(list(result.params.values()))
    work, baseline = partial(workload.tune, values), partial(workload.total, values, prices)
    seconds, unit = median_multiple(work, baseline, 9, 11 if workload.buyers > 1000 else 1001)
    profit, bound = (x * workload.buyers for x in (result.score, result.bound))
    if not workload.total(values, prices) == profit <= workload.profit <= bound:
        raise RuntimeError(f"{workload.name}: {profit} to {bound} misses {workload.profit}")
    return [
        workload.name,
        f"{int(profit):,}" + (f", bound {int(bound):,}" if bound > profit else ""),
        f"{unit * 1000:.3g} ms",
        f"{seconds:.3g} s, {seconds / unit:,.0f} B",
        f"{workload.must:,} B",
        f"{workload.aim:,} B",
        verdict(seconds / unit, workload.must, workload.aim),
        f"{peak_megabytes():.0f} MB",
    ]


def against_evolution() -> Table:
    yield ["Work", "exactune, with a proof", "Differential evolution", "Ratio", "Meets"]
    for workload in WORKLOADS[2:]:
        values = workload.values()
        own, other = median_multiple(
            partial(workload.tune, values), partial(_by_evolution, workload, values), 9, 1
        )
        times = f"{own:.2g} s", f"{other:.2g} s", f"{own / other:.1f}"
        yield [workload.name, *times, verdict(own / other, EVOLUTION_MUST, 1)]


def against_rivals() -> Table:
    yield ["Work", "Tuner", "Time", "Total profit", "Proof", "On new buyers"]
    for workload in WORKLOADS:
        values, new = workload.values(), workload.values(seed=1)
        tuners: dict[str, Callable[..., tuple[list[float], str]]] = {
            "exactune": _by_exactune,
            "Differential evolution": _by_evolution,
            "Optuna": _by_optuna,
        }
        if workload.buyers <= MILP_BUYERS:
            tuners["HiGHS"] = _by_integer_program
        for number, (name, tuner) in enumerate(tuners.items()):
            start = time.perf_counter()
            prices, proof = tuner(workload, values)
            seconds = time.perf_counter() - start
            totals = [f"{workload.total(each, np.round(prices)):,.0f}" for each in (values, new)]
            title = "" if number else workload.name
            yield [title, name, f"{float(f'{seconds:.2g}'):g} s", totals[0], proof, totals[1]]


def _proof(profit: float, bound: float) -> str:
    return "optimal" if bound < profit + 1 else f"at most {bound:,.0f}"


def _by_exactune(workload: Workload, values: NDArray[np.float64]) -> tuple[list[float], str]:
    result = workload.tune(values)
    totals = (float(x * workload.buyers) for x in (result.score, result.bound))
    return list(result.params.values()), _proof(*totals)


def _by_evolution(workload: Workload, values: NDArray[np.float64]) -> tuple[list[float], str]:
    bounds = [(0, ceiling) for ceiling in workload.ceilings(values)]
    found = optimize.differential_evolution(
        lambda prices: -workload.total(values, prices), bounds, integrality=True, seed=0
    )
    return list(found.x), ""


def _by_optuna(workload: Workload, values: NDArray[np.float64]) -> tuple[list[float], str]:
    ceilings = workload.ceilings(values)

    def profit(trial: optuna.Trial) -> float:
        prices = [trial.suggest_int(f"p{i}", 0, int(top)) for i, top in enumerate(ceilings)]
        return workload.total(values, np.array(prices, dtype=float))

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(profit, n_trials=100)
    return list(study.best_params.values()), ""


def _by_integer_program(workload: Workload, values: NDArray[np.float64]) -> tuple[list[float], str]:
    units, worth = np.eye(workload.columns), values
    if workload.tariffs:
        one = np.column_stack([np.ones(workload.columns), np.arange(1, workload.columns + 1)])
        units, worth = np.kron(np.eye(workload.tariffs), one), np.tile(values, workload.tariffs)
    return integer_program(units, worth, np.array(workload.ceilings(values)), workload.gap)


def integer_program(
    units: NDArray[np.float64],
    worth: NDArray[np.float64],
    ceilings: NDArray[np.float64],
    gap: float = 0,
    order: NDArray[np.float64] | None = None,
) -> tuple[list[float], str]:
    """Return the prices that HiGHS finds with the usual big-M model, and what it proves.

    `units` says how often each option pays each price, and `worth` what it is worth to each buyer.
    No row of `order`, times the prices, may be negative. The variables are the prices, each buyer's
    utility, and a binary per buyer and option.
    """
    buyers, options = worth.shape
    order = np.zeros((0, len(ceilings))) if order is None else order
    payment = sparse.kron(np.ones((buyers, 1)), units)
    owner = sparse.kron(sparse.eye(buyers), np.ones((options, 1)))
    top = worth.max(axis=1)
    big_m = (top[:, None] + units @ ceilings - worth).ravel()
    rows = sparse.bmat(
        [
            # No option is better than the utility, and the chosen one is as good.
            [payment, owner, None],
            [payment, owner, sparse.diags(big_m)],
            # One option at most, and no utility without it.
            [None, None, owner.T],
            [None, sparse.eye(buyers), -owner.T.multiply(worth.ravel())],
            [sparse.csr_array(order), None, None],
        ]
    )
    free = np.full(buyers * options, np.inf)
    low = np.concatenate([worth.ravel(), -free, np.full(2 * buyers, -np.inf)])
    high = np.concatenate([free, worth.ravel() + big_m, np.ones(buyers), np.zeros(buyers)])
    low, high = np.append(low, np.zeros(len(order))), np.append(high, np.full(len(order), np.inf))
    sizes = [len(ceilings), buyers, buyers * options]
    found = optimize.milp(
        np.concatenate([0 * ceilings, np.ones(buyers), -worth.ravel()]),
        constraints=optimize.LinearConstraint(rows, low, high),
        integrality=np.repeat([1, 0, 1], sizes),
        bounds=optimize.Bounds(0, np.concatenate([ceilings, top, np.ones(sizes[2])])),
        options={"time_limit": MILP_SECONDS, "mip_rel_gap": gap},
    )
    if found.x is None:
        return list(ceilings + 1), "no answer"
    return list(found.x[: len(ceilings)]), _proof(-found.fun, -found.mip_dual_bound)
