"""The run that the tuning options ask for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from exactune._errors import InputError
from exactune._numbers import Setting
from exactune.cli._assessment import Assessment
from exactune.cli._main import INTERRUPTED
from exactune.cli._summary import Summary
from exactune.cli._values import (
    assignments,
    one_or_by_name,
    parse_number,
    parse_range,
    parse_setting,
)
from exactune.geometry._space import Range
from exactune.search._family import Family, Request
from exactune.search._runner import Runner
from exactune.search._verbs import checked_gap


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

    @property
    def memory_bytes(self) -> float | None:
        return self.memory_limit and self.memory_limit * 1e9

    def run(
        self,
        family: Family,
        examples: Iterable[Any],
        weights: Sequence[Fraction] | None = None,
        start: Setting | None = None,
    ) -> Summary:
        """`start` takes the place of the user's baseline."""
        request = self.request(family, examples, weights)
        if setting := self.setting_at(family):
            score = family._evaluate(request, setting)
            return Summary(family._score_name, setting, score, family._score_baselines(request))
        result = family._tune(replace(request, baseline=start or request.baseline))
        return Summary.of(result, self.steps(family))

    def request(
        self, family: Family, examples: Iterable[Any], weights: Sequence[Fraction] | None
    ) -> Request:
        family._check_method(self.method, self.steps(family))
        return Request(
            examples,
            weights,
            Runner(self.jobs, None, self.time_limit, self.memory_bytes, self.cache),
            limits=self.limits(family),
            step=self.steps(family),
            baseline=parse_setting(self.baseline, "--baseline", family),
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
        reading: Mapping[str, Any] | None = None,
    ) -> int:
        """Print the answer with the texts, or as JSON with the `facts`. Return the exit code.

        `reading` is what `exactune apply` needs to know to read new data alike.
        """
        result, assessment = summary.result, Assessment()
        if result and summary.status != "interrupted":
            study = result._record.get_study(result.family, None)
            if self.validate or (self.validate is None and study.is_quick):
                assessment = Assessment.of(result)
        sections = ["\n".join(notes), answer or summary.as_text(), assessment.text, appendix]
        text = "\n\n".join(filter(None, sections))
        click.echo(summary.as_json({**facts, **assessment.facts}) if self.as_json else text)
        if result:
            result._record.reading = dict(reading or {})
        if result and self.save:
            result.save(self.save)
        if result and self.report:
            result.report(self.report)
        return INTERRUPTED if summary.status == "interrupted" else 0

    def limits(self, family: Family) -> dict[str, Range]:
        given = assignments(self.ranges, "--range", family._space.names)
        return {name: parse_range(ends, "--range") for name, ends in given.items()}

    def setting_at(self, family: Family) -> Setting | None:
        if self.at and (self.ranges or self.step):
            raise InputError("--at scores one setting, so it takes no --range or --step")
        if self.at and (self.save or self.report or self.validate):
            raise InputError("--at does not tune, so it takes no --save, --report or --validate")
        return parse_setting(self.at, "--at", family)

    def steps(self, family: Family) -> Fraction | Setting | None:
        named = one_or_by_name(self.step, "--step", family._space.names)
        if isinstance(named, Fraction):
            return named
        if self.default_step is None:
            return named or None
        return dict.fromkeys(family._space.names, self.default_step) | named
