"""One pair under a cost model: its cheapest alignment, and its accuracy over all costs.

The cost of a fixed alignment is affine in the tuned costs. So the space of those costs falls into
convex *regions*, or cells, in each of which one alignment is the cheapest. `PairInstance` finds
them in native code. Its two subclasses find them by the paper's slower methods.

A *form* is an affine function of the free parameters: a constant, and then their coefficients.
*Work* is an estimate of the seconds that a typical core takes.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import groupby, product
from typing import Any, TypeAlias

import numpy as np

from exactune import _native
from exactune._checks import Check
from exactune._errors import LimitError
from exactune._numbers import Setting, as_text
from exactune._pickles import pickled_as
from exactune._runtime import OutOfReachError
from exactune._solve import BASE_CASE, LineScorer, Runs, WholeCostInstance, ray_search
from exactune.alignment._costs import FEATURES, CostModel
from exactune.alignment._examples import Pair
from exactune.geometry.internal import (
    MAX_CELLS,
    Cells,
    LatticeLines,
    ReducedSpace,
    empty_list,
    homogeneous,
)

# The work of finding one region: for each entry of the dynamic program's table, and for the
# geometry, which triples with each free parameter. With many of those, visiting the neighbours of
# the regions' corners takes longer still, and the native code counts them.
_WORK_PER_ENTRY = 1e-10
_WORK_PER_REGION = 2e-6
_WORK_PER_NEIGHBOUR = 1.5e-8
# How many settings the native code aligns at once, one in each lane of a vector.
_LANES = _native.lane_counts()[0]
# With whole costs below this, the native code's sums for the longest sequences fit in one word.
_MAX_COST_ON_LINES = 2**28
# The largest table that `ExecutionDagInstance` takes.
_MAX_DAG_ENTRIES = 10_000
# The columns on one line of a printed alignment.
_LINE_LENGTH = 80
# The work of one setting in a full batch, and its further work for each entry of the table.
_RUN_WORK = 1e-5
_RUN_WORK_PER_ENTRY = 2e-10
# On lines, the work of sweeping one setting, its further work for each kind of step and each cell
# of its band and piece of a gap's cost.
_SWEEP_WORK, _SWEEP_WORK_PER_STEP, _SWEEP_WORK_PER_CELL = 1.5e-7, 3e-9, 1.1e-10
# The work of adding one run of equal costs to the totals.
_WORK_PER_RUN = 2e-7
# The forecast for lines tries at most so many pairs, and this share of all pairs' lines. One run on
# each of a pair's tried lines would take at most this work.
_TRIED_PAIRS, _TRIED_SHARE, _TRIAL_WORK = 16, 0.003, 1e-3

# One candidate in a recurrence: an earlier subproblem's number, the cost of the step from there as
# an affine form, and what that step adds to the tie-breaker.
_Term: TypeAlias = tuple[int, list[int], int]


class Rows(tuple[str, str]):
    """Two aligned rows. `starts` says where they begin in the sequences, counting from 0."""

    starts: tuple[int, int]

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("alignment.Rows", {"rows": tuple(self), "starts": self.starts})

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> "Rows":
        rows = cls(plain["rows"])
        rows.starts = plain["starts"]
        return rows


@dataclass(frozen=True)
class Outcome:
    """The cheapest alignment in a cell, and its `features`: how often it pays each cost."""

    alignment: Rows
    features: dict[str, int | Fraction]

    def __hash__(self) -> int:
        return hash(self.alignment)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("alignment.Outcome", vars(self))

    def _as_text(self) -> str:
        """Return the features, and then the rows in blocks."""
        rows = self.alignment
        lines = [", ".join(f"{name} {as_text(Fraction(n))}" for name, n in self.features.items())]
        if any(rows.starts):
            lines.append(f"from positions {rows.starts[0] + 1} and {rows.starts[1] + 1}")
        for start in range(0, len(rows[0]), _LINE_LENGTH):
            lines += ["", *(f"  {row[start : start + _LINE_LENGTH]}" for row in rows)]
        return "\n".join(lines)


class CostLines(LineScorer):
    """What each kind of step costs along parallel lines of settings, as whole numbers.

    A coordinate's *count* is its number of multiples of the `step`.
    """

    def __init__(self, model: CostModel, reduced: ReducedSpace, lines: LatticeLines) -> None:
        self._forms, self._lines = model.forms(reduced, lines.per_count), lines
        self._work_per_cell = _SWEEP_WORK_PER_CELL * (1 + model.has_two_pieces)
        # Bound the absolute value of each count, and with that of each cost, on all lines.
        # The leading 1 goes with a form's constant.
        most = [1, *(np.abs(lines.firsts).max(axis=0) + lines.lengths.max()).tolist()]
        sizes = (sum(abs(a) * n for a, n in zip(form, most, strict=True)) for form in self._forms)
        # Whether the costs are small enough for the native search by lines.
        self.fits = max(sizes) < _MAX_COST_ON_LINES

    def __call__(self, instance: "PairInstance", check: Check) -> Runs:
        return instance._task.runs_on_lines(self._all_lines, _LANES, check)[:2]

    def work(self, instances: Sequence["PairInstance"], check: Check) -> float:
        """Score a few of the pairs on a few random lines, and scale up what that took.

        A line may take few sweeps or many, in narrow bands or wide ones, which only a trial shows.
        """
        by_size, count = sorted(instances, key=lambda x: x.run_work), len(self._lines.lengths)
        rng, total = np.random.default_rng(0), 0.0
        parts = min(len(by_size), _TRIED_PAIRS, math.ceil(_TRIAL_WORK / by_size[-1].run_work))
        for part in np.array_split(np.array(by_size), parts):
            pair = part[len(part) // 2]
            tried = min(_TRIED_SHARE * count * len(part), _TRIAL_WORK / pair.run_work, count)
            lines = self._native_lines(rng.choice(count, math.ceil(tried), replace=False))
            # The bands depend on the lanes, and every machine has 2.
            starts, _, settings, cells = pair._task.runs_on_lines(lines, 2, check)
            work = settings * (_SWEEP_WORK + _SWEEP_WORK_PER_STEP * len(self._forms))
            work += cells * self._work_per_cell + len(starts) * _WORK_PER_RUN
            total += work * count / math.ceil(tried) * sum(x.run_work for x in part) / pair.run_work
        return total

    @cached_property
    def _all_lines(self) -> _native.CostLines:
        return self._native_lines(slice(None))

    def _native_lines(self, chosen: Any) -> _native.CostLines:
        """Return the costs at the chosen lines' first points, and their rise per point."""
        # `table` has a row per kind of step, and all lines run along the coordinate `lines.axis`.
        lines, table = self._lines, np.array(self._forms, dtype=np.int64)
        firsts = table[:, 0] + lines.firsts[chosen] @ table[:, 1:].T
        return _native.CostLines(firsts, table[:, 1 + lines.axis].tolist(), lines.lengths[chosen])


