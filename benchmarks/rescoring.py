"""Rescoring lists of hypotheses: the proof's speed and growth, and the data for other sections."""

import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import exactune as et
from benchmarks.measure import DATA, Table, in_new_process, median_multiple, peak_megabytes, verdict
from exactune import _native
from exactune._checks import never_stop
from exactune._numbers import as_integer_rows
from exactune.geometry.internal import ReducedSpace
from exactune.ranking import Candidates, Rescoring, read_candidates

DEV = "part == 'dev_other'"
RANGES = {"attention": (1, 1), "lm": (0, 2), "words": (-5, 5), "ctc": (0, 3), "tokens": (-5, 5)}
# By the number of features: the known least errors, and the aim as a multiple of the peer's time.
TARGETS = {2: (1779, 0), 3: (1770, 0), 4: (1757, 0.4), 5: (1747, 0.18)}
MUST, GRID_POINTS = 1.5, 21

# A frame whose first column names the lists, and whose last has errors, gains or grades; and the
# features among its columns.
Lists = tuple[pd.DataFrame, list[str]]


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / "candidates" / f"{name}.csv.gz")


def speech(rows: str = DEV) -> Lists:
    frame = read("speech").query(rows).drop(columns="ref_words")
    return frame, ["attention", "ctc", "lm", "tokens", "words"]


def translation() -> Lists:
    frame = read("translation")
    return frame, ["lm", *frame.columns[2:-1].drop("lm")]


def mq2008(rows: str = "grade >= 0") -> Lists:
    frame = read("mq2008").query(rows).groupby("query").filter(lambda own: own["grade"].any())
    features = [f"f{number}" for number in range(1, 47)]
    return frame[["query", *features, "grade"]], features


def _starts(frame: pd.DataFrame) -> np.ndarray:
    return np.append(np.flatnonzero(~frame["utterance"].duplicated()), len(frame))


def _as_a_fusion(frame: pd.DataFrame, starts: np.ndarray, ranges: dict) -> None:
    """The peer: the search for fusions at depth 1 with its best cell, and no faces or fit."""
    scores = np.rint(frame[list(ranges)].to_numpy() * 10**4).astype(np.int64, order="C")
    errors, sizes = frame["errors"].to_numpy(), np.diff(starts)
    gains = np.repeat(np.maximum.reduceat(errors, starts[:-1]), sizes) - errors
    collection = _native.Collection(scores, gains, starts, _native.Counting.every_hit, [1])
    reduced, ones = ReducedSpace(et.Space.box(**ranges)), [1] * len(sizes)
    variables = as_integer_rows(list(reduced.forms.values()))
    search = _native.OpenRanks(collection, ones, ones, False).search(reduced.polytope, variables, 0)
    search.run(1, never_stop)
    search.cell(never_stop)
    # Any family makes a plain run for two baselines and for the answer.
    for _ in range(3):
        collection.totals([1] * len(ranges), never_stop)


def _by_grid(frame: pd.DataFrame, starts: np.ndarray, ranges: dict) -> int:
    sizes = np.diff(starts)
    rows = starts[:-1, None] + np.minimum(np.arange(sizes.max()), sizes[:, None] - 1)
    table, errors = frame[list(ranges)].to_numpy()[rows.ravel()], frame["errors"].to_numpy()
    axes = (np.unique(np.linspace(*ends, GRID_POINTS)) for ends in ranges.values())
    sums = ((table @ weights).reshape(rows.shape) for weights in product(*axes))
    return min(errors[starts[:-1] + each.argmax(axis=1)].sum() for each in sums)


def speed() -> Table:
    """Each row tunes one more weight, beside `attention` at 1."""
    yield ["Tuned", "Errors", "Proof", "As a fusion", "Grid", "Multiple", "Meets"]
    frame = read("speech").query(DEV)
    judged = {"errors": frame["errors"], "lengths": frame["ref_words"]}
    lists, starts = Candidates(frame[list(RANGES)], frame["utterance"], **judged), _starts(frame)
    for count, (least, aim) in TARGETS.items():
        ranges = dict(list(RANGES.items())[:count])
        tune = partial(et.tune, Rescoring(ranges), lists, n_jobs=1, progress=False)
        with threadpool_limits(1):
            result, peer = tune(), partial(_as_a_fusion, frame, starts, ranges)
            ours, theirs = median_multiple(tune, peer, 1 if count == 5 else 5, 1)
            began, grid = time.perf_counter(), count < 5 and _by_grid(frame, starts, ranges)
        errors = result.score * int(frame["ref_words"].to_numpy()[starts[:-1]].sum())
        is_right = errors <= least and result.status == "optimal"
        yield [
            f"`{list(ranges)[-1]}`",
            f"{int(errors):,}",
            *(f"{seconds:.2g} s" for seconds in (ours, theirs)),
            f"{time.perf_counter() - began:.2g} s, {grid:,}" if grid else "",
            f"{ours / theirs:.2f}",
            verdict(ours / theirs, MUST, aim) if is_right else "missed",
        ]


def _read_and_tuned(path: Path) -> tuple[float, float, float]:
    ranges, began = dict(list(RANGES.items())[:4]), time.process_time()
    lists = read_candidates(path, features=list(ranges), length="ref_words")
    read_at = time.process_time()
    with threadpool_limits(1):
        assert et.tune(Rescoring(ranges), lists, n_jobs=1, progress=False).status == "optimal"
    return read_at - began, time.process_time() - read_at, peak_megabytes()


def growth() -> Table:
    """Three weights, from a CSV file. Each copy of the lists has noise of its own in the scores."""
    yield ["Lists", "Reading", "Proof", "Peak memory", "Multiple", "Meets"]
    frame, rng, found = read("speech").query(DEV), np.random.default_rng(0), []
    for copies in (1, 10):
        many = pd.concat(
            [frame.assign(utterance=frame["utterance"] + f"-{n}") for n in range(copies)]
        )
        scores = many[["attention", "ctc", "lm"]]
        many[scores.columns] = (scores + rng.normal(0, 0.3, scores.shape)).round(4)
        with tempfile.TemporaryDirectory() as folder:
            many.to_csv(path := Path(folder, "lists.csv"), index=False)
            *seconds, peak = in_new_process(_read_and_tuned, path)
        found.append(seconds)
        multiple = max(np.divide(seconds, found[0]))
        yield [
            f"{many['utterance'].nunique():,}",
            *(f"{each:.2g} s" for each in seconds),
            f"{peak:,.0f} MB",
            f"{multiple:.1f}",
            verdict(multiple, 15, 0) if peak < 2000 else "missed",
        ]
