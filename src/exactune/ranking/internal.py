"""What this package offers the rest of exactune. None of it is public."""

from exactune.ranking._applying import fused_table, trec_run
from exactune.ranking._export import Export
from exactune.ranking._fusion import FusionDefinition

__all__ = ["Export", "FusionDefinition", "fused_table", "trec_run"]
