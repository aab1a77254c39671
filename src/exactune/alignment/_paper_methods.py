"""One pair under the paper's methods for alignment."""

from typing import TypeAlias

from exactune import _native
from exactune._checks import Check
from exactune._errors import LimitError
from exactune.alignment._instance import PairInstance
from exactune.geometry.internal import Frame, empty_list
from exactune.paper import BASE_CASE, ray_search

MAX_DAG_ENTRIES = 10_000

# An earlier subproblem's number, the step's cost as a form, and what it adds to settle ties.
_Term: TypeAlias = tuple[int, list[int], int]


class RaySearchInstance(PairInstance):
    def cells(self, frame: Frame, check: Check) -> _native.CellList:
        forms = self._forms(frame)

        def solve(point: list[int]) -> tuple[list[int], int]:
            check()
            return self._task.solve_at(forms, point, check)

        return ray_search(frame, solve)


class ExecutionDagInstance(PairInstance):
    def cells(self, frame: Frame, check: Check) -> _native.CellList:
        if (entries := len(self._a) * len(self._b)) > MAX_DAG_ENTRIES:
            raise LimitError(
                f"the lengths multiply to {entries:,}, and the limit for method='execution_dag' is "
                f"{MAX_DAG_ENTRIES:,}; use 'auto'"
            )
        tie = -1 if self._ties_help else 1
        cells = empty_list(frame)
        cells.add_by_dag(self._recurrence(self._forms(frame), tie), -tie, check)
        return cells

    def _recurrence(self, forms: list[list[int]], tie: int) -> list[list[_Term]]:
        """That of J.1.2, or of J.1.1 if opening a gap is free. Each recovered pair adds `tie`."""
        zero = [0] * len(forms[0])
        has_gaps = any(forms[0]) or any(forms[2])
        subproblems: list[list[_Term]] = []
        # The best alignments of two prefixes: any, and those that end in a gap in either row.
        best: dict[tuple[int, int], int] = {}
        down: dict[tuple[int, int], int] = {}
        across: dict[tuple[int, int], int] = {}

        def solve(terms: list[_Term]) -> int:
            subproblems.append(terms)
            return len(subproblems) - 1

        def space(
            ending: dict[tuple[int, int], int],
            here: tuple[int, int],
            before: tuple[int, int],
            at_end: bool,
        ) -> _Term:
            opening, extending = forms[2:4] if at_end else forms[:2]
            if not has_gaps:
                return best[before], extending, 0
            terms = [(best[before], list(map(int.__add__, opening, extending)), 0)]
            if before in ending:
                terms.append((ending[before], extending, 0))
            ending[here] = solve(terms)
            return ending[here], zero, 0

        for i in range(len(self._a) + 1):
            for j in range(len(self._b) + 1):
                terms: list[_Term] = [(BASE_CASE, zero, 0)] * (self._is_local or i == j == 0)
                if i and j:
                    step = self._model.substitutions[self._a[i - 1]][self._b[j - 1]]
                    is_recovered = self._partners[i - 1] == j - 1
                    terms.append((best[i - 1, j - 1], forms[step], tie * is_recovered))
                if i:
                    terms.append(space(down, (i, j), (i - 1, j), j in (0, len(self._b))))
                if j:
                    terms.append(space(across, (i, j), (i, j - 1), i in (0, len(self._a))))
                best[i, j] = solve(terms)
        if self._is_local:
            # Two at a time, since an overlay grows exponentially with its terms.
            for end in best.values():
                solve([(len(subproblems) - 1, zero, 0), (end, zero, 0)])
        return subproblems
