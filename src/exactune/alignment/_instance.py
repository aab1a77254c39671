"""One pair in numbers: its plain run and its cells."""

from collections.abc import Sequence
from fractions import Fraction

from exactune import _native
from exactune._checks import Check
from exactune._numbers import Setting
from exactune.alignment._model import Model
from exactune.alignment._outcome import Outcome, Rows, as_rows, count_features
from exactune.alignment._pair import Pair
from exactune.geometry.internal import MAX_CELLS, Cells, Frame, homogeneous, unit_forms
from exactune.search import WholeCostInstance

LANES = _native.lane_counts()[0]


class PairInstance(WholeCostInstance):
    """The cost is minus the number of the reference's pairs that are recovered."""

    def __init__(self, pair: Pair, model: Model, *, is_local: bool, ties_help: bool) -> None:
        self._sequences = pair._sequences
        self._partners = pair._partners
        self._model = model
        self._is_local, self._ties_help = is_local, ties_help
        self._a, self._b = map(model.encode, pair._sequences, pair._names)
        self._task = _native.AlignmentTask(
            self._a, self._b, pair._partners, model.substitutions, is_local, ties_help
        )
        self.ideal_cost = -pair._scored
        self.score_per_cost = Fraction(-1, pair._scored) if pair._scored else Fraction(0)

    def cost(self, setting: Setting, check: Check) -> int:
        return -self._align(setting, check).recovered

    def costs(self, settings: Sequence[Setting], check: Check) -> list[int]:
        names = list(settings[0])
        forms = self._model.forms(unit_forms(names), len(names))
        points = [homogeneous([setting[name] for name in names]) for setting in settings]
        return self._task.costs_at(forms, points, LANES, check)

    def rows(self, setting: Setting, check: Check) -> Rows:
        return as_rows(self._align(setting, check), self._sequences)

    def outcome(self, setting: Setting, check: Check) -> Outcome:
        found = self._align(setting, check)
        features = count_features(found, self._a, self._b, self._model)
        return Outcome(as_rows(found, self._sequences), features)

    def cells(self, frame: Frame, check: Check) -> Cells:
        return self._envelope(frame, check)

    def fill_map(self, frame: Frame, into: _native.CostMap, check: Check) -> None:
        self._envelope(frame, check).fill_map(into, check)

    def _envelope(self, frame: Frame, check: Check) -> _native.SolutionCells:
        return self._task.cells(self._forms(frame), frame.polytope, MAX_CELLS, LANES, check)

    def _forms(self, frame: Frame) -> list[list[int]]:
        return self._model.forms(frame.forms, len(frame.free))

    def _align(self, setting: Setting, check: Check) -> _native.Alignment:
        return self._task.align(self._model.whole_costs(setting), check)
