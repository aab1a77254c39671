"""Families that tune an algorithm which you write yourself."""

from exactune.custom._linear_objective import LinearObjective
from exactune.custom._local_separators import LocalSeparators
from exactune.custom._recurrence import Recurrence
from exactune.custom._traced import Traced

__all__ = ["LinearObjective", "LocalSeparators", "Recurrence", "Traced"]
