"""The fast search for a menu of tariffs."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import islice

from exactune._checks import Check
from exactune._solve import Scored
from exactune.pricing._assignments import Assignment, assignments
from exactune.pricing._buyers import Buyers
from exactune.pricing._schedules import Schedules, are_interchangeable, count_divisions, divisions
from exactune.pricing._scope import Formulation
from exactune.pricing._search import BoxSearch, best_of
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


def _most_parts(buyers: Buyers) -> int:
    return min(_MAX_DIVISIONS, _MAX_COPIED_VALUES // buyers.values.size + 1)


class MenuSearch(TariffSearch):
    """The search for a menu, split into parts by which tariff serves which quantities.

    If there are too many such parts, it searches the menus as a whole.
    """

    def __init__(self, formulation: Formulation) -> None:
        super().__init__(formulation)
        # Made when the search begins, as that takes a while.
        self._parts: dict[BoxSearch, Schedules | Assignment] = {}
        self._running: BoxSearch | None = None

    def run(self) -> None:
        if not self._divide():
            super().run()
        # Taking turns by the bounds finds good menus early, and lowers the overall bound.
        waiting, runner = {part: part.bound for part in self._parts}, self.runner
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
    def incumbent(self) -> Scored | None:
        part = self._running
        if part is None or (found := part.incumbent) is None or found is part.start:
            return super().incumbent
        return best_of(self.start, Scored(self._parts[part].as_menu(found.setting), found.score))

    @property
    def bound(self) -> Fraction | float:
        return max(part.bound for part in self._parts) if self._parts else super().bound

    def _give_turn(self, part: BoxSearch) -> None:
        self.start = best = self.incumbent
        part.start = best and Scored(self._parts[part].near(best.setting), best.score)
        self._running = part

    def _divide(self) -> bool:
        """Make the parts on the first call, and say whether there are any."""
        if not self._parts and self._model is not None:
            parts = _parts_of(self.formulation)
            self._parts = {BoxSearch(each.formulation, len(parts)): each for each in parts}
        return bool(self._parts)


def _parts_of(menus: Formulation) -> Sequence[Schedules | Assignment]:
    """Split the menus into parts. There are none for one tariff, or if they would be too many."""
    domain, catalogue, buyers = menus.domain, menus.catalogue, menus.buyers
    tariffs, quantities = (len(catalogue.names) - len(domain.follows)) // 2, buyers.values.shape[1]
    if tariffs == 1:
        return []
    if are_interchangeable(domain) and not catalogue.has_free_goods:
        ways = divisions(quantities, tariffs) if count_parts(buyers, tariffs) else ()
        return [Schedules(menus, runs) for runs in ways]
    # The last options are for the most units, of which those not paid for are included.
    largest = catalogue.options[-len(catalogue.names) // 2 :][:tariffs]
    allowances = [quantities - units[2 * i + 1] for i, units in enumerate(largest)]
    every = assignments(quantities, allowances, are_alike=bool(domain.order))
    few = list(islice(every, (most := _most_parts(buyers)) + 1))
    return [Assignment(menus, cheapest) for cheapest in few] if len(few) <= most else []
