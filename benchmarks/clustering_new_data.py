"""Whether the tuned mix of Ward and single linkage beats Ward on points that it has not seen."""

import statistics
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.preprocessing import scale

import exactune as et
from benchmarks.measure import Table
from exactune.cli._demo_tasks import digit_examples
from exactune.clustering import Linkage, Points

SPLITS = 40
TRAINING_EXAMPLES = 30
NEW_EXAMPLES = 200


def _digits(seed: int) -> tuple[list[Points], list[Points]]:
    return digit_examples(250, TRAINING_EXAMPLES, NEW_EXAMPLES, seed)


def subsamples(
    data: Any, points: int, standardize: bool, seed: int
) -> tuple[list[Points], list[Points]]:
    rng = np.random.default_rng(seed)
    halves = np.array_split(rng.permutation(len(data.target)), 2)

    def draw(half: np.ndarray) -> Points:
        rows = rng.choice(half, points, replace=False)
        return Points(scale(data.data[rows]) if standardize else data.data[rows], data.target[rows])

    training = [draw(halves[0]) for _ in range(TRAINING_EXAMPLES)]
    return training, [draw(halves[1]) for _ in range(NEW_EXAMPLES)]


def gains() -> Table:
    yield ["Data", "Points", "Ward", "Tuned mix", "Gain in points", "By ten splits", "Splits won"]
    family = Linkage(["ward", "single"], cut="count")
    for name, points, split in [
        ("digits", 250, _digits),
        ("wine", 60, partial(subsamples, load_wine(), 60, False)),
        ("wine, standardised", 60, partial(subsamples, load_wine(), 60, True)),
        ("breast cancer, standardised", 150, partial(subsamples, load_breast_cancer(), 150, True)),
    ]:
        ward, mix = [], []
        for training, new in map(split, range(SPLITS)):
            result = et.tune(family, training, progress=False)
            ward.append(100 * float(et.evaluate(family, new, result.baselines["ward"].params)))
            mix.append(100 * float(et.evaluate(family, new, result.exact_params)))
        gain = [a - b for a, b in zip(ward, mix, strict=True)]
        yield [
            name,
            str(points),
            f"{statistics.mean(ward):.2f}%",
            f"{statistics.mean(mix):.2f}%",
            f"{statistics.mean(gain):.2f} ± {statistics.stdev(gain) / SPLITS**0.5:.2f}",
            ", ".join(f"{statistics.mean(gain[i : i + 10]):.2f}" for i in range(0, SPLITS, 10)),
            f"{sum(each > 0 for each in gain)} of {SPLITS}",
        ]
