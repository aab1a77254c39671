import copy
import gc
import heapq
import itertools
import math
import os
import random
import re
import traceback
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from samples import point_inside, seeded, shares_by_score
from stops import without_guesses

import exactune as et
from exactune._solve import _effort
from exactune._solve.heuristic import _heuristic
from exactune.custom import Traced, _tracing

BOX = et.Space.box(a=(0, 2), b=(-1, 1))


def traced(function, direction="maximize", space=BOX):
    return Traced(function, space, direction=direction)


def heap_order(a, b):
    heap = [(a, "a"), (b * 2, "b"), (1 - a, "c"), (a, "d")]
    heapq.heapify(heap)
    return "".join(heapq.heappop(heap)[1] for _ in range(4))


TABLE = np.array([[1, 0.5], [-1, 2], [0.25, 0], [0.25, 0]])
CHANGING = np.array(0.0)
OPERATIONS = {
    "arithmetic": lambda a, b: (+a - b / 4 + 1) * 3 > 5 - (-b) ** 1,
    "abs": lambda a, b: abs(a - 1) <= abs(b),
    "min, max and sum": lambda a, b: max(a, 1, -b) + min([b, 0.5]) >= sum([a, b, a]),
    "sorted": lambda a, b: tuple(sorted(range(4), key=lambda i: (i % 2, i * a - i * i * b))),
    "heapq": heap_order,
    "argmax": lambda a, b: int(np.argmax(TABLE @ np.array([a, b]))),
    "argsort": lambda a, b: tuple(np.argsort(TABLE[:, 0] * a + b * TABLE[:, 1], kind="stable")),
    "array sums": lambda a, b: bool(np.abs(np.array([a, b]) - 0.5).mean() < np.float32(0.5)),
    "NumPy scalars": lambda a, b: bool(
        np.float64(0.5) * a + np.int8(2) * b < np.array(1) + np.True_
    ),
    "infinity": lambda a, b: (
        a < math.inf,
        a + math.inf > b,
        b * -np.inf > 0,
        min(math.inf, a) > 1,
    ),
    "equality": lambda a, b: (
        a > 0.5,
        a == b,
        a - a + b == b,
        a != 1,
        bool(a - a),
        a in [None, "a", b],
    ),
    "an array that changes in place": lambda a, b: (
        a > 1,
        np.copyto(CHANGING, 1 if b > 0 else 3),
        bool(a * CHANGING > 1.5),
    ),
    "a product with infinity": lambda a, b: (b * math.inf, -math.inf / (a + 1), a / math.inf),
    "operations that differ by cell": lambda a, b: (a - 0.5 if b > 0 else a * 0.5) > 0.25,
    "copies": lambda a, b: copy.deepcopy([a])[0] > copy.copy(b),
    "wide numbers": lambda a, b: sum(a / k for k in range(1, 200)) * 10**30 > (b + 2) / 2**-101,
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_each_cell_has_the_outcome_of_plain_fractions(name):
    outcomes = {}

    def function(_, params):
        outcome = OPERATIONS[name](**params)
        return outcomes.setdefault(outcome, len(outcomes)), outcome

    cells = et.partition(traced(function), [None])
    assert sum(cell.share for cell in cells) == 1
    assert len(outcomes) > 1
    for cell in cells:
        assert cell.score == outcomes[cell.outcome]
        point = {key: float(x) for key, x in point_inside(cell, seeded(0)).items()}
        assert OPERATIONS[name](**point) == cell.outcome


@pytest.mark.parametrize("constant", [0.1, np.float32(0.1), Decimal("0.1"), Fraction(1, 3)])
def test_a_constant_means_its_exact_value(constant):
    cells = et.partition(traced(lambda _, p: constant < p["a"] and constant * p["a"] > 0), [0])
    assert shares_by_score(cells)[0] == Fraction(*constant.as_integer_ratio()) / 2


def swallowed(p):
    try:
        return float(p["a"])
    except ValueError:
        return 0


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        (lambda p: p["a"] * p["b"], "multiplies two parameters.*logarithm"),
        (lambda p: np.prod([p["a"], p["b"]]), "multiplies two parameters"),
        (lambda p: 1 / (p["a"] + 1), "reciprocal"),
        (lambda p: 2 ** p["a"], "power"),
        (lambda p: float(p["a"]), "into a float"),
        (lambda p: math.exp(p["a"]), "logarithm"),
        (lambda p: np.exp(p["a"]), "logarithm"),
        (lambda p: np.array([p["a"]], dtype=float), "dtype=object"),
        (lambda p: {p["a"]: 1}, "dictionary key"),
        (lambda p: round(p["a"]), "rounds"),
        (lambda p: p["a"] // 1, "rounds"),
        (lambda p: p["a"] < math.nan, "NaN"),
        (swallowed, "into a float"),
    ],
)
def test_what_cannot_be_traced_is_refused_by_its_line(operation, message):
    line = operation.__code__.co_firstlineno + 2 * (operation is swallowed)
    with pytest.raises(et.InputError, match=f"test_traced.py, line {line} .*{message}"):
        et.tune(traced(lambda _, params: operation(params)), [0])


