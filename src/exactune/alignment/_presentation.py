"""The lines in which the command describes an alignment model."""

from collections.abc import Sequence

from exactune._numbers import as_text
from exactune.alignment._costs import Model
from exactune.alignment._examples import Pair, look_like_nucleotides


def describe_model(model: Model, mode: str, pairs: Sequence[Pair]) -> list[str]:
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
        f"Costs, for {mode} alignment: {', '.join(costs)}",
        f"A gap of length k costs {formula}",
    ]
