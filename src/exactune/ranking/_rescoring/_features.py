"""The features that a `Rescoring` weighs, and the plain run that ranks candidates by their sums.

Nothing is rounded. A float stands for the decimal that it prints as, and a column of them is split
into *parts*: columns of whole numbers, each in a unit of its own. Native code takes each part as a
feature, whose weight is the true feature's times that unit.
"""

from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._checks import never_stop
from exactune._errors import InputError, listing
from exactune._numbers import Floats, Setting, as_integers
from exactune._solve import softmax_fit
from exactune.ranking._rescoring._examples import Candidates

# The size of a full part, which has 14 digits.
_PART_BITS = 47


def parts_of(values: Floats) -> dict[int, NDArray[np.int64]]:
    """Split numbers into parts, which go by the exponents of their units, the powers of ten."""
    parts = _native.decimal_parts(values).items()
    return {exponent: np.frombuffer(part, np.int64) for exponent, part in parts}


class Features:
    """The named features of some candidates, in the forms that native code takes."""

    def __init__(self, candidates: Candidates, names: Sequence[str]) -> None:
        if missing := [name for name in names if name not in candidates._features]:
            raise InputError(
                f"the candidates have no numbers for {listing(missing)}; their features are "
                f"{listing(candidates._features)}"
            )
        self._candidates, self.columns = candidates, {n: candidates._features[n] for n in names}
        # For each part, its feature's name and its unit.
        self.units: list[tuple[str, Fraction]] = []
        shifted = []
        for name, column in self.columns.items():
            for exponent, part in (parts := parts_of(column)).items():
                # The search halves a region where weight times unit varies most, so the units
                # should follow the features' spreads, whatever their decimals and offsets.
                centred = candidates._centred(part)
                spare = _PART_BITS - int(np.abs(centred).max()).bit_length()
                shift = max(spare, 0) if len(parts) == 1 and centred.any() else 0
                shifted.append(centred << shift)
                self.units.append((name, Fraction(10) ** exponent / 2**shift * bool(centred.any())))
        # The parts, with a row per candidate.
        self.whole = np.stack(shifted, axis=1)

    def by_first_rank(self) -> _native.Collection:
        """Return the lists as a collection in which a list's total is its first candidate's row."""
        rows, starts = np.arange(len(self._candidates._rows)), self._candidates._starts
        return _native.Collection(self.whole, rows, starts, _native.Counting.every_hit, [1])

    def weights(self, setting: Setting) -> list[int]:
        """Return whole weights for the parts."""
        return as_integers([setting[name] * unit for name, unit in self.units])

    def ranks(self, setting: Setting) -> NDArray[np.int64]:
        """Return the rank of each of the user's rows within its list, from 1."""
        rows, starts = self._candidates._rows, self._candidates._starts
        ranks = np.empty(len(rows), dtype=np.int64)
        order = self.by_first_rank().rankings(self.weights(setting), len(rows), never_stop)
        places = np.arange(len(rows)) - self._candidates._by_row(starts[:-1])
        ranks[rows[np.frombuffer(order, np.int64)]] = places + 1
        return ranks

    def tiebreaking_sets(self, names: Sequence[str]) -> Iterator[Collection[str]]:
        """Yield each set of the named features without which two candidates of a list are alike."""
        lists = self._candidates._by_row(np.arange(len(self._candidates)))
        rows, factors = np.arange(len(lists)), np.random.default_rng(0).random(len(self.columns))
        for count in range(len(names), 0, -1):
            for chosen in combinations(names, count):
                # Like candidates get equal keys. Others seldom do, which costs only a search.
                pairs = zip(factors, self.columns.items(), strict=True)
                keys = lists[rows] + sum(x * own[rows] for x, (n, own) in pairs if n not in chosen)
                order = keys.argsort()
                equal = np.flatnonzero(np.diff(keys[order]) == 0)
                twins = rows[order[np.array([equal, equal + 1])]]
                if any(np.diff(self.columns[name][twins], axis=0).any() for name in chosen):
                    yield chosen
            if count == len(names):
                # Only these rows can be alike in still more features.
                rows = np.unique(twins)

    def fit_to_the_best(self, shares: Floats, signs: Floats) -> Floats:
        """Fit the chance of each list's best candidates. A list counts by what is at stake."""
        lists = self._candidates
        is_best = lists._merits == lists._by_row(lists._best)
        shares = shares * lists._stakes / lists._reduced(np.add, 1 * is_best)
        return softmax_fit(self.table, lists._starts, is_best * lists._by_row(shares), signs)

    @cached_property
    def table(self) -> Floats:
        """The features in floats, with a row per candidate."""
        return np.stack(list(map(self._candidates._centred, self.columns.values())), axis=1)

    @cached_property
    def spreads(self) -> Floats:
        """Each feature's median range in the lists where it varies, or 0 if it never does."""
        ranges = map(self._candidates._ranges, self.columns.values())
        return np.array([np.median(own[own > 0]) if own.any() else 0 for own in ranges])
