"""What a family provides, the course of a run, and the searches. Nothing here names a family."""

from exactune._solve._affine import Affine
from exactune._solve._course import Finding, run, score_baselines, solve
from exactune._solve._landscape import Landscape
from exactune._solve._problem import Algorithm, Problem, Tiling
from exactune._solve._proof import Claim, Outlook, Proof, Scored
from exactune._solve._request import Goal, Request, checked_gap
from exactune._solve._weights import group_numbers, whole_weights
from exactune._solve.maps._algorithm import StepwiseAlgorithm
from exactune._solve.maps._examples import Examples
from exactune._solve.maps._instance import (
    Cost,
    Detail,
    ExampleMap,
    Instance,
    Runs,
    WholeCostInstance,
)
from exactune._solve.maps._landscape import MapLandscape
from exactune._solve.maps._lattice_proof import LatticeCosts, LatticeProof
from exactune._solve.maps._mapper import Mapper, Subject, Use, each_cached_or_sent
from exactune._solve.maps._outline import are_integers, fill_from_outline, is_outline, is_plane
from exactune._solve.maps._problem import MapProblem
from exactune._solve.maps._proofs import IdealBound, MapProof, claim_inside
from exactune._solve.maps._separators import Separators, fill_by_separators, map_by_separators
from exactune._solve.maps._total import MapTotal
from exactune._solve.paper._ray_search import Solve, ray_search
from exactune._solve.paper._walk import BASE_CASE, walk_by_separators, walk_sum
from exactune._solve.undecided._problem import UndecidedProblem

__all__ = [
    "BASE_CASE",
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
    "Solve",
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
    "ray_search",
    "run",
    "score_baselines",
    "solve",
    "walk_by_separators",
    "walk_sum",
    "whole_weights",
]
