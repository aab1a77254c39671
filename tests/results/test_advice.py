"""Which setting is advised, and what the advice warns of."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import exactune as et
from exactune._results._validation import Estimate, Validation
from exactune.alignment import Aligner, read_pairs
from exactune.clustering import Linkage, Points
from exactune.custom import Traced

EXAMPLES = Path(__file__).parents[2] / "examples"


def blobs(count, rows=None, seed=0):
    """Examples of 20 points, each drawn afresh or from so many rows."""
    rng = np.random.default_rng(seed)
    labels = np.arange(rows or 20 * count) % 2
    X = rng.normal(size=(len(labels), 2)) + 2 * labels[:, None]
    parts = np.split(np.arange(len(X)), count) if rows is None else []
    parts = parts or [rng.choice(rows, 20, replace=False) for _ in range(count)]
    return [Points(X[part], labels[part]) for part in parts]


def with_gain(monkeypatch, standard_errors):
    """Make the stable setting lead every baseline by so much, and the baselines level."""
    monkeypatch.setattr(
        Validation,
        "gain",
        lambda _, name, over: Estimate(0.01 * standard_errors * (name == "stable"), 0.01),
    )


@pytest.mark.parametrize(
    ("lead", "of_a_guess", "of_a_preset"),
    [(3, "stable", "stable"), (1, "stable", "kept"), (-0.5, "stable", "kept"), (-1.5, "", "kept")],
)
def test_only_a_clear_gain_unseats_a_preset_or_the_present_setting(
    monkeypatch, lead, of_a_guess, of_a_preset
):
    with_gain(monkeypatch, lead)
    family, pairs = (
        Linkage(["ward", "single"]),
        read_pairs(EXAMPLES / "simulated_proteins.sto", per_family=1),
    )
    assert et.tune(family, blobs(8)).advice().name == (of_a_guess or "ward")
    present = et.tune(family, blobs(8), baseline={"ward": 0.5, "single": 0.5}).advice()
    preset = et.tune(Aligner(), pairs).advice()
    expected = ("baseline", "BLAST-like") if of_a_preset == "kept" else ("stable", "stable")
    assert (present.name, preset.name) == expected
    assert ("more would do" in " ".join(preset.warnings)) == (of_a_preset == "kept")


@pytest.mark.parametrize(
    ("rows", "lead", "name"), [(25, 3, "ward"), (25, 30, "stable"), (90, 3, "stable")]
)
def test_examples_drawn_from_few_rows_need_a_far_clearer_gain(monkeypatch, rows, lead, name):
    with_gain(monkeypatch, lead)
    advice = et.tune(Linkage(["ward", "single"]), blobs(12, rows)).advice()
    assert advice.name == name
    assert ("amount to 1.2 separate ones" in " ".join(advice.warnings)) == (rows == 25)


def test_points_with_few_different_values_are_not_taken_for_shared_rows():
    rng = np.random.default_rng(0)
    examples = [Points(rng.integers(2, size=(20, 3)), np.arange(20) % 2) for _ in range(6)]
    advice = et.tune(Linkage(["ward", "single"]), examples).advice()
    assert "share so many rows" not in " ".join(advice.warnings)


def test_one_example_gives_no_held_out_score():
    advice = et.tune(Linkage(["ward", "single"]), blobs(1)).advice()
    assert (advice.name, advice.score, advice.error) == ("stable", None, None)
    assert "too few" in advice.reason


def test_the_advice_has_its_held_out_score_and_is_saved(tmp_path):
    result = et.tune(Linkage(["ward", "single"]), blobs(8))
    advice = result.advice()
    assert (advice.score, advice.error) == result.cross_validate()[advice.name][:2]
    result.save(tmp_path / "result.json")
    assert et.load(tmp_path / "result.json").advice() == advice
    assert pickle.loads(pickle.dumps(result)).advice() == advice


def is_beyond(limit, params):
    return 1 if params["x"] > limit else 0


@pytest.mark.parametrize(("last", "is_warned"), [(9.99, True), (3, False)])
@pytest.mark.slow
def test_an_optimum_at_the_edge_of_a_range_gets_a_warning(last, is_warned):
    def score(limit, params):
        return is_beyond(limit, params) - 2 * is_beyond(last + 1, params)

    family = Traced(score, et.Space.box(x=(0, 10)), direction="maximize")
    warnings = et.tune(family, [1, 2, last]).advice().warnings
    assert any("wider range" in each for each in warnings) == is_warned
