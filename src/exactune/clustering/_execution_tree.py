"""One example under the paper's method for clustering."""

from exactune import _native
from exactune._checks import Check
from exactune._numbers import Setting
from exactune.clustering._instance import LinkageInstance
from exactune.geometry.internal import Frame, empty_list


class ExecutionTreeInstance(LinkageInstance):
    """An example whose partition has one cell per sequence of merges."""

    def outcome(self, setting: Setting, check: Check) -> tuple[tuple[int, int], ...]:
        tree, made = self._run(setting, 1, check)
        return tuple((min(pair), max(pair)) for pair in tree.merges()[:made])

    def cells(self, frame: Frame, check: Check) -> _native.CellList:
        cells = empty_list(frame)
        _native.run_execution_tree(*self.mix(frame), self._scoring, cells, check)
        return cells
