import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import exactune as et
from exactune.clustering import Linkage, MixedMetric, Points

LEAVES = Path(__file__).parents[2] / "examples" / "simulated_leaves.csv"
TABLE = pd.read_csv(LEAVES)
FEATURES = ["length", "width", "weight"]
BATCHES = [batch for _, batch in TABLE.groupby("batch")]
EXAMPLES = [Points(batch[FEATURES], batch["kind"]) for batch in BATCHES]
BY_GROUP = [LEAVES, "--label", "kind", "--group", "batch"]
MIX = Linkage(["ward", "single"])

X, LABELS = BATCHES[0][FEATURES].to_numpy(), BATCHES[0]["kind"].tolist()
SQUARE = squareform(pdist(X))


def assert_same(printed, result):
    assert printed["params"] == result.params
    assert (printed["score"], printed["bound"]) == (float(result.score), float(result.bound))
    assert printed["status"] == result.status
    assert {name: each["score"] for name, each in printed["baselines"].items()} == {
        name: float(each.score) for name, each in result.baselines.items()
    }


def lines(name, values):
    Path(name).write_text("".join(f"{value}\n" for value in values))
    return name


def test_groups_and_files_give_the_librarys_answer(answer):
    expected = et.tune(MIX, EXAMPLES)
    assert_same(answer(*BY_GROUP), expected)
    files = [f"{i}.csv" for i in range(len(BATCHES))]
    for file, batch in zip(files, BATCHES, strict=True):
        batch.to_csv(file)
    assert_same(answer(*files, "--label", "kind"), expected)


def test_options_reach_the_search(answer):
    printed = answer(
        *BY_GROUP,
        *["--mix", "average, single:cityblock", "--cut", "best", "--no-scale", "--jobs", "1"],
        *["--range", "average=0.1:0.6", "--step", "0.05", "--baseline", "average=1/3"],
    )
    expected = et.tune(
        Linkage(["average", "single:cityblock"], cut="best", scale=False),
        EXAMPLES,
        limits={"average": (0.1, 0.6)},
        step=0.05,
        baseline={"average": Fraction(1, 3), "single:cityblock": Fraction(2, 3)},
    )
    assert_same(printed, expected)


def test_thresholds_losses_and_metrics_over_columns(answer):
    options = [
        "--metric",
        "size=euclidean:length,WID*",
        "--mix",
        "size,cosine",
        "--linkage",
        "single",
    ]
    printed = answer(*BY_GROUP, *options, "--cut", "threshold", "--loss", "pair_f1")
    metrics = {"size": ("euclidean", ["length", "width"]), "cosine": "cosine"}
    family = MixedMetric("single", metrics, cut="threshold", loss="pair_f1")
    assert_same(printed, et.tune(family, EXAMPLES))
    scored = answer(*BY_GROUP, "--cut", "threshold", "--at", "ward=0.5,threshold=2")
    assert scored["params"] == {"ward": 0.5, "single": 0.5, "threshold": 2}


def test_at_scores_one_setting(answer):
    printed = answer(*BY_GROUP, "--at", "ward=0.25", "--at", "single=0.75")
    assert printed["score"] == float(et.evaluate(MIX, EXAMPLES, {"ward": 0.25, "single": 0.75}))
    assert (printed["status"], printed["bound"]) == ("evaluated", None)


def test_standardising_removes_units_and_survives_a_constant_column(answer):
    TABLE.assign(length=TABLE["length"] * 1024, constant=0.1).to_csv("wide.csv", index=False)
    standard = [
        Points((rows := batch[FEATURES] - batch[FEATURES].mean()) / rows.std(ddof=0), batch["kind"])
        for batch in BATCHES
    ]
    assert_same(answer("wide.csv", *BY_GROUP[1:], "--standardize"), et.tune(MIX, standard))


def test_the_page_names_no_folder(command):
    assert command("clustering", *BY_GROUP, "--report", "page.html").returncode == 0
    page = Path("page.html").read_text()
    assert LEAVES.name in page
    assert str(LEAVES.parent) not in page


def test_subsamples_are_seeded(answer):
    options = [LEAVES, "--label", "kind", "--subsample", "40", "--examples", "7"]
    first = answer(*options)
    assert first["examples"] == 7
    assert first == answer(*options) != answer(*options, "--seed", "1")


def test_the_output_says_what_was_used_and_what_is_proved(command):
    TABLE.assign(kind=TABLE["kind"].mask(TABLE["id"] == 3), note="<b>").to_csv("notes.csv")
    printed = command("clustering", "notes.csv", *BY_GROUP[1:]).stdout
    assert "Columns used: 'length', 'width', 'weight'; 'kind' as the label" in printed
    assert "Columns not used: 'column 1', 'id', 'note'\n" in printed
    assert "not scored: 1\n" in printed
    assert "Proved optimal" in printed
    assert re.search(r"\nward +[\d.]+% .*\nsingle +[\d.]+% ", printed)
    assert "'width', 'id';" in command("clustering", *BY_GROUP, "--columns", "width,ID").stdout
    assert "only approximate" in command("clustering", *BY_GROUP, "--range", "ward=1/3:1/3").stdout
    assert "Not proved" in command("clustering", *BY_GROUP, "--time-limit", "1e-9").stdout


