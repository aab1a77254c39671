"""The measures of a ranking, as trec_eval defines them."""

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
_DISCOUNT_UNIT = 10**12
# Fractional grades count to so many digits of their query's highest.
_GRADE_DIGITS = 6
_TITLES = {
    "ndcg": "nDCG",
    "mrr": "MRR",
    "map": "MAP",
    "recall": "recall",
    "precision": "precision",
    "success": "success",
}
_COUNTINGS = {
    "mrr": _native.Counting.first_hit,
    "success": _native.Counting.first_hit,
    "map": _native.Counting.hits_so_far,
}


class Metric:
    """A measure of a ranking with its cutoff, such as nDCG@10.

    A query's value is a whole-number total over its hits, divided by a divisor of its own.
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
        ranks = range(1, self.cutoff + 1)
        if self.kind == "ndcg":
            return [round(_DISCOUNT_UNIT / math.log2(rank + 1)) for rank in ranks]
        if self.kind in ("mrr", "map"):
            multiple = math.lcm(*ranks)
            return [multiple // rank for rank in ranks]
        return [1] * self.cutoff

    def can_score(self, ideal: Sequence[float]) -> bool:
        """Tell whether any of a query's grades counts. `ideal` is as for `divisor`."""
        return bool(ideal) and (self.kind == "ndcg" or ideal[0] >= self.relevant)

    def gains(self, grades: NDArray[Any], ideal: Sequence[float]) -> NDArray[np.int64]:
        """Return whole gains for one query's grades. nDCG is the same in any unit of gain."""
        if self.kind != "ndcg":
            return (grades >= self.relevant).astype(np.int64)
        gains = np.maximum(grades, 0)
        if float in map(type, ideal):
            # A unit that the smallest floats would make 0 is of no use.
            unit = 10.0 ** max(math.ceil(math.log10(ideal[0])) - _GRADE_DIGITS, -300)
            gains = np.rint(gains / unit)
        return np.asarray(gains, dtype=np.int64)

    def divisor(self, ideal: Sequence[float]) -> int:
        """Return what a query's total is divided by.

        `ideal` has its grades above 0, the highest first. With no hit the total is 0, so any
        divisor will do.
        """
        if self.kind == "ndcg":
            gains = self.gains(np.array(ideal[: self.cutoff]), ideal).tolist()
            return sum(map(operator.mul, gains, self.discounts)) or self.discounts[0]
        if self.kind in ("map", "recall"):
            return self.discounts[0] * max(sum(grade >= self.relevant for grade in ideal), 1)
        return self.cutoff if self.kind == "precision" else self.discounts[0]
