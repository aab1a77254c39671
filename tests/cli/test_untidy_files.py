"""Files with a reading that is tempting and wrong."""

import os
from pathlib import Path

import openpyxl
import pytest

import exactune as et
from exactune._io import ReadOptions
from exactune._text import read_text, write_text
from exactune.alignment import read_pairs
from exactune.alignment._matrices import load_matrix
from exactune.clustering import read_distances
from exactune.clustering._readers._inputs import open_label_list
from exactune.pricing import read_tariff_buyers

BUYERS = "buyer,v1,v2\nAnn Lee,0,2.5\nBob,3,-4\n"
VALUES = [[0, 2.5], [3, -4]]


def written(text, name="data.csv"):
    Path(name).write_text(text, "utf-8")
    return Path(name)


def totals(path, **options):
    return read_tariff_buyers(path, values="total", **options).values.tolist()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("1.5,2.25\n\u22123.5,4\n5,6\n", "utf-8"),
        ("1.5,2.25\n\u22123.5,4\n5,6\n", "utf-8-sig"),
        ("£5\n£5\nb\n", "cp1252"),
        ("1.5,2.25\n€5,4\n5,6\n", "cp1252"),
        ("a,b\n" + "1.25,2\n" * 40_000 + "é,3\n", "cp1252"),
        (BUYERS, "utf-16-le"),
    ],
    ids=range(6),
)
def test_one_unusual_letter_does_not_change_the_encoding(text, encoding):
    Path("data.csv").write_bytes(text.encode(encoding))
    assert read_text(Path("data.csv")) == text


@pytest.mark.parametrize(
    "text",
    [
        BUYERS + "\nSource: front desk\nall in euros\n",
        BUYERS + "# exported today\n",
        "Who,Total values,\n" + BUYERS,
        BUYERS.replace(",0,", ", $ -   ,").replace("-4", " $ (4.00)"),
        "buyer;v1;v2\nAnn;0,00 zł;2,50 zł\nBob;3,00 zł;-4,00 zł\n",
        BUYERS.replace("Ann Lee", "").replace("Bob", ""),
        BUYERS.replace("2.5", "\u200b2.5"),
        ",0,2.5\n,3,-4\n",
        "# v1 v2\n1 0 2.5\n2 3 -4\n",
        "# values\n# by quantity, in euros\n0 2.5\n3 -4\n# from the front desk\n",
        "# from the front desk\n# v2 v1\n2.5 0\n-4 3\n",
    ],
)
def test_what_surrounds_the_values_does_not_change_them(text):
    assert totals(written(text)) == VALUES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("5,,\n2,3,4\n5,6,7\n", "row 1, column '2' is empty"),
        ("5,6,4O\n2,3,4\n5,6,7\n", "row 1, column '3' holds '4O'"),
        (BUYERS + "Cy Young,,\n", "row 4, column 'v1' is empty"),
        ("value\n12,50\n9,90\n", "'12,50' under 'value' may be one number or two"),
        ("v1,v2\n$1,$2\n€3,€4\n", "one currency"),
        ("buyer,v1,v2\n", "no rows below the header"),
    ],
)
def test_a_doubtful_row_is_refused_and_not_dropped(text, message):
    with pytest.raises(et.InputError, match=message):
        totals(written(text))


def test_one_column_of_decimal_commas():
    assert totals(written("value\n12,50\n8\n"), decimal="comma") == [[12.5], [8]]


def test_a_surveys_header_may_have_units_and_captions():
    plain = totals(written("buyer,price,quantity\na,1,3\na,2,1\nb,1,2\nb,2,2\n"))
    text = "Who,Answer,\nBuyer ID,Price ($),Quantity (cups)\na,1,3\na,2,1\nb,1,2\nb,2,2\n"
    assert totals(written(text)) == plain == [[2, 3, 4], [2, 4, 4]]


def test_a_header_of_numbers_is_announced():
    notes = read_tariff_buyers(written("1,2\n3,4\n"), values="total").reading.notes
    assert "Row 1 is read as the header, not as a buyer" in notes


def test_a_sheet_of_prose_is_passed_over():
    workbook = openpyxl.Workbook()
    workbook.active.append(["The answers are on the next sheet"])
    sheet = workbook.create_sheet("answers")
    for row in [["v1", "v2"], *VALUES]:
        sheet.append(row)
    workbook.save("data.xlsx")
    assert totals(Path("data.xlsx")) == VALUES
    with pytest.raises(et.InputError, match=r"end its name in \.csv"):
        totals(written(BUYERS, "text.xls"))


def test_a_damaged_first_distance_does_not_make_a_header():
    path = written("NaN,1,2\n1,0,3\n2,3,0\n")
    with pytest.raises(et.InputError, match="row 1, column '1' holds 'NaN'"):
        read_distances(path)


@pytest.mark.parametrize(
    ("text", "labels"),
    [("Spring survey\n\nlabel\na\nb\na\n", ["a", "b", "a"]), ("NA\n1\n2\n", ["NA", "1", "2"])],
)
def test_a_list_of_labels_starts_after_its_header(text, labels):
    assert open_label_list(written(text), 3, ReadOptions(as_given=True)).table.cells(0) == labels


@pytest.mark.parametrize("twin", ["oak", "Oak.", "\uff2fak"])
@pytest.mark.parametrize(
    "line",
    [
        "clustering --label name",
        "clustering --label quantity --group name",
        "tariff --values total --form long --columns name,quantity,value",
        "items --demand unit --supply 1 --market name",
    ],
)
def test_names_that_are_nearly_the_same_are_refused(command, line, twin):
    file = written(f"name,quantity,value\nOak,1,1\n{twin},1,2\nelm,1,9\n")
    done = command(*line.split(), file)
    assert done.returncode == 2
    assert f"'Oak', '{twin}' would be read as different" in done.stderr


@pytest.mark.parametrize(
    "text",
    [">P1;a\nfirst\nAC-GT*\n>P1;b\nsecond one\nACCGT*\n", "; a note\n\n>a\nAC-GT\n>b\nACCGT\n"],
)
def test_descriptions_and_comments_are_no_residues(text):
    (pair,) = read_pairs(written(text))
    assert pair._rows == ("AC-GT", "ACCGT")


@pytest.mark.parametrize(
    "text", [",A,C\nA,2,-1.5\nC,-1,3\n", "Scores\n\n;A;C\r\nA;2;-1,5\r\nC;-1;3"]
)
def test_a_substitution_matrix_from_a_spreadsheet(text):
    matrix = load_matrix(written(text))
    assert (matrix.letters, matrix.scores) == ("AC", ((2, -1.5), (-1, 3)))


def test_output_goes_through_a_pipe():
    os.mkfifo(pipe := Path("pipe"))
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_text(pipe, "labels")
        assert reader.read() == "labels"
    assert pipe.is_fifo()
