"""How far examples were drawn from the same few points."""

import math
from collections import Counter
from collections.abc import Sequence

from exactune.clustering._examples import Example, Points

# Below this share of distinct points within the examples, equal points need not be the same ones.
_LEAST_DISTINCT_SHARE = 0.9


def independent_examples(examples: Sequence[Example]) -> float:
    """Return how many examples the distinct points would fill, or infinity if that is unknown."""
    holders: Counter[bytes] = Counter()
    for example in examples:
        if not isinstance(example, Points):
            return math.inf
        holders.update({row.tobytes() for row in example._coordinates})
    points = sum(example._size for example in examples)
    if holders.total() < _LEAST_DISTINCT_SHARE * points:
        return math.inf
    return len(examples) * len(holders) / holders.total()
