"""Turns users' numbers into exact fractions, and fractions into text.

Scores and settings are fractions throughout, so that no rounding decides a proof. A `Setting` gives
each parameter its value, by name. There are two kinds of text: `as_text` is for people and may
round, while `to_text` and `from_text` are for stored files and lose nothing. Numbers can have
thousands of digits, so both kinds avoid conversions that take quadratic time.
"""

import math
import operator
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from itertools import count, starmap
from numbers import Integral, Rational, Real
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from exactune._errors import InputError, LimitError

Number: TypeAlias = int | float | Fraction | Decimal
Floats: TypeAlias = NDArray[np.float64]
Setting: TypeAlias = dict[str, Fraction]

# Text for people lists up to so many parameters. Of more, it lists a few of the largest.
MAX_LISTED_PARAMETERS = 17
_LARGEST_LISTED = 8
# Reducing a fraction takes time in the square of its length.
MAX_NUMBER_DIGITS = 100_000
_MAX_BITS = math.ceil(MAX_NUMBER_DIGITS * math.log2(10))
# Converting to decimal digits takes quadratic time too, which is why Python stops at this many.
_DECIMAL_DIGITS = 4300
_SMALLEST_LONG_NUMBER: int = 10**_DECIMAL_DIGITS
_DECIMAL = re.compile(rf"-?[0-9]{{1,{_DECIMAL_DIGITS}}}")
LONG_INTEGER = re.compile(r"-?0x[0-9a-f]+")


@Rational.register
class _LowestTerms(NamedTuple):
    """A ratio that is already reduced.

    `Fraction` takes a `Rational`'s terms without reducing them.
    """

    numerator: int
    denominator: int


def exact(value: object, what: str) -> Fraction:
    """Check a user's number, and return it as a fraction.

    A float means the decimal that it prints as. `what` names the number in an error message.
    """
    if isinstance(value, Rational):
        numerator, denominator = int(value.numerator), int(value.denominator)
        if max(numerator.bit_length(), denominator.bit_length()) > _MAX_BITS:
            raise _too_long(what)
        return Fraction(numerator, denominator)
    if isinstance(value, Real | Decimal) and (decimal := Decimal(str(value))).is_finite():
        _, digits, exponent = decimal.as_tuple()
        if max(len(digits), len(digits) + int(exponent), -int(exponent)) > MAX_NUMBER_DIGITS:
            raise _too_long(what)
        if math.isfinite(value):
            return Fraction(decimal)
    raise InputError(f"{what} must be a finite number, not {value!r}")


def _too_long(what: str) -> LimitError:
    return LimitError(
        f"{what} has more than the limit of {MAX_NUMBER_DIGITS:,} digits when it is written out; "
        "round it, or use another unit"
    )


def positive(value: object, what: str) -> Fraction:
    number = exact(value, what)
    if number <= 0:
        raise InputError(f"{what} must be above 0, not {as_text(number)}")
    return number


def whole(value: object, what: str) -> int:
    if not isinstance(value, Integral):
        raise InputError(f"{what} must be a whole number, not {quoted(value)}")
    return int(value)


def checked_seed(seed: object) -> int:
    if (number := whole(seed, "the seed")) < 0:
        raise InputError(f"the seed cannot be negative, but is {as_text(Fraction(number))}")
    return number


