"""The problem of a family whose stepwise score is refined without maps."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

from numpy.typing import NDArray

from exactune import _native
from exactune._checks import Check
from exactune._errors import LimitError
from exactune._numbers import Setting, as_float, as_integer_rows
from exactune._runtime import Runner
from exactune._solve._landscape import Landscape
from exactune._solve._problem import Algorithm, Problem, Tiling
from exactune._solve._proof import Proof, Scored
from exactune._solve._request import Goal, Request
from exactune._solve._stepwise import changes_when_nudged, faces_to_search, searchable_frame
from exactune._solve.undecided._proofs import (
    MAX_QUEUED_BYTES,
    EveryMultiple,
    NoProof,
    UndecidedProof,
)
from exactune.geometry.internal import (
    Face,
    Frame,
    Lattice,
    empty_map,
    narrowed,
    short_decimals,
    steps_by_name,
)

MAX_MULTIPLES = 200_000


class UndecidedProblem(Problem):
    """A problem whose proof keeps, for each region, only what is undecided there.

    A subclass sets `weights` and `groups`, and supplies `score`, `baselines`, `ideal` and
    `undecided`. Whatever it derives from the weights must be derived again by `reweighted`.
    """

    def __init__(self, algorithm: Algorithm, request: Request, goal: Goal) -> None:
        self.algorithm, self.request = algorithm, request
        self.space = narrowed(algorithm.space, request.limits, request.where)
        self.steps = None
        self.lattice: Lattice | None = None
        if goal is Goal.SCORE:
            return
        self.frame = searchable_frame(self.space, request, goal)
        if request.step is not None:
            self.steps = steps_by_name(self.space, self.frame.varying, request.step)
            self.lattice = Lattice(self.frame, request.step) if self.frame.has_a_polytope else None
        if self.lattice and len(self.lattice) > MAX_MULTIPLES:
            raise LimitError(
                f"the step needs {len(self.lattice):,} plain runs, and the limit is "
                f"{MAX_MULTIPLES:,}; take a larger step, narrow the limits, or leave the step out"
            )

    @abstractmethod
    def undecided(self) -> "_native._Undecided":
        """Return the native family under the present weights. It maximises: a loss is negated."""

    @abstractmethod
    def ideal(self) -> Fraction:
        """Return a score that no setting beats, not even on a tie."""

    def variables(self, frame: Frame) -> list[list[int]]:
        """Return what the native family's forms are linear in: by default, the parameters."""
        return as_integer_rows(list(frame.forms.values()))

    def scores(self, settings: Sequence[Setting], check: Check) -> list[Fraction]:
        """Return the plain run's score at each setting. Several threads may call this at once."""
        found = []
        for setting in settings:
            check()
            found.append(self.score(setting))
        return found

    @cached_property
    def frame(self) -> Frame:
        return Frame(self.space)

    @cached_property
    def native(self) -> "_native._Undecided":
        return self.undecided()

    def search_in(self, frame: Frame, gap: Fraction = Fraction(0)) -> "_native._UndecidedSearch":
        variables = self.variables(frame)
        return self.native.search(frame.polytope, variables, float(gap), MAX_QUEUED_BYTES)

    def landscape(self) -> Landscape:
        return _Lines(self)

    def proof(self, start: Scored | None) -> Proof:
        sign, ideal = self.algorithm.sign, self.ideal()
        if not self.frame.has_a_polytope:
            return NoProof(ideal)
        if self.lattice:
            return EveryMultiple(self.lattice, self.scores, self.runner, sign, ideal)
        search = self.search_in(self.frame, self.request.gap)
        return UndecidedProof(search, self.frame, self.runner, sign, ideal)

    def faces(self) -> Sequence[Face]:
        return faces_to_search(self.frame, self.request)

    def rests_on_a_tie(self, answer: Scored, *, is_hurried: bool) -> bool:
        return changes_when_nudged(self, self.frame, answer, is_hurried=is_hurried)

    def reweighted(self, weights: NDArray[Any], runner: Runner) -> Self:
        other = copy.copy(self)
        other.request = replace(self.request, weights=weights.tolist(), runner=runner)
        other.weights = weights
        vars(other).pop("native", None)
        return other

    def tiling(self) -> Tiling:
        cells, factor = empty_map(self.frame, collapse=False), -self.algorithm.sign
        scores = self.native.fill_map(cells, self.variables(self.frame), self.runner.check)
        return Tiling(self.frame, cells, lambda leaf: factor * scores[cells.cost(leaf)])


class _Lines(Landscape):
    """A landscape that scores points by plain runs, and segments by the proof's own search."""

    def __init__(self, problem: UndecidedProblem) -> None:
        self._problem, self.steps = problem, problem.steps

    def loss(self, setting: Setting) -> float:
        return self._problem.algorithm.sign * as_float(self._problem.score(setting))

    def best_between(self, start: Setting, end: Setting) -> tuple[Fraction, float] | None:
        # On a multiple of a step, a tie may decide the score, and the search does not know of ties.
        if self.steps:
            return None
        search = self._problem.search_in(self._problem.frame.segment(start, end))
        search.run(1, self._problem.runner.check)
        score = search.score
        assert score is not None
        cell = search.cell(self._problem.runner.check)
        return next(short_decimals(cell))[0], -as_float(score)
