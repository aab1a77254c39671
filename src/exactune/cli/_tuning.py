"""The run that the tuning options ask for."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, Self, TypeVar

from exactune._api import compare, tune
from exactune._errors import InputError
from exactune._numbers import Setting
from exactune._results import (
    Comparison,
    Family,
    Result,
    as_baselines,
    comparison_rows,
    comparison_table,
    definition_of,
    record_of,
    was_interrupted,
)
from exactune._runtime import Runner
from exactune._solve import Goal, Request, checked_gap, score_baselines
from exactune.cli._assessment import Assessment, wrapped
from exactune.cli._commands import INTERRUPTED
from exactune.cli._delivery import Delivery
from exactune.cli._printing import print_answer, print_note
from exactune.cli._summary import Summary
from exactune.cli._values import (
    assignments,
    one_or_by_name,
    parse_number,
    parse_range,
    parse_setting,
    without_names,
)
from exactune.geometry.internal import Range

_Choice = TypeVar("_Choice")


@dataclass(frozen=True)
class Tuning:
    """The options that all tuning commands share, and the run that they ask for."""

    at: Sequence[str]
    baseline: Sequence[str]
    ranges: Sequence[str]
    step: Sequence[str]
    gap: str
    time_limit: float | None
    method: str
    memory_limit: float | None
    cache: Path | None
    scheduler: str | None
    jobs: int | None
    save: Path | None
    report: Path | None
    validate: bool | None
    as_json: bool
    # By parameter: its step unless --step names it, and what is added to the step's multiples.
    default_steps: Mapping[str, Fraction] = field(default_factory=dict)
    offsets: Mapping[str, Fraction] = field(default_factory=dict)
    delivery: Delivery = field(default_factory=Delivery)

    @property
    def memory_bytes(self) -> float | None:
        return self.memory_limit and self.memory_limit * 1e9

    def run(
        self,
        families: Family | Mapping[str, Family],
        examples: Iterable[Any],
        weights: Sequence[Fraction] | None = None,
        reading: Mapping[str, Any] | None = None,
    ) -> Summary:
        """Search, save the result at once and find the advice. `show` must follow.

        Several `families`, as `choices` names them, are compared, and the summary is of the chosen
        one. Under --at, that setting is only scored. `reading` is what `exactune apply` needs to
        know to read new data alike.
        """
        named = dict(families) if isinstance(families, Mapping) else {"": families}
        if self.at:
            return replace(
                self._scored(self.last_of(named, "--at"), examples, weights), choice=[*named][-1]
            )
        began, comparison = time.monotonic(), None
        if len(named) > 1:
            options = self._options(list(named.values()), weights)
            comparison = compare(named, examples, baseline=self._baseline(named), **options)
            choice, result = comparison.best, comparison.results[comparison.best]
        else:
            ((choice, family),) = named.items()
            baseline = self.request(family, examples, weights).baseline
            result = self.tune(family, examples, weights, baseline)
        seconds, record = (time.monotonic() - began) / len(named), record_of(result)
        record.reading |= reading or {}
        if self.save:
            self.delivery.save_early(result, self.save)
        if comparison and was_interrupted(comparison):
            self.delivery.was_interrupted = True
        summary = Summary.of(result, self.steps(*named.values()))
        return replace(
            summary,
            choice=choice,
            comparison=comparison,
            assessment=self._assess(result),
            seconds=seconds,
        )

    def last_of(self, named: Mapping[str, _Choice], option: str) -> _Choice:
        """Return the choice for an option that does not tune, and so cannot compare."""
        *others, last = named
        if others:
            print_note(f"{option} compares nothing, so only {last} is used")
        return named[last]

    def narrowed_to(self, family: Family, compared: Iterable[Family]) -> Self:
        """Return the options for further work on one of the compared families.

        They are without what names only the others' parameters, and without their baseline.
        """
        if not (foreign := set(parameters_of(compared)) - set(parameters_of([family]))):
            return self
        ranges, step = (without_names(texts, foreign) for texts in (self.ranges, self.step))
        return replace(self, ranges=ranges, step=step, baseline=())

    def _scored(
        self, family: Family, examples: Iterable[Any], weights: Sequence[Fraction] | None
    ) -> Summary:
        request, setting = self.request(family, examples, weights), self.setting_at(family)
        assert setting is not None
        problem = definition_of(family).prepare(request, Goal.SCORE)
        score, (baselines, _) = problem.score(setting), score_baselines(problem)
        if request.runner.stop:
            raise KeyboardInterrupt
        settings = {name: each.setting for name, each in baselines.items()}
        shown = as_baselines(definition_of(family), baselines)
        return Summary(family, setting, score, shown, baseline_settings=settings)

    def tune(
        self,
        family: Family,
        examples: Iterable[Any],
        weights: Sequence[Fraction] | None,
        baseline: Setting | None,
    ) -> Result:
        return tune(family, examples, baseline=baseline, **self._options([family], weights))

    def _options(
        self, families: Sequence[Family], weights: Sequence[Fraction] | None
    ) -> dict[str, Any]:
        """Return the arguments of `tune` and `compare`, but for the baseline."""
        return {
            "weights": weights,
            "limits": self.limits(*families),
            "step": self.steps(*families),
            "offset": _own(self.offsets, families) or 0,
            "gap": parse_number(self.gap, "--gap"),
            "time_limit": self.time_limit,
            "memory_limit": self.memory_bytes,
            "cache": self.cache,
            "n_jobs": self.jobs,
            "method": self.method,
        }

    def _baseline(self, named: Mapping[str, Family]) -> Setting | None:
        """Read --baseline as a setting of the first family that it fits."""
        *earlier, last = map(definition_of, named.values())
        for definition in earlier:
            with suppress(InputError):
                return parse_setting(self.baseline, "--baseline", definition)
        return parse_setting(self.baseline, "--baseline", last)

    def request(
        self, family: Family, examples: Iterable[Any], weights: Sequence[Fraction] | None
    ) -> Request:
        """Check the options, and return them for work that is no whole run."""
        definition = definition_of(family)
        definition.check_method(self.method, self.steps(family))
        return Request(
            examples,
            weights,
            Runner(self.jobs, None, self.time_limit, self.memory_bytes, self.cache),
            limits=self.limits(family),
            step=self.steps(family),
            baseline=parse_setting(self.baseline, "--baseline", definition),
            gap=checked_gap(parse_number(self.gap, "--gap")),
            method=self.method,
            offset=_own(self.offsets, [family]) or 0,
        )

    def show(
        self,
        summary: Summary,
        notes: list[str],
        facts: Mapping[str, Any],
        appendix: str = "",
        answer: str = "",
    ) -> int:
        """Print the answer with the texts, or as JSON with the `facts`. Return the exit code.

        It also adds the advice to the saved result, and writes the report.
        """
        comparison, assessment = summary.comparison, summary.assessment
        sections = [
            "\n".join(notes),
            comparison_table(comparison).as_text() if comparison else "",
            wrapped([comparison.reason, f"The rest is about {summary.choice}."])
            if comparison
            else "",
            answer or summary.as_text(),
            assessment.text,
            f"{summary.code_heading}\n\n{appendix}" if appendix else "",
        ]
        facts = {**facts, **assessment.facts}
        if comparison:
            rows = comparison_rows(comparison)
            facts["comparison"] = {
                "best": summary.choice,
                "reason": comparison.reason,
                "choices": rows,
            }
        text = "\n\n".join(filter(None, sections))
        with self.delivery.output():
            print_answer(summary.as_json(facts) if self.as_json else text)
        if summary.result:
            self._write_files(summary.result, comparison)
        return self.finish() or (INTERRUPTED if summary.status == "interrupted" else 0)

    def finish(self) -> int:
        """Raise if an output was not written, and otherwise return the exit code."""
        self.delivery.finish()
        return INTERRUPTED if self.delivery.was_interrupted else 0

    def _assess(self, result: Result) -> Assessment:
        record = record_of(result)
        resampler = record.get_resampler()
        if result.status == "interrupted" or self.delivery.was_interrupted:
            resampler.is_quick = False
            return Assessment()
        if self.validate or (self.validate is None and resampler.is_quick):
            try:
                return Assessment.of(record)
            except KeyboardInterrupt:
                # The answer itself is still to be printed, and nothing may resample again.
                resampler.is_quick, self.delivery.was_interrupted = False, True
                return Assessment("The held-out scores were interrupted.")
        with self.delivery.extra("the check of the ranges"):
            return Assessment.without_advice(record)
        return Assessment()

    def _write_files(self, result: Result, comparison: Comparison | None) -> None:
        record = record_of(result)
        if self.save:
            with self.delivery.extra("the stable setting"):
                record.stable_if_quick()
            with self.delivery.output("saving failed"):
                self.delivery.save(result, self.save)
        if self.report:
            with self.delivery.output("there is no report"):
                (comparison or result).report(self.report, advise=False)

    def limits(self, *families: Family) -> dict[str, Range]:
        given = assignments(self.ranges, "--range", parameters_of(families))
        return {name: parse_range(ends, "--range") for name, ends in given.items()}

    def setting_at(self, family: Family) -> Setting | None:
        if self.at and (self.ranges or self.step):
            raise InputError("--at scores one setting, so it takes no --range or --step")
        if self.at and (self.save or self.report or self.validate):
            raise InputError("--at does not tune, so it takes no --save, --report or --validate")
        return parse_setting(self.at, "--at", definition_of(family))

    def steps(self, *families: Family) -> Fraction | Setting | None:
        named = one_or_by_name(self.step, "--step", parameters_of(families))
        if isinstance(named, Fraction):
            return named
        return _own(self.default_steps, families) | named or None


def _own(numbers: Mapping[str, Fraction], families: Sequence[Family]) -> Setting:
    """Return the numbers of these families' parameters."""
    return {name: numbers[name] for name in parameters_of(families) if name in numbers}


def parameters_of(families: Iterable[Family]) -> list[str]:
    """Return the names of all their parameters, each once."""
    return list(dict.fromkeys(n for each in families for n in definition_of(each).space.names))
