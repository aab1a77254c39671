"""The letters of sequences and gaps, and a test for whether sequences are nucleotides."""

from collections import Counter
from collections.abc import Iterable

GAPS = "-.~"
NUCLEOTIDES = "ACGTRYSWKMBDHVN"
ANY_RESIDUES = "ABCDEFGHIJKLMNOPQRSTUVWXYZ*"
TRANSITIONS = ("AG", "GA", "CT", "TC")

_WITHOUT_GAPS = str.maketrans("", "", GAPS)


def without_gaps(row: str) -> str:
    return row.translate(_WITHOUT_GAPS)


def look_like_nucleotides(sequences: Iterable[str]) -> bool:
    """Return whether at least 90% of the letters are A, C, G, T, U or N."""
    counts = Counter("".join(sequences).upper())
    return 10 * sum(counts[letter] for letter in "ACGTUN") >= 9 * counts.total() > 0
