"""An example's cells, from a routine that gives the boundaries near a point."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from exactune import _native
from exactune._numbers import Setting, as_integers
from exactune.geometry._checks import MAX_CELLS, Check
from exactune.geometry._frame import Frame, centre_of
from exactune.geometry._space import Form

# Forms over all the parameters. None is negative at the setting, and the algorithm does the same
# wherever each has the sign that it has there.
Separators: TypeAlias = Callable[[Setting], Iterable[Form]]


def map_by_separators(frame: Frame, separators: Separators, check: Check) -> _native.CostMap:
    """The cells alone: every cost is 0."""
    cells = _native.CostMap(frame.polytope, collapse=False, max_cells=MAX_CELLS)
    pending = [(0, frame.polytope)]
    while pending:
        check()
        node, region = whole = pending.pop()
        for separator in separators(frame.setting(centre_of(region))):
            form = as_integers(frame.pulled_back(separator))
            if region.side(form) is _native.Side.both:
                child = cells.split(node, form)
                beyond, region = region.cut(form)
                pending.append((child, beyond))
                node = child + 1
        if node == whole[0]:
            cells.finish(node, 0)
        else:
            # The centre may have lain on a boundary, and then it speaks for neither side.
            pending.append((node, region))
    return cells
