"""The metrics of a ranking, such as nDCG@10, as the standard tool trec_eval defines them.

A document's grade gives it a gain, and a hit is a document whose gain is above 0. Each rank down to
the cutoff has a discount. A query's metric is the total of gain times discount over its hits,
divided by a divisor of that query's own. All three are whole numbers, so scores are exact.
"""

import math
import operator
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._errors import InputError, LimitError, listing

MAX_CUTOFF = 10_000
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
    """A metric with its cutoff. `relevant` is the least grade of a hit, except in nDCG.

    The methods take one query's `ideal_grades`: all of its grades above 0, the highest first.
    """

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
        """Say whether any of a query's grades makes a hit."""
        return bool(ideal_grades) and (self.kind == "ndcg" or ideal_grades[0] >= self.relevant)

    def gains(self, grades: NDArray[Any], ideal_grades: Sequence[float]) -> NDArray[np.int64]:
        """Return whole gains for one query's grades. nDCG is the same in any unit of gain."""
        if self.kind != "ndcg":
            return (grades >= self.relevant).astype(np.int64)
        gains = np.maximum(grades, 0)
        if float in map(type, ideal_grades):
            # The exponent has a floor, since a smaller unit would underflow to 0.
            unit = 10.0 ** max(math.ceil(math.log10(ideal_grades[0])) - _GRADE_DIGITS, -300)
            gains = np.rint(gains / unit)
        return np.asarray(gains, dtype=np.int64)

    def divisor(self, ideal_grades: Sequence[float]) -> int:
        """Return what a query's total is divided by. With no hits, any divisor gives 0."""
        if self.kind == "ndcg":
            gains = self.gains(np.array(ideal_grades[: self.cutoff]), ideal_grades).tolist()
            return sum(map(operator.mul, gains, self.discounts)) or self.discounts[0]
        if self.kind in ("map", "recall"):
            return self.discounts[0] * max(sum(grade >= self.relevant for grade in ideal_grades), 1)
        return self.cutoff if self.kind == "precision" else self.discounts[0]
