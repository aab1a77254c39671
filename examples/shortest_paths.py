"""The costs of tolls and climbs under which SciPy's shortest paths match riders' routes.

The streets and the riders are simulated.
"""

from collections.abc import Mapping
from fractions import Fraction
from itertools import pairwise

import numpy as np
from scipy.sparse.csgraph import dijkstra

import exactune as et
from exactune.custom import LinearObjective

SIDE = 8
RNG = np.random.default_rng(0)
PLACES = np.array(list(np.ndindex(SIDE, SIDE)))
IS_STREET = np.abs(PLACES[:, None] - PLACES).sum(axis=2) == 1
# Each street's length, which always costs 1, and what it has of the two tuned costs.
STREETS = {
    name: IS_STREET * RNG.integers(low, high, IS_STREET.shape)
    for name, low, high in [("constant", 500, 1500), ("toll", 0, 400), ("climb", 0, 400)]
}


def route(start: int, end: int, params: Mapping[str, Fraction | float]) -> list[tuple[int, int]]:
    costs = STREETS["constant"] + sum(float(params[name]) * STREETS[name] for name in params)
    _, previous = dijkstra(costs, indices=start, return_predecessors=True)
    places = [end]
    while places[-1] != start:
        places.append(int(previous[places[-1]]))
    return list(pairwise(reversed(places)))


def overlap(
    ridden: list[tuple[int, int]], params: Mapping[str, Fraction]
) -> tuple[Fraction, dict[str, int]]:
    found = route(ridden[0][0], ridden[-1][1], params)
    features = {name: sum(table[street] for street in found) for name, table in STREETS.items()}
    return Fraction(len(set(found) & set(ridden)), len(ridden)), features


if __name__ == "__main__":
    tastes = ({"toll": RNG.normal(4, 0.8), "climb": RNG.normal(2, 0.4)} for _ in range(60))
    rides = [route(*RNG.choice(SIDE**2, 2, replace=False).tolist(), taste) for taste in tastes]
    family = LinearObjective(
        overlap, et.Space.box(toll=(0, 10), climb=(0, 10)), direction="maximize"
    )
    result = et.tune(family, rides)
    print(result)
