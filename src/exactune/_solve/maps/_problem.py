"""The problem of a family whose score is stepwise."""

import copy
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._checks import Check, never_stop
from exactune._numbers import Setting, weighted_sum
from exactune._runtime import Runner
from exactune._solve._landscape import Landscape
from exactune._solve._problem import Problem, Tiling
from exactune._solve._proof import Proof, Scored
from exactune._solve._replay import replay
from exactune._solve._request import Goal, Request
from exactune._solve._stepwise import changes_when_nudged, faces_to_search, searchable_frame
from exactune._solve.maps._algorithm import StepwiseAlgorithm
from exactune._solve.maps._examples import Examples
from exactune._solve.maps._instance import Detail, ExampleMap
from exactune._solve.maps._landscape import MapLandscape
from exactune._solve.maps._lattice_proof import LatticeCosts, LatticeProof
from exactune._solve.maps._line_proof import LineCosts, LineProof, costs_on_multiples
from exactune._solve.maps._mapper import Mapper
from exactune._solve.maps._proofs import CellSearch, IdealBound, ListingSearch, MapProof
from exactune._solve.maps._total import MapTotal
from exactune.geometry.internal import (
    MAX_CELLS,
    Cells,
    Face,
    Frame,
    Space,
    fixing,
    mean_of,
    steps_by_name,
    with_constraints,
)

_MANY_EXAMPLES = 2000

# Finds every cell of a weighted sum in another way than by overlaying trees of cuts.
AddUp: TypeAlias = Callable[[Frame, Sequence[Cells], Sequence[int], Check], Cells]


