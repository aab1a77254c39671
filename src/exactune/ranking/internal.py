"""What this package offers the rest of exactune. None of it is public."""

from exactune.ranking._export import Export
from exactune.ranking._files import Format, Values, read_scores
from exactune.ranking._fusion import FusionDefinition
from exactune.ranking._reading import judged_queries, require_shared_ids

__all__ = [
    "Export",
    "Format",
    "FusionDefinition",
    "Values",
    "judged_queries",
    "read_scores",
    "require_shared_ids",
]
