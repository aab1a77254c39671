"""What this package offers the rest of exactune. None of it is public."""

from exactune.clustering._definition import ClusteringDefinition
from exactune.clustering._digits import split_examples
from exactune.clustering._files import NoGroupsError

__all__ = ["ClusteringDefinition", "NoGroupsError", "split_examples"]
