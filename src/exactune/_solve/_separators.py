"""Finds an example's cells, given a function that names the boundaries near a setting.

A *cell* is a region of parameters on which the algorithm does the same. Its *separators* are linear
forms whose zeros include all of its boundaries. The search takes the cell at the centre of a
region, cuts that cell out, and goes on with the pieces around it. The cuts make up a *map*: a
binary tree with a cost at each leaf.
"""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from exactune import _native
from exactune._checks import Check
from exactune._numbers import Setting, as_integers
from exactune.geometry.internal import Form, ReducedSpace, centre_of, empty_map

# A function from a setting to its separators, as forms over all the parameters. No form is negative
# at the setting, and the algorithm does the same wherever each has the sign that it has there.
Separators: TypeAlias = Callable[[Setting], Iterable[Form]]


def map_by_separators(
    reduced: ReducedSpace, separators: Separators, check: Check
) -> _native.CostMap:
    """Return the cells that the separators bound, as a map in which every cost is 0."""
    cells = empty_map(reduced, collapse=False)
    fill_by_separators(reduced, lambda setting: (separators(setting), 0), cells, check)
    return cells


def fill_by_separators(
    reduced: ReducedSpace,
    run: Callable[[Setting], tuple[Iterable[Form], int]],
    into: _native.CostMap,
    check: Check,
) -> None:
    """Fill a map with an example's cells. `run` gives the separators and the cost at a setting."""
    # The map's unfinished nodes, each with its region. Node 0 is the root.
    pending = [(0, reduced.polytope)]
    while pending:
        check()
        node, region = pending.pop()
        separators, cost = run(reduced.setting(centre_of(region)))
        cell = region
        for separator in separators:
            form = as_integers(reduced.pulled_back(separator))
            if cell.side(form) is _native.Side.both:
                _, cell = cell.cut(form)
        if cell is region:
            into.finish(node, cost)
            continue
        # Cut only along the cell's facets. Other separators would break up the cells beyond it.
        for facet in cell.facets():
            if region.side(facet) is _native.Side.both:
                # Both calls put the negative side first: `child` is beyond the facet, and
                # `child + 1` holds the cell.
                child = into.split(node, facet)
                beyond, region = region.cut(facet)
                pending.append((child, beyond))
                node = child + 1
        # Run the cell again, since the old centre may have lain on its boundary.
        pending.append((node, region))
