"""Every cell of the mean score."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from exactune import _native
from exactune._errors import LimitError
from exactune._numbers import Number, as_integers, setting_as_text
from exactune.geometry._decimals import short_decimals
from exactune.geometry._frame import Frame, homogeneous, vertices_of
from exactune.geometry._space import Constraint, Limits
from exactune.search._family import MAX_CELLS, Cells, Family, never_stop
from exactune.search._problem import Problem, checked_family
from exactune.search._runner import Runner


def partition(
    family: Family,
    examples: Iterable[Any],
    *,
    weights: Iterable[Number] | None = None,
    limits: Limits | None = None,
    where: Sequence[Constraint] | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Partition:
    """Split the space into cells on which the mean score is constant.

    The options are those of `tune`. For one example, pass a list of one.
    """
    runner = Runner(n_jobs, progress)
    frame = Frame(checked_family(family)._space._narrowed(limits, where))
    problem = Problem(family, examples, weights, runner, mapped=True, needs_score=False)
    try:
        if len(problem.instances) == 1:
            return Partition(problem, frame, problem.instances[0].cells(frame, never_stop))
        total = problem.map_examples(frame, {}, collapse=False)
        return Partition(problem, frame, total.overlay(MAX_CELLS, never_stop))
    except _native.TooManyCellsError:
        raise LimitError(
            f"the partition has more than {MAX_CELLS:,} cells; pass fewer examples or narrow the "
            "limits, or call tune, which finds the best cell without listing them all"
        ) from None


class Partition:
    """Convex cells of full dimension that tile the space. `partition` makes it."""

    def __init__(self, problem: Problem, frame: Frame, cells: Cells) -> None:
        self._problem = problem
        self._frame = frame
        self._cells = cells
        self._leaves = cells.leaves()

    def __len__(self) -> int:
        return len(self._leaves)

    def __iter__(self) -> Iterator[Cell]:
        return (Cell(self, leaf) for leaf in self._leaves)

    def at(self, params: Mapping[str, Number]) -> Cell:
        """The cell that holds a setting or, on a boundary, one that touches it."""
        point = self._frame.point(self._frame.space._setting(params, "params"))
        return Cell(self, self._cells.locate(homogeneous(point)))

    def __repr__(self) -> str:
        return f"<Partition of {len(self):,} cells over {', '.join(self._frame.space.names)}>"


class Cell:
    """One cell of a `Partition`. What it says holds strictly inside it."""

    def __init__(self, owner: Partition, leaf: int) -> None:
        self._owner = owner
        self._frame = owner._frame
        self._leaf = leaf

    @cached_property
    def _polytope(self) -> _native.Polytope:
        return self._owner._cells.cell(self._leaf)

    @property
    def score(self) -> Fraction | None:
        """None if the examples have nothing to score."""
        problem = self._owner._problem
        return problem.score(self._owner._cells.cost(self._leaf)) if problem.has_score else None

    @cached_property
    def share(self) -> Fraction:
        """Its part of the space's volume."""
        return self._frame.share(self._polytope)

    @property
    def point(self) -> dict[str, Fraction]:
        """A short decimal setting well inside."""
        return self._frame.setting(next(short_decimals(self._polytope)))

    @property
    def vertices(self) -> list[dict[str, Fraction]]:
        return [self._frame.setting(vertex) for vertex in sorted(vertices_of(self._polytope))]

    @property
    def halfspaces(self) -> list[tuple[dict[str, Fraction], str, Fraction]]:
        """One constraint per facet, in the form that `where` takes."""
        constraints = []
        for offset, *normal in map(as_integers, self._polytope.facets()):
            coefficients = dict.fromkeys(self._frame.space.names, Fraction(0))
            coefficients.update(zip(self._frame.free, (Fraction(-a) for a in normal), strict=True))
            constraints.append((coefficients, "<=", Fraction(offset)))
        return constraints

    @cached_property
    def outcome(self) -> Any:
        """What the algorithm produces here, in the partition of one example; otherwise None."""
        problem = self._owner._problem
        if not problem.is_one_example:
            return None
        return problem.instances[0].outcome(self.point, never_stop)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cell) and (self._owner, self._leaf) == (other._owner, other._leaf)

    def __hash__(self) -> int:
        return hash((self._owner, self._leaf))

    def __repr__(self) -> str:
        score = "" if self.score is None else f": score {float(self.score):.6g}"
        return f"<Cell around {setting_as_text(self.point)}{score}>"
