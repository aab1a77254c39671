"""Any Python function, run on numbers that record its comparisons."""

import math
import warnings
from collections.abc import Callable, Mapping
from fractions import Fraction
from itertools import count
from typing import Any

from exactune import _native
from exactune._errors import InputError
from exactune._numbers import Setting, exact
from exactune.custom._chart import Scores
from exactune.custom._expression import expression, form_of, refusals
from exactune.custom._family import NOT_REPEATABLE, CustomFamily, Job, Run, empty_map, naming
from exactune.custom._user_code import call, finite
from exactune.geometry._checks import MAX_CELLS, Check
from exactune.geometry._decimals import short_decimals
from exactune.geometry._frame import Frame
from exactune.geometry._space import Form
from exactune.search._family import Request
from exactune.search._result import Result

MAX_PATHS = 200_000
# One path in this many is run twice, to catch a score that changes while the comparisons do not.
_RERUN_EVERY = 64


class Traced(CustomFamily):
    """`function(example, params)` is ordinary Python that returns a score, or (score, outcome).

    `params` maps the space's names to numbers that can be added, scaled by constants and compared.
    The score may be such a number too.

    Args:
        direction: "minimize" or "maximize".
    """

    _methods = ("walk",)
    _too_many_cells = f"more than {MAX_PATHS:,} cells for one example, or {MAX_CELLS:,} in all"

    def _run(self, example: Any, setting: Setting) -> Run:
        params = {name: expression([value]) for name, value in setting.items()}
        (score,), outcome = self._call(example, params, lambda: setting)
        return Run(score, outcome)

    def _find_cells(
        self, example: Any, frame: Frame, job: Job, scores: Scores, check: Check
    ) -> _native.CostMap:
        cells = empty_map(frame, job)
        tracer = _native.Tracer(cells, MAX_PATHS)
        params = {name: expression(form, tracer) for name, form in frame.forms.items()}

        def somewhere_here() -> Setting:
            return frame.setting(next(short_decimals(tracer.cell)))

        def run() -> Form:
            score, _ = self._call(example, params, somewhere_here)
            if not tracer.has_repeated_itself:
                raise InputError(f"two runs took different paths; {NOT_REPEATABLE}")
            return score

        paths = count()
        while tracer.start():
            check()
            score = run()
            if next(paths) % _RERUN_EVERY == 0:
                tracer.rewind()
                if run() != score:
                    raise InputError(f"two runs gave different scores; {NOT_REPEATABLE}")
            tracer.finish(scores.number(score))
        return cells

    def _call(
        self, example: Any, params: Mapping[str, object], at: Callable[[], Setting]
    ) -> tuple[Form, object]:
        """Without an outcome of its own, a function's outcome is its score."""
        caught: list[InputError] = []
        token = refusals.set(caught)
        try:
            returned = call(self._function, example, dict(params), at=at)
        except _native.StaleExpressionError:
            raise InputError(f"a number from an earlier call was used; {NOT_REPEATABLE}") from None
        except Exception as error:
            # NumPy wraps errors in its own.
            if not caught or error is caught[0]:
                raise
        finally:
            refusals.reset(token)
        if caught:
            raise caught[0]
        is_pair = isinstance(returned, tuple) and len(returned) == 2
        score = returned[0] if is_pair else returned
        form = (
            form_of(score)
            if isinstance(score, _native.Expression)
            else (finite(score, "the score"),)
        )
        return form, returned[1] if is_pair else form[0]

    def _confirm(self, request: Request, result: Result) -> None:
        """Users will run their function on floats."""
        total, weights = Fraction(0), [exact(each, "a weight") for each in request.weights or []]
        for index, example in enumerate(request.examples):
            if weights[index]:
                with naming(index, example):
                    (score,), _ = self._call(example, result.params, lambda: result.exact_params)
                total += weights[index] * score
        mean = total / sum(weights)
        if not math.isclose(mean, result.score, rel_tol=1e-9, abs_tol=1e-14):
            warnings.warn(
                f"on plain floats the answer scores {float(mean):.9g}, not "
                f"{float(result.score):.9g}, because rounding decides a comparison there; "
                "compute with Fractions at exact_params",
                stacklevel=4,
            )
