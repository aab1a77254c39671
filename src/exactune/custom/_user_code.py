"""Calling a user's function, and checking what it returns."""

import math
import reprlib
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any, NamedTuple

import numpy as np

from exactune._errors import InputError
from exactune._numbers import Setting, setting_in_brief
from exactune.geometry.internal import Form, Space, by_name

CONSTANT = "constant"
NOT_REPEATABLE = (
    "the function must do the same on the same input, so seed any randomness inside it, keep no "
    "state between calls, and do not change the example, as list.sort() would"
)


class Run(NamedTuple):
    """What one call of the user's function returned."""

    score: Fraction
    # What `apply` gives the user, such as the chosen route.
    outcome: object


class NamingExample:
    """A context in which an exception gains the example's number and its first few values."""

    # The context wraps every call, and a generator with `contextmanager` would be too slow.
    def __init__(self, index: int, example: object) -> None:
        self._index, self._example = index, example

    def __enter__(self) -> None:
        return None

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, Exception):
            shown = ""
            with suppress(ValueError):  # Python does not print an integer of thousands of digits.
                shown = f": {reprlib.repr(self._example)}"
            error.add_note(f"in example {self._index}{shown}")


def call(function: Callable[..., Any], *arguments: object, at: Callable[[], Setting]) -> Any:
    """Call a user's function.

    An exception keeps its type and traceback, and gains the parameters' values, which `at` gives.
    """
    try:
        return function(*arguments)
    except Exception as error:
        error.add_note(f"with the parameters {setting_in_brief(at())}")
        # A StopIteration would silently end whichever loop or `map` made this call.
        if isinstance(error, StopIteration):
            raise RuntimeError("the function raised StopIteration") from error
        raise


def count_lines(run: Callable[[], object]) -> int:
    """Count the lines of Python in a second call of `run`, once the first has filled any caches."""
    count, debugger = 1, sys.gettrace()

    def note(*_event: object) -> Any:
        nonlocal count
        count += 1
        return note

    run()
    sys.settrace(note)
    try:
        run()
    finally:
        sys.settrace(debugger)
    return count


def binary_value(number: object) -> Fraction | float | None:
    """Return a number as the exact fraction that the machine holds.

    An infinity or NaN stays a float, and what is no number gives None.
    """
    if isinstance(number, np.ndarray | np.bool_) and number.ndim == 0:
        number = number.item()
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    if isinstance(number, float | np.floating | Decimal):
        return Fraction(*number.as_integer_ratio()) if math.isfinite(number) else float(number)
    return None


def finite(number: object, what: str) -> Fraction:
    """Return a number as an exact fraction, or refuse it under the name `what`."""
    if isinstance(number, int):
        return Fraction(number)
    if not isinstance(value := binary_value(number), Fraction):
        raise InputError(f"{what} must be a finite number, not {number!r}")
    return value


def as_form(features: object, space: Space, what: str) -> Form:
    """Turn a dictionary of factors, by parameter name and for "constant", into an affine form."""
    if not isinstance(features, Mapping):
        raise InputError(f"{what} must be a dictionary by parameter name, not {features!r}")
    if CONSTANT in space.names:
        raise InputError(f"{CONSTANT!r} names the term without a parameter; rename that parameter")
    # Refuse any name that is no parameter.
    by_name(space.names, {name: 0 for name in features if name != CONSTANT}, what)
    given = {name: finite(factor, f"{name!r} in {what}") for name, factor in features.items()}
    return tuple((dict.fromkeys((CONSTANT, *space.names), Fraction(0)) | given).values())


def run_at(
    function: Callable[..., Any], example: object, setting: Setting, second: str
) -> tuple[Run, Any]:
    """Call a function that returns a score, something named `second`, and perhaps an outcome.

    If the function returns no outcome, its score serves as one.
    """
    returned = call(function, example, dict(setting), at=lambda: setting)
    if not isinstance(returned, tuple) or len(returned) not in (2, 3):
        raise InputError(
            f"the function must return (score, {second}) or (score, {second}, outcome), not "
            f"{returned!r}"
        )
    outcome = returned[2] if len(returned) == 3 else returned[0]
    return Run(finite(returned[0], "the score"), outcome), returned[1]
