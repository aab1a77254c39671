import gzip
import json
import os
import pickle

import openpyxl
import pandas as pd
import pytest
from samples import seeded

import exactune as et
from exactune.ranking import Fusion, Query, read_runs

RUN = {"007": {"NA": 2.5, "1e5": -1.25}, "q2": {"007": 3.5}}
QRELS = {"007": {"NA": 2, "7x": -1}, "q2": {"007": 1}, "q3": {"a": 1}, "q4": {"a": 0}}
TREC = "007 Q0 NA 1 2.5 tag\n007 Q0 1e5 2 -1.25 tag\nq2 Q0 007 1 3.5 tag\n"
TREC_QRELS = "007 0 NA 2\n007 0 7x -1\nq2 0 007 1\nq3 0 a 1\nq4 0 a 0\n"
WIDE = "query,document,a,b\n007,NA,2.5,\n007,1e5,-1.25,4\nq2,007,3.5,NaN\n"


@pytest.fixture
def file(tmp_path):
    def write(content, name="file.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def plain(queries):
    return [(query.id, query.scores, query.relevance) for query in queries]


EXPECTED = [(name, {"a": RUN.get(name, {})}, QRELS[name]) for name in ("007", "q2", "q3")]


@pytest.mark.parametrize(
    "content",
    [
        TREC,
        TREC.replace(" Q0 ", "\tQ0   ").replace("\n", " \r\n\r\n"),
        gzip.compress(TREC.encode()),
        TREC.encode("utf-16"),
        "\ufeff# by hand\n" + TREC,
        TREC.replace("q2", "\ufeffq2"),
        TREC.replace(" ", ","),
        TREC.replace(" ", ";").replace(".", ","),
        "qid Q0 docno rank score tag\n" + TREC,
        "007 Q0 NA 2 2.5 t\n007 Q0 1e5 1 -1.25 t\nq2 Q0 007 1 3.5 t\nq9 Q0 a 1 2 t\nq9 Q0 b 2 1 t",
        "007\tNA\t2.5\n007\t1e5\t-1.25\nq2\t007\t3.5\n",
        "Score,Doc ID,Query ID\n2.5,NA,007\n-1.25,1e5,007\n3.5,007,q2\n",
        json.dumps(RUN),
        WIDE,
        TREC.replace("tag", "my run"),
        TREC.replace("tag", "2024 run"),
        TREC + TREC,
        '{"007": {"NA": 2.5, "1e5": -1.25, "NA": 2.5}, "q2": {"007": 3.5}}',
        '"007" "Q0" "NA" 1 2.5 "t"\n"007" "Q0" "1e5" 2 -1.25 "t"\n"q2" "Q0" "007" 1 3.5 "t"\n',
        '007 0 "NA" 1 2.5 t\n007 0 "1e5" 2 -1.25 t\nq2 0 "007" 1 3.5 t\n',
        "qid,docid,docno,rank,score,query\n007,4,NA,0,2.5,x\n007,5,1e5,1,-1.25,x\nq2,6,007,0,3.5,y",
        "q_id,doc_id,cosine,label\n007,NA,2.5,1\n007,1e5,-1.25,0\nq2,007,3.5,1\n",
        "q,doc,rank,cosine\n007,NA,1,2.5\n007,1e5,2,-1.25\nq2,007,1,3.5\n",
        "q,doc,a_rank,a_score,b_score\n007,NA,1,2.5,1\n007,1e5,2,-1.25,2\nq2,007,1,3.5,3\n",
        "q,doc,ts_rank\n007,NA,2.5\n007,1e5,-1.25\nq2,007,3.5\n",
    ],
    ids=range(25),
)
def test_a_run_in_each_form(file, content):
    assert plain(read_runs({"a": file(content)}, QRELS)) == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        TREC_QRELS,
        TREC_QRELS.replace(" ", ","),
        "query-id\tcorpus-id\tscore\n" + TREC_QRELS.replace(" 0 ", "\t").replace(" ", "\t"),
        json.dumps(QRELS),
        TREC_QRELS + "007 0 NA 2\n",
        "query,docid,rating\n" + TREC_QRELS.replace(" 0 ", " ").replace(" ", ",") + "q2,b,\nq5,,\n",
        "qid,docno,label,score\n007,NA,2,9\n007,7x,-1,9\nq2,007,1,9\nq3,a,1,9\n",
    ],
    ids=range(7),
)
def test_judgments_in_each_form(file, content):
    assert plain(read_runs({"a": RUN}, file(content))) == EXPECTED


