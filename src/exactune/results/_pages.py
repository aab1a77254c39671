"""What the page of a result or of a partition says."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from exactune._errors import InputError
from exactune._numbers import Floats, Setting, setting_as_text
from exactune.report import Change, Changes, PageText, SettingRow, page_html, table_html
from exactune.results._definition import Definition
from exactune.results._pictures import picture_of_result, picture_of_tiling
from exactune.results._record import Record
from exactune.results._study import Study
from exactune.results._validation import OPTIMUM, STABLE, distinct
from exactune.results._words import advice, advised, title, verdict
from exactune.runtime import Runner
from exactune.search import Goal, Tiling

_LISTED_EXAMPLES = 5


def result_table(record: Record) -> str:
    return table_html(record.definition.score_style, verdict(record), _comparison(record, None))


def result_page(record: Record, study: Study) -> str:
    definition = record.definition
    if study.is_quick and not record.held_out:
        with suppress(InputError):  # There may be nothing to hold out.
            record.cross_validate()
    held_out, stable = record.held_out, record.stable_if_quick()
    picture = picture_of_result(record, study)
    if len(study.weights) == 1 and definition.describes_outcomes and not picture.caveat:
        request = replace(study.problem.request, step=None, runner=Runner(1, progress=False))
        tiling = definition.prepare(request, Goal.PARTITION).tiling()
        own = picture_of_tiling(definition, tiling, through=record.finding.setting)
        picture.views, picture.regions = own.views, own.regions
    text = PageText(
        definition.name,
        repr(definition),
        verdict(record),
        on_boundary=record.finding.on_boundary,
        advice=advice(definition.score_style, held_out, stable) if held_out and stable else "",
        rows=_comparison(record, study),
        changes=_changes(record, study),
        sections=study.sections(_before_and_after(record)),
        usage=_usage(record),
    )
    return page_html(picture, text)


def partition_page(definition: Definition, tiling: Tiling) -> str:
    found = f"The space falls into {len(tiling.cells.leaves()):,} regions."
    text = PageText(definition.name, repr(definition), found)
    return page_html(picture_of_tiling(definition, tiling), text)


def _usage(record: Record) -> str:
    """Return code for the advised setting, or without advice for the best."""
    settings = record.named_settings()
    name = advised(record.held_out) if record.held_out else OPTIMUM
    name = name if name in settings else OPTIMUM
    lines = [f"# The setting is {name!r}."]
    if record.reading.get("standardize"):
        lines.append("# It was tuned on standardised columns, so standardise the new data first.")
    return "\n".join([*lines, record.definition.usage(settings[name])])


def _comparison(record: Record, study: Study | None) -> list[SettingRow]:
    finding, held_out = record.finding, record.held_out if study else {}
    rows = [(OPTIMUM, finding.setting, float(finding.score))]
    if study and (stable := record.stable.get(0)):
        rows.append((STABLE, stable, float(study.problem.score(stable))))
    rows += [
        (distinct(n), each.setting, float(each.score)) for n, each in finding.baselines.items()
    ]
    return [
        SettingRow(
            title(name, finding),
            setting_as_text(setting),
            score,
            held_out[name][:2] if name in held_out else None,
        )
        for name, setting, score in rows
    ]


def _best_baseline(record: Record) -> str | None:
    baselines, sign = record.finding.baselines, record.definition.sign
    return min(baselines, key=lambda name: sign * baselines[name].score, default=None)


def _before_and_after(record: Record) -> dict[str, Setting]:
    """Return the best baseline, if there is one, and the answer, by their titles."""
    finding, name = record.finding, _best_baseline(record)
    before = {} if name is None else {distinct(name): finding.baselines[name].setting}
    return {title(n, finding): each for n, each in (before | {OPTIMUM: finding.setting}).items()}


def _changes(record: Record, study: Study) -> Changes | None:
    """List the examples that gain and lose most against the best baseline."""
    if (name := _best_baseline(record)) is None or record.definition.score_style.is_pooled:
        return None
    sign, examples = -record.definition.sign, study.problem.request.examples
    baselines = record.finding.baselines
    before, after = study.scores(baselines[name].setting), study.scores(record.finding.setting)
    gains = sign * (after - before) * (study.weights > 0)

    def change(index: int) -> Change:
        outcome = partial(record.definition.example_outcome, examples, index)
        return Change(
            record.definition.example_name(examples, index),
            before[index],
            after[index],
            outcome(baselines[name].setting),
            outcome(record.finding.setting),
        )

    def largest(amounts: Floats) -> list[Change]:
        order = np.argsort(-amounts, kind="stable")[:_LISTED_EXAMPLES].tolist()
        return [change(index) for index in order if amounts[index] > 0]

    return Changes(name, largest(gains), largest(-gains))
