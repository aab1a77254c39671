"""Compares two printed outputs, and fails with their differences if they have any.

Decimals count to 12 digits, since NumPy adds up held-out scores in another order on each processor.
Exact answers are printed as fractions, and count whole.
"""

import difflib
import re
import sys
from pathlib import Path


def lines_of(path):
    text = re.sub(r"\d+\.\d+", lambda found: f"{float(found[0]):.12g}", Path(path).read_text())
    return text.splitlines(keepends=True)


if __name__ == "__main__":
    first, second = sys.argv[1:]
    if differences := list(difflib.unified_diff(lines_of(first), lines_of(second), first, second)):
        sys.exit("".join(differences))