def as_integers(numbers: Sequence[Fraction | int]) -> list[int]:
    """Return the smallest whole numbers with the same ratios and signs."""
    denominator = math.lcm(*(number.denominator for number in numbers))
    scaled = [number.numerator * (denominator // number.denominator) for number in numbers]
    divisor = math.gcd(*scaled) or 1
    return [number // divisor for number in scaled]


def as_integer_rows(rows: Sequence[Sequence[Fraction | int]]) -> list[list[int]]:
    """Scale rows of one length to the smallest whole numbers, all by the same factor."""
    entries = as_integers([entry for row in rows for entry in row])
    width = len(rows[0])
    return [entries[start : start + width] for start in range(0, len(entries), width)]


def whole_dot(first: Iterable[int], second: Iterable[int]) -> int:
    """Return the dot product of whole numbers, which may be too long for NumPy."""
    return sum(starmap(operator.mul, zip(first, second, strict=True)))


def weighted_sum(weights: Iterable[int], numbers: Iterable[Fraction | int]) -> Fraction | int:
    """Return the exact sum of each weight times its number.

    With many denominators, adding in pairs is far quicker than adding one by one.
    """
    by_denominator: dict[int, int] = defaultdict(int)
    for weight, number in zip(weights, numbers, strict=True):
        by_denominator[number.denominator] += weight * number.numerator
    whole_part = by_denominator.pop(1, 0)
    terms = [Fraction(numerator, denominator) for denominator, numerator in by_denominator.items()]
    while len(terms) > 1:
        unpaired = terms[-1:] if len(terms) % 2 else []
        terms = [*map(operator.add, terms[::2], terms[1::2]), *unpaired]
    return sum(terms, whole_part)


def power_of_ten(size: Fraction | float) -> Fraction:
    """Return the greatest power of ten that is at most a size, or 1 for a size of 0."""
    top, bottom = map(abs, (size or 1).as_integer_ratio())
    guess = Fraction(10) ** math.floor(math.log10(top) - math.log10(bottom) + 1e-6)
    # The logarithms are rounded. A float such as 1e-7 is also a hair below its power of ten.
    return guess if guess * bottom * 10**15 <= top * (10**15 + 1) else guess / 10


def short_decimal(low: Fraction, high: Fraction) -> Fraction:
    """Return the shortest decimal in the middle half of a range."""
    middle, width = (low + high) / 2, high - low
    if not width:
        return middle
    # `bits` is about log2(width), so the first rounding that is tried is coarser than the width.
    bits = width.numerator.bit_length() - width.denominator.bit_length()
    roundings = (round(middle, n) for n in count(-math.ceil(bits * math.log10(2)) - 1))
    least, most = middle - width / 4, middle + width / 4
    return next(each for each in roundings if least <= each <= most)


def as_float(number: Fraction | float) -> float:
    """Return the nearest float, which is infinite beyond their range."""
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def as_floats(setting: Setting) -> dict[str, float]:
    return {name: float(value) for name, value in setting.items()}


def as_text(number: Fraction) -> str:
    """Write a number for people: as a decimal if a float prints it exactly, or else as a fraction.

    A number that is too large for a float, or has thousands of digits, is rounded.
    """
    if abs(number.numerator) > int(sys.float_info.max) * number.denominator:
        return rounded_text(number, 3)
    if is_long(number):
        return f"about {rounded_text(number, 17)}"
    decimal = repr(float(number))
    return decimal.removesuffix(".0") if Fraction(decimal) == number else to_text(number)


def rounded_text(number: Fraction | float, digits: int = 6) -> str:
    """Write a number to so many significant digits, even if it is beyond the range of floats."""
    if isinstance(number, float):
        return f"{number:.{digits}g}"
    exponent = number.numerator.bit_length() - number.denominator.bit_length()
    if abs(exponent) < sys.float_info.max_exp - 1:
        return f"{float(number):.{digits}g}"
    mantissa = (number.numerator << max(-exponent, 0)) / (number.denominator << max(exponent, 0))
    wide = Context(Emax=MAX_EMAX, Emin=MIN_EMIN)
    return f"{wide.multiply(Decimal(mantissa), wide.power(2, exponent)):.{min(digits, 15)}g}"


def quoted(value: object) -> str:
    """Return a value's `repr` for a message, or a rounded form of a number too long for `repr`."""
    if isinstance(value, Fraction | int) and is_long(value):
        return as_text(Fraction(value))
    return repr(value)


def is_long(number: Fraction | int) -> bool:
    """Tell whether a part of the number has more digits than Python converts to decimal."""
    return max(abs(number.numerator), number.denominator) >= _SMALLEST_LONG_NUMBER


def setting_as_text(setting: Setting) -> str:
    values = (f"{name}={as_text(value)}" for name, value in setting.items())
    return ", ".join(values) or "nothing to tune"


def setting_in_brief(setting: Setting) -> str:
    """Write a setting for people. Of many parameters, only the largest are listed, by size."""
    if len(setting) <= MAX_LISTED_PARAMETERS:
        return setting_as_text(setting)
    used = sorted(filter(setting.get, setting), key=lambda name: -abs(as_float(setting[name])))
    listed = [f"{name}={as_text(setting[name])}" for name in used[:_LARGEST_LISTED]]
    counts = {"more": len(used) - len(listed), "at 0": len(setting) - len(used)}
    rest = " and ".join(f"{count} {kind}" for kind, count in counts.items() if count)
    return ", ".join([*listed, rest])


def as_texts(numbers: Mapping[str, Fraction]) -> dict[str, str]:
    # Most weights of a baseline are 0, and there may be as many baselines as weights.
    return {name: to_text(number) if number else "0" for name, number in numbers.items()}


def to_text(number: Fraction | int) -> str:
    """Write a number exactly, for storing, as "n" or "n/d".

    A part of more than 4,300 digits is hexadecimal, which converts in linear time.
    """
    parts = [number.numerator] if number.denominator == 1 else number.as_integer_ratio()
    # Decimal is not subject to the limit on digits that a program may have set for int.
    return "/".join(hex(part) if is_long(part) else str(Decimal(part)) for part in map(int, parts))


def from_text(text: str) -> Fraction:
    """Read what `to_text` wrote. An exponent is refused, since 1e999999999 would take minutes."""
    parts = list(map(_integer_from_text, text.split("/")))
    if len(parts) == 2 and parts[1] > 0 and any(map(is_long, parts)):
        return Fraction(_LowestTerms(*parts))  # type: ignore[call-overload,no-any-return]
    return Fraction(*parts)


def _integer_from_text(text: str) -> int:
    if LONG_INTEGER.fullmatch(text):
        return int(text, 16)
    if _DECIMAL.fullmatch(text):
        return int(Decimal(text))
    raise ValueError(f"{text[:20]!r} is no whole number")


def from_texts(texts: Mapping[str, str]) -> Setting:
    numbers = {text: from_text(text) for text in dict.fromkeys(texts.values())}
    return {name: numbers[text] for name, text in texts.items()}


def dot(first: ArrayLike, second: ArrayLike) -> float:
    """Return `first @ second` without the threads of BLAS, which take longer than the sum."""
    return float(np.einsum("i,i", np.asarray(first), np.asarray(second)))