class PairInstance(WholeCostInstance):
    """One pair, encoded for the native aligner.

    `cost` here is what the search minimises, and not an alignment's cost. It is minus the number
    of true pairs of residues that the cheapest alignment recovers.

    `ties_help` says that the most accurate of several cheapest alignments counts, and not the least
    accurate.
    """

    def __init__(self, pair: Pair, model: CostModel, *, ties_help: bool) -> None:
        self._sequences, self._partners = pair._sequences, pair._partners
        self._model, self._ties_help = model, ties_help
        self._a, self._b = map(model.encode, pair._sequences, pair._names)
        rules = _native.AlignmentMode[model.mode.upper()], model.has_two_pieces, ties_help
        self._task = _native.AlignmentTask(
            self._a, self._b, pair._partners, model.substitutions, *rules
        )
        self.ideal_cost = -pair._scored
        self.run_work = _RUN_WORK + _RUN_WORK_PER_ENTRY * len(self._a) * len(self._b)
        self.score_per_cost = Fraction(-1, pair._scored) if pair._scored else Fraction(0)

    def cost(self, setting: Setting, check: Check) -> int:
        return -self._task.recovered(self._model.whole_costs(setting), check)

    def costs(self, settings: Sequence[Setting], check: Check) -> list[int]:
        points = [homogeneous([each[n] for n in self._model.parameters]) for each in settings]
        return self._task.costs_at(self._model.whole_steps, points, _LANES, check)

    def rows(self, setting: Setting, check: Check) -> Rows:
        """Return the cheapest alignment at a setting, in the letters that the user gave."""
        found = self._task.align(self._model.whole_costs(setting), check)
        a, b = iter(self._sequences[0][found.start_a :]), iter(self._sequences[1][found.start_b :])
        # A column is "M" for two letters, and "A" or "B" for a letter of that sequence alone.
        upper = "".join("-" if column == "B" else next(a) for column in found.columns)
        lower = "".join("-" if column == "A" else next(b) for column in found.columns)
        rows = Rows((upper, lower))
        rows.starts = found.start_a, found.start_b
        return rows

    def outcome(self, setting: Setting, check: Check) -> Outcome:
        """Return the cheapest alignment, and how often it pays each cost that is not fixed at 0."""
        rows, model, a, b = self.rows(setting, check), self._model, self._a, self._b
        opening, extension, _, _, opening2, extension2 = model.step_costs(setting, 6)
        counts, letters, (i, j) = Counter[str](), Counter[tuple[int, int]](), rows.starts
        for (in_a, in_b), run in groupby((x != "-", y != "-") for x, y in zip(*rows, strict=True)):
            length = len(list(run))
            at_end = j in (0, len(b)) if in_a else i in (0, len(a))
            if in_a and in_b:
                letters.update(zip(a[i : i + length], b[j : j + length], strict=True))
            elif model.mode == "glocal" and at_end and in_b:
                pass  # The second sequence's overhang is free.
            elif at_end and model.has_end_costs:
                counts.update({model.own_name("end_open"): 1, model.own_name("end_extend"): length})
            elif opening2 + length * extension2 < opening + length * extension:
                counts.update(open2=1, extend2=length)
            else:
                counts.update(open=1, extend=length)
            i, j = i + length * in_a, j + length * in_b
        for (x, y), count in letters.items():
            counts[model.kind(model.letters[x], model.letters[y])] += count

        tables = ({"substitution": model.matrix.scores} if model.matrix else {}) | model.terms
        features: dict[str, int | Fraction] = {}
        for name, scores in tables.items():
            total = sum(count * scores[x][y] for (x, y), count in letters.items())
            features[name] = int(total) if total.denominator == 1 else total
        paid = {name: counts[cost] for cost, name in FEATURES.items() if model.costs.get(cost)}
        return Outcome(rows, features | paid)

    def cells(self, reduced: ReducedSpace, check: Check) -> Cells:
        return self._envelope(reduced, check, math.inf)

    @property
    def map_size(self) -> float:
        return math.pow(len(self._a) * len(self._b) + 1, 1.5)

    def fill_map(
        self, reduced: ReducedSpace, into: _native.CostMap, check: Check, most_work: float
    ) -> None:
        self._envelope(reduced, check, most_work).fill_map(into, check)

    def _envelope(
        self, reduced: ReducedSpace, check: Check, most_work: float
    ) -> _native.SolutionCells:
        """Find the regions as the lower envelope of all alignments' costs, within `most_work`."""
        entries = len(self._a) * len(self._b)
        work_per_region = _WORK_PER_REGION * 3 ** len(reduced.free) + _WORK_PER_ENTRY * entries
        regions = int(min(most_work / work_per_region, MAX_CELLS))
        forms, neighbours = self._model.forms(reduced), most_work / _WORK_PER_NEIGHBOUR
        try:
            return self._task.cells(forms, reduced.polytope, regions, neighbours, _LANES, check)
        except _native.TooManyCellsError:
            if regions < MAX_CELLS:
                raise OutOfReachError from None
            raise


