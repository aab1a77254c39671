"""What this package offers the rest of exactune. None of it is public."""

from exactune.alignment._aligner import AlignerDefinition, aligner_definition, aligner_for
from exactune.alignment._export import Export, export_to
from exactune.alignment._files import read_sequences
from exactune.alignment._mappers import MAPPERS, READ_WINDOW
from exactune.alignment._pair import named_pair
from exactune.alignment._sampling import Sample, draw_sample

__all__ = [
    "MAPPERS",
    "READ_WINDOW",
    "AlignerDefinition",
    "Export",
    "Sample",
    "aligner_definition",
    "aligner_for",
    "draw_sample",
    "export_to",
    "named_pair",
    "read_sequences",
]
