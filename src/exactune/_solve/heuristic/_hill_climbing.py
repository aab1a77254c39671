"""The strategy for finding good settings: where to look next, given what was found."""

import math
from collections.abc import Generator, Iterable
from itertools import chain, cycle, islice
from typing import NamedTuple, Never, TypeAlias, TypeVar

import numpy as np

from exactune._numbers import Floats
from exactune._solve._problem import Objective
from exactune._solve.heuristic._kriging import most_promising
from exactune.geometry.internal import Shape

# Per free parameter: the first samples, and the line searches without a gain that end a climb.
_SAMPLES = 3
_PATIENCE = 2
# This many of the best samples race, and only the winner climbs on.
_RACERS = 2
# A line search reaches this far to each side, as a share of the parameters' ranges.
_REACHES = (1 / 2, 1 / 4, 1 / 8)
# The next point to try is the most promising of so many, judged by so many tried ones.
_CANDIDATES = 200
_MOST_MODELLED = 128
# Below 1, a mix of the corners leans toward the faces, where the best weights often lie.
_EVENNESS = 0.4


class Line(NamedTuple):
    """A segment that reaches from a point to both sides, by a share of the parameters' ranges."""

    origin: Floats
    direction: Floats
    reach: float


class Spot(NamedTuple):
    """A place that has been tried, with its loss."""

    loss: float
    place: Floats


# A line to search, or points to try.
Move: TypeAlias = Line | list[Floats]
_Outcome = TypeVar("_Outcome")
# It yields moves, and is sent the spots that each one found.
Moves: TypeAlias = Generator[Move, list[Spot], _Outcome]


class HillClimber:
    """A local search that yields its moves for the `PrimalHeuristic` to carry out.

    It tries the corners and a sample, climbs from the best by line searches, and starts again.
    """

    def __init__(self, shape: Shape, objective: Objective) -> None:
        self._shape, self._objective = shape, objective
        self._rng = np.random.default_rng(0)
        self._edges = cycle(self._rng.permutation(shape.edges))
        # The points that no climb has started from, and those at which one has ended.
        self._fresh: list[Spot] = []
        self._peaks: list[Spot] = []
        # By place, in the order in which they were tried.
        self._tried: dict[bytes, Spot] = {}

    def moves(self, known: list[Spot]) -> Moves[Never]:
        shape, rng = self._shape, self._rng
        # Exactly at the centre or a corner, ties would decide the score.
        landmarks = [
            0.96 * place + 0.04 * shape.sample(rng) for place in (shape.centre, *shape.corners)
        ]
        while not shape.dimension:
            yield landmarks
        self._fresh = known
        yield from self._visit(
            chain(landmarks, (self._sample() for _ in range(_SAMPLES * shape.dimension)))
        )
        while True:
            for _ in range(self._objective.points_per_line // self._objective.batch_size):
                yield from self._visit(self._promising())
            winner = yield from self._race()
            self._peaks = _best_first([*self._peaks, (yield from self._climb(winner))])
            if self._peaks[0].loss < winner.loss and rng.random() < 0.5:
                self._peaks[0] = yield from self._climb(self._peaks[0])
            kicks = self._near(np.tile(self._peaks[0].place, (shape.dimension, 1)), 2, 4)
            yield from self._visit([*kicks, *(self._sample() for _ in kicks)])

    def _visit(self, places: Iterable[Floats]) -> Moves[None]:
        remaining = iter(places)
        while batch := list(islice(remaining, self._objective.batch_size)):
            spots = yield batch
            self._fresh = _best_first([*self._fresh, *spots])
            if self._objective.points_per_line:
                self._tried |= {spot.place.tobytes(): spot for spot in spots}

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
        """Search one line through a spot, and return the better of it and what was found.

        Lines along an edge take turns with random lines and lines toward other good spots.
        """
        rng = self._rng
        if turn % 2:
            is_guided = others and rng.random() < 0.3
            start = spot.place if is_guided else self._sample()
            end = others[rng.integers(len(others))].place if is_guided else self._sample()
            direction = end - start if (end != start).any() else next(self._edges)
        else:
            direction = next(self._edges)
        found = yield Line(spot.place, direction, rng.choice(_REACHES))
        # An equal loss is taken too, which crosses plateaus.
        return _best_first([*found, spot])[0]

    def _sample(self) -> Floats:
        shape, rng = self._shape, self._rng
        anywhere = shape.sample(rng)
        if rng.random() < 0.25:
            return anywhere
        evenness = _EVENNESS * (shape.dimension + 1) / len(shape.corners)
        mix: Floats = rng.dirichlet([evenness] * len(shape.corners)) @ shape.corners
        return 0.99 * mix + 0.01 * anywhere

    def _promising(self) -> list[Floats]:
        """Return a batch of points, chosen among many by what the tried ones suggest."""
        rng = self._rng
        tried = [spot for spot in self._tried.values() if math.isfinite(spot.loss)]
        if len(tried) < 2:
            return [self._sample()]
        if len(tried) > _MOST_MODELLED:
            half = _MOST_MODELLED // 2
            tried = _best_first(tried[:-half])[:half] + tried[-half:]
            self._tried = {spot.place.tobytes(): spot for spot in tried}
        losses, places = np.array([s.loss for s in tried]), np.array([s.place for s in tried])
        ranks = np.minimum(rng.exponential(2, _CANDIDATES).astype(int), len(tried) - 1)
        origins = places[np.argsort(losses, kind="stable")[ranks]]
        candidates = self._near(origins, 0.5, 6)
        # The members of a batch explore by differing, so they need less hope than a single point.
        hope = 2 if self._objective.batch_size == 1 else 1
        order = most_promising(places, losses, candidates, hope)
        return list(candidates[order[: self._objective.batch_size]])

    def _near(self, origins: Floats, fewest_halvings: float, most_halvings: float) -> Floats:
        """Move each row at random, by about the parameters' ranges halved so many times."""
        halvings = self._rng.uniform(fewest_halvings, most_halvings, (len(origins), 1))
        return self._shape.moved(origins, self._rng.normal(size=origins.shape) / 2**halvings)


def _best_first(spots: list[Spot]) -> list[Spot]:
    """Sort spots by their loss, and keep the best 64, since no others are ever used."""
    return sorted(spots, key=lambda spot: spot.loss)[:64]
