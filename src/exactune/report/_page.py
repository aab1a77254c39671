"""A result or a partition as one HTML file."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from exactune._errors import InputError
from exactune._numbers import Floats, setting_as_text
from exactune.report._drawing import drawing
from exactune.report._picture import Picture, of_partition, of_result
from exactune.report._words import advice, advised, title, verdict
from exactune.search._partition import Partition
from exactune.search._result import Result
from exactune.search._runner import Runner
from exactune.search._study import Study
from exactune.search._validation import OPTIMUM, STABLE, HeldOut, distinct

_LISTED_EXAMPLES = 5
_TEMPLATES = Environment(
    loader=PackageLoader("exactune.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def result_table(result: Result) -> str:
    return _TEMPLATES.get_template("table.html").render(
        verdict=verdict(result), rows=_comparison(result, None, {}), family=result.family
    )


def result_page(result: Result, study: Study) -> str:
    family, held_out = result.family, result._record.held_out
    if study.is_quick and not held_out:
        with suppress(InputError):  # There may be nothing to hold out.
            held_out = result.cross_validate()
    stable = result._stable_if_quick()
    picture = Picture(family, [], caveat="The search was stopped before the map was known.")
    if study.is_complete:
        picture = of_result(result, study)
        _add_regions(picture, result, study)
    return _TEMPLATES.get_template("page.html").render(
        family=family,
        verdict=verdict(result),
        on_boundary=result.on_boundary,
        advice=advice(family, held_out, stable) if held_out and stable else "",
        rows=_comparison(result, study, held_out),
        changes=_changes(result, study),
        usage=_usage(result, held_out),
        **drawing(picture),
    )


def partition_page(partition: Partition) -> str:
    return _TEMPLATES.get_template("page.html").render(
        family=partition._family,
        verdict=f"The space falls into {len(partition):,} regions.",
        **drawing(of_partition(partition)),
    )


def _usage(result: Result, held_out: dict[str, HeldOut]) -> str:
    """For the advised setting, or without advice for the best."""
    name = advised(held_out) if held_out else OPTIMUM
    lines = [f"# The setting is {name!r}."]
    if result._record.reading.get("standardize"):
        lines.append("# It was tuned on standardised columns, so standardise the new data first.")
    return "\n".join([*lines, result.family._usage(result._named_settings()[name])])


def _add_regions(picture: Picture, result: Result, study: Study) -> None:
    """For one example, if its family can describe an outcome."""
    if len(study.weights) == 1 and result.family._describes_outcomes:
        partition = result.family._partition(
            replace(study.request, runner=Runner(1, progress=False))
        )
        regions = of_partition(partition, through=result.exact_params)
        picture.views, picture.cells = regions.views, regions.cells


def _comparison(
    result: Result, study: Study | None, held_out: dict[str, HeldOut]
) -> list[dict[str, Any]]:
    rows = [(OPTIMUM, result.exact_params, float(result.score))]
    if study and (stable := result._record.stable.get(0)):
        rows.append((STABLE, stable, float(study.shares(study.weights > 0) @ study.scores(stable))))
    rows += [
        (distinct(n), each.setting, float(each.score)) for n, each in result._baselines.items()
    ]
    return [
        {
            "name": title(name, result),
            "setting": setting_as_text(setting),
            "score": score,
            "held_out": held_out.get(name),
        }
        for name, setting, score in rows
    ]


def _changes(result: Result, study: Study) -> dict[str, Any] | None:
    """The examples that gain and lose most against the best baseline."""
    if not result.baselines:
        return None
    sign = -result.family._sign
    name = max(result.baselines, key=lambda name: sign * result.baselines[name].score)
    before = study.scores(result._baselines[name].setting)
    after = study.scores(result.exact_params)
    gains = sign * (after - before) * (study.weights > 0)

    def largest(amounts: Floats) -> list[tuple[str, float, float]]:
        order = np.argsort(-amounts, kind="stable")[:_LISTED_EXAMPLES].tolist()
        return [(study.name(i), before[i], after[i]) for i in order if amounts[i] > 0]

    return {"baseline": name, "gain": largest(gains), "lose": largest(-gains)}
