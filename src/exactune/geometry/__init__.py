"""Spaces and polytopes. Nothing here knows of scores."""

__all__: list[str] = []
