import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import scale

import exactune as et
from exactune.clustering import Distances, Linkage, read_points

EXAMPLES = Path(__file__).parents[2] / "examples"
LEAVES = EXAMPLES / "simulated_leaves.csv"
CLUSTERING = f"clustering {LEAVES} --label kind --group batch"


@pytest.fixture
def run(command):
    def output(line):
        done = command(*line.split())
        assert done.returncode == 0, done.stderr
        return done.stdout

    return output


def test_labels_for_new_points(run):
    printed = json.loads(run(f"{CLUSTERING} --standardize --save r.json --report r.html --json"))
    result = et.load("r.json")
    assert (result.params, result.stable()) == (printed["params"], printed["stable"])
    assert "group &#39;B" in Path("r.html").read_text()

    new = pd.read_csv(LEAVES).head(30).assign(id=lambda table: "=" + table["id"].astype(str))
    new[["id", "weight", "width", "length"]].assign(age=range(30)).to_csv("new.csv", index=False)
    run("apply r.json new.csv --clusters 3 --use stable --out labels.csv")
    written = pd.read_csv("labels.csv")
    points = scale(new[["length", "width", "weight"]])
    assert list(written["cluster"]) == list(
        result.apply(points, params=result.stable(), n_clusters=3)
    )
    assert list(written["id"]) == list("'" + new["id"])


def test_groups_and_markets_are_treated_apart(run):
    run(f"{CLUSTERING} --standardize --no-validate --save r.json")
    written, result = (
        pd.read_csv(io.StringIO(run(f"apply r.json {LEAVES} --clusters 3"))),
        et.load("r.json"),
    )
    for _, batch in pd.read_csv(LEAVES).groupby("batch"):
        expected = result.apply(scale(batch[["length", "width", "weight"]]), n_clusters=3)
        assert list(written["cluster"][batch.index]) == list(expected)
    Path("days.csv").write_text("day,tea\nmon,4\ntue,4\n")
    run("items days.csv --demand unit --supply 1 --market day --save r.json")
    assert run("apply r.json days.csv").count("tea,3.99") == 2


def test_a_gain_within_the_noise_advises_the_baseline(run):
    labels = np.arange(120) % 2
    X = np.random.default_rng(0).normal(size=(120, 2)) + 20 * labels[:, None]
    pd.DataFrame(X, columns=["x", "y"]).assign(kind=labels).to_csv("easy.csv", index=False)
    line = "clustering easy.csv --label kind --subsample 20 --examples 10"
    assert "For new data, use 'ward': ward=1, single=0." in run(line)
    assert json.loads(run(f"{line} --json"))["advice"]["name"] == "ward"
    assert "held out" not in run(f"{line} --no-validate")
    assert "too few to tell" in run("clustering easy.csv --label kind")


def test_subsamples_of_different_groups_share_no_row():
    owners = {}
    for example in read_points(LEAVES, label="kind", subsample=40, examples=12):
        assert all(
            owners.setdefault(row, example.group) == example.group for row in example._origin.rows
        )
    assert len(set(owners.values())) == 5


def test_alignments_for_new_sequences(run):
    printed = run(f"alignment {EXAMPLES / 'simulated_proteins.sto'} --per-family 2 --save r.json")
    assert "held out" in printed
    Path("new.fa").write_text(">a\nHEAGAWGHEE\n>b\nPAWHEAE\n")
    rows = et.load("r.json").apply(("HEAGAWGHEE", "PAWHEAE"))
    assert run("apply r.json new.fa").split() == [">a", rows[0], ">b", rows[1]]
    run("alignment --pair HEAGAWGHEE PAWHEAE --report pair.html")
    assert "Click a region" in Path("pair.html").read_text()


