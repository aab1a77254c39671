"""`Result`: the public answer of `tune` and `load`.

Its fields are the best setting and what is proved about it. Its methods pass the work on to a
`Record`, which holds the state of the run and keeps what has been worked out since.
"""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from exactune._numbers import Number, Setting, rounded_text
from exactune._pickles import Pickled, pickled_as
from exactune._report import figure_of
from exactune._results._advice import Advice
from exactune._results._exports import Export, Exporter, exporter_of, tools_of
from exactune._results._family import Family
from exactune._results._pages import result_table, write_page
from exactune._results._pictures import picture_of_result
from exactune._results._ranges import ranges_as_floats
from exactune._results._record import Params, Record, named_setting
from exactune._results._saved import as_json, as_pickled, from_pickled
from exactune._results._summary import Summary
from exactune._results._trade_off import TradeOff, trade_off
from exactune._results._validation import FOLDS, OPTIMUM, STABLE, HeldOut
from exactune._results._words import HeldOutScores, beside, data_frame
from exactune._solve import Scored, in_words
from exactune._text import write_text
from exactune.geometry.internal import Space

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Baseline(NamedTuple):
    """A setting that people use without tuning, and its score on the examples."""

    params: dict[str, float]
    score: Fraction

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("Baseline", self._asdict())


