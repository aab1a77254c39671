"""The tasks of `exactune demo`, one for each kind of family.

Each function in `TASKS` takes a seed and returns a family, examples to tune on, and new examples to
try the answer on. The data are simulated or come with scikit-learn, so nothing is downloaded.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactune._numbers import Floats
from exactune._results import Family
from exactune.alignment import Aligner, Pair
from exactune.classification import CutPoints, Predictions
from exactune.clustering import Linkage, Points
from exactune.custom import Traced
from exactune.geometry.internal import Space
from exactune.pricing import Tariff
from exactune.ranking import Candidates, Fusion, Query, Rescoring

_DIGITS_PER_EXAMPLE = 5
_AMINO_ACIDS = list("ACDEFGHIKLMNPQRSTVWY")


class Task(NamedTuple):
    """A family with examples to tune on, and others to try the answer on."""

    story: str
    family: Family
    training: Any
    new: Any
    step: Fraction | None = None
    baseline: Mapping[str, int] | None = None


def clustering(seed: int) -> Task:
    return Task(
        "Tuning Ward + single linkage on 30 examples, each 250 images of 5 handwritten digits.\n"
        "The new examples are made from other images.",
        Linkage(["ward", "single"], cut="count"),
        *digit_examples(points=250, training=30, new=200, seed=seed),
    )


def alignment(seed: int) -> Task:
    rng = np.random.default_rng(seed)
    pairs = [_related_proteins(rng) for _ in range(240)]
    story = "Tuning gap costs on 40 simulated pairs of proteins, whose true alignments are known."
    return Task(story, Aligner("BLOSUM62"), pairs[:40], pairs[40:])


def ranking(seed: int) -> Task:
    rng = np.random.default_rng(seed)
    queries = [_judged_query(rng) for _ in range(400)]
    story = "Tuning the weights of keyword, vector and title search on 100 simulated queries."
    return Task(story, Fusion(["keywords", "vectors", "titles"]), queries[:100], queries[100:])


def rescoring(seed: int) -> Task:
    rng = np.random.default_rng(seed)
    return Task(
        "Tuning a language model's weight and a bonus per word, which choose among a speech\n"
        "recogniser's 10 hypotheses for each of 500 simulated utterances.",
        Rescoring(["acoustic", "lm", "words"]),
        _hypotheses(rng, 500),
        _hypotheses(rng, 2000),
    )


def pricing(seed: int) -> Task:
    rng = np.random.default_rng(seed)
    # Each further visit is worth `tiring` times the one before. A row has the totals for 1 to 8.
    first_visit, tiring = rng.lognormal(2.5, 0.3, (2000, 1)), rng.uniform(0.6, 0.9, (2000, 1))
    totals = np.cumsum(first_visit * tiring ** np.arange(8), axis=1).round(2)
    return Task(
        "Tuning a climbing hall's monthly fee and price per visit on what 1,000 simulated buyers\n"
        "would pay for 1 to 8 visits. A visit costs the hall 3.",
        Tariff(unit_cost=3),
        totals[:1000],
        totals[1000:],
        step=Fraction(1, 100),
    )


def classification(seed: int) -> Task:
    # scikit-learn is slow to load.
    from sklearn.datasets import load_diabetes
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import cross_val_predict, train_test_split

    X, progress = load_diabetes(return_X_y=True)
    grades = np.digitize(progress, [90, 140, 210])
    order = np.random.default_rng(seed).permutation(len(X))
    X, new_rows, grades, new_grades = train_test_split(
        X[order], grades[order], test_size=0.5, shuffle=False
    )
    return Task(
        "Tuning the cut points that turn a ridge regression's output into four grades of\n"
        "diabetes, on half of 442 patients.",
        CutPoints(metric="qwk"),
        Predictions(cross_val_predict(Ridge(), X, grades), grades),
        Predictions(Ridge().fit(X, grades).predict(new_rows), new_grades),
    )


def custom(seed: int) -> Task:
    # Each of 250 days has 12 jobs, and each job is [duration, deadline].
    days = np.random.default_rng(seed).integers(1, [30, 120], (250, 12, 2)).tolist()
    return Task(
        "Tuning a Python function that runs jobs in the order of `deadline + k * duration`,\n"
        "for the fewest minutes of delay on 50 simulated days. The baseline is k=0, which runs\n"
        "the earliest deadline first.",
        Traced(_total_delay, Space.box(k=(0, 10)), direction="minimize"),
        days[:50],
        days[50:],
        baseline={"k": 0},
    )


def images_by_digit() -> list[Floats]:
    """Return scikit-learn's copy of the UCI handwritten digits, in an array for each digit."""
    # scikit-learn is slow to load.
    from sklearn.datasets import load_digits

    images, labels = load_digits(return_X_y=True)
    return [images[labels == digit] for digit in range(10)]


