"""Finding the cells of a user's function, by running it on numbers that record its comparisons.

Each parameter is passed as an `Expression`, an exact affine function of the free parameters. A
comparison that could go either way cuts the present cell in two, so the function is run once for
each *path* through its comparisons. Sums, multiples and comparisons of expressions are native. The
end of this file adds their other methods, most of which work only on constants and refuse the rest.
"""

import math
import operator
import re
import sys
import sysconfig
import traceback
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

from exactune import _native
from exactune._checks import Check
from exactune._errors import InputError
from exactune._native import Expression
from exactune._numbers import Setting, as_float, as_floats, as_text, rounded_text
from exactune.custom._maps import MapJob, Score, ScoreTable
from exactune.custom._user_code import NOT_REPEATABLE, Run, binary_value, call, finite
from exactune.geometry.internal import ReducedSpace, as_point, scattered, short_decimals, value_at

# The limits on one example's paths, and on the cuts along one path.
MAX_PATHS = 200_000
MAX_DEPTH = 2_000
# The estimated seconds for a comparison and the arithmetic that leads up to it.
_WORK_PER_COMPARISON = 1e-6
# An example's first paths, and then one in this many, are run again and on floats.
_FIRST_PATHS = 3
_CHECK_EVERY_PATH = 64
# Past the first examples, only one in this many has its first paths checked.
_FIRST_EXAMPLES = 100
_CHECK_EVERY_EXAMPLE = 64
# In a cell with a smaller share of the space, rounding may rightly change the score on floats.
_LEAST_CHECKED_SHARE = Fraction(1, 10**6)
# Rounding breaks ties either way, so a function is refused only if floats differ at this many more.
_FURTHER_POINTS = 8
# Words in an error which suggest that the function took a parameter for a float.
_ABOUT_NUMBERS = re.compile(r"Expression|ufunc|dtype")
_BECAME_TEXT = (
    "turns a parameter into text, which the trace cannot follow; for a proof, do not print or "
    "format a parameter"
)

Function: TypeAlias = Callable[..., Any]

_BY_LOGARITHMS = "compare logarithms instead, and tune the logarithm of the parameter"
# By kind of operation, the end of the refusal that begins with the line of code.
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
# The folders whose code is not the user's own.
_LIBRARIES = (
    sysconfig.get_path("stdlib"),
    *(folder for folder in sys.path if folder.endswith("-packages")),
    str(Path(__file__).parents[1]),
)


def run_exactly(function: Function, example: Any, setting: Setting) -> Run:
    """Call the function at one setting, with the parameters as exact constants."""
    params = {name: _constant(x) for name, x in setting.items()}
    row, outcome = _call(function, example, params, lambda: setting)
    (score,) = as_point(row)
    return Run(score, _with_fractions(*outcome) if outcome else score)


def run_on_floats(function: Function, example: Any, setting: Setting) -> Fraction:
    """Return the score when the parameters are plain floats, as in the user's own program."""
    try:
        return as_point(_call(function, example, as_floats(setting), lambda: setting)[0])[0]
    except TypeError:  # Decimals do not mix with floats.
        return run_exactly(function, example, setting).score


class _Tracer(_native.Tracer):
    """A tracer that also hears what the function does to its expressions, in any thread."""

    # The first error that an expression raised, kept in case the function catches it.
    refusal: InputError | None = None
    # The user's line that first turned a parameter into text.
    text_line = ""


def trace(
    function: Function, example: Any, job: MapJob, scores: ScoreTable, check: Check
) -> _native.CostMap:
    """Run the function once for each of its paths, and return the map of their scores."""
    reduced, cells = job.reduced, job.empty_map()
    tracer = _Tracer(cells, MAX_PATHS, MAX_DEPTH)
    # Each row is a denominator, and then the numerators of a parameter's form in the free ones.
    params = {
        name: Expression(row[1:], row[0], tracer) for name, row in reduced.whole_forms.items()
    }
    index = scores.example_index
    checks_first = index < _FIRST_EXAMPLES or index % _CHECK_EVERY_EXAMPLE == 0

    def somewhere_here() -> Setting:
        return reduced.setting(next(short_decimals(tracer.cell)))

    def run() -> Score:
        try:
            score, _ = _call(function, example, dict(params), somewhere_here)
        except Exception:
            # After a refusal, any other error is only its effect, as when NumPy wraps it.
            if not tracer.refusal:
                raise
        if tracer.refusal:
            raise tracer.refusal
        if tracer.text_line:
            scores.doubt = scores.doubt or f"{tracer.text_line} {_BECAME_TEXT}"
        # A run replays the known start of its path, and must make the same comparisons there.
        if not tracer.has_repeated_itself:
            raise InputError(f"two runs took different paths; {NOT_REPEATABLE}")
        return score

    try:
        # `start` moves to the next path that is not yet explored, and `rewind` repeats this one.
        for path, _ in enumerate(iter(tracer.start, False)):
            check()
            score = run()
            if checks_first if path < _FIRST_PATHS else path % _CHECK_EVERY_PATH == 0:
                tracer.rewind()
                if run() != score:
                    raise InputError(f"two runs gave different scores; {NOT_REPEATABLE}")
                # A face or a line may hold no point that floats can express.
                if not (job.is_a_section or scores.doubt):
                    scores.doubt = _check_on_floats(function, example, reduced, tracer.cell, score)
            tracer.finish(scores.number(score, tracer.comparisons * _WORK_PER_COMPARISON))
    finally:
        # Remembered results and a refusal's traceback lead back to the tracer, through native code.
        tracer.forget()
        tracer.refusal = None
    return cells


