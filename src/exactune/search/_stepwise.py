"""What all problems with a stepwise score share, whether or not they have maps."""

from fractions import Fraction

from exactune import _native
from exactune._errors import LimitError
from exactune.geometry.internal import Frame, mean_of, vertices_of
from exactune.search._problem import Problem
from exactune.search._proof import Scored
from exactune.search._request import Goal, Request

# With more free parameters than a proof can have, good settings are still searched up to this many.
MAX_UNPROVED_PARAMETERS = 16
NUDGE = Fraction(1, 2**64)


def require_few_parameters(frame: Frame, request: Request, goal: Goal) -> None:
    if frame.has_a_polytope:
        return
    has_an_end = goal is Goal.TUNE and request.runner.time_limit is not None
    if not has_an_end or len(frame.free) > MAX_UNPROVED_PARAMETERS:
        raise LimitError(
            f"{len(frame.free)} free parameters are more than the limit of "
            f"{_native.MAX_DIMENSION} for a proof, or {MAX_UNPROVED_PARAMETERS} for tuning "
            "under a time limit; tune fewer, or fix some by limits with equal ends"
        )


def changes_when_nudged(
    problem: Problem, frame: Frame, answer: Scored, *, is_hurried: bool
) -> bool:
    """Tell whether the score changes when the answer moves by a hair.

    It is moved toward the centre and each corner, or in a hurry toward just one of them.
    """
    point = frame.point(answer.setting)
    corners = vertices_of(frame.polytope) if frame.has_a_polytope else frame.corners
    targets = [target for target in (mean_of(corners), *corners) if target != point]
    nudged = (
        [x + (to - x) * NUDGE for x, to in zip(point, target, strict=True)]
        for target in (targets[:1] if is_hurried else targets)
    )
    return any(problem.score(frame.setting(moved)) != answer.score for moved in nudged)
