"""The public readers of points, distances and candidate pairs."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import seeded
from scipy.spatial.distance import pdist, squareform

import exactune as et
from exactune.clustering import Linkage, read_distances, read_points, read_record_pairs

NAMES = [f"S{number:02}" for number in range(12)]
KINDS = [["ash", "elm", "oak"][number // 4] for number in range(12)]
X = seeded(50).normal(size=(12, 2)).round(3) + np.arange(12)[:, None] // 4 * 2
POINTS = pd.DataFrame({"sample": NAMES, "x": X[:, 0], "y": X[:, 1]})
LABELS = pd.DataFrame({"sample": NAMES, "kind": KINDS})
SQUARE = pd.DataFrame(squareform(pdist(X)), NAMES, NAMES)
PAIRS = pd.DataFrame(
    [(a, b, SQUARE[a][b]) for a, b in combinations(NAMES, 2)], columns=["a", "b", "distance"]
)
MIX, SETTING = (
    Linkage(["average"], cut="threshold", loss="pooled_pair_f1"),
    {"average": 1, "threshold": 2},
)
RELEASED = Path(__file__).parents[1] / "released" / "b87f661"


@pytest.fixture(autouse=True)
def _in_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def saved(frame, name="data.csv", **options):
    frame.to_csv(name, **{"index": False} | options)
    return name


def score(examples):
    return et.evaluate(MIX, examples, SETTING)


EXPECTED = score(read_points(POINTS.assign(kind=KINDS), label="kind"))


@pytest.mark.parametrize("form", ["points", "square", "list", "candidates"])
@pytest.mark.parametrize("seed", range(25))
def test_names_and_orders_change_nothing(form, seed):
    rng = seeded(seed, 51)

    def mixed(frame, name, *, moves_columns=True):
        frame = frame.iloc[rng.permutation(len(frame))].reset_index(drop=True)
        frame = frame[rng.permutation(frame.columns)] if moves_columns else frame
        return [saved(frame, name), frame, frame.to_dict("list")][
            rng.integers(3 - (form != "points"))
        ]

    own, theirs = rng.choice(["sample", "id", "Name", "rowIndex", "specimen"], 2).tolist()
    ids = dict(zip(NAMES, NAMES if seed % 2 else rng.permutation(900)[:12] + 100, strict=True))
    labels = LABELS.assign(sample=list(ids.values())).rename(columns={"sample": theirs})
    how = {"label": "kind", "labels": mixed(labels, "labels.csv")}
    pairs = PAIRS.assign(a=PAIRS["a"].map(ids), b=PAIRS["b"].map(ids))
    if form == "points":
        points = POINTS.assign(sample=list(ids.values())).rename(columns={"sample": own})
        read = read_points(mixed(points, "points.csv"), **how)
    elif form == "square":
        square = SQUARE.rename(index=ids, columns=ids).rename(columns=str).reset_index(names=own)
        read = read_distances(mixed(square, "square.csv"), **how)
    elif form == "list":
        read = read_distances(mixed(pairs, "list.csv", moves_columns=False), **how)
    else:
        read = read_record_pairs(mixed(pairs, "pairs.csv"), ["a", "b"], missing=9, **how)
    assert score(read) == EXPECTED > 0


@pytest.mark.parametrize("title", ["sample", "id", "specimen"])
@pytest.mark.parametrize("spoil", [str.lower, lambda name: name.replace("S03", "S33")])
def test_labels_whose_ids_are_not_the_points_are_refused(title, spoil):
    labels = pd.DataFrame({title: list(map(spoil, NAMES)), "kind": KINDS})[::-1]
    how = {"label": "kind", "labels": saved(labels, "labels.csv")}
    for read, data in (
        (read_points, saved(POINTS, "points.csv")),
        (read_distances, saved(SQUARE, "both.csv", index=True)),
        (read_distances, saved(SQUARE, "top.csv")),
        (read_distances, saved(PAIRS, "list.csv")),
    ):
        with pytest.raises(et.InputError, match="lacks"):
            read(data, **how)


def test_a_list_of_pairs_gives_its_points_no_order():
    Path("labels.txt").write_text("\n".join(KINDS))
    with pytest.raises(et.InputError, match=r"no order.*as-given"):
        read_distances(saved(PAIRS), labels="labels.txt")
    assert score(read_distances(saved(PAIRS), labels="labels.txt", as_given=True)) == EXPECTED


def test_whole_numbers_in_a_copy_of_the_table_stay_a_feature():
    table = saved(POINTS.assign(x=range(50, 98, 4), kind=KINDS)[["x", "y", "kind"]])
    assert read_points(table, labels=table, label="kind").reading.facts["columns"] == ["x", "y"]


@pytest.mark.parametrize("label", ["NA", "null", "?", "Ash"])
def test_a_missing_or_respelled_label_is_used_only_as_given(label):
    table = POINTS.assign(kind=[*KINDS[:-1], label])
    Path("labels.txt").write_text("\n".join(table["kind"]))
    for data, how in ((table, {"label": "kind"}), (saved(POINTS), {"labels": "labels.txt"})):
        with pytest.raises(et.InputError, match="as-given") as refusal:
            read_points(data, **how)
        assert repr(label) in str(refusal.value)
        assert read_points(data, as_given=True, **how)[0]._label_count == 4


def test_apply_takes_what_a_reader_returns():
    result = et.tune(MIX, read_points(POINTS.assign(kind=KINDS), label="kind"))
    new = read_points(
        POINTS.assign(batch=["p", "q"] * 6)[["y", "batch", "sample", "x"]], group="batch"
    )
    assert new.reading.facts["rows"] == {"sample": NAMES, "batch": ["p", "q"] * 6}
    assert [result.apply(new)[start::2].tolist() for start in (0, 1)] == [
        result.apply(X[start::2]).tolist() for start in (0, 1)
    ]
    with pytest.raises(et.InputError, match="pass it whole"):
        result.apply(new[1:])


def test_a_named_key_names_the_new_rows():
    new = read_points(POINTS.assign(ticket=range(40, 52)), key="ticket").reading.facts
    assert (list(new["rows"]), new["columns"]) == (["ticket"], ["x", "y"])


def test_a_released_command_result_standardises_in_python_too():
    result, table = et.load(RELEASED / "command.json"), pd.read_csv(RELEASED / "points.csv")
    assert "standardize=True" in repr(result.family)
    found = result.apply(table, n_clusters=3)
    assert (result.apply(table.assign(a=table["a"] * 1024), n_clusters=3) == found).all()
    label = next(title for title in table if title not in ("a", "b", "c", "batch", "id"))
    examples = read_points(RELEASED / "points.csv", label=label, group="batch")
    assert "optimum" in result.cross_validate(2, examples=examples)


def candidates(data, pairs=None, **how):
    return read_record_pairs(data, pairs, **{"missing": 9, "label": "kind", "labels": LABELS} | how)


@pytest.mark.parametrize("names", [[None, None], ["rec_id_1", "rec_id_2"]])
def test_pairs_in_the_index_with_numbered_distances(names):
    frame = PAIRS.set_index(["a", "b"]).rename_axis(names).set_axis([0], axis=1)
    assert (
        score(candidates(frame))
        == score(candidates(saved(frame, index=True), ["1", "2"]))
        == EXPECTED
    )
    wide = saved(pd.concat([frame] * 3, axis=1, ignore_index=True), index=True)
    assert candidates(wide, ["1", "2"]).reading.facts["columns"] == ["0", "1", "2"]


def test_pairs_without_a_header_keep_their_first_row():
    assert (
        "66 candidate pairs" in candidates(saved(PAIRS, header=False), ["1", "2"]).reading.notes[0]
    )


def test_of_splinks_columns_only_distances_are_used():
    table = PAIRS.rename(columns={"a": "unique_id_l", "b": "unique_id_r"})
    table = table.assign(
        age_l=30, age_r=41, match_key=0, source_dataset_l="crm", source_dataset_r="crm"
    )
    assert candidates(table).reading.facts["columns"] == ["distance"]
    for title in ("match_probability", "gamma_name", "name_sim"):
        with pytest.raises(et.InputError, match=f"'{title}' holds similarities"):
            candidates(table.assign(**{title: 1}))
    with pytest.raises(et.InputError, match=r"source_dataset_r.*prefix"):
        candidates(table.assign(source_dataset_r="billing"))


def test_a_distance_below_zero_by_rounding_is_zero():
    first, second = (
        candidates(PAIRS.assign(distance=[least, *PAIRS["distance"][1:]]), ["a", "b"])[0]
        for least in (0, -2.2e-16)
    )
    np.testing.assert_equal(first._content(), second._content())


def test_records_whose_ids_are_spelled_otherwise_are_refused():
    labels = LABELS.assign(sample=[*NAMES[:-1], NAMES[-1].lower()])
    with pytest.raises(et.InputError, match=r"'S11'.*'s11'"):
        candidates(PAIRS, ["a", "b"], labels=labels)
    both = LABELS.assign(twin=NAMES[::-1])
    with pytest.raises(et.InputError, match="--key"):
        candidates(PAIRS, ["a", "b"], labels=both)
    assert score(candidates(PAIRS, ["a", "b"], labels=both, key="sample")) == EXPECTED
