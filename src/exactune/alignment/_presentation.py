"""Cost models and alignments in words."""

from collections.abc import Sequence
from fractions import Fraction

from exactune._numbers import as_text
from exactune.alignment._costs import CostModel
from exactune.alignment._examples import Pair, look_like_nucleotides
from exactune.alignment._objective import Outcome

_LINE_LENGTH = 80


def describe_model(model: CostModel, pairs: Sequence[Pair]) -> list[str]:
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
    return [
        f"Matrix: {letters}",
        f"Costs, for {model.mode} alignment: {', '.join(costs)}",
        f"A gap of length k costs {formula}",
    ]


def describe_outcome(outcome: Outcome) -> str:
    """Return an alignment's features, and then its rows in blocks."""
    rows = outcome.alignment
    lines = [", ".join(f"{name} {as_text(Fraction(n))}" for name, n in outcome.features.items())]
    if any(rows.starts):
        lines.append(f"from positions {rows.starts[0] + 1} and {rows.starts[1] + 1}")
    for start in range(0, len(rows[0]), _LINE_LENGTH):
        lines += ["", *(f"  {row[start : start + _LINE_LENGTH]}" for row in rows)]
    return "\n".join(lines)