def test_one_table_holds_several_runs(file, tmp_path):
    book = openpyxl.Workbook()
    for line in WIDE.splitlines():
        cells = line.split(",")
        book.active.append([*cells[:2], *(float(x) if x[-1:].isdigit() else x for x in cells[2:])])
    book.save(tmp_path / "runs.xlsx")
    expected = plain(read_runs({"a": RUN, "b": {"007": {"1e5": 4}}}, QRELS))
    assert plain(read_runs(file(WIDE), QRELS)) == expected
    assert plain(read_runs(tmp_path / "runs.xlsx", QRELS)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TREC.replace("-1.25", "9"), "rise with the rank.*negate"),
        ("q2 007 0.5\n" + "".join(f"q2 d{n} {n}\n" for n in range(1, 30)), "rise with the rank"),
        (TREC + "007 Q0 NA 3 -5 tag\n", "'NA' is twice in query '007', in rows 1 and 4"),
        ('{"007": {"NA": 1, "NA": 2}}', "'NA' is twice in query '007', with 1.0 and 2.0"),
        ('{"007": [1]}', "form"),
        ('{"007": {"NA": 1', "not one JSON"),
        (TREC.replace("2.5", "nan"), "row 1.*'nan'"),
        (TREC.replace(" 1e5 2", " 2"), "row 2"),
        (TREC_QRELS, "4 columns"),
        (TREC.replace("007 Q0", "7 Q0").replace("q2", "2"), "no query id in common.*'2'.*'007'"),
        ("007 Q0 other 1 2 t\n", "no document id in common.*'other'.*'007'"),
        ("query,document,score\n007,1.23457E+11,2\n", "spreadsheet has rounded"),
        ("query,text,score\n007,NA,2\n", "name it with --document"),
        ("", "empty"),
        ("query,document,score\n007,NA,2\n007,b,high\n", "correct it, or remove the row$"),
        (WIDE.replace("2.5", "#DIV/0!"), "row 2, column 'a' holds #DIV/0!"),
        (WIDE.replace("2.5", "inf"), "row 2, column 'a' is infinite"),
        (WIDE.replace(",a,", ",c,"), "name it with --score"),
        (WIDE.replace("q2,007", "q2,"), "row 4, column 'document' is empty"),
        ("q,doc,_distance\n007,NA,2\n", "'_distance' holds distances"),
        ("q,doc,rank,price\n007,NA,1,5\n007,b,2,9\n007,c,3,1\n", "rise with the rank.*--score"),
        ("q,doc,a_rank\n007,NA,1\n007,b,1000\n", "ranks of 'a' do not count up"),
        ("q,doc,a_rank\n007,NA,1\n007,b,0\n007,c,0\n", "ranks of 'a' do not count up"),
        ("qid,topic_id,doc,score\n007,1,NA,2\n", "'qid', 'topic_id' may each be the query"),
        ("007 Q0 NA 1 2.5 t\n007 Q0 iphone 12 2 1.5 t\n", "row 2|7 columns"),
        ('{"007": {"NA": "1"}}', "query '007'.*'NA' is '1'"),
        ("{}", "no document"),
        ("q,doc,a_rank\n007,NA,1e999\n", "row 2, column 'a_rank'.*finite"),
        ("q2,a,n/a\nq2,007,2\n", "row 1, column '3' holds 'n/a'"),
        ("q4 Q0 a 1 2 t\n", "none of the queries with a relevant document"),
    ],
    ids=range(30),
)
def test_a_run_that_is_refused(file, content, message):
    with pytest.raises(et.InputError, match=message):
        read_runs({"a": file(content)}, QRELS)


