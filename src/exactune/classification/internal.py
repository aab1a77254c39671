"""The choice of a family for given predictions, which the command line needs. Not public."""

from exactune.classification._family import family_for
