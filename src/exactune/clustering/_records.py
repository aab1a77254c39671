"""Record matching: listed pairs under a threshold, with a weight for each field's distance.

The points are *records*, and those of one label are an *entity*. This is the one kind of clustering
that has a smooth fit, and in which a single example can be split into folds.
"""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.sparse import coo_array, eye_array, hstack
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from exactune import _native
from exactune._numbers import Floats, Setting
from exactune._solve import (
    FITTED,
    Baselines,
    EvolutionStrategy,
    PreparedExamples,
    Problem,
    Rounding,
    Scored,
    Strategy,
    WeightedExamples,
    cached_by_weights,
    examples_to_fit,
)
from exactune.clustering._examples import UNLABELLED
from exactune.clustering._instance import instances_of
from exactune.clustering._model import THRESHOLD, Model
from exactune.clustering._objective import ClusteringObjective

# The smooth fit's shares of the stable setting, in the order in which they are tried.
_FIT_SHARES = (0.5, 0.25, 0)
# Fewer entities are smoothed as if there were so many, since their losses are coarse steps.
_LEAST_SMOOTHED = 100
# Fewer entities than this are rather a few large clusters, of which none can be held out.
_LEAST_HELD_OUT = 20


def is_record_matching(examples: Sequence[Any], model: Model) -> bool:
    has_fields = len({each.metric for each in model.components}) == len(model.components)
    return model.has_threshold and has_fields and all(getattr(e, "_pairs", None) for e in examples)


class RecordObjective(ClusteringObjective):
    """A clustering's loss, with a logistic regression on the pairs as its smooth fit."""

    def baselines(self, problem: Problem) -> Baselines:
        def fitted() -> Scored | None:
            if not (setting := self._near(problem, self._smooth_fit(problem))):
                return None
            return Scored(setting := self.completed(problem, setting), problem.score(setting))

        return super().baselines(problem) | ({FITTED: fitted} if self._model.components[1:] else {})

    def strategy(self, problem: Problem, start: Scored | None) -> Strategy | None:
        """Search around the best baseline, which is mostly the fit, as around a user's setting."""
        return start and EvolutionStrategy(
            replace(problem, baseline=start.setting), start, Rounding(problem)
        )

    def stable_setting(self, problem: Problem, best: Setting) -> Setting | None:
        """Return the midpoint of the fit and the best weights, with a posterior mean as threshold.

        The fit gets a smaller share if the midpoint trails the best by more than a standard error.
        """
        entities = max(sum(each.label_count for each in self._instances(problem)), _LEAST_SMOOTHED)
        least = float(problem.score(best))
        allowed = least + math.sqrt(least / entities) + 1 / entities
        own = np.array([best[each.name] for each in self._model.components], dtype=float)
        for share in _FIT_SHARES:
            weights = own + share * (self._smooth_fit(problem) - own)
            if setting := self._near(problem, weights):
                mean = self.rough_runs(problem).mean_threshold(setting, 1 / entities)
                setting = self._near(problem, weights, mean)
            if setting and problem.score(setting) <= allowed:
                return setting
        return None

    def for_folds(self, problem: Problem) -> Problem:
        """Hold out entities instead of examples, if one example has most of the loss."""
        examples, instances = self.weighted(problem), self._instances(problem)
        sizes = np.array([each.labelled for each in instances]) * problem.shares[examples.positions]
        is_lopsided = sizes.max() > sizes.sum() / 2 if self._model.is_pooled else len(sizes) == 1
        counts = [each.label_count for each in instances]
        if not is_lopsided or counts[sizes.argmax()] < _LEAST_HELD_OUT:
            return problem
        weights = np.repeat(problem.weights[examples.positions], counts)
        objective, groups = _EntityObjective(self, examples), np.arange(len(weights))
        return replace(problem, objective=objective, weights=weights, groups=groups, cache={})

    @cached_by_weights
    def _smooth_fit(self, problem: Problem) -> Floats:
        """Return the weights by which a logistic regression tells matches from other pairs."""
        # SciPy's optimisers are slow to load.
        from scipy.optimize import minimize

        model, examples, tables = self._model, self.weighted(problem), []
        for position, each in zip(examples.positions, self._instances(problem), strict=True):
            example, labels = self.examples[position], np.array(each.labels)
            first, second = labels[np.array(example._pairs.ends())]
            distances = (example._distances(c.metric, {})[0] for c in model.components)
            share = examples.shares[position] * (np.minimum(first, second) != UNLABELLED)
            tables.append(np.array([share, first == second, *distances], dtype=float))
        table = np.hstack(tables)
        table = table[:, examples_to_fit(table[0], len(model.components))]
        equal = np.full(len(model.components), 1 / len(model.components))
        if not table.size:
            return equal
        shares, are_matches, fields = table[0] / table[0].mean(), table[1], table[2:]
        fields /= (largest := fields.max(axis=1) + 1e-300)[:, None]
        spreads = np.where(np.ptp(fields, axis=1) > 0, fields.std(axis=1), np.inf)
        # The last feature is the constant. The others' weights have a standard normal prior.
        nearness = (fields.mean(axis=1, keepdims=True) - fields) / spreads[:, None]
        features, prior = np.vstack([nearness, np.ones(len(shares))]), np.append(equal > 0, 0)

        def loss_and_slopes(weights: Floats) -> tuple[float, Floats]:
            softened = np.logaddexp(0, odds := weights @ features)
            loss = shares @ (softened - are_matches * odds) + prior @ weights**2 / 2
            errors = shares * (np.exp(odds - softened) - are_matches)
            return loss, features @ errors + prior * weights

        bounds = [(0, None)] * len(equal) + [(None, None)]
        found = minimize(loss_and_slopes, 0.0 * prior, jac=True, bounds=bounds).x[:-1] / spreads
        found *= [float(model.divisor(each.metric)) for each in model.components] / largest
        return np.asarray(found / found.sum()) if found.any() else equal

    def _near(self, problem: Problem, weights: Floats, threshold: float = -1) -> Setting | None:
        """Return an allowed setting near these weights and any threshold, if one is found."""
        names, centre = problem.space.names, problem.reduced.setting(problem.reduced.centre)
        short = [Fraction(f"{weight:.3g}") for weight in weights.tolist()]
        short[weights.argmax()] += 1 - sum(short)
        short.append(centre[THRESHOLD] if threshold < 0 else Fraction(f"{threshold:.4g}"))
        setting = dict(zip(names, short, strict=True))
        if not problem.is_feasible(setting):
            rounding = Rounding(problem)
            setting = rounding.setting(rounding.rounded(rounding.counts_of(setting)[None])[0])
        return setting if problem.is_feasible(setting) else None


