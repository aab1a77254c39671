"""The letters of sequences and gaps, and a test for whether sequences are nucleotides."""

import re
from collections import Counter
from collections.abc import Iterable
from string import ascii_lowercase, ascii_uppercase

GAPS = "-.~"
NUCLEOTIDES = "ACGTRYSWKMBDHVN"
ANY_RESIDUES = "ABCDEFGHIJKLMNOPQRSTUVWXYZ*"
TRANSITIONS = ("AG", "GA", "CT", "TC")
# The names under which HH-suite keeps secondary structure among the sequences.
ANNOTATION = re.compile(r"(ss|sa|aa)_(dssp|pred|conf)")
# For `str.translate`, since `str.upper` can change a length.
UPPER_CASE = str.maketrans(ascii_lowercase, ascii_uppercase)

_WITHOUT_GAPS = str.maketrans("", "", GAPS)


def without_gaps(row: str) -> str:
    return row.translate(_WITHOUT_GAPS)


def look_like_nucleotides(sequences: Iterable[str]) -> bool:
    """Return whether at least 90% of the letters are A, C, G, T, U or N."""
    counts = Counter("".join(sequences).upper())
    return 10 * sum(counts[letter] for letter in "ACGTUN") >= 9 * counts.total() > 0
