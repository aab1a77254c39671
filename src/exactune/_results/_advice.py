"""Chooses the one setting to use on new data, and says why. No other place decides that.

The *stable setting* is one that suits many reweightings of the examples, and a *baseline* is one
that people use without tuning. The advice compares the two on held-out examples, and keeps the
baseline unless tuning is likely to gain. Under requirements, only settings that keep a margin
are advised. The *cautions* tell of an optimum that rests on a tie, or lies at the edge of a range
that could be wider.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import Any

from exactune._errors import InputError, LimitError, abridged
from exactune._numbers import (
    MAX_LISTED_PARAMETERS,
    Setting,
    as_text,
    rounded_text,
    setting_in_brief,
)
from exactune._pickles import pickled_as
from exactune._report import ScoreStyle, notebook_html
from exactune._results._definition import Definition
from exactune._results._margin import Margins
from exactune._results._validation import STABLE, YOURS, Validation
from exactune._results._words import in_a_sentence, more_needed, with_error
from exactune._solve import FITTED, Answer, Goal, Problem, Request, in_words
from exactune.geometry.internal import Range, constraints_of, contains, moved, ranges_of, weights_of

# A baseline that nobody chose for these data, such as equal weights, usually loses to the stable
# setting on new ones. So it must lead by this many standard errors to be advised. Where the stable
# setting has a smooth fit to steady it, even that lead is mostly luck, and it takes a clear one.
_TOLERATED_DEFICIT = 1
# About so many independent examples give a useful held-out score.
_USEFUL_EXAMPLES = 10
# More parameters at the edges of their ranges than this share one sentence.
_MOST_EDGES = 4
# An optimum within this share of a range from one end lies at its edge.
_EDGE = Fraction(1, 50)
# The end itself may be a tie, so its score is taken this share of the range inside it.
_JUST_INSIDE = Fraction(1, 1009)


@dataclass(frozen=True, repr=False)
class Advice:
    """The setting to use on new data. `Result.advice` makes it.

    Attributes:
        name: "stable" or a baseline's name, as in `Result.cross_validate`.
        params: The setting. Prices that rest on ties are slightly lowered.
        reason: Why, in a sentence.
        score: The setting's held-out score, or None if no example could be held out.
        error: The standard error of that score, or None.
        warnings: Sentences on what else to know: too few data, the edge of a range, or ties.
        outcomes: For each outcome that `require` names, its held-out value and standard error.

    Example:
        >>> import exactune as et
        >>> from exactune.pricing import Tariff
        >>> advice = et.tune(Tariff(), [[10, 16, 18], [6, 12, 18]] * 10, step=1).advice()
        >>> advice.name, round(advice.score, 2)
        ('stable', 17.0)
    """

    name: str
    params: dict[str, float]
    reason: str
    score: float | None
    error: float | None
    warnings: tuple[str, ...] = ()
    outcomes: dict[str, tuple[float, float]] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("Advice", vars(self))

    def __repr__(self) -> str:
        return "\n".join([*advice_lines(self), *self.warnings])

    def _repr_html_(self) -> str:
        return notebook_html([*advice_lines(self), *self.warnings])


def advice_lines(advice: Advice, setting: str = "") -> list[str]:
    """Return what to use, and why. `setting` is its exact form, where that is known."""
    shown = setting or setting_in_brief(
        {name: Fraction(rounded_text(x)) for name, x in advice.params.items()}
    )
    use = f"For new data, use {in_a_sentence(advice.name)}: {shown}."
    return [use, advice.reason]


def advise(
    validation: Validation, settings: dict[str, Setting], warnings: Sequence[str] = ()
) -> Advice:
    """Choose among the `settings`, which go by their names in the validation."""
    name, reason, doubts = _choose(validation, [n for n in validation.baselines if n in settings])
    problem, setting, loss = validation.resampler.problem, settings[name], 0.0
    if name != STABLE and (safe := validation.definition.off_ties(problem, setting)) != setting:
        reason += f" But {in_a_sentence(name)} rests on ties, which new data would break"
        if safe:
            reason += ", so the advice moves it slightly."
            setting, loss = safe, float(problem.score(setting) - problem.score(safe))
        else:
            # Users know their own setting in practice, so only a clear gain unseats it.
            reason += ", and no setting close by does as well."
            name = name if name == YOURS else STABLE
            setting = settings[name]
    score, error = validation.score(name)
    params = validation.definition.as_params(setting)
    if outcomes := validation.outcomes(name):
        shown = (f"{n} is {with_error(each, ScoreStyle(n))}" for n, each in outcomes.items())
        reason += f" The advice's held-out {', and its '.join(shown)}."
    held_out = {n: (mean, error) for n, (mean, error) in outcomes.items()}
    return Advice(name, params, reason, score - loss, error, (*doubts, *warnings), held_out)


def advisable(
    request: Request, problem: Problem, baselines: dict[str, Setting]
) -> dict[str, Setting]:
    """Return the baselines that the family allows, and that keep a margin on any requirements.

    All but the user's present setting must also keep to the user's limits and constraints.
    """
    # A loaded request has the searched space as its limits, even if the user set none.
    own, searched = (
        (ranges_of(each), set(constraints_of(each)))
        for each in (problem.algorithm.space, problem.space)
    )
    if (request.limits or request.where) and searched != own:
        baselines = {n: x for n, x in baselines.items() if n == YOURS or contains(problem.space, x)}
    if problem.requirements:
        margins = Margins(problem)
        baselines = {name: each for name, each in baselines.items() if margins.safety(each) >= 1}
    return {n: each for n, each in baselines.items() if problem.objective.allows(problem, each)}


def margin_doubts(problem: Problem, stable: Setting) -> list[str]:
    """Warn if even the stable setting, which is then the safest found, lacks a margin."""
    if not problem.requirements or Margins(problem).safety(stable) >= 1:
        return []
    return [
        f"No setting was found that has {in_words(problem.requirements)} with a safe margin on so "
        "few examples. The advice is the safest that was found, and may well fail that on new data."
    ]


def untested_advice(stable: dict[str, float], error: InputError, warnings: Sequence[str]) -> Advice:
    """Return the advice where this error has prevented the held-out scores."""
    reason = (
        "It suits these examples, but the data are too few to tell how it does on others: that "
        "takes at least two independent examples or groups, and about ten for a useful answer."
    )
    if isinstance(error, LimitError):
        reason = f"It suits these examples, but nothing is known of others: {error}."
    return Advice(STABLE, stable, reason, None, None, tuple(warnings))


def _choose(validation: Validation, baselines: list[str]) -> tuple[str, str, list[str]]:
    """Return the name of the setting to use, the reason for it, and any doubts.

    One tuned setting meets one untuned baseline, its *rival*. A held-out gain or loss of more than
    `margin` standard errors decides. Within that noise the tuned setting wins, unless the user or
    an expert chose the rival, or the rival leads by `_TOLERATED_DEFICIT`.
    """
    tuned, rivals = _tuned(validation, baselines), [name for name in baselines if name != FITTED]
    if not rivals and validation.resampler.problem.requirements:
        return tuned, "Requirements need a margin to hold on new data, which no baseline has.", []
    if not rivals:
        reason = "It suits many reweightings of the examples, and there is no baseline to beat."
        return tuned, reason, []
    rival = _rival(validation, rivals)
    # The stable setting and the smooth fit each have a chance to unseat the user's by luck.
    candidates = 2 if rival == YOURS and FITTED in baselines else 1
    gain, margin = validation.gain(tuned, over=rival), validation.margin(candidates)
    found = _in_words(validation, tuned, rival)
    doubts = _tie_doubts(validation, tuned, rival)
    examples = validation.resampler.problem.objective.examples
    if (worth := validation.definition.independent_examples(examples)) < 2:
        doubts.insert(0, _overlap_doubt(worth))
        # The standard error supposes `unit_count` independent examples. Widen it for `worth`.
        if not gain.exceeds(margin * (validation.unit_count / worth) ** 0.5):
            return rival, f"{found}, but the examples overlap too much to trust that.", doubts
    if gain.exceeds(margin):
        return tuned, f"{found}.", doubts
    if (-gain).exceeds(margin):
        return rival, f"{found}, which is a loss.", doubts
    doubts.insert(0, more_needed(validation, gain, candidates))
    is_established = rival == YOURS or validation.definition.has_expert_baselines
    tolerated = margin if FITTED in baselines else _TOLERATED_DEFICIT
    if is_established or not gain.exceeds(-tolerated):
        return rival, f"{found}, which is within the noise.", doubts
    return tuned, f"{found}: within the noise, but tuning tends to beat such a baseline.", doubts


def _tuned(validation: Validation, baselines: list[str]) -> str:
    """Return the stable setting's name, unless the smooth fit is significantly better."""
    is_beaten = FITTED in baselines and validation.gain(FITTED, STABLE).exceeds(validation.margin())
    return FITTED if is_beaten else STABLE


