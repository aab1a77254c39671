"""The fast search for a menu of tariffs."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import islice

from exactune._checks import Check
from exactune._runtime import Runner
from exactune.pricing._assignments import Assignment, assignments
from exactune.pricing._buyers import Buyers
from exactune.pricing._catalogue import Catalogue
from exactune.pricing._schedules import Schedules, are_interchangeable, count_divisions, divisions
from exactune.pricing._scope import Scope
from exactune.pricing._search import Offer, ScopeSearch, best_of
from exactune.pricing._tariff_sweep import TariffSearch

_MAX_DIVISIONS = 128
# Each division's search holds its own copy of what the buyers would pay.
_MAX_COPIED_VALUES = 10_000_000
# About a hundredth of a second.
_TURN_WORK = 2_000_000


def count_parts(buyers: Buyers, tariffs: int) -> int:
    """Count the divisions of the quantities among the tariffs, or return 0 if they are too many."""
    ways = count_divisions(buyers.values.shape[1], tariffs)
    return ways if ways <= _most_parts(buyers) else 0


def few_assignments(
    buyers: Buyers, allowances: Sequence[int], *, are_alike: bool
) -> list[tuple[int, ...]]:
    """Return all the assignments, or none if they are too many to search one by one."""
    every = assignments(buyers.values.shape[1], allowances, are_alike=are_alike)
    ways = list(islice(every, (most := _most_parts(buyers)) + 1))
    return ways if len(ways) <= most else []


def _most_parts(buyers: Buyers) -> int:
    return min(_MAX_DIVISIONS, _MAX_COPIED_VALUES // buyers.values.size + 1)


class MenuSearch(TariffSearch):
    """The search for a menu, split by which tariff serves which quantities.

    If there are too many such parts, it searches the menus as a whole.
    """

    def __init__(
        self, catalogue: Catalogue, buyers: Buyers, scope: Scope, gap: Fraction = Fraction(0)
    ) -> None:
        super().__init__(catalogue, buyers, scope, gap)
        self._parts: dict[ScopeSearch, Schedules | Assignment] = {}
        self._in_turn: ScopeSearch | None = None

    def run(self, runner: Runner) -> None:
        if not self._divide():
            super().run(runner)
        # Taking turns by the bounds finds good menus early, and lowers the overall bound.
        waiting = {part: part.bound for part in self._parts}
        while waiting:
            runner.check()
            part = max(waiting, key=waiting.__getitem__)
            self._give_turn(part)
            if part.advance(runner.check, _TURN_WORK, runner.threads):
                waiting[part] = part.bound
            else:
                del waiting[part]

    def find_a_bound(self, check: Check, work: int) -> None:
        if not self._divide():
            super().find_a_bound(check, work)
        for part in self._parts:
            self._give_turn(part)
            part.find_a_bound(check, work)

    @property
    def best(self) -> Offer | None:
        part = self._in_turn
        if part is None or (found := part.best) is None or found is part.to_beat:
            return super().best
        return best_of(self.to_beat, Offer(self._parts[part].as_menu(found.setting), found.profit))

    @property
    def bound(self) -> Fraction | float:
        return max(part.bound for part in self._parts) if self._parts else super().bound

    def _give_turn(self, part: ScopeSearch) -> None:
        self.to_beat = best = self.best
        part.to_beat = best and Offer(self._parts[part].near(best.setting), best.profit)
        self._in_turn = part

    def _divide(self) -> bool:
        """Make the parts on the first call, and say whether there are any."""
        scope, catalogue = self.scope, self.catalogue
        tariffs = (len(catalogue.names) - len(scope.follows)) // 2
        if self._parts or self._model is None or tariffs == 1:
            return bool(self._parts)
        quantities, parts = self.buyers.values.shape[1], list[Schedules | Assignment]()
        if are_interchangeable(scope) and not catalogue.has_free_goods:
            if count_parts(self.buyers, tariffs):
                parts = [
                    Schedules(scope, catalogue, runs) for runs in divisions(quantities, tariffs)
                ]
        else:
            # The last options are for the most units, of which those not paid for are included.
            largest = catalogue.options[-len(catalogue.names) // 2 :][:tariffs]
            allowances = [quantities - units[2 * i + 1] for i, units in enumerate(largest)]
            ways = few_assignments(self.buyers, allowances, are_alike=bool(scope.order))
            parts = [Assignment(scope, catalogue, cheapest) for cheapest in ways]
        for each in parts:
            part = ScopeSearch(each.catalogue, self.buyers, each.scope, self._gap, len(parts))
            self._parts[part] = each
        return bool(self._parts)
