"""Tables as people and spreadsheets save them, for every family's readers.

- A *mark* is a decimal mark, "." or ",". A column's *witnesses* are the cells that show its mark.
- A *plain* column is known to hold only bare finite numbers, so its cells need no check.
- A *stored* column's source holds numbers and not text, so its mark is known. It may have *gaps*,
  which are cells with no value, and then is not plain. A text file's column is never stored.
- A *broken* cell holds a spreadsheet's error.
- *Ids* name the rows, and *values* are numbers to compute with. Both may be written as digits.
- A *doubt* is input that only looks wrong. It is refused unless the user passes `as_given`.
"""

from exactune._io._cells import (
    CURRENCY,
    MARK_NAMES,
    MISSING,
    check_digits,
    comparable,
    is_number,
    literal,
    loose_id,
    refuse_twins,
    without_zero_decimals,
)
from exactune._io._columns import (
    Column,
    frame_names,
    in_row_order,
    is_frame,
    ordered_categories,
    row_index,
)
from exactune._io._doubts import SUMMARY, refuse_codes
from exactune._io._layout import (
    RawRow,
    RawTable,
    counts_from,
    is_about_the_response,
    is_header,
    without_notes,
)
from exactune._io._matching import key_holding, matching_rows, row_ids, rows_in_order
from exactune._io._opening import (
    WORKBOOK_SUFFIXES,
    Data,
    HeaderTest,
    ReadOptions,
    as_table,
    frame_table,
    header_name,
    input_name,
    is_array_file,
    is_path,
    named_inputs,
    read_array,
    read_input,
    read_raw_table,
)
from exactune._io._reading import Reading, ReadList, reading_of
from exactune._io._roles import GROUP, KEY, LABEL, WEIGHT, Role, Source
from exactune._io._table import Table, places_named, rows_by_name
from exactune._io._writing import TABLE_ENDINGS, Entry, OutputTable, workbook_of
