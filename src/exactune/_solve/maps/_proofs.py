"""The best open cell: map every example, and then search the sum of the maps."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from itertools import islice

import numpy as np

from exactune import _native
from exactune._numbers import Setting, as_float
from exactune._solve._problem import Tiling
from exactune._solve._proof import Claim, Outlook, Proof
from exactune._solve.maps._examples import Examples
from exactune._solve.maps._instance import Cost, ExampleMap
from exactune._solve.maps._total import MapTotal
from exactune.geometry.internal import Frame, short_decimals

_MAX_QUEUED_BYTES = 2**28
_OVERTIME_SECONDS = 0.1

# A map that keeps only costs hides the cuts between equal cells, and a short decimal can fall on
# one, where a tie may cost something else. The next decimal is then tried.
_DECIMALS_TRIED = 8


def claim_inside(
    frame: Frame, cell: _native.Polytope, score: Fraction, bound: Fraction | float
) -> Claim:
    """Return the claim that short decimals inside a cell have this score."""
    settings = map(frame.setting, islice(short_decimals(cell), _DECIMALS_TRIED))
    return Claim(bound, settings, (score, score), is_inside_a_cell=True)


class IdealBound(Proof):
    """No search at all. Its bound is that every example scores as well as it possibly can."""

    can_finish = False

    def __init__(self, examples: Examples) -> None:
        self._examples = examples

    def run(self) -> None:
        """There is nothing to do."""

    def outlook(self) -> Outlook:
        return Outlook(as_float(self._bound))

    def conclude(self) -> Claim:
        return Claim(self._bound)

    @cached_property
    def _bound(self) -> Fraction | float:
        return self._examples.score_bound(each.ideal_cost for each in self._examples.instances)


class ExampleByExample(Proof):
    """A proof that works through the examples. Those not yet done count as ideal in its bound."""

    def __init__(self, examples: Examples) -> None:
        self.examples = examples
        self._losses = np.array([each.ideal_cost for each in examples.instances], dtype=float)
        self._losses *= examples.loss_rates
        self._done: set[int] = set()

    def note_done(self, index: int, least_cost: Cost | float) -> None:
        self._losses[index] = as_float(least_cost) * self.examples.loss_rates[index]
        self._done.add(index)

    def claim_of_sum(self, setting: Setting, least: Cost) -> Claim:
        """Return the claim for the setting at which the examples done have their least total."""
        numbered = enumerate(self.examples.instances)
        ideals = (0 if index in self._done else each.ideal_cost for index, each in numbered)
        bound = self.examples.score_bound(ideals, rest=least)
        is_whole = len(self._done) == len(self.examples.instances)
        return Claim(bound, [setting], (bound, bound)) if is_whole else Claim(bound, [setting])

    def outlook(self) -> Outlook:
        examples = self.examples
        share = min((len(self._done) + examples.request.runner.threads) / len(self._losses), 1)
        with np.errstate(all="ignore"):
            bound = examples.algorithm.sign * float(self._losses.sum())
        return Outlook(bound, share_of_examples=share)


class MapProof(ExampleByExample):
    """Finds all the maps with `find_maps`, and then runs the search that `search_over` makes."""

    def __init__(
        self,
        examples: Examples,
        frame: Frame,
        find_maps: Callable[[Callable[[int, ExampleMap], None]], None],
        search_over: Callable[[list[ExampleMap]], Proof],
    ) -> None:
        super().__init__(examples)
        self._frame, self._find_maps, self._search_over = frame, find_maps, search_over
        self._maps: dict[int, ExampleMap] = {}
        self._search: Proof | None = None

    def run(self) -> None:
        def collect(index: int, found: ExampleMap) -> None:
            self._maps[index] = found
            self.note_done(index, found.least)

        self._find_maps(collect)
        self._search = self._search_over([self._maps[index] for index in range(len(self._maps))])
        self._search.rival = self.rival
        with self.examples.request.runner.bar.shown("Searching"):
            self._search.run()

    def outlook(self) -> Outlook:
        return self._search.outlook() if self._search else super().outlook()

    def conclude(self) -> Claim:
        """A brief search of the finished maps gives their part of the bound."""
        if self._search:
            return self._search.conclude()
        examples = self.examples
        ideals = [each.ideal_cost for each in examples.instances]
        if not (done := sorted(index for index, each in self._maps.items() if each.is_a_tree)):
            return Claim(examples.score_bound(ideals))
        total = MapTotal([self._maps[i] for i in done], [examples.weights[i] for i in done])
        search = CellSearch(examples, self._frame, total, Fraction(0))
        with examples.request.runner.overtime(_OVERTIME_SECONDS):
            search.run()
        for index in done:
            ideals[index] = 0
        return Claim(examples.score_bound(ideals, rest=search.standing()[1]))


class CellSearch(Proof):
    """The native branch-and-bound over a sum of maps."""

    def __init__(self, examples: Examples, frame: Frame, total: MapTotal, gap: Fraction) -> None:
        self._examples, self._frame, self._total = examples, frame, total
        self._search = _native.MapSearch(total.native, float(gap), _MAX_QUEUED_BYTES)

    def run(self) -> None:
        runner = self._examples.request.runner
        if self.rival is not None:
            number = math.ceil(self.rival / self._examples.score_per_cost * self._total.scale)
            self._search.set_rival(self._search.merit(number))
        self._search.run(runner.threads, runner.check)

    def outlook(self) -> Outlook:
        def score(number: int) -> float:
            return as_float(self._examples.score(Fraction(number, self._total.scale)))

        best, bound = self._search.best, self._search.bound
        least = min(each for each in (best and best[1], bound) if each is not None)
        return Outlook(score(least), score(best[1]) if best else None)

    def standing(self) -> tuple[tuple[_native.Polytope, Cost] | None, Cost]:
        """Return the best cell so far with its cost, and a cost that no cell beats."""
        found, waiting = self._search.best, self._search.bound
        best = (found[0], self._total.cost_on(lambda: found[0], found[1])) if found else None
        costs = [best[1]] if best else []
        costs += [] if waiting is None else [Fraction(waiting, self._total.scale)]
        return best, min(costs)

    def conclude(self) -> Claim:
        best, least = self.standing()
        bound = self._examples.score(least)
        if best is None:
            return Claim(bound)
        return claim_inside(self._frame, best[0], self._examples.score(best[1]), bound)


class ListingSearch(IdealBound):
    """Lists every cell of the sum and takes the best, as the paper does."""

    can_finish = True

    def __init__(self, examples: Examples, find_tiling: Callable[[], Tiling]) -> None:
        super().__init__(examples)
        self._find_tiling = find_tiling
        self._claim: Claim | None = None

    def run(self) -> None:
        tiling, sign = self._find_tiling(), self._examples.algorithm.sign
        losses = {}
        for leaf in tiling.cells.leaves():
            self._examples.request.runner.check()
            score = tiling.score(leaf)
            assert isinstance(score, Fraction), "the score is stepwise"
            losses[leaf] = sign * score
        least = min(losses.values())
        best = (tiling.cells.cell(leaf) for leaf, loss in losses.items() if loss == least)
        roomiest = max(best, key=tiling.frame.share)
        self._claim = claim_inside(tiling.frame, roomiest, sign * least, sign * least)

    def conclude(self) -> Claim:
        return self._claim or super().conclude()
