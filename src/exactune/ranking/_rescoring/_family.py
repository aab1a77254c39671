"""The public family `Rescoring`, which chooses among candidates by a weighted sum of features.

The parameters are the features' weights. A weight is *open* if the user gave it no range. Each run
then gives it one that suits the feature's spread, unless `limits` do.
"""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, LimitError, listing, refuse_doubt, require_choice
from exactune._numbers import Number, Setting, as_text
from exactune._report import ScoreStyle
from exactune._results import Definition, Family
from exactune._solve import Goal, Problem, Request, undecided_domain
from exactune.geometry.internal import (
    Range,
    Space,
    checked_range,
    distinct_names,
    ranges_of,
    setting_in,
    space_as_plain,
    space_from_plain,
    with_ranges,
)
from exactune.ranking._metrics import Metric
from exactune.ranking._rescoring._examples import MAX_SIZE, Candidates, as_candidates
from exactune.ranking._rescoring._features import Features
from exactune.ranking._rescoring._objective import AS_LISTED, FirstCandidates, RankedCandidates

Weights = Iterable[str] | Mapping[str, Number | tuple[Number, Number] | None]

# The range of an open weight until the features are known.
_OPEN = (Fraction(-(10**305)), Fraction(10**305))
# At the end of an open weight's range, its feature moves the sums about this many times as much as
# the features with given weights do.
_REACH = 50
# A cost falls with the merit in at least twice as many lists as it rises in.
_COST_TREND = -1 / 3
# Sorted rows are refused if ties could give away the answers of this share of the lists.
_TELLING_SHARE = 0.05
# What the score is called without a metric, by what the candidates come with.
_STYLES = {
    "gains": ScoreStyle("gain"),
    "errors": ScoreStyle("errors"),
    "lengths": ScoreStyle("error rate", is_a_share=True, is_pooled=True),
}