def draw_digits(pool: Sequence[Floats], points: int, rng: np.random.Generator) -> Points:
    """Draw equally many images of each of 5 random digits."""
    digits = rng.choice(len(pool), _DIGITS_PER_EXAMPLE, replace=False)
    images = [
        rng.choice(pool[digit], points // _DIGITS_PER_EXAMPLE, replace=False) for digit in digits
    ]
    return Points(np.vstack(images), np.repeat(digits, points // _DIGITS_PER_EXAMPLE).tolist())


def digit_examples(
    points: int, training: int, new: int, seed: int
) -> tuple[list[Points], list[Points]]:
    """Draw two lists of examples that share no image."""
    rng = np.random.default_rng(seed)
    shuffled = [rng.permutation(images) for images in images_by_digit()]
    first, second = ([images[start::2] for images in shuffled] for start in (0, 1))
    return (
        [draw_digits(first, points, rng) for _ in range(training)],
        [draw_digits(second, points, rng) for _ in range(new)],
    )


def _related_proteins(rng: np.random.Generator) -> Pair:
    """Return a true alignment of 150 columns, in which 40% of the residues are kept."""
    rows = rng.choice(_AMINO_ACIDS, (2, 150))
    rows[1] = np.where(rng.random(150) < 0.4, rows[0], rows[1])
    for start in range(10, 140, 20):
        rows[rng.integers(2), start : start + min(rng.geometric(1 / 4), 15)] = "-"
    return Pair(*map("".join, rows))


def _judged_query(rng: np.random.Generator) -> Query:
    """Return 30 graded documents, which each retriever scores with noise of its own."""
    documents, grades = [f"d{n}" for n in range(30)], rng.choice(3, 30, p=[0.8, 0.15, 0.05])
    grades[0] = 2
    scores = {
        name: dict(zip(documents, rng.normal(grades, noise).tolist(), strict=True))
        for name, noise in [("keywords", 1.2), ("vectors", 0.8), ("titles", 2.5)]
    }
    return Query(scores, dict(zip(documents, grades.tolist(), strict=True)))


def _hypotheses(rng: np.random.Generator, utterances: int) -> Candidates:
    """Return lists in the acoustic model's order. The language model favours short hypotheses."""
    shape = utterances, 10
    errors, lengths = rng.poisson(2, shape), np.repeat(rng.integers(8, 30, (utterances, 1)), 10, 1)
    words = lengths + rng.binomial(errors, 0.3) - rng.binomial(errors, 0.3)
    acoustic, lm = rng.normal(-errors, 2), rng.normal(-2 * errors - 4 * words, 3)
    lists = np.indices(shape)[0].ravel()
    rows = np.lexsort((-acoustic.ravel(), lists))
    scores = {"acoustic": acoustic, "lm": lm, "words": words}
    features = {name: each.ravel()[rows].round(2) for name, each in scores.items()}
    return Candidates(features, lists, errors=errors.ravel()[rows], lengths=lengths.ravel())


def _total_delay(jobs: list[list[int]], params: Mapping[str, Any]) -> int:
    now = delay = 0
    for duration, deadline in sorted(jobs, key=lambda job: job[1] + params["k"] * job[0]):
        now += duration
        delay += max(now - deadline, 0)
    return delay


TASKS = {
    each.__name__: each
    for each in (clustering, alignment, ranking, rescoring, pricing, classification, custom)
}
