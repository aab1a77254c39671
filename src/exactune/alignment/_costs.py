"""Checking the costs that users pass. Each is a fixed number, or a range to tune in."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import TypeAlias

from exactune._errors import InputError, LimitError
from exactune._numbers import Number, as_text, exact
from exactune.alignment._model import Costs
from exactune.geometry.internal import Range, checked_range

Cost: TypeAlias = Number | tuple[Number, Number]

MAX_COST = 10**9
_ZERO = (0, (0, 0))


def checked_costs(
    inner_gaps: Mapping[str, Cost],
    second_piece: Mapping[str, Cost | None],
    end_gaps: Mapping[str, Cost | None],
    substitutions: Mapping[str, Cost | None],
    *,
    has_matrix: bool,
    mode: str,
) -> Costs:
    """Return the model's costs as exact numbers or ranges, with the defaults filled in.

    In the arguments, None stands for a cost that was not given.
    """
    second, ends, letters = _given(second_piece), _given(end_gaps), _given(substitutions)
    if len(second) == 1:
        raise InputError("a gap's second piece needs both open2 and extend2")
    if ends and mode == "local":
        raise InputError("a local alignment has no end gaps; leave out end_open and end_extend")
    if letters and has_matrix:
        raise InputError(f"{next(iter(letters))} takes the place of a matrix; set matrix to None")
    given = {**inner_gaps, **second, **ends, **({} if has_matrix else _with_defaults(letters))}
    costs = {name: _parse_cost(name, cost) for name, cost in given.items()}
    has_free_ends = bool(ends) and all(
        costs.get(f"end_{name}", costs[name]) in _ZERO for name in inner_gaps
    )
    if costs.get("match") in _ZERO and (mode == "local" or has_free_ends):
        raise InputError(
            "with free ends, aligning nothing is free too, so a match must earn something; "
            "pass match > 0"
        )
    return costs


def _given(costs: Mapping[str, Cost | None]) -> dict[str, Cost]:
    return {name: cost for name, cost in costs.items() if cost is not None}


def _with_defaults(letters: dict[str, Cost]) -> dict[str, Cost]:
    """Return the costs of two letters, completed for a model that has no matrix."""
    if "transition" not in letters and "transversion" not in letters:
        return {"match": 0, "mismatch": 1, **letters}
    if "mismatch" in letters:
        raise InputError("give mismatch, or transition and transversion, but not both kinds")
    return {"match": 0, "transition": 1, "transversion": 1, **letters}


def _parse_cost(name: str, cost: object) -> Fraction | Range:
    is_range = isinstance(cost, Iterable) and not isinstance(cost, str)
    low, high = checked_range(name, cost) if is_range else [exact(cost, name)] * 2
    if low < 0:
        raise InputError(
            f"{name} is {as_text(low)}, but costs are written without a minus sign here"
        )
    if high > MAX_COST:
        raise LimitError(f"{name} is {as_text(high)}, and the limit is {MAX_COST:,}; scale it down")
    return (low, high) if is_range else low


def cost_as_text(cost: Fraction | Range) -> str:
    return f"({', '.join(map(as_text, cost))})" if isinstance(cost, tuple) else as_text(cost)
