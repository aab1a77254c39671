"""One pair prepared for the native code, which aligns it and maps its accuracy over the costs."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from exactune import _native
from exactune._checks import Check
from exactune._numbers import Setting
from exactune._solve import Runs, WholeCostInstance
from exactune.alignment._model import Model
from exactune.alignment._outcome import Outcome, Rows, as_rows, count_features
from exactune.alignment._pair import Pair
from exactune.geometry.internal import (
    MAX_CELLS,
    Cells,
    Frame,
    LatticeLines,
    homogeneous,
    unit_forms,
)

LANES = _native.lane_counts()[0]
# With whole costs below this, the keys of the longest sequences still fit in one word.
_MAX_COST_ON_LINES = 2**28


def cost_lines(model: Model, frame: Frame, lines: LatticeLines) -> _native.CostLines | None:
    """Return what each kind of step costs along lines of settings, as whole numbers.

    Returns None if those numbers are too large for the native search by lines.
    """
    per_count = {name: lines.per_count(form) for name, form in frame.forms.items()}
    forms = model.forms(per_count, len(frame.free))
    most = [1, *(np.abs(lines.firsts).max(axis=0) + lines.lengths.max()).tolist()]
    sizes = (sum(abs(a) * n for a, n in zip(form, most, strict=True)) for form in forms)
    if max(sizes) >= _MAX_COST_ON_LINES:
        return None
    table = np.array(forms, dtype=np.int64)
    firsts = table[:, 0] + lines.firsts @ table[:, 1:].T
    return _native.CostLines(firsts, table[:, 1 + lines.axis].tolist(), lines.lengths)


class PairInstance(WholeCostInstance):
    """One pair, encoded for a model. Its cost is minus the number of true pairs recovered."""

    def __init__(self, pair: Pair, model: Model, *, mode: str, ties_help: bool) -> None:
        self._sequences = pair._sequences
        self._partners = pair._partners
        self._model = model
        self._mode, self._ties_help = mode, ties_help
        self._a, self._b = map(model.encode, pair._sequences, pair._names)
        self._task = _native.AlignmentTask(
            self._a,
            self._b,
            pair._partners,
            model.substitutions,
            _native.AlignmentMode[mode.upper()],
            model.has_two_pieces,
            ties_help,
        )
        self.ideal_cost = -pair._scored
        self.score_per_cost = Fraction(-1, pair._scored) if pair._scored else Fraction(0)

    def cost(self, setting: Setting, check: Check) -> int:
        return -self._task.recovered(self._model.whole_costs(setting), check)

    def costs(self, settings: Sequence[Setting], check: Check) -> list[int]:
        names = list(settings[0])
        forms = self._model.forms(unit_forms(names), len(names))
        points = [homogeneous([setting[name] for name in names]) for setting in settings]
        return self._task.costs_at(forms, points, LANES, check)

    def runs(self, lines: _native.CostLines, check: Check) -> Runs:
        """Return the pair's cost at every point of the lines, as stretches of equal values."""
        return self._task.runs_on_lines(lines, LANES, check)

    def rows(self, setting: Setting, check: Check) -> Rows:
        """Return the cheapest alignment at a setting, as two rows."""
        return as_rows(self._align(setting, check), self._sequences)

    def outcome(self, setting: Setting, check: Check) -> Outcome:
        found = self._align(setting, check)
        features = count_features(found, self._a, self._b, self._model, self._mode, setting)
        return Outcome(as_rows(found, self._sequences), features)

    def cells(self, frame: Frame, check: Check) -> Cells:
        return self._envelope(frame, check)

    def fill_map(self, frame: Frame, into: _native.CostMap, check: Check) -> None:
        self._envelope(frame, check).fill_map(into, check)

    def _envelope(self, frame: Frame, check: Check) -> _native.SolutionCells:
        """Return the regions of the costs, each of which has one cheapest alignment."""
        return self._task.cells(self._forms(frame), frame.polytope, MAX_CELLS, LANES, check)

    def _forms(self, frame: Frame) -> list[list[int]]:
        return self._model.forms(frame.forms, len(frame.free))

    def _align(self, setting: Setting, check: Check) -> _native.Alignment:
        return self._task.align(self._model.whole_costs(setting), check)
