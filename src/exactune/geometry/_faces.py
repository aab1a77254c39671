"""The faces of a space: where a weight is 0, a range ends, or a constraint is just met."""

import operator
from typing import NamedTuple

from exactune._numbers import Setting
from exactune.geometry._reduced_space import ReducedSpace, as_point, negated
from exactune.geometry._space import Space, constraints_of, fixing, value_at, with_constraints


class Face(NamedTuple):
    """One face: the space narrowed down to that face, and the settings at its corners."""

    space: Space
    corners: list[Setting]
    dimension: int


def faces_of(reduced: ReducedSpace, *, with_itself: bool = False) -> list[Face]:
    """Return every face on the reduced space's boundary, from its facets down to its corners."""
    vertices = reduced.polytope.vertices()
    corners = [reduced.setting(as_point(vertex)) for vertex in vertices]
    # Here a face is the set of its vertices' numbers. A facet's wall is 0 at just its vertices.
    facets = [
        frozenset(i for i, each in enumerate(vertices) if not sum(map(operator.mul, wall, each)))
        for wall in reduced.polytope.facets()
    ]
    # `level` has the faces of one dimension, starting from the whole polytope.
    level = [frozenset(range(len(vertices)))]
    faces = [Face(reduced.space, corners, len(reduced.free))] if with_itself else []
    for dimension in reversed(range(len(reduced.free))):
        level = list(dict.fromkeys(side for face in level for side in _sides(face, facets)))
        for numbers in level:
            own = [corners[number] for number in sorted(numbers)]
            faces.append(Face(_space_through(own, reduced.space), own, dimension))
    return faces


def _sides(face: frozenset[int], facets: list[frozenset[int]]) -> list[frozenset[int]]:
    """Return the faces one dimension lower that bound a face: its largest parts in other facets."""
    parts = [face & facet for facet in facets if not face <= facet]
    return [part for part in parts if not any(part < other for other in parts)]


def _space_through(corners: list[Setting], space: Space) -> Space:
    """Narrow a space to the face with these corners, by making equalities of the bounds there."""
    fixed = {name: x for name, x in corners[0].items() if all(c[name] == x for c in corners)}
    forms = constraints_of(space)
    # A constraint form >= 0 that is 0 at every corner becomes an equality, by adding -form >= 0.
    met = [form for form in forms if not any(value_at(form, c.values()) for c in corners)]
    return with_constraints(fixing(space, fixed), dict.fromkeys([*forms, *map(negated, met)]))
