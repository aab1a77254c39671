"""`Algorithm`, `Objective` and `Problem`: the types between a family and the search.

- An `Algorithm` has parameters, and can be run on new data.
- An `Objective` is that algorithm on prepared examples. Each family supplies one.
- A `Problem` is an objective with the examples' weights, the settings to search, and a runner.

A *setting* gives each parameter a value, and a *plain run* is the ordinary algorithm at one
setting. A *cell* is a region of settings on which the result stays the same. A *face* is a part of
the space's boundary, such as where a weight is 0. A *reduced space* gives coordinates to the space
that is left once its equalities are removed, and a *point* is a setting in those coordinates.
*Work* is in seconds of a typical core, estimated from counts.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import wraps
from operator import is_
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._errors import InputError, require_choice
from exactune._numbers import Floats, Number, Setting, as_float, as_text, exact, setting_as_text
from exactune._pickles import pickled_as
from exactune._runtime import Runner
from exactune._solve._domain import Domain
from exactune._solve._effort import Effort
from exactune._solve._request import Goal, Request, group_numbers, whole_weights
from exactune._solve._requirements import OutcomeTerms, Requirement
from exactune._solve._solver import Found, Scored, Solution, Solver, Strategy
from exactune.geometry.internal import (
    MAX_CELLS,
    Cells,
    Face,
    ReducedSpace,
    Space,
    Step,
    faces_of,
    mean_of,
    setting_in,
    uniform_points,
    vertices_of,
)

# The settings that people use without tuning, by name. A function stands for one that it must find.
Baselines: TypeAlias = dict[str, Setting | Callable[[], Scored | None]]
# A scorer takes rows of weights on the examples, and returns each row's scores at fixed points.
Scorer: TypeAlias = Callable[[Floats], Floats]

# The name of the smooth fit, the one baseline that is tuned in all its parameters.
FITTED = "fitted"
# A step so small that it only breaks ties.
NUDGE = Fraction(1, 2**64)
# A picture that needs more examples times points than this is drawn from a few sampled settings.
MAX_DRAWN_SCORES = 30_000_000
# A sample for the stable setting has so many points, or fewer to keep within so many scores.
_SAMPLED_POINTS, _SAMPLED_SCORES = 8192, 6_000_000
# The work of a typical plain run, and its further work for each example and parameter.
_RUN_WORK = 3e-4
_WORK_PER_ENTRY = 1.5e-8

_Objective = TypeVar("_Objective", bound="Objective")
_Derived = TypeVar("_Derived")


class Algorithm(ABC):
    """An algorithm with parameters, and the score of its result."""

    space: Space
    is_maximised: bool
    # The methods of the paper that fit this algorithm.
    methods: Sequence[str] = ()
    # Whether only the ratios of weights matter, as long as there is no other parameter.
    takes_ratios = True
    # The words for the limit on a partition's size, in a message.
    too_many_cells = f"more than {MAX_CELLS:,} cells"

    @abstractmethod
    def prepare(self, request: Request, goal: Goal) -> Problem:
        """Check the examples, and do the work on them that no parameter affects."""

    @abstractmethod
    def apply(self, data: Any, setting: Setting, **options: Any) -> Any:
        """Run the algorithm on new data."""

    @property
    def sign(self) -> int:
        """The factor that turns a score into a loss, of which less is better."""
        return -1 if self.is_maximised else 1

    def searched_step(self, step: Step | None) -> Step | None:
        """Return the step to tune with, given the user's. A family may have one by default."""
        return step

    def check_method(self, method: str, step: Step | None) -> None:
        require_choice(f"method for {self!r}", method, ["auto", *self.methods])
        if method != "auto" and step is not None:
            raise InputError(
                f"method={method!r} searches real parameters; leave out the step or the method"
            )

    def check_offset(self, offset: Step) -> None:
        """Refuse to shift the multiples of the step. A family that can do so overrides this."""
        if offset:
            raise InputError(f"an offset is for prices, and {self!r} has none; leave it out")

    def checked_setting(self, params: Mapping[str, Number], what: str) -> Setting:
        """Return the user's parameters as exact numbers that the algorithm can run with."""
        return setting_in(self.space, params, what, takes_ratios=self.takes_ratios)

    def mismatch(self, what: str) -> Exception:
        """Return the error for a plain run that contradicts the search."""
        return RuntimeError(f"{what}; this is a bug in exactune")