def _overlap_doubt(worth: float) -> str:
    return (
        f"The data are too few to tell: the examples share so many rows that they amount to "
        f"{worth:.1f} separate ones. About {math.ceil(_USEFUL_EXAMPLES / worth)} times as many "
        "different rows would do."
    )


def _rival(validation: Validation, baselines: list[str]) -> str:
    """Return the default baseline, unless the best of all is significantly better."""
    # The default is the user's own baseline, or else the family's usual one, or else the first.
    preferred = (YOURS, *validation.definition.usual_baselines, *baselines)
    default = next(name for name in preferred if name in baselines)
    best = max(baselines, key=lambda name: validation.gain(name, over=default).mean)
    is_clear = validation.gain(best, over=default).exceeds(validation.margin(len(baselines) - 1))
    return best if is_clear else default


def _in_words(validation: Validation, tuned: str, rival: str) -> str:
    subject = "The stable setting" if tuned == STABLE else "The smooth fit"
    where = f", with both run in {validation.tool}," if validation.tool else ""
    gain = with_error(validation.gain(tuned, over=rival), validation.definition.score_style)
    return f"{subject}'s held-out gain over {in_a_sentence(rival)}{where} is {gain}"


def _tie_doubts(validation: Validation, tuned: str, rival: str) -> list[str]:
    """Warn if a gain is clear only under the family's own rule for ties."""
    # `own` is the gain as the family scores it. `validation.gain` scores in the outside tool that
    # users run the setting in, if there is one.
    own = validation.difference(validation.scores(tuned), validation.scores(rival))
    margin, style = validation.margin(), validation.definition.score_style
    if not own.exceeds(margin) or validation.gain(tuned, over=rival).exceeds(margin):
        return []
    return [
        f"Ties decide the comparison: the gain is {with_error(own, style)} under the rule for "
        f"ties that was tuned with, but {validation.tool} breaks them in its own way."
    ]


