"""Prints every family's exact answers on seeded cases, for `make` to compare between builds."""

from samples import seeded
from test_contract import CASES

import exactune as et


def answer(family, examples):
    result = et.tune(family, examples)
    baselines = {name: baseline.score for name, baseline in result.baselines.items()}
    return result.status, result.score, result.bound, result.exact_params, baselines


if __name__ == "__main__":
    for name, draw in CASES.items():
        for seed in range(3):
            print(name, seed, *answer(*draw(seeded(seed))))
