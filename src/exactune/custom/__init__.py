"""Families that tune an algorithm which you write yourself."""

from exactune.custom._family._linear_objective import LinearObjective
from exactune.custom._family._local_separators import LocalSeparators
from exactune.custom._family._recurrence import Recurrence
from exactune.custom._family._traced import Traced

__all__ = ["LinearObjective", "LocalSeparators", "Recurrence", "Traced"]