class _EntityObjective(RecordObjective):
    """The same loss, where the entities take the place of the examples.

    All records are always clustered, since a part of the graph would lack most of its false pairs.
    An entity of weight 0 only loses its label, so that none of its pairs is tuned on.
    """

    def __init__(self, whole: RecordObjective, examples: WeightedExamples) -> None:
        vars(self).update(vars(whole))
        self.examples = [whole.examples[position] for position in examples.positions]
        self._labelled = instances_of(examples)
        # Where each example's entities start.
        self._starts = np.cumsum([0, *(each.label_count for each in self._labelled)])
        self.size = int(self._starts[-1])

    @cached_by_weights
    def weighted(self, problem: Problem) -> WeightedExamples:
        examples, shares = list(map(copy.copy, self.examples)), []
        for each, own in zip(examples, np.split(problem.weights, self._starts[1:-1]), strict=True):
            each._relabel([c if c != UNLABELLED and own[c] else UNLABELLED for c in each._codes])
            shares.append(int(own.max()))
        prepared = PreparedExamples(self.algorithm, examples, "auto", problem.runner)
        return WeightedExamples(prepared, shares, problem.runner)

    def solves_folds(self, problem: Problem) -> bool:
        return self._is_a_scan(problem)

    def statistics(self, problem: Problem, setting: Setting) -> Floats:
        """Return each entity's part of the loss. A false pair counts half for each of its ends."""
        found = problem.runner.map(lambda e, check: e.clusters(setting, 1, check), self._labelled)
        sizes, counts = list(map(len, found)), np.diff(self._starts)
        clusters = np.concatenate(found) + np.repeat(np.cumsum(sizes) - sizes, sizes)
        labels = np.concatenate([each.labels for each in self._labelled])
        entities = labels + np.repeat(self._starts[:-1], sizes)
        places = entities[labels != UNLABELLED], clusters[labels != UNLABELLED]
        overlaps = coo_array((np.ones(len(places[0])), places)).tocsr()
        members = overlaps.sum(axis=1)
        if self._model.loss is _native.Loss.hamming:
            # Each entity gets a spare cluster with a small overlap, so that all can be matched.
            choices = hstack([overlaps, eye_array(self.size) / (2 * self.size)], "csr")
            right = choices[min_weight_full_bipartite_matching(choices, maximize=True)] // 1
            return np.asarray((members - right)[:, None] / members.mean())
        # These count each pair twice.
        across = np.repeat([2 * each.pairs_across for each in self._labelled] / counts, counts)
        true, joined = members * (members - 1) + across, overlaps @ (overlaps.sum(axis=0) - 1)
        wrong = true + joined - 2 * (overlaps.power(2).sum(axis=1) - members)
        if self._model.is_pooled:
            return np.column_stack([wrong, true + joined])
        chances = true.sum() + joined.sum()
        if self._model.loss is _native.Loss.ari:
            chances -= 2 * true.sum() * joined.sum() / (members.sum() * (members.sum() - 1))
        return np.asarray(wrong[:, None] * self.size / (chances or 1))
