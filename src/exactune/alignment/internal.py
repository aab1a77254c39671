"""What this package offers the rest of exactune. None of it is public."""

from exactune.alignment._exports import Export, export_to
from exactune.alignment._family import AlignerDefinition, aligner_definition
from exactune.alignment._mappers import MAPPERS, READ_WINDOW

__all__ = [
    "MAPPERS",
    "READ_WINDOW",
    "AlignerDefinition",
    "Export",
    "aligner_definition",
    "export_to",
]
