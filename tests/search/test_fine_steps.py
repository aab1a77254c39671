"""A step with too many multiples to score is given up, with a good setting on the step."""

from fractions import Fraction

import numpy as np
import pytest

import exactune as et
from exactune._solve import _effort
from exactune._solve.heuristic import _heuristic
from exactune.alignment import Aligner, Pair
from exactune.classification import Blend, CutPoints, Predictions
from exactune.clustering import Linkage, Points
from exactune.custom import Traced
from exactune.ranking import Candidates, Fusion, Query, Rescoring

RNG = np.random.default_rng(0)
NAMES, LABELS = list("abc"), np.arange(60) % 3
SCORES = {name: LABELS + RNG.normal(size=60) for name in NAMES}
# No costs recover both of these alignments of the same two sequences.
PAIRS = [Pair("HEAGAWGHE-E", "--P-AW-HEAE"), Pair("HEAGAWGHEE---", "------PAWHEAE")]


def errors(example, params):
    a, b, label = example
    return int((a * params["a"] + b * params["b"] > 0.3) != label)


CASES = {
    "terms": (Aligner(terms="classes", open=(9, 12), extend=(0, 1)), PAIRS),
    "gap costs": (Aligner(), PAIRS),
    "clustering": (
        Linkage(["ward", "single", "complete"]),
        [Points(np.column_stack(list(SCORES.values()))[:20], LABELS[:20])],
    ),
    "fusion": (
        Fusion(NAMES),
        [
            Query(
                {name: {f"d{i}": SCORES[name][i] for i in range(at, at + 10)} for name in NAMES},
                {f"d{i}": int(LABELS[i]) for i in range(at, at + 10)},
            )
            for at in range(0, 60, 10)
        ],
    ),
    "rescoring": (
        Rescoring({"a": 1, "b": (-1, 1), "c": (-1, 1)}),
        Candidates(SCORES, np.arange(60) // 5, gains=RNG.permutation(60)),
    ),
    "blend": (
        Blend(NAMES),
        Predictions({name: 1 / (1 + np.exp(0.5 - x)) for name, x in SCORES.items()}, LABELS > 0),
    ),
    "cuts": (CutPoints(NAMES, metric="qwk"), Predictions(SCORES, LABELS)),
    "function": (
        Traced(errors, et.Space.box(a=(0, 1), b=(0, 1)), direction="minimize"),
        list(zip(SCORES["a"].tolist(), SCORES["b"].tolist(), (LABELS > 0).tolist(), strict=True)),
    ),
}


@pytest.fixture(autouse=True)
def _short_heuristic(monkeypatch):
    monkeypatch.setattr(_heuristic, "_MOST_WORK", 0.05)


@pytest.mark.parametrize("name", CASES)
def test_a_step_whose_multiples_cannot_be_listed_gives_one_of_them(name):
    (family, examples), step = CASES[name], Fraction(1, 10**8)
    result = et.tune(family, examples, step=step, n_jobs=1)
    assert result.status == "unproved"
    assert "too many multiples" in result.reason
    assert not any(value % step for value in result.exact_params.values())
    assert et.evaluate(family, examples, result.exact_params) == result.score


@pytest.mark.parametrize("name", CASES)
def test_a_grid_that_takes_too_much_work_is_given_up_unless_one_insists(monkeypatch, name):
    (family, examples), step = CASES[name], 1 if name in ("terms", "gap costs") else Fraction(1, 4)
    monkeypatch.setattr(_effort, "_MOST_GRID_WORK", 0)
    one, two = (et.tune(family, examples, step=step, n_jobs=jobs) for jobs in (1, 2))
    proved = et.tune(family, examples, step=step, n_jobs=1, time_limit=float("inf"))
    assert (one.status, proved.status) == ("unproved", "optimal")
    assert (one.exact_params, one.bound) == (two.exact_params, two.bound)
    assert min(one.score, one.bound) <= proved.score <= max(one.score, one.bound)
    assert not any(value % step for value in one.exact_params.values())


@pytest.mark.parametrize("digits", [1, 2, 3])
@pytest.mark.parametrize("step", [Fraction(1, 30), Fraction(1, 100), Fraction(1, 10**9)])
def test_a_cut_on_a_fine_step_is_the_best_multiple(digits, step):
    scores, labels = SCORES["a"].round(digits), LABELS > 0
    result = et.tune(CutPoints(metric="accuracy"), Predictions(scores, labels), step=step)
    exact = [Fraction(str(x)) for x in scores.tolist()]
    cuts = {(x // step + n) * step for x in exact for n in (0, 1)}
    right = (sum((x >= cut) == y for x, y in zip(exact, labels, strict=True)) for cut in cuts)
    assert (result.score, result.status) == (Fraction(int(max(right)), 60), "optimal")
    assert result.exact_params["cut1"] % step == 0
