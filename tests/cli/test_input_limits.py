"""Files and numbers past the stated limits."""

import gzip
import zipfile
from pathlib import Path

import numpy as np
import pytest

from exactune import InputError, LimitError, _text
from exactune._io._opening import read_array, read_raw_table
from exactune.alignment._matrices import load_matrix

LIMIT = 3_000_000


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(_text.check_size, "__defaults__", (LIMIT,))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_text_is_read_up_to_the_limit(small_limit, pack):
    path = Path("file")
    path.write_bytes(pack(b"a" * LIMIT))
    assert len(_text.read_text(path)) == LIMIT
    path.write_bytes(pack(b"a" * LIMIT) + pack(b"a"))
    with pytest.raises(LimitError, match="after unpacking"):
        _text.read_text(path)


def test_an_endless_input_is_refused(small_limit):
    with pytest.raises(LimitError):
        _text.read_text(Path("/dev/zero"))
    Path("zero.xlsx").symlink_to("/dev/zero")
    with pytest.raises(InputError, match="must be a file"):
        read_raw_table(Path("zero.xlsx"))


@pytest.mark.parametrize("name", ["book.xlsx", "book.ods"])
def test_a_workbook_goes_by_its_unpacked_size(small_limit, name):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for part in "ab":
            archive.writestr(part, b" " * (LIMIT // 2 + 1))
    with pytest.raises(LimitError):
        read_raw_table(Path(name))


def test_a_workbook_that_understates_its_size_is_refused(small_limit):
    with zipfile.ZipFile("book.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("part", b" " * 2 * LIMIT)
        archive.getinfo("part").file_size = 10
    with pytest.raises(InputError, match="part is damaged"):
        read_raw_table(Path("book.xlsx"))


@pytest.mark.parametrize(
    ("kind", "shape"), [("<f8", (10**6, 10**6)), ("<U0", (10**12,)), ("<f8", (10**12, 0))]
)
def test_an_array_goes_by_its_header(kind, shape):
    with open("a.npy", "wb") as file:
        header = {"descr": kind, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(LimitError, match="4 GB"):
        read_array(Path("a.npy"))


@pytest.mark.parametrize(
    "number",
    ["1e999999999", "1e-999999999", "7" * 401, "7" * 40_000, "7" * 10**6],
    ids=lambda number: f"{number[:12]}, {len(number)}",
)
def test_a_long_number_is_refused_in_a_short_line_with_its_place(command, number):
    Path("buyers.csv").write_text(f"buyer,v1,v2\nann,10,16\nbob,6,{number}\ncy,7,12\n")
    done = command("tariff", "buyers.csv", "--values", "total")
    assert (done.returncode, len(done.stderr) < 250) == (2, True)
    assert "buyers.csv: row 3" in done.stderr
    assert "limit" in done.stderr

    Path("matrix").write_text(f"A C\nA 1 0\nC 0 {number}\n")
    with pytest.raises(LimitError, match=r"^matrix: the line of 'C'.{,200}$"):
        load_matrix("matrix")


@pytest.mark.parametrize("number", ["1e999999999", "0." + "7" * 10**6], ids=len)
@pytest.mark.parametrize("option", ["--unit-cost=", "--step=", "--gap=", "--range=fee=0:"])
def test_so_is_one_in_an_option(command, option, number):
    Path("buyers.csv").write_text("buyer,v1,v2\nann,10,16\n")
    done = command("tariff", "buyers.csv", "--values", "total", option + number)
    assert (done.returncode, len(done.stderr) < 250) == (2, True)
    assert f"{option.partition('=')[0]} needs a number of at most" in done.stderr
