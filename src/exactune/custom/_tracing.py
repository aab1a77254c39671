"""Running a function on numbers that record its comparisons, once for each of its paths."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import count, islice
from typing import Any, TypeAlias

from exactune import _native
from exactune._checks import Check
from exactune._errors import InputError
from exactune._native import Expression
from exactune._numbers import Setting, as_float, as_floats, rounded_text
from exactune.custom._chart import Job, Scores
from exactune.custom._expression import WatchForText, constant, form_of, refusals, with_fractions
from exactune.custom._user_code import NOT_REPEATABLE, Run, call, finite
from exactune.geometry.internal import Form, Frame, scattered, short_decimals, value_at

MAX_PATHS = 200_000
MAX_DEPTH = 2_000
# An example's first paths, and then one in this many, are run again and on floats.
_FIRST_PATHS = 3
_CHECK_EVERY_PATH = 64
# Past the first examples, only one in this many has its first paths checked.
_FIRST_EXAMPLES = 100
_CHECK_EVERY_EXAMPLE = 64
# In a smaller share of the space, floats may rightly differ.
_ROOMY = Fraction(1, 10**6)
# Rounding breaks a tie in either way, so floats contradict a trace only at so many more points.
_FURTHER_POINTS = 8
_ABOUT_NUMBERS = re.compile(r"Expression|ufunc|dtype")
_BECAME_TEXT = (
    "turns a parameter into text, which the trace cannot follow; for a proof, do not print or "
    "format a parameter"
)

Function: TypeAlias = Callable[..., Any]


def run_exactly(function: Function, example: Any, setting: Setting) -> Run:
    params = {name: constant(x) for name, x in setting.items()}
    (score,), outcome = _call(function, example, params, lambda: setting)
    return Run(score, with_fractions(outcome))


def run_on_floats(function: Function, example: Any, setting: Setting) -> Fraction:
    """Return the score when the parameters are plain floats, as in the user's own program."""
    try:
        (score,), _ = _call(function, example, as_floats(setting), lambda: setting)
    except TypeError:  # Decimals do not mix with floats.
        return run_exactly(function, example, setting).score
    return score


def trace(
    function: Function, example: Any, job: Job, scores: Scores, check: Check
) -> _native.CostMap:
    """Run the function once for each of its paths, and return the map of their scores."""
    frame, cells = job.frame, job.empty_map()
    tracer = _native.Tracer(cells, MAX_PATHS, MAX_DEPTH)
    params = {name: Expression(row[1:], row[0], tracer) for name, row in frame.whole_forms.items()}
    index = scores.example_index
    is_suspected = index < _FIRST_EXAMPLES or index % _CHECK_EVERY_EXAMPLE == 0

    def somewhere_here() -> Setting:
        return frame.setting(next(short_decimals(tracer.cell)))

    def run() -> Form:
        with WatchForText() as lines:
            score, _ = _call(function, example, dict(params), somewhere_here)
        if lines:
            scores.doubt = scores.doubt or f"{lines[0]} {_BECAME_TEXT}"
        if not tracer.has_repeated_itself:
            raise InputError(f"two runs took different paths; {NOT_REPEATABLE}")
        return score

    paths = count()
    while tracer.start():
        check()
        score, path = run(), next(paths)
        if is_suspected if path < _FIRST_PATHS else path % _CHECK_EVERY_PATH == 0:
            tracer.rewind()
            if run() != score:
                raise InputError(f"two runs gave different scores; {NOT_REPEATABLE}")
            # Floats need not lie on a section at all.
            if not (job.is_a_section or scores.doubt):
                scores.doubt = _check_on_floats(function, example, frame, tracer.cell, score)
        tracer.finish(scores.number(score))
    return cells


def is_close(a: Fraction, b: Fraction) -> bool:
    return a == b or math.isclose(as_float(a), as_float(b), rel_tol=1e-9, abs_tol=1e-14)


def _check_on_floats(
    function: Function, example: Any, frame: Frame, cell: _native.Polytope, score: Form
) -> str:
    """Refuse a function whose score on floats is another throughout the cell.

    Return a doubt if it is another only in places, and otherwise "".
    """

    def difference(point: Sequence[Fraction]) -> str:
        setting = frame.setting(point)
        traced = value_at(score, point) if len(score) > 1 else score[0]
        if is_close(plain := run_on_floats(function, example, setting), traced):
            return ""
        return (
            f"at {as_floats(setting)} the function scores {rounded_text(plain, 9)} on plain "
            f"floats, but {rounded_text(traced, 9)} when traced; look for rounding, a test of a "
            "parameter's type, or ~ or + on a comparison, which is a Python bool here"
        )

    # The exact centre has far more digits, and would take longer than tracing a small function.
    corners = [[x / row[0] for x in row[1:]] for row in cell.vertices()]
    centre = [
        Fraction(math.fsum(x / len(corners) for x in axis)) for axis in zip(*corners, strict=True)
    ]
    if not (found := difference(centre)) or frame.share(cell) < _ROOMY:
        return ""
    if frame.free and all(map(difference, islice(scattered(cell), _FURTHER_POINTS))):
        raise InputError(found)
    return found


def _call(
    function: Function, example: Any, params: Mapping[str, object], at: Callable[[], Setting]
) -> tuple[Form, object]:
    """Call the function, and return its score as a form and its outcome.

    The outcome is the score if the function gives no other.
    """
    caught: list[InputError] = []
    token = refusals.set(caught)
    try:
        returned = call(function, example, params, at=at)
    except _native.StaleExpressionError:
        raise InputError(f"a number from an earlier call was used; {NOT_REPEATABLE}") from None
    except Exception as error:
        if isinstance(error, TypeError | AttributeError) and _ABOUT_NUMBERS.search(str(error)):
            error.add_note(
                "the parameters are exact numbers, not floats: keep them in lists or arrays of "
                "dtype=object, and only add, scale and compare them"
            )
        # NumPy wraps errors in its own.
        if not caught or error is caught[0]:
            raise
    finally:
        refusals.reset(token)
    if caught:
        raise caught[0]
    is_pair = isinstance(returned, tuple) and len(returned) == 2
    score = returned[0] if is_pair else returned
    form = form_of(score) if isinstance(score, Expression) else (finite(score, "the score"),)
    return form, returned[1] if is_pair else form[0]
