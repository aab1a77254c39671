"""Allowances, bundles, rivals, shares and endings."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

import exactune as et
from tests.slow_price_lists import ITEM_FEATURES, TARIFF_FEATURES, random_case

QUIET = {"n_jobs": 1, "progress": False}


def alone_in_pairs_and_together(features):
    return [*combinations(features, 1), *combinations(features, 2), tuple(features)]


CASES = [
    *((kind, each) for kind in (1, 2) for each in alone_in_pairs_and_together(TARIFF_FEATURES)),
    (3, ("included",)),
    (3, ("included", "offset")),
    *(
        (kind, each)
        for kind in ("unit", "additive", "bundles")
        for each in alone_in_pairs_and_together(ITEM_FEATURES)
    ),
]


def check_against_enumeration(case):
    if (best := case.best()) is None:
        with pytest.raises(et.InputError, match="no prices reach a min_share"):
            et.tune(case.family, case.values, **case.options, **QUIET)
        return
    result = et.tune(case.family, case.values, **case.options, **QUIET)
    assert (result.status, result.score) == ("optimal", best)
    profit, share = case.at(result.exact_params)
    assert profit == best
    assert share >= case.min_share
    for name, price in result.exact_params.items():
        assert price == 0 or (price - Fraction(case.options["offset"])) % case.options["step"] == 0
    purchases = result.apply(case.values)
    weights = case.options["weights"]
    assert share * sum(weights) == np.dot(weights, [bool(each[0]) for each in purchases])


@pytest.mark.parametrize(("kind", "features"), CASES, ids=str)
def test_each_feature_and_each_pair_equals_enumeration(kind, features):
    rng = np.random.default_rng(CASES.index((kind, features)))
    for _ in range(3):
        check_against_enumeration(random_case(rng, kind, features))


def check_real_prices(case):
    options = {name: case.options[name] for name in ("weights", "limits")}
    case.options |= {"step": 1 if len(case.names) < 6 else 2}
    if (on_steps := case.best()) is None:
        return
    result = et.tune(case.family, case.values, **options, **QUIET)
    profit, share = case.at(result.exact_params)
    assert result.status == "optimal"
    assert result.score == profit >= on_steps
    assert share >= case.min_share
    if len(case.names) < 4:
        by_corners = et.tune(case.family, case.values, **options, **QUIET, method="walk")
        assert by_corners.score == result.score


@pytest.mark.parametrize("kind", [1, 2, "unit", "additive", "bundles"])
def test_real_prices_equal_the_best_corner_of_all_cells(kind):
    rng = np.random.default_rng(0)
    for features in (["included", "bundles", "min_share"], ["included", "pure", "rivals"]):
        for _ in range(2):
            check_real_prices(random_case(rng, kind, features, is_real=True))
