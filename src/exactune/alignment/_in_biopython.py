"""The accuracy of costs in Biopython, which breaks ties in its own way."""

from collections.abc import Sequence

import numpy as np
from Bio import Align

from exactune._numbers import Setting
from exactune.alignment._model import Model
from exactune.alignment._pair import Pair
from exactune.alignment._snippets import biopython_epsilon, gap_costs

# It keeps some bytes for each two letters.
_MOST_CELLS = 25_000_000
_GAP_COSTS = {"open", "extend", "end_open", "end_extend"}
_LETTER_COSTS = {"match", "mismatch", "transition", "transversion"}


def can_run(model: Model, mode: str, pairs: Sequence[Pair]) -> bool:
    return (
        mode in ("global", "local")
        and model.costs.keys() <= _GAP_COSTS | _LETTER_COSTS
        and all(len(a) * len(b) <= _MOST_CELLS for a, b in (pair._sequences for pair in pairs))
    )


def accuracies(model: Model, mode: str, pairs: Sequence[Pair], setting: Setting) -> list[float]:
    """Score the first alignment that Biopython returns, as the printed code does."""
    aligner, scores = Align.PairwiseAligner(mode=mode), [-each.at(setting) for each in model.steps]
    aligner.substitution_matrix = np.array(scores, dtype=float)[np.array(model.substitutions)]
    gap_scores = [-float(cost) for cost in gap_costs(model, setting)]
    aligner.open_gap_score, aligner.extend_gap_score = gap_scores[:2]
    aligner.open_end_gap_score, aligner.extend_end_gap_score = gap_scores[2:]
    aligner.epsilon = biopython_epsilon(model, setting) or aligner.epsilon

    def accuracy(pair: Pair) -> float:
        a, b = (
            np.array(each, np.int32) for each in map(model.encode, pair._sequences, pair._names)
        )
        if (found := next(aligner.align(a, b), None)) is None:
            return 0
        partners = np.array(pair._partners)
        recovered = sum(
            np.count_nonzero(partners[start:stop] == np.arange(*in_b))
            for (start, stop), in_b in zip(*found.aligned, strict=True)
        )
        return float(recovered / pair._scored)

    return list(map(accuracy, pairs))
