"""The weights that fuse three search scores into the ranking with the best nDCG.

The queries and their relevance grades are simulated.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

import exactune as et
from exactune.custom import Traced

SIGNALS = ["keywords", "embedding", "freshness"]
DISCOUNTS = 1 / np.log2(np.arange(2, 7))


def ndcg_at_5(query: tuple[np.ndarray, np.ndarray], params: Mapping[str, Any]) -> float:
    signals, grades = query
    ranking = np.argsort(-(signals @ np.array([params[name] for name in SIGNALS])))
    return float(grades[ranking[:5]] @ DISCOUNTS / (np.sort(grades)[::-1][:5] @ DISCOUNTS))


def random_query(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    grades = rng.permutation([3, 2, 2, 1, 1, 0, 0, 0, 0, 0, 0, 0])
    return grades[:, None] * [0.6, 0.8, 0.2] + rng.normal(size=(len(grades), 3)), grades


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    queries = [random_query(rng) for _ in range(40)]
    family = Traced(ndcg_at_5, et.Space.simplex(SIGNALS), direction="maximize")
    result = et.tune(family, queries, baseline=dict.fromkeys(SIGNALS, 1 / 3))
    print(result, "against", float(result.baselines["baseline"].score), "for equal weights")
