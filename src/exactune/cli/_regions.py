"""`exactune alignment --pair`: every alignment that some choice of costs makes optimal."""

import json
import os
import re
from collections.abc import Sequence
from typing import Any

from Bio.Seq import Seq

from exactune._api import partition
from exactune._errors import InputError
from exactune._numbers import as_floats, setting_as_text
from exactune._results import Cell, holding
from exactune.alignment import Aligner, read_sequences
from exactune.alignment.internal import AlignerDefinition, aligner_definition
from exactune.cli._printing import print_answer
from exactune.cli._tuning import Tuning
from exactune.geometry.internal import Space


def show_regions(family: Aligner, arguments: Sequence[str], tuning: Tuning) -> int:
    if tuning.baseline or tuning.step or tuning.time_limit or tuning.gap != "0" or tuning.save:
        raise InputError(
            "--pair does not tune, so it takes no --baseline, --step, --gap, --time-limit or --save"
        )
    pairs = read_sequences(map(_letters_or_path, arguments))
    if len(pairs) > 1:
        raise InputError(f"--pair needs exactly two sequences, but there are {len(pairs) + 1}")
    definition = aligner_definition(family).for_examples(pairs)
    limits = tuning.limits(family)
    if (setting := tuning.setting_at(family)) is not None:
        definition = definition.over(Space.box(**{name: (x, x) for name, x in setting.items()}))
    family = holding(family, definition)
    regions_found = partition(
        family, pairs, limits=limits, memory_limit=tuning.memory_bytes, method=tuning.method
    )
    cells = sorted(regions_found, key=lambda cell: -cell.share)
    if tuning.as_json:
        regions = [_as_json(cell) for cell in cells]
        lines = [json.dumps({"matrix": family.matrix, "regions": regions}, indent=2)]
    else:
        lines = [
            *pairs.reading.notes,
            *definition.description(pairs),
            f"Regions, the largest first: {len(cells)}",
            *(
                f"\nRegion {n}: {_as_text(cell, definition)}"
                for n, cell in enumerate(cells, start=1)
            ),
        ]
    with tuning.delivery.output():
        print_answer("\n".join(lines))
    if tuning.report:
        with tuning.delivery.output("there is no report"):
            regions_found.report(tuning.report)
    return tuning.finish()


def _letters_or_path(argument: str) -> Seq | str:
    is_typed = re.fullmatch(r"[A-Za-z*-]*", argument) and not os.path.exists(argument)
    return Seq(argument) if is_typed else argument


def _as_text(cell: Cell, definition: AlignerDefinition) -> str:
    around = f", around {setting_as_text(cell.point)}" if cell.point else ""
    return (
        f"{100 * float(cell.share):.3g}% of the space{around}\n{definition.describe(cell.outcome)}"
    )


def _as_json(cell: Cell) -> dict[str, Any]:
    features = cell.outcome.features.items()
    return {
        "share": float(cell.share),
        "params": as_floats(cell.point),
        "vertices": [as_floats(vertex) for vertex in cell.vertices],
        "features": {name: n if isinstance(n, int) else float(n) for name, n in features},
        "alignment": cell.outcome.alignment,
        "starts": cell.outcome.alignment.starts,
    }
