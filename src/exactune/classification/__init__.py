"""How classifiers' scores become decisions: cut points, class weights and blends of models."""

from importlib import import_module
from typing import TYPE_CHECKING

from exactune.classification._examples import Predictions
from exactune.classification._family import Blend, ClassWeights, CutPoints, family_for
from exactune.classification._readers import read_costs, read_new_predictions, read_predictions

if TYPE_CHECKING:
    from exactune.classification._estimator import TunedClassifier

__all__ = [
    "Blend",
    "ClassWeights",
    "CutPoints",
    "Predictions",
    "TunedClassifier",
    "family_for",
    "read_costs",
    "read_new_predictions",
    "read_predictions",
]


def __getattr__(name: str) -> object:
    # scikit-learn is slow to load, and only the estimator needs it.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("exactune.classification._estimator"), name)


def __dir__() -> list[str]:
    return __all__
