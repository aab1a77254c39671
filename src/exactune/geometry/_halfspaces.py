"""Regions given by inequalities."""

from collections.abc import Iterable, Sequence

from exactune import _native
from exactune._checks import never_stop
from exactune._errors import InputError, LimitError
from exactune._numbers import Number, as_integers, exact
from exactune.geometry._space import Form


def irredundant(rows: Iterable[Iterable[Number]]) -> list[int]:
    """Find which of some linear constraints bound their region, so that the rest can be dropped.

    Args:
        rows: The constraints `b + a . x >= 0`, each given as `[b, a1, ..., ad]`. Their region may
            be unbounded, but must have an interior.

    Returns:
        The indices of the rows that are facets, in rising order. Of several rows that give one
        facet, the first counts.

    Raises:
        InputError: If the rows differ in length, or no point satisfies all of them strictly.
        LimitError: If there are more than 6 dimensions.

    Example:
        >>> from exactune.geometry import irredundant
        >>> irredundant([[0, 1], [5, -1], [3, -1]])  # x >= 0, x <= 5, x <= 3
        [0, 2]
    """
    forms = checked_forms(rows)
    if not forms:
        return []
    require_few_dimensions(dimension := len(forms[0]) - 1)
    whole = list(map(as_integers, forms))
    if (inside := _native.find_inside(whole, dimension)) is None:
        raise InputError(
            "no point satisfies all the constraints strictly, so there are no facets; "
            "check the signs, and eliminate any equality"
        )
    return facets_among(whole, inside)


def facets_among(forms: Sequence[Sequence[int]], inside: Sequence[int]) -> list[int]:
    used = [index for index, form in enumerate(forms) if any(form)]
    found = _native.find_facets([forms[index] for index in used], inside, never_stop)
    return sorted(used[position] for position in found)


def checked_forms(rows: Iterable[Iterable[Number]]) -> list[Form]:
    try:
        forms = [
            tuple(exact(entry, f"each entry of row {index}") for entry in row)
            for index, row in enumerate(rows)
        ]
    except TypeError:
        raise InputError("pass a list of rows, each [b, a1, ..., ad]") from None
    for index, form in enumerate(forms):
        if not form or len(form) != len(forms[0]):
            raise InputError(
                f"row {index} has {len(form)} entries; each row needs b and one per dimension"
            )
    return forms


def require_few_dimensions(dimension: int) -> None:
    if dimension > _native.MAX_DIMENSION:
        raise LimitError(
            f"{dimension} dimensions are more than the limit of {_native.MAX_DIMENSION}"
        )
