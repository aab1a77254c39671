"""Large text files and Parquet, through Arrow. Import this module late: Arrow loads slowly."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv, parquet

from exactune._errors import InputError
from exactune._io._cells import LONGEST_NUMBER, MARKS, MISSING, tidy
from exactune._io._columns import Column, frame_columns
from exactune._io._layout import BulkRows, RawRow
from exactune._io._table import Table
from exactune._numbers import Floats
from exactune._text import check_size

_BLOCK_BYTES = 2**21
# Most questions about a column are settled by its first cells.
_FIRST_CELLS = 100
_BYTES_PER_NUMBER = 8


class ArrowColumn(Column):
    """A column of a large text file, held as Arrow's strings."""

    is_stored = False

    def __init__(self, texts: Any) -> None:
        self._texts = texts
        # The floats that `_mark` has parsed, kept so that the first call of `floats` is free.
        self._kept: Floats | None = None

    @cached_property
    def cells(self) -> list[str]:  # type: ignore[override]
        encoded = self._texts.combine_chunks().dictionary_encode()
        distinct = np.array(list(map(tidy, encoded.dictionary.to_pylist())), dtype=object)
        cells: list[str] = distinct[encoded.indices.to_numpy()].tolist()
        return cells

    def cell(self, row: int) -> str:
        return tidy(self._texts[row].as_py())

    @cached_property
    def is_plain(self) -> bool:
        return self._mark is not None

    @cached_property
    def _longest(self) -> int:
        return int(pc.max(pc.binary_length(self._texts)).as_py())

    @cached_property
    def _mark(self) -> str | None:
        """The decimal mark under which all cells are bare finite numbers, if there is one."""
        if self._longest > LONGEST_NUMBER:
            return None
        for mark in MARKS:
            if (values := self._parsed(mark)) is not None:
                # One-digit numbers take more room as floats than as text.
                self._kept = values if values.nbytes <= self._texts.nbytes else None
                return mark
        return None

    def _parsed(self, mark: str) -> Floats | None:
        """Return the cells as floats, or None unless all are finite numbers under this mark."""
        # A column of text fails on its first cells, before the whole of it is touched.
        for texts in (self._texts[:_FIRST_CELLS], self._texts):
            if mark == ",":
                if pc.any(pc.match_substring(texts, ".")).as_py():
                    return None
                texts = pc.replace_substring(texts, ",", ".")
            try:
                values: Floats = texts.cast(pa.float64()).to_numpy()
            except pa.ArrowInvalid:
                return None
        return values if np.isfinite(values).all() else None

    def witnesses(self) -> Collection[str]:
        return self._plain_witnesses if self.is_plain else super().witnesses()

    @cached_property
    def _plain_witnesses(self) -> list[str]:
        """The first cell with the mark, and the first in which it cannot separate thousands."""
        assert self._mark
        # In a cell such as 1,299 the mark might separate thousands.
        grouped = rf"^[-+]?[1-9]\d{{0,2}}[{self._mark}]\d{{3}}([eE].*)?$"
        for texts in (self._texts[:_FIRST_CELLS], self._texts):
            # One search of all the text, which is buffer 2, is far quicker than one in each cell.
            if not any(
                self._mark.encode() in bytes(part.buffers()[2])
                for part in texts.chunks
                if len(part)
            ):
                continue
            marked = texts.filter(pc.match_substring(texts, self._mark))
            clear = marked.filter(pc.invert(pc.match_substring_regex(marked, grouped)))
            if len(clear) or texts is self._texts:
                return [*marked[:1].to_pylist(), *clear[:1].to_pylist()]
        return []

    def longer_than(self, length: int) -> list[str]:
        if self._longest <= length:
            return []
        long = self._texts.filter(pc.greater(pc.binary_length(self._texts), length))
        return list(map(tidy, long.unique().to_pylist()))

    def floats(self, mark: str, *, as_printed: bool) -> Floats | None:
        if mark != self._mark:
            return self._parsed(mark) if self.is_plain else None
        kept, self._kept = self._kept, None
        return self._parsed(mark) if kept is None else kept

    def without_gaps(self) -> tuple[Column, NDArray[np.bool_]]:
        words = self._texts.filter(pc.invert(pc.match_substring_regex(self._texts, r"\d"))).unique()
        gaps = [word for word in words.to_pylist() if MISSING.fullmatch(tidy(word))]
        is_gap = pc.is_in(self._texts, pa.array(gaps, pa.string()))
        return ArrowColumn(pc.if_else(is_gap, "0", self._texts)), is_gap.to_numpy()

    def codes(self) -> NDArray[np.intp]:
        if not self.is_plain:
            return super().codes()
        return np.array(self._texts.combine_chunks().dictionary_encode().indices, dtype=np.intp)

    def with_cells(self, cells: list[str], places: NDArray[np.intp]) -> "ArrowColumn":
        """Return this column with each of the cells inserted before the row at its place."""
        own, chunks, done = pa.array(cells, pa.string()), [], 0
        starts, firsts, counts = np.unique(places, return_index=True, return_counts=True)
        for start, first, count in zip(starts, firsts, counts, strict=True):
            chunks += [*self._texts[done:start].chunks, own[first : first + count]]
            done = start
        return ArrowColumn(pa.chunked_array([*chunks, *self._texts[done:].chunks], pa.string()))


