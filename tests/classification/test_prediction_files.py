"""Predictions and costs as other tools write them."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import seeded

import exactune as et
from exactune.classification import (
    Blend,
    CutPoints,
    Predictions,
    read_costs,
    read_new_predictions,
    read_predictions,
)

RNG = seeded(0)
PLACES = RNG.integers(0, 3, 40)
KINDS = ["cat", "dog", "fox"]
TABLES = {n: (0.8 * RNG.dirichlet([1] * 3, 40) + 0.2 * np.eye(3)[PLACES]).round(4) for n in "ab"}
Y = (RNG.random(40) < 0.3).astype(int)
P = np.clip(0.25 + 0.45 * Y + RNG.normal(0, 0.15, 40), 0.01, 0.99).round(3)
WORDS = np.where(Y, "fraud", "ok")
IDS = np.arange(1, 41)
BLEND, THRESHOLD = Blend(["a", "b"]), CutPoints(metric="balanced_accuracy")


@pytest.fixture(autouse=True)
def _in_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def saved(columns, name="p.csv", **options):
    pd.DataFrame(columns).to_csv(name, index=False, **options)
    return name


def model(name, key="id", titles=KINDS, kinds=KINDS):
    scores = dict(zip(titles, TABLES[name].T, strict=True))
    return pd.DataFrame({key: IDS, "obs": np.array(kinds)[PLACES], **scores})


def blended(rows):
    return et.evaluate(BLEND, rows, {"a": 0.3, "b": 0.7})


@pytest.mark.parametrize("seed", range(60))
def test_renamed_and_shuffled_tables_give_the_same_result_or_name_the_cause(seed):
    rng, data = seeded(seed), {}
    kinds = rng.permutation([KINDS, ["poor", "average", "good"], ["1", "2", "10"]][seed % 3])
    keys = ["id", "rowIndex", ".row", "patient", "Sample No"]
    has_keys, is_shuffled = rng.random(2) < 0.8
    for name in "ab":
        form = rng.choice(["{}", "p_{}", ".pred_{}", "prob({})", "{} score"])
        frame = model(name, key := str(rng.choice(keys)), list(map(form.format, kinds)), kinds)
        frame = frame.assign(fold=rng.integers(1, 4, 40), pred=rng.choice(kinds, 40))
        frame = frame.drop(columns=[] if has_keys else key)
        frame = frame.iloc[rng.permutation(40) if is_shuffled else slice(None)]
        frame = frame[rng.permutation(frame.columns)].reset_index(drop=True)
        data[name] = [saved(frame, f"{name}.csv"), frame, frame.to_dict("list")][rng.integers(3)]
    if is_shuffled and not has_keys:
        with pytest.raises(et.InputError, match=r"column 'obs' holds .* but the same row"):
            read_predictions(data)
    else:
        assert blended(read_predictions(data)) == blended(Predictions(TABLES, PLACES))


FORMS = {
    "caret": {"pred": WORDS[::-1], "obs": WORDS, "fraud": P, "ok": 1 - P, "rowIndex": IDS},
    "tidymodels": {
        "id": [f"Fold{row % 5}" for row in IDS],
        ".pred_fraud": P,
        ".pred_ok": 1 - P,
        ".row": IDS,
        ".pred_class": WORDS[::-1],
        "truth": WORDS,
    },
    "H2O": {"predict": Y[::-1], "p0": 1 - P, "p1": P, "y": Y},
    "a lone named column": {"y": WORDS, "prob_fraud": P},
    "the other class's": {"y": WORDS, "prob_ok": 1 - P},
}


@pytest.mark.parametrize("form", FORMS)
def test_other_tools_files_are_read_for_tuning_and_applying(form):
    plain = et.tune(THRESHOLD, Predictions(P, Y))
    result = et.tune(THRESHOLD, read_predictions(saved(FORMS[form])))
    assert result.score == plain.score
    new = read_new_predictions(saved(dict(reversed(FORMS[form].items()))), result)
    assert [each in ("fraud", 1) for each in result.apply(new)] == plain.apply(P).tolist()
    assert new.reading.facts.get("id_title") == {"caret": "rowIndex", "tidymodels": ".row"}.get(
        form
    )


def test_kaggles_predictions_have_the_labels_title():
    train = saved({"id": IDS, "age": IDS % 7, "target": Y}, "train.csv")
    rows = read_predictions(saved({"id": IDS[::-1], "target": P[::-1]}), labels=train)
    assert et.tune(THRESHOLD, rows) == et.tune(THRESHOLD, Predictions(P, Y))


def test_wekas_confidence_is_no_probability_of_one_class():
    weka = {"inst#": IDS, "actual": WORDS, "predicted": np.where(P > 0.5, "fraud", "ok")}
    with pytest.raises(et.InputError, match="whichever class 'predicted' holds"):
        read_predictions(saved(weka | {"prediction": np.maximum(P, 1 - P)}))


@pytest.mark.parametrize("labels", [Y, WORDS])
def test_a_table_without_a_header_keeps_every_row(labels):
    rows = read_predictions(saved({"y": labels, "p": P}, header=False), label="1")
    result = et.tune(THRESHOLD, rows)
    assert (len(rows), result.score) == (40, et.tune(THRESHOLD, Predictions(P, Y)).score)
    new = read_new_predictions(saved({"p": P}, header=False), result, columns=["1"])
    assert result.apply(new).tolist() == result.apply(P).tolist()


def test_tables_without_headers_must_agree_in_their_labels():
    a = saved({"y": Y, "p": P}, "a.csv", header=False)
    b = saved({"y": Y[::-1], "p": P[::-1]}, "b.csv", header=False)
    assert len(read_predictions({"a": a, "b": a}, label="1")) == 40
    with pytest.raises(et.InputError, match=r"but the same row of a\.csv"):
        read_predictions([a, b], label="1")


def test_models_in_different_orders_need_labels_with_ids():
    a, b = (model(name).drop(columns="obs") for name in "ab")
    with pytest.raises(et.InputError, match="the array has no ids to follow"):
        read_predictions({"a": a, "b": b[::-1]}, labels=np.array(KINDS)[PLACES])


def test_what_was_read_carries_its_weights_and_groups_and_no_folder(tmp_path):
    file = tmp_path / saved({"id": IDS, "y": Y, "p": P, "n": IDS % 3, "ward": IDS % 4})
    rows = pickle.loads(pickle.dumps(read_predictions(file, weight="n", group="ward")))
    result = et.tune(THRESHOLD, rows)
    plain = et.tune(THRESHOLD, Predictions(P, Y), weights=IDS % 3, groups=IDS % 4)
    assert result.cross_validate(2) == plain.cross_validate(2)
    assert rows.reading.ids[:2] == ["1", "2"]
    result.save("r.json")
    result.report("r.html")
    assert tmp_path.name not in Path("r.json").read_text() + Path("r.html").read_text()
    with pytest.raises(et.InputError, match="no labels"):
        et.tune(THRESHOLD, read_new_predictions(file, result))


def test_a_frames_ordered_labels_keep_their_order():
    grades = pd.Categorical.from_codes(PLACES, ["poor", "fair", "good"], ordered=True)
    rows = read_predictions(pd.DataFrame({"y": grades, "p": PLACES + P}))
    assert et.tune(CutPoints(metric="qwk"), rows).apply([-9, 9]).tolist() == ["poor", "good"]


def test_costs_are_read_by_name_from_either_side():
    costs = {"poor": {"poor": 0, "average": 1}, "average": {"poor": 5, "average": 0}}
    Path("usual.csv").write_text("true,average,poor\npoor,1,0\naverage,0,5\n")
    Path("turned.csv").write_text("Predicted,poor,average\npoor,0,5\naverage,1,0\n")
    Path("moved.csv").write_text("poor,average,true\n0,1,poor\n5,0,average\n")
    assert read_costs("moved.csv") == read_costs("usual.csv") == read_costs("turned.csv") == costs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("predicted/true,0,1\n0,0,1\n1,5,0", "either side"),
        ("true,0,1\n0,1,0\n1,-5,3", "like a gain"),
        ("true,0,2\n0,0,1\n1,5,0", "one row and one column"),
        ("true,0,1\n0,0,1\n1,5,0\n1.0,5,0", "named twice"),
    ],
)
def test_doubtful_costs_are_refused(text, message):
    Path("costs.csv").write_text(text)
    with pytest.raises(et.InputError, match=message):
        read_costs("costs.csv")
