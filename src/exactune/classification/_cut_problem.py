"""The search for cut points, and for the weights of the models that they cut."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from exactune import _native
from exactune._checks import Check, never_stop
from exactune._errors import InputError, LimitError, refuse_doubt
from exactune._numbers import Floats, Setting, as_float
from exactune._solve import (
    Claim,
    Goal,
    Landscape,
    Outlook,
    Problem,
    Proof,
    Request,
    Scored,
    Tiling,
    UndecidedProblem,
    fill_by_separators,
)
from exactune.classification._best_cuts import Room, best_cuts
from exactune.classification._definition import EQUAL, ClassifierDefinition
from exactune.classification._problem import ClassifierProblem
from exactune.classification._values import DIGITS, Scale, Values
from exactune.geometry.internal import (
    Form,
    Frame,
    Range,
    Space,
    as_constraint,
    by_name,
    checked_range,
    constraints_of,
    empty_map,
    narrowed,
    ranges_of,
    steps_by_name,
    with_constraints,
    with_ranges,
)

ROUNDING = "rounding"
# Rounding keeps fewer than three digits of a score below so many of its units.
_COARSE = 1000
# So small a share of such scores is taken to be near 0 by chance.
_FEW = 0.01


class CutProblem(ClassifierProblem):
    """The problem of cut points, with or without weights on the models.

    The best cuts for given weights come from a dynamic program, so only the weights are searched.
    """

    rule: Scale

    def __init__(self, definition: ClassifierDefinition, request: Request, goal: Goal) -> None:
        super().__init__(definition, request)
        self._goal, self.steps = goal, None
        self.space = self._searched_space()
        ranges, cuts = ranges_of(self.space), self.rule.cuts
        if request.step is not None:
            varying = [name for name, (low, high) in ranges.items() if low < high]
            self.steps = steps_by_name(self.space, varying, request.step)
        sizes = {size for name, size in (self.steps or {}).items() if name in cuts}
        if len(sizes) > 1:
            raise InputError("the cuts have different steps; give them all the same one")
        self.room = Room.within([ranges[name] for name in cuts], next(iter(sizes), None))
        if goal is Goal.TUNE:
            self._require_searchable()
            rounded = np.searchsorted(np.array(self._halfway, float), self.rule.table.T, "right")
            self.refuse_flawless(dict(zip(self.by_model, rounded, strict=True)))
            if self.rule.names and not self.as_given:
                self._refuse_lossy_rounding()

    def _refuse_lossy_rounding(self) -> None:
        """Refuse scores so small beside the largest that rounding them costs the baselines."""
        table, unit = self.rule.table, 10.0**-self.rule.decimals
        is_coarse = (table != 0) & (np.abs(table) < _COARSE * unit)
        if is_coarse.mean(axis=0).max() < _FEW:
            return

        def least_loss(scores: Floats) -> Fraction:
            plain = map(Values, [*scores.T, scores.mean(axis=1)])
            found = (best_cuts(self.truth, each, self.room, never_stop)[1] for each in plain)
            return min(self.algorithm.sign * score for score in found)

        rounded = self.rule.whole * unit
        if least_loss(np.where(is_coarse, table, rounded)) < least_loss(rounded):
            refuse_doubt(
                f"the best cuts lie among scores below {_COARSE * unit:.0e}, which a weighted mean "
                f"with others up to {np.abs(table).max():.2g} cannot keep apart; tune on their "
                "logarithms or logits",
                as_given=False,
            )

    def _searched_space(self) -> Space:
        """Return the space to search.

        A cut ranges a little beyond all scores, or as far as the user's limits say.
        """
        space, cuts, step = self.algorithm.space, self.rule.cuts, self.request.step
        given = by_name(space.names, self.request.limits or {}, "limits")
        ends = [end for name in cuts if name in given for end in checked_range(name, given[name])]
        low, high = self._all_scores
        spread = high - low or abs(high) or 1
        unit = Fraction(10) ** (math.floor(math.log10(spread) if spread > 1e-300 else -300) - 1)
        if step is not None:
            named = step if isinstance(step, Mapping) else dict.fromkeys(cuts, step)
            stepped = [name for name in cuts if name in named]
            unit = max(steps_by_name(space, stepped, named).values(), default=unit)
        # Whole multiples of the unit that lie strictly outside the scores.
        wide = (
            min([(math.ceil(low / unit) - 1) * unit, *ends]),
            max([(high // unit + 1) * unit, *ends]),
        )
        space = narrowed(
            with_ranges(space, dict.fromkeys(cuts, wide)), self.request.limits, self.request.where
        )
        # A loaded result hands back the order of the cuts as constraints.
        return with_constraints(space, dict.fromkeys(constraints_of(space)))

    @property
    def _all_scores(self) -> Range:
        if self.rule.names:
            low, high = int(self.rule.whole.min()), int(self.rule.whole.max())
            return Fraction(low, 10**self.rule.decimals), Fraction(high, 10**self.rule.decimals)
        values = self.rule.values({})
        return values.number(int(values.keys.argmin())), values.number(int(values.keys.argmax()))

    def _require_searchable(self) -> None:
        if np.abs(self.rule.whole).max(initial=0) > 10**DIGITS:
            raise LimitError("this family was tuned on far smaller scores; tune a new one on these")
        if any(any(form[1 + len(self.rule.names) :]) for form in self._users_constraints):
            raise InputError("where cannot name a cut; narrow the cuts with limits")
        least, most = self._all_scores
        is_narrowed = any(low > least or high <= most for low, high in self.room.ranges)
        if self.free_weights and is_narrowed and not self.steps:
            raise InputError(
                "limits on the cuts need the models' weights to be fixed, or a step; leave them "
                "out, or fix the weights by limits with equal ends"
            )

    @property
    def _users_constraints(self) -> list[Form]:
        own = constraints_of(self.algorithm.space)
        return [form for form in constraints_of(self.space) if form not in own]

    @property
    def _halfway(self) -> list[Fraction]:
        """The cuts that round to the nearest class. Classes that are text count from 0."""
        classes, table = self.algorithm.classes, self.rule.table
        is_a_probability = len(classes) == 2 and table.min() >= 0 and table.max() <= 1
        if is_a_probability or isinstance(classes[0], str) or classes != sorted(classes):
            return [Fraction(2 * place + 1, 2) for place in range(len(classes) - 1)]
        return [(Fraction(str(+a)) + Fraction(str(+b))) / 2 for a, b in pairwise(classes)]  # type: ignore[operator]

    @cached_property
    def profile(self) -> "_Profile":
        """The problem of the weights alone. For one model, its space is a point."""
        names, weighing = self.rule.names, copy.copy(self.algorithm)
        weighing.space = Space.simplex(names) if names else Space.box()
        request = replace(
            self.request,
            limits={name: ranges_of(self.space)[name] for name in names},
            where=[
                as_constraint(weighing.space, f[: len(names) + 1]) for f in self._users_constraints
            ],
            step=self.steps and {name: size for name, size in self.steps.items() if name in names},
        )
        return _Profile(self, weighing, replace(request, step=request.step or None), self._goal)

    @property
    def free_weights(self) -> int:
        return len(self.profile.frame.free)

    def with_best_cuts(self, weights: Setting, check: Check = never_stop) -> Scored:
        check()
        cuts, score = best_cuts(self.truth, self.rule.values(weights), self.room, check)
        own = {name: weights[name] for name in self.rule.names}
        return Scored(own | dict(zip(self.rule.cuts, cuts, strict=True)), score)

    def baselines(self) -> dict[str, Setting | Callable[[], Scored | None]]:
        """Return each model alone and equal weights, with their best cuts, and plain rounding.

        Rounding uses equal weights.
        """
        names = self.rule.names
        plain = self.algorithm.plain_weights(names) if names else {EQUAL: {}}
        rounding = plain[EQUAL] | dict(zip(self.rule.cuts, self._halfway, strict=True))
        tuned = {
            name: partial(self.with_best_cuts, weights, self.runner.check)
            for name, weights in plain.items()
            if len(names) > 1
        }
        return {**tuned, ROUNDING: rounding}

    def landscape(self) -> Landscape:
        return self.profile.landscape()

    def reduced(self) -> Problem:
        return self.profile

    def completed(self, setting: Setting) -> Scored:
        cuts = self.with_best_cuts(setting, self.runner.check).setting
        return Scored(cuts, self.score(cuts))

    def proof(self, start: Scored | None) -> Proof:
        if self.free_weights:
            return _WithWeights(self, self.profile.proof(None))
        return _CutsAlone(self, self.profile.frame.setting(()))

    def rests_on_a_tie(self, answer: Scored, *, is_hurried: bool) -> bool:
        """Tell whether the score changes when the cuts rise by a hair, as a row lies on one."""
        values = self.rule.values(answer.setting)
        cuts = [answer.setting[name] for name in self.rule.cuts]
        least = values.least_keys([cut + Fraction(1, 10**400) for cut in cuts])
        return self.truth.score(np.searchsorted(least, values.keys, side="right")) != answer.score

    def tiling(self) -> Tiling:
        frame, scores = Frame(self.space), dict[Fraction, int]()
        are_weights_fixed = not set(frame.varying) & set(self.rule.names)

        def run(setting: Setting) -> tuple[Iterator[Form], int]:
            number = scores.setdefault(self.score(setting), len(scores))
            return self._separators(setting, only_nearest=are_weights_fixed), number

        cells = empty_map(frame, collapse=False)
        fill_by_separators(frame, run, cells, self.runner.check)
        listed = list(scores)
        return Tiling(frame, cells, lambda leaf: listed[cells.cost(leaf)])

    def _separators(self, setting: Setting, *, only_nearest: bool) -> Iterator[Form]:
        """Yield forms for each row's distance to the cut below it and to the cut above it."""
        rule, rows = self.rule, self.truth.counted
        values, predicted = rule.values(setting), rule.predict(setting)[rows]
        for cut in range(len(rule.cuts)):
            for sign, beside in [(-1, rows[predicted == cut]), (1, rows[predicted == cut + 1])]:
                if only_nearest and len(beside):
                    beside = beside[[(sign * values.keys[beside]).argmin()]]
                for row in beside.tolist():
                    form = [Fraction(0) if rule.names else values.number(row)]
                    form += [Fraction(each, 10**rule.decimals) for each in rule.whole[row].tolist()]
                    form += [-Fraction(other == cut) for other in range(len(rule.cuts))]
                    yield tuple(sign * entry for entry in form)