def cautions(
    definition: Definition,
    request: Request,
    problem: Problem,
    answer: Answer,
    *,
    on_ties: bool = True,
) -> list[str]:
    """Return sentences on an optimum that lies at the edge of a range, or rests on a tie."""
    edges = list(_edges(definition, request, problem, answer))
    found = [
        f"The best score is reached at or near the {side} end of the range of {name}, "
        f"{as_text(end)}; a wider range may hold a better setting."
        for name, side, end in edges
    ]
    if len(names := list(dict.fromkeys(name for name, _, _ in edges))) > _MOST_EDGES:
        found = [
            "The best score is reached at or near an end of the ranges of "
            f"{abridged(names, _MOST_EDGES)}; wider ranges may hold a better setting."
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
        free = request.again(problem.objective.examples, limits=None, baseline=None)
        try:
            return ranges_of(definition.prepare(free, Goal.SCORE).space)
        except InputError:  # The limits are what makes the search possible.
            return ranges_of(definition.space)

    for name, (low, high) in ranges_of(answer.space).items():
        for place, (side, end, other) in enumerate([("lower", low, high), ("upper", high, low)]):
            is_chosen = definition.has_chosen_ranges and name not in weights_of(answer.space)
            # An end can move if the family merely chose it, or if the user's limits set it. A
            # chosen end of 0 is mostly a natural one. `place` is 0 for the lower end, 1 for the
            # upper.
            can_widen = low < high and ((is_chosen and end != 0) or unlimited()[name][place] != end)
            if can_widen and _reaches(problem, answer, name, end, other):
                yield name, side, end


def _reaches(problem: Problem, answer: Answer, name: str, end: Fraction, other: Fraction) -> bool:
    """Say whether the optimum is close to an end, or scores the same there."""
    if abs(answer.setting[name] - end) <= _EDGE * abs(other - end):
        return True
    # Two plain runs for each of many parameters would take longer than the search.
    if len(answer.setting) > MAX_LISTED_PARAMETERS:
        return False
    there = moved(answer.space, answer.setting, name, end + _JUST_INSIDE * (other - end))
    return contains(answer.space, there) and problem.score(there) == answer.score
