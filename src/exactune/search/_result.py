"""The answer of `tune`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from exactune._numbers import (
    Number,
    Setting,
    as_floats,
    checked_seed,
    rounded_text,
    setting_as_text,
)
from exactune._pickles import Pickled, reduced
from exactune._text import write_text
from exactune.geometry._space import Space
from exactune.search._family import Family
from exactune.search._record import Record
from exactune.search._study import Fit
from exactune.search._validation import OPTIMUM, STABLE, HeldOut, cross_validate, distinct

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Baseline(NamedTuple):
    params: dict[str, float]
    score: Fraction

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("Baseline", self._asdict())


class Scored(NamedTuple):
    setting: Setting
    score: Fraction


def as_baselines(exact: Mapping[str, Scored]) -> dict[str, Baseline]:
    return {name: Baseline(as_floats(setting), score) for name, (setting, score) in exact.items()}


@dataclass(frozen=True, repr=False, kw_only=True)
class Result(Pickled):
    """The best setting found, and what is proved about it on the given examples.

    `score` comes from a plain run at `exact_params`. No searched setting beats `bound`, which
    equals `score` when `status` is "optimal". `on_boundary` says that the score rests on a tie, so
    that the slightest change of the parameters can lose it. `family` is the family with
    whatever it left to the data, such as a matrix, decided.

    `tune` and `load` make it. A loaded one needs the same `examples` for resampling and pictures.
    """

    exact_params: dict[str, Fraction]
    score: Fraction
    # Infinite only for one of your own functions that was stopped before any bound was known.
    bound: Fraction | float
    status: str
    on_boundary: bool
    space: Space
    family: Family = field(compare=False)
    _baselines: dict[str, Scored]
    _record: Record = field(compare=False, default_factory=Record)

    @property
    def params(self) -> dict[str, float]:
        """`exact_params` as floats, which only approximate a value such as 1/3."""
        return as_floats(self.exact_params)

    @property
    def baselines(self) -> dict[str, Baseline]:
        """The settings that people use without tuning, and yours, each with its score."""
        return as_baselines(self._baselines)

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
        self._record.held_out = cross_validate(study, folds, checked_seed(seed))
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

        # Resampling works in floats. A score beyond their range must not cost the whole result.
        with suppress(OverflowError):
            self._stable_if_quick()
        write_text(Path(path), as_json(self))

    def _stable(self, seed: int, examples: Iterable[Any] | None = None) -> Setting:
        record = self._record
        if checked_seed(seed) not in record.stable or examples is not None:
            study = record.get_study(self.family, examples)
            record.stable[seed] = study.stable(study.weights > 0, seed)
        return record.stable[seed]

    def _stable_if_quick(self) -> Setting | None:
        study = self._record.study
        return self._stable(0) if study and study.is_quick else self._record.stable.get(0)

    def _named_settings(self) -> dict[str, Setting]:
        """By their names in `cross_validate`."""
        settings = {distinct(name): each.setting for name, each in self._baselines.items()}
        if stable := self._stable_if_quick():
            settings[STABLE] = stable
        return settings | {OPTIMUM: self.exact_params}

    def _fitted(self) -> Fit:
        """For resampling, which Ctrl-C must end as a whole."""
        if self.status == "interrupted":
            raise KeyboardInterrupt
        return self.exact_params, {name: each.setting for name, each in self._baselines.items()}

    def _to_pickle(self) -> dict[str, Any]:
        from exactune.search._saved import as_pickled

        return as_pickled(self)

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Result:
        from exactune.search._saved import from_pickled

        return from_pickled(plain)

    def _repr_html_(self) -> str:
        from exactune.report._page import result_table

        return result_table(self)

    def __repr__(self) -> str:
        bound = "" if self.bound == self.score else f", bound {rounded_text(self.bound)}"
        return (
            f"<Result {setting_as_text(self.exact_params)}: "
            f"{self.family._score_name} {rounded_text(self.score)}, {self.status}{bound}>"
        )
