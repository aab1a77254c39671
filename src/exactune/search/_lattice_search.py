"""The best multiple of a step, with every point scored as the plain algorithm scores it."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._errors import LimitError
from exactune.geometry._checks import Check
from exactune.geometry._frame import Frame, homogeneous
from exactune.geometry._lattice import Lattice
from exactune.search._answer import Answer, Unfinished, replay
from exactune.search._instance import Instance
from exactune.search._problem import Problem

MAX_PLAIN_RUNS = 50_000
_BATCH = 256
_MAX_KEPT_COSTS = 5_000_000


class LatticeSearch:
    """A map scores the points inside its cells. Ties may matter elsewhere, so those are run."""

    def __init__(self, frame: Frame, lattice: Lattice) -> None:
        self._frame = frame
        self.lattice = lattice
        self._setting = lru_cache(MAX_PLAIN_RUNS)(lattice.setting)
        inner_points = int(lattice.is_interior.sum())
        # A map costs about 100 plain runs in one dimension, and more in each further one.
        self.uses_maps = inner_points > min(10 ** (len(frame.free) + 1), MAX_PLAIN_RUNS // 2)
        plain_runs = len(lattice) - (inner_points if self.uses_maps else 0)
        if plain_runs > MAX_PLAIN_RUNS:
            raise LimitError(
                f"the step needs {plain_runs:,} plain runs per example, and the limit is "
                f"{MAX_PLAIN_RUNS:,}; take a larger step, narrow the limits, or leave the step out"
            )

    def run(self, problem: Problem) -> Answer | Unfinished:
        totals = np.zeros(len(self.lattice), dtype=object)
        ideals = [instance.ideal_cost for instance in problem.instances]

        def collect(index: int, costs: NDArray[Any]) -> None:
            nonlocal totals
            totals, ideals[index] = totals + costs * problem.weights[index], 0

        with problem.runner.searching():
            key = self if len(self.lattice) * len(problem.instances) <= _MAX_KEPT_COSTS else None
            if self.uses_maps and problem.instances[0].is_stepwise:
                problem.each_map(self._frame, self._costs, collect, collapse=False, keep_as=key)
            else:
                problem.each(
                    lambda each, check: self._costs(each, None, check), collect, "Scoring", key
                )

        least = totals.min()
        setting = self.lattice.setting(self.lattice.most_central(np.flatnonzero(totals == least)))
        if problem.runner.status != "optimal":
            rows = np.random.default_rng(0).permutation(len(self.lattice)).tolist()
            guesses = map(self.lattice.setting, rows)
            return Unfinished(problem.bound(ideals) + least, guesses, setting)
        replay(problem, [setting], least)
        return Answer(setting, least, least, on_boundary=None)

    def _costs(
        self, instance: Instance, cost_map: _native.CostMap | None, check: Check
    ) -> NDArray[Any]:
        lattice = self.lattice
        costs = np.zeros(len(lattice), dtype=object)
        in_a_cell = np.zeros(len(lattice), dtype=bool)
        if cost_map is not None:
            steps = homogeneous(lattice.steps)
            leaves = np.array(cost_map.locate_multiples(lattice.counts, steps, check))
            in_a_cell = lattice.is_interior & (leaves >= 0)
            distinct, which = np.unique(leaves[in_a_cell], return_inverse=True)
            leaf_costs = [instance.unrounded(cost_map.cost(leaf)) for leaf in distinct.tolist()]
            costs[in_a_cell] = np.array(leaf_costs, dtype=object)[which]
        rest = np.flatnonzero(~in_a_cell).tolist()
        for start in range(0, len(rest), _BATCH):
            check()
            batch = rest[start : start + _BATCH]
            costs[batch] = instance.costs(list(map(self._setting, batch)), check)
        return costs
