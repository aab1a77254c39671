"""`Recurrence`, the family around a user's dynamic program, which is given as a table of terms.

The user's function only lists the subproblems, and the code here solves them in whole numbers. The
cells are then found as for `LinearObjective`. The score is the sum of the terms' gains along the
solution. A gain is held as a whole number of units, called `tie` because it breaks ties.
"""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from exactune._checks import Check
from exactune._errors import InputError, located
from exactune._numbers import Setting, as_integer_rows, weighted_sum, whole_dot
from exactune._solve import BASE_CASE
from exactune.custom._family._base import CustomDefinition, CustomFamily
from exactune.custom._family._linear_objective import solution_cells
from exactune.custom._maps import MapJob, ScoreTable, renumbered
from exactune.custom._user_code import Run, as_form, finite
from exactune.geometry.internal import Cells, Form, empty_list, homogeneous

# The estimated seconds for each term, each time that the recurrence is solved.
_WORK_PER_TERM = 1e-6


class _Term(NamedTuple):
    """One way to solve a subproblem from an earlier one, in whole numbers."""

    # The number of the earlier subproblem, or `BASE_CASE`.
    source: int
    form: list[int]
    # The gain in units. The unit's sign makes the worst score the least, so that one is chosen.
    tie: int


class _Solution(NamedTuple):
    """A subproblem's best term, with the sums along the way to it.

    Solutions are compared as tuples, so the order of the fields is the rule for ties.
    """

    objective: int
    form: list[int]
    tie: int
    source: int


class RecurrenceDefinition(CustomDefinition):
    methods = ("walk", "execution_dag", "ray_search")
    # Ties go to the worst score, so a setting on a boundary never beats the cells around it.
    ties_can_help = False

    def run(self, example: Any, setting: Setting) -> Run:
        point = homogeneous([setting[name] for name in self.space.names])
        # With each form reduced to its value at the setting, the only coordinate is the constant 1.
        names, terms, unit = self._read(
            example, lambda form: (Fraction(weighted_sum(point, form)),)
        )
        solutions = _solve(terms, [1])
        path = [len(solutions) - 1]
        while (source := solutions[path[-1]].source) != BASE_CASE:
            path.append(source)
        return Run(solutions[-1].tie * unit, tuple(names[index] for index in reversed(path)))

    def find_cells(self, example: Any, job: MapJob, scores: ScoreTable, check: Check) -> Cells:
        reduced = job.reduced
        _, terms, unit = self._read(example, reduced.pulled_back)
        work = _WORK_PER_TERM * sum(map(len, terms))

        def solve(point: list[int]) -> tuple[list[int], int]:
            check()
            best = _solve(terms, point)[-1]
            return best.form, scores.number(best.tie * unit, work)

        if job.method != "execution_dag":
            return solution_cells(solve, job, check)
        # The paper's execution DAG gives cells that hold sums of `tie`, each unit at a cost of 1.
        (cells := empty_list(reduced)).add_by_dag(terms, 1, check)
        ties = map(cells.cost, cells.leaves())
        return renumbered(cells, {tie: scores.number(tie * unit) for tie in ties}, reduced)

    def _read(
        self, example: Any, rewrite: Callable[[Form], Form]
    ) -> tuple[list[Hashable], list[list[_Term]], Fraction]:
        """Call the user's function, and check the recurrence that it returns.

        Return the subproblems, their terms with each form passed through `rewrite`, and the score
        that one unit of a term's `tie` stands for.
        """
        table = self.function(example)
        if not isinstance(table, Mapping) or not table:
            raise InputError(f"the function must return a dictionary of subproblems, not {table!r}")
        numbers: dict[Hashable, int] = {None: BASE_CASE}
        # For each term: its subproblem, the earlier subproblem, its form and its gain.
        rows: list[tuple[int, int, Form, Fraction]] = []
        for index, (name, terms) in enumerate(table.items()):
            with located(f"the subproblem {name!r}"):
                if not terms or any(not isinstance(t, tuple) or len(t) != 3 for t in terms):
                    raise InputError("give a list of terms, each (earlier or None, features, gain)")
                for source, features, gain in terms:
                    if source not in numbers:
                        raise InputError(f"{source!r} is no earlier subproblem; list that first")
                    form = rewrite(as_form(features, self.space, "features"))
                    rows.append((index, numbers[source], form, finite(gain, "a gain")))
            numbers[name] = index

        # `sign` is 1 if the score is minimised. So a worse score always has fewer units.
        unit = Fraction(-self.sign, math.lcm(*(gain.denominator for *_, gain in rows)))
        whole: list[list[_Term]] = [[] for _ in table]
        forms = as_integer_rows([form for _, _, form, _ in rows])
        for (index, source, _, gain), entries in zip(rows, forms, strict=True):
            whole[index].append(_Term(source, entries, int(gain / unit)))
        return list(table), whole, unit


class Recurrence(CustomFamily, definition=RecurrenceDefinition):
    """Tunes a dynamic program of yours whose objective is linear in the parameters.

    You give each subproblem's terms, each (earlier subproblem or None, features, gain). A term's
    objective is that of the earlier subproblem, plus `features["constant"]`, plus each parameter
    times its feature. A subproblem takes its least term.

    The score is the sum of the gains along the solution, or the worst such sum among equally good
    solutions. The outcome lists the solution's subproblems. Floats mean their binary values, so
    for 0.1 + 0.2 to tie with 0.3, use Decimals.

    Args:
        function: `function(example)` returns a dictionary from each subproblem to its list of
            terms, in an order in which they can be solved. The last is the whole problem.
        space: The parameters and their ranges.
        direction: "minimize" or "maximize", for the score.
        version: A name that you change whenever the function changes. `cache` needs it.

    Raises:
        InputError: If an argument is not of this kind. `tune` raises it if a term is malformed, or
            names a subproblem that does not come earlier.

    Example:
        A trip goes direct or with a change, which has a penalty. This traveller would change.

        >>> import exactune as et
        >>> from exactune.custom import Recurrence
        >>> def trip(minutes):
        ...     direct, first, second = ({"constant": each} for each in minutes)
        ...     return {
        ...         "hub": [(None, first, 0)],
        ...         "home": [(None, direct, 0), ("hub", second | {"penalty": 1}, 1)],
        ...     }
        >>> family = Recurrence(trip, et.Space.box(penalty=(0, 30)), direction="maximize")
        >>> result = et.tune(family, [(50, 20, 20)])
        >>> result.params, result.apply((60, 25, 20))
        ({'penalty': 5.0}, ('hub', 'home'))
    """


def _solve(subproblems: Sequence[Sequence[_Term]], point: list[int]) -> list[_Solution]:
    """Solve every subproblem at one point, given as a denominator and then the numerators.

    Forms are compared before ties, so a solution has the least tie among those with its form.
    """
    solutions: list[_Solution] = []
    empty = _Solution(0, [0] * len(point), 0, BASE_CASE)

    def extended(term: _Term) -> _Solution:
        before = empty if term.source == BASE_CASE else solutions[term.source]
        objective = before.objective + whole_dot(term.form, point)
        form = list(map(int.__add__, before.form, term.form))
        return _Solution(objective, form, before.tie + term.tie, term.source)

    for terms in subproblems:
        solutions.append(min(map(extended, terms)))
    return solutions
