"""Fusing public TREC runs, beside ranx's grid and Optuna."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import optuna

import exactune as et
from benchmarks import alignment
from benchmarks.clustering import on_simplex
from benchmarks.measure import Table, in_new_process, median_seconds, peak_megabytes, verdict
from exactune._numbers import exact
from exactune._results import definition_of
from exactune._runtime import Runner
from exactune._solve import Goal, Request
from exactune.ranking import Fusion, Query, read_runs

DATA = alignment.DATA / "rankings"
RUNS = ["bm25", "splade", "repllama", "tasb", "ada2", "bm25_rm3"]
# The number of runs, the gap, and how many times as fast as ranx the Must and the Aim are.
TARGETS = [(2, 0, 5, 20), (3, 0, 20, 100), (4, 0, 10, 50), (5, 0.01, 10, np.inf)]
COPIES = 72
SPLITS = 5

_tune = partial(et.tune, n_jobs=1, progress=False)


@cache
def queries_of(count: int) -> list[Query]:
    runs = {name: DATA / f"{name}.run.gz" for name in RUNS[:count]}
    return read_runs(runs, DATA / "qrels.txt.gz")


def plain_run(names: Sequence[str], queries: list[Query]) -> Callable[[Mapping[str, Any]], float]:
    """Return the score as a function of the weights, on queries that are prepared once."""
    request = Request(queries, None, Runner(n_jobs=1, progress=False))
    problem = definition_of(Fusion(names)).prepare(request, Goal.SCORE)
    return lambda params: float(problem.score({n: exact(x, n) for n, x in params.items()}))


def _needs_data(section: Callable[[], Table]) -> Callable[[], Table]:
    return section if DATA.is_dir() else lambda: iter([[f"Skipped: there is no {DATA}"]])


def _ranx_grid(names: Sequence[str], queries: list[Query]) -> Callable[[], dict[str, float]]:
    os.environ["NUMBA_NUM_THREADS"] = "1"
    import ranx

    qrels = ranx.Qrels({query.id: query.relevance for query in queries})
    runs = [ranx.Run({q.id: q.scores[name] for q in queries}, name=name) for name in names]

    def search() -> dict[str, float]:
        found = ranx.optimize_fusion(qrels, runs, "min-max", "wsum", "ndcg@10", show_progress=False)
        return dict(zip(names, found["weights"], strict=True))

    return search


def _timed(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    outcomes = []
    return median_seconds(lambda: outcomes.append(work()), repeats), outcomes[0]


@_needs_data
def speed() -> Table:
    yield ["Runs", "exactune", "nDCG@10", "ranx", "nDCG@10", "As fast", "Must", "Aim", "Meets"]
    # The first call compiles.
    _ranx_grid(RUNS[:2], queries_of(2))()
    for count, gap, must, aim in TARGETS:
        names, queries = RUNS[:count], queries_of(count)
        theirs, weights = _timed(_ranx_grid(names, queries), 3 if count < 3 else 1)
        ours, result = _timed(
            partial(_tune, Fusion(names), queries, gap=gap), 5 if count < 4 else 1
        )
        yield [
            ("and " + names[-1] if count > 2 else ", ".join(names)) + f", `gap={gap}`" * bool(gap),
            f"{ours:.3f} s",
            f"{float(result.score):.10f}",
            f"{theirs:.2f} s",
            f"{plain_run(names, queries)(weights):.4f}",
            f"{theirs / ours:.0f} times",
            str(must),
            "no gap, 5" if gap else str(aim),
            verdict(ours / theirs, 1 / must, 1 / aim),
        ]


@_needs_data
def growth() -> Table:
    yield ["Queries", "Reading", "Tuning", "Times the 97", "Peak memory", "Meets"]
    small = median_seconds(partial(_tune, Fusion(RUNS[:3]), queries_of(3)), 5)
    with tempfile.TemporaryDirectory() as folder:
        _write_noisy_copies(Path(folder))
        count, reading, tuning, peak = in_new_process(_read_and_tune, Path(folder))
    meets = "Must" if tuning <= 100 * small and peak <= 2000 else "missed"
    times = [f"{reading:.1f} s", f"{tuning:.1f} s", f"{tuning / small:.0f}"]
    yield [f"{count:,}", *times, f"{peak:,.0f} MB", meets]


def _write_noisy_copies(folder: Path) -> None:
    """Each score moves by about a fiftieth of its run's range in that query."""
    rng = np.random.default_rng(0)

    def lines(name: str) -> Iterator[str]:
        for query in queries_of(3):
            documents, scores = zip(*query.scores[name].items(), strict=True)
            for copy in range(COPIES):
                noisy = scores + rng.normal(0, np.ptp(scores) / 50, len(scores))
                ranked = sorted(zip(noisy.tolist(), documents, strict=True), reverse=True)
                for rank, (score, document) in enumerate(ranked, 1):
                    yield f"{query.id}-{copy} Q0 {document} {rank} {score:.7g} {name}\n"

    for name in RUNS[:3]:
        (folder / name).write_text("".join(lines(name)))
    with (folder / "qrels").open("w") as file:
        for query in queries_of(3):
            grades = query.relevance.items()
            for copy in range(COPIES):
                file.writelines(f"{query.id}-{copy} 0 {d} {grade}\n" for d, grade in grades)