@dataclass(frozen=True, repr=False, kw_only=True)
class Result(Pickled):
    """The best setting found, and what is proved about it on the given examples.

    `tune` and `load` make it. A loaded one needs the same `examples` for resampling and pictures.

    Attributes:
        exact_params: The best setting on the examples, in fractions. New data get the `advice`.
        score: The mean score there, from an evaluation of the plain algorithm.
        bound: A score that no setting of `space` beats, unless by an exact tie between cells. It
            equals `score` if that is proved best. For your own function it is infinite until every
            example is mapped.
        status: "optimal" if the score is proved best. Otherwise "gap", "time_limit", "interrupted",
            "limit" for too many cells or too much memory, or "unproved" if the proof was given up
            or is in doubt.
        reason: Why the proof was given up or is in doubt, and what to do; otherwise None.
        on_boundary: Whether the score rests on a tie, so that the slightest change can lose it.
            After a stop, it stays False if the test would take long.
        space: The searched parameters.
        family: The family, with its data-dependent defaults resolved, such as a matrix.

    Example:
        >>> import exactune as et
        >>> from exactune.pricing import Tariff
        >>> result = et.tune(Tariff(), [[10, 16], [6, 12], [7, 12]], step=1)
        >>> result.params, result.score, result.status
        ({'fee': 12.0, 'unit': 0.0}, Fraction(12, 1), 'optimal')
        >>> result.apply([[9, 15]], params="optimum")[0].quantity
        2
    """

    exact_params: dict[str, Fraction]
    score: Fraction
    # The bound is infinite only for a user's function that was stopped early, or left in doubt.
    bound: Fraction | float
    status: str
    reason: str | None
    on_boundary: bool
    space: Space
    family: Family = field(compare=False)
    _baselines: dict[str, Scored]
    _record: Record = field(compare=False)

    @property
    def params(self) -> dict[str, float]:
        """`exact_params` as floats, which only approximate a value such as 1/3."""
        return self._record.definition.as_params(self.exact_params)

    @property
    def outcomes(self) -> dict[str, Fraction]:
        """The value on the examples, at `params`, of each outcome that `require` names."""
        return dict(self._record.answer.outcomes)

    @property
    def baselines(self) -> dict[str, Baseline]:
        """The untuned settings, the smooth fit and yours, each with its `params` and `score`."""
        as_params = self._record.definition.as_params
        return {name: Baseline(as_params(own), x) for name, (own, x) in self._baselines.items()}

    def apply(self, data: Any, *, params: Params = None, **options: Any) -> Any:
        """Run the algorithm on new data.

        Args:
            data: The new data, in the form that the family describes.
            params: A mapping by parameter, "advised", "optimum", "stable" or a baseline's name. The
                default is the advice, or the optimum in a result that an earlier release stored.
            **options: Any that the family describes.
        """
        definition, setting = self._record.definition, chosen_setting(self, params)
        return definition.apply(definition.as_tuned(data, self._record.reading), setting, **options)

    @overload
    def export(
        self, tool: str, *, params: Params = None, examples: Iterable[Any] | None = None
    ) -> Export: ...

    @overload
    def export(
        self, tool: None = None, *, params: Params = None, examples: Iterable[Any] | None = None
    ) -> dict[str, Export]: ...

    def export(
        self,
        tool: str | None = None,
        *,
        params: Params = None,
        examples: Iterable[Any] | None = None,
    ) -> Export | dict[str, Export]:
        """Write a setting as code or options for another tool.

        Args:
            tool: Its name. Every family has "python".
            params: The setting, as for `apply`.
            examples: Those that were tuned on, for a loaded result and a tool that is scored.

        Returns:
            The export or, without a `tool`, a dictionary with all the family's exports by name.

        Raises:
            InputError: If the tool or the setting is unknown, or the examples are missing.

        Example:
            >>> import exactune as et
            >>> from exactune.pricing import Tariff
            >>> result = et.tune(Tariff(), [[10, 16], [6, 12], [7, 12]], step=1)
            >>> result.export("python", params="optimum").params
            {'fee': 12.0, 'unit': 0.0}
        """
        if examples is not None:
            self._record.get_resampler(examples)
        exporter = exporter_for(self, params)
        if tool is None:
            return {each: exporter.export(each) for each in tools_of(self.family)}
        return exporter.export(tool)

    def summary(self, *, examples: Iterable[Any] | None = None) -> str:
        """Return what the command line prints: the verdict, the scores and the advice."""
        self._record.get_resampler(examples)
        summary = Summary.of(self._record).complete()
        if summary.was_interrupted and self.status != "interrupted":
            raise KeyboardInterrupt
        return "\n".join([summary.as_text(), *summary.left_out])

    def advice(self, *, seed: int = 0, examples: Iterable[Any] | None = None) -> Advice:
        """Choose the one setting to use on new data, by cross-validation.

        The advice is worked out when it is first needed, and then kept.

        Args:
            seed: For the folds and the stable setting. The advice for 0 is saved with the result.
            examples: Those that were tuned on, for a loaded result that has no advice yet.

        Raises:
            InputError: If the examples are needed and missing, or are not those tuned on.

        Example:
            >>> import exactune as et
            >>> from exactune.pricing import Tariff
            >>> buyers = [[10, 16, 18], [6, 12, 18]] * 10
            >>> et.tune(Tariff(), buyers, step=1).advice().params
            {'fee': 17.0, 'unit': 0.0}
        """
        return self._record.advice(seed, examples)

    def ranges(self, *, examples: Iterable[Any] | None = None) -> dict[str, tuple[float, float]]:
        """Return how far each parameter of the advice can move while the score stays about as good.

        Within its range, and with the other weights making room, the score on the examples falls by
        at most the advice's standard `error`. A range keeps to the limits, constraints,
        requirements and step, so a parameter that cannot move alone has none. Where evaluations
        are slow, thresholds and prices come first, and the smallest weights may be left out.

        Args:
            examples: Those that were tuned on, for a loaded result that has no ranges yet.

        Returns:
            The lowest and the highest value, by parameter.
        """
        if examples is not None:
            self._record.get_resampler(examples)
        return ranges_as_floats(self._record.good_ranges())

    def stable(self, *, seed: int = 0, examples: Iterable[Any] | None = None) -> dict[str, float]:
        """Return a setting that avoids narrow peaks, and so often beats the optimum on new data.

        For weights and cuts, it is midway between the smooth fit and a posterior mean. If that
        trails the optimum by more than noise explains, the fit gets a smaller share. For scores
        that are mapped, it is a consensus of the optima under 100 random reweightings of the
        examples. The arguments are those of `advice`.
        """
        return self._record.definition.as_params(self._record.stable_setting(seed, examples))

    def cross_validate(
        self, folds: int = FOLDS, *, seed: int = 0, examples: Iterable[Any] | None = None
    ) -> dict[str, HeldOut]:
        """Tune on all folds but one, score that one, and do so for each fold.

        A group stays in one fold, so with fewer groups there are fewer folds. A fold that cannot
        meet a requirement is tuned with an easier one. The arguments are otherwise as for `advice`.

        Returns:
            For "optimum", "stable" and each baseline, its held-out `score` and standard `error`,
                and its `gain` over the best untuned baseline, if any, with the `gain_error`.

        Raises:
            InputError: If the examples are all in one group, so that none can be held out.
        """
        scores = self._record.cross_validate(folds, seed, examples)
        return HeldOutScores(scores, self._record.definition.score_style)

    def to_frame(self) -> pd.DataFrame:
        """Return a pandas frame with a row for the optimum, the stable setting and each baseline.

        The columns are the parameters, the `score` on the given examples, and `held_out` with its
        `error`. A loaded result lacks the last two, and the stable setting's score, until
        `cross_validate` is given the examples.
        """
        self._record.advice_if_possible()
        scored, rows = Summary.of(self._record).scored(), []
        settings = {OPTIMUM: self.exact_params}
        if 0 in self._record.stable:
            settings[STABLE] = self._record.stable[0]
        settings |= {name: each.setting for name, each in scored.items()}
        for name, setting in settings.items():
            facts = {"score": float(scored[name].score) if name in scored else math.nan}
            if held_out := self._record.held_out.get(name):
                facts |= {"held_out": held_out.score, "error": held_out.error}
            rows.append(beside(self._record.definition.as_params(setting), facts))
        return data_frame(rows, list(settings))

    def trade_off(
        self,
        name: str | None = None,
        *,
        time_limit: Number | None = None,
        examples: Iterable[Any] | None = None,
    ) -> TradeOff:
        """Find the best score under about a dozen other limits on an outcome, by tuning again.

        Args:
            name: One of the outcomes in `require`, by default the first. The rest are kept.
            time_limit: The seconds for each of these searches; by default the result's own.
            examples: Those that were tuned on, for a loaded result.

        Returns:
            The curve, which prints as a table and has `plot(ax=None)`. Each of its `points` has
                the `limit`, and the best setting's `outcome`, `score`, `params` and `status`.

        Raises:
            InputError: If that outcome was not required, or the examples are missing.

        Example:
            >>> import exactune as et
            >>> from exactune.classification import CutPoints, Predictions
            >>> rows = Predictions([0.2, 0.4, 0.8], [1, 0, 1])
            >>> result = et.tune(CutPoints(metric="recall"), rows, require={"precision": (1, None)})
            >>> [(float(each.outcome), float(each.score)) for each in result.trade_off().points]
            [(0.6666666666666666, 1.0), (1.0, 0.5)]
        """
        self._record.get_resampler(examples)
        return trade_off(self._record, name, time_limit)

    def plot(self, ax: Axes | None = None, *, examples: Iterable[Any] | None = None) -> Figure:
        """Draw the score over the space or, beyond two free parameters, over slices of it.

        Beyond six, the figure has the parameters by size, and the score along the largest ones.

        Args:
            ax: Your own axes, for one or two free parameters.
            examples: Those that were tuned on, for a loaded result.
        """
        problem = self._record.get_resampler(examples).problem
        self._record.advice_if_possible()
        return figure_of(picture_of_result(self._record, problem), ax)

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        tool: str | None = None,
        examples: Iterable[Any] | None = None,
    ) -> None:
        """Write the advice, the map and the comparisons as one HTML file for use offline.

        The report has the code for `tool`, as in `export`. A loaded result needs its `examples`.
        """
        self._record.get_resampler(examples)
        write_page(Path(path), self._record, tool)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result and its advice as JSON, for `load`, wholly or not at all.

        The file holds no example and no code. Its numbers are exact fractions as text. Beside the
        result's own attributes, it has these keys:

        | Key | Content |
        |---|---|
        | `format`, `version` | "exactune result" and 3. A release refuses any newer version. |
        | `family`, `settings`, `decided` | The family's name, arguments and resolved defaults |
        | `stable`, `advice`, `ranges` | Those for seed 0, unless Ctrl-C has cut them short |
        | `use` | The default setting of `apply` and `export`: "advised" or "optimum" |
        | `search`, `weight_unit`, `work` | The options of `tune`, and its counted work |
        | `reading` | How the examples were read from files |
        | `fingerprint`, `checksum` | SHA-256 of the examples, and of the other keys |
        """
        try:
            self._record.complete()
        finally:
            # Ctrl-C during the advice must not cost the result.
            write_text(Path(path), as_json(self._record))

    def _to_pickle(self) -> dict[str, Any]:
        # Ctrl-C ends only the advice, since raising would leave a file half written.
        with suppress(KeyboardInterrupt):
            self._record.complete()
        return as_pickled(self._record)

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Result:
        return result_of(from_pickled(plain))

    def _repr_html_(self) -> str:
        return result_table(self._record)

    def __repr__(self) -> str:
        bound = "" if self.bound == self.score else f", bound {rounded_text(self.bound)}"
        score = f"{self._record.definition.score_style.name} {rounded_text(self.score)}"
        if required := in_words(self._record.request.requirements):
            score += f" with {required}"
        if self.reason and self.bound in (math.inf, -math.inf):
            bound = ""
        status = self.status + bound + (f". {self.reason}" if self.reason else "")
        setting = self._record.definition.setting_in_words(self.exact_params)
        return f"<Result {setting}: {score}, {status}>"


def chosen_setting(result: Result, params: Params) -> Setting:
    """Return the setting that `params=` or --use gives or names."""
    return named_setting(result._record, params)[1]


def exporter_for(result: Result, params: Params) -> Exporter:
    """Return what writes the setting that `params=` gives or names."""
    return exporter_of(result._record, *named_setting(result._record, params))


def result_of(record: Record) -> Result:
    answer = record.answer
    return Result(
        exact_params=answer.setting,
        score=answer.score,
        bound=answer.bound,
        status=answer.status,
        reason=answer.reason,
        on_boundary=answer.on_boundary,
        space=answer.space,
        family=record.family,
        _baselines=answer.baselines,
        _record=record,
    )


def record_of(result: Result) -> Record:
    return result._record
