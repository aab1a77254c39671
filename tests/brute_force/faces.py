"""The faces of a space by trying every set of walls, and the plain run's scores on each."""

import re
from itertools import product

import exactune as et
from exactune.geometry.internal import as_constraint, constraints_of, ranges_of


def scores_by_face(family, examples, space, **options):
    """For the inside and then for each face, the plain run's score in every cell of it."""
    ranges = ranges_of(space)
    walls = [as_constraint(space, form) for form in constraints_of(space)]
    ends = [dict.fromkeys([(low, high), (low, low), (high, high)]) for low, high in ranges.values()]
    sides = [[wall, (wall[0], "==", wall[2])] for wall in walls]
    found = {}
    for chosen, where in product(product(*ends), product(*sides)):
        limits = dict(zip(ranges, chosen, strict=True))
        try:
            cells = et.partition(family, examples, limits=limits, where=where, n_jobs=1, **options)
        except et.InputError as error:
            if not re.match("no setting lies|the limits leave no cuts", str(error)):
                raise
            continue
        corners = frozenset(tuple(vertex.values()) for cell in cells for vertex in cell.vertices)
        if corners not in found:
            found[corners] = [et.evaluate(family, examples, c.point, **options) for c in cells]
    return list(found.values())
