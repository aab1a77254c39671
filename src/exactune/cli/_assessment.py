"""How an answer is likely to do on new data."""

from dataclasses import dataclass, field
from typing import Any

from exactune._errors import InputError
from exactune._numbers import as_floats
from exactune.cli._summary import aligned
from exactune.report._words import advice, advised
from exactune.search._result import Result


@dataclass(frozen=True)
class Assessment:
    text: str = ""
    facts: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def lacking(cls, reason: str) -> "Assessment":
        return cls(f"Nothing is known about new data: {reason}.")

    @classmethod
    def of(cls, result: Result) -> "Assessment":
        try:
            held_out, stable = result.cross_validate(), result._stable(0)
        except InputError as reason:
            return cls.lacking(str(reason))
        except MemoryError:
            result._record.get_study(result.family, None).is_quick = False
            return cls.lacking("the memory ran out")
        except KeyboardInterrupt:
            # The answer itself is still to be printed, and nothing may resample again.
            result._record.get_study(result.family, None).is_quick = False
            return cls("The held-out scores were interrupted.")
        show = result.family._show
        rows = [["held out, not proved", f"mean {result.family._score_name}", "standard error"]]
        rows += [[name, show(each.score), show(each.error, 2)] for name, each in held_out.items()]
        facts = {
            "stable": as_floats(stable),
            "held_out": {name: each._asdict() for name, each in held_out.items()},
            "advised": advised(held_out),
        }
        advised_text = advice(result.family, held_out, stable, separator="\n")
        return cls(f"{aligned(rows)}\n\n{advised_text}", facts)
