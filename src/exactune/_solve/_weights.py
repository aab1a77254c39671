"""The examples' weights and groups."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError
from exactune._io import in_row_order, row_index
from exactune._numbers import Number, as_integers, exact


def by_example(values: Any, examples: object, what: str) -> Any:
    """Put weights or groups in the examples' order, if both have a pandas index.

    An Arrow array becomes a list.
    """
    values = in_row_order(values, row_index(examples), what)
    return values.to_pylist() if hasattr(values, "to_pylist") else values


def whole_weights(weights: Iterable[Number] | None, count: int) -> NDArray[Any]:
    """Check the examples' weights, and return whole numbers in the same ratios.

    Their type is wide enough for their sum.
    """
    if weights is None:
        return np.ones(count, dtype=np.int64)
    if not isinstance(weights, Iterable) or isinstance(weights, Mapping):
        raise InputError(f"weights must be a list with one number per example, not {weights!r}")
    listed: Iterable[object] = weights
    if isinstance(weights, np.ndarray) and weights.dtype.kind in "iu":
        listed = weights.tolist()
    numbers = as_integers(
        [x if type(x) is int else exact(x, f"weights[{i}]") for i, x in enumerate(listed)]
    )
    if len(numbers) != count:
        raise InputError(f"there are {len(numbers)} weights for {count} examples")
    if min(numbers) < 0 or max(numbers) == 0:
        raise InputError("no weight may be negative, and at least one must be above 0")
    return np.array(numbers, dtype=np.int64 if sum(numbers) < 2**62 else object)


def group_numbers(groups: Iterable[Hashable], count: int) -> NDArray[np.intp]:
    """Return each example's group as a number from 0. None is a group of its own each time."""
    numbers: dict[Hashable, int] = {}
    try:
        found = [numbers.setdefault(object() if g is None else g, len(numbers)) for g in groups]
    except TypeError:
        raise InputError("groups must be a list with one name or number per example") from None
    if len(found) != count:
        raise InputError(f"there are {len(found)} groups for {count} examples")
    return np.array(found, dtype=np.intp)
