"""The counts of pairs behind precision, recall and the pooled F1 score."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import chain, repeat
from typing import Any, NamedTuple

from exactune import _native
from exactune.clustering._examples import UNLABELLED, Example

# An example's cost under the pooled loss holds two counts, so no multiple of it is the score. But
# times this, a mean of costs is a true bound: a cost is below 2^33 per wrong pair, and an example
# that can be mapped has fewer than 2^23 pairs.
POOLED_SCORE_PER_COST = Fraction(1, 2**57)


class PairCounts(NamedTuple):
    """Pairs of labelled points. Each count may also be an array, with one entry per setting."""

    # Those that share a label, those that share a cluster, and those that share both.
    true: Any = 0
    joined: Any = 0
    right: Any = 0

    @classmethod
    def of(cls, cost: Any, true: int, across: int) -> "PairCounts":
        """Unpack an example's cost. It has `true` pairs within, and `across` to other blocks."""
        wrong, missed = cost // (1 << _native.MISSED_BITS), cost % (1 << _native.MISSED_BITS)
        return cls(true + across, true + wrong - 2 * missed, true - missed)

    @classmethod
    def pooled(cls, counts: Iterable["PairCounts"], weights: Iterable[Any] = ()) -> "PairCounts":
        """Add up some counts, each times its weight, which is 1 unless given."""
        true = joined = right = 0
        for each, weight in zip(counts, chain(weights, repeat(1)), strict=False):
            true += weight * each.true
            joined += weight * each.joined
            right += weight * each.right
        return cls(true, joined, right)

    @property
    def wrong(self) -> Any:
        return self.true + self.joined - 2 * self.right

    @property
    def loss(self) -> Fraction:
        """One minus the F1 score. It is 0 if no pair should be joined and none is."""
        return Fraction(self.wrong, self.true + self.joined or 1)

    @property
    def precision(self) -> Fraction:
        return Fraction(self.right, self.joined) if self.joined else Fraction(1)

    @property
    def recall(self) -> Fraction:
        return Fraction(self.right, self.true) if self.true else Fraction(1)


def true_pairs(labels: Sequence[int]) -> int:
    """Count the pairs of points that share a label."""
    return sum(math.comb(n, 2) for label, n in Counter(labels).items() if label != UNLABELLED)


def true_pairs_of(examples: Iterable[Example]) -> int:
    """Count such pairs within each of some examples, all together."""
    return sum(true_pairs(example._codes) for example in examples)
