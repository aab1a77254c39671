"""The work of `exactune ranking`, and of `exactune apply` with its results."""

import os
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from exactune._errors import InputError, listing, located
from exactune._numbers import Setting
from exactune._verbs import evaluate
from exactune.cli._choices import choices
from exactune.cli._new_data import NewData, tell
from exactune.cli._summary import Summary
from exactune.cli._tuning import Tuning
from exactune.ranking import Fusion, Query, export
from exactune.ranking.internal import (
    Export,
    Format,
    FusionDefinition,
    Values,
    judged_queries,
    read_scores,
    require_shared_ids,
)
from exactune.report import aligned
from exactune.results import definition_of

_TOOLS = {
    "opensearch": "OpenSearch",
    "elasticsearch": "Elasticsearch",
    "weaviate": "Weaviate",
    "langchain": "LangChain",
    "ranx": "ranx",
}
_RRF = "reciprocal rank fusion"


def tune_fusion(
    tuning: Tuning,
    runs: Sequence[str],
    qrels: str,
    form: Format,
    normalize: Sequence[str],
    **options: Any,
) -> int:
    """Read runs, tune and print the answer. `options` are the other arguments of `Fusion`."""
    # Bad options are refused before large files are read.
    Fusion(["any"], **options)
    scores = _read_runs(runs, form)
    queries, notes = judged_queries(scores, qrels, form)
    names = list(scores)
    del scores
    families = choices(partial(Fusion, names, **options), normalize=normalize)
    summary = tuning.run(families, queries, reading={"decimal": form.decimal})
    definition = definition_of(summary.family)
    assert isinstance(definition, FusionDefinition)

    equal = dict.fromkeys(names, Fraction(1, len(names)))
    plain_rrf = evaluate(Fusion(names, normalize="rank", **options), queries, equal)
    judged = definition.judged_share(queries, summary.setting)
    exports: dict[str, Export] = {}
    if summary.result is not None and summary.status != "interrupted":
        with tuning.delivery.extra("the engines' settings"):
            exports = export(summary.result, queries, params=summary.advised)
    facts = {
        "queries": len(queries),
        "notes": notes,
        "judged_share": judged,
        "reciprocal_rank_fusion": float(plain_rrf),
        "exports": {
            tool: vars(each) | {"score": None if each.score is None else float(each.score)}
            for tool, each in exports.items()
        },
    }
    notes = [
        f"Queries: {len(queries):,}; runs: {', '.join(names)}; "
        f"normalisation: {definition.normalize}",
        *notes,
        *_gaps(definition, queries),
        f"Judged, of the top {definition.metric.cutoff} fused documents: {judged:.1%}; "
        "the others count as not relevant",
    ]
    appendix = (_paste(_TOOLS[tool], each, summary) for tool, each in exports.items())
    return tuning.show(summary, notes, facts, "\n\n".join(appendix), _answer(summary, plain_rrf))


def _read_runs(arguments: Sequence[str], form: Format) -> dict[str, Values]:
    runs: dict[str, Values] = {}
    for text in arguments:
        name, _, file = text.partition("=")
        is_named = bool(name and file) and not os.path.exists(text)
        read = read_scores(Path(file if is_named else text), name if is_named else None, form)
        if repeated := [each for each in read if each in runs]:
            raise InputError(f"two runs are named {repeated[0]!r}; name each, as in NAME=FILE")
        runs |= read
    return runs


def _gaps(definition: FusionDefinition, queries: list[Query]) -> list[str]:
    lacking, total, hopeless = definition.gaps(queries)
    notes = [f"Documents that some run lacks, which adds 0 for them: {lacking:,} of {total:,}"]
    least = definition.metric.least_grade
    unscored = [f"Queries with no grade of {least} or more, which score 0: {hopeless:,}"]
    return notes * bool(lacking) + unscored * bool(hopeless)


def _shown(score: Fraction) -> str:
    return f"{float(score):.4f}"


def _answer(summary: Summary, plain_rrf: Fraction) -> str:
    own_name = "this setting" if summary.bound is None else "best setting"
    rows = [["", f"mean {summary.score_name}"], [own_name, _shown(summary.score)]]
    rows += [[name, _shown(baseline.score)] for name, baseline in summary.baselines.items()]
    return f"{summary.verdict(_shown)}\n\n{aligned([*rows, [_RRF, _shown(plain_rrf)]])}"


def _paste(tool: str, exported: Export, summary: Summary) -> str:
    if exported.code is None or exported.score is None:
        return f"{tool} cannot express this: {exported.note}."
    score = f"{summary.score_name} {_shown(exported.score)}"
    return f"For {tool} ({exported.note}), {score}:\n\n{exported.code}"


def fused_run(definition: FusionDefinition, setting: Setting, data: NewData) -> str:
    read, names = _read_runs(data.files, Format(data.sheet, data.decimal)), definition.space.names
    if missing := [name for name in names if name not in read]:
        raise InputError(
            f"the result also needs the run {listing(missing)}, and was given {listing(read)}; "
            "name each file, as in NAME=FILE"
        )
    runs = {name: read[name] for name in names}
    require_shared_ids(runs)
    if unused := [name for name in read if name not in names]:
        tell([f"Runs not used: {listing(unused)}"])
    lines = []
    for query in dict.fromkeys(query for run in runs.values() for query in run):
        with located(f"query {query!r}"):
            fused = definition.apply(
                {name: run.get(query, {}) for name, run in runs.items()}, setting
            )
            for rank, (document, score) in enumerate(fused, 1):
                lines.append(f"{_word(query)} Q0 {_word(document)} {rank} {score!r} exactune\n")
    return "".join(lines)


def _word(name: str) -> str:
    if name.split() != [name]:
        raise InputError(f"a TREC run cannot hold the id {name!r}; take the spaces out of the ids")
    return name
