"""`exactune clustering --pairs`, and `exactune apply` with its result."""

import io
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import seeded
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import pair_confusion_matrix

FLAGS = ["--pairs", "left,right", "--missing", "1", "--no-validate"]
ENTITIES = ["--labels", "records.csv", "--label", "person"]
PEOPLE = np.arange(48) // 2


@pytest.fixture(autouse=True)
def pairs(_in_scratch_folder):
    """Eight blocks of three people with two records each. Some cities are unknown."""
    rng = seeded(41)
    left, right = np.array([(a, b) for a, b in combinations(range(48), 2) if a // 6 == b // 6]).T
    name, city = 0.7 * rng.random((2, len(left))) + 0.3 * (PEOPLE[left] != PEOPLE[right])
    city[::11] = np.nan
    table = pd.DataFrame({"left": left + 1, "right": right + 1, "name": name, "city": city})
    table.to_csv("pairs.csv", index=False)
    pd.DataFrame({"record": np.arange(48) + 1, "person": PEOPLE}).to_csv("records.csv")
    return table


def test_the_clusters_are_scipys_and_have_the_reported_precision(pairs, answer, command):
    found = answer("pairs.csv", *FLAGS, *ENTITIES, "--save", "result.json")
    params, square = found["params"], np.ones((48, 48))
    mixed = params["name"] * pairs["name"] + params["city"] * pairs.city.fillna(1)
    square[pairs.left - 1, pairs.right - 1] = mixed
    tree = linkage(squareform(square, checks=False), "average")
    expected = fcluster(tree, params["threshold"], "distance")
    applied = pd.read_csv(io.StringIO(command("apply", "result.json", "pairs.csv").stdout))
    assert adjusted_rand_score(expected[applied.id - 1], applied.cluster) == 1
    (_, false), (missed, right) = pair_confusion_matrix(PEOPLE, expected)
    assert (found["status"], found["examples"]) == ("optimal", 8)
    assert (found["precision"], found["recall"], 1 - found["score"]) == pytest.approx(
        (right / (right + false), right / (right + missed), right / (right + (false + missed) / 2))
    )


def test_other_ways_to_save_the_pairs_give_the_same_score(pairs, answer):
    expected = answer("pairs.csv", *FLAGS, *ENTITIES)["score"]
    mirrored = pairs.rename(columns={"left": "right", "right": "left"})
    pd.concat([pairs, mirrored]).to_csv("twice.csv", na_rep="NA")
    pairs.astype({"left": float}).to_csv("german.csv", sep=";", index=False)
    pairs.to_parquet("pairs.parquet")
    pairs.to_excel("pairs.xlsx", index=False)
    # This one is large enough to be read in bulk.
    pd.concat([pairs] * 150).to_csv("large.csv", index=False)
    for file in ("twice.csv", "german.csv", "pairs.parquet", "pairs.xlsx", "large.csv"):
        assert answer(file, *FLAGS, *ENTITIES)["score"] == expected
    marked = pairs.assign(match=PEOPLE[pairs.left - 1] == PEOPLE[pairs.right - 1])
    marked.set_index(["left", "right"]).rename_axis([None, None]).to_csv("marked.csv")
    assert answer("marked.csv", *FLAGS, "--pairs", "1,2", "--label", "match")["score"] == expected


def test_it_counts_the_true_pairs_that_no_block_holds(command, answer):
    setting = "name=0.5,city=0.5,threshold=0.5"
    before = answer("pairs.csv", *FLAGS, *ENTITIES, "--at", setting)
    with Path("records.csv").open("a") as file:
        file.write("48,49,0\n")
    done = command("clustering", "pairs.csv", *FLAGS, *ENTITIES)
    assert "always missed: 2 of 26" in done.stdout
    after = answer("pairs.csv", *FLAGS, *ENTITIES, "--at", setting)
    assert after["recall"] == pytest.approx(before["recall"] * 24 / 26)


def test_no_validate_finds_no_stable_setting(answer, monkeypatch):
    monkeypatch.setattr("exactune._results.Definition.stable_setting", None)
    assert answer("pairs.csv", *FLAGS, *ENTITIES)["precision"] > 0.5


def test_similarities_are_refused(pairs, command, refusal):
    pairs.assign(name=1.0 * (PEOPLE[pairs.left - 1] == PEOPLE[pairs.right - 1])).to_csv("pairs.csv")
    assert "like similarities" in refusal("pairs.csv", *FLAGS, *ENTITIES)
    assert command("clustering", "pairs.csv", *FLAGS, *ENTITIES, "--as-given").returncode == 0


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,b,0.1,1\nb,a,0.2,1", "rows 2 and 3 give one pair different distances"),
        ("a,b,0.1,1\nb,c,-1,0", "row 3, column 'name' is -1"),
        ("a,b,0.1,1\nc,c,0.5,0", "pairs a record with itself"),
        ("a,b,0.1,1\n,c,0.5,0", "row 3, column 'left' is empty"),
        ("a,b,0.1,1\nb,c,0.5,maybe", "holds 'maybe'"),
        (
            "a,b,0.1,1\nb,c,0.2,1\na,c,0.5,0",
            "row 4, column 'match' says that the two records differ",
        ),
        ("a,b,0.1,0\nb,c,0.2,0", "nothing to learn"),
    ],
)
def test_bad_tables_of_pairs(refusal, rows, message):
    Path("bad.csv").write_text(f"left,right,name,match\n{rows}\n")
    assert message in refusal("bad.csv", *FLAGS, "--label", "match")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("record,person\nx,a\ny,b", "no column has the ids"),
        ("record,person\n1,a\n2,b\n1,c", "repeats '1' with another label"),
        ("record,age,person\n1,3,a\n2,4,a", "could be those of 'record', 'age'"),
    ],
)
def test_bad_tables_of_records(refusal, table, message):
    Path("records.csv").write_text(table)
    assert message in refusal("pairs.csv", *FLAGS, *ENTITIES)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (FLAGS[:2], "--missing 1"),
        (FLAGS[2:], "needs --pairs"),
        ([*FLAGS, "--pairs", "left"], "two columns of ids"),
        ([*FLAGS, "--missing", "name=1"], "no distance for 'city'"),
        ([*FLAGS, "--cut", "count"], "leave out --cut"),
        ([*FLAGS, "--standardize"], "not for --pairs"),
    ],
)
def test_bad_options(refusal, flags, message):
    assert message in refusal("pairs.csv", *flags, *ENTITIES)
