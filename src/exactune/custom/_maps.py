"""The map of a user's function on one example, as plain data that processes and the cache can hold.

On each cell the score is a *form*: a constant, and then any slopes. A native cell holds just one
whole number, so the forms are kept in a table and each cell holds an index into it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from exactune import _native
from exactune._numbers import Floats
from exactune._runtime import OutOfReachError
from exactune._solve import (
    Detail,
    ExampleMap,
    are_integers,
    fill_from_outline,
    is_outline,
    is_plane,
)
from exactune.geometry.internal import Cells, ReducedSpace, empty_list, empty_map, locate_floats

# A form in lowest terms: a denominator, and then the numerators. Fractions are slow to hash.
Score: TypeAlias = tuple[int, ...]
# A list of four JSON values, as the cache stores it:
# - the table of scores;
# - the outline, which lists a tree of cuts depth first, with an index of a score for each leaf;
# - or in its place the regions, each a list of facets with an index of a score;
# - a reason to distrust the scores, or "".
PlainMap: TypeAlias = list[Any]


class MapJob(NamedTuple):
    """What a process needs to know to find an example's map."""

    reduced: ReducedSpace
    # The user's `method`, such as "auto" or "walk".
    method: str
    # How much the map keeps. With `COSTS`, neighbouring cells of equal score may merge.
    detail: Detail
    # Whether the reduced space is only a face or a line of the searched space.
    is_a_section: bool

    def empty_map(self) -> _native.CostMap:
        return empty_map(self.reduced, collapse=self.detail is Detail.COSTS)


class ScoreTable:
    """The distinct scores of one example, numbered, since a cell can only hold a whole number.

    Each run of the user's function ends here, so the table also counts the work of the map.

    *Work* is time in seconds, estimated from counts. `most_work` is this map's budget.
    """

    def __init__(self, example_index: int, most_work: float, work_per_run: float) -> None:
        self.example_index = example_index
        self._work_left, self._work_per_run = most_work, work_per_run
        self._numbers: dict[Score, int] = {}
        # A reason to distrust the scores, if one has come up.
        self.doubt = ""

    def number(self, score: Score | Fraction, further_work: float = 0) -> int:
        """Return the number of a run's score, or give up if the runs have taken too much work."""
        self._work_left -= self._work_per_run + further_work
        if self._work_left < 0:
            raise OutOfReachError
        row = score if isinstance(score, tuple) else (score.denominator, score.numerator)
        return self._numbers.setdefault(row, len(self._numbers))

    def with_cells(self, cells: Cells) -> PlainMap:
        """Return the map of cells that hold the numbers of these scores."""
        return [list(map(list, self._numbers)), *_outline_and_regions(cells), self.doubt]


@dataclass(frozen=True)
class AffineMap(ExampleMap):
    """The map of a cost that changes inside its cells. A cell holds the number of its form."""

    # Each form's numerators over `denominator`: one for the constant, and one for each coordinate.
    forms: Sequence[list[int]] = ()

    @property
    def is_stepwise(self) -> bool:
        return False

    def scores_at(self, points: Floats, score_per_cost: Fraction | int) -> Floats:
        leaves, which = locate_floats(self.cells, points)
        unit = Fraction(score_per_cost, self.denominator)
        rows = [[float(a * unit) for a in self.forms[self.cells.cost(leaf)]] for leaf in leaves]
        forms = np.array(rows)[which]
        scores: Floats = forms[:, 0] + (forms[:, 1:] * points).sum(axis=1)
        return scores


def from_plain_map(plain: PlainMap, job: MapJob, sign: int) -> ExampleMap:
    """Build an example's map from plain data. Each cost is `sign` times the score."""
    rows, outline, regions, _ = plain
    denominator = math.lcm(*(row[0] for row in rows))
    forms = [[a * (sign * denominator // row[0]) for a in row[1:]] for row in rows]
    length = max(map(len, forms))
    # If all scores are constants, a cell holds its cost itself, and otherwise the index of a form.
    numbers = [form[0] for form in forms] if length == 1 else range(len(forms))
    cells = _cells_from(outline, regions, numbers, job.reduced, job.detail is Detail.COSTS)
    if length == 1:
        return ExampleMap(cells, denominator)
    return AffineMap(cells, denominator, forms=[f + [0] * (length - len(f)) for f in forms])


def renumbered(cells: Cells, numbers: Mapping[int, int], reduced: ReducedSpace) -> Cells:
    """Return the same cells, each holding what `numbers` gives for its present number."""
    return _cells_from(*_outline_and_regions(cells), numbers, reduced, collapse=False)


def _outline_and_regions(cells: Cells) -> tuple[list[Any], list[Any]]:
    if isinstance(cells, _native.CostMap):
        return cells.outline(), []
    return [], [(cells.cell(leaf).facets(), cells.cost(leaf)) for leaf in cells.leaves()]


def _cells_from(
    outline: list[Any], regions: list[Any], numbers: Any, reduced: ReducedSpace, collapse: bool
) -> Cells:
    """Build the cells that `_outline_and_regions` listed, with `numbers[n]` in place of each n."""
    if outline:
        steps = (numbers[step] if isinstance(step, int) else step for step in outline)
        fill_from_outline(tree := empty_map(reduced, collapse), steps)
        return tree
    listed = empty_list(reduced)
    for facets, number in regions:
        listed.add_region(facets, numbers[number])
    return listed


def is_plain_map(plain: object, job: MapJob) -> bool:
    """Tell whether data from the cache has the shape of a `PlainMap` for this job."""
    dimension = len(job.reduced.free)

    def is_score(row: object) -> bool:
        # A denominator and a constant, and then either no slopes or one per dimension.
        return are_integers(row) and len(row) in (2, dimension + 2) and row[0] > 0

    def is_region(region: object, count: int) -> bool:
        match region:
            case [list(facets), int(score)]:
                return 0 <= score < count and all(is_plane(each, dimension) for each in facets)
        return False

    match plain:
        case [list(scores), list(outline), [], str()] if is_outline(outline, dimension):
            numbers = (step for step in outline if isinstance(step, int))
            return all(map(is_score, scores)) and all(0 <= n < len(scores) for n in numbers)
        # A search adds up trees, so only a partition may be a list of regions.
        case [list(scores), [], [_, *_] as regions, str()] if job.detail is Detail.CELLS:
            return all(map(is_score, scores)) and all(is_region(r, len(scores)) for r in regions)
    return False
