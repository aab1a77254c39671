"""What this package offers the rest of exactune. None of it is public."""

from exactune.clustering._digits import split_examples

__all__ = ["split_examples"]
