"""Findings in sentences, for the page and the command line."""

import math
from collections.abc import Mapping

from exactune._numbers import Setting, setting_as_text
from exactune.report import ScoreStyle
from exactune.results._record import Record
from exactune.results._validation import OPTIMUM, STABLE, HeldOut
from exactune.search import Finding

# A gain of fewer standard errors than this is within the noise.
_NOISE = 2
_YOURS = "your present setting"


def verdict(record: Record) -> str:
    finding, style = record.finding, record.definition.score_style
    article = "an" if style.overall_name[0] in "aeiouF" else "a"
    found = f"{setting_as_text(finding.setting)}, with {article} {style.overall_name} of "
    found += style.show(finding.score)
    if finding.status == "optimal":
        among = " among the multiples of the step" if record.request.step is not None else ""
        return f"The best setting{among} on these examples is {found}, and that is proved."
    if abs(finding.bound) == math.inf:
        return f"The best setting found is {found}; nothing is proved."
    return f"The best setting found is {found}; none is better than {style.show(finding.bound)}."


def title(name: str, finding: Finding) -> str:
    """Return what to call a setting, given its name in `cross_validate`."""
    if name == OPTIMUM and finding.status != "optimal":
        return "best found"
    return _YOURS if name == "baseline" else name


def best_baseline(held_out: Mapping[str, HeldOut]) -> str | None:
    names = [name for name in held_out if name not in (OPTIMUM, STABLE)]
    return max(names, key=lambda name: held_out[name].gain or 0, default=None)


def advised(held_out: Mapping[str, HeldOut]) -> str:
    """Name the stable setting, or the best baseline if the gain over it is within the noise."""
    _, _, gain, error = held_out[STABLE]
    is_clear = gain is None or error is None or gain > _NOISE * error
    return STABLE if is_clear else best_baseline(held_out) or STABLE


def advice(
    style: ScoreStyle, held_out: Mapping[str, HeldOut], stable: Setting, separator: str = " "
) -> str:
    _, _, gain, error = held_out[STABLE]
    use = f"For new data, use the stable setting: {setting_as_text(stable)}."
    if gain is None or error is None:
        return use
    rival = best_baseline(held_out)
    rival = _YOURS if rival == "baseline" else repr(rival)
    found = f"Its held-out gain over {rival} is "
    found += f"{style.show(gain, 3)} +/- {style.show(error, 2)}"
    if advised(held_out) == STABLE:
        return f"{use}{separator}{found}."
    finding = "a loss" if gain < -_NOISE * error else "within the noise"
    sentences = [
        f"The stable setting is {setting_as_text(stable)}.",
        f"{found}, which is {finding}.",
    ]
    return separator.join([*sentences, f"For new data, use {rival}."])
