"""The strategy for finding good settings: where to look next, given what was found."""

import math
from collections.abc import Generator, Iterable
from typing import NamedTuple, Never, TypeAlias, TypeVar

import numpy as np

from exactune._numbers import Floats
from exactune.geometry.internal import Shape

# Per free parameter: the first samples, and the line searches without a gain that end a climb.
_SAMPLES = 3
_PATIENCE = 2
# This many of the best samples race, and only the winner climbs on.
_RACERS = 2
# A line search reaches this far to each side, as a share of the parameters' ranges.
_REACHES = (1 / 2, 1 / 4, 1 / 8)
# Below 1, a mix of the corners leans toward the faces, where the best weights often lie.
_EVENNESS = 0.4


class Move(NamedTuple):
    """Try a point or, with a direction, search the line through it."""

    origin: Floats
    direction: Floats | None = None
    reach: float = 0


class Spot(NamedTuple):
    loss: float
    place: Floats


_Outcome = TypeVar("_Outcome")
# It yields moves, and is sent the best spot that each one found.
Moves: TypeAlias = Generator[Move, Spot, _Outcome]


class Climber:
    """Tries the corners and a sample, climbs from the best by line searches, and starts again."""

    def __init__(self, shape: Shape, points_per_line: int) -> None:
        self._shape, self._points_per_line = shape, points_per_line
        self._rng = np.random.default_rng(0)
        # The points that no climb has started from, and those at which one has ended.
        self._fresh: list[Spot] = []
        self._peaks: list[Spot] = []

    def moves(self, known: list[Spot]) -> Moves[Never]:
        shape, rng = self._shape, self._rng
        # Exactly at a corner or the centre, ties would decide the score.
        landmarks = [shape.centre, *shape.corners]
        yield from self._visit(0.96 * place + 0.04 * shape.sample(rng) for place in landmarks)
        while not shape.dimension:
            yield Move(shape.centre)
        self._fresh += known
        yield from self._visit(self._sample() for _ in range(_SAMPLES * shape.dimension))
        while True:
            yield from self._visit(self._near_the_best() for _ in range(self._points_per_line))
            winner = yield from self._race()
            self._peaks = _best_first([*self._peaks, (yield from self._climb(winner))])
            if self._peaks[0].loss < winner.loss and rng.random() < 0.5:
                self._peaks[0] = yield from self._climb(self._peaks[0])
            for _ in range(shape.dimension):
                yield from self._visit([self._sample(), self._near(self._peaks[0], 2, 4)])

    def _visit(self, places: Iterable[Floats]) -> Moves[None]:
        for place in places:
            self._fresh = _best_first([*self._fresh, (yield Move(place))])

    def _race(self) -> Moves[Spot]:
        racers, self._fresh = self._fresh[:_RACERS], self._fresh[_RACERS:]
        for lane in range(len(racers)):
            for turn in range(self._shape.dimension):
                racers[lane] = yield from self._search_a_line(racers[lane], turn, racers)
        return _best_first(racers)[0]

    def _climb(self, spot: Spot) -> Moves[Spot]:
        stalled = turn = 0
        while stalled < _PATIENCE * self._shape.dimension:
            before, spot = spot, (yield from self._search_a_line(spot, turn, self._peaks[:4]))
            stalled, turn = 0 if spot.loss < before.loss else stalled + 1, turn + 1
        return spot

    def _search_a_line(self, spot: Spot, turn: int, others: list[Spot]) -> Moves[Spot]:
        """Edges take turns with lines toward other good spots and with random lines."""
        shape, rng = self._shape, self._rng
        direction = rng.choice(shape.edges)
        if turn % 2:
            is_guided = others and rng.random() < 0.3
            start = spot.place if is_guided else self._sample()
            end = others[rng.integers(len(others))].place if is_guided else self._sample()
            direction = end - start if (end != start).any() else direction
        found = yield Move(spot.place, direction, rng.choice(_REACHES))
        # An equal loss is taken too, which crosses plateaus.
        return found if found.loss <= spot.loss else spot

    def _sample(self) -> Floats:
        shape, rng = self._shape, self._rng
        anywhere = shape.sample(rng)
        if rng.random() < 0.25:
            return anywhere
        evenness = _EVENNESS * (shape.dimension + 1) / len(shape.corners)
        mix: Floats = rng.dirichlet([evenness] * len(shape.corners)) @ shape.corners
        return 0.99 * mix + 0.01 * anywhere

    def _near_the_best(self) -> Floats:
        if self._rng.random() < 0.15:
            return self._sample()
        rank = min(math.floor(self._rng.exponential(1.5)), len(self._fresh) - 1)
        return self._near(self._fresh[rank], 1.5, 4.5)

    def _near(self, spot: Spot, fewest_halvings: float, most_halvings: float) -> Floats:
        spread = self._shape.widths / 2 ** self._rng.uniform(fewest_halvings, most_halvings)
        return self._shape.moved(spot.place, self._rng.normal(scale=spread))


def _best_first(spots: list[Spot]) -> list[Spot]:
    """Only the best few dozen are ever used."""
    return sorted(spots, key=lambda spot: spot.loss)[:64]
