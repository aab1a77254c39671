"""How an answer is likely to do on new data, and which setting to use there."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from exactune._errors import InputError
from exactune._numbers import setting_as_text
from exactune._report import aligned
from exactune._results import Record, advice_lines, cautions

_WIDTH = 100


@dataclass(frozen=True)
class Assessment:
    """What a command says about new data, as text and for JSON."""

    text: str = ""
    facts: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def lacking(cls, reason: str) -> "Assessment":
        return cls(f"Nothing is known about new data: {reason}.")

    @classmethod
    def without_advice(cls, record: Record) -> "Assessment":
        """Return only the warnings about the ranges. The verdict has any on ties."""
        problem = record.get_resampler().problem
        found = cautions(record.definition, record.request, problem, record.answer, on_ties=False)
        return cls(wrapped(found), {"warnings": found} if found else {})

    @classmethod
    def of(cls, record: Record) -> "Assessment":
        try:
            advice = record.advice()
        except InputError as error:
            return cls.lacking(str(error))
        except MemoryError:
            record.get_resampler().is_quick = False
            return cls.lacking("the memory ran out")
        facts = {
            "stable": record.definition.as_params(record.stable_setting()),
            "advised": advice.name,
            "advice": vars(advice),
        }
        use, reason = advice_lines(advice, setting_as_text(record.setting_to_use()[1]))
        text = f"{use}\n{wrapped([reason, *advice.warnings])}"
        if advice.score is None:
            return cls(text, facts)
        facts["held_out"] = {name: each._asdict() for name, each in record.held_out.items()}
        return cls(f"{_held_out_table(record)}\n\n{text}", facts)


def wrapped(sentences: Iterable[str]) -> str:
    """Start each sentence on a line of its own, and break it only at spaces."""
    lines = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(lines.fill, sentences))


def _held_out_table(record: Record) -> str:
    style, validation = record.definition.score_style, record.validation()
    rows = [["held out, not proved", style.overall_name, "standard error"]]
    rows[0] += [f"in {validation.tool}"] * bool(validation.tool)
    for name, each in record.held_out.items():
        rows.append([name, style.show(each.score, 4), style.show(each.error, 2)])
        if validation.tool:
            rows[-1].append(style.show(validation.estimate(validation.scores_in_use(name)).mean, 4))
    return aligned(rows)
