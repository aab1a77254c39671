import gzip
import json

import openpyxl
import pytest

import exactune as et
from exactune.ranking import read_runs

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
    ],
    ids=range(14),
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
    ],
    ids=range(4),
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
        ("".join(f"007\td{rank}\t{rank}\n" for rank in range(1, 30)), "rise with the rank"),
        (TREC + "007 Q0 NA 3 -5 tag\n", "'NA' is twice in query '007', in rows 1 and 4"),
        ('{"007": {"NA": 1, "NA": 2}}', "'NA' is there twice"),
        ('{"007": [1]}', "form"),
        ('{"007": {"NA": 1', "not one JSON"),
        (TREC.replace("2.5", "nan"), "row 1.*'nan'"),
        (TREC.replace(" 1e5 2", " 2"), "row 2"),
        (TREC_QRELS, "4 columns"),
        (TREC.replace("007 Q0", "7 Q0").replace("q2", "2"), "no query id in common.*'2'.*'007'"),
        ("007 Q0 other 1 2 t\n", "no document id in common.*'other'.*'007'"),
        ("query,document,score\n007,1.23457E+11,2\n", "spreadsheet has rounded"),
        ("query,text,score\n007,NA,2\n", "no column is named 'document'"),
        ("", "empty"),
        ("query,document,score\n007,NA,2\n007,b,high\n", "correct it, or remove the row$"),
    ],
    ids=range(15),
)
def test_a_run_that_is_refused(file, content, message):
    with pytest.raises(et.InputError, match=message):
        read_runs({"a": file(content)}, QRELS)


def test_what_else_is_refused(file):
    with pytest.raises(et.InputError, match="6 columns"):
        read_runs({"a": RUN}, file(TREC))
    with pytest.raises(et.InputError, match=r"query '007'.*whole numbers"):
        read_runs({"a": RUN}, file(TREC_QRELS.replace("NA 2", "NA 0.5")))
    with pytest.raises(et.InputError, match="run 'a' and the other runs have no document id"):
        read_runs({"a": RUN, "b": {"007": {"doc-NA": 1}}}, QRELS)
    with pytest.raises(et.InputError, match="looks like judgments"):
        read_runs(file(WIDE.replace(",b\n", ",label\n")), QRELS)


def test_ids_that_a_spreadsheet_has_changed_are_pointed_out():
    with pytest.warns(UserWarning, match="query '7' and the judgments have '007'"):
        read_runs({"a": {"7": RUN["007"], "q2": RUN["q2"]}}, QRELS)
