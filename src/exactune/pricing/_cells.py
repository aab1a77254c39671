"""The cells of prices within which no buyer's choice changes, and their corners."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from exactune import _native
from exactune._checks import Check
from exactune._errors import InputError, LimitError
from exactune._numbers import Setting, as_integers
from exactune._runtime import Runner
from exactune._solve import Separators, map_by_separators, walk_by_separators, walk_sum
from exactune.geometry.internal import (
    MAX_CELLS,
    Cells,
    Form,
    Frame,
    constraints_of,
    empty_list,
    negated,
    vertices_of,
    with_constraints,
)
from exactune.pricing._buyers import Buyers
from exactune.pricing._catalogue import Catalogue
from exactune.pricing._plain_run import PlainRun
from exactune.pricing._plane_sweep import sweep_cells

MAX_PARTITIONED = 2_000

_Cells = TypeVar("_Cells", _native.CostMap, _native.CellList)


class PriceCells:
    """Lists the cells for some buyers, who each choose once from every catalogue in `parts`."""

    def __init__(
        self, parts: Sequence[Catalogue], buyers: Buyers, method: str, runner: Runner
    ) -> None:
        self._parts, self._buyers, self._method, self._runner = parts, buyers, method, runner
        self._examples = _distinct_examples(buyers)

    def within(self, frame: Frame) -> Cells:
        if self._method == "sweep":
            return self._sweep(frame)
        ones, check = [1] * len(self._examples), self._runner.check
        if self._method == "walk":
            return walk_sum(frame, self._each(frame, walk_by_separators), ones, check)
        return _native.MapSum(
            [(each, 1, 0) for each in self._each(frame, map_by_separators)]
        ).overlay(MAX_CELLS, check)

    def corners(self, frame: Frame) -> Iterator[Setting]:
        """Yield the corners of the cells. If ties favour the seller, one of them earns most.

        With unlimited supply, the profit on a face is a sum of maxima of affine functions, so the
        vertices will do. With a supply, a tie leaves later buyers another stock, and so draws
        boundaries of its own on the face. Then the plane of each facet is divided in turn.
        """
        pending, seen = [frame], set()
        while pending:
            frame = pending.pop()
            cells = self.within(frame)
            for polytope in map(cells.cell, cells.leaves()):
                self._runner.check()
                yield from map(frame.setting, vertices_of(polytope))
                if self._parts[0].supply is None or len(frame.free) < 2:
                    continue
                for facet in map(frame.lifted, polytope.facets()):
                    constraints = (*constraints_of(frame.space), facet, negated(facet))
                    flat = Frame(with_constraints(frame.space, constraints))
                    if (key := tuple(flat.forms.values())) not in seen:
                        seen.add(key)
                        pending.append(flat)

    def _each(
        self, frame: Frame, divide: Callable[[Frame, Separators, Check], _Cells]
    ) -> list[_Cells]:
        return self._runner.map(
            lambda example, check: divide(frame, partial(self._separators, example), check),
            self._examples,
        )

    def _separators(self, example: int, setting: Setting) -> list[Form]:
        runs = (PlainRun(part, self._buyers, setting) for part in self._parts)
        return [form for run in runs for form in run.separators(example)]

    def _sweep(self, frame: Frame) -> _native.CellList:
        if len(frame.free) != 2:
            raise InputError(
                "method='sweep' needs a range of fees and one of unit prices; use 'auto' or 'walk'"
            )
        rows = self._buyers.values[self._examples].tolist()
        buyers = ([value * self._buyers.unit for value in row] for row in rows)
        cells = empty_list(frame)
        for forms in sweep_cells(buyers, self._runner.check):
            cells.add_region(list(map(as_integers, forms)), 0)
        return cells


def _distinct_examples(buyers: Buyers) -> list[int]:
    first: dict[bytes, int] = {}
    for index in np.flatnonzero(buyers.weights).tolist():
        rows = buyers.values[buyers.starts[index] : buyers.starts[index + 1]]
        first.setdefault(rows.tobytes(), index)
        if len(first) > MAX_PARTITIONED:
            raise LimitError(
                f"a partition takes at most {MAX_PARTITIONED:,} different examples; pass fewer, "
                "or call tune with the default method, which lists no cells"
            )
    return list(first.values())
