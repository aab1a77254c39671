"""An alignment as users see it: its two rows, and counts of what it pays for."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from typing import Any

from exactune import _native
from exactune._numbers import Setting, as_text
from exactune._pickles import reduced
from exactune.alignment._model import Model

_LINE_LENGTH = 80
_PLURALS = {
    "match": "matches",
    "mismatch": "mismatches",
    "transition": "transitions",
    "transversion": "transversions",
    "extend": "spaces",
    "open": "gaps",
    "extend2": "spaces2",
    "open2": "gaps2",
    "end_extend": "end_spaces",
    "end_open": "end_gaps",
}


class Rows(tuple[str, str]):
    """Two aligned rows. `starts` says where they begin in the sequences, counting from 0."""

    starts: tuple[int, int]

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("alignment.Rows", {"rows": tuple(self), "starts": self.starts})

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> "Rows":
        rows = cls(plain["rows"])
        rows.starts = plain["starts"]
        return rows


@dataclass(frozen=True)
class Outcome:
    """The cheapest alignment in a cell, and its `features`: how often it pays each cost."""

    alignment: Rows
    features: dict[str, int | Fraction]

    def __hash__(self) -> int:
        return hash(self.alignment)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("alignment.Outcome", vars(self))

    def _as_text(self) -> str:
        rows = self.alignment
        lines = [", ".join(f"{name} {as_text(Fraction(n))}" for name, n in self.features.items())]
        if any(rows.starts):
            lines.append(f"from positions {rows.starts[0] + 1} and {rows.starts[1] + 1}")
        for start in range(0, len(rows[0]), _LINE_LENGTH):
            lines += ["", *(f"  {row[start : start + _LINE_LENGTH]}" for row in rows)]
        return "\n".join(lines)


def as_rows(found: _native.Alignment, sequences: tuple[str, str]) -> Rows:
    """Return a native alignment as rows, in the letters that the user gave."""
    a, b = iter(sequences[0][found.start_a :]), iter(sequences[1][found.start_b :])
    rows = Rows(
        (
            "".join("-" if column == "B" else next(a) for column in found.columns),
            "".join("-" if column == "A" else next(b) for column in found.columns),
        )
    )
    rows.starts = (found.start_a, found.start_b)
    return rows


def count_features(
    found: _native.Alignment, a: list[int], b: list[int], model: Model, mode: str, setting: Setting
) -> dict[str, int | Fraction]:
    """Count how often the alignment pays each cost that is not fixed at zero."""
    counts: Counter[str] = Counter()
    substitution = Fraction(0)
    i, j = found.start_a, found.start_b
    for column, run in groupby(found.columns):
        length = len(list(run))
        if column == "M":
            pairs = Counter(zip(a[i : i + length], b[j : j + length], strict=True))
            for (x, y), count in pairs.items():
                if model.matrix:
                    substitution += count * model.matrix.scores[x][y]
                else:
                    counts[model.kind(model.letters[x], model.letters[y])] += count
        else:
            at_end = j in (0, len(b)) if column == "A" else i in (0, len(a))
            if not (mode == "glocal" and at_end and column == "B"):
                opening, extension = model.gap_names(length, at_end, setting)
                counts.update({opening: 1, extension: length})
        i += length * (column != "B")
        j += length * (column != "A")

    features: dict[str, int | Fraction] = {}
    if model.matrix:
        features["substitution"] = (
            int(substitution) if substitution.denominator == 1 else substitution
        )
    return features | {
        name: counts[cost] for cost, name in _PLURALS.items() if model.costs.get(cost)
    }
