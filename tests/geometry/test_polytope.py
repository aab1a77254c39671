import math
from fractions import Fraction
from functools import cache
from itertools import combinations

import pytest
from samples import seeded
from scipy.spatial import ConvexHull

from exactune._native import Polytope, Side
from exactune._numbers import as_integers
from exactune.geometry._reduced_space import vertices_of


def cube(dimension, low=0, high=1, denominator=1):
    return Polytope([denominator] + [low] * dimension, [denominator] + [high] * dimension)


def volume(polytope):
    return Fraction(*polytope.volume())


def value(form, point):
    return form[0] + sum(a * x for a, x in zip(form[1:], point, strict=True))


@cache
def common_zero(forms):
    rows = [[Fraction(entry) for entry in form] for form in forms]
    for i in range(len(rows)):
        rows[i:] = sorted(rows[i:], key=lambda row: row[i + 1] == 0)
        if rows[i][i + 1] == 0:
            return None
        pivot = [entry / rows[i][i + 1] for entry in rows[i]]
        rows = [[a - row[i + 1] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    return tuple(-row[0] for row in rows)


def slow_vertices(forms, dimension):
    planes = sorted(map(tuple, forms))
    points = {common_zero(chosen) for chosen in combinations(planes, dimension)} - {None}
    return sorted(point for point in points if all(value(form, point) >= 0 for form in forms))


def slow_side(form, vertices):
    signs = {(value(form, v) > 0) - (value(form, v) < 0) for v in vertices} - {0}
    return {(): Side.zero, (-1,): Side.negative, (1,): Side.positive}.get(tuple(signs), Side.both)


def random_cuts(rng, polytope, dimension, count, spread):
    """Yields each cut's form, the polytope before it and its two parts; goes on in the positive."""
    for _ in range(count):
        form = rng.integers(-spread, spread + 1, dimension + 1).tolist()
        assert polytope.side(form) == slow_side(form, vertices_of(polytope))
        if polytope.side(form) == Side.both:
            parts = polytope.cut(form)
            yield form, polytope, parts
            polytope = parts[1]


# Coefficients from -1 to 1 make most cuts pass through vertices and edges.
@pytest.mark.parametrize("spread", [1, 2, 10**15])
@pytest.mark.parametrize("dimension", [1, 2, 3, 4])
@pytest.mark.parametrize("seed", range(3))
def test_cuts_give_the_vertices_of_brute_force(seed, dimension, spread):
    start = cube(dimension, -3, 3)
    forms = start.facets()
    for form, _, (_, part) in random_cuts(seeded(seed), start, dimension, 7, spread):
        forms.append(form)
        assert sorted(vertices_of(part)) == slow_vertices(forms, dimension)
        assert sorted(vertices_of(part)) == slow_vertices(part.facets(), dimension)
    assert len(forms) > 2 * dimension


@pytest.mark.parametrize("spread", [1, 1000])
@pytest.mark.parametrize("dimension", [2, 3, 4, 5, 6])
def test_volumes_add_up_and_facets_are_not_redundant(dimension, spread):
    cuts = list(random_cuts(seeded(dimension), cube(dimension, -2, 2), dimension, 5, spread))
    for _, whole, parts in cuts:
        assert volume(whole) == sum(map(volume, parts))
    last = cuts[-1][2][1]
    hull = ConvexHull([[float(x) for x in vertex] for vertex in vertices_of(last)])
    assert float(volume(last)) == pytest.approx(hull.volume)
    assert len(last.facets()) == len({tuple(row) for row in hull.equations.round(6).tolist()})


@pytest.mark.parametrize("dimension", range(2, 7))
def test_the_corner_simplex_has_the_known_volume(dimension):
    _, simplex = cube(dimension).cut([1] + [-1] * dimension)
    assert volume(simplex) == Fraction(1, math.factorial(dimension))
    assert len(simplex.vertices()) == len(simplex.facets()) == dimension + 1


def test_a_point_is_a_polytope():
    point = cube(0)
    assert (vertices_of(point), point.facets(), volume(point)) == ([()], [], 1)
    assert [point.side([b]) for b in (-1, 0, 1)] == [Side.negative, Side.zero, Side.positive]


@pytest.mark.parametrize(
    ("high", "denominator"), [(1, 1), (10**400, 1), (1, 10**400)], ids=["unit", "huge", "tiny"]
)
@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_signs_are_exact_a_hair_from_each_vertex(dimension, high, denominator):
    rng = seeded(dimension)
    polytope = cube(dimension, 0, high, denominator)
    for _ in range(25):
        vertices = vertices_of(polytope)
        normal = rng.integers(1, 10**6, dimension).tolist()
        heights = sorted(value([0, *normal], vertex) for vertex in vertices)
        for hair in (
            0,
            *(sign * (heights[-1] - heights[0]) / 2**k for k in (40, 54, 200) for sign in (1, -1)),
        ):
            for height in (heights[0], heights[-1]):
                form = as_integers([hair - height, *normal])
                assert polytope.side(form) == slow_side(form, vertices)
        # A rounded level keeps the numbers short while the polytope shrinks past what floats hold.
        unit = Fraction(2) ** (
            (w := heights[-1] - heights[0]).numerator.bit_length() - w.denominator.bit_length() - 8
        )
        level = (heights[0] + w / 5) // unit * unit
        polytope, _ = polytope.cut(as_integers([-level, *normal]))
