"""An example's cells, from a routine that gives the boundaries near a point."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from exactune import _native
from exactune._checks import Check
from exactune._numbers import Setting, as_integers
from exactune.geometry.internal import Form, Frame, centre_of, empty_map

# Forms over all the parameters. None is negative at the setting, and the algorithm does the same
# wherever each has the sign that it has there.
Separators: TypeAlias = Callable[[Setting], Iterable[Form]]


def map_by_separators(frame: Frame, separators: Separators, check: Check) -> _native.CostMap:
    """Return the cells that the separators bound, as a map in which every cost is 0."""
    cells = empty_map(frame, collapse=False)
    fill_by_separators(frame, lambda setting: (separators(setting), 0), cells, check)
    return cells


def fill_by_separators(
    frame: Frame,
    run: Callable[[Setting], tuple[Iterable[Form], int]],
    into: _native.CostMap,
    check: Check,
) -> None:
    """Fill a map with an example's cells. `run` gives the separators and the cost at a setting."""
    pending = [(0, frame.polytope)]
    while pending:
        check()
        node, region = pending.pop()
        separators, cost = run(frame.setting(centre_of(region)))
        cell = region
        for separator in separators:
            form = as_integers(frame.pulled_back(separator))
            if cell.side(form) is _native.Side.both:
                _, cell = cell.cut(form)
        if cell is region:
            into.finish(node, cost)
            continue
        # Any other cut would only break up the cells beyond.
        for facet in cell.facets():
            if region.side(facet) is _native.Side.both:
                child = into.split(node, facet)
                beyond, region = region.cut(facet)
                pending.append((child, beyond))
                node = child + 1
        # The centre may have lain on a boundary, and then it speaks for neither side.
        pending.append((node, region))