def split_lines(
    content: bytes, span: range, first_number: int, delimiter: str, width: int
) -> tuple[BulkRows, list[tuple[int, str]], int] | None:
    """Split the lines in a span of the content into cells, with Arrow.

    `first_number` is the number of the span's first line in the file.

    Return the lines of `width` cells as columns, the other lines with their numbers, and the count
    of all. Return None if Arrow might split them otherwise than a small file is split.
    """

    # The search includes the line break before the span, so that b"\n " finds its first line too.
    def has(part: bytes) -> bool:
        return content.find(part, span.start - 1, span.stop) >= 0

    lines = pa.py_buffer(content)[span.start : span.stop]
    # The csv module skips spaces before an opening quote, and Arrow does not.
    if has(b'"') and any(has(before + b' "') for before in (delimiter.encode(), b" ", b"\n")):
        return None
    # Arrow would see an empty cell between two spaces, so runs of spaces are squeezed.
    if delimiter == " " and (has(b"  ") or has(b"\n ")):
        if has(b'"'):
            return None
        lines = lines.to_pybytes()
        while b"  " in lines:
            lines = lines.replace(b"  ", b" ")
        lines = lines.replace(b"\n ", b"\n").lstrip(b" ")
    others: list[tuple[int, str]] = []

    def set_aside(line: Any) -> str:
        others.append((first_number + line.number - 1, line.text))
        return "skip"

    names = list(map(str, range(width)))
    try:
        table = csv.read_csv(
            pa.BufferReader(lines),
            # Only a single thread knows the lines' numbers.
            csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
            csv.ParseOptions(
                delimiter=delimiter, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    count = len(table) + len(others)
    # Fewer rows than lines show that a cell holds a line break.
    if has(b'"') and count != content.count(b"\n", span.start, span.stop):
        return None
    numbers = np.delete(np.arange(count), [n - first_number for n, _ in others]) + first_number
    columns = table.columns
    if any(map(has, {b" ", b"\t"} - {delimiter.encode()})):
        columns = list(map(pc.ascii_trim_whitespace, columns))
    if not (is_filled := _filled_rows(columns)).all():
        columns, numbers = [column.filter(is_filled) for column in columns], numbers[is_filled]
    return BulkRows(numbers, list(map(ArrowColumn, columns))), others, count


def _filled_rows(columns: Sequence[Any]) -> NDArray[np.bool_]:
    """Tell for each row whether any of its cells has more than white space."""
    is_filled = np.zeros(len(columns[0]), dtype=bool)
    for column in columns:
        # Text that sorts between "!" and "~" starts with a visible character. That test is far
        # quicker than the pattern, and settles a column of numbers.
        if not is_filled.all():
            is_filled |= pc.and_(pc.greater(column, "!"), pc.less(column, "~")).to_numpy()
        if not is_filled.all():
            is_filled |= pc.match_substring_regex(column, r"[^\pZ\s\x{200b}\x{feff}]").to_numpy()
    return is_filled


def read_parquet(content: bytes, decimal: str | None, *, as_given: bool) -> Table:
    """Read Parquet, with any pandas index in front. Rows are numbered as in a text file."""
    try:
        table = _unpacked(content)
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        ids = [name for name in index if name in table.column_names]
        if ids:
            table = table.select(ids + [name for name in table.column_names if name not in ids])
        names, columns = frame_columns(table)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        raise InputError(f"cannot be read as Parquet ({error}); write it again") from None
    names = ["" if name.startswith("__index_level_") else name for name in names]
    rows = range(2, len(table) + 2)
    return Table(names, columns, rows, RawRow(1, names), as_given, decimal, index_width=len(ids))


def _unpacked(content: bytes) -> Any:
    """Read Parquet into an Arrow table.

    A few bytes may stand for a long run of one value, so the size is checked first.
    """
    about = parquet.read_metadata(pa.BufferReader(content))
    # By position, the names of the columns that are not nested in a list or a record.
    flat = {at: each.name for at, each in enumerate(about.schema) if each.path == each.name}
    groups = map(about.row_group, range(about.num_row_groups))
    check_size(about.num_rows * about.num_columns * _BYTES_PER_NUMBER)
    check_size(sum(group.column(at).total_uncompressed_size for group in groups for at in flat))
    names = list(dict.fromkeys(flat.values()))
    file = parquet.ParquetFile(pa.BufferReader(content), read_dictionary=names)
    table = file.read(names, use_threads=False)
    # Text was read as a dictionary of distinct values. This is its size once they are repeated.
    check_size(
        sum(
            pc.sum(pc.binary_length(part.dictionary).take(part.indices)).as_py() or 0
            for column in table.columns
            if pa.types.is_dictionary(column.type)
            for part in column.chunks
        )
    )
    # Lists and records, such as embeddings, can be large and have no use, so they stay unread.
    for at, name in enumerate(file.schema_arrow.names):
        if name not in names:
            table = table.add_column(at, name, pa.nulls(about.num_rows, pa.list_(pa.null())))
    return table
