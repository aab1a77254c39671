"""Spaces, polytopes and arrangements. Nothing here knows of scores."""

from exactune.geometry._arrangement import arrangement
from exactune.geometry._halfspaces import irredundant

__all__ = ["arrangement", "irredundant"]
