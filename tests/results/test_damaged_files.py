"""Seeded fuzzing of the readers of the cache and of saved results."""

import gzip
import json
import random
from contextlib import suppress
from pathlib import Path

import pytest
from mutations import damaged_bytes, damaged_value
from saved_cases import CASES

import exactune as et
from exactune._results._saved import _checksum
from exactune._runtime._cache import Cache
from exactune.clustering import Linkage
from exactune.custom import LinearObjective, Traced
from exactune.custom._family._base import CustomFamily

SAVED = Path(__file__).parents[1] / "saved" / "1"
PLANE = et.Space.box(x=(0, 9), y=(0, 9))


def payment(value, params):
    price = params["x"] + 2 * params["y"]
    return price if price <= value and params["x"] > 1 else 0


def cheapest(value, params):
    return (1, {"x": 1}) if params["x"] < params["y"] + value else (0, {"y": 1, "constant": value})


CACHED = {
    "linkage": CASES["linkage"][:3],
    "threshold": (Linkage(["ward", "single"], cut="threshold"), CASES["linkage"][1], {}),
    "aligner": (*CASES["aligner"][:2], {}),
    "traced": (Traced(payment, PLANE, direction="maximize", version="1"), [5, 8], {}),
    "walked": (
        LinearObjective(cheapest, PLANE, direction="maximize", version="1"),
        [2, 5],
        {"method": "walk"},
    ),
}


def read_entry(path):
    checksum, _, body = gzip.decompress(path.read_bytes()).partition(b"\n")
    return checksum, json.loads(body)


@pytest.mark.parametrize("name", CACHED)
def test_a_damaged_entry_is_computed_again(tmp_path, name):
    family, examples, options = CACHED[name]
    options, rng = options | {"cache": tmp_path, "n_jobs": 1}, random.Random(0)
    expected = et.tune(family, examples, **options)
    entries = {path: read_entry(path) for path in sorted(tmp_path.iterdir())}
    assert entries
    for turn in range(12):
        for path, (checksum, value) in entries.items():
            edited = checksum + b"\n" + json.dumps(damaged_value(value, rng)).encode()
            path.write_bytes(
                gzip.compress(edited) if turn % 2 else damaged_bytes(path.read_bytes(), rng)
            )
        assert et.tune(family, examples, **options) == expected
        assert {path: read_entry(path) for path in entries} == entries


@pytest.mark.parametrize(
    ("name", "forged"),
    [
        *(
            ("aligner", outline)
            for outline in (
                [[-5, 1], 0, -9],
                [[-5, 1, 0, 0], 0, -9],
                [[0, 0, 0], 0, -9],
                [[-5, 1, 0.5], 0, -9],
                [[-5, 1, 0], -9],
                [-9, -9],
                [True],
                {"a": 1},
            )
        ),
        ("traced", [[[1, 0]], [1], [], ""]),
        ("traced", [[[0, 0]], [0], [], ""]),
        # Edges are cached too, so this score has a length that suits neither them nor the plane.
        ("traced", [[[1, 0, 1, 1, 1]], [0], [], ""]),
        ("traced", [[[1, 0]], [], [[[], 0]], ""]),
        ("traced", [[[1, 0]], [], [], ""]),
        ("walked", [[[1, 0]], [], [[[[1, 1]], 0]], ""]),
        ("walked", [[[1, 0]], [], [[[], -1]], ""]),
    ],
)
def test_a_malformed_entry_with_a_right_checksum_is_computed_again(tmp_path, name, forged):
    family, examples, options = CACHED[name]
    options = options | {"cache": tmp_path, "n_jobs": 1}
    expected = et.tune(family, examples, **options)
    entries = {path: read_entry(path) for path in tmp_path.iterdir()}
    for path in entries:
        Cache(tmp_path).put(path.stem, forged)
    assert et.tune(family, examples, **options) == expected
    assert {path: read_entry(path) for path in entries} == entries


def write_with_checksum(path, content):
    if isinstance(content, dict):
        content.pop("checksum", None)
        content["checksum"] = _checksum(content)
    path.write_text(json.dumps(content))


@pytest.mark.parametrize("name", CASES)
def test_a_damaged_result_is_refused_or_works(tmp_path, name):
    family, _, _, (data, how) = CASES[name]
    own = family if isinstance(family, CustomFamily) else None
    original, path = (SAVED / f"{name}.json").read_bytes(), tmp_path / "result.json"
    rng, opened = random.Random(0), 0
    for turn in range(200):
        if turn % 4:
            write_with_checksum(path, damaged_value(json.loads(original), rng))
        else:
            path.write_bytes(damaged_bytes(original, rng))
        try:
            result = et.load(path, family=own)
        except et.InputError:
            continue
        opened += 1
        assert result.status in repr(result)
        assert result.params.keys() == set(result.space.names)
        with suppress(et.InputError):  # A metric, say, may be unknown.
            result.apply(data, **how)
    assert 0 < opened < 100


@pytest.mark.parametrize("number", ["1e999999999", "1/0", "9" * 5000, "nan", 1, None], ids=range(6))
def test_a_bad_number_is_refused(tmp_path, number):
    content = json.loads((SAVED / "tariff.json").read_text())
    write_with_checksum(path := tmp_path / "result.json", content | {"score": number})
    with pytest.raises(et.InputError, match="damaged"):
        et.load(path)
