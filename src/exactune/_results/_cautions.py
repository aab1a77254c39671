"""Warnings about an optimum: at the edge of a range that could be wider, or resting on a tie."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache

from exactune._errors import InputError
from exactune._numbers import Setting, as_text
from exactune._results._definition import Definition
from exactune._runtime import Runner
from exactune._solve import Answer, Goal, Problem, Request
from exactune.geometry.internal import Range, contains, ranges_of, weights_of

# As shares of a range: what counts as its edge, and how far inside a tie there is avoided.
_EDGE = Fraction(1, 50)
_JUST_INSIDE = Fraction(1, 1009)


def cautions(
    definition: Definition,
    request: Request,
    problem: Problem,
    answer: Answer,
    *,
    on_ties: bool = True,
) -> list[str]:
    found = [
        f"The best score is reached at or near the {side} end of the range of {name}, "
        f"{as_text(end)}; a wider range may hold a better setting."
        for name, side, end in _edges(definition, request, problem, answer)
    ]
    if answer.on_boundary and on_ties:
        found.append("Ties decide the optimum's score, and they may go the other way in practice.")
    return found


def _edges(
    definition: Definition, request: Request, problem: Problem, answer: Answer
) -> Iterator[tuple[str, str, Fraction]]:
    """Yield each parameter, side and end that the optimum reaches and that could be moved out."""

    @cache
    def unlimited() -> dict[str, Range]:
        """The ranges without the user's limits. A family may fit them to the examples."""
        if not request.limits:
            return ranges_of(answer.space)
        free = replace(
            request,
            examples=problem.objective.examples,
            limits=None,
            baseline=None,
            runner=Runner(1, False),
        )
        try:
            return ranges_of(definition.prepare(free, Goal.SCORE).space)
        except InputError:  # The limits are what makes the search possible.
            return ranges_of(definition.space)

    for name, (low, high) in ranges_of(answer.space).items():
        for place, (side, end, other) in enumerate([("lower", low, high), ("upper", high, low)]):
            is_chosen = definition.has_chosen_ranges and name not in weights_of(answer.space)
            # A range that ends at 0 mostly does so by its nature.
            can_widen = low < high and ((is_chosen and end) or unlimited()[name][place] != end)
            if can_widen and _reaches(problem, answer, name, end, other):
                yield name, side, end


def _reaches(problem: Problem, answer: Answer, name: str, end: Fraction, other: Fraction) -> bool:
    """Say whether the optimum is close to an end, or scores the same there."""
    if abs(answer.setting[name] - end) <= _EDGE * abs(other - end):
        return True
    moved = _moved(answer, name, end + _JUST_INSIDE * (other - end))
    return contains(answer.space, moved) and problem.score(moved) == answer.score


def _moved(answer: Answer, name: str, value: Fraction) -> Setting:
    """Change one parameter. If it is a weight, the others keep their ratios."""
    setting, weights = answer.setting, weights_of(answer.space)
    if name in weights and setting[name] < 1:
        factor = (1 - value) / (1 - setting[name])
        setting = setting | {each: setting[each] * factor for each in weights}
    return setting | {name: value}
