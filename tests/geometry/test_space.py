from decimal import Decimal
from fractions import Fraction as F  # noqa: N817
from itertools import islice, product

import numpy as np
import pytest
from scipy.optimize import linprog

from exactune import InputError, LimitError, Space
from exactune.geometry._cells import short_decimals
from exactune.geometry._lattice import Lattice
from exactune.geometry._reduced_space import ReducedSpace, vertices_of
from exactune.geometry.internal import (
    constraints_of,
    contains,
    narrowed,
    ranges_of,
    setting_in,
    value_at,
    weights_of,
)

TRIANGLE = Space.simplex(["a", "b", "c"])


def corners(space, limits=None, where=None):
    reduced = ReducedSpace(narrowed(space, limits, where))
    return sorted(
        tuple(reduced.setting(vertex).values()) for vertex in vertices_of(reduced.polytope)
    )


def test_a_float_means_the_decimal_that_it_prints_as():
    space = Space.box(x=(0.1, Decimal("0.3")), y=(np.float32(0.7), F(7, 10)))
    assert corners(space) == [(F(1, 10), F(7, 10)), (F(3, 10), F(7, 10))]


@pytest.mark.parametrize(
    ("limits", "where", "expected"),
    [
        (None, None, [(0, 0, 1), (0, 1, 0), (1, 0, 0)]),
        ({"c": (0.5, 0.5)}, None, [(0, 0.5, 0.5), (0.5, 0, 0.5)]),
        ({"c": (0.5, 7)}, None, [(0, 0, 1), (0, 0.5, 0.5), (0.5, 0, 0.5)]),
        ({"a": (0.5, 1), "b": (0.5, 1)}, None, [(0.5, 0.5, 0)]),
        (None, [({"a": 1, "b": -1}, "==", 0)], [(0, 0, 1), (0.5, 0.5, 0)]),
        (None, [({"a": 2}, "<=", 1), ({"a": 4}, ">=", 2)], [(0.5, 0, 0.5), (0.5, 0.5, 0)]),
        (None, [({"a": 1, "b": 1}, "<=", 0)], [(0, 0, 1)]),
        (None, [({}, "<=", 0)], [(0, 0, 1), (0, 1, 0), (1, 0, 0)]),
    ],
)
def test_narrowing_finds_the_true_dimension(limits, where, expected):
    assert corners(TRIANGLE, limits, where) == expected


def assert_strictly_inside(reduced):
    for point in reduced.centre, reduced.off_centre():
        assert contains(reduced.space, reduced.setting(point))
        assert all(value_at(row, point) > 0 for row in reduced.inequalities)


def extremes_by_scipy(space, directions):
    """The least and the greatest value of each direction, or None if the space is empty."""
    forms = np.array(constraints_of(space), dtype=float).reshape(-1, len(space.names) + 1)
    rules = {"A_ub": -forms[:, 1:], "b_ub": forms[:, 0], "bounds": list(ranges_of(space).values())}
    if weights_of(space):
        rules |= {"A_eq": np.ones((1, len(space.names))), "b_eq": [1]}
    found = [linprog(sign * each, **rules).x for each in directions for sign in (1, -1)]
    return None if found[0] is None else np.array(found)


@pytest.mark.parametrize("seed", range(60))
def test_a_frame_has_the_dimension_and_the_extents_that_linear_programs_find(seed):
    rng, names = np.random.default_rng(seed), list("abcdefghi")[: 3 + seed % 7]
    space = Space.simplex(names) if seed % 2 else Space.box(**dict.fromkeys(names, (0, 1)))
    limits = {name: sorted(rng.choice([0, 0, 0.25, 0.5, 1], 2)) for name in names[-2:]}
    where = [
        (dict(zip(rng.permutation(names), rng.integers(-1, 2, 3).tolist(), strict=False)), *bound)
        for bound in [("<=", 0), (">=", 0.5), ("<=", 0), ("==", 0)][: seed % 5]
    ]
    space, count = narrowed(space, limits, where), len(names)
    found = extremes_by_scipy(space, [*np.eye(count), *rng.normal(size=(count, count))])
    if found is None:
        with pytest.raises(InputError, match="no setting"):
            ReducedSpace(space)
        return
    reduced = ReducedSpace(space)
    assert len(reduced.free) == np.linalg.matrix_rank(found - found[0], tol=1e-7)
    assert_strictly_inside(reduced)
    points = reduced.points(found)
    assert reduced.settings(points) == pytest.approx(found)
    for (low, high), axis in zip(reduced.extents, points.T, strict=True):
        assert low - 1e-9 <= axis.min() <= axis.max() <= high + 1e-9
        assert where or (low, high) == pytest.approx((axis.min(), axis.max()))


