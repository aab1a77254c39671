"""The objectives of `Rescoring`: what each list's first candidate is worth, or a ranking's metric.

A candidate's *merit* is its gain, or its negated errors, so that more is better.
"""

import copy
import math
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._checks import never_stop
from exactune._errors import InputError
from exactune._numbers import Floats, Setting, as_float, as_integer_rows
from exactune._solve import (
    Algorithm,
    Baselines,
    Landscape,
    OutcomeTerms,
    Problem,
    Scorer,
    cached_by_weights,
    signs_of,
)
from exactune.geometry.internal import Face, ReducedSpace, faces_of, fixing, ranges_of
from exactune.ranking._metrics import Metric
from exactune.ranking._objective import ListsObjective, RankingObjective
from exactune.ranking._rescoring._examples import Candidates
from exactune.ranking._rescoring._features import Features, parts_of

# The name of the baseline that keeps the order of the rows, with every weight at 0.
AS_LISTED = "as listed"
# The first candidates are kept for so many settings, since folds and requirements ask again.
_KEPT_RUNS = 8
# For the line scorer, missing a requirement costs this many times what the like in merit is worth.
_PENALTY = 1e4
# Sums that differ by less than this share of a feature's reach are tied, for the line scorers.
_TIE = 1e-10


class RescoringObjective(ListsObjective):
    """What both objectives have in common, as their parameters are the features' weights."""

    _collection: _native.Collection

    def __init__(self, algorithm: Algorithm, candidates: Candidates, features: Features) -> None:
        self.algorithm, self.examples, self.size = algorithm, candidates, len(candidates)
        self.features, self.table = features, features.table

    def untuned(self, problem: Problem) -> Baselines:
        """Return the order of the rows, and the first feature alone."""
        (first, (low, high)), *_ = ranges_of(self.algorithm.space).items()
        zeros = dict.fromkeys(self.algorithm.space.names, Fraction(0))
        # The first feature gets the weight in its range that is nearest to 1, or else to -1.
        weight = min(max(Fraction(1), low), high) or max(Fraction(-1), low) or Fraction(1)
        name = f"{first} alone" if first in (AS_LISTED, "fitted", "baseline") else first
        return {AS_LISTED: zeros, name: zeros | {first: weight}}

    def allows(self, problem: Problem, setting: Setting) -> bool:
        """Never advise keeping an order of the rows that their answers have made."""
        is_fair = any(setting.values()) or not self.examples._is_sorted_by_merit
        return is_fair and problem.meets(setting)

    def faces(self, problem: Problem) -> list[Face]:
        """Add the weights of 0 inside the ranges, where they leave ties to the rows' order."""
        found = faces_of(problem.reduced)
        signed = [name for name, (low, high) in ranges_of(problem.space).items() if low < 0 < high]
        for names in self.features.tiebreaking_sets(signed):
            # The user's constraints may leave no such setting.
            with suppress(InputError):
                part = ReducedSpace(fixing(problem.space, dict.fromkeys(names, Fraction(0))))
                found += faces_of(part, with_itself=True)
        return found

    def variables(self, problem: Problem) -> list[list[int]]:
        """Return the parts' weights as affine forms in the search's coordinates."""
        forms, units = problem.reduced.forms, self.features.units
        return as_integer_rows([[a * unit for a in forms[name]] for name, unit in units])

    def spreads(self, problem: Problem) -> Floats:
        return np.where(self.features.spreads > 0, self.features.spreads, 1)

    def _rough_totals(self, problem: Problem, points: Floats) -> Floats:
        names, units = zip(*self.features.units, strict=True)
        weights = problem.reduced.settings(points).take([*map(problem.space.names.index, names)], 1)
        totals = self._collection.rough_totals(weights * np.array(units, float), never_stop)
        return np.frombuffer(totals).reshape(self.size, len(points))

    def _for_lines(self, problem: Problem) -> tuple[Floats, float]:
        ends = np.array(list(ranges_of(problem.space).values()), dtype=np.float64)
        reaches = np.abs(ends).max(axis=1) * self.features.spreads
        return self.table, _TIE * float(min(reaches[reaches > 0], default=1))


class Quantity:
    """A number per candidate or list, in floats and as whole numbers over one denominator."""

    def __init__(self, values: Floats) -> None:
        parts = parts_of(values)
        least = min(0, *parts)
        self.values, self.denominator = values, int(10**-least)
        self._parts = np.stack(list(parts.values()), axis=1)
        self._factors = [10 ** (exponent - least) for exponent in parts]

    def whole(self, rows: NDArray[Any] | slice = slice(None)) -> NDArray[Any]:
        """Return the numerators of these rows, as Python's integers if they may be long."""
        if self._factors == [1]:
            return self._parts[rows, 0]
        return np.asarray(self._parts[rows].astype(object) @ np.array(self._factors, dtype=object))

    def native(self, sign: int = 1, floor: int | None = None) -> tuple[Any, ...]:
        """Return the quantity times a sign, with the least total, as `OpenLists` takes them."""
        return sign * self.values, self._parts, [sign * each for each in self._factors], floor


