"""Each family through every door: the library's steps, the estimator and the whole command.

`python -m benchmarks.doors [SEED] [NAME ...]` measures the named rows of `JOBS`, and with a seed
on other inputs. Steps in Python are in processor seconds on one thread, and `save` includes the
advice's ranges. The peer is a grid or CMA-ES over a plain scorer. The command runs once, on two
threads: its start-up is the time of its imports, and "shared" is the part of its processor time
during which both threads worked. That part needs two idle cores.
"""

import compileall
import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import chdir
from fractions import Fraction
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from threadpoolctl import threadpool_limits

import exactune as et
from benchmarks import annealing, classification, deduplication, pricing
from benchmarks.measure import Table, print_table
from benchmarks.versus_optuna import fastest_plain_run
from exactune._results import Family
from exactune.alignment import Aligner, read_pairs
from exactune.classification import TunedClassifier, family_for, read_predictions
from exactune.cli._demo_tasks import TASKS, _total_delay
from exactune.clustering import (
    Linkage,
    MixedMetric,
    TunedClustering,
    read_points,
    read_record_pairs,
)
from exactune.pricing import ItemPrices, Tariff, read_item_buyers, read_tariff_buyers
from exactune.ranking import Fusion, Rescoring, read_candidates, read_runs

SEED = 33
# The seconds that a small input's command aims to add to its search, and that each later step may.
COMMAND_AIM, STEP_MUST = 0.5, 1
# A step of ten times the input may take so many times what it is allowed on the small one.
GROWTH = 10
LATER_STEPS = ["advice", "save", "load", "report", "export", "apply"]
# The command, made to print its peak memory. What `getrusage` says would include the parent's.
_PROGRAM = """import atexit, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
from exactune.cli import main
main()"""


class Job(NamedTuple):
    """One input, whose files are in the present folder."""

    size: str
    read: Callable[[], Any]
    # The next three take what `read` returns. `peer` returns the search that a user would write.
    family: Callable[[Any], Family]
    peer: Callable[[Any], Callable[[], object]]
    apply: Callable[[et.Result, Any], object] = lambda result, examples: result.apply(examples)
    # The arguments of the command that tunes, and of `exactune apply` after the saved result.
    command: str = ""
    new_files: str = ""
    fit: Callable[[], object] | None = None
    step: Fraction | None = None


def _grid(score: Callable[[Any], float], **axes: Iterable[Any]) -> Callable[[], object]:
    points = [dict(zip(axes, each, strict=True)) for each in product(*axes.values())]
    return lambda: max(points, key=score)


def _cma(score: Callable[[np.ndarray], float], start: list[float]) -> Callable[[], object]:
    return partial(annealing.by_cma, annealing.Work(None, None, score, start), SEED)


def _each(result: et.Result, examples: Any, **options: Any) -> list[Any]:
    return [result.apply(each, **options) for each in examples]


def linkages(rng: np.random.Generator, scale: int) -> Job:
    sets, family = 20 * scale, Linkage(["ward", "single"])
    labels, groups = np.tile(np.arange(100) % 4, sets), np.repeat(np.arange(sets), 100)
    points = rng.normal(0, 1.3, (sets, 4, 6))[groups, labels] + rng.normal(size=(len(labels), 6))
    frame = pd.DataFrame(points.round(4)).add_prefix("x").assign(kind=labels, batch=groups)
    frame.to_csv("points.csv", index=False)

    def peer(examples: Any) -> Callable[[], object]:
        loss = fastest_plain_run(family, examples)
        mixes = [{"ward": Fraction(n, 100), "single": 1 - Fraction(n, 100)} for n in range(101)]
        return lambda: min(mixes, key=loss)

    return Job(
        f"{sets} sets of 100 points",
        partial(read_points, "points.csv", label="kind", group="batch"),
        lambda _: family,
        peer,
        partial(_each, n_clusters=4),
        "clustering points.csv --label kind --group batch",
        "points.csv --clusters 4",
        partial(TunedClustering(n_clusters=4, n_jobs=1).fit, points, labels, groups=groups),
    )


