"""The problem, the course of a run, and the solvers. Nothing here names a family."""

from exactune._solve._branch_and_bound import BranchAndBound
from exactune._solve._course import (
    Answer,
    Tuned,
    extreme,
    run,
    score_baselines,
    solve,
    solve_again,
    tune_briefly,
)
from exactune._solve._domain import Domain, require_few_parameters
from exactune._solve._effort import NATIVE_WORK, Effort, Standing
from exactune._solve._paper import BASE_CASE, Solve, ray_search, walk_by_separators, walk_sum
from exactune._solve._problem import (
    FITTED,
    MAX_DRAWN_SCORES,
    Affine,
    Algorithm,
    Baselines,
    Objective,
    Problem,
    Scorer,
    Tiling,
    cached_by_weights,
)
from exactune._solve._request import (
    Goal,
    Request,
    checked_gap,
    group_numbers,
    groups_named_by,
    whole_weights,
)
from exactune._solve._requirements import (
    UNMET_MERIT,
    OutcomeTerms,
    Require,
    Requirement,
    UnmetError,
    as_require,
    in_words,
)
from exactune._solve._separators import Separators, fill_by_separators, map_by_separators
from exactune._solve._solver import (
    WARM_WORK,
    DirectSolver,
    Found,
    Progress,
    Scored,
    Solution,
    Solver,
    Strategy,
)
from exactune._solve._undecided import UndecidedObjective, undecided_domain
from exactune._solve.heuristic._evolution import EvolutionStrategy
from exactune._solve.heuristic._landscape import TICK, Follower, Landscape, LandscapeObjective
from exactune._solve.heuristic._posterior import stable_setting
from exactune._solve.heuristic._rounding import Rounding
from exactune._solve.heuristic._smooth_fit import (
    class_weights_fit,
    examples_to_fit,
    least_squares_fit,
    lists_to_fit,
    signs_of,
    softmax_fit,
)
from exactune._solve.maps._examples import PreparedExamples, WeightedExamples
from exactune._solve.maps._instance import (
    Cost,
    Detail,
    ExampleMap,
    Instance,
    LineScorer,
    Runs,
    StepwiseAlgorithm,
    WholeCostInstance,
)
from exactune._solve.maps._mapper import (
    Mapper,
    Subject,
    Task,
    Use,
    are_integers,
    fill_from_outline,
    is_outline,
    is_plane,
)
from exactune._solve.maps._objective import MapObjective
from exactune._solve.maps._solver import CollectMap, MapSolver, MapTotal