@dataclass(frozen=True, eq=False)
class Problem:
    """One optimisation problem. A fold has other `weights`, and a face has another `domain`."""

    objective: Objective
    domain: Domain
    # Each example's whole weight, which is 0 if it does not count, and the number of its group.
    weights: NDArray[Any]
    groups: NDArray[np.intp]
    runner: Runner
    # The search may stop once the bound is within this share of the score.
    gap: Fraction = Fraction(0)
    method: str = "auto"
    # The user's present setting.
    baseline: Setting | None = None
    # Only the settings that meet all of these on the examples are searched.
    requirements: tuple[Requirement, ...] = ()
    # A score that is known from elsewhere. Whatever cannot beat it needs only a true bound.
    cutoff: Fraction | None = None
    # Whether the domain is only a part, such as a face, of the one that the user asked for.
    is_a_part: bool = False
    # The account of the proof's work, which the faces share with the inside.
    effort: Effort = field(default_factory=Effort)
    # What `cached_by_weights` keeps. A fold has its own, so that folds can run side by side.
    cache: dict[object, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, objective: Objective, domain: Domain, request: Request) -> Problem:
        """Put a family's objective and domain together with the user's options."""
        groups = objective.own_groups() if request.groups is None else request.groups
        baseline = request.baseline
        if baseline:
            baseline = objective.algorithm.checked_setting(baseline, "baseline")
        for each in (requirements := request.requirements):
            objective.check_requirement(each)
        return cls(
            objective,
            domain,
            whole_weights(request.weights, objective.size),
            group_numbers(groups, objective.size),
            request.runner,
            request.gap,
            request.method,
            baseline,
            requirements,
        )

    @property
    def algorithm(self) -> Algorithm:
        return self.objective.algorithm

    @property
    def space(self) -> Space:
        return self.domain.space

    @property
    def reduced(self) -> ReducedSpace:
        return self.domain.reduced

    @property
    def shares(self) -> Floats:
        """The weights as floats that add up to 1."""
        return np.asarray(self.weights / self.weights.sum(), dtype=np.float64)

    def score(self, setting: Setting) -> Fraction:
        return self.objective.score(self, setting)

    def evaluate(self, params: Setting) -> Fraction:
        """Check and score a user's setting. Only the examples may have decided the parameters."""
        return self.score(self.algorithm.checked_setting(params, "params"))

    def loss(self, score: Fraction) -> Fraction:
        """Turn a score into a number of which less is better."""
        return self.algorithm.sign * score

    def outcomes(self, setting: Setting) -> dict[str, Fraction]:
        """Return the exact value of each outcome that has a requirement."""
        terms = self.objective.outcomes(self, setting) if self.requirements else {}
        return {each.name: terms[each.name].value(self.weights) for each in self.requirements}

    def meets(self, setting: Setting) -> bool:
        """Say whether a setting meets all requirements on the examples."""
        values = self.outcomes(setting)
        return all(each.slack(values[each.name]) >= 0 for each in self.requirements)

    def is_feasible(self, setting: Setting) -> bool:
        """Say whether a setting is among those that are searched."""
        return setting in self.domain and self.objective.allows(self, setting)

    def solver(self, start: Scored | None = None) -> Solver:
        return self.objective.solver(self, start)

    def tiling(self) -> Tiling:
        return self.objective.tiling(self)

    def on(self, domain: Domain, cutoff: Fraction | None = None) -> Problem:
        """Return the problem on a part of its domain, where the paper's methods are not used."""
        return replace(self, domain=domain, cutoff=cutoff, method="auto", is_a_part=True)

    def replay(self, solution: Solution) -> Scored | None:
        """Return the first of a solution's settings at which a plain run keeps its promises."""
        least, most = solution.promised
        tried = None
        for setting in solution.settings:
            tried = Scored(setting, self.score(setting))
            if least <= tried.score <= most and self.meets(setting):
                return tried
        if tried is None:
            return None
        promised = as_text(Fraction(least if self.algorithm.is_maximised else most))
        raise self.algorithm.mismatch(
            f"the search promised a score of {promised} at {setting_as_text(tried.setting)}, "
            f"but the plain algorithm gives {as_text(tried.score)}"
            + ("" if self.meets(tried.setting) else ", and fails a requirement")
        )


