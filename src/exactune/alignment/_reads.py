"""The reads of one file, each aligned to its place in a reference."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from exactune._errors import LimitError

# Pairs take about 100 bytes a column once they are prepared.
MAX_COLUMNS = 10_000_000


class AlignedRead(NamedTuple):
    """A read and its part of the reference, as two aligned rows with their names."""

    name: str
    row: str
    reference_name: str
    reference_row: str


@dataclass
class Reads:
    """The aligned reads of one file, and counts of the records that were left out."""

    aligned: list[AlignedRead] = field(default_factory=list)
    # How many records are not used, by the reason.
    left_out: Counter[str] = field(default_factory=Counter)
    # The program that aligned them, if the file shows that one did.
    mapper: str = ""
    _columns: int = 0

    def add(self, name: str, row: str, reference_name: str, reference_row: str) -> None:
        self.require_room(len(row))
        self._columns += len(row)
        self.aligned.append(AlignedRead(name, row, reference_name, reference_row))

    def require_room(self, columns: int) -> None:
        """Raise LimitError if so many more columns would pass the limit for a file."""
        if self._columns + columns > MAX_COLUMNS:
            raise LimitError(
                f"the alignments pass {MAX_COLUMNS:,} columns here, which is the limit; use fewer "
                "reads, since a million columns are plenty"
            )