class MapProblem(Problem):
    """It is proved by mapping each example and searching the sum of the maps."""

    algorithm: StepwiseAlgorithm

    def __init__(
        self, algorithm: StepwiseAlgorithm, request: Request, goal: Goal, add_up: AddUp | None
    ) -> None:
        self.request = request = request.settled()
        listed = request.listed_examples()
        self.algorithm, self._add_up = algorithm.for_examples(listed), add_up
        self.groups = np.array(request.groups, dtype=np.intp)
        self.steps = None
        self._on_lattice: LatticeCosts | LineCosts | None = None
        is_mapped = goal is not Goal.SCORE and self._check_space(goal)
        threads = min(request.runner.threads, len(listed))
        self.algorithm.check_examples(listed, threads=threads, mapped=is_mapped)
        self.examples = Examples(self.algorithm, request, needs_score=goal is not Goal.PARTITION)
        self.weights = self.examples.shares

    def _check_space(self, goal: Goal) -> bool:
        """Refuse a space that cannot be searched. Return whether the search needs maps."""
        self.frame = frame = searchable_frame(self.space, self.request, goal)
        step = self.request.step
        if step is None:
            return True
        self.steps = steps_by_name(self.space, frame.varying, step)
        if frame.has_a_polytope:
            self._on_lattice = costs_on_multiples(self.algorithm, frame, step)
        return self._on_lattice is not None and self._on_lattice.uses_maps

    @cached_property
    def space(self) -> Space:  # type: ignore[override]
        return self.algorithm.searched_space(self.request)

    @cached_property
    def frame(self) -> Frame:
        return Frame(self.space)

    @property
    def run_seconds(self) -> float:
        """With no baseline to go by, every hundredth of many examples is timed."""
        examples = self.examples
        if examples.run_seconds or len(examples.instances) < _MANY_EXAMPLES:
            return examples.run_seconds
        # The centre itself is often a tie.
        setting = self.frame.setting(mean_of([*self.frame.corners * 99, self.frame.corners[0]]))
        sample, began = range(0, len(examples.instances), 100), time.monotonic()
        examples.each_of(sample, lambda each, check: each.cost(setting, check))
        return 100 * (time.monotonic() - began)

    def score(self, setting: Setting) -> Fraction:
        examples = self.examples
        return examples.score(weighted_sum(examples.weights, examples.costs(setting)))

    def example_scores(self, setting: Setting) -> list[Fraction]:
        """Return the plain run's score of each example that counts."""
        pairs = zip(self.examples.costs(setting), self.examples.instances, strict=True)
        return [cost * each.score_per_cost for cost, each in pairs]

    def baselines(self) -> dict[str, Setting | Callable[[], Scored | None]]:
        count = len(self.algorithm.space.names)
        return {
            name: setting if len(setting) == count else partial(self._best_with, setting)
            for name, setting in self.algorithm.baselines().items()
        }

    def _best_with(self, fixed: Setting) -> Scored | None:
        """Tune the parameters that a baseline leaves out."""
        other = copy.copy(self)
        other.space = with_constraints(fixing(self.space, fixed), ())
        other.frame, other._on_lattice, other._add_up = Frame(other.space), None, None
        other.request = replace(self.request, gap=Fraction(0))
        (proof := other.proof(None)).run()
        return replay(self, proof.conclude())

    def landscape(self) -> Landscape:
        return MapLandscape(self.examples, self.frame, self.steps)

    def proof(self, start: Scored | None) -> Proof:
        if not self.frame.has_a_polytope:
            return IdealBound(self.examples)
        if isinstance(self._on_lattice, LineCosts):
            return LineProof(self.examples, self._on_lattice)
        if self._on_lattice:
            return self.lattice_proof(self._on_lattice)
        return self._map_proof(Detail.CELLS) if self._add_up else self.cell_proof()

    def faces(self) -> Sequence[Face]:
        return faces_to_search(self.frame, self.request) if self.algorithm.ties_can_help else ()

    def on_face(self, face: Face) -> Self:
        """The paper's methods are for the inside. Faces are searched in the default way."""
        other = super().on_face(face)
        other.request, other._add_up = replace(self.request, method="auto"), None
        return other

    def lattice_proof(self, costs: LatticeCosts) -> Proof:
        return LatticeProof(self.examples, costs, self.mapper(Detail.CUTS))

    def cell_proof(self) -> Proof:
        """Return the default search for the best open cell."""
        return self._map_proof(Detail.COSTS)

    def _map_proof(self, detail: Detail) -> Proof:
        find_maps = partial(self.find_maps, detail)
        return MapProof(self.examples, self.frame, find_maps, self.search_over)

    @property
    def can_be_mapped(self) -> bool:
        """Whether resampling may try to map the examples, where the search did not."""
        if isinstance(self._on_lattice, LineCosts):
            return self._on_lattice.is_small
        return self.frame.has_a_polytope

    def mapper(self, detail: Detail) -> Mapper:
        return Mapper(self.algorithm, self.request, self.frame, detail)

    def find_maps(self, detail: Detail, collect: Callable[[int, ExampleMap], None]) -> None:
        """Pass each instance's index and map to `collect`. Maps of costs are kept for reuse."""
        key = self.space if detail is Detail.COSTS else None
        self.examples.each_map(self.mapper(detail), lambda _, found, __: found, collect, key)

    @property
    def kept_maps(self) -> list[ExampleMap] | None:
        kept = self.examples.kept(self.space)
        return list(kept.values()) if len(kept) == len(self.examples.instances) else None

    def search_over(self, maps: list[ExampleMap]) -> Proof:
        """Return the search for the best cell, given each instance's map."""
        if self._add_up:
            return ListingSearch(self.examples, partial(self.tiling_of, maps))
        return self.cell_search(maps)

    def cell_search(self, maps: list[ExampleMap]) -> Proof:
        total = MapTotal(maps, self.examples.weights)
        return CellSearch(self.examples, self.frame, total, self.request.gap)

    def rests_on_a_tie(self, answer: Scored, *, is_hurried: bool) -> bool:
        return changes_when_nudged(self, self.frame, answer, is_hurried=is_hurried)

    def reweighted(self, weights: NDArray[Any], runner: Runner) -> Self:
        other = copy.copy(self)
        other.request = replace(self.request, weights=weights.tolist(), runner=runner)
        other.examples = self.examples.reweighted(weights.tolist(), other.request)
        other.weights = other.examples.shares
        return other

    def tiling(self) -> Tiling:
        instances, maps = self.examples.instances, dict[int, ExampleMap]()
        is_overlaid = self._add_up is None and len(instances) > 1
        self.find_maps(Detail.CUTS if is_overlaid else Detail.CELLS, maps.__setitem__)
        tiling = self.tiling_of([maps[index] for index in range(len(maps))])
        if len(self.weights) > 1:
            return tiling
        return replace(tiling, outcome=partial(instances[0].outcome, check=never_stop))

    def tiling_of(self, maps: list[ExampleMap]) -> Tiling:
        total = MapTotal(maps, self.examples.weights)
        cells = self.cells_of(total)

        def score(leaf: int) -> Fraction | None:
            if not self.examples.has_score:
                return None
            if len(maps) == 1:
                return self.examples.score(maps[0].as_cost(cells.cost(leaf)))
            return self.examples.score(total.cost_on(partial(cells.cell, leaf), cells.cost(leaf)))

        return Tiling(self.frame, cells, score)

    def cells_of(self, total: MapTotal) -> Cells:
        """Find every cell of a sum."""
        parts, check = [each.cells for each in total.maps], self.runner.check
        if len(parts) == 1 and self.request.method != "walk":
            return parts[0]
        if self._add_up:
            return self._add_up(self.frame, parts, list(map(int, total.factors)), check)
        return total.native.overlay(MAX_CELLS, check)
