"""`Expression`, the type of the numbers that a traced function computes with.

Their sums, multiples and comparisons are native. Here is everything else, most of which only a
constant can do.
"""

import math
import operator
import sys
import sysconfig
import traceback
from collections.abc import Callable
from contextvars import ContextVar
from fractions import Fraction
from pathlib import Path
from typing import Any, NoReturn

from exactune._errors import InputError
from exactune._native import Expression
from exactune._numbers import as_text
from exactune.custom._user_code import binary_value, call
from exactune.geometry.internal import Form

# The refusals of the present run, in case the function catches them.
refusals: ContextVar[list[InputError]] = ContextVar("refusals")
# The line at which the present trace first turned a parameter into text, in a list of at most one.
_text_lines: ContextVar[list[str]] = ContextVar("text_lines")
# Those of all running traces, by id, for threads that a function starts: they lack its context.
_all_text_lines: dict[int, list[str]] = {}

_BY_LOGARITHMS = "compare logarithms instead, and tune the logarithm of the parameter"
_ADVICE = {
    "product": f"multiplies two parameters; tune their product as one, or {_BY_LOGARITHMS}",
    "division": "divides by a parameter; tune its reciprocal, or multiply through by it",
    "nan": "combines a parameter with NaN; remove the missing value first",
    "power": f"takes a power with a parameter in it; {_BY_LOGARITHMS}",
    "float": (
        "turns a parameter into a float, as float(), exp(), log() and float arrays do; keep it as "
        f"it is, in arrays of dtype=object, or {_BY_LOGARITHMS}"
    ),
    "rounding": "rounds a parameter; compare it with each threshold instead",
    "pickle": "pickles a parameter, which takes it out of the trace; keep it in this process",
    "hash": "uses a parameter as a dictionary key or in a set; use an index as the key instead",
}
_LIBRARIES = (
    sysconfig.get_path("stdlib"),
    *(folder for folder in sys.path if folder.endswith("-packages")),
    str(Path(__file__).parents[1]),
)


def constant(value: Fraction) -> Expression:
    """Return a number that no parameter affects."""
    return Expression([value.numerator], value.denominator, None)


def form_of(number: Expression) -> Form:
    """Return the number as an affine form in the free parameters. A constant's has one entry."""
    denominator, *numerators = number._as_fraction()
    return tuple(Fraction(numerator, denominator) for numerator in numerators)


def with_fractions(outcome: object) -> object:
    """Turn the constants in an outcome into Fractions, also in lists, tuples and dictionaries."""
    if isinstance(outcome, Expression):
        return form_of(outcome)[0]
    if type(outcome) is list or type(outcome) is tuple:
        return type(outcome)(map(with_fractions, outcome))
    if type(outcome) is dict:
        return {key: with_fractions(value) for key, value in outcome.items()}
    return outcome


def _convert(number: object) -> Expression | float | None:
    value = binary_value(number)
    return constant(value) if isinstance(value, Fraction) else value


class WatchForText:
    """A context that notices when a parameter is turned into text.

    It gives a list, which then gains the user's line of code.
    """

    def __enter__(self) -> list[str]:
        self._lines: list[str] = []
        self._token = _text_lines.set(self._lines)
        _all_text_lines[id(self._lines)] = self._lines
        return self._lines

    def __exit__(self, *_: object) -> None:
        del _all_text_lines[id(self._lines)]
        _text_lines.reset(self._token)


def _note_text() -> None:
    own = _text_lines.get(None)
    for lines in list(_all_text_lines.values()) if own is None else [own]:
        if not lines:
            lines.append(_users_line())


def _users_line() -> str:
    frames = traceback.extract_stack()
    # Only the frames inside the traced function count, even if it is part of a library.
    start = 1 + max(
        (i for i, frame in enumerate(frames) if frame.filename == call.__code__.co_filename),
        default=-1,
    )
    own = [frame for frame in frames[start:] if not frame.filename.startswith(_LIBRARIES)]
    frame = own[-1] if own else frames[start]
    code = f" ({frame.line})" if frame.line else ""
    return f"{frame.filename}, line {frame.lineno}{code}"


def _refuse(operation: str) -> NoReturn:
    error = InputError(f"{_users_line()} {_ADVICE[operation]}")
    refusals.get([]).append(error)
    raise error


def _for_constants(function: Callable[..., Any], operation: str) -> Callable[..., Any]:
    """Return a method that applies `function` to constants, and refuses any parameter."""

    def method(*operands: Any) -> Any:
        forms = [form_of(x) if isinstance(x, Expression) else (x,) for x in operands]
        if any(len(form) > 1 for form in forms):
            _refuse(operation)
        return function(*(value for (value,) in forms))

    return method


def _swapped(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda self, other: function(other, self)


def _describe(number: Expression) -> str:
    offset, *slopes = form_of(number)
    if not slopes:
        return as_text(offset)
    _note_text()
    return f"<{float(offset):.6g} plus the free parameters times {[float(a) for a in slopes]}>"


def _format(number: Expression, spec: str) -> str:
    offset, *slopes = form_of(number)
    return format(float(offset), spec) if spec and not slopes else _describe(number)


_power = _for_constants(operator.pow, "power")
_METHODS: dict[str, object] = {
    "_convert": staticmethod(_convert),
    "_refuse": staticmethod(_refuse),
    "__neg__": lambda self: self * -1,
    "__abs__": lambda self: self * -1 if self < 0 else self,
    "__pow__": lambda self, exponent: self if exponent == 1 else _power(self, exponent),
    "__rpow__": _swapped(_power),
    "__float__": _for_constants(float, "float"),
    "__hash__": _for_constants(hash, "hash"),
    "__reduce__": _for_constants(Fraction.__reduce__, "pickle"),
    "__repr__": _describe,
    "__format__": _format,
    "__deepcopy__": lambda self, _memo: self,
    **dict.fromkeys(["__pos__", "__copy__", "conjugate"], lambda self: self),
}
for _function in (int, round, math.floor, math.ceil, math.trunc):
    _METHODS[f"__{_function.__name__}__"] = _for_constants(_function, "rounding")
for _operator in (operator.floordiv, operator.mod, divmod):
    _METHODS[f"__{_operator.__name__}__"] = _for_constants(_operator, "rounding")
    _METHODS[f"__r{_operator.__name__}__"] = _for_constants(_swapped(_operator), "rounding")
# NumPy's functions call a method of their own name.
_METHODS["rint"] = _METHODS["__round__"]
for _name in ("exp", "expm1", "log", "log2", "log10", "log1p", "sqrt", "sin", "cos", "tanh"):
    _METHODS[_name] = _for_constants(getattr(math, _name), "float")
for _name, _method in _METHODS.items():
    setattr(Expression, _name, _method)
