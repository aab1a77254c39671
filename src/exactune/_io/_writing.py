"""A table as the content of a file, in which users' text stays text."""

import csv
import io
from collections.abc import Mapping, Sequence
from fractions import Fraction
from types import SimpleNamespace
from typing import NamedTuple, TypeAlias

from exactune._errors import LimitError
from exactune._io._cells import is_number
from exactune._numbers import as_text

Entry: TypeAlias = str | int | float | Fraction | None

# The endings of the formats that can be written. The first is the usual one.
TABLE_ENDINGS = (".csv", ".tsv", ".tab", ".xlsx", ".parquet")
# Excel's limits.
_SHEET_ROWS = 2**20
_CELL_CHARACTERS = 2**15 - 1


class OutputTable(NamedTuple):
    """Rows to write. Text stays text even if it looks like a number, and None is an empty cell."""

    header: Sequence[str]
    rows: Sequence[Sequence[Entry]]

    def as_text(self, delimiter: str = ",") -> str:
        # The writer quotes a carriage return only if its own line ending has one. So it keeps its
        # CRLF, and each line is collected singly to get LF instead.
        lines: list[str] = []
        writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=delimiter)
        writer.writerows(map(_as_inert_text, row) for row in (self.header, *self.rows))
        return "".join(line.removesuffix("\r\n") + "\n" for line in lines)

    def as_file(self, ending: str) -> bytes:
        """Return a file's content in the format that its ending names, or else as CSV."""
        if ending == ".xlsx":
            return workbook_of({"Sheet1": self}, "end the name in .csv or .parquet")
        if ending == ".parquet":
            return self._as_parquet()
        text = self.as_text("\t" if ending in (".tsv", ".tab") else ",")
        return text.encode(errors="backslashreplace")

    def _as_parquet(self) -> bytes:
        import pyarrow
        from pyarrow import parquet

        columns = [
            [float(row[i]) if isinstance(row[i], Fraction) else row[i] for row in self.rows]  # type: ignore[arg-type]
            for i in range(len(self.header))
        ]
        parquet.write_table(pyarrow.table(columns, list(self.header)), content := io.BytesIO())
        return content.getvalue()


def workbook_of(
    sheets: Mapping[str, OutputTable], remedy: str = "exactune apply writes CSV of any size"
) -> bytes:
    """Return an xlsx file with these sheets. `remedy` ends the refusal of one that is too large."""
    import xlsxwriter

    for table in sheets.values():
        rows = (table.header, *table.rows)
        longest = max(len(entry) for row in rows for entry in row if isinstance(entry, str))
        if len(rows) > _SHEET_ROWS or longest > _CELL_CHARACTERS:
            raise LimitError(
                f"a worksheet holds {_SHEET_ROWS:,} rows, and {_CELL_CHARACTERS:,} characters in "
                f"a cell; {remedy}"
            )
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as workbook:
        for name, table in sheets.items():
            sheet, rows = workbook.add_worksheet(name), (table.header, *table.rows)
            sheet.set_row(0, None, workbook.add_format({"bold": True}))
            sheet.freeze_panes(1, 0)
            for row, entries in enumerate(rows):
                for column, entry in enumerate(entries):
                    if isinstance(entry, str):
                        sheet.write_string(row, column, entry)
                    elif entry is not None:
                        sheet.write_number(row, column, float(entry))
            sheet.autofit()
    return content.getvalue()


def _as_inert_text(entry: Entry) -> str:
    """Write an entry for CSV, with ' before text such as =A1 that a spreadsheet would run."""
    if entry is None:
        return ""
    if not isinstance(entry, str):
        return as_text(entry) if isinstance(entry, Fraction) else str(entry)
    return f"'{entry}" if entry.startswith(tuple("=+-@\t\r")) and not is_number(entry) else entry
