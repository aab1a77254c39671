"""The margin by which a setting for new data must meet its requirements on the examples.

A requirement that is just met on the examples fails on about half of all new data. So the advice
keeps each outcome some standard errors on the safe side of its limit. A setting's *slack* is how
far it is on that side, and its *safety* is the least share of a margin that it keeps: 1 or more is
enough. All of this is in floats, and no proof rests on it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from exactune._numbers import Floats, Setting, dot
from exactune._solve import OutcomeTerms, Problem, Requirement

# The chance that a setting keeps its margins by luck, though it fails a requirement in truth. A new
# sample is noisy too: one of the examples' size then meets the requirements about 29 times in 30.
_RISK = 0.005
# A margin changes with the setting, so each search asks for this multiple of the last one's.
_OVERSHOOT = 1.03
_MOST_SEARCHES = 6


class Margins:
    """The margins of a problem's requirements, under its weights and groups."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._shares = problem, problem.shares
        # Examples of one group are not independent, unless it is the only group.
        is_counted = problem.weights > 0
        has_groups = np.ptp(problem.groups[is_counted]) > 0
        self._units = problem.groups if has_groups else np.arange(len(is_counted))
        count = np.count_nonzero(np.bincount(self._units[is_counted]))
        # A margin is this many standard errors. Several requirements share the risk.
        self._errors = t_quantile(max(int(count) - 1, 1), _RISK / len(problem.requirements))

    def safety(self, setting: Setting) -> float:
        return _safety(*self._measured(setting))

    def kept_by(self, setting: Setting) -> Problem:
        """Return the problem of the settings that keep as much of each margin as this one does."""
        slacks, margins = self._measured(setting)
        # The factor keeps the setting itself inside, however the limits are rounded.
        return self._tightened(np.minimum(0.99 * slacks, margins))

    def pursue(
        self, setting: Setting, search: Callable[[Problem], Setting | None]
    ) -> tuple[Problem, Setting]:
        """Tighten the limits until `search` finds a setting that keeps its margins.

        Return that setting and its problem or, failing that, the safest. `search` returns None if
        the limits are too tight, and they are then bisected.
        """
        slacks, margins = self._measured(setting)
        safest = _safety(slacks, margins), self._problem, setting
        # By how much each limit was tightened in the latest search that succeeded, and that failed.
        met, unmet = np.zeros(len(margins)), None
        for _ in range(_MOST_SEARCHES):
            if safest[0] >= 1:
                break
            tried = np.maximum(_OVERSHOOT * margins, met) if unmet is None else (met + unmet) / 2
            if (found := search(problem := self._tightened(tried))) is None:
                unmet = tried
                continue
            met, (slacks, margins) = tried, self._measured(found)
            safest = max(safest, (_safety(slacks, margins), problem, found), key=lambda x: x[0])
        return safest[1:]

    def _tightened(self, amounts: Floats) -> Problem:
        requirements = tuple(
            each._replace(limit=each.limit + each.direction * Fraction(f"{amount:.3g}"))
            for each, amount in zip(self._problem.requirements, amounts, strict=True)
        )
        return replace(self._problem, requirements=requirements)

    def _measured(self, setting: Setting) -> tuple[Floats, Floats]:
        """Return a setting's slack and its margin, for each requirement."""
        problem = self._problem
        terms = problem.objective.outcomes(problem, setting)
        pairs = [self._slack_and_error(each, terms[each.name]) for each in problem.requirements]
        slacks, errors = np.array(pairs).T
        return slacks, self._errors * errors

    def _slack_and_error(self, requirement: Requirement, terms: OutcomeTerms) -> Sequence[float]:
        tops, bottoms = (np.asarray(each, dtype=np.float64) for each in terms)
        value, influences = ratio_and_influences(tops, bottoms, self._shares)
        exact = terms.value(self._problem.weights)
        variance = np.square(np.bincount(self._units, self._shares * influences)).sum()
        if np.array_equal(tops * bottoms, tops**2) and bottoms.max() <= 1:
            # Each example is a success or a failure, and a share near 0 or 1 shows too little
            # spread. So as in Wilson's interval, the examples' variance is that at the limit.
            # `size` is the number of independent trials that the examples amount to.
            if has_spread := 0 < exact < 1 and variance:
                size = value * (1 - value) / variance
            else:
                counted = np.bincount(self._units, self._shares * bottoms)
                size = counted.sum() ** 2 / np.square(counted).sum() if counted.any() else 1
            # No sample shows that a share never fails, so a limit of 0 or 1 counts as just inside.
            limit, edge = float(requirement.limit), 1 / (size + 2)
            limit = min(limit, 1 - edge) if requirement.direction > 0 else max(limit, edge)
            at_limit = limit * (1 - limit) / size
            # Half of the risk comes from the new sample, whose variance is the one that was seen.
            variance = max(variance, (at_limit + variance) / 2 if has_spread else at_limit)
        return float(requirement.slack(exact)), variance**0.5


def ratio_and_influences(tops: Floats, bottoms: Floats, shares: Floats) -> tuple[float, Floats]:
    """Return an outcome, and each example's influence on it, whose spread gives its error."""
    size = dot(shares, bottoms) or np.inf
    value = dot(shares, tops) / size
    return value, (tops - value * bottoms) / size


def _safety(slacks: Floats, margins: Floats) -> float:
    # An outcome without any spread needs no margin.
    without = np.where(slacks >= 0, np.inf, -np.inf)
    return float(np.divide(slacks, margins, out=without, where=margins > 0).min())


def t_quantile(freedom: int, tail: float) -> float:
    """Return the value that Student's t exceeds with this chance, to about five digits.

    Loading SciPy for this would take longer than many commands. With t = sqrt(freedom) tan(angle),
    the angle's density is a power of its cosine, which the midpoint rule adds up.
    """
    ends = np.linspace(0, min(np.pi / 2, 10 / freedom**0.5), 4001)
    masses = np.cumsum([0, *np.cos(ends[1:] - ends[1] / 2) ** (freedom - 1)])
    return float(freedom**0.5 * np.tan(np.interp((1 - 2 * tail) * masses[-1], masses, ends)))
