"""An answer in words or as JSON."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from exactune._api import LIMIT_ADVICE
from exactune._numbers import Setting, as_text, as_texts, setting_as_text
from exactune._report import aligned
from exactune._results import (
    OPTIMUM,
    Baseline,
    Comparison,
    Family,
    Result,
    definition_of,
    in_a_sentence,
    record_of,
)
from exactune.cli._assessment import Assessment

_COVERED = "No setting in the ranges, ends included, does better, unless by an exact tie."
_STOPPED_BY = {
    "gap": "the search stopped within the gap",
    "time_limit": "the time ran out",
    "interrupted": "the search was interrupted",
    "limit": f"there were too many cells or ties for the memory; {LIMIT_ADVICE}",
}


def percent(score: Fraction | float) -> str:
    return f"{float(score):.2%}"


def _steps(step: Any, several: str = "the steps") -> str:
    sizes = set(step.values()) if isinstance(step, dict) else {step}
    return as_text(*sizes) if len(sizes) == 1 else several


@dataclass(frozen=True)
class Summary:
    """With no bound, it describes one setting that was only scored."""

    # Of several that were compared, the chosen one.
    family: Family
    setting: Setting
    score: Fraction
    baselines: Mapping[str, Baseline]
    bound: Fraction | None = None
    status: str = "evaluated"
    on_boundary: bool = False
    step: Fraction | Setting | None = None
    result: Result | None = None
    # The chosen family's name, among those that `Tuning.run` was given.
    choice: str = ""
    comparison: Comparison | None = None
    assessment: Assessment = field(default_factory=Assessment)
    # What the search took or, in a comparison, each search on average.
    seconds: float = 0
    # The exact form of each baseline's `params`.
    baseline_settings: Mapping[str, Setting] = field(default_factory=dict)

    @classmethod
    def of(cls, result: Result, step: Fraction | Setting | None = None) -> "Summary":
        return cls(
            result.family,
            result.exact_params,
            result.score,
            result.baselines,
            Fraction(result.bound),
            result.status,
            result.on_boundary,
            step,
            result,
            baseline_settings={
                name: each.setting for name, each in record_of(result).answer.baselines.items()
            },
        )

    @property
    def score_name(self) -> str:
        return definition_of(self.family).score_style.name

    @property
    def advised(self) -> Setting | None:
        """The advised setting, if there is one and it is not just the optimum."""
        name, setting = record_of(self.result).setting_to_use() if self.result else (OPTIMUM, {})
        return None if name == OPTIMUM else setting

    @property
    def code_heading(self) -> str:
        """A line that says which setting the printed code is for."""
        if self.result is None:
            return "The code below is for this setting."
        return f"The code below is for {in_a_sentence(record_of(self.result).setting_to_use()[0])}."

    def verdict(self, shown: Callable[[Fraction], str] = percent) -> str:
        if self.bound is None:
            return f"Setting: {setting_as_text(self.setting)}"
        lines = [f"Best setting: {setting_as_text(self.setting)}"]
        if self.status == "optimal":
            among = "" if self.step is None else f" among the multiples of {_steps(self.step)}"
            if self.result and (offset := record_of(self.result).request.offset):
                among += f" plus {_steps(offset, 'the endings')}"
            lines.append(f"Proved optimal{among} on the given examples.")
            if self.step is None:
                lines.append(_COVERED)
        else:
            lines.append(
                f"Not proved optimal: {_STOPPED_BY[self.status]}. "
                f"No setting's {self.score_name} is better than {shown(self.bound)}."
            )
        if self.on_boundary:
            lines.append(
                "This score rests on a tie: the slightest change of the setting may lose it."
            )
        if any("/" in as_text(value) for value in self.setting.values()):
            lines.append("No short decimal will do; decimals only approximate these fractions.")
        return "\n".join(lines)

    def as_text(self) -> str:
        own_name = "this setting" if self.bound is None else "best setting"
        rows = [["", f"mean {self.score_name}"], [own_name, percent(self.score)]]
        rows += [[name, percent(baseline.score)] for name, baseline in self.baselines.items()]
        return f"{self.verdict()}\n\n{aligned(rows)}"

    def as_json(self, facts: Mapping[str, Any]) -> str:
        answer = {
            "params": definition_of(self.family).as_params(self.setting),
            "exact_params": as_texts(self.setting),
            "score": float(self.score),
            "bound": None if self.bound is None else float(self.bound),
            "status": self.status,
            "on_boundary": self.on_boundary,
            "baselines": {
                name: {"params": baseline.params, "score": float(baseline.score)}
                for name, baseline in self.baselines.items()
            },
        }
        return json.dumps({**answer, **facts}, indent=2)
