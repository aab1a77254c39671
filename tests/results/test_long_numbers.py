"""Numbers with more digits than Python converts to text."""

import json
import pickle
import random
import sys
from decimal import Decimal
from fractions import Fraction

import pytest

import exactune as et
from exactune._numbers import as_text, exact, from_text, rounded_text, to_text
from exactune._results._saved import _checksum
from exactune.custom import LocalSeparators

LONG = Fraction(3**12_000 + 1, 3**12_001)
LINE = et.Space.box(x=(0, 1))


def step(example, params):
    edge, reward = example
    return (reward if params["x"] > edge else 0), [{"x": 1, "constant": -edge}]


def tuned(examples, space=LINE, **options):
    family = LocalSeparators(step, space, direction="maximize")
    return et.tune(family, examples, n_jobs=1, **options)


@pytest.mark.parametrize("digits", [1, 300, 700, 4299, 4300, 4301, 20_000])
def test_text_gives_the_number_back(digits):
    rng = random.Random(digits)
    for _ in range(5):
        number = Fraction(rng.randrange(-(10**digits), 10**digits), rng.randrange(1, 10**digits))
        for each in (number, Fraction(number.numerator), Fraction(1, number.denominator)):
            assert from_text(to_text(each)) == each
            assert digits > 4300 or to_text(each) == str(each)


@pytest.mark.parametrize(
    ("examples", "options"),
    [
        ([(0.5, LONG)], {}),
        ([(0.5, 10**5000)], {}),
        ([(0.5, 1)], {"limits": {"x": (LONG, 1)}, "baseline": {"x": 1 - LONG}, "gap": LONG / 99}),
        ([(0.5, 1)], {"limits": {"x": (LONG, LONG)}}),
        ([(0.5, 1), (0.25, 2)], {"weights": [1, LONG]}),
    ],
    ids=["score", "huge score", "options", "setting", "weights"],
)
def test_a_result_is_saved_pickled_and_shown(tmp_path, examples, options):
    limit = sys.get_int_max_str_digits()
    result = tuned(examples, **options)
    result.save(path := tmp_path / "result.json")
    assert "0x" in path.read_text()
    for twin in (et.load(path), pickle.loads(pickle.dumps(result))):
        assert twin == result
        assert twin._record.request.weights in (None, result._record.request.weights)
        assert repr(twin) == repr(result)
        assert len(repr(twin) + repr(twin.space)) < 300
    assert sys.get_int_max_str_digits() == limit


def test_an_ordinary_result_has_only_decimal_numbers(tmp_path):
    tuned([(0.5, 1)]).save(path := tmp_path / "result.json")
    assert "0x" not in path.read_text()


def test_long_numbers_are_rounded_for_showing():
    assert as_text(LONG) == "about 0.33333333333333331"
    assert as_text(Fraction(-7 * 10**9000)) == "-7.00e+9000"
    assert rounded_text(Fraction(2, 3 * 10**9000)) == "6.66667e-9001"
    with pytest.raises(et.InputError, match=r"'x': about 1\.333.* lies outside"):
        tuned([(0.5, 1)], baseline={"x": 1 + LONG})
    with pytest.raises(et.InputError, match=r"above 0, not about -0\.333"):
        tuned([(0.5, 1)], time_limit=-LONG)


def test_a_file_with_millions_of_digits_is_read_or_refused(tmp_path):
    tuned([(0.5, 1)]).save(path := tmp_path / "result.json")
    content, rng = json.loads(path.read_text()), random.Random(0)
    del content["checksum"]
    top, bottom = rng.getrandbits(20_000_000), rng.getrandbits(20_000_000)
    text = f"{top:#x}/{bottom:#x}"

    def load(**edits):
        path.write_text(json.dumps(content | edits | {"checksum": _checksum(content | edits)}))
        return et.load(path)

    assert f"{top / bottom:.6g}" in repr(load(score=text))
    with pytest.raises(et.LimitError, match="too many to check"):
        load(params={"x": text})


@pytest.mark.parametrize(
    "number",
    [
        *map(Decimal, ["1e999999999", "1e-999999999", "0." + "3" * 200_000]),
        1 << 10**7,
        Fraction(1, 1 << 10**7),
    ],
    ids=range(5),
)
def test_an_absurd_number_is_refused(number):
    with pytest.raises(et.LimitError, match="limit of 100,000 digits"):
        et.Space.box(x=(0, number))


def test_a_decimal_within_the_limit_is_exact():
    assert exact(Decimal("0." + "3" * 9000), "it") == Fraction(10**9000 // 3, 10**9000)
