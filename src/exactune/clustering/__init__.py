"""Hierarchical clustering by a weighted mix of linkages and metrics."""

from exactune.clustering._examples import Distances, Points
from exactune.clustering._linkage import Linkage

__all__ = ["Distances", "Linkage", "Points"]
