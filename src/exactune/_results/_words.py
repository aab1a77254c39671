"""An answer and its held-out scores as people read them: sentences, tables and pandas frames.

The printed summary, the page and the notebook share this wording. A *held-out* score comes from
examples that the setting was not tuned on. Settings go by their names in `cross_validate`:
`OPTIMUM`, `STABLE`, `YOURS` for the user's own baseline, or the name of another baseline.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from exactune._numbers import Setting, as_text, exact, rounded_text, setting_as_text
from exactune._report import ScoreStyle, Section, notebook_html
from exactune._results._definition import Definition
from exactune._results._validation import (
    OPTIMUM,
    STABLE,
    YOURS,
    Estimate,
    HeldOut,
    Validation,
    distinct,
)
from exactune._solve import Answer, Request, Scored, in_words
from exactune.geometry.internal import Range, Step

_YOURS = "your present setting"
_STOPPED_BY = {
    "gap": "the search stopped within the gap",
    "unproved": "the search ended without a proof",
    "time_limit": "the time ran out",
    "interrupted": "the search was interrupted",
    "limit": "there were too many cells or ties for the memory",
}
# More data than this many times the present amount is out of the question.
_MOST_GROWTH = 100
# With more than `_MOST_BASELINES`, only the `_BEST_BASELINES` best are shown for their scores.
_MOST_BASELINES, _BEST_BASELINES = 10, 4
# The most ranges in a sentence.
_SPOKEN_RANGES = 6
if TYPE_CHECKING:
    import pandas as pd


def verdict(definition: Definition, answer: Answer, request: Request) -> str:
    """Say in a few lines what was found, and how much of it is proved."""
    style, setting = definition.score_style, definition.setting_in_words(answer.setting)
    lines = [f"Best setting: {setting}"]
    if setting != setting_as_text(answer.setting):
        lines.append(f"All {len(answer.setting)} values are in --json, or in the result's params.")
    if requirements := request.requirements:
        has = " and ".join(f"{name} {rounded_text(x)}" for name, x in answer.outcomes.items())
        lines.append(f"Only settings with {in_words(requirements)} count. This one has {has}.")
    if answer.status != "optimal":
        lines.append(f"Not proved optimal: {_STOPPED_BY[answer.status]}.")
        lines += [answer.reason] if answer.reason else []
        if answer.bound not in (math.inf, -math.inf):
            bound = style.show(answer.bound)
            lines.append(f"No setting's {style.overall_name} is better than {bound}.")
    elif request.step is None:
        lines.append("Proved optimal on the given examples.")
        lines.append(
            "No setting in the ranges, ends included, does better, unless by an exact tie."
        )
    else:
        among = f"the multiples of {_one_or_several(request.step, 'the steps')}"
        if request.offset:
            among += f" plus {_one_or_several(request.offset, 'the endings')}"
        lines.append(f"Proved optimal among {among} on the given examples.")
    if answer.on_boundary:
        lines.append("This score rests on a tie: the slightest change of the setting may lose it.")
    if any("/" in as_text(value) for value in answer.setting.values()):
        lines.append("No short decimal will do; decimals only approximate these fractions.")
    return "\n".join(lines)


def _one_or_several(step: Step, several: str) -> str:
    sizes = set(step.values()) if isinstance(step, Mapping) else {step}
    return as_text(exact(sizes.pop(), "the step")) if len(sizes) == 1 else several


def title(name: str, answer: Answer) -> str:
    """Return what to call a setting, given its name in `cross_validate`."""
    if name == OPTIMUM and answer.status != "optimal":
        return "best found"
    return _YOURS if name == YOURS else name


def notable_baselines(
    definition: Definition, baselines: Mapping[str, Scored], advised: str = ""
) -> dict[str, Scored]:
    """Return the baselines to show to people, by their names in `cross_validate`.

    Of many, those are the best few, the usual ones, the user's own and the advised one.
    """
    named = {distinct(name): each for name, each in baselines.items()}
    if len(named) <= _MOST_BASELINES:
        return named
    ranked = sorted(named, key=lambda name: definition.sign * named[name].score)
    kept = {*ranked[:_BEST_BASELINES], *definition.usual_baselines, YOURS, advised}
    return {name: named[name] for name in ranked if name in kept}


def in_a_sentence(name: str) -> str:
    """Return the words for a setting, given its name in `cross_validate`."""
    words = {OPTIMUM: "the optimum", STABLE: "the stable setting", YOURS: _YOURS}
    return words.get(name, repr(name))


def with_error(estimate: Estimate, style: ScoreStyle) -> str:
    """Return "mean +/- error", both rounded at the error's second significant digit."""
    mean, error = estimate
    # A percentage keeps its fixed decimals, and an error that is only rounding noise shows as 0.
    # Adding 0 turns -0.0 into 0.0.
    if error > abs(mean) * 1e-9 and math.isfinite(error) and not style.is_a_share:
        places = 1 - math.floor(math.log10(error))
        return " +/- ".join(f"{round(x, places) + 0:,.{max(places, 0)}f}" for x in estimate)
    return f"{style.show(mean + 0, 4)} +/- {style.show(error if style.is_a_share else 0)}"


