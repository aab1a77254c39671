"""A greedy knapsack that ranks items by value / size**rho, on simulated items."""

from collections.abc import Mapping
from math import log
from typing import Any, NamedTuple

import numpy as np

import exactune as et
from exactune.custom import Traced

CAPACITY = 100


class Item(NamedTuple):
    value: int
    size: int


def greedy_value(items: list[Item], params: Mapping[str, Any]) -> int:
    # In logarithms, the exponent becomes a factor.
    order = sorted(items, key=lambda it: log(it.value) - params["rho"] * log(it.size), reverse=True)
    total, room = 0, CAPACITY
    for item in order:
        if item.size <= room:
            total, room = total + item.value, room - item.size
    return total


def random_items(rng: np.random.Generator, count: int) -> list[Item]:
    sizes = rng.integers(5, 60, count).tolist()
    return [Item(size + int(rng.integers(1, 25)), size) for size in sizes]


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    knapsacks = [random_items(rng, 20) for _ in range(50)]
    family = Traced(greedy_value, et.Space.box(rho=(0, 3)), direction="maximize")
    result = et.tune(family, knapsacks, baseline={"rho": 1})
    print(result, "against", float(result.baselines["baseline"].score), "for value per size")
