"""Two sequences and their reference alignment."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from Bio.Seq import MutableSeq, Seq
from Bio.SeqRecord import SeqRecord

from exactune._errors import InputError, require_choice
from exactune._pickles import Pickled
from exactune.alignment._letters import GAPS, without_gaps

NO_PARTNER = -1


class Pair(Pickled):
    """Two rows of a reference alignment, as text or as Biopython's sequences or records.

    Gaps are "-", "." or "~". With `core="upper"`, only columns that are upper case in both rows are
    scored. `group` is the pair's family, if `read_pairs` drew it.
    """

    def __init__(self, row_a: object, row_b: object, core: str = "all") -> None:
        require_choice("core for a Pair", core, ["all", "upper"])
        self._rows = (_as_text(row_a), _as_text(row_b))
        if len(self._rows[0]) != len(self._rows[1]):
            raise InputError(
                f"the rows have {len(self._rows[0])} and {len(self._rows[1])} columns, so they are "
                "not aligned; for two plain sequences, use Pair.unaligned(a, b)"
            )
        self._sequences = (without_gaps(self._rows[0]), without_gaps(self._rows[1]))
        self._names = ("the first sequence", "the second sequence")
        self.group: Hashable = None
        columns = zip(*self._rows, strict=True)
        self._score_columns([core == "all" or (x.isupper() and y.isupper()) for x, y in columns])

    @classmethod
    def unaligned(cls, a: object, b: object) -> Pair:
        """Two sequences with no reference. They have a partition, but no score."""
        a, b = _as_text(a), _as_text(b)
        return cls(a + "-" * len(b), "-" * len(a) + b)

    def _score_columns(self, is_scored: Sequence[bool]) -> None:
        """Set, for each residue of the first row, the one of the second that it should meet."""
        self._partners: list[int] = []
        position = 0
        for x, y, scored in zip(*self._rows, is_scored, strict=True):
            if x not in GAPS:
                self._partners.append(position if scored and y not in GAPS else NO_PARTNER)
            position += y not in GAPS
        self._scored = len(self._partners) - self._partners.count(NO_PARTNER)

    def _to_pickle(self) -> dict[str, Any]:
        return {
            "rows": self._rows,
            "names": self._names,
            "partners": self._partners,
            "group": self.group,
        }

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Pair:
        pair = object.__new__(cls)
        # In the constructor's order, which the fingerprint of a custom family's examples sees.
        pair._rows = plain["rows"]
        pair._sequences = (without_gaps(pair._rows[0]), without_gaps(pair._rows[1]))
        pair._names, pair.group = plain["names"], plain["group"]
        pair._partners = plain["partners"]
        pair._scored = len(pair._partners) - pair._partners.count(NO_PARTNER)
        return pair

    def __repr__(self) -> str:
        a, b = map(len, self._sequences)
        return f"<Pair of {a} and {b} residues, {self._scored} scored columns>"


def named_pair(records: Sequence[tuple[str, str]], group: str) -> Pair:
    """Return two plain sequences as a pair. A record is a name for messages, and the letters."""
    (name_a, a), (name_b, b) = records
    pair = Pair.unaligned(a, b)
    pair.group, pair._names = group, (name_a, name_b)
    return pair


def _as_text(row: object) -> str:
    if isinstance(row, SeqRecord):
        row = row.seq
    if not isinstance(row, str | Seq | MutableSeq):
        raise InputError(f"a sequence must be text, not a {type(row).__name__}")
    return str(row).strip()
