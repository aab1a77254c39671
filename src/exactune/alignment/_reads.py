"""The reads of one file, each aligned to its place in a reference."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from exactune._errors import InputError, LimitError, located, refuse_doubt

# Pairs take about 100 bytes a column once they are prepared.
MAX_COLUMNS = 10_000_000
# Simulators spoil a record now and then. With more than this share, the others are in doubt too.
_MOST_FAULTY = 0.05


@dataclass
class Reads:
    """The aligned reads of one file, and what was wrong with its other records."""

    # The names of a read and its reference, and then their two rows.
    aligned: list[tuple[str, str, str, str]] = field(default_factory=list)
    # How many records are not used, by the reason.
    left_out: Counter[str] = field(default_factory=Counter)
    first_fault: str = ""
    # The program that aligned the reads, if the file shows that one did.
    mapper: str = ""
    _columns: int = 0

    @contextmanager
    def record(self, place: str) -> Iterator[None]:
        """Count a record as faulty, and go on, if reading it raises InputError."""
        try:
            with located(place):
                yield
        except LimitError:
            raise
        except InputError as fault:
            self.left_out["faulty"] += 1
            self.first_fault = self.first_fault or str(fault)

    def reserve(self, columns: int) -> None:
        """Count a record's columns toward the limit for a file."""
        self._columns += columns
        if self._columns > MAX_COLUMNS:
            raise LimitError(
                f"the alignments pass {MAX_COLUMNS:,} columns here, which is the limit; use fewer "
                "reads, since a million columns are plenty"
            )

    def check(self, *, as_given: bool) -> None:
        """Refuse a mapper's output, and a file with more than a few faulty records."""
        faulty = self.left_out["faulty"]
        if faulty and not self.aligned:
            raise InputError(self.first_fault)
        if self.mapper:
            refuse_doubt(
                f"it was made by {self.mapper}, and tuning on a mapper's output only returns that "
                "mapper's own costs; use a simulator's true alignments",
                as_given=as_given,
            )
        if faulty > _MOST_FAULTY * (faulty + len(self.aligned)):
            refuse_doubt(
                f"{self.first_fault}; faulty records in all: {faulty:,}, which is over "
                f"{_MOST_FAULTY:.0%}, so mend or remove them",
                as_given=as_given,
            )