class FirstCandidates(RescoringObjective):
    """The merits of the lists' first candidates, over the lists' lengths or their number."""

    def __init__(self, algorithm: Algorithm, candidates: Candidates, features: Features) -> None:
        super().__init__(algorithm, candidates, features)
        self._merits, lengths = Quantity(candidates._merits), candidates._judged.get("lengths")
        self._is_pooled = lengths is not None
        self.lengths = Quantity(
            np.ones(self.size) if lengths is None else lengths[candidates._starts[:-1]]
        )
        self._amounts = {name: Quantity(values) for name, values in candidates._amounts.items()}
        self.outcome_names = list(self._amounts)
        self._collection = collection = features.by_first_rank()
        self._firsts_by_weights = lru_cache(_KEPT_RUNS)(
            lambda weights: np.frombuffer(collection.rankings(weights, 1, never_stop), np.int64)
        )

    def _firsts(self, setting: Setting) -> NDArray[np.int64]:
        """Return the row of each list's first candidate."""
        return self._firsts_by_weights(tuple(self.features.weights(setting)))

    def _score_of(self, problem: Problem, merits: NDArray[Any]) -> Fraction:
        """Return the score for each list's whole merit."""
        ratio = OutcomeTerms(merits, self.lengths.whole()).value(problem.weights)
        return problem.loss(-ratio) * self.lengths.denominator / self._merits.denominator

    def score(self, problem: Problem, setting: Setting) -> Fraction:
        return self._score_of(problem, self._merits.whole(self._firsts(setting)))

    def statistics(self, problem: Problem, setting: Setting) -> Floats:
        """Return each list's gain or errors and, for a rate, its length."""
        own = -self.algorithm.sign * self._merits.values[self._firsts(setting)]
        return np.column_stack([own, self.lengths.values] if self._is_pooled else [own])

    def reduce(self, means: Floats) -> Floats:
        return means[..., 0] / means[..., 1] if self._is_pooled else means[..., 0]

    @cached_by_weights
    def ideal(self, problem: Problem) -> Fraction:
        best = Quantity(self.examples._best)
        return self._score_of(problem, best.whole()) * self._merits.denominator / best.denominator

    def outcomes(self, problem: Problem, setting: Setting) -> Mapping[str, OutcomeTerms]:
        firsts = self._firsts(setting)
        return {
            name: OutcomeTerms(amount.whole(firsts), np.full(self.size, amount.denominator))
            for name, amount in self._amounts.items()
        }

    def aimed_at(self, name: str, direction: int) -> "FirstCandidates":
        aimed = copy.copy(self.examples)
        aimed._judge({"gains": direction * self._amounts[name].values})
        return FirstCandidates(self.algorithm, aimed, self.features)

    @cached_by_weights
    def undecided(self, problem: Problem) -> _native.OpenLists:
        weights, quantities = problem.weights.tolist(), [self._merits.native()]
        for name, sign, limit in problem.requirements:
            amount = self._amounts[name]
            floor = math.ceil(sign * limit * amount.denominator * sum(weights))
            quantities.append(amount.native(sign, floor))
        # The score that a weighted total of 1 in whole merits stands for.
        unit = abs(self._score_of(problem, np.ones(self.size, dtype=np.int64))) / sum(weights)
        return _native.OpenLists(self._collection, weights, quantities, unit)

    @cached_by_weights
    def smooth_fit(self, problem: Problem) -> Floats:
        return self.features.fit_to_the_best(problem.shares, signs_of(problem.space))

    def landscape(self, problem: Problem) -> Landscape:
        length = problem.shares @ self.lengths.values or 1
        scorer = self._line_scorer(problem, self._merits.values / length)
        stakes = self.examples._stakes / length
        for name, sign, limit in problem.requirements:
            values = sign * self._amounts[name].values
            rate = _PENALTY * (stakes.mean() or 1) / (self.examples._ranges(values).mean() or 1)
            scorer.require(self._line_scorer(problem, values), as_float(sign * limit), rate)
        return Landscape(scorer, problem.shares * stakes)

    def _line_scorer(self, problem: Problem, values: Floats) -> _native.FirstPlace:
        """Return the scorer of the first candidates' mean value."""
        starts, (table, tie) = self.examples._starts, self._for_lines(problem)
        # The score is one ratio, numbered 0, whose denominator stays 1.
        payoffs = _native.Payoffs(
            np.outer(values, [0, 1, 0]), starts[:-1], problem.shares, np.ones(1)
        )
        return _native.FirstPlace(table, starts, payoffs, tie, True, problem.runner.check)

    def scorer(self, problem: Problem, points: Floats) -> Scorer:
        firsts = self._rough_totals(problem, points).astype(np.intp)
        table = -self.algorithm.sign * self._merits.values[firsts]
        return lambda shares: shares @ table / (shares @ self.lengths.values)[:, None]


class RankedCandidates(RescoringObjective, RankingObjective):
    """The mean of a ranking metric over the lists, with the gains as grades."""

    has_signed_weights = True

    def __init__(
        self, algorithm: Algorithm, candidates: Candidates, features: Features, metric: Metric
    ) -> None:
        super().__init__(algorithm, candidates, features)
        grades, starts = candidates._merits, candidates._starts
        gains = metric.gains(grades, candidates._by_row(candidates._best))
        RankingObjective.__init__(self, metric, gains, starts, metric.divisors(gains, starts))
        self._collection = metric.collection(features.whole, gains, starts)

    def _totals(self, setting: Setting) -> list[int]:
        return self._collection.totals(self.features.weights(setting), never_stop)

    @cached_by_weights
    def undecided(self, problem: Problem) -> _native.OpenRanks:
        return _native.OpenRanks(self._collection, problem.weights.tolist(), self._divisors, True)
