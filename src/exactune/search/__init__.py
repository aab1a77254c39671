"""What a family provides, the course of a run, and the searches. Nothing here names a family."""

from exactune.search._affine import Affine
from exactune.search._course import Finding, run, score_baselines, solve
from exactune.search._landscape import Landscape
from exactune.search._problem import Algorithm, Problem, Tiling
from exactune.search._proof import Claim, Outlook, Proof, Scored
from exactune.search._request import Goal, Request, checked_gap
from exactune.search._weights import group_numbers, whole_weights
from exactune.search.maps._algorithm import StepwiseAlgorithm
from exactune.search.maps._examples import Examples
from exactune.search.maps._instance import (
    Cost,
    Detail,
    ExampleMap,
    Instance,
    Runs,
    WholeCostInstance,
)
from exactune.search.maps._landscape import MapLandscape
from exactune.search.maps._lattice_proof import LatticeCosts, LatticeProof
from exactune.search.maps._mapper import Mapper, Subject, Use, each_cached_or_sent
from exactune.search.maps._outline import are_integers, fill_from_outline, is_outline, is_plane
from exactune.search.maps._problem import MapProblem
from exactune.search.maps._proofs import IdealBound, MapProof, claim_inside
from exactune.search.maps._separators import Separators, fill_by_separators, map_by_separators
from exactune.search.maps._total import MapTotal
from exactune.search.undecided._problem import UndecidedProblem

__all__ = [
    "Affine",
    "Algorithm",
    "Claim",
    "Cost",
    "Detail",
    "ExampleMap",
    "Examples",
    "Finding",
    "Goal",
    "IdealBound",
    "Instance",
    "Landscape",
    "LatticeCosts",
    "LatticeProof",
    "MapLandscape",
    "MapProblem",
    "MapProof",
    "MapTotal",
    "Mapper",
    "Outlook",
    "Problem",
    "Proof",
    "Request",
    "Runs",
    "Scored",
    "Separators",
    "StepwiseAlgorithm",
    "Subject",
    "Tiling",
    "UndecidedProblem",
    "Use",
    "WholeCostInstance",
    "are_integers",
    "checked_gap",
    "claim_inside",
    "each_cached_or_sent",
    "fill_by_separators",
    "fill_from_outline",
    "group_numbers",
    "is_outline",
    "is_plane",
    "map_by_separators",
    "run",
    "score_baselines",
    "solve",
    "whole_weights",
]
