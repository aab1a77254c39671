"""Fusing public TREC runs, beside ranx's grid."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import exactune as et
from benchmarks.measure import DATA, Table, in_new_process, median_seconds, peak_megabytes, verdict
from exactune._numbers import exact
from exactune._results import definition_of
from exactune._runtime import Runner
from exactune._solve import Goal, Request
from exactune.ranking import Fusion, Query, read_runs

RUNS = ["bm25", "splade", "repllama", "tasb", "ada2", "bm25_rm3"]
# The number of runs, the gap, and how many times as fast as ranx the Must and the Aim are.
TARGETS = [(2, 0, 5, 20), (3, 0, 20, 100), (4, 0, 10, 50), (5, 0.01, 10, np.inf)]
COPIES = 72

_tune = partial(et.tune, n_jobs=1, progress=False)


@cache
def queries_of(count: int) -> list[Query]:
    runs = {name: DATA / "rankings" / f"{name}.run.gz" for name in RUNS[:count]}
    return read_runs(runs, DATA / "rankings" / "qrels.txt.gz")


def plain_run(names: Sequence[str], queries: list[Query]) -> Callable[[Mapping[str, Any]], float]:
    """Return the score as a function of the weights, on queries that are prepared once."""
    request = Request(queries, None, Runner(n_jobs=1, progress=False))
    problem = definition_of(Fusion(names)).prepare(request, Goal.SCORE)
    return lambda params: float(problem.score({n: exact(x, n) for n, x in params.items()}))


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


def growth() -> Table:
    yield ["Queries", "Reading", "Tuning", "Times the 97", "Peak memory", "Meets"]
    small = median_seconds(partial(_tune, Fusion(RUNS[:3]), queries_of(3)), 5)
    with tempfile.TemporaryDirectory() as folder:
        write_noisy_copies(Path(folder), COPIES)
        count, reading, tuning, peak = in_new_process(_read_and_tune, Path(folder))
    meets = "Must" if tuning <= 100 * small and peak <= 2000 else "missed"
    times = [f"{reading:.1f} s", f"{tuning:.1f} s", f"{tuning / small:.0f}"]
    yield [f"{count:,}", *times, f"{peak:,.0f} MB", meets]


def write_noisy_copies(folder: Path, copies: int) -> None:
    """Each score moves by about a fiftieth of its run's range in that query."""
    rng = np.random.default_rng(0)

    def lines(name: str) -> Iterator[str]:
        for query in queries_of(3):
            documents, scores = zip(*query.scores[name].items(), strict=True)
            for copy in range(copies):
                noisy = scores + rng.normal(0, np.ptp(scores) / 50, len(scores))
                ranked = sorted(zip(noisy.tolist(), documents, strict=True), reverse=True)
                for rank, (score, document) in enumerate(ranked, 1):
                    yield f"{query.id}-{copy} Q0 {document} {rank} {score:.7g} {name}\n"

    for name in RUNS[:3]:
        (folder / name).write_text("".join(lines(name)))
    with (folder / "qrels").open("w") as file:
        for query in queries_of(3):
            grades = query.relevance.items()
            for copy in range(copies):
                file.writelines(f"{query.id}-{copy} 0 {d} {grade}\n" for d, grade in grades)


def _read_and_tune(folder: Path) -> tuple[int, float, float, float]:
    runs = {name: folder / name for name in RUNS[:3]}
    reading, queries = _timed(partial(read_runs, runs, folder / "qrels"), 1)
    tuning, result = _timed(partial(_tune, Fusion(RUNS[:3]), queries), 1)
    assert result.status == "optimal"
    return len(queries), reading, tuning, peak_megabytes()
