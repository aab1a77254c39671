"""The paper's two methods for alignment, ray search and the execution DAG, on one pair."""

from typing import TypeAlias

from exactune import _native
from exactune._checks import Check
from exactune._errors import LimitError
from exactune._solve import BASE_CASE, ray_search
from exactune.alignment._instance import PairInstance
from exactune.geometry.internal import Frame, empty_list

MAX_DAG_ENTRIES = 10_000

# An earlier subproblem's number, the step's cost as a form, and what it adds to settle ties.
_Term: TypeAlias = tuple[int, list[int], int]


class RaySearchInstance(PairInstance):
    """A pair whose cells are found by searching along rays for their boundaries."""

    def cells(self, frame: Frame, check: Check) -> _native.CellList:
        forms = self._forms(frame)

        def solve(point: list[int]) -> tuple[list[int], int]:
            check()
            return self._task.solve_at(forms, point, check)

        return ray_search(frame, solve)


class ExecutionDagInstance(PairInstance):
    """A pair whose cells are found by dividing the costs at each entry of the dynamic program."""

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
        """Return the dynamic program as subproblems, each the least of its terms.

        It is that of the paper's section J.1.2, or of J.1.1 if opening a gap is free. Each
        recovered pair adds `tie`.
        """
        zero = [0] * len(forms[0])
        is_local, is_glocal = self._mode == "local", self._mode == "glocal"
        # By piece of a gap's cost, the forms of open, extend, end open and end extend.
        pieces = [forms[:4], forms[4:8]][: 1 + self._model.has_two_pieces]
        has_gaps = any(any(piece[0]) or any(piece[2]) for piece in pieces)
        subproblems: list[list[_Term]] = []
        # The best alignments of two prefixes: any, and those that end in a gap in either row.
        best: dict[tuple[int, int], int] = {}
        down: list[dict[tuple[int, int], int]] = [{} for _ in pieces]
        across: list[dict[tuple[int, int], int]] = [{} for _ in pieces]

        def solve(terms: list[_Term]) -> int:
            subproblems.append(terms)
            return len(subproblems) - 1

        def space(
            ending: dict[tuple[int, int], int],
            here: tuple[int, int],
            before: tuple[int, int],
            costs: list[list[int]],
        ) -> _Term:
            opening, extending = costs
            if not has_gaps:
                return best[before], extending, 0
            terms = [(best[before], list(map(int.__add__, opening, extending)), 0)]
            if before in ending:
                terms.append((ending[before], extending, 0))
            ending[here] = solve(terms)
            return ending[here], zero, 0

        for i in range(len(self._a) + 1):
            for j in range(len(self._b) + 1):
                terms: list[_Term] = [(BASE_CASE, zero, 0)] * (is_local or i == j == 0)
                if i and j:
                    step = self._model.substitutions[self._a[i - 1]][self._b[j - 1]]
                    is_recovered = self._partners[i - 1] == j - 1
                    terms.append((best[i - 1, j - 1], forms[step], tie * is_recovered))
                for piece, own_down, own_across in zip(pieces, down, across, strict=True):
                    inner, end = piece[:2], piece[2:]
                    overhang = [zero, zero] if is_glocal else end
                    if i:
                        costs = end if j in (0, len(self._b)) else inner
                        terms.append(space(own_down, (i, j), (i - 1, j), costs))
                    if j:
                        costs = overhang if i in (0, len(self._a)) else inner
                        terms.append(space(own_across, (i, j), (i, j - 1), costs))
                best[i, j] = solve(terms)
        if is_local:
            # Two at a time, since an overlay grows exponentially with its terms.
            for last in best.values():
                solve([(len(subproblems) - 1, zero, 0), (last, zero, 0)])
        return subproblems