class Objective(ABC):
    """An algorithm on prepared examples.

    An objective holds no weights, limits or runner. Its methods take those from a problem, so one
    objective serves the whole run and every fold and face. Only the abstract methods are required.
    """

    # The algorithm, with its data-dependent defaults resolved, such as a substitution matrix.
    algorithm: Algorithm
    # The examples, in a form that can be read more than once, and how many there are.
    examples: Any
    size: int

    def own_groups(self) -> Iterable[Hashable] | None:
        """Return the groups that the examples name themselves, if they can have any."""
        return None

    # The score.

    @abstractmethod
    def score(self, problem: Problem, setting: Setting) -> Fraction:
        """Run the plain algorithm, with no geometry in it, and return the exact score."""

    @abstractmethod
    def statistics(self, problem: Problem, setting: Setting) -> Any:
        """Run the plain algorithm, and return a row of floats per example, dense or sparse.

        `reduce` of the rows' weighted mean is the score. A row of weight 0 may be anything finite.
        """

    def reduce(self, means: Floats) -> Floats:
        """Turn mean statistics, along the last axis, into the score: by default, the first."""
        return means[..., 0]

    def slopes(self, means: Floats) -> Floats | None:
        """Return the gradient of `reduce`, where there are too many statistics to nudge each."""
        return None

    @abstractmethod
    def ideal(self, problem: Problem) -> Fraction | float:
        """Return a score that no setting beats, without any search."""

    @abstractmethod
    def baselines(self, problem: Problem) -> Baselines:
        """Return the settings that people use without tuning, to compare the answer with."""

    # Requirements. A family that has outcomes keeps its searches to `problem.requirements`.

    outcome_names: Sequence[str] = ()

    def check_requirement(self, requirement: Requirement) -> None:
        """Refuse a requirement on anything but an outcome."""
        if not self.outcome_names:
            raise InputError(
                f"{self.algorithm!r} has no outcomes that could be required; leave out require"
            )
        require_choice(f"outcome of {self.algorithm!r}", requirement.name, self.outcome_names)

    def outcomes(self, problem: Problem, setting: Setting) -> Mapping[str, OutcomeTerms]:
        """Run the plain algorithm, and return at least the outcomes that have a requirement."""
        raise NotImplementedError

    def aimed_at(self, name: str, direction: int) -> Objective:
        """Return the objective whose best setting has an outcome highest (1) or lowest (-1)."""
        raise NotImplementedError

    def safer(self, problem: Problem, setting: Setting) -> Setting:
        """Return what to advise in place of the safest setting, if even that lacks a margin."""
        return setting

    def allows(self, problem: Problem, setting: Setting) -> bool:
        """Say whether a setting meets the requirements, or what the family itself demands."""
        return problem.meets(setting)

    # The proof.

    @abstractmethod
    def solver(self, problem: Problem, start: Scored | None) -> Solver:
        """Return the search for the optimum. `start` is the best feasible baseline."""

    def why_unprovable(self, problem: Problem) -> str:
        """Say why `solver` has returned one that cannot finish."""
        if problem.domain.steps and problem.reduced.has_a_polytope:
            return (
                "The step has too many multiples to score them all. For a proof, take a larger "
                "step, narrow the limits, or leave the step out."
            )
        return (
            f"A proof can have at most {_native.MAX_DIMENSION} free parameters, and there are "
            f"{len(problem.reduced.free)}. For a proof, tune fewer; to search longer, set a time "
            "limit."
        )

    @abstractmethod
    def tiling(self, problem: Problem) -> Tiling:
        """Find every cell of the score, for `partition`."""

    @property
    def searches_faces(self) -> bool:
        """False if `solver` covers the faces of the space, or none can beat the cells beside it."""
        return True

    def faces(self, problem: Problem) -> list[Face]:
        """Return the faces to search after the inside: by default, those of the boundary."""
        return faces_of(problem.reduced)

    def may_differ_on(self, problem: Problem, face: Face) -> bool:
        """Say whether a face's own cells might beat the bound of the cells beside it."""
        return True

    def profile(self, problem: Problem) -> Problem:
        """Return the problem without the parameters whose best values follow from the others."""
        return problem

    def completed(self, problem: Problem, setting: Setting) -> Setting:
        """Give the parameters that follow from the others, such as cuts, their best values."""
        return setting

    def rests_on_a_tie(self, problem: Problem, answer: Scored) -> bool:
        """Say whether the score changes when the answer moves by a hair.

        The answer is moved toward the centre and each corner or, after a stop, toward just one.
        With too many corners to list, two random points take their place.
        """
        reduced, point = problem.reduced, problem.reduced.point(answer.setting)
        if reduced.has_a_polytope:
            targets = [mean_of(corners := vertices_of(reduced.polytope)), *corners]
        else:
            targets = [reduced.off_centre(seed) for seed in range(1 if problem.runner.stop else 2)]
        targets = [target for target in targets if target != point]
        nudged = (
            [x + (to - x) * NUDGE for x, to in zip(point, target, strict=True)]
            for target in (targets[:1] if problem.runner.stop else targets)
        )
        return any(
            problem.score(moved) != answer.score or not problem.meets(moved)
            for moved in map(reduced.setting, nudged)
        )

    def doubt(self, problem: Problem, answer: Scored, *, is_optimal: bool) -> str | None:
        """Make any further check of the answer, and return a sentence if the proof is in doubt."""
        return None

    def run_seconds(self, problem: Problem) -> float:
        """Estimate how long `score` takes, if that is worth setting aside from a time limit."""
        return 0

    # The primal heuristic, which works in floats. No proof rests on these.

    # The number of settings that `trials` runs together in hardly more time than one.
    batch_size = 1

    def strategy(self, problem: Problem, start: Scored | None) -> Strategy | None:
        """Return a search that is quicker than one by `trials`, if the family has any."""
        return None

    def trial_domain(self, problem: Problem) -> Domain:
        """Return the settings that are worth trying, if a step narrows them down."""
        return problem.domain

    def losses(self, problem: Problem, settings: Sequence[Setting]) -> Sequence[float]:
        """Return the loss at each setting. A family may do so faster, and less exactly."""
        return [as_float(problem.loss(problem.score(setting))) for setting in settings]

    def trials(self, problem: Problem, settings: Sequence[Setting]) -> list[Found]:
        """Return each setting with its loss, or its completion if that costs no further run."""
        return list(map(Found, self.losses(problem, settings), settings))

    def run_work(self, problem: Problem) -> float:
        """Estimate from the examples' sizes the work of `trials` for each setting."""
        return _RUN_WORK + _WORK_PER_ENTRY * self.size * len(problem.space.names)

    # Resampling and pictures, which also work in floats.

    # Whether several threads may use the objective at once, each for a fold.
    has_parallel_folds = False
    # Whether the examples come in the order of time, so that no fold may tune on later ones.
    is_in_time_order = False

    def solves_folds(self, problem: Problem) -> bool:
        """Say whether the folds of a run that has ended use `solver`, or else only the heuristic.

        The solver is given up after a fold's work, so it must count that in `Effort`, or be quick.
        """
        return problem.runner.stop is None

    def fold_work(self, work: float) -> float:
        """Return the work for a fold's search, given its usual share of the run's counted work."""
        return work

    def for_folds(self, problem: Problem) -> Problem:
        """Return the problem whose examples cross-validation holds out, which may be finer ones."""
        return problem

    def fold(self, problem: Problem) -> Problem:
        """Adapt a problem that has just been given other weights."""
        return problem

    def has_scorer(self, problem: Problem) -> bool:
        """Say whether `scorer` is in reach, and do any long work that it needs."""
        return False

    def scorer(self, problem: Problem, points: Floats) -> Scorer:
        """Score each example at many points, ready to be summed under any weights."""
        raise NotImplementedError

    def sample_points(self, problem: Problem) -> Floats:
        """Return points for `scorer` that are spread evenly over the reduced space."""
        count = max(min(_SAMPLED_POINTS, _SAMPLED_SCORES // self.size), 256)
        return uniform_points(problem.reduced.polytope, count)

    def surface(self, problem: Problem, settings: Floats) -> Floats | None:
        """Return the score at each row of parameters, or None if that would take too long."""
        if self.size * len(settings) > MAX_DRAWN_SCORES or not self.has_scorer(problem):
            return None
        scorer = self.scorer(problem, problem.reduced.points(settings))
        return scorer(problem.shares[None]).ravel()

    def surface_caveat(self, problem: Problem) -> str:
        """Return a sentence on how `surface` departs from the score, if it does."""
        caveat = "The picture also shows settings that fail a requirement."
        return caveat if problem.requirements else ""

    def jumps(self, problem: Problem) -> Floats | None:
        """With one free parameter, return the settings at which the score may change."""
        return None


def cached_by_weights(
    derive: Callable[[_Objective, Problem], _Derived],
) -> Callable[[_Objective, Problem], _Derived]:
    """Decorate an objective's method whose value does not depend on a problem's domain.

    The value for the latest weights, requirements, runner and objective is kept, so a problem
    shares it with its faces.
    """

    @wraps(derive)
    def cached(objective: _Objective, problem: Problem) -> _Derived:
        inputs = problem.weights, problem.requirements, problem.runner, objective
        latest: tuple[tuple[object, ...], _Derived] | None = problem.cache.get(derive)
        if latest is None or not all(map(is_, latest[0], inputs)):
            latest = problem.cache[derive] = inputs, derive(objective, problem)
        return latest[1]

    return cached


@dataclass(frozen=True)
class Tiling:
    """All the cells of a score. Each has a number, its *leaf*, which `score` takes."""

    reduced: ReducedSpace
    cells: Cells
    score: Callable[[int], Fraction | Affine | None]
    # What the algorithm produces at a setting, if there is just one example.
    outcome: Callable[[Setting], object] | None = None


@dataclass(frozen=True, repr=False)
class Affine:
    """A cell's score that is `constant` plus each parameter times its coefficient, as profit is.

    Call it with a setting to get its value there.
    """

    constant: Fraction
    coefficients: dict[str, Fraction]

    def __call__(self, params: Mapping[str, Number]) -> Fraction:
        if missing := [name for name in self.coefficients if name not in params]:
            raise InputError(f"params lacks a value for {missing[0]!r}")
        terms = (a * exact(params[name], repr(name)) for name, a in self.coefficients.items())
        return sum(terms, self.constant)

    def __hash__(self) -> int:
        return hash((self.constant, frozenset(self.coefficients.items())))

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("Affine", vars(self))

    def __repr__(self) -> str:
        terms = [f"{as_text(a)} * {name}" for name, a in self.coefficients.items() if a]
        if self.constant or not terms:
            terms.append(as_text(self.constant))
        return " + ".join(terms).replace("+ -", "- ")