def test_what_else_is_refused(file):
    with pytest.raises(et.InputError, match="6 columns"):
        read_runs({"a": RUN}, file(TREC))
    with pytest.raises(et.InputError, match="like a run"):
        read_runs({"a": RUN}, file("qid Q0 docno rank score tag\n" + TREC))
    with pytest.raises(et.InputError, match="holds the scores of a run"):
        read_runs({"a": RUN}, file(json.dumps(RUN)))
    with pytest.raises(et.InputError, match="run 'b' has no document id in common"):
        read_runs({"a": RUN, "b": {"007": {"doc-NA": 1}}}, QRELS)
    only_a = file("q,doc,a_score\n007,NA,2\n")
    with pytest.raises(et.InputError, match="--score"):
        read_runs({"a": only_a, "b": only_a}, QRELS)


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ({"7": RUN["007"], "q2": RUN["q2"]}, "query '7' where qrels has '007'"),
        (RUN | {"q2": {7: 1}}, "document '7' where qrels has '007'"),
        (RUN | {"007": {"na": 1}}, "document 'na' where qrels has 'NA'"),
    ],
)
def test_ids_that_a_spreadsheet_has_changed_are_refused(run, message):
    with pytest.raises(et.InputError, match=message):
        read_runs({"a": run}, QRELS)
    with pytest.raises(et.InputError, match=message.replace("qrels", "run 'b'")):
        read_runs({"b": RUN, "a": run})
    assert len(read_runs({"a": run}, QRELS, as_given=True)) == 3


@pytest.mark.parametrize("tag", ["tag", "my run"])
def test_quotes_belong_to_an_id_in_trecs_form(file, tag):
    run = file(f'1 Q0 "Song"_(1) 1 2 {tag}\n1 Q0 "Heroes" 2 1 {tag}\n1 Q0 x 3 0 {tag}\n')
    assert set(read_runs({"a": run})[0].scores["a"]) == {'"Song"_(1)', '"Heroes"', "x"}


def test_options_name_the_columns_of_each_table(file):
    run = file("search,sku,score,mine\n007,NA,1,2.5\n007,1e5,2,-1.25\nq2,007,3,3.5\n")
    qrels = {"term": ["007", "007", "q2", "q3"], "sku": ["NA", "7x", "007", "a"]}
    qrels["stars"] = [2, -1, 1, 1]
    options = {"query": ["search", "term"], "document": "sku", "score": "mine", "grade": "stars"}
    queries = read_runs({"a": run}, qrels, **options)
    assert plain(queries) == EXPECTED
    assert queries.reading.notes[:2] == [
        "file.txt: Columns used: 'search' as the query, 'sku' as the document, 'mine' as the score",
        "file.txt: Columns not used: 'score'",
    ]
    with pytest.raises(et.InputError, match="is named by --score"):
        read_runs({"a": run}, qrels, **options | {"score": "mien"})
    bare = file("NA,007,1,2.5\n1e5,007,2,-1.25\n007,q2,1,3.5\n")
    assert plain(read_runs({"a": bare}, QRELS, query="2", document="1", score="4")) == EXPECTED
    assert read_runs(file(WIDE), QRELS, columns=["a"]).reading.facts["runs"] == ["a"]


def test_what_is_left_out_is_counted(file):
    qrels = file("query,docid,rating\n007,NA,1\n007,NA,1\n007,b,\nq5,,\n")
    assert {
        "Judgments left out, as they have no grade: 2",
        "Exact repeats, which count once: 1",
        "Queries left out, as they have no judgments: 1",
    } <= set(read_runs({"a": RUN}, qrels).reading.notes)


