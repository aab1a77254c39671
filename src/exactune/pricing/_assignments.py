"""Menus of tariffs, divided by which tariff is the cheapest for each quantity.

That is the same for all buyers, so within one such assignment a buyer has one option per quantity.
Unlike a schedule, an assignment needs nothing of the allowances, limits and steps.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from exactune._numbers import Setting
from exactune.geometry.internal import Form
from exactune.pricing._scope import Formulation


def assignments(
    quantities: int, allowances: Sequence[int], *, are_alike: bool
) -> Iterator[tuple[int, ...]]:
    """Yield tuples with the cheapest tariff for each quantity, which together cover all menus.

    The cheapest tariff stays so until its allowance is used up. Once it has lost to one whose
    allowance is no larger, it has the higher unit price, and never returns. Tariffs that are alike
    can be renumbered and repeated, so they come in order, and as many as possible are used.
    """
    needed = min(len(allowances), max(quantities - max(allowances[0], 1), 0) + 1)

    def continued(start: tuple[int, ...], barred: frozenset[int]) -> Iterator[tuple[int, ...]]:
        last, left = start[-1], quantities - len(start)
        if are_alike and last + 1 + left < needed:
            return
        if not left:
            yield start
            return
        yield from continued((*start, last), barred)
        for tariff, allowance in enumerate(allowances):
            is_next = tariff == last + 1 if are_alike else tariff != last and tariff not in barred
            if is_next and len(start) >= allowances[last]:
                beaten = {each for each in start if allowances[each] >= allowance} - {tariff}
                yield from continued((*start, tariff), barred | beaten)

    for first in range(1 if are_alike else len(allowances)):
        yield from continued((first,), frozenset())


class Assignment:
    """The menus in which given tariffs are the cheapest, as a formulation of their own."""

    def __init__(self, menus: Formulation, cheapest: Sequence[int]) -> None:
        catalogue = menus.catalogue
        names, count = catalogue.names, len(catalogue.names) // 2
        rows = [range(1 + i * count, 1 + (i + 1) * count) for i in range(len(cheapest))]
        chosen = [row[tariff] for row, tariff in zip(rows, cheapest, strict=True)]
        served = replace(catalogue.only(*chosen), compares_all_pairs=False)

        order: list[Form] = []
        for row, own in zip(rows, chosen, strict=True):
            paid = [catalogue.paid(catalogue.options[option]) for option in (own, *row)]
            order += [
                (Fraction(0), *(Fraction(a - b) for a, b in zip(other, paid[0], strict=True)))
                for other in paid[1:]
            ]
        sums = {}
        for tariff in set(cheapest):
            charged = [units[2 * tariff + 1] for units in served.options if units[2 * tariff]]
            # As in a schedule, the price a third of the way along is a good coordinate.
            along = (charged[-1] - charged[0] + 2) // 3
            sums[names[2 * tariff]] = (names[2 * tariff + 1], charged[0] + along)
        self.formulation = replace(menus.narrowed(order=order, sums=sums), catalogue=served)

    def as_menu(self, setting: Setting) -> Setting:
        """Return the menu that a setting of this domain stands for, which is the same setting."""
        return setting

    def near(self, menu: Setting) -> Setting:
        """Return a menu as a setting of this domain, where it may break the order."""
        return menu
