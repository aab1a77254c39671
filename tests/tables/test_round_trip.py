"""Random tables, written in random ways, read back as they were or are refused."""

import csv
import io
import random
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from table_files import read_table

import exactune as et
from exactune._io import Column, ReadOptions, _delimited, frame_table, read_input

LABELS = ["oak", "rosé", "Lee, Ann", "a;b", "x|y", '5" pipe', "007", "NA", "=A1", "two words"]
STYLES = ["{}", "{}", "{}", "${}", "{} €"]


def random_table(rng, size):
    def column():
        digits, top = rng.choice([0, 2, 2, 3]), rng.choice([10, 1000, 10**6])
        low = rng.choice([0, 10**digits, -top])
        return [Decimal(rng.randint(low, top * 10**digits)).scaleb(-digits) for _ in range(size)]

    return rng.choices(rng.sample(LABELS, 3), k=size), [column() for _ in range(rng.randint(1, 3))]


def as_text(rng, labels, columns):
    delimiter, mark, style = rng.choice(",;\t|"), rng.choice(".,"), rng.choice(STYLES)
    marks = str.maketrans(".,", ",." if mark == "," else ".,")
    form = rng.choice(["f", "f", ",f"])
    cells = [[style.format(format(x, form).translate(marks)) for x in own] for own in columns]
    at = rng.randint(0, len(columns))
    cells.insert(at, labels)
    names = [f"v{i}" for i in range(len(columns))]
    names.insert(at, "kind")
    writer = csv.writer(
        text := io.StringIO(),
        delimiter=delimiter,
        lineterminator=rng.choice(["\n", "\r\n", "\r"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    writer.writerows(rng.choice([[], [["Spring survey"], []]]))
    writer.writerows([names, *zip(*cells, strict=True)])
    return text.getvalue()


def content(table):
    kind = table.find("kind")
    used = table.measured(table.other_than([kind]))
    exact = [list(map(Fraction, column)) for column in table.numbers(used)]
    assert table.floats(used).T.tolist() == [list(map(float, column)) for column in exact]
    return table.text(kind), exact


def outcome(path):
    try:
        table = read_table(path, expected="kind", spaces=True)
        return content(table), list(table.row_numbers)
    except et.InputError as error:
        return str(error)


def test_text_in_any_dialect():
    rng, path, read = random.Random(0), Path("data.csv"), 0
    for _ in range(400):
        labels, columns = random_table(rng, rng.randint(1, 8))
        text = as_text(rng, labels, columns)
        path.write_bytes(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
        if isinstance(found := outcome(path), str):
            continue
        # Between commas, 1.299 has a decimal point unless something says otherwise.
        if found[0] != (labels, columns):
            assert "," in text.partition("kind")[0][-2:] + text.partition("kind")[2][:2], text
            assert not any(x.as_tuple().exponent for own in columns for x in own), text
        read += 1
    assert read > 340


def test_plain_columns_read_as_they_do_cell_by_cell(monkeypatch):
    rng, path = random.Random(3), Path("data.csv")
    cells = ["7", "-0", "007", "1.299", "12.500", "0.125", "3.", "2.5", "1e5", "1.299E-07", "1,299"]
    cells += ["9" * 120, "1e999", "1_0", "\u0663", "nan", ""]
    for _ in range(300):
        pools = [rng.sample(cells, rng.randint(1, 2)) for _ in range(2)]
        rows = (";".join(["oak", *map(rng.choice, pools)]) for _ in range(3))
        path.write_text("\n".join(["kind;a;b", *rows]), "utf-8")
        quick = floats_or_refusal(path)
        with monkeypatch.context() as patch:
            patch.setattr(Column, "is_plain", False)
            assert floats_or_refusal(path) == quick


def floats_or_refusal(path):
    try:
        return read_table(path, as_given=True).floats([1, 2]).tolist()
    except et.InputError as error:
        return str(error)


def test_frames_and_parquet():
    rng = random.Random(1)
    for _ in range(15):
        labels, columns = random_table(rng, rng.randint(1, 8))
        kind = rng.choice([float, Decimal])
        data = {f"v{i}": list(map(kind, own)) for i, own in enumerate(columns)} | {"kind": labels}
        pd.DataFrame(data).to_parquet("data.parquet")
        nullable = pd.DataFrame(data).convert_dtypes()
        for frame in (pd.DataFrame(data), nullable, pl.DataFrame(data), pa.table(data)):
            assert content(frame_table(frame)) == (labels, columns)
        assert content(read_table(Path("data.parquet"))) == (labels, columns)


@pytest.mark.slow
def test_a_large_file_reads_as_a_small_one_does(monkeypatch):
    rng, path, in_bulk = random.Random(2), Path("data.csv"), 0
    slips = ["", "  ", ",,", ";;", "Total", "oak", "1,2,3,4,5,6", '"', "nan", " 1 ", "\u00a0"]
    for _ in range(120):
        lines = as_text(rng, *random_table(rng, 140)).splitlines()
        for _ in range(rng.choice([0, 1, 2])):
            at, slip = rng.randrange(55, 85), rng.choice(slips)
            lines[at] = rng.choice([slip, slip + lines[at], lines[at] + slip, lines[at][:-1]])
        path.write_text(rng.choice(["\n", "\r\n"]).join(lines), "utf-8", newline="")
        slow = outcome(path)
        with monkeypatch.context() as patch:
            patch.setattr(_delimited, "_BULK_BYTES", 0)
            assert outcome(path) == slow
            in_bulk += not isinstance(slow, str) and bool(read_input(path, ReadOptions()).bulk)
    assert in_bulk > 40


def test_a_long_exponent_in_a_large_file_is_refused(monkeypatch):
    monkeypatch.setattr(_delimited, "_BULK_BYTES", 0)
    Path("data.csv").write_text("a,b\n" + "1.5,2\n" * 130 + "1e-9995,2\n")
    with pytest.raises(et.LimitError, match="row 132, column 'a'"):
        read_table(Path("data.csv")).numbers([0])
