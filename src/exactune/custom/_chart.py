"""One example's cells and their scores, as plain data that can pass between processes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from exactune import _native
from exactune.geometry._frame import Frame, as_point, homogeneous
from exactune.geometry._space import Form, Space
from exactune.search._instance import Cells
from exactune.search._outline import Outline, are_integers, fill_from_outline, is_outline, is_plane
from exactune.search._walk import empty_list


class Job(NamedTuple):
    """What a process needs to chart an example. With `as_map`, the cells must be a map."""

    space: Space
    method: str
    as_map: bool
    collapse: bool


class Scores:
    """Numbers the distinct scores, since cells can only hold a whole number."""

    def __init__(self) -> None:
        self.numbers: dict[Form, int] = {}
        # A reason to distrust them.
        self.doubt = ""

    def number(self, score: Form) -> int:
        return self.numbers.setdefault(score, len(self.numbers))


@dataclass(frozen=True)
class Chart:
    """A score is a constant alone, or a form. The cells are a map's outline, or a list."""

    scores: list[Form]
    outline: Outline
    regions: list[tuple[list[list[int]], int]]
    doubt: str

    @classmethod
    def from_plain(cls, plain: list[Any]) -> "Chart":
        return cls(list(map(as_point, plain[0])), *plain[1:])

    @property
    def cell_count(self) -> int:
        return len(self.regions) + (len(self.outline) + 1) // 2

    def fill_map(self, into: _native.CostMap, costs: Sequence[int]) -> None:
        steps = (costs[step] if isinstance(step, int) else step for step in self.outline)
        fill_from_outline(into, steps)

    def as_list(self, frame: Frame, costs: Sequence[int]) -> _native.CellList:
        cells = empty_list(frame)
        for facets, score in self.regions:
            cells.add_region(facets, costs[score])
        return cells


def plain_chart(cells: Cells, scores: Scores) -> list[Any]:
    """In JSON's values. Each score is led by its denominator."""
    rows = list(map(homogeneous, scores.numbers))
    if isinstance(cells, _native.CostMap):
        return [rows, cells.outline(), [], scores.doubt]
    regions = [(cells.cell(leaf).facets(), cells.cost(leaf)) for leaf in cells.leaves()]
    return [rows, [], regions, scores.doubt]


def is_plain_chart(plain: object, dimension: int) -> bool:
    def is_score(row: object) -> bool:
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
        case [list(scores), [], [_, *_] as regions, str()]:
            return all(map(is_score, scores)) and all(is_region(r, len(scores)) for r in regions)
    return False
