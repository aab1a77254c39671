from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from samples import random_examples, random_pair, seeded

import exactune as et
from exactune._results import definition_of
from exactune._results._validation import _splits
from exactune.alignment import Aligner, Pair
from exactune.clustering import Linkage
from exactune.clustering._instance import LinkageInstance
from exactune.custom import Traced
from exactune.geometry.internal import contains
from exactune.pricing import ItemPrices, Tariff

MIX, EXAMPLES = Linkage(["ward", "single"]), random_examples(seeded(0), 6, 14)
VALUES = seeded(0).integers(0, 30, (6, 3)).cumsum(axis=1).tolist()
LINE = et.Space.box(x=(0, 10))
CASES = {
    "linkage": (MIX, EXAMPLES, {}),
    "threshold": (Linkage(["ward", "single"], cut="threshold", loss="ari"), EXAMPLES, {}),
    "stepped": (Aligner(), [random_pair(seeded(i), 25) for i in range(6)], {"step": 1}),
    "walked": (MIX, EXAMPLES, {"method": "walk"}),
    "tariff": (Tariff(unit_cost=1), VALUES, {"step": 1, "baseline": {"fee": 3, "unit": 5}}),
    "markets": (
        ItemPrices(list("abc"), demand="unit", supply=1),
        [[row, row] for row in VALUES],
        {},
    ),
    "affine": (
        Traced(lambda v, p: p["x"] * (p["x"] <= v), LINE, direction="maximize"),
        [2, 3, 5, 5, 7, 9],
        {"n_jobs": 1},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_held_out_scores_are_those_of_tuning_on_the_other_groups(name):
    family, examples, options = CASES[name]
    groups, weights = list("aabbcc"), [1, 2, 1, 1, 3, 1]
    result = et.tune(family, examples, groups=groups, weights=weights, **options)
    limits = dict(zip(result.space.names, result.space._ranges, strict=True))
    tests = [[w * (g == group) for w, g in zip(weights, groups, strict=True)] for group in "abc"]
    shares, settings = np.sum(tests, axis=1) / 9, defaultdict(list)
    for held in tests:
        rest = [w - h for w, h in zip(weights, held, strict=True)]
        own = et.tune(family, examples, weights=rest, limits=limits, **options | {"method": "auto"})
        settings["optimum"].append(own.params)
        for key, baseline in own.baselines.items():
            settings[key].append(baseline.params)

    def error_of(scores):
        return np.sqrt(1.5 * np.sum((shares * (scores - shares @ scores)) ** 2))

    held_out = result.cross_validate(3)
    assert list(held_out) == ["optimum", "stable", *result.baselines]
    for key, by_fold in settings.items():
        table = [[et.evaluate(family, examples, x, weights=w) for w in tests] for x in by_fold]
        scores = (table := np.array(table, dtype=float)).diagonal()
        # Any one fold's setting may be the one that the others are measured against.
        swings = [min(error_of(scores - row) / 2**0.5, error_of(scores)) for row in table]
        assert held_out[key].score == pytest.approx(shares @ scores)
        assert np.isclose(held_out[key].error, np.hypot(error_of(scores), swings)).any()


@pytest.mark.parametrize("name", CASES)
def test_the_stable_setting_is_a_seeded_setting_of_the_space(name):
    family, examples, options = CASES[name]
    first, second = (et.tune(family, examples, **options) for _ in range(2))
    assert first.stable(seed=3) == second.stable(seed=3)
    stable = {name: Fraction(str(value)) for name, value in first.stable().items()}
    assert contains(first.space, stable)
    # A multiple of the step, or else a decimal that can be typed.
    step = options.get("step", Fraction(1, 10**4))
    assert [value % step for value in stable.values()] == [0] * len(stable)


@pytest.mark.parametrize(
    ("family", "examples"),
    [
        (MIX, random_examples(seeded(0), 12, 14)),
        (Tariff(unit_cost=1), seeded(0).integers(0, 30, (12, 3)).cumsum(axis=1)),
    ],
    ids=["linkage", "tariff"],
)
def test_the_seed_alone_decides_the_stable_setting(family, examples):
    first, second = (
        [result.stable(seed=seed) for seed in range(6)]
        for result in (et.tune(family, examples) for _ in range(2))
    )
    assert first == second != first[:1] * 6


@pytest.mark.parametrize("name", ["linkage", "tariff"])
def test_the_stable_setting_keeps_to_the_step_and_the_constraints(name):
    family, examples, _ = CASES[name]
    key, step, least = ("single", 0.125, 0.75) if name == "linkage" else ("unit", 7, 7)
    result = et.tune(family, examples, step=step, where=[({key: 1}, ">=", least)])
    for seed in range(3):
        stable = result.stable(seed=seed)
        assert stable[key] >= least
        assert [value % step for value in stable.values()] == [0, 0]


def in_ranges(ranges, params):
    return any(low < params["x"] < high for low, high in ranges)


def test_the_stable_setting_leaves_a_narrow_peak_but_avoids_a_valley():
    family = Traced(in_ranges, LINE, direction="maximize")
    around_five = [[(1 + i / 4, 6 + i / 4), (0.5, 0.51)] for i in range(12)] + [
        [(0.5, 0.51)],
        [(4, 6)],
    ]
    assert 4 < et.tune(family, around_five, n_jobs=1).stable()["x"] < 6
    apart = [[(1, 2)], [(8, 9)]] * 6
    assert et.evaluate(family, apart, et.tune(family, apart, n_jobs=1).stable()) == Fraction(1, 2)


def test_the_stable_setting_is_found_in_a_range_that_is_far_too_wide():
    family = Traced(in_ranges, et.Space.box(x=(0, 10**6)), direction="maximize")
    assert (
        3
        < et.tune(family, [[(1 + i / 4, 6 + i / 4)] for i in range(9)], n_jobs=1).stable()["x"]
        < 6
    )


def test_the_maps_are_reused(monkeypatch):
    result = et.tune(MIX, EXAMPLES)
    monkeypatch.setattr(LinkageInstance, "fill_map", lambda *_: pytest.fail("mapped again"))
    assert result.cross_validate().keys() >= {"optimum", "stable"}
    assert result.stable().keys() == result.params.keys()


@pytest.mark.parametrize("families", [1, 3])
def test_folds_share_no_family_or_sequence(families):
    rng, pairs = seeded(1), []
    for family in range(families):
        rows = ["".join(rng.choice(list("ACGT-"), 20)) for _ in range(8)]
        for i in range(8):
            for j in range(i):
                pairs.append(Pair(rows[i], rows[j]))
                pairs[-1].group = family
    study = et.tune(Aligner(extend=1), pairs)._record.resampler
    _, splits = _splits(
        study, definition_of(Aligner()).shared_parts(study.problem.objective.examples), 5, rng
    )
    assert len(splits) == (3 if families == 3 else 4)
    for masks in splits:
        training, test = ([pairs[i] for i in np.flatnonzero(mask)] for mask in masks)
        assert min(len(training), len(test)) > 0
        assert {s for p in training for s in p._sequences}.isdisjoint(
            s for p in test for s in p._sequences
        )
        assert families == 1 or {p.group for p in training}.isdisjoint(p.group for p in test)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: et.tune(MIX, EXAMPLES[:1]).cross_validate(), "at least two"),
        (lambda: et.tune(MIX, EXAMPLES, groups=[0] * 6).cross_validate(), "at least two"),
        (lambda: et.tune(MIX, EXAMPLES).cross_validate(1), "at least 2 folds"),
        (lambda: et.tune(MIX, EXAMPLES, groups=[0]), "1 groups for 6"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(et.InputError, match=message):
        call()
