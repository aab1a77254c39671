"""Hybrid search: the weights with which to fuse several retrievers' rankings."""

from exactune.ranking._examples import Query
from exactune.ranking._exports import export
from exactune.ranking._family import Fusion
from exactune.ranking._readers import read_runs

__all__ = ["Fusion", "Query", "export", "read_runs"]