def _check_on_floats(
    function: Function, example: Any, reduced: ReducedSpace, cell: _native.Polytope, score: Score
) -> str:
    """Refuse a function whose score on floats differs from the traced one throughout the cell.

    Return a doubt if it differs only in places, and otherwise "".
    """

    def difference(point: Sequence[Fraction]) -> str:
        setting = reduced.setting(point)
        traced = value_at(as_point(score), point) if len(score) > 2 else as_point(score)[0]
        plain = run_on_floats(function, example, setting)
        if math.isclose(as_float(plain), as_float(traced), rel_tol=1e-9, abs_tol=1e-14):
            return ""
        return (
            f"at {as_floats(setting)} the function scores {rounded_text(plain, 9)} on plain "
            f"floats, but {rounded_text(traced, 9)} when traced; look for rounding, a test of a "
            "parameter's type, or ~ or + on a comparison, which is a Python bool here"
        )

    # The centre is found in floats, since the exact one would take longer than tracing a small
    # function. Each vertex is a denominator and then the numerators.
    corners = [[x / row[0] for x in row[1:]] for row in cell.vertices()]
    centre = [
        Fraction(math.fsum(x / len(corners) for x in axis)) for axis in zip(*corners, strict=True)
    ]
    if not (found := difference(centre)) or reduced.share(cell) < _LEAST_CHECKED_SHARE:
        return ""
    if reduced.free and all(map(difference, islice(scattered(cell), _FURTHER_POINTS))):
        raise InputError(found)
    return found


def _call(
    function: Function, example: Any, params: Mapping[str, object], at: Callable[[], Setting]
) -> tuple[Score, Sequence[object]]:
    """Return the function's score, and its outcome if any. `at` gives the setting for an error."""
    try:
        returned = call(function, example, params, at=at)
    except _native.StaleExpressionError:
        raise InputError(f"a number from an earlier call was used; {NOT_REPEATABLE}") from None
    except (TypeError, AttributeError) as error:
        if _ABOUT_NUMBERS.search(str(error)):
            error.add_note(
                "the parameters are exact numbers, not floats: keep them in lists or arrays of "
                "dtype=object, and only add, scale and compare them"
            )
        raise
    score, *outcome = returned if isinstance(returned, tuple) and len(returned) == 2 else [returned]
    if isinstance(score, Expression):
        divisor = math.gcd(*(row := score._as_fraction()))
        return tuple(entry // divisor for entry in row), outcome
    is_plain = isinstance(score, int) or (isinstance(score, float) and math.isfinite(score))
    return (score if is_plain else finite(score, "the score")).as_integer_ratio()[::-1], outcome


def _constant(value: Fraction) -> Expression:
    """Return a number that no parameter affects."""
    return Expression([value.numerator], value.denominator, None)


def _form_of(number: Expression) -> tuple[Fraction, ...]:
    """Return the number as an affine form in the free parameters. A constant's has one entry."""
    return as_point(number._as_fraction())


def _with_fractions(outcome: object) -> object:
    """Turn the constants in an outcome into Fractions, also in lists, tuples and dictionaries."""
    if isinstance(outcome, Expression):
        return _form_of(outcome)[0]
    if type(outcome) is list or type(outcome) is tuple:
        return type(outcome)(map(_with_fractions, outcome))
    if type(outcome) is dict:
        return {key: _with_fractions(value) for key, value in outcome.items()}
    return outcome


def _convert(number: object) -> Expression | float | None:
    """Turn the other operand of a sum, product or comparison into a constant, if it is finite."""
    value = binary_value(number)
    return _constant(value) if isinstance(value, Fraction) else value


def _users_line() -> str:
    """Name the innermost line of the user's own code that is running now."""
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


def _refuse(number: Any, operation: str) -> NoReturn:
    """Raise the refusal of an operation on an expression. `operation` is a key of `_ADVICE`."""
    error = InputError(f"{_users_line()} {_ADVICE[operation]}")
    if tracer := number._tracer:
        tracer.refusal = tracer.refusal or error
    raise error


def _for_constants(function: Callable[..., Any], operation: str) -> Callable[..., Any]:
    """Return a method that applies `function` to constants, and refuses any parameter."""

    def method(*operands: Any) -> Any:
        for each in operands:
            if getattr(each, "_tracer", None):
                _refuse(each, operation)
        return function(*(_form_of(x)[0] if isinstance(x, Expression) else x for x in operands))

    return method


def _swapped(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda self, other: function(other, self)


def _describe(number: Any) -> str:
    offset, *slopes = _form_of(number)
    if not slopes:
        return as_text(offset)
    number._tracer.text_line = number._tracer.text_line or _users_line()
    return f"<{float(offset):.6g} plus the free parameters times {[float(a) for a in slopes]}>"


def _format(number: Expression, spec: str) -> str:
    offset, *slopes = _form_of(number)
    return format(float(offset), spec) if spec and not slopes else _describe(number)


_power = _for_constants(operator.pow, "power")
# The methods that `Expression` gains. The native code calls the first two.
_METHODS: dict[str, object] = {
    "_convert": staticmethod(_convert),
    "_refuse": _refuse,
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
