"""Named parameters, and the constraints on them.

Users see every method of a `Space`, so what the other packages need are the functions after it.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias

from exactune._errors import InputError, abridged, listing
from exactune._numbers import (
    MAX_LISTED_PARAMETERS,
    Number,
    Setting,
    as_text,
    exact,
    from_text,
    to_text,
)
from exactune._pickles import Pickled

Range: TypeAlias = tuple[Fraction, Fraction]
# The form (b, a1, ..., ad) is the function b + a.x.
Form: TypeAlias = tuple[Fraction, ...]
Limits: TypeAlias = Mapping[str, tuple[Number, Number]]
Constraint: TypeAlias = tuple[Mapping[str, Number], str, Number]

# How far the sum of a user's weights may be from 1, since floats such as 1/3 are not exact.
_SUM_SLACK = Fraction(1, 10**6)


def value_at(form: Form, point: Iterable[Fraction]) -> Fraction:
    """Evaluate a form at a point. Zeros are skipped, since arithmetic on Fractions is slow."""
    return sum((a * x for a, x in zip(form[1:], point, strict=True) if a and x), form[0])


@dataclass(frozen=True, repr=False)
class Space(Pickled):
    """The settings to search: named parameters, each with a range, and any constraints on them.

    Make one with `Space.box` or `Space.simplex`. The built-in families have their own, and those
    of `exactune.custom` take yours. `tune` narrows it by `limits` and `where`.

    Attributes:
        names: The parameters, in order.

    Example:
        >>> import exactune as et
        >>> et.Space.box(gap=(0, 5), bonus=(-1, 1)).names
        ('gap', 'bonus')
    """

    names: tuple[str, ...]
    _ranges: tuple[Range, ...]
    # The names whose values add up to 1.
    _weights: tuple[str, ...] = ()
    # Forms that must not be negative.
    _constraints: tuple[Form, ...] = ()

    @classmethod
    def box(cls, /, **ranges: tuple[Number, Number]) -> Space:
        """Make a space in which each parameter has a range of its own.

        Args:
            **ranges: Each parameter's name, with (low, high). Equal ends fix it.

        Returns:
            The space, with its parameters in the order given.

        Raises:
            InputError: If a range is not two finite numbers, the lower one first.

        Example:
            >>> Space.box(gap=(0, 2.5), bonus=(-1, 1))
            <Space 0 <= gap <= 2.5, -1 <= bonus <= 1>
        """
        return cls(tuple(ranges), tuple(checked_range(name, ends) for name, ends in ranges.items()))

    @classmethod
    def simplex(cls, names: Iterable[str]) -> Space:
        """Make a space of weights, which are not negative and add up to 1.

        Args:
            names: The weights' names.

        Returns:
            The space, with its parameters in the order given.

        Raises:
            InputError: If there are no names, or one is repeated or is not text.

        Example:
            >>> Space.simplex(["title", "body"])
            <Space 0 <= title <= 1, 0 <= body <= 1, title + body = 1>
        """
        listed = distinct_names(names, "a simplex's weights")
        return cls(listed, ((Fraction(0), Fraction(1)),) * len(listed), _weights=listed)

    def __repr__(self) -> str:
        """List the ranges and the constraints. With many parameters, long lists are cut short."""
        ranges, joined = ranges_of(self).items(), partial(abridged, most=MAX_LISTED_PARAMETERS)
        parts = [f"{as_text(low)} <= {name} <= {as_text(high)}" for name, (low, high) in ranges]
        rules = [f"{joined(self._weights, separator=' + ')} = 1"] if self._weights else []
        shows_zeros = len(self.names) <= MAX_LISTED_PARAMETERS
        for offset, *normal in self._constraints:
            pairs = zip(normal, self.names, strict=True)
            terms = [f"{as_text(-a)} {name}" for a, name in pairs if a or shows_zeros]
            rules.append(f"{joined(terms, separator=' + ') or 0} <= {as_text(offset)}")
        return f"<Space {', '.join(map(joined, filter(None, [parts, rules])))}>"

    def _to_pickle(self) -> dict[str, Any]:
        return space_as_plain(self)

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Space:
        return space_from_plain(plain)


def ranges_of(space: Space) -> dict[str, Range]:
    return dict(zip(space.names, space._ranges, strict=True))


def weights_of(space: Space) -> tuple[str, ...]:
    """Return the names whose values add up to 1."""
    return space._weights


def constraints_of(space: Space) -> tuple[Form, ...]:
    """Return the forms that must not be negative."""
    return space._constraints


def with_ranges(space: Space, ranges: Mapping[str, Range]) -> Space:
    """Return the space with these ranges in place of its own. A new name adds a parameter."""
    merged = ranges_of(space) | dict(ranges)
    return replace(space, names=tuple(merged), _ranges=tuple(merged.values()))


def with_constraints(space: Space, forms: Iterable[Form]) -> Space:
    """Return the space with these constraints in place of its own."""
    return replace(space, _constraints=tuple(forms))


def fixing(space: Space, values: Setting) -> Space:
    """Return the space with these parameters fixed, even at values outside their ranges."""
    return with_ranges(space, {name: (value, value) for name, value in values.items()})


def moved(space: Space, setting: Setting, name: str, value: Fraction) -> Setting:
    """Change one parameter. If it is a weight, the other weights make up for the change.

    They do so in proportion to how far each is above its lower limit, so they usually keep their
    ratios. The new setting may lie outside the space.
    """
    ranges, change = ranges_of(space), value - setting[name]
    others = [other for other in space._weights if other != name] if name in space._weights else []
    shares = {other: setting[other] - ranges[other][0] for other in others}
    # If all others are at their lower limits, the widths of their ranges decide instead.
    if not any(shares.values()):
        shares = {other: ranges[other][1] - ranges[other][0] for other in others}
    total = sum(shares.values())
    given_up = {other: setting[other] - change * x / total for other, x in shares.items() if x}
    return setting | given_up | {name: value}


def space_as_plain(space: Space) -> dict[str, Any]:
    """Return the space as lists and text, which JSON can hold."""
    ranges = ranges_of(space).items()
    return {
        "ranges": [[name, to_text(low), to_text(high)] for name, (low, high) in ranges],
        "weights": list(space._weights),
        "constraints": [list(map(to_text, form)) for form in space._constraints],
    }


def space_from_plain(plain: Mapping[str, Any]) -> Space:
    ranges = {name: (from_text(low), from_text(high)) for name, low, high in plain["ranges"]}
    box, weights = Space.box(**ranges), tuple(plain["weights"])
    constraints = tuple(tuple(map(from_text, form)) for form in plain["constraints"])
    if set(weights) - set(ranges) or any(len(form) != len(ranges) + 1 for form in constraints):
        raise ValueError("the space's parts do not fit its parameters")
    return replace(box, _weights=weights, _constraints=constraints)


def as_constraint(space: Space, form: Form) -> tuple[dict[str, Fraction], str, Fraction]:
    """Write "the form is not negative" as a constraint of the kind that `where` takes."""
    return {name: -a for name, a in zip(space.names, form[1:], strict=True)}, "<=", form[0]


def narrowed(space: Space, limits: Limits | None, where: Sequence[Constraint] | None) -> Space:
    """Return the part of the space that the user's `limits` and `where` leave."""
    ranges = ranges_of(space)
    for name, ends in by_name(space.names, {} if limits is None else limits, "limits").items():
        least, most = ranges[name]
        # A weight cannot exceed 1 anyway, so a more generous limit asks for nothing.
        is_capped = name in space._weights and most == 1
        if is_capped and isinstance(ends, tuple | list) and list(ends[1:]) == [math.inf]:
            ends = ends[0], most
        low, high = checked_range(name, ends)
        ranges[name] = low, min(high, most)
        if not least <= low <= most or (high > most and not is_capped):
            raise InputError(
                f"the limits of {name!r}, {as_text(low)} to {as_text(high)}, reach outside its "
                f"range, {as_text(least)} to {as_text(most)}; limits can only narrow a range"
            )
    added = [form for constraint in where or () for form in _forms(space, constraint)]
    return replace(
        space, _ranges=tuple(ranges.values()), _constraints=(*space._constraints, *added)
    )


