"""Stopping on time under a cap on memory, and growth with the examples and the threads."""

import hashlib
import resource
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import exactune as et
from benchmarks import alignment, clustering, pricing
from benchmarks.measure import (
    Table,
    in_new_process,
    median_multiple,
    median_seconds,
    peak_megabytes,
)
from exactune._results import definition_of
from exactune.alignment import Aligner
from exactune.clustering import Linkage
from exactune.pricing import Tariff

SECONDS, CAP = 10, 2 * 10**9


def _six_components() -> Callable[..., et.Result]:
    names = ["ward", "single", "complete", "average", "single:cosine", "complete:cosine"]
    return partial(et.tune, Linkage(names), clustering.WORKLOADS[1].draw(10, seed=0))


def _five_tariffs() -> Callable[..., et.Result]:
    values = pricing.WORKLOADS[3]._replace(columns=10).values()
    return partial(et.tune, Tariff(5), values, step=1)


def stopping() -> Table:
    yield ["Work", "Time", "Status", "Score", "Bound", "Best baseline", "Peak memory"]
    yield [
        "6 components, 10 examples of 500 points",
        *in_new_process(_stopped_row, _six_components),
    ]
    yield ["5 tariffs, 10 units, 1,000 buyers", *in_new_process(_stopped_row, _five_tariffs)]


def _stopped_row(prepare: Callable[[], Callable[..., et.Result]]) -> list[str]:
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    tune, start = prepare(), time.perf_counter()
    result = tune(time_limit=SECONDS, progress=False)
    seconds, best = (
        time.perf_counter() - start,
        max if definition_of(result.family).is_maximised else min,
    )
    scores = (result.score, result.bound, best(each.score for each in result.baselines.values()))
    memory = f"{peak_megabytes():.0f} MB"
    return [
        f"{seconds:.1f} s",
        result.status,
        *map(definition_of(result.family).score_style.show, scores),
        memory,
    ]


def _first_row(name: str, tenths: int) -> tuple[Any, Any, dict[str, Any]]:
    if name == "clustering":
        first = clustering.WORKLOADS[0]
        return Linkage(first.components, cut="best"), first.draw(10 * tenths, seed=0), {}
    if name == "alignment":
        return Aligner("BLOSUM62"), alignment.protein_pairs(), {}
    return Tariff(), pricing.WORKLOADS[tenths // 10].values(), {"step": 1}


def _time_and_memory(name: str, tenths: int) -> tuple[int, float, float]:
    family, examples, options = _first_row(name, tenths)
    # Pairs differ much in length, so every tenth of them gets its turn.
    parts = 10 // tenths if name == "alignment" else 1
    runs = (
        partial(et.tune, family, examples[start::parts], n_jobs=1, progress=False, **options)
        for start in range(parts)
    )
    seconds = sum(median_seconds(run, 3) for run in runs) / parts
    return len(examples) // parts, seconds, peak_megabytes()


def examples_growth() -> Table:
    yield ["First row of", "Examples", "Time", "Growth", "Peak memory", "Growth"]
    for name in ["clustering", "alignment", "pricing"]:
        few, many = (in_new_process(_time_and_memory, name, tenths) for tenths in (1, 10))
        yield [
            name,
            f"{few[0]:,} to {many[0]:,}",
            f"{few[1]:.2f} to {many[1]:.2f} s",
            f"{many[1] / few[1]:.1f}",
            f"{few[2]:.0f} to {many[2]:.0f} MB",
            f"{many[2] / few[2]:.1f}",
        ]


def _hash(n_jobs: int) -> None:
    """Work that shares nothing, and so shows what the machine allows."""
    with ThreadPoolExecutor(n_jobs) as pool:
        list(pool.map(lambda _: hashlib.blake2b(bytes(10**7)).digest(), range(100)))


def threads_growth() -> Table:
    yield ["Work", "One thread", "Two threads", "Speed-up"]
    work: dict[str, Callable[..., object]] = {
        "; ".join(each.cells()): partial(
            et.tune,
            Linkage(each.components, cut="best"),
            each.draw(each.examples, 0),
            progress=False,
        )
        for each in clustering.WORKLOADS
    }
    pairs = alignment.protein_pairs()
    work["180 protein pairs"] = partial(et.tune, Aligner("BLOSUM62"), pairs, progress=False)
    for prices in (pricing.WORKLOADS[3], pricing.WORKLOADS[5]):
        work[prices.name] = partial(prices.tune, prices.values())
    work["For comparison: hashing"] = _hash
    for name, run in work.items():
        pairs_of_runs = 15 if "buyers" in name else 3
        one, two = median_multiple(partial(run, n_jobs=1), partial(run, n_jobs=2), pairs_of_runs, 1)
        yield [name, f"{one:.2g} s", f"{two:.2g} s", f"{one / two:.2f}"]
