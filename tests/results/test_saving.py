import json
import os
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from saved_cases import CASES, POINTS, X

import exactune as et
from exactune.alignment import Aligner, Pair
from exactune.clustering import Linkage
from exactune.custom._family._base import CustomFamily
from exactune.pricing import Tariff

SAVED = Path(__file__).parents[1] / "saved"


def opened(path, family):
    return et.load(path, family=family if isinstance(family, CustomFamily) else None)


@pytest.mark.parametrize("name", CASES)
def test_a_result_survives_saving(name, tmp_path):
    family, examples, options, (data, how) = CASES[name]
    result = et.tune(family, examples, **options)
    stable = result.stable()
    result.save(tmp_path / "result.json")
    loaded = opened(tmp_path / "result.json", family)
    assert (loaded, loaded.stable()) == (result, stable)
    assert np.all(loaded.apply(data, **how) == result.apply(data, **how))
    assert loaded.cross_validate(examples=examples) == result.cross_validate()
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (tmp_path / "result.json").read_text()


@pytest.mark.parametrize("name", CASES)
def test_a_file_of_version_1_opens_whole(name):
    family, examples, options, (data, how) = CASES[name]
    loaded = opened(SAVED / "1" / f"{name}.json", family)
    fresh = et.tune(family, examples, **options)
    assert (loaded.score, loaded.space, loaded.status) == (fresh.score, fresh.space, "optimal")
    # The smooth fit and the ending of an aligner's baselines are newer than most stored results.
    former = {name.removesuffix("-like") for name in fresh.baselines} - {"fitted"}
    assert loaded.baselines.keys() - {"fitted"} == former
    assert (
        et.evaluate(loaded.family, examples, loaded.exact_params, weights=options.get("weights"))
        == loaded.score
    )
    assert np.all(loaded.apply(data, **how) == fresh.apply(data, params=loaded.exact_params, **how))
    assert loaded.stable().keys() == loaded.stable(examples=examples).keys() == loaded.params.keys()


def test_resampling_needs_the_same_examples():
    loaded = et.load(SAVED / "1" / "linkage.json")
    for result in (loaded, pickle.loads(pickle.dumps(loaded))):
        with pytest.raises(et.InputError, match="examples="):
            result.cross_validate()
        with pytest.raises(et.InputError, match="not the examples"):
            result.plot(examples=POINTS[::-1])


def test_a_function_must_be_passed_again(tmp_path):
    family = Linkage(["single:own"], metrics={"own": lambda u, v: abs(u - v).sum()})
    et.tune(family, POINTS).save(path := tmp_path / "own.json")
    with pytest.raises(et.InputError, match="family="):
        et.load(path).apply(X, n_clusters=2)
    assert len(et.load(path, family=family).apply(X, n_clusters=2)) == len(X)
    with pytest.raises(et.InputError, match="is not"):
        et.load(path, family=Linkage(["single"]))


def test_a_matrix_outlives_its_file(tmp_path):
    (matrix := tmp_path / "matrix.txt").write_text("A C\nA 2 -1.5\nC -1 3\n")
    result = et.tune(Aligner(matrix), [Pair("AC-CA", "ACAC-")])
    result.save(tmp_path / "result.json")
    matrix.unlink()
    assert et.load(tmp_path / "result.json").apply(("ACCA", "CA")) == result.apply(("ACCA", "CA"))


TEXT = (SAVED / "1" / "tariff.json").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT[:200], "damaged"),
        ("", "damaged"),
        ("[" * 10**5, "damaged"),
        (TEXT.replace('"optimal"', '"gap"'), "damaged or was edited"),
        (re.sub(r'"version": \d', '"version": 9', TEXT), "newer version 9; upgrade"),
        ('{"params": {}}', "no saved result"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (path := tmp_path / "bad.json").write_text(text)
    with pytest.raises(et.InputError, match=f"bad.json: .*{message}"):
        et.load(path)


def test_a_file_may_be_saved_again_by_an_editor(tmp_path):
    (path := tmp_path / "wide.json").write_text(json.dumps(json.loads(TEXT), indent=8), "utf-8-sig")
    assert et.load(path) == et.load(SAVED / "1" / "tariff.json")


def test_a_failed_save_loses_nothing(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "result.json").write_text("older")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(et.InputError, match="No space"):
        et.load(SAVED / "1" / "tariff.json").save(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["older"]


def test_a_baseline_that_no_float_holds_stays_exact(tmp_path):
    buyers = [[0, 0, 5]] * 4
    result = et.tune(Tariff(), buyers)
    assert result.baselines["unit price"].params["unit"] == pytest.approx(5 / 3, rel=1e-10)
    assert result.cross_validate(2)["unit price"].score == 5
    result.save(tmp_path / "result.json")
    assert et.load(tmp_path / "result.json")._record.named_settings()["unit price"]["unit"] * 3 == 5
