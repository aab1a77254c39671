"""Findings in sentences, for the page and the command line."""

import math

from exactune._numbers import setting_as_text
from exactune._report import ScoreStyle
from exactune._results._definition import Definition
from exactune._results._validation import OPTIMUM, STABLE, YOURS, Estimate, Validation
from exactune._solve import Finding, Request

_YOURS = "your present setting"
# More data than this many times the present amount is out of the question.
_MOST_GROWTH = 100


def verdict(definition: Definition, finding: Finding, request: Request) -> str:
    style = definition.score_style
    article = "an" if style.overall_name[0] in "aeiouF" else "a"
    found = f"{setting_as_text(finding.setting)}, with {article} {style.overall_name} of "
    found += style.show(finding.score)
    if finding.status == "optimal":
        among = " among the multiples of the step" if request.step is not None else ""
        among += " plus the offset" * bool(request.offset)
        return f"The best setting{among} on these examples is {found}, and that is proved."
    if abs(finding.bound) == math.inf:
        reason = f" {finding.reason}" if finding.reason else ""
        return f"The best setting found is {found}; nothing is proved.{reason}"
    return f"The best setting found is {found}; none is better than {style.show(finding.bound)}."


def title(name: str, finding: Finding) -> str:
    """Return what to call a setting, given its name in `cross_validate`."""
    if name == OPTIMUM and finding.status != "optimal":
        return "best found"
    return _YOURS if name == YOURS else name


def in_a_sentence(name: str) -> str:
    """Return the words for a setting, given its name in `cross_validate`."""
    return {OPTIMUM: "the optimum", STABLE: "the stable setting", YOURS: _YOURS}.get(
        name, repr(name)
    )


def with_error(estimate: Estimate, style: ScoreStyle) -> str:
    """Show a number to the last place of its error's two digits."""
    mean, error = estimate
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
    # The error falls with the root of the count. The margin falls too, since the error gets surer.
    for needed in (math.ceil(count * 1.1**step) for step in range(1, 100)):
        if needed > _MOST_GROWTH * count:
            break
        if (
            abs(gain.mean)
            > validation.margin(candidates, needed) * gain.error * (count / needed) ** 0.5
        ):
            return f"{start}, and about {float(f'{needed - count:.1g}'):,.0f} more would do."
    return f"{start}, and even {_MOST_GROWTH} times as many might not do, so either will serve."
