"""Tables as spreadsheets, survey tools and programs write them."""

import csv
import io
import json
import pickle
import struct
import subprocess
import sys
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
import xlwt
from pyarrow import parquet
from table_files import read_table

import exactune as et
from exactune import _text
from exactune._io import OutputTable
from exactune.cli._values import comma_list, one_or_by_name, parse_number
from exactune.pricing import read_item_buyers, read_tariff_buyers


def written(content, name="data.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def totals(path, values="total", **options):
    return read_tariff_buyers(path, values=values, **options).values.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "v1;v2\n10,82 €;16,40 €\n6,15 €;12,99 €\n",
        "10,82 €;16,40 €\n6,15 €;12,99 €\n",
        "v1;v2\n10,82 SEK;16,40 SEK\n6,15 SEK;12,99 SEK\n",
        "v1;v2\nC$10,82;C$16,40\nC$6,15;C$12,99\n",
        "code,norm,v1,v2\nCAD7,Euro 5,Rs. 10.82,Rs. 16.4\nCAD9,Euro 6,Rs. 6.15,Rs. 12.99\n",
        "name v1 v2\nLee 10,82 16,40\nWu 6,15 12,99\n",
        '"name" "v1" "v2"\n"Lee, A" 10.82 16.4\n"Wu; B" 6.15 12.99\n',
        "v2\tv1\n16,40 €\t10,82 €\n12,99 €\t6,15 €\n",
        "€10,82|€16,40\n€6,15|€12,99\n",
        "name, town\tv1\tv2\nLee, Rome\t10,82 kr\t16,40 kr\nWu, Oslo\t6,15 kr\t12,99 kr\n",
        "tags,v1,v2\na;b;c;d,10.82,16.4\ne;f;g;h,6.15,12.99\n",
        "BMI group,v1,v2\nlow,10.82,16.4\nhigh,6.15,12.99\n",
    ],
)
def test_the_separator_is_the_one_that_leaves_whole_cells(text):
    assert totals(written(text)) == [[10.82, 16.4], [6.15, 12.99]]


def test_a_comma_may_end_a_name_that_ends_in_a_number():
    assert totals(written("name,v1\nStore 12,5\nStore 13,7\n")) == [[5], [7]]
    assert totals(written("day,date,v1\nDay 1,10 Jan 2024,5\nDay 2,11 Jan 2024,7\n")) == [[5], [7]]


def test_buyers_keep_names_that_are_numbers():
    read = read_tariff_buyers(written("buyer,v1\n007,3\n101,4\n"), values="total")
    assert list(read.buyers) == ["007", "101"]


def test_a_true_doubt_about_the_separator_is_refused():
    text = "1;2,3.5\n4;5,6.5\n"
    with pytest.raises(et.InputError, match="',' or by ';'"):
        totals(written(text))
    assert totals(written("sep=,\n" + text), columns=["2"]) == [[3.5], [6.5]]


def workbook(rows, **hidden):
    book = openpyxl.Workbook()
    for name, own in {"Sheet": rows, **hidden}.items():
        sheet = book.create_sheet(name) if name in hidden else book.active
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in own:
            sheet.append(row)
    book.save("book.xlsx")
    return Path("book.xlsx")


@pytest.mark.parametrize("cell", ["#N/A", "#DIV/0!", "=A2"])
def test_a_broken_cell_is_refused_where_it_is_used(cell):
    path = workbook([["v1", "v2", "note"], [1, cell, "a"], [2, cell, cell]])
    with pytest.raises(et.InputError, match=r"row 2, column 'v2' holds .* recalculate"):
        totals(path)
    with pytest.raises(et.InputError, match="row 3, column 'note'"):
        read_table(path).text(2)
    assert totals(path, columns=["v1"]) == [[1], [2]]


def ods_cell(value):
    if isinstance(value, str):
        return f'office:value-type="string" office:string-value="{value}"'
    return f'office:value-type="float" office:value="{value}"'


def ods(rows, last=""):
    """Write open.ods from each cell's attributes. `last` is XML to follow the rows."""
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    lines = ("".join(f"<table:table-cell {cell}/>" for cell in row) for row in rows)
    body = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines) + last
    with zipfile.ZipFile("open.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document {spaces}><table:table table:name="a">{body}</table:table>'
            "</office:document>",
        )
    return Path("open.ods")


