"""Each family's code, run as the command or the page shows it, does what the advice does."""

import html
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import exactune as et
from exactune.alignment import read_pairs
from exactune.custom import Traced
from exactune.ranking import read_runs

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def tuned(command):
    """Run a command, and return its output, its result and the advised setting."""

    def run(*arguments):
        done = command(*arguments, "--validate", "--save", "r.json", "--report", "r.html")
        assert done.returncode == 0, done.stderr
        result = et.load("r.json")
        assert result.advice().params != result.params, "the optimum's code would pass too"
        return done.stdout, result, result.advice().params

    return run


def run_code(code, **variables):
    exec(code, variables)
    return variables


def code_on_the_page():
    return html.unescape(re.findall(r'"code">(.*?)</pre>', Path("r.html").read_text(), re.S)[-1])


def outcome_of_the_page(result, new_data):
    """The page's code ends in a call of `apply`."""
    code = code_on_the_page().replace("result.apply(", "outcome = result.apply(")
    return run_code(code, result=result, new_data=new_data)["outcome"]


def test_clustering(tuned):
    leaves = EXAMPLES / "simulated_leaves.csv"
    _, result, advised = tuned("clustering", leaves, "--label", "kind", "--group", "batch")
    X = pd.read_csv(leaves).select_dtypes(float).to_numpy()
    labels = run_code(code_on_the_page(), X=X, k=9)["labels"]
    assert labels.tolist() == result.apply(X, params=advised, n_clusters=9).tolist()


def test_alignment(tuned):
    proteins = EXAMPLES / "simulated_proteins.sto"
    printed, result, advised = tuned(
        "alignment", proteins, "--per-family", "3", "--for", "biopython"
    )
    code = printed[printed.index("from Bio import") :]
    variables, pairs = run_code(code), read_pairs(proteins, per_family=3)
    assert code.strip() in code_on_the_page()
    for pair in pairs:
        ours = result.apply(pair._sequences, params=advised)
        cheapest = variables["aligner"].align(*pair._sequences)
        assert tuple(ours) in {(each[0], each[1]) for each in cheapest}


def test_ranking(tuned):
    runs = {name: EXAMPLES / f"simulated_{name}.run" for name in ("bm25", "dense")}
    qrels = EXAMPLES / "simulated_qrels.txt"
    printed, result, advised = tuned(
        "ranking", *(f"{n}={p}" for n, p in runs.items()), "--qrels", qrels, "--for", "OpenSearch"
    )
    request, _ = json.JSONDecoder().raw_decode(printed, printed.index('{\n  "size'))
    (processor,) = request["search_pipeline"]["phase_results_processors"]
    weights = processor["normalization-processor"]["combination"]["parameters"]["weights"]
    queries = read_runs(runs, qrels)
    shown = et.evaluate(result.family, queries, dict(zip(runs, weights, strict=True)))
    assert shown == et.evaluate(result.family, queries, advised) != result.score


@pytest.mark.parametrize("name", ["cuts", "blend"])
def test_classifiers(tuned, name):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=300)
    truth = labels / 2 if name == "cuts" else np.eye(3)[labels]
    scores = {
        model: truth + rng.normal(size=truth.shape) * noise
        for model, noise in [("a", 0.4), ("b", 0.9)]
    }
    for file, values in {**scores, "labels": labels}.items():
        np.save(file, values)
    printed, result, advised = tuned(
        name, "a=a.npy", "b=b.npy", "--labels", "labels.npy", "--for", "python"
    )
    predicted = run_code(printed[printed.index("import numpy") :])["predict"](scores).tolist()
    assert predicted == result.apply(scores, params=advised).tolist()
    assert predicted == result.apply(scores).tolist()
    assert predicted != result.apply(scores, params="optimum").tolist()


def test_prices(tuned):
    climbers = EXAMPLES / "simulated_climbers.csv"
    _, result, advised = tuned("tariff", climbers, "--values", "total", "--unit-cost", "2")
    buyers = pd.read_csv(climbers)
    assert outcome_of_the_page(result, buyers) == result.apply(buyers, params=advised)


def payment(value, params):
    return round(value) if value > params["least"] > value - 3 else 0


@pytest.mark.slow
def test_your_own_function():
    values = np.random.default_rng(0).uniform(0, 10, 40).tolist()
    result = et.tune(Traced(payment, et.Space.box(least=(0, 10)), direction="maximize"), values)
    result.report("r.html")
    advised = result.advice().params
    assert advised != result.params
    for value in values:
        assert outcome_of_the_page(result, value) == result.apply(value, params=advised)


def test_the_report_has_the_tools_code_and_the_printed_table(command):
    runs = [str(EXAMPLES / f"simulated_{name}.run") for name in ("bm25", "dense")]
    options = ["--qrels", EXAMPLES / "simulated_qrels.txt", "--no-validate", "--for", "ranx"]
    printed = command("ranking", *runs, *options, "--report", "r.html").stdout
    assert "ranx.fuse" in code_on_the_page()
    assert code_on_the_page() in printed
    (score,) = re.findall(r"reciprocal rank fusion +([\d.]+)", printed)
    assert re.search(rf"reciprocal rank fusion</th>\s*<td>{score}<", Path("r.html").read_text())


def test_the_report_has_the_curve_of_a_requirement(command):
    rows = "".join(f"{n},{int(n % 7 < n / 15)}\n" for n in range(2, 120))
    Path("rows.csv").write_text(f"model,label\n{rows}")
    line = "cuts rows.csv --columns model --metric recall --require precision>=0.8 --report r.html"
    assert command(*line.split()).returncode == 0
    assert "The best recall against precision" in (page := Path("r.html").read_text())
    assert page.count('class="mark point"') > 2
