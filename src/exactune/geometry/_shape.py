"""A space in floats, in which the search for good settings moves about."""

import operator
from fractions import Fraction
from itertools import combinations

import numpy as np

from exactune._numbers import Floats, as_float
from exactune.geometry._frame import Frame, Point
from exactune.geometry._space import weights_of

# A point that has passed a wall is moved back by this many times its depth.
_BOUNCE = 1.05
# A wall this far away is never met.
_FAR = 1e6


class Shape:
    """The polytope of a frame with any number of free parameters, in floats.

    A *place* is a point with each coordinate scaled to run from 0 to 1, so that floats can hold a
    range however narrow or far from 0 it is.
    """

    def __init__(self, frame: Frame) -> None:
        self.dimension = len(frame.free)
        axes = list(zip(*frame.corners, strict=True))
        self._origin = [min(axis) for axis in axes]
        self.widths = [max(axis) - min(axis) or Fraction(1) for axis in axes]
        self.corners: Floats = np.array(list(map(self.place, frame.corners)))
        self.centre: Floats = self.corners.mean(axis=0)
        walls = np.reshape(list(map(self._wall, frame.inequalities)), (-1, self.dimension + 1))
        self._offsets, self._normals = walls[:, 0], walls[:, 1:]
        # Along an edge one parameter changes, or one weight trades with another.
        edges = list(np.eye(self.dimension))
        weights = [i for i, name in enumerate(frame.free) if name in weights_of(frame.space)]
        for i, j in combinations(weights, 2):
            share = float(self.widths[j] / (self.widths[i] + self.widths[j]))
            edges.append(share * edges[i] - (1 - share) * edges[j])
        self.edges: Floats = np.array(edges)

    def place(self, point: Point) -> Floats:
        scales = zip(point, self._origin, self.widths, strict=True)
        return np.array([(x - low) / width for x, low, width in scales], dtype=float)

    def point(self, place: Floats) -> Point:
        scales = zip(place.tolist(), self._origin, self.widths, strict=True)
        return tuple(low + Fraction(x) * width for x, low, width in scales)

    def _wall(self, row: list[int]) -> list[float]:
        """Rewrite an inequality for places, with slopes of at most 1."""
        slopes = list(map(operator.mul, row[1:], self.widths))
        offset = row[0] + sum(map(operator.mul, row[1:], self._origin))
        steepest = max(map(abs, slopes))
        return [min(as_float(entry / steepest), _FAR) for entry in (offset, *slopes)]

    def chord(self, origin: Floats, direction: Floats, reach: float = 1) -> tuple[float, float]:
        """Return the least and greatest t for which `origin + t * direction` stays inside.

        No coordinate moves by more than `reach`.
        """
        most = reach / np.abs(direction).max()
        room, rates = np.maximum(self._room(origin), 0), self._normals @ direction
        backward, forward = (
            (room[leaves] / np.abs(rates[leaves])).min(initial=most)
            for leaves in (rates > 0, rates < 0)
        )
        return -float(backward), float(forward)

    def sample(self, rng: np.random.Generator) -> Floats:
        """Return a random place, by a short random walk along edges. In a box it is uniform."""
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
            depths = np.minimum(room.min(axis=1), 0) / (normals**2).sum(axis=1)
            points = points - _BOUNCE * depths[:, None] * normals
        return np.where(self._room(points).min(axis=1, keepdims=True) >= 0, points, origins)

    def _room(self, points: Floats) -> Floats:
        room: Floats = self._offsets + np.einsum("...d,wd->...w", points, self._normals)
        return room