def _forms(space: Space, constraint: Constraint) -> list[Form]:
    """Check one of the user's constraints, and return the forms that it keeps at or above 0."""
    # a . x <= bound is the form bound - a . x, >= is its negative, and == is both.
    signs = {"<=": [1], ">=": [-1], "==": [1, -1]}
    match constraint:
        case [coefficients, str(relation), bound] if relation in signs:
            named = by_name(space.names, coefficients, "where")
            slopes = {name: -exact(a, "a coefficient") for name, a in named.items()}
            normal = (dict.fromkeys(space.names, Fraction(0)) | slopes).values()
            form = (exact(bound, "a constraint's bound"), *normal)
            return [tuple(sign * a if a else a for a in form) for sign in signs[relation]]
    raise InputError(
        "where takes a list of ({name: coefficient}, '<=' or '>=' or '==', bound), "
        f"but holds {constraint!r}"
    )


def by_name(names: Sequence[str], values: object, what: str) -> Mapping[str, object]:
    """Check that the user's `values` are a mapping that names only these parameters."""
    if not isinstance(values, Mapping):
        raise InputError(f"{what} must be a dictionary by parameter name, not {values!r}")
    known = set(names)
    if unknown := [name for name in values if name not in known]:
        raise InputError(
            f"{what} names {listing(unknown)}, but the parameters are {listing(names)}"
        )
    return values


