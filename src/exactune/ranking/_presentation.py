"""The notes in a fusion's summary, and the fused rankings that `exactune apply` writes."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, cast

import numpy as np

from exactune._errors import InputError, abridged, listing
from exactune._io import TABLE_ENDINGS, OutputTable
from exactune._numbers import Setting
from exactune._results import Applied, NewData, Result, Summary, definition_of
from exactune.ranking._family import FusionDefinition
from exactune.ranking._normalizing import StackedScores
from exactune.ranking._readers import read_runs

# The endings of the files that `exactune apply` can write.
ENDINGS = (".run", ".trec", *TABLE_ENDINGS)


def introduce(summary: Summary) -> None:
    """Add what the runs lack, and how much is judged."""
    definition, queries = cast(FusionDefinition, summary.definition), list(summary.examples)
    names, metric = definition.space.names, definition.metric
    are_judged = [
        str(document) in query._relevance
        for query in queries
        for document, _ in definition._fused(query._scored, summary.setting, metric.cutoff)
    ]
    judged, normalize = sum(are_judged) / max(len(are_judged), 1), definition.normalize
    summary.facts |= {"notes": summary.notes, "judged_share": judged, "normalize": normalize}
    heading = f"Queries: {len(queries):,}; runs: {abridged(names)}; normalisation: {normalize}"
    notes = summary.notes = [heading, *summary.notes]
    table = StackedScores.of([query._scored for query in queries], names).table
    if lacking := np.isnan(table).any(axis=1).sum():
        share = f"{lacking:,} of {len(table):,}"
        notes.append(f"Documents that some run lacks, which adds 0 for them: {share}")
    if hopeless := sum(not metric.can_score(query._ideal_grades) for query in queries):
        least = metric.relevant
        notes.append(f"Queries with no grade of {least} or more, which score 0: {hopeless:,}")
    notes.append(
        f"Judged, of the top {metric.cutoff} fused documents: {judged:.1%}; "
        "the others count as not relevant"
    )


def describe(summary: Summary) -> None:
    """Add plain reciprocal rank fusion's score."""
    definition = cast(FusionDefinition, summary.definition)
    by_rank = definition.for_scoring(summary.examples, summary.request.weights, normalize="rank")
    plain = by_rank.evaluate(dict.fromkeys(definition.space.names, Fraction(1)))
    summary.other_scores["reciprocal rank fusion"] = summary.facts["reciprocal_rank_fusion"] = plain


def apply_to_files(
    result: Result,
    setting: Setting,
    new: NewData,
    *,
    query: Sequence[str] = (),
    document: Sequence[str] = (),
    score: Sequence[str] = (),
    rank: Sequence[str] = (),
    columns: Sequence[str] = (),
    sheet: str | None = None,
    decimal: str | None = None,
    as_given: bool = False,
) -> Applied:
    """Fuse new runs into one TREC run, or into a table if that is the kind of file to write."""
    given = {"query": query, "document": document, "score": score, "rank": rank, "columns": columns}
    # A column that is not named now has the title that it had in tuning.
    titles: dict[str, Any] = {role: own or new.tuned.get(role) for role, own in given.items()}
    inputs = [{name: path} if name else path for name, path in new.files]
    queries = read_runs(inputs, sheet=sheet, decimal=decimal, as_given=as_given, **titles)
    read, names = queries.reading.facts["runs"], result.space.names
    if missing := [name for name in names if name not in read]:
        raise InputError(
            f"the result also needs the run {listing(missing)}, and was given {listing(read)}; "
            "name each file, as in NAME=FILE"
        )
    notes = list(queries.reading.notes)
    if unused := [name for name in read if name not in names]:
        notes.append(f"Runs not used: {listing(unused)}")
    rankings = definition_of(result.family).apply(queries, setting)
    rows = [
        (str(each.id), found, place, fused)
        for each, ranking in zip(queries, rankings, strict=True)
        for place, (found, fused) in enumerate(ranking, 1)
    ]
    if new.ending in TABLE_ENDINGS:
        return Applied(OutputTable(["query", "document", "rank", "score"], rows), notes)
    ids = (name for row in rows for name in row[:2])
    for name in (name for name in ids if str(name).split() != [name]):
        raise InputError(
            f"a TREC run cannot hold the id {name!r}; write a table, as with --out fused.csv"
        )
    return Applied("".join("{} Q0 {} {} {!r} exactune\n".format(*row) for row in rows), notes)