def records(rng: np.random.Generator, scale: int) -> Job:
    fields, blocks = ["name", "address", "birth"], 500 * scale
    entities = np.cumsum((rng.random((blocks, 5)) < 0.5) | (np.arange(5) == 0))
    left, right = (5 * np.arange(blocks)[:, None] + each for each in np.triu_indices(5, 1))
    pairs = pd.DataFrame({"left": left.ravel(), "right": right.ravel()})
    pairs["match"] = (entities[pairs["left"]] == entities[pairs["right"]]).astype(int)
    noise = rng.normal(0, 0.15, (len(pairs), 3))
    pairs[fields] = np.abs(0.65 - 0.45 * pairs[["match"]].to_numpy() + noise).round(3)
    pairs.to_csv("pairs.csv", index=False)
    distances, is_match = pairs[fields].to_numpy(), pairs["match"].to_numpy(bool)

    def pair_f1(weights: np.ndarray) -> float:
        is_linked = distances @ weights < 0.4
        return 2 * (is_linked & is_match).sum() / (is_linked.sum() + is_match.sum())

    return Job(
        f"{len(pairs):,} pairs",
        partial(read_record_pairs, "pairs.csv", ["left", "right"], missing=1, label="match"),
        lambda _: MixedMetric("average", fields, **deduplication.OPTIONS),
        lambda _: _cma(pair_f1, [1 / 3] * 3),
        _each,
        "clustering pairs.csv --pairs left,right --label match --missing 1",
        "pairs.csv",
    )


def alignments(rng: np.random.Generator, scale: int) -> Job:
    """Each file has five descendants of one protein, and so ten pairs."""
    files, letters = [f"{n}.fa" for n in range(5 * scale)], list("ACDEFGHIKLMNPQRSTVWY")
    for file in files:
        rows = rng.choice(letters, (5, 200))
        rows = np.where(rng.random(rows.shape) < 0.65, rng.choice(letters, 200), rows)
        for start in range(10, 190, 10):
            rows[rng.integers(5), start : start + rng.geometric(1 / 3)] = "-"
        Path(file).write_text("".join(f">s{n}\n{''.join(row)}\n" for n, row in enumerate(rows)))
    new = ["".join(row).replace("-", "") for row in rows] * 10 * scale
    Path("new.fa").write_text("".join(f">s{n}\n{each}\n" for n, each in enumerate(new)))
    family, axes = Aligner("BLOSUM62"), {"open": range(2, 22, 2), "extend": range(5)}
    return Job(
        f"{len(new)} pairs",
        partial(read_pairs, files),
        lambda _: family,
        lambda pairs: _grid(fastest_plain_run(family, pairs), **axes),
        lambda result, _: _each(result, [(new[0], each) for each in new]),
        f"alignment {' '.join(files)} --matrix BLOSUM62",
        "new.fa",
    )


def prices(rng: np.random.Generator, scale: int, *, tariffs: int) -> Job:
    """With no tariffs, the columns are three items."""
    workload = pricing.Workload("", tariffs, 8 if tariffs else 3, 3000 * scale, 0, 0, 0)
    values = workload.values(rng.integers(2**31)) / 100
    names = [f"units_{n + 1}" for n in range(8)] if tariffs else ["tea", "coffee", "cocoa"]
    pd.DataFrame(values, columns=names).to_csv("buyers.csv", index=False)
    read = partial(read_tariff_buyers, values="total") if tariffs else read_item_buyers
    return Job(
        f"{len(values):,} buyers",
        partial(read, "buyers.csv"),
        lambda _: Tariff() if tariffs else ItemPrices(names, demand="unit"),
        lambda _: _cma(partial(workload.total, values), [10] * (2 if tariffs else 3)),
        command="tariff buyers.csv --values total" if tariffs else "items buyers.csv --demand unit",
        new_files="buyers.csv",
        step=Fraction(1, 100),
    )


