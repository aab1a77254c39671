"""Exact numbers from what users pass, and back into text."""

import math
import sys
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Rational, Real
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError

Number: TypeAlias = int | float | Fraction | Decimal
Floats: TypeAlias = NDArray[np.float64]
Setting: TypeAlias = dict[str, Fraction]


def exact(value: object, what: str) -> Fraction:
    """The number as a fraction. A float means the decimal that it prints as."""
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Real | Decimal) and math.isfinite(value):
        return Fraction(str(value))
    raise InputError(f"{what} must be a finite number, not {value!r}")


def positive(value: object, what: str) -> Fraction:
    number = exact(value, what)
    if number <= 0:
        raise InputError(f"{what} must be above 0, not {value}")
    return number


def whole(value: object, what: str) -> int:
    if not isinstance(value, Integral):
        raise InputError(f"{what} must be a whole number, not {value!r}")
    return int(value)


def checked_seed(seed: object) -> int:
    if (number := whole(seed, "the seed")) < 0:
        raise InputError(f"the seed cannot be negative, but is {seed}")
    return number


def as_integers(numbers: Sequence[Fraction | int]) -> list[int]:
    """The smallest whole numbers with the same ratios and signs."""
    denominator = math.lcm(*(number.denominator for number in numbers))
    scaled = [number.numerator * (denominator // number.denominator) for number in numbers]
    divisor = math.gcd(*scaled) or 1
    return [number // divisor for number in scaled]


def as_integer_rows(rows: Sequence[Sequence[Fraction | int]]) -> list[list[int]]:
    """Rows of one length, all scaled by one factor as `as_integers` scales."""
    entries = as_integers([entry for row in rows for entry in row])
    width = len(rows[0])
    return [entries[start : start + width] for start in range(0, len(entries), width)]


def as_floats(setting: Setting) -> dict[str, float]:
    return {name: float(value) for name, value in setting.items()}


def as_text(number: Fraction) -> str:
    """A decimal if a float holds it exactly as printed, and otherwise a fraction."""
    if abs(number) > sys.float_info.max:
        return f"{Decimal(int(number)):.3g}"
    decimal = repr(float(number))
    return decimal.removesuffix(".0") if Fraction(decimal) == number else str(number)


def setting_as_text(setting: Setting) -> str:
    values = (f"{name}={as_text(value)}" for name, value in setting.items())
    return ", ".join(values) or "nothing to tune"


def as_texts(numbers: Mapping[str, Fraction]) -> dict[str, str]:
    return {name: str(number) for name, number in numbers.items()}


def from_text(text: str) -> Fraction:
    """The reverse of `str`. An exponent is refused, since 1e999999999 would take minutes."""
    number = Fraction(*map(int, text.split("/")))
    if abs(number) > sys.float_info.max:
        raise ValueError("a number is too large")
    return number


def from_texts(texts: Mapping[str, str]) -> Setting:
    return {name: from_text(text) for name, text in texts.items()}
