"""The best multiple of a step among very many, for a family that scores whole lines of them."""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune._checks import Check
from exactune._errors import LimitError
from exactune._solve._proof import Claim
from exactune._solve.maps._algorithm import StepwiseAlgorithm
from exactune._solve.maps._examples import Examples
from exactune._solve.maps._instance import Instance, Runs
from exactune._solve.maps._lattice_proof import MAX_PLAIN_RUNS, LatticeCosts
from exactune._solve.maps._proofs import ExampleByExample
from exactune.geometry.internal import MAX_LATTICE_POINTS, Frame, LatticeLines, Step

# With fewer free parameters, maps are quicker than lines. With three, they are under a fine step.
_LEAST_PARAMETERS = 3
# Maps of more take far longer than the search by lines.
_MOST_MAPPED_PARAMETERS = 4
_MAX_KEPT_RUNS = 10_000_000


class LineCosts:
    """Scores one example on all the lines. It keeps what it can for the folds of resampling."""

    uses_maps = False

    def __init__(self, lines: LatticeLines, scorer: Callable[[Any, Check], Runs]) -> None:
        self.lines, self._scorer = lines, scorer
        self.is_small = (
            len(lines.steps) <= _MOST_MAPPED_PARAMETERS and len(lines) <= MAX_LATTICE_POINTS
        )
        self._kept: dict[Instance, Runs] = {}
        self._room = _MAX_KEPT_RUNS

    def of(self, instance: Instance, check: Check) -> Runs:
        if (runs := self._kept.get(instance)) is None:
            runs = self._scorer(instance, check)
            if len(runs[0]) <= self._room:
                self._room -= len(runs[0])
                self._kept[instance] = runs
        return runs


def costs_on_multiples(
    algorithm: StepwiseAlgorithm, frame: Frame, step: Step
) -> LatticeCosts | LineCosts:
    """Choose between scoring the multiples by lines and listing them."""
    if not algorithm.scores_lines or len(frame.free) < _LEAST_PARAMETERS:
        return LatticeCosts(frame, step)
    lines = LatticeLines(frame, step)
    if len(frame.free) == _LEAST_PARAMETERS and len(lines) > MAX_PLAIN_RUNS:
        with suppress(LimitError):
            return LatticeCosts(frame, step)
    scorer = algorithm.line_scorer(frame, lines) if lines.are_all_multiples else None
    return LineCosts(lines, scorer) if scorer else LatticeCosts(frame, step)


class LineProof(ExampleByExample):
    """Adds up the examples' costs, held as their changes from each point to the next."""

    def __init__(self, examples: Examples, costs: LineCosts) -> None:
        super().__init__(examples)
        self._costs = costs
        self._changes: dict[int, int] = defaultdict(int)
        # Weights can have hundreds of digits, so examples of one weight are first added in words.
        self._unweighted: dict[int, NDArray[np.int64]] = {}

    def run(self) -> None:
        examples, points = self.examples, len(self._costs.lines)
        order = sorted(range(len(examples.weights)), key=examples.weights.__getitem__)
        waiting = Counter(examples.weights)

        def collect(place: int, runs: Runs) -> None:
            (starts, costs), weight = runs, examples.weights[index := order[place]]
            if weight not in self._unweighted:
                self._unweighted[weight] = np.zeros(points, dtype=np.int64)
            self._unweighted[weight][starts] += np.diff(costs, prepend=0)
            self.note_done(index, int(costs.min()))
            waiting[weight] -= 1
            if not waiting[weight]:
                self._weigh(weight)

        instances = [examples.instances[index] for index in order]
        examples.request.runner.each(self._costs.of, instances, collect, "Scoring")

    def _weigh(self, weight: int) -> None:
        changes = self._unweighted.pop(weight)
        points = np.flatnonzero(changes)
        for point, change in zip(points.tolist(), changes[points].tolist(), strict=True):
            self._changes[point] += weight * change

    def conclude(self) -> Claim:
        for weight in list(self._unweighted):
            self._weigh(weight)
        lines = self._costs.lines
        starts = np.union1d(lines.starts, np.array(list(self._changes), dtype=np.int64))
        changes = (self._changes.get(start, 0) for start in starts.tolist())
        totals = np.array(list(accumulate(changes)), dtype=object)
        is_best = totals == (least := totals.min())
        lengths = np.diff(starts, append=len(lines))
        setting = lines.most_central(starts[is_best], lengths[is_best])
        return self.claim_of_sum(setting, least)