def searches(seed=0):
    """Return a row for each result of two runs, in the order of the first run's ranks."""
    rng = seeded(seed)
    table = pd.DataFrame({"query": [f"q{n // 12}" for n in range(96)]})
    table["document"] = [f"d{n}" for n in rng.permutation(96)]
    table["grade"] = rng.choice([0, 0, 1, 3], 96)
    for name in "ab":
        table[name] = (table["grade"] + rng.normal(size=96)).round(6)
        table[f"{name}_rank"] = table.groupby("query")[name].rank(ascending=False).astype(int)
    return table.sort_values(["query", "a_rank"])


TABLE = searches()
IDS = ["query", "document"]


def nested(table, column):
    return {q: dict(zip(t["document"], t[column], strict=True)) for q, t in table.groupby("query")}


JUDGED, B = nested(TABLE, "grade"), nested(TABLE, "b")


def scored(queries, **options):
    return et.evaluate(Fusion(["a", "b"], **options), queries, {"a": 0.4, "b": 0.6})


@pytest.mark.parametrize("order", ["by rank", "first hits first", "shuffled"])
@pytest.mark.parametrize("form", ["trec", "rank 0", "bare", "frame", "wide", "mapping", "json"])
@pytest.mark.parametrize("values", [10 - TABLE["a"], TABLE["a_rank"]], ids=["distances", "ranks"])
def test_distances_and_ranks_are_never_fused_as_scores(file, order, form, values):
    table = TABLE.assign(score=values, zero=0, tag="t")
    if order != "by rank":
        table = table.sample(frac=1, random_state=0)
        table = table if order == "shuffled" else table.sort_values("a_rank")

    def lines(*columns):
        return file(table[list(columns)].to_csv(sep=" ", header=False, index=False))

    run = {
        "trec": lambda: lines("query", "zero", "document", "a_rank", "score", "tag"),
        "rank 0": lambda: lines("query", "zero", "document", "zero", "score", "tag"),
        "bare": lambda: lines(*IDS, "score"),
        "frame": lambda: table[[*IDS, "score"]],
        "wide": lambda: table[[*IDS, "b"]].assign(a=table["score"]),
        "mapping": lambda: nested(table, "score"),
        "json": lambda: file(json.dumps(nested(table, "score"))),
    }[form]()
    with pytest.raises(et.InputError, match=r"as distances|has ranks and no scores"):
        scored(read_runs({"a": run, "b": B}, JUDGED))
    assert scored(read_runs({"a": run, "b": B}, JUDGED, as_given=True)) > 0


def test_the_judgments_clear_a_run_that_is_listed_worst_first():
    runs = {"a": nested(TABLE[::-1], "a"), "b": B}
    assert scored(read_runs(runs, JUDGED)) == scored(read_runs(TABLE, TABLE))
    with pytest.raises(et.InputError, match="down its lines"):
        read_runs(runs)


def test_queries_that_were_built_by_hand_are_checked_in_tuning():
    far = nested(TABLE.assign(a=-TABLE["a"]), "a")

    def queries(**options):
        return [Query({"a": far[q], "b": B[q]}, JUDGED[q], **options) for q in B]

    with pytest.raises(et.InputError, match="run 'a' are lower for relevant documents"):
        et.tune(Fusion(["a", "b"]), queries())
    assert et.tune(Fusion(["a", "b"]), queries(as_given=True)).params["a"] < 0.5


