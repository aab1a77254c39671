"""Hierarchical clustering by a weighted mix of linkages and metrics."""

from importlib import import_module
from typing import TYPE_CHECKING

from exactune.clustering._examples import Distances, Points
from exactune.clustering._family import Linkage, MixedMetric, linkage_matrix
from exactune.clustering._readers._points import read_distances, read_points
from exactune.clustering._readers._record_pairs import read_record_pairs

if TYPE_CHECKING:
    from exactune.clustering._estimators import LinkageClustering, TunedClustering

__all__ = [
    "Distances",
    "Linkage",
    "LinkageClustering",
    "MixedMetric",
    "Points",
    "TunedClustering",
    "linkage_matrix",
    "read_distances",
    "read_points",
    "read_record_pairs",
]


def __getattr__(name: str) -> object:
    # scikit-learn is slow to load, and only the estimators need it.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("exactune.clustering._estimators"), name)


def __dir__() -> list[str]:
    return __all__
