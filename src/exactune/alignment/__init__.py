"""Pairwise sequence alignment, with its costs tuned on reference alignments."""

from exactune.alignment._examples import Pair
from exactune.alignment._exports import export
from exactune.alignment._family import Aligner
from exactune.alignment._readers import read_pairs, read_sequences

__all__ = ["Aligner", "Pair", "export", "read_pairs", "read_sequences"]
