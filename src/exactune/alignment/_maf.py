"""Reading reads and their true alignments from MAF files, as simulators write them."""

import re

from exactune._errors import InputError
from exactune.alignment._letters import without_gaps
from exactune.alignment._reads import Reads

# Biopython refuses pbsim's files, which lack the header and may have spaces in a name.
_ROW = re.compile(r"s\s+(\S+)(?:\s.*?)?\s\d+\s+(\d{1,18})\s+[-+]\s+\d+\s+([A-Za-z.*-]+)")
_UNUSED_LINE = re.compile(r"#|(?:[ieqp]|track)(?:\s|$)|$")


def read_maf(text: str) -> Reads:
    """Pair each block's first row, the reference, with each of its other rows.

    MAF holds a read of the reverse strand already turned to fit its reference.
    """
    reads, blocks = Reads(), [list[tuple[int, str]]()]
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if re.match(r"a(\s|$)", line):
            blocks.append([])
            if re.search(r"\bscore=-?0*\.?0*[1-9]", line):
                reads.mapper = "an aligner"
        elif not _UNUSED_LINE.match(line):
            blocks[-1].append((number, line))
    for block in blocks:
        if len(block) == 1:
            reads.left_out["with one row only"] += 1
        for number, line in block[1:]:
            with reads.record(f"lines {block[0][0]} and {number}"):
                (contig, reference), (name, row) = _parsed(block[0][1]), _parsed(line)
                if len(row) != len(reference):
                    raise InputError(
                        f"{name!r} has {len(row):,} columns, but {contig!r} has {len(reference):,}"
                    )
                reads.reserve(len(row))
                reads.aligned.append((name, contig, row, reference))
    return reads


def _parsed(line: str) -> tuple[str, str]:
    """Return the name and the letters of a row."""
    if not (found := _ROW.fullmatch(line)):
        raise InputError(
            f"{line[:30]!r} is no row of a MAF file, which holds s, a name, its start, size, "
            "strand and source size, and the letters"
        )
    name, size, row = found.groups()
    if (letters := len(without_gaps(row))) != int(size):
        raise InputError(f"{name!r} states {int(size):,} letters, but has {letters:,}")
    return name, row
