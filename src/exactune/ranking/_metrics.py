"""The metrics of a ranking, such as nDCG@10, as the standard tool trec_eval defines them.

A document's grade gives it a gain, and a hit is a document whose gain is above 0. Each rank down to
the cutoff has a discount. A query's metric is the total of gain times discount over its hits,
divided by a divisor of that query's own. All three are whole numbers, so scores are exact.
"""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._checks import never_stop
from exactune._errors import InputError, LimitError, listing

Integers: TypeAlias = NDArray[np.int64]

MAX_CUTOFF = 10_000
MAX_GRADE = 1_000_000
# nDCG's discounts are rounded to whole numbers, of which this is the first.
_DISCOUNT_UNIT = 10**12
# Fractional grades count to this many digits of their query's highest.
_GRADE_DIGITS = 6
_TITLES = {
    "ndcg": "nDCG",
    "mrr": "MRR",
    "map": "MAP",
    "recall": "recall",
    "precision": "precision",
    "success": "success",
}
# Which hits add to the total, where not all do alike. In MAP, a hit's gain is the hits so far.
_COUNTINGS = {
    "mrr": _native.Counting.first_hit,
    "success": _native.Counting.first_hit,
    "map": _native.Counting.hits_so_far,
}


class Metric:
    """A metric with its cutoff. `relevant` is the least grade of a hit, except in nDCG."""

    def __init__(self, text: object, relevant: float) -> None:
        parts = re.fullmatch(r"([a-z]+)@0*([1-9][0-9]{0,9})", str(text).lower())
        if not parts or parts[1] not in _TITLES:
            raise InputError(
                f"{text!r} is no metric; write one of {listing(_TITLES)} and a cutoff: 'ndcg@10'"
            )
        self.kind, self.cutoff, self.relevant = parts[1], int(parts[2]), relevant
        if self.cutoff > MAX_CUTOFF:
            raise LimitError(f"the cutoff of {text!r} is above the limit of {MAX_CUTOFF:,}")
        self.name, self.title = f"{self.kind}@{self.cutoff}", f"{_TITLES[self.kind]}@{self.cutoff}"
        self.counting = _COUNTINGS.get(self.kind, _native.Counting.every_hit)

    @cached_property
    def discounts(self) -> list[int]:
        """The factor on a gain at each rank, from the first down to the cutoff."""
        ranks = range(1, self.cutoff + 1)
        if self.kind == "ndcg":
            return [round(_DISCOUNT_UNIT / math.log2(rank + 1)) for rank in ranks]
        if self.kind in ("mrr", "map"):
            # The discount is 1 / rank, scaled to a whole number.
            multiple = math.lcm(*ranks)
            return [multiple // rank for rank in ranks]
        return [1] * self.cutoff

    def can_score(self, ideal_grades: Sequence[float]) -> bool:
        """Say whether any of a query's grades above 0, which go from the highest down, is a hit."""
        return bool(ideal_grades) and (self.kind == "ndcg" or ideal_grades[0] >= self.relevant)

    def gains(self, grades: NDArray[Any], highest: NDArray[Any]) -> Integers:
        """Return whole gains. `highest` has for each grade the highest one of its query."""
        if self.kind != "ndcg":
            return (grades >= self.relevant).astype(np.int64)
        if highest.max(initial=0) > MAX_GRADE:
            raise LimitError(f"a grade is above the limit of {MAX_GRADE:,}; scale the grades down")
        gains = np.maximum(grades, 0)
        if (gains % 1).any():
            # nDCG is the same in any unit of gain. A smaller unit than this would underflow to 0.
            digits = np.ceil(np.log10(np.maximum(highest, 1e-294)))
            gains = np.rint(gains / 10.0 ** (digits - _GRADE_DIGITS))
        return np.asarray(gains, dtype=np.int64)

    def divisors(self, gains: Integers, starts: Integers) -> list[int]:
        """Return what each query's total is divided by. With no hits, any divisor gives 0.

        `gains` are those of all judged documents, and `starts` has each query's first, and the end.
        """
        first = self.discounts[0]
        if self.kind == "ndcg":
            return [total or first for total in self.totals(gains, gains, starts)]
        if self.kind in ("map", "recall"):
            hits = np.diff(np.concatenate([[0], gains.cumsum()])[starts])
            return [first * max(count, 1) for count in hits.tolist()]
        return [self.cutoff if self.kind == "precision" else first] * (len(starts) - 1)

    def collection(
        self, scores: Integers, gains: Integers, starts: Integers, most: int | None = None
    ) -> _native.Collection:
        """Return a native collection, in which only the top `most` ranks count if that is given."""
        discounts = self.discounts[: max(np.diff(starts).max(), 1)][:most]
        scores = np.ascontiguousarray(scores)
        return _native.Collection(scores, gains, starts, self.counting, discounts)

    def totals(
        self, keys: Integers, gains: Integers, starts: Integers, most: int | None = None
    ) -> list[int]:
        """Return each query's total if documents with higher keys rank first."""
        # The keys are the scores of a single run, of weight 1.
        return self.collection(keys[:, None], gains, starts, most).totals([1], never_stop)