@pytest.mark.parametrize("form", ["MS MARCO", "titled", "wide", "named by option"])
def test_ranks_alone_are_fused_by_rank_and_in_no_other_way(file, form):
    table, options = TABLE[[*IDS, "a_rank"]], {}
    if form == "MS MARCO":
        run = file(table.to_csv(sep="\t", header=False, index=False))
    elif form == "titled":
        run = table.rename(columns={"a_rank": "Position"})
    elif form == "wide":
        run = TABLE[[*IDS, "b_rank", "a_rank"]].sample(frac=1, random_state=0)
    else:
        run, options = table.rename(columns={"a_rank": "score"}), {"rank": "score"}
    queries = pickle.loads(pickle.dumps(read_runs({"a": run, "b": B}, JUDGED, **options)))
    assert scored(queries, normalize="rank") == scored(read_runs(TABLE, JUDGED), normalize="rank")
    with pytest.raises(et.InputError, match=r"'a' has ranks and no scores.*--normalize rank"):
        scored(queries[:1])
    with pytest.raises(et.InputError, match="has ranks and no scores"):
        et.tune(Fusion(["a", "b"]), read_runs(TABLE, JUDGED)).apply(queries)


@pytest.mark.parametrize("divisor", [4, 3, 10, 0.4, 1e9])
def test_grades_may_be_fractions(divisor):
    whole, parts = (read_runs(TABLE, TABLE.assign(grade=TABLE["grade"] / d)) for d in (1, divisor))
    assert scored(parts) == pytest.approx(scored(whole), abs=1e-6 if divisor == 3 else 1e-12)
    expected = scored(whole, metric="map@5", relevant=3)
    assert scored(parts, metric="map@5", relevant=3 / divisor) == expected


TITLES = {
    "query": ["qid", "Query ID", "query-id", "topic", "q_id", "search"],
    "document": ["docno", "doc_id", "corpus-id", "PID", "product_id", "sku"],
    "grade": ["Relevance", "label", "rating", "score", "rel", "stars"],
    "a": ["a", "A", "a_score", "score_a", "a.score", "mine"],
    "b": ["b", "b score", "B_Score"],
}


@pytest.mark.parametrize("seed", range(60))
def test_titles_and_the_order_of_columns_and_rows_change_nothing(file, seed):
    rng, table = seeded(seed), searches(seed)
    titles = {column: str(rng.choice(own)) for column, own in TITLES.items()}

    def saved(columns, name):
        own = table[rng.permutation(columns)].sample(frac=1, random_state=seed)
        own = own.rename(columns=titles).assign(snippet="some words")
        text = own.to_csv(sep=str(rng.choice(list(",;\t"))), index=bool(rng.integers(2)))
        return [own, own.to_dict("list"), file(text, name)][rng.integers(3)]

    runs = saved([*IDS, "a", "b", "b_rank", *["a_rank"] * (titles["a"] != "mine")], "runs.csv")
    qrels = saved([*IDS, "grade"], "qrels.csv")
    inputs = {"a": runs, "b": runs}
    unknown = {"query": "search", "document": "sku", "grade": "stars"}
    options = {role: title for role, title in unknown.items() if title == titles[role]}
    if options:
        with pytest.raises(et.InputError, match=f"name it with --{next(iter(options))}"):
            read_runs(inputs, qrels)
    expected = read_runs({name: nested(table, name) for name in "ab"}, nested(table, "grade"))
    found = read_runs(inputs, qrels, **options)
    assert sorted(plain(found)) == sorted(plain(expected))


@pytest.mark.parametrize(
    ("title", "values"), [("distance", [-1, -2]), ("neg_dist", [-1, -2]), ("inv_distance", [2, 1])]
)
def test_distances_that_were_turned_round_are_scores(title, values):
    run = {"query": ["q", "q"], "document": ["x", "y"], title: values}
    (query,) = read_runs({"a": run}, {"q": {"x": 1}})
    assert query.scores == {"a": dict(zip("xy", values, strict=True))}


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="pipes have no paths here")
def test_a_table_from_a_pipe_is_read_like_a_file(tmp_path):
    (path := tmp_path / "runs.csv").write_text(WIDE)
    reading_end, writing_end = os.pipe()
    with open(writing_end, "w") as pipe:
        pipe.write(WIDE)
    with open(reading_end):
        piped = read_runs(f"/dev/fd/{reading_end}", QRELS)
    assert pickle.dumps(list(piped)) == pickle.dumps(list(read_runs(path, QRELS)))
