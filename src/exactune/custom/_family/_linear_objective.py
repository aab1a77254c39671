"""`LinearObjective`, the family around a user's solver whose objective is linear in the parameters.

Each solution's objective is an affine function of the parameters, its *form*. The native code finds
all cells by calling the solver at their corners, until no call gives a lower form. A solver's
optimality cannot be proved from outside, so the code here checks its answers against each other.
"""

import math
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from exactune import _native
from exactune._checks import Check
from exactune._errors import InputError
from exactune._numbers import Setting, as_text, setting_as_text
from exactune._solve import Detail, Solve, ray_search
from exactune.custom._family._base import CustomDefinition, CustomFamily
from exactune.custom._maps import MapJob, ScoreTable
from exactune.custom._user_code import CONSTANT, Run, as_form, run_at
from exactune.geometry.internal import (
    MAX_CELLS,
    Cells,
    Form,
    Point,
    as_point,
    scattered,
    value_at,
    weights_of,
)

# A solver in floats may miss the optimum by this share of the objective's terms.
_SOLVER_SLACK = Fraction(1, 10**6)
# A miss below this share is put down to the last digits of floats, and raises no doubt.
_FLOAT_MISS = Fraction(1, 10**13)
# Each of the solver's answers is compared with this many of its first answers.
_COMPARED = 4
# A float is taken for a decimal of this many digits if it is within this share of it.
_FLOAT_DIGITS = 12
_FLOAT_NOISE = Fraction(1, 10**14)


class _FinerUnitError(Exception):
    """A form is not whole in the present unit, so the search starts again on cached answers."""


class LinearObjectiveDefinition(CustomDefinition):
    methods = ("walk", "ray_search")

    def run(self, example: Any, setting: Setting) -> Run:
        return run_at(self.function, example, setting, "features")[0]

    def find_cells(self, example: Any, job: MapJob, scores: ScoreTable, check: Check) -> Cells:
        reduced = job.reduced
        # The score of each solution so far, by its form.
        known: dict[Form, Fraction] = {}
        # Normally only the sum of the weights removes a dimension. On a face, or under fixed
        # limits, more are gone, and solutions with different features can tie throughout a cell.
        # That is a *lasting* tie.
        has_lasting_ties = len(reduced.free) < len(self.space.names) - bool(weights_of(self.space))

        @cache
        def answer(point: Point) -> tuple[Form, Fraction]:
            """Call the solver, check it against earlier answers, and return its form and score."""
            check()
            setting = reduced.setting(point)
            (score, _), features = run_at(self.function, example, setting, "features")
            # Rewrite the form in the free parameters, which are the coordinates of `point`.
            form = reduced.pulled_back(self._form(features))
            if (earlier := known.setdefault(form, score)) != score and not has_lasting_ties:
                raise InputError(
                    f"at {setting_as_text(setting)} a solution scores {as_text(score)}, but one "
                    f"with the same objective scored {as_text(earlier)}; break ties in one way"
                )
            doubt = _check_minimum(form, list(islice(known, _COMPARED)), point, setting)
            scores.doubt = scores.doubt or doubt
            return form, score

        def search(job: MapJob) -> Cells:
            """Find the cells, with all forms scaled alike to whole numbers."""
            scale = 1

            def solve(point: list[int]) -> tuple[list[int], int]:
                nonlocal scale
                form, _ = answer(as_point(point))
                number = scores.number(known[form])
                if scale % (needed := math.lcm(*(entry.denominator for entry in form))):
                    scale = math.lcm(scale, needed)
                    raise _FinerUnitError
                return [int(entry * scale) for entry in form], number

            while True:
                with suppress(_FinerUnitError):
                    return solution_cells(solve, job, check)

        # At a cell's corners, where the search calls it, the solver may break a lasting tie in
        # another way than inside. So each score is first taken from inside its cell.
        if has_lasting_ties and reduced.free:
            cells = search(job._replace(detail=Detail.CELLS))
            for leaf in cells.leaves():
                point, other = islice(scattered(cells.cell(leaf)), 2)
                form, score = answer(point)
                known[form] = score
                if answer(other)[1] != score and not scores.doubt:
                    here, there = (setting_as_text(reduced.setting(p)) for p in (point, other))
                    scores.doubt = (
                        f"the solver breaks a tie in one way at {here} and in another at {there}; "
                        "break ties in one way, or keep away from them with limits"
                    )
        return search(job)

    def _form(self, features: Any) -> Form:
        """Return a solution's objective as a form in all the parameters."""
        form = as_form(features, self.space, "features")
        floats = {name for name, x in features.items() if isinstance(x, float | np.floating)}
        return tuple(
            _without_noise(entry) if name in floats else entry
            for name, entry in zip((CONSTANT, *self.space.names), form, strict=True)
        )

    def mismatch(self, what: str) -> Exception:
        return InputError(
            f"{what}; the solver must find a true optimum, and solutions with equal features must "
            "score the same"
        )


