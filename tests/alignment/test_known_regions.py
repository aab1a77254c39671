import json
from fractions import Fraction
from pathlib import Path

import pytest

import exactune as et
from exactune.alignment import Aligner, Pair

CASES = json.loads((Path(__file__).parents[1] / "known" / "alignment.json").read_text())["pairs"]
MODELS = {
    "two": (Aligner(None, open=0, extend=(0, 10)), 10),
    "three": (Aligner(None, open=(0, 10), extend=(0, 10)), 100),
    "blosum62": (Aligner("BLOSUM62"), 150),
}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["a"])
def test_feature_vectors_and_areas(case, model):
    family, whole = MODELS[model]
    cells = et.partition(family, [Pair.unaligned(case["a"], case["b"])])
    found = [(list(cell.outcome.features.values()), cell.share * whole) for cell in cells]
    expected = zip(case[model]["vectors"], map(Fraction, case[model]["measure"]), strict=True)
    assert sorted(found) == sorted(expected)
    assert {cell.score for cell in cells} == {None}