def _written_runs(
    rng: np.random.Generator, queries: int, depth: int, **noises: float
) -> tuple[dict[str, str], np.ndarray, np.ndarray]:
    """Write the judgments, and runs that each return the best third of a query's documents.

    Return the files by run, the grades, and each run's scores after min-max.
    """
    grades = rng.choice(3, (queries, 3 * depth), p=[0.94, 0.04, 0.02])
    documents = rng.choice(8_000_000, grades.shape, replace=False)
    judged = np.argwhere((grades > 0) | (np.arange(3 * depth) < 20))
    Path("qrels").write_text(
        "".join(f"{q} 0 d{documents[q, d]} {grades[q, d]}\n" for q, d in judged)
    )
    runs, parts, shared = {}, [], grades + rng.normal(0, 0.7, grades.shape)
    for name, noise in noises.items():
        scores, runs[name] = shared + rng.normal(0, noise, grades.shape), f"{name}.run"
        lines = (
            f"{query} Q0 d{documents[query, place]} {rank} {own[place]:.5f} {name}\n"
            for query, own in enumerate(scores)
            for rank, place in enumerate(np.argsort(-own)[:depth], 1)
        )
        Path(runs[name]).write_text("".join(lines))
        above = (scores - np.sort(scores)[:, [-depth]]).clip(0)
        parts.append(above / above.max(axis=1, keepdims=True))
    return runs, grades, np.array(parts)


def _fusing(size: str, runs: dict[str, str], metric: str, peer: Callable[[Any], Any]) -> Job:
    return Job(
        size,
        partial(read_runs, runs, "qrels"),
        lambda _: Fusion(list(runs), metric=metric),
        peer,
        lambda result, queries: _each(result, [query.scores for query in queries]),
        f"ranking {' '.join(runs.values())} --qrels qrels --normalize min-max --metric {metric}",
        " ".join(f"{name}={file}" for name, file in runs.items()),
    )


def fusion(rng: np.random.Generator, scale: int) -> Job:
    runs, grades, _ = _written_runs(rng, 100 * scale, 100, bm25=1, dense=0.7, sparse=0.9)

    def peer(queries: Any) -> Callable[[], object]:
        return partial(annealing.by_cma, annealing.fusion(list(runs), queries), SEED)

    return _fusing(f"{len(grades):,} queries", runs, "ndcg@10", peer)


def deep_fusion(rng: np.random.Generator, scale: int) -> Job:
    runs, grades, parts = _written_runs(rng, 10 * scale, 1000, bm25=1, dense=0.7)

    def mean_average_precision(point: Mapping[str, float]) -> float:
        sums = point["bm25"] * parts[0] + (1 - point["bm25"]) * parts[1]
        hits = np.take_along_axis(grades > 0, np.argsort(-sums)[:, :1000], axis=1)
        precisions = hits * hits.cumsum(axis=1) / np.arange(1, 1001)
        return (precisions.sum(axis=1) / (grades > 0).sum(axis=1)).mean()

    grid = _grid(mean_average_precision, bm25=np.linspace(0, 1, 101))
    return _fusing(f"{len(grades):,} queries", runs, "map@1000", lambda _: grid)


def rescoring(rng: np.random.Generator, scale: int) -> Job:
    lists, features = 1000 * scale, ["acoustic", "lm", "words"]
    errors = rng.poisson(2, 10 * lists)
    words = rng.integers(8, 30, lists).repeat(10) + rng.binomial(errors, 0.3) - errors // 3
    scores = [rng.normal(-errors, 2), rng.normal(-2 * errors - 4 * words, 3), words]
    frame = pd.DataFrame({"utterance": np.arange(lists).repeat(10)})
    frame = frame.assign(**dict(zip(features, scores, strict=True)), errors=errors).round(3)
    frame.to_csv("lists.csv", index=False)
    work = annealing.candidates(frame, features)(np.arange(lists))
    return Job(
        f"{lists:,} lists of 10",
        partial(read_candidates, "lists.csv", list="utterance", errors="errors"),
        lambda _: Rescoring(features),
        lambda _: partial(annealing.by_cma, work, SEED),
        command="rescore lists.csv --list utterance --errors errors",
        new_files="lists.csv",
    )


