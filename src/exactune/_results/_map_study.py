"""Resampling and pictures from the examples' maps."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from exactune._errors import LimitError
from exactune._numbers import Floats, Setting
from exactune._results._sampled_study import SampledStudy, Scorer
from exactune._results._study import Mask
from exactune._solve import Detail, ExampleMap, Goal, MapProblem, Problem

# Examples times points. Beyond this, a picture is drawn from samples.
_MAX_DRAWN_SCORES = 500_000_000


class MapStudy(SampledStudy):
    """It reuses the maps of the search, or finds them once if a finished search kept none."""

    problem: MapProblem

    def __init__(self, problem: MapProblem, patience: float | None) -> None:
        super().__init__(problem, problem.frame, patience)
        # A step can be the way around maps that would take for ever.
        is_mappable = problem.request.step is None or len(self.frame.free) <= 2
        self.is_quick = patience is None and self.frame.has_a_polytope and is_mappable

    def to_retune(self) -> Problem:
        """The paper's methods find the same optimum, more slowly."""
        is_default = self.problem.request.method == "auto"
        return self.problem if is_default else self._mapped or self.problem

    def stable(self, chosen: Mask, seed: int) -> Setting | None:
        return None if self._mapped is None else super().stable(chosen, seed)

    def scorer(self, points: Floats) -> Scorer:
        scores = np.zeros((len(self.weights), len(points)))
        for position, row in self._rows_at(points):
            scores[position] = row
        return lambda shares: shares @ scores

    def scores(self, setting: Setting) -> Floats:
        scores = np.zeros(len(self.weights))
        scores[self.problem.examples.positions] = self.problem.example_scores(setting)
        return scores

    def surface(self, settings: Floats) -> Floats:
        if self._mapped is None or len(self.weights) * len(settings) > _MAX_DRAWN_SCORES:
            return super().surface(settings)
        points = settings[:, list(map(self.frame.space.names.index, self.frame.free))]
        shares = self.shares(self.weights > 0)
        rows = (shares[position] * row for position, row in self._rows_at(points))
        return sum(rows, np.zeros(len(points)))

    def steps(self) -> Floats | None:
        if not self._maps or not all(each.is_stepwise for each in self._maps):
            return None
        cuts = (cut for each in self._maps for cut in each.tree.outline() if isinstance(cut, list))
        places = sorted({Fraction(-offset, slope) for offset, slope in cuts})
        rows = [list(self.frame.setting([place]).values()) for place in places]
        return np.array(rows, dtype=np.float64).reshape(len(rows), len(self.frame.space.names))

    @cached_property
    def _mapped(self) -> MapProblem | None:
        """The problem with all its maps, unless they are out of reach."""
        if self.problem.kept_maps:
            return self.problem
        if self.patience is not None or not self.problem.can_be_mapped:
            return None
        runner = self.problem.runner.renewed()
        request = replace(self.problem.request, step=None, method="auto", runner=runner)
        if self.problem.request.step is None and self.problem.request.method == "auto":
            mapped = self.problem.reweighted(self.weights, runner)
        else:
            try:
                prepared = self.problem.algorithm.prepare(request, Goal.TUNE)
            except LimitError:
                return None
            assert isinstance(prepared, MapProblem)
            mapped = prepared
        with runner.searching():
            mapped.find_maps(Detail.COSTS, lambda *_: None)
        if runner.stop == "interrupted":
            raise KeyboardInterrupt
        return None if runner.stop else mapped

    @cached_property
    def _maps(self) -> list[ExampleMap]:
        return (self._mapped and self._mapped.kept_maps) or []

    def _rows_at(self, points: Floats) -> Iterator[tuple[int, Floats]]:
        examples = self.problem.examples
        for position, each, found in zip(
            examples.positions, examples.instances, self._maps, strict=True
        ):
            yield position, found.scores_at(points, each.score_per_cost)
