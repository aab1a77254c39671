"""What the command prints about an aligner."""

import json
from collections.abc import Sequence
from typing import Any

from exactune._errors import abridged, located
from exactune._io import ReadList
from exactune._numbers import Setting, as_floats, as_text, setting_as_text
from exactune._results import (
    PYTHON,
    Applied,
    Cell,
    NewData,
    Partition,
    Result,
    Summary,
    definition_of,
)
from exactune.alignment._costs import CostModel
from exactune.alignment._examples import Pair, look_like_nucleotides
from exactune.alignment._family import Aligner, aligner_definition
from exactune.alignment._readers import read_sequences

# The endings of FASTA files, which is the format that `apply_to_files` returns.
ENDINGS = (".fasta", ".fa", ".faa", ".fna", ".fas", ".afa")


def introduce(summary: Summary) -> None:
    summary.notes += _model_lines(aligner_definition(summary.family).model, summary.examples)


def describe(summary: Summary) -> None:
    """Name the matrix, and only the tools that suit the cost model."""
    definition = aligner_definition(summary.family)
    summary.facts["matrix"] = definition.matrix_name
    summary.export_score_key = "accuracy"
    if definition.mapper:
        summary.tools = [definition.mapper.name, PYTHON]
    else:
        model = definition.model
        others = ["matrix"] if model.terms else [] if model.nucleotides else ["blast"]
        summary.tools = ["biopython", "parasail", "needle", *others, PYTHON]


def _model_lines(model: CostModel, pairs: Sequence[Pair]) -> list[str]:
    """Return one line each on the matrix, the costs and the formula for a gap."""
    letters = "none"
    if model.matrix:
        kind = "nucleotides" if model.matrix.is_for_nucleotides else "proteins"
        letters = f"{model.matrix.title}, for {kind}"
        sequences = (sequence for pair in pairs for sequence in pair._sequences)
        if kind == "proteins" and look_like_nucleotides(sequences):
            letters += ", though the sequences look like nucleotides"
    letters += "".join(f"; {alias} is read as {meant}" for alias, meant in model.aliases.items())
    costs = (
        f"{name} {' to '.join(map(as_text, cost if isinstance(cost, tuple) else [cost]))}"
        for name, cost in model.costs.items()
    )
    formula = "open + k * extend"
    if model.has_two_pieces:
        formula = f"the lesser of {formula} and open2 + k * extend2"
    if model.terms:
        letters += f"; plus a weight from -3 to 3 times each of {abridged(list(model.terms))}"
    return [
        f"Matrix: {letters}",
        f"Costs, for {model.mode} alignment: {', '.join(costs)}",
        f"A gap of length k costs {formula}",
    ]


def describe_regions(
    family: Aligner, pairs: ReadList[Pair], regions: Partition, *, as_json: bool
) -> str:
    """List the regions of one pair's costs, the largest first, each with its cheapest alignment."""
    definition = aligner_definition(family).for_examples(pairs)
    cells = sorted(regions, key=lambda cell: -cell.share)
    if as_json:
        answer = {"matrix": definition.matrix_name, "regions": list(map(_region_as_json, cells))}
        return json.dumps(answer, indent=2, default=float)
    lines = [*pairs.reading.notes, *_model_lines(definition.model, pairs)]
    lines.append(f"Regions, the largest first: {len(cells)}")
    for number, cell in enumerate(cells, start=1):
        around = f", around {setting_as_text(cell.point)}" if cell.point else ""
        lines.append(f"\nRegion {number}: {100 * float(cell.share):.3g}% of the space{around}")
        lines.append(definition.describe(cell.outcome))
    return "\n".join(lines)


def _region_as_json(cell: Cell) -> dict[str, Any]:
    return {
        "share": float(cell.share),
        "params": as_floats(cell.point),
        "vertices": [as_floats(vertex) for vertex in cell.vertices],
        "features": cell.outcome.features,
        "alignment": cell.outcome.alignment,
        "starts": cell.outcome.alignment.starts,
    }


def apply_to_files(result: Result, setting: Setting, new: NewData) -> Applied:
    """Align the first sequence of FASTA files with each of the others, and return FASTA."""
    pairs, lines = read_sequences(path for _, path in new.files), []
    first_name, *names = pairs.reading.facts["names"]
    for name, pair in zip(names, pairs, strict=True):
        with located(f"records {first_name!r} and {name!r}"):
            rows = definition_of(result.family).apply(pair, setting)
        for title, row, start in zip((first_name, name), rows, rows.starts, strict=True):
            lines += [f">{title} from {start + 1}" if any(rows.starts) else f">{title}", row]
    return Applied("".join(f"{line}\n" for line in lines), pairs.reading.notes)
