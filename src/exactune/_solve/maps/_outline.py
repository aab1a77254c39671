"""A map as plain data, for the cache and for other processes."""

from collections.abc import Iterable
from typing import TypeAlias, TypeGuard

from exactune import _native

# Depth first: for a cut its form, and for a leaf its cost.
Outline: TypeAlias = list[int | list[int]]


def fill_from_outline(into: _native.CostMap, outline: Iterable[int | list[int]]) -> None:
    pending = [0]
    for step in outline:
        if isinstance(step, int):
            into.finish(pending.pop(), step)
        else:
            child = into.split(pending.pop(), step)
            pending += [child + 1, child]


def is_outline(steps: object, dimension: int) -> bool:
    """Tell whether data from the cache is one whole tree, with cuts of this dimension."""
    if not isinstance(steps, list):
        return False
    unfinished = 1
    for step in steps:
        if not unfinished or not (type(step) is int or is_plane(step, dimension)):
            return False
        unfinished += -1 if type(step) is int else 1
    return not unfinished


def is_plane(form: object, dimension: int) -> bool:
    return are_integers(form) and len(form) == dimension + 1 and any(form[1:])


def are_integers(values: object) -> TypeGuard[list[int]]:
    return isinstance(values, list) and set(map(type, values)) <= {int}
