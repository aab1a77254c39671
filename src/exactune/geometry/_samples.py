"""Points spread over a polytope, in floats."""

import numpy as np

from exactune import _native
from exactune._numbers import Floats
from exactune.geometry._frame import vertices_of


def uniform_points(polytope: _native.Polytope, count: int) -> Floats:
    """Return points spread evenly over the polytope, sorted along the first axis.

    They are the same in every call.
    """
    # SciPy is slow to load.
    from scipy.spatial import Delaunay

    vertices = np.array(vertices_of(polytope), dtype=np.float64)
    if (dimension := vertices.shape[1]) < 2:
        places = (np.arange(count)[:, None] + 0.5) / count
        line: Floats = vertices.min(axis=0) + places * np.ptp(vertices, axis=0)
        return line
    scaled = (vertices - vertices.min(axis=0)) / np.ptp(vertices, axis=0)
    simplices = np.arange(len(vertices))[None]
    if len(vertices) > dimension + 1:
        simplices = Delaunay(scaled, qhull_options="QJ").simplices
    volumes = np.abs(np.linalg.det(scaled[simplices[:, 1:]] - scaled[simplices[:, :1]])) + 1e-300
    rng = np.random.default_rng(0)
    corners = vertices[rng.choice(simplices, count, p=volumes / volumes.sum())]
    points: Floats = np.einsum("nc,ncd->nd", rng.dirichlet(np.ones(dimension + 1), count), corners)
    return points[np.argsort(points[:, 0])]
