"""Parses numbers, ranges, settings and files as they are typed on the command line.

Numbers become exact fractions. Each function takes the `flag` of its option, such as "--step", to
name it in an error message.
"""

import os
import re
import reprlib
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

from exactune._errors import InputError, LimitError
from exactune._io import literal
from exactune._numbers import Setting
from exactune._solve import Algorithm, Require, Requirement, as_require
from exactune.geometry.internal import Range, weights_of

# Python turns at most this many digits into an integer.
_MOST_CHARACTERS = 4300
_LONG_EXPONENT = re.compile(r"[eE][-+]?[\d_]{4}")
# Quotes count only around a whole name or value, so that 5" stays a name.
_QUOTED = r'(?<![^,=\s])"((?:[^"]|"")*)"(?=\s*(?:[,=]|$))'


def comma_list(text: str) -> list[str]:
    """Split an option at its commas. As in a file, a part with a comma stands in double quotes."""
    items = (found[0].strip() for found in re.finditer(rf"(?:{_QUOTED}|[^,])+", text))
    return [re.sub(_QUOTED, lambda own: own[1].replace('""', '"'), item) for item in items if item]


def assignments(texts: Sequence[str], flag: str, names: Sequence[str]) -> dict[str, str]:
    """Split options of the form NAME=VALUE,... into values by name, which stay text."""
    # Flags spell with a hyphen what a parameter spells with an underscore.
    meant = {name.replace("_", "-"): name for name in names}
    values: dict[str, str] = {}
    for text in texts:
        for item in comma_list(text):
            name, equals, value = (part.strip() for part in item.rpartition("="))
            if not equals:
                raise InputError(f"{flag} takes NAME=VALUE, with a decimal point, not {text!r}")
            if name not in names:
                name = meant.get(name, name)
            if name in values:
                raise InputError(f"{flag} names {name!r} twice")
            values[name] = value
    return values


def parse_number(text: str, flag: str) -> Fraction:
    # Fraction would spend hours on the power of ten in 1e999999999.
    if len(text) > _MOST_CHARACTERS or _LONG_EXPONENT.search(text):
        raise LimitError(
            f"{flag} needs a number of at most {_MOST_CHARACTERS:,} characters, with at most 3 "
            f"digits in its exponent, not {reprlib.repr(text)}"
        )
    with suppress(ValueError, ZeroDivisionError):
        return Fraction(text)
    amount = " ".join(text.split())
    # As between commas in a file, a point is a decimal point where it can be one.
    readings = [Fraction(number) for mark in ".," if (number := literal(amount, mark))]
    if len(set(readings)) > 1 and "." not in amount:
        raise InputError(
            f"{flag} has {text!r}, which can be read two ways; leave out the comma or use a point"
        )
    if readings:
        return readings[0]
    raise InputError(f"{flag} needs a number such as 0.25 or 1/3, not {text!r}")


def parse_range(text: str, flag: str) -> Range:
    low, colon, high = text.partition(":")
    if not colon:
        raise InputError(f"{flag} needs a range, LOW:HIGH, not {text!r}")
    return parse_number(low, flag), parse_number(high, flag)


def parse_requirements(texts: Sequence[str], flag: str) -> Require:
    """Parse options such as precision>=0.9, cost<=2 or recall>=80%."""
    found = []
    for text in texts:
        if not (parts := re.fullmatch(r"\s*([^<>]+?)\s*([<>])=([^<>=]+)", text)):
            raise InputError(
                f'{flag} takes one "NAME>=VALUE" or "NAME<=VALUE", in quotes so that the shell '
                f"leaves it whole, not {text!r}"
            )
        name, sign, number = parts.groups()
        found.append(Requirement(name, 1 if sign == ">" else -1, parse_number(number, flag)))
    return as_require(found)


def _numbers(texts: Sequence[str], flag: str, names: Sequence[str]) -> Setting:
    assigned = assignments(texts, flag, names)
    return {name: parse_number(value, flag) for name, value in assigned.items()}


def one_or_by_name(texts: Sequence[str], flag: str, names: Sequence[str]) -> Fraction | Setting:
    """Parse one number for all names, or NAME=NUMBER,... for some of them."""
    if len(texts) == 1 and "=" not in texts[0]:
        return parse_number(texts[0], flag)
    return _numbers(texts, flag, names)


def parse_setting(texts: Sequence[str], flag: str, algorithm: Algorithm) -> Setting | None:
    """Parse NAME=VALUE,... as a setting. Weights that the others determine may be left out."""
    if not texts:
        return None
    given = _numbers(texts, flag, algorithm.space.names)
    weights = weights_of(algorithm.space)
    missing = [name for name in weights if name not in given]
    rest = 1 - sum((given[name] for name in weights if name in given), Fraction(0))
    # If the given weights sum to 1, all others are 0. A single missing weight takes the rest.
    if rest == 0 or (len(missing) == 1 and rest > 0):
        given |= dict.fromkeys(missing, rest)
    return algorithm.checked_setting(given, flag)


def named_file(text: str) -> tuple[str | None, Path]:
    """Split an argument NAME=FILE. A bare file has no name, even if its own name holds =."""
    name, _, file = text.partition("=")
    return (name, Path(file)) if name and file and not os.path.exists(text) else (None, Path(text))
