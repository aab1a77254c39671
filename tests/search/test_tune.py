from fractions import Fraction
from functools import partial
from itertools import product

import pytest
from samples import random_examples, seeded

import exactune as et
from exactune import InputError, _native
from exactune._results import definition_of
from exactune.clustering import Linkage, Points
from exactune.clustering._instance import LinkageInstance

PAIR = Linkage(["single", "complete"], scale=False)
TRIPLE = Linkage(["single:cityblock", "complete:cityblock", "average:chebyshev"], scale=False)
EXAMPLES = random_examples(seeded(0), 4, 14)

# Under pure single linkage, the third point ties between the second and the fourth, and the tie
# rule gets it right. Any weight on complete linkage gets it wrong.
TIED = [Points([[0], [1], [3], [5]], list("aaab"))]


def test_the_answer_is_a_short_decimal_on_the_simplex():
    result = et.tune(TRIPLE, EXAMPLES)
    assert sum(result.exact_params.values()) == 1
    assert all(10**4 % value.denominator == 0 for value in result.exact_params.values())
    assert {
        name: Fraction(str(value)) for name, value in result.params.items()
    } == result.exact_params


def test_the_answer_lies_in_the_widest_best_cell():
    for seed in range(10):
        examples = random_examples(seeded(seed), 1, 25)
        result = et.tune(PAIR, examples)
        cells = et.partition(PAIR, examples)
        widest = max(cell.share for cell in cells if cell.score == result.score)
        centre = result.exact_params["single"]
        around = {"single": (centre - widest / 4, centre + widest / 4)}
        assert {cell.score for cell in et.partition(PAIR, examples, limits=around)} == {
            result.score
        }


@pytest.mark.parametrize("seed", range(12))
def test_the_bounds_on_deep_maps_lose_no_cell(seed):
    examples, weights = random_examples(seeded(seed), 4, 45), [1, 2, 3, 5]
    result = et.tune(TRIPLE, examples, weights=weights)
    cells = et.partition(TRIPLE, examples, weights=weights)
    assert len(cells) > 100
    assert result.score == min(each.score for each in [*cells, *result.baselines.values()])


def test_pure_components_and_the_users_setting_are_baselines():
    own = {"single": 1 / 3, "complete": 2 / 3}
    result = et.tune(PAIR, EXAMPLES, baseline=own)
    assert list(result.baselines) == ["single", "complete", "baseline"]
    assert result.baselines["single"].params == {"single": 1, "complete": 0}
    for params, score in result.baselines.values():
        assert et.evaluate(PAIR, EXAMPLES, params) == score >= result.score


@pytest.mark.parametrize("step", [None, 0.1, 0.001])
def test_a_setting_that_wins_through_a_tie_is_returned(step):
    result = et.tune(PAIR, TIED, step=step)
    assert (result.params, result.score, result.on_boundary) == (
        {"single": 1, "complete": 0},
        0,
        True,
    )


def test_a_baseline_outside_the_limits_is_shown_but_not_chosen():
    result = et.tune(PAIR, TIED, limits={"single": (0, 0.9)})
    assert (result.baselines["single"].score, result.score) == (0, Fraction(1, 4))
    assert not result.on_boundary


def test_weights_count_like_repeats():
    first, second, third, _ = EXAMPLES
    weighted = et.tune(PAIR, [first, second, third], weights=[0.2, 0.1, 0])
    assert weighted.score == et.tune(PAIR, [first, first, second]).score


def test_limits_and_constraints_narrow_the_search():
    single, complete, average = definition_of(TRIPLE).space.names
    options = {"limits": {average: (0.25, 0.25)}, "where": [({single: 2, complete: -1}, "<=", 0)]}
    result = et.tune(TRIPLE, EXAMPLES, **options)
    assert result.params[average] == 0.25
    assert 2 * result.params[single] <= result.params[complete]
    assert result.score == min(cell.score for cell in et.partition(TRIPLE, EXAMPLES, **options))


def test_fixing_every_parameter_scores_that_setting():
    result = et.tune(PAIR, EXAMPLES, limits={"single": (Fraction(1, 3), Fraction(1, 3))})
    assert result.exact_params == {"single": Fraction(1, 3), "complete": Fraction(2, 3)}
    assert result.score == et.evaluate(PAIR, EXAMPLES, result.exact_params)


# The finer steps are scored from maps, and the coarser by plain runs.
@pytest.mark.parametrize(("family", "parts"), [(PAIR, 6), (PAIR, 120), (TRIPLE, 4), (TRIPLE, 48)])
@pytest.mark.parametrize("seed", range(4))
def test_a_step_finds_the_best_multiple(seed, family, parts):
    examples = random_examples(seeded(seed), 2, 12, "tied")
    names = definition_of(family).space.names
    settings = [
        dict(zip(names, (Fraction(n, parts) for n in (*counts, parts - sum(counts))), strict=True))
        for counts in product(range(parts + 1), repeat=len(names) - 1)
        if sum(counts) <= parts
    ]
    result = et.tune(family, examples, step=Fraction(1, parts))
    assert result.exact_params in settings
    assert result.score == result.bound == min(et.evaluate(family, examples, s) for s in settings)


def test_a_full_queue_changes_no_score(monkeypatch):
    expected = et.tune(TRIPLE, EXAMPLES).score
    monkeypatch.setattr(_native, "MapSearch", partial(_native.MapSearch, max_bytes=1))
    assert et.tune(TRIPLE, EXAMPLES).score == expected


@pytest.mark.parametrize("step", [None, 0.001])
def test_a_wrong_map_fails_the_replay(monkeypatch, step):
    true_cost = LinkageInstance.cost
    monkeypatch.setattr(LinkageInstance, "cost", lambda *arguments: true_cost(*arguments) + 99)
    with pytest.raises(RuntimeError, match="plain algorithm gives"):
        et.tune(PAIR, EXAMPLES, step=step)


@pytest.mark.parametrize(("progress", "shown"), [(True, True), (False, False), (None, False)])
def test_the_bar_goes_to_standard_error_on_request(capsys, progress, shown):
    et.tune(PAIR, EXAMPLES, progress=progress)
    out, err = capsys.readouterr()
    assert (out, "0/4" in err) == ("", shown)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"examples": []}, InputError, "no examples"),
        ({"examples": EXAMPLES[0]}, InputError, "list of one"),
        ({"family": "ward"}, InputError, "family"),
        ({"weights": [1, 2]}, InputError, "2 weights for 4 examples"),
        ({"weights": [1, 1, 1, -1]}, InputError, "negative"),
        ({"weights": [0, 0, 0, 0]}, InputError, "above 0"),
        ({"weights": [1, 1, 1, float("nan")]}, InputError, r"weights\[3\]"),
        ({"baseline": {"single": 1}}, InputError, "lacks a value for 'complete'"),
        ({"baseline": {"single": 0, "complete": 0}}, InputError, "add up to 0"),
        ({"baseline": {"single": 2, "complete": -1}}, InputError, "outside"),
        ({"step": 0.3}, InputError, "1/step must be whole"),
        ({"step": 0}, InputError, "above 0"),
        ({"step": {"single": 0.1}}, InputError, "lacks a value for 'complete'"),
        ({"step": 0.5, "limits": {"single": (0.1, 0.4)}}, InputError, "no multiple"),
        ({"n_jobs": 0}, InputError, "jobs"),
        ({"time_limit": -1}, InputError, "time limit"),
    ],
)
def test_bad_options_are_named(options, error, message):
    with pytest.raises(error, match=message):
        et.tune(**{"family": PAIR, "examples": EXAMPLES, **options})
