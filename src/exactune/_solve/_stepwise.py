"""What all problems with a stepwise score share, whether or not they have maps."""

from fractions import Fraction

from exactune import _native
from exactune._errors import LimitError
from exactune._solve._problem import Problem
from exactune._solve._proof import Scored
from exactune._solve._request import Goal, Request
from exactune.geometry.internal import (
    Face,
    Frame,
    Space,
    constraints_of,
    faces_of,
    mean_of,
    ranges_of,
    vertices_of,
    weights_of,
)

# With more free parameters than a proof can have, good settings are still searched up to this many.
MAX_UNPROVED_PARAMETERS = 16
# A frame takes the square of its parameters to build, so past this many they are only counted.
_FAR_TOO_MANY = 100
NUDGE = Fraction(1, 2**64)


def searchable_frame(space: Space, request: Request, goal: Goal) -> Frame:
    """Return the space's frame, or refuse it for having too many free parameters."""
    free = sum(low < high for low, high in ranges_of(space).values())
    free -= bool(weights_of(space)) + len(constraints_of(space))
    if free <= _FAR_TOO_MANY:
        frame = Frame(space)
        free, has_an_end = len(frame.free), request.runner.time_limit is not None
        may_go_unproved = goal is Goal.TUNE and has_an_end and free <= MAX_UNPROVED_PARAMETERS
        if frame.has_a_polytope or may_go_unproved:
            return frame
    raise LimitError(
        f"{free:,} free parameters are more than the limit of "
        f"{_native.MAX_DIMENSION} for a proof, or {MAX_UNPROVED_PARAMETERS} for tuning "
        "under a time limit; tune fewer, or fix some by limits with equal ends"
    )


def faces_to_search(frame: Frame, request: Request) -> list[Face]:
    """Return the frame's faces. A search of multiples, and a bound with no search, cover them."""
    return faces_of(frame) if frame.has_a_polytope and request.step is None else []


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
