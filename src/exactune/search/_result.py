"""The answer of `tune`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from exactune._errors import InputError
from exactune._numbers import Number, Setting, as_floats, setting_as_text, whole
from exactune._text import write_text
from exactune.geometry._space import Space
from exactune.search._family import Family
from exactune.search._record import Record
from exactune.search._validation import OPTIMUM, STABLE, HeldOut, cross_validate, distinct

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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

    A loaded result needs the same `examples` again for resampling and pictures.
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
    _record: Record = field(compare=False, default_factory=Record)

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

    def stable(self, *, seed: int = 0, examples: Iterable[Any] | None = None) -> dict[str, float]:
        """The setting that we advise for new data: a consensus of reweighted examples' optima."""
        return as_floats(self._stable(seed, examples))

    def cross_validate(
        self, folds: int = 5, *, seed: int = 0, examples: Iterable[Any] | None = None
    ) -> dict[str, HeldOut]:
        """Held-out scores with standard errors, for "optimum", "stable" and each baseline."""
        study = self._record.get_study(self.family, examples)
        self._record.held_out = cross_validate(study, folds, _checked(seed))
        return dict(self._record.held_out)

    def plot(self, *, examples: Iterable[Any] | None = None) -> Figure:
        """The mean score over the space or, beyond two free parameters, over slices of it."""
        from exactune.report._plot import plot_result

        return plot_result(self, self._record.get_study(self.family, examples))

    def report(
        self, path: str | os.PathLike[str], *, examples: Iterable[Any] | None = None
    ) -> None:
        """Write the verdict, the map and the comparisons as one HTML file for use offline."""
        from exactune.report._page import result_page

        write_text(Path(path), result_page(self, self._record.get_study(self.family, examples)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result as JSON, for `load`. It holds no example."""
        from exactune.search._saved import as_json

        self._stable_if_quick()
        write_text(Path(path), as_json(self))

    def _stable(self, seed: int, examples: Iterable[Any] | None = None) -> Setting:
        record = self._record
        if _checked(seed) not in record.stable or examples is not None:
            study = record.get_study(self.family, examples)
            record.stable[seed] = study.stable(study.weights > 0, seed)
        return record.stable[seed]

    def _stable_if_quick(self) -> Setting | None:
        study = self._record.study
        return self._stable(0) if study and study.is_quick else self._record.stable.get(0)

    def _named_settings(self) -> dict[str, Setting]:
        """By their names in `cross_validate`."""
        baselines = self.baselines.items()
        settings = {distinct(name): self.family._setting(b.params, name) for name, b in baselines}
        if stable := self._stable_if_quick():
            settings[STABLE] = stable
        return settings | {OPTIMUM: self.exact_params}

    def _repr_html_(self) -> str:
        from exactune.report._page import result_table

        return result_table(self)

    def __repr__(self) -> str:
        bound = "" if self.bound == self.score else f", bound {float(self.bound):.6g}"
        return (
            f"<Result {setting_as_text(self.exact_params)}: "
            f"{self.family._score_name} {float(self.score):.6g}, {self.status}{bound}>"
        )


def _checked(seed: int) -> int:
    if whole(seed, "the seed") < 0:
        raise InputError(f"the seed cannot be negative, but is {seed}")
    return seed
