"""Pairwise sequence alignment, with its costs tuned on reference alignments."""

from exactune.alignment._aligner import Aligner
from exactune.alignment._export import export
from exactune.alignment._pair import Pair
from exactune.alignment._readers import read_pairs, read_sequences

__all__ = ["Aligner", "Pair", "export", "read_pairs", "read_sequences"]