class _Profile(UndecidedProblem):
    """The problem of the models' weights alone, where each setting gets its best cuts."""

    def __init__(
        self, whole: CutProblem, weighing: ClassifierDefinition, request: Request, goal: Goal
    ) -> None:
        super().__init__(weighing, request, goal)
        self._whole, self.weights, self.groups = whole, whole.weights, whole.groups

    def score(self, setting: Setting) -> Fraction:
        return self.scores([setting], self.runner.check)[0]

    def scores(self, settings: Sequence[Setting], check: Check) -> list[Fraction]:
        return [self._whole.with_best_cuts(setting, check).score for setting in settings]

    def baselines(self) -> dict[str, Setting | Callable[[], Scored | None]]:
        return {}

    def ideal(self) -> Fraction:
        return self._whole.truth.ideal_score

    def undecided(self) -> _native.MixedCuts:
        truth, rows = self._whole.truth, self._whole.truth.counted
        return _native.MixedCuts(
            truth.native, truth.native_rows(rows), self._whole.rule.whole[rows]
        )


class _CutsAlone(Proof):
    """The proof where only the cuts are free, which is one dynamic program."""

    def __init__(self, problem: CutProblem, weights: Setting) -> None:
        self._problem, self._weights = problem, weights
        self._best: Scored | None = None

    def run(self) -> None:
        self._best = self._problem.with_best_cuts(self._weights, self._problem.runner.check)

    def outlook(self) -> Outlook:
        return Outlook(as_float(self.conclude().bound))

    def conclude(self) -> Claim:
        if self._best is None:
            return Claim(self._problem.truth.ideal_score)
        setting, score = self._best
        room = self._problem.room
        cuts = zip(self._problem.rule.cuts, room.ranges, strict=True)
        has_room = room.step is None and all(low < setting[cut] < high for cut, (low, high) in cuts)
        return Claim(score, [setting], (score, score), is_inside_a_cell=has_room)


class _WithWeights(Proof):
    """The proof where weights are free too: it searches them, and adds the answer's best cuts."""

    def __init__(self, problem: CutProblem, search: Proof) -> None:
        self._problem, self._search, self.can_finish = problem, search, search.can_finish

    def run(self) -> None:
        self._search.run()

    def outlook(self) -> Outlook:
        return self._search.outlook()

    def conclude(self) -> Claim:
        claim = self._search.conclude()
        settings = (self._problem.with_best_cuts(weights).setting for weights in claim.settings)
        return replace(claim, settings=settings)
