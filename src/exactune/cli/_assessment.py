"""How an answer is likely to do on new data."""

from dataclasses import dataclass, field
from typing import Any

from exactune._errors import InputError
from exactune._numbers import as_floats
from exactune.cli._summary import aligned
from exactune.results import Record, advice, advised


@dataclass(frozen=True)
class Assessment:
    text: str = ""
    facts: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def lacking(cls, reason: str) -> "Assessment":
        return cls(f"Nothing is known about new data: {reason}.")

    @classmethod
    def of(cls, record: Record) -> "Assessment":
        try:
            held_out, stable = record.cross_validate(), record.stable_setting()
        except InputError as reason:
            return cls.lacking(str(reason))
        except MemoryError:
            record.get_study().is_quick = False
            return cls.lacking("the memory ran out")
        except KeyboardInterrupt:
            # The answer itself is still to be printed, and nothing may resample again.
            record.get_study().is_quick = False
            return cls("The held-out scores were interrupted.")
        style = record.definition.score_style
        rows = [["held out, not proved", style.overall_name, "standard error"]]
        rows += [
            [name, style.show(each.score), style.show(each.error, 2)]
            for name, each in held_out.items()
        ]
        facts = {
            "stable": as_floats(stable),
            "held_out": {name: each._asdict() for name, each in held_out.items()},
            "advised": advised(held_out),
        }
        advised_text = advice(style, held_out, stable, separator="\n")
        return cls(f"{aligned(rows)}\n\n{advised_text}", facts)
