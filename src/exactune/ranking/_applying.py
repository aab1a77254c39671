"""Fused rankings of new queries, as a table or as a TREC run."""

from collections.abc import Sequence

from exactune._errors import InputError
from exactune._io import OutputTable
from exactune._numbers import Setting
from exactune.ranking._fusion import FusionDefinition
from exactune.ranking._query import Query


def fused_table(
    definition: FusionDefinition, setting: Setting, queries: Sequence[Query]
) -> OutputTable:
    rows = [
        (str(query.id), document, rank, score)
        for query, ranking in zip(queries, definition.apply(queries, setting), strict=True)
        for rank, (document, score) in enumerate(ranking, 1)
    ]
    return OutputTable(["query", "document", "rank", "score"], rows)


def trec_run(table: OutputTable) -> str:
    for name in (name for row in table.rows for name in row[:2] if str(name).split() != [name]):
        raise InputError(
            f"a TREC run cannot hold the id {name!r}; write a table, as with --out fused.csv"
        )
    return "".join("{} Q0 {} {} {!r} exactune\n".format(*row) for row in table.rows)
