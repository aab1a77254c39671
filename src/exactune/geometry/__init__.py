"""Exact geometry of hyperplanes: the cells that they cut, and the facets of a region."""

from exactune.geometry._arrangement import arrangement, irredundant

__all__ = ["arrangement", "irredundant"]