def repeated_to_the_end(cell):
    return (
        '<table:table-row table:number-rows-repeated="1048000">'
        f'<table:table-cell table:number-columns-repeated="1024" {cell}/></table:table-row>'
    )


def test_an_ods_sheet_with_merged_cells_and_an_empty_rest():
    merged = f'{ods_cell("oak")} table:number-rows-spanned="2"'
    rows = [[ods_cell("kind"), ods_cell("x")], [merged, ods_cell(1)], ["", ods_cell(2.5)]]
    table = read_table(ods(rows, repeated_to_the_end("")))
    assert (table.cells(0), table.cells(1)) == (["oak", "oak"], ["1", "2.5"])


def test_a_few_cells_that_span_a_huge_rectangle_are_refused():
    book = openpyxl.load_workbook(workbook([["v1"], [3]]))
    book.active["XFD1048576"].number_format = "0.00"
    book.save("book.xlsx")
    assert read_table(Path("book.xlsx")).cells(0) == ["3"]
    book.active["XFD1048576"] = "note"
    book.save("book.xlsx")
    wide = written("v1" + ",a" * 5000 + "\n" + "1\n" * 5000)
    for path in (
        Path("book.xlsx"),
        ods([[ods_cell("v1")]], repeated_to_the_end(ods_cell(1))),
        wide,
    ):
        with pytest.raises(et.LimitError, match="cells reach to row"):
            read_table(path, expected="v1")


def xls(cells):
    book = xlwt.Workbook()
    sheet = book.add_sheet("a")
    for place, value in cells.items():
        sheet.write(*place, value)
    book.save("old.xls")
    return Path("old.xls")


def xlsb(cells):
    """Write book.xlsb from numbers by row and column."""

    def record(kind, content=b""):
        return bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + (
            bytes([len(content)]) + content
        )

    names = b"".join(struct.pack("<I", 1) + name.encode("utf-16-le") for name in "ra")
    rows = b"".join(
        record(0, struct.pack("<I13x", row)) + record(5, struct.pack("<I4xd", column, value))
        for (row, column), value in cells.items()
    )
    with zipfile.ZipFile("book.xlsb", "w") as archive:
        book = record(156, bytes(8) + names) + record(144) + record(132)
        archive.writestr("xl/workbook.bin", book)
        link = '<Relationships><Relationship Id="r" Target="worksheets/a.bin"/></Relationships>'
        archive.writestr("xl/_rels/workbook.bin.rels", link)
        sheet = record(148, bytes(16)) + record(145) + rows + record(146) + record(130)
        archive.writestr("xl/worksheets/a.bin", sheet)
    return Path("book.xlsb")


@pytest.mark.parametrize(("write", "stray"), [(xlsb, 1), (xls, 1), (xls, 1 / 3), (xls, "note")])
def test_a_stray_cell_in_a_binary_workbook_is_refused(write, stray):
    cells = {(row, column): row + column / 2 + 3 for row in range(2) for column in range(2)}
    assert totals(write(cells)) == [[3, 3.5], [4, 4.5]]
    with pytest.raises(et.LimitError, match="5 cells reach to row 65,536 and column 256"):
        totals(write(cells | {(65535, 255): stray}))


@pytest.mark.parametrize(("days", "form"), [(-1e20, "yyyy-mm-dd"), (1e10, "[h]:mm:ss")])
def test_an_extreme_date_is_refused(days, form):
    book = openpyxl.load_workbook(workbook([["v1"], [days]]))
    book.active["A2"].number_format = form
    book.save("book.xlsx")
    with pytest.raises(et.InputError, match="a date or time is out of range"):
        read_table(Path("book.xlsx"))


