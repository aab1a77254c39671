"""The answer of `tune`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from exactune._numbers import Number, as_floats, setting_as_text
from exactune.geometry._space import Space
from exactune.search._family import Family


class Baseline(NamedTuple):
    params: dict[str, float]
    score: Fraction


@dataclass(frozen=True, repr=False, kw_only=True)
class Result:
    """The best setting found, and what is proved about it on the given examples.

    `score` comes from a plain run at `exact_params`. No searched setting beats `bound`, which
    equals `score` when `status` is "optimal". `on_boundary` says that the score rests on a tie, so
    that the slightest change of the parameters can lose it. `family` is the family with
    whatever it left to the data, such as a matrix, decided.
    """

    exact_params: dict[str, Fraction]
    score: Fraction
    # Infinite only for one of your own functions that was stopped before any bound was known.
    bound: Fraction | float
    status: str
    on_boundary: bool
    space: Space
    baselines: dict[str, Baseline]
    family: Family = field(compare=False)

    @property
    def params(self) -> dict[str, float]:
        """`exact_params` as floats, which only approximate a value such as 1/3."""
        return as_floats(self.exact_params)

    def apply(
        self, data: Any, *, params: Mapping[str, Number] | None = None, **options: Any
    ) -> Any:
        """Run the algorithm on new data, with the tuned parameters or with `params`."""
        setting = self.exact_params if params is None else self.family._setting(params, "params")
        return self.family._apply(data, setting, **options)

    def __repr__(self) -> str:
        bound = "" if self.bound == self.score else f", bound {float(self.bound):.6g}"
        return (
            f"<Result {setting_as_text(self.exact_params)}: "
            f"{self.family._score_name} {float(self.score):.6g}, {self.status}{bound}>"
        )
