"""Values that look wrong in any table are refused, unless they are to be used as given."""

from pathlib import Path

import numpy as np
import pytest
from table_files import read_table

import exactune as et
from exactune._io import frame_table, refuse_twins


def table_of(text, **options):
    Path("data.csv").write_text(text, "utf-8")
    return read_table(Path("data.csv"), **options)


def test_one_code_among_many_outliers_is_chance():
    counts = {f"gene {i}": [1, 2, 3, 40 + i] for i in range(3)}
    assert frame_table(counts | {"a": [1, 2, 3, 98]}).floats(range(4))[3, 3] == 98
    with pytest.raises(et.InputError, match="column 'a' holds 98"):
        frame_table(counts | {"a": [1, 2, 98, 98]}).floats(range(4))


def test_names_that_differ_only_in_case_are_used_only_as_given():
    with pytest.raises(et.InputError, match=r"'a', 'A' would be read as different .* --as-given"):
        table_of("y,x\na,1\nA,2\n").categories(0)
    assert table_of("y,x\na,1\nA,2\n", as_given=True).categories(0) == ["a", "A"]
    refuse_twins([".", ",", ":"], "tags", as_given=False)


@pytest.mark.parametrize("cell", ["#DIV/0!", "#N/A", "#NAME?", "#NV", "#¡REF!", "Err:502", "####"])
def test_a_spreadsheets_error_in_text_is_no_gap_and_no_name(cell):
    table = table_of(f"tag,x\n#1,1\n#deal,{cell}\n#FF0000,\n", as_given=True)
    assert table.measured([0, 1]) == [1]
    assert table.text(0) == ["#1", "#deal", "#FF0000"]
    for read in (lambda: table.floats_with_gaps([1]), lambda: table.text(1)):
        with pytest.raises(et.InputError, match=r"row 3, column 'x' holds .* recalculate"):
            read()


def test_a_row_that_the_reader_knows_is_no_summary():
    text = "true,poor,average\npoor,0,1\naverage,2,0\n"
    with pytest.raises(et.InputError, match="row 3 is named 'average'"):
        table_of(text)
    for options in ({"known_rows": ["poor", "Average"]}, {"as_given": True}):
        assert np.array_equal(table_of(text, **options).floats([1, 2]), [[0, 1], [2, 0]])


def test_a_columns_number_is_not_looked_for_as_its_title():
    table = table_of("0,0.2\n0,0.3\n1,0.9\n0,0.1\n", expected="1", has_header=lambda *_: False)
    assert table.cells(0) == ["0", "0", "1", "0"]