def test_broken_cells_of_other_writers():
    with xlsxwriter.Workbook("zeros.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["v1", 3, "=A2*2"])
    old = xlwt.Workbook()
    sheet = old.add_sheet("old")
    sheet.write(0, 0, "v1")
    sheet.write(1, 0, 3)
    sheet.row(2).set_cell_error(0, "#REF!")
    old.save("old.xls")
    ods([[ods_cell("v1")], [ods_cell(3)], ['table:formula="of:=[.A2]"']])
    for name in ("zeros.xlsx", "old.xls", "open.ods"):
        with pytest.raises(et.InputError, match=r"row 3, column 'v1' holds .* recalculate"):
            totals(name)


def test_a_hidden_sheet_is_used_only_when_named():
    path = workbook([["v1"], [5]], old=[["v1"], [7]])
    assert (totals(path), totals(path, sheet="old")) == ([[5]], [[7]])


def test_a_workbooks_own_numbers_have_no_decimal_mark():
    assert totals(workbook([["v1", "v2"], [1.299, "12,50"]])) == [[1.299, 12.5]]


QUALTRICS = [
    "StartDate,Status,Progress,Duration (in seconds),Finished,LocationLatitude,tea,cake",
    "Start Date,Response Type,Progress,Duration (in seconds),Finished,Latitude,Tea?,Cake?",
    ",".join(['"{""ImportId"":""x"",""timeZone"":""Z""}"'] * 8),
    "2024-03-01 10:00:00,0,100,61,1,52.5,3,4.5",
    "2024-03-01 11:00:00,0,100,75,1,48.1,2,6",
]


@pytest.mark.parametrize(
    "lines",
    [
        QUALTRICS,
        QUALTRICS[:2] + QUALTRICS[3:],
        QUALTRICS[:1] + QUALTRICS[3:],
        ["Duration,tea,cake", "In seconds,Tea?,Cake?", "61,3,4.5", "75,2,6"],
        [
            "V1,V2,V3,tea,cake",
            "ResponseID,Status,Finished,Tea?,Cake?",
            "R1,0,1,3,4.5",
            "R2,0,1,2,6",
        ],
        [
            "Respondent ID,Collector ID,Start Date,Custom Data 1,What would you pay?,",
            ",,,,tea,cake",
            "118,40,03/01/2024,,3,4.5",
            "119,40,03/01/2024,,2,6",
        ],
        [
            "respondent_id,collector_id,date_created,custom_1,What would you pay?,",
            ",,,,tea,cake",
            "118,40,03/01/2024,55,3,4.5",
            "119,40,03/01/2024,56,2,6",
        ],
        ["Timestamp,Total score,tea,cake", "3/1/2024 10:00,3,3,4.5", "3/1/2024 11:00,5,2,6"],
    ],
    ids=range(8),
)
def test_a_survey_tools_own_columns_are_not_priced(lines):
    read = read_item_buyers(written("\n".join(lines)))
    assert (read.items, read.values.tolist()) == (["tea", "cake"], [[3, 4.5], [2, 6]])


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("id,$0,$0.50,$2,age\na,3,2,0,30\nb,1,1,1,40\n", None),
        ("$0,$0.50,$2\n3,2,0\n1,1,1\n", None),
        ("cups at 2 €;cups at 0,50 €;free\n0;2;3\n1;1;1\n", None),
        ("Free,50¢,$2\n3,2,0\n1,1,1\n", None),
        ("Cups? [£0],Cups? [50p],Cups? [£2]\n3,2,0\n1,1,1\n", None),
        ("0 SEK;0,50 SEK;2 SEK\n3;2;0\n1;1;1\n", None),
        ("price_0,price_0.5,price_2\n3,2,0\n1,1,1\n", None),
        ("buyer,0,0.5,2\na,3,2,0\nb,1,1,1\n", "survey"),
    ],
)
def test_a_survey_with_a_column_per_price(text, form):
    assert totals(written(text), None, form=form) == [[0.5, 1, 1], [2, 2, 2]]


@pytest.mark.parametrize("header", ["v1 €,v2 €", "price 1 €,price 2 €", "price_1,price_2"])
def test_a_currency_after_a_count_of_units_is_no_price(header):
    assert totals(written(f"{header}\n3,5\n")) == [[3, 5]]


@pytest.mark.parametrize("code", [99, 999, 9999, -99, -999, 998])
def test_a_code_for_no_answer_is_refused(code):
    with pytest.raises(et.InputError, match=f"row 4, column 'v1' holds {code}, .* --as-given"):
        totals(written(f"v1\n7\n12\n{code}\n"))
    assert read_table(Path("data.csv"), as_given=True).floats([0]).tolist() == [[7], [12], [code]]
    assert totals(written(f"v1\n{code - 5}\n{code}\n")) == [[code - 5], [code]]


def test_a_pandas_index_in_parquet_is_no_value():
    frame = pd.DataFrame({"a": np.float32([1.1, 2.2])}, pd.Index([70, 80], name="shop"))
    frame.to_parquet("data.pq")
    read = read_tariff_buyers(Path("data.pq"), values="total")
    assert (read.values.tolist(), list(read.buyers)) == ([[1.1], [2.2]], ["70", "80"])


