"""The score on a cell of a partition, where that score is not constant.

Within a cell of prices every buyer makes the same purchase, so the profit is an affine function of
the prices. `Cell.score` is then an `Affine`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactune._errors import InputError
from exactune._numbers import Number, as_text, exact
from exactune._pickles import pickled_as


@dataclass(frozen=True, repr=False)
class Affine:
    """A score that is `constant` plus each parameter times its coefficient.

    Call it with a setting to get its value there.
    """

    constant: Fraction
    coefficients: dict[str, Fraction]

    def __call__(self, params: Mapping[str, Number]) -> Fraction:
        if missing := [name for name in self.coefficients if name not in params]:
            raise InputError(f"params lacks a value for {missing[0]!r}")
        terms = (a * exact(params[name], repr(name)) for name, a in self.coefficients.items())
        return sum(terms, self.constant)

    def __hash__(self) -> int:
        return hash((self.constant, frozenset(self.coefficients.items())))

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("Affine", vars(self))

    def __repr__(self) -> str:
        terms = [f"{as_text(a)} * {name}" for name, a in self.coefficients.items() if a]
        if self.constant or not terms:
            terms.append(as_text(self.constant))
        return " + ".join(terms).replace("+ -", "- ")
