from fractions import Fraction
from pathlib import Path

import openpyxl
import pytest

from exactune._io import ReadOptions
from exactune._io._cells import literal
from exactune.clustering._readers._points import _DatasetReader

HEADER = ["espèce", "width", "price"]
ROWS = [["rosé", 1.5, 1299.99], ["rosé", -2.25, 2523], ["<b>", 0.125, 7.5], ["=A1", 40, 12000]]
CLEAN = "\n".join(",".join(map(str, row)) for row in [HEADER, *ROWS]) + "\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def read(path, **layout):
    records = _DatasetReader("espèce", None, None, None, ReadOptions(**layout)).points(path, None)
    return [
        [label, *row] for label, row in zip(records.labels, records.values.tolist(), strict=True)
    ]


def written(text, encoding="utf-8"):
    Path("data.csv").write_bytes(text.encode(encoding))
    return "data.csv"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        GERMAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        "Survey, spring\n\n" + CLEAN,
        "Survey;;\n;;\n" + GERMAN,
        "sep=;\n" + GERMAN,
        CLEAN.replace("rosé,", "rosé\u00a0,", 1).replace("12000", "12\u00a0000"),
        CLEAN.replace("espèce,width", " ESPÈCE , Width "),
        CLEAN.replace("1299.99", '"$1,299.99"').replace("12000", '"$12,000"'),
        GERMAN.replace("1299,99", "1.299,99").replace("2523", "2523,00"),
    ],
    ids=range(15),
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(text, encoding):
    assert read(written(text, encoding)) == ROWS


def test_a_workbook_reads_like_the_clean_file(refusal):
    workbook = openpyxl.Workbook()
    for row in [["Survey"], [], HEADER, *ROWS]:
        workbook.active.append(row)
    workbook.active["A7"].data_type = "s"
    workbook.active.merge_cells("A4:A5")
    workbook.create_sheet("notes")
    workbook.save("data.xlsx")
    assert read("data.xlsx") == ROWS

    workbook["notes"].append(["Read me"])
    workbook.save("data.xlsx")
    assert read("data.xlsx") == ROWS

    workbook["notes"].append(HEADER)
    workbook.save("data.xlsx")
    assert "--sheet" in refusal("data.xlsx", "--label", "espèce")
    assert read("data.xlsx", sheet="Sheet") == ROWS


@pytest.mark.parametrize(
    ("cell", "mark", "number"),
    [
        ("2523,00", ",", "2523"),
        ("1.299,99 €", ",", "1299.99"),
        ("-$1,299.99", ".", "-1299.99"),
        ("(12.50)", ".", "-12.5"),
        ("1 000 000,5", ",", "1000000.5"),
        ("12,34,567", ".", "1234567"),
        ("1.5E-03", ".", "0.0015"),
        (".5", ".", "0.5"),
        ("12.5%", ".", "0.125"),
        ("123456789012345678901.01", ".", "123456789012345678901.01"),
    ],
)
def test_numbers_are_read_exactly(cell, mark, number):
    assert Fraction(literal(cell, mark)) == Fraction(number)


@pytest.mark.parametrize("cell", ["", ".", "1,5", "0,125", "1.2.3", "2024-01-02", "1_000", "nan"])
def test_other_text_is_no_number(cell):
    assert literal(cell, ".") is None


def test_a_column_with_two_readings_needs_the_flag(refusal):
    path = written("espèce;x\na;7\nb;1,299\n")
    message = refusal(path, "--label", "espèce")
    assert "row 3, column 'x' holds '1,299'" in message
    assert "--decimal point for 1299 or --decimal comma for 1.299" in message
    assert read(path, decimal="point")[1] == ["b", 1299]
    assert read(path, decimal="comma")[1] == ["b", 1.299]


@pytest.mark.parametrize("text", ["espèce,x,y\na,1.299,2\n", "espèce;x;y\na;1,299;2,0\n"])
def test_the_rest_of_the_file_can_settle_the_mark(text):
    assert read(written(text)) == [["a", 1.299, 2]]


@pytest.mark.parametrize("cell", ["", "NaN", "inf", "#DIV/0!", "1e999", "4O", '"4,5"'])
def test_a_bad_cell_is_refused_by_row_and_column(refusal, cell):
    path = written("Title\n" + CLEAN.replace("40", cell))
    assert "data.csv: row 6, column 'width'" in refusal(path, "--label", "espèce")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("espèce,x\n", "no rows"),
        (CLEAN.replace("<b>", "\0"), "NUL"),
        ("kind,x\na,1\n", "no column 'espèce'; the header has 'kind', 'x'"),
        ("espèce,x,espèce\na,1,b\n", "2 columns are named"),
        ("espèce,note\na,b\n", "--columns"),
        (CLEAN.replace("7.5", "7,5"), "row 4 has 4 cells"),
        ('x,y,espèce\n1,2,a\n3,4,"b\n5,6,a\n7,8,b\n', "row 3 opens a quote"),
    ],
)
def test_a_broken_table_is_named(refusal, text, message):
    assert message in refusal(written(text), "--label", "espèce")
