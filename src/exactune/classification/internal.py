"""What this package offers the command line. None of it is public."""

from exactune.classification._family import family_for

__all__ = ["family_for"]
