"""The readers of points, of distance matrices and of candidate pairs."""
