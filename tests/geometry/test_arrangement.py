import json
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from samples import seeded
from scipy.optimize import linprog

import exactune as et
from exactune._checks import never_stop
from exactune._solve._paper import walk_by_separators
from exactune.geometry import _arrangement, arrangement, irredundant
from exactune.geometry._reduced_space import ReducedSpace
from exactune.geometry._space import narrowed

KNOWN = json.loads((Path(__file__).parents[1] / "known" / "arrangements.json").read_text())
# The two largest are left to the benchmark.
CASES = sorted(KNOWN["cases"], key=lambda case: case["cells"])[:-2]
METHODS = ["auto", "walk"]


def value(row, point):
    return row[0] + sum(a * x for a, x in zip(row[1:], point, strict=True))


def has_interior(rows):
    """By SciPy, which is reliable on such small numbers."""
    table = np.array([row for row in rows if any(row)], dtype=float).reshape(-1, len(rows[0]))
    margin = np.ones((len(table), 1))
    bounds = [(None, None)] * (table.shape[1] - 1) + [(None, 1)]
    objective = [0] * (table.shape[1] - 1) + [-1]
    found = linprog(objective, np.hstack([-table[:, 1:], margin]), table[:, 0], bounds=bounds)
    return -found.fun > 1e-7


def degenerate_rows(rng, count, dimension):
    """Duplicate, opposite, parallel, concurrent and zero ones among them."""
    rows = rng.integers(-2, 3, (count, dimension + 1))
    rows[rng.random(count) < rng.choice([0.3, 1]), 0] = 0
    for i in rng.integers(count, size=2):
        rows[i] = rows[0] * rng.integers(-2, 3)
        rows[i, 0] += rng.integers(2)
    return rows.tolist()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['family']} {case['size']}")
def test_known_counts(case, method):
    assert len(arrangement(case["hyperplanes"], method=method)) == case["cells"]


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize("bounded", [False, True])
def test_cells_agree_with_every_sign_vector_tried(bounded, seed):
    rng = seeded(seed)
    dimension = 1 + seed % 4
    rows = degenerate_rows(rng, 5, dimension)
    space = et.Space.box(**dict.fromkeys("wxyz"[:dimension], (-1, 2))) if bounded else None
    axes = np.eye(dimension, dtype=int)
    walls = [[1, *axis] for axis in axes] + [[2, *-axis] for axis in axes] if bounded else []
    expected = {
        signs
        for signs in product(*([1, -1] if any(row) else [0] for row in rows))
        if has_interior([*walls, *(np.multiply(*pair) for pair in zip(signs, rows, strict=True))])
    }
    graphs = []
    for method in METHODS:
        # Numbers this large leave the fixed-width arithmetic.
        scale = 10 ** (25 * (seed % 3 == 0))
        scaled = [[row[0] * scale, *row[1:]] for row in rows] if not bounded else rows
        cells = arrangement(scaled, space, method=method)
        assert sorted(cell.signs for cell in cells) == sorted(expected)
        for cell in cells:
            assert tuple(np.sign([value(row, cell.point) for row in scaled])) == cell.signs
            for other in cells:
                is_inside = all(value(row, other.point) > 0 for row in cell.halfspaces)
                assert is_inside == (other == cell)
            assert irredundant(cell.halfspaces) == list(range(len(cell.halfspaces)))
        graphs.append({cell.signs: {each.signs for each in cell.neighbours} for cell in cells})
    assert graphs[0] == graphs[1]


@pytest.mark.parametrize("method", METHODS)
def test_empty_and_flat_input(method):
    def cells(rows, space=None):
        return sorted((cell.signs, cell.point) for cell in arrangement(rows, space, method=method))

    assert cells([]) == [((), ())]
    assert cells([[3], [0], [-1]]) == cells([[3], [0], [-1]], et.Space.box()) == [((1, 0, -1), ())]
    assert len(cells([], et.Space.box(x=(0, 1)))) == len(cells([[0, 0, 0]])) == 1
    (low, (a, b)), (high, _) = cells([[-1, 1, 1], [-0.5, 1, 0]], et.Space.simplex(["a", "b"]))
    assert (low, high, a + b, a < Fraction(1, 2)) == ((0, -1), (0, 1), 1, True)
    with pytest.raises(et.InputError, match="no setting"):
        cells([[0, 1]], narrowed(et.Space.box(x=(0, 1)), None, [({"x": 1}, ">=", 2)]))


def test_the_walk_finds_all_of_the_pinwheel():
    boxes = KNOWN["pinwheel"]["boxes_x0_x1_y0_y1"]

    def separators(at):
        x0, x1, y0, y1 = next(
            b for b in boxes if b[0] <= at["x"] <= b[1] and b[2] <= at["y"] <= b[3]
        )
        return [(-x0, 1, 0), (x1, -1, 0), (-y0, 0, 1), (y1, 0, -1)]

    reduced = ReducedSpace(et.Space.box(x=(0, 5), y=(0, 5)))
    cells = walk_by_separators(reduced, separators, never_stop)
    assert len(cells.leaves()) == KNOWN["pinwheel"]["cells"]
    assert sorted(map(len, cells.adjacency(never_stop))) == [3, 3, 3, 3, 4]


def test_the_walk_skips_no_thin_cell():
    thin = Fraction(1, 10**40)
    assert len(arrangement([[k * thin, 1, 1] for k in range(9)] + [[0, 1, 0]], method="walk")) == 20


@pytest.mark.parametrize("seed", range(60))
def test_irredundant_agrees_with_one_program_per_row(seed):
    rng = seeded(seed, 1)
    rows = rng.integers(-2, 3, (14, 2 + seed % 5))
    rows[:, 0] = rng.integers(1, 3, len(rows))
    rows[rng.integers(14, size=3)] = rows[0] * 2
    kept = list(range(len(rows)))
    for index in reversed(range(len(rows))):
        if not has_interior([-rows[i] if i == index else rows[i] for i in kept]):
            kept.remove(index)
    assert irredundant(rows) == irredundant(rows.astype(object) * 10**30 + 0) == kept


def test_a_plane_through_a_corner_is_redundant():
    assert irredundant([[2, -1, -1], [1, -1, 0], [1, 0, -1], [0, 0, 0], [2, -2, 0]]) == [1, 2]
    assert irredundant([]) == irredundant([[1, 0]]) == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: irredundant([[0, 1], [0, -1]]), "strictly"),
        (lambda: irredundant([[1, 2], [1]]), "row 1 has 1 entries"),
        (lambda: irredundant([1, 2]), "list of rows"),
        (lambda: arrangement([[1, float("nan")]]), "finite"),
        (lambda: arrangement([[1] * 9]), "limit of 6"),
        (lambda: arrangement([[1, 2, 3]], et.Space.box(x=(0, 1))), "1 parameters"),
        (lambda: arrangement([[1, 2]], method="sweep"), "'auto', 'walk'"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(et.InputError, match=message):
        call()


@pytest.mark.parametrize("method", METHODS)
def test_too_many_cells_are_refused(monkeypatch, method):
    monkeypatch.setattr(_arrangement, "MAX_CELLS", 5)
    with pytest.raises(et.LimitError, match="more than 5 cells"):
        arrangement([[k, 1] for k in range(9)], method=method)
