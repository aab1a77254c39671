"""What this package offers the command line. None of it is public."""

from exactune.classification._definition import ClassifierDefinition
from exactune.classification._votes import family_for

__all__ = ["ClassifierDefinition", "family_for"]
