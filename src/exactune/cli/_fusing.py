"""The work of `exactune ranking`, and of `exactune apply` with its results."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from exactune._api import evaluate
from exactune._errors import InputError, listing
from exactune._io import TABLE_ENDINGS, OutputTable
from exactune._numbers import Setting
from exactune._report import aligned
from exactune._results import definition_of
from exactune.cli._choices import choices
from exactune.cli._new_data import NewData, tell
from exactune.cli._summary import Summary
from exactune.cli._tuning import Tuning
from exactune.cli._values import named_file
from exactune.ranking import Fusion, export, read_runs
from exactune.ranking.internal import Export, FusionDefinition, fused_table, trec_run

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
    reading: Mapping[str, Any],
    normalize: Sequence[str],
    **options: Any,
) -> int:
    """Read runs, tune and print. `reading` is for `read_runs`, and `options` for `Fusion`."""
    # Bad options are refused before large files are read.
    Fusion(["any"], **options)
    queries = read_runs(_inputs(runs), qrels, **reading)
    names, notes = queries.reading.facts["runs"], queries.reading.notes
    families = choices(partial(Fusion, names, **options), normalize=normalize)
    summary = tuning.run(families, queries)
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
        **queries.reading.facts,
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
        *definition.notes_on_gaps(queries),
        f"Judged, of the top {definition.metric.cutoff} fused documents: {judged:.1%}; "
        "the others count as not relevant",
    ]
    appendix = (_paste(_TOOLS[tool], each, summary) for tool, each in exports.items())
    return tuning.show(summary, notes, facts, "\n\n".join(appendix), _answer(summary, plain_rrf))


def _inputs(arguments: Sequence[str]) -> list[Any]:
    return [{name: path} if name else path for name, path in map(named_file, arguments)]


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


def fused_run(definition: FusionDefinition, setting: Setting, data: NewData) -> OutputTable | str:
    titles = {role: own or data.reading.get(role) for role, own in data.titles.items()}
    queries = read_runs(
        _inputs(data.files),
        columns=data.columns or data.reading.get("columns"),
        sheet=data.sheet,
        decimal=data.decimal,
        as_given=data.as_given,
        **titles,
    )
    read, names = queries.reading.facts["runs"], definition.space.names
    if missing := [name for name in names if name not in read]:
        raise InputError(
            f"the result also needs the run {listing(missing)}, and was given {listing(read)}; "
            "name each file, as in NAME=FILE"
        )
    unused = [name for name in read if name not in names]
    tell([*queries.reading.notes, *[f"Runs not used: {listing(unused)}"] * bool(unused)])
    table = fused_table(definition, setting, queries)
    return table if data.ending in TABLE_ENDINGS else trec_run(table)