@pytest.mark.parametrize("last", [abs, float])
def test_a_finished_or_refused_trace_is_freed(last):
    with suppress(et.InputError):
        et.partition(traced(lambda _, p: last(p["a"] - 1) > 0.5), [0])
    gc.collect()
    assert not any(type(each) is _tracing._Tracer for each in gc.get_objects())


@pytest.mark.parametrize("count", [20, 9000])
def test_remembered_operations_keep_their_operands_apart(count):
    """The larger count overflows the table. Some operands have the same bits, or the same value."""
    numbers = [1, 5e-324, -1, 2**64 - 1, 2**64 + 1, 1.0, True, Fraction(1, 3), Decimal("0.5")]

    def total(_, p):
        terms = (p["a"] * x - x * p["b"] + (n - p["a"]) for n in range(count // 9) for x in numbers)
        return sum(terms) * (1 + (p["a"] > p["b"]))

    cells = et.partition(traced(total), [0])
    slope = count // 9 * sum(map(Fraction, numbers))
    assert sorted(-cell.score.coefficients["b"] for cell in cells) == [slope, 2 * slope]


def test_a_long_function_gets_fewer_calls_and_a_smaller_grid(monkeypatch):
    monkeypatch.setattr(_heuristic, "_MOST_WORK", 0.5)
    monkeypatch.setattr(_effort, "_MOST_GRID_WORK", 0.1)
    calls = Counter()

    def looping(length, p):
        calls[length] += 1
        for _ in range(length):
            pass
        return p["a"] > p["b"]

    short, long = (et.tune(traced(looping), [n], step=0.25, n_jobs=1) for n in (0, 200_000))
    assert (short.status, long.status, long.score) == ("optimal", "unproved", short.score)
    assert calls[200_000] < calls[0] / 2


def test_a_fixed_parameter_is_an_ordinary_number():
    family = traced(lambda _, p: p["a"] * p["b"] > math.exp(p["b"]) - 1)
    assert et.tune(family, [0], limits={"b": (0.5, 0.5)}).params["a"] > 1.3


def test_a_function_that_does_not_repeat_itself_is_caught(monkeypatch):
    # Their plain runs would use up the calls that differ.
    without_guesses(monkeypatch)
    rng, calls, kept = random.Random(0), itertools.count(), []

    def remembering(_, p):
        kept.append(p["a"])
        return kept[0] > p["b"]

    for function in (
        lambda _, p: p["a"] > rng.random(),
        lambda _, p: rng.random(),
        lambda _, p: p["a" if next(calls) < 2 else "b"] > 0.5,
        remembering,
    ):
        with pytest.raises(et.InputError, match="the same on the same input"):
            et.tune(traced(function), [0, 0], n_jobs=1)


@pytest.mark.parametrize("verb", [et.tune, et.partition])
@pytest.mark.parametrize(
    "function",
    [
        lambda _, p: p["a"] + 1e17 > 1e17,
        lambda _, p: p["a"] > 1 and isinstance(p["a"], float),
        pytest.param(
            lambda _, p: int(~(np.float64(1) > p["a"])),
            marks=pytest.mark.skipif(np.__version__ < "2", reason="NumPy 1 gives its own bool"),
        ),
    ],
    ids=["rounding", "type", "tilde"],
)
def test_a_function_that_floats_contradict_is_refused(function, verb):
    with pytest.raises(et.InputError, match=r"on plain floats, but .* when traced"):
        verb(traced(function), [0])


def test_an_answer_that_floats_miss_is_unproved():
    result = et.tune(traced(lambda _, p: 1 < p["a"] < 1 + Fraction(1, 10**20)), [0])
    assert (result.score, result.status, result.bound) == (1, "unproved", math.inf)
    assert "On plain floats the answer scores 0, not 1" in result.reason


def test_decimal_data_on_a_step():
    family = traced(lambda value, p: p["a"] if p["a"] <= value else 0)
    options = {"step": 0.01, "limits": {"b": (0, 0)}}
    doubted = et.tune(family, [1.99], **options)
    assert doubted.status == "unproved"
    assert "a=1.99, b=0 scores 1.99" in doubted.reason
    result = et.tune(family, [Decimal("1.99")], **options)
    assert result.score == Fraction("1.99")


def test_an_outcome_holds_fractions():
    result = et.tune(traced(lambda _, p: (0, {"twice": [2 * p["a"]]})), [0])
    (value,) = result.apply(0, params={"a": 0.1, "b": 0})["twice"]
    assert (type(value), value) == (Fraction, Fraction(1, 5))


def test_awkward_exceptions_arrive_too(monkeypatch):
    # The heuristic runs in this process, and might meet the exception before a worker does.
    without_guesses(monkeypatch)

    class PickyError(Exception):
        def __init__(self, first, second):
            super().__init__(first + second)

    def picky(*_):
        raise PickyError("a", "b")

    with pytest.raises(RuntimeError, match="PickyError: ab"):
        et.tune(traced(picky), [0, 0], n_jobs=2)
    with pytest.raises(RuntimeError, match="StopIteration"):
        et.evaluate(traced(lambda *_: next(iter([]))), [0], {"a": 0, "b": 0})


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
@pytest.mark.slow
def test_an_affine_score_that_is_reached_or_only_approached(direction):
    sign = 1 if direction == "maximize" else -1
    values, space = [3, 5, 6], et.Space.box(price=(0, 9))
    reached = traced(lambda v, p: sign * p["price"] * (p["price"] <= v), direction, space)
    result = et.tune(reached, values, n_jobs=1)
    assert (result.params, result.score, result.status) == (
        {"price": 5},
        sign * Fraction(10, 3),
        "optimal",
    )
    assert result.on_boundary
    assert et.tune(reached, values, step=0.04, limits={"price": (0, 4.9)}).params == {"price": 4.88}

    approached = traced(lambda v, p: sign * p["price"] * (p["price"] < v), direction, space)
    result = et.tune(approached, values, n_jobs=1)
    assert (result.bound, result.status) == (sign * Fraction(10, 3), "gap")
    assert 0 < sign * (result.bound - result.score) < 1e-8
    assert result.score == et.evaluate(approached, values, result.exact_params)


@pytest.mark.parametrize("step", [0.5, 0.002])
def test_a_step_sees_ties_that_no_cell_has(step):
    family = traced(lambda x, p: Fraction(1, 7) * (p["a"] == x) + (p["b"] > 0))
    result = et.tune(family, [0, 1.5, 1.5], step={"a": 0.5, "b": step / 2}, n_jobs=1)
    assert result.params["a"] == 1.5


def test_examples_run_in_other_processes():
    own = os.getpid()
    cells = et.partition(traced(lambda x, p: (os.getpid() != own) + (p["a"] > x)), [1, 1], n_jobs=2)
    assert shares_by_score(cells) == {1: Fraction(1, 2), 2: Fraction(1, 2)}


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_exception_arrives_with_its_circumstances(n_jobs):
    def fragile(example, params):
        return params["a"] > 1.5 and example["missing"]

    with pytest.raises(KeyError) as raised:
        et.tune(traced(fragile), [{"missing": 1}, {"other": 2}], n_jobs=n_jobs)
    report = "".join(traceback.format_exception(raised.value))
    assert "in fragile" in report
    assert "in example 1: {'other': 2}" in report
    assert re.search(r"with the parameters a=1\.[6-9], b=0", report)


def endless(_, params):
    steps = 0
    while steps * params["a"] < 1 and steps < 10**9:
        steps += 1
    return steps


@pytest.mark.parametrize("paths", [500, 10**6])
def test_too_many_cells_stop_with_advice(monkeypatch, paths):
    monkeypatch.setattr(_tracing, "MAX_PATHS", paths)
    with pytest.warns(UserWarning, match="stopped at .*more than .* fewer parameters"):
        result = et.tune(traced(endless), [0])
    assert (result.status, result.bound) == ("limit", math.inf)
    assert result.score == et.evaluate(traced(endless), [0], result.exact_params) > 1
    with pytest.raises(et.LimitError, match="smaller examples"):
        et.partition(traced(endless), [0])


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("step", [None, 0.02])
def test_a_time_limit_ends_the_tracing(n_jobs, step):
    family = traced(lambda rows, p: int(np.argsort(rows @ [p["a"], p["b"], 1])[0]), "minimize")
    rows = list(seeded(0).normal(size=(2, 300, 3)))
    result = et.tune(family, rows, time_limit=0.2, n_jobs=n_jobs, step=step)
    assert (result.status, result.bound) == ("time_limit", -math.inf)
    assert result.score == et.evaluate(family, rows, result.exact_params)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: et.tune(traced(lambda *_: None), [0]), "finite number, not None"),
        (lambda: et.tune(traced(lambda *_: math.inf), [0]), "finite number"),
        (lambda: traced(max, "best"), "'minimize', 'maximize'"),
        (lambda: traced(max, space={"a": (0, 1)}), "Space.box"),
        (lambda: traced(BOX), "must be a function"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(et.InputError, match=message):
        call()