def test_points_with_labels_in_another_file(answer):
    expected = et.tune(MIX, EXAMPLES[:1])
    np.save("points.npy", X)
    np.save("labels.npy", LABELS)
    np.savetxt("points.txt", X)
    pd.DataFrame(X).to_csv("numbered.csv")
    BATCHES[0].drop(columns="kind").to_csv("points.csv", index=False)
    BATCHES[0].to_csv("table.csv", index=False)
    for labels in (
        ["labels.npy"],
        [lines("plain.txt", LABELS)],
        [lines("headed.txt", ["kind", *LABELS, ""])],
        ["table.csv", "--label", "kind"],
    ):
        for points in ("points.npy", "points.txt", "points.csv", "numbered.csv"):
            assert_same(answer(points, "--labels", *labels), expected)


def test_an_empty_line_is_a_point_with_no_label(answer):
    np.save("points.npy", X)
    labels = [*LABELS[:4], "", *LABELS[5:]]
    printed = answer("points.npy", "--labels", lines("labels.txt", ["kind", *labels]))
    assert_same(printed, et.tune(MIX, [Points(X, labels)]))


@pytest.mark.parametrize("names", [None, [f"p{i}" for i in range(len(X))]], ids=["numbers", "text"])
@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("index", [False, True])
def test_a_matrix_is_read_with_or_without_names(answer, index, header, names):
    pd.DataFrame(SQUARE, names, names).to_csv("matrix.csv", header=header, index=index)
    printed = answer("--distances", "matrix.csv", "--labels", lines("labels.txt", LABELS))
    assert_same(printed, et.tune(MIX, EXAMPLES[:1]))


def test_a_matrix_goes_by_its_names_if_it_has_them(answer):
    names = [f"p{i}" for i in range(len(X))]
    pd.DataFrame(SQUARE, names, names)[names[::-1]].assign(note="x").to_csv("matrix.csv")
    printed = answer("--distances", "matrix.csv", "--labels", lines("labels.txt", LABELS))
    assert_same(printed, et.tune(MIX, EXAMPLES[:1]))


def test_matrices_by_metric_with_a_label_column(answer):
    for metric in ("euclidean", "cosine"):
        pd.DataFrame(squareform(pdist(X, metric))).assign(kind=LABELS).to_csv(f"{metric}.csv")
    files = ["euclidean.csv", "cosine=cosine.csv"]
    printed = answer("--distances", *files, "--label", "kind", "--mix", "ward,single:cosine")
    assert_same(printed, et.tune(Linkage(["ward", "single:cosine"]), EXAMPLES[:1]))


def test_rows_of_two_files_are_matched_by_name(answer, refusal):
    family = Linkage(["ward", "single:cosine"])
    names, shuffled = [f"p{i}" for i in range(len(X))], np.random.default_rng(0).permutation(len(X))
    pd.DataFrame(SQUARE, names, names).to_csv("a.csv")
    cosine = pd.DataFrame(squareform(pdist(X, "cosine")), names, names)
    cosine.iloc[shuffled, shuffled].to_csv("b.csv", index=False)
    labels = pd.DataFrame({"name": names, "kind": LABELS}).iloc[shuffled[::-1]]
    labels.to_csv("labels.csv", index=False)
    options = ["--labels", "labels.csv", "--label", "kind"]
    printed = answer(
        "--distances", "a.csv", "cosine=b.csv", *options, "--mix", "ward,single:cosine"
    )
    assert_same(printed, et.tune(family, EXAMPLES[:1]))

    labels.replace("p3", "p33333").to_csv("labels.csv", index=False)
    pd.DataFrame(X, columns=FEATURES).assign(name=names).to_csv("points.csv", index=False)
    assert "has the name 'p3', which labels.csv lacks" in refusal("points.csv", *options)


def test_tables_as_programs_write_them(answer):
    expected = et.tune(MIX, EXAMPLES[:1])
    codes = pd.Series(pd.factorize(np.array(LABELS))[0])
    np.savetxt("numpy.txt", np.column_stack([X, codes]), header="a b c kind")
    rows = [f'"{i + 1}" {a} {b} {c} "{LABELS[i]}"' for i, (a, b, c) in enumerate(X)]
    lines("r.txt", ['"a" "b" "c" "kind"', *rows])
    pd.DataFrame(X).assign(kind=codes).to_csv("bare.csv", header=False, index=False)
    pd.DataFrame(X).to_csv("german.txt", sep=" ", decimal=",", header=False, index=False)
    BATCHES[0][FEATURES].assign(kind=codes.to_numpy()).to_csv("same.csv", index=False)
    np.save("bytes.npy", np.array(LABELS, dtype=bytes))
    codes.rename("kind").to_csv("series.csv")
    codes.to_csv("unnamed.csv", index=False)
    lines("mixed.txt", [float(code) if i % 2 else code for i, code in enumerate(codes)])
    for arguments in (
        "numpy.txt --label kind",
        "r.txt --label kind",
        "bare.csv --label 4",
        "same.csv --labels same.csv --label kind",
        "german.txt --labels series.csv --label kind",
        "german.txt --labels unnamed.csv",
        "german.txt --labels mixed.txt",
    ):
        assert_same(answer(*arguments.split()), expected)
    assert answer("german.txt", "--labels", "bytes.npy")["labels"] == sorted(set(LABELS))