def more_needed(validation: Validation, gain: Estimate, candidates: int = 1) -> str:
    """Say how much more data would settle a difference that is within the noise."""
    count, kind = validation.unit_count, "groups" if validation.has_groups else "examples"
    if not gain.error:
        return f"The two score the same on all {count:,} {kind}."
    start = f"The data are too few to tell them apart: there are {count:,} independent {kind}"
    # Try counts that grow by 10%. The error falls with the root of the count. The `margin`, which
    # is the standard errors that a clear gain needs, falls too.
    for needed in (math.ceil(count * 1.1**step) for step in range(1, 100)):
        if needed > _MOST_GROWTH * count:
            break
        error = gain.error * (count / needed) ** 0.5
        if abs(gain.mean) > validation.margin(candidates, needed) * error:
            return f"{start}, and about {float(f'{needed - count:.1g}'):,.0f} more would do."
    return f"{start}, and even {_MOST_GROWTH} times as many might not do, so either will serve."


def ranges_sentence(
    ranges: Mapping[str, Range], error: float | None, style: ScoreStyle, *, is_limited: bool = False
) -> str:
    """Say how far the advice's parameters can move. `error` is the loss that is tolerated.

    `is_limited` says that requirements narrow the ranges too.
    """
    parts = [
        f"{n} {rounded_text(low)} to {rounded_text(high)}" for n, (low, high) in ranges.items()
    ]
    if len(parts) > _SPOKEN_RANGES + 1:
        parts[_SPOKEN_RANGES:] = [f"and {len(parts) - _SPOKEN_RANGES} more"]
    cost = f"at most {style.show(error, 2)}" if error else "nothing"
    cost += ", and keeps the requirements' margin," if is_limited else ""
    return f"Changing one costs {cost} within these ranges: {', '.join(parts)}."


def ranges_table(
    ranges: Mapping[str, Range], setting: Setting, error: float | None, style: ScoreStyle
) -> Section:
    """Return the page's table of how far each parameter of the advised `setting` can move."""
    rows = [
        [name, *map(rounded_text, (low, setting[name], high))]
        for name, (low, high) in ranges.items()
    ]
    loss = f"at most {style.show(error, 2)} worse, one standard error" if error else "no worse"
    note = (
        f"Within each range, the {style.overall_name} on these examples is {loss}. One parameter "
        "moves at a time, and any other weights make room for it."
    )
    return Section("How much each parameter matters", note, ["", "from", "advised", "to"], rows)


class HeldOutScores(dict[str, HeldOut]):
    """Each named setting's held-out score: a dictionary that a notebook shows as a table."""

    def __init__(self, scores: Mapping[str, HeldOut], style: ScoreStyle) -> None:
        super().__init__(scores)
        self._style = style

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def _repr_html_(self) -> str:
        rows = []
        for name, (score, error, gain, gain_error) in self.items():
            rows.append([name, with_error(Estimate(score, error), self._style)])
            if gain is not None and gain_error is not None:
                rows[-1].append(with_error(Estimate(gain, gain_error), self._style))
        header = ["", f"held-out {self._style.overall_name}", "gain over the best baseline"]
        note = "With standard errors. Held-out scores are not proved."
        return notebook_html([], Section("", note, header[: max(map(len, rows))], rows))


def data_frame(
    rows: Sequence[Mapping[str, Any]], names: Sequence[str] | None = None
) -> pd.DataFrame:
    """Return the rows as a frame, in which None is a missing number. `names` are its index."""
    try:
        import pandas as pd
    except ImportError:
        raise ImportError("to_frame needs pandas; pip install pandas") from None
    filled = [{key: math.nan if x is None else x for key, x in row.items()} for row in rows]
    return pd.DataFrame(filled, None if names is None else pd.Index(names, name="name"))


def beside(params: Mapping[str, float], facts: Mapping[str, Any]) -> dict[str, Any]:
    """Join parameters and facts in one row. A parameter with a fact's name gets `params_` first."""
    return {f"params_{n}" if n in facts else n: x for n, x in params.items()} | dict(facts)
