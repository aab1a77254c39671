"""The run that the tuning options ask for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from exactune._errors import InputError
from exactune._numbers import Setting
from exactune._verbs import tune
from exactune.cli._assessment import Assessment
from exactune.cli._commands import INTERRUPTED
from exactune.cli._delivery import Delivery
from exactune.cli._printing import print_answer
from exactune.cli._summary import Summary
from exactune.cli._values import (
    assignments,
    one_or_by_name,
    parse_number,
    parse_range,
    parse_setting,
)
from exactune.geometry.internal import Range
from exactune.results import Family, Result, as_baselines, definition_of, record_of
from exactune.runtime import Runner
from exactune.search import Goal, Request, checked_gap, score_baselines


@dataclass(frozen=True)
class Tuning:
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
    default_step: Fraction | None = None
    # By example, if the examples do not carry their own.
    groups: Sequence[str] | None = None
    delivery: Delivery = field(default_factory=Delivery)

    @property
    def memory_bytes(self) -> float | None:
        return self.memory_limit and self.memory_limit * 1e9

    def run(
        self,
        family: Family,
        examples: Iterable[Any],
        weights: Sequence[Fraction] | None = None,
        reading: Mapping[str, Any] | None = None,
    ) -> Summary:
        """Search and save the result at once, or score the setting of --at. `show` must follow.

        `reading` is what `exactune apply` needs to know to read new data alike.
        """
        definition, request = definition_of(family), self.request(family, examples, weights)
        if setting := self.setting_at(family):
            problem = definition.prepare(request, Goal.SCORE)
            score, (baselines, _) = problem.score(setting), score_baselines(problem)
            if request.runner.stop:
                raise KeyboardInterrupt
            return Summary(definition.score_style.name, setting, score, as_baselines(baselines))
        result = self.tune(family, examples, weights, request.baseline)
        record_of(result).reading = dict(reading or {})
        if self.save:
            self.delivery.save_early(result, self.save)
        return Summary.of(result, self.steps(family))

    def tune(
        self,
        family: Family,
        examples: Iterable[Any],
        weights: Sequence[Fraction] | None,
        baseline: Setting | None,
    ) -> Result:
        return tune(
            family,
            examples,
            weights=weights,
            groups=self.groups,
            baseline=baseline,
            limits=self.limits(family),
            step=self.steps(family),
            gap=parse_number(self.gap, "--gap"),
            time_limit=self.time_limit,
            memory_limit=self.memory_bytes,
            cache=self.cache,
            n_jobs=self.jobs,
            method=self.method,
        )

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

        It also adds the stable setting to the saved result, and writes the report.
        """
        assessment = self._assess(summary)
        sections = ["\n".join(notes), answer or summary.as_text(), assessment.text, appendix]
        text = "\n\n".join(filter(None, sections))
        with self.delivery.output():
            print_answer(summary.as_json({**facts, **assessment.facts}) if self.as_json else text)
        if summary.result:
            self._write_files(summary.result)
        return self.finish() or (INTERRUPTED if summary.status == "interrupted" else 0)

    def finish(self) -> int:
        """Raise if an output was not written, and otherwise return the exit code."""
        self.delivery.finish()
        return INTERRUPTED if self.delivery.was_interrupted else 0

    def _assess(self, summary: Summary) -> Assessment:
        if (result := summary.result) is None or summary.status == "interrupted":
            return Assessment()
        study = record_of(result).get_study()
        is_wanted = self.validate or (self.validate is None and study.is_quick)
        if self.delivery.was_interrupted:
            study.is_quick = False
            return Assessment()
        return Assessment.of(record_of(result)) if is_wanted else Assessment()

    def _write_files(self, result: Result) -> None:
        if self.save:
            with self.delivery.extra("the stable setting"):
                record_of(result).stable_if_quick()
            with self.delivery.output("saving failed"):
                self.delivery.save(result, self.save)
        if self.report:
            with self.delivery.output("there is no report"):
                result.report(self.report)

    def limits(self, family: Family) -> dict[str, Range]:
        given = assignments(self.ranges, "--range", definition_of(family).space.names)
        return {name: parse_range(ends, "--range") for name, ends in given.items()}

    def setting_at(self, family: Family) -> Setting | None:
        if self.at and (self.ranges or self.step):
            raise InputError("--at scores one setting, so it takes no --range or --step")
        if self.at and (self.save or self.report or self.validate):
            raise InputError("--at does not tune, so it takes no --save, --report or --validate")
        return parse_setting(self.at, "--at", definition_of(family))

    def steps(self, family: Family) -> Fraction | Setting | None:
        named = one_or_by_name(self.step, "--step", definition_of(family).space.names)
        if isinstance(named, Fraction):
            return named
        if self.default_step is None:
            return named or None
        return dict.fromkeys(definition_of(family).space.names, self.default_step) | named
