"""The answer of `tune`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from exactune._numbers import Number, as_floats, rounded_text, setting_as_text
from exactune._pickles import Pickled, reduced
from exactune._text import write_text
from exactune.geometry.internal import Space
from exactune.report import figure_of
from exactune.results._advice import Advice
from exactune.results._family import Family
from exactune.results._pages import result_page, result_table
from exactune.results._pictures import picture_of_result
from exactune.results._record import Record
from exactune.results._saved import as_json, as_pickled, from_pickled
from exactune.results._validation import HeldOut
from exactune.search import Scored

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Baseline(NamedTuple):
    params: dict[str, float]
    score: Fraction

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("Baseline", self._asdict())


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
    _record: Record = field(compare=False)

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
        definition = self._record.definition
        setting = (
            self.exact_params if params is None else definition.checked_setting(params, "params")
        )
        return definition.apply(data, setting, **options)

    def advice(self, *, seed: int = 0, examples: Iterable[Any] | None = None) -> Advice:
        """Choose the one setting to use on new data, by cross-validation.

        Args:
            seed: For the folds and the stable setting. The advice for 0 is saved with the result.
            examples: Those that were tuned on, for a loaded result that has no advice yet.

        Returns:
            Its `name`, `params`, `reason`, held-out `score` and `error`, and any `warnings`.

        Raises:
            InputError: If the examples are needed and missing, or are not those tuned on.

        Example:
            >>> import exactune as et
            >>> from exactune.pricing import Tariff
            >>> buyers = [[10, 16, 18], [6, 12, 18]] * 10
            >>> et.tune(Tariff(), buyers, step=1).advice().params
            {'fee': 18.0, 'unit': 0.0}
        """
        return self._record.advice(seed, examples)

    def stable(self, *, seed: int = 0, examples: Iterable[Any] | None = None) -> dict[str, float]:
        """A consensus of the optima under random weights, which often beats the optimum later."""
        return as_floats(self._record.stable_setting(seed, examples))

    def cross_validate(
        self, folds: int = 5, *, seed: int = 0, examples: Iterable[Any] | None = None
    ) -> dict[str, HeldOut]:
        """Held-out scores with standard errors, for "optimum", "stable" and each baseline."""
        return self._record.cross_validate(folds, seed, examples)

    def plot(self, *, examples: Iterable[Any] | None = None) -> Figure:
        """The score over the space or, beyond two free parameters, over slices of it."""
        return figure_of(picture_of_result(self._record, self._record.get_study(examples)))

    def report(
        self, path: str | os.PathLike[str], *, examples: Iterable[Any] | None = None
    ) -> None:
        """Write the verdict, the map and the comparisons as one HTML file for use offline."""
        write_text(Path(path), result_page(self._record, self._record.get_study(examples)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result as JSON, for `load`. It holds no example."""
        # Resampling works in floats. A score beyond their range must not cost the whole result.
        with suppress(OverflowError):
            if self._record.study and self._record.study.is_quick:
                self._record.advice()
        write_text(Path(path), as_json(self._record))

    def _to_pickle(self) -> dict[str, Any]:
        return as_pickled(self._record)

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Result:
        return result_of(from_pickled(plain))

    def _repr_html_(self) -> str:
        return result_table(self._record)

    def __repr__(self) -> str:
        bound = "" if self.bound == self.score else f", bound {rounded_text(self.bound)}"
        score = f"{self._record.definition.score_style.name} {rounded_text(self.score)}"
        return f"<Result {setting_as_text(self.exact_params)}: {score}, {self.status}{bound}>"


def result_of(record: Record) -> Result:
    finding = record.finding
    return Result(
        exact_params=finding.setting,
        score=finding.score,
        bound=finding.bound,
        status=finding.status,
        on_boundary=finding.on_boundary,
        space=finding.space,
        family=record.family,
        _baselines=finding.baselines,
        _record=record,
    )


def record_of(result: Result) -> Record:
    return result._record
