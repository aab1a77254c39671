"""Warnings about an optimum: at the edge of a range that could be wider, or resting on a tie."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache

from exactune._errors import InputError
from exactune._numbers import Setting, as_text
from exactune._results._definition import Definition
from exactune._runtime import Runner
from exactune._solve import Finding, Goal, Problem
from exactune.geometry.internal import Range, contains, ranges_of, weights_of

# As shares of a range: what counts as its edge, and how far inside a tie there is avoided.
_EDGE = Fraction(1, 50)
_JUST_INSIDE = Fraction(1, 1009)


def cautions(
    definition: Definition, problem: Problem, finding: Finding, *, on_ties: bool = True
) -> list[str]:
    found = [
        f"The best score is reached at or near the {side} end of the range of {name}, "
        f"{as_text(end)}; a wider range may hold a better setting."
        for name, side, end in _edges(definition, problem, finding)
    ]
    if finding.on_boundary and on_ties:
        found.append("Ties decide the optimum's score, and they may go the other way in practice.")
    return found


def _edges(
    definition: Definition, problem: Problem, finding: Finding
) -> Iterator[tuple[str, str, Fraction]]:
    """Yield each parameter, side and end that the optimum reaches and that could be moved out."""

    @cache
    def unlimited() -> dict[str, Range]:
        """The ranges without the user's limits. A family may fit them to the examples."""
        if not problem.request.limits:
            return ranges_of(finding.space)
        free = replace(problem.request, limits=None, baseline=None, runner=Runner(1, False))
        try:
            return ranges_of(definition.prepare(free, Goal.SCORE).space)
        except InputError:  # The limits are what makes the search possible.
            return ranges_of(definition.space)

    for name, (low, high) in ranges_of(finding.space).items():
        for place, (side, end, other) in enumerate([("lower", low, high), ("upper", high, low)]):
            is_chosen = definition.has_chosen_ranges and name not in weights_of(finding.space)
            # A range that ends at 0 mostly does so by its nature.
            can_widen = low < high and ((is_chosen and end) or unlimited()[name][place] != end)
            if can_widen and _reaches(problem, finding, name, end, other):
                yield name, side, end


def _reaches(problem: Problem, finding: Finding, name: str, end: Fraction, other: Fraction) -> bool:
    """Say whether the optimum is close to an end, or scores the same there."""
    if abs(finding.setting[name] - end) <= _EDGE * abs(other - end):
        return True
    moved = _moved(finding, name, end + _JUST_INSIDE * (other - end))
    return contains(finding.space, moved) and problem.score(moved) == finding.score


def _moved(finding: Finding, name: str, value: Fraction) -> Setting:
    """Change one parameter. If it is a weight, the others keep their ratios."""
    setting, weights = finding.setting, weights_of(finding.space)
    if name in weights and setting[name] < 1:
        factor = (1 - value) / (1 - setting[name])
        setting = setting | {each: setting[each] * factor for each in weights}
    return setting | {name: value}