def setting_in(
    space: Space, params: Mapping[str, Number], what: str, *, takes_ratios: bool = False
) -> Setting:
    """Return the user's parameters as exact numbers, checked to lie in the space.

    With `takes_ratios`, weights of any sum are scaled to add up to 1. That does not apply beside
    other parameters, such as a threshold, whose meaning depends on the weights' scale.
    """
    named = by_name(space.names, params, what)
    if missing := [name for name in space.names if name not in named]:
        raise InputError(f"{what} lacks a value for {listing(missing)}")
    setting = {name: exact(named[name], f"{name!r} in {what}") for name in space.names}
    if space._weights:
        weights = {name: setting[name] for name in space._weights if setting[name]}
        # A float such as 1 - 0.9 - 0.1 misses 0 by a hair.
        weights |= {name: Fraction(0) for name, x in weights.items() if -_SUM_SLACK < x < 0}
        total = sum(weights.values(), Fraction(0))
        may_be_scaled = takes_ratios and len(space._weights) == len(space.names) and total > 0
        if abs(total - 1) > _SUM_SLACK and not may_be_scaled:
            raise InputError(f"the weights in {what} add up to {as_text(total)}, not to 1")
        setting |= {name: x / total for name, x in weights.items()}
    if not contains(space, setting):
        # A long list is cut short, so the values that are out of range go first.
        ranges = ranges_of(space)
        names = sorted(params, key=lambda name: ranges[name][0] <= setting[name] <= ranges[name][1])
        given = abridged([f"{name!r}: {as_text(setting[name])}" for name in names])
        raise InputError(f"{what} {{{given}}} lies outside {space!r}")
    return setting


def contains(space: Space, setting: Setting) -> bool:
    point = [setting[name] for name in space.names]
    weights = filter(None, map(setting.get, space._weights))
    return (
        all(low <= x <= high for x, (low, high) in zip(point, space._ranges, strict=True))
        and all(value_at(form, point) >= 0 for form in space._constraints)
        and (not space._weights or sum(weights) == 1)
    )


def require_space(space: object) -> None:
    if not isinstance(space, Space):
        raise InputError(f"space must be a Space, such as Space.box(x=(0, 1)), not {space!r}")


def checked_range(name: str, ends: object) -> Range:
    """Return the user's (low, high) for a parameter as exact numbers."""
    pair = list(ends) if isinstance(ends, Iterable) else []
    if len(pair) != 2:
        raise InputError(f"the range of {name!r} must be (low, high), not {ends!r}")
    low, high = (exact(end, f"each end of the range of {name!r}") for end in pair)
    if low > high:
        raise InputError(f"the range of {name!r} runs from {as_text(low)} down to {as_text(high)}")
    return low, high


def distinct_names(names: object, what: str) -> tuple[str, ...]:
    """Check the user's list of names, which an error message calls `what`."""
    listed = tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else ()
    if not listed or not all(isinstance(name, str) for name in listed):
        raise InputError(f"{what} must be a list of one or more names, not {names!r}")
    if repeated := [name for name, count in Counter(listed).items() if count > 1]:
        raise InputError(f"{repeated[0]!r} is named twice; give each name once")
    return tuple(map(str, listed))
