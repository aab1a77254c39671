"""Cut points, blends and class weights on public predictions, beside Nelder-Mead and Optuna."""

import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import optuna
import pandas as pd
from scipy.optimize import minimize
from sklearn.metrics import cohen_kappa_score

import exactune as et
from benchmarks.measure import DATA, Table, peak_megabytes, verdict
from exactune._results import Family
from exactune.classification import Blend, ClassWeights, CutPoints, Predictions

MODELS = ["hgb", "rf", "knn", "lr", "nb"]
KINDS = ["Fair", "Good", "Very Good", "Premium", "Ideal"]
FIRST_THREE = ["exp302_large_cope", "exp302_stage1", "exp306_clean"]
HALFWAY = [1.5, 2.5, 3.5, 4.5, 5.5]


@cache
def read(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / "predictions" / f"{name}.csv.gz")


class Work(NamedTuple):
    """`table` goes by row, any class, and model. A point is the parameters in their order."""

    metric: str
    models: Sequence[str]
    table: np.ndarray
    labels: np.ndarray

    @property
    def has_cuts(self) -> bool:
        return self.table.ndim == 2

    @property
    def weights(self) -> int:
        return len(self.models) if len(self.models) > 1 else 0 if self.has_cuts else len(KINDS)

    @property
    def family(self) -> Family:
        names = self.models if len(self.models) > 1 else None
        if self.has_cuts:
            return CutPoints(names, metric=self.metric)
        return Blend(names, metric=self.metric) if names else ClassWeights(metric=self.metric)

    @property
    def predictions(self) -> Predictions:
        return Predictions({m: self.table[..., i] for i, m in enumerate(self.models)}, self.labels)

    def on(self, rows: np.ndarray) -> "Work":
        return self._replace(table=self.table[rows], labels=self.labels[rows])

    def predict(self, point: Sequence[float]) -> np.ndarray:
        weights, cuts = (
            np.abs(point[: self.weights] if self.weights else [1]),
            point[self.weights :],
        )
        if self.has_cuts:
            return 1 + np.searchsorted(np.sort(cuts), self.table @ weights / weights.sum(), "right")
        if len(self.models) == 1:
            return (self.table[:, :, 0] * weights).argmax(axis=1)
        return (
            (self.table.reshape(-1, len(weights)) @ weights).reshape(-1, len(KINDS)).argmax(axis=1)
        )

    def score(self, point: Sequence[float]) -> float:
        """The quickest plain run, in NumPy."""
        return self.score_of(self.predict(point))

    def score_of(self, given: np.ndarray) -> float:
        true = self.labels
        if self.metric == "accuracy":
            return float(np.mean(true == given))
        if self.metric == "qwk":
            chance = true.var() + given.var() + (true.mean() - given.mean()) ** 2
            return float(1 - np.mean((true - given) ** 2) / chance)
        confusion = np.bincount(true * len(KINDS) + given, minlength=len(KINDS) ** 2)
        confusion = confusion.reshape(len(KINDS), -1)
        return float(np.mean(2 * confusion.diagonal() / (confusion.sum(0) + confusion.sum(1))))

    @property
    def untuned(self) -> list[float]:
        return [1 / max(self.weights, 1)] * self.weights + HALFWAY * self.has_cuts


def essays(*models: str) -> Work:
    frame = read("essays")
    return Work("qwk", models, frame[list(models)].to_numpy().copy(), frame["score"].to_numpy())


def diamonds(metric: str, count: int) -> Work:
    table = np.stack([read(f"diamonds/{name}")[KINDS] for name in MODELS[:count]], axis=-1)
    labels = read("diamonds/labels")["cut"].map(KINDS.index).to_numpy()
    return Work(metric, MODELS[:count], np.ascontiguousarray(table), labels)


def _by_exactune(work: Work, gap: float = 0) -> et.Result:
    return et.tune(work.family, work.predictions, gap=gap, n_jobs=1, progress=False)


def _by_nelder_mead(work: Work) -> Sequence[float]:
    def loss(point: np.ndarray) -> float:
        return -cohen_kappa_score(work.labels, work.predict(point), weights="quadratic")

    return minimize(loss, work.untuned, method="Nelder-Mead").x


def _by_optuna(work: Work) -> Sequence[float]:
    ranges = [(0, 1)] * work.weights + [(cut - 0.5, cut + 0.5) for cut in HALFWAY] * work.has_cuts
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(
        lambda trial: work.score([trial.suggest_float(str(i), *r) for i, r in enumerate(ranges)]),
        100,
    )
    return list(study.best_params.values())


def _timed(run: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """The median of the processor's seconds, and the answer."""
    seconds = []
    for _ in range(repeats):
        start = time.thread_time()
        answer = run()
        seconds.append(time.thread_time() - start)
    return float(np.median(seconds)), answer


def speed() -> Table:
    yield ["Work", "Time", "Score", "Peer", "Its score", "Ratio", "Must", "Aim", "Meets", "Memory"]
    # The work, its gap, how often to time it, and the targets as multiples of the peer's time.
    for name, work, gap, repeats, must, aim in [
        ("Essays, kappa, `exp306_large`", essays("exp306_large"), 0, 9, 1 / 20, 1 / 100),
        ("The same, `exp302_large_cope`", essays("exp302_large_cope"), 0, 9, 1 / 20, 1 / 100),
        ("Three models' weights with the cuts, `gap=0.002`", essays(*FIRST_THREE), 0.002, 1, 60, 0),
        ("Diamonds, accuracy: hgb, rf, knn", diamonds("accuracy", 3), 0, 5, 1 / 3, 1 / 10),
        ("and lr", diamonds("accuracy", 4), 0, 3, 1, 1 / 3),
        ("and nb", diamonds("accuracy", 5), 0, 1, 30, 1),
        (
            "Diamonds, `f1_macro`, class weights, `gap=0.005`",
            diamonds("f1_macro", 1),
            0.005,
            1,
            30,
            0,
        ),
    ]:
        seconds, result = _timed(partial(_by_exactune, work, gap), repeats)
        if work.has_cuts:
            theirs, point = _timed(partial(_by_nelder_mead, work), 1)
        else:
            theirs, point = _timed(partial(_by_optuna, work), 3)
        yield [
            name,
            f"{seconds:.3g} s",
            f"{float(result.score):.5f}" + f", bound {float(result.bound):.5f}" * bool(gap),
            f"{theirs:.3g} s",
            f"{work.score(point):.5f}",
            f"{seconds / theirs:.3g}",
            f"{must:.3g}",
            f"{aim:.3g}" if aim else "a proof",
            verdict(seconds / theirs, must, aim),
            f"{peak_megabytes():.0f} MB",
        ]


def growth() -> Table:
    yield ["Metric", "100,000 rows", "1,000,000 rows", "Ratio", "Must", "Meets"]
    rng, seconds = np.random.default_rng(0), []
    for rows in (100_000, 1_000_000):
        labels = np.clip(np.rint(rng.normal(3, 1.05, rows)), 1, 6).astype(int)
        values = 0.9 + 0.7 * labels + rng.normal(0, 0.45, rows)
        work = Work("qwk", ["model"], values[:, None], labels)
        seconds.append(_timed(partial(_by_exactune, work), 5)[0])
    ratio = seconds[1] / seconds[0]
    yield ["`qwk`", *(f"{s:.3g} s" for s in seconds), f"{ratio:.1f}", "15", verdict(ratio, 15, 0)]
