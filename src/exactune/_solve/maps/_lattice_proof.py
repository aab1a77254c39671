"""The best multiple of a step, with every point scored as the plain algorithm scores it."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune._checks import Check
from exactune._errors import LimitError
from exactune._numbers import Setting
from exactune._solve._proof import Claim
from exactune._solve.maps._examples import Examples
from exactune._solve.maps._instance import ExampleMap, Instance
from exactune._solve.maps._mapper import Mapper
from exactune._solve.maps._proofs import ExampleByExample
from exactune.geometry.internal import Frame, Lattice, Step, homogeneous

MAX_PLAIN_RUNS = 50_000
_BATCH = 256
_MAX_KEPT_COSTS = 5_000_000


class LatticeCosts:
    """Scores one example at all the multiples.

    A map scores those inside its cells. Ties may matter elsewhere, so the others are run.
    """

    def __init__(self, frame: Frame, step: Step) -> None:
        self.lattice = lattice = Lattice(frame, step)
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

    def of(self, instance: Instance, found: ExampleMap | None, check: Check) -> NDArray[Any]:
        lattice = self.lattice
        costs = np.zeros(len(lattice), dtype=object)
        in_a_cell = np.zeros(len(lattice), dtype=bool)
        if found and found.is_stepwise:
            steps = homogeneous(lattice.steps)
            leaves = np.array(found.tree.locate_multiples(lattice.counts, steps, check))
            in_a_cell = lattice.is_interior & (leaves >= 0)
            distinct, which = np.unique(leaves[in_a_cell], return_inverse=True)
            leaf_costs = [found.as_cost(found.tree.cost(leaf)) for leaf in distinct.tolist()]
            costs[in_a_cell] = np.array(leaf_costs, dtype=object)[which]
        rest = np.flatnonzero(~in_a_cell).tolist()
        for start in range(0, len(rest), _BATCH):
            check()
            batch = rest[start : start + _BATCH]
            costs[batch] = instance.costs(list(map(self._setting, batch)), check)
        return costs


class LatticeProof(ExampleByExample):
    """Adds up the examples' costs at every multiple."""

    def __init__(self, examples: Examples, costs: LatticeCosts, mapper: Mapper) -> None:
        super().__init__(examples)
        self._costs, self._mapper = costs, mapper
        self._totals = np.zeros(len(costs.lattice), dtype=object)

    def run(self) -> None:
        examples, costs = self.examples, self._costs

        def collect(index: int, own: NDArray[Any]) -> None:
            self.add(index, own)
            self.note_done(index, own.min())

        key = costs if len(costs.lattice) * len(examples.instances) <= _MAX_KEPT_COSTS else None
        if costs.uses_maps:
            examples.each_map(self._mapper, costs.of, collect, key)
        else:
            examples.each(lambda each, check: costs.of(each, None, check), collect, "Scoring", key)

    def add(self, index: int, costs: NDArray[Any]) -> None:
        """Take in one instance's cost at every multiple."""
        self._totals = self._totals + costs * self.examples.weights[index]

    def most_central(self, is_best: NDArray[np.bool_]) -> Setting:
        lattice = self._costs.lattice
        return lattice.setting(lattice.most_central(np.flatnonzero(is_best)))

    def conclude(self) -> Claim:
        least = self._totals.min()
        return self.claim_of_sum(self.most_central(self._totals == least), least)