def _read_and_tune(folder: Path) -> tuple[int, float, float, float]:
    runs = {name: folder / name for name in RUNS[:3]}
    reading, queries = _timed(partial(read_runs, runs, folder / "qrels"), 1)
    tuning, result = _timed(partial(_tune, Fusion(RUNS[:3]), queries), 1)
    assert result.status == "optimal"
    return len(queries), reading, tuning, peak_megabytes()


@_needs_data
def on_new_queries() -> Table:
    """Each random half of the queries is tuned on, and the other half scored."""
    yield ["Runs", "Tuner", "Time", "Training", "Held out", "Against the optimum"]
    for count in (2, 3, 4):
        names, queries = RUNS[:count], queries_of(count)
        figures: dict[str, list[list[float]]] = {}
        for seed in range(SPLITS):
            order = np.random.default_rng(seed).permutation(len(queries))
            halves = [[queries[i] for i in half] for half in np.array_split(order, 2)]
            for training, new in (halves, halves[::-1]):
                scores = [plain_run(names, training), plain_run(names, new)]
                is_first = not figures
                for tuner, seconds, params in _tuners(names, training, seed, is_first):
                    figures.setdefault(tuner, []).append([seconds, *(f(params) for f in scores)])
        for tuner, rows in figures.items():
            seconds, trained, held_out = map(statistics.mean, zip(*rows, strict=True))
            leads = [own[2] - best[2] for own, best in zip(rows, figures["Optimum"], strict=False)]
            yield [
                str(count) if tuner == "Optimum" else "",
                tuner,
                f"{seconds:.2f} s" if seconds else "",
                *(f"{score:.4f}" if len(rows) > 1 else "" for score in (trained, held_out)),
                "" if tuner == "Optimum" else f"{statistics.mean(leads):+.4f}",
            ]


def _tuners(
    names: Sequence[str], queries: list[Query], seed: int, with_slow: bool
) -> Iterator[tuple[str, float, Mapping[str, Any]]]:
    """ranx's grid has a step of 0.1. It is searched here by `step`, which is far quicker."""
    seconds, result = _timed(partial(_tune, Fusion(names), queries), 1)
    yield "Optimum", seconds, result.exact_params
    yield "Stable", *_timed(result.stable, 1)
    yield "Grid of 0.1", 0, _tune(Fusion(names), queries, step=0.1).exact_params
    for trials in (100, 1000) if with_slow else (100,):
        start = time.perf_counter()
        params = _by_optuna(names, queries, trials, seed)
        yield (
            f"Optuna, {trials:,} trials" + ", one half" * (trials > 100),
            time.perf_counter() - start,
            params,
        )
    yield "Equal weights", 0, result.baselines["equal"].params
    yield (
        "Best single run",
        0,
        max((result.baselines[n] for n in names), key=lambda b: b.score).params,
    )


def _by_optuna(
    names: Sequence[str], queries: list[Query], trials: int, seed: int
) -> dict[str, Any]:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    score = plain_run(names, queries)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(lambda trial: score(on_simplex(trial, names)), n_trials=trials)
    return on_simplex(study.best_trial, names)
