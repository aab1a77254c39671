"""A space in floats, for moving about in it."""

from itertools import combinations

import numpy as np

from exactune._numbers import Floats
from exactune.geometry._frame import Frame
from exactune.geometry._space import weights_of

# A point that has passed a wall is moved back by this many times its depth.
_BOUNCE = 1.05


class Shape:
    """The polytope of a frame with any number of free parameters. Nothing here is exact."""

    def __init__(self, frame: Frame) -> None:
        self.dimension = len(frame.free)
        self.corners: Floats = np.array(frame.corners, dtype=float)
        self.centre: Floats = self.corners.mean(axis=0)
        self.widths: Floats = np.ptp(self.corners, axis=0)
        rows = [[a / max(map(abs, row[1:])) for a in row] for row in frame.inequalities]
        walls = np.array(rows, dtype=float).reshape(len(rows), self.dimension + 1)
        self._offsets, self._normals = walls[:, 0], walls[:, 1:]
        # Along an edge one parameter changes, or one weight trades with another.
        axes = np.eye(self.dimension)
        weights = [i for i, name in enumerate(frame.free) if name in weights_of(frame.space)]
        self.edges: Floats = np.array(
            [*axes, *(axes[i] - axes[j] for i, j in combinations(weights, 2))]
        )

    def chord(self, origin: Floats, direction: Floats, reach: float = 1) -> tuple[float, float]:
        """Return the least and the most multiple of a direction that stay inside.

        No coordinate moves by more than `reach` times its range.
        """
        most = reach / np.abs(direction / self.widths).max()
        room, rates = np.maximum(self._room(origin), 0), self._normals @ direction
        backward, forward = (
            (room[leaves] / np.abs(rates[leaves])).min(initial=most)
            for leaves in (rates > 0, rates < 0)
        )
        return -float(backward), float(forward)

    def sample(self, rng: np.random.Generator) -> Floats:
        """Return a random point, by a short random walk along edges. In a box it is uniform."""
        point = self.centre
        for edge in rng.permutation(self.edges)[: 3 * self.dimension]:
            point = point + rng.uniform(*self.chord(point, edge)) * edge
        return point

    def moved(self, origins: Floats, offsets: Floats) -> Floats:
        """Add an offset to each row. A point that leaves the space bounces back, or stays put."""
        points = origins + offsets
        for _ in range(2 * self.dimension):
            if (room := self._room(points)).min() >= 0:
                return points
            normals = self._normals[room.argmin(axis=1)]
            inward = normals * self.widths**2
            depths = np.minimum(room.min(axis=1), 0) / (normals * inward).sum(axis=1)
            points = points - _BOUNCE * depths[:, None] * inward
        return np.where(self._room(points).min(axis=1, keepdims=True) >= 0, points, origins)

    def _room(self, points: Floats) -> Floats:
        room: Floats = self._offsets + np.einsum("...d,wd->...w", points, self._normals)
        return room
