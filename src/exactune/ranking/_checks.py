"""What would make a fusion wrong: distances, and ranks as scores."""

import math
from collections.abc import Sequence

import numpy as np

from exactune._errors import InputError, refuse_doubt
from exactune.ranking._query import MAX_GRADE, Query

# So many queries are plenty to show which way a run's scores go.
_SAMPLED_QUERIES = 500
# In standard errors: what shows that a suspect run is right, and that any other is reversed.
_CLEARLY_BETTER, _CLEARLY_WORSE = 2, -3.5
# A reversed run orders fewer than this share of pairs rightly, where a useless one has a half.
_REVERSED_SHARE = 0.4


def refuse_reversed(queries: Sequence[Query], name: str, *, looks_reversed: bool = False) -> None:
    """Refuse a run in which lower scores are better, by Mann and Whitney's test in each query.

    A run that `looks_reversed` by the order of its lines passes only if the grades clear it.
    """
    lead = weight = 0.0
    for query in queries[:: len(queries) // _SAMPLED_QUERIES + 1]:
        scores = query._retrieved.columns((name,))[:, 0]
        scores, grades = scores[~np.isnan(scores)], query._grades[~np.isnan(scores)]
        is_hit = grades > max(grades.min(initial=MAX_GRADE), 0)
        hits, others = scores[is_hit], np.sort(scores[~is_hit])
        wins = (others.searchsorted(hits) + others.searchsorted(hits, "right")).sum() / 2
        # Each query counts by the inverse of its variance.
        pairs, share = len(hits) * len(others), 12 / (len(scores) + 1)
        lead, weight = lead + share * (wins - pairs / 2), weight + share * pairs
    errors = lead / math.sqrt(weight or 1)
    if errors < _CLEARLY_WORSE and 0.5 + lead / weight < _REVERSED_SHARE:
        sign = "are lower for relevant documents"
    elif looks_reversed and errors < _CLEARLY_BETTER:
        sign = "rise with the rank or down its lines"
    else:
        return
    refuse_doubt(
        f"the scores of the run {name!r} {sign}, as distances and ranks do, but higher must be "
        "better; negate them, or name a column of ranks with --rank",
        as_given=False,
    )


def require_scores(queries: Sequence[Query], names: Sequence[str], normalize: str) -> None:
    """Refuse to add up the scores of a run that has only an order."""
    order_only = set().union(*(query._order_only for query in queries))
    for name in (name for name in names if name in order_only and normalize != "rank"):
        raise InputError(
            f"the run {name!r} has ranks and no scores, which {normalize!r} needs; fuse by rank "
            "with --normalize rank (normalize='rank'), or give its scores"
        )
