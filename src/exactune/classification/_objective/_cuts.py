"""The objective of `CutPoints`: the cuts between ordered classes, and the models' weights.

For fixed weights, a native dynamic program over the sorted rows finds the best cuts exactly
(`best_cuts`). So a run searches only the weights, and `completed` adds their best cuts afterwards.
That problem of the weights alone is called the profile.

`rule.names` are the weighted models, of which there are none for cuts on one model, and `rule.cuts`
are the cuts' names. `rule.table` has the scores by row and model. `rule.whole` has the weighted
models' scores times 10**`rule.decimals`, rounded. `truth.counted` lists the rows that have weight,
and `reduced.free` the parameters that a space's equalities leave free.
"""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import accumulate, pairwise

import numpy as np

from exactune import _native
from exactune._checks import Check, never_stop
from exactune._errors import InputError, LimitError, refuse_doubt
from exactune._numbers import Floats, Setting
from exactune._solve import (
    UNMET_MERIT,
    Algorithm,
    Baselines,
    DirectSolver,
    Follower,
    Goal,
    Landscape,
    OutcomeTerms,
    Problem,
    Request,
    Requirement,
    Scored,
    Solution,
    Solver,
    Tiling,
    cached_by_weights,
    examples_to_fit,
    fill_by_separators,
    least_squares_fit,
)
from exactune.classification._classes import Indices
from exactune.classification._columns import AlignedScores
from exactune.classification._metrics import OUTCOMES, GroundTruth, Metric
from exactune.classification._objective import BLOCK_ENTRIES, EQUAL, ClassifierObjective
from exactune.classification._objective._cut_space import CutSpace
from exactune.classification._rules import CUT_DIGITS, CutRule, ExactScores
from exactune.geometry.internal import Form, Range, empty_map

# The name of the baseline that rounds each score to the nearest class.
ROUNDING = "rounding"
# A score below this many units of the rounding keeps fewer than three digits.
_COARSE = 1000
# If a smaller share of a model's scores is that small, those are taken to be near 0 by chance.
_FEW = 0.01
# This share of the rows, those nearest to a cut, shows how the cut moves with the weights.
_NEAR_A_CUT = 0.05
# A stable cut is rounded by at most this share of the distance within which those rows lie.
_PRECISION = 0.1
# The annealer's penalty for each unit by which an outcome misses its limit, in units of the score's
# range. It is so steep that the chains keep to the requirements wherever they can.
_PENALTY = 1e4
# Where no threshold keeps a margin on the precision, the advice flags this share of the rows that
# the safest does.
_SAFER_SHARE = Fraction(3, 5)
# Up to so many multiples of a step are simply listed.
_FEW_MULTIPLES = 50
# The work of finding the best cuts: for each row, and under a step for each place that is tested.
_WORK_PER_ROW, _WORK_PER_PLACE = 1e-7, 3e-6


def best_cuts(
    truth: GroundTruth, values: ExactScores, allowed: CutSpace, check: Check
) -> tuple[list[Fraction], Fraction]:
    """Return the best cuts and their merit, which is the score or minus a cost.

    Rows with equal scores stay in one class. If no cut meets the requirements, the merit is
    `UNMET_MERIT`.
    """
    # The keys are numbers that sort as the scores do, and `least_keys` turns cuts into keys.
    rows = values.order[(truth.weights > 0)[values.order]]
    keys = values.keys[rows]
    # A place is where a cut may fall among the sorted rows, given as the number of rows below it.
    if allowed.step:
        inner = _places_of_multiples(values, rows, allowed.step, *allowed.counts)
        places = np.unique(np.concatenate([[0], inner, [len(rows)]]))
    else:
        places = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]]))
    ends = np.searchsorted(
        keys, values.least_keys([end for each in allowed.ranges for end in each])
    )
    # For each cut, its first and its last place.
    spans = np.searchsorted(places, ends).reshape(-1, 2).tolist()
    found, merit = _native.best_cuts(truth.native, truth.native_rows(rows), places, spans, check)

    def number(position: int) -> Fraction | None:
        """Return the score at a position among the sorted rows, or None beyond their ends."""
        return values.number(rows[position]) if 0 <= position < len(rows) else None

    cuts = (
        allowed.place_cut(c, number(p - 1), number(p)) for c, p in enumerate(places[found].tolist())
    )
    return list(accumulate(cuts, max)), merit


