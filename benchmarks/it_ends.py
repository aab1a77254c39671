"""Runs with default options: those whose proof is out of reach, and the longest that are proved."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import exactune as et
from benchmarks import classification, ranking
from benchmarks.measure import DATA, Table, verdict
from benchmarks.records import family_of, half
from exactune._results import Family
from exactune.classification import Blend, ClassWeights, Predictions
from exactune.custom import Traced
from exactune.ranking import Fusion

MUST, AIM = 30, 10
Work = tuple[Family, Any]


def runs(count: int) -> Work:
    return Fusion(ranking.RUNS[:count]), ranking.queries_of(count)


def essays() -> Work:
    models = pd.read_csv(DATA / "predictions" / "essays.csv.gz", nrows=1).columns[3:]
    work = classification.essays(*models)
    return work.family, work.predictions


def diamonds(metric: str, count: int) -> Work:
    work = classification.diamonds(metric, count)
    return work.family, work.predictions


def records(name: str, fields: int) -> Work:
    data = half(name, fields, "train")
    return family_of(data), data.example().blocks()


def _right_tags(sentence: Any, params: Mapping[str, Any]) -> int:
    """Decode by Viterbi's algorithm, and count the tags that are right."""
    tags, words, moves = sentence
    paths: list[tuple[Any, list[int]]] = [(0, [])] * len(moves)
    for word in words:
        paths = [
            max(
                (
                    (total + params["move"] * moves[last][tag], path)
                    for last, (total, path) in enumerate(paths)
                ),
                key=lambda each: each[0],
            )
            for tag in range(len(moves))
        ]
        paths = [
            (total + own + params["shape"] * shape + params["prior"] * prior, [*path, tag])
            for tag, ((total, path), (own, shape, prior)) in enumerate(
                zip(paths, word, strict=True)
            )
        ]
    return int(np.equal(max(paths, key=lambda each: each[0])[1], tags).sum())


def viterbi() -> Work:
    rng, sentences = np.random.default_rng(0), []
    moves = rng.dirichlet(np.ones(6), 6)
    for length in rng.integers(8, 25, 100):
        tags = [0]
        while len(tags) < length:
            tags.append(rng.choice(6, p=moves[tags[-1]]))
        words = np.eye(6)[tags][:, :, None] * [1.5, 1, 0.3] + rng.normal(size=(length, 6, 3))
        sentences.append((tags, words.round(3).tolist(), np.log(moves).round(3).tolist()))
    space = et.Space.box(move=(0, 2), shape=(0, 2), prior=(0, 2))
    return Traced(_right_tags, space, direction="maximize"), sentences


def _weighted_tardiness(jobs: list[list[int]], params: Mapping[str, Any]) -> int:
    """Always start the job whose rule gives the least, and add up how late the jobs are."""
    now, total, waiting = 0, 0, list(jobs)

    def rule(job: list[int]) -> Any:
        length, due, weight = job
        slack = max(due - now - length, 0)
        return length + params["due"] * due + params["slack"] * slack - params["weight"] * weight

    while waiting:
        waiting.remove(job := min(waiting, key=rule))
        now += job[0]
        total += job[2] * max(now - job[1], 0)
    return total


def scheduling() -> Work:
    shops = np.random.default_rng(0).integers(1, [100, 1200, 10], (50, 30, 3)).tolist()
    space = et.Space.box(due=(0, 1), slack=(0, 1), weight=(0, 50))
    return Traced(_weighted_tardiness, space, direction="minimize"), shops


def votes() -> Work:
    table = pd.read_csv(DATA / "predictions" / "qnli_votes.csv.gz")
    models = {name: np.eye(2)[table[name]] for name in table.columns[2:]}
    return Blend(list(models)), Predictions(models, table["label"].to_numpy())


def hundred_classes() -> Work:
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(100, 2))
    labels = rng.choice(100, 20_000, p=shares)
    odds = np.exp(3 * np.eye(100)[labels] + rng.normal(size=(20_000, 100))) * shares
    table = odds / odds.sum(axis=1, keepdims=True)
    return ClassWeights(metric="f1_macro"), Predictions({"model": table}, labels)


WORKS: dict[str, Callable[[], Work]] = {
    "Six runs fused": partial(runs, 6),
    "Seven essay models with their cuts": essays,
    "Products, four fields": partial(records, "products", 4),
    "Sites, four fields": partial(records, "sites", 4),
    "Sites, eight fields": partial(records, "sites", 8),
    "A traced Viterbi decoder, three weights": viterbi,
    "A traced scheduling rule, three weights": scheduling,
    "90 models' votes": votes,
    "Weights of 100 classes": hundred_classes,
    "Five runs fused": partial(runs, 5),
    "Five diamond models, `f1_macro`": partial(diamonds, "f1_macro", 5),
    "Five diamond classes' weights, `f1_macro`": partial(diamonds, "f1_macro", 1),
}


def write_deep_runs(folder: Path) -> list[str]:
    """Write two runs of 1,000 results for 50 queries, and return the command's arguments."""
    rng, lines = np.random.default_rng(0), {"a.run": [], "b.run": [], "qrels": []}
    for query in range(50):
        grades = rng.random(3000) < 0.04
        lines["qrels"] += [f"{query} 0 d{each} 1\n" for each in np.flatnonzero(grades)]
        shared = 1.5 * grades + rng.normal(size=3000)
        for name in ("a.run", "b.run"):
            scores = shared + rng.normal(size=3000)
            ranked = enumerate(np.argsort(-scores)[:1000], 1)
            lines[name] += [
                f"{query} Q0 d{d} {rank} {scores[d]:.5f} {name}\n" for rank, d in ranked
            ]
    for name, own in lines.items():
        (folder / name).write_text("".join(own))
    return ["ranking", "a.run", "b.run", "--qrels", "qrels", "--metric", "map@1000", "--jobs", "1"]


def by_default() -> Table:
    yield ["Work", "Time", "Status", "Score", "Bound", "Meets"]
    for name, make in WORKS.items():
        (family, examples), began = make(), time.perf_counter()
        result = et.tune(family, examples, n_jobs=1, progress=False)
        seconds = time.perf_counter() - began
        scores = (f"{float(each):.5g}" for each in (result.score, result.bound))
        yield [name, f"{seconds:.1f} s", result.status, *scores, verdict(seconds, MUST, AIM)]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "exactune", *write_deep_runs(Path(folder)), "--json"]
        began = time.perf_counter()
        answer = json.loads(subprocess.check_output(command, cwd=folder))
        seconds = time.perf_counter() - began
    scores = (f"{answer[key]:.5g}" for key in ("score", "bound"))
    name = "`map@1000` on two runs of 1,000 results, the whole command"
    yield [name, f"{seconds:.1f} s", answer["status"], *scores, verdict(seconds, MUST, AIM)]