class RaySearchInstance(PairInstance):
    """A pair whose cells are found by searching along rays for their boundaries."""

    def cells(self, reduced: ReducedSpace, check: Check) -> _native.CellList:
        forms = self._model.forms(reduced)

        def solve(point: list[int]) -> tuple[list[int], int]:
            check()
            return self._task.solve_at(forms, point, check)

        return ray_search(reduced, solve)


class ExecutionDagInstance(PairInstance):
    """A pair whose cells are found by dividing the costs at each entry of the dynamic program."""

    def cells(self, reduced: ReducedSpace, check: Check) -> _native.CellList:
        if (entries := len(self._a) * len(self._b)) > _MAX_DAG_ENTRIES:
            raise LimitError(
                f"the lengths multiply to {entries:,}, and the limit for method='execution_dag' is "
                f"{_MAX_DAG_ENTRIES:,}; use 'auto'"
            )
        # Of equally cheap alignments, the one with the least tie-breaker wins.
        tie = -1 if self._ties_help else 1
        cells = empty_list(reduced)
        # A cell's cost is its tie-breaker times `-tie`, which is minus the recovered pairs.
        cells.add_by_dag(self._recurrence(self._model.forms(reduced), tie), -tie, check)
        return cells

    def _recurrence(self, forms: list[list[int]], tie: int) -> list[list[_Term]]:
        """Return the dynamic program as subproblems, each the least of its terms.

        The recurrence is that of the paper's section J.1.2, or of J.1.1 if opening a gap is free.
        Each recovered pair adds `tie` to the tie-breaker.
        """
        a, b, model, zero = self._a, self._b, self._model, [0] * len(forms[0])
        is_local = model.mode == "local"
        # By piece of a gap's cost, the forms of open and extend, inside and then at an end.
        pieces = [(forms[:2], forms[2:4]), (forms[4:6], forms[6:8])][: 1 + model.has_two_pieces]
        charges_openings = any(any(inner[0]) or any(end[0]) for inner, end in pieces)
        subproblems: list[list[_Term]] = []
        # The subproblems' numbers, by the lengths of two prefixes. `best` is for any alignment of
        # those, and `in_gap` for one that ends in a gap of a given piece and direction.
        best: dict[tuple[int, int], int] = {}
        in_gap: dict[tuple[int, bool, tuple[int, int]], int] = {}

        def add_subproblem(terms: list[_Term]) -> int:
            subproblems.append(terms)
            return len(subproblems) - 1

        for i, j in product(range(len(a) + 1), range(len(b) + 1)):
            terms: list[_Term] = [(BASE_CASE, zero, 0)] if is_local or i == j == 0 else []
            if i and j:
                step = forms[model.substitutions[a[i - 1]][b[j - 1]]]
                terms.append((best[i - 1, j - 1], step, tie * (self._partners[i - 1] == j - 1)))
            for piece, in_a in product(range(len(pieces)), (True, False)):
                if (before := (i - 1, j) if in_a else (i, j - 1)) not in best:
                    continue
                at_end = j in (0, len(b)) if in_a else i in (0, len(a))
                is_free = model.mode == "glocal" and at_end and not in_a
                opening, extending = (zero, zero) if is_free else pieces[piece][at_end]
                if not charges_openings:
                    terms.append((best[before], extending, 0))
                    continue
                gaps = [(best[before], list(map(int.__add__, opening, extending)), 0)]
                if (piece, in_a, before) in in_gap:
                    gaps.append((in_gap[piece, in_a, before], extending, 0))
                number = in_gap[piece, in_a, (i, j)] = add_subproblem(gaps)
                terms.append((number, zero, 0))
            best[i, j] = add_subproblem(terms)
        if is_local:
            # Take the best end by comparing two at a time: a minimum of many terms has many cells.
            for last in best.values():
                add_subproblem([(len(subproblems) - 1, zero, 0), (last, zero, 0)])
        return subproblems


# The paper's methods, by the name that `tune` takes.
METHODS = {"execution_dag": ExecutionDagInstance, "ray_search": RaySearchInstance}
