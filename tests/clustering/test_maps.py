import pytest
from brute_force.clustering import SlowExample
from samples import (
    KINDS,
    METRICS,
    point_inside,
    random_components,
    random_data,
    seeded,
    shares_by_score,
)
from scipy.spatial.distance import pdist

import exactune as et
from exactune._results import definition_of
from exactune.cli._demo_tasks import draw_digits, images_by_digit
from exactune.clustering import Distances, Linkage, Points

CUTS = ["best", "count"]
REDUCIBLE = [
    ["single", "complete"],
    ["median_low", "complete:cityblock"],
    ["average", "average:chebyshev", "complete"],
    ["single", "complete", "complete:chebyshev"],
]
OTHERS = [
    ["ward", "single"],
    ["ward", "complete:cityblock"],
    ["centroid", "average:cityblock"],
    ["single", "average"],
    ["single", "single:chebyshev"],
    ["median_low", "average:cityblock"],
    ["ward", "single", "average:chebyshev"],
]


def assert_cells_hold(family, example, rng, most=150):
    """Checks the score and the outcome against plain runs at random points of the cells."""
    cells = list(et.partition(family, [example]))
    instance = definition_of(family).instance(example, 0)
    for cell in cells[:: len(cells) // most + 1]:
        for point in (cell.point, point_inside(cell, rng), point_inside(cell, rng)):
            assert instance.cost(point, lambda: None) * instance.score_per_cost == cell.score
            assert instance.outcome(point, lambda: None) == cell.outcome
    return cells


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(20))
def test_shares_equal_those_of_the_papers_method(seed, kind, cut):
    rng = seeded(seed, 1)
    X, labels = random_data(rng, 10, kind)
    components, scale = random_components(rng, 2), seed % 2 == 0
    cells = et.partition(Linkage(components, cut=cut, scale=scale), [Points(X, labels)])
    assert shares_by_score(cells) == SlowExample(X, labels, components, scale).shares(cut)


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("components", REDUCIBLE + OTHERS, ids="+".join)
def test_shortcuts_leave_the_outcome_constant_on_each_cell(components, kind, cut):
    rng = seeded(2, len(components[1]))
    X, labels = random_data(rng, 70 if len(components) == 2 else 30, kind, classes=6)
    assert_cells_hold(Linkage(components, cut=cut), Points(X, labels), rng)


@pytest.mark.parametrize("kind", KINDS[:3])
@pytest.mark.parametrize("free", range(7))
def test_cells_tile_the_simplex_in_every_dimension(free, kind):
    rng = seeded(3, free)
    family = Linkage(random_components(rng, free + 1), cut=CUTS[free % 2])
    cells = assert_cells_hold(family, Points(*random_data(rng, 14 - free, kind)), rng)
    assert sum(cell.share for cell in cells) == 1


@pytest.mark.parametrize(
    "components", [["single", "complete"], ["ward", "single"], ["single", "average"]], ids="+".join
)
@pytest.mark.slow
def test_few_cells_share_a_tree(components):
    example = draw_digits(images_by_digit(), 150, seeded(4))
    cells = assert_cells_hold(Linkage(components, cut="best"), example, seeded(4))
    assert 50 < len(cells) < 1.5 * len({cell.outcome for cell in cells})


@pytest.mark.parametrize("other", ["complete", "average", "ward"])
def test_an_example_too_large_for_a_square_table_is_mapped_as_exactly(other):
    rng = seeded(8)
    example = Points(rng.normal(size=(650, 3)), rng.integers(0, 4, 650))
    family = Linkage(["single", other])
    cells = list(et.partition(family, [example], limits={"single": (0.4, 0.42)}))
    instance = definition_of(family).instance(example, 0)
    assert len({cell.outcome for cell in cells}) > 1
    for cell in cells[:: len(cells) // 8 + 1]:
        assert instance.outcome(point_inside(cell, rng), lambda: None) == cell.outcome
        assert et.evaluate(family, [example], cell.point) == cell.score


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("seed", range(30))
def test_distances_that_are_no_metric_and_full_of_zeros(seed, cut):
    rng = seeded(7, seed)
    components = random_components(rng, 3)
    example = Distances({name: rng.integers(0, 3, 91) for name in METRICS}, rng.integers(0, 7, 14))
    assert_cells_hold(Linkage(components, cut=cut, scale=False), example, rng)


def rescaled_shares(seed, kind, factor, scale):
    rng = seeded(5, seed)
    X, labels = random_data(rng, 16, kind)
    matrices = {name: factor * pdist(X, name) for name in ("euclidean", "cityblock", "chebyshev")}
    family = Linkage(random_components(rng, 2 + seed % 2), cut=CUTS[seed // 2 % 2], scale=scale)
    examples = [Distances(matrices, labels)]
    return et.tune(family, examples), shares_by_score(et.partition(family, examples))


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_a_power_of_two_changes_nothing(seed, kind, scale):
    plain, up, down = (rescaled_shares(seed, kind, 2.0**power, scale) for power in (0, 40, -40))
    assert plain == up == down


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("seed", range(8))
def test_any_unit_keeps_the_score_without_ties(seed, scale):
    results = [rescaled_shares(seed, "smooth", factor, scale)[0] for factor in (1, 1e12, 1e-12)]
    assert len({result.score for result in results}) == 1


@pytest.mark.parametrize("factor", [1e-300, 1e-30, 1e30, 1e300])
def test_metrics_of_wildly_different_size_stay_exact(factor):
    rng = seeded(6)
    X, labels = random_data(rng, 12)
    example = Distances({"a": pdist(X) * factor, "b": pdist(X, "chebyshev") / factor}, labels)
    cells = assert_cells_hold(Linkage(["ward:a", "single:b"], scale=False), example, rng)
    assert sum(cell.share for cell in cells) == 1
