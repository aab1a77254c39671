import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import exactune as et
from exactune.ranking import Fusion, read_runs

EXAMPLES = Path(__file__).parents[2] / "examples"
RUNS = {name: EXAMPLES / f"simulated_{name}.run" for name in ("bm25", "dense")}
NAMED = [f"{name}={path}" for name, path in RUNS.items()]
QRELS = EXAMPLES / "simulated_qrels.txt"


def test_the_answer_and_the_fused_run(command):
    done = command("ranking", *NAMED, "--qrels", QRELS, "--json", "--save", "fusion.json")
    answer, queries = json.loads(done.stdout), read_runs(RUNS, QRELS)
    assert answer["score"] == float(et.tune(Fusion(list(RUNS)), queries).score)
    assert answer["held_out"].keys() >= {"optimum", "stable", "bm25", "dense", "equal"}
    rrf = et.evaluate(Fusion(list(RUNS), normalize="rank"), queries, dict.fromkeys(RUNS, 0.5))
    assert answer["reciprocal_rank_fusion"] == float(rrf)
    assert answer["exports"]["langchain"]["code"] is None

    assert command("apply", "fusion.json", *NAMED[::-1], "--out", "fused.run").returncode == 0
    fused = read_runs({"fused": "fused.run"}, QRELS)
    advised = et.evaluate(Fusion(list(RUNS)), queries, answer["advice"]["params"])
    assert et.evaluate(Fusion(["fused"]), fused, {"fused": 1}) == advised
    assert "also needs the run 'dense'" in command("apply", "fusion.json", NAMED[0]).stderr


def write_runs_with_outliers(seed):
    """Heavy tails squeeze min-max scores together, and leave the ranks as they are."""
    rng, rows = np.random.default_rng(seed), np.arange(300)
    table = pd.DataFrame({"query": rows // 15, "document": rows % 15})
    grades = (rng.random(300) < 0.2) | (rows % 15 == 0)
    table.assign(grade=1 * grades).to_csv("grades.csv", index=False)
    scores = {name: np.exp(1.5 * rng.normal(grades, 1)) for name in "ab"}
    table.assign(**scores).to_csv("runs.csv", index=False)


def test_the_advice_never_trails_plain_rank_fusion(json_of):
    chosen = set()
    for seed in range(6):
        write_runs_with_outliers(seed)
        answer = json_of("ranking runs.csv --qrels grades.csv --for python --baseline a=0.9,b=0.1")
        assert answer["advice"]["score"] >= answer["reciprocal_rank_fusion"] - 1e-12
        assert ("baseline" in answer["baselines"]) == (answer["normalize"] == "min-max")
        chosen.add(answer["normalize"])
    assert chosen == {"min-max", "rank"}


def test_plain_rank_fusion_decides_nothing_where_a_range_rules_it_out(json_of):
    write_runs_with_outliers(0)
    answer = json_of("ranking runs.csv --qrels grades.csv --for python --range a=0:0.01")
    assert answer["advice"]["params"]["a"] <= 0.01
    assert "untuned" not in answer["comparison"]["reason"]


@pytest.mark.parametrize("told", ["--normalize min-max", "--no-validate", "--at a=0.5,b=0.5"])
def test_nothing_is_compared_where_the_options_settle_it(json_of, told):
    write_runs_with_outliers(0)
    answer = json_of(f"ranking runs.csv --qrels grades.csv --for python {told}")
    assert (answer["normalize"], "comparison" in answer) == ("min-max", False)


def test_runs_without_scores_are_fused_by_rank(json_of):
    Path("a.tsv").write_text("q1\tx\t1\nq1\ty\t2\nq2\tx\t1\nq2\tz\t2\n")
    Path("b.run").write_text("q1 Q0 y 1 2 b\nq2 Q0 z 1 2 b\n")
    Path("qrels").write_text("q1 0 y 1\nq2 0 x 1\n")
    answer = json_of("ranking a.tsv b.run --qrels qrels")
    assert (answer["normalize"], answer["order_only"]) == ("rank", ["a"])


def test_apply_reads_as_tuning_did_and_writes_a_table(command):
    Path("runs.csv").write_text("term;sku;a;b\nred shoes;x;1,500;1\nred shoes;y;1;2\n")
    Path("ratings.csv").write_text("term;sku;stars\nred shoes;x;0,5\n")
    options = ["--query", "term", "--document", "sku", "--grade", "stars", "--decimal", "comma"]
    options += ["--metric", "mrr@2", "--relevant", "0.5", "--no-validate", "--save", "f.json"]
    options += ["--normalize", "min-max", "--normalize", "rank"]
    done = command("ranking", Path("runs.csv").resolve(), "--qrels", "ratings.csv", *options)
    assert "runs.csv: Columns used: 'a', 'b'; 'term' as the query" in done.stdout
    assert Path.cwd().name not in Path("f.json").read_text()

    assert "--out fused.csv" in command("apply", "f.json", "runs.csv").stderr
    Path("new.csv").write_text(Path("runs.csv").read_text().replace("sku", "item"))
    command("apply", "f.json", "new.csv", "--document", "item", "--out", "fused.csv")
    rows = [line.split(",")[:3] for line in Path("fused.csv").read_text().splitlines()]
    assert rows == [["query", "document", "rank"], ["red shoes", "x", "1"], ["red shoes", "y", "2"]]


def test_what_is_missing_is_counted(command):
    Path("a.run").write_text("1 Q0 x 1 2 a\n1 Q0 y 2 1 a\n2 Q0 x 1 2 a\n9 Q0 x 1 2 a\n")
    Path("b.run").write_text("1 Q0 y 1 2 b\n")
    Path("qrels").write_text("1 0 y 2\n1 0 z -1\n2 0 x 1\n3 0 x 0\n")
    at = ["--at", "a=0.2", "--at", "b=0.8", "--metric", "mrr@5", "--relevant", "2"]
    done = command("ranking", "a.run", "b.run", "--qrels", "qrels", *at)
    notes, _, table, _ = done.stdout.split("\n\n")
    assert notes.splitlines()[1:] == [
        "Queries left out, as they have no relevant document: 1",
        "Queries left out, as they have no judgments: 1",
        "Negative grades, which count as 0: 1",
        "Queries that b lacks, to which it adds 0: 1",
        "Documents that some run lacks, which adds 0 for them: 2 of 3",
        "Queries with no grade of 2 or more, which score 0: 1",
        "Judged, of the top 5 fused documents: 66.7%; the others count as not relevant",
    ]
    assert table.splitlines()[1].split() == ["this", "setting", "0.5", "a=0.2,", "b=0.8"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([NAMED[0], NAMED[0]], "two runs are named"),
        ([*NAMED, "--metric", "ndcg"], "is no metric"),
        (["a=absent.run"], "cannot be read"),
    ],
)
def test_refusals(command, arguments, message):
    done = command("ranking", *arguments, "--qrels", QRELS)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
