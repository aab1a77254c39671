"""Gathers what the HTML page of a result or of a partition says, for `_report` to lay out.

A result's page has the verdict, the advice, a picture of the score, the table of scores, the
examples that change most, and code to paste. It is made from the `Record` of the run. The *setting
to use* is the advice where that is known, and otherwise the optimum.
"""

from functools import partial
from pathlib import Path

import numpy as np

from exactune._numbers import Floats, Setting
from exactune._report import Change, Changes, PageText, Section, Usage, notebook_html, page_html
from exactune._results._definition import Definition, PageSettings
from exactune._results._exports import require_tool
from exactune._results._pictures import picture_of_result, picture_of_tiling
from exactune._results._record import Record
from exactune._results._resampler import Resampler, example_scores
from exactune._results._summary import Summary
from exactune._results._trade_off import trade_off_sections
from exactune._results._validation import OPTIMUM, YOURS, distinct
from exactune._results._words import ranges_table, title
from exactune._solve import Goal, Tiling
from exactune._text import write_text

_LISTED_EXAMPLES = 5


def result_table(record: Record) -> str:
    record.advice_if_possible()
    summary = Summary.of(record)
    lines = [*summary.verdict().splitlines(), *record.advice_lines()]
    return notebook_html(lines, summary.score_table())


def write_page(
    path: Path,
    record: Record,
    tool: str | None = None,
    choices: Section | None = None,
    summary: Summary | None = None,
) -> None:
    """Write a result's report, with the code for `tool`.

    `choices` is the table of a comparison that the result has won. `summary` is what a command has
    printed, so that the report has the same notes, columns and units.
    """
    resampler = record.get_resampler()
    if tool:
        require_tool(record.family, tool)
    try:
        record.complete()
    finally:
        # Ctrl-C during the advice must not cost the report.
        summary = summary or Summary.of(record).with_columns()
        write_text(path, _result_page(record, resampler, summary, tool, choices))


def _result_page(
    record: Record,
    resampler: Resampler,
    summary: Summary,
    tool: str | None,
    choices: Section | None,
) -> str:
    definition, answer, advice = record.definition, record.answer, record.known_advice
    picture = picture_of_result(record, resampler.problem)
    # A single example is drawn by its own cells, so that each can show what the algorithm does.
    # A `caveat` marks a picture that is approximate or partial, which is left as it is.
    if len(resampler.weights) == 1 and definition.describes_outcomes and not picture.caveat:
        request = record.request.again(resampler.problem.objective.examples, step=None)
        tiling = definition.prepare(request, Goal.PARTITION).tiling()
        own = picture_of_tiling(definition, tiling, through=answer.setting)
        picture.views, picture.regions = own.views, own.regions
    # Whoever has declined or interrupted the advice wants no further searches either.
    may_search = (advice or not record.skips_advice) and not summary.was_interrupted
    sections = [summary.score_table(), *(trade_off_sections(record) if may_search else [])]
    compared = _titled(record, _before_and_after(record))
    named = _titled(record, record.named_settings())
    sections += definition.sections(resampler, PageSettings(compared, named, record.weight_unit))
    if advice and record.ranges:
        _, setting = summary.setting_to_use()
        style = definition.score_style
        sections.insert(1, ranges_table(record.ranges, setting, advice.error, style))
    text = PageText(
        definition.name,
        repr(definition),
        "\n".join([summary.verdict(), *summary.remarks]),
        notes=summary.notes,
        advice=record.advice_lines(),
        warnings=advice.warnings if advice else record.cautions(on_ties=False),
        choices=choices,
        changes=_changes(record, resampler, compared) if definition.names_examples else None,
        sections=sections,
        usage=_usage(summary, tool),
    )
    return page_html(picture, text)


def partition_page(definition: Definition, tiling: Tiling) -> str:
    found = f"The space falls into {len(tiling.cells.leaves()):,} regions."
    text = PageText(definition.name, repr(definition), found)
    return page_html(picture_of_tiling(definition, tiling), text)


def _usage(summary: Summary, tool: str | None) -> Usage:
    """Return the code for that tool, or else for the first that can take the setting to use."""
    exporter = summary.exporter()
    exports = ((each, exporter.export(each)) for each in ([tool] if tool else summary.tools))
    name, export = next((name, each) for name, each in exports if tool or each.code)
    others = [each for each in summary.tools if each != name]
    return Usage(summary.export_heading(name, export), export.code, others)


def _before_and_after(record: Record) -> dict[str, Setting]:
    """Return what is used today, if anything, and then the setting to use, by their names.

    Today's is the user's own baseline, or else the best one. Where there is none, or it is itself
    the setting to use, the optimum takes its place.
    """
    baselines, sign = record.answer.baselines, record.definition.sign
    name, setting = record.setting_to_use(advise=False)
    best = min(
        baselines, key=lambda each: (each != YOURS, sign * baselines[each].score), default=""
    )
    # `name` is a key of `named_settings`. There, `distinct` has renamed any baseline that is called
    # "optimum" or "stable", so the baseline's name needs the same change before it is compared.
    best_is_setting_to_use = distinct(best) == name
    before = OPTIMUM if not best or best_is_setting_to_use else distinct(best)
    return {before: record.named_settings()[before], name: setting}


def _titled(record: Record, settings: dict[str, Setting]) -> dict[str, Setting]:
    return {title(name, record.answer): each for name, each in settings.items()}


def _changes(record: Record, resampler: Resampler, compared: dict[str, Setting]) -> Changes | None:
    """List the examples that gain and lose most by the setting to use."""
    if len(compared) < 2 or record.definition.score_style.is_pooled:
        return None
    # `definition.sign` turns a score into a loss, so its negative makes a gain positive.
    sign, examples = -record.definition.sign, resampler.problem.objective.examples
    before, after = (example_scores(resampler.problem, each) for each in compared.values())
    gains = sign * (after - before) * resampler.chosen

    def change(index: int) -> Change:
        outcome = partial(record.definition.example_outcome, examples, index)
        name = record.example_name(index)
        return Change(name, before[index], after[index], *map(outcome, compared.values()))

    def largest(amounts: Floats) -> list[Change]:
        order = np.argsort(-amounts, kind="stable")[:_LISTED_EXAMPLES].tolist()
        return [change(index) for index in order if amounts[index] > 0]

    # The two keys are the titles of the settings before and after.
    baseline, answer = compared
    return Changes(baseline, answer, largest(gains), largest(-gains))
