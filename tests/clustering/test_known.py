import json
from fractions import Fraction
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from samples import shares_by_score

import exactune as et
from exactune.clustering import Distances, Linkage, Points

CASES = json.loads((Path(__file__).parents[1] / "known" / "clustering.json").read_text())["cases"]


def family_of(case):
    return Linkage([":".join(pair) for pair in case["components"]], cut="best", scale=False)


@pytest.mark.parametrize(("kind", "key"), [(Points, "points"), (Distances, "distances")])
@pytest.mark.parametrize("case", CASES)
def test_least_loss_and_shares(case, kind, key):
    family, examples, answer = family_of(case), [kind(case[key], case["labels"])], case["answer"]
    result = et.tune(family, examples)
    assert (result.score, result.status) == (Fraction(answer["min_loss"]), "optimal")
    cells = et.partition(family, examples)
    assert shares_by_score(cells) == {
        Fraction(int(errors), len(case["labels"])): Fraction(share)
        for errors, share in answer["volume_by_errors"].items()
    }
    assert len({cell.outcome for cell in cells}) == answer["trees"]


@pytest.mark.parametrize("case", [case for case in CASES if case["d"] == 1])
def test_trees_change_at_the_known_breakpoints(case):
    cells = et.partition(family_of(case), [Points(case["points"], case["labels"])])
    second = ":".join(case["components"][1])
    ordered = sorted(cells, key=lambda cell: cell.point[second])
    starts = [
        min(vertex[second] for vertex in next(run).vertices)
        for _, run in groupby(ordered, key=lambda cell: cell.outcome)
    ]
    assert starts[1:] == [Fraction(t) for t in case["answer"]["tree_breakpoints"]]


@pytest.mark.parametrize("case", CASES)
def test_the_execution_tree_has_one_cell_per_sequence_of_merges(case):
    examples, answer = [Points(case["points"], case["labels"])], case["answer"]
    cells = et.partition(family_of(case), examples, method="execution_tree")
    assert len(cells) == len({cell.outcome for cell in cells}) == answer["merge_sequences"]
    if case["d"] == 1:
        second = ":".join(case["components"][1])
        starts = sorted(min(vertex[second] for vertex in cell.vertices) for cell in cells)
        assert starts[1:] == [Fraction(t) for t in answer["sequence_breakpoints"]]


def circle(q):
    angles = [k * np.pi / 4 - 0.001 * (k % 2) for k in range(8)]
    return [((0, 0), 1, 0), *(((np.cos(angle), np.sin(angle)), q, 1) for angle in angles)]


def two_piles(q):
    return [((0, 0), 1, 0), ((3.2, 0.5), 1, 0), ((1.1, 1.8), q, 1), ((1.8, 0.5), q, 0)]


def two_columns(q):
    left = [((0, 0), 2 * q), ((0, 1.6), 2 * q), ((0, 0.3), q), ((0, 1.3), q), ((0, 2.1), 1)]
    return [*((*pile, 0) for pile in left), ((1.27, 0.3), 3 * q, 1), ((1.3, 1.57), 3 * q, 1)]


@pytest.mark.parametrize("q", [4, 9])
@pytest.mark.parametrize(
    ("piles", "winner", "errors"),
    [(circle, "single", 0), (two_piles, "complete", 1), (two_columns, "median_low", 0)],
)
def test_each_linkage_wins_on_its_instance_of_theorem_h1(piles, winner, errors, q):
    points, counts, labels = zip(*piles(q), strict=True)
    examples = [Points(np.repeat(points, counts, axis=0), np.repeat(labels, counts))]
    for linkage in ("single", "complete", "median_low"):
        loss = et.tune(Linkage([linkage], cut="best"), examples, method="execution_tree").score
        assert loss * sum(counts) == errors if linkage == winner else loss > 0.2
