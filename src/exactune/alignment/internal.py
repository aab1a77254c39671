"""What this package offers the rest of exactune. None of it is public."""

from exactune.alignment._aligner import AlignerDefinition, aligner_definition
from exactune.alignment._export import Export
from exactune.alignment._files import read_sequences
from exactune.alignment._pair import named_pair
from exactune.alignment._sampling import Sample, draw_sample

__all__ = [
    "AlignerDefinition",
    "Export",
    "Sample",
    "aligner_definition",
    "draw_sample",
    "named_pair",
    "read_sequences",
]
