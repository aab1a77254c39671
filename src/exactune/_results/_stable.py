"""Finds the *stable setting*: one that is good under many random reweightings of the examples.

The optimum is often a narrow peak that fits the noise in the examples. An objective with a line
scorer has a posterior mean for that. For any other, each of many *draws* of the Bayesian bootstrap
reweights the examples, and takes its best point in a fixed sample of the space. The stable setting
is a consensus of those points, rounded to short decimals. All of this is in floats, and no proof
rests on it.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain, combinations_with_replacement

import numpy as np

from exactune._numbers import Floats, Setting
from exactune._results._margin import Margins
from exactune._results._resampler import Resampler
from exactune._solve import (
    LandscapeObjective,
    Objective,
    Problem,
    Scorer,
    UnmetError,
    cached_by_weights,
    stable_setting,
)
from exactune.geometry.internal import contains, short_decimals

# The work of a posterior mean, in seconds of a typical core: the most in a fold, and the final.
_FOLD_WORK, _FINAL_WORK = 0.05, 0.2
# Each search under tightened requirements gets this share of a fold's work.
_SHARE_PER_MARGIN = 0.3
_DRAWS = 100
# A sample is shrunk toward the optimum until this share of its points is good, which means nearer
# in loss to the optimum than to the sample's median.
_LEAST_GOOD_SHARE = 0.003
_MOST_ZOOMS = 15
# In standard deviations of the optima: the width of the fit, and how far its minimum may lie.
_FIT_WIDTH = 3
_REACH = 2
# The least standard deviation of the optima, as a share of each range.
_LEAST_SPREAD = 0.01


def usual_stable_setting(resampler: Resampler, seed: int) -> Setting | None:
    """Return the stable setting of the chosen examples, for a family without one of its own."""
    problem, best, _ = resampler.tuned
    if not isinstance(objective := problem.objective, LandscapeObjective):
        return _sampled_consensus(resampler, seed)
    work = _FINAL_WORK if problem is resampler.problem else min(resampler.work, _FOLD_WORK)

    def smoothed(problem: Problem, best: Setting) -> Setting:
        return stable_setting(objective, problem, best, seed, work) or best

    if resampler.problem.requirements:
        return _with_margins(resampler, smoothed)
    return smoothed(problem, best)


def _with_margins(resampler: Resampler, smoothed: Callable[[Problem, Setting], Setting]) -> Setting:
    """Return a stable setting that keeps a margin on each requirement, or else the safest found.

    `smoothed` turns a problem's best setting into its stable one.
    """
    problem, best, baselines = resampler.tuned
    # A fold may have had to ease the requirements.
    margins = Margins(replace(problem, requirements=resampler.problem.requirements))
    if (profile := problem.objective.profile(problem)) is not problem:
        # The parameters that follow from the others, such as a threshold, can keep the margins.
        # With nothing else to tune, smoothing what the margins will move would be wasted.
        is_moved = not profile.reduced.free and margins.safety(best) < 1
        stable = best if is_moved else smoothed(problem, best)
        others = {name: stable[name] for name in profile.space.names}

        def completed(tight: Problem) -> Setting | None:
            setting = problem.objective.completed(tight, others)
            return setting if tight.meets(setting) else None

        found = [margins.pursue(stable, completed)[1]]
    else:

        def searched(tight: Problem) -> Setting | None:
            with suppress(UnmetError):
                return resampler.retune(tight.requirements, _SHARE_PER_MARGIN).setting
            return None

        tight, best = margins.pursue(best, searched)
        found = [smoothed(tight, best), best]
    untuned = (each.setting for each in baselines.values() if each.setting in problem.domain)
    safeties = []
    for setting in chain(found, untuned):
        if (safety := margins.safety(setting)) >= 1:
            return setting
        safeties.append((safety, setting))
    return problem.objective.safer(problem, max(safeties, key=lambda pair: pair[0])[1])


def _sampled_consensus(resampler: Resampler, seed: int) -> Setting | None:
    """Return a consensus of the draws' optima, each taken on a fine sample of the space.

    There is none where the objective cannot score so many points in time.
    """
    problem = resampler.problem
    if not (problem.reduced.has_a_polytope and problem.objective.has_scorer(problem)):
        return None
    # A scorer takes rows of weights on the examples, and gives each row's scores at all points.
    # `shares` is one such row, with the examples' own weights. `sign` turns scores into losses.
    sign, shares = problem.algorithm.sign, resampler.shares[None]
    points, scorer = _zoomed_sample(resampler)
    losses = sign * scorer(resampler.bootstrap(_DRAWS, seed))
    plain_losses = sign * scorer(shares)[0]
    average = _consensus(points, losses, plain_losses)

    # Between two distant optima, or beyond a cliff, the average can be poor. It must be as good as
    # the worst of the draws' optima. Otherwise the 20 nearest points that are so good are tried.
    accepted = plain_losses[losses.argmin(axis=1)].max()
    accepted += 1e-12 * abs(accepted)
    good = np.flatnonzero(plain_losses <= accepted)
    widths = np.ptp(points, axis=0)
    distances = np.abs((points[good] - average) / widths).sum(axis=1)
    for point in (average, *points[good[np.argsort(distances)[:20]]]):
        setting = _rounded(problem, point, widths.tolist())
        if _loss_at(problem, setting, shares) <= accepted:
            return setting
    return None


def _consensus(points: Floats, losses: Floats, mean_losses: Floats) -> Floats:
    """Return one point near all the optima. `losses` has a row per draw, a column per point.

    The average of the optima never reaches the edge of the space, where the truth often lies. The
    minimum of a quadratic fit around it does, but is noisier. Their midpoint is the safest.
    """
    tied = np.isclose(losses, losses.min(axis=1, keepdims=True), rtol=1e-12, atol=0)
    # Each draw's optimum is the mean of its best points.
    optima = tied @ points / tied.sum(axis=1, keepdims=True)
    average: Floats = optima.mean(axis=0)
    if not len(average):
        return average
    widths = np.ptp(points, axis=0)
    spread = np.cov((optima / widths).T) + _LEAST_SPREAD**2 * np.eye(len(widths))
    # Whiten the points, so that distances are in standard deviations of the optima.
    offsets = (points - average) / widths @ np.linalg.cholesky(np.linalg.inv(spread))
    distances = np.linalg.norm(offsets, axis=1)

    # Fit a quadratic by least squares, with Gaussian weights around the average.
    factors = combinations_with_replacement([np.ones(len(points)), *offsets.T], 2)
    terms = np.column_stack([a * b for a, b in factors])
    # Least squares needs each row times the square root of its weight.
    roots = np.exp(-((distances / _FIT_WIDTH) ** 2) / 4)
    fitted = terms @ np.linalg.lstsq(terms * roots[:, None], mean_losses * roots, rcond=None)[0]
    is_near = distances <= max(_REACH, distances.min())
    midpoint: Floats = (average + points[np.where(is_near, fitted, np.inf).argmin()]) / 2
    return midpoint


def _loss_at(problem: Problem, setting: Setting, shares: Floats) -> float:
    point = np.array([problem.reduced.point(setting)], dtype=np.float64)
    return problem.algorithm.sign * float(problem.objective.scorer(problem, point)(shares)[0, 0])


def _zoomed_sample(resampler: Resampler) -> tuple[Floats, Scorer]:
    """Return a sample of the space, drawn closer to the optimum if it missed what is good."""
    problem, shares = resampler.problem, resampler.shares[None]
    best = resampler.tuned.setting
    optimum = np.array(problem.reduced.point(best), dtype=np.float64)
    least = _loss_at(problem, best, shares)
    points, scorer = whole = _sample(problem.objective, problem)
    for _ in range(_MOST_ZOOMS):
        losses = problem.algorithm.sign * scorer(shares)[0]
        halfway = (least + np.median(losses)) / 2 + 1e-12 * abs(least)
        if np.mean(losses <= halfway) >= _LEAST_GOOD_SHARE:
            return points, scorer
        points = optimum + (points - optimum) / 4
        scorer = problem.objective.scorer(problem, points)
    return whole


@cached_by_weights
def _sample(objective: Objective, problem: Problem) -> tuple[Floats, Scorer]:
    """Return points all over the space, and their scorer, which every fold shares."""
    points = objective.sample_points(problem)
    return points, objective.scorer(problem, points)


def _rounded(problem: Problem, point: Floats, widths: list[float]) -> Setting:
    """Return a multiple of the step, or a decimal within about a thousandth of the ranges."""
    reduced, exact = problem.reduced, list(map(Fraction, point.tolist()))
    if problem.domain.steps is not None:
        lattice = problem.domain.lattice
        return lattice.setting(lattice.nearest(reduced.setting(exact), 1)[0])
    # Keep 3 digits of each range, and more only if rounding has left the space.
    for extra in range(3, 17):
        pairs = zip(exact, widths, strict=True)
        setting = reduced.setting(
            [round(x, extra - round(math.log10(width))) for x, width in pairs]
        )
        if contains(reduced.space, setting):
            return setting
    return reduced.setting(next(short_decimals(reduced.polytope)))