def cuts(rng: np.random.Generator, scale: int) -> Job:
    labels = np.clip(np.rint(rng.normal(3.5, 1.1, 5000 * scale)), 1, 6).astype(int)
    values = (1 + 0.7 * labels + rng.normal(0, 0.5, len(labels))).round(6)[:, None]
    pd.DataFrame({"grade": labels, "model": values[:, 0]}).to_csv("rows.csv", index=False)
    work = classification.Work("qwk", ["model"], values, labels)
    return Job(
        f"{len(labels):,} rows",
        partial(read_predictions, "rows.csv", label="grade"),
        partial(family_for, metric="qwk", on_a_scale=True),
        lambda _: _cma(work.score, work.untuned),
        command="cuts rows.csv --label grade --metric qwk",
        new_files="rows.csv",
        fit=partial(TunedClassifier(Ridge(), metric="qwk", n_jobs=1).fit, values, labels),
    )


def classes(rng: np.random.Generator, scale: int, *, models: int, kinds: int, rows: int) -> Job:
    """Several models are blended, and one has its classes weighted."""
    shares, rows = np.linspace(1, 4, kinds) / (2.5 * kinds), rows * scale
    labels = np.append(np.arange(kinds), rng.choice(kinds, rows - kinds, p=shares))
    signal = np.log(kinds) * np.eye(kinds)[labels] + rng.normal(0, 0.7, (rows, kinds))
    odds = np.exp(signal + rng.normal(0, 0.7, (models, rows, kinds))) * shares
    tables = (odds / odds.sum(axis=2, keepdims=True)).round(6)
    files = {f"m{n}": f"m{n}.csv" for n in range(models)}
    for file, table in zip(files.values(), tables, strict=True):
        pd.DataFrame(table).add_prefix("c").to_csv(file, index=False)
    pd.DataFrame({"kind": [f"c{n}" for n in labels]}).to_csv("labels.csv", index=False)
    named = " ".join(f"{name}={file}" for name, file in files.items())
    metric = "accuracy" if models > 1 else "balanced_accuracy"
    row_weights = 1 / np.bincount(labels)[labels] if models == 1 else np.ones(rows)

    def score(weights: np.ndarray) -> float:
        sums = np.tensordot(weights, tables, 1) if models > 1 else tables[0] * weights
        return row_weights @ (sums.argmax(axis=1) == labels)

    learners = [("bayes", GaussianNB()), ("linear", LogisticRegression())]
    estimator = TunedClassifier(learners if models > 1 else GaussianNB(), metric=metric, n_jobs=1)
    return Job(
        f"{rows:,} rows",
        partial(read_predictions, files, labels="labels.csv", label="kind", by_class=True),
        partial(family_for, metric=metric),
        lambda _: _cma(score, [1] * (models if models > 1 else kinds)),
        command=f"blend {named} --labels labels.csv --label kind --metric {metric}",
        new_files=named,
        fit=partial(estimator.fit, signal, labels) if kinds < 10 else None,
    )


def traced(rng: np.random.Generator, scale: int) -> Job:
    task, days = TASKS["custom"](SEED), rng.integers(1, [30, 120], (100 * scale, 12, 2)).tolist()
    return Job(
        f"{len(days):,} days of 12 jobs",
        lambda: days,
        lambda _: task.family,
        lambda _: _grid(
            lambda k: -sum(_total_delay(day, k) for day in days), k=np.linspace(0, 10, 101)
        ),
        _each,
    )


JOBS: dict[str, Callable[[np.random.Generator, int], Job]] = {
    "clustering": linkages,
    "records": records,
    "alignment": alignments,
    "tariff": partial(prices, tariffs=1),
    "items": partial(prices, tariffs=0),
    "fusion": fusion,
    "fusion-map@1000": deep_fusion,
    "rescoring": rescoring,
    "cuts": cuts,
    "blend": partial(classes, models=3, kinds=5, rows=3000),
    "blend-100-classes": partial(classes, models=2, kinds=100, rows=500),
    "class-weights": partial(classes, models=1, kinds=3, rows=3000),
    "traced": traced,
}