class LinearObjective(CustomFamily, definition=LinearObjectiveDefinition):
    """Tunes a solver of yours that minimises an objective which is linear in the parameters.

    The solver may be compiled or external. It must minimise `features["constant"]` plus each
    parameter times its feature. Solutions with equal features must score the same.

    The proof is as exact as the solver, whose answers are compared with its first four. One that is
    worse by a millionth of the objective's terms is an error, and by 1e-13 leaves the result
    "unproved". So does a tie that is broken in two ways within a cell. A float that is within 1e-14
    of a decimal of 12 digits counts as that decimal; for finer features, return Fractions.

    Args:
        function: `function(example, params)` runs the solver, and returns (score, features) or
            (score, features, outcome). `params` maps names to Fractions. `features` maps names
            to numbers, and a missing one is 0.
        space: The parameters and their ranges.
        direction: "minimize" or "maximize", for the score.
        version: A name that you change whenever the function changes. `cache` needs it.

    Raises:
        InputError: If an argument is not of this kind. `tune` raises it if one of the solver's
            answers is clearly not a minimum, or if equal features get different scores.

    Example:
        Choose a route by its minutes plus a weight on its toll. People like the second best.

        >>> import exactune as et
        >>> from exactune.custom import LinearObjective
        >>> def choose(routes, params):
        ...     minutes, toll, stars = min(routes, key=lambda r: r[0] + params["weight"] * r[1])
        ...     return stars, {"constant": minutes, "weight": toll}
        >>> family = LinearObjective(choose, et.Space.box(weight=(0, 10)), direction="maximize")
        >>> result = et.tune(family, [[(10, 4, 2), (14, 2, 5), (26, 0, 1)]])
        >>> result.params, result.score
        ({'weight': 4.0}, Fraction(5, 1))
    """


def solution_cells(solve: Solve, job: MapJob, check: Check) -> Cells:
    """Return the cells on each of which one of a solver's solutions is optimal.

    `solve` takes a point as a denominator and numerators. It returns the best form in whole
    numbers, and the number that its cell is to hold.
    """
    reduced = job.reduced
    if job.method == "ray_search":
        return ray_search(reduced, solve)
    cells = _native.find_cells(solve, reduced.polytope, MAX_CELLS, check)
    if job.detail is Detail.CELLS:
        return cells
    cells.fill_map(cost_map := job.empty_map(), check)
    return cost_map


def _without_noise(feature: Fraction) -> Fraction:
    """Return the short decimal that a float such as 0.1 + 0.2 stands for, or else the feature.

    Each feature is judged by its own size, since a small one may be multiplied by a large
    parameter.
    """
    if feature.denominator == 1:
        return feature
    decimal = Fraction(f"{float(feature):.{_FLOAT_DIGITS}g}")
    return decimal if abs(decimal - feature) <= abs(feature) * _FLOAT_NOISE else feature


def _check_minimum(form: Form, others: list[Form], point: Point, setting: Setting) -> str:
    """Refuse a solver's answer whose objective is clearly higher than an earlier answer's.

    Return a doubt if it is slightly higher, and otherwise "".
    """
    miss = value_at(form, point) - min(value_at(each, point) for each in others)
    if miss <= 0:
        return ""
    # Rounding errors grow with the sum of the sizes of the terms, so the miss is judged by that.
    size = value_at(tuple(map(abs, form)), map(abs, point))
    if miss <= size * _FLOAT_MISS:
        return ""
    what = (
        f"at {setting_as_text(setting)} the solver's answer has a higher objective than one it "
        "gave before"
    )
    if miss > size * _SOLVER_SLACK:
        raise InputError(f"{what}; it must minimise, so negate the features of one that maximises")
    return (
        f"{what}, by {float(miss):.3g}; a solution that wins by so little may have been missed, "
        "so tighten the solver's tolerance, and check that it minimises"
    )