@pytest.mark.parametrize("name", ["CustomerID", "PassengerId", "patient_no", "Unnamed: 0.1"])
def test_an_id_is_no_feature(answer, name):
    TABLE.drop(columns="id").assign(**{name: TABLE["id"] * 7}).to_csv("ids.csv", index=False)
    printed = answer("ids.csv", *BY_GROUP[1:])
    assert (printed["columns"], printed["unused_columns"]) == (FEATURES, [name])


def test_a_header_does_not_stand_in_for_a_missing_label(refusal):
    np.save("points.npy", X)
    message = refusal("points.npy", "--labels", lines("labels.txt", ["label", *LABELS[1:]]))
    assert f"{len(X) - 1} labels for {len(X)} points" in message


def test_matrices_are_not_misread(refusal):
    labels = ["--labels", lines("labels.txt", LABELS)]
    np.savetxt("square.csv", SQUARE, delimiter=",")
    assert re.search("square.csv: .*distances.*--distances", refusal("square.csv", *labels))
    np.save("similar.npy", np.exp(-SQUARE))
    assert "similarities" in refusal("similar.npy", "--distances", *labels)
    np.savetxt("lower.csv", np.tril(SQUARE), delimiter=",")
    assert "asymmetric: row 1, column '2'" in refusal("lower.csv", "--distances", *labels)
    assert "one triangle" in refusal("lower.csv", *labels)
    pd.DataFrame(SQUARE, columns=range(1, len(X) + 1)).to_csv("numbered.csv", index=False)
    assert "--distances" in refusal("numbered.csv", *labels)
    assert "leave --distances out" in refusal(LEAVES, "--distances", "--label", "kind")


def test_a_zero_vector_is_refused_by_its_row_in_the_file(refusal):
    table = TABLE.copy()
    table.loc[50, FEATURES] = 0
    table.to_csv("zero.csv", index=False)
    message = refusal("zero.csv", *BY_GROUP[1:], "--mix", "ward,single:cosine")
    assert re.search("zero.csv, group 'B2': .*'cosine'.* row 52, a zero vector", message)


def test_a_large_table_is_offered_subsamples(refusal, answer):
    pd.concat([TABLE] * 40).to_csv("large.csv", index=False)
    assert re.search("GB.*--subsample", refusal("large.csv", "--label", "kind"))
    assert answer("large.csv", "--label", "kind", "--subsample", "20")["examples"] == 30


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv", "--label", "kind"], "absent.csv: cannot be read"),
        ([LEAVES], "--label"),
        ([], "Missing argument"),
        ([*BY_GROUP, "--cut", "top"], "--cut"),
        ([*BY_GROUP, "--mix", "median"], "median_low"),
        ([*BY_GROUP, "--subsample", "9"], "choose one"),
        ([LEAVES, "--label", "kind", "--subsample", "9999"], "more than"),
        ([*BY_GROUP, "--at", "ward=0,5"], "decimal point"),
        ([*BY_GROUP, "--at", "wart=0.5"], "'wart'"),
        ([*BY_GROUP, "--range", "ward=0.5"], "LOW:HIGH"),
        ([*BY_GROUP, "--step", "fine"], "'fine'"),
        ([*BY_GROUP, "--columns", "kind"], "'kind' holds the label"),
        ([*BY_GROUP, "--at", "ward=1e999"], "--at"),
        ([LEAVES, "--labels", LEAVES], "--label"),
    ],
)
def test_bad_input_gets_one_line(refusal, arguments, message):
    assert message in refusal(*arguments)


@pytest.mark.slow
def test_the_demo_compares_the_mix_with_each_pure_linkage(command):
    done = command("demo")
    assert (done.returncode, done.stderr) == (0, "")
    assert "Proved optimal" in done.stdout
    rows = re.findall(r"^(advice: \w+|ward|single) +([\d.]+)% +([\d.]+)%(.*)", done.stdout, re.M)
    (_, best, best_new, _), *pure = rows
    assert [row[0] for row in pure] == ["ward", "single"]
    for _, training, new, gain in pure:
        mean, error = map(float, gain.split("+/-"))
        assert float(best) < float(training)
        assert mean == pytest.approx(float(new) - float(best_new), abs=0.02)
        assert error > 0
