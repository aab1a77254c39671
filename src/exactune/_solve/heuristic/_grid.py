"""The exact settings that the chains visit, and the way to them from weights in floats."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np

from exactune import _native
from exactune._numbers import Floats, Setting, power_of_ten
from exactune._solve._problem import Problem
from exactune._solve.heuristic._landscape import Follower
from exactune.geometry.internal import ReducedSpace, Space, ranges_of, weights_of

# Without a step, weights are multiples of this, or of less where their range is narrow. In a box,
# this is a share of the range.
_WEIGHT_UNIT = Fraction(1, 10**6)
# Floats could not count smaller units reliably.
_LEAST_UNIT = Fraction(1, 10**10)
# Without a step, a follower's range is divided into so many parts.
_FOLLOWER_PARTS = 2**32
# Exchange rates are scaled by this number. Its many divisors make the usual ratios whole.
_DIVISIBLE = 720_720_000
# An inequality that is farther from the origin is moved in to this distance, to fit in a float. The
# chains never get that far.
_FAR = 10**30
# Short decimals have from 2 to 6 digits of their range, and move no weight by more than this share.
_DIGITS, _ROUNDING = range(2, 7), 0.01
# Where limits take weight from some, the others gain in proportion to their own weight plus this.
_LEAST_GAIN = 0.01
# The sizes at which a direction is tried in a box, as shares of the box's own.
_SIZES = 2.0 ** -np.arange(0, 30, 1 / 64)


def nearest_point(problem: Problem, weights: Floats, spreads: Floats | None) -> Floats:
    """Return the free parameters of a point of the space, up to rounding, that is near the weights.

    The point is projected onto the equalities, and then again and again onto the wall that it is
    farthest beyond. Distances are measured so that the weighted sums change least.
    """
    reduced = problem.reduced
    if spreads is None:
        scales = 1 / np.sqrt(weights + _LEAST_GAIN)
    else:
        weights, scales = _in_the_box(reduced.space, weights, spreads), spreads
    constants, slopes = reduced.float_forms[:, 0], reduced.float_forms[:, 1:] * scales[:, None]
    inverse = np.linalg.inv(slopes.T @ slopes)
    point: Floats = inverse @ slopes.T @ ((weights - constants) * scales)
    walls = _walls(reduced)
    for _ in range(5 * len(walls)):
        slacks = walls[:, 0] + walls[:, 1:] @ point
        if slacks.min() > -1e-12 * np.abs(point).max():
            break
        normal = walls[slacks.argmin(), 1:]
        point -= slacks.min() * (way := inverse @ normal) / (normal @ way)
    return point


def _in_the_box(space: Space, direction: Floats, spreads: Floats) -> Floats:
    """Scale a direction to the size at which clipping it to the ranges turns it least."""
    lows, highs = np.array(list(ranges_of(space).values()), dtype=float).T
    size = np.linalg.norm(direction * spreads) or 1
    largest = np.linalg.norm(np.maximum(-lows, highs) * spreads) / size
    rows: Floats = np.outer(largest * _SIZES, direction).clip(lows, highs)
    lengths = np.linalg.norm(rows * spreads, axis=1)
    cosines = (rows * spreads) @ (direction * spreads) / size / np.where(lengths, lengths, 1)
    return np.asarray(rows[cosines.round(12).argmax()])


def setting_near(problem: Problem, weights: Floats, spreads: Floats | None) -> Setting | None:
    """Return a setting of the problem's domain near the weights, in short decimals if possible."""
    point = nearest_point(problem, weights, spreads)
    for setting in () if problem.domain.steps else _short_decimals(problem.reduced, point):
        if setting in problem.domain:
            return setting
    grid = Grid(problem, spreads)
    allowed = grid.native.allowed_near(grid.nearest(point))
    return setting if allowed and (setting := grid.setting(allowed)) in problem.domain else None


def _short_decimals(reduced: ReducedSpace, point: Floats) -> Iterator[Setting]:
    """Yield roundings of a point that change no parameter by much, the shortest first."""
    ranges, wanted = ranges_of(reduced.space), reduced.settings(point)
    sizes = [power_of_ten(ranges[name][1] - ranges[name][0]) for name in reduced.free]
    for digits in _DIGITS:
        units = [size / 10**digits for size in sizes]
        counts = _counts(point, units, keeps_sum=bool(weights_of(reduced.space)))
        rounded = reduced.settings(counts * np.array(units, dtype=float))
        if digits == _DIGITS[-1] or np.allclose(rounded, wanted, rtol=_ROUNDING, atol=1e-12):
            yield reduced.setting([int(n) * unit for n, unit in zip(counts, units, strict=True)])


def _counts(values: Floats, units: Sequence[Fraction], *, keeps_sum: bool) -> Floats:
    """Round values to whole numbers of units. Rounding their running total keeps their sum."""
    counts: Floats = values / np.array(units, dtype=float)
    return np.asarray(
        np.diff(np.rint(counts.cumsum()), prepend=0) if keeps_sum else np.rint(counts)
    )


