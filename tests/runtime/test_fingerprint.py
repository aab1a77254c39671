"""Examples that a function can tell apart share no cache entry and no saved result."""

import array
import collections
import dataclasses
import datetime
import enum
import functools
import os
import pathlib
import subprocess
import sys
import threading
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import exactune as et
from exactune._runtime import _fingerprint
from exactune._runtime._fingerprint import OF_OBJECTS, object_fingerprint, plain_fingerprint
from exactune.clustering import Linkage, Points
from exactune.custom import Traced

LINE = et.Space.box(x=(0, 10))
Colour = enum.Enum("Colour", "RED BLUE")


@dataclasses.dataclass(slots=True, frozen=True)
class Slots:
    value: object


class Secretive:
    def __init__(self, value):
        self.value = value

    def __reduce__(self):
        return Secretive, (0,)

    @functools.cached_property
    def doubled(self):
        return 2 * self.value


def local_instance(n):
    @dataclasses.dataclass
    class Local:
        size: int
        rate = n

    return Local(0)


def cycle(n):
    nodes = [[], [], []]
    for node, target in zip(nodes, [1, 2, n], strict=True):
        node.append(nodes[target])
    return nodes[0]


def either(*values):
    return values.__getitem__


# Each makes two different examples, from 0 and 1.
MAKERS = {
    "dictionary order": lambda n: dict([("a", 1), ("b", 2)][:: 1 - 2 * n]),
    "set order": lambda n: set([0, 8][:: 1 - 2 * n]),
    "set of text": lambda n: {"a", "b", "c", ("d", None), n},
    "set of objects": lambda n: frozenset(map(Slots, ["a", "b", "c", n])),
    "int or float": either(1, 1.0),
    "int or bool": either(1, True),
    "int or text": either(1, "1"),
    "zeros": either(0.0, -0.0),
    "list or tuple": either([1], (1,)),
    "long number": lambda n: 10**5000 + n,
    "fraction": lambda n: Fraction(n, 3),
    "decimal": either(Decimal("1.0"), Decimal("1.00")),
    "dtype": lambda n: np.zeros(2, ["i8", "u8"][n]),
    "shape": lambda n: np.zeros((1 + n, 2 - n)),
    "unsigned": either(np.array([-1]), np.array([2**64 - 1], "u8")),
    "mask": lambda n: np.ma.array([1, 2], mask=[0, n]),
    "records": lambda n: np.array([(1, n)], [("a", "i1"), ("b", "O")]),
    "long double": lambda n: np.longdouble(1) + n * np.finfo(np.longdouble).eps,
    "slots": Slots,
    "hidden state": Secretive,
    "local class": local_instance,
    "named tuple": lambda n: collections.namedtuple("Row", "ab"[n])(1),
    "enum": either(*Colour),
    "range": range,
    "deque": lambda n: collections.deque([1], 1 + n),
    "bytearray": lambda n: bytearray([n]),
    "array": lambda n: array.array("i", [n]),
    "date": lambda n: datetime.date(2020, 1, 1 + n),
    "zone": lambda n: datetime.time(1, tzinfo=datetime.timezone(datetime.timedelta(hours=n))),
    "path": lambda n: pathlib.Path(str(n)),
    "closure": lambda n: lambda: n,
    "default": lambda n: lambda x=n: x,
    "code": either(lambda x: x + 1, lambda x: x - 1),
    "global": lambda n: eval("lambda: rate", {"rate": n}),
    "partial": lambda n: functools.partial(max, n),
    "method": lambda n: [n].count,
    "ufunc": either(np.sin, np.cos),
    "factory": lambda n: collections.defaultdict([int, list][n]),
    "view": lambda n: {"a": n}.values(),
    "index": lambda n: pd.Series([1], index=[n]),
    "dates": lambda n: pd.Series([1], [pd.Timestamp("2020", tz=ZoneInfo(["UTC", "CET"][n]))]),
    "columns": lambda n: pd.DataFrame({"ab"[n]: [1], "c": ["text"]}),
    "levels": lambda n: pd.Series([1], pd.MultiIndex.from_tuples([("a", n)])),
    "categories": lambda n: pd.Series(pd.Categorical(["a"], ["a", "bc"[n]])),
    "missing": lambda n: pd.Series([None, n], dtype="Int64"),
    "sparse": lambda n: sparse.csr_array([[n, 1 - n]]),
    "cycle": cycle,
    "sharing": lambda n: [[]] * 2 if n else [[], []],
}


