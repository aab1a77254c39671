"""Hybrid search: the weights with which to fuse several retrievers' rankings."""

from exactune.ranking._exports import export
from exactune.ranking._fusion import Fusion
from exactune.ranking._query import Query
from exactune.ranking._readers import read_runs

__all__ = ["Fusion", "Query", "export", "read_runs"]
