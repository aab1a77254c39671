"""An answer as text and as JSON: the verdict, the table of scores, and what to use on new data.

`Summary.of` starts from the record of a run, and `Summary.at` from one setting that is only scored.
`complete` then adds the advice, and lets the family add lines, columns and facts of its own. The
*verdict* is the few lines that say what was found and how much of it is proved.
"""

import json
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Self

from exactune._errors import InputError
from exactune._io import reading_of
from exactune._numbers import Setting, as_texts
from exactune._report import ScoreStyle, Section
from exactune._results._advice import Advice
from exactune._results._definition import Definition
from exactune._results._exports import Export, Exporter, exporter_class, exporter_of, tools_of
from exactune._results._family import Family, definition_of, holding, role_of
from exactune._results._ranges import ranges_as_floats
from exactune._results._record import Record
from exactune._results._validation import OPTIMUM, STABLE, Estimate, distinct
from exactune._results._words import (
    in_a_sentence,
    notable_baselines,
    ranges_sentence,
    title,
    verdict,
    with_error,
)
from exactune._solve import Goal, Request, Scored, score_baselines

_WIDTH = 100
_SETTING_WIDTH = 50


@dataclass
class Summary:
    """What there is to say about one answer. The family's `_presentation.py` adds to it.

    Settings go by their names in `cross_validate`, so the answer is `OPTIMUM`.
    """

    family: Family
    # The examples as the user gave them, with any `reading` that a reader left on them.
    examples: Any
    setting: Setting
    score: Fraction
    baselines: dict[str, Scored]
    # The options of the run, with the examples' weights.
    request: Request
    # The record of the run, or None if the setting was only scored.
    record: Record | None = None

    # Lines above the verdict, on how the input was read. They start as the reader's notes.
    notes: list[str] = field(default_factory=list)
    # Lines under the verdict.
    remarks: list[str] = field(default_factory=list)
    # Further rows of the table of scores, by their titles.
    other_scores: dict[str, Fraction] = field(default_factory=dict)
    # Further columns of that table: by header, the cell of each named setting.
    columns: dict[str, Mapping[str, str]] = field(default_factory=dict)
    # Paragraphs and tables under the table of scores.
    sections: list[str] = field(default_factory=list)
    # Further keys of the JSON. They start as the reader's facts.
    facts: dict[str, Any] = field(default_factory=dict)
    # The tools that the text names, and that the JSON has exports for.
    tools: list[str] = field(init=False)
    # The JSON's key for an export's score.
    export_score_key: str = "score"

    advice: Advice | None = None
    warnings: list[str] = field(default_factory=list)
    # What `attempt` gave up, each with its reason.
    left_out: list[str] = field(default_factory=list)
    was_interrupted: bool = False

    def __post_init__(self) -> None:
        self.tools = tools_of(self.family)
        self.was_interrupted = self.status == "interrupted"

    @classmethod
    def of(cls, record: Record) -> Self:
        found = record.answer
        scored = found.setting, found.score, dict(found.baselines)
        return cls(record.family, record.examples, *scored, record.request, record)

    @classmethod
    def at(cls, family: Family, request: Request, setting: Setting) -> Self:
        """Score one setting beside the baselines."""
        problem = definition_of(family).prepare(request, Goal.SCORE)
        score, (baselines, _) = problem.evaluate(setting), score_baselines(problem)
        if request.runner.stop:
            raise KeyboardInterrupt
        decided = holding(family, problem.algorithm)
        return cls(decided, request.examples, setting, score, baselines, request)

    @property
    def definition(self) -> Definition:
        return definition_of(self.family)

    @property
    def status(self) -> str:
        return self.record.answer.status if self.record else "evaluated"

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Do work that the answer can do without. A limit or Ctrl-C only leaves that work out."""
        try:
            yield
        except InputError as error:
            self.left_out.append(f"left out {what}: {error}")
        except MemoryError:
            self.left_out.append(f"left out {what}: the memory ran out")
        except KeyboardInterrupt:
            self.was_interrupted = True
            self.left_out.append(f"left out {what}: interrupted")

    def complete(
        self,
        *,
        notes: Iterable[str] = (),
        announce: Callable[[str], None] | None = None,
        **context: Any,
    ) -> Self:
        """Add the advice, unless the record skips it, and the family's own parts.

        The advice may take a while, so `announce` is first given the opening of `as_text`.
        `context` goes to the family's `describe`.
        """
        reading = reading_of(self.examples)
        self.notes, self.facts = [*reading.notes, *notes], dict(reading.facts)
        # `role_of` finds a function in the family's `_presentation.py`, if it has one.
        if introduce := role_of(self.family, "_presentation", "introduce"):
            introduce(self)
        if (record := self.record) and not self.was_interrupted:
            if announce and not record.skips_advice:
                announce(self._opening())
            with self.attempt("the held-out scores"):
                self._add_advice(record)
        if describe := role_of(self.family, "_presentation", "describe"):
            describe(self, **context)
        return self.with_columns()

    def with_columns(self) -> Self:
        """Add the family's own columns to the table of scores."""
        if add_columns := role_of(self.family, "_presentation", "add_columns"):
            add_columns(self)
        return self

    def _add_advice(self, record: Record) -> None:
        if (advice := record.advice_if_possible()) is None:
            # The verdict already speaks of ties.
            self.warnings = record.cautions(on_ties=False)
            return
        self.advice, self.warnings = advice, list(advice.warnings)
        # An outside tool may score the settings otherwise, so it gets a column of its own.
        if record.held_out and (validation := record.validation()).tool:
            means = {n: validation.estimate(validation.scores_in_use(n)) for n in record.held_out}
            show = self.definition.score_style.show
            self.columns[f"in {validation.tool}"] = {n: show(x.mean, 4) for n, x in means.items()}
        with self.attempt("the ranges"):
            record.complete()

    def scored(self) -> dict[str, Scored]:
        """Return the answer, the stable setting if it can be scored, and the baselines."""
        found = {OPTIMUM: Scored(self.setting, self.score)}
        if self.record and self.record.resampler and (stable := self.record.stable.get(0)):
            found[STABLE] = Scored(stable, self.record.resampler.problem.score(stable))
        return found | {distinct(name): each for name, each in self.baselines.items()}

    def verdict(self) -> str:
        if self.record is None:
            return f"Setting: {self.definition.setting_in_words(self.setting)}"
        return verdict(self.definition, self.record.answer, self.request)

    def score_table(self) -> Section:
        """Return the one table of scores that the text, the page and a notebook show."""
        style, baselines = self.definition.score_style, set(map(distinct, self.baselines))
        advised = advice.name if self.record and (advice := self.record.known_advice) else ""
        shown = notable_baselines(self.definition, self.baselines, advised)
        scored = {n: each for n, each in self.scored().items() if n not in baselines} | shown
        held_out = self.record.held_out.items() if self.record else ()
        errors = {name: with_error(Estimate(*each[:2]), style) for name, each in held_out}
        scores = {name: each.score for name, each in scored.items()} | self.other_scores
        columns = {
            style.overall_name: {name: style.show(score) for name, score in scores.items()},
            **({"held out": errors} if errors else {}),
            **self._outcome_columns(scored),
            **self.columns,
            "setting": {
                name: self.definition.setting_in_words(each.setting)
                for name, each in scored.items()
            },
        }
        rows = [
            [self._title(name), *(cells.get(name, "") for cells in columns.values())]
            for name in scores
        ]
        if hidden := len(baselines) - len(shown):
            rows.append([f"{hidden} more baselines", *[""] * len(columns)])
        note = "Held-out scores come from cross-validation, with standard errors, and no proof."
        header = ["", *columns]
        return Section(
            "Beside the baselines", note if errors else "", header, rows, ends_in_text=True
        )

    def _outcome_columns(self, scored: Mapping[str, Scored]) -> dict[str, dict[str, str]]:
        """Return each required outcome by setting: on the examples, and any held-out value."""
        if not (self.record and self.record.resampler and self.request.requirements):
            return {}
        columns: dict[str, dict[str, str]] = defaultdict(dict)
        for name, (setting, _) in scored.items():
            is_tested = self.record.advised and name in self.record.held_out
            held_out = self.record.validation().outcomes(name) if is_tested else {}
            for outcome, value in self.record.resampler.problem.outcomes(setting).items():
                style = ScoreStyle(outcome)
                columns[f"its {outcome}"][name] = style.show(value, 4)
                if held_out:
                    columns[f"held-out {outcome}"][name] = with_error(held_out[outcome], style)
        return columns

    def _title(self, name: str) -> str:
        if self.record:
            return title(name, self.record.answer)
        return "this setting" if name == OPTIMUM else name

    def setting_to_use(self) -> tuple[str, Setting]:
        """Return the name and the setting of the advice if it is known, or else the answer's."""
        return self.record.setting_to_use(advise=False) if self.record else (OPTIMUM, self.setting)

    def exporter(self) -> Exporter:
        """Return what writes the setting to use for other tools."""
        if self.record:
            return exporter_of(self.record, *self.setting_to_use())
        space, weights = self.definition.space, self.request.weights
        # False is `is_optimum`: a setting that was only scored must not be moved.
        return exporter_class(self.family)(
            self.family, space, self.setting, False, self.examples, weights
        )

    def export_heading(self, tool: str, export: Export) -> str:
        """Say what an export's code is, or why there is none."""
        if export.code is None:
            return f"{tool} cannot express this: {export.note}."
        subject = in_a_sentence(self.setting_to_use()[0]) if self.record else "this setting"
        heading = f"The code below is {subject} for {tool}"
        heading += f" ({export.note})." if export.note else "."
        if export.score is not None:
            style = self.definition.score_style
            heading += f" Its {style.overall_name} there is at least {style.show(export.score)}."
        return heading

    def export_as_text(self, tool: str, export: Export) -> str:
        heading = wrapped([self.export_heading(tool, export)])
        return f"{heading}\n\n{export.code}" if export.code else heading

    def _opening(self) -> str:
        return "\n\n".join(filter(None, ["\n".join(self.notes), self.verdict()]))

    def as_text(self) -> str:
        table = self.score_table()
        rows = [[*cells, textwrap.shorten(last, _SETTING_WIDTH)] for *cells, last in table.rows]
        closing = self.warnings
        if self.record and self.advice:
            use, reason = self.record.advice_lines()
            closing = [" ".join([reason, *closing]), use]
            if ranges := self.record.ranges:
                style, error = self.definition.score_style, self.advice.error
                is_limited = bool(self.request.requirements)
                closing.append(ranges_sentence(ranges, error, style, is_limited=is_limited))
        paragraphs = [
            "\n".join([self._opening(), *self.remarks]),
            table._replace(rows=rows).as_text(),
            *self.sections,
            wrapped(closing),
        ]
        return "\n\n".join(filter(None, paragraphs))

    def as_json(self, exports: Mapping[str, Export]) -> str:
        as_params, record = self.definition.as_params, self.record
        answer = {
            "params": as_params(self.setting),
            "exact_params": as_texts(self.setting),
            "score": self.score,
            "bound": record.answer.bound if record else None,
            "status": self.status,
            **({"reason": record.answer.reason} if record and record.answer.reason else {}),
            **({"outcomes": record.answer.outcomes} if record and record.answer.outcomes else {}),
            "on_boundary": bool(record and record.answer.on_boundary),
            "baselines": {
                name: {"params": as_params(setting), "score": score}
                for name, (setting, score) in self.baselines.items()
            },
            **self.facts,
            "exports": {
                tool: {"code": each.code, "note": each.note, "params": each.params}
                | {self.export_score_key: each.score}
                for tool, each in exports.items()
            },
        }
        if record and self.advice:
            answer |= {"stable": as_params(record.stable_setting()), "advice": vars(self.advice)}
            answer["held_out"] = {name: x._asdict() for name, x in record.held_out.items()}
            answer["ranges"] = ranges_as_floats(record.ranges or {})
        elif self.warnings:
            answer["warnings"] = self.warnings
        return json.dumps(answer, indent=2, default=float)


def wrapped(sentences: Iterable[str]) -> str:
    """Start each sentence on a line of its own, and break it only at spaces."""
    lines = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(lines.fill, sentences))