class Grid:
    """The settings that the chains visit.

    The coordinates are the free parameters, which the space's equalities leave open, and then the
    followers. Each has a unit, and a point is a list of whole numbers of units. Under a step, the
    grid has the step's multiples. Otherwise it is fine, and keeps off the boundary, where ties
    abound.

    A *form* is an affine function of a point, as a row: a constant, then a slope per coordinate. A
    *wall* is a form that must not be negative.
    """

    def __init__(
        self, problem: Problem, spreads: Floats | None, followers: Sequence[Follower] = ()
    ) -> None:
        reduced, steps = problem.reduced, problem.domain.steps or {}
        self._reduced, self._followers, free = reduced, followers, len(reduced.free)
        self._is_a_box = spreads is not None
        ranges = [*reduced.extents, *(each.range for each in followers)]
        widths = [high - low for low, high in ranges]
        self._units = [self._unit(steps.get(n), widths[i]) for i, n in enumerate(reduced.free)]
        self._units += [
            each.step or (width or Fraction(1)) / _FOLLOWER_PARTS
            for each, width in zip(followers, widths[free:], strict=True)
        ]
        extents = [float(width / unit) for width, unit in zip(widths, self._units, strict=True)]

        # The forms of the constant 1, of each free parameter, and of each follower's own movement.
        in_units = np.diag(np.array([1, *self._units], dtype=float))
        free_forms, self._follower_forms = in_units[: free + 1], in_units[free + 1 :].copy()
        parameters = reduced.float_forms @ free_forms
        walls = _walls(reduced) @ free_forms
        walls /= np.abs(walls[:, 1:]).max(axis=1, keepdims=True)
        wholes = _step_counts(dict(zip(problem.space.names, parameters, strict=True)), steps)
        if not steps:
            # Each wall's steepest slope is 1, so this keeps the points half a unit inside.
            walls[:, 0] -= 0.5
            for form, each in zip(self._follower_forms, followers, strict=True):
                form += each.slopes @ parameters
        # A follower's coordinate counts from the low end of its range, and both ends are walls.
        above_low = self._follower_forms / in_units.diagonal()[free + 1 :, None]
        below_high = np.outer(extents[free:], in_units[0]) - above_low
        walls = np.vstack([walls, above_low, below_high])
        self._follower_forms[:, 0] += np.array([each.range[0] for each in followers], dtype=float)

        # The matrix has a column per form: the scorer's inputs, the walls, and the whole counts.
        self.native = _native.ChainGrid(
            np.vstack([parameters, self._follower_forms, walls, *wholes]).T.copy(),
            len(parameters) + len(followers),
            len(walls),
            _exchange_rates(parameters[:, 1 : free + 1], spreads),
            [max(extent, 1) for extent in extents],
            [] if spreads is None else spreads.tolist(),
        )

    def nearest(self, values: Floats, followers: Setting | None = None) -> list[float]:
        """Round the free parameters to a point. `followers` has the values of any followers."""
        point = _counts(values, self._units[: len(values)], keeps_sum=not self._is_a_box).tolist()
        if followers is None:
            return list(point)
        # Each form is known @ [1, *point] + unit * the follower's coordinate. Solve for the last.
        known, own = np.split(self._follower_forms, [len(point) + 1], axis=1)
        wanted = np.array([followers[each.name] for each in self._followers], dtype=float)
        return [*point, *np.rint((wanted - known @ [1, *point]) / own.diagonal()).tolist()]

    def setting(self, point: Sequence[float]) -> Setting:
        """Return a point's exact setting, without the followers."""
        free = range(len(self._reduced.free))
        return self._reduced.setting([int(point[i]) * self._units[i] for i in free])

    def _unit(self, step: Fraction | None, width: Fraction) -> Fraction:
        """Return a free parameter's unit: the step or a multiple, or else a power of ten."""
        if step:
            return step * math.ceil(_LEAST_UNIT / step)
        if self._is_a_box:
            return power_of_ten(width) * _WEIGHT_UNIT
        return max(min(_WEIGHT_UNIT, power_of_ten(width) / 1000), _LEAST_UNIT)


def _step_counts(parameters: Mapping[str, Floats], steps: Mapping[str, Fraction]) -> list[Floats]:
    """Return the forms parameter / step that the chains must keep whole.

    A form with whole entries needs no check. Only a parameter that depends on others has another.
    """
    counts = (parameters[name] / float(step) for name, step in steps.items() if step > _LEAST_UNIT)
    return [form for form in counts if np.abs(form - np.rint(form)).max() > 1e-9]


def _exchange_rates(slopes: Floats, spreads: Floats | None) -> list[int]:
    """Return in whole numbers the rates at which a chain trades two free weights.

    `slopes` has a row per weight and a column per free weight. A simplex's *last* weight is not
    free and makes up the rest, and its row has the fewest zeros. The rates leave it unchanged. In a
    box they are powers of 2, at which both weights move the sums about equally.
    """
    if not slopes.size:
        return []
    if spreads is None:
        last = slopes[np.count_nonzero(slopes, axis=1).argmax()]
        rates = np.rint(-last / np.abs(last).max() * _DIVISIBLE)
    else:
        moves = np.linalg.norm(slopes * spreads[:, None], axis=0)
        rates = 2 ** np.rint(np.log2(moves / moves.min())).clip(0, 60)
    return list(rates.astype(np.int64).tolist())


def _walls(reduced: ReducedSpace) -> Floats:
    """Return the inequalities, whose whole numbers may be very long, with slopes of at most 1."""
    rows = []
    for constant, *slopes in reduced.inequalities:
        steepest = max(map(abs, slopes))
        rows.append([entry / steepest for entry in (min(constant, _FAR * steepest), *slopes)])
    return np.reshape(rows, (len(rows), len(reduced.free) + 1))
