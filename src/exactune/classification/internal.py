"""What this package offers the command line. None of it is public."""

from exactune.classification._definition import ClassifierDefinition
from exactune.classification._files import Layout, read_costs, read_new_scores, read_predictions
from exactune.classification._predictions import UNNAMED, classes_of

__all__ = [
    "UNNAMED",
    "ClassifierDefinition",
    "Layout",
    "classes_of",
    "read_costs",
    "read_new_scores",
    "read_predictions",
]
