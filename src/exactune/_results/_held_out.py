"""What `Result.cross_validate` returns."""

from collections.abc import Mapping
from typing import Any

from exactune._report import ScoreStyle, Section, notebook_html
from exactune._results._validation import Estimate, HeldOut
from exactune._results._words import with_error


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
