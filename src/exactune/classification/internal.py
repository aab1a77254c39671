"""What this package offers the command line. None of it is public."""

from exactune.classification._votes import family_for

__all__ = ["family_for"]
