"""`exactune cuts`, `exactune blend`, and `exactune apply` on their results."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import seeded

import exactune as et
from exactune.classification import Blend, ClassWeights, CutPoints, Predictions

KINDS = ["=cat", "dog", "eel"]
RNG = seeded(0)
PLACES = RNG.integers(0, 3, 40)
LABELS = np.array(KINDS)[PLACES]
IDS = [f"{row:03}" for row in range(40)]
VALUES = {name: (PLACES + RNG.normal(0, 0.6, 40)).round(2) for name in "ab"}
TABLES = {
    name: (RNG.dirichlet([1] * 3, 40) * 0.8 + 0.2 * np.eye(3)[PLACES]).round(4) for name in "ab"
}


@pytest.fixture(autouse=True)
def _files(_in_scratch_folder):
    columns = {"id": IDS, "grade": PLACES * 1.0, "kind": LABELS, "n": PLACES + 1, **VALUES}
    pd.DataFrame(columns).to_csv("all.csv", index=False)
    pd.DataFrame({"id": IDS, "kind": LABELS}).to_csv("labels.csv", index=False)
    for name, order in [("a", 1), ("b", -1)]:
        frame = pd.DataFrame(TABLES[name], pd.Index(IDS, name="id"), KINDS)
        frame.iloc[::order, ::order].to_csv(f"{name}.csv")
        np.save(f"{name}.npy", TABLES[name])


@pytest.fixture
def tuned(command):
    def run(line):
        done = command(*line.split(), "--json", "--no-validate", "--save", "result.json")
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return run


CASES = {
    "cuts all.csv --label grade --columns a --metric qwk --weight n": (
        (CutPoints(metric="qwk"), VALUES["a"], PLACES, PLACES + 1),
        "all.csv",
    ),
    "cuts all.csv --label kind --classes =cat,dog,eel --columns a,b --group n": (
        (CutPoints(["a", "b"], metric="accuracy"), VALUES, LABELS, None),
        "all.csv",
    ),
    "blend a=a.csv b=b.csv --labels labels.csv --label kind --metric f1_macro": (
        (Blend(["a", "b"], metric="f1_macro"), TABLES, LABELS, None),
        "a.csv b.csv",
    ),
    "blend a.npy b.npy --labels labels.csv --label kind": (
        (Blend(["a", "b"]), TABLES, LABELS, None),
        "a=a.csv b=b.csv",
    ),
    "blend b.csv --labels labels.csv --label kind --metric balanced_accuracy": (
        (ClassWeights(metric="balanced_accuracy"), TABLES["b"], LABELS, None),
        "b.npy",
    ),
}


@pytest.mark.parametrize("line", CASES)
def test_a_command_agrees_with_python_and_its_result_applies(tuned, command, line):
    (family, scores, labels, weights), new = CASES[line]
    result = et.tune(
        family, Predictions(scores, labels, classes=np.unique(labels)), weights=weights
    )
    answer = tuned(line)
    assert (answer["score"], answer["params"]) == (float(result.score), result.params)
    expected = result.apply(scores, params="optimum").tolist()
    exec(answer["exports"]["python"]["code"], code := {})
    assert code["predict"](scores).tolist() == expected
    rows = command("apply", "result.json", *new.split()).stdout.splitlines()
    assert [row.split(",")[1] for row in rows[1:]] == [str(x).replace("=", "'=") for x in expected]
    assert rows[1].startswith("1," if "npy" in new else "000,")


def test_the_text_has_held_out_scores_and_code(command):
    done = command(
        "cuts",
        "all.csv",
        "--label",
        "grade",
        "--columns",
        "a",
        "--metric",
        "qwk",
        "--for",
        "python",
    )
    for part in ["Proved optimal", "held out", "rounding", "np.searchsorted"]:
        assert part in done.stdout
    assert "mean" not in done.stdout


def test_two_classes_with_a_probability_per_model_and_costs_by_name(tuned):
    Path("two.csv").write_text("y,p,q\nno,0.2,0.9\nyes,0.4,0.9\nno,0.6,0.1\nyes,0.7,0.4\n")
    assert tuned("blend two.csv --label y --columns p,q")["score"] == 1
    Path("costs.csv").write_text("true,yes,no\nyes,0,9\nno,1,0\n")
    answer = tuned("cuts two.csv --label y --columns p --costs costs.csv")
    assert (answer["params"], answer["score"]) == ({"cut1": 0.3}, 0.25)


def test_a_blend_for_two_classes_tunes_its_threshold_and_applies_it(tuned, command):
    Path("two.csv").write_text("y,p,q\nok,0.1,0.2\nbad,0.3,0.4\nok,0.2,0.1\nbad,0.4,0.2\n")
    answer = tuned("blend two.csv --label y --columns p,q --classes ok,bad --metric f1")
    assert (answer["score"], list(answer["params"])) == (1, ["p", "q", "cut1"])
    assert command("apply", "result.json", "two.csv").stdout.split()[1:3] == ["1,ok", "2,bad"]


def test_the_key_is_named_and_doubts_are_overridden_by_options(tuned, command):
    Path("a.csv").write_text("id,case,y,p\n1,u,0,0.1\n2,v,1,0.8\n3,w,1,0.7\n")
    Path("b.csv").write_text("id,case,y,p\n1,v,1,0.9\n2,u,0,0.2\n3,w,0,0.6\n")
    assert "--key" in command("cuts", "a.csv", "b.csv").stderr
    assert "--as-given" in command("cuts", "a.csv", "b.csv", "--key", "case").stderr
    assert tuned("cuts a.csv b.csv --key case --as-given")["score"] == 1
    done = command("apply", "result.json", "a.csv", "b.csv", "--key", "case", "--as-given")
    assert done.stdout.split() == ["case,class", "u,0", "v,1", "w,1"]


def test_a_class_that_only_the_columns_name_is_kept(tuned):
    Path("few.csv").write_text("y,u,v,w\nu,0.5,0.2,0.3\nv,0.1,0.4,0.5\n")
    assert tuned("blend few.csv --label y")["classes"] == ["u", "v", "w"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\n007,", "\n7,", "has the id '007', which"),
        ("\n007,", "\n008,", "has the id '007', which b.csv lacks"),
        ("dog", "hound", "no column for the classes 'dog'"),
        ("\n007,0", "\n007,x", "row 34, column 'eel'"),
    ],
)
def test_files_that_do_not_match_are_refused(command, old, new, message):
    Path("b.csv").write_text(Path("b.csv").read_text().replace(old, new))
    done = command("blend", "a.csv", "b.csv", "--labels", "labels.csv", "--label", "kind")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_the_predictions_column_is_not_guessed_among_several(command):
    assert "--columns" in command("cuts", "all.csv", "--label", "grade").stderr


@pytest.mark.parametrize("classes", [2, 3])
def test_one_file_for_a_blend_of_two_is_refused(command, tuned, classes):
    for name in ("a", "b", "labels"):
        frame = pd.read_csv(f"{name}.csv").drop(columns=KINDS[classes:], errors="ignore")
        frame.replace("eel", KINDS[classes - 1]).to_csv(f"{name}.csv", index=False)
    tuned("blend a.csv b.csv --labels labels.csv --label kind")
    assert "pass a file for each: a=FILE b=FILE" in command("apply", "result.json", "a.csv").stderr