@pytest.mark.parametrize("column", [[0] * 20_000, ["a" * 1000] * 200])
def test_parquet_goes_by_its_unpacked_size(monkeypatch, column):
    monkeypatch.setattr(_text.check_size, "__defaults__", (100_000,))
    parquet.write_table(pa.table({"v1": column}), "data.parquet")
    with pytest.raises(et.LimitError):
        totals("data.parquet")


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("data.pkl", pickle.dumps([1.5]), "binary file"),
        ("data.csv", b"%PDF-1.7\n\0\1", "pdf"),
        ("data.csv", b"SQLite format 3\0\x10\0\1", "sqlite"),
        ("data.h5", b"\x89HDF\r\n\x1a\n\0\0\0\0\0\x08\x08\0\x04\0\x10" + bytes(99), "binary file"),
        ("data.parquet", b"PAR1\0\0\0", "Parquet"),
    ],
    ids=range(5),
)
def test_a_binary_file_is_refused(name, content, what):
    with pytest.raises(et.InputError, match=what):
        totals(written(content, name))


def test_options_take_money_and_quoted_names():
    assert {parse_number(t, "--x") for t in ("$2.50", "2,50 €", "5/2", "250%")} == {Fraction(5, 2)}
    with pytest.raises(et.InputError, match="two ways"):
        parse_number("$1,299", "--x")
    assert comma_list('"length, mm", 5" pipe,"a ""b"""') == ["length, mm", '5" pipe', 'a "b"']
    costs = one_or_by_name(['"tea, hot"=$2,cake="1,50 €"'], "--cost", [])
    assert costs == {"tea, hot": 2, "cake": 1.5}


def test_every_output_format_keeps_text_as_text(command):
    names = ["=A1", "007", "1e5", "http://a.example", "Lee, Ann"]
    pd.DataFrame({"buyer": names, "v1": [2.5] * 4 + [0]}).to_csv("buyers.csv", index=False)
    command("tariff", "buyers.csv", "--values", "total", "--save", "r.json")
    for ending in ("csv", "tsv", "xlsx", "parquet"):
        assert command("apply", "r.json", "buyers.csv", "--out", f"out.{ending}").returncode == 0
    for name, separator in (("out.csv", ","), ("out.tsv", "\t")):
        assert pd.read_csv(name, sep=separator).buyer.tolist() == ["'=A1", *names[1:]]
    cells = openpyxl.load_workbook("out.xlsx").active
    assert [(cell.value, cell.data_type) for cell in cells["A"][1:]] == [(n, "s") for n in names]
    typed = parquet.read_table("out.parquet").to_pydict()
    assert typed["buyer"] == names
    # The advice is a cent below the price at which all four are indifferent.
    assert typed["payment"] == [cell.value for cell in cells["D"][1:]] == [2.49] * 4 + [0]


def test_a_line_break_in_a_name_stays_inside_its_cell():
    rows = [["a\r=1+1", "b"], ["c\r\n", "d\n"]]
    text = OutputTable(["x", "y"], rows).as_text()
    assert list(csv.reader(io.StringIO(text, newline=""))) == [["x", "y"], *rows]
    assert text.startswith("x,y\n")


def test_saving_to_standard_output_adds_to_a_log():
    written("v1\n3\n")
    line = "-m exactune tariff data.csv --values total --save /dev/stdout"
    with written("earlier\n", "log").open("a") as log:
        subprocess.run([sys.executable, *line.split()], stdout=log, check=True)
    above, brace, rest = Path("log").read_text().partition("{")
    assert above.startswith("earlier\n")
    assert "Proved optimal" in above
    assert json.load(io.StringIO(brace + rest))


def test_a_huge_baseline_is_refused_in_a_short_line(command):
    done = command("tariff", written("v1\n3\n"), "--values=total", "--baseline=fee=1e999,unit=1")
    assert "'fee': 1.00e+999, 'unit': 1}" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
@pytest.mark.parametrize("last", ["tea", "café"])
def test_the_end_of_a_long_file_is_decoded_like_its_start(encoding, last):
    text = "item,1.5\n" * 150_000 + f"{last},2\n"
    assert _text.read_text(written(text.encode(encoding))).endswith(f"\n{last},2\n")
