"""The best cell under a threshold, from maps that leave out the hopeless thresholds."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias, cast

from exactune._checks import Check
from exactune._solve import (
    Claim,
    Detail,
    ExampleMap,
    Mapper,
    MapProblem,
    MapProof,
    Outlook,
    Proof,
    Subject,
    Use,
)
from exactune.clustering._instance import LinkageInstance
from exactune.clustering._part_proof import PartProof, instances_of
from exactune.geometry.internal import homogeneous

_Collect: TypeAlias = Callable[[int, ExampleMap], None]
# A trial of the search by parts may take about as long as the smallest examples' maps.
_TRIAL_WORK_PER_EXAMPLE = 5_000


class _CappedMapper(Mapper):
    """Finds the maps that are capped at one level."""

    def __init__(self, problem: MapProblem, level: int) -> None:
        # The cache and other machines know a map by the algorithm and the example.
        algorithm: Any = copy.copy(problem.algorithm)
        algorithm.cap_level = self._level = level
        super().__init__(algorithm, problem.request, problem.frame, Detail.COSTS)

    def each(
        self, subjects: Sequence[Subject], use: Use[Any], collect: Callable[[int, Any], None]
    ) -> None:
        capped = [
            Subject(position, example, cast(LinkageInstance, instance).capped(self._level))
            for position, example, instance in subjects
        ]
        super().each(capped, use, collect)


class CappedProof(Proof):
    """Searches maps that hold the lesser of each example's loss and a cap.

    Their sum is nowhere above the true loss. So its best cell is the true optimum if no example
    reaches its cap there. Otherwise those examples are mapped again with higher caps.
    """

    def __init__(self, problem: MapProblem) -> None:
        self._problem = problem
        self._levels = [0] * len(problem.examples.instances)
        self._maps: dict[int, ExampleMap] = {}
        self._round = self._new_round()
        self._earlier_bound: Fraction | float = Fraction(0)
        self._is_done = False

    def run(self) -> None:
        while not self._is_done:
            self._round.rival = self.rival
            self._round.run()
            claim = self._round.conclude()
            is_beaten = self.rival is not None and claim.bound >= self.rival
            capped = [] if is_beaten else self._capped_at(claim)
            self._is_done = not capped
            if capped:
                for index in capped:
                    self._levels[index] += 1
                self._earlier_bound, self._round = claim.bound, self._new_round()

    def outlook(self) -> Outlook:
        outlook = self._round.outlook()
        outlook = outlook._replace(bound=max(outlook.bound, float(self._earlier_bound)))
        # A round's best cell is no answer until its caps have been checked.
        return outlook if self._is_done or outlook.best != outlook.bound else Outlook(outlook.bound)

    def conclude(self) -> Claim:
        claim = self._round.conclude()
        bound = max(claim.bound, self._earlier_bound)
        if self._is_done or not self._capped_at(self._round.conclude()):
            return replace(claim, bound=bound)
        return Claim(bound, claim.settings)

    def _new_round(self) -> Proof:
        problem = self._problem
        return MapProof(problem.examples, problem.frame, self._find_maps, problem.search_over)

    def _find_maps(self, collect: _Collect) -> None:
        problem, examples = self._problem, self._problem.examples

        def keep(indices: list[int], place: int, found: ExampleMap) -> None:
            self._maps[indices[place]] = found
            collect(indices[place], found)

        for level in sorted(set(self._levels)):
            indices = [index for index, own in enumerate(self._levels) if own == level]
            chosen = {examples.positions[index] for index in indices}
            shares = [int(position in chosen) for position in range(len(examples.shares))]
            examples.reweighted(shares, problem.request).each_map(
                _CappedMapper(problem, level),
                _the_map,
                partial(keep, indices),
                (problem.space, level),
            )

    def _capped_at(self, claim: Claim) -> list[int]:
        """Return the examples that reach their caps in the claimed cell, if there is one."""
        if (setting := next(iter(claim.settings), None)) is None:
            return []
        problem, capped = self._problem, []
        point = homogeneous(problem.frame.point(setting))
        for index, each in enumerate(instances_of(problem.examples)):
            found = self._maps[index]
            cap = each.capped(self._levels[index]).cap(problem.frame, problem.runner.check)
            cost = found.as_cost(found.tree.cost(found.tree.locate(point)))
            if cap is not None and cost >= cap * (1 << each.fraction_bits):
                capped.append(index)
        return capped


class PartsOrCaps(Proof):
    """A face's proof, which first tries whether the search by parts soon rules the face out."""

    def __init__(self, problem: MapProblem, parts: PartProof) -> None:
        self._problem, self._parts = problem, parts
        self._chosen: Proof = parts

    def run(self) -> None:
        self._parts.rival = self.rival
        work = _TRIAL_WORK_PER_EXAMPLE * len(self._problem.examples.instances)
        if not self._parts.ends_within(work):
            self._chosen = CappedProof(self._problem)
            self._chosen.rival = self.rival
            self._chosen.run()

    def outlook(self) -> Outlook:
        return self._chosen.outlook()

    def conclude(self) -> Claim:
        return self._chosen.conclude()


def _the_map(_: object, found: ExampleMap, __: Check) -> ExampleMap:
    return found
