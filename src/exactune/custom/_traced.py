"""Any Python function, run on numbers that record its comparisons."""

import math
import re
import warnings
from collections.abc import Callable, Mapping
from fractions import Fraction
from itertools import count
from typing import Any

from exactune import _native
from exactune._errors import InputError
from exactune._numbers import Setting, as_floats, exact, setting_as_text
from exactune.custom._chart import Job, Scores
from exactune.custom._expression import (
    expression,
    form_of,
    refusals,
    watching_for_text,
    with_fractions,
)
from exactune.custom._family import CustomFamily
from exactune.custom._user_code import NOT_REPEATABLE, Run, call, finite, naming
from exactune.geometry._checks import MAX_CELLS, Check
from exactune.geometry._decimals import short_decimals
from exactune.geometry._frame import Frame, centre_of
from exactune.geometry._lattice import Lattice
from exactune.geometry._space import Form, value_at
from exactune.search._family import Request
from exactune.search._instance import empty_map
from exactune.search._result import Result

MAX_PATHS = 200_000
MAX_DEPTH = 2_000
# The first paths, and then one in this many, are run again and on floats.
_FIRST_CHECKED = 3
_CHECK_EVERY = 64
# In a smaller share of the space, floats may rightly differ.
_ROOMY = Fraction(1, 10**6)
_MAX_FLOAT_RUNS = 20_000
_ABOUT_NUMBERS = re.compile(r"Expression|ufunc|dtype")
_BECAME_TEXT = (
    "turns a parameter into text, which the trace cannot follow; the result is proved only if the "
    "score does not depend on that text, as when it is just printed"
)


class Traced(CustomFamily):
    """`function(example, params)` is ordinary Python that returns a score, or (score, outcome).

    `params` maps the space's names to numbers that can be added, scaled by constants and compared.
    The score may be such a number too.

    Args:
        direction: "minimize" or "maximize".
        version: A name that you change whenever the function changes. `cache` needs it.
    """

    _methods = ("walk",)
    _too_many_cells = (
        f"more than {MAX_PATHS:,} cells for one example, {MAX_DEPTH:,} cuts on one path "
        f"or {MAX_CELLS:,} cells in all"
    )

    def _run(self, example: Any, setting: Setting) -> Run:
        params = {name: expression([value]) for name, value in setting.items()}
        (score,), outcome = self._call(example, params, lambda: setting)
        return Run(score, with_fractions(outcome))

    def _find_cells(
        self, example: Any, frame: Frame, job: Job, scores: Scores, check: Check
    ) -> _native.CostMap:
        cells = empty_map(frame, job.collapse)
        tracer = _native.Tracer(cells, MAX_PATHS, MAX_DEPTH)
        params = {name: expression(form, tracer) for name, form in frame.forms.items()}

        def somewhere_here() -> Setting:
            return frame.setting(next(short_decimals(tracer.cell)))

        def run() -> Form:
            with watching_for_text() as lines:
                score, _ = self._call(example, params, somewhere_here)
            if lines:
                scores.doubt = scores.doubt or f"{lines[0]} {_BECAME_TEXT}"
            if not tracer.has_repeated_itself:
                raise InputError(f"two runs took different paths; {NOT_REPEATABLE}")
            return score

        paths = count()
        while tracer.start():
            check()
            score = run()
            if (path := next(paths)) < _FIRST_CHECKED or path % _CHECK_EVERY == 0:
                tracer.rewind()
                if run() != score:
                    raise InputError(f"two runs gave different scores; {NOT_REPEATABLE}")
                scores.doubt = scores.doubt or self._doubt(example, frame, tracer.cell, score)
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
        form = (
            form_of(score)
            if isinstance(score, _native.Expression)
            else (finite(score, "the score"),)
        )
        return form, returned[1] if is_pair else form[0]

    def _on_floats(self, example: Any, setting: Setting) -> Fraction:
        try:
            (score,), _ = self._call(example, as_floats(setting), lambda: setting)
        except TypeError:  # Decimals do not mix with floats.
            return self._run(example, setting).score
        return score

    def _doubt(self, example: Any, frame: Frame, cell: _native.Polytope, score: Form) -> str:
        setting = frame.setting(centre := centre_of(cell))
        traced = value_at(score, centre) if len(score) > 1 else score[0]
        if (
            _is_close(plain := self._on_floats(example, setting), traced)
            or frame.share(cell) < _ROOMY
        ):
            return ""
        return (
            f"at {as_floats(setting)} the function scores {float(plain):.9g} on plain floats, but "
            f"{float(traced):.9g} when traced; look for rounding, a test of a parameter's type, or "
            "~ or + on a comparison, which is a Python bool here"
        )

    def _confirm(self, request: Request, result: Result) -> None:
        """Users will run their function on floats."""
        weights = [exact(each, "a weight") for each in request.weights or []]

        def mean(setting: Setting) -> Fraction:
            total = Fraction(0)
            for index, example in enumerate(request.examples):
                with naming(index, example):
                    total += weights[index] and weights[index] * self._on_floats(example, setting)
            return total / sum(weights)

        if not _is_close(plain := mean(result.exact_params), result.score):
            warnings.warn(
                f"on plain floats the answer scores {float(plain):.9g}, not "
                f"{float(result.score):.9g}, because rounding decides a comparison there; "
                "compute with Fractions at exact_params",
                stacklevel=4,
            )
        elif request.step is not None and result.status == "optimal":
            lattice = Lattice(Frame(result.space), request.step)
            nearby = lattice.nearest(result.exact_params, max(_MAX_FLOAT_RUNS // len(weights), 9))
            rival = min(map(lattice.setting, nearby), key=lambda each: self._sign * mean(each))
            if not _is_close(plain := mean(rival), result.score):
                warnings.warn(
                    f"on plain floats, {setting_as_text(rival)} scores {float(plain):.9g}, better "
                    "than the answer; a float such as 0.2 in your data is not exactly that "
                    "multiple of the step, so pass such data as Decimals or Fractions",
                    stacklevel=4,
                )


def _is_close(a: Fraction, b: Fraction) -> bool:
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-14)
