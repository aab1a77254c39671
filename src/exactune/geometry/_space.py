"""Named parameters and the constraints on them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, TypeAlias

from exactune._errors import InputError, listing
from exactune._numbers import Number, Setting, as_text, exact, from_text, quoted, to_text
from exactune._pickles import Pickled

Range: TypeAlias = tuple[Fraction, Fraction]
# (b, a1, ..., ad) stands for b + a.x.
Form: TypeAlias = tuple[Fraction, ...]
Limits: TypeAlias = Mapping[str, tuple[Number, Number]]
Constraint: TypeAlias = tuple[Mapping[str, Number], str, Number]

# Floats such as 1/3 cannot add up to exactly 1.
_SUM_SLACK = Fraction(1, 10**6)


def value_at(form: Form, point: Iterable[Fraction]) -> Fraction:
    return sum((a * x for a, x in zip(form[1:], point, strict=True) if a and x), form[0])


@dataclass(frozen=True, repr=False)
class Space(Pickled):
    """A bounded polytope of named parameters. Make one with `Space.box` or `Space.simplex`."""

    names: tuple[str, ...]
    _ranges: tuple[Range, ...]
    # The names whose values add up to 1.
    _weights: tuple[str, ...] = ()
    # Forms that must not be negative.
    _constraints: tuple[Form, ...] = ()

    @classmethod
    def box(cls, /, **ranges: tuple[Number, Number]) -> Space:
        """Each parameter between its two ends. Equal ends fix it."""
        return cls(tuple(ranges), tuple(checked_range(name, ends) for name, ends in ranges.items()))

    @classmethod
    def simplex(cls, names: Iterable[str]) -> Space:
        """Weights that are not negative and add up to 1."""
        listed = distinct_names(names, "a simplex's weights")
        return cls(listed, ((Fraction(0), Fraction(1)),) * len(listed), _weights=listed)

    def __repr__(self) -> str:
        parts = [
            f"{as_text(low)} <= {name} <= {as_text(high)}"
            for name, (low, high) in self._range_of.items()
        ]
        parts += [f"{' + '.join(self._weights)} = 1"] * bool(self._weights)
        for offset, *normal in self._constraints:
            terms = (f"{as_text(-a)} {name}" for a, name in zip(normal, self.names, strict=True))
            parts.append(f"{' + '.join(terms)} <= {as_text(offset)}")
        return f"<Space {', '.join(parts)}>"

    @property
    def _range_of(self) -> dict[str, Range]:
        return dict(zip(self.names, self._ranges, strict=True))

    def _fixing(self, values: Setting) -> Space:
        """With these parameters held, inside their ranges or not."""
        ranges = self._range_of | {name: (value, value) for name, value in values.items()}
        return replace(self, _ranges=tuple(ranges.values()))

    def _as_plain(self) -> dict[str, Any]:
        """In JSON's values."""
        ranges = self._range_of.items()
        return {
            "ranges": [[name, to_text(low), to_text(high)] for name, (low, high) in ranges],
            "weights": list(self._weights),
            "constraints": [list(map(to_text, form)) for form in self._constraints],
        }

    @classmethod
    def _from_plain(cls, plain: Mapping[str, Any]) -> Space:
        ranges = {name: (from_text(low), from_text(high)) for name, low, high in plain["ranges"]}
        box, weights = cls.box(**ranges), tuple(plain["weights"])
        constraints = tuple(tuple(map(from_text, form)) for form in plain["constraints"])
        if set(weights) - set(ranges) or any(len(form) != len(ranges) + 1 for form in constraints):
            raise ValueError("the space's parts do not fit its parameters")
        return replace(box, _weights=weights, _constraints=constraints)

    def _to_pickle(self) -> dict[str, Any]:
        return self._as_plain()

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Space:
        return cls._from_plain(plain)

    def _as_constraint(self, form: Form) -> tuple[dict[str, Fraction], str, Fraction]:
        """That the form is not negative, as `where` takes it."""
        return {name: -a for name, a in zip(self.names, form[1:], strict=True)}, "<=", form[0]

    def _narrowed(self, limits: Limits | None, where: Sequence[Constraint] | None) -> Space:
        ranges = self._range_of
        for name, ends in self._by_name({} if limits is None else limits, "limits").items():
            (low, high), (old_low, old_high) = checked_range(name, ends), ranges[name]
            if low > old_high or high < old_low:
                raise InputError(
                    f"the limits of {name!r}, {as_text(low)} to {as_text(high)}, lie outside its "
                    f"range, {as_text(old_low)} to {as_text(old_high)}"
                )
            ranges[name] = (max(low, old_low), min(high, old_high))
        added = [form for constraint in where or () for form in self._forms(constraint)]
        return replace(
            self, _ranges=tuple(ranges.values()), _constraints=(*self._constraints, *added)
        )

    def _forms(self, constraint: Constraint) -> list[Form]:
        signs = {"<=": [1], ">=": [-1], "==": [1, -1]}
        match constraint:
            case [coefficients, str(relation), bound] if relation in signs:
                named = self._by_name(coefficients, "where")
                normal = [exact(named.get(name, 0), "a coefficient") for name in self.names]
                form = (exact(bound, "a constraint's bound"), *(-a for a in normal))
                return [tuple(sign * entry for entry in form) for sign in signs[relation]]
        raise InputError(
            "where takes a list of ({name: coefficient}, '<=' or '>=' or '==', bound), "
            f"but holds {constraint!r}"
        )

    def _by_name(self, values: object, what: str) -> Mapping[str, object]:
        if not isinstance(values, Mapping):
            raise InputError(f"{what} must be a dictionary by parameter name, not {values!r}")
        if unknown := [name for name in values if name not in self.names]:
            raise InputError(
                f"{what} names {listing(unknown)}, but the parameters are {listing(self.names)}"
            )
        return values

    def _setting(self, params: Mapping[str, Number], what: str) -> Setting:
        """The user's parameters as exact numbers, checked to lie in this space."""
        named = self._by_name(params, what)
        if missing := [name for name in self.names if name not in named]:
            raise InputError(f"{what} lacks a value for {listing(missing)}")
        setting = {name: exact(named[name], f"{name!r} in {what}") for name in self.names}
        if self._weights:
            # A float such as 1 - 0.9 - 0.1 misses 0 by a hair.
            setting |= {n: Fraction(0) for n in self._weights if -_SUM_SLACK < setting[n] < 0}
            total = sum((setting[name] for name in self._weights), Fraction(0))
            if abs(total - 1) > _SUM_SLACK:
                raise InputError(f"the weights in {what} add up to {as_text(total)}, not to 1")
            setting |= {name: setting[name] / total for name in self._weights}
        if not self._contains(setting):
            given = ", ".join(f"{name!r}: {quoted(value)}" for name, value in params.items())
            raise InputError(f"{what} {{{given}}} lies outside {self!r}")
        return setting

    def _contains(self, setting: Setting) -> bool:
        point = [setting[name] for name in self.names]
        return (
            all(low <= x <= high for x, (low, high) in zip(point, self._ranges, strict=True))
            and all(value_at(form, point) >= 0 for form in self._constraints)
            and (not self._weights or sum(setting[name] for name in self._weights) == 1)
        )


def require_space(space: object) -> None:
    if not isinstance(space, Space):
        raise InputError(f"space must be a Space, such as Space.box(x=(0, 1)), not {space!r}")


def checked_range(name: str, ends: object) -> Range:
    pair = list(ends) if isinstance(ends, Iterable) else []
    if len(pair) != 2:
        raise InputError(f"the range of {name!r} must be (low, high), not {ends!r}")
    low, high = (exact(end, f"each end of the range of {name!r}") for end in pair)
    if low > high:
        raise InputError(f"the range of {name!r} runs from {as_text(low)} down to {as_text(high)}")
    return low, high


def distinct_names(names: object, what: str) -> tuple[str, ...]:
    listed = tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else ()
    if not listed or not all(isinstance(name, str) for name in listed):
        raise InputError(f"{what} must be a list of one or more names, not {names!r}")
    if repeated := [name for name, count in Counter(listed).items() if count > 1]:
        raise InputError(f"{repeated[0]!r} is named twice; give each name once")
    return tuple(map(str, listed))
