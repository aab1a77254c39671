"""`exactune clustering --pairs`: tuning on and applying to records with candidate pairs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from exactune._errors import InputError, listing, located
from exactune._numbers import Setting
from exactune.cli._new_data import NewData, tell
from exactune.cli._summary import Summary, column_notes, percent
from exactune.cli._values import comma_list, one_or_by_name
from exactune.clustering import Distances
from exactune.clustering.internal import (
    ClusteringDefinition,
    Layout,
    checked_missing,
    read_candidates,
    read_entities,
    true_pairs_of,
)
from exactune.report import aligned
from exactune.results import Family, definition_of, record_of
from exactune.tables import OutputTable


class Inputs(NamedTuple):
    """Examples for clustering, with what the command says and saves about them."""

    examples: Sequence[Any]
    columns: list[str]
    notes: list[str]
    facts: dict[str, Any]
    reading: dict[str, Any]


def read_blocks(
    files: Sequence[str],
    label_files: Sequence[Path],
    layout: Layout,
    pairs: str,
    missing: str | None,
) -> Inputs:
    """Read tables of pairs and their labels, and split the records into blocks."""
    if missing is None:
        raise InputError(
            "say how far apart the pairs are that are not listed, as in --missing 1 for distances "
            "from 0 to 1"
        )
    if layout.label is None:
        raise InputError(
            "name with --label the column that marks the matching pairs or, with --labels, the "
            "column of each record's entity"
        )
    if len(label_files) not in (0, len(files)):
        raise InputError(f"there are {len(label_files)} --labels files for {len(files)} inputs")
    id_columns = comma_list(pairs)
    blocks: list[Distances] = []
    records = listed = unlabelled = true = 0
    for index, file in enumerate(files):
        own_layout = replace(layout, label=None) if label_files else layout
        candidates = read_candidates(Path(file), id_columns, own_layout)
        if label_files:
            read_entities(label_files[index], layout, candidates)
        if index == 0:
            columns, unused = list(candidates.distances), candidates.unused_columns
            layout, fills = replace(layout, columns=columns), _fills(missing, columns)
        with located(file):
            candidates.name_distances(columns)
            whole = candidates.example(fills)
            blocks += whole.blocks()
        records, listed = records + len(candidates.ids), listed + len(candidates.first)
        unlabelled += (candidates.labels or []).count("")
        true += true_pairs_of([whole])
    if not (reached := true_pairs_of(blocks)):
        raise InputError("no two records of a block have one label, so there is nothing to learn")

    notes = [f"Records: {records:,}, with {listed:,} candidate pairs in {len(blocks):,} blocks"]
    if unlabelled:
        notes.append(f"Records with no label, clustered but not scored: {unlabelled:,}")
    if reached < true:
        notes.append(
            f"True pairs that lie in different blocks, and are left out of recall: "
            f"{true - reached:,} of {true:,}"
        )
    facts = {
        "records": records,
        "true_pairs": true,
        "true_pairs_in_blocks": reached,
        "unlabelled_rows": unlabelled,
        "unused_columns": unused,
    }
    reading = {"pairs": id_columns, "missing": fills}
    return Inputs(blocks, columns, notes + column_notes(columns, unused), facts, reading)


def _fills(text: str, columns: list[str]) -> dict[str, float]:
    """Return by column the distance that --missing gives."""
    fills = checked_missing(one_or_by_name([text], "--missing", columns), columns)
    if lacking := [name for name in columns if name not in fills]:
        raise InputError(f"--missing gives no distance for {listing(lacking)}")
    return fills


def pair_scores(
    family: Family, examples: Sequence[Any], summary: Summary
) -> tuple[str, dict[str, float]]:
    """Under the pooled loss, return a table of precision and recall, and the answer's by name."""
    definition = definition_of(family)
    assert isinstance(definition, ClusteringDefinition)
    if not definition.model.is_pooled or summary.status == "interrupted":
        return "", {}
    settings = {"this setting": summary.setting}
    if summary.result:
        named = record_of(summary.result).named_settings()
        settings = {"best setting": summary.setting} | {n: named[n] for n in summary.baselines}
    counts = definition.pair_counts(examples, list(settings.values()))
    rows = [
        [name, *map(percent, (own.precision, own.recall, 1 - own.loss))]
        for name, own in zip(settings, counts, strict=True)
    ]
    table = aligned([["pairs", "precision", "recall", "F1"], *rows])
    return f"\n\n{table}", {
        "precision": float(counts[0].precision),
        "recall": float(counts[0].recall),
    }


def cluster_records(family: ClusteringDefinition, setting: Setting, data: NewData) -> OutputTable:
    """Return the cluster of each record in a new table of pairs."""
    if data.group:
        raise InputError("the pairs decide which records are clustered together; leave out --group")
    tuned, path = data.reading["columns"], data.only_file()
    layout = Layout(columns=data.columns or tuned, sheet=data.sheet, decimal=data.decimal)
    candidates = read_candidates(path, data.reading["pairs"], layout)
    tell(column_notes(list(candidates.distances), candidates.unused_columns))
    with located(str(path)):
        candidates.name_distances(tuned)
        clusters = family.apply(candidates.example(data.reading["missing"]), setting)
    return OutputTable(["id", "cluster"], list(zip(candidates.ids, clusters.tolist(), strict=True)))