class RescoringDefinition(Definition):
    """The definition of `Rescoring`. The candidates decide whether it counts gains or errors."""

    has_chosen_ranges = True
    usual_baselines = (AS_LISTED,)

    def __init__(self, features: Weights, metric: str | None) -> None:
        # Whether the first weight is 1 only because the user gave a plain list of names.
        self.is_a_list = not isinstance(features, Mapping)
        names = distinct_names(features, "the features")
        given = features if isinstance(features, Mapping) else {names[0]: 1}
        # The ranges of the weights that are not open.
        self._given = {
            name: checked_range(name, ends if isinstance(ends, Iterable) else (ends, ends))
            for name, ends in given.items()
            if ends is not None
        }
        self.space = Space.box(**dict.fromkeys(names, _OPEN) | self._given)
        self.metric = None if metric is None else Metric(metric, 1)
        self.restore_decided({"scored_by": "gains", "signed": []})

    def __repr__(self) -> str:
        def shown(ends: Range) -> str:
            low, high = map(as_text, ends)
            return "None" if ends == _OPEN else low if low == high else f"({low}, {high})"

        ranges = ", ".join(f"{n!r}: {shown(ends)}" for n, ends in ranges_of(self.space).items())
        features = list(self.space.names) if self.is_a_list else f"{{{ranges}}}"
        return f"{self.name}({features}{f', metric={self.metric.name!r}' if self.metric else ''})"

    @property
    def score_kind(self) -> str:
        return self.metric.title if self.metric else "the first candidate"

    def prepare(self, request: Request, goal: Goal) -> Problem:
        features = Features(candidates := as_candidates(request.examples), self.space.names)
        self._refuse_unfit(candidates, request)
        decided = copy.copy(self)
        signed = [name for name, column in features.columns.items() if column.min() < 0]
        decided.restore_decided({"scored_by": list(candidates._judged)[-1], "signed": signed})
        domain = undecided_domain(self._searched(features, request), request, goal)
        if goal is Goal.TUNE and not candidates._as_given:
            if self.is_a_list:
                _refuse_a_leading_cost(candidates, features, request)
            _refuse_a_telling_order(candidates, domain.space)
        if self.metric is None:
            objective = FirstCandidates(decided, candidates, features)
            problem = Problem.of(objective, domain, request)
            if not problem.shares @ objective.lengths.values:
                raise InputError("all lengths are 0, so there is no rate; leave them out")
            return problem
        ranked = RankedCandidates(decided, candidates, features, self.metric)
        problem = Problem.of(ranked, domain, request)
        if not (weights := problem.weights * (candidates._best > 0)).any():
            raise InputError(f"no list has a gain above 0, so there is no {self.metric.title}")
        return replace(problem, weights=weights)

    def _refuse_unfit(self, candidates: Candidates, request: Request) -> None:
        """Refuse candidates that lack what the request needs."""
        if not candidates._judged:
            raise InputError(
                "these candidates have no gains or errors, so they can only be applied; name the "
                "column of either, as with --gains or --errors"
            )
        if self.metric and "gains" not in candidates._judged:
            raise InputError(f"{self.metric.title} takes gains as its grades, and not errors")
        if request.require and (self.metric or not candidates._amounts):
            raise InputError(
                "require limits the candidates' amounts, such as a cost, where only the first "
                "counts; give Candidates some amounts, and Rescoring no metric"
            )

    def _searched(self, features: Features, request: Request) -> Space:
        """Return the space with a range for each open weight that has no limits."""
        ranges = ranges_of(self.space)
        spreads = dict(zip(ranges, features.spreads.tolist(), strict=True))
        for name in (name for name in spreads if 0 < spreads[name] < 1 / MAX_SIZE):
            raise LimitError(
                f"{name!r} varies by less than {1 / MAX_SIZE:g} within most lists; scale it up or, "
                "for a probability, take its logarithm"
            )
        given = {name: max(map(abs, ends)) for name, ends in self._given.items()}
        reach = _REACH * (max([0, *(x * spreads[name] for name, x in given.items())]) or 1)
        limited = request.limits if isinstance(request.limits, Mapping) else {}
        for name in ranges.keys() - given.keys() - limited.keys():
            # A feature that never varies within a list decides nothing, and gets the weight 0.
            end = Fraction(f"{reach / spreads[name]:.0e}" if spreads[name] else 0)
            ranges[name] = -end, end
        return with_ranges(self.space, ranges)

    def checked_setting(self, params: Mapping[str, Number], what: str) -> Setting:
        """Take any weights, since the ranges only say where to search. Fixed ones may be left out.

        Only the ratios matter, so under a list of names the first weight is brought to 1.
        """
        fixed = {name: low for name, (low, high) in self._given.items() if low == high}
        given = {**fixed, **params} if isinstance(params, Mapping) else params
        setting = setting_in(Space.box(**dict.fromkeys(self.space.names, _OPEN)), given, what)
        unit = first if (first := setting[self.space.names[0]]) > 0 and self.is_a_list else 1
        return {name: weight / unit for name, weight in setting.items()}

    def apply(self, data: Any, setting: Setting, **options: Any) -> NDArray[np.int64]:
        if options:
            raise InputError(f"rescoring takes no options, but was given {listing(options)}")
        return Features(as_candidates(data), self.space.names).ranks(setting)

    def settings(self) -> dict[str, Any]:
        return {
            "names": list(self.space.names),
            "ranges": None if self.is_a_list else space_as_plain(Space.box(**self._given)),
            "metric": self.metric and self.metric.name,
        }

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        features = settings["names"]
        if settings["ranges"] is not None:
            features = dict.fromkeys(features) | ranges_of(space_from_plain(settings["ranges"]))
        return cls(features, settings["metric"])

    def decided(self) -> dict[str, Any]:
        return {"scored_by": self.scored_by, "signed": self.signed}

    def restore_decided(self, decided: dict[str, Any]) -> None:
        """`scored_by` is a key of `_STYLES`, and `signed` has the features with values below 0."""
        require_choice("kind of score", decided["scored_by"], list(_STYLES))
        self.scored_by, self.signed = decided["scored_by"], list[str](decided["signed"])
        self.is_maximised = self.scored_by == "gains"
        self.score_style = ScoreStyle(self.metric.title) if self.metric else _STYLES[self.scored_by]

    def content(self, examples: Iterable[Any]) -> object:
        own = as_candidates(examples)
        features = [own._features.get(name) for name in self.space.names]
        return [own._starts.astype(np.int64), features, own._judged, own._amounts]

    def example_ids(self, given: Any) -> Sequence[object]:
        return list(as_candidates(given)._ids)


