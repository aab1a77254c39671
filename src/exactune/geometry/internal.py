"""What this package offers the rest of exactune. None of it is public.

- A *setting* gives every parameter by name. A *point* lists only the *free* ones, those that the
  space's equalities do not determine. The *box* is their ranges.
- A *form* is an affine function: (b, a1, ..., ad) is b + a1 x1 + ... + ad xd.
- A *wall* is a form that must not be negative, and a *facet* is a wall that bounds a region.
- Native code takes forms in whole numbers, and points as `homogeneous` writes them.
"""

from exactune.geometry._cells import (
    MAX_CELLS,
    Cells,
    as_list,
    empty_list,
    empty_map,
    locate_floats,
    scattered,
    short_decimals,
    uniform_points,
)
from exactune.geometry._faces import Face, faces_of
from exactune.geometry._lattice import (
    MAX_LATTICE_POINTS,
    Lattice,
    LatticeLines,
    Step,
    steps_by_name,
)
from exactune.geometry._reduced_space import (
    Point,
    ReducedSpace,
    as_point,
    centre_of,
    homogeneous,
    mean_of,
    negated,
    vertices_of,
)
from exactune.geometry._space import (
    Constraint,
    Form,
    Limits,
    Range,
    Space,
    as_constraint,
    by_name,
    checked_range,
    constraints_of,
    contains,
    distinct_names,
    fixing,
    moved,
    narrowed,
    ranges_of,
    require_space,
    setting_in,
    space_as_plain,
    space_from_plain,
    value_at,
    weights_of,
    with_constraints,
    with_ranges,
)
