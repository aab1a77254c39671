"""The stable setting of weights and cuts: midway between the smooth fit and a posterior mean.

The *posterior* makes a setting as likely as exp(score / temperature) times a prior, and a chain at
that fixed temperature samples it. Its mean follows the real score, but averages away the narrow
peaks that fit the noise. The smooth fit is less noisy still, but is best for another score. Neither
does as well on new data as their midpoint. All of this is in floats, and no proof rests on it.
"""

from fractions import Fraction

import numpy as np

from exactune import _native
from exactune._numbers import Floats, Setting, power_of_ten
from exactune._solve._problem import Problem
from exactune._solve.heuristic._grid import Grid, nearest_point, setting_near
from exactune._solve.heuristic._landscape import TICK, Follower, Landscape, LandscapeObjective

# The temperature is this share of an example's stake, times the cube root of the examples per
# coordinate. That is how the noise in a stepwise score grows, near its optimum.
_WARMTH = 0.25
# A chain scores this many lines per coordinate and so many more, unless its work is used up first.
_LINES_EACH, _MORE_LINES = 50, 300
# A chain gets at least this work for each candidate, so that a large problem has a few dozen lines.
_WORK_PER_CANDIDATE = 1e-7
# The mean leaves out this first share of the chain, which still remembers its start.
_BURN_IN = 0.25
# The work between two checks for Ctrl-C.
_PIECE = 0.05
# The smooth fit's shares of the stable setting, in the order in which they are tried.
_FIT_SHARES = (0.5, 0.25, 0)
# The stable setting may trail the best by so many temperatures, and so many more per coordinate.
_TRAIL, _TRAIL_EACH = 6, 2


def stable_setting(
    objective: LandscapeObjective, problem: Problem, best: Setting, seed: int, work: float
) -> Setting | None:
    """Return a feasible setting for new data, or None if that is the `best` on the examples.

    A fit may suit the score so badly that the midpoint trails the best by more than noise explains.
    The fit then gets a smaller share, which matters most where the examples are many.
    """
    profile = objective.profile(problem)
    landscape, spreads = objective.landscape(profile), objective.spreads(profile)
    if not (coordinates := len(profile.reduced.free) + len(landscape.followers)):
        return None
    counted = 1 / np.square(problem.shares).sum()
    stake = landscape.outcomes_each * landscape.grain(problem)
    temperature = _WARMTH * stake * (counted / coordinates) ** (1 / 3)
    point = nearest_point(profile, objective.smooth_fit(profile), spreads)
    grid = Grid(profile, spreads, landscape.followers)
    start = grid.nearest(point, objective.completed(problem, grid.setting(grid.nearest(point))))
    chain = _native.Chain(landscape.scorer, grid.native, seed % 2**64)
    means = _posterior_mean(problem, landscape, chain, start, temperature, work)
    if not np.isfinite(means).all():
        return None

    mean, followed = np.split(means, [len(profile.space.names)])
    ends = np.array([profile.reduced.settings(point), mean])
    # Only a box's direction matters, so its two ends count as if they had one size.
    sizes = 1 if spreads is None else np.linalg.norm(ends * spreads, axis=1) + 1e-100
    least, trail = problem.loss(problem.score(best)), _TRAIL + _TRAIL_EACH * coordinates
    allowed = least + Fraction(trail * temperature)
    if not profile.reduced.free:
        # Cuts alone can hardly overfit. So they may at most double the best one's mistakes, and
        # part the classes wherever those can be parted.
        allowed = min(allowed, 2 * least - problem.loss(Fraction(objective.ideal(problem))))
    for share in _FIT_SHARES:
        weights = np.average(ends, axis=0, weights=np.array([share, 1 - share]) / sizes)
        if (setting := setting_near(profile, weights, spreads)) is None:
            continue
        shift = np.array(list(setting.values()), dtype=float) - mean
        for each, value in zip(landscape.followers, followed, strict=True):
            setting[each.name] = _rounded(each, value + each.slopes @ shift)
        if landscape.followers and not problem.meets(setting):
            # The followers' means suit other weights, or lie between two allowed stretches.
            setting = objective.completed(problem, {n: setting[n] for n in profile.space.names})
        if problem.is_feasible(setting) and problem.loss(problem.score(setting)) <= allowed:
            return setting
    return None


def _posterior_mean(
    problem: Problem,
    landscape: Landscape,
    chain: _native.Chain,
    start: list[float],
    temperature: float,
    work: float,
) -> Floats:
    """Return the mean of the parameters and the followers, or NaN if no point was allowed."""
    lines = _MORE_LINES + _LINES_EACH * len(start)
    ticks = max(work, _WORK_PER_CANDIDATE * landscape.scorer.candidates) / TICK
    for share in (_BURN_IN, 1 - _BURN_IN):
        chain.restart(start, int(share * lines), temperature, 0, landscape.grain(problem))
        end = chain.work + share * ticks
        while not chain.has_ended and chain.work < end:
            problem.runner.check()
            piece = min(_PIECE / TICK, end - chain.work + 1)
            _native.advance_chains([chain], piece, problem.runner.threads)
        start = chain.point
    return np.array(chain.mean)


def _rounded(follower: Follower, value: float) -> Fraction:
    """Return a multiple of the follower's step, or else a short decimal, within its range."""
    unit, (low, high) = follower.step or power_of_ten(follower.precision), follower.range
    return min(max(round(Fraction(value) / unit) * unit, low), high)
