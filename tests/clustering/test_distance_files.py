"""Distances as triangles, in PHYLIP's form, and as lists of pairs."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.distance import squareform

import exactune as et
from exactune.clustering import read_distances

NAMES = ["ant", "bee", "cat", "dog", "eel"]
SQUARE = squareform(np.arange(1, 11) / 4)
PARTS = {
    "lower": lambda i, j: j < i,
    "lower with diagonal": lambda i, j: j <= i,
    "upper": lambda i, j: j > i,
    "upper with diagonal": lambda i, j: j >= i,
    "whole": lambda i, j: True,
}
any_part = pytest.mark.parametrize("has", PARTS.values(), ids=PARTS)


@pytest.fixture
def read(tmp_path):
    def run(rows, separator="\t"):
        (path := tmp_path / "d.txt").write_text("".join(separator.join(r) + "\n" for r in rows))
        (example,) = read = read_distances(path)
        values = squareform(example._matrices["euclidean"])
        return SimpleNamespace(values=values, keys=read.reading.facts["rows"])

    return run


def cells(has, blank=None):
    rows = (
        [str(x) if has(i, j) else blank for j, x in enumerate(row)] for i, row in enumerate(SQUARE)
    )
    return [[cell for cell in row if cell is not None] for row in rows]


@any_part
@pytest.mark.parametrize("separator", ["\t", "  ", ","])
def test_a_triangle_with_or_without_names(read, has, separator):
    named = [[name, *row] for name, row in zip(NAMES, cells(has), strict=True)]
    for rows in (cells(has), named, [["", "5"], *named], [["", *NAMES], *named]):
        assert read(rows, separator).values.tolist() == SQUARE.tolist()


@any_part
@pytest.mark.parametrize("blank", ["", "NA"])
@pytest.mark.parametrize("names", [NAMES, list("01234")])
def test_a_table_with_one_triangle_filled(read, has, blank, names):
    rows = [[name, *row] for name, row in zip(names, cells(has, blank), strict=True)]
    assert read([["", *names], *rows], ",").values.tolist() == SQUARE.tolist()


@any_part
def test_missing_entries_in_the_first_column_are_no_names(read, has):
    assert read(cells(has, "NA"), " ").values.tolist() == SQUARE.tolist()


def test_rounding_noise_on_a_triangles_diagonal_is_zero(read):
    rows = [[*row, "-2.2e-16"] for row in cells(PARTS["lower"])]
    assert read(rows).values.tolist() == SQUARE.tolist()


def test_r_leaves_out_the_first_row_and_the_last_column(read):
    rows = [[name, *row] for name, row in zip(NAMES, cells(PARTS["lower"]), strict=True)]
    found = read([["", *NAMES[:-1]], *rows[1:]], " ")
    assert (found.values.tolist(), *found.keys.values()) == (SQUARE.tolist(), NAMES)


@any_part
def test_phylip_rows_wrap_and_names_have_spaces(read, has):
    rows = [["    5"]]
    for number, row in enumerate(cells(has)):
        rows += [[f"Strain {number}  ", *row[:2]], ["", *row[2:]]]
    assert read(rows, " ").values.tolist() == SQUARE.tolist()


@any_part
@pytest.mark.parametrize("names", [NAMES, list("12345")])
def test_a_list_of_pairs(read, has, names):
    pairs = [(i, j) for i, j in product(range(5), repeat=2) if has(i, j)]
    rows = [[names[i], names[j], str(SQUARE[i, j])] for i, j in pairs]
    for form in (rows, [["a", "b", "distance"], *rows], [[*r, "0", "9/1000"] for r in rows]):
        found = read(form)
        assert (found.values.tolist(), found.keys["name"]) == (SQUARE.tolist(), names)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b 1|a c 2|a d 3|b c 4|c d 5", "no distance between 'b' and 'd'"),
        ("a b 1|a c 2|b c 4|a b 5", "different distances"),
        ("a b 1|a c 2|b c 4|b a 5", "asymmetric"),
        ("x y identity|a b 1|a c 2|b c 4", "similarities"),
        ("a 1|b .5 1|c .2 .3 1|d .1 .2 .3 1", "similarities"),
        ("4|a|b 1|c 2|d 3 4 5", "announces 4 points"),
        ("3|a|b 1|c 2 3x", "holds '3x'"),
    ],
)
def test_what_is_absent_or_doubtful_is_refused(read, text, message):
    with pytest.raises(et.InputError, match=message):
        read(line.split() for line in text.split("|"))