def _refuse_a_leading_cost(candidates: Candidates, features: Features, request: Request) -> None:
    """Refuse to give the weight 1, unasked, to a feature that needs a negative one."""
    first, count = next(iter(features.columns)), len(features.columns)
    if any(each.name == first and each.direction < 0 for each in request.requirements):
        symptom = "has a budget"
    # A feature that falls with the merit on its own may still rise with it beside the others.
    elif (
        candidates._trend(first) < _COST_TREND
        and features.fit_to_the_best(np.ones(len(candidates)), np.zeros(count))[0] < 0
    ):
        symptom = "is lower for better candidates"
    else:
        return
    refuse_doubt(
        f"{first!r} {symptom}, like a cost, but the first feature has the weight 1; put "
        f"another first, or fix its weight at -1, as in --features {first}=-1,... or "
        f"{{{first!r}: -1, ...}}",
        as_given=False,
    )


def _refuse_a_telling_order(candidates: Candidates, space: Space) -> None:
    """Refuse rows with the best first, if weights of 0 would win by leaving ties to that order."""
    if not candidates._is_sorted_by_merit:
        return
    is_tied = candidates._merits < candidates._by_row(candidates._best)
    for name in (name for name, (low, high) in ranges_of(space).items() if low * high > 0):
        is_tied &= candidates._centred(candidates._features[name]) == 0
    if candidates._reduced(np.logical_or, is_tied).mean() > _TELLING_SHARE:
        refuse_doubt(
            "each list's best row is its first, so ties between sums would give the answers away; "
            "shuffle the rows, or put them in the order that new lists will have",
            as_given=False,
        )


class Rescoring(Family, definition=RescoringDefinition):
    """Tunes the weights with which candidates' features are added up to choose among them.

    Within a list, the candidate with the highest sum comes first, and among equal sums the earlier
    row. The examples are one `Candidates`. With no metric, the score is the mean gain of the first
    candidates, their mean errors, or their error rate. `Result.apply` takes `Candidates`, and gives
    each row its rank within its list, from 1.

    A float stands for the decimal that it prints as, so 0.1 + 0.2 ties with 0.3, and nothing is
    rounded. A cell that only the floats' last digits open counts as a tie. The proof covers the
    ends of the ranges, and weights of 0 that leave two candidates of a list alike.

    At the end of a wide range, its feature moves the sums about 50 times as much as the first does,
    by their median spreads within lists. `Result.space` has the ranges. A feature that never varies
    within a list gets the weight 0. Only the ratios of weights matter, so `baseline`, `evaluate`
    and `params=` take weights of any size, and fixed ones may be left out.

    Args:
        features: The names. The first has the weight 1, and each other may have either sign, within
            a wide range that suits its spread, or within the `limits` of `tune`. Or a mapping that
            gives each name a number, which fixes it, `(low, high)`, or None for such a wide range.
        metric: One of `Fusion`'s, such as "ndcg@10". It takes the gains as grades, and leaves out
            the lists that have none above 0.

    Raises:
        InputError: If a name is repeated, a range is not two numbers, or the metric is unknown.

    Example:
        The acoustic score alone makes an error, which the language model's puts right.

        >>> import exactune as et
        >>> from exactune.ranking import Candidates, Rescoring
        >>> scores = {"acoustic": [-1, -2, -1, -5], "lm": [-9, -6, -8, -7]}
        >>> lists = Candidates(scores, ["u1", "u1", "u2", "u2"], errors=[1, 0, 0, 2])
        >>> result = et.tune(Rescoring(["acoustic", "lm"]), lists)
        >>> result.score, result.apply(lists, params="optimum").tolist()
        (Fraction(0, 1), [2, 1, 1, 2])
    """

    def __init__(self, features: Weights, *, metric: str | None = None) -> None:
        super().__init__(features, metric)