def test_purchases_for_new_buyers(run):
    Path("old.csv").write_text("name,v1,v2\nAnn,10,2\nBob,10,10\nCy,1,0\n")
    assert "held out" not in run("tariff old.csv --values marginal --no-validate --save r.json")
    assert (
        run("apply r.json old.csv")
        == "buyer,quantity,tariff,payment\nAnn,1,1,10\nBob,2,1,20\nCy,0,,0\n"
    )
    assert "held out" in run("tariff old.csv --values marginal --save r.json")
    assert run("apply r.json old.csv") == run("apply r.json old.csv --use advised")
    assert run("apply r.json old.csv --use stable").count("\n") == 4


def test_new_buyers_are_read_as_the_old_ones_were(run, command):
    Path("old.csv").write_text("one,two,people\n10,12,30\n10,20,10\n")
    assert "multiples of 0.01" in run("tariff old.csv --values total --weight people --save r.json")
    Path("new.csv").write_text("one,two\n10,12\n10,20\n")
    assert run("apply r.json old.csv") == run("apply r.json new.csv")
    Path("long.csv").write_text("k,m,w,count\na,1,10,3\na,2,12,3\nb,1,10,1\nb,2,20,1\n")
    run("tariff long.csv --values total --form long --columns k,m,w --save r.json")
    done = command("apply", "r.json", "long.csv")
    assert [line[0] for line in done.stdout.splitlines()[1:]] == ["a", "b"]
    assert "--weight" not in done.stderr
    assert "leave out --clusters" in command("apply", "r.json", "long.csv", "--clusters", 2).stderr


def test_new_matrices_must_be_of_one_size(run, command):
    for name, size in (("a", 3), ("b", 6)):
        np.save(name, np.arange(1.0, size + 1))
    Path("labels.txt").write_text("x\nx\ny\n")
    mix = "--mix single:a,single:b --save r.json"
    run(f"clustering --distances a=a.npy b=a.npy --labels labels.txt {mix}")
    assert run("apply r.json a=a.npy b=a.npy --clusters 2") == "point,cluster\n1,0\n2,0\n3,1\n"
    done = command("apply", "r.json", "a=a.npy", "b=b.npy", "--clusters", 2)
    assert "b.npy has 4 rows, but a.npy has 3" in done.stderr


def test_items_go_by_name(run):
    Path("old.csv").write_text("a,b,a+b\n5,1,6\n1,3,4\n")
    run("items old.csv --demand bundles --supply 1 --save r.json")
    Path("new.csv").write_text("buyer,B,c,A,A+B,A+c,B+c,A+B+c\nx,9,0,0,9,0,0,0\ny,9,0,9,9,0,0,0\n")
    bought = pd.read_csv(io.StringIO(run("apply r.json new.csv")))
    assert bought.to_numpy().tolist() == [["x", "b", 2.99], ["y", "a", 4.99]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"apply r.json {LEAVES}", "--clusters"),
        (f"apply r.json {LEAVES} --clusters 2 --use best", "'ward', 'single', 'stable', 'optimum'"),
        (f"apply {LEAVES} {LEAVES}", "no saved result"),
        (f"apply r.json {LEAVES} --clusters 2 --group bach", "no column 'bach'"),
        ("apply r.json few.csv --clusters 1", "no column 'width'"),
        ("apply r.json few.csv --out few.csv", "overwrite"),
        (f"{CLUSTERING} --save absent/r.json", "no folder"),
        (f"{CLUSTERING} --at ward=1 --save r.json", "--at does not tune"),
    ],
)
def test_bad_input_gets_one_line(run, command, line, message):
    run(f"{CLUSTERING} --no-validate --save r.json")
    Path("few.csv").write_text("length\n1\n")
    done = command(*line.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_a_result_from_distances_in_python_takes_no_points(command):
    example = Distances({"name": [0.1, 0.9, 0.8]}, ["a", "a", "b"])
    et.tune(Linkage(["single:name"]), [example]).save("r.json")
    Path("new.csv").write_text("x,y\n1,2\n3,5\n9,9\n")
    assert "tuned on Distances" in command("apply", "r.json", "new.csv", "--clusters", "2").stderr
