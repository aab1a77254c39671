"""`Traced`, the family around an ordinary Python function of the user's.

`_tracing.py` finds the cells on exact numbers, but users will run the function on plain floats. So
the objective here checks the answer on floats too, and uses them wherever a rough score will do.
"""

import math
import operator
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, cast

from exactune._checks import Check
from exactune._numbers import Setting, as_float, as_floats, setting_as_text
from exactune._solve import Problem, Scored, WeightedExamples
from exactune.custom._family._base import CustomDefinition, CustomFamily
from exactune.custom._maps import MapJob, ScoreTable
from exactune.custom._objective import LINE_WORK, CellFinder, CustomInstance, CustomObjective
from exactune.custom._tracing import MAX_DEPTH, MAX_PATHS, run_exactly, run_on_floats, trace
from exactune.custom._user_code import NamingExample, Run
from exactune.geometry.internal import MAX_CELLS, Cells

# Under a step, the multiples near the answer are tried on floats in about this many calls.
_MAX_FLOAT_RUNS = 20_000
# How often the time limit and Ctrl-C are checked in one pass over the examples.
_CHECKS_PER_RUN = 200
# The estimated seconds for one call of a small function on floats.
_FLOAT_CALL_WORK = 1e-6


class TracedObjective(CustomObjective):
    """A traced function on some examples, which is also run on plain floats."""

    def losses(self, problem: Problem, settings: Sequence[Setting]) -> Sequence[float]:
        """Run the function on floats, which are many times faster than exact numbers."""
        # On a multiple of a step, rounding may decide a tie.
        if problem.domain.steps:
            return super().losses(problem, settings)
        examples = self.weighted(problem)
        return [self.algorithm.sign * _float_mean(examples, setting) for setting in settings]

    def call_work(self, problem: Problem) -> float:
        if problem.domain.steps:
            return super().call_work(problem)
        return _FLOAT_CALL_WORK + LINE_WORK * self.further_lines(problem)

    def doubt(self, problem: Problem, answer: Scored, *, is_optimal: bool) -> str | None:
        """Also try the answer on plain floats, on which users will run their function."""
        earlier = super().doubt(problem, answer, is_optimal=is_optimal)
        # After Ctrl-C or a limit on cells or memory, the check on floats is skipped.
        if earlier or problem.runner.stop not in (None, "unproved", "time_limit"):
            return earlier
        examples = self.weighted(problem)
        mean, sign = partial(_float_mean, examples), self.algorithm.sign

        def differs(plain: float) -> bool:
            return not math.isclose(plain, score, rel_tol=1e-9, abs_tol=1e-14 * max(largest, 1))

        score = as_float(answer.score)
        largest = max(abs(as_float(cost)) for cost in examples.costs(answer.setting))
        if differs(plain := mean(answer.setting)):
            return (
                f"On plain floats the answer scores {plain:.9g}, not {score:.9g}, because rounding "
                "decides a comparison there; compute with Fractions at exact_params."
            )
        if is_optimal and problem.domain.is_listable:
            # On floats a nearby multiple of the step may beat the answer, so try the nearest.
            lattice = problem.domain.lattice
            count = max(_MAX_FLOAT_RUNS // len(examples.instances), 9)
            nearby = lattice.nearest(answer.setting, count)
            rival = min(map(lattice.setting, nearby), key=lambda each: sign * mean(each))
            if differs(plain := mean(rival)):
                return (
                    f"On plain floats, {setting_as_text(rival)} scores {plain:.9g}, better than "
                    "the answer; a float such as 0.2 in your data is not exactly that multiple of "
                    "the step, so pass such data as Decimals or Fractions."
                )
        return None


def _float_mean(examples: WeightedExamples, setting: Setting) -> float:
    """Return the mean score, with the parameters as plain floats."""
    assert isinstance(examples.algorithm, CellFinder)
    function, params, scores = examples.algorithm.function, as_floats(setting), list[float]()
    instances = cast(list[CustomInstance], examples.instances)
    # Checking at every example would add much to the time of a small function.
    size, shared = len(instances) // _CHECKS_PER_RUN + 1, params.copy()
    for start in range(0, len(instances), size):
        examples.runner.check()
        batch = instances[start : start + size]
        # With many parameters, a copy for each call would take longer than a small function.
        with suppress(Exception):
            returned = [function(each.example, shared) for each in batch]
            if shared == params:
                scores += [float(one[0] if isinstance(one, tuple) else one) for one in returned]
                continue
        # A call failed or changed the parameters. So repeat the batch one call at a time, which
        # names the example in an error, and falls back on exact numbers after a TypeError.
        for each in batch:
            with NamingExample(each.index, each.example):
                scores.append(as_float(run_on_floats(function, each.example, setting)))
        shared = params.copy()
    # Here the `loss_rates` are the examples' weights, scaled to add up to 1.
    return float(sum(map(operator.mul, examples.loss_rates, scores)))


class TracedDefinition(CustomDefinition):
    work_per_run, exact_line_work = 1e-5, 3 * LINE_WORK
    objective, methods = TracedObjective, ("walk",)
    too_many_cells = (
        f"more than {MAX_PATHS:,} cells for one example, {MAX_DEPTH:,} cuts on one path "
        f"or {MAX_CELLS:,} cells in all"
    )

    def run(self, example: Any, setting: Setting) -> Run:
        return run_exactly(self.function, example, setting)

    def find_cells(self, example: Any, job: MapJob, scores: ScoreTable, check: Check) -> Cells:
        return trace(self.function, example, job, scores, check)


class Traced(CustomFamily, definition=TracedDefinition):
    """Tunes an ordinary Python function of yours, by following the comparisons that it makes.

    The parameters are exact numbers that can be added, scaled by constants and compared. The
    function runs once for each path through its comparisons, and must do the same on the same
    input.

    Constants may be floats, which mean their binary values, NumPy scalars, Fractions or Decimals.
    Inside a cell, `==` holds only between identical expressions. `evaluate` and `apply` pass exact
    constants, which may also be rounded, multiplied and so on.

    The score may itself depend on the parameters, as a payment does. `tune` then lists every cell,
    which suits up to a few hundred examples. If the function does worse exactly at the best corner,
    the answer is a point just inside, with the status "gap".

    Args:
        function: `function(example, params)` returns a score, or (score, outcome). `params` maps
            the space's names to those numbers.
        space: The parameters and their ranges.
        direction: "minimize" or "maximize", for the score.
        version: A name that you change whenever the function changes. `cache` needs it.

    Raises:
        InputError: If an argument is not of this kind. `tune` raises it, with your line, if the
            function multiplies two parameters, rounds one, turns one into a float, or the like,
            and if it scores otherwise on plain floats throughout a cell.

    Example:
        Fill a knapsack greedily, by each item's value less a penalty on its size.

        >>> import exactune as et
        >>> from exactune.custom import Traced
        >>> def packed_value(items, params):
        ...     total, room = 0, 10
        ...     for value, size in sorted(items, key=lambda it: params["penalty"] * it[1] - it[0]):
        ...         if size <= room:
        ...             total, room = total + value, room - size
        ...     return total
        >>> family = Traced(packed_value, et.Space.box(penalty=(0, 3)), direction="maximize")
        >>> result = et.tune(family, [[(9, 10), (6, 5), (5, 5)]])
        >>> result.score, result.status
        (Fraction(11, 1), 'optimal')
    """
