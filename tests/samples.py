"""Seeded inputs and small helpers that several test modules use."""

import os
from collections import Counter
from fractions import Fraction
from pathlib import Path

import numpy as np

from exactune.alignment import Pair
from exactune.clustering import Points

DATA = Path(os.environ.get("EXACTUNE_DATA", Path(__file__).parents[2] / "shared" / "data"))
LINKAGES = ["single", "complete", "average", "median_low", "ward"]
METRICS = ["euclidean", "cityblock", "chebyshev"]
KINDS = ["smooth", "tied", "duplicated", "outlier"]


def random_data(rng, size, kind="smooth", classes=3):
    if kind == "tied":
        X = rng.integers(0, 4, (size, 2)) * 1.0
    elif kind == "duplicated":
        X = rng.integers(0, 20, (size // 2 + 1, 2))[rng.integers(0, size // 2 + 1, size)] * 1.0
    else:
        X = rng.normal(size=(size, 2))
    if kind == "outlier":
        X[rng.integers(size)] *= 1e9
    return X, rng.integers(0, classes, size).tolist()


def random_examples(rng, count, size, kind="smooth"):
    return [Points(*random_data(rng, size + i % 3, kind)) for i in range(count)]


def random_components(rng, count):
    names = [f"{linkage}:{metric}" for linkage in LINKAGES for metric in METRICS]
    return rng.choice(names, count, replace=False).tolist()


def random_pair(rng, columns, letters="ACGT"):
    """A reference with at least one scored column."""
    rows = rng.choice(list(letters), (2, columns))
    rows[1] = np.where(rng.random(columns) < 0.6, rows[0], rows[1])
    gaps = rng.choice(3, columns, p=[0.15, 0.15, 0.7])
    gaps[rng.integers(columns)] = 2
    rows[0, gaps == 0] = rows[1, gaps == 1] = "-"
    return Pair(*map("".join, rows))


def simulated_read(rng, reference, error_rate):
    """The two rows of a read and its reference. The first and last letters are free of errors."""
    columns = []
    for position, letter in enumerate(reference):
        is_inner = 0 < position < len(reference) - 1
        error = rng.integers(3) if is_inner and rng.random() < error_rate else None
        if error == 0:
            columns += [(each, "-") for each in rng.choice(list("ACGT"), rng.geometric(0.6))]
        columns.append(
            ("-" if error == 1 else rng.choice(list("ACGT")) if error else letter, letter)
        )
    return tuple(map("".join, zip(*columns, strict=True)))


def point_inside(cell, rng):
    """A random mix of the vertices, often very near one of them or a face."""
    vertices = cell.vertices
    amounts = [int(rng.integers(1, 9)) * 1000 ** int(rng.integers(3)) for _ in vertices]
    return {
        name: sum(a * v[name] for a, v in zip(amounts, vertices, strict=True))
        / Fraction(sum(amounts))
        for name in vertices[0]
    }


def shares_by_score(cells):
    totals = Counter()
    for cell in cells:
        totals[cell.score] += cell.share
    return totals


def seeded(*seed):
    return np.random.default_rng(seed)