def family(function=lambda _, params: params["x"] > 3):
    return Traced(function, LINE, direction="maximize", version="1")


def all_fingerprints():
    return [object_fingerprint(make(0)) for make in MAKERS.values()]


@pytest.mark.parametrize("name", MAKERS)
def test_different_examples_are_told_apart(name, tmp_path):
    make, cache = MAKERS[name], tmp_path / "cache"
    for n, entries in [(0, 1), (0, 1), (1, 2)]:
        result = et.tune(family(), [make(n)], cache=cache)
        assert len(list(cache.iterdir())) == entries
    result.save(tmp_path / "result.json")
    record = et.load(tmp_path / "result.json", family=family())._record
    with pytest.raises(et.InputError, match="not the examples"):
        record.get_resampler([make(0)])
    assert record.get_resampler([make(1)])


@pytest.mark.slow
def test_another_process_takes_the_same_fingerprints():
    code = "from test_fingerprint import all_fingerprints; print(*all_fingerprints())"
    settings = {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | settings)
    there = dict(zip(MAKERS, printed.decode().split(), strict=True))
    assert there == dict(zip(MAKERS, all_fingerprints(), strict=True))


def test_using_an_example_does_not_change_its_fingerprint():
    example = [MAKERS[name](1) for name in ("path", "columns", "sparse", "hidden state", "mask")]
    before = object_fingerprint(example)
    path, frame, matrix, secretive, masked = example
    assert all([hash(path), frame["b"].sum(), matrix.has_sorted_indices, secretive.doubled])
    assert repr(masked)
    assert object_fingerprint(example) == before


@pytest.mark.parametrize("kind", [list, tuple, frozenset, Slots])
def test_deep_and_shared_structure_is_read_a_few_times(kind, monkeypatch):
    def tower(bottom):
        for _ in range(1500):
            bottom = kind((bottom, bottom))
        return bottom

    digests, joined = [], _fingerprint._joined
    monkeypatch.setattr(_fingerprint, "_joined", lambda each: digests.append(0) or joined(each))
    first = object_fingerprint(tower(0))
    assert len(digests) < 10 * 1500
    assert first.startswith(OF_OBJECTS)
    assert first == object_fingerprint(tower(0)) != object_fingerprint(tower(1))


@pytest.mark.parametrize("make", [lambda: (n for n in [1]), lambda: iter([1]), threading.Lock])
def test_what_cannot_be_read_is_neither_cached_nor_verified(make, tmp_path):
    with pytest.warns(UserWarning, match="not cached: an example holds an object of type"):
        result = et.tune(family(), [make()], cache=tmp_path)
    assert not list(tmp_path.iterdir())
    result.save(tmp_path / "result.json")
    loaded = et.load(tmp_path / "result.json", family=family())
    with pytest.warns(UserWarning, match="cannot verify"):
        loaded._record.get_resampler([make()])


def test_an_object_that_raises_is_unreadable():
    class Touchy:
        def __getattribute__(self, name):
            raise KeyError(name)

    assert object_fingerprint([Touchy()]) == "unreadable:an object that raises KeyError"


def test_a_result_with_a_plain_fingerprint_knows_its_examples():
    record = et.tune(family(), [{"a": 1}])._record
    record.known_fingerprint = plain_fingerprint([{"a": 1}])
    assert record.get_resampler([{"a": 1}])
    with pytest.raises(et.InputError, match="not the examples"):
        record.get_resampler([{"a": 2}])


def test_the_cache_tells_the_name_of_a_column_from_its_place(tmp_path):
    frame = pd.DataFrame({"1": [0, 1, 8, 9], "0": [0, 8, 1, 9]})
    for column, loss in [(0, 0), ("0", Fraction(1, 2))]:
        mix = Linkage(["single:m", "complete:m"], metrics={"m": ("cityblock", [column])})
        assert et.tune(mix, [Points(frame, list("aabb"))], cache=tmp_path).score == loss
