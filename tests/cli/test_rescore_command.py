from pathlib import Path

import pytest

NBEST = "take,am,lm,cost,slips,n\nb,-1,-9,1,1,4\na,-1,-8,1,0,5\nb,-2,-6,3,0,4\na,-5,-7,1,2,5\n"
LINE = "rescore n.csv --list take --errors slips --features"


@pytest.fixture(autouse=True)
def _file(_in_scratch_folder):
    Path("n.csv").write_text(NBEST)


def test_saved_weights_rank_new_rows_that_have_no_errors(command, json_of):
    answer = json_of(f"{LINE} am,lm --length n --save r.json")
    assert (answer["score"], answer["params"]["am"], answer["status"]) == (0, 1, "optimal")
    assert answer["baselines"]["as listed"]["score"] == pytest.approx(1 / 9)
    Path("new.csv").write_text("lm,am,take,errors\n-9,-1,=x,\n0,0,y,\n-6,-2,=x,\n")
    done = command("apply", "r.json", "new.csv", "--use", "optimum")
    assert done.stdout == "list,row,rank\n'=x,1,2\ny,2,1\n'=x,3,1\n"


def test_features_take_weights_and_any_column_a_budget(json_of):
    assert json_of(f"{LINE} am=2,lm=0:0.5")["score"] == 0.5
    assert json_of(f"{LINE} am,lm --require cost<=1.5")["score"] == 0.5
    assert json_of(f"{LINE} am,lm --at lm=1")["score"] == 0


def test_svmlight_needs_only_a_metric(json_of):
    Path("j.svm").write_text("0 qid:1 1:2 2:1\n1 qid:1 1:1\n0 qid:2 1:3\n")
    answer = json_of("rescore j.svm --metric mrr@10")
    assert (answer["score"], answer["baselines"]["f1"]["score"]) == (1, 0.5)
    assert answer["params"]["f2"] < -1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rescore n.csv --errors slips", "name it with --list"),
        ("rescore n.csv --list take", "--gains or --errors"),
        (f"{LINE} am,am", "named twice"),
        (f"{LINE} am,slips", "holds the errors"),
        (f"{LINE} am=x", "--features needs a number"),
        (f"{LINE} am --require price<=1", "no column 'price'"),
    ],
)
def test_a_refusal_names_its_cause(command, line, message):
    done = command(*line.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
