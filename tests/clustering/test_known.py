import json
from fractions import Fraction
from itertools import groupby
from pathlib import Path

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