def _places_of_multiples(
    values: ExactScores, rows: Indices, step: Fraction, first: int, last: int
) -> Indices:
    """Return the places among the sorted rows of at least the multiples from `first` to `last`."""
    keys = values.keys[rows]
    if last - first > _FEW_MULTIPLES:
        # A gap of a whole step holds a multiple, so only the narrower gaps need exact arithmetic.
        places = np.flatnonzero(keys[1:] != keys[:-1]) + 1
        narrow = places[~values.are_apart(keys[places - 1], keys[places], step)]
        if 2 * len(narrow) < last - first:
            below, above = ([values.number(r) // step for r in rows[narrow - n]] for n in (1, 0))
            return np.setdiff1d(places, narrow[np.equal(below, above)], assume_unique=True)
    return np.searchsorted(keys, values.least_keys([n * step for n in range(first, last + 1)]))


class CutObjective(ClassifierObjective):
    """The metric of cut points, with or without weights on the models.

    In the profile, a setting has only weights, and is scored with their best cuts.
    """

    rule: CutRule
    # A weight of 0 only adds ties between rows, which no cut can part. So it scores no better than
    # a tiny weight, and the faces of the space need no search.
    searches_faces = False

    def __init__(
        self,
        algorithm: Algorithm,
        metric: Metric,
        scores: AlignedScores,
        rule: CutRule,
        request: Request,
        goal: Goal,
    ) -> None:
        super().__init__(algorithm, metric, scores)
        self.rule, self.outcome_names = rule, list(OUTCOMES) if len(rule.cuts) == 1 else []
        self._allowed = allowed = CutSpace(algorithm.space, rule, request)
        self.domain = allowed.domain
        # Only a search leaves the cuts out. Any other goal may have constraints that name them.
        self._profile_domain = allowed.without_cuts(request) if goal is Goal.TUNE else self.domain

    def _refuse_untunable(self, problem: Problem) -> None:
        """Refuse scores that are too large, leaked or rounded too coarsely, and unusable limits."""
        if np.abs(self.rule.whole).max(initial=0) > 10**CUT_DIGITS:
            raise LimitError("this family was tuned on far smaller scores; tune a new one on these")
        least, most = self.rule.score_range
        is_narrowed = any(low > least or high <= most for low, high in self._allowed.ranges)
        if self._profile_domain.reduced.free and is_narrowed and not problem.domain.steps:
            raise InputError(
                "limits on the cuts need the models' weights to be fixed, or a step; leave them "
                "out, or fix the weights by limits with equal ends"
            )
        cuts = np.array(self._rounding_cuts, float)
        columns = dict(zip(self.by_model, self.rule.table.T, strict=True))
        self._refuse_flawless(columns, lambda scores: cuts.searchsorted(scores, "right"))
        if self.rule.names and not self.as_given:
            self._refuse_lossy_rounding(problem)

    def _refuse_lossy_rounding(self, problem: Problem) -> None:
        """Refuse scores that span so many digits that the rule's rounding makes the result worse.

        The test is whether one model alone, or their mean, does better without that rounding.
        """
        table, unit = self.rule.table, 10.0**-self.rule.decimals
        is_coarse = (table != 0) & (np.abs(table) < _COARSE * unit)
        if is_coarse.mean(axis=0).max() < _FEW:
            return

        def best_merit(scores: Floats) -> Fraction:
            """Return the merit of the best model alone, or of their mean, with the best cuts."""
            truth, plain = self.truth(problem), map(ExactScores, [*scores.T, scores.mean(axis=1)])
            return max(best_cuts(truth, each, self._allowed, never_stop)[1] for each in plain)

        rounded = self.rule.whole * unit
        if best_merit(np.where(is_coarse, table, rounded)) > best_merit(rounded):
            refuse_doubt(
                f"the best cuts lie among scores below {_COARSE * unit:.0e}, which a weighted mean "
                f"with others up to {np.abs(table).max():.2g} cannot keep apart; tune on their "
                "logarithms or logits",
                as_given=False,
            )

    @cached_property
    def _rounding_cuts(self) -> list[Fraction]:
        """The cuts that round to the nearest class. Classes that are text count from 0."""
        classes, table = self.classes, self.rule.table
        is_a_probability = len(classes) == 2 and table.min() >= 0 and table.max() <= 1
        if is_a_probability or isinstance(classes[0], str) or classes != sorted(classes):
            return [Fraction(2 * place + 1, 2) for place in range(len(classes) - 1)]
        # The plus sign turns True and False into 1 and 0.
        return [(Fraction(str(+a)) + Fraction(str(+b))) / 2 for a, b in pairwise(classes)]  # type: ignore[operator]

    def with_best_cuts(self, problem: Problem, weights: Setting, check: Check) -> Scored | None:
        """Add the best cuts to the models' weights. Return None if all fail a requirement."""
        check()
        values = self.rule.values(weights)
        cuts, merit = best_cuts(self.truth(problem), values, self._allowed, check)
        if merit == UNMET_MERIT:
            return None
        own = {name: weights[name] for name in self.rule.names}
        return Scored(own | dict(zip(self.rule.cuts, cuts, strict=True)), problem.loss(-merit))

    def score(self, problem: Problem, setting: Setting) -> Fraction:
        # Only the profile may leave the cuts out. In a user's setting, that is a mistake.
        first = self.rule.cuts[0]
        if first not in setting and first not in problem.space.names:
            return self._nearest_best(problem, setting).score
        return super().score(problem, setting)

    def scores(
        self, problem: Problem, settings: Sequence[Setting], check: Check
    ) -> list[Fraction | None]:
        found = (self.with_best_cuts(problem, weights, check) for weights in settings)
        return [each and each.score for each in found]

    def work_per_multiple(self, problem: Problem) -> float:
        work = super().work_per_multiple(problem) + _WORK_PER_ROW * self.size
        if self._allowed.step:
            first, last = self._allowed.counts
            # About size / multiples of the gaps between the rows are narrower than a step.
            work += _WORK_PER_PLACE * min(last - first, 2 * self.size**2 / (last - first + 1))
        return work

    def _nearest_best(self, problem: Problem, weights: Setting) -> Scored:
        """Return `with_best_cuts` under as many of the first requirements as can be met."""
        while not (best := self.with_best_cuts(problem, weights, problem.runner.check)):
            problem = replace(problem, requirements=problem.requirements[:-1])
        return best

    def outcomes(self, problem: Problem, setting: Setting) -> dict[str, OutcomeTerms]:
        cells = 2 * self.labels + self.rule.predict(self.completed(problem, setting))
        names = (each.name for each in problem.requirements)
        return {n: OutcomeTerms(*(np.take(table, cells) for table in OUTCOMES[n])) for n in names}

    def aimed_at(self, name: str, direction: int) -> "CutObjective":
        aimed = copy.copy(self)
        aimed.metric = Metric.of_outcome(name, direction)
        aimed.algorithm = copy.copy(self.algorithm)
        aimed.algorithm.is_maximised = True
        return aimed

    def safer(self, problem: Problem, setting: Setting) -> Setting:
        """Raise the threshold further, if the only requirement is a least precision.

        The safest threshold on few rows lies where a lucky run of hits ends. A higher one is more
        precise in truth, though the rows cannot show it.
        """
        if [each[:2] for each in problem.requirements] != [("precision", 1)]:
            return setting
        confusion = self.truth(problem).confusion(self.rule.predict(setting))
        flagged = Metric.of_outcome("flagged", 1).exact(confusion)
        fewer = Requirement("flagged", -1, _SAFER_SHARE * flagged)
        strict = replace(problem, requirements=(*problem.requirements, fewer))
        found = self.with_best_cuts(strict, setting, problem.runner.check)
        return found.setting if found else setting

    def untuned(self, problem: Problem) -> Baselines:
        """Return each model alone and equal weights, with their best cuts, and plain rounding.

        Rounding uses equal weights.
        """
        names = self.rule.names
        plain = self._untuned_weights(names)
        rounding = plain[EQUAL] | dict(zip(self.rule.cuts, self._rounding_cuts, strict=True))
        tuned = {
            name: partial(self.with_best_cuts, problem, weights, problem.runner.check)
            for name, weights in plain.items()
            if len(names) > 1
        }
        return {**tuned, ROUNDING: rounding}

    def profile(self, problem: Problem) -> Problem:
        """Return the problem of the weights alone. For one model, its space is a single point."""
        return replace(problem, domain=self._profile_domain)

    def completed(self, problem: Problem, setting: Setting) -> Setting:
        """Return a setting with cuts: the best ones, if it has only weights."""
        has_cuts = self.rule.cuts[0] in setting
        return setting if has_cuts else self._nearest_best(problem, setting).setting

    def solver(self, problem: Problem, start: Scored | None) -> Solver:
        """Return the search over the weights or, if those are fixed, one call of `best_cuts`."""
        if problem.reduced.free:
            return super().solver(problem, start)

        def cuts_alone() -> Solution:
            best = self.with_best_cuts(problem, problem.reduced.setting(()), problem.runner.check)
            if best is None:
                return Solution(self.algorithm.sign * math.inf)
            ranges = zip(self.rule.cuts, self._allowed.ranges, strict=True)
            is_inside = all(low < best.setting[name] < high for name, (low, high) in ranges)
            return replace(Solution.at(best), is_inside_a_cell=is_inside and not self._allowed.step)

        return DirectSolver(self.ideal(problem), cuts_alone)

    @cached_by_weights
    def undecided(self, problem: Problem) -> _native.MixedCuts:
        """Return the native bound for branch-and-bound, on the rows that have weight."""
        truth = self.truth(problem)
        rows = truth.counted
        return _native.MixedCuts(truth.native, truth.native_rows(rows), self.rule.whole[rows])

    @cached_by_weights
    def smooth_fit(self, problem: Problem) -> Floats:
        """Fit the weighted score to the classes' order, by least squares."""
        if not self.rule.names:
            return np.zeros(0)
        rows = examples_to_fit(shares := problem.shares, len(self.rule.names))
        labels = self.labels[rows].astype(np.float64)
        return least_squares_fit(self.rule.table[rows].T, labels, shares[rows])

    def landscape(self, problem: Problem) -> Landscape:
        """Return the line scorer, for which each cut is a `Follower`.

        Finding the best cuts at every point would be too slow. So as the weights change, a cut
        moves as the weighted scores of the rows near it do.
        """
        truth, rule, fit = self.truth(problem), self.rule, self.smooth_fit(problem)
        table = rule.whole * 10.0**-rule.decimals
        # A lone model has no weight, so its scores are constants.
        constants = np.zeros(self.size) if rule.names else rule.table[:, 0]
        # Short weights keep the exact sums within 64 bits.
        whole = np.rint(fit * 10**4).astype(int).tolist()
        weights = {n: Fraction(x, sum(whole)) for n, x in zip(rule.names, whole, strict=True)}
        setting = self._nearest_best(problem, weights).setting
        rows = examples_to_fit(truth.shares, rule.table.shape[1])
        sample = table[rows]
        sums = sample @ fit + constants[rows]

        def follower(name: str, allowed: Range) -> Follower:
            distances, count = np.abs(sums - float(setting[name])), int(_NEAR_A_CUT * len(rows))
            reach = np.partition(distances, count)[count]
            # The factor lets in the rows that tie with the farthest of those, despite rounding.
            near = sample[distances <= 1.001 * reach]
            precision = _PRECISION * (reach or float(allowed[1] - allowed[0]))
            return Follower(name, allowed, self._allowed.step, near.mean(axis=0), precision)

        # A sum on a cut has reached it. Adding this much to each allows for rounding in floats.
        tie = 1e-13 * float(max(map(abs, self.rule.score_range)))

        def scorer_of(metric: Metric) -> _native.CutSums:
            payoffs, check = replace(truth, metric=metric).payoffs(), problem.runner.check
            return _native.CutSums(table, len(rule.cuts), payoffs, constants + tie, check)

        scorer, stakes = scorer_of(self.metric), truth.stakes(rule.predict(setting))
        for name, direction, limit in problem.requirements:
            outcome = scorer_of(Metric.of_outcome(name, direction))
            scorer.require(outcome, float(direction * limit), _PENALTY * stakes.sum())
        return Landscape(scorer, stakes, list(map(follower, rule.cuts, self._allowed.ranges)))

    def rests_on_a_tie(self, problem: Problem, answer: Scored) -> bool:
        """Say whether a row lies exactly on a cut, so that raising the cuts changes the score."""
        # The amount added is less than any float, and so passes only the rows exactly on a cut.
        raised = {name: answer.setting[name] + Fraction(1, 10**400) for name in self.rule.cuts}
        moved = answer.setting | raised
        return self.score(problem, moved) != answer.score or not problem.meets(moved)

    def tiling(self, problem: Problem) -> Tiling:
        """Return all cells of the space, each with its score."""
        rule, truth = self.rule, self.truth(problem)
        reduced, scores, rows = problem.reduced, dict[Fraction, int](), truth.counted
        are_weights_fixed = not set(reduced.varying) & set(rule.names)

        def separators(values: ExactScores, predicted: Indices) -> Iterator[Form]:
            """Yield linear forms that stay at least 0 as long as every row keeps its class.

            Each is a row's distance to the cut below or above it. With fixed weights, only the
            nearest row on each side of a cut matters.
            """
            for cut in range(len(rule.cuts)):
                for sign, beside in [(-1, rows[predicted == cut]), (1, rows[predicted == cut + 1])]:
                    if are_weights_fixed and len(beside):
                        beside = beside[[(sign * values.keys[beside]).argmin()]]
                    for row in beside.tolist():
                        # The score minus the cut: a constant, and a factor per weight and cut.
                        form = [Fraction(0) if rule.names else values.number(row)]
                        form += [Fraction(x, 10**rule.decimals) for x in rule.whole[row].tolist()]
                        form += [-Fraction(other == cut) for other in range(len(rule.cuts))]
                        yield tuple(sign * entry for entry in form)

        def run(setting: Setting) -> tuple[Iterator[Form], int]:
            """Return the boundaries of a setting's cell, and a number that stands for its score."""
            values = rule.values(setting)
            predicted = values.classes([setting[name] for name in rule.cuts])
            number = scores.setdefault(truth.score(predicted), len(scores))
            return separators(values, predicted[rows]), number

        cells = empty_map(reduced, collapse=False)
        fill_by_separators(reduced, run, cells, problem.runner.check)
        listed = list(scores)
        return Tiling(reduced, cells, lambda leaf: listed[cells.cost(leaf)])

    def surface(self, problem: Problem, settings: Floats) -> Floats | None:
        """Return the score at each row of parameters, or None if their weights differ."""
        rule, truth = self.rule, self.truth(problem)
        weights, cuts = np.split(settings, [len(rule.names)], axis=1)
        if not np.allclose(weights, weights[0], rtol=0, atol=1e-12):
            return None
        values = rule.table @ weights[0] if rule.names else rule.table[:, 0]
        # By setting, the cuts between two infinities, so that class c lies from end c to end c + 1.
        ends = np.pad(np.sort(cuts, axis=1), [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))
        # For each true class, its sorted scores and the running total of their weights.
        cumulative = []
        for label in range(truth.classes):
            rows = np.flatnonzero(truth.labels == label)
            rows = rows[np.argsort(values[rows])]
            cumulative.append((values[rows], np.concatenate([[0], truth.shares[rows].cumsum()])))

        def scores(block: Floats) -> Floats:
            # A true class's weight between neighbouring cuts is a cell of the confusion matrix.
            below = [sums[np.searchsorted(own, block)] for own, sums in cumulative]
            return truth.metric.floats(np.diff(np.stack(below, axis=1), axis=2))

        blocks = np.array_split(ends, len(ends) * truth.classes**2 // BLOCK_ENTRIES + 1)
        return np.concatenate(list(map(scores, blocks)))

    def jumps(self, problem: Problem) -> Floats | None:
        """Return where the score can change, for one cut on one model: at the rows' scores."""
        rule = self.rule
        return np.unique(rule.table, axis=0) if not rule.names and len(rule.cuts) == 1 else None
