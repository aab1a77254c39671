"""The run that the tuning options ask for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from exactune._errors import InputError, LimitError
from exactune._numbers import Setting
from exactune.cli._assessment import Assessment
from exactune.cli._delivery import Delivery
from exactune.cli._main import INTERRUPTED
from exactune.cli._printing import print_answer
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
from exactune.search._result import Result
from exactune.search._runner import Runner
from exactune.search._stepwise import StepwiseFamily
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
        request = self.request(family, examples, weights)
        if setting := self.setting_at(family):
            score = family._evaluate(request, setting)
            return Summary(family._score_name, setting, score, family._score_baselines(request))
        obstacle = _obstacle_to_maps(family, request)
        if obstacle and (self.report or self.validate):
            flag = "--report" if self.report else "--validate"
            raise LimitError(f"{flag} needs the examples' maps: {obstacle}, or leave out {flag}")
        result = family._tune(request)
        result._record.reading = dict(reading or {})
        if self.save:
            self.delivery.save_early(result, self.save)
        return replace(Summary.of(result, self.steps(family)), obstacle_to_maps=obstacle)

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
        study = result._record.get_study(result.family, None)
        is_wanted = self.validate or (self.validate is None and study.is_quick)
        if self.delivery.was_interrupted:
            study.is_quick = False
            return Assessment()
        if summary.obstacle_to_maps:
            study.is_quick = False
            return Assessment.lacking(summary.obstacle_to_maps) if is_wanted else Assessment()
        return Assessment.of(result) if is_wanted else Assessment()

    def _write_files(self, result: Result) -> None:
        if self.save:
            with self.delivery.extra("the stable setting"):
                result._stable_if_quick()
            with self.delivery.output("saving failed"):
                self.delivery.save(result, self.save)
        if self.report:
            with self.delivery.output("there is no report"):
                result.report(self.report)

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


def _obstacle_to_maps(family: Family, request: Request) -> str:
    """Why the examples cannot be mapped, if a search over multiples can do without the maps.

    Held-out scores, the stable setting and the report need them all the same.
    """
    if request.step is None or not isinstance(family, StepwiseFamily):
        return ""
    examples = request.listed_examples()
    family, threads = family._for_examples(examples), min(request.runner.threads, len(examples))
    family._check(examples, threads=threads, mapped=False)
    try:
        family._check(examples, threads=threads, mapped=True)
    except LimitError as error:
        return str(error)
    return ""
