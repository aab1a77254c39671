"""`Pair`, one example for an aligner: two sequences and their true alignment.

A *row* is a sequence with the gaps of its alignment. The *partner* of a residue in the first
sequence is the position, in the second, of the residue that it is truly aligned with. So the rows
"AC-G" and "A-TG" give the partners [0, NO_PARTNER, 2]. An aligner is scored by the partners that it
recovers.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import numpy as np
from Bio.Seq import MutableSeq, Seq
from Bio.SeqRecord import SeqRecord

from exactune._errors import InputError, require_choice
from exactune._pickles import Pickled

GAPS = "-.~"
NUCLEOTIDES = "ACGTRYSWKMBDHVN"
# A table for `str.translate`. Unlike `str.upper`, it never changes the length of a row.
UPPER_CASE = str.maketrans(ascii_lowercase, ascii_uppercase)

# In a pair's `_partners`, the mark of a residue that is not scored.
NO_PARTNER = -1
# Shorter pieces would give most of the true alignment away.
MIN_WINDOW = 10

# A pair of peptides with fewer residues can look like DNA by chance.
_LEAST_JUDGED_LENGTH = 50
_WITHOUT_GAPS = str.maketrans("", "", GAPS)


def without_gaps(row: str) -> str:
    return row.translate(_WITHOUT_GAPS)


def look_like_nucleotides(sequences: Iterable[str]) -> bool:
    """Return whether at least 90% of the letters are A, C, G, T, U or N."""
    counts = Counter("".join(sequences).upper())
    return 10 * sum(counts[letter] for letter in "ACGTUN") >= 9 * counts.total() > 0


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
        """Give each residue of the first row its partner: the position of the one below it."""
        partners, position = [], 0
        for x, y, scored in zip(*self._rows, is_scored, strict=True):
            if x not in GAPS:
                partners.append(position if scored and y not in GAPS else NO_PARTNER)
            position += y not in GAPS
        self._set_partners(partners)

    def _set_partners(self, partners: list[int]) -> None:
        """Store the partners, and as `_scored` the number of residues that have one."""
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
        # A custom family's fingerprint depends on the attributes' order, so keep the constructor's.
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


def place_of(pair: Pair, index: int) -> str:
    """Return how messages name a pair: by its family or read, or else by its index."""
    return f"example {index}" if pair.group is None else str(pair.group)


def are_nucleotides(pairs: Sequence[Pair]) -> bool:
    """Return whether the pairs look like DNA or RNA. A mix with proteins is refused."""
    # For True (nucleotides) and False (protein), the name of one pair that looks so.
    places = {
        look_like_nucleotides(pair._sequences): place_of(pair, index)
        for index, pair in enumerate(pairs)
        if sum(map(len, pair._sequences)) >= _LEAST_JUDGED_LENGTH
    }
    if len(places) > 1:
        raise InputError(
            f"{places[True]} looks like nucleotides, but {places[False]} like protein; "
            "tune them apart, or name the matrix"
        )
    return look_like_nucleotides(sequence for pair in pairs for sequence in pair._sequences)


def _as_text(row: object) -> str:
    if isinstance(row, SeqRecord):
        row = row.seq
    if not isinstance(row, str | Seq | MutableSeq):
        raise InputError(f"a sequence must be text, not a {type(row).__name__}")
    return str(row).strip()


def pieces(pair: Pair, window: int) -> Iterator[Pair]:
    """Yield pieces of about `window` columns, with the pair's group and its scored columns."""
    rows = pair._rows
    # Two cuts are just the pair's two ends.
    if len(cuts := _cuts(rows, window)) == 2:
        yield pair
        return
    # The number of residues of each sequence that lie before the piece.
    in_first = in_second = 0
    for start, stop in pairwise(cuts):
        piece = Pair(rows[0][start:stop], rows[1][start:stop])
        first_length, second_length = map(len, piece._sequences)
        partners = pair._partners[in_first : in_first + first_length]
        piece._set_partners([j if j == NO_PARTNER else j - in_second for j in partners])
        piece.group = pair.group
        piece._names = (f"{pair._names[0]} from column {start + 1}", pair._names[1])
        in_first, in_second = in_first + first_length, in_second + second_length
        yield piece


def _cuts(rows: tuple[str, str], window: int) -> list[int]:
    """Return the first column of each piece, and then the number of columns.

    A cut tells the aligner one point of the true alignment. To give little away, each cut lies
    as deep within a run of matching columns as can be found near the wanted length.
    """
    first, second = (np.array(list(row.translate(UPPER_CASE))) for row in rows)
    # Two rows of a family can share gaps, which count for nothing.
    columns = np.flatnonzero(~(np.isin(first, list(GAPS)) & np.isin(second, list(GAPS))))
    is_match = (first == second)[columns]
    places = np.arange(len(columns))
    # For each column, the nearest column that is no match, to its left and to its right.
    last_other = np.maximum.accumulate(np.where(is_match, -1, places))
    next_other = np.minimum.accumulate(np.where(is_match, len(places), places)[::-1])[::-1]
    # How far a cut may lie from the wanted column.
    reach = window // 4
    # The depth of a cut before a column is the length of the shorter run of matches beside it.
    depths = np.minimum(places - last_other - 1, next_other - places).clip(0, reach)

    cuts, wanted = [0], window
    while wanted + window // 2 < len(columns):
        near = places[wanted - reach : wanted + reach + 1]
        # Take the deepest cut, and of several such the nearest.
        best = int(near[np.lexsort((abs(near - wanted), -depths[near]))[0]])
        if depths[best] > 0:
            cuts.append(int(columns[best]))
            wanted = best + window
        else:
            wanted += 2 * reach
    return [*cuts, len(rows[0])]