def library_seconds(job: Job) -> dict[str, float]:
    """Return the processor's seconds for each step in Python, on one thread."""
    seconds = {}

    def timed(name: str, work: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        began = time.process_time()
        value = work(*arguments, **options)
        seconds[name] = time.process_time() - began
        return value

    examples = timed("read", job.read)
    timed("peer", job.peer(examples))
    options = {"step": job.step, "n_jobs": 1, "progress": False}
    result = timed("tune", et.tune, job.family(examples), examples, **options)
    timed("advice", result.advice)
    timed("save", result.save, "result.json")
    timed("load", et.load, "result.json")
    timed("report", result.report, "report.html")
    timed("export", result.export)
    timed("apply", job.apply, result, examples)
    if job.fit:
        timed("estimator", job.fit)
    return seconds


class Command(NamedTuple):
    """What one command took. All but the memory are seconds."""

    wall: float
    processor: float
    importing: float
    megabytes: float

    @property
    def shared(self) -> float:
        """The share of the processor's time during which two threads worked."""
        return float(np.clip(2 * (1 - self.wall / self.processor), 0, 1))


def run(arguments: str) -> Command:
    words = [sys.executable, "-X", "importtime", "-c", _PROGRAM, *arguments.split()]
    # Idle threads of BLAS spin, which would count as shared work.
    variables = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    before, began = os.times(), time.perf_counter()
    done = subprocess.run(words, capture_output=True, text=True, env=variables)
    wall, after = time.perf_counter() - began, os.times()
    if done.returncode:
        raise RuntimeError(re.findall("exactune: .*", done.stderr) or done.stderr)
    processor = after.children_user - before.children_user
    processor += after.children_system - before.children_system
    importing = sum(map(int, re.findall(r"import time: +(\d+)", done.stderr))) / 1e6
    kilobytes = int(re.findall(r"VmHWM:\s+(\d+)", done.stderr)[0])
    return Command(wall, processor, importing, kilobytes * 1024 / 1e6)


def _row(job: Job, scale: int, small: Mapping[str, float]) -> tuple[list[str], dict[str, float]]:
    with threadpool_limits(1):
        seconds = library_seconds(job)
    steps = ["peer", "read", "tune", *LATER_STEPS, "estimator"]
    cells = [f"{seconds[step]:.2f}" if step in seconds else "" for step in steps]
    allowed = {step: seconds["tune"] + STEP_MUST + GROWTH * small.get(step, 0) for step in steps}
    slow = [step for step in LATER_STEPS if seconds[step] > allowed[step]]
    meets, commands = f"missed: {', '.join(slow)}" if slow else "Must", [""] * 6
    if job.command:
        tuning, applying = run(f"{job.command} --jobs 2"), run(f"apply result.json {job.new_files}")
        commands = [f"{each:.2f}" for each in (tuning.wall, tuning.processor, tuning.importing)]
        commands += [f"{tuning.megabytes:,.0f} MB", f"{tuning.shared:.0%}", f"{applying.wall:.2f}"]
        if not slow and scale == 1 and tuning.processor <= seconds["tune"] + COMMAND_AIM:
            meets = "Aim"
    return [job.size, *cells, *commands, meets], seconds


def every_door(names: Iterable[str] = JOBS, seed: int = SEED) -> Table:
    yield [
        *["Family", "Input", "Peer", "Reading", *(f"`{step}`" for step in ["tune", *LATER_STEPS])],
        *["Estimator", "Command", "Its processor time", "Start-up", "Memory", "Shared"],
        *["`exactune apply`", "Meets"],
    ]
    warnings.simplefilter("ignore", UserWarning)
    # An installed package has its bytecode, and a checkout may not.
    compileall.compile_dir(Path(et.__file__).parent, quiet=1)
    for name in names:
        small: dict[str, float] = {}
        for scale in (1, 10):
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                job = JOBS[name](np.random.default_rng([seed, scale]), scale)
                cells, small = _row(job, scale, small)
            yield [name if scale == 1 else "", *cells]


if __name__ == "__main__":
    seeds = [int(word) for word in sys.argv[1:] if word.isdigit()]
    print_table(every_door([word for word in sys.argv[1:] if not word.isdigit()] or JOBS, *seeds))
