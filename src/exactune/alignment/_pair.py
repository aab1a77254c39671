"""`Pair`, one example for an aligner: two sequences and their true alignment."""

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

    Args:
        row_a, row_b: The rows, of one length. Gaps are "-", "." or "~".
        core: The columns to score: "all", or "upper" for those that are upper case in both rows.

    Attributes:
        group: The family or the read that `read_pairs` took it from, and otherwise None. Held-out
            scores keep the pairs of a group together.

    Raises:
        InputError: If the rows are not text, or differ in length.

    Example:
        >>> Pair("HEAGAWGHE-E", "--P-AW-HEAE")
        <Pair of 10 and 7 residues, 6 scored columns>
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
        """Make a pair of two sequences whose true alignment is unknown.

        Args:
            a, b: The sequences.

        Returns:
            A pair that `partition` takes. It has no score, so `tune` cannot use it.

        Raises:
            InputError: If a sequence is not text.

        Example:
            >>> Pair.unaligned("HEAGAWGHEE", "PAWHEAE")
            <Pair of 10 and 7 residues, 0 scored columns>
        """
        a, b = _as_text(a), _as_text(b)
        return cls(a + "-" * len(b), "-" * len(a) + b)

    def _score_columns(self, is_scored: Sequence[bool]) -> None:
        """Set, for each residue of the first row, the one of the second that it should meet."""
        partners, position = [], 0
        for x, y, scored in zip(*self._rows, is_scored, strict=True):
            if x not in GAPS:
                partners.append(position if scored and y not in GAPS else NO_PARTNER)
            position += y not in GAPS
        self._set_partners(partners)

    def _set_partners(self, partners: list[int]) -> None:
        self._partners = partners
        self._scored = len(partners) - partners.count(NO_PARTNER)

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
        pair._set_partners(plain["partners"])
        return pair

    def __repr__(self) -> str:
        a, b = map(len, self._sequences)
        return f"<Pair of {a} and {b} residues, {self._scored} scored columns>"


def named(pair: Pair, first: str, second: str, group: str | None) -> Pair:
    """Give a pair its group, and the names that messages call its two sequences by."""
    pair.group, pair._names = group, (first, second)
    return pair


def _as_text(row: object) -> str:
    if isinstance(row, SeqRecord):
        row = row.seq
    if not isinstance(row, str | Seq | MutableSeq):
        raise InputError(f"a sequence must be text, not a {type(row).__name__}")
    return str(row).strip()