MANY = [f"w{i}" for i in range(201)]


@pytest.mark.parametrize(
    ("limits", "where", "free"),
    [
        (None, None, 200),
        (dict.fromkeys(MANY, (0.001, 0.01)), None, 200),
        (dict.fromkeys(MANY, (0, F(1, 201))), None, 0),
        (None, [({"w0": 1}, ">=", 0.3), ({"w1": 1, "w200": -2}, "==", 0)], 199),
        (dict.fromkeys(MANY, (0, 0.01)), [(dict.fromkeys(MANY[100:], 1), ">=", 0.9)], 200),
        (None, [(dict.fromkeys(MANY[:100], 1), ">=", 1)], 99),
        (None, [({MANY[i]: 1, MANY[(i + 1) % 3]: -1}, "<=", 0) for i in range(3)], 198),
    ],
)
def test_many_weights_have_a_point_inside(limits, where, free):
    reduced = ReducedSpace(narrowed(Space.simplex(MANY), limits, where))
    assert len(reduced.free) == free
    assert_strictly_inside(reduced)


def test_a_message_about_many_parameters_is_short_and_names_the_culprit():
    space = Space.box(**dict.fromkeys(MANY, (0, 1)))
    with pytest.raises(InputError, match=r"params {'w150': 2, ") as raised:
        setting_in(space, dict.fromkeys(MANY, 0) | {"w150": 2}, "params")
    assert len(str(raised.value)) < 500


def test_a_space_may_have_no_parameters():
    assert corners(Space.box()) == [()]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Space.box(x=(2, 1)), "'x' runs from 2 down to 1"),
        (lambda: Space.box(x=(0, float("inf"))), "finite"),
        (lambda: Space.box(x=3), r"\(low, high\)"),
        (lambda: Space.simplex([]), "one or more"),
        (lambda: Space.simplex("ab"), "list"),
        (lambda: Space.simplex(["a", "a"]), "twice"),
        (lambda: corners(TRIANGLE, {"z": (0, 1)}), "'z'.*'a', 'b', 'c'"),
        (lambda: corners(TRIANGLE, {"a": (2, 3)}), "outside its range"),
        (lambda: corners(TRIANGLE, {"a": (0.6, 1), "b": (0.6, 1)}), "no setting"),
        (lambda: corners(TRIANGLE, where=[({"a": 1}, "<", 1)]), "where takes"),
        (lambda: corners(TRIANGLE, where=[({}, "<=", -1)]), "no setting"),
    ],
)
def test_bad_spaces_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_fixed_parameters_do_not_count_toward_the_limit():
    space = Space.simplex(list("abcdefgh"))
    with pytest.raises(LimitError, match="7 free parameters"):
        corners(space)
    assert len(corners(space, {"a": (0, 0)})) == 7


@pytest.mark.parametrize(
    ("ends", "expected"),
    [
        ((0, 1), F(1, 2)),
        ((0.3, 0.4), F(35, 100)),
        ((-700, 900), 0),
        ((0.1231, 0.1249), F(124, 1000)),
    ],
)
def test_the_first_decimal_is_the_shortest_in_the_middle_half(ends, expected):
    first, *others = islice(short_decimals(ReducedSpace(Space.box(x=ends)).polytope), 5)
    assert first == (expected,)
    assert len({first, *others}) == 5


@pytest.mark.parametrize(
    ("space", "step"),
    [
        (TRIANGLE, dict.fromkeys("abc", F(1, 7))),
        (TRIANGLE, {"a": F(1, 10), "b": F(1, 4), "c": F(1, 5)}),
        (
            narrowed(TRIANGLE, {"c": (0.15, 0.6)}, [({"a": 3, "b": -7}, "<=", 1)]),
            dict.fromkeys("abc", F(1, 10)),
        ),
        (Space.box(x=(-1.05, 1), y=(0, 2)), {"x": F(3, 10), "y": F(2, 3)}),
    ],
)
def test_a_lattice_is_every_multiple_in_the_space(space, step):
    lattice = Lattice(ReducedSpace(space), step)
    multiples = product(*([n * size for n in range(-11, 12)] for size in step.values()))
    expected = [p for p in multiples if contains(space, dict(zip(step, p, strict=True)))]
    assert [tuple(lattice.setting(i).values()) for i in range(len(lattice))] == expected
