"""Ranking by a weighted sum: fusing several retrievers' results, and rescoring candidates."""

from exactune.ranking._examples import Query
from exactune.ranking._exports import export
from exactune.ranking._family import Fusion
from exactune.ranking._readers import read_runs
from exactune.ranking._rescoring._examples import Candidates
from exactune.ranking._rescoring._family import Rescoring
from exactune.ranking._rescoring._readers import read_candidates

__all__ = ["Candidates", "Fusion", "Query", "Rescoring", "export", "read_candidates", "read_runs"]
